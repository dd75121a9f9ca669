"""What neighbor-joining cannot do with five taxa, when taxon 5 is a mixture of 1 and 2.

Each claim is a system for `elimination`, in the six distances x12 ... x34 among the other four.
"""

from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

from phylowf.admixture.elimination import is_feasible, is_refuted

Pair = tuple[int, int]  # of taxa, counted from 1
_VARIABLES = list(combinations(range(1, 5), 2))


class Case(NamedTuple):
    """Something that a proposition rules out, and the variables whose elimination shows it."""

    proposition: int
    description: str
    system: np.ndarray
    eliminated: tuple[Pair, ...]

    @property
    def is_proved(self) -> bool:
        return is_refuted(self.system, [_VARIABLES.index(pair) for pair in self.eliminated])

    @property
    def is_infeasible_on_grid(self) -> bool:
        return not any(is_feasible(self.system, step / 100) for step in range(1, 100))


def cases() -> list[Case]:
    found = [
        Case(1, f"the first join is {pair}", first_join(pair), (variable,))
        for pair, variable in (((1, 2), (2, 3)), ((3, 5), (1, 4)), ((4, 5), (2, 3)))
    ]
    cherry = np.concatenate([first_join((3, 4)), _is_least(_joined(_distances(), 2, 3), 0, 1)])
    found.append(Case(2, "(3, 4) is joined, and then (1, 2)", cherry, ((1, 3),)))
    unmixed = _is_least(_distances()[:4, :4], 0, 1)
    for source, other in ((1, 3), (1, 4), (2, 3), (2, 4)):
        system = np.concatenate([unmixed, first_join((source, other))])
        description = f"the other four give 12|34, and the first join is {source, other}"
        found.append(Case(3, description, system, ((source, 3), (source, 4))))
    return found


def first_join(pair: Pair) -> np.ndarray:
    return _is_least(_distances(), pair[0] - 1, pair[1] - 1)


def _distances() -> np.ndarray:
    """Taxa by taxa by variables by powers of a."""
    apart = np.full((5, 5, len(_VARIABLES), 2), Fraction(0))
    for number, (i, j) in enumerate(_VARIABLES):
        apart[i - 1, j - 1, number, 0] = apart[j - 1, i - 1, number, 0] = Fraction(1)
    first, second = apart[0, :4, :, 0], apart[1, :4, :, 0]
    apart[4, :4] = apart[:4, 4] = np.stack([second, first - second], axis=-1)
    return apart


def _is_least(apart: np.ndarray, i: int, j: int) -> np.ndarray:
    """The rows that say that no pair has a smaller q than this one."""
    sums = apart.sum(axis=1)
    q = (len(apart) - 2) * apart - sums[:, None] - sums
    rows = [q[i, j] - q[pair] for pair in combinations(range(len(apart)), 2)]
    return np.array([row for row in rows if row.any()])


def _joined(apart: np.ndarray, i: int, j: int) -> np.ndarray:
    joined = apart.copy()
    joined[i] = joined[:, i] = (apart[i] + apart[j] - apart[i, j]) / 2
    return np.delete(np.delete(joined, j, axis=0), j, axis=1)
