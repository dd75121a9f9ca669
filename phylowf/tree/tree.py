"""The one tree type."""

from bisect import bisect_left, insort
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phylowf.arrays import Booleans, Floats, Integers

Taxa = tuple[str, ...]


def members(clade: int) -> Iterator[int]:
    """The taxa in a clade, lowest first."""
    while clade:
        lowest = clade & -clade
        yield lowest.bit_length() - 1
        clade ^= lowest


@dataclass(frozen=True, eq=False)
class Tree:
    """A tree, held from a root. Two trees are equal if their unrooted topologies are.

    A *clade* is a set of taxa held as the bits of an integer. A *split* is the side of an edge
    that lacks taxon 0. Node i is taxon i for i < len(taxa); every node comes before its parent,
    so the root is last. An edge has the number of the node below it.

    Attributes:
        taxa: The names, in sorted order wherever phylowf has read them.
        clades: The taxa below each node.
        lengths: The length of each edge, if known.
    """

    taxa: Taxa
    clades: tuple[int, ...]
    lengths: Floats | None = None

    @classmethod
    def from_clades(cls, taxa: Taxa, clades: Iterable[int] | Mapping[int, float]) -> "Tree":
        """Build a rooted tree from nested clades, or from a map of clades to edge lengths."""
        everything = (1 << len(taxa)) - 1
        inner = {clade for clade in clades if clade & (clade - 1)} | {everything}
        # In numeric order a clade follows its own parts, and related nodes stay close together.
        ordered = (*(1 << taxon for taxon in range(len(taxa))), *sorted(inner))
        if isinstance(clades, Mapping):
            return cls(taxa, ordered, np.array([clades.get(c, 0.0) for c in ordered[:-1]], float))
        return cls(taxa, ordered)

    @classmethod
    def from_splits(
        cls, taxa: Taxa, sides: Iterable[int] | Mapping[int, float], beside: int = 0
    ) -> "Tree":
        """Build a tree from either side of each edge, rooted where taxon `beside` attaches."""
        everything = (1 << len(taxa)) - 1

        def below(side: int) -> int:
            clade = side ^ everything if side >> beside & 1 else side
            return 1 << beside if clade | 1 << beside == everything else clade

        if not isinstance(sides, Mapping):
            return cls.from_clades(taxa, [below(side) for side in sides])
        lengths: dict[int, float] = {}
        for side, length in sides.items():  # the two edges at a root of degree two become one
            lengths[below(side)] = lengths.get(below(side), 0.0) + length
        return cls.from_clades(taxa, lengths)

    @classmethod
    def from_json(cls, saved: list[str], taxa: Taxa) -> "Tree":
        return cls.from_clades(taxa, [int(clade, 16) for clade in saved])

    def to_json(self) -> list[str]:
        """The rooted topology, for files that one job hands to the next."""
        return [f"{clade:x}" for clade in self.clades[len(self.taxa) :]]

    @property
    def root(self) -> int:
        return len(self.clades) - 1

    @property
    def edges(self) -> range:
        return range(self.root)

    @property
    def inner_nodes(self) -> range:
        return range(len(self.taxa), len(self.clades))

    @property
    def everything(self) -> int:
        """The clade of all taxa."""
        return self.clades[-1]

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        """Each node's children, in the order of their first taxa."""
        children: list[tuple[int, ...]] = [() for _ in self.taxa]
        largest = list(range(len(self.taxa)))  # the largest clade so far that starts at each taxon
        for node in self.inner_nodes:
            found, rest = [], self.clades[node]
            while rest:
                found.append(largest[(rest & -rest).bit_length() - 1])
                rest &= ~self.clades[found[-1]]
            largest[next(members(self.clades[node]))] = node
            children.append(tuple(found))
        return tuple(children)

    @cached_property
    def parents(self) -> Integers:
        """Each node's parent; -1 for the root."""
        parents = [-1] * len(self.clades)
        for node in self.inner_nodes:
            for child in self.children[node]:
                parents[child] = node
        return np.array(parents)

    @cached_property
    def node_of(self) -> dict[int, int]:
        """The node above each clade."""
        return {clade: node for node, clade in enumerate(self.clades)}

    def find(self, clade: int) -> int | None:
        """Like `node_of.get`, for a tree that is asked too little to be worth that table."""
        if not clade & (clade - 1):
            return clade.bit_length() - 1
        node = bisect_left(self.clades, clade, len(self.taxa))
        return node if self.clades[node] == clade else None

    def edge_of(self, side: int) -> int:
        """The edge that has these taxa on one side, or else `KeyError`."""
        for clade in (side, side ^ self.everything):
            if (edge := self.find(clade)) is not None:
                return edge
        raise KeyError(side)

    def with_clades_replaced(self, lost: Collection[int], gained: Collection[int]) -> "Tree":
        """Of an unrooted tree. It is quicker than building a large one anew."""
        inner = list(self.clades[len(self.taxa) :])
        for clade in lost:
            del inner[bisect_left(inner, clade)]
        for clade in gained:
            insort(inner, clade)
        tree = Tree(self.taxa, (*self.clades[: len(self.taxa)], *inner))
        changed = {clade ^ self.everything if clade & 1 else clade for clade in (*lost, *gained)}
        vars(tree)["splits"] = self.splits ^ changed
        return tree

    @cached_property
    def splits(self) -> frozenset[int]:
        """The splits with at least two taxa on each side: the unrooted topology."""
        sides = (self.split(edge) for edge in self.inner_nodes[:-1])
        return frozenset(side for side in sides if 1 < side.bit_count() < len(self.taxa) - 1)

    @property
    def is_resolved(self) -> bool:
        return len(self.splits) == len(self.taxa) - 3

    def splits_not_in(self, other: "Tree") -> int:
        """How many; one, if an interchange makes the other tree."""
        return len(self.splits - other.splits)

    def split(self, edge: int) -> int:
        clade = self.clades[edge]
        return clade ^ self.everything if clade & 1 else clade

    def connected(self, splits: Collection[int]) -> list[set[int]]:
        """Some of its splits, in groups whose edges hang together."""
        groups: dict[int, set[int]] = {}  # by the highest node that each has reached
        for edge in self.inner_nodes[:-1]:
            if self.split(edge) in splits:
                own = groups.pop(edge, set()) | {self.split(edge)}
                groups.setdefault(int(self.parents[edge]), set()).update(own)
        return list(groups.values())

    def neighbours(self, node: int) -> tuple[int, ...]:
        above = () if node == self.root else (int(self.parents[node]),)
        return (*self.children[node], *above)

    def side(self, node: int, neighbour: int) -> int:
        """The taxa that lie beyond `neighbour`, seen from `node`."""
        return self.clades[neighbour] if neighbour < node else self.everything ^ self.clades[node]

    def groups_around(self, edge: int) -> list[int]:
        """The taxa beyond each other edge that meets an inner one: those of its lower end first."""
        ends = edge, int(self.parents[edge])
        return [self.side(end, n) for end in ends for n in self.neighbours(end) if n not in ends]

    def names(self, clade: int) -> list[str]:
        return [self.taxa[taxon] for taxon in members(clade)]

    def clade_of(self, names: Collection[str]) -> int:
        """Those of the named taxa that the tree has."""
        return sum(1 << taxon for taxon, name in enumerate(self.taxa) if name in names)

    def smaller_side(self, split: int) -> list[str]:
        """The names by which a reader knows a split."""
        return self.names(min(split, split ^ self.everything, key=int.bit_count))

    def membership(self) -> Booleans:
        """Whether each taxon is below each node, nodes by taxa."""
        below = np.eye(len(self.clades), len(self.taxa), dtype=bool)
        for edge, parent in enumerate(self.parents[:-1]):
            below[parent] |= below[edge]
        return below

    def path_lengths(self) -> Floats:
        """The sum of the edge lengths between each two taxa."""
        assert self.lengths is not None
        below = self.membership()[:-1].astype(float)
        one_way = (below.T * self.lengths) @ (1 - below)
        return one_way + one_way.T

    def with_lengths(self, lengths: Floats | None) -> "Tree":
        return Tree(self.taxa, self.clades, lengths)

    def beside(self, taxon: int = 0) -> "Tree":
        """The same unrooted tree, held from the node where a taxon attaches."""
        return Tree.from_splits(self.taxa, self._sides(self.clades), beside=taxon)

    def restricted_to(self, kept: int) -> "Tree":
        """The unrooted tree on a clade's taxa alone, without nodes of degree two."""
        taxa = tuple(self.names(kept))
        return Tree.from_splits(taxa, self._sides(self.clades_among(taxa)))

    def reordered(self, taxa: Taxa) -> "Tree":
        """The same rooted tree, with its taxa numbered in another order."""
        if taxa == self.taxa:
            return self
        clades = self.clades_among(taxa)
        if self.lengths is None:
            return Tree.from_clades(taxa, clades)
        return Tree.from_clades(taxa, dict(zip(clades[:-1], self.lengths, strict=True)))

    def in_name_order(self) -> "Tree":
        """With its taxa numbered as files and tables list them."""
        return self.reordered((*sorted(self.taxa),))

    def clades_among(self, taxa: Taxa) -> list[int]:
        """Each node's clade as the bits of other taxa, less those of its own that they lack."""
        bit_of = {name: 1 << taxon for taxon, name in enumerate(taxa)}
        clades = [bit_of.get(name, 0) for name in self.taxa]
        for node in self.inner_nodes:
            clades.append(sum(clades[child] for child in self.children[node]))
        return clades

    def _sides(self, clades: tuple[int, ...] | list[int]) -> list[int] | dict[int, float]:
        """One side of each edge that divides `clades[-1]`, with its length if there is one."""
        dividing = [edge for edge in self.edges if clades[edge] not in (0, clades[-1])]
        if self.lengths is None:
            return [clades[edge] for edge in dividing]
        sides: dict[int, float] = {}
        for edge in dividing:
            sides[clades[edge]] = sides.get(clades[edge], 0.0) + self.lengths[edge]
        return sides

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and (self.splits, self.taxa) == (other.splits, other.taxa)

    def __hash__(self) -> int:
        return hash(self.splits)
