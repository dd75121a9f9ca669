"""What fitting and searching ask of a model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import DTypeLike

from phylowf.arrays import Booleans, Floats
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.models import Model
from phylowf.likelihood.optimise.history import History
from phylowf.likelihood.part import Part
from phylowf.tree.tree import Tree


@dataclass(frozen=True, eq=False)
class Estimate:
    """One part's parameter vector, as its `Fitter` lays it out, and how good it is.

    Attributes:
        by_pattern: Each pattern's log-likelihood, where the fit gave that for nothing.
        history: It speeds the fits that start from this one.
    """

    parameters: Floats
    log_likelihood: float
    converged: bool
    steps: int = 0
    penalty: float = 0.0
    by_pattern: Floats | None = field(default=None, repr=False)
    history: History = field(default=(), repr=False)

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
        exchangeabilities: Those above the diagonal, if they are estimated.
        variance: Of the gamma rates, or zero.
        odds: That a site is invariable.
    """

    frequencies: Floats
    exchangeabilities: Floats | None
    variance: Floats
    odds: Floats
    rates: Floats


class Transitions(Protocol):
    """Attributes: array: The matrices of some nodes, as the engine `blocks` takes them."""

    array: Floats

    def gradient(self, by_array: Floats) -> Floats:
        """The derivatives by the parameters, from those by `array`."""


class Fitter(ABC):
    """A model for one part. A parameter vector has `shared` values, then a row for each branch."""

    model: Model
    part: Part
    shared: int
    has_root_row = True

    @abstractmethod
    def parameter_count(self, edges: int) -> int:
        """The free parameters on an unrooted tree."""

    @abstractmethod
    def rows(self, parameters: Floats) -> Floats:
        """A view of the branches' values, and of the root's if it has any."""

    @abstractmethod
    def scaled(self, rows: Floats, factors: Floats) -> Floats:
        """Rows for branches like these, but this many times as long."""

    @abstractmethod
    def joined(self, first: Floats, second: Floats) -> Floats:
        """A row for one branch in place of two in line."""

    @abstractmethod
    def start(self, tree: Tree) -> Floats: ...

    @abstractmethod
    def limits(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The preconditioner and the upper bounds that `optimise.lbfgs` takes."""

    @abstractmethod
    def perturbed(self, parameters: Floats, leaves: int, random: np.random.Generator) -> Floats:
        """A start from which a model with several maxima may reach another."""

    @abstractmethod
    def matrices(
        self, parameters: Floats, precision: DTypeLike, is_root: Booleans | None = None
    ) -> Transitions:
        """Of a whole tree or, if it is said which nodes are roots, of several regions."""

    @abstractmethod
    def lengths(self, tree: Tree, parameters: Floats) -> Floats:
        """In substitutions per site; NaN where a branch has none."""

    @abstractmethod
    def summary(self, parameters: Floats) -> Summary: ...

    def held(self, parameters: Floats) -> Booleans:
        """Which parameters take so many steps that trees are compared at common values of them."""
        return np.zeros(len(parameters), bool)

    def centred(self, parameters: Floats) -> Floats:
        """The same process, with the least penalty."""
        return parameters

    def penalty_gradient(self, parameters: Floats) -> Floats:
        return np.zeros(len(parameters))

    def penalty(self, parameters: Floats) -> float:
        return float(self.penalty_gradient(parameters) @ parameters) / 2

    def process(self, parameters: Floats) -> Process:
        shares = self.part.stratum_sizes / self.part.site_count
        return Process.of(self.matrices(parameters, np.float64).array, shares)
