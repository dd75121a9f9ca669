"""The distance stage: every matrix of a subset, and what is built from them."""

from typing import NamedTuple

import pandas as pd

from phylowf.alignment.alignment import Alignment
from phylowf.distance.matrix import Matrix
from phylowf.distance.measures import distances, measures_for
from phylowf.distance.trees import (
    DistanceTrees,
    bootstrap_trees,
    treelikeness_table,
    undefined_table,
)
from phylowf.tree.tree import Tree


class DistanceResults(NamedTuple):
    """Each part is keyed by the name of its file."""

    matrices: dict[str, Matrix]
    trees: dict[str, Tree | None]
    supports: dict[str, dict[int, float]]
    tables: dict[str, pd.DataFrame]


def alignment_stage(
    alignment: Alignment, replicates: int, seed: int, fixed: Tree | None = None
) -> DistanceResults:
    names = list(measures_for(alignment.alphabet))
    matrices = distances(alignment, [*names, "sites"])
    sites = matrices.pop("sites")
    trees = DistanceTrees.of(matrices, bootstrap_trees(alignment, names, replicates, seed), fixed)
    tables = _tables(matrices, trees, sites, seed)
    return DistanceResults(matrices | {"sites": sites}, trees.trees, trees.supports, tables)


def matrix_stage(matrix: Matrix, seed: int, fixed: Tree | None = None) -> DistanceResults:
    matrices = {"given": matrix}
    trees = DistanceTrees.of(matrices, {}, fixed)
    return DistanceResults(matrices, trees.trees, {}, _tables(matrices, trees, None, seed))


def _tables(
    matrices: dict[str, Matrix], trees: DistanceTrees, sites: Matrix | None, seed: int
) -> dict[str, pd.DataFrame]:
    return {
        "trees": trees.table(),
        "joins": trees.joins(),
        "treelikeness": treelikeness_table(matrices, seed),
        "undefined": undefined_table(matrices, sites),
    }
