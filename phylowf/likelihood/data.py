"""An alignment as the likelihood sees it: parts that share a topology but not a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.divergence import divergence_matrices
from phylowf.alignment.patterns import Patterns
from phylowf.arrays import Floats, Integers
from phylowf.likelihood.pruning import Sites
from phylowf.tree.tree import Taxa, Tree


@dataclass(frozen=True, eq=False)
class Part:
    """
    Attributes:
        columns: Where its sites lie in the alignment.
        frequencies: Of the unambiguous states, over all taxa; never zero.
        changes: The fewest changes per site that any tree needs, as a scale for starting values.
    """

    name: str
    columns: Integers
    patterns: Patterns
    sites: Sites
    frequencies: Floats
    changes: float

    @classmethod
    def of(cls, name: str, columns: Integers, masks: Integers) -> "Part":
        patterns = Patterns.of(masks)
        counts = np.array([(patterns.masks == 1 << state).sum(axis=0) for state in range(4)])
        totals = counts @ patterns.weights + 0.5
        changes = np.maximum((counts > 0).sum(axis=0) - 1, 0) @ patterns.weights + 0.5
        sites = Sites.from_masks(patterns.masks, patterns.weights)
        return cls(name, columns, patterns, sites, totals / totals.sum(), changes / len(columns))

    @property
    def site_count(self) -> int:
        return len(self.columns)


@dataclass(frozen=True, eq=False)
class Data:
    """
    Attributes:
        anchors: The taxa in their order of preference as anchor. Every tree is rooted at the node
            where the first attaches.
    """

    taxa: Taxa
    parts: tuple[Part, ...]
    anchors: tuple[int, ...]

    @classmethod
    def of(
        cls,
        alignment: Alignment,
        parts: Mapping[str, Integers] | None = None,
        outgroup: Sequence[str] = (),
    ) -> "Data":
        """Prepare a DNA alignment, as one part or as the named sets of columns."""
        masks = alignment.masks()
        columns = parts or {"all": np.arange(alignment.site_count)}
        return cls(
            alignment.taxa,
            tuple(Part.of(name, at, masks[:, at]) for name, at in columns.items()),
            _anchors(alignment, outgroup),
        )

    @property
    def anchor(self) -> int:
        return self.anchors[0]

    @property
    def site_count(self) -> int:
        return sum(part.site_count for part in self.parts)

    @property
    def weights(self) -> Floats:
        """The number of sites with each pattern, part after part."""
        return np.concatenate([part.patterns.weights for part in self.parts])

    def by_site(self, by_pattern: Floats) -> Floats:
        """Spread values in the order of `weights` over the alignment's columns."""
        by_site, first = np.empty(self.site_count), 0
        for part in self.parts:
            by_site[part.columns] = by_pattern[first + part.patterns.of_site]
            first += len(part.patterns.weights)
        return by_site

    def rooted(self, tree: Tree) -> Tree:
        return tree.with_lengths(None).beside(self.anchor)

    def anchored_at(self, taxon: int) -> "Data":
        return replace(self, anchors=(taxon, *(other for other in self.anchors if other != taxon)))


def _anchors(alignment: Alignment, outgroup: Sequence[str]) -> tuple[int, ...]:
    """The outgroup first; within it and after it, the taxa most unlike the others first."""
    count = len(alignment.taxa)
    compared, different = np.zeros(count), np.zeros(count)
    for first, second, counts in divergence_matrices(alignment):
        sites = counts.sum(axis=(1, 2))
        for taxa in (first, second):
            compared += np.bincount(taxa, sites, count)
            different += np.bincount(taxa, sites - np.trace(counts, axis1=1, axis2=2), count)
    divergence = different / np.maximum(compared, 1)
    return tuple(
        sorted(range(count), key=lambda t: (alignment.taxa[t] not in outgroup, -divergence[t]))
    )
