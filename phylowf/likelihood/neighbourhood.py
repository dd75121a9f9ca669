"""Quick fits of the trees that one move gives.

Only the region that a move changes is refitted. Its score is that of the whole tree with
everything else held fixed, and so a lower bound.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.engine.blocks import Leaves
from phylowf.likelihood.engine.spr import spr_gains
from phylowf.likelihood.fit import Fit, fitters
from phylowf.likelihood.models.fitter import Fitter
from phylowf.likelihood.models.refitter import Refitter
from phylowf.likelihood.warm_start import start_in_region
from phylowf.tree.arcs import beyond
from phylowf.tree.moves import Move, interchanges, regrafted
from phylowf.tree.regions import Region, near_changes
from phylowf.tree.tree import Tree, members


class Neighbourhood:
    """Around one fitted binary tree.

    Args:
        searched: A tree whose regrafts have been tried. Only those near a change are tried again.
        least: See `Refitter`.
    """

    def __init__(
        self,
        fit: Fit,
        data: Data,
        searched: Tree | None = None,
        least: float = policy.LEAST_CHANCE_RIVAL,
    ) -> None:
        self.fit, self._data = fit, data
        is_near = near_changes(fit.tree, searched) if searched else np.ones(fit.tree.root, bool)
        self._is_open = is_near.repeat(2)  # by arc
        self._fitters = fitters(fit.model, data)
        self._least = least

    @cached_property
    def _refitters(self) -> list[Refitter]:
        pairs = zip(self._fitters, self.fit.estimates, strict=True)
        return [Refitter(fitter, self.fit.tree, own, self._least) for fitter, own in pairs]

    def moves(
        self,
        sprs: int,
        is_wanted: Callable[[Move], bool] = lambda _: True,
        for_every_split: bool = False,
    ) -> dict[Tree, Move]:
        """Every NNI, so many of the best SPRs, and more for the long or unusual subtrees.

        Args:
            for_every_split: Also the best SPR that breaks each split. Missing data can let a
                taxon move far at no cost.
        """
        tree = self.fit.tree
        moves = [move for edge in tree.inner_nodes[:-1] for move in interchanges(tree, edge)]
        most_loss = max(policy.MOST_SPR_LOSS, policy.MOST_SPR_LOSS_PER_SITE * self._data.site_count)
        gains = self.spr_gains
        targets, best = gains.argmax(axis=1), gains.max(axis=1)
        leading = np.argsort(-best, kind="stable")[
            : max(round(sprs * self._is_open.mean()), min(sprs, policy.FEWEST_SPRS))
        ]
        chosen = [(arc, targets[arc]) for arc in leading if best[arc] > -most_loss]
        for arc in self._outlying_arcs:
            chosen += [(arc, edge) for edge in _apart(tree, gains[arc], policy.INSERTION_BRANCHES)]
        chosen += _breaking_each_split(tree, gains, most_loss) if for_every_split else []
        for arc, edge in chosen:
            taxa = beyond(tree, int(arc))
            moves.append(Move(taxa, tree.clades[edge] & ~taxa))
        found: dict[Tree, Move] = {}
        for move in filter(is_wanted, moves):
            found.setdefault(regrafted(tree, move, self._data.anchor), move)
        return found

    @cached_property
    def spr_gains(self) -> Floats:
        """Before any refitting, as arcs by edges; minus infinity where a move was not tried."""
        tree = self.fit.tree
        radii = np.full(2 * tree.root, policy.SPR_RADIUS)
        radii[self._outlying_arcs] = tree.root
        radii[~self._is_open] = -1
        gains = np.zeros((len(radii), tree.root))
        for fitter, near in zip(self._fitters, self._refitters, strict=True):
            leaves, weights = fitter.part.leaves, fitter.part.patterns.weights
            gains += spr_gains(tree, near.process, near.posterior, leaves, weights, radii, 2)
        return np.where(gains == 0, -np.inf, gains)

    @cached_property
    def _outlying_arcs(self) -> list[int]:
        """The arcs to the clades on the longest edges, and to those that drift furthest."""
        tree, count = self.fit.tree, min(2 + len(self.fit.tree.taxa) // 8, 10)
        changed, drifted = np.zeros((2, tree.root))
        for fitter, near in zip(self._fitters, self._refitters, strict=True):
            joints = near.process.joints(tree) * fitter.part.site_count
            changed += joints.sum(axis=(1, 2)) - np.einsum("eii->e", joints)
            drifted += np.abs(joints.sum(axis=1) - joints.sum(axis=2)).sum(axis=1)
        measures = [changed] if self.fit.model.is_reversible else [changed, drifted]
        edges = {int(edge) for size in measures for edge in np.argsort(-size.round(6))[:count]}
        # The smaller side moves; above a leaf there is nothing to rearrange.
        is_large = [2 * clade.bit_count() > len(tree.taxa) for clade in tree.clades]
        return [2 * edge + is_large[edge] for edge in sorted(edges)]

    def insertions_apart(self, taxa: int) -> dict[int, int]:
        """For each of these taxa, the edge of the rest where it fits best without the others."""
        tree, targets = self.fit.tree, {}
        is_shared = [0 != clade & ~taxa != tree.everything ^ taxa for clade in tree.clades[:-1]]
        sides = sorted(range(2 * tree.root), key=lambda arc: -beyond(tree, arc).bit_count())
        for taxon in members(taxa):
            # It brings along the edges that it shares with the others, and so its whole length.
            arc = next(
                a for a in sides if (side := beyond(tree, a)) >> taxon & 1 and side & taxa == side
            )
            radii, gains = np.full(2 * tree.root, -1), np.zeros(tree.root)
            radii[arc] = tree.root
            for fitter, near in zip(self._fitters, self._refitters, strict=True):
                masks, weights = fitter.part.patterns.masks.copy(), fitter.part.patterns.weights
                masks[list(members(taxa ^ 1 << taxon))] = np.iinfo(masks.dtype).max
                leaves = Leaves.of(masks, len(fitter.part.states))
                gains += spr_gains(tree, near.process, near.posterior, leaves, weights, radii, 0)[
                    arc
                ]
            targets[taxon] = int(np.where(is_shared & (gains != 0), gains, -np.inf).argmax())
        return targets

    def refitted(self, moves: Mapping[Tree, Move | None], slack: float = 0.0) -> list[Fit]:
        """Fit trees that are held as this one is, refitting the new edges and those beside them.

        Args:
            moves: How each tree was made. Where that is known, a regraft gets a better start.
        """
        old = self.fit.tree
        regions = [Region.between(old, tree) for tree in moves]
        # An interchange keeps the four edges around it as they are.
        moved = [m.moved if m and t.splits_not_in(old) > 1 else 0 for t, m in moves.items()]

        def starts(fitter: Fitter, values: Floats) -> list[Floats]:
            pairs = zip(regions, moved, strict=True)
            return [start_in_region(fitter, values, old, *pair) for pair in pairs]

        return self._refit(regions, starts, slack)

    def perturbed(self, random: np.random.Generator) -> list[tuple[Region, Fit]]:
        """Refit a general model's own tree around each inner edge, from a random start."""
        tree = self.fit.tree
        regions = [Region.around(tree, tree, [edge]) for edge in tree.inner_nodes[:-1]]

        def starts(fitter: Fitter, values: Floats) -> list[Floats]:
            return [_perturbed_within(region, fitter, values, random) for region in regions]

        return list(zip(regions, self._refit(regions, starts, policy.RESTART_SLACK), strict=True))

    def _refit(
        self, regions: list[Region], starts: Callable[[Fitter, Floats], list[Floats]], slack: float
    ) -> list[Fit]:
        parts = zip(self._refitters, self.fit.by_part(self._data), strict=True)
        by_part = [near.refit(regions, starts(*part), slack) for near, part in parts]
        return [
            Fit(self.fit.model, region.tree, tuple(estimates), is_full=False)
            for region, *estimates in zip(regions, *by_part, strict=True)
        ]


def _perturbed_within(
    region: Region, fitter: Fitter, parameters: Floats, random: np.random.Generator
) -> Floats:
    start, edges = parameters.copy(), [node for node in region.nodes if node != region.tree.root]
    local = np.append(start[: fitter.shared], fitter.rows(start)[edges])
    fitter.rows(start)[edges] = fitter.rows(fitter.perturbed(local, len(region.subtrees), random))
    return start


def _breaking_each_split(tree: Tree, gains: Floats, most_loss: float) -> list[tuple[int, int]]:
    """The arc and the target of the best SPR across each inner branch."""
    chosen, unbroken = [], set(tree.inner_nodes[:-1])
    arcs, targets = np.nonzero(gains > -most_loss)
    for at in np.argsort(-gains[arcs, targets], kind="stable").tolist():
        arc, target = int(arcs[at]), int(targets[at])
        lower, upper, passed = *sorted([arc // 2, target]), set()
        while lower != upper:
            passed.add(lower)
            lower, upper = sorted([int(tree.parents[lower]), upper])
        if broken := unbroken & passed - {arc // 2, target}:
            unbroken -= broken
            chosen.append((arc, target))
    return chosen


def _apart(tree: Tree, gains: Floats, count: int) -> Iterator[int]:
    """The best edges, of which no two touch."""
    taken: set[int] = set()
    for edge in np.argsort(-gains, kind="stable").tolist():
        if len(taken) == 2 * count or gains[edge] == -np.inf:
            return
        if taken.isdisjoint(ends := (edge, int(tree.parents[edge]))):
            taken.update(ends)
            yield edge
