"""One part's model on one tree: evaluating it, and fitting it from a start."""

from dataclasses import dataclass

import numpy as np

from phylowf.arrays import Floats, Integers
from phylowf.likelihood.data import Part
from phylowf.likelihood.gamma import MOST_VARIANCE, rate_table
from phylowf.likelihood.maximise import Effort, maximise
from phylowf.likelihood.models import (
    EXCHANGES,
    F84,
    FREQUENCIES,
    GAMMA_RATES,
    INVARIABLE,
    INVARIABLE_SITES,
    LENGTH,
    RATE_MATRIX,
    SHARED,
    VARIANCE,
    Model,
)
from phylowf.likelihood.objective import Problem
from phylowf.likelihood.pruning import Sites
from phylowf.tree.tree import Tree

FULL = Effort(tolerance=1e-5, most_steps=5000)
_EVALUATE = Effort(tolerance=0.0, most_steps=0)
_MOST_PER_EDGE = 50.0
_NO_TABLE, _NO_CLOCK = np.empty((0, GAMMA_RATES)), np.empty(0)
_FIRST_STATES, _SECOND_STATES = np.triu_indices(4, 1)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A parameter vector, as `models` lays it out, and how good it is."""

    parameters: Floats
    log_likelihood: float
    converged: bool
    steps: int = 0


@dataclass(frozen=True, eq=False)
class Process:
    """What a parameter vector means.

    Attributes:
        roots: P(class, state at the root), classes by states.
        matrices: P(state below | state above, class), edges by classes by 4 by 4.
        generators, rates: The matrices are exp(rate * generator), except under BH and BH+I.
        counts: The expected number of sites with each class and pair of states, like `matrices`.
        log_likelihoods: Of each pattern.
        slopes: The log-likelihood's derivatives by the parameters.
    """

    roots: Floats
    matrices: Floats
    counts: Floats
    generators: Floats
    rates: Floats
    log_likelihood: float
    log_likelihoods: Floats
    slopes: Floats

    def marginals(self, tree: Tree) -> Floats:
        """P(class, state), nodes by classes by states."""
        marginals = np.empty((len(tree.clades), *self.roots.shape))
        marginals[tree.root] = self.roots
        for edge in reversed(tree.edges):
            marginals[edge] = (marginals[tree.parents[edge], :, None] @ self.matrices[edge])[:, 0]
        return marginals

    def joints(self, tree: Tree) -> Floats:
        """P(state above, state below) over all classes, edges by 4 by 4."""
        return np.einsum("eci,ecij->eij", self.marginals(tree)[tree.parents[:-1]], self.matrices)


def problem_of(
    model: Model,
    sites: Sites,
    parents: Integers,
    is_local: bool = False,
    oldest_tips: Floats = _NO_CLOCK,
) -> Problem:
    table = rate_table() if model.classes == GAMMA_RATES else _NO_TABLE
    is_f84 = model is F84
    return Problem(sites, parents, model.width, model.classes, is_f84, is_local, table, oldest_tips)


def evaluated(problem: Problem, parameters: Floats) -> Process:
    value, _, _, work, slopes = maximise(problem, parameters, parameters, parameters, _EVALUATE)
    matrices, exponentials = work.pruning.matrices, work.exponentials
    return Process(
        matrices[-1, :, 0],
        matrices[:-1],
        matrices[:-1] * work.pruning.gradient[:-1],
        exponentials.generators,
        exponentials.rates,
        value,
        work.pruning.log_likelihoods.ravel(),
        slopes,
    )


def process_of(model: Model, part: Part, tree: Tree, parameters: Floats) -> Process:
    return evaluated(problem_of(model, part.sites, tree.parents), parameters)


def estimate(
    model: Model, part: Part, tree: Tree, start: Floats, effort: Effort = FULL
) -> Estimate:
    """Climb from one start to a maximum of the likelihood."""
    problem = problem_of(model, part.sites, tree.parents)
    return climbed(problem, start, exposures(model, part, start), ceilings(start), effort)


def climbed(
    problem: Problem, start: Floats, exposures: Floats, ceilings: Floats, effort: Effort
) -> Estimate:
    parameters = start.copy()
    value, converged, steps, _, _ = maximise(problem, parameters, exposures, ceilings, effort)
    return Estimate(parameters, value, converged, steps)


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
    edges, frequencies = model.edge_values(parameters), part.frequencies
    variance, odds = parameters[VARIANCE], parameters[INVARIABLE : INVARIABLE + 4].sum()
    if model.width == LENGTH:
        lengths, per_entry = edges[:, 0], np.ones(1)
    else:
        per_entry = np.repeat(frequencies, model.width // 4)
        lengths = edges @ per_entry if model.width == RATE_MATRIX else np.zeros(len(edges))
    # On a long edge, or among fast sites, later changes hide earlier ones.
    visible = 1 / (1 + 3 * lengths * (1 + variance + odds)) / (1 + odds)
    model.edge_values(per_site)[:] = visible[:, None] * per_entry
    changes = lengths @ visible + 0.01

    per_site[FREQUENCIES : FREQUENCIES + 4] = 1 + changes * model.is_reversible
    if model is F84:
        per_site[EXCHANGES] = changes / (2 + parameters[EXCHANGES]) ** 2
    elif model.is_reversible:
        pairs = frequencies[_FIRST_STATES] * frequencies[_SECOND_STATES]
        exchanges = parameters[EXCHANGES : EXCHANGES + 6]
        per_site[EXCHANGES : EXCHANGES + 6] = changes * pairs / (pairs @ exchanges + 1e-9)
    if model.classes == GAMMA_RATES:
        per_site[VARIANCE] = 0.3 * changes / (1 + variance) ** 2
    elif model.classes == INVARIABLE_SITES:
        per_site[INVARIABLE : INVARIABLE + (1 if model.is_reversible else 4)] = (
            0.5 / (1 + odds) ** 2
        )
    return per_site * part.site_count
