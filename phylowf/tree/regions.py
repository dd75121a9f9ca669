"""The part of a tree that a rearrangement changes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Booleans
from phylowf.tree.tree import Tree

_REACH = 3  # edges


class Region(NamedTuple):
    """A connected set of edges of a new tree, outside which it equals an old one.

    Making one takes time for its own size alone, since a search makes thousands.

    Attributes:
        nodes: Those below the region's edges, in `tree`, and its root if the region reaches that.
            The ones that head unchanged subtrees come first; then children precede their parents.
        parents: The place in `nodes` of each one's parent; for the last, the place after it.
        subtrees: Where those subtrees are in the old tree.
        replaced: The old tree's nodes above them, up to the region's highest.
        top: The node below the region's highest edge, in the old tree; None at the root.
    """

    tree: Tree
    nodes: list[int]
    parents: list[int]
    subtrees: list[int]
    replaced: list[int]
    top: int | None

    @classmethod
    def between(cls, old: Tree, new: Tree) -> "Region":
        """Around the edges that only one has. Both must be binary, and held from the same taxon."""
        lost = [old.edge_of(split) for split in old.splits - new.splits]
        return cls.around(old, new, lost)

    @classmethod
    def around(cls, old: Tree, new: Tree, changed: Sequence[int]) -> "Region":
        """The smallest region that has these edges of the old tree in its interior."""
        parents = old.parents
        inside = {*changed, *(int(parents[edge]) for edge in changed)}
        while len(tops := {node for node in inside if parents[node] not in inside}) > 1:
            inside.add(int(parents[min(tops)]))
        (top,), replaced = tops, sorted(inside)
        heads = [c for node in replaced for c in old.children[node] if c not in inside]
        kept = [old.clades[node] for node in replaced if new.find(old.clades[node]) is not None]
        gained = [new.clades[new.edge_of(split)] for split in new.splits - old.splits]
        clades = [old.clades[head] for head in heads] + sorted(kept + gained)

        def parent(place: int) -> int:
            later = range(max(place + 1, len(heads)), len(clades))
            return next((other for other in later if clades[other] & clades[place]), len(clades))

        nodes = [node for clade in clades if (node := new.find(clade)) is not None]
        above = [parent(place) for place in range(len(clades))]
        return cls(new, nodes, above, heads, replaced, None if top == old.root else top)

    def children(self, place: int) -> list[int]:
        return [child for child, parent in enumerate(self.parents) if parent == place]


def near_changes(tree: Tree, earlier: Tree) -> Booleans:
    """Whether each edge is near one that an earlier tree lacks, where moves may now gain."""
    is_near, parents = np.zeros(tree.root, bool), tree.parents[:-1]
    is_near[[tree.edge_of(split) for split in tree.splits - earlier.splits]] = True
    for _ in range(_REACH):
        is_reached = np.append(is_near, False)
        is_reached[parents[is_near]] = True
        is_near = is_reached[:-1] | is_reached[parents]
    return is_near
