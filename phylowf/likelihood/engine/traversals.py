"""Trees, and regions of trees, as the lists of steps that the engine for any alphabet follows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Integers
from phylowf.tree.regions import Region
from phylowf.tree.tree import Tree

# The columns of a step. It sends a message up through a matrix, and keeps it in a slot. What it
# sends is the product of two earlier messages or, with no right one, the partial in the left slot.
SLOT, LEFT, RIGHT, MATRIX = range(4)
NONE = -1

Step = tuple[int, int, int, int]


class Traversals(NamedTuple):
    """
    Attributes:
        steps: Of one traversal after another. The first slots hold the taxa's data.
        ends: Where each traversal's steps start, and where the last one's end.
        tops: The node of the whole tree whose edge each traversal ends on, or `NONE` at the root.
        slots: How many the steps use.
    """

    steps: Integers
    ends: Integers
    tops: Integers
    slots: int

    @classmethod
    def of_tree(cls, tree: Tree) -> "Traversals":
        """Each node has the slot and the matrix with its number."""
        steps: list[Step] = []
        spare = len(tree.clades)
        for node in tree.inner_nodes:
            steps += [(c, c, NONE, c) for c in tree.children[node] if c < len(tree.taxa)]
            spare = _join(steps, tree.children[node], node, node, spare)
        return cls(np.array(steps), np.array([0, len(steps)]), np.array([NONE]), spare)

    @classmethod
    def of_regions(cls, whole: "Traversals", regions: Sequence[Region]) -> "Traversals":
        """The matrices are numbered through the regions' nodes, region after region."""
        steps: list[Step] = []
        ends, first, slots = [0], 0, whole.slots
        for region in regions:
            spare = whole.slots + len(region.nodes)
            for place in range(len(region.nodes)):
                slot = whole.slots + place
                if place < len(region.subtrees):
                    steps.append((slot, region.subtrees[place], NONE, first + place))
                else:
                    children = [whole.slots + child for child in region.children(place)]
                    spare = _join(steps, children, slot, first + place, spare)
            ends.append(len(steps))
            first, slots = first + len(region.nodes), max(slots, spare)
        tops = [NONE if region.top is None else region.top for region in regions]
        return cls(np.array(steps), np.array(ends), np.array(tops), slots)


def _join(steps: list[Step], children: Sequence[int], slot: int, matrix: int, spare: int) -> int:
    """More than two children are joined in pairs, in spare slots. Returns the next of those."""
    left, *middle, last = children
    for child in middle:
        steps.append((spare, left, child, NONE))
        left, spare = spare, spare + 1
    steps.append((slot, left, last, matrix))
    return spare
