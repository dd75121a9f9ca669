"""One part's model on one tree: evaluating it, and fitting it from a start."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from phylowf.arrays import Booleans, Floats, Integers
from phylowf.likelihood import policy
from phylowf.likelihood.engine.blocks import LEAST_CHANCE
from phylowf.likelihood.engine.pruning import Sites
from phylowf.likelihood.models import F84, Model
from phylowf.likelihood.models.fitter import Estimate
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
from phylowf.likelihood.models.nucleotide.objective import (
    Problem,
    new_workspace,
    pull_back,
    set_matrices,
)
from phylowf.likelihood.models.nucleotide.starts import into_absent_bases
from phylowf.likelihood.optimise.lbfgs import Stopping
from phylowf.likelihood.optimise.maximise import EVALUATE, FULL
from phylowf.likelihood.part import Part
from phylowf.tree.tree import Tree

_NO_TABLE, _NO_CLOCK = np.empty((0, GAMMA_RATES)), np.empty(0)
_NO_SITES = Sites.from_masks(np.ones((1, 1), np.uint8), np.zeros(1))
_FIRST_STATES, _SECOND_STATES = np.triu_indices(4, 1)


class Evaluation(NamedTuple):
    """
    Attributes:
        log_likelihoods: Of each pattern.
        derivatives: The log-likelihood's derivatives by the parameters.
        counts: The expected number of sites with each class and pair of states on each edge.
    """

    log_likelihood: float
    log_likelihoods: Floats
    derivatives: Floats
    counts: Floats


def problem_of(
    model: Model,
    sites: Sites,
    parents: Integers,
    oldest_tips: Floats = _NO_CLOCK,
) -> Problem:
    table = rate_table() if model.rates is Rates.GAMMA else _NO_TABLE
    kinds = model.edges.value, model.rates.value, CLASS_COUNTS[model.rates]
    return Problem(sites, parents, *kinds, model == F84, table, oldest_tips)


def evaluated(problem: Problem, parameters: Floats) -> Evaluation:
    found = maximise(problem, parameters, parameters, parameters, EVALUATE)
    counts = found.work.matrices[:-1] * found.work.gradient[:-1]
    logs = found.pruning.log_likelihoods.ravel()
    return Evaluation(found.log_likelihood, logs, found.derivatives, counts)


def evaluation(model: Model, part: Part, tree: Tree, parameters: Floats) -> Evaluation:
    found = (evaluated(problem_of(model, own, tree.parents), parameters) for own in part.runs())
    totals, logs, derivatives, counts = zip(*found, strict=True)
    return Evaluation(sum(totals), np.concatenate(logs), np.sum(derivatives, 0), np.sum(counts, 0))


def estimate(
    model: Model, part: Part, tree: Tree, start: Floats, stopping: Stopping = FULL
) -> Estimate:
    """Maximise the likelihood from one start, in the compiled loop."""
    problem = problem_of(model, part.sites, tree.parents)
    return climbed(
        problem, start, preconditioner(model, part, start), upper_bounds(start), stopping
    )


class FourStateMatrices:
    """The `Transitions` of these models. A root has no row of parameters."""

    def __init__(
        self, model: Model, parameters: Floats, is_root: Booleans, precision: DTypeLike
    ) -> None:
        edges = np.count_nonzero(~is_root)
        self._problem = problem_of(model, _NO_SITES, np.empty(edges + 1, int))
        self.work, self._parameters = new_workspace(self._problem), parameters
        set_matrices(self._problem, self.work, parameters)
        self._is_root, rows = is_root, np.where(is_root, edges, np.cumsum(~is_root) - 1)
        floor = LEAST_CHANCE * (np.dtype(precision) == np.float32) * ~is_root[:, None, None, None]
        self.array = (self.work.matrices[rows] + floor).astype(precision)[None]

    def gradient(self, by_array: Floats) -> Floats:
        self.work.gradient[:-1] = by_array[0, ~self._is_root]
        self.work.gradient[-1] = by_array[0, self._is_root].sum(axis=0)
        pull_back(self._problem, self.work, self._parameters, found := self._parameters.copy())
        return found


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
    per_site[into_absent_bases(model, part, len(parameters))] = 0.0
    return per_site * part.site_count
