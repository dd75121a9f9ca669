"""What climbs have learnt of a likelihood's curvature, which neighbouring trees mostly share."""

from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats
from phylowf.tree.tree import Tree

MOST_SECANTS = 150


class _Lesson(NamedTuple):
    """One climb's `quasi_newton.secants`, on a tree with these clades."""

    clades: tuple[int, ...]
    secants: Floats


class Curvature:
    """The fits that descend from one start share one of these, and each adds to it."""

    def __init__(self) -> None:
        self.lessons: list[_Lesson] = []

    def note(self, tree: Tree, secants: Floats) -> None:
        if len(secants):
            self.lessons.append(_Lesson(tree.clades, secants))
        while sum(len(lesson.secants) for lesson in self.lessons[1:]) >= MOST_SECANTS:
            del self.lessons[0]

    def secants_for(self, tree: Tree, shared: int, width: int) -> Floats:
        """With zeros for the edges that a lesson's tree lacks.

        Args:
            shared, width: How many parameters come before the rows, and how many each row has.
        """
        found = [np.empty((0, 2, shared + width * len(tree.clades)))]
        for clades, secants in self.lessons:
            node_of = {clade: node for node, clade in enumerate(clades)}
            nodes = np.array([node_of.get(clade, -1) for clade in tree.clades]).repeat(width)
            places = shared + width * nodes + np.arange(len(nodes)) % width
            by_rows = secants[:, :, places] * (nodes >= 0)
            found.append(np.concatenate([secants[:, :, :shared], by_rows], axis=2))
        return np.concatenate(found)[-MOST_SECANTS:]
