"""The likelihood of the whole mixture, and the few classes that matter at each site."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from phylowf.arrays import Booleans, Floats, Integers
from phylowf.compilation.bands import TINY
from phylowf.likelihood.engine.blocks import Block, Entries, Leaves, every_class
from phylowf.likelihood.engine.traversals import Traversals
from phylowf.threads import in_parallel, shares

_ENTRIES_AT_ONCE = 100_000
_MOST_LANES = 16


class Posterior(NamedTuple):
    """
    Attributes:
        log_likelihoods: Of each pattern, over all classes.
        classes, patterns, chances: Each class that has some chance at a pattern, given its data.
        stakes: How many times as many sites each pattern stands for as the rarest does. A class
            that is left out errs at all of them alike, so a smaller chance counts there.
    """

    log_likelihoods: Floats
    classes: Integers
    patterns: Integers
    chances: Floats
    class_count: int
    stakes: Floats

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
            least: The smallest chance to keep. It is less for a class with a small share of the
                sites, which could otherwise never gain any.
        """
        stakes = np.where(weights, weights, weights.sum()) / weights[weights > 0].min()
        by_stratum = np.split(matrices, len(strata) - 1)
        classes = len(by_stratum[0]) * matrices.shape[2]
        index_type = np.min_scalar_type(max(classes * len(by_stratum), 256))

        def of_run(run: tuple[int, range]) -> tuple[Floats, Integers, Integers, Floats]:
            stratum, patterns = run
            own = by_stratum[stratum]
            thresholds = least * np.minimum(
                classes * own[:, -1, :, 0].sum(axis=2).reshape(-1, 1), 1
            )
            logs, chances = _all_classes(whole, own, leaves, patterns)
            thresholds = thresholds / stakes[patterns.start : patterns.stop]
            c, at = np.nonzero(chances >= np.minimum(thresholds, chances.max(axis=0)))
            in_all = (c + stratum * classes).astype(index_type)
            return logs, in_all, (at + patterns.start).astype(np.int32), chances[c, at]

        found = in_parallel(of_run, list(_runs(strata, _ENTRIES_AT_ONCE // classes)))
        logs, c, pattern, chance = (np.concatenate(column) for column in zip(*found, strict=True))
        order = np.argsort(c, kind="stable")
        return cls(logs, c[order], pattern[order], chance[order], classes * len(by_stratum), stakes)

    def _where(self, kept: Booleans) -> "Posterior":
        return self._replace(
            classes=self.classes[kept], patterns=self.patterns[kept], chances=self.chances[kept]
        )

    def leading(self, share: float) -> "Posterior":
        """Only the classes with this share of the chance of their pattern's likeliest."""
        highest = np.zeros(len(self.log_likelihoods), self.chances.dtype)
        np.maximum.at(highest, self.patterns, self.chances)
        return self._where(self.chances >= share * (highest / self.stakes)[self.patterns])

    @property
    def kept(self) -> Floats:
        """The chance, at each pattern, of the classes that are listed."""
        return np.bincount(self.patterns, self.chances, len(self.log_likelihoods)).astype(float)

    @property
    def offsets(self) -> Floats:
        return np.round(self.log_likelihoods / math.log(2))

    def places(self) -> tuple[Integers, Integers]:
        """`Entries.starts`, and where each item lies among the entries."""
        counts = np.bincount(self.classes, minlength=self.class_count)
        padding = -counts % _MOST_LANES
        before = np.cumsum(padding) - padding
        starts = np.concatenate([[0], np.cumsum(counts + padding)])
        return starts, np.arange(len(self.classes)) + before[self.classes]

    def entries(self, leaves: Leaves, precision: DTypeLike) -> Entries:
        starts, places = self.places()
        patterns = np.full(starts[-1], len(leaves.words) - 1, np.int32)
        patterns[places] = self.patterns
        offsets = np.append(self.offsets, 0.0).astype(precision)
        return Entries(starts, patterns, offsets[patterns], leaves)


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
