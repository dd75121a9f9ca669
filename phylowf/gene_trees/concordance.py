"""Gene and site concordance (Minh, Hahn and Lanfear 2020)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from phylowf import LEVEL
from phylowf.alignment.patterns import Patterns
from phylowf.tree.tree import Taxa, Tree, members

_QUARTETS = 100


class Concordance(NamedTuple):
    """
    Attributes:
        decisive: The gene trees that have a taxon of each group around the edge.
        first_other, second_other: Those with each of its other resolutions, the commoner first.
    """

    concordant: int
    decisive: int
    first_other: int
    second_other: int

    @property
    def p_equal(self) -> float:
        """The two-sided binomial test of what lineage sorting alone gives: equally many of each."""
        others = self.first_other + self.second_other
        return min(2 * float(bdtr(self.second_other, others, 0.5)), 1.0) if others else 1.0

    @property
    def is_contradicted(self) -> bool:
        """Whether another resolution is significantly commoner than the edge's own."""
        return bool(bdtr(self.concordant, self.concordant + self.first_other, 0.5) < LEVEL)


class GeneTreeSet:
    """Gene trees in terms of a dataset's taxa. Each may lack some of those, and have others."""

    def __init__(self, genes: Sequence[Tree], taxa: Taxa) -> None:
        self._known = [_in_terms_of(taxa, gene) for gene in genes]

    def concordance(self, tree: Tree, split: int) -> Concordance:
        """Around a polytomy there are no two other resolutions, and their counts are zero."""
        groups = tree.groups_around(tree.edge_of(split))
        decisive = [(taxa, sides) for taxa, sides in self._known if all(g & taxa for g in groups)]

        def count(side: int) -> int:
            return sum(side & taxa in sides for taxa, sides in decisive)

        others = [count(groups[0] | g) for g in groups[2:]] if len(groups) == 4 else [0, 0]
        return Concordance(count(split), len(decisive), max(others), min(others))

    def contradict(self, tree: Tree, split: int) -> bool:
        return bool(self._known) and self.concordance(tree, split).is_contradicted


def site_concordance(
    tree: Tree, split: int, patterns: Patterns, random: np.random.Generator
) -> float:
    """The share of a quartet's informative sites that support an edge, in percent.

    It is the mean over quartets that are drawn with a taxon from each group around the edge.
    """
    groups, shares = [[*members(g)] for g in tree.groups_around(tree.edge_of(split))], []
    for _ in range(_QUARTETS if len(groups) == 4 else 0):
        a, b, c, d = rows = patterns.masks[[random.choice(group) for group in groups]]
        weights = patterns.weights * (np.bitwise_count(rows) == 1).all(axis=0)
        pairings = (a, b, c, d), (a, c, b, d), (a, d, b, c)
        counts = [weights @ ((w == x) & (y == z) & (w != y)) for w, x, y, z in pairings]
        shares += [counts[0] / sum(counts)] if sum(counts) else []
    return round(100 * float(np.mean(shares)), 1) if shares else np.nan


def _in_terms_of(taxa: Taxa, gene: Tree) -> tuple[int, set[int]]:
    """The gene's taxa, and both sides of each of its splits, as the dataset's bits."""
    clades = gene.clades_among(taxa)
    sides = {clades[gene.edge_of(split)] for split in gene.splits}
    return clades[-1], sides | {side ^ clades[-1] for side in sides}
