"""Rearrangements of a tree."""

from collections.abc import Iterator
from typing import NamedTuple

from phylowf.tree.tree import Tree


class Move(NamedTuple):
    """Cut the edge between `moved` and the other taxa, and join the two pieces elsewhere.

    Because a move names taxa and not nodes, it stays valid after moves in other parts of the tree.

    Attributes:
        moved: One side of the cut edge.
        target: One side of the edge, in the other piece, that receives the join.
        own_target: Likewise within the moved piece (TBR); 0 keeps its attachment (SPR, NNI).
    """

    moved: int
    target: int
    own_target: int = 0

    def applied_to(self, tree: Tree) -> Tree | None:
        """The rearranged tree, or None if `tree` lacks one of the edges named."""
        rest = tree.everything ^ self.moved
        if self.moved not in tree.node_of and rest not in tree.node_of:
            return None
        sides = {self.moved}
        for piece, target in ((rest, self.target), (self.moved, self.own_target)):
            in_piece = {clade & piece for clade in tree.clades} - {0, piece}
            if not target:
                sides |= {
                    side
                    for clade in tree.clades
                    for side in (clade, clade ^ tree.everything)
                    if side and side & piece == side
                }
                continue
            other = piece ^ target
            if target not in in_piece and other not in in_piece:
                return None
            # Each edge keeps the side that faces away from the join.
            sides |= {s if s & target == 0 or s & other == 0 else s ^ piece for s in in_piece}
            sides |= {target, other}
        return Tree.from_splits(tree.taxa, sides)


def interchanges(tree: Tree, edge: int) -> tuple[Move, Move]:
    """The two nearest-neighbour interchanges around an inner edge of a binary unrooted tree."""
    parent = int(tree.parents[edge])
    across = next(node for node in tree.neighbours(parent) if node != edge)
    left, right = tree.children[edge]
    target = tree.side(parent, across)
    return Move(tree.clades[left], target), Move(tree.clades[right], target)


def regrafted(tree: Tree, move: Move, anchor: int) -> Tree:
    """`move.applied_to` a binary tree that is held beside the anchor, and held likewise.

    It takes time only for the edges that the move passes. The move must be an SPR of this tree.
    """
    cut, rest, parents = tree.edge_of(move.moved), tree.everything ^ move.moved, tree.parents
    node = int(parents[cut]) if tree.clades[cut] == move.moved else cut
    ends = move.target, rest ^ move.target
    path: list[int] = []
    behind = cut if node != cut else int(parents[cut])
    while not path or tree.side(behind, node) not in ends:
        # Of the two ways on, take the one that holds one end of the target.
        sides = {
            other: tree.side(node, other) for other in tree.neighbours(node) if other != behind
        }
        onward = next(n for n, side in sides.items() if any(end & side == end for end in ends))
        path.append(sides[onward])
        behind, node = node, onward

    def below(side: int) -> int:
        return side ^ tree.everything if side >> anchor & 1 else side

    gained = [below(side | move.moved) for side in path[1:]]
    return tree.with_clades_replaced([below(side) for side in path[:-1]], gained)


def nni_neighbours(tree: Tree) -> Iterator[tuple[Move, Tree]]:
    """All 2(n - 3) interchanges of a binary unrooted tree, with the trees that they give."""
    for edge in tree.inner_nodes[:-1]:
        for move in interchanges(tree, edge):
            neighbour = move.applied_to(tree)
            assert neighbour is not None
            yield move, neighbour


def resolved(tree: Tree) -> Tree:
    """A binary tree that has every split of `tree`."""
    tree = tree.beside(0)
    sides = set(tree.clades[:-1])
    for node in tree.inner_nodes:
        clade = 0
        for child in tree.children[node][:-1]:
            clade |= tree.clades[child]
            sides.add(clade)
    return Tree.from_splits(tree.taxa, sides)
