"""One tree's parameters as a start on another."""

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood.models.fitter import Fitter
from phylowf.tree.regions import Region
from phylowf.tree.tree import Tree

_NEW_EDGE = 0.2  # of the length of the edge that it is most like


def start_on(fitter: Fitter, parameters: Floats, old: Tree, new: Tree) -> Floats:
    """Shared edges keep their values, and new ones start short."""
    rows = fitter.rows(parameters)
    sources = [
        old.node_of.get(clade, old.node_of.get(clade ^ old.everything, -1))  # the root may move
        for clade in new.clades[: new.root + fitter.has_root_row]
    ]
    result = rows[sources]
    lost = [edge for edge in old.edges if old.clades[edge] not in new.node_of] or list(old.edges)
    fresh = [edge for edge, source in enumerate(sources) if source < 0]
    result[fresh] = _new_edges(fitter, rows, old, lost, [new.clades[edge] for edge in fresh])
    return np.append(parameters[: fitter.shared], result)


def start_in_region(
    fitter: Fitter, parameters: Floats, old: Tree, region: Region, moved: int
) -> Floats:
    """`start_on`, to a tree that differs only within a region.

    Args:
        moved: If it is a regraft by more than one edge, the taxa that moved; otherwise 0. The edges
            that they passed then keep their values too.
    """
    rows, new = fitter.rows(parameters), region.tree
    lost = [node for node in region.replaced if new.find(old.clades[node]) is None]
    fresh = [node for node in region.nodes if new.clades[node] not in old.node_of]
    is_kept, result = np.ones(len(rows), bool), np.empty_like(rows)
    is_kept[fresh] = False
    result[is_kept] = np.delete(rows, lost, axis=0)  # clades are in one order in all trees
    if moved:
        _follow_regraft(fitter, rows, result, old, region, moved)
    else:
        result[fresh] = _new_edges(fitter, rows, old, lost, [new.clades[edge] for edge in fresh])
    return np.append(parameters[: fitter.shared], result)


def _new_edges(
    fitter: Fitter, rows: Floats, old: Tree, lost: list[int], clades: list[int]
) -> Floats:
    nearest = [min(lost, key=lambda edge: (old.clades[edge] ^ own).bit_count()) for own in clades]
    like = (rows[nearest] + rows[: old.root].mean(axis=0)) / 2
    return fitter.scaled(like, np.full(len(clades), _NEW_EDGE))


def _follow_regraft(
    fitter: Fitter, rows: Floats, result: Floats, old: Tree, region: Region, moved: int
) -> None:
    """Without the moved taxa the trees are one, but each has one edge of it in two pieces."""
    rest = old.everything ^ moved

    def pieces(tree: Tree, nodes: list[int]) -> dict[int, list[int]]:
        by_split: dict[int, list[int]] = {}
        for edge in sorted(nodes):
            side = tree.clades[edge] & rest
            if side not in (0, rest):
                by_split.setdefault(min(side, side ^ rest), []).append(edge)
        return by_split

    before = pieces(old, region.subtrees + region.replaced)
    for split, edges in pieces(region.tree, region.nodes).items():
        sources = before[split]
        row = rows[sources[0]] if len(sources) == 1 else fitter.joined(*rows[sources[::-1]])
        result[edges] = row if len(edges) == 1 else fitter.scaled(row[None], np.array([0.5]))
