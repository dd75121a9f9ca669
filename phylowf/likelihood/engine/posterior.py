"""The likelihood of the whole mixture, and the few classes that matter at each site."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from phylowf.arrays import Booleans, Floats, Integers
from phylowf.compilation.bands import TINY
from phylowf.compilation.jit import kernel
from phylowf.likelihood.engine.blocks import Block, Entries, Leaves, every_class
from phylowf.likelihood.engine.traversals import Traversals
from phylowf.threads import in_parallel, shares

_ENTRIES_AT_ONCE = 100_000
_MOST_LANES = 16
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly between whole numbers


class Posterior(NamedTuple):
    """
    Attributes:
        log_likelihoods: Of each pattern, over all classes.
        classes, patterns, chances: Each class that has some chance at a pattern, given its data.
        doublings: For each of those, how often its likelihood is doubled; see `drawn`.
        stakes: How many times as many sites each pattern stands for as the rarest does. A class
            that is left out errs at all of them alike, so a smaller chance counts there.
        shares: Each class's share of the sites, over an equal share and at most 1. A smaller
            chance counts for a small class too, which could otherwise never gain any.
    """

    log_likelihoods: Floats
    classes: Integers
    patterns: Integers
    chances: Floats
    doublings: Integers
    stakes: Floats
    shares: Floats

    @classmethod
    def of(
        cls,
        whole: Traversals,
        matrices: Floats,
        leaves: Leaves,
        strata: Integers,
        weights: Floats,
        least: float,
    ) -> "Posterior":
        """
        Args:
            strata: Where each stratum's patterns start, and the last one's end. A stratum has an
                equal run of the families to itself.
            weights: Of the patterns. Those with none bear on every site; see `as_observed`.
            least: The smallest chance to keep.
        """
        stakes = np.where(weights, weights, weights.sum()) / weights[weights > 0].min()
        by_stratum = np.split(matrices, len(strata) - 1)
        classes = len(by_stratum[0]) * matrices.shape[2]
        index_type = np.min_scalar_type(max(classes * len(by_stratum), 256))
        by_class = np.minimum(classes * matrices[:, -1, :, 0].sum(axis=2), 1).reshape(-1, classes)

        def of_run(run: tuple[int, range]) -> tuple[Floats, Integers, Integers, Floats]:
            stratum, patterns = run
            logs, chances = _all_classes(whole, by_stratum[stratum], leaves, patterns)
            thresholds = least * by_class[stratum, :, None] / stakes[patterns.start : patterns.stop]
            c, at = np.nonzero(chances >= np.minimum(thresholds, chances.max(axis=0)))
            in_all = (c + stratum * classes).astype(index_type)
            return logs, in_all, (at + patterns.start).astype(np.int32), chances[c, at]

        found = in_parallel(of_run, list(_runs(strata, _ENTRIES_AT_ONCE // classes)))
        logs, c, pattern, chance = (np.concatenate(column) for column in zip(*found, strict=True))
        listed = cls(logs, c, pattern, chance, np.zeros(len(c), np.int8), stakes, by_class.ravel())
        return listed._at(np.argsort(c, kind="stable"))

    def _at(self, items: Booleans | Integers) -> "Posterior":
        return self._replace(
            classes=self.classes[items],
            patterns=self.patterns[items],
            chances=self.chances[items],
            doublings=self.doublings[items],
        )

    def drawn(self, below: float) -> "Posterior":
        """A few of the classes below this chance stand for all of them, at each pattern.

        To leave them out would bias the gradient alike at every site, and a fit would chase that
        bias. So one that is drawn a half or a quarter of the time counts twice or four times.
        """
        wanted = below * self.shares[self.classes] / self.stakes[self.patterns]
        doublings = np.maximum(np.frexp(wanted / (self.chances + TINY))[1] - 1, 0).astype(np.int8)
        starts = np.arange(len(self.stakes)) * _GOLDEN % 1
        is_drawn = _systematic_sample(self.patterns, np.ldexp(1.0, -doublings), starts)
        return self._replace(doublings=doublings)._at(is_drawn)

    def leading(self, share: float) -> "Posterior":
        """Only the classes with this share of the chance of their pattern's likeliest."""
        highest = np.zeros(len(self.log_likelihoods), self.chances.dtype)
        np.maximum.at(highest, self.patterns, self.chances)
        return self._at(self.chances >= share * (highest / self.stakes)[self.patterns])

    @property
    def kept(self) -> Floats:
        """The chance, at each pattern, of the classes that are listed."""
        counted = np.ldexp(self.chances, self.doublings)
        return np.bincount(self.patterns, counted, len(self.log_likelihoods)).astype(float)

    @property
    def offsets(self) -> Floats:
        return np.round(self.log_likelihoods / math.log(2))

    def places(self) -> tuple[Integers, Integers]:
        """`Entries.starts`, and where each item lies among the entries."""
        counts = np.bincount(self.classes, minlength=len(self.shares))
        padding = -counts % _MOST_LANES
        before = np.cumsum(padding) - padding
        starts = np.concatenate([[0], np.cumsum(counts + padding)])
        return starts, np.arange(len(self.classes)) + before[self.classes]

    def entries(self, leaves: Leaves, precision: DTypeLike) -> Entries:
        starts, places = self.places()
        patterns = np.full(starts[-1], len(leaves.words) - 1, np.int32)
        patterns[places] = self.patterns
        offsets = np.zeros(starts[-1], precision)
        offsets[places] = self.offsets[self.patterns] - self.doublings
        return Entries(starts, patterns, offsets, leaves)


@kernel
def _systematic_sample(patterns: Integers, rates: Floats, reached: Floats) -> Booleans:
    """Add each item's rate to what its pattern has `reached`, and draw it if that passes 1."""
    is_drawn = np.zeros(len(patterns), np.bool_)
    for item, pattern in enumerate(patterns):
        total = reached[pattern] + rates[item]
        is_drawn[item], reached[pattern] = total >= 1, total % 1
    return is_drawn


def _runs(strata: Integers, longest: int) -> Iterator[tuple[int, range]]:
    for stratum, (start, end) in enumerate(pairwise(strata.tolist())):
        for share in shares(end - start):
            own = range(start + share.start, start + share.stop)
            yield from ((stratum, own[n : n + longest]) for n in range(0, len(own), longest))


def _all_classes(
    whole: Traversals, matrices: Floats, leaves: Leaves, run: range
) -> tuple[Floats, Floats]:
    """The patterns' log-likelihoods, and each class's chance as classes by patterns."""
    patterns = np.arange(run.start, run.stop + -len(run) % _MOST_LANES, dtype=np.int32)
    patterns[len(run) :] = run.start
    shape = (2, len(matrices) * matrices.shape[2], len(patterns))
    mantissas, exponents = np.empty(shape, matrices.dtype)
    block = Block.for_this_thread(whole, leaves, matrices)
    every_class(whole, matrices, leaves, patterns, block, mantissas, exponents)
    highest = exponents.max(axis=0)
    chances = (mantissas + TINY) * np.exp2(np.maximum(exponents - highest, -100))
    sums = chances.sum(axis=0, dtype=float)
    logs = np.log(sums) + highest.astype(float) * math.log(2)
    return logs[: len(run)], (chances / sums)[:, : len(run)]
