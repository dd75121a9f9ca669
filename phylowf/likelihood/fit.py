"""A model fitted to all parts of an alignment on one tree."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from phylowf.alignment.alphabet import DNA, PROTEIN
from phylowf.arrays import Floats
from phylowf.errors import UserError
from phylowf.likelihood.carry import carried
from phylowf.likelihood.data import Data, Part
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.models import MODELS, PROTEIN_MATRICES, Model, model_named
from phylowf.likelihood.models.curvature import Curvature
from phylowf.likelihood.models.fitter import FULL, QUICK, Estimate, Fitter
from phylowf.likelihood.models.mixture_fitter import MixtureFitter
from phylowf.likelihood.models.nucleotide.fitter import NucleotideFitter
from phylowf.likelihood.models.nucleotide.starts import nested_start
from phylowf.likelihood.optimise.quasi_newton import Effort
from phylowf.seeds import generator
from phylowf.tree.newick import topology
from phylowf.tree.tree import Taxa, Tree

_REACH = 5.0  # that a quick fit from a new start may yet gain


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

    @property
    def penalty(self) -> float:
        """On the drift; zero under models that have none."""
        return sum(estimate.penalty for estimate in self.estimates)

    @property
    def score(self) -> float:
        """By which trees are compared."""
        return self.log_likelihood - self.penalty

    @property
    def converged(self) -> bool:
        return all(estimate.converged for estimate in self.estimates)

    def parameter_count(self, data: Data) -> int:
        return sum(fitter.parameter_count(self.tree.root) for fitter in fitters(self.model, data))

    def by_part(self, data: Data) -> list[tuple[Fitter, Floats]]:
        """Each part's fitter, with its parameters."""
        pairs = zip(fitters(self.model, data), self.estimates, strict=True)
        return [(fitter, estimate.parameters) for fitter, estimate in pairs]

    def processes(self, data: Data) -> list[Process]:
        return [fitter.process(self.tree, parameters) for fitter, parameters in self.by_part(data)]

    def pattern_log_likelihoods(self, data: Data) -> Floats:
        """In the order of `Data.weights`."""
        by_part = [
            fitter.pattern_log_likelihoods(self.tree, estimate.parameters)
            if estimate.by_pattern is None
            else estimate.by_pattern
            for fitter, estimate in zip(fitters(self.model, data), self.estimates, strict=True)
        ]
        if not self.model.is_general:
            return np.concatenate(by_part, dtype=float)
        # A general model sees no strata, and so has patterns of its own.
        by_pattern = np.zeros(len(data.weights))
        by_pattern[data.pattern_of_site] = data.unstratified.by_site(np.concatenate(by_part))
        return by_pattern

    def pattern_scores(self, data: Data) -> Floats:
        """`pattern_log_likelihoods`, each less a site's share of the penalty."""
        return self.pattern_log_likelihoods(data) - self.penalty / data.site_count

    def unlearnt(self) -> "Fit":
        """With no knowledge of the curvature, nor a share in that of other fits."""
        fresh = tuple(replace(estimate, curvature=Curvature()) for estimate in self.estimates)
        return replace(self, estimates=fresh)

    def best_with(self, other: "Fit") -> "Fit":
        """Pool two fits of the same model and tree, keeping each part's better estimate."""
        pairs = zip(self.estimates, other.estimates, strict=True)
        estimates = tuple(b if b.score > a.score + 1e-6 else a for a, b in pairs)
        worst = min(fit.score - fit.spread for fit in (self, other))
        spread = max(sum(estimate.score for estimate in estimates) - worst, 0.0)
        return replace(self, estimates=estimates, starts=self.starts + other.starts, spread=spread)

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.model.name,
            "profiles": self.model.profiles,
            "tree": self.tree.to_json(),
            "estimates": [estimate.to_json() for estimate in self.estimates],
            "is_full": self.is_full,
            "starts": self.starts,
            "spread": self.spread,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any], taxa: Taxa) -> "Fit":
        return cls(
            model_named(saved["model"], saved.get("profiles")),
            Tree.from_json(saved["tree"], taxa),
            tuple(
                Estimate(**e | {"parameters": np.array(e["parameters"])})
                for e in saved["estimates"]
            ),
            saved["is_full"],
            saved["starts"],
            saved["spread"],
        )


@lru_cache(maxsize=16)
def fitters(model: Model, data: Data) -> tuple[Fitter, ...]:
    """For each part, in the engine that suits it."""
    parts = data.unstratified.parts if model.is_general else data.parts
    return tuple(fitter_for(model, part) for part in parts)


def fitter_for(model: Model, part: Part) -> Fitter:
    if model.name in MODELS and part.is_plain_dna:
        return NucleotideFitter(model, part)
    if model.is_general or model.exchanges == "F84":
        what = "whole DNA sequences" if part.states == DNA.states else "DNA"
        raise UserError(f"{model.name} is a model of {what}, which '{part.name}' is not.")
    if model.exchanges in PROTEIN_MATRICES and part.states != PROTEIN.states:
        raise UserError(f"{model.name} is a model of protein, which '{part.name}' is not.")
    if model.exchanges == "GTR" and part.states == PROTEIN.states:
        raise UserError(f"{model.name} is not a model of protein. Use one such as LG+G.")
    return MixtureFitter(model, part)


def fit_from(
    model: Model,
    data: Data,
    tree: Tree,
    starts: Iterable[Floats],
    effort: Effort = FULL,
    guide: Fit | None = None,
) -> Fit:
    """Fit each part from its own start, on a tree that is already rooted.

    Args:
        guide: A fit of this model to a like tree, whose curvature speeds the climb.
    """
    known = [e.curvature for e in guide.estimates] if guide else [Curvature() for _ in data.parts]
    given = zip(fitters(model, data), starts, known, strict=True)
    estimates = tuple(fitter.estimate(tree, start, effort, own) for fitter, start, own in given)
    return Fit(model, tree, estimates, is_full=effort == FULL)


def fit_tree(model: Model, data: Data, tree: Tree, effort: Effort = FULL) -> Fit:
    """Fit a model to a topology by maximum likelihood.

    All of its parameters are estimated, the frequencies too. A model with profiles or drift starts
    from the fit of its usual one. Missing data allow every state.

    Args:
        tree: Its root and lengths are ignored; it may have polytomies.
        effort: When to stop. The default is at convergence.

    Raises:
        UserError: If the model is not for the data's alphabet, or the tree has other taxa.
    """
    if model.profiles or model.has_drift:
        return fit_nesting(model, data, fit_tree(model.usual, data, tree, QUICK), effort)
    tree = data.rooted(tree)
    return fit_from(model, data, tree, [f.start(tree) for f in fitters(model, data)], effort)


def fit_nesting(richer: Model, data: Data, simpler: Fit, effort: Effort = FULL) -> Fit:
    """Fit a model from the fit of one that it nests, on the same tree.

    A general model starts at its reversible one's very process, and so never falls below it.
    """
    tree = simpler.tree
    starts: list[Floats] = []
    if richer.is_general and data.unstratified is not data:
        data = data.unstratified
        simpler = fit_tree(richer.usual, data, tree, effort)
    for fitter, (other, parameters) in zip(
        fitters(richer, data), simpler.by_part(data), strict=True
    ):
        if isinstance(fitter, MixtureFitter):
            drift = (
                other.drift(other.rows(parameters)) if isinstance(other, MixtureFitter) else None
            )
            lengths = np.nan_to_num(other.lengths(tree, parameters), nan=1.0)
            start = fitter.start_like(other.summary(parameters), lengths, drift)
            starts.append(fitter.with_profiles(tree, start))
        elif isinstance(other, NucleotideFitter) and other.model == richer.usual:
            starts.append(nested_start(richer, parameters, other.process(tree, parameters)))
        else:
            raise UserError(f"{richer.name} does not nest {simpler.model.name}.")
    return fit_from(richer, data, tree, starts, effort)


def _has_other_maxima(model: Model, data: Data) -> bool:
    """That further starts could find."""
    return model.is_general or any(
        isinstance(fitter, MixtureFitter) and fitter.is_worth_restarting
        for fitter in fitters(model, data)
    )


def fit_like(known: Fit, data: Data, tree: Tree, effort: Effort = FULL) -> Fit:
    """Fit another tree under the same model, starting from what is known of this one."""
    tree = data.rooted(tree)
    starts = [carried(fitter, values, known.tree, tree) for fitter, values in known.by_part(data)]
    return fit_from(known.model, data, tree, starts, effort, known)


def with_shared_values(fit: Fit, donor: Fit, data: Data) -> Fit:
    """Fit a tree fully, from its own edges and all other values of another tree's fit."""
    pairs = zip(fit.by_part(data), donor.estimates, strict=True)
    starts = [
        np.append(given.parameters[: fitter.shared], own[fitter.shared :])
        for (fitter, own), given in pairs
    ]
    return fit_from(fit.model, data, fit.tree, starts, FULL, donor)


def continued(fit: Fit, data: Data, effort: Effort = FULL) -> Fit:
    """Climb on from where a fit ended."""
    starts = [estimate.parameters for estimate in fit.estimates]
    return fit_from(fit.model, data, fit.tree, starts, effort, fit)


def finished(fit: Fit, data: Data) -> Fit:
    """Carry a quick fit through to convergence."""
    return fit if fit.is_full else continued(fit, data)


def with_starts(fit: Fit, data: Data, starts: int, seed: int) -> Fit:
    """Try further starts of a model with several maxima, until there have been this many."""
    fit = finished(fit, data)
    if fit.starts >= starts or not _has_other_maxima(fit.model, data):
        return fit
    random = generator(seed, "starts", topology(fit.tree), fit.starts)
    while fit.starts < starts:
        shaken = [f.shaken(values, len(data.taxa), random) for f, values in fit.by_part(data)]
        other = fit_from(fit.model, data, fit.tree, shaken, QUICK if fit.model.profiles else FULL)
        fit = fit.best_with(finished(other, data) if other.score > fit.score - _REACH else other)
    return fit
