"""The root under which a clock fits best."""

from collections.abc import Callable, Iterable

import numpy as np

from phylowf.arrays import Floats
from phylowf.clock.fit import ROUGH, Clock
from phylowf.progress import reported
from phylowf.tree.rooting import distances_to_tips
from phylowf.tree.tree import Tree

_WORK = 1500  # edges tried, times edges in the tree
_FEWEST_TRIED = 3


def root_to_tip_fits(tree: Tree, ages: Floats | None = None) -> tuple[Floats, Floats]:
    """For a root on each edge: its best height, and the squares that a straight line leaves.

    The line is level unless there are `ages`; one that rises with age counts as level.
    """
    assert tree.lengths is not None
    reach, signs = distances_to_tips(tree)[:-1], np.where(tree.membership()[:-1], 1.0, -1.0)

    def fit(basis: Floats) -> tuple[Floats, Floats]:
        left, step = (values - values @ basis @ basis.T for values in (reach, signs))
        heights = -(left * step).sum(axis=1) / np.maximum((step**2).sum(axis=1), 1e-12)
        heights = heights.clip(0, tree.lengths)
        return heights, ((left + heights[:, None] * step) ** 2).sum(axis=1)

    level = fit(np.full((len(tree.taxa), 1), len(tree.taxa) ** -0.5))
    if ages is None:
        return level
    sloped = fit(np.linalg.qr(np.column_stack([np.ones(len(ages)), ages]))[0])
    falls = (reach + sloped[0][:, None] * signs) @ (ages - ages.mean()) < 0
    return np.where(falls, sloped[0], level[0]), np.where(falls, sloped[1], level[1])


def best_root(
    tree: Tree, squares: Floats, start_on: Callable[[int], Clock], also: Iterable[int] = ()
) -> tuple[int, Clock]:
    """Fit the clock on the edges that least squares puts first, then move to better neighbours."""
    order = np.argsort(squares, kind="stable")[: max(_WORK // tree.root, _FEWEST_TRIED)].tolist()
    fits: dict[int, Clock] = {}
    waiting = list(dict.fromkeys([*order, *also]))
    while waiting:
        fits |= {edge: start_on(edge).fitted(ROUGH) for edge in reported(waiting, "roots")}
        best = max(fits, key=lambda edge: fits[edge].log_likelihood)
        parent = int(tree.parents[best])
        touching = {*tree.children[best], *tree.children[parent], parent} - {tree.root}
        waiting = sorted(touching - fits.keys())
    leaders = sorted(fits, key=lambda edge: -fits[edge].log_likelihood)[:_FEWEST_TRIED]
    close = (e for e in leaders if fits[e].log_likelihood > fits[best].log_likelihood - 10 * ROUGH)
    return max(((e, fits[e].fitted()) for e in close), key=lambda found: found[1].log_likelihood)
