"""Fitting a mixture.

A climb follows only the classes that matter at each site, in single precision for as long as that
serves. Every score that is kept comes from the whole mixture, and a full fit's is in double.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from phylowf.arrays import Floats
from phylowf.likelihood.data import Part
from phylowf.likelihood.engine.posterior import Posterior
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.engine.programs import Programs
from phylowf.likelihood.engine.sweeps import Sweeps
from phylowf.likelihood.models.curvature import Curvature
from phylowf.likelihood.models.first_lengths import first_lengths
from phylowf.likelihood.models.fitter import FULL, Estimate, Summary
from phylowf.likelihood.models.mixture import DRIFT, LENGTH, Matrices, Mixture
from phylowf.likelihood.models.parts import MOST_PROFILE_SETS
from phylowf.likelihood.optimise.quasi_newton import (
    MEMORY,
    Climb,
    Effort,
    advance,
    begin,
    new_climb,
    promised_gain,
    revive,
)
from phylowf.tree.regions import Region
from phylowf.tree.tree import Tree

# The least chance of a class that is followed: in a full fit, a quick one, and a region.
_LEAST_FULL, _LEAST_QUICK, _LEAST_LOCAL = 5e-4, 3e-3, 1e-2
_FINEST = 0.004  # gain at which a climb stops
_CONVERGED_GAIN = 0.02
_SINGLE_NOISE = 3e-7  # in the log-likelihood, for one site and edge
_FIRST_STEPS, _LATER_STEPS = 15, 40  # before the classes are chosen again
_PROFILE_SITES, _PROFILE_CELLS = 10_000, 800_000  # beyond both, profiles are estimated only once
_FOR_PROFILES = Effort(tolerance=0.5, most_steps=200)
_MOST_ROUNDS = 60
_MOST_LOCAL_STEPS = 30
_BYTES_AT_ONCE = (
    60_000_000  # of the matrices, or of the site likelihoods, of regions fitted together
)


class MixtureFitter(Mixture):
    @property
    def is_worth_restarting(self) -> bool:
        """With many strata, a start that suits one fails another. Protein has a good one."""
        is_small = len(self.part.strata) <= MOST_PROFILE_SETS and not self.model.refits_profiles
        return self._estimates_profiles and is_small and not self._holds_profiles

    @property
    def _estimates_profiles(self) -> bool:
        return any(parameter.name == "tilt" for parameter in self.parameters)

    @property
    def _holds_profiles(self) -> bool:
        """On large data they creep on, and a tree would owe its score to how far they came."""
        cells = len(self.part.patterns.masks) * self.part.site_count
        return (
            self._estimates_profiles
            and cells > _PROFILE_CELLS
            and self.part.site_count > _PROFILE_SITES
        )

    def with_profiles(self, tree: Tree, start: Floats) -> Floats:
        """A start with its profiles estimated, if later fits may hold them fixed."""
        if not (self._holds_profiles or self.model.refits_profiles):
            return start
        return self._estimate(tree, start, _FOR_PROFILES, Curvature(), holds=False).parameters

    def scaled(self, rows: Floats, factors: Floats) -> Floats:
        scaled = rows.copy()
        scaled[:, LENGTH] *= factors
        return scaled

    def joined(self, first: Floats, second: Floats) -> Floats:
        length = first[LENGTH] + second[LENGTH]
        mean = (first * first[LENGTH] + second * second[LENGTH]) / max(length, 1e-300)
        return np.append(length, mean[DRIFT:])

    def start(self, tree: Tree) -> Floats:
        rows = np.zeros((len(tree.clades), self.width))
        rows[:-1, LENGTH] = first_lengths(self.part, tree)
        return self.vector({p.name: p.start for p in self.parameters}, rows)

    def start_like(self, summary: Summary, lengths: Floats, drift: Floats | None = None) -> Floats:
        """A start from the fit of another model, to these strata or to all of them as one."""
        parameters = self.vector(
            {p.name: p.start for p in self.parameters}, np.zeros((len(lengths) + 1, self.width))
        )
        values, rows = self.values(parameters), self.rows(parameters)
        rows[:-1, LENGTH] = lengths
        if drift is not None and self.model.has_drift:
            rows[:, DRIFT] = drift
        known = {"exchanges": summary.exchanges}
        if summary.variance.any() or summary.odds.any():
            known |= {"variance": summary.variance[:, None], "odds": summary.odds[:, None]}
        if len(summary.speeds) == len(self.part.strata):
            shares = self.composition.shares(values)
            known["shift"] = self.composition.shift_towards(summary.frequencies + 1e-6, shares)
            known["speed"] = np.log(summary.speeds)[:, None]
        for name, value in known.items():
            if name in values and value is not None:
                values[name][:] = value
        return parameters

    def limits(self, parameters: Floats) -> tuple[Floats, Floats]:
        ceilings = np.append(self.shared_ceilings, self.row_ceilings(len(self.rows(parameters))))
        return self.exposures(parameters), ceilings

    def shaken(self, parameters: Floats, leaves: int, random: np.random.Generator) -> Floats:
        """Maxima differ mostly in which profiles take the sites, which the shift makes up for."""
        parameters, frequencies = parameters.copy(), self.summary(parameters).frequencies
        values = self.values(parameters)
        strata, profiles = values["shares"].shape
        for name in {"tilt", "pace"} & values.keys():
            values[name][:] = 0.0
        values["shares"][:] = random.dirichlet(np.ones(profiles), strata) + 0.01
        shares = self.composition.shares(values)
        values["shift"][:] = self.composition.shift_towards(frequencies, shares)
        return parameters

    def summary(self, parameters: Floats) -> Summary:
        values, strata = self.values(parameters), len(self.part.strata)
        by_class = self.composition.frequencies(values, np.zeros((strata, 1)))[:, :, 0]
        return Summary(
            np.einsum("sc,sck->sk", self.composition.shares(values), by_class),
            values.get("exchanges"),
            values.get("variance", np.zeros(strata)).ravel(),
            values.get("odds", np.zeros(strata)).ravel(),
            self.speeds.factors(values),
        )

    def lengths(self, tree: Tree, parameters: Floats) -> Floats:
        return self.rows(parameters)[:-1, LENGTH].copy()

    def matrices(self, parameters: Floats, precision: DTypeLike) -> Matrices:
        rows = self.rows(parameters)
        is_root = np.arange(len(rows)) == len(rows) - 1
        return Matrices(self, self.values(parameters), rows, is_root, precision)

    def process(self, tree: Tree, parameters: Floats) -> Process:
        return _process(self.matrices(parameters, np.float64).array, self.part)

    def posterior(self, whole: Programs, matrices: Floats, least: float) -> Posterior:
        return Posterior.of(whole, matrices, self.part.leaves, self.part.starts, least)

    def objective(self, tree: Tree, parameters: Floats, precision: DTypeLike) -> "Objective":
        """With every class, and so exact."""
        whole = Programs.of_tree(tree)
        posterior = self.posterior(whole, self.matrices(parameters, precision).array, 0.0)
        return Objective(self, whole, posterior, precision)

    def pattern_log_likelihoods(self, tree: Tree, parameters: Floats) -> Floats:
        matrices = self.matrices(parameters, np.float64).array
        logs = self.posterior(Programs.of_tree(tree), matrices, 1.0).log_likelihoods
        return as_observed(self.part, logs)[0]

    def estimate(self, tree: Tree, start: Floats, effort: Effort, curvature: Curvature) -> Estimate:
        """Protein's profiles take many steps, which only a full fit can afford."""
        is_hurried = self.model.refits_profiles and effort.tolerance > FULL.tolerance
        return self._estimate(tree, start, effort, curvature, self._holds_profiles or is_hurried)

    def _estimate(
        self, tree: Tree, start: Floats, effort: Effort, curvature: Curvature, holds: bool
    ) -> Estimate:
        is_full = effort.tolerance <= FULL.tolerance
        least, tolerance = _LEAST_FULL if is_full else _LEAST_QUICK, max(effort.tolerance, _FINEST)
        whole, steps, patience = Programs.of_tree(tree), 0, 2 if curvature.lessons else 3
        precision: DTypeLike = np.float32 if effort.most_steps else np.float64
        noise = _SINGLE_NOISE * self.part.site_count * math.sqrt(tree.root)
        best, posterior = self._scored(whole, self.centred(start), precision, least)
        for number in range(_MOST_ROUNDS if effort.most_steps else 0):
            most = min(_LATER_STEPS if number else _FIRST_STEPS, effort.most_steps - steps)
            evaluate = Objective(self, whole, posterior, precision).evaluate
            own = Effort(tolerance, most, patience, noise if precision is np.float32 else 0.0)
            limits = self.limits(best.parameters)
            for name in ("tilt", "pace") if holds else ():
                self.values(limits[0])[name][:] = 0.0
            climb = curvature.climbed(evaluate, tree, self.shared, best.parameters, limits, own)
            taken = int(climb.state["steps"][0])
            steps += taken
            scored_in = np.float64 if is_full and taken < most else precision
            found, near = self._scored(whole, self.centred(climb.parameters), scored_in, least)
            # The classes that were left out may have come to matter.
            unforeseen = abs(found.score - climb.state["value"][0]) - noise
            gain = found.score - best.score
            if gain > -noise:
                best, posterior = found, near
            has_stopped = taken < most and unforeseen < max(20 * tolerance, 0.2)
            converged = promised_gain(climb) < _CONVERGED_GAIN
            is_settled = gain < tolerance or (has_stopped and not revive(climb))
            if steps >= effort.most_steps or (is_settled and not is_full):
                break
            if is_settled and (converged or precision is np.float64):
                if best is not found or scored_in is not np.float64:
                    best = self._scored(whole, best.parameters, np.float64, 1.0)[0]
                return replace(best, converged=converged, steps=steps, curvature=curvature)
            if is_settled:
                precision = np.float64
                best, posterior = self._scored(whole, best.parameters, precision, least / 10)
        return replace(best, steps=steps, curvature=curvature)

    def _scored(
        self, whole: Programs, parameters: Floats, precision: DTypeLike, least: float
    ) -> tuple[Estimate, Posterior]:
        posterior = self.posterior(whole, self.matrices(parameters, precision).array, least)
        logs = as_observed(self.part, posterior.log_likelihoods)[0]
        total, penalty = float(logs @ self.part.patterns.weights), self.penalty(parameters)
        return Estimate(parameters, total, False, 0, penalty, logs), posterior

    def refitter(self, tree: Tree, estimate: Estimate) -> "MixtureRefitter":
        return MixtureRefitter(self, tree, estimate)


def as_observed(part: Part, logs: Floats) -> tuple[Floats, Floats]:
    """Patterns' log-likelihoods given how the sites were chosen, and the total's slopes by `logs`.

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
        self, fitter: MixtureFitter, whole: Programs, posterior: Posterior, precision: DTypeLike
    ) -> None:
        self._fitter, self._whole, self._precision = fitter, whole, precision
        self._entries = posterior.entries(fitter.part.leaves, precision)
        self._log_scales = posterior.offsets * math.log(2) - np.log(posterior.kept)

    def run(
        self, programs: Programs, matrices: Floats, around: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The log-likelihoods as programs by patterns, and the gradient of their totals.

        Args:
            around: The whole tree's matrices, if the programs are regions of it.
        """
        around = matrices[:0] if around is None else around
        sweeps = Sweeps(self._entries, self._whole, around, programs, matrices)
        likelihoods = np.maximum(sweeps.likelihoods(), 1e-30)
        logs, slopes = as_observed(self._fitter.part, np.log(likelihoods) + self._log_scales)
        return logs, sweeps.gradient(slopes / likelihoods)

    def evaluate(self, parameters: Floats) -> tuple[float, Floats]:
        """The penalised log-likelihood of the whole tree, and its derivatives."""
        fitter = self._fitter
        matrices = fitter.matrices(parameters, self._precision)
        logs, gradient = self.run(self._whole, matrices.array)
        with np.errstate(all="ignore"):
            slopes = fitter.vector(*matrices.slopes(gradient))
        if not np.isfinite(slopes).all():  # a step went so far that they overflow, and must shrink
            return -math.inf, np.zeros(len(slopes))
        # The penalty is on centred values, which leaves no direction nearly flat.
        centred = fitter.centred(parameters)
        score = logs[0] @ fitter.part.patterns.weights - fitter.penalty(centred)
        return float(score), slopes - fitter.penalty_slopes(centred)


class MixtureRefitter:
    """Regions are fitted side by side, so that each pass over the sites serves many."""

    def __init__(self, fitter: MixtureFitter, tree: Tree, estimate: Estimate) -> None:
        self._fitter, self._whole, self._estimate = fitter, Programs.of_tree(tree), estimate
        self._values = fitter.values(estimate.parameters)
        self._matrices = fitter.matrices(estimate.parameters, np.float32).array
        self.posterior = fitter.posterior(self._whole, self._matrices, _LEAST_LOCAL).leading(
            _LEAST_LOCAL
        )
        self._objective = Objective(fitter, self._whole, self.posterior, np.float32)

    @cached_property
    def process(self) -> Process:
        return _process(self._matrices, self._fitter.part)

    def refit(
        self, regions: Sequence[Region], starts: Sequence[Floats], slack: float
    ) -> list[Estimate]:
        fitter, estimates = self._fitter, {}
        effort = Effort(0.03, _MOST_LOCAL_STEPS, 0, goal=self._estimate.score, slack=slack)
        waiting = [(number, self._climb(regions[number], s)) for number, s in enumerate(starts)]
        while waiting:
            taken = self._affordable([regions[number] for number, _ in waiting])
            batch, waiting = waiting[:taken], waiting[taken:]
            found = self._evaluate([regions[number] for number, _ in batch], [c for _, c in batch])
            unfinished = []
            for (number, climb), logs in zip(batch, found, strict=True):
                parameters = starts[number].copy()
                fitter.rows(parameters)[regions[number].nodes] = climb.parameters.reshape(
                    -1, fitter.width
                )
                total, penalty = logs @ fitter.part.patterns.weights, fitter.penalty(parameters)
                if advance(climb, total - penalty, effort):
                    unfinished.append((number, climb))
                else:
                    by_pattern = logs.astype(np.float32)
                    estimates[number] = Estimate(
                        parameters, total, False, 0, penalty, by_pattern, self._estimate.curvature
                    )
            waiting = unfinished + waiting
        return [estimates[number] for number in range(len(regions))]

    def _affordable(self, regions: Sequence[Region]) -> int:
        """How many of the first regions can share a pass."""
        row_bytes, site_bytes = self._matrices[:, 0].nbytes, 32 * len(self.posterior.kept)
        costs = np.cumsum([len(region.nodes) * row_bytes + site_bytes for region in regions])
        return max(int(np.searchsorted(costs, _BYTES_AT_ONCE)), 1)

    def _climb(self, region: Region, start: Floats) -> Climb:
        fitter = self._fitter
        rows = fitter.rows(start)[region.nodes]
        # No step would lengthen an edge of length zero.
        rows[:, LENGTH] = np.maximum(rows[:, LENGTH], 0.1 / fitter.part.site_count)
        exposures = fitter.row_exposures(start)[region.nodes].ravel()
        climb = new_climb(rows.ravel(), exposures, fitter.row_ceilings(len(rows)), MEMORY)
        begin(climb)
        return climb

    def _evaluate(self, regions: Sequence[Region], climbs: Sequence[Climb]) -> Floats:
        """Set each climb's slopes, and return the log-likelihoods as regions by patterns."""
        fitter = self._fitter
        rows = np.concatenate([climb.parameters for climb in climbs]).reshape(-1, fitter.width)
        is_root = np.array([node == r.tree.root for r in regions for node in r.nodes])
        matrices = Matrices(fitter, self._values, rows, is_root, np.float32)
        programs = Programs.of_regions(self._whole, regions)
        logs, gradient = self._objective.run(programs, matrices.array, self._matrices)
        with np.errstate(all="ignore"):  # only a step that is about to be refused overflows
            by_rows = matrices.slopes(gradient)[1]
        by_rows[:, DRIFT:] -= rows[:, DRIFT:]
        slopes, first = by_rows.ravel(), 0
        for climb in climbs:
            climb.slopes[:] = slopes[first : first + len(climb.slopes)]
            first += len(climb.slopes)
        return logs


def _process(matrices: Floats, part: Part) -> Process:
    families, nodes, members, states, _ = matrices.shape
    by_node = matrices.swapaxes(0, 1).reshape(nodes, families * members, states, states)
    return Process(by_node[-1, :, 0], by_node[:-1], part.stratum_sizes / part.site_count)
