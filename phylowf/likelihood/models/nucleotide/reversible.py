"""The rate matrix of GTR and F84, scaled to one substitution per unit of length.

`frequencies` and `generator` hold values in their first row and derivatives in their second.
"""

from phylowf.arrays import Floats
from phylowf.compilation.jit import inlined, inner_kernel
from phylowf.likelihood.models.nucleotide.layout import EXCHANGES

_TINY = 1e-300


@inner_kernel
def reversible_generator(
    parameters: Floats, is_f84: bool, frequencies: Floats, generator: Floats
) -> None:
    scale = 1 / _mean_rate(parameters, is_f84, frequencies)
    for i in range(4):
        generator[0, i, i] = 0.0
        for j in range(4):
            if j != i:
                rate = _exchange(parameters, is_f84, frequencies, i, j) * frequencies[0, j] * scale
                generator[0, i, j] = rate
                generator[0, i, i] -= rate


@inner_kernel
def reversible_derivatives(
    parameters: Floats, is_f84: bool, frequencies: Floats, generator: Floats, derivatives: Floats
) -> None:
    """Add the exchangeabilities' derivatives to `derivatives`, and the others to `frequencies`."""
    scale = 1 / _mean_rate(parameters, is_f84, frequencies)
    by_scale = 0.0
    for i in range(4):
        for j in range(4):
            by_scale += generator[1, i, j] * generator[0, i, j]
    for i in range(4):
        for j in range(4):
            if j == i:
                continue
            exchange = _exchange(parameters, is_f84, frequencies, i, j)
            by_rate = generator[1, i, j] - generator[1, i, i] - by_scale * frequencies[0, i]
            by_exchange = by_rate * scale * frequencies[0, j]
            frequencies[1, j] += by_rate * scale * exchange
            frequencies[1, i] -= by_scale * generator[0, i, j]
            if not is_f84:
                derivatives[_place(i, j)] += by_exchange
            elif abs(i - j) == 2:
                group = frequencies[0, i] + frequencies[0, j] + _TINY
                derivatives[EXCHANGES] += by_exchange / group
                frequencies[1, i] -= by_exchange * (exchange - 1) / group
                frequencies[1, j] -= by_exchange * (exchange - 1) / group


@inlined
def _place(i: int, j: int) -> int:
    return EXCHANGES + i + j - (min(i, j) == 0)


@inlined
def _exchange(parameters: Floats, is_f84: bool, frequencies: Floats, i: int, j: int) -> float:
    if not is_f84:
        return parameters[_place(i, j)]
    if abs(i - j) != 2:  # a transversion
        return 1.0
    return 1 + parameters[EXCHANGES] / (frequencies[0, i] + frequencies[0, j] + _TINY)


@inlined
def _mean_rate(parameters: Floats, is_f84: bool, frequencies: Floats) -> float:
    mean = _TINY
    for i in range(4):
        for j in range(i):
            exchange = _exchange(parameters, is_f84, frequencies, i, j)
            mean += 2 * frequencies[0, i] * frequencies[0, j] * exchange
    return mean
