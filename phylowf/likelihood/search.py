"""Tree search under any of the models, through the shared driver."""

from collections.abc import Callable, Iterator
from math import inf

from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit, continued
from phylowf.likelihood.grafts import Grafts
from phylowf.likelihood.models.fitter import QUICK
from phylowf.likelihood.neighbourhood import Neighbourhood
from phylowf.likelihood.optimise.quasi_newton import Effort
from phylowf.progress import Progress
from phylowf.seeds import generator
from phylowf.tree.constraints import Constraint
from phylowf.tree.moves import Move
from phylowf.tree.regions import Region
from phylowf.tree.search import climb
from phylowf.tree.tree import Tree

_CAREFUL = Effort(tolerance=2e-4, most_steps=1000)
# What refitting the rest of the tree may add to a local refit, and how many such trees to try.
_NEAR_MISS, _GENERAL_NEAR_MISS = 4.0, 12.0
_MOST_NEAR_MISSES, _MOST_GENERAL_NEAR_MISSES = 6, 24
_SHAKES = 4  # of each edge
_SLACK = 0.2  # only the sign of a gain matters to a search

# What each move gained when it was last tried, by the move and the place that it left.
Memory = dict[tuple[Move, int], float]


class LikelihoodScorer:
    """Screens moves without refitting, then by local refits, and last by fitting the whole tree.

    Args:
        is_careful: Also fit the trees whose local refits fall a little short, and fit finely.
        memory: Of earlier searches. A move that lost `clear_loss` or more is not tried again.
        searched: The tree whose moves the memory holds.
        witness: Is shown every fit that is made.
    """

    def __init__(
        self,
        data: Data,
        is_careful: bool = False,
        constraint: Constraint | None = None,
        memory: Memory | None = None,
        searched: Tree | None = None,
        clear_loss: float = 3.0,
        witness: Callable[[Fit], object] | None = None,
    ) -> None:
        self.fitted: dict[Tree, Fit] = {}
        self.least_gain = 0.01 if is_careful else 0.05
        self._data, self._is_careful, self._progress = data, is_careful, Progress()
        self._constraint, self._witness = constraint or Constraint(), witness
        self._memory: Memory = {} if memory is None else memory
        self._searched, self._clear_loss = searched, clear_loss

    _grafts: Grafts  # the moves of the last screen that were taken
    _local: Fit  # that of the move last given out

    def promising_moves(self, current: Fit) -> Iterator[Move]:
        self._progress("%s search: log-likelihood %.3f", current.model.name, current.score)
        moves, fits = self.screen(current, 10 + len(current.tree.taxa) // 2, _SLACK)
        promising = [fit for fit in fits if fit.score > current.score + self.least_gain]
        if self._is_careful and not promising:
            is_general = current.model.is_general
            reach = _GENERAL_NEAR_MISS if is_general else _NEAR_MISS
            nearest = fits[: _MOST_GENERAL_NEAR_MISSES if is_general else _MOST_NEAR_MISSES]
            promising = [fit for fit in nearest if fit.score > current.score - reach]
        self._grafts = Grafts(current, self._data)
        for fit in promising:
            self._local = fit
            yield moves[fit.tree]

    def screen(
        self, current: Fit, regrafts: int, slack: float
    ) -> tuple[dict[Tree, Move], list[Fit]]:
        """The moves worth trying, and their local refits, best first."""

        def is_hopeful(move: Move) -> bool:
            return self._memory.get(_attempt(move, current.tree), inf) > -self._clear_loss

        near, self._searched = Neighbourhood(current, self._data, self._searched), current.tree
        hopeful = near.moves(regrafts, is_hopeful)
        moves = {tree: move for tree, move in hopeful.items() if self._constraint.allows(tree)}
        fits = sorted(near.refitted(moves, slack), key=lambda fit: -fit.score)
        for fit in fits:
            self._memory[_attempt(moves[fit.tree], current.tree)] = fit.score - current.score
            self._show(fit)
        return moves, fits

    def rescore(self, tree: Tree, current: Fit) -> Fit | None:
        """A move that meets an earlier one of its screen waits for the next screen."""
        known, local, grafts = self.fitted.get(tree), self._local, self._grafts
        if (known and known.score <= current.score) or not self._constraint.allows(tree):
            return None
        if local.score <= grafts.base.score + self.least_gain:  # a near miss
            return self.settled(local) if current is grafts.base else None
        return (
            grafts.fit
            if grafts.add(local, Region.between(grafts.base.tree, local.tree), tree)
            else None
        )

    def _after_moves(self, fit: Fit) -> Fit:
        """Changes that do worse together than the best of them alone give way to that one."""
        if fit is not self._grafts.fit:
            return fit
        best = self._grafts.taken[0]
        if len(self._grafts.taken) > 1 and (together := self.settled(fit)).score > best.score:
            return together
        return self.settled(best)

    def settled(self, fit: Fit) -> Fit:
        """Refit the whole tree from where a local refit ended."""
        if fit.is_full or self.fitted.get(fit.tree) is fit:
            return fit
        return self.record(continued(fit, self._data, _CAREFUL if self._is_careful else QUICK))

    def record(self, fit: Fit) -> Fit:
        """Returns its tree's best fit, or a search could go round among worse ones for ever."""
        if fit.tree not in self.fitted or fit.score > self.fitted[fit.tree].score:
            self.fitted[fit.tree] = self._show(fit)
        return self.fitted[fit.tree]

    def _show(self, fit: Fit) -> Fit:
        if self._witness:
            self._witness(fit)
        return fit

    def climb(self, start: Fit) -> Fit:
        return climb(self.record(start), self, self._after_moves)

    def forget(self) -> None:
        self._memory.clear()
        self._searched = None

    def ranking(self) -> list[Fit]:
        return sorted(self.fitted.values(), key=lambda fit: -fit.score)


def search_from(start: Fit, data: Data) -> list[Fit]:
    """Climb by NNI and SPR from a fit of a binary tree, under its model.

    Returns:
        The quick fit of every tree at which the search paused, best first.
    """
    scorer = LikelihoodScorer(data)
    end = scorer.climb(start)
    if end is not start:  # a move that lost early on may gain now
        scorer.forget()
        scorer.climb(end)
    return scorer.ranking()


def search_carefully(start: Fit, data: Data, seed: int) -> list[Fit]:
    """Like `search_from`, but also try near misses, and other maxima on the tree in hand."""
    scorer = LikelihoodScorer(data, is_careful=True)
    current = scorer.settled(start)
    while True:
        shaken = _shaken_throughout(current, scorer, data, seed)
        scorer.forget()
        current = scorer.climb(shaken)
        if current is shaken:
            return scorer.ranking()


def _attempt(move: Move, tree: Tree) -> tuple[Move, int]:
    if move.moved in tree.node_of:
        edge = tree.node_of[move.moved]
        node, away = int(tree.parents[edge]), edge
    else:
        node = tree.node_of[move.moved ^ tree.everything]
        away = int(tree.parents[node])
    return move, min(tree.side(node, other) for other in tree.neighbours(node) if other != away)


def _shaken_throughout(fit: Fit, scorer: LikelihoodScorer, data: Data, seed: int) -> Fit:
    """A large tree has local maxima in many places at once, so restart one edge at a time."""
    if not fit.model.is_general:
        return fit
    random = generator(seed, "shaken")
    for _ in range(_SHAKES):
        grafts, found = Grafts(fit, data), Neighbourhood(fit, data).shaken(random)
        for region, local in sorted(found, key=lambda pair: -pair[1].score):
            if local.score > fit.score + scorer.least_gain:
                grafts.add(local, region, fit.tree)
        if grafts.taken:
            fit = max(fit, scorer.settled(grafts.fit), key=lambda own: own.score)
    return fit
