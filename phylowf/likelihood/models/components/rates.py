"""How rates vary among sites, among strata, and among the sites of one branch."""

from collections.abc import Mapping, Sequence

import numpy as np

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
from phylowf.likelihood.models.gamma import (
    MOST_VARIANCE,
    gamma_rates,
    rate_table,
    rates_and_derivatives,
)
from phylowf.likelihood.models.kinds import Rates
from phylowf.likelihood.part import Part

_LEAST_WEIGHT = 1e-9


def site_rates(models: Sequence[Model]) -> Component:
    """The rate categories of some strata, each under its own model."""
    kinds = [(model.rates, model.categories, model.has_invariable) for model in models]
    if len({*kinds}) > 1:
        return ByStratum(models)
    rates, categories, has_invariable = kinds[0]
    varying = {Rates.GAMMA: Gamma, Rates.FREE: FreeRates}.get(rates, Equal)(len(models), categories)
    return (
        Invariable(varying, len(models)) if has_invariable or rates is Rates.INVARIABLE else varying
    )


class Equal(Component):
    def __init__(self, strata: int, categories: int) -> None:
        self._ones = np.ones((strata, 1))

    def forward(self, values: Values) -> tuple[Values, Pullback]:
        return {"rates": self._ones, "rate_weights": self._ones}, lambda _: {}


class Gamma(Component):
    """+G. The parameter is the rates' variance, 1 / shape."""

    def __init__(self, strata: int, categories: int) -> None:
        self._table = rate_table(categories)
        self._weights = np.full((strata, categories), 1 / categories)
        self.parameters = (Parameter("variance", np.ones((strata, 1)), strata, MOST_VARIANCE),)

    def forward(self, values: Values) -> tuple[Values, Pullback]:
        rates, derivatives = rates_and_derivatives(self._table, values["variance"].ravel())
        return {"rates": rates, "rate_weights": self._weights}, lambda gradient: {
            "variance": (gradient["rates"] * derivatives).sum(axis=1, keepdims=True)
        }

    def preconditioner(self, values: Values, counts: Counts) -> Values:
        return {"variance": 1.2 * counts.informative / (1 + values["variance"]) ** 2}


class FreeRates(Component):
    """+R (Yang 1995): each category has its own rate and weight."""

    def __init__(self, strata: int, categories: int) -> None:
        rates, count = gamma_rates(np.full(strata, 0.7), categories), strata * (categories - 1)
        self.parameters = (
            Parameter("free_rates", rates, count, policy.LARGEST_RATIO),
            Parameter("free_weights", np.ones(rates.shape), count, policy.LARGEST_RATIO),
        )

    def forward(self, values: Values) -> tuple[Values, Pullback]:
        raw = values["free_weights"] + _LEAST_WEIGHT
        weights = normalised(raw)

        def pullback(gradient: Mapping[str, Floats]) -> Values:
            by_weights = gradient["rate_weights"]
            by_weights = by_weights - (by_weights * weights).sum(axis=1, keepdims=True)
            by_raw = by_weights / raw.sum(axis=1, keepdims=True)
            return {"free_rates": gradient["rates"], "free_weights": by_raw}

        return {"rates": values["free_rates"], "rate_weights": weights}, pullback

    def preconditioner(self, values: Values, counts: Counts) -> Values:
        weights = normalised(values["free_weights"] + _LEAST_WEIGHT)
        mean = (weights * values["free_rates"]).sum(axis=1, keepdims=True)
        per_unit = 0.4 * counts.sites[:, None] / values["free_weights"].sum(axis=1, keepdims=True)
        return {
            "free_rates": 0.5 * counts.informative * (weights + 0.01) / mean,
            "free_weights": per_unit * np.ones(weights.shape),
        }

    def centre(self, values: Values) -> None:
        weights = normalised(values["free_weights"] + _LEAST_WEIGHT)
        values["free_rates"] /= (weights * values["free_rates"]).sum(axis=1, keepdims=True)


class Invariable(Component):
    """+I: a category of rate zero beside others. The parameter is its odds."""

    def __init__(self, varying: Component, strata: int) -> None:
        self._varying = varying
        odds = Parameter("odds", np.full((strata, 1), 0.4), strata, policy.LARGEST_RATIO)
        self.parameters = (*varying.parameters, odds)

    def forward(self, values: Values) -> tuple[Values, Pullback]:
        terms, inner = self._varying.forward(values)
        added = {"rates": 0 * values["odds"], "rate_weights": values["odds"]}

        def pullback(gradient: Mapping[str, Floats]) -> Values:
            by_varying = inner({name: gradient[name][:, :-1] for name in terms})
            return by_varying | {"odds": gradient["rate_weights"][:, -1:]}

        return {name: np.hstack([terms[name], added[name]]) for name in terms}, pullback

    def preconditioner(self, values: Values, counts: Counts) -> Values:
        own = 0.5 * counts.sites[:, None] / (1 + values["odds"]) ** 2
        return self._varying.preconditioner(values, counts) | {"odds": own}

    def centre(self, values: Values) -> None:
        self._varying.centre(values)


class ByStratum(Component):
    """Strata whose rates follow unlike models. A parameter's name ends in its stratum's number."""

    def __init__(self, models: Sequence[Model]) -> None:
        self._own = [site_rates([model]) for model in models]
        self.parameters = tuple(
            parameter._replace(name=f"{parameter.name} {stratum}")
            for stratum, own in enumerate(self._own)
            for parameter in own.parameters
        )

    def _split(self, values: Values) -> list[tuple[Component, Values]]:
        return [
            (own, {p.name: values[f"{p.name} {stratum}"] for p in own.parameters})
            for stratum, own in enumerate(self._own)
        ]

    def forward(self, values: Values) -> tuple[Values, Pullback]:
        found = [own.forward(its) for own, its in self._split(values)]
        sizes = [terms["rates"].shape[1] for terms, _ in found]
        padded = {name: np.zeros((len(found), max(sizes))) for name in found[0][0]}
        for stratum, (terms, _) in enumerate(found):
            for name, term in terms.items():
                padded[name][stratum, : sizes[stratum]] = term

        def pullback(gradient: Mapping[str, Floats]) -> Values:
            return _numbered(
                [
                    inner({name: gradient[name][[stratum], : sizes[stratum]] for name in padded})
                    for stratum, (_, inner) in enumerate(found)
                ]
            )

        return padded, pullback

    def preconditioner(self, values: Values, counts: Counts) -> Values:
        return _numbered(
            [
                own.preconditioner(its, Counts(counts.sites[[n]], counts.changes[[n]], counts[2]))
                for n, (own, its) in enumerate(self._split(values))
            ]
        )

    def centre(self, values: Values) -> None:
        for own, its in self._split(values):
            own.centre(its)


def _numbered(by_stratum: Sequence[Values]) -> Values:
    return {f"{name} {n}": value for n, own in enumerate(by_stratum) for name, value in own.items()}


class StratumRates(Component):
    """How fast each of several strata evolves. The mean over all sites is one.

    Args:
        is_geometric: Whether that is the geometric mean. The data hardly bound the rate of
            saturated third positions, and an arithmetic mean would stretch every branch with it.
    """

    def __init__(self, part: Part, is_geometric: bool) -> None:
        self._shares, self._is_geometric = part.stratum_sizes / part.site_count, is_geometric
        logs = np.log(part.stratum_changes / part.stratum_sizes)[:, None]
        start, ridge = logs - logs.mean(), policy.CODON_RATE_RIDGE * is_geometric
        self.parameters = (Parameter("stratum_rates", start, len(logs) - 1, ridge=ridge),)

    def forward(self, values: Values) -> tuple[Values, Pullback]:
        rates = bounded_exp(values["stratum_rates"][:, 0])
        rates /= (
            np.exp(np.log(rates) @ self._shares) if self._is_geometric else rates @ self._shares
        )
        in_mean = self._shares * (1 if self._is_geometric else rates)

        def pullback(gradient: Mapping[str, Floats]) -> Values:
            by_logs = gradient["stratum_rates"]
            return {"stratum_rates": (by_logs - by_logs.sum() * in_mean)[:, None]}

        return {"stratum_rates": rates}, pullback

    def preconditioner(self, values: Values, counts: Counts) -> Values:
        return {"stratum_rates": counts.informative}

    def centre(self, values: Values) -> None:
        values["stratum_rates"] -= values["stratum_rates"].mean()


class Heterotachy(Component):
    """+H: two classes of sites, with branch lengths in the ratio exp(h) to exp(-h).

    Each branch has its own h, under a ridge. The classes' weights are estimated, as in GHOST
    (Crotty et al. 2020), but both have the same rate matrix and rate categories.
    """

    def __init__(self, part: Part) -> None:
        self._sites = part.site_count
        self.parameters = (
            Parameter("length_class_odds", np.zeros((1, 1)), 1, ridge=policy.LENGTH_CLASS_RIDGE),
            Parameter("heterotachy", np.zeros(1), 1, np.inf, policy.HETEROTACHY_RIDGE, True),
        )

    def forward(self, values: Values) -> tuple[Values, Pullback]:
        signs = np.array([1.0, -1.0])
        terms = {
            "weights": bounded_exp(values["length_class_odds"][..., None] * signs / 2),
            "class_rates": bounded_exp(signs[:, None] * values["heterotachy"][:, 0])[None, None],
        }
        return terms, lambda gradient: {
            "length_class_odds": (gradient["weights"].sum(axis=(0, 1)) @ signs / 2).reshape(1, 1),
            "heterotachy": (signs @ gradient["class_rates"].sum(axis=(0, 1)))[:, None],
        }

    def preconditioner(self, values: Values, counts: Counts) -> Values:
        return {
            "length_class_odds": np.full((1, 1), policy.LENGTH_CLASS_RIDGE + self._sites / 50),
            "heterotachy": policy.HETEROTACHY_RIDGE + 0.15 * counts.branch_changes[:, None],
        }
