"""Which sites can bear on a branch at all, given the missing data."""

from collections.abc import Mapping

from phylowf.tree.tree import Tree

Coverage = Mapping[int, float]  # see `Data.coverage`


def decisive_sites(tree: Tree, split: int, coverage: Coverage) -> int:
    """The sites that have data in each of the groups around a branch: four in a binary tree."""
    groups = tree.groups_around(tree.edge_of(split))
    return round(sum(sites for taxa, sites in coverage.items() if all(taxa & g for g in groups)))


def strangers(side: int, everything: int, coverage: Coverage) -> int:
    """The other taxa that share no site with any of these. Nothing keeps them out of the group."""
    met = side
    for taxa in coverage:
        met |= taxa if taxa & side else 0
    return everything ^ met


def has_split_without(tree: Tree, split: int, taxa: int, is_needed: bool = False) -> bool:
    """Whether a tree has a split once these taxa are left out of both.

    Args:
        is_needed: Whether the split must keep two taxa on each side. All trees have it if not.
    """
    rest = tree.everything & ~taxa
    sides = {split & rest, ~split & rest}
    if min(map(int.bit_count, sides)) < 2:
        return not is_needed
    return any(own & rest in sides for own in tree.splits)
