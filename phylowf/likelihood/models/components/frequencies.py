"""The composition towards which each class of sites tends on each branch.

It is in proportion to profile * exp(offset + scaler * drift * axis).
"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from phylowf.alignment.alphabet import PROTEIN
from phylowf.arrays import Floats
from phylowf.likelihood import policy
from phylowf.likelihood.models import Model
from phylowf.likelihood.models.components import (
    Component,
    Counts,
    Parameter,
    Pullback,
    Values,
    bounded_exp,
    normalised,
)
from phylowf.likelihood.models.published import profile_set, published_frequencies
from phylowf.likelihood.part import Part

_LEAST_WEIGHT = 1e-9
_GC_RICH_STATES = {4: "CG", 20: "GARP"}


class Offsets(Component):
    """Each stratum's log frequencies, which shift all of its profiles alike."""

    def __init__(self, models: Sequence[Model], part: Part, profiles: "Profiles | None") -> None:
        self._observed, self._profiles = normalised(part.counts.sum(axis=1) + 0.5), profiles
        is_mixture = profiles is not None and profiles.are_published
        self._is_free = np.array(
            [[m.frequencies == "estimated" and not is_mixture] for m in models]
        )
        given = np.array([_frequencies(m, part, n) for n, m in enumerate(models)])
        start = np.zeros(given.shape) if is_mixture else self.towards(given)
        from_data = sum(model.frequencies in ("estimated", "counted") for model in models)
        self.parameters = (Parameter("offsets", start, from_data * (len(part.states) - 1)),)

    def towards(self, frequencies: Floats) -> Floats:
        """The offsets with which each stratum's starting classes have these mean frequencies."""
        if self._profiles is None:
            return np.log(frequencies)
        offsets = np.zeros(frequencies.shape)
        for _ in range(10):
            by_class = normalised(self._profiles.profiles * np.exp(offsets)[:, None])
            offsets += np.log(frequencies / (self._profiles.first_weights @ by_class))
        return offsets

    def start_from(self, frequencies: Floats) -> Floats:
        return np.where(self._is_free, self.towards(frequencies + 1e-6), self.parameters[0].start)

    def forward(self, values: Values) -> tuple[Values, Pullback]:
        logs = values["offsets"] - values["offsets"].max(axis=1, keepdims=True)
        factors = np.exp(np.maximum(logs, -20))[:, None, None, None]
        return {"frequencies": factors}, lambda gradient: {
            "offsets": gradient["frequencies"].sum(axis=(1, 2, 3))
        }

    def preconditioner(self, values: Values, counts: Counts) -> Values:
        draws = counts.sites + 0.7 * counts.changes
        return {"offsets": (draws[:, None] * self._observed + 1) * self._is_free}


def _frequencies(model: Model, part: Part, stratum: int) -> Floats:
    if model.frequencies == "published" and part.states == PROTEIN.states:
        return published_frequencies(model.exchangeabilities)
    counts = part.counts[stratum].sum(axis=0)
    if model.frequencies == "equal":
        return normalised(np.ones(len(counts)))
    return normalised(counts + 0.5 if model.frequencies == "estimated" else counts.clip(min=0.1))


class Profiles(Component):
    """Classes of sites that each favour a few states, with estimated weights.

    Attributes:
        profiles: Profiles by states. Under +P and +E the first is their mean, so that the model
            nests the one without them. For a small alphabet, the data say how much less weight
            the states have that a profile does not favour.
    """

    def __init__(self, model: Model, part: Part) -> None:
        self.are_published = model.profile_use == "published" and part.states == PROTEIN.states
        self.first_weights, self.profiles = _profiles(model, part, self.are_published)
        weights = np.tile(self.first_weights, (len(part.strata), 1))
        count, size = self.profiles.shape
        self.parameters = (
            Parameter(
                "profile_weights", weights, weights.size - len(weights), policy.LARGEST_RATIO
            ),
        )
        if part.states == PROTEIN.states and not self.are_published:
            rates = np.zeros((1, count))
            self.parameters += (
                Parameter("profile_rates", rates, count - 1, ridge=policy.PROFILE_RATE_RIDGE),
            )
        self._is_disfavoured = (self.profiles < 1) & (part.states != PROTEIN.states)
        if self._is_disfavoured.any():
            ridge = policy.DISFAVOURED_RIDGE
            self.parameters += (Parameter("disfavoured", np.zeros((1, 1)), 1, ridge=ridge),)
        if model.estimates_profiles:
            offsets, free = np.zeros((count, size)), (count - 1) * (size - 1)
            self.parameters += (
                Parameter(
                    "profile_offsets", offsets, free, ridge=policy.PROFILE_RIDGE, is_slow=True
                ),
            )

    def forward(self, values: Values) -> tuple[Values, Pullback]:
        weights = values["profile_weights"] + _LEAST_WEIGHT
        profiles = self.profiles
        if "profile_offsets" in values:
            profiles = profiles * bounded_exp(values["profile_offsets"])
        if "disfavoured" in values:
            profiles = profiles * bounded_exp(values["disfavoured"] * self._is_disfavoured)
        terms = {"weights": weights[..., None], "frequencies": profiles[None, :, None, None]}
        if "profile_rates" in values:
            terms["class_rates"] = bounded_exp(values["profile_rates"])[..., None, None]

        def pullback(gradient: Mapping[str, Floats]) -> Values:
            found = {"profile_weights": gradient["weights"].sum(axis=2) / weights}
            by_logs = gradient["frequencies"].sum(axis=(0, 2, 3))
            if "profile_rates" in values:
                found["profile_rates"] = gradient["class_rates"].sum(axis=(0, 2, 3))[None]
            if "profile_offsets" in values:
                found["profile_offsets"] = by_logs
            found["disfavoured"] = (by_logs * self._is_disfavoured).sum(keepdims=True)
            return found

        return terms, pullback

    def preconditioner(self, values: Values, counts: Counts) -> Values:
        raw = values["profile_weights"] + _LEAST_WEIGHT
        weights, draws = normalised(raw), counts.sites + 0.7 * counts.changes
        by_class = normalised(
            self.profiles * bounded_exp(values.get("profile_offsets", np.zeros(1)))
        )
        return {
            "profile_weights": (0.4 * counts.sites / raw.sum(axis=1))[:, None] * np.ones(raw.shape),
            "profile_rates": 1 + 0.3 * counts.informative.T @ weights,
            "disfavoured": policy.DISFAVOURED_RIDGE + 0.02 * draws.sum(keepdims=True)[:, None],
            "profile_offsets": 1 + 0.7 * (draws @ weights)[:, None] * by_class,
        }

    def centre(self, values: Values) -> None:
        values["profile_weights"] /= values["profile_weights"].mean(axis=1, keepdims=True)
        if "profile_rates" in values:
            values["profile_rates"] -= values["profile_rates"].mean()
        if "profile_offsets" in values:
            common = values["profile_offsets"].mean(axis=0)
            values["offsets"] += common
            values["profile_offsets"] -= common


def _profiles(model: Model, part: Part, are_published: bool) -> tuple[Floats, Floats]:
    """Weights to start from, and the profiles."""
    size = len(part.states)
    if part.states != PROTEIN.states:
        groups = combinations(range(size), 2 if size == 4 else 1)
        favouring = [np.where(np.isin(range(size), own), 1, policy.DISFAVOURED) for own in groups]
        weights = np.append(0.5, np.full(len(favouring), 0.5 / len(favouring)))
        return weights, np.vstack([np.ones(size), *favouring])
    weights, profiles = profile_set(str(model.profiles))
    if are_published and model.frequencies not in ("counted", "estimated"):
        return weights, profiles
    first = part.frequencies if are_published else weights @ profiles
    return np.append(0.2, 0.8 * weights), np.vstack([first, profiles])


class Drift(Component):
    """+D: each branch has a place on `drift_axis`, and each stratum a scaler of those places.

    The scalers let third codon positions drift most. Their mean over all sites is one.
    """

    def __init__(self, part: Part) -> None:
        self.axis, self._shares = drift_axis(part), part.stratum_sizes / part.site_count
        self._sites = part.site_count
        self.parameters = (Parameter("drift", np.zeros(1), 1, np.inf, policy.DRIFT_RIDGE, True),)
        if (strata := len(part.strata)) > 1:
            scalers = np.zeros((strata, 1))
            self.parameters += (
                Parameter("drift_scalers", scalers, strata - 1, ridge=policy.DRIFT_SCALER_RIDGE),
            )

    def _scalers(self, values: Values) -> Floats:
        if "drift_scalers" not in values:
            return np.ones(1)
        scalers = bounded_exp(values["drift_scalers"][:, 0])
        return scalers / (scalers @ self._shares)

    def forward(self, values: Values) -> tuple[Values, Pullback]:
        scalers, by_branch = self._scalers(values), values["drift"] * self.axis
        logs = scalers[:, None, None] * by_branch
        factors = np.exp(np.maximum(logs - logs.max(axis=2, keepdims=True), -20))

        def pullback(gradient: Mapping[str, Floats]) -> Values:
            by_logs = gradient["frequencies"].sum(axis=(1, 2))
            by_scalers = (by_logs * logs).sum(axis=(1, 2))
            return {
                "drift": (scalers @ (by_logs @ self.axis))[:, None],
                "drift_scalers": (by_scalers - by_scalers.sum() * scalers * self._shares)[:, None],
            }

        return {"frequencies": factors[:, None, None]}, pullback

    def preconditioner(self, values: Values, counts: Counts) -> Values:
        by_branch = policy.DRIFT_RIDGE + 1.5 * counts.branch_changes
        by_branch[-1] = 0.6 * self._sites
        drifting = counts.branch_changes @ values["drift"][:, 0] ** 2
        by_stratum = 1 + counts.changes * (drifting / counts.changes.sum() / 2 + 1 / 200)
        return {"drift": by_branch[:, None], "drift_scalers": by_stratum[:, None]}

    def centre(self, values: Values) -> None:
        mean = values["drift"].mean()
        values["offsets"] += mean * self._scalers(values)[:, None] * self.axis
        values["drift"] -= mean


def drift_axis(part: Part) -> Floats:
    """The direction in which the taxa's compositions differ most, as a change in log frequency.

    It is the first axis of a correspondence analysis, so a step of one moves the composition by one
    standard deviation of a single site. Each taxon is compared with the strata that it has data
    for, and counts by how much it has. The axis points towards GC, or the amino acids GARP.
    """
    known = part.counts.sum(axis=2, keepdims=True)
    expected = (known * normalised(part.counts.sum(axis=1, keepdims=True) + 1e-9)).sum(axis=0)
    scale = np.sqrt(part.frequencies)
    residuals = (part.counts.sum(axis=0) - expected) / np.sqrt(known.sum(axis=0) + 1) / scale
    axis = np.linalg.svd(residuals, full_matrices=False)[2][0] / scale
    rich = [state in _GC_RICH_STATES.get(len(axis), part.states[0]) for state in part.states]
    return axis if axis[rich].sum() >= 0 else -axis
