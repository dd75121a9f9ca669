"""These models as a `Fitter`."""

from itertools import permutations

import numpy as np
from numpy.typing import DTypeLike

from phylowf.arrays import Booleans, Floats
from phylowf.distance.measures import paralinear
from phylowf.likelihood import policy
from phylowf.likelihood.models import F84, Model, general_parameter_count
from phylowf.likelihood.models.fitter import Fitter, Summary
from phylowf.likelihood.models.kinds import Edges, Rates
from phylowf.likelihood.models.nucleotide.fitting import (
    FourStateMatrices,
    preconditioner,
    upper_bounds,
)
from phylowf.likelihood.models.nucleotide.layout import (
    EXCHANGES,
    FREQUENCIES,
    INVARIABLE,
    OFF_DIAGONAL,
    SHARED,
    VARIANCE,
    edge_values,
)
from phylowf.likelihood.models.nucleotide.starts import perturbed_start, plain_start
from phylowf.likelihood.part import Part
from phylowf.tree.tree import Tree

_ORDERS = np.array(list(permutations(range(4))))


class NucleotideFitter(Fitter):
    shared, has_root_row = SHARED, False

    def __init__(self, model: Model, part: Part) -> None:
        self.model, self.part = model, part
        self._has_free_matrices = model.edges is Edges.TRANSITION_MATRIX
        self._unchanged = np.eye(4).ravel() if self._has_free_matrices else 0.0

    def parameter_count(self, edges: int) -> int:
        if self.model.is_general:
            return general_parameter_count(self.model, edges)
        return edges + (4 if self.model == F84 else 8) + (self.model.rates is not Rates.EQUAL)

    def rows(self, parameters: Floats) -> Floats:
        return edge_values(self.model.edges, parameters)

    def scaled(self, rows: Floats, factors: Floats) -> Floats:
        return self._unchanged + (self._normalised(rows) - self._unchanged) * factors[:, None]

    def joined(self, first: Floats, second: Floats) -> Floats:
        if not self._has_free_matrices:
            return first + second
        above, below = self._normalised(np.array([first, second])).reshape(2, 4, 4)
        return (above @ below).ravel()

    def _normalised(self, rows: Floats) -> Floats:
        if not self._has_free_matrices:
            return rows
        matrices = rows.reshape(-1, 4, 4)
        return (matrices / matrices.sum(axis=2, keepdims=True)).reshape(rows.shape)

    def start(self, tree: Tree) -> Floats:
        return plain_start(self.model, self.part, tree)

    def limits(self, parameters: Floats) -> tuple[Floats, Floats]:
        return preconditioner(self.model, self.part, parameters), upper_bounds(parameters)

    def perturbed(self, parameters: Floats, leaves: int, random: np.random.Generator) -> Floats:
        return perturbed_start(self.model, self.part, parameters, leaves, random)

    def matrices(
        self, parameters: Floats, precision: DTypeLike, is_root: Booleans | None = None
    ) -> FourStateMatrices:
        edges = len(self.rows(parameters))
        is_root = np.arange(edges + 1) == edges if is_root is None else is_root
        return FourStateMatrices(self.model, parameters, is_root, precision)

    @property
    def is_compiled(self) -> bool:
        """Whether the compiled loop fits it. Only that has EM, which free matrices need."""
        return self._has_free_matrices or self.part.patterns.masks.size < policy.COMPILED_CELLS

    def generators(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Each edge's rate matrix times its duration, and each class's rate."""
        found = self.matrices(parameters, np.float64).work.exponentials
        return found.generators, found.rates

    def nested_start(self, general: Model, parameters: Floats) -> Floats:
        """The general model's parameters that give the same process as this reversible one's."""
        shared, frequencies = np.zeros(SHARED), self.summary(parameters).frequencies[0]
        shared[FREQUENCIES : FREQUENCIES + 4] = frequencies
        shared[VARIANCE] = parameters[VARIANCE]
        shared[INVARIABLE : INVARIABLE + 4] = parameters[INVARIABLE] * frequencies
        if general.edges is Edges.RATE_MATRIX:
            return np.append(shared, self.generators(parameters)[0][:, OFF_DIAGONAL])
        return np.append(shared, self.process(parameters).matrices[:, 0])

    def relabelled(self, tree: Tree, parameters: Floats) -> Floats:
        """Name the inner states so that free matrices are heaviest on their diagonals.

        The likelihood is the same under any names. They are fixed from the leaves upwards.
        """
        if not self._has_free_matrices:
            return parameters
        parameters = np.append(parameters[:SHARED], self._normalised(self.rows(parameters)))
        matrices = self.rows(parameters).reshape(-1, 4, 4)
        for node in tree.inner_nodes:
            children = list(tree.children[node])
            order = _ORDERS[matrices[children].sum(axis=0)[_ORDERS, range(4)].sum(axis=1).argmax()]
            matrices[children] = matrices[children][:, order]
            if node == tree.root:
                parameters[FREQUENCIES : FREQUENCIES + 4] = parameters[FREQUENCIES + order]
            else:
                matrices[node] = matrices[node][:, order]
        return parameters

    def lengths(self, tree: Tree, parameters: Floats) -> Floats:
        process = self.process(self.relabelled(tree, parameters))
        above = process.marginals(tree)[tree.parents[:-1]]
        if self._has_free_matrices:
            # The mean over both directions of -ln(det P)/4, among the sites that can vary.
            joints = above[:, 0, :, None] * process.matrices[:, 0]
            return paralinear(np.where(joints > 1e-12, joints, 0.0)) * process.roots[0].sum()
        generators, rates = self.generators(parameters)
        leaving = -np.einsum("c,eii->eci", rates, generators)
        if self.model.is_reversible:
            return np.einsum("eci,eci->e", above, leaving)

        from scipy.linalg import expm  # slow to import

        # A fifth state that only counts substitutions integrates their rate along the edge.
        counting = np.zeros((*leaving.shape[:2], 5, 5))
        counting[..., :4, :4] = rates[:, None, None] * generators[:, None]
        counting[..., :4, 4] = leaving
        return np.einsum("eci,eci->e", above, expm(counting)[..., :4, 4])

    def summary(self, parameters: Floats) -> Summary:
        frequencies = parameters[None, FREQUENCIES : FREQUENCIES + 4]
        is_gtr = self.model.exchangeabilities == "GTR"
        return Summary(
            frequencies / frequencies.sum(),
            parameters[None, EXCHANGES : EXCHANGES + 6] if is_gtr else None,
            parameters[[VARIANCE]],
            parameters[INVARIABLE : INVARIABLE + 4].sum(keepdims=True),
            np.ones(1),
        )
