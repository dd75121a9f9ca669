"""Equally likely gamma rates, each the mean of its quantile (Yang 1994).

The parameter is the rates' variance, 1/shape, so that equal rates are an ordinary value: zero.
"""

import math
from functools import cache

import numpy as np

from phylowf.arrays import Floats
from phylowf.compilation.jit import inlined, kernel

GAMMA_RATES = 4
MOST_VARIANCE = 50.0
_STEPS = 2048
_STEP = math.sqrt(MOST_VARIANCE) / _STEPS


def gamma_rates(shapes: Floats, count: int = GAMMA_RATES) -> Floats:
    """The rates of so many categories for each shape."""
    from scipy.special import gammainc, gammaincinv  # slow to import

    quantiles = gammaincinv(shapes[..., None], np.arange(count + 1) / count)
    return count * np.diff(gammainc(shapes[..., None] + 1, quantiles))


@cache
def rate_table(count: int = GAMMA_RATES) -> Floats:
    """Rates on a grid of standard deviations, since kernels cannot call SciPy's quantiles."""
    rates = gamma_rates((_STEP * np.arange(1, _STEPS + 3)) ** -2.0, count)
    # The grid starts one step below zero, where the classes are those above it in reverse.
    return np.vstack([rates[0, ::-1], np.ones(count), rates])


@inlined
def gamma_rate(table: Floats, variance: float, c: int) -> tuple[float, float]:
    """One class's rate and its derivative by the variance, from a cubic through the table."""
    deviation = max(math.sqrt(variance), 1e-8)
    row = min(int(deviation / _STEP), _STEPS)
    t = deviation / _STEP - row
    before, start, end, after = (
        table[row, c],
        table[row + 1, c],
        table[row + 2, c],
        table[row + 3, c],
    )
    linear = (end - before) / 2
    square = before - 2.5 * start + 2 * end - after / 2
    cube = (after - before) / 2 + 1.5 * (start - end)
    rate = start + t * (linear + t * (square + t * cube))
    return max(rate, 0.0), (linear + t * (2 * square + 3 * t * cube)) / (2 * _STEP * deviation)


@kernel
def rates_and_derivatives(table: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """`gamma_rate` for several variances, each by classes."""
    shape = len(variances), table.shape[1]
    rates, derivatives = np.empty(shape), np.empty(shape)
    for row in range(len(variances)):
        for c in range(table.shape[1]):
            rates[row, c], derivatives[row, c] = gamma_rate(table, variances[row], c)
    return rates, derivatives
