"""The models, and how their parameters are laid out.

A *parameter vector* holds the values that all edges share, at the places named here, and then
`width` values for each edge. No parameter is ever negative, and those that make up a distribution
need not sum to one.
"""

from dataclasses import dataclass

import numpy as np

from phylowf.arrays import Floats

FREQUENCIES = 0  # four, at the root
EXCHANGES = 4  # AC AG AT CG CT GT; for F84, its kappa alone
VARIANCE = 10  # of the gamma rates
INVARIABLE = 11  # the odds that a site is invariable: one value, or under BH+I one per state
CLOCK_RATE = 15
SHARED = 16

# What an edge holds.
LENGTH = 1
RATE_MATRIX = 12  # the entries off its diagonal, by rows, times the edge's duration
TRANSITION_MATRIX = 16

EQUAL_RATES, INVARIABLE_SITES, GAMMA_RATES = 1, 2, 4  # as numbers of classes

OFF_DIAGONAL = ~np.eye(4, dtype=bool)


@dataclass(frozen=True)
class Model:
    name: str
    width: int
    classes: int

    @property
    def is_reversible(self) -> bool:
        return self.width == LENGTH

    @property
    def root_matters(self) -> bool:
        return self.width == RATE_MATRIX

    def parameter_count(self, edges: int) -> int:
        """The number of free parameters on an unrooted tree."""
        if self.is_reversible:
            return edges + (4 if self is F84 else 8) + (self.classes > 1)
        return 3 + 12 * edges + {EQUAL_RATES: 0, INVARIABLE_SITES: 4, GAMMA_RATES: 1}[self.classes]

    def edge_values(self, parameters: Floats) -> Floats:
        """A view of a parameter vector's edges, as edges by `width`."""
        return parameters[SHARED:].reshape(-1, self.width)


F84 = Model("F84", LENGTH, EQUAL_RATES)
GTR = Model("GTR", LENGTH, EQUAL_RATES)
GTR_I = Model("GTR+I", LENGTH, INVARIABLE_SITES)
GTR_G = Model("GTR+G", LENGTH, GAMMA_RATES)
BH = Model("BH", TRANSITION_MATRIX, EQUAL_RATES)
BH_I = Model("BH+I", TRANSITION_MATRIX, INVARIABLE_SITES)
BH_G = Model("BH+G", RATE_MATRIX, GAMMA_RATES)

MODELS = {model.name: model for model in (F84, GTR, GTR_I, GTR_G, BH, BH_I, BH_G)}
# For each value of the setting `rates`: the reversible model and the general one that nests it.
PAIRS = {"equal": (GTR, BH), "invariant": (GTR_I, BH_I), "gamma": (GTR_G, BH_G)}
