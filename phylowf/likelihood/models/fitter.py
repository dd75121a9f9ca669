"""What fitting and searching ask of a model, whichever engine computes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood.data import Part
from phylowf.likelihood.engine.posterior import Posterior
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.models.curvature import Curvature
from phylowf.likelihood.optimise.quasi_newton import Effort
from phylowf.tree.regions import Region
from phylowf.tree.tree import Tree

FULL = Effort(tolerance=1e-5, most_steps=5000)
QUICK = Effort(tolerance=0.05, most_steps=300)
EVALUATE = Effort(tolerance=0.0, most_steps=0)


@dataclass(frozen=True, eq=False)
class Estimate:
    """One part's parameter vector, as its `Fitter` lays it out, and how good it is.

    Attributes:
        by_pattern: Each pattern's log-likelihood, where the fit gave that for nothing.
        curvature: It speeds the fits that start from this one, and is not saved.
    """

    parameters: Floats
    log_likelihood: float
    converged: bool
    steps: int = 0
    penalty: float = 0.0
    by_pattern: Floats | None = field(default=None, repr=False)
    curvature: Curvature = field(default_factory=Curvature, repr=False)

    @property
    def score(self) -> float:
        return self.log_likelihood - self.penalty

    def to_json(self) -> dict[str, Any]:
        saved = {
            key: getattr(self, key) for key in ("log_likelihood", "converged", "steps", "penalty")
        }
        return {"parameters": self.parameters.tolist(), **saved}


class Summary(NamedTuple):
    """A fit's main values, with a row for each stratum; they also start a fit of another model.

    Attributes:
        exchanges: Those above the diagonal, if they are estimated.
        variance: Of the gamma rates, or zero.
        odds: That a site is invariable.
    """

    frequencies: Floats
    exchanges: Floats | None
    variance: Floats
    odds: Floats
    speeds: Floats


class Refitter(Protocol):
    """Holds what the trees near one fitted tree have in common."""

    @property
    def process(self) -> Process: ...

    @property
    def posterior(self) -> Posterior: ...

    def refit(
        self, regions: Sequence[Region], starts: Sequence[Floats], slack: float
    ) -> list[Estimate]:
        """Fit each region's edges, with all else held fixed. The scores are of whole trees.

        A fit may stop once its steps gain less than the share `slack` of what it loses or gains.
        """


class Fitter(Protocol):
    """A model for one part. A parameter vector has `shared` values, then a row for each edge."""

    part: Part
    shared: int

    def parameter_count(self, edges: int) -> int:
        """The free parameters on an unrooted tree."""

    def rows(self, parameters: Floats) -> Floats:
        """A view of the edges' values, and of the root's if it has any."""

    def scaled(self, rows: Floats, factors: Floats) -> Floats:
        """Rows for edges like these, but this many times as long."""

    def joined(self, first: Floats, second: Floats) -> Floats:
        """A row for one edge in place of two in line."""

    def start(self, tree: Tree) -> Floats: ...

    def limits(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The exposures and the ceilings that `quasi_newton` takes."""

    def shaken(self, parameters: Floats, leaves: int, random: np.random.Generator) -> Floats:
        """A start from which a model with several maxima may reach another."""

    def estimate(self, tree: Tree, start: Floats, effort: Effort, curvature: Curvature) -> Estimate:
        """Climb from one start to a maximum."""

    def pattern_log_likelihoods(self, tree: Tree, parameters: Floats) -> Floats: ...

    def process(self, tree: Tree, parameters: Floats) -> Process: ...

    def lengths(self, tree: Tree, parameters: Floats) -> Floats:
        """In substitutions per site; NaN where an edge has none."""

    def summary(self, parameters: Floats) -> Summary: ...

    def refitter(self, tree: Tree, estimate: Estimate) -> Refitter: ...
