"""A model assembled from components, for any alphabet: from its parameters to matrices, and back.

A parameter vector holds the shared parameters, and then a row for each node: the length of the
branch above it, and the components' other parameters by branch. The root's length is not used.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from phylowf.alignment.alphabet import PROTEIN
from phylowf.arrays import Booleans, Floats
from phylowf.likelihood import policy
from phylowf.likelihood.engine.blocks import LEAST_CHANCE
from phylowf.likelihood.models import Model
from phylowf.likelihood.models.components import Component, Counts, Parameter, Values, normalised
from phylowf.likelihood.models.components.exchangeabilities import Estimated, Published
from phylowf.likelihood.models.components.frequencies import Drift, Offsets, Profiles
from phylowf.likelihood.models.components.rates import Heterotachy, StratumRates, site_rates
from phylowf.likelihood.models.rate_matrices import Ingredients, fill_matrices, pull_back
from phylowf.likelihood.part import Part
from phylowf.threads import in_parallel, shares

LENGTH = 0  # its column in the rows
_SHORTEST_SINGLE = 1e-8  # keeps single precision clear of subnormal numbers, which are slow


def _components(model: Model, part: Part) -> Iterator[Component]:
    models = [model.for_stratum(name) for name in part.strata]
    names = [own.exchangeabilities for own in models]
    if part.states == PROTEIN.states:
        yield Published(names)
    else:
        names = ["GTR" if own.is_for_protein else own.exchangeabilities for own in models]
        yield Estimated(names, part, is_held=bool(model.profiles))
    yield site_rates(models)
    profiles = Profiles(model, part) if model.profiles else None
    yield Offsets(models, part, profiles)
    if profiles:
        yield profiles
    if len(models) > 1:
        yield StratumRates(part, model.has_codons)
    if model.has_drift:
        yield Drift(part)
    if model.has_heterotachy:
        yield Heterotachy(part)


class Mixture:
    """Sites fall into classes, by profile, branch lengths and rate. Each stratum has its own."""

    def __init__(self, model: Model, part: Part) -> None:
        self.model, self.part, self.components = model, part, list(_components(model, part))
        named = [parameter for own in self.components for parameter in own.parameters]
        length = Parameter("length", np.zeros(1), 1, policy.LONGEST_BRANCH, is_by_branch=True)
        self._shared = [parameter for parameter in named if not parameter.is_by_branch]
        self._by_branch = [length, *(parameter for parameter in named if parameter.is_by_branch)]
        self.parameters = [*self._shared, *self._by_branch]
        self.shared = sum(parameter.start.size for parameter in self._shared)
        self.width = sum(parameter.start.size for parameter in self._by_branch)

    def component(self, kind: type) -> Any:
        return next((own for own in self.components if isinstance(own, kind)), None)

    def parameter_count(self, edges: int) -> int:
        """The offsets take up the mean of the drifts, so the root's own is not counted."""
        return sum(p.free * (edges if p.is_by_branch else 1) for p in self.parameters)

    def rows(self, parameters: Floats) -> Floats:
        return parameters[self.shared :].reshape(-1, self.width)

    def values(self, parameters: Floats) -> Values:
        """Views of the parameters, by name."""
        values, first = {}, 0
        for name, start, *_ in self._shared:
            values[name] = parameters[first : first + start.size].reshape(start.shape)
            first += start.size
        rows, first = self.rows(parameters), 0
        for name, start, *_ in self._by_branch:
            values[name], first = rows[:, first : first + start.size], first + start.size
        return values

    def vector(self, values: Values) -> Floats:
        rows = np.hstack([values[parameter.name] for parameter in self._by_branch])
        return np.concatenate([*(values[p.name].ravel() for p in self._shared), rows.ravel()])

    def filled(self, attribute: str, nodes: int) -> Floats:
        """A vector with one attribute of each parameter in its places."""
        shared, row = (
            np.concatenate(
                [np.broadcast_to(getattr(p, attribute), p.start.shape).flat for p in own]
            )
            for own in (self._shared, self._by_branch)
        )
        return np.append(shared, np.tile(row, nodes))

    @cached_property
    def ridges(self) -> Floats:
        """Those of the shared parameters, and of one row."""
        return self.filled("ridge", 1)

    def penalty_gradient(self, parameters: Floats) -> Floats:
        by_rows = self.rows(parameters) * self.ridges[self.shared :]
        return np.append(parameters[: self.shared] * self.ridges[: self.shared], by_rows)

    def centred(self, parameters: Floats) -> Floats:
        """The same process, with the least penalty."""
        values = self.values(parameters := parameters.copy())
        for component in self.components:
            component.centre(values)
        return parameters

    def rate_variance(self, values: Values) -> Floats:
        """Among each stratum's sites."""
        terms = self.components[1].forward(values)[0]
        weights = normalised(terms["rate_weights"])
        mean = (terms["rates"] * weights).sum(axis=1)
        return (terms["rates"] ** 2 * weights).sum(axis=1) / mean**2 - 1

    def preconditioner(self, parameters: Floats) -> Floats:
        """See `optimise.lbfgs`. It affects the optimiser's speed, and not the maximum."""
        values, part = self.values(parameters), self.part
        lengths = values["length"][:, 0]
        # On a long branch, or among fast sites, later changes hide earlier ones.
        variance = values.get("variance", self.rate_variance(values)).ravel()
        hiding = (3 if len(part.states) < 20 else 1.5) * (1 + variance[:, None])
        rates = self.stratum_rates(values)[:, None]
        visible = part.stratum_sizes[:, None] * rates / (1 + hiding * rates * lengths)
        # An inner branch is seen only through the branches around it.
        visible[:, len(part.patterns.masks) :] *= 0.2 + 0.8 / (1 + 25 * rates * lengths.mean())
        visible[:, -1] = 0.0
        changes = lengths * visible
        counts = Counts(part.stratum_sizes, changes.sum(axis=1) + 1, changes.sum(axis=0))
        found: Values = {"length": visible.sum(axis=0)[:, None]}
        for component in self.components:
            found |= component.preconditioner(values, counts)
        return self.vector(found)

    def stratum_rates(self, values: Values) -> Floats:
        own = self.component(StratumRates)
        return own.forward(values)[0]["stratum_rates"] if own else np.ones(1)


class Classes:
    """The components' terms, combined and normalised. `components` explains them and their axes.

    Attributes:
        flows: The unscaled substitution rate of each class at its own frequencies.
        relative_rates: Each class's substitution rate, whose mean on a branch is one.
        shares_scale: Whether one factor scales all classes' rate matrices, so that a class that
            allows few changes is slow. Protein's published profiles were each scaled by itself.
    """

    def __init__(self, mixture: Mixture, values: Values) -> None:
        strata, nodes = len(mixture.part.strata), len(values["length"])
        terms: Values = {
            "weights": np.ones((strata, 1, 1)),
            "class_rates": np.ones((1, 1, 1, nodes)),
        }
        self.pullbacks = []
        for component in mixture.components:
            own, pullback = component.forward(values)
            terms |= {name: terms[name] * t if name in terms else t for name, t in own.items()}
            self.pullbacks.append(pullback)
        self.exchangeabilities = terms["exchangeabilities"]
        self.stratum_rates = terms.get("stratum_rates", np.ones(1))
        self.frequencies = normalised(terms["frequencies"])
        self.weights = terms["weights"] / terms["weights"].sum(axis=(1, 2), keepdims=True)
        self.leaving = self.frequencies @ self.exchangeabilities[:, None, None]
        self.flows = (self.leaving * self.frequencies).sum(axis=4) + 1e-300
        self.shares_scale = mixture.part.states != PROTEIN.states
        rates = terms["class_rates"] * (self.flows if self.shares_scale else 1)
        self.relative_rates = rates / (rates * self.weights[..., None]).sum((1, 2), keepdims=True)
        self.rate_weight_sums = terms["rate_weights"].sum(axis=1, keepdims=True)
        self.rate_weights = terms["rate_weights"] / self.rate_weight_sums
        self.mean_rates = (terms["rates"] * self.rate_weights).sum(axis=1, keepdims=True)
        self.rates = terms["rates"] / self.mean_rates


class Matrices:
    """A mixture's transition matrices for some nodes, laid out for the engine `blocks`."""

    def __init__(
        self, mixture: Mixture, values: Values, is_root: Booleans, precision: DTypeLike
    ) -> None:
        is_single, classes = np.dtype(precision) == np.float32, Classes(mixture, values)
        self._mixture, self._classes, self._is_root = mixture, classes, is_root
        self._states = (0,) * len(mixture.part.states)
        lengths = np.maximum(values["length"][:, 0], _SHORTEST_SINGLE if is_single else 0.0)
        self._lengths = np.where(is_root, 0.0, lengths)
        self._per_length = (
            classes.stratum_rates[:, None, None, None] * classes.relative_rates / classes.flows
        )
        shape = (*classes.weights.shape, len(lengths), len(self._states))
        self._frequencies = np.broadcast_to(classes.frequencies, shape)
        self._given = Ingredients(
            classes.exchangeabilities,
            self._frequencies.copy().reshape(-1, *shape[3:]),
            (self._per_length * self._lengths).reshape(-1, len(lengths)),
            classes.rates,
        )
        size = (classes.weights.size, len(lengths), classes.rates.shape[1], *[shape[-1]] * 2)
        self.array, self._unsquared = np.empty(size, precision), np.empty(size, precision)

        def fill(own: range) -> None:
            fill_matrices(
                self._given, self._states, own.start, own.stop, self.array, self._unsquared
            )
            if is_single:
                self.array[own.start : own.stop] += LEAST_CHANCE

        in_parallel(fill, shares(len(self.array)))
        self._roots = self._frequencies[:, :, :, is_root] * classes.weights[..., None, None]
        roots = self._roots[..., None, :] * classes.rate_weights[:, None, None, None, :, None]
        self.array[:, is_root] = 0.0
        self.array[:, is_root, :, 0] = roots.reshape(size[0], *roots.shape[3:]).swapaxes(0, 1)

    def gradient(self, by_array: Floats) -> Floats:
        classes, by = self._classes, self._by_ingredients(by_array)
        by_lengths = by.durations.reshape(self._per_length.shape) * self._per_length
        by_log_durations = by_lengths * self._lengths
        by_branch = by_log_durations.sum(axis=(1, 2), keepdims=True)
        through_mean = by_branch * classes.weights[..., None] * classes.relative_rates
        by_class_rates = by_log_durations - through_mean
        by_flows = -(through_mean if classes.shares_scale else by_log_durations) / classes.flows

        by_roots = by_array[:, self._is_root, :, 0].swapaxes(0, 1).astype(float)
        by_roots = by_roots.reshape(*classes.weights.shape, *by_roots.shape[1:])
        by_roots *= self._roots[..., None, :]
        by_log_roots = np.einsum("sphemk,sm->sphek", by_roots, classes.rate_weights)

        by_frequencies = by.frequencies.reshape(self._frequencies.shape)
        by_logs = self._frequencies * (by_frequencies + 2 * by_flows[..., None] * classes.leaving)
        by_logs[:, :, :, self._is_root] = by_log_roots
        by_weights = by_log_roots.sum(axis=(3, 4)) - through_mean.sum(axis=3)
        pairs = self._given.frequencies.reshape(len(classes.rates), -1, len(self._states))
        through_flows = (pairs * by_flows.reshape(len(pairs), -1, 1)).swapaxes(1, 2) @ pairs

        scaling = (by.rates * classes.rates).sum(axis=1, keepdims=True)
        by_rate_weights = by_roots.sum(axis=(1, 2, 3, 5)) - scaling * classes.rates
        by_rate_weights -= (by_rate_weights * classes.rate_weights).sum(axis=1, keepdims=True)
        by_terms = {
            "exchangeabilities": by.exchangeabilities + through_flows,
            "rates": (by.rates - scaling * classes.rate_weights) / classes.mean_rates,
            "rate_weights": by_rate_weights / classes.rate_weight_sums,
            "weights": by_weights - classes.weights * by_weights.sum(axis=(1, 2), keepdims=True),
            "class_rates": by_class_rates,
            "stratum_rates": by_branch.sum(axis=(1, 2, 3)),
            "frequencies": by_logs - self._frequencies * by_logs.sum(axis=4, keepdims=True),
        }
        found = {"length": np.where(self._is_root, 0.0, by_lengths.sum(axis=(0, 1, 2)))[:, None]}
        for pullback in classes.pullbacks:
            found |= pullback(by_terms)
        return self._mixture.vector(found)

    def _by_ingredients(self, gradient: Floats) -> Ingredients:
        given, families = self._given, len(self.array)
        by_family = Ingredients(*(np.zeros((families, *array.shape[1:])) for array in given))
        arrays = self.array, self._unsquared, gradient, by_family
        in_parallel(
            lambda own: pull_back(given, self._states, own.start, own.stop, *arrays),
            shares(families),
        )
        pairs, rates = (
            own.reshape(len(given.rates), -1, *own.shape[1:]).sum(axis=1)
            for own in (by_family.exchangeabilities, by_family.rates)
        )
        return by_family._replace(exchangeabilities=pairs, rates=rates)
