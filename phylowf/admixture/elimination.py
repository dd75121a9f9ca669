"""Exact Fourier-Motzkin elimination, with coefficients that are polynomials in a parameter a.

A *system* is an array of fractions, rows by variables by powers of a. Each row says that its
linear form is at most zero. The variables are positive, and a lies strictly between 0 and 1.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from math import comb

import numpy as np
from numpy.polynomial.polynomial import polyroots, polyval

_Range = tuple[Fraction, Fraction]  # open, or one point
_WHOLE = Fraction(0), Fraction(1)


def is_refuted(system: np.ndarray, variables: Sequence[int], within: _Range = _WHOLE) -> bool:
    """Whether eliminating these variables proves that there is no solution, for any a."""
    if any(_is_contradiction(row, within) for row in system):
        return True
    if not variables:
        return False
    coefficients = system[:, variables[0]]
    signs = [_sign(coefficient, within) for coefficient in coefficients]
    if None in signs:
        root = _rational_root(coefficients[signs.index(None)], within)
        if root is None:
            return False
        pieces = (within[0], root), (root, root), (root, within[1])
        return all(is_refuted(system, variables, piece) for piece in pieces)
    zero, positive, negative = (system[np.array(signs) == sign] for sign in (0, 1, -1))
    rows = [_times(row, np.eye(system.shape[2], dtype=object)[0]) for row in zero]
    for up, down in product(positive, negative):
        rows.append(_times(down, up[variables[0]]) - _times(up, down[variables[0]]))
    return bool(rows) and is_refuted(np.array(rows), variables[1:], within)


def is_feasible(system: np.ndarray, a: float) -> bool:
    """The same question at one value of a, put to a linear programme."""
    from scipy.optimize import linprog  # slow to import

    rows = system.astype(float) @ a ** np.arange(system.shape[2])
    # The system is homogeneous, so a positive solution can be scaled until all are at least 1.
    return bool(
        linprog(np.zeros(rows.shape[1]), rows, np.zeros(len(rows)), bounds=(1, None)).success
    )


def _times(row: np.ndarray, polynomial: np.ndarray) -> np.ndarray:
    return np.array([np.convolve(coefficient, polynomial) for coefficient in row])


def _is_contradiction(row: np.ndarray, within: _Range) -> bool:
    signs = {_sign(coefficient, within) for coefficient in row}
    return signs in ({1}, {0, 1})


def _sign(polynomial: np.ndarray, within: _Range) -> int | None:
    """The sign throughout a range, or None if the Bernstein coefficients there leave it open."""
    (low, high), size = within, len(polynomial)
    shifted = [
        (high - low) ** k * sum(polynomial[j] * comb(j, k) * low ** (j - k) for j in range(k, size))
        for k in range(size)
    ]
    bernstein = [
        sum(shifted[k] * Fraction(comb(i, k), comb(size - 1, k)) for k in range(i + 1))
        for i in range(size)
    ]
    rises, falls = max(bernstein) > 0, min(bernstein) < 0
    return None if rises and falls else int(rises) - int(falls)


def _rational_root(polynomial: np.ndarray, within: _Range) -> Fraction | None:
    guesses = (
        Fraction(r.real).limit_denominator(1000) for r in polyroots(polynomial.astype(float))
    )
    roots = (a for a in guesses if within[0] < a < within[1] and polyval(a, polynomial) == 0)
    return next(roots, None)
