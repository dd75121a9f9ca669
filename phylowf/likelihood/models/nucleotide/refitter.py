"""Refitting a region of a tree under these models.

The subtrees around a region enter as leaves, so it is a small tree for the usual kernels.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from phylowf.arrays import Floats
from phylowf.compilation.tiles import LANES
from phylowf.likelihood.data import Part
from phylowf.likelihood.engine.posterior import Posterior
from phylowf.likelihood.engine.pruning import Sites
from phylowf.likelihood.engine.traversals import Traversals
from phylowf.likelihood.engine.views import Views
from phylowf.likelihood.models import Model
from phylowf.likelihood.models.nucleotide.fitting import (
    preconditioner,
    problem_of,
    process_of,
    upper_bounds,
)
from phylowf.likelihood.models.nucleotide.layout import SHARED, edge_values
from phylowf.likelihood.models.nucleotide.maximise import maximise
from phylowf.likelihood.optimise.lbfgs import Stopping
from phylowf.likelihood.optimise.maximise import Estimate
from phylowf.threads import in_parallel
from phylowf.tree.regions import Region
from phylowf.tree.tree import Tree

_FINEST, _MOST_STEPS = 0.03, 60
_LEAST_CHANCE = 0.05
_BYTES_AT_ONCE = 250_000_000  # of views


class NucleotideRefitter:
    def __init__(self, model: Model, part: Part, tree: Tree, estimate: Estimate) -> None:
        self._model, self._part, self._tree, self._estimate = model, part, tree, estimate
        self.process = process_of(model, part, tree, estimate.parameters)
        weights = part.patterns.weights
        self._weights = np.append(weights, np.zeros(-len(weights) % LANES)).reshape(-1, LANES)

    @cached_property
    def posterior(self) -> Posterior:
        whole, matrices = Traversals.of_tree(self._tree), self.process.for_blocks()
        return Posterior.of(whole, matrices, self._part.leaves, self._part.starts, _LEAST_CHANCE)

    def refit(
        self, regions: Sequence[Region], starts: Sequence[Floats], slack: float
    ) -> list[Estimate]:
        found: dict[int, Estimate] = {}
        for numbers, arcs in self._batches(regions):
            given = [(regions[number], starts[number]) for number in numbers]
            found.update(zip(numbers, self._refit_batch(given, arcs, slack), strict=True))
        return [found[number] for number in range(len(regions))]

    def _batches(self, regions: Sequence[Region]) -> Iterator[tuple[list[int], list[int]]]:
        """Regions that lie near each other, with the arcs that look out of them."""
        most = _BYTES_AT_ONCE // (16 * len(self.process.roots) * self._weights.size)
        numbers: list[int] = []
        arcs: set[int] = set()
        for number in sorted(range(len(regions)), key=lambda n: regions[n].top or 0):
            own = set(_arcs_out_of(regions[number]))
            if numbers and len(arcs | own) > most:
                yield numbers, sorted(arcs)
                numbers, arcs = [], set()
            numbers, arcs = [*numbers, number], arcs | own
        if numbers:
            yield numbers, sorted(arcs)

    def _refit_batch(
        self, given: Sequence[tuple[Region, Floats]], arcs: list[int], slack: float
    ) -> list[Estimate]:
        views = Views.of(self._tree, arcs, self._part.slabs, self.process)

        def refit(pair: tuple[Region, Floats]) -> Estimate:
            region, start = pair
            above, *subtrees = at = np.searchsorted(arcs, _arcs_out_of(region))
            leaves, logs = views.beyond[at], views.log_scales[subtrees].sum(axis=0)
            if region.top is None:
                leaves[0] = self.process.roots[:, None, :, None]
            else:
                leaves[0] *= views.heads[above][:, None, :, None]
                logs += views.log_scales[above]
            return self._refit(region, start, Sites(leaves, self._weights), logs, slack)

        return in_parallel(refit, given)

    def _refit(
        self, region: Region, start: Floats, sites: Sites, log_scales: Floats, slack: float
    ) -> Estimate:
        model, tree = self._model, region.tree
        # Leaf 0 of the small tree is all that lies above, and hangs from its root with no change.
        edges = [node for node in region.nodes if node != tree.root]
        parents = np.array([len(edges), *region.parents[: len(edges)], -2]) + 1
        parameters = start.copy()
        rows = edge_values(model.edges, parameters)
        local = np.append(parameters[:SHARED], rows[[0, *edges]])
        free = preconditioner(model, self._part, local)
        free[: SHARED + rows.shape[1]] = 0
        problem = problem_of(model, sites, parents, is_local=True)
        log_scale = float(np.vdot(log_scales, self._weights))
        goal = self._estimate.score - log_scale
        stopping = Stopping(_FINEST, _MOST_STEPS, 3 if model.is_general else 0, 0.0, goal, slack)
        found = maximise(problem, local, free, upper_bounds(local), stopping)
        rows[edges] = edge_values(model.edges, local)[1:]
        logs = (found.work.pruning.log_likelihoods + log_scales).astype(np.float32).ravel()
        score, by_pattern = (
            found.log_likelihood + log_scale,
            logs[: len(self._part.patterns.weights)],
        )
        return Estimate(parameters, score, False, 0, 0.0, by_pattern, self._estimate.history)


def _arcs_out_of(region: Region) -> list[int]:
    """The one that looks up comes first. At the root any will do in its place."""
    return [0 if region.top is None else 2 * region.top + 1, *(2 * n for n in region.subtrees)]
