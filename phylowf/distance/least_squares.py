"""Edge lengths and topologies that fit a distance matrix by least squares."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from phylowf.distance.matrix import Matrix
from phylowf.tree.enumeration import all_topologies
from phylowf.tree.moves import Move, nni_neighbours
from phylowf.tree.search import climb
from phylowf.tree.tree import Tree

METHODS = ("plain", "fitch_margoliash", "non_negative")
MOST_TAXA_SEARCHED = 150
MOST_TAXA_FITTED = 1000
_MOST_TAXA_EXHAUSTED = 7


class Squares(NamedTuple):
    """A tree with its fitted lengths, and the weighted sum of squares over all pairs."""

    tree: Tree
    residual: float

    @property
    def score(self) -> float:
        return -self.residual


class LeastSquares:
    """
    Args:
        method: `plain` weights all pairs alike and `fitch_margoliash` by 1/d^2, taking a distance
            of zero or less as the smallest positive one. `non_negative` is `plain` with no edge
            below zero; the others allow negative edges.
    """

    def __init__(self, matrix: Matrix, method: str) -> None:
        distances, self._method = matrix.values, method
        self._weights = 1 - np.eye(len(distances))
        if method == "fitch_margoliash" and (distances > 0).any():
            self._weights /= np.maximum(distances, distances[distances > 0].min()) ** 2
        self._distances = distances
        self.least_gain = 1e-13 * (self._weights * distances**2).sum()

    def fitted(self, tree: Tree) -> Squares:
        """Solve the normal equations, whose entries are sums over pairs of clades."""
        below = tree.membership()[:-1].astype(float)
        reach = below @ self._weights
        inside, whole = reach @ below.T, reach.sum(axis=1)
        # Two edges share the pairs that join their far sides: clade to clade if they lie apart,
        # or from the lower clade to everything outside the upper one.
        within = below @ below.T == below.sum(axis=1)[:, None]
        nested = whole[:, None] - inside
        normal = np.where(within, nested, np.where(within.T, nested.T, inside))
        target = (below @ (self._weights * self._distances) * (1 - below)).sum(axis=1)

        lengths = np.linalg.solve(normal, target)
        if self._method == "non_negative" and lengths.min() < 0:
            from scipy.optimize import nnls  # slow to import

            root = np.linalg.cholesky(normal)
            lengths = nnls(root.T, np.linalg.solve(root, target))[0]
        tree = tree.with_lengths(lengths)
        misfit = self._distances - tree.path_lengths()
        return Squares(tree, float((self._weights * misfit**2).sum() / 2))

    def promising_moves(self, current: Squares) -> Iterable[Move]:
        return [move for move, _ in nni_neighbours(current.tree)]

    def rescore(self, tree: Tree, current: Squares) -> Squares:
        return self.fitted(tree)

    def search(self, start: Tree) -> Squares:
        """The best of all topologies if there are few, or else a climb by interchanges."""
        best = self.fitted(start)
        if len(start.taxa) > _MOST_TAXA_EXHAUSTED:
            return climb(best, self) if len(start.taxa) <= MOST_TAXA_SEARCHED else best
        for other in map(self.fitted, all_topologies(start.taxa)):
            best = other if other.residual < best.residual - self.least_gain else best
        return best
