"""A model fitted to all parts of an alignment on one tree."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood.data import Data
from phylowf.likelihood.maximise import Effort
from phylowf.likelihood.models import MODELS, Model
from phylowf.likelihood.process import FULL, Estimate, Process, estimate, process_of
from phylowf.likelihood.starts import nested_start, plain_start, shaken_start
from phylowf.seeds import generator
from phylowf.tree.newick import topology
from phylowf.tree.tree import Taxa, Tree


@dataclass(frozen=True, eq=False)
class Fit:
    """
    Attributes:
        tree: Rooted as the parameters are laid out.
        estimates: One for each part.
        is_full: False for a quick fit that serves only to rank the tree.
        spread: How far the worst start ended below the best.
    """

    model: Model
    tree: Tree
    estimates: tuple[Estimate, ...]
    is_full: bool
    starts: int = 1
    spread: float = 0.0

    @property
    def log_likelihood(self) -> float:
        return sum(estimate.log_likelihood for estimate in self.estimates)

    score = log_likelihood  # what the search driver calls it

    @property
    def converged(self) -> bool:
        return all(estimate.converged for estimate in self.estimates)

    @property
    def parameter_count(self) -> int:
        return len(self.estimates) * self.model.parameter_count(self.tree.root)

    def processes(self, data: Data) -> list[Process]:
        pairs = zip(data.parts, self.estimates, strict=True)
        return [process_of(self.model, part, self.tree, e.parameters) for part, e in pairs]

    def pattern_log_likelihoods(self, data: Data) -> Floats:
        """In the order of `Data.weights`."""
        pairs = zip(data.parts, self.processes(data), strict=True)
        return np.concatenate(
            [p.log_likelihoods[: len(part.patterns.weights)] for part, p in pairs]
        )

    def best_with(self, other: "Fit") -> "Fit":
        """Pool two fits of the same model and tree, keeping each part's better estimate."""
        pairs = zip(self.estimates, other.estimates, strict=True)
        estimates = tuple(b if b.log_likelihood > a.log_likelihood + 1e-6 else a for a, b in pairs)
        worst = min(fit.log_likelihood - fit.spread for fit in (self, other))
        spread = max(sum(estimate.log_likelihood for estimate in estimates) - worst, 0.0)
        return replace(self, estimates=estimates, starts=self.starts + other.starts, spread=spread)

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.model.name,
            "tree": self.tree.to_json(),
            "estimates": [vars(e) | {"parameters": e.parameters.tolist()} for e in self.estimates],
            "is_full": self.is_full,
            "starts": self.starts,
            "spread": self.spread,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any], taxa: Taxa) -> "Fit":
        return cls(
            MODELS[saved["model"]],
            Tree.from_json(saved["tree"], taxa),
            tuple(
                Estimate(**e | {"parameters": np.array(e["parameters"])})
                for e in saved["estimates"]
            ),
            saved["is_full"],
            saved["starts"],
            saved["spread"],
        )


def fit_from(
    model: Model, data: Data, tree: Tree, starts: Iterable[Floats], effort: Effort = FULL
) -> Fit:
    """Fit each part from its own start, on a tree that is already rooted."""
    pairs = zip(data.parts, starts, strict=True)
    estimates = tuple(estimate(model, part, tree, start, effort) for part, start in pairs)
    return Fit(model, tree, estimates, is_full=effort == FULL)


def fit_tree(model: Model, data: Data, tree: Tree, effort: Effort = FULL) -> Fit:
    """Fit a model to a topology from one plain start."""
    tree = data.rooted(tree)
    return fit_from(model, data, tree, [plain_start(model, p, tree) for p in data.parts], effort)


def fit_nesting(general: Model, data: Data, reversible: Fit, effort: Effort = FULL) -> Fit:
    """Fit a general model from a reversible model's fit, which it therefore never falls below."""
    pairs = zip(reversible.estimates, reversible.processes(data), strict=True)
    starts = [nested_start(general, e.parameters, process) for e, process in pairs]
    return fit_from(general, data, reversible.tree, starts, effort)


def finished(fit: Fit, data: Data) -> Fit:
    """Carry a quick fit through to convergence."""
    if fit.is_full:
        return fit
    return fit_from(fit.model, data, fit.tree, [estimate.parameters for estimate in fit.estimates])


def with_starts(fit: Fit, data: Data, starts: int, seed: int) -> Fit:
    """Try further starts of a general model, until there have been this many."""
    fit = finished(fit, data)
    if fit.model.is_reversible or fit.starts >= starts:
        return fit
    random = generator(seed, "starts", topology(fit.tree), fit.starts)
    while fit.starts < starts:
        near = (estimate.parameters for estimate in fit.estimates)
        shaken = [shaken_start(fit.model, values, len(data.taxa), random) for values in near]
        fit = fit.best_with(fit_from(fit.model, data, fit.tree, shaken))
    return fit
