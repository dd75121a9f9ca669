"""Neighbor-joining in exact arithmetic, following every tied choice."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, islice

import numpy as np

from phylowf.admixture.properties import NAMES, Properties
from phylowf.arrays import Floats
from phylowf.distance.joining import Joins

MOST_TAXA = 15
_MOST_COURSES = 2000

_Apart = dict[int, dict[int, Fraction]]
_Edges = dict[int, tuple[int, Fraction]]  # each node's parent and length


def every_course(matrix: Floats) -> Joins | None:
    """One row for each way to break the ties, or None if there are thousands."""
    exact = [[Fraction(value).limit_denominator(10**9) for value in row] for row in matrix.tolist()]
    apart = {i: dict(enumerate(row)) for i, row in enumerate(exact)}
    courses = list(islice(_courses(apart, {}, len(matrix)), _MOST_COURSES + 1))
    if len(courses) > _MOST_COURSES:
        return None
    edges = np.array([[course[node] for node in sorted(course)] for course in courses], float)
    return Joins(edges[..., 0].astype(int), edges[..., 1], np.ones(len(courses), bool))


def over_ties(courses: Joins, largest: float, s: int, t: int, mixture: int) -> dict[str, str]:
    """Whether each property holds `always`, `sometimes` or `never`."""
    found = Properties.of(courses, largest, s, t, mixture)._asdict()
    words = ("never", "sometimes", "always")
    return {name: words[int(found[name].any()) + int(found[name].all())] for name in NAMES}


def _courses(apart: _Apart, edges: _Edges, node: int) -> Iterator[_Edges]:
    sums, spare = {i: sum(apart[i][j] for j in apart) for i in apart}, len(apart) - 2
    if spare == 1:
        yield edges | {i: (node, sums[i] - Fraction(sum(sums.values()), 4)) for i in apart}
        return
    q = {(i, j): spare * apart[i][j] - sums[i] - sums[j] for i, j in combinations(apart, 2)}
    least = min(q.values())
    for i, j in (pair for pair, value in q.items() if value == least):
        length = (apart[i][j] + Fraction(sums[i] - sums[j], spare)) / 2
        new = {k: (apart[i][k] + apart[j][k] - apart[i][j]) / 2 for k in apart if k not in (i, j)}
        rest = {k: apart[k] | {node: new[k]} for k in new} | {node: new | {node: Fraction(0)}}
        joined = {i: (node, length), j: (node, apart[i][j] - length)}
        yield from _courses(rest, edges | joined, node + 1)
