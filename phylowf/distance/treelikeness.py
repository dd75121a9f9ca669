"""How far a matrix is from being a metric, a tree's path lengths, or a clock tree's."""

from itertools import chain, combinations
from math import comb
from typing import Any

import numpy as np

from phylowf.arrays import Integers
from phylowf.distance.matrix import Matrix
from phylowf.seeds import generator

_MOST_EXHAUSTED = 2_000_000
_SAMPLE = 500_000
_TOLERANCE = 1e-9  # of the largest distance


def conditions(matrix: Matrix, seed: int) -> list[dict[str, Any]]:
    """Check three conditions on every triple or quartet, or on a sample if there are millions.

    `metric`: the longest side of a triangle is at most the sum of the others. `ultrametric`: its
    two longest sides are equal. `four_point`: of a quartet's three sums of two distances, the two
    largest are equal. A set's *excess* is the amount by which it fails.
    """
    d = matrix.values
    triples, quartets = _sets(len(d), 3, seed), _sets(len(d), 4, seed)
    a, b, c = triples.T
    short, middle, long = np.sort([d[a, b], d[a, c], d[b, c]], axis=0)
    a, b, c, e = quartets.T
    _, second, largest = np.sort([d[a, b] + d[c, e], d[a, c] + d[b, e], d[a, e] + d[b, c]], axis=0)
    excesses = {
        "metric": (triples, long - middle - short),
        "four_point": (quartets, largest - second),
        "ultrametric": (triples, long - middle),
    }
    return [{"condition": name} | _summary(matrix, *found) for name, found in excesses.items()]


def _sets(taxa: int, size: int, seed: int) -> Integers:
    if comb(taxa, size) <= _MOST_EXHAUSTED:
        return np.fromiter(chain.from_iterable(combinations(range(taxa), size)), int).reshape(
            -1, size
        )
    drawn = np.sort(generator(seed, "treelikeness", size).integers(taxa, size=(_SAMPLE, size)))
    return drawn[(np.diff(drawn) > 0).all(axis=1)]


def _summary(matrix: Matrix, sets: Integers, excess: np.ndarray) -> dict[str, Any]:
    sampled = len(sets) < comb(len(matrix.taxa), sets.shape[1])
    failing = excess > _TOLERANCE * np.nanmax(matrix.values)
    summary = {"checked": np.count_nonzero(~np.isnan(excess)), "violations": int(failing.sum())}
    if not failing.any():
        return summary | {"note": "no violation" + " in a random sample" * sampled}
    sets, excess = sets[failing], excess[failing]
    blame = np.bincount(sets.ravel(), np.repeat(excess, sets.shape[1]))
    worst = {f"taxon{n}": matrix.taxa[taxon] for n, taxon in enumerate(sets[excess.argmax()], 1)}
    return summary | {
        "mean_excess": excess.mean(),
        "worst_excess": excess.max(),
        **worst,
        "taxon": matrix.taxa[blame.argmax()],
        "note": "from a random sample" * sampled,
    }
