"""The parts that a mixture is composed of.

Each names its parameters, which mostly have a row for each stratum; makes its share of the model
from their values; and carries derivatives by that back to them.
"""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood.data import Part
from phylowf.likelihood.models import Model
from phylowf.likelihood.models.gamma import GAMMA_RATES, MOST_VARIANCE, rate_table, rates_and_slopes
from phylowf.likelihood.models.published import exchange_rates, profile_set

Values = Mapping[str, Floats]

_CEILING = 1e4
_DISFAVOURED = 0.03  # the weight of a state that a small alphabet's profile does not favour
_TILT_STIFFNESS = 0.5  # keeps an estimated profile near the published one
_LEAST_SHARE = 1e-9
MOST_PROFILE_SETS = 3
_GC_RICH_STATES = {4: "CG", 20: "GARP"}


class Parameter(NamedTuple):
    """
    Attributes:
        start: Strata by values.
        free: How many of all its values the data can tell apart.
        ceiling: Infinite if it may be negative too; otherwise it lies between zero and this.
        stiffness: The score loses half of this times the value's square.
    """

    name: str
    start: Floats
    free: int
    ceiling: float = np.inf
    stiffness: float = 0.0


class Activity(NamedTuple):
    """For each stratum, roughly how much data there are. It only scales the optimiser's steps.

    Attributes:
        changes: Those that the data show.
        drifting: The sum over those of their edges' squared drift.
    """

    sites: Floats
    changes: Floats
    drifting: Floats


class Component:
    """A part that has no parameters of its own."""

    parameters: tuple[Parameter, ...] = ()

    def exposures(self, values: Values, activity: Activity) -> dict[str, Floats]:
        return {}


class Exchanges(Component):
    """A published matrix of exchange rates."""

    def __init__(self, matrix: str, part: Part) -> None:
        self._matrices = np.tile(exchange_rates(matrix), (len(part.strata), 1, 1))

    def matrices(self, values: Values) -> Floats:
        """Strata by states by states, symmetric, with zeros on the diagonal."""
        return self._matrices

    def slopes(self, by_matrices: Floats) -> dict[str, Floats]:
        return {}


class EstimatedExchanges(Exchanges):
    """A rate for each pair of states, as in GTR."""

    def __init__(self, part: Part) -> None:
        size, strata = len(part.states), len(part.strata)
        self._first, self._second = np.triu_indices(size, 1)
        self._shape = strata, size, size
        self._pairs = part.frequencies[self._first] * part.frequencies[self._second]
        is_transition = (self._second - self._first == 2) & (size == 4)
        start = np.tile(np.where(is_transition, 3.0, 1.0), (strata, 1))
        self.parameters = (Parameter("exchanges", start, start.size - strata, _CEILING),)

    def matrices(self, values: Values) -> Floats:
        upper = np.zeros(self._shape)
        upper[:, self._first, self._second] = values["exchanges"]
        return upper + upper.swapaxes(1, 2)

    def slopes(self, by_matrices: Floats) -> dict[str, Floats]:
        both = by_matrices + by_matrices.swapaxes(1, 2)
        return {"exchanges": both[:, self._first, self._second]}

    def exposures(self, values: Values, activity: Activity) -> dict[str, Floats]:
        per_unit = 0.6 * activity.changes / (values["exchanges"] @ self._pairs + 1e-9)
        return {"exchanges": per_unit[:, None] * self._pairs}


class SiteRates(Component):
    """Equal rates."""

    def __init__(self, part: Part) -> None:
        self._ones = np.ones((len(part.strata), 1))

    def classes(self, values: Values) -> tuple[Floats, Floats]:
        """Each class's rate and share, as strata by classes. The mean rate is one."""
        return self._ones, self._ones

    def slopes(self, values: Values, by_rates: Floats, by_shares: Floats) -> dict[str, Floats]:
        return {}

    def variance(self, values: Values) -> Floats:
        return self._ones[:, 0] * 0


class GammaRates(SiteRates):
    def __init__(self, part: Part) -> None:
        strata = len(part.strata)
        self.parameters = (Parameter("variance", np.ones((strata, 1)), strata, MOST_VARIANCE),)

    def classes(self, values: Values) -> tuple[Floats, Floats]:
        rates = rates_and_slopes(rate_table(), self.variance(values))[0]
        return rates, np.full(rates.shape, 1 / GAMMA_RATES)

    def slopes(self, values: Values, by_rates: Floats, by_shares: Floats) -> dict[str, Floats]:
        slopes = rates_and_slopes(rate_table(), self.variance(values))[1]
        return {"variance": (by_rates * slopes).sum(axis=1, keepdims=True)}

    def variance(self, values: Values) -> Floats:
        return values["variance"].ravel()

    def exposures(self, values: Values, activity: Activity) -> dict[str, Floats]:
        informative = np.minimum(activity.changes, 2 * activity.sites)[:, None]
        return {"variance": 1.2 * informative / (1 + values["variance"]) ** 2}


class InvariableSites(SiteRates):
    def __init__(self, part: Part) -> None:
        strata = len(part.strata)
        self.parameters = (Parameter("odds", np.full((strata, 1), 0.4), strata, _CEILING),)

    def classes(self, values: Values) -> tuple[Floats, Floats]:
        odds = values["odds"]
        return np.hstack([1 + odds, 0 * odds]), np.hstack([odds**0, odds]) / (1 + odds)

    def slopes(self, values: Values, by_rates: Floats, by_shares: Floats) -> dict[str, Floats]:
        by_invariable = np.diff(by_shares) / (1 + values["odds"]) ** 2
        return {"odds": by_rates[:, :1] + by_invariable}

    def variance(self, values: Values) -> Floats:
        return values["odds"].ravel()

    def exposures(self, values: Values, activity: Activity) -> dict[str, Floats]:
        return {"odds": 0.5 * activity.sites[:, None] / (1 + values["odds"]) ** 2}


class Factors(Component):
    """A positive factor for each stratum, which is one on average over the sites."""

    def __init__(self, name: str, start: Floats, part: Part, stiffness: float = 0.0) -> None:
        self._name, self._shares = name, part.stratum_sizes / part.site_count
        if len(start) > 1:
            logs = np.log(start)[:, None]
            self.parameters = (
                Parameter(name, logs - logs.mean(), len(start) - 1, np.inf, stiffness),
            )

    def factors(self, values: Values) -> Floats:
        if not self.parameters:
            return np.ones(len(self._shares))
        factors = np.exp(values[self._name][:, 0].clip(-30, 30))
        return factors / (factors @ self._shares)

    def slopes(self, values: Values, by_factors: Floats) -> dict[str, Floats]:
        factors = self.factors(values)
        slopes = factors * (by_factors - self._shares * (by_factors @ factors))
        return {self._name: slopes[:, None]} if self.parameters else {}


class Speeds(Factors):
    """How fast each stratum evolves."""

    def __init__(self, part: Part) -> None:
        super().__init__("speed", part.stratum_changes / part.stratum_sizes, part)

    def exposures(self, values: Values, activity: Activity) -> dict[str, Floats]:
        informative = np.minimum(activity.changes, 2 * activity.sites)
        return {"speed": informative[:, None]} if self.parameters else {}


class Responses(Factors):
    """How strongly each stratum follows the edges' drift: third codon positions do so most."""

    def __init__(self, part: Part, has_drift: bool) -> None:
        # Where nothing drifts, only the penalty settles them.
        super().__init__("response", np.ones(len(part.strata) if has_drift else 1), part, 1.0)

    def exposures(self, values: Values, activity: Activity) -> dict[str, Floats]:
        curvature = 1 + activity.drifting / 2 + activity.changes / 200
        return {"response": curvature[:, None]} if self.parameters else {}


class Paces(Component):
    """How fast the sites of each profile evolve. The mean over a stratum's sites is one."""

    def __init__(self, part: Part, profiles: int) -> None:
        if profiles > 1 and len(part.states) == 20:
            start = np.zeros((_profile_sets(part), profiles))
            self.parameters = (Parameter("pace", start, start.size - len(start), np.inf, 1.0),)

    def factors(self, values: Values, shares: Floats) -> Floats:
        """Strata by profiles."""
        factors = np.exp(np.clip(values.get("pace", 0 * shares), -10, 10))
        return factors / (factors * shares).sum(axis=1, keepdims=True)

    def slopes(
        self, factors: Floats, shares: Floats, by_factors: Floats
    ) -> tuple[dict[str, Floats], Floats]:
        """The derivatives by the parameters, and by the shares."""
        mean = (factors * by_factors).sum(axis=1, keepdims=True)
        slopes = (
            {"pace": _by_profile_set(factors * (by_factors - shares * mean))}
            if self.parameters
            else {}
        )
        return slopes, -factors * mean

    def exposures(self, values: Values, activity: Activity) -> dict[str, Floats]:
        if not self.parameters:
            return {}
        informative = np.minimum(activity.changes, 2 * activity.sites)[:, None]
        return {
            "pace": 1
            + _by_profile_set(0.3 * informative * _normalised(values["shares"] + _LEAST_SHARE))
        }


class Composition(Component):
    """On an edge with drift a, a class with profile f tends towards f exp(shift + a axis).

    Where the profiles are estimated, each has a `tilt` of its own beside the shift.

    Attributes:
        profiles: Profiles by states. The first is flat, so that the model nests the one without.
        axis: See `drift_axis`.
    """

    def __init__(self, part: Part, model: Model) -> None:
        shares, self.profiles = _profiles(len(part.states), model.profiles)
        self.axis, strata = drift_axis(part), len(part.strata)
        totals = part.counts.sum(axis=1) + 0.5
        self._observed = totals / totals.sum(axis=1, keepdims=True)
        shares = np.tile(shares, (strata, 1))
        shift = self.shift_towards(self._observed, shares)
        self.parameters = (Parameter("shift", shift, shift.size - strata),)
        if model.profiles:
            self.parameters += (Parameter("shares", shares, shares.size - strata, _CEILING),)
        if model.refits_profiles:
            sets, (count, size) = _profile_sets(part), self.profiles.shape
            tilt, free = np.zeros((sets, count, size)), sets * (count - 1) * (size - 1)
            self.parameters += (Parameter("tilt", tilt, free, np.inf, _TILT_STIFFNESS),)

    def shift_towards(self, frequencies: Floats, shares: Floats) -> Floats:
        """The shift with which each stratum's classes have these frequencies on average."""
        shift = np.zeros(frequencies.shape)
        for _ in range(10):
            by_class = _normalised(self.profiles * np.exp(shift)[:, None])
            shift += np.log(frequencies / np.einsum("sc,sck->sk", shares, by_class))
        return shift

    def shares(self, values: Values) -> Floats:
        """Strata by profiles."""
        given = values.get("shares", np.ones((len(self._observed), 1)))
        return _normalised(given + _LEAST_SHARE)

    def frequencies(self, values: Values, drift: Floats) -> Floats:
        """Strata by profiles by edges by states, for a drift of strata by edges."""
        logs = values["shift"][:, None] + drift[..., None] * self.axis
        weights = np.exp(np.maximum(logs - logs.max(axis=2, keepdims=True), -20))
        profiles = self.profiles * np.exp(np.clip(values.get("tilt", 0.0), -10, 10))
        return _normalised(profiles[..., None, :] * weights[:, None])

    def slopes(
        self, values: Values, frequencies: Floats, by_frequencies: Floats, by_shares: Floats
    ) -> tuple[dict[str, Floats], Floats]:
        """The derivatives by the parameters, and by the drift."""
        means = np.einsum("scek,scek->sce", frequencies, by_frequencies)[..., None]
        by_logs = frequencies * (by_frequencies - means)
        by_edge = by_logs.sum(axis=1)
        slopes = {"shift": by_edge.sum(axis=1)}
        if "tilt" in values:
            slopes["tilt"] = _by_profile_set(by_logs.sum(axis=2))
        if "shares" in values:
            mean = (self.shares(values) * by_shares).sum(axis=1, keepdims=True)
            total = (values["shares"] + _LEAST_SHARE).sum(axis=1, keepdims=True)
            slopes["shares"] = (by_shares - mean) / total
        return slopes, by_edge @ self.axis

    def exposures(self, values: Values, activity: Activity) -> dict[str, Floats]:
        draws = activity.sites + 0.7 * activity.changes
        exposures = {"shift": draws[:, None] * self._observed + 1}
        if "shares" in values:
            per_unit = 0.4 * activity.sites / values["shares"].sum(axis=1)
            exposures["shares"] = per_unit[:, None] * np.ones(len(self.profiles))
        if "tilt" in values:
            by_class = self.frequencies(values, np.zeros((len(draws), 1)))[:, :, 0]
            own_draws = 0.7 * draws[:, None] * self.shares(values)
            exposures["tilt"] = _by_profile_set(own_draws[..., None] * by_class) + 1
        return exposures


def drift_axis(part: Part) -> Floats:
    """The direction in which the taxa's compositions differ most, as a change in log frequency.

    It is the first axis of a correspondence analysis, so a step of one moves the composition by one
    standard deviation of a single site. Each taxon is compared with the strata that it has data
    for, and counts by how much it has. The axis points towards GC, or the amino acids GARP.
    """
    known = part.counts.sum(axis=2, keepdims=True)
    expected = (known * _normalised(part.counts.sum(axis=1, keepdims=True) + 1e-9)).sum(axis=0)
    scale = np.sqrt(part.frequencies)
    residuals = (part.counts.sum(axis=0) - expected) / np.sqrt(known.sum(axis=0) + 1) / scale
    axis = np.linalg.svd(residuals, full_matrices=False)[2][0] / scale
    rich = [state in _GC_RICH_STATES.get(len(axis), part.states[0]) for state in part.states]
    return axis if axis[rich].sum() >= 0 else -axis


def _profiles(states: int, name: str | None) -> tuple[Floats, Floats]:
    """Shares to start from, and the profiles."""
    if name is None:
        return np.ones(1), np.ones((1, states))
    if states == 20:
        shares, profiles = profile_set(name)
        return np.append(0.2, 0.8 * shares), np.vstack([shares @ profiles, profiles])
    groups = combinations(range(states), 2 if states == 4 else 1)
    favouring = [np.where(np.isin(range(states), group), 1, _DISFAVOURED) for group in groups]
    shares = np.append(0.5, np.full(len(favouring), 0.5 / len(favouring)))
    return shares, np.vstack([np.ones(states), *favouring])


def _profile_sets(part: Part) -> int:
    """Codon positions have their own profiles. Many loci share them, or no fit would end."""
    return len(part.strata) if len(part.strata) <= MOST_PROFILE_SETS else 1


def _by_profile_set(by_stratum: Floats) -> Floats:
    is_shared = len(by_stratum) > MOST_PROFILE_SETS
    return by_stratum.sum(axis=0, keepdims=True) if is_shared else by_stratum


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)
