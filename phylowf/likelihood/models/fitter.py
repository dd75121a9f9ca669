"""What fitting and searching ask of a model, whichever engine computes it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood.data import Part
from phylowf.likelihood.engine.posterior import Posterior
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.optimise.history import History
from phylowf.likelihood.optimise.lbfgs import Stopping
from phylowf.likelihood.optimise.maximise import Estimate
from phylowf.tree.regions import Region
from phylowf.tree.tree import Tree


class Summary(NamedTuple):
    """A fit's main values, with a row for each stratum; they also start a fit of another model.

    Attributes:
        exchangeabilities: Those above the diagonal, if they are estimated.
        variance: Of the gamma rates, or zero.
        odds: That a site is invariable.
    """

    frequencies: Floats
    exchangeabilities: Floats | None
    variance: Floats
    odds: Floats
    rates: Floats


class Refitter(Protocol):
    """Holds what the trees near one fitted tree have in common."""

    @property
    def process(self) -> Process: ...

    @property
    def posterior(self) -> Posterior: ...

    def refit(
        self, regions: Sequence[Region], starts: Sequence[Floats], slack: float
    ) -> list[Estimate]:
        """Fit each region's branches, with all else held fixed. The scores are of whole trees.

        A fit may stop once its steps gain less than the share `slack` of what it loses or gains.
        """


class Fitter(Protocol):
    """A model for one part. A parameter vector has `shared` values, then a row for each branch."""

    part: Part
    shared: int

    def parameter_count(self, edges: int) -> int:
        """The free parameters on an unrooted tree."""

    def rows(self, parameters: Floats) -> Floats:
        """A view of the branches' values, and of the root's if it has any."""

    def scaled(self, rows: Floats, factors: Floats) -> Floats:
        """Rows for branches like these, but this many times as long."""

    def joined(self, first: Floats, second: Floats) -> Floats:
        """A row for one branch in place of two in line."""

    def start(self, tree: Tree) -> Floats: ...

    def limits(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The preconditioner and the upper bounds that `optimise.lbfgs` takes."""

    def perturbed(self, parameters: Floats, leaves: int, random: np.random.Generator) -> Floats:
        """A start from which a model with several maxima may reach another."""

    def estimate(
        self, tree: Tree, start: Floats, stopping: Stopping, history: History, frees_slow: bool
    ) -> Estimate:
        """Maximise the score from one start. Slow parameters stay fixed unless `frees_slow`."""

    def pattern_log_likelihoods(self, tree: Tree, parameters: Floats) -> Floats: ...

    def process(self, tree: Tree, parameters: Floats) -> Process: ...

    def lengths(self, tree: Tree, parameters: Floats) -> Floats:
        """In substitutions per site; NaN where a branch has none."""

    def summary(self, parameters: Floats) -> Summary: ...

    def refitter(self, tree: Tree, estimate: Estimate) -> Refitter: ...
