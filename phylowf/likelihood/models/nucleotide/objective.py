"""From a parameter vector to the pruning kernel's matrices, and from its gradient back."""

from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats, Integers
from phylowf.compilation.jit import inlined, inner_kernel, kernel
from phylowf.compilation.tiles import identity, load_matrix, store, total
from phylowf.likelihood.engine.exponential import (
    Exponentials,
    differentiate,
    exponentiate,
    new_exponentials,
)
from phylowf.likelihood.engine.pruning import Pruning, Sites, aligned, prune
from phylowf.likelihood.models.gamma import gamma_rate
from phylowf.likelihood.models.kinds import Edges, Rates
from phylowf.likelihood.models.nucleotide.heights import clock_derivatives, clock_lengths
from phylowf.likelihood.models.nucleotide.layout import FREQUENCIES, INVARIABLE, SHARED, VARIANCE
from phylowf.likelihood.models.nucleotide.reversible import (
    reversible_derivatives,
    reversible_generator,
)

_STATES = (0, 0, 0, 0)


class Problem(NamedTuple):
    """A model on a tree, with its data.

    Attributes:
        edges, rates: The values of the model's kinds, which a call passes faster than the kinds.
        oldest_tips: Under a clock, the age of the oldest tip below each node; otherwise empty.
    """

    sites: Sites
    parents: Integers
    edges: int
    rates: int
    classes: int
    is_f84: bool
    gamma_table: Floats
    oldest_tips: Floats


class Workspace(NamedTuple):
    matrices: Floats  # and the derivatives by them, as `Pruning` has both
    gradient: Floats
    exponentials: Exponentials
    unsquared: Floats
    frequencies: Floats  # and, in the second row, the derivatives by them
    generator: Floats  # the reversible rate matrix, and the derivatives by it
    lengths: Floats  # edge lengths, the derivatives by them, and two rows that a clock uses


@kernel
def new_workspace(problem: Problem) -> Workspace:
    nodes = len(problem.parents)
    return Workspace(
        aligned(nodes * problem.classes * 16).reshape((nodes, problem.classes, 4, 4)),
        aligned(nodes * problem.classes * 16).reshape((nodes, problem.classes, 4, 4)),
        new_exponentials(nodes - 1, problem.classes, _STATES, problem.gamma_table),
        np.empty((nodes - 1, problem.classes, 4, 4)),
        np.zeros((2, 4)),
        np.zeros((2, 4, 4)),
        np.zeros((4, nodes)),
    )


@inner_kernel
def evaluate(
    problem: Problem, work: Workspace, pruning: Pruning, parameters: Floats, derivatives: Floats
) -> float:
    """Return the log-likelihood, and put its derivatives by the parameters in `derivatives`."""
    set_matrices(problem, work, parameters)
    log_likelihood = prune(pruning, problem.sites)
    pull_back(problem, work, parameters, derivatives)
    return log_likelihood


@kernel
def set_matrices(problem: Problem, work: Workspace, parameters: Floats) -> None:
    _set_root(problem, work, parameters)
    if problem.edges == Edges.TRANSITION_MATRIX:
        _set_free_matrices(work.matrices, parameters)
    else:
        _set_generators(problem, work, parameters)
        exponentiate(work.exponentials, work.matrices, work.unsquared)


@kernel
def pull_back(problem: Problem, work: Workspace, parameters: Floats, derivatives: Floats) -> None:
    """From the workspace's `gradient` to the derivatives by the parameters."""
    for place in range(len(parameters)):
        derivatives[place] = 0.0
    _root_derivatives(problem, work, parameters, derivatives)
    if problem.edges == Edges.TRANSITION_MATRIX:
        _free_matrix_derivatives(work, parameters, derivatives)
    else:
        differentiate(work.exponentials, work.matrices, work.unsquared, work.gradient)
        _generator_derivatives(problem, work, parameters, derivatives)
    # The frequencies are the parameters divided by their sum.
    mean_slope, frequency_sum = 0.0, _sum_of_four(parameters, FREQUENCIES)
    for i in range(4):
        mean_slope += work.frequencies[0, i] * work.frequencies[1, i]
    for i in range(4):
        derivatives[FREQUENCIES + i] = (work.frequencies[1, i] - mean_slope) / frequency_sum


@inlined
def _sum_of_four(values: Floats, start: int) -> float:
    return values[start] + values[start + 1] + values[start + 2] + values[start + 3]


@inlined
def _set_root(problem: Problem, work: Workspace, parameters: Floats) -> None:
    matrices = work.matrices
    for i in range(4):
        frequency = parameters[FREQUENCIES + i] / _sum_of_four(parameters, FREQUENCIES)
        work.frequencies[0, i] = frequency
        if problem.rates == Rates.INVARIABLE:
            tied = problem.edges == Edges.LENGTH
            odds = parameters[INVARIABLE] * frequency if tied else parameters[INVARIABLE + i]
            matrices[-1, 0, 0, i] = frequency / (1 + _sum_of_four(parameters, INVARIABLE))
            matrices[-1, 1, 0, i] = odds / (1 + _sum_of_four(parameters, INVARIABLE))
        else:
            for c in range(problem.classes):
                matrices[-1, c, 0, i] = frequency / problem.classes


@inlined
def _root_derivatives(
    problem: Problem, work: Workspace, parameters: Floats, derivatives: Floats
) -> None:
    matrices, gradient = work.matrices, work.gradient
    if problem.rates != Rates.INVARIABLE:
        for i in range(4):
            work.frequencies[1, i] = 0.0
            for c in range(problem.classes):
                work.frequencies[1, i] += gradient[-1, c, 0, i] / problem.classes
        return
    variable = 1 / (1 + _sum_of_four(parameters, INVARIABLE))
    sites = 0.0
    for i in range(4):
        for c in range(2):
            sites += matrices[-1, c, 0, i] * gradient[-1, c, 0, i]
    for i in range(4):
        work.frequencies[1, i] = gradient[-1, 0, 0, i] * variable
        slope = (gradient[-1, 1, 0, i] - sites) * variable
        if problem.edges == Edges.LENGTH:
            work.frequencies[1, i] += gradient[-1, 1, 0, i] * variable * parameters[INVARIABLE]
            derivatives[INVARIABLE] += slope * work.frequencies[0, i]
        else:
            derivatives[INVARIABLE + i] = slope


@inlined
def _set_free_matrices(matrices: Floats, parameters: Floats) -> None:
    for edge in range(len(matrices) - 1):
        for i in range(4):
            row = SHARED + 16 * edge + 4 * i
            scale = 1 / _sum_of_four(parameters, row)
            for j in range(4):
                matrices[edge, 0, i, j] = parameters[row + j] * scale
        for c in range(1, matrices.shape[1]):
            store(matrices, (edge, c), identity())


@inlined
def _free_matrix_derivatives(work: Workspace, parameters: Floats, derivatives: Floats) -> None:
    for edge in range(len(work.matrices) - 1):
        for i in range(4):
            row = SHARED + 16 * edge + 4 * i
            scale, mean = 1 / _sum_of_four(parameters, row), 0.0
            for j in range(4):
                mean += work.matrices[edge, 0, i, j] * work.gradient[edge, 0, i, j]
            for j in range(4):
                derivatives[row + j] = (work.gradient[edge, 0, i, j] - mean) * scale


@inner_kernel
def _set_generators(problem: Problem, work: Workspace, parameters: Floats) -> None:
    generators, rates = work.exponentials.generators, work.exponentials.rates
    rates[0] = 1.0
    if problem.rates == Rates.GAMMA:
        for c in range(problem.classes):
            rates[c] = gamma_rate(problem.gamma_table, parameters[VARIANCE], c)[0]

    if problem.edges == Edges.LENGTH:
        reversible_generator(parameters, problem.is_f84, work.frequencies, work.generator)
        if len(problem.oldest_tips):
            clock_lengths(problem.parents, problem.oldest_tips, parameters, work.lengths)
        for edge in range(len(generators)):
            if not len(problem.oldest_tips):
                work.lengths[0, edge] = parameters[SHARED + edge]
            store(generators, edge, load_matrix(work.generator, 0) * work.lengths[0, edge])
        return
    for edge in range(len(generators)):
        for i in range(4):
            leaving = 0.0
            for k in range(3):
                rate = parameters[SHARED + 12 * edge + 3 * i + k]
                generators[edge, i, k + (k >= i)] = rate
                leaving += rate
            generators[edge, i, i] = -leaving


@inner_kernel
def _generator_derivatives(
    problem: Problem, work: Workspace, parameters: Floats, derivatives: Floats
) -> None:
    gradient = work.exponentials.generator_gradient
    if problem.rates == Rates.GAMMA:
        for c in range(problem.classes):
            rate_slope = gamma_rate(problem.gamma_table, parameters[VARIANCE], c)[1]
            derivatives[VARIANCE] += work.exponentials.rate_gradient[c] * rate_slope

    if problem.edges == Edges.LENGTH:
        by_generator = identity() * 0.0
        for edge in range(len(gradient)):
            by_edge = load_matrix(gradient, edge)
            by_generator += by_edge * work.lengths[0, edge]
            work.lengths[1, edge] = total(by_edge * load_matrix(work.generator, 0))
            derivatives[SHARED + edge] = work.lengths[1, edge]
        store(work.generator, 1, by_generator)
        reversible_derivatives(
            parameters, problem.is_f84, work.frequencies, work.generator, derivatives
        )
        if len(problem.oldest_tips):
            clock_derivatives(
                problem.parents, problem.oldest_tips, parameters, work.lengths, derivatives
            )
        return
    for edge in range(len(gradient)):
        for i in range(4):
            for k in range(3):
                slope = gradient[edge, i, k + (k >= i)] - gradient[edge, i, i]
                derivatives[SHARED + 12 * edge + 3 * i + k] = slope
