"""A model composed of parts, for any alphabet: from its parameters to matrices, and back.

A parameter vector holds the parts' parameters, and then a row for each node: the length of the
edge above it and, under drift, that edge's place on the axis. The root's row has only the latter.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from phylowf.arrays import Booleans, Floats
from phylowf.likelihood.data import Part
from phylowf.likelihood.models import PROTEIN_MATRICES, Model
from phylowf.likelihood.models.generators import Ingredients, fill_matrices, pull_back
from phylowf.likelihood.models.kinds import Rates
from phylowf.likelihood.models.parts import (
    Activity,
    Composition,
    EstimatedExchanges,
    Exchanges,
    GammaRates,
    InvariableSites,
    Paces,
    Responses,
    SiteRates,
    Speeds,
    Values,
)
from phylowf.threads import in_parallel, shares

LENGTH, DRIFT = range(2)
_LONGEST = 50.0
_SITE_RATES = {Rates.EQUAL: SiteRates, Rates.GAMMA: GammaRates, Rates.INVARIABLE: InvariableSites}
# In single precision these keep the arithmetic clear of subnormal numbers, which are slow.
_SHORTEST_SINGLE, _LEAST_CHANCE_SINGLE = 1e-8, 1e-12


class Mixture:
    """Sites fall into classes, by profile and by rate, whose shares differ between strata."""

    def __init__(self, model: Model, part: Part) -> None:
        self.model, self.part, self.width = model, part, 2 if model.has_drift else 1
        is_published = model.exchanges in PROTEIN_MATRICES
        self.exchanges = (
            Exchanges(model.exchanges, part) if is_published else EstimatedExchanges(part)
        )
        self.site_rates = _SITE_RATES[model.rates](part)
        self.composition = Composition(part, model)
        self.speeds, self.responses = Speeds(part), Responses(part, model.has_drift)
        self.paces = Paces(part, len(self.composition.profiles))
        self._parts = (
            self.exchanges,
            self.site_rates,
            self.composition,
            self.speeds,
            self.responses,
            self.paces,
        )
        self.parameters = [parameter for part in self._parts for parameter in part.parameters]
        self.shared = sum(parameter.start.size for parameter in self.parameters)

    def parameter_count(self, edges: int) -> int:
        """The shift takes up the mean of the drifts, so the root's own is not counted."""
        return sum(parameter.free for parameter in self.parameters) + self.width * edges

    def values(self, parameters: Floats) -> dict[str, Floats]:
        """Views of the shared parameters, by name."""
        values, first = {}, 0
        for name, start, *_ in self.parameters:
            values[name] = parameters[first : first + start.size].reshape(start.shape)
            first += start.size
        return values

    def rows(self, parameters: Floats) -> Floats:
        return parameters[self.shared :].reshape(-1, self.width)

    def vector(self, values: Values, rows: Floats) -> Floats:
        return np.concatenate([*(values[p.name].ravel() for p in self.parameters), rows.ravel()])

    def drift(self, rows: Floats) -> Floats:
        return rows[:, DRIFT] if self.model.has_drift else np.zeros(len(rows))

    def penalty(self, parameters: Floats) -> float:
        """Half of each edge's squared drift, which keeps a short edge's finite; and the parts'."""
        return float(self.penalty_slopes(parameters) @ parameters) / 2

    def penalty_slopes(self, parameters: Floats) -> Floats:
        by_rows = self.rows(parameters) * [0.0, 1.0][: self.width]
        return np.append(parameters[: self.shared] * self._stiffnesses, by_rows)

    @cached_property
    def _stiffnesses(self) -> Floats:
        return np.concatenate([np.full(p.start.size, p.stiffness) for p in self.parameters])

    def centred(self, parameters: Floats) -> Floats:
        """The same process, with the least penalty."""
        parameters = parameters.copy()
        values, rows = self.values(parameters), self.rows(parameters)
        for name in {"exchanges", "shares"} & values.keys():  # only their ratios count
            values[name] /= values[name].mean(axis=1, keepdims=True)
        if "pace" in values:
            values["pace"] -= values["pace"].mean(axis=1, keepdims=True)
        if "tilt" in values:
            common = values["tilt"].mean(axis=1)
            values["shift"] += common
            values["tilt"] -= common[:, None]
        if self.model.has_drift:
            mean = rows[:, DRIFT].mean()
            values["shift"] += (
                mean * self.responses.factors(values)[:, None] * self.composition.axis
            )
            rows[:, DRIFT] -= mean
        return parameters

    @cached_property
    def shared_ceilings(self) -> Floats:
        return np.concatenate([np.full(p.start.size, p.ceiling) for p in self.parameters])

    def row_ceilings(self, count: int) -> Floats:
        return np.tile([_LONGEST, np.inf][: self.width], count)

    def row_exposures(self, parameters: Floats) -> Floats:
        """On a long edge, or among fast sites, later changes hide earlier ones."""
        lengths, sites = self.rows(parameters)[:, LENGTH], self.part.site_count
        variance = (
            self.site_rates.variance(self.values(parameters)) @ self.part.stratum_sizes / sites
        )
        hiding = 3 if len(self.part.states) < 20 else 1.5
        visible = sites / (1 + hiding * lengths * (1 + variance))
        # An inner edge is seen only through the edges around it.
        visible[len(self.part.patterns.masks) :] *= 0.2 + 0.8 / (1 + 25 * lengths.mean())
        exposures = np.column_stack([visible, 1 + 1.5 * lengths * visible])
        exposures[-1] = 0.0, 0.6 * sites
        return exposures[:, : self.width]

    def exposures(self, parameters: Floats) -> Floats:
        """See `quasi_newton`. They affect the optimiser's speed, and not the maximum."""
        values, rows = self.values(parameters), self.rows(parameters)
        by_row = self.row_exposures(parameters)
        changes = rows[:, LENGTH] * by_row[:, LENGTH]
        sites = self.part.stratum_sizes
        shares = self.speeds.factors(values) * sites / sites.sum()
        activity = Activity(
            sites, shares * changes.sum() + 1, shares * (changes @ self.drift(rows) ** 2)
        )
        return self.vector(
            _merged(part.exposures(values, activity) for part in self._parts), by_row
        )


class Matrices:
    """A mixture's matrices for some rows, in the layout that the engine `blocks` takes."""

    def __init__(
        self,
        mixture: Mixture,
        values: Values,
        rows: Floats,
        is_root: Booleans,
        precision: DTypeLike,
    ) -> None:
        self._mixture, self._values, self._rows, self._is_root = mixture, values, rows, is_root
        is_single = np.dtype(precision) == np.float32
        self._states = (0,) * len(mixture.part.states)
        self._speeds = mixture.speeds.factors(values)
        self._responses = mixture.responses.factors(values)
        drift = self._responses[:, None] * mixture.drift(rows)
        self._frequencies = mixture.composition.frequencies(values, drift)
        self._shares = mixture.composition.shares(values)
        self._paces = mixture.paces.factors(values, self._shares)
        rates, self._rate_shares = mixture.site_rates.classes(values)
        lengths = np.maximum(rows[:, LENGTH], _SHORTEST_SINGLE if is_single else 0.0)
        self._given = Ingredients(
            mixture.exchanges.matrices(values),
            self._frequencies.reshape(-1, len(rows), len(self._states)),
            (self._speeds[:, None] * self._paces).reshape(-1, 1) * np.where(is_root, 0.0, lengths),
            np.ascontiguousarray(rates),
        )
        shape = (self._shares.size, len(rows), rates.shape[1], *[len(self._states)] * 2)
        self.array, self._unsquared = np.empty(shape, precision), np.empty(shape, precision)

        def fill(own: range) -> None:
            fill_matrices(
                self._given, self._states, own.start, own.stop, self.array, self._unsquared
            )
            if is_single:
                self.array[own.start : own.stop] += _LEAST_CHANCE_SINGLE

        in_parallel(fill, shares(len(self.array)))
        self._roots = self._frequencies[:, :, is_root]
        roots = np.einsum("sc,sm,scek->scemk", self._shares, self._rate_shares, self._roots)
        self.array[:, is_root] = 0.0
        self.array[:, is_root, :, 0] = roots.reshape(shape[0], *roots.shape[2:]).swapaxes(0, 1)

    def slopes(self, gradient: Floats) -> tuple[dict[str, Floats], Floats]:
        """The derivatives by the shared values and by the rows, from those by `array`."""
        mixture, values, is_root = self._mixture, self._values, self._is_root
        by = self._by_ingredients(gradient)

        by_roots = gradient[:, is_root, :, 0].swapaxes(0, 1).astype(float)
        by_roots = by_roots.reshape(*self._shares.shape, *by_roots.shape[1:])
        by_frequencies = by.frequencies.reshape(self._frequencies.shape)
        class_shares = self._shares[:, :, None] * self._rate_shares[:, None]
        by_frequencies[:, :, is_root] = np.einsum("scm,scemk->scek", class_shares, by_roots)
        by_class = np.einsum("scek,scemk->scm", self._roots, by_roots)
        by_shares = (by_class * self._rate_shares[:, None]).sum(axis=2)
        by_rate_shares = (by_class * self._shares[:, :, None]).sum(axis=1)
        by_paced = np.where(is_root, 0.0, by.lengths).reshape(*self._paces.shape, -1)
        by_paces = by_paced @ self._rows[:, LENGTH] * self._speeds[:, None]
        by_lengths = np.einsum("sc,sce->se", self._paces, by_paced)
        paces, through_paces = mixture.paces.slopes(self._paces, self._shares, by_paces)
        slopes, by_drift = mixture.composition.slopes(
            values, self._frequencies, by_frequencies, by_shares + through_paces
        )
        slopes |= paces
        slopes |= mixture.exchanges.slopes(by.exchanges)
        slopes |= mixture.site_rates.slopes(values, by.rates, by_rate_shares)
        slopes |= mixture.speeds.slopes(values, by_lengths @ self._rows[:, LENGTH])
        slopes |= mixture.responses.slopes(values, by_drift @ mixture.drift(self._rows))
        by_rows = [self._speeds @ by_lengths, self._responses @ by_drift]
        return slopes, np.column_stack(by_rows[: mixture.width])

    def _by_ingredients(self, gradient: Floats) -> Ingredients:
        given, families = self._given, len(self.array)
        by_family = Ingredients(*(np.zeros((families, *array.shape[1:])) for array in given))
        arrays = self.array, self._unsquared, gradient, by_family
        in_parallel(
            lambda own: pull_back(given, self._states, own.start, own.stop, *arrays),
            shares(families),
        )
        pairs = zip(given, by_family, strict=True)
        return Ingredients(*(by.reshape(len(a), -1, *a.shape[1:]).sum(axis=1) for a, by in pairs))


def _merged(dictionaries: Iterable[Values]) -> Values:
    return {name: value for dictionary in dictionaries for name, value in dictionary.items()}
