"""A model fitted to all parts of an alignment on one tree."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from phylowf.alignment.alphabet import DNA, PROTEIN
from phylowf.arrays import Floats
from phylowf.errors import UserError
from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.models import F84, MODELS, Model
from phylowf.likelihood.models.fitter import Estimate, Fitter
from phylowf.likelihood.models.mixture_fitter import MixtureFitter
from phylowf.likelihood.models.nucleotide.fitter import NucleotideFitter
from phylowf.likelihood.models.nucleotide.fitting import estimate
from phylowf.likelihood.models.surface import Surface
from phylowf.likelihood.optimise.history import History
from phylowf.likelihood.optimise.lbfgs import Stopping
from phylowf.likelihood.optimise.maximise import FULL, QUICK, maximise
from phylowf.likelihood.part import Part
from phylowf.likelihood.warm_start import start_on
from phylowf.seeds import generator
from phylowf.tree.tree import Taxa, Tree

_SLOW = Stopping(policy.PROFILE_TOLERANCE, policy.PROFILE_STEPS)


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
        """The ridges of the components; zero under a usual model."""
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

    def flaws(self, data: Data) -> list[str]:
        """Why a full fit may not be a maximum, as clauses."""
        lengths = (fitter.lengths(self.tree, values) for fitter, values in self.by_part(data))
        is_saturated = any((own > policy.SATURATED_BRANCH).any() for own in lengths)
        found = ["the fit did not converge"] * (not self.converged)
        return found + ["some branch is so long that the data do not bound it"] * is_saturated

    def by_part(self, data: Data) -> list[tuple[Fitter, Floats]]:
        """Each part's fitter, with its parameters."""
        pairs = zip(fitters(self.model, data), self.estimates, strict=True)
        return [(fitter, estimate.parameters) for fitter, estimate in pairs]

    def processes(self, data: Data) -> list[Process]:
        return [fitter.process(parameters) for fitter, parameters in self.by_part(data)]

    def pattern_log_likelihoods(self, data: Data) -> Floats:
        """In the order of `Data.weights`."""
        by_part = [
            pattern_log_likelihoods(fitter, self.tree, estimate.parameters)
            if estimate.by_pattern is None
            else estimate.by_pattern
            for fitter, estimate in zip(fitters(self.model, data), self.estimates, strict=True)
        ]
        if (seen := data.seen_by(self.model)) is data:
            return np.concatenate(by_part, dtype=float)
        by_pattern = np.zeros(len(data.weights))
        by_pattern[data.pattern_of_site] = seen.by_site(np.concatenate(by_part))
        return by_pattern

    def pattern_scores(self, data: Data) -> Floats:
        """`pattern_log_likelihoods`, each less a site's share of the penalty."""
        return self.pattern_log_likelihoods(data) - self.penalty / data.site_count

    def without_history(self) -> "Fit":
        """A smaller fit, from which others start more slowly."""
        return replace(self, estimates=tuple(replace(e, history=()) for e in self.estimates))

    def bare(self) -> "Fit":
        """Smaller still, without the site log-likelihoods, which are then computed when wanted."""
        bare = (replace(estimate, history=(), by_pattern=None) for estimate in self.estimates)
        return replace(self, estimates=(*bare,))

    def reordered(self, data: Data, taxa: Taxa) -> "Fit":
        """A bare fit to these data, for the same data with their taxa in another order."""
        tree = self.tree.reordered(taxa)
        sources = np.argsort([tree.node_of[clade] for clade in self.tree.clades_among(taxa)])
        estimates = []
        for own, (fitter, values) in zip(self.bare().estimates, self.by_part(data), strict=True):
            rows = fitter.rows(values)[sources[: tree.root + fitter.has_root_row]]
            estimates.append(replace(own, parameters=np.append(values[: fitter.shared], rows)))
        return replace(self, tree=tree, estimates=(*estimates,))

    def best_with(self, other: "Fit") -> "Fit":
        """Pool two fits of the same model and tree, keeping each part's better estimate."""
        pairs = zip(self.estimates, other.estimates, strict=True)
        estimates = tuple(b if b.score > a.score + 1e-6 else a for a, b in pairs)
        worst = min(fit.score - fit.spread for fit in (self, other))
        spread = max(sum(estimate.score for estimate in estimates) - worst, 0.0)
        return replace(self, estimates=estimates, starts=self.starts + other.starts, spread=spread)

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.model.to_json(),
            "tree": self.tree.to_json(),
            "estimates": [estimate.to_json() for estimate in self.estimates],
            "is_full": self.is_full,
            "starts": self.starts,
            "spread": self.spread,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any], taxa: Taxa) -> "Fit":
        return cls(
            Model.from_json(saved["model"]),
            Tree.from_json(saved["tree"], taxa),
            tuple(
                Estimate(**e | {"parameters": np.array(e["parameters"])})
                for e in saved["estimates"]
            ),
            saved["is_full"],
            saved["starts"],
            saved["spread"],
        )


@lru_cache(maxsize=32)
def fitters(model: Model, data: Data) -> tuple[Fitter, ...]:
    """For each part, in the engine that suits it."""
    if model.is_for_protein and data.states != PROTEIN.states:
        name = data.parts[0].name
        raise UserError(f"{model.name} is a model of protein, which '{name}' is not.")
    return tuple(fitter_for(model, part) for part in data.seen_by(model).parts)


def fitter_for(model: Model, part: Part) -> Fitter:
    if model in MODELS.values() and part.is_plain_dna:
        return NucleotideFitter(model, part)
    if model.is_general or model == F84:
        what = "whole DNA sequences" if part.states == DNA.states else "DNA"
        raise UserError(f"{model.name} is a model of {what}, which '{part.name}' is not.")
    own = (model.for_stratum(name) for name in part.strata)
    if part.states == PROTEIN.states and not all(model.is_for_protein for model in own):
        raise UserError(f"{model.name} is not a model of protein. Use one such as LG+G.")
    return MixtureFitter(model, part)


def pattern_log_likelihoods(fitter: Fitter, tree: Tree, parameters: Floats) -> Floats:
    logs = Surface(fitter, tree).near(parameters, np.float64, 1.0)[0].by_pattern
    assert logs is not None
    return logs


def _estimate(
    fitter: Fitter,
    tree: Tree,
    start: Floats,
    stopping: Stopping,
    guide: Estimate | None,
    frees_slow: bool,
) -> Estimate:
    if isinstance(fitter, NucleotideFitter) and fitter.is_compiled:
        return estimate(fitter.model, fitter.part, tree, start, stopping)
    surface, held = Surface(fitter, tree), fitter.held(start)
    history: History = guide.history if guide else ()
    if frees_slow and held.any():
        # What that fit learns of the curvature would mislead the fits that hold these parameters.
        start = maximise(surface, start, _SLOW).parameters
    stopping = stopping._replace(goal=guide.score) if guide else stopping
    return maximise(surface, start, stopping, history, held)


def fit_from(
    model: Model,
    data: Data,
    tree: Tree,
    starts: Iterable[Floats],
    stopping: Stopping = FULL,
    guide: Fit | None = None,
    frees_slow: bool = False,
) -> Fit:
    """Fit each part from its own start, on a tree that is already rooted.

    Args:
        guide: A fit of this model to a like tree, whose history speeds the optimiser. A slack in
            `stopping` is of the distance from its score.
        frees_slow: Whether +E's profiles are estimated too. Otherwise they stay as they start, so
            that no tree owes its lead to better profiles.
    """
    guides = guide.estimates if guide else [None] * len(data.parts)
    given = zip(fitters(model, data), starts, guides, strict=True)
    estimates = tuple(_estimate(f, tree, own, stopping, like, frees_slow) for f, own, like in given)
    return Fit(model, tree, estimates, is_full=stopping.tolerance == FULL.tolerance)


def fit_tree(model: Model, data: Data, tree: Tree, stopping: Stopping = FULL) -> Fit:
    """Fit a model to a topology by maximum likelihood.

    A richer model starts from the fit of its usual one. Missing data allow every state.

    Args:
        tree: Its root and lengths are ignored; it may have polytomies.
        stopping: When to stop. The default is at convergence.

    Raises:
        UserError: If the model is not for the data's alphabet, or the tree has other taxa.
    """
    if model != model.base and not model.is_general:
        return fit_nesting(model, data, fit_tree(model.base, data, tree, QUICK), stopping)
    tree = data.rooted(tree)
    return fit_from(model, data, tree, [f.start(tree) for f in fitters(model, data)], stopping)


def fit_nesting(richer: Model, data: Data, simpler: Fit, stopping: Stopping = FULL) -> Fit:
    """Fit a model from the fit of one that it nests, on the same tree.

    A general model starts at its reversible one's very process, and so never falls below it.
    """
    tree = simpler.tree
    starts: list[Floats] = []
    if data.seen_by(richer.base) is not data.seen_by(simpler.model.base):
        return fit_tree(richer, data, tree, stopping)
    if richer.is_general and data.unstratified is not data:
        data = data.unstratified
        simpler = fit_tree(richer.usual, data, tree, stopping)
    for fitter, (other, parameters) in zip(
        fitters(richer, data), simpler.by_part(data), strict=True
    ):
        if isinstance(fitter, MixtureFitter):
            known = other.values(parameters) if isinstance(other, MixtureFitter) else None
            lengths = np.nan_to_num(other.lengths(tree, parameters), nan=1.0)
            starts.append(fitter.start_like(other.summary(parameters), lengths, known))
        elif not richer.is_general:
            starts.append(fitter.start(tree))
        elif isinstance(other, NucleotideFitter) and other.model == richer.usual:
            starts.append(other.nested_start(richer, parameters))
        else:
            raise UserError(f"{richer.name} does not nest {simpler.model.name}.")
    return fit_from(richer, data, tree, starts, stopping, frees_slow=True)


def fit_like(known: Fit, data: Data, tree: Tree, stopping: Stopping = FULL) -> Fit:
    """Fit another tree under the same model, starting from what is known of this one."""
    tree = data.rooted(tree)
    starts = [start_on(fitter, values, known.tree, tree) for fitter, values in known.by_part(data)]
    return fit_from(known.model, data, tree, starts, stopping, known)


def with_shared_values(fit: Fit, donor: Fit, data: Data, stopping: Stopping = FULL) -> Fit:
    """Fit a tree from its own branches and all other values of another tree's fit."""
    pairs = zip(fit.by_part(data), donor.estimates, strict=True)
    starts = [
        np.append(given.parameters[: fitter.shared], own[fitter.shared :])
        for (fitter, own), given in pairs
    ]
    return fit_from(fit.model, data, fit.tree, starts, stopping, donor)


def continued(fit: Fit, data: Data, stopping: Stopping = FULL, frees_slow: bool = False) -> Fit:
    """Optimise further from where a fit ended."""
    starts = [estimate.parameters for estimate in fit.estimates]
    return fit_from(fit.model, data, fit.tree, starts, stopping, fit, frees_slow)


def finished(fit: Fit, data: Data) -> Fit:
    """Carry a quick fit through to convergence."""
    return fit if fit.is_full else continued(fit, data)


def with_starts(fit: Fit, data: Data, starts: int, seed: int) -> Fit:
    """Try further starts of a model with several maxima, until there have been this many."""
    fit = finished(fit, data)
    if fit.starts >= starts or not (fit.model.is_general or fit.model.has_heterotachy):
        return fit
    random = generator(seed, "starts", *fit.tree.to_json(), fit.starts)
    while fit.starts < starts:
        others = [f.perturbed(values, len(data.taxa), random) for f, values in fit.by_part(data)]
        other = fit_from(fit.model, data, fit.tree, others, FULL if fit.model.is_general else QUICK)
        is_near = other.score > fit.score - policy.RESTART_REACH
        fit = fit.best_with(finished(other, data) if is_near else other)
    return fit
