"""Any model's likelihood on one tree, by the engine `blocks`, as `maximise` asks for it."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from phylowf.arrays import Floats
from phylowf.likelihood.engine.blocks import Entries
from phylowf.likelihood.engine.posterior import Posterior
from phylowf.likelihood.engine.sweeps import Sweeps
from phylowf.likelihood.engine.traversals import Traversals
from phylowf.likelihood.models.fitter import Estimate, Fitter
from phylowf.likelihood.optimise.history import Layout
from phylowf.likelihood.part import Part
from phylowf.tree.tree import Tree

_SINGLE_NOISE = 3e-7  # in the log-likelihood, for one site and branch


class Surface:
    """Attributes: noise: The rounding error of a score in single precision."""

    def __init__(self, fitter: Fitter, tree: Tree) -> None:
        self.fitter, self.whole = fitter, Traversals.of_tree(tree)
        self.layout = Layout(fitter.shared, tree.clades[: tree.root + fitter.has_root_row])
        self.noise = _SINGLE_NOISE * fitter.part.site_count * math.sqrt(tree.root)

    def posterior(self, matrices: Floats, least: float) -> Posterior:
        part = self.fitter.part
        return Posterior.of(
            self.whole, matrices, part.leaves, part.starts, part.patterns.weights, least
        )

    def near(
        self, parameters: Floats, precision: DTypeLike, least: float
    ) -> tuple[Estimate, "Objective"]:
        """The exact score at a point, and an approximation around it.

        Args:
            least: The smallest posterior chance of a class that the approximation follows.
        """
        fitter, parameters = self.fitter, self.fitter.centred(parameters)
        posterior = self.posterior(fitter.matrices(parameters, precision).array, least)
        logs = as_observed(fitter.part, posterior.log_likelihoods)[0]
        total, penalty = float(logs @ fitter.part.patterns.weights), fitter.penalty(parameters)
        objective = Objective(fitter, self.whole, posterior, precision)
        return Estimate(parameters, total, False, 0, penalty, logs), objective


def as_observed(part: Part, logs: Floats) -> tuple[Floats, Floats]:
    """Patterns' log-likelihoods given how sites were chosen, and the total's gradient by `logs`.

    Of variable sites alone, each is divided by the chance that a site varies (Lewis 2001).
    """
    weights = part.patterns.weights
    if not part.is_variable_only:
        return logs, weights
    constant = np.where(weights == 0, np.exp(logs), 0.0)
    varying = np.maximum(1 - np.add.reduceat(constant, part.starts[:-1], axis=-1), 1e-12)
    sizes, varying = part.stratum_sizes[part.pattern_strata], varying[..., part.pattern_strata]
    return logs - np.log(varying), weights + sizes * constant / varying


class Objective:
    """Likelihoods and gradients from the classes that a posterior lists.

    The classes that it lacks are taken to keep their share of each pattern's likelihood.
    """

    def __init__(
        self, fitter: Fitter, whole: Traversals, posterior: Posterior, precision: DTypeLike
    ) -> None:
        self._fitter, self._whole, self._precision = fitter, whole, precision
        self._posterior = posterior

    def drawn(self, below: float) -> "Objective":
        """A cheaper one; see `Posterior.drawn`."""
        return Objective(self._fitter, self._whole, self._posterior.drawn(below), self._precision)

    @cached_property
    def _prepared(self) -> tuple[Entries, Floats]:
        """The entries, and what must be added to the logarithm of their sum for each pattern."""
        posterior = self._posterior
        entries = posterior.entries(self._fitter.part.leaves, self._precision)
        return entries, posterior.offsets * math.log(2) - np.log(posterior.kept)

    def run(
        self, traversals: Traversals, matrices: Floats, around: Floats | None = None
    ) -> tuple[Floats, Callable[[], Floats]]:
        """The log-likelihoods as traversals by patterns, and what gives their totals' gradient.

        Args:
            around: The whole tree's matrices, if the traversals are of regions of it.
        """
        entries, log_scales = self._prepared
        around = matrices[:0] if around is None else around
        sweeps = Sweeps(entries, self._whole, around, traversals, matrices)
        likelihoods = np.maximum(sweeps.likelihoods(), 1e-30)
        logs, by_logs = as_observed(self._fitter.part, np.log(likelihoods) + log_scales)
        return logs, lambda: sweeps.gradient(by_logs / likelihoods)

    def __call__(self, parameters: Floats, refused: float = -math.inf) -> tuple[float, Floats]:
        """The penalised log-likelihood of the whole tree, and its gradient.

        Args:
            refused: Below this score the gradient, which is most of the work, is left as zeros.
        """
        fitter = self._fitter
        matrices = fitter.matrices(parameters, self._precision)
        logs, by_matrices = self.run(self._whole, matrices.array)
        # The penalty is on centred values, which leaves no direction nearly flat.
        by_penalty = fitter.penalty_gradient(centred := fitter.centred(parameters))
        score = float(logs[0] @ fitter.part.patterns.weights) - float(by_penalty @ centred) / 2
        if score < refused:
            return score, np.zeros(len(parameters))
        with np.errstate(all="ignore"):
            gradient = matrices.gradient(by_matrices())
        if not np.isfinite(gradient).all():  # a step went so far that it overflows, and must shrink
            return -math.inf, np.zeros(len(gradient))
        return score, gradient - by_penalty
