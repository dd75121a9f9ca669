"""The two passes of `blocks.sweep`, divided among threads so that no two add to one number."""

from itertools import product
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood.engine.blocks import Block, Entries, sweep
from phylowf.likelihood.engine.traversals import Traversals
from phylowf.threads import in_parallel, runs, shares

_ENOUGH_PIECES, _FEWEST_PATTERNS = 16, 2000


class Sweeps(NamedTuple):
    """Attributes: whole_matrices: Empty, unless the traversals are regions of the `whole` tree."""

    entries: Entries
    whole: Traversals
    whole_matrices: Floats
    traversals: Traversals
    matrices: Floats

    def likelihoods(self) -> Floats:
        """Traversals by patterns, each over two to the power of its offset."""
        patterns, classes = len(self.entries.leaves.words), range(len(self.entries.starts) - 1)
        values, no_gradient = np.zeros((len(self.traversals.tops), patterns)), self.matrices[:0]
        in_parallel(lambda own: self._run(classes, own, values, no_gradient), shares(patterns - 1))
        return values[:, :-1]

    def gradient(self, weights: Floats) -> Floats:
        """The derivatives by the matrices of the sum of `likelihoods` times these weights."""
        values = np.zeros((len(weights), weights.shape[1] + 1))
        values[:, :-1] = weights
        patterns, classes = weights.shape[1], len(self.entries.starts) - 1
        # Few classes would leave threads idle, so runs of patterns get sums of their own.
        count = max(min(_ENOUGH_PIECES // classes, patterns // _FEWEST_PATTERNS), 1)
        sums = np.zeros((count, *self.matrices.shape), self.matrices.dtype)
        pieces = product(
            shares(classes, per_thread=4), zip(runs(patterns, count), sums, strict=True)
        )
        in_parallel(lambda own: self._run(own[0], own[1][0], values, own[1][1]), [*pieces])
        return sums[0] if count == 1 else sums.sum(axis=0)

    def _run(self, classes: range, patterns: range, values: Floats, gradient: Floats) -> None:
        block = Block.for_this_thread(self.traversals, self.entries.leaves, self.matrices)
        ends = (classes.start, classes.stop), (patterns.start, patterns.stop)
        sweep(*self, block, *ends, values, gradient)
