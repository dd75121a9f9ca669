"""One part's model on one tree: evaluating it, and fitting it from a start."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike

from phylowf.arrays import Floats, Integers
from phylowf.likelihood import policy
from phylowf.likelihood.data import Part
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.engine.pruning import Sites
from phylowf.likelihood.models import F84, Model
from phylowf.likelihood.models.gamma import GAMMA_RATES, MOST_VARIANCE, rate_table
from phylowf.likelihood.models.kinds import Edges, Rates
from phylowf.likelihood.models.nucleotide.layout import (
    CLASS_COUNTS,
    EXCHANGES,
    FREQUENCIES,
    INVARIABLE,
    SHARED,
    VARIANCE,
    edge_values,
)
from phylowf.likelihood.models.nucleotide.maximise import maximise
from phylowf.likelihood.models.nucleotide.objective import Problem
from phylowf.likelihood.optimise.history import Evaluate, Layout
from phylowf.likelihood.optimise.lbfgs import Stopping
from phylowf.likelihood.optimise.maximise import EVALUATE, FULL, Estimate
from phylowf.tree.tree import Tree

_NO_TABLE, _NO_CLOCK = np.empty((0, GAMMA_RATES)), np.empty(0)
_FIRST_STATES, _SECOND_STATES = np.triu_indices(4, 1)


@dataclass(frozen=True, eq=False)
class Evaluation(Process):
    """
    Attributes:
        generators, rates: The matrices are exp(rate * generator), except under BH and BH+I.
        counts: The expected number of sites with each class and pair of states, like `matrices`.
        log_likelihoods: Of each pattern.
        derivatives: The log-likelihood's derivatives by the parameters.
    """

    counts: Floats
    generators: Floats
    rates: Floats
    log_likelihood: float
    log_likelihoods: Floats
    derivatives: Floats


def problem_of(
    model: Model,
    sites: Sites,
    parents: Integers,
    is_local: bool = False,
    oldest_tips: Floats = _NO_CLOCK,
) -> Problem:
    table = rate_table() if model.rates is Rates.GAMMA else _NO_TABLE
    kinds = model.edges.value, model.rates.value, CLASS_COUNTS[model.rates]
    return Problem(sites, parents, *kinds, model == F84, is_local, table, oldest_tips)


def evaluated(problem: Problem, parameters: Floats) -> Evaluation:
    found = maximise(problem, parameters, parameters, parameters, EVALUATE)
    pruning, exponentials = found.work.pruning, found.work.exponentials
    return Evaluation(
        roots=pruning.matrices[-1, :, 0],
        matrices=pruning.matrices[:-1],
        shares=np.ones(1),
        counts=pruning.matrices[:-1] * pruning.gradient[:-1],
        generators=exponentials.generators,
        rates=exponentials.rates,
        log_likelihood=found.log_likelihood,
        log_likelihoods=pruning.log_likelihoods.ravel(),
        derivatives=found.derivatives,
    )


def process_of(model: Model, part: Part, tree: Tree, parameters: Floats) -> Evaluation:
    found = part.slabs.each(lambda s: evaluated(problem_of(model, s, tree.parents), parameters))
    return (
        found[0]
        if len(found) == 1
        else replace(
            found[0],
            counts=np.sum([own.counts for own in found], axis=0),
            log_likelihood=sum(own.log_likelihood for own in found),
            log_likelihoods=np.concatenate([own.log_likelihoods for own in found]),
            derivatives=np.sum([own.derivatives for own in found], axis=0),
        )
    )


def estimate(
    model: Model, part: Part, tree: Tree, start: Floats, stopping: Stopping = FULL
) -> Estimate:
    """Maximise the likelihood from one start, in the compiled loop."""
    problem = problem_of(model, part.sites, tree.parents)
    return climbed(
        problem, start, preconditioner(model, part, start), upper_bounds(start), stopping
    )


class SlabSurface:
    """For the driver in Python, which is worth its cost where an evaluation takes milliseconds."""

    is_exact, noise = True, 0.0

    def __init__(self, model: Model, part: Part, tree: Tree) -> None:
        self._model, self._part, self._tree = model, part, tree
        self.layout = Layout(SHARED, tree.clades[:-1])
        self._last: tuple[Floats, float, Floats] = np.empty(0), 0.0, np.empty(0)

    def limits(self, parameters: Floats) -> tuple[Floats, Floats]:
        return preconditioner(self._model, self._part, parameters), upper_bounds(parameters)

    def near(
        self, parameters: Floats, precision: DTypeLike, least: float
    ) -> tuple[Estimate, Evaluate]:
        return Estimate(parameters, self._evaluate(parameters)[0], False), self._evaluate

    def _evaluate(self, parameters: Floats) -> tuple[float, Floats]:
        def of_slab(sites: Sites) -> tuple[float, Floats]:
            problem = problem_of(self._model, sites, self._tree.parents)
            found = maximise(problem, parameters, parameters, parameters, EVALUATE)
            return found.log_likelihood, found.derivatives

        if not np.array_equal(parameters, self._last[0]):
            values, derivatives = zip(*self._part.slabs.each(of_slab), strict=True)
            self._last = parameters.copy(), sum(values), np.sum(derivatives, axis=0)
        return self._last[1:]


def climbed(
    problem: Problem,
    start: Floats,
    preconditioner: Floats,
    upper_bounds: Floats,
    stopping: Stopping,
) -> Estimate:
    parameters = start.copy()
    found = maximise(problem, parameters, preconditioner, upper_bounds, stopping)
    return Estimate(parameters, found.log_likelihood, found.converged, found.steps)


def upper_bounds(parameters: Floats) -> Floats:
    limits = np.full(len(parameters), policy.LONGEST_BRANCH)
    limits[:SHARED] = policy.LARGEST_RATIO
    limits[VARIANCE] = MOST_VARIANCE
    return limits


def preconditioner(model: Model, part: Part, parameters: Floats) -> Floats:
    """Rough counts per unit of each parameter; zero for those that the model lacks.

    They only scale the optimiser's steps, so they affect its speed and not the maximum.
    """
    per_site = np.zeros(len(parameters))
    edges, frequencies = edge_values(model.edges, parameters), part.frequencies
    variance, odds = parameters[VARIANCE], parameters[INVARIABLE : INVARIABLE + 4].sum()
    if model.is_reversible:
        lengths, per_entry = edges[:, 0], np.ones(1)
    else:
        per_entry = np.repeat(frequencies, edges.shape[1] // 4)
        lengths = edges @ per_entry if model.edges is Edges.RATE_MATRIX else np.zeros(len(edges))
    # On a long edge, or among fast sites, later changes hide earlier ones.
    visible = 1 / (1 + 3 * lengths * (1 + variance + odds)) / (1 + odds)
    edge_values(model.edges, per_site)[:] = visible[:, None] * per_entry
    changes = lengths @ visible + 0.01

    per_site[FREQUENCIES : FREQUENCIES + 4] = 1 + changes * model.is_reversible
    if model == F84:
        per_site[EXCHANGES] = changes / (2 + parameters[EXCHANGES]) ** 2
    elif model.is_reversible:
        pairs = frequencies[_FIRST_STATES] * frequencies[_SECOND_STATES]
        exchangeabilities = parameters[EXCHANGES : EXCHANGES + 6]
        per_site[EXCHANGES : EXCHANGES + 6] = changes * pairs / (pairs @ exchangeabilities + 1e-9)
    if model.rates is Rates.GAMMA:
        per_site[VARIANCE] = 0.3 * changes / (1 + variance) ** 2
    elif model.rates is Rates.INVARIABLE:
        per_site[INVARIABLE : INVARIABLE + (1 if model.is_reversible else 4)] = (
            0.5 / (1 + odds) ** 2
        )
    return per_site * part.site_count
