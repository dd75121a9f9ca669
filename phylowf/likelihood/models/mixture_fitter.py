"""A mixture as a `Fitter`, on the engine for any alphabet."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from phylowf.arrays import Floats
from phylowf.likelihood import policy
from phylowf.likelihood.data import Part
from phylowf.likelihood.engine.blocks import Entries
from phylowf.likelihood.engine.posterior import Posterior
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.engine.sweeps import Sweeps
from phylowf.likelihood.engine.traversals import Traversals
from phylowf.likelihood.models.components import Values
from phylowf.likelihood.models.components.exchangeabilities import Estimated
from phylowf.likelihood.models.components.frequencies import Offsets
from phylowf.likelihood.models.first_lengths import first_lengths
from phylowf.likelihood.models.fitter import Summary
from phylowf.likelihood.models.mixture import LENGTH, Classes, Matrices, Mixture
from phylowf.likelihood.optimise.history import Evaluate, History, Layout
from phylowf.likelihood.optimise.lbfgs import MEMORY, Lbfgs, Stopping, advance, begin, new_lbfgs
from phylowf.likelihood.optimise.maximise import Estimate, maximise
from phylowf.tree.regions import Region
from phylowf.tree.tree import Tree

_SINGLE_NOISE = 3e-7  # in the log-likelihood, for one site and branch
_BYTES_AT_ONCE = 60_000_000  # of the matrices and site likelihoods of regions fitted together


class MixtureFitter(Mixture):
    def scaled(self, rows: Floats, factors: Floats) -> Floats:
        scaled = rows.copy()
        scaled[:, LENGTH] *= factors
        return scaled

    def joined(self, first: Floats, second: Floats) -> Floats:
        length = first[LENGTH] + second[LENGTH]
        mean = (first * first[LENGTH] + second * second[LENGTH]) / max(length, 1e-300)
        return np.append(length, mean[1:])

    def start(self, tree: Tree) -> Floats:
        parameters = self.filled("start", len(tree.clades))
        self.rows(parameters)[:-1, LENGTH] = first_lengths(self.part, tree)
        return parameters

    def start_like(self, summary: Summary, lengths: Floats, known: Values | None = None) -> Floats:
        """A start from the fit of another model to these strata, or to all of them as one.

        Args:
            known: That fit's values, if it is a mixture's. Those that this model has too are kept.
        """
        values = self.values(parameters := self.filled("start", len(lengths) + 1))
        given = {"exchangeabilities": summary.exchangeabilities}
        if summary.variance.any() or summary.odds.any():
            given |= {"variance": summary.variance[:, None], "odds": summary.odds[:, None]}
        given |= {
            n: v for n, v in (known or {}).items() if n in values and v.shape == values[n].shape
        }
        if len(summary.rates) == len(self.part.strata):
            if not {"profile_weights", "offsets"} <= given.keys():
                given["offsets"] = self.component(Offsets).start_from(summary.frequencies)
            given["stratum_rates"] = np.log(summary.rates)[:, None]
        for name, value in given.items():
            if name in values and value is not None:
                values[name][:] = value
        values["length"][:-1, 0] = lengths
        if "heterotachy" in values.keys() - given.keys():
            # Equal classes are a saddle point, which a fit leaves in the direction that gains most.
            logs = np.log(lengths + lengths.mean())
            values["heterotachy"][:-1, 0] = 0.3 * (logs - logs.mean()) / (logs.std() + 1e-9)
        return parameters

    def limits(self, parameters: Floats) -> tuple[Floats, Floats]:
        nodes = len(self.rows(parameters))
        return self.preconditioner(parameters), self.filled("upper_bound", nodes)

    def perturbed(self, parameters: Floats, leaves: int, random: np.random.Generator) -> Floats:
        """Maxima differ in which branches are long in which class."""
        values = self.values(parameters := parameters.copy())
        values["length_class_odds"][:] = 0.0
        values["heterotachy"][:] = random.normal(0, 0.5, values["heterotachy"].shape)
        return parameters

    def summary(self, parameters: Floats) -> Summary:
        values, strata = self.values(parameters), range(len(self.part.strata))
        classes = Classes(
            self, self.values(np.append(parameters[: self.shared], [0.0] * self.width))
        )
        estimated = self.component(Estimated)

        def by_stratum(name: str) -> Floats:
            own = [values.get(f"{name} {stratum}", np.zeros(1)).item() for stratum in strata]
            return values.get(name, np.array(own)).ravel()

        return Summary(
            (classes.weights[..., None] * classes.frequencies[:, :, :, 0]).sum(axis=(1, 2)),
            estimated and estimated.by_pair(values),
            by_stratum("variance"),
            by_stratum("odds"),
            classes.stratum_rates,
        )

    def lengths(self, tree: Tree, parameters: Floats) -> Floats:
        return self.rows(parameters)[:-1, LENGTH].copy()

    def matrices(self, parameters: Floats, precision: DTypeLike) -> Matrices:
        nodes = len(self.rows(parameters))
        return Matrices(self, self.values(parameters), np.arange(nodes) == nodes - 1, precision)

    def process(self, tree: Tree, parameters: Floats) -> Process:
        return _process(self.matrices(parameters, np.float64).array, self.part)

    def posterior(self, whole: Traversals, matrices: Floats, least: float) -> Posterior:
        return Posterior.of(whole, matrices, self.part.leaves, self.part.starts, least)

    def pattern_log_likelihoods(self, tree: Tree, parameters: Floats) -> Floats:
        matrices = self.matrices(parameters, np.float64).array
        logs = self.posterior(Traversals.of_tree(tree), matrices, 1.0).log_likelihoods
        return as_observed(self.part, logs)[0]

    def estimate(
        self,
        tree: Tree,
        start: Floats,
        stopping: Stopping,
        history: History = (),
        frees_slow: bool = False,
    ) -> Estimate:
        fixed = None if frees_slow else self.filled("is_slow", len(tree.clades)) > 0
        return maximise(MixtureSurface(self, tree), start, stopping, history, fixed)

    def refitter(self, tree: Tree, estimate: Estimate) -> "MixtureRefitter":
        return MixtureRefitter(self, tree, estimate)


class MixtureSurface:
    is_exact = False

    def __init__(self, fitter: MixtureFitter, tree: Tree) -> None:
        self._fitter, self._whole, self.limits = fitter, Traversals.of_tree(tree), fitter.limits
        self.layout = Layout(fitter.shared, tree.clades)
        self.noise = _SINGLE_NOISE * fitter.part.site_count * math.sqrt(tree.root)

    def near(
        self, parameters: Floats, precision: DTypeLike, least: float
    ) -> tuple[Estimate, Evaluate]:
        fitter, parameters = self._fitter, self._fitter.centred(parameters)
        matrices = fitter.matrices(parameters, precision).array
        posterior = fitter.posterior(self._whole, matrices, least)
        logs = as_observed(fitter.part, posterior.log_likelihoods)[0]
        total, penalty = float(logs @ fitter.part.patterns.weights), fitter.penalty(parameters)
        objective = Objective(fitter, self._whole, posterior, precision)
        return Estimate(parameters, total, False, 0, penalty, logs), objective.evaluate


def as_observed(part: Part, logs: Floats) -> tuple[Floats, Floats]:
    """Patterns' log-likelihoods given how sites were chosen, and the total's gradient by `logs`.

    Of variable sites alone, each is divided by the chance that a site varies (Lewis 2001).
    """
    weights = part.patterns.weights
    if not part.is_variable_only:
        return logs, weights
    constant = np.where(weights == 0, np.exp(logs), 0.0)
    varying = np.maximum(1 - np.add.reduceat(constant, part.starts[:-1], axis=-1), 1e-12)
    sizes, varying = part.stratum_sizes[part.pattern_strata], varying[..., part.pattern_strata]
    return logs - np.log(varying), weights + sizes * constant / varying


class Objective:
    """Likelihoods and gradients from the classes that a posterior lists.

    The classes that it lacks are taken to keep their share of each pattern's likelihood.
    """

    def __init__(
        self, fitter: MixtureFitter, whole: Traversals, posterior: Posterior, precision: DTypeLike
    ) -> None:
        self._fitter, self._whole, self._precision = fitter, whole, precision
        self._posterior = posterior

    @cached_property
    def _prepared(self) -> tuple[Entries, Floats]:
        """The entries, and what must be added to the logarithm of their sum for each pattern."""
        posterior = self._posterior
        entries = posterior.entries(self._fitter.part.leaves, self._precision)
        return entries, posterior.offsets * math.log(2) - np.log(posterior.kept)

    def run(
        self, traversals: Traversals, matrices: Floats, around: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The log-likelihoods as traversals by patterns, and the gradient of their totals.

        Args:
            around: The whole tree's matrices, if the traversals are of regions of it.
        """
        entries, log_scales = self._prepared
        around = matrices[:0] if around is None else around
        sweeps = Sweeps(entries, self._whole, around, traversals, matrices)
        likelihoods = np.maximum(sweeps.likelihoods(), 1e-30)
        logs, by_logs = as_observed(self._fitter.part, np.log(likelihoods) + log_scales)
        return logs, sweeps.gradient(by_logs / likelihoods)

    def evaluate(self, parameters: Floats) -> tuple[float, Floats]:
        """The penalised log-likelihood of the whole tree, and its gradient."""
        fitter = self._fitter
        matrices = fitter.matrices(parameters, self._precision)
        logs, by_matrices = self.run(self._whole, matrices.array)
        with np.errstate(all="ignore"):
            gradient = fitter.vector(matrices.gradient(by_matrices))
        if not np.isfinite(gradient).all():  # a step went so far that it overflows, and must shrink
            return -math.inf, np.zeros(len(gradient))
        score = float(logs[0] @ fitter.part.patterns.weights)
        if not fitter.ridges.any():
            return score, gradient
        # The penalty is on centred values, which leaves no direction nearly flat.
        by_penalty = fitter.penalty_gradient(centred := fitter.centred(parameters))
        return score - float(by_penalty @ centred) / 2, gradient - by_penalty


class MixtureRefitter:
    """Regions are fitted side by side, so that each pass over the sites serves many.

    Their scores follow only the classes that matter on the whole tree, and so are approximate.
    """

    def __init__(self, fitter: MixtureFitter, tree: Tree, estimate: Estimate) -> None:
        self._fitter, self._whole, self._estimate = fitter, Traversals.of_tree(tree), estimate
        self._matrices = fitter.matrices(estimate.parameters, np.float32).array
        least = policy.LEAST_CHANCE_LOCAL
        self.posterior = fitter.posterior(self._whole, self._matrices, least).leading(least)
        self._objective = Objective(fitter, self._whole, self.posterior, np.float32)

    @cached_property
    def process(self) -> Process:
        return _process(self._matrices, self._fitter.part)

    def refit(
        self, regions: Sequence[Region], starts: Sequence[Floats], slack: float
    ) -> list[Estimate]:
        fitter, estimates, goal = self._fitter, {}, self._estimate.score
        stopping = Stopping(policy.LOCAL_TOLERANCE, policy.LOCAL_STEPS, 0, goal=goal, slack=slack)
        waiting = [(number, self._begun(regions[number], s)) for number, s in enumerate(starts)]
        while waiting:
            taken = self._affordable([regions[number] for number, _ in waiting])
            batch, waiting = waiting[:taken], waiting[taken:]
            found = self._evaluate([regions[number] for number, _ in batch], [c for _, c in batch])
            unfinished = []
            for (number, lbfgs), logs in zip(batch, found, strict=True):
                parameters = starts[number].copy()
                rows = lbfgs.parameters.reshape(-1, fitter.width)
                fitter.rows(parameters)[regions[number].nodes] = rows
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

    def _affordable(self, regions: Sequence[Region]) -> int:
        """How many of the first regions can share a pass."""
        row_bytes, site_bytes = (
            self._matrices[:, 0].nbytes,
            32 * len(self.posterior.log_likelihoods),
        )
        costs = np.cumsum([len(region.nodes) * row_bytes + site_bytes for region in regions])
        return max(int(np.searchsorted(costs, _BYTES_AT_ONCE)), 1)

    def _begun(self, region: Region, start: Floats) -> Lbfgs:
        fitter = self._fitter
        rows = fitter.rows(start)[region.nodes]
        # No step would lengthen a branch of length zero.
        rows[:, LENGTH] = np.maximum(rows[:, LENGTH], 0.1 / fitter.part.site_count)
        preconditioner = fitter.rows(fitter.preconditioner(start))[region.nodes].ravel()
        upper_bounds = np.tile(self._row_bounds, len(rows))
        begin(lbfgs := new_lbfgs(rows.ravel(), preconditioner, upper_bounds, MEMORY))
        return lbfgs

    @cached_property
    def _row_bounds(self) -> Floats:
        return self._fitter.filled("upper_bound", 1)[self._fitter.shared :]

    def _evaluate(self, regions: Sequence[Region], states: Sequence[Lbfgs]) -> Floats:
        """Set each optimiser's gradient, and return the log-likelihoods as regions by patterns."""
        fitter, shared = self._fitter, self._estimate.parameters[: self._fitter.shared]
        parameters = np.concatenate([shared, *(lbfgs.parameters for lbfgs in states)])
        is_root = np.array([node == r.tree.root for r in regions for node in r.nodes])
        matrices = Matrices(fitter, fitter.values(parameters), is_root, np.float32)
        traversals = Traversals.of_regions(self._whole, regions)
        logs, by_matrices = self._objective.run(traversals, matrices.array, self._matrices)
        with np.errstate(all="ignore"):  # only a step that is about to be refused overflows
            gradient = fitter.vector(matrices.gradient(by_matrices))
        gradient, first = gradient - fitter.penalty_gradient(parameters), fitter.shared
        for lbfgs in states:
            lbfgs.derivatives[:] = gradient[first : first + len(lbfgs.derivatives)]
            first += len(lbfgs.derivatives)
        return logs


def _process(matrices: Floats, part: Part) -> Process:
    families, nodes, members, states, _ = matrices.shape
    by_node = matrices.swapaxes(0, 1).reshape(nodes, families * members, states, states)
    return Process(by_node[-1, :, 0], by_node[:-1], part.stratum_sizes / part.site_count)
