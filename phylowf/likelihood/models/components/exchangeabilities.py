"""How readily each pair of states is exchanged."""

from collections.abc import Mapping, Sequence

import numpy as np

from phylowf.alignment.alphabet import DNA
from phylowf.arrays import Floats
from phylowf.likelihood import policy
from phylowf.likelihood.models import DNA_MATRICES
from phylowf.likelihood.models.components import Component, Counts, Parameter, Pullback, Values
from phylowf.likelihood.models.published import published_exchangeabilities
from phylowf.likelihood.part import Part


class Published(Component):
    """An amino-acid matrix for each stratum."""

    def __init__(self, names: Sequence[str]) -> None:
        self._matrices = np.array([published_exchangeabilities(name) for name in names])

    def forward(self, values: Values) -> tuple[Values, Pullback]:
        return {"exchangeabilities": self._matrices}, lambda _: {}


class Estimated(Component):
    """A value for each pair of states, as in GTR, or for each group of pairs, as in HKY.

    A group has the value of its first pair.

    Args:
        is_held: Whether they keep the values of the fit that starts this one. Beside profiles they
            must: a bias to transitions and a class that is confined to A and G explain the same
            sites, and a fit that trades one for the other runs off to a saturated tree.
    """

    def __init__(self, names: Sequence[str], part: Part, is_held: bool = False) -> None:
        self._is_held = is_held
        size, is_dna = len(part.states), part.states == DNA.states
        self._first, self._second = np.triu_indices(size, 1)
        self._shape, pairs = (len(names), size, size), len(self._first)
        groups = [DNA_MATRICES[name] if is_dna else range(pairs) for name in names]
        leaders = np.array([[[*own].index(group) for group in own] for own in groups])
        self._ties = np.eye(pairs)[leaders]  # strata by pairs by parameters
        self._flows = part.frequencies[self._first] * part.frequencies[self._second]
        is_transition = (self._second - self._first == 2) & is_dna
        start = np.tile(np.where(is_transition, 3.0, 1.0), (len(names), 1))
        count = sum(len({*own}) - 1 for own in groups)
        self.parameters = (Parameter("exchangeabilities", start, count, policy.LARGEST_RATIO),)

    def by_pair(self, values: Values) -> Floats:
        return (self._ties @ values["exchangeabilities"][..., None])[..., 0]

    def forward(self, values: Values) -> tuple[Values, Pullback]:
        upper = np.zeros(self._shape)
        upper[:, self._first, self._second] = self.by_pair(values)

        def pullback(gradient: Mapping[str, Floats]) -> Values:
            by_matrix = gradient["exchangeabilities"]
            by_pair = (by_matrix + by_matrix.swapaxes(1, 2))[:, None, self._first, self._second]
            return {"exchangeabilities": (by_pair @ self._ties)[:, 0]}

        return {"exchangeabilities": upper + upper.swapaxes(1, 2)}, pullback

    def preconditioner(self, values: Values, counts: Counts) -> Values:
        per_unit = 0.6 * counts.changes / (self.by_pair(values) @ self._flows + 1e-9)
        return {
            "exchangeabilities": per_unit[:, None]
            * (self._flows @ self._ties)
            * (not self._is_held)
        }

    def centre(self, values: Values) -> None:
        by_pair = self.by_pair(values)
        values["exchangeabilities"][:] = by_pair / by_pair.mean(axis=1, keepdims=True)
