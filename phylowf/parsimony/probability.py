"""Probability parsimony (Weng, Thomas and Mareels): ancestors are distributions over the states."""

from dataclasses import dataclass

import numpy as np

from phylowf.arrays import Floats, Integers
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.sankoff import Sankoff
from phylowf.parsimony.site_classes import SiteClasses
from phylowf.parsimony.site_trees import Solutions, bound_classes, solve_classes
from phylowf.tree.tree import Tree

_NO_VECTORS = np.empty((0, 0, 0))
_NEGLIGIBLE = 2e-8


@dataclass(frozen=True, eq=False)
class Scored:
    """A tree's length, and a bound that no choice of ancestors can beat."""

    tree: Tree
    length: float
    bound: float
    solutions: Solutions

    @property
    def score(self) -> float:
        return -self.length


class ProbabilityParsimony:
    """Lengths of unrooted trees under the statistical distance and its Jukes-Cantor correction.

    Args:
        unknown: `ignore` scores each site on the subtree of the taxa known there, so that missing
            data carries no signal. `uniform` makes an unknown state the uniform vector.
    """

    def __init__(self, characters: Characters, unknown: str = "ignore") -> None:
        self.characters, self.unknown = characters, unknown
        self.classes = SiteClasses.of(characters, unknown)
        self.saturation = 1 - 1 / len(characters.states)

    def jc(self, tree: Tree) -> Scored:
        """The JC length. It is infinite where a node has every state on a leaf of its own."""
        return self.solved(tree, np.flatnonzero(self.classes.states), self.saturation)

    def stat(self, tree: Tree) -> float:
        """The length under the statistical distance, which without ambiguity is Fitch's."""
        classes = self.classes
        ambiguous = ((classes.vectors > 0).sum(axis=2) > 1).any(axis=1) & (classes.states > 0)
        plain = (~ambiguous & (classes.states > 0))[classes.of_pattern]
        counts = Sankoff.unweighted(self.characters).pattern_lengths(tree)
        rest = self.solved(tree, np.flatnonzero(ambiguous), np.inf).length
        return round(float(counts @ (self.characters.patterns.weights * plain)) + rest, 6)

    def solved(
        self, tree: Tree, chosen: Integers, saturation: float, vectors: Floats = _NO_VECTORS
    ) -> Scored:
        """Solve some classes, taking the others' lengths to be zero."""
        count = len(self.classes.weights)
        blank = np.zeros_like(self.classes.vectors), np.zeros((count, tree.root), np.float32)
        solutions = Solutions(np.zeros(count), np.zeros(count), *blank)
        solve_classes(self.classes, tree.parents, saturation, chosen, np.inf, solutions, vectors)
        return self._scored(tree, solutions)

    def jc_if_shorter(self, tree: Tree, near: Scored, than: float) -> Scored | None:
        """The JC length of a tree that resembles one already solved, or None if it is no shorter.

        The old optimum's flows bound each class on the new tree. Where that bound equals the old
        length, and the edges that the new tree lacks had no length, the old optimum still is one.
        """
        old, weights = near.solutions, self.classes.weights
        bounds = np.zeros(len(weights))
        bound_classes(self.classes, tree.parents, self.saturation, old.flows, bounds)
        sources = np.array([near.tree.node_of.get(clade, -1) for clade in tree.clades[:-1]])
        lost = np.setdiff1d(near.tree.edges, sources)
        stretched = old.distances[:, lost].sum(axis=1)
        unsettled = np.flatnonzero((stretched > _NEGLIGIBLE) | (bounds < old.bounds - _NEGLIGIBLE))
        # Solve first where the bound is likely to be furthest below the length.
        slack = (old.lengths - bounds + stretched)[unsettled] * weights[unsettled]
        chosen = unsettled[np.argsort(-slack, kind="stable")]

        distances = np.ascontiguousarray(old.distances[:, sources] * (sources >= 0))
        new = Solutions(old.lengths.copy(), bounds, old.flows.copy(), distances)
        room = than - float(bounds @ weights)
        if not solve_classes(
            self.classes, tree.parents, self.saturation, chosen, room, new, _NO_VECTORS
        ):
            return None
        scored = self._scored(tree, new)
        return scored if scored.length < than else None

    def _scored(self, tree: Tree, solutions: Solutions) -> Scored:
        weights = self.classes.weights
        return Scored(
            tree, float(solutions.lengths @ weights), float(solutions.bounds @ weights), solutions
        )
