"""The shortest tree under the JC probability length."""

from collections.abc import Iterable, Sequence

import numpy as np

from phylowf.parsimony.fitch import Bits
from phylowf.parsimony.fitch_search import FitchScorer
from phylowf.parsimony.probability import ProbabilityParsimony, Scored
from phylowf.progress import Progress
from phylowf.tree.enumeration import all_topologies
from phylowf.tree.moves import Move, nni_neighbours
from phylowf.tree.regions import near_changes
from phylowf.tree.search import climb
from phylowf.tree.tree import Tree

MOST_TAXA_EXHAUSTED = 7
_LEAST_GAIN = 1e-5  # a hundred times the solver's own error on a site
_MOST_REGRAFTS = 60
_MOST_TAXA_RETRIED = 60


class _ProbabilityScorer:
    """Tries every interchange, and the regrafts that Fitch's count puts first.

    A move that failed is not tried again until `forget` is called.
    """

    least_gain = _LEAST_GAIN

    def __init__(self, parsimony: ProbabilityParsimony) -> None:
        self._parsimony, self._progress = parsimony, Progress()
        self._fitch = FitchScorer(Bits.of(parsimony.characters), "spr")
        self._failed: set[frozenset[int]] = set()

    def forget(self, tree: Tree, earlier: Tree) -> None:
        """In a large tree, only the moves near what has changed."""
        near = {tree.split(int(edge)) for edge in np.flatnonzero(near_changes(tree, earlier))}
        is_large = len(tree.taxa) > _MOST_TAXA_RETRIED
        self._failed = {change for change in self._failed if is_large and near.isdisjoint(change)}

    def promising_moves(self, current: Scored) -> Iterable[Move]:
        interchanges = [move for move, _ in nni_neighbours(current.tree)]
        return [*interchanges, *self._fitch.best_moves(current.tree, _MOST_REGRAFTS)]

    def rescore(self, tree: Tree, current: Scored) -> Scored | None:
        self._progress("search: JC length %.4f", current.length)
        change = tree.splits ^ current.tree.splits
        if change in self._failed:
            return None
        self._failed.add(change)
        return self._parsimony.jc_if_shorter(tree, current, current.length - _LEAST_GAIN)


def probability_search(parsimony: ProbabilityParsimony, starts: Sequence[Scored]) -> Scored:
    """Try every tree if there are few; otherwise climb from the best of some binary trees."""
    best = min(starts, key=lambda start: start.length)
    if len(best.tree.taxa) <= MOST_TAXA_EXHAUSTED:
        for tree in all_topologies(best.tree.taxa):
            best = parsimony.jc_if_shorter(tree, best, best.length - _LEAST_GAIN) or best
    else:
        scorer = _ProbabilityScorer(parsimony)
        while (reached := climb(best, scorer)) is not best:
            scorer.forget(reached.tree, best.tree)
            best = reached
    return parsimony.jc(best.tree)
