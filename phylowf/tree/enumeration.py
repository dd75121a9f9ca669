"""Every unrooted binary topology, by number."""

from collections.abc import Iterator
from math import prod

import numpy as np

from phylowf.tree.tree import Taxa, Tree

MOST_TAXA_ENUMERATED = 8


def topology_count(taxon_count: int) -> int:
    """(2n - 5)!!"""
    return prod(range(1, 2 * taxon_count - 4, 2))


def all_topologies(taxa: Taxa, first: int = 0, step: int = 1) -> Iterator[Tree]:
    """Every topology, or every `step`-th one from number `first`."""
    for number in range(first, topology_count(len(taxa)), step):
        edges = []
        for taxon in range(3, len(taxa)):
            number, edge = divmod(number, 2 * taxon - 3)
            edges.append(edge)
        yield _grown(taxa, edges)


def random_topology(taxa: Taxa, random: np.random.Generator) -> Tree:
    """A topology drawn uniformly."""
    return _grown(taxa, [int(random.integers(2 * taxon - 3)) for taxon in range(3, len(taxa))])


def _grown(taxa: Taxa, edges: list[int]) -> Tree:
    """Start from three taxa and attach each further one to the edge with the given number."""
    splits = [0b010, 0b100, 0b110]
    for taxon, edge in enumerate(edges, 3):
        target, leaf = splits[edge], 1 << taxon
        splits = [split | leaf if split & target == target else split for split in splits]
        splits += [target, leaf]
    return Tree.from_splits(taxa, splits)
