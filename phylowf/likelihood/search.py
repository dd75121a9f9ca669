"""Tree search under any of the models, by NNI and SPR moves.

A search is a chain of passes. Each is a pure function of the one before, so that a search can be
kept and resumed between any two.
"""

from collections.abc import Callable, Iterator, Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np

from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit, continued, with_shared_values
from phylowf.likelihood.grafts import Grafts
from phylowf.likelihood.neighbourhood import Neighbourhood
from phylowf.likelihood.optimise.lbfgs import Stopping
from phylowf.likelihood.optimise.maximise import EVALUATE, QUICK
from phylowf.progress import Progress
from phylowf.seeds import generator
from phylowf.tree.constraints import Constraint
from phylowf.tree.moves import Move
from phylowf.tree.regions import Region
from phylowf.tree.search import improved
from phylowf.tree.tree import Tree

_CAREFUL = Stopping(policy.CAREFUL_TOLERANCE, policy.CAREFUL_STEPS)
START = QUICK._replace(slack=policy.START_SLACK)

# What each move gained when it was last tried, by the move and the place that it left.
Memory = dict[tuple[Move, int], float]
# Calls a function with the data and further arguments, or recalls its result; see `Runner.step`.
Step = Callable[..., Any]


class Rules(NamedTuple):
    """
    Attributes:
        is_careful: Also fit the trees whose local refits fall a little short, and fit finely.
        clear_loss: A move that once lost this much is not tried again.
        keeps_neighbours: Whether a pass also returns the local refits of the moves that it tried.
        ends: Trees at which other searches ended, and which this one need not search again.
    """

    is_careful: bool = False
    constraint: Constraint = Constraint()
    clear_loss: float = policy.CLEAR_LOSS
    keeps_neighbours: bool = False
    ends: tuple[Tree, ...] = ()


class SearchState(NamedTuple):
    """
    Attributes:
        earlier: The other trees that were fitted whole.
        searched: The tree whose moves the memory holds.
    """

    current: Fit
    earlier: tuple[Fit, ...] = ()
    memory: Memory = {}  # noqa: RUF012
    searched: Tree | None = None

    def ranking(self) -> list[Fit]:
        return sorted([self.current, *self.earlier], key=lambda fit: -fit.score)

    def forgetting(self) -> "SearchState":
        return SearchState(self.current, self.earlier)


class LikelihoodScorer:
    """Screens moves without refitting, then by local refits, and last by fitting the whole tree."""

    def __init__(self, data: Data, state: SearchState, rules: Rules) -> None:
        self.least_gain = policy.CAREFUL_LEAST_GAIN if rules.is_careful else policy.LEAST_GAIN
        self.fitted = {fit.tree: fit for fit in (*state.earlier, state.current)}
        self.memory, self.searched = dict(state.memory), state.searched
        self.neighbours: list[Fit] = []
        self._data, self._rules = data, rules

    _grafts: Grafts  # the moves of the last screen that were taken
    _local: Fit  # that of the move last given out

    def promising_moves(self, current: Fit) -> Iterator[Move]:
        count = policy.FEWEST_SPRS + len(current.tree.taxa) // 2
        moves = self.screen(current, count, policy.SEARCH_SLACK)
        promising = [fit for fit in self.neighbours if fit.score > current.score + self.least_gain]
        if self._rules.is_careful and not promising:
            most, reach = policy.NEAR_MISSES["general" if current.model.is_general else "other"]
            promising = [fit for fit in self.neighbours[:most] if fit.score > current.score - reach]
        self._grafts = Grafts(current, self._data)
        for fit in promising:
            self._local = fit
            yield moves[fit.tree]

    def screen(
        self, current: Fit, sprs: int, slack: float, for_every_split: bool = False
    ) -> dict[Tree, Move]:
        """The moves worth trying. Their local refits become `neighbours`, best first."""

        def is_hopeful(move: Move) -> bool:
            return self.memory.get(_attempt(move, current.tree), inf) > -self._rules.clear_loss

        are_rivals = for_every_split or self._rules.keeps_neighbours
        least = policy.LEAST_CHANCE_RIVAL if are_rivals else policy.LEAST_CHANCE_MOVE
        first = near = Neighbourhood(current, self._data, self.searched, least)
        if thinned := not for_every_split and self._data.seen_by(current.model).thinned:
            rough = continued(current.bare(), thinned, EVALUATE)
            first = Neighbourhood(rough, thinned, self.searched, policy.LEAST_CHANCE_MOVE)
        hopeful, self.searched = first.moves(sprs, is_hopeful, for_every_split), current.tree
        moves = {t: move for t, move in hopeful.items() if self._rules.constraint.allows(t)}
        if thinned:
            for fit in first.refitted(moves, policy.SEARCH_SLACK):
                if _is_hopeless(fit, rough, thinned):
                    self.memory[_attempt(moves.pop(fit.tree), current.tree)] = (
                        fit.score - rough.score
                    )
        self.neighbours = sorted(near.refitted(moves, slack), key=lambda fit: -fit.score)
        for fit in self.neighbours:
            self.memory[_attempt(moves[fit.tree], current.tree)] = fit.score - current.score
        return moves

    def rescore(self, tree: Tree, current: Fit) -> Fit | None:
        """A move that meets an earlier one of its screen waits for the next screen."""
        known, local, grafts = self.fitted.get(tree), self._local, self._grafts
        if (known and known.score <= current.score) or not self._rules.constraint.allows(tree):
            return None
        if local.score <= grafts.base.score + self.least_gain:  # a near miss
            return self.refitted(local) if current is grafts.base else None
        is_taken = grafts.add(local, Region.between(grafts.base.tree, local.tree), tree)
        return grafts.fit if is_taken else None

    def after_moves(self, fit: Fit) -> Fit:
        """Changes that do worse together than the best of them alone give way to that one."""
        if fit is not self._grafts.fit:
            return fit
        best = self._grafts.taken[0]
        if len(self._grafts.taken) > 1 and (together := self.refitted(fit)).score > best.score:
            return together
        return self.refitted(best)

    def refitted(self, fit: Fit) -> Fit:
        """Refit a whole tree. Its best fit is returned, or a search could go round for ever."""
        stopping = _CAREFUL if self._rules.is_careful else QUICK
        stopping = stopping._replace(slack=policy.WHOLE_SLACK * bool(fit.model.profiles))
        fit = with_shared_values(fit, self._grafts.base, self._data, stopping)
        if fit.tree not in self.fitted or fit.score > self.fitted[fit.tree].score:
            self.fitted[fit.tree] = fit
        return self.fitted[fit.tree]

    def state(self, current: Fit) -> SearchState:
        earlier = (fit.bare() for tree, fit in self.fitted.items() if tree != current.tree)
        return SearchState(current, (*earlier,), self.memory, self.searched)


def search_pass(
    data: Data, state: SearchState, rules: Rules
) -> tuple[SearchState, bool, list[Fit]]:
    """The state after one screen and its moves; whether any was taken; and the neighbours."""
    scorer = LikelihoodScorer(data, state, rules)
    moved = improved(state.current, scorer)
    has_moved = moved is not state.current
    # A local refit's score is approximate, so the whole fit may yet lose.
    ends = [scorer.after_moves(moved)] if has_moved else []
    current = max([state.current, *ends], key=lambda fit: fit.score)
    neighbours = scorer.neighbours if rules.keeps_neighbours else []
    return scorer.state(current), has_moved, [fit.without_history() for fit in neighbours]


def hill_climb(state: SearchState, rules: Rules, step: Step) -> tuple[SearchState, list[Fit]]:
    """Run passes until one takes no move. Returns the last state, and all passes' neighbours."""
    progress, neighbours, has_moved = Progress(), [], True
    while has_moved and state.current.tree not in rules.ends:
        progress("%s search: log-likelihood %.3f", state.current.model.name, state.current.score)
        state, has_moved, found = step(search_pass, state, rules)
        neighbours += found
    return state, neighbours


def plainly(data: Data) -> Step:
    """The `Step` that keeps nothing."""
    return lambda function, *arguments: function(data, *arguments)


def search_from(
    start: Fit, data: Data, step: Step | None = None, ends: Sequence[Tree] = ()
) -> list[Fit]:
    """Search by NNI and SPR from a fit of a binary tree, under its model.

    Args:
        ends: The search also stops at any of these trees.

    Returns:
        The quick fit of every tree at which the search paused, best first.
    """
    step, rules = step or plainly(data), Rules(ends=(*ends,))
    state = hill_climb(SearchState(start), rules, step)[0]
    # A move that lost early on may gain now. With profiles, only the careful search pays for that.
    if state.current.tree != start.tree and not start.model.profiles:
        state = hill_climb(state.forgetting(), rules, step)[0]
    return state.ranking()


def search_carefully(start: Fit, data: Data, seed: int, step: Step | None = None) -> list[Fit]:
    """Like `search_from`, but also try near misses, and other maxima on the tree in hand."""
    step, rules = step or plainly(data), Rules(is_careful=True)
    state = SearchState(start if start.is_full else step(_refitted_finely, start))
    while True:
        if start.model.is_general:
            state = state._replace(current=step(_restarted_by_branch, state.current, seed))
        before = state.current.tree
        state = hill_climb(state.forgetting(), rules, step)[0]
        if state.current.tree == before:
            return state.ranking()


def _is_hopeless(fit: Fit, current: Fit, thinned: Data) -> bool:
    """Whether it loses by more than the choice of the patterns could explain."""
    gains = fit.pattern_log_likelihoods(thinned) - current.pattern_log_likelihoods(thinned)
    # The commonest patterns are all there, whatever the choice.
    spread = np.linalg.norm(gains * np.minimum(thinned.weights, np.median(thinned.weights)))
    return bool(current.score - fit.score - policy.CLEAR_LOSS > policy.THINNED_Z * spread)


def _refitted_finely(data: Data, fit: Fit) -> Fit:
    return continued(fit, data, _CAREFUL)


def _attempt(move: Move, tree: Tree) -> tuple[Move, int]:
    if move.moved in tree.node_of:
        edge = tree.node_of[move.moved]
        node, away = int(tree.parents[edge]), edge
    else:
        node = tree.node_of[move.moved ^ tree.everything]
        away = int(tree.parents[node])
    return move, min(tree.side(node, other) for other in tree.neighbours(node) if other != away)


def _restarted_by_branch(data: Data, fit: Fit, seed: int) -> Fit:
    """A general model has local maxima in many places at once, so restart one branch at a time."""
    random = generator(seed, "shaken")
    for _ in range(policy.BRANCH_RESTARTS):
        grafts, found = Grafts(fit, data), Neighbourhood(fit, data).perturbed(random)
        for region, local in sorted(found, key=lambda pair: -pair[1].score):
            if local.score > fit.score + policy.CAREFUL_LEAST_GAIN:
                grafts.add(local, region, fit.tree)
        if grafts.taken:
            fit = max(fit, _refitted_finely(data, grafts.fit), key=lambda own: own.score)
    return fit
