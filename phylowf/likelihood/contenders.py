"""The trees that could matter, fitted as well as we can under each model."""

from collections.abc import Sequence

import pandas as pd

from phylowf.likelihood.data import Data
from phylowf.likelihood.explore import WINDOW, Exploration, Ranked
from phylowf.likelihood.fit import Fit, finished, fit_nesting, fit_tree, with_starts
from phylowf.likelihood.models import Model
from phylowf.likelihood.neighbourhood import Neighbourhood
from phylowf.likelihood.resampling import TIE
from phylowf.likelihood.search import search_carefully
from phylowf.progress import reported
from phylowf.tree.moves import nni_neighbours
from phylowf.tree.newick import topology
from phylowf.tree.tree import Tree

_FEWEST, _MOST = 10, 300
_MOST_STARTS = 32
# Starts are shared out by cost: patterns times classes times edges. This is the best tree's share.
_EFFORT = 600_000


class Contenders:
    """Full fits, by model and tree. `models` is the reversible one and perhaps the general."""

    def __init__(self, data: Data, models: Sequence[Model], seed: int) -> None:
        self.data, self.models, self._seed = data, models, seed
        self._fits: dict[Model, dict[Tree, Fit]] = {model: {} for model in models}
        self._fixed: Tree | None = None

    @classmethod
    def of(
        cls,
        data: Data,
        models: Sequence[Model],
        exploration: Exploration,
        seed: int,
        given: Sequence[Tree] = (),
        fixed: Tree | None = None,
    ) -> "Contenders":
        """Gather the best trees found, their neighbours, and the user's trees."""
        contenders = cls(data, models, seed)
        contenders._fixed = fixed
        for model in models:
            for tree in reported([*([fixed] if fixed else []), *given], "given trees"):
                contenders.fit(model, tree)
        if fixed is None and exploration.ends:
            contenders._continue_searches(exploration.ends)
        elif fixed is None:
            contenders._refit_leaders(exploration.ranked)
        return contenders

    def ranking(self, model: Model) -> list[Fit]:
        """Best first. Among equals, full fits and resolved trees lead."""
        return sorted(
            self._fits[model].values(),
            key=lambda fit: (
                -round(fit.score, 5),
                not fit.is_full,
                -fit.tree.root,
                fit.tree.clades,
            ),
        )

    def best(self, model: Model) -> Fit:
        return self._fits[model][self._fixed] if self._fixed else self.ranking(model)[0]

    def fit(self, model: Model, tree: Tree, rank: int = 0) -> Fit:
        """A tree's full fit, with more starts the higher it ranks."""
        fit = self._fits[model].get(tree)
        if model.is_reversible:
            fit = finished(fit, self.data) if fit else fit_tree(model, self.data, tree)
        else:
            if fit is None or not fit.is_full:
                null = self._fits[self.models[0]].get(tree) or fit_tree(
                    self.models[0], self.data, tree
                )
                other = finished(fit, self.data) if fit else fit_tree(model, self.data, tree)
                fit = fit_nesting(model, self.data, null).best_with(other)
            cost = len(self.data.weights) * model.classes * fit.tree.root * (1 + rank / 5)
            fit = with_starts(fit, self.data, min(int(_EFFORT / cost), _MOST_STARTS), self._seed)
        self._fits[model][tree] = fit
        return fit

    def _refit_leaders(self, ranked: list[Ranked]) -> None:
        for model in self.models:
            rows = [row for row in ranked if row.model == model.name]
            near = sum(row.log_likelihood > rows[0].log_likelihood - WINDOW for row in rows)
            leaders = rows[: min(max(near, _FEWEST), _MOST)]
            for rank, row in enumerate(reported(leaders, f"{model.name} contenders")):
                self.fit(model, row.tree, rank)
        settled = None
        while settled != (settled := [self.best(model).tree for model in self.models]):
            for model, tree in zip(self.models, settled, strict=True):
                for _, neighbour in nni_neighbours(tree) if tree.is_resolved else ():
                    self.fit(model, neighbour, _FEWEST)
            self._exchange_best_trees()

    def _continue_searches(self, ends: list[Fit]) -> None:
        for fit in ends:
            self._keep(fit)
        searched: dict[Model, float] = {}
        # One model's best tree may beat the other's under that model too, and reopen its search.
        while waiting := [m for m in self.models if self._has_gained(m, searched)]:
            for model in waiting:
                if self.best(model).tree.is_resolved:
                    for fit in search_carefully(self.best(model), self.data, self._seed):
                        self._keep(fit)
                searched[model] = self.fit(model, self.best(model).tree).score
            self._exchange_best_trees()
            for model in self.models:
                self._add_neighbours(self.best(model))
        # A neighbour may lead by a gain too small to search on from.
        while not all(self.best(model).is_full for model in self.models):
            self._exchange_best_trees()
        self._exchange_best_trees()
        for model in self.models:
            self._add_neighbours(self.best(model), ties=False)

    def _has_gained(self, model: Model, searched: dict[Model, float]) -> bool:
        return model not in searched or self.best(model).score > searched[model] + TIE

    def _exchange_best_trees(self) -> None:
        for tree in [self.best(model).tree for model in self.models]:
            for model in self.models:
                self.fit(model, tree)

    def _keep(self, fit: Fit) -> None:
        known = self._fits[fit.model].get(fit.tree)
        if known is None or (fit.score > known.score and not known.is_full):
            self._fits[fit.model][fit.tree] = fit
        elif fit.score > known.score:
            self._fits[fit.model][fit.tree] = known.best_with(finished(fit, self.data))

    def _add_neighbours(self, best: Fit, ties: bool = True) -> None:
        """Local refits of the interchanges, for the tests and the branch support.

        Without `ties`, one that edges ahead is left out, or ties could succeed each other for ever.
        """
        if not best.tree.is_resolved:
            return
        near = Neighbourhood(best, self.data)
        for _, tree in nni_neighbours(best.tree):
            if tree not in self._fits[best.model]:
                fit = near.refitted(tree)
                if ties or fit.score <= best.score:
                    self._keep(fit)


def topology_table(
    contenders: Contenders, explored: Sequence[Ranked], extra: Sequence[Fit]
) -> pd.DataFrame:
    """Every tree fitted under each model, best first, and then `extra` fits of another model."""
    groups = [contenders.ranking(model) for model in reversed(contenders.models)]
    tables = []
    for fits in [*groups, sorted(extra, key=lambda fit: -fit.score)]:
        rows = {fit.tree: Ranked.of(fit) for fit in fits}
        for row in explored:
            if row.model == fits[0].model.name:
                rows.setdefault(row.tree, row)
        table = pd.DataFrame(sorted(rows.values(), key=lambda row: -round(row.log_likelihood, 5)))
        table["delta"] = (table["log_likelihood"].iloc[0] - table["log_likelihood"]).clip(lower=0)
        tables.append(table)
    table = pd.concat(tables, ignore_index=True)
    table["tree"] = table["tree"].map(topology)
    table["fit"] = table["is_full"].map({True: "full", False: "screen"})
    return table[
        ["model", "tree", "log_likelihood", "delta", "fit", "starts", "converged", "spread"]
    ]
