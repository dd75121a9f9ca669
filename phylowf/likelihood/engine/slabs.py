"""A large part's patterns in fixed runs, for threads to share and for memory to stay small."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

from phylowf.arrays import Floats, Integers
from phylowf.compilation.tiles import LANES
from phylowf.likelihood.engine.pruning import Sites
from phylowf.threads import in_parallel

Result = TypeVar("Result")

_LEAST_PATTERNS, _LEAST_CELLS = 400, 32_000  # in a slab; cells are taxa times patterns
_MOST_CELLS = 150_000
_MOST_KEPT_CELLS = 20_000_000  # beyond this each slab is unpacked whenever it is used


class Slabs:
    """Their number is a power of two, so that it suits the usual numbers of threads."""

    def __init__(self, masks: Integers, weights: Floats) -> None:
        groups, count = -(-len(weights) // LANES), 1
        while (
            len(weights) >= 2 * count * _LEAST_PATTERNS
            and masks.size >= 2 * count * _LEAST_CELLS
            and (count < 8 or masks.size > count * _MOST_CELLS)
        ):
            count *= 2
        ends = [groups * number // count * LANES for number in range(count + 1)]
        self._runs = [(masks[:, a:b], weights[a:b]) for a, b in pairwise(ends)]
        is_kept = masks.size <= _MOST_KEPT_CELLS
        self._kept = [Sites.from_masks(*run) for run in self._runs] if is_kept else None
        self.group_starts = [end // LANES for end in ends]

    def __len__(self) -> int:
        return len(self._runs)

    def __getitem__(self, number: int) -> Sites:
        return self._kept[number] if self._kept else Sites.from_masks(*self._runs[number])

    def each(self, work: Callable[[Sites], Result]) -> list[Result]:
        return in_parallel(lambda number: work(self[number]), range(len(self)))
