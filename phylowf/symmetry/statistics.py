"""Bowker's, Stuart's and Ababneh's statistics of divergence matrices."""

import numpy as np
from scipy.special import chdtrc

from phylowf.arrays import Floats, Integers

TESTS = ("bowker", "stuart", "ababneh")


def matched_pairs(counts: Floats | Integers) -> dict[str, np.ndarray]:
    """Test a stack of k by k divergence matrices.

    Bowker (1948) tests symmetry, Stuart (1955) marginal symmetry, and Ababneh et al. (2006) the
    rest. States that two sequences never exchange give no degree of freedom.

    Returns:
        The arrays `X`, `X_df` and `X_p` for each X in `TESTS`; with 0 df, `X_p` is NaN.
    """
    cells = np.ascontiguousarray(np.moveaxis(counts, 0, -1), dtype=float)
    rows, columns = np.triu_indices(len(cells), 1)
    above, below = cells[rows, columns], cells[columns, rows]
    exchanged, excess = above + below, above - below
    bowker = (excess**2 / np.where(exchanged > 0, exchanged, 1)).sum(axis=0)
    bowker_df = (exchanged > 0).sum(axis=0)
    stuart, stuart_df = _stuart(cells)
    rest = bowker - stuart
    rest[rest < 1e-12 * bowker] = 0.0  # rounding

    results: dict[str, np.ndarray] = {}
    statistics = (bowker, bowker_df), (stuart, stuart_df), (rest, bowker_df - stuart_df)
    for test, (statistic, df) in zip(TESTS, statistics, strict=True):
        p = np.where(df > 0, chdtrc(np.maximum(df, 1), statistic), np.nan)
        results |= {test: statistic, f"{test}_df": df, f"{test}_p": p}
    return results


def _stuart(cells: Floats) -> tuple[Floats, Integers]:
    """u' V+ u and the rank of V.

    V is the Laplacian of the graph of exchanges. Eliminating its states one by one only ever adds
    to the weights, so a pivot is exactly zero or clearly not, and the rank needs no tolerance.
    """
    weights = cells + cells.swapaxes(0, 1)
    surplus = cells.sum(axis=1) - cells.sum(axis=0)
    statistic, rank = np.zeros(cells.shape[-1]), np.zeros(cells.shape[-1], int)
    for state in range(len(cells) - 1):
        links = weights[state, state + 1 :]
        pivot = links.sum(axis=0)
        inverse = (pivot > 0) / np.where(pivot > 0, pivot, 1)
        statistic += surplus[state] ** 2 * inverse
        rank += pivot > 0
        surplus[state + 1 :] += links * inverse * surplus[state]
        weights[state + 1 :, state + 1 :] += links[:, None] * (links * inverse)
    return statistic, rank
