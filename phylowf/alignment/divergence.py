"""Divergence matrices: how often one sequence has state i where another has state j."""

from collections.abc import Iterator

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.patterns import packed
from phylowf.arrays import Integers
from phylowf.compilation.jit import kernel, popcount

_CELLS_AT_ONCE = 1 << 19


def divergence_matrices(alignment: Alignment) -> Iterator[tuple[Integers, Integers, Integers]]:
    """Count states over the sites where both taxa of a pair have an unambiguous one.

    Yields:
        The first taxa, the second taxa and the counts (pairs by first state by second state), for
        runs of the pairs in the order of `np.triu_indices`. Runs keep the memory bounded.
    """
    alignment = alignment.with_distinct_states()
    states = np.frombuffer(alignment.alphabet.states.encode(), np.uint8)
    planes = np.array([packed(row == states[:, None]) for row in alignment.symbols])
    first, second = np.triu_indices(len(alignment.taxa), 1)
    step = _CELLS_AT_ONCE // len(states) ** 2
    for start in range(0, len(first), step):
        run = first[start : start + step].copy(), second[start : start + step].copy()
        counts = np.empty((len(run[0]), len(states), len(states)), np.int64)
        _count(planes, *run, counts)
        yield *run, counts


@kernel
def _count(planes: Integers, first: Integers, second: Integers, counts: Integers) -> None:
    _, states, words = planes.shape
    for pair in range(len(first)):
        one, other = first[pair], second[pair]
        for i in range(states):
            for j in range(states):
                count = 0
                for word in range(words):
                    count += popcount(planes[one, i, word] & planes[other, j, word])
                counts[pair, i, j] = count
