"""exp(r R) for each edge's rate matrix R and each class's rate r, and its derivatives.

The series is taken in I + R / mu, which has no negative entry, so small probabilities keep their
digits and R need not be diagonalisable. All classes share its powers. For 20 states that is also
quicker than an eigendecomposition for each edge.
"""

import math
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats, Integers
from phylowf.compilation.jit import inlined, inner_kernel, kernel
from phylowf.compilation.tiles import Tile, identity_like, load_square, store, total, zeros_like

_LONGEST_REACH = 1.0  # beyond this the edge is halved, and the result squared
_MOST_TERMS = 20
_SLOPE_SLACK = 300.0  # derivatives only steer a climb, and need fewer digits than the values
# Each squaring doubles the error in a row's sum, and a fit would seek out sums above one.
_SAFE_SQUARINGS = 4


class Exponentials(NamedTuple):
    """
    Attributes:
        generators: The rate matrices, edges by states by states; set by the caller, as are `rates`.
        generator_gradient, rate_gradient: The derivatives by them, after `differentiate`.
        halvings: Of the edge in hand, for each class.
        precision: The size of the first term that is left out.
    """

    generators: Floats
    rates: Floats
    generator_gradient: Floats
    rate_gradient: Floats
    coefficients: Floats
    halvings: Integers
    scratch: Floats
    precision: float
    states: tuple[int, ...]


@kernel
def new_exponentials(
    edges: int, classes: int, states: tuple[int, ...], like: Floats
) -> Exponentials:
    """In the precision of the array `like`."""
    size = len(states)
    return Exponentials(
        np.zeros((edges, size, size), like.dtype),
        np.zeros(classes),
        np.zeros((edges, size, size), like.dtype),
        np.zeros(classes),
        np.zeros((classes, _MOST_TERMS)),
        np.zeros(classes, np.int64),
        np.zeros((_MOST_TERMS + classes, size, size), like.dtype),
        1e-16 if like.itemsize == 8 else 1e-8,
        states,
    )


@inner_kernel
def exponentiate(work: Exponentials, matrices: Floats, unsquared: Floats) -> None:
    """Fill `matrices[edge, class]`, and for the edges that are halved, `unsquared` likewise."""
    for edge in range(len(work.generators)):
        shifted, terms = _series(work, edge, work.precision)
        store(work.scratch, 0, identity_like(shifted))
        store(work.scratch, 1, shifted)
        for k in range(2, terms):
            store(work.scratch, k, shifted @ load_square(work.scratch, k - 1, work.states))
        for c in range(len(work.rates)):
            matrix = zeros_like(shifted)
            for k in range(terms - 1, -1, -1):
                if work.coefficients[c, k]:
                    matrix += load_square(work.scratch, k, work.states) * work.coefficients[c, k]
            if work.halvings[c]:
                store(unsquared, (edge, c), matrix)
            for done in range(work.halvings[c]):
                matrix = matrix @ matrix
                if done >= _SAFE_SQUARINGS:
                    matrix = matrix / (matrix @ (zeros_like(matrix) + 1.0))
            store(matrices, (edge, c), matrix)


@inner_kernel
def differentiate(
    work: Exponentials, matrices: Floats, unsquared: Floats, gradient: Floats
) -> None:
    """Carry derivatives by the `matrices` that `exponentiate` made back to its arguments."""
    classes, states = len(work.rates), work.states
    for c in range(classes):
        work.rate_gradient[c] = 0.0
    for edge in range(len(work.generators)):
        shifted, terms = _series(work, edge, _SLOPE_SLACK * work.precision)
        for c in range(classes):
            halvings = work.halvings[c]
            outer = load_square(gradient, (edge, c), states)
            matrix = load_square(matrices, (edge, c), states)
            work.rate_gradient[c] += total(
                outer * (load_square(work.generators, edge, states) @ matrix)
            )
            if halvings:
                # Powers of one matrix commute, so the squarings can be undone in their own order.
                power = load_square(unsquared, (edge, c), states).T
                for left in range(halvings - 1, -1, -1):
                    outer = outer @ power + power @ outer
                    if left:
                        power = power @ power
                    if left and halvings - left > _SAFE_SQUARINGS:
                        power = power / ((zeros_like(power) + 1.0) @ power)
            store(work.scratch, c, outer)
        # d(A^k) is the sum of A^i dA A^j over i + j = k - 1: Horner's rule in j, then in i.
        transposed = shifted.T
        right, both = zeros_like(shifted), zeros_like(shifted)
        for k in range(terms - 1, 0, -1):
            right = right @ transposed
            for c in range(classes):
                if work.coefficients[c, k]:
                    right += load_square(work.scratch, c, states) * work.coefficients[c, k]
            both = right + transposed @ both
        store(work.generator_gradient, edge, both * (1 / _shift(work, edge)))


@inlined
def _shift(work: Exponentials, edge: int) -> float:
    """The highest rate of leaving a state."""
    shift = 1e-10
    for i in range(len(work.states)):
        shift = max(shift, -work.generators[edge, i, i])
    return shift


@inlined
def _series(work: Exponentials, edge: int, precision: float) -> tuple[Tile, int]:
    """The matrix I + R / mu and the number of terms; and set the halvings and coefficients.

    A class's coefficients are the Poisson chances of each number of steps, and end in zeros.
    """
    shift, terms = _shift(work, edge), 4
    for c in range(len(work.rates)):
        reach, work.halvings[c] = shift * work.rates[c], 0
        while reach > _LONGEST_REACH and reach < math.inf:
            reach, work.halvings[c] = reach / 2, work.halvings[c] + 1
        chance, least = math.exp(-reach), precision * min(4 * reach, 1.0)
        for k in range(_MOST_TERMS):
            if k < 4 or chance > least:
                work.coefficients[c, k], terms = chance, max(terms, k + 1)
                chance *= reach / (k + 1)
            else:
                work.coefficients[c, k] = 0.0
    generator = load_square(work.generators, edge, work.states)
    return (generator + identity_like(generator) * shift) * (1 / shift), terms
