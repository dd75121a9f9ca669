"""The chain fitted together with all of a model's own parameters."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from phylowf.arrays import Floats, Integers
from phylowf.errors import UserError
from phylowf.likelihood.data import Data
from phylowf.likelihood.engine.blocks import Leaves
from phylowf.likelihood.engine.posterior import Posterior
from phylowf.likelihood.engine.sweeps import Sweeps
from phylowf.likelihood.engine.traversals import Traversals
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.models.fitter import Fitter
from phylowf.likelihood.models.gamma import GAMMA_RATES, rate_table, rates_and_derivatives
from phylowf.likelihood.models.kinds import Rates
from phylowf.likelihood.optimise.lbfgs import MEMORY, Stopping, advance, begin, new_lbfgs
from phylowf.site_rates.chain import forward_and_backward

_EFFORT, _FIRST_GUESS, _CEILING = Stopping(1e-3, 1000), 0.2, 0.9999


class ChainFit(NamedTuple):
    """Attributes: rates: Each site's posterior mean, relative to the mean of its part."""

    log_likelihood: float
    autocorrelation: float
    statistic: float
    rates: Floats

    @property
    def p(self) -> float:
        """Independent rates lie on the boundary, so half of their statistics are zero."""
        return float(chdtrc(1, self.statistic) / 2) if self.statistic > _EFFORT.tolerance else 1.0


def fit_chain(independent: Fit, data: Data, runs: Sequence[Integers]) -> ChainFit:
    """Fit the chain, starting from a fit of independent gamma rates on the same tree.

    Args:
        data: Parts, such as codon positions, have their own rates and share the hidden class.
        runs: The columns in their order, in one array for each stretch that the chain runs along.
    """
    chain = Chain(independent, data, runs)
    parameters = [estimate.parameters for estimate in independent.estimates]
    limits = [fitter.limits(values) for fitter, values in independent.by_part(data)]
    preconditioner, upper_bounds = (np.concatenate(own) for own in zip(*limits, strict=True))
    start = np.append(np.concatenate(parameters), _FIRST_GUESS)
    climb = new_lbfgs(
        start,
        np.append(preconditioner, data.site_count / 20),
        np.append(upper_bounds, _CEILING),
        MEMORY,
    )
    begin(climb)
    while True:
        value, climb.derivatives[:], rates = chain.evaluate(climb.parameters)
        if not advance(climb, value, _EFFORT):
            break
    if value <= independent.score:
        rates = chain.evaluate(np.append(np.concatenate(parameters), 0.0))[2]
        return ChainFit(independent.score, 0.0, 0.0, rates)
    return ChainFit(value, float(climb.parameters[-1]), 2 * (value - independent.score), rates)


class Chain:
    def __init__(self, fit: Fit, data: Data, runs: Sequence[Integers]) -> None:
        model, self._order = fit.model, np.concatenate(runs)
        is_plain = all(len(part.strata) == 1 and not part.is_variable_only for part in data.parts)
        if model.rates is not Rates.GAMMA or model.profiles or model.has_drift or not is_plain:
            raise UserError(
                "The chain needs the usual or the general model with gamma rates, and whole "
                "sequences without strata."
            )
        if not np.array_equal(np.sort(self._order), np.arange(data.site_count)):
            raise UserError("The runs must hold each column exactly once.")
        self._restarts = np.concatenate([np.arange(len(run)) == 0 for run in runs])
        self._parts = [_Emitter(fit, fitter) for fitter, _ in fit.by_part(data)]
        self._ends = np.cumsum([len(estimate.parameters) for estimate in fit.estimates])

    def evaluate(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        """The log-likelihood, its slopes and the sites' rates. The autocorrelation comes last."""
        *by_part, (autocorrelation,) = np.split(parameters, self._ends)
        emissions, rates = np.empty((2, len(self._order), GAMMA_RATES))
        total = 0.0
        for own, values in zip(self._parts, by_part, strict=True):
            total += own.move_to(values)
            emissions[own.part.columns], rates[own.part.columns] = own.emissions, own.rates
        passes = forward_and_backward(emissions[self._order], self._restarts, autocorrelation)
        by_emission = np.empty(emissions.shape)
        by_emission[self._order] = passes.slopes
        slopes = [own.slopes(by_emission[own.part.columns]) for own in self._parts]
        return (
            total + passes.log_likelihood,
            np.append(np.concatenate(slopes), passes.by_autocorrelation),
            (by_emission * emissions * rates).sum(axis=1),
        )


class _Emitter:
    """One part's sites in each class of rates."""

    def __init__(self, fit: Fit, fitter: Fitter) -> None:
        self.part, self._whole = fitter.part, Traversals.of_tree(fit.tree)
        self._fitter = fitter
        tiled = np.tile(self.part.patterns.masks, GAMMA_RATES)
        self._leaves = Leaves.of(tiled, len(self.part.states))

    def move_to(self, parameters: Floats) -> float:
        """Returns the log-likelihood under independent rates, to which `emissions` are relative."""
        (_, weights, of_site), leaves = self.part.patterns, self.part.leaves
        self._transitions = self._fitter.matrices(parameters, np.float64)
        self._matrices = self._transitions.array
        self._posterior = Posterior.of(
            self._whole, self._matrices, leaves, self.part.starts, self.part.patterns.weights, 0.0
        )
        self.emissions = GAMMA_RATES * self._posterior.chances.reshape(GAMMA_RATES, -1).T[of_site]
        variance = self._fitter.summary(parameters).variance
        self.rates = rates_and_derivatives(rate_table(), variance)[0]
        return float(self._posterior.log_likelihoods @ weights)

    def slopes(self, by_emission: Floats) -> Floats:
        return self._transitions.gradient(self._by_matrices(by_emission))

    def _by_matrices(self, by_emission: Floats) -> Floats:
        """Each pattern in each class passes for a pattern of its own, with its own weight."""
        logs = np.tile(self._posterior.log_likelihoods, GAMMA_RATES)
        apart = self._posterior._replace(log_likelihoods=logs, patterns=np.arange(len(logs)))
        sums = np.concatenate(
            [np.bincount(self.part.patterns.of_site, own) for own in by_emission.T]
        )
        weights = GAMMA_RATES * sums * np.exp(apart.offsets * math.log(2) - logs)
        entries, whole = apart.entries(self._leaves, np.float64), self._whole
        sweeps = Sweeps(entries, whole, self._matrices[:0], whole, self._matrices)
        return sweeps.gradient(weights[None])
