"""The trees that could matter, fitted as well as we can under each model."""

from collections.abc import Iterable, Sequence
from itertools import permutations
from weakref import WeakKeyDictionary

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood.data import Data
from phylowf.likelihood.explore import Exploration, Ranked
from phylowf.likelihood.fit import (
    Fit,
    finished,
    fit_like,
    fit_nesting,
    fit_tree,
    with_shared_values,
    with_starts,
)
from phylowf.likelihood.inference.resampling import TIE
from phylowf.likelihood.models import Model
from phylowf.likelihood.models.nucleotide.layout import CLASS_COUNTS
from phylowf.likelihood.screen import WINDOW
from phylowf.likelihood.search import search_carefully
from phylowf.progress import reported
from phylowf.threads import in_parallel
from phylowf.tree.moves import nni_neighbours
from phylowf.tree.tree import Tree

_FEWEST, _MOST = 10, 300
# Maxima abound where a general model has few sites for each parameter.
_MOST_STARTS, _MOST_STARTS_IF_SHORT, _FEW_SITES = 32, 192, 4
# Starts are shared out by cost: patterns times classes times edges. This is the best tree's share.
_EFFORT = 600_000
_PROFILE_STARTS = 4  # where the profiles are estimated
_MOST_ISLANDS = 4


class Contenders:
    """The best fit known of each tree under each model. The first of `models` is the usual one.

    Threads may work on different models at once, but the general one reads the usual one's fits.

    Args:
        fixed: A tree that counts as every model's best, whatever it scores.
    """

    def __init__(
        self, data: Data, models: Sequence[Model], seed: int, fixed: Tree | None = None
    ) -> None:
        self.data, self.models, self.seed, self.fixed = data, models, seed, fixed
        self._fits: dict[Model, dict[Tree, Fit]] = {model: {} for model in models}
        self._leaders: dict[Model, Tree] = {}
        self._exchanged: list[Tree] = []
        self._scores: WeakKeyDictionary[Fit, Floats] = WeakKeyDictionary()

    @classmethod
    def of(
        cls,
        data: Data,
        models: Sequence[Model],
        exploration: Exploration,
        seed: int,
        fixed: Tree | None = None,
    ) -> "Contenders":
        """Take each model that was explored to its best tree."""
        contenders = cls(data, models, seed, fixed)
        if fixed is not None:
            for model in models:
                contenders.fit(model, fixed)
        elif exploration.ends:
            contenders.continue_searches(models, exploration.ends)
        else:
            contenders._refit_leaders(exploration.ranked)
        return contenders

    def best(self, model: Model) -> Fit:
        """A tree must gain more than a tie to take the lead."""
        return self._fits[model][self.fixed or self._leaders[model]]

    def ranking(self, model: Model) -> list[Fit]:
        """Best first. Among equals, full fits and resolved trees lead."""
        return sorted(
            self._fits.get(model, {}).values(),
            key=lambda fit: (
                fit.tree != self._leaders[model],
                -round(fit.score, 5),
                not fit.is_full,
                -fit.tree.root,
                fit.tree.clades,
            ),
        )

    def known(self, model: Model, tree: Tree) -> Fit | None:
        return self._fits.get(model, {}).get(tree)

    def pattern_scores(self, fit: Fit) -> Floats:
        if fit not in self._scores:
            scores = fit.pattern_scores(self.data)
            self._scores[fit] = scores if fit.is_full else scores.astype(np.float32)
        return self._scores[fit]

    def keep(self, fit: Fit) -> Fit:
        """Take note of a fit, and return the best of its tree."""
        known = self.known(fit.model, fit.tree)
        if known is not None and known.is_full:
            if fit.score < known.score + (1e-6 if fit.is_full else TIE):
                return known
            fit = known.best_with(finished(fit, self.data))
        elif known is not None and known.score > fit.score and not fit.is_full:
            return known
        return self._store(fit)

    def _store(self, fit: Fit) -> Fit:
        fits = self._fits.setdefault(fit.model, {})
        fits[fit.tree], leader = fit, self._leaders.setdefault(fit.model, fit.tree)
        # The leader's full fit may fall short of its quick one.
        challenger = max(fits.values(), key=lambda f: f.score) if fit.tree == leader else fit
        if challenger.score > fits[leader].score + TIE:
            self._leaders[fit.model] = challenger.tree
            if fit.model.refits_profiles and challenger.is_full:
                # It may owe its lead to better profiles, which would serve the other tree too.
                self.keep(with_shared_values(fits[leader], challenger, self.data))
        return fits[fit.tree]

    def forget(self, fits: Iterable[Fit]) -> None:
        for fit in fits:
            del self._fits[fit.model][fit.tree]

    def fit(self, model: Model, tree: Tree, rank: int = 0) -> Fit:
        """A tree's full fit. A general model gets more starts the higher the tree ranks."""
        known = self.known(model, tree)
        if model.is_general:
            return self._store(self._general_fit(model, tree, known, rank))
        if known is not None and known.is_full:
            return known
        if model not in self._leaders:
            if model == model.usual:
                return self._store(fit_tree(model, self.data, tree))
            return self._store(fit_nesting(model, self.data, self.fit(model.usual, tree)))
        # From the best tree's maximum, so that the two differ by their topologies alone.
        leader = self._fits[model][self._leaders[model]]
        if known is None:
            return self._store(fit_like(leader, self.data, tree))
        return self._store(with_shared_values(known, leader, self.data))

    def _general_fit(self, model: Model, tree: Tree, fit: Fit | None, rank: int) -> Fit:
        data, plain = self.data, self.data.unstratified
        cost = len(data.weights) * CLASS_COUNTS[model.rates] * tree.root
        if fit is None or not fit.is_full:
            null = self.known(model.usual, tree) if plain is data else None
            null = null or fit_tree(model.usual, plain, tree)
            fit = finished(fit, data) if fit else None
            # On large data a mere neighbour of the best tree keeps to that tree's maximum.
            is_minor = cost > _EFFORT and tree not in (self._leaders.get(model), *self._exchanged)
            if fit is None or fit.score < null.score or not is_minor:
                fit = fit_nesting(model, plain, null).best_with(fit or fit_tree(model, data, tree))
        is_short = data.site_count < _FEW_SITES * fit.parameter_count(data)
        most = _MOST_STARTS_IF_SHORT if is_short else _MOST_STARTS
        starts = min(int(_EFFORT / cost / (1 + rank / 5)), most)
        return with_starts(fit, data, starts, self.seed)

    def restarted(self, model: Model) -> Fit:
        """The best tree's fit, after further starts if the model estimates its profiles."""
        best = self.fit(model, self.best(model).tree)
        return self._store(with_starts(best, self.data, _PROFILE_STARTS, self.seed))

    def exchange_best_trees(self, models: Sequence[Model]) -> None:
        self._exchanged = [self.best(model).tree for model in models]
        for tree in self._exchanged:
            for model in models:
                self.fit(model, tree)

    def _refit_leaders(self, ranked: list[Ranked]) -> None:
        for model in self.models:
            rows = [row for row in ranked if row.model == model.name]
            near = sum(row.score > rows[0].score - WINDOW for row in rows)
            leaders = rows[: min(max(near, _FEWEST), _MOST)]
            for rank, row in enumerate(reported(leaders, f"{model.name} contenders")):
                self.fit(model, row.tree, rank)
        settled: list[Tree] = []
        while settled != [self.best(model).tree for model in self.models]:
            settled = [self.best(model).tree for model in self.models]
            for model, tree in zip(self.models, settled, strict=True):
                for _, neighbour in nni_neighbours(tree):
                    self.fit(model, neighbour, _FEWEST)
            self.exchange_best_trees(self.models)

    def continue_searches(self, models: Sequence[Model], ends: Sequence[Fit]) -> None:
        """Search on from the best of the places where searches ended."""
        for model in models:
            own = [fit for fit in ends if fit.model == model]
            for fit in own:
                self.keep(fit)
            if model.profiles:
                self._compare_islands(model, own)
        searched: dict[Model, float] = {}
        # One model's best tree may beat the other's under that model too, and reopen its search.
        while waiting := [m for m in models if self.best(m).score > searched.get(m, -np.inf) + TIE]:
            starts = [self.best(model) for model in waiting]
            found = in_parallel(lambda fit: search_carefully(fit, self.data, self.seed), starts)
            for model, fits in zip(waiting, found, strict=True):
                for fit in fits:
                    self.keep(fit)
                searched[model] = self.fit(model, self.best(model).tree).score
            self.exchange_best_trees(models)

    def _compare_islands(self, model: Model, ends: Sequence[Fit]) -> None:
        """A mixture has several maxima, and a search may owe its lead to the one that it found."""
        ranked = sorted(ends, key=lambda fit: -fit.score)
        trees = list(dict.fromkeys(fit.tree for fit in ranked))[:_MOST_ISLANDS]
        for tree in trees:
            self.keep(finished(self._fits[model][tree], self.data))
        if len(self.data.states) == 20:
            return
        self.restarted(model)
        for donor, tree in permutations(trees, 2):
            fits = self._fits[model]
            self.keep(with_shared_values(fits[tree], fits[donor], self.data))
