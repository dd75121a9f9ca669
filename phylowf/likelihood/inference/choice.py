"""Which model to recommend: the one with the lowest AIC on the usual model's tree."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from phylowf.likelihood.data import Data
from phylowf.likelihood.explore import Exploration, explored_models
from phylowf.likelihood.fit import Fit, fit_from, fit_nesting, fit_tree
from phylowf.likelihood.inference.contenders import Contenders
from phylowf.likelihood.models import PROTEIN_MATRICES, Model
from phylowf.likelihood.models.fitter import QUICK
from phylowf.likelihood.models.kinds import Rates
from phylowf.progress import reported
from phylowf.threads import in_parallel
from phylowf.tree.newick import topology
from phylowf.tree.tree import Taxa, Tree


@dataclass(frozen=True, eq=False)
class Choice:
    """
    Attributes:
        candidates: Each model's fit to the usual model's tree, the usual one first.
        exploration: Every tree that was met, with the full fits among them as its `ends`.
    """

    candidates: list[Fit]
    recommended: Fit
    exploration: Exploration

    @property
    def models(self) -> list[Model]:
        return [fit.model for fit in self.candidates]

    @property
    def needs_search(self) -> bool:
        return self.recommended.model not in explored_models(self.models)

    def to_json(self) -> dict[str, Any]:
        return {
            "candidates": [fit.to_json() for fit in self.candidates],
            "recommended": self.candidates.index(self.recommended),
            "exploration": self.exploration.to_json(),
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any], taxa: Taxa) -> Self:
        candidates = [Fit.from_json(fit, taxa) for fit in saved["candidates"]]
        exploration = Exploration.from_batches([saved["exploration"]], taxa)
        return cls(candidates, candidates[saved["recommended"]], exploration)


def choose(
    data: Data,
    models: Sequence[Model],
    exploration: Exploration,
    seed: int,
    fixed: Tree | None = None,
) -> Choice:
    """Recommend the model with the lowest AIC on the best tree of the first, the usual one."""
    explored = explored_models(models)
    contenders = Contenders.of(data, explored, exploration, seed, fixed)
    candidates = fit_candidates(contenders, models)
    full = [fit for model in explored for fit in contenders.ranking(model) if fit.is_full]
    return Choice(candidates, chosen(candidates, data), Exploration(exploration.ranked, full))


def best_matrix(data: Data, tree: Tree, rates: Rates) -> str:
    """The published amino-acid matrix that fits best. They have equally many parameters."""
    first = fit_tree(Model(PROTEIN_MATRICES[0], rates), data, tree, QUICK)
    starts, fits = [estimate.parameters for estimate in first.estimates], [first]
    for matrix in PROTEIN_MATRICES[1:]:
        fits.append(fit_from(Model(matrix, rates), data, first.tree, starts, QUICK))
    return max(fits, key=lambda fit: fit.score).model.exchanges


def fit_candidates(contenders: Contenders, models: Sequence[Model]) -> list[Fit]:
    """Each model on the first one's best tree."""
    tree = contenders.best(models[0]).tree

    def fit_in_turn(richer: Sequence[Model]) -> None:
        for model in reported(richer, "models fitted"):
            # Drift is quick to fit, and brings the profiles' start nearer their maximum.
            nested = (
                contenders.known(model.with_parts(drift=True), tree) if model.has_drift else None
            )
            simpler = nested or contenders.fit(model.usual, tree)
            contenders.keep(fit_nesting(model, contenders.data, simpler))
            contenders.restarted(model)

    drifting = [model for model in models if model.has_drift]
    in_parallel(fit_in_turn, [drifting, [m for m in models if m.profiles and not m.has_drift]])
    return [contenders.fit(model, tree) for model in models]


def aic(fit: Fit, data: Data) -> float:
    return 2 * fit.parameter_count(data) - 2 * fit.log_likelihood


def chosen(fits: Sequence[Fit], data: Data) -> Fit:
    return min(fits, key=lambda fit: aic(fit, data))


def model_table(fits: Sequence[Fit], data: Data) -> pd.DataFrame:
    best, rows = chosen(fits, data), []
    for fit in fits:
        parameters = fit.parameter_count(data)
        rows.append(
            {
                "model": fit.model.name,
                "log_likelihood": fit.log_likelihood,
                "parameters": parameters,
                "aic": aic(fit, data),
                "bic": parameters * math.log(data.site_count) - 2 * fit.log_likelihood,
                "chosen": fit is best,
                "penalty": fit.penalty,
                "converged": fit.converged,
                "tree": topology(fit.tree),
            }
        )
    return pd.DataFrame(rows)
