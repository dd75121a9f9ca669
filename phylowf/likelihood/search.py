"""Tree search under any of the models, through the shared driver."""

from collections.abc import Iterable
from itertools import islice

from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit, fit_from
from phylowf.likelihood.maximise import Effort
from phylowf.likelihood.neighbourhood import Neighbourhood
from phylowf.progress import Progress
from phylowf.seeds import generator
from phylowf.tree.moves import Move, nni_neighbours
from phylowf.tree.search import climb
from phylowf.tree.tree import Tree

QUICK = Effort(tolerance=0.05, most_steps=300)
_CAREFUL = Effort(tolerance=2e-4, most_steps=1000)
_REGRAFT_RADIUS = 7
_MOST_LAZY_LOSS = 40.0  # refitting seldom makes up for more
# What refitting the rest of the tree may add to a local refit, by whether the model is reversible.
_NEAR_MISS = {True: 4.0, False: 12.0}
_MOST_NEAR_MISSES = 24


class LikelihoodScorer:
    """Screens moves without refitting, then by local refits, and last by fitting the whole tree.

    Args:
        near_miss: Also fit the trees whose local refits fall this much short, and fit finely.
    """

    def __init__(self, data: Data, near_miss: float = 0.0) -> None:
        self.fitted: dict[Tree, Fit] = {}
        self.least_gain = 1e-3 if near_miss else 0.05
        self._data, self._progress = data, Progress()
        self._least_local_gain = -near_miss if near_miss else self.least_gain
        self._effort = _CAREFUL if near_miss else QUICK
        self._near: Neighbourhood | None = None

    def promising_moves(self, current: Fit) -> Iterable[Move]:
        self._progress("%s search: log-likelihood %.3f", current.model.name, current.score)
        near = self.neighbourhood(current)
        neighbours = {tree: move for move, tree in nni_neighbours(current.tree)}
        regrafts = sorted(near.regrafts(_REGRAFT_RADIUS), reverse=True)
        for gain, move in islice(regrafts, 10 + len(current.tree.taxa) // 2):
            if gain > -_MOST_LAZY_LOSS and (tree := move.applied_to(current.tree)):
                neighbours.setdefault(tree, move)
        gains = [(near.refitted(t).score - current.score, move) for t, move in neighbours.items()]
        gains.sort(reverse=True)
        sure = sum(gain > self.least_gain for gain, _ in gains)
        return [m for gain, m in gains[: sure + _MOST_NEAR_MISSES] if gain > self._least_local_gain]

    def rescore(self, tree: Tree, current: Fit) -> Fit | None:
        local = self.neighbourhood(current).refitted(tree)
        if local.score - current.score <= self._least_local_gain:
            return None
        return self.record(self.continued(local))

    def continued(self, fit: Fit) -> Fit:
        """Refit the whole tree from where a local refit ended."""
        starts = [estimate.parameters for estimate in fit.estimates]
        return fit_from(fit.model, self._data, fit.tree, starts, self._effort)

    def record(self, fit: Fit) -> Fit:
        if fit.tree not in self.fitted or fit.score > self.fitted[fit.tree].score:
            self.fitted[fit.tree] = fit
        return fit

    def neighbourhood(self, fit: Fit) -> Neighbourhood:
        if self._near is None or self._near.fit is not fit:
            self._near = None  # free the old one first: each is large
            self._near = Neighbourhood(fit, self._data)
        return self._near


def search_from(start: Fit, data: Data) -> list[Fit]:
    """Climb by NNI and SPR. Returns every tree that was fitted on the way, best first."""
    scorer = LikelihoodScorer(data)
    climb(scorer.record(start), scorer)
    return sorted(scorer.fitted.values(), key=lambda fit: -fit.score)


def search_carefully(start: Fit, data: Data, seed: int) -> list[Fit]:
    """Like `search_from`, but also try near misses, and other maxima on the tree in hand."""
    scorer = LikelihoodScorer(data, _NEAR_MISS[start.model.is_reversible])
    current = scorer.record(scorer.continued(start))
    while True:
        shaken = scorer.record(_shaken_throughout(current, scorer, seed))
        current = climb(shaken, scorer)
        if current is shaken:
            return sorted(scorer.fitted.values(), key=lambda fit: -fit.score)


def _shaken_throughout(fit: Fit, scorer: LikelihoodScorer, seed: int) -> Fit:
    """A large tree has local maxima in many places at once, so restart one edge at a time."""
    if fit.model.is_reversible:
        return fit
    random = generator(seed, "shaken")
    for edge in [*fit.tree.inner_nodes[:-1]] * 4:
        local = scorer.neighbourhood(fit).shaken(edge, random)
        if local.score > fit.score + scorer.least_gain:
            fit = scorer.continued(local)
    return fit
