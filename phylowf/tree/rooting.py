"""Where to put the root of an unrooted tree that has lengths."""

from collections.abc import Sequence

import numpy as np

from phylowf.arrays import Floats
from phylowf.tree.tree import Tree


def rooted_on(tree: Tree, edge: int, height: float | None = None) -> Tree:
    """Put a root of degree two on an edge, this far above its lower node, or else halfway."""
    assert tree.lengths is not None
    side, length = tree.clades[edge], tree.lengths[edge]
    height = length / 2 if height is None else min(max(height, 0.0), length)
    lengths = {
        clade ^ tree.everything if clade & side == side else clade: value
        for clade, value in zip(tree.clades, tree.lengths, strict=False)
    }
    return Tree.from_clades(
        tree.taxa, lengths | {side: height, side ^ tree.everything: length - height}
    )


def for_display(tree: Tree, outgroup: Sequence[str] = ()) -> Tree:
    """An unrooted tree, held from `outgroup_edge` or else from its midpoint."""
    tree = tree.beside(0)
    lengths = np.ones(tree.root) if tree.lengths is None else np.maximum(tree.lengths, 0)
    edge = outgroup_edge(tree := tree.with_lengths(lengths), outgroup)
    return rooted_on(tree, *midpoint(tree)) if edge is None else rooted_on(tree, edge)


def outgroup_edge(tree: Tree, outgroup: Sequence[str]) -> int | None:
    """The outgroup's edge or, if the tree scatters it, that of its first taxon in the tree."""
    edges = (edge_between(tree, names) for names in [outgroup, *([name] for name in outgroup)])
    return next((edge for edge in edges if edge is not None), None)


def edge_between(tree: Tree, these: Sequence[str], those: Sequence[str] = ()) -> int | None:
    """The longest edge that parts two groups of taxa, or one group from all others, if any does."""
    assert tree.lengths is not None
    first = tree.clade_of(these)
    second = tree.clade_of(those) if those else tree.everything ^ first
    edges = [edge for edge in tree.edges if tree.clades[edge] & (first | second) in (first, second)]
    return max(edges, key=tree.lengths.__getitem__) if edges and first and second else None


def midpoint(tree: Tree) -> tuple[int, float]:
    """The edge that holds the middle of the longest path, and the height of that point on it."""
    assert tree.lengths is not None
    reach, below = distances_to_tips(tree)[:-1], tree.membership()[:-1]
    down, up = (np.where(side, reach, -np.inf).max(axis=1) for side in (below, ~below))
    heights = np.clip((up - down) / 2, 0, tree.lengths)
    edge = int(np.maximum(down + heights, up - heights).argmin())
    return edge, float(heights[edge])


def distances_to_tips(tree: Tree) -> Floats:
    """Nodes by taxa."""
    assert tree.lengths is not None
    below = tree.membership()
    reach = np.empty(below.shape)
    reach[tree.root] = tree.lengths @ below[:-1]
    for edge in reversed(tree.edges):
        reach[edge] = reach[tree.parents[edge]] + np.where(below[edge], -1, 1) * tree.lengths[edge]
    return reach
