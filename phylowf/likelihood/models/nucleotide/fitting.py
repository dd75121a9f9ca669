"""One part's model on one tree: evaluating it, and fitting it from a start."""

from dataclasses import dataclass, replace

import numpy as np

from phylowf.arrays import Floats, Integers
from phylowf.likelihood.data import Part
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.engine.pruning import Sites
from phylowf.likelihood.models import F84, Model
from phylowf.likelihood.models.curvature import Curvature
from phylowf.likelihood.models.fitter import EVALUATE, FULL, Estimate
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
from phylowf.likelihood.optimise.quasi_newton import Effort, promised_gain, revive
from phylowf.tree.tree import Tree

_MOST_PER_EDGE = 50.0
_FINEST_IN_SLABS, _CONVERGED_IN_SLABS, _MOST_REVIVALS = 1e-3, 0.02, 8
_NO_TABLE, _NO_CLOCK = np.empty((0, GAMMA_RATES)), np.empty(0)
_FIRST_STATES, _SECOND_STATES = np.triu_indices(4, 1)


@dataclass(frozen=True, eq=False)
class Evaluation(Process):
    """
    Attributes:
        generators, rates: The matrices are exp(rate * generator), except under BH and BH+I.
        counts: The expected number of sites with each class and pair of states, like `matrices`.
        log_likelihoods: Of each pattern.
        slopes: The log-likelihood's derivatives by the parameters.
    """

    counts: Floats
    generators: Floats
    rates: Floats
    log_likelihood: float
    log_likelihoods: Floats
    slopes: Floats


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
        slopes=found.slopes,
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
            slopes=np.sum([own.slopes for own in found], axis=0),
        )
    )


def estimate(
    model: Model, part: Part, tree: Tree, start: Floats, effort: Effort = FULL
) -> Estimate:
    """Climb from one start to a maximum of the likelihood."""
    problem = problem_of(model, part.sites, tree.parents)
    return climbed(problem, start, exposures(model, part, start), ceilings(start), effort)


def estimate_in_slabs(
    model: Model, part: Part, tree: Tree, start: Floats, effort: Effort, curvature: Curvature
) -> Estimate:
    """Like `estimate`, but from Python: worth it where an evaluation takes milliseconds."""

    def evaluate(parameters: Floats) -> tuple[float, Floats]:
        def of_slab(sites: Sites) -> tuple[float, Floats]:
            problem = problem_of(model, sites, tree.parents)
            found = maximise(problem, parameters, parameters, parameters, EVALUATE)
            return found.log_likelihood, found.slopes

        values, slopes = zip(*part.slabs.each(of_slab), strict=True)
        return sum(values), np.sum(slopes, axis=0)

    if not effort.most_steps:
        return Estimate(start, evaluate(start)[0], False, curvature=curvature)
    parameters, steps, value = start, 0, -np.inf
    tolerance = max(effort.tolerance, _FINEST_IN_SLABS)
    for _ in range(_MOST_REVIVALS):
        left = Effort(tolerance, effort.most_steps - steps, 3 if curvature.lessons else 5)
        limits = exposures(model, part, parameters), ceilings(parameters)
        climb = curvature.climbed(evaluate, tree, SHARED, parameters, limits, left)
        parameters, steps = climb.parameters.copy(), steps + int(climb.state["steps"][0])
        before, value = value, float(climb.state["value"][0])
        converged = promised_gain(climb) < _CONVERGED_IN_SLABS
        if value - before < tolerance or steps >= effort.most_steps or not revive(climb):
            break
    return Estimate(parameters, value, converged, steps, curvature=curvature)


def climbed(
    problem: Problem, start: Floats, exposures: Floats, ceilings: Floats, effort: Effort
) -> Estimate:
    parameters = start.copy()
    found = maximise(problem, parameters, exposures, ceilings, effort)
    return Estimate(parameters, found.log_likelihood, found.converged, found.steps)


def ceilings(parameters: Floats) -> Floats:
    limits = np.full(len(parameters), _MOST_PER_EDGE)
    limits[:SHARED] = 1e4
    limits[VARIANCE] = MOST_VARIANCE
    return limits


def exposures(model: Model, part: Part, parameters: Floats) -> Floats:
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
        exchanges = parameters[EXCHANGES : EXCHANGES + 6]
        per_site[EXCHANGES : EXCHANGES + 6] = changes * pairs / (pairs @ exchanges + 1e-9)
    if model.rates is Rates.GAMMA:
        per_site[VARIANCE] = 0.3 * changes / (1 + variance) ** 2
    elif model.rates is Rates.INVARIABLE:
        per_site[INVARIABLE : INVARIABLE + (1 if model.is_reversible else 4)] = (
            0.5 / (1 + odds) ** 2
        )
    return per_site * part.site_count
