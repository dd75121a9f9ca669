"""Reversible rate matrices for each family of classes and each edge, exponentiated; and back.

A family shares its rate matrices, and its members are the classes of rates. Each matrix is scaled
to one change per unit of length at its own frequencies.
"""

from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats
from phylowf.compilation.jit import inlined, kernel
from phylowf.likelihood.engine.exponential import differentiate, exponentiate, new_exponentials


class Ingredients(NamedTuple):
    """Or the derivatives by them. A stratum has an equal run of the families to itself.

    Attributes:
        exchanges: Strata by states by states.
        frequencies: Families by edges by states.
        lengths: Families by edges.
        rates: Strata by members.
    """

    exchanges: Floats
    frequencies: Floats
    lengths: Floats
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
    """For some families. Both arrays are families by edges by members by states by states."""
    edges, members = matrices.shape[1:3]
    work, flows = new_exponentials(edges, members, states, matrices), np.empty(len(states))
    for family in range(first, end):
        _set_generators(given, family, states, flows, work.generators, work.rates)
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
    slopes: Ingredients,
) -> None:
    """Add to `slopes` what the `gradient` by the matrices implies, with a row for each family."""
    edges, members = matrices.shape[1:3]
    work, flows = new_exponentials(edges, members, states, matrices), np.empty(len(states))
    for family in range(first, end):
        _set_generators(given, family, states, flows, work.generators, work.rates)
        differentiate(work, matrices[family], unsquared[family], gradient[family])
        for member in range(members):
            slopes.rates[family, member] += work.rate_gradient[member]
        for edge in range(edges):
            by_generator = work.generator_gradient[edge]
            _add_slopes(given, family, edge, states, flows, by_generator, slopes)


@inlined
def _mean_rate(
    exchanges: Floats, frequencies: Floats, states: tuple[int, ...], flows: Floats
) -> float:
    """Also put the unscaled rate of leaving each state into `flows`."""
    for i in range(len(states)):
        flows[i] = 0.0
    for j in range(len(states)):
        for i in range(len(states)):
            flows[i] += exchanges[j, i] * frequencies[j]
    mean = 1e-300
    for i in range(len(states)):
        mean += flows[i] * frequencies[i]
    return mean


@inlined
def _set_generators(
    given: Ingredients,
    family: int,
    states: tuple[int, ...],
    flows: Floats,
    generators: Floats,
    rates: Floats,
) -> None:
    stratum = family * len(given.rates) // len(given.frequencies)
    for member in range(len(rates)):
        rates[member] = given.rates[stratum, member]
    for edge in range(len(generators)):
        exchanges, frequencies = given.exchanges[stratum], given.frequencies[family, edge]
        scale = given.lengths[family, edge] / _mean_rate(exchanges, frequencies, states, flows)
        for i in range(len(states)):
            for j in range(len(states)):
                generators[edge, i, j] = exchanges[i, j] * frequencies[j] * scale
            generators[edge, i, i] = -flows[i] * scale


@inlined
def _add_slopes(
    given: Ingredients,
    family: int,
    edge: int,
    states: tuple[int, ...],
    flows: Floats,
    by_generator: Floats,
    slopes: Ingredients,
) -> None:
    stratum = family * len(given.rates) // len(given.frequencies)
    exchanges, frequencies = given.exchanges[stratum], given.frequencies[family, edge]
    by_exchanges, by_frequencies = slopes.exchanges[family], slopes.frequencies[family, edge]
    mean = _mean_rate(exchanges, frequencies, states, flows)
    scale, by_length = given.lengths[family, edge] / mean, 0.0
    # A rate of change is also taken off the diagonal.
    for i in range(len(states)):
        diagonal = np.float64(by_generator[i, i])
        for j in range(len(states)):
            by_frequencies[j] += (by_generator[i, j] - diagonal) * exchanges[i, j]
    for j in range(len(states)):
        by_length += by_frequencies[j] * frequencies[j] / mean
    slopes.lengths[family, edge] += by_length
    for i in range(len(states)):
        by_frequencies[i] = (by_frequencies[i] - 2 * by_length * flows[i]) * scale
        offset = by_generator[i, i] + by_length * frequencies[i]
        for j in range(len(states)):
            by_exchanges[i, j] += (by_generator[i, j] - offset) * frequencies[j] * scale
