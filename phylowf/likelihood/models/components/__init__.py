"""The components of a model, and what they have in common.

A component names its parameters, makes *terms* from their values, and carries the gradient by those
terms back. `mixture.Matrices` combines the terms. Their axes are strata, profiles, classes of
branch lengths, branches and states, in that order, and a term has length 1 where it does not vary:

| Term | Axes | Combined by | Its gradient is by |
| --- | --- | --- | --- |
| `exchangeabilities` | strata, states, states | one gives it | the term |
| `rates`, `rate_weights` | strata, categories | one gives them, then normalised | the term |
| `weights` | the first three | product, normalised over a stratum's classes | its logarithm |
| `class_rates` | the first four | product, normalised likewise on each branch | its logarithm |
| `stratum_rates` | strata | one gives it | its logarithm |
| `frequencies` | all five | product, normalised over the states | its logarithm |
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats

Values = dict[str, Floats]
Pullback = Callable[[Mapping[str, Floats]], Values]


class Parameter(NamedTuple):
    """
    Attributes:
        start: Mostly strata by values. Of a parameter by branch, the values of one branch.
        free: How many of its values the data can tell apart.
        upper_bound: Infinite if it may be negative too; otherwise it lies between zero and this.
        ridge: The score loses half of this times the value's square.
        is_by_branch: Whether each node has one, for the branch above it. The root has one too.
        is_slow: Whether it takes so many steps that trees are compared at common values of it.
    """

    name: str
    start: Floats
    free: int
    upper_bound: float = np.inf
    ridge: float = 0.0
    is_by_branch: bool = False
    is_slow: bool = False


class Counts(NamedTuple):
    """Roughly how much data there are. They only scale the optimiser's steps.

    Attributes:
        sites, changes: Of each stratum; the changes are those that the data show.
        branch_changes: Likewise of each branch, and zero for the root.
    """

    sites: Floats
    changes: Floats
    branch_changes: Floats

    @property
    def informative(self) -> Floats:
        """On rates, as a column: a site that changes often says little more than that."""
        return np.minimum(self.changes, 2 * self.sites)[:, None]


class Component:
    parameters: tuple[Parameter, ...] = ()

    def forward(self, values: Values) -> tuple[Values, Pullback]:
        """Its terms, and the function from the gradient by all terms to that by its parameters."""
        raise NotImplementedError

    def preconditioner(self, values: Values, counts: Counts) -> Values:
        """For each of its parameters; see `optimise.lbfgs`."""
        return {}

    def centre(self, values: Values) -> None:
        """Change the values in place to those that give the same process with the least penalty."""


def normalised(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)


def bounded_exp(logs: Floats) -> Floats:
    """A trial step of the optimiser may go anywhere, and is refused once it has been scored."""
    return np.exp(logs.clip(-30, 30))
