"""What lies beyond each arc of a fitted tree, for four states.

Within a class of sites the process is a Markov chain in both directions along every edge, so this
needs no root.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats
from phylowf.compilation.jit import inlined, kernel
from phylowf.compilation.tiles import (
    LANES,
    Tile,
    column_sums,
    load_lanes,
    load_matrix,
    load_states,
    log,
    store,
    zero_lanes,
)
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.engine.slabs import Slabs
from phylowf.threads import in_parallel
from phylowf.tree.arcs import Arcs
from phylowf.tree.tree import Tree

_TINY = 1e-300
_GROUPS_AT_ONCE = 32


class Views(NamedTuple):
    """
    Attributes:
        beyond: P(the data beyond an arc | class, state at its head), rescaled for each pattern,
            in the layout of `Sites.leaves`.
        log_scales: What the rescaling took from the log-likelihoods, as arcs by groups by lanes.
        matrices: P(state at an arc's head | class, state at its tail).
        heads: P(class, state at an arc's head).
    """

    beyond: Floats
    log_scales: Floats
    matrices: Floats
    heads: Floats

    @classmethod
    def of(cls, tree: Tree, wanted: Sequence[int], slabs: Slabs, process: Process) -> "Views":
        """Of the wanted arcs alone, in their order."""
        marginals, arcs = process.marginals(tree), _leading_to(Arcs.of(tree), wanted)
        lower, upper = marginals[:-1], marginals[tree.parents[:-1]]
        joint = upper[..., None] * process.matrices
        upward = joint.swapaxes(2, 3) / (lower[..., None] + _TINY)
        classes, starts, at = len(process.roots), slabs.group_starts, list(wanted)
        matrices = np.stack([process.matrices, upward], axis=1).reshape(-1, classes, 4, 4).copy()
        heads = np.stack([lower, upper], axis=1).reshape(-1, classes, 4).copy()
        beyond = np.empty((len(at), classes, starts[-1], 4, LANES), np.float32)

        log_scales = np.empty((len(at), starts[-1], LANES))

        def fill(number: int) -> None:
            leaves, weights = slabs[number]
            room = np.empty((len(heads), classes, _GROUPS_AT_ONCE, 4, LANES), np.float32)
            views = cls(room, np.zeros((len(heads), _GROUPS_AT_ONCE, LANES)), matrices, heads)
            for first in range(0, len(weights), _GROUPS_AT_ONCE):
                own = slice(first, first + _GROUPS_AT_ONCE)
                count, start = len(weights[own]), starts[number] + first
                room[: 2 * len(leaves) : 2, :, :count] = leaves[:, :, own]
                _fill(views, arcs, count, np.empty((classes, 4, LANES)))
                beyond[:, :, start : start + count] = room[at, :, :count]
                log_scales[:, start : start + count] = views.log_scales[at, :count]

        in_parallel(fill, range(len(slabs)))
        return cls(beyond, log_scales, matrices[at], heads[at])


def _leading_to(arcs: Arcs, wanted: Sequence[int]) -> Arcs:
    """Without the arcs that the wanted ones do not depend on."""
    needed, onward = set(wanted), arcs.onward.tolist()
    for arc in reversed(arcs.order.tolist()):
        if arc in needed:
            needed.update(onward[arc])
    return arcs._replace(order=arcs.order[np.isin(arcs.order, list(needed))])


@kernel
def _fill(views: Views, arcs: Arcs, groups: int, products: Floats) -> None:
    for arc in arcs.order:
        left, right = arcs.onward[arc, 0], arcs.onward[arc, 1]
        for group in range(groups):
            sums = zero_lanes() + _TINY
            for c in range(len(products)):
                product = _message(views, left, c, group) * _message(views, right, c, group)
                store(products, c, product)
                sums += column_sums(product)
            logs = load_lanes(views.log_scales, (left, group))
            logs += load_lanes(views.log_scales, (right, group))
            store(views.log_scales, (arc, group), logs + log(sums))
            for c in range(len(products)):
                # The floor keeps single precision clear of subnormal numbers, which are slow.
                store(
                    views.beyond, (arc, c, group), load_states(products, c) * (1.0 / sums) + 1e-30
                )


@inlined
def _message(views: Views, arc: int, c: int, group: int) -> Tile:
    return load_matrix(views.matrices, (arc, c)) @ load_states(views.beyond, (arc, c, group))
