"""The best trees without a split, and with one, from anywhere in tree space."""

from collections.abc import Collection

from phylowf.likelihood.fit import Fit, fit_like
from phylowf.likelihood.inference.contenders import Contenders
from phylowf.likelihood.inference.standings import Standing, standings, strongest_rivals
from phylowf.likelihood.models import Model
from phylowf.likelihood.models.fitter import QUICK
from phylowf.likelihood.search import LikelihoodScorer, Memory
from phylowf.progress import reported
from phylowf.tree.constraints import Constraint, forced
from phylowf.tree.tree import Tree

# In standard deviations behind the best. A hopeless tree wins no bootstrap replicate, a contested
# split might fall to a better rival, and a rival near the critical value decides a clade's status.
HOPELESS, _CONTESTED, _CRITICAL = 5.0, 4.0, 2.0
_MOST_CLIMBS = 24
_MOST_RIVALS, _MOST_OTHERS = 60, 10  # that are fitted fully
_SLACK = 0.04


class Rivals:
    """Gathers, among the contenders, the trees that test one model's best.

    Args:
        is_judged: Whether the clades' verdicts rest on this model. Otherwise only the nearest
            rivals are fitted fully, and no search goes on from them.
    """

    def __init__(self, contenders: Contenders, model: Model, is_judged: bool = True) -> None:
        self._contenders, self._model = contenders, model
        self._may_climb = is_judged and contenders.fixed is None
        self._most_rivals = _MOST_RIVALS if is_judged else _MOST_OTHERS
        self._memory: Memory = {}
        self._centre: Tree | None = None
        self._searched: set[Constraint] = set()
        self._climbed_from: set[Tree] = set()

    @property
    def best(self) -> Fit:
        return self._contenders.best(self._model)

    @property
    def is_gathered(self) -> bool:
        return self._centre == self.best.tree or not self.best.tree.is_resolved

    def gather(self) -> None:
        """Go on until the best tree has withstood its own rivals."""
        while not self.is_gathered:
            best = self._contenders.fit(self._model, self.best.tree)
            self._centre = best.tree
            self._memory.clear()
            self._scorer(Constraint()).screen(best, 2 * best.tree.root, _SLACK)
            if self._may_climb and self.best.tree == self._centre:
                self._climb_from_rivals()
            self._forget_the_hopeless()
            self._fit_rivals()

    def best_having(self, splits: Collection[int], may_climb: bool = True) -> Fit:
        """The full fit of the best tree that has all of these compatible splits."""
        constraint = Constraint.having(*splits)
        if constraint not in self._searched and not constraint.allows(self.best.tree):
            self._searched.add(constraint)
            known = self._best_under(constraint)
            # Nothing nearer than one interchange could be found.
            if known is None or len(known.tree.splits - self.best.tree.splits) > 1:
                starts = list(dict.fromkeys(forced(self.best.tree, splits)))
                for tree in starts if may_climb else starts[:1]:
                    if self._contenders.known(self._model, tree) is None:
                        self._contenders.keep(
                            fit_like(self.best, self._contenders.data, tree, QUICK)
                        )
                start = self._best_under(constraint)
                if may_climb and start is not None:
                    scorer = self._scorer(constraint)
                    scorer.climb(scorer.settled(start))
        return self._fully_fitted(constraint)

    def best_lacking(self, split: int) -> Fit:
        """The full fit of the best tree without a split of the best tree."""
        constraint = Constraint.lacking(split)
        start = self._best_under(constraint)
        if (
            self._may_climb
            and start
            and constraint not in self._searched
            and start is not self.best
        ):
            self._climb(split, start)
        return self._fully_fitted(constraint)

    def _best_under(self, constraint: Constraint) -> Fit | None:
        if constraint.allows(self.best.tree):
            return self.best
        fits = self._contenders.ranking(self._model)
        return next((f for f in fits if constraint.allows(f.tree) and f.tree.is_resolved), None)

    def _fully_fitted(self, constraint: Constraint) -> Fit:
        while True:
            fit = self._best_under(constraint)
            assert fit is not None
            if fit.is_full:
                return fit
            self._contenders.fit(self._model, fit.tree)

    def _scorer(self, constraint: Constraint) -> LikelihoodScorer:
        # Away from the rival's own changes, the tree's neighbours are those of the best tree.
        return LikelihoodScorer(
            self._contenders.data,
            constraint=constraint,
            memory=self._memory,
            searched=self._centre if self._memory else None,
            clear_loss=-0.05,
            witness=self._contenders.keep,
        )

    def _climb(self, split: int, start: Fit) -> None:
        self._searched.add(Constraint.lacking(split))
        self._climbed_from.add(start.tree)
        scorer = self._scorer(Constraint.lacking(split))
        scorer.climb(scorer.settled(start))

    def _climb_from_rivals(self) -> None:
        rivals = strongest_rivals(standings(self._contenders, self._model))
        contested = [
            split
            for split, rival in sorted(rivals.items(), key=lambda item: _doubt(item[1]))
            if rival.z < _CONTESTED and Constraint.lacking(split) not in self._searched
        ]
        left = max(_MOST_CLIMBS - len(self._climbed_from), 0)
        for split in reported(contested[:left], f"{self._model.name} clades searched for rivals"):
            start = self._best_under(Constraint.lacking(split))
            if self.best.tree != self._centre:
                return
            if start is not None and start.tree not in self._climbed_from:
                self._climb(split, start)

    def _forget_the_hopeless(self) -> None:
        ranked = standings(self._contenders, self._model)
        needed = {standing.fit for standing in strongest_rivals(ranked).values()}
        hopeless = (s.fit for s in ranked if s.z > HOPELESS and not s.fit.is_full)
        self._contenders.forget(fit for fit in hopeless if fit not in needed)

    def _fit_rivals(self) -> None:
        ranked = standings(self._contenders, self._model)
        strongest = sorted(strongest_rivals(ranked).values(), key=_doubt)
        rivals = dict.fromkeys(s.fit.tree for s in strongest if s.z < _CONTESTED)
        others = [s.fit.tree for s in ranked if s.z < _CRITICAL and s.fit.tree not in rivals]
        trees = [*list(rivals)[: self._most_rivals], *others[:_MOST_OTHERS]]
        for tree in reported(trees, f"{self._model.name} rivals fitted"):
            if self.best.tree != self._centre:
                return
            self._contenders.fit(self._model, tree)


def _doubt(rival: Standing) -> float:
    """Least for the rivals whose exact scores matter most."""
    return abs(rival.z - _CRITICAL)
