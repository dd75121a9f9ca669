"""Three properties that a mixture of two sources tends to have in a neighbor-joining tree."""

from fractions import Fraction
from math import factorial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phylowf.arrays import Booleans, Floats, Integers
from phylowf.distance.joining import TIE, Joins
from phylowf.tree.enumeration import topology_count


class Properties(NamedTuple):
    """Arrays over triples. `distances` and `edges` are for (s, t), (s, mixture), (t, mixture).

    Attributes:
        antecedence: The mixture joins a source before the sources join each other. The last step
            counts as joining both pairs of its split.
        antecedence_lenient: The same, except that the last step cannot make it fail.
        intermediate_distance: On the tree, it is nearer to each source than they are to each other.
        intermediate_path: It is no more edges from either source than they are from each other.
    """

    antecedence: Booleans
    antecedence_lenient: Booleans
    intermediate_distance: Booleans
    intermediate_path: Booleans
    distances: Floats
    edges: Integers

    @classmethod
    def of(
        cls, joins: Joins, largest: ArrayLike, s: ArrayLike, t: ArrayLike, mixture: ArrayLike
    ) -> "Properties":
        """For one triple in each of many trees, or many triples in one.

        Args:
            largest: Each matrix's largest distance, the scale on which two lengths are equal.
        """
        paths = [_path(joins, *pair) for pair in ((s, t), (s, mixture), (t, mixture))]
        steps, distances, edges = (np.array(values) for values in zip(*paths, strict=True))
        antecedence = steps[1:].min(axis=0) < steps[0]
        return cls(
            antecedence,
            antecedence | (steps[0] >= joins.parents.shape[1] - 1),
            distances[1:].max(axis=0) < distances[0] - TIE * np.asarray(largest),
            edges[1:].max(axis=0) <= edges[0],
            distances,
            edges,
        )


NAMES = Properties._fields[:4]


def _path(joins: Joins, first: ArrayLike, second: ArrayLike) -> tuple[Integers, Floats, Integers]:
    """When two taxa come together, and the length and the number of the edges between them."""
    trees, first, second = np.broadcast_arrays(np.arange(len(joins.parents)), first, second)
    low, high = np.minimum(first, second), np.maximum(first, second)
    last_join = joins.parents.shape[1] - 1
    length, edges, crosses = np.zeros(len(low)), np.zeros(len(low), int), np.zeros(len(low), bool)
    while len(apart := np.flatnonzero(low != high)):
        node = low[apart]
        length[apart] += joins.lengths[trees[apart], node]
        edges[apart] += 1
        crosses[apart] |= node == last_join
        parent = joins.parents[trees[apart], node]
        low[apart], high[apart] = np.minimum(parent, high[apart]), np.maximum(parent, high[apart])
    # The two clusters that the last join leaves over unite before either unites with that one.
    return low + crosses, length, edges


def chance_levels(taxa: int) -> dict[str, Fraction]:
    """How often each property holds on a uniformly drawn tree, with no admixture."""
    rest, passing = taxa - 3, 0
    for subtrees in range(1, rest + 1):
        forests = subtrees * factorial(2 * rest - subtrees - 1)
        forests //= factorial(rest - subtrees) * 2 ** (rest - subtrees)
        thirds = subtrees // 3
        passing += forests * (thirds + 1) * (2 * subtrees - 3 * thirds + 2) // 2
    return {
        "antecedence": Fraction(2, 3),
        "intermediate_distance": Fraction(1, 3),
        "intermediate_path": Fraction(passing, topology_count(taxa)),
    }


def with_mixture(matrices: Floats, fractions: ArrayLike) -> Floats:
    """Add a last taxon to each matrix: this fraction of the first, and the rest of the second."""
    share = np.asarray(fractions)[..., None]
    extended = np.pad(matrices, [(0, 0)] * (matrices.ndim - 2) + [(0, 1)] * 2)
    row = share * matrices[..., 0, :] + (1 - share) * matrices[..., 1, :]
    extended[..., -1, :-1] = extended[..., :-1, -1] = row
    return extended
