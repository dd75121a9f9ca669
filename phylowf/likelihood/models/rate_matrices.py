"""Reversible rate matrices for each family of classes and each branch, exponentiated; and back.

A family shares its rate matrices, and its members are the rate categories. The rate from state i to
state j is the exchangeability of the two, times the frequency of j, times the branch's duration.
"""

from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats
from phylowf.compilation.jit import inlined, kernel
from phylowf.likelihood.engine.exponential import differentiate, exponentiate, new_exponentials


class Ingredients(NamedTuple):
    """Or the derivatives by them. A stratum has an equal run of the families to itself.

    Attributes:
        exchangeabilities: Strata by states by states.
        frequencies: Families by branches by states.
        durations: Families by branches.
        rates: Strata by members.
    """

    exchangeabilities: Floats
    frequencies: Floats
    durations: Floats
    rates: Floats


@kernel
def fill_matrices(
    given: Ingredients,
    states: tuple[int, ...],
    first: int,
    end: int,
    matrices: Floats,
    unsquared: Floats,
) -> None:
    """For some families. Both arrays are families by branches by members by states by states."""
    branches, members = matrices.shape[1:3]
    work = new_exponentials(branches, members, states, matrices)
    for family in range(first, end):
        _set_generators(given, family, states, work.generators, work.rates)
        exponentiate(work, matrices[family], unsquared[family])


@kernel
def pull_back(
    given: Ingredients,
    states: tuple[int, ...],
    first: int,
    end: int,
    matrices: Floats,
    unsquared: Floats,
    gradient: Floats,
    found: Ingredients,
) -> None:
    """Add to `found` what the `gradient` by the matrices implies, with a row for each family."""
    branches, members = matrices.shape[1:3]
    work = new_exponentials(branches, members, states, matrices)
    for family in range(first, end):
        _set_generators(given, family, states, work.generators, work.rates)
        differentiate(work, matrices[family], unsquared[family], gradient[family])
        for member in range(members):
            found.rates[family, member] += work.rate_gradient[member]
        for branch in range(branches):
            _add_derivatives(given, family, branch, states, work.generator_gradient[branch], found)


@inlined
def _set_generators(
    given: Ingredients, family: int, states: tuple[int, ...], generators: Floats, rates: Floats
) -> None:
    stratum = family * len(given.rates) // len(given.frequencies)
    for member in range(len(rates)):
        rates[member] = given.rates[stratum, member]
    pairs = given.exchangeabilities[stratum]
    for branch in range(len(generators)):
        frequencies, duration = given.frequencies[family, branch], given.durations[family, branch]
        for i in range(len(states)):
            for j in range(len(states)):
                generators[branch, i, j] = pairs[i, j] * frequencies[j] * duration
        for i in range(len(states)):
            leaving = 0.0
            for j in range(len(states)):
                leaving += pairs[i, j] * frequencies[j]
            generators[branch, i, i] = -leaving * duration


@inlined
def _add_derivatives(
    given: Ingredients,
    family: int,
    branch: int,
    states: tuple[int, ...],
    by_generator: Floats,
    found: Ingredients,
) -> None:
    pairs = given.exchangeabilities[family * len(given.rates) // len(given.frequencies)]
    frequencies, duration = given.frequencies[family, branch], given.durations[family, branch]
    by_pairs, by_frequencies = found.exchangeabilities[family], found.frequencies[family, branch]
    # A rate of change is also taken off the diagonal.
    for i in range(len(states)):
        diagonal = np.float64(by_generator[i, i])
        for j in range(len(states)):
            by_rate = by_generator[i, j] - diagonal
            by_frequencies[j] += by_rate * pairs[i, j]
            by_pairs[i, j] += by_rate * frequencies[j] * duration
    for j in range(len(states)):
        found.durations[family, branch] += by_frequencies[j] * frequencies[j]
        by_frequencies[j] *= duration
