"""How well one taxon's distances fit a mixture of two others'."""

from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats


class Mixture(NamedTuple):
    """
    Attributes:
        f3: 0 for a linear mixture, negative for one of squared allele-frequency distances, and
            positive for a leaf of a tree.
        alpha: The first source's share, clamped to [0, 1].
        score: The root mean square of the residuals, over the distance between the sources.
        residuals: For every taxon; NaN for the mixture itself.
    """

    f3: float
    alpha: float
    score: float
    is_clamped: bool
    residuals: Floats

    @classmethod
    def of(cls, distances: Floats, x: int, s: int, t: int, intercept: bool = False) -> "Mixture":
        """Fit x's row by least squares, if asked with a constant added to the whole row."""
        others = np.arange(len(distances)) != x
        u, v = (distances[s] - distances[t])[others], (distances[x] - distances[t])[others]
        if intercept:
            u, v = u - u.mean(), v - v.mean()
        free = float(u @ v / (u @ u))
        alpha = min(max(free, 0.0), 1.0)
        residuals = v - alpha * u
        f3 = (distances[x, s] + distances[x, t] - distances[s, t]) / 2
        score = np.sqrt(np.mean(residuals**2)) / distances[s, t]
        return cls(f3, alpha, score, abs(free - alpha) > 1e-9, np.insert(residuals, x, np.nan))


def scan(distances: Floats) -> list[tuple[int, int, int]]:
    """For each taxon, the two sources that give it the lowest f3: (taxon, source, source)."""
    between = np.where(np.triu(distances, 1) > 0, -distances, np.inf)
    triples = []
    for x, row in enumerate(distances):
        others = np.where(np.arange(len(row)) == x, np.inf, row)
        f3 = between + others
        f3 += others[:, None]
        s, t = divmod(int(f3.argmin()), len(row))
        if np.isfinite(f3[s, t]):
            triples.append((x, s, t))
    return triples
