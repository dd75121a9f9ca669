"""Refit only the region of a tree that a move changes.

The subtrees around the region enter as leaves, so the region is a small tree for the ordinary
kernels, and its log-likelihood is that of the whole tree with everything else held fixed.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from phylowf.arrays import Floats, Integers
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.maximise import Effort
from phylowf.likelihood.models import SHARED
from phylowf.likelihood.process import Estimate, ceilings, climbed, exposures, problem_of
from phylowf.likelihood.pruning import Sites
from phylowf.likelihood.starts import carried_start, shaken_start
from phylowf.likelihood.views import Views, regraft_scores
from phylowf.tree.arcs import Arcs, beyond
from phylowf.tree.moves import Move
from phylowf.tree.tree import Tree

_LOCAL = Effort(tolerance=0.03, most_steps=60)


@dataclass(frozen=True)
class _Region:
    """
    Attributes:
        edges: The edges to refit, in the new tree; those that lead to subtrees come first.
        parents: Of the small tree. Its leaf 0 is all that lies above the region, and its next
            nodes are `edges`.
        subtrees: The arcs, in the old tree, that point to the subtrees.
        above: The arc, in the old tree, that points up out of the region; -1 at the root.
    """

    edges: list[int]
    parents: Integers
    subtrees: list[int]
    above: int


class Neighbourhood:
    """Quick fits of the trees near one fitted binary tree."""

    def __init__(self, fit: Fit, data: Data) -> None:
        self.fit, self._data, self._arcs = fit, data, Arcs.of(fit.tree)
        processes = fit.processes(data)
        self._roots = [process.roots for process in processes]
        self._views = [
            Views.of(fit.tree, self._arcs, part.sites, process)
            for part, process in zip(data.parts, processes, strict=True)
        ]

    def regrafts(self, radius: int) -> Iterator[tuple[float, Move]]:
        """Each subtree's best move beyond an interchange, with its gain before any refitting."""
        tree = self.fit.tree
        for moved in range(2 * tree.root):
            scores = np.zeros(tree.root)
            for part, views in zip(self._data.parts, self._views, strict=True):
                regraft_scores(views, self._arcs.onward, part.sites.weights, moved, radius, scores)
            if scores.any():
                edge = int(np.where(scores == 0, -np.inf, scores).argmax())
                taxa = beyond(tree, moved)
                yield scores[edge] - self.fit.score, Move(taxa, tree.clades[edge] & ~taxa)

    def refitted(self, tree: Tree) -> Fit:
        """Fit a tree that one move gives, refitting its new edges and those that touch them."""
        tree = self._data.rooted(tree)
        new = [edge for edge in tree.edges if tree.clades[edge] not in self.fit.tree.node_of]
        return self._refit(tree, new)

    def shaken(self, edge: int, random: np.random.Generator) -> Fit:
        """Refit the tree itself around an inner edge, from a random start."""
        return self._refit(self.fit.tree, [edge], random)

    def _refit(
        self, tree: Tree, changed: list[int], random: np.random.Generator | None = None
    ) -> Fit:
        model, old, region = self.fit.model, self.fit.tree, self._region(tree, changed)
        estimates = []
        for number, part in enumerate(self._data.parts):
            parameters = carried_start(model, self.fit.estimates[number].parameters, old, tree)
            edges = model.edge_values(parameters)
            start = np.concatenate([parameters[:SHARED], edges[[0, *region.edges]].ravel()])
            if random is not None:
                start = shaken_start(model, start, 1 + len(region.subtrees), random)
            free = exposures(model, part, start)
            free[: SHARED + model.width] = 0
            leaves, log_scale = self._leaves(region, number)
            sites = Sites(leaves, part.sites.weights)
            problem = problem_of(model, sites, region.parents, is_local=True)
            local = climbed(problem, start, free, ceilings(start), _LOCAL)
            edges[region.edges] = model.edge_values(local.parameters)[1:]
            estimates.append(Estimate(parameters, local.log_likelihood + log_scale, False))
        return Fit(model, tree, tuple(estimates), is_full=False)

    def _region(self, tree: Tree, changed: list[int]) -> _Region:
        """The smallest connected region that has the changed edges in its interior."""
        inside = {*changed, *(int(tree.parents[edge]) for edge in changed)}
        while len(tops := {node for node in inside if tree.parents[node] not in inside}) > 1:
            inside.add(int(tree.parents[min(tops)]))
        (top,) = tops
        subtrees = [
            child for node in sorted(inside) for child in tree.children[node] if child not in inside
        ]
        # The last node of the small tree is the top's parent, or the top if that is the root.
        edges = subtrees + sorted(inside - {tree.root})
        place = {edge: number for number, edge in enumerate(edges, 1)}
        last = len(edges) + 1
        parents = [last, *(place.get(int(tree.parents[edge]), last) for edge in edges), -1]
        node_of = self.fit.tree.node_of
        return _Region(
            edges,
            np.array(parents),
            [2 * node_of[tree.clades[edge]] for edge in subtrees],
            -1 if top == tree.root else 2 * node_of[tree.clades[top]] + 1,
        )

    def _leaves(self, region: _Region, part: int) -> tuple[Floats, float]:
        views = self._views[part]
        leaves = views.beyond[[region.above, *region.subtrees]]
        log_scale = views.log_scales[region.subtrees].sum()
        if region.above < 0:
            leaves[0] = self._roots[part][:, None, :, None]
            return leaves, log_scale
        leaves[0] *= views.heads[region.above][:, None, :, None]
        return leaves, log_scale + views.log_scales[region.above]
