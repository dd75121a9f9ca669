"""The trees built from distance matrices, and the tables that describe them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from phylowf.alignment.alignment import Alignment
from phylowf.distance.joining import Joins, cluster, neighbor_joining
from phylowf.distance.least_squares import (
    METHODS,
    MOST_TAXA_FITTED,
    MOST_TAXA_SEARCHED,
    LeastSquares,
)
from phylowf.distance.matrix import Matrix
from phylowf.distance.measures import distances
from phylowf.distance.treelikeness import conditions
from phylowf.errors import listing
from phylowf.seeds import generator
from phylowf.tree.compare import support
from phylowf.tree.newick import topology
from phylowf.tree.tree import Tree

_TREE_COLUMNS = ["method", "distance", "tree", "negative_edges", "residual", "replicates", "note"]


@dataclass
class DistanceTrees:
    """
    Attributes:
        trees: By names such as `nj_jc`; None where a tree cannot be built.
        supports: For the NJ trees, the bootstrap proportion of each inner edge.
    """

    trees: dict[str, Tree | None] = field(default_factory=dict)
    supports: dict[str, dict[int, float]] = field(default_factory=dict)
    _rows: list[dict[str, Any]] = field(default_factory=list)
    _joins: list[pd.DataFrame] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        matrices: Mapping[str, Matrix],
        replicates: Mapping[str, list[Tree]],
        fixed_tree: Tree | None = None,
    ) -> "DistanceTrees":
        found = cls()
        for name, matrix in matrices.items():
            found._add_joined(name, matrix, replicates.get(name, []))
            for method in ("upgma", "wpgma"):
                why = _why_missing(matrix)
                found._add(method, name, None if why else cluster(matrix, method), note=why)
        name = preferred(matrices)
        for method in METHODS:
            found._add_least_squares(method, name, matrices[name], fixed_tree)
        return found

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows, columns=_TREE_COLUMNS)

    def joins(self) -> pd.DataFrame:
        """NJ's joins in order. A cluster goes by the name of its first taxon."""
        columns = ["distance", "step", "taxon1", "taxon2", "length1", "length2"]
        return pd.concat(self._joins)[columns] if self._joins else pd.DataFrame(columns=columns)

    def _add(self, method: str, distance: str, tree: Tree | None, **values: Any) -> None:
        self.trees[method if method.startswith("least") else f"{method}_{distance}"] = tree
        if tree is not None and tree.lengths is not None:
            negative = np.count_nonzero(tree.lengths < -1e-12 * np.abs(tree.lengths).max())
            values |= {"tree": topology(tree), "negative_edges": negative}
        self._rows.append({"method": method, "distance": distance} | values)

    def _add_joined(self, name: str, matrix: Matrix, replicates: list[Tree]) -> None:
        if why := _why_missing(matrix):
            return self._add("nj", name, None, note=why)
        joins = Joins.of(matrix.values[None])
        tree = joins.tree(matrix.taxa)
        note = "some joins tied, and the first in the taxa's order was taken" * int(joins.tied[0])
        self._add("nj", name, tree, replicates=len(replicates), note=note)
        self.supports[f"nj_{name}"] = support(tree, replicates) if replicates else {}

        names, rows = list(matrix.taxa), []
        pairs = np.argsort(joins.parents[0], kind="stable")[:-3].reshape(-1, 2)
        for step, pair in enumerate(pairs.tolist(), 1):
            pair.sort(key=names.__getitem__)
            names.append(names[pair[0]])
            rows.append((name, step, *(names[node] for node in pair), *joins.lengths[0, pair]))
        columns = ["distance", "step", "taxon1", "taxon2", "length1", "length2"]
        return self._joins.append(pd.DataFrame(rows, columns=columns))

    def _add_least_squares(
        self, method: str, name: str, matrix: Matrix, fixed: Tree | None
    ) -> None:
        start, label = self.trees[f"nj_{name}"], f"least_squares_{method}"
        if start is None or len(matrix.taxa) > MOST_TAXA_FITTED:
            why = _why_missing(matrix) or f"not fitted above {MOST_TAXA_FITTED} taxa"
            return self._add(label, name, None, note=why)
        squares = LeastSquares(matrix, method)
        best = squares.fitted(fixed) if fixed else squares.search(start)
        unsearched = not fixed and len(matrix.taxa) > MOST_TAXA_SEARCHED
        note = f"on the NJ topology: no search above {MOST_TAXA_SEARCHED} taxa" * unsearched
        return self._add(label, name, best.tree, residual=best.residual, note=note)


def preferred(matrices: Mapping[str, Matrix]) -> str:
    """The distance that assumes least, among those that exist for every pair."""
    names = [name for name in ("given", "paralinear", "jc", "p") if name in matrices]
    return next((n for n in names if not np.isnan(matrices[n].values).any()), names[0])


def bootstrap_trees(
    alignment: Alignment, names: list[str], replicates: int, seed: int
) -> dict[str, list[Tree]]:
    """NJ trees of resampled sites. A replicate that lacks a distance gives no tree for it."""
    trees: dict[str, list[Tree]] = {name: [] for name in names}
    for replicate in range(replicates):
        random = generator(seed, "distance bootstrap", replicate)
        sites = np.sort(random.integers(alignment.site_count, size=alignment.site_count))
        for name, matrix in distances(alignment.at(sites), names).items():
            if tree := neighbor_joining(matrix):
                trees[name].append(tree)
    return trees


def treelikeness_table(matrices: Mapping[str, Matrix], seed: int) -> pd.DataFrame:
    rows = [{"distance": n} | row for n, m in matrices.items() for row in conditions(m, seed)]
    counts = ["distance", "condition", "checked", "violations", "mean_excess", "worst_excess"]
    offenders = ["taxon1", "taxon2", "taxon3", "taxon4", "taxon", "note"]
    return pd.DataFrame(rows, columns=counts + offenders)


def undefined_table(matrices: Mapping[str, Matrix], sites: Matrix | None) -> pd.DataFrame:
    """Each distance that does not exist, with the cause."""
    rows = []
    for name, matrix in matrices.items():
        for i, j in np.argwhere(np.triu(np.isnan(matrix.values))):
            if sites is None or not sites.values[i, j]:
                cause = "no unambiguous site in common" if sites else "not given"
            elif name in ("logdet", "paralinear"):
                cause = "the determinant of the divergence matrix is not positive"
            else:
                cause = "saturated: the sequences differ more than the model allows"
            rows.append((name, matrix.taxa[i], matrix.taxa[j], cause))
    return pd.DataFrame(rows, columns=["distance", "taxon1", "taxon2", "note"])


def _why_missing(matrix: Matrix) -> str:
    if len(matrix.taxa) < 3:
        return "no tree: it needs three taxa"
    pairs = [f"{first} and {second}" for first, second in matrix.missing_pairs()]
    return f"no tree: there is no distance between {listing(pairs, 5)}" if pairs else ""
