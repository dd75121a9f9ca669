"""The one search driver. What a tree is worth, and which moves are worth trying, is a scorer's."""

from collections.abc import Iterable
from typing import Generic, Protocol, TypeVar

from phylowf.tree.moves import Move
from phylowf.tree.tree import Tree


class Scored(Protocol):
    """A tree with its score, and with whatever else helps to score its neighbours."""

    @property
    def tree(self) -> Tree: ...

    @property
    def score(self) -> float:
        """Higher is better."""


Result = TypeVar("Result", bound=Scored)


class Scorer(Protocol, Generic[Result]):
    least_gain: float  # smaller gains are ties

    def promising_moves(self, current: Result) -> Iterable[Move]:
        """The moves that a cheap screen cannot rule out, best first."""

    def rescore(self, tree: Tree, current: Result) -> Result | None:
        """Score a tree that is one move from `current`; None if it proves to be no better."""


def climb(start: Result, scorer: Scorer[Result]) -> Result:
    """Move uphill until no promising move gains."""
    while (moved := improved(start, scorer)) is not start:
        start = moved
    return start


def improved(start: Result, scorer: Scorer[Result]) -> Result:
    """Take the moves of one screen: after each gain, the rest are tried on the new tree."""
    current, tried = start, {start.tree}
    for move in scorer.promising_moves(start):
        tree = move.applied_to(current.tree)
        if tree is None or tree in tried:
            continue
        tried.add(tree)
        result = scorer.rescore(tree, current)
        if result is not None and result.score > current.score + scorer.least_gain:
            current = result
    return current
