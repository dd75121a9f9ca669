"""What climbs have learnt of a likelihood's curvature, which neighbouring trees mostly share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood.optimise.quasi_newton import (
    MEMORY,
    Climb,
    Effort,
    advance,
    begin,
    new_climb,
    recall,
    revive,
    secants,
)
from phylowf.tree.tree import Tree

_MOST_SECANTS, _MOST_VALUES = 150, 200_000


class _Lesson(NamedTuple):
    """One climb's `quasi_newton.secants`, on a tree with these clades."""

    clades: tuple[int, ...]
    secants: Floats


class Curvature:
    """The fits that descend from one start share one of these, and each adds to it."""

    def __init__(self) -> None:
        self.lessons: list[_Lesson] = []

    def climbed(
        self,
        evaluate: Callable[[Floats], tuple[float, Floats]],
        tree: Tree,
        shared: int,
        start: Floats,
        limits: tuple[Floats, Floats],
        effort: Effort,
    ) -> Climb:
        """
        Args:
            evaluate: Gives the value and the slopes.
            shared: How many parameters come before the rows of the edges, or of all nodes.
            limits: The exposures and the ceilings.
        """
        memory = int(np.clip(_MOST_VALUES // len(start), MEMORY, _MOST_SECANTS))
        climb = new_climb(start.copy(), *limits, memory)
        value, climb.slopes[:] = evaluate(climb.parameters)
        if revive(climb):
            value, climb.slopes[:] = evaluate(climb.parameters)
        begin(climb)
        recall(climb, self._secants_for(tree, shared, len(start)))
        while advance(climb, value, effort):
            value, climb.slopes[:] = evaluate(climb.parameters)
        if len(learnt := secants(climb)):
            self.lessons.append(_Lesson(tree.clades, learnt))
        while sum(len(lesson.secants) for lesson in self.lessons[1:]) >= memory:
            del self.lessons[0]
        return climb

    def _secants_for(self, tree: Tree, shared: int, size: int) -> Floats:
        """With zeros for the edges that a lesson's tree lacks."""
        has_root_row = (size - shared) % tree.root > 0
        own = tree.clades[: tree.root + has_root_row]
        width, found = (size - shared) // len(own), [np.empty((0, 2, size))]
        for clades, known in self.lessons:
            node_of = {clade: node for node, clade in enumerate(clades)}
            nodes = np.array([node_of.get(clade, -1) for clade in own]).repeat(width)
            places = shared + width * nodes + np.arange(len(nodes)) % width
            by_rows = known[:, :, places] * (nodes >= 0)
            found.append(np.concatenate([known[:, :, :shared], by_rows], axis=2))
        return np.concatenate(found)
