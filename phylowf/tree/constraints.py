"""Trees that must have some splits, or must lack one."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from phylowf.tree.moves import resolved
from phylowf.tree.tree import Taxa, Tree, members


class Constraint(NamedTuple):
    """
    Attributes:
        required, forbidden: Splits, as `Tree.splits` holds them.
        among: If not 0, the taxa that the required splits divide. The others may lie anywhere.
    """

    required: frozenset[int] = frozenset()
    forbidden: frozenset[int] = frozenset()
    among: int = 0

    @classmethod
    def of(cls, tree: Tree, taxa: Taxa) -> "Constraint":
        """The splits of a tree that has all of these taxa, or only some."""
        bits = [1 << taxa.index(name) for name in tree.taxa]
        sides = (sum(bits[taxon] for taxon in members(split)) for split in tree.splits)
        return cls(frozenset(sides), among=0 if tree.taxa == taxa else sum(bits))

    @classmethod
    def having(cls, *splits: int) -> "Constraint":
        return cls(required=frozenset(splits))

    @classmethod
    def lacking(cls, split: int) -> "Constraint":
        return cls(forbidden=frozenset([split]))

    def allows(self, tree: Tree) -> bool:
        if self.among:
            sides = {split & self.among for split in tree.splits}
            return all(side in sides or side ^ self.among in sides for side in self.required)
        return self.required <= tree.splits and self.forbidden.isdisjoint(tree.splits)


def as_split(side: int, everything: int) -> int:
    return side ^ everything if side & 1 else side


def named_split(names: Collection[str], taxa: Taxa) -> int:
    """The split between the named taxa and the others, however few those are."""
    side = sum(1 << taxon for taxon, name in enumerate(taxa) if name in names)
    return as_split(side, (1 << len(taxa)) - 1)


def split_of(names: Collection[str], taxa: Taxa) -> int | None:
    """A named group's split; None unless there are two taxa in it and two outside."""
    split = named_split(names, taxa)
    return split if 2 <= split.bit_count() <= len(taxa) - 2 else None


def reordered_split(split: int, taxa: Taxa, order: Taxa) -> int:
    """The same split of some taxa, once they are numbered in another order."""
    return named_split({taxa[taxon] for taxon in members(split)}, order)


def are_compatible(first: int, second: int) -> bool:
    """Whether one tree can have both splits."""
    return first & second in (0, first, second)


def forced(tree: Tree, constraint: Constraint) -> Iterator[Tree]:
    """Binary trees that have the required splits, and are otherwise much like `tree`.

    The taxa of a missing split can gather at more than one of the places where they now are, so
    there is a tree for each of the largest pieces.
    """
    required = sorted(_on_all_taxa(constraint, tree))
    missing = sorted(sorted(set(required) - tree.splits), key=int.bit_count, reverse=True)
    for piece in range(3):
        sides = set(tree.splits)
        for split in missing:
            sides = _gathered(sides, split, tree.everything, piece)
        yield resolved(Tree.from_splits(tree.taxa, _compatible([*required, *sorted(sides)])))


def _on_all_taxa(constraint: Constraint, tree: Tree) -> Iterable[int]:
    """The required splits, with each free taxon on the side of its nearest neighbour in a tree."""
    if not constraint.among:
        return constraint.required
    bound, steps = (
        [*members(constraint.among)],
        tree.with_lengths(np.ones(tree.root)).path_lengths(),
    )
    nearest = [bound[at] for at in steps[:, bound].argmin(axis=1)]
    sides = (
        sum(1 << taxon for taxon, guide in enumerate(nearest) if side >> guide & 1)
        for side in constraint.required
    )
    return {as_split(side, tree.everything) for side in sides}


def _gathered(splits: set[int], split: int, everything: int, rank: int) -> set[int]:
    """The splits after a group has moved to the place of its piece with this rank in size."""
    group = min(split, split ^ everything, key=int.bit_count)
    taxa = (1 << taxon for taxon in range(everything.bit_length()))
    sides = [*taxa, *splits, *(side ^ everything for side in splits)]
    pieces: list[int] = []
    for side in sorted((s for s in sides if s & group == s), key=lambda s: (-s.bit_count(), s)):
        if not any(side & piece for piece in pieces):
            pieces.append(side)
    home = pieces[min(rank, len(pieces) - 1)]
    # Both the group and the others keep the tree that they have among themselves.
    away = (side ^ everything if side & home else side for side in splits)
    found = {part for side in away for part in (side & group, side & ~group)}
    return {as_split(side, everything) for side in found | {group} if side}


def _compatible(splits: Iterable[int]) -> list[int]:
    """Each that fits with all those kept before it."""
    kept: list[int] = []
    for split in splits:
        if all(are_compatible(split, other) for other in kept):
            kept.append(split)
    return kept
