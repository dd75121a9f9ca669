"""What one model's trees score at each site. Every verdict is read from these, and fits nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.inference.pool import Pool
from phylowf.likelihood.models import Model
from phylowf.tree.tree import Tree


def deviation(by_pattern: Floats, weights: Floats) -> Floats:
    """The standard deviation of each sum over sites, if the sites are drawn again."""
    sites = weights.sum()
    centred = by_pattern - (by_pattern @ weights / sites)[..., None]
    return np.sqrt(centred**2 @ weights * sites / max(sites - 1, 1))


@dataclass(frozen=True, eq=False)
class Scores:
    """
    Attributes:
        trees: The model's best, and then its other binary trees by their scores.
        gains: What each scores above the first, trees by patterns.
        weights: The number of sites with each pattern.
    """

    trees: list[Tree]
    gains: Floats
    weights: Floats

    @classmethod
    def of(cls, fits: Sequence[Fit], data: Data) -> "Scores":
        """Of fits in their order."""
        own = fits[0].pattern_scores(data)
        gains = np.empty((len(fits), len(own)), np.float32)
        for row, fit in zip(gains, fits, strict=True):
            row[:] = fit.pattern_scores(data) - own
        return cls([fit.tree for fit in fits], gains, data.weights)

    @classmethod
    def in_pool(cls, pool: Pool, model: Model, data: Data) -> "Scores":
        best = pool.best(model)
        others = [fit for fit in pool.ranking(model) if fit is not best and fit.tree.is_resolved]
        return cls.of([best, *others], data)

    @cached_property
    def totals(self) -> Floats:
        return self.gains @ self.weights

    @cached_property
    def z(self) -> Floats:
        """How many standard deviations each tree is behind the first."""
        spread = np.array([deviation(row, self.weights) for row in self.gains])
        return -self.totals / np.maximum(spread, policy.LEAST_DEVIATION)

    @cached_property
    def rows(self) -> dict[Tree, int]:
        return {tree: row for row, tree in enumerate(self.trees)}

    @cached_property
    def rivals(self) -> dict[int, int]:
        """For each split of the first tree, the row of the best tree without it."""
        found: dict[int, int] = {}
        for row, tree in enumerate(self.trees):
            for split in sorted(self.trees[0].splits - tree.splits):
                found.setdefault(split, row)
        return found

    def best_row(self, split: int, has_it: bool) -> int | None:
        if (split in self.trees[0].splits) == has_it:
            return 0
        if not has_it:
            return self.rivals.get(split)
        return next((row for row, tree in enumerate(self.trees) if split in tree.splits), None)

    def lead(self, having: Tree, rival: Tree) -> Floats:
        """By pattern."""
        return self.gains[self.rows[having]].astype(float) - self.gains[self.rows[rival]]


def worth_keeping(
    fits: Iterable[Fit], best: Fit, data: Data, beside: Fit | None = None
) -> list[Fit]:
    """Those that could win a bootstrap replicate; and of a tree's own neighbours, every NNI and
    each split's strongest rival.

    Args:
        beside: The tree whose neighbours they are, if that is not the best.
    """
    ranked = sorted(fits, key=lambda fit: -fit.score)
    scores = Scores.of([best, *ranked], data)
    needed = set() if beside else {*scores.rivals.values()}
    return [
        fit.without_history()
        for row, fit in enumerate(ranked, 1)
        if scores.z[row] < policy.HOPELESS_Z
        or row in needed
        or (not beside and fit.tree.splits_not_in(best.tree) == 1)
    ]
