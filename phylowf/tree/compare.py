"""What several trees on the same taxa share."""

from collections import Counter
from collections.abc import Sequence

from phylowf.tree.tree import Tree


def robinson_foulds(first: Tree, second: Tree) -> int:
    """The number of splits that are in one tree and not in the other."""
    return len(first.splits ^ second.splits)


def strict_consensus(trees: Sequence[Tree]) -> Tree:
    return Tree.from_splits(trees[0].taxa, frozenset.intersection(*(tree.splits for tree in trees)))


def support(tree: Tree, replicates: Sequence[Tree]) -> dict[int, float]:
    """For each inner edge of `tree`, the share of the replicates that have its split."""
    counts = Counter(split for replicate in replicates for split in replicate.splits)
    edges = [edge for edge in tree.edges if tree.split(edge) in tree.splits]
    return {edge: counts[tree.split(edge)] / len(replicates) for edge in edges}
