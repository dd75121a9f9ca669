"""Refitting regions of a fitted tree side by side, so that each pass over the sites serves many."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood import policy
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.engine.traversals import Traversals
from phylowf.likelihood.models.fitter import Estimate, Fitter
from phylowf.likelihood.models.surface import Objective, Surface, as_observed
from phylowf.likelihood.optimise.lbfgs import MEMORY, Lbfgs, Stopping, advance, begin, new_lbfgs
from phylowf.tree.regions import Region
from phylowf.tree.tree import Tree

_BYTES_AT_ONCE = 60_000_000  # of the matrices and site likelihoods of regions fitted together


class Refitter:
    """Holds what the trees near one fitted tree have in common.

    Args:
        least: Of a model with many classes, only those with this chance at a site on the fitted
            tree are followed there. Its scores are then approximate.
    """

    def __init__(self, fitter: Fitter, tree: Tree, estimate: Estimate, least: float) -> None:
        self._fitter, self._surface, self._estimate = fitter, Surface(fitter, tree), estimate
        self._matrices = fitter.matrices(estimate.parameters, np.float32).array
        classes = len(self._matrices) * self._matrices.shape[2] // len(fitter.part.strata)
        least = least if classes >= policy.MANY_CLASSES else 0.0
        self.posterior = self._surface.posterior(self._matrices, least).leading(least)
        self._objective = Objective(fitter, self._surface.whole, self.posterior, np.float32)
        # Single precision errs alike on the branches that a region leaves alone.
        single = as_observed(fitter.part, self.posterior.log_likelihoods)[0]
        self._correction = 0.0 if estimate.by_pattern is None else estimate.by_pattern - single

    @cached_property
    def process(self) -> Process:
        part = self._fitter.part
        return Process.of(self._matrices, part.stratum_sizes / part.site_count)

    def refit(
        self, regions: Sequence[Region], starts: Sequence[Floats], slack: float
    ) -> list[Estimate]:
        """Fit each region's branches, with all else held fixed. The scores are of whole trees.

        A fit may stop once its steps gain less than the share `slack` of what it loses or gains.
        """
        fitter, estimates, goal = self._fitter, {}, self._estimate.score
        window = policy.GENERAL_LOCAL_WINDOW * fitter.model.is_general
        stopping = Stopping(policy.LOCAL_TOLERANCE, policy.LOCAL_STEPS, window, 0.0, goal, slack)
        waiting = [(number, self._begun(regions[number], s)) for number, s in enumerate(starts)]
        while waiting:
            taken = self._affordable([regions[number] for number, _ in waiting])
            batch, waiting = waiting[:taken], waiting[taken:]
            found = self._evaluate([regions[number] for number, _ in batch], [c for _, c in batch])
            unfinished = []
            for (number, lbfgs), logs in zip(batch, found, strict=True):
                parameters, nodes = starts[number].copy(), self._nodes(regions[number])
                fitter.rows(parameters)[nodes] = lbfgs.parameters.reshape(len(nodes), -1)
                total, penalty = logs @ fitter.part.patterns.weights, fitter.penalty(parameters)
                if advance(lbfgs, total - penalty, stopping):
                    unfinished.append((number, lbfgs))
                else:
                    by_pattern, history = logs.astype(np.float32), self._estimate.history
                    estimates[number] = Estimate(
                        parameters, float(total), False, 0, penalty, by_pattern, history
                    )
            waiting = unfinished + waiting
        return [estimates[number] for number in range(len(regions))]

    def _nodes(self, region: Region) -> list[int]:
        """Those that have a row of parameters."""
        return region.nodes[: None if self._fitter.has_root_row or region.top is not None else -1]

    def _affordable(self, regions: Sequence[Region]) -> int:
        """How many of the first regions can share a pass."""
        by_row, by_sites = self._matrices[:, 0].nbytes, 32 * len(self.posterior.log_likelihoods)
        costs = np.cumsum([len(region.nodes) * by_row + by_sites for region in regions])
        return max(int(np.searchsorted(costs, _BYTES_AT_ONCE)), 1)

    def _begun(self, region: Region, start: Floats) -> Lbfgs:
        fitter, nodes = self._fitter, self._nodes(region)
        preconditioner, bounds = (fitter.rows(own)[nodes].ravel() for own in fitter.limits(start))
        # No step would lengthen a branch of length zero.
        least = np.where(np.isinf(bounds), -np.inf, 0.1 / fitter.part.site_count)
        values = np.maximum(fitter.rows(start)[nodes].ravel(), least)
        begin(lbfgs := new_lbfgs(values, preconditioner, bounds, MEMORY))
        return lbfgs

    def _evaluate(self, regions: Sequence[Region], states: Sequence[Lbfgs]) -> Floats:
        """Set each optimiser's gradient, and return the log-likelihoods as regions by patterns."""
        fitter, shared = self._fitter, self._estimate.parameters[: self._fitter.shared]
        parameters = np.concatenate([shared, *(lbfgs.parameters for lbfgs in states)])
        is_root = np.array([node == r.tree.root for r in regions for node in r.nodes])
        matrices = fitter.matrices(parameters, np.float32, is_root)
        traversals = Traversals.of_regions(self._surface.whole, regions)
        logs, by_matrices = self._objective.run(traversals, matrices.array, self._matrices)
        with np.errstate(all="ignore"):  # only a step that is about to be refused overflows
            gradient = matrices.gradient(by_matrices()) - fitter.penalty_gradient(parameters)
        first = fitter.shared
        for lbfgs in states:
            lbfgs.derivatives[:] = gradient[first : first + len(lbfgs.derivatives)]
            first += len(lbfgs.derivatives)
        return logs + self._correction
