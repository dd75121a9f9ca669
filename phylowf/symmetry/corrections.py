"""Corrections for many tests. `scipy.stats` takes longer to import than the whole stage runs."""

import numpy as np

from phylowf.arrays import Floats


def holm(p_values: Floats) -> Floats:
    """Adjust for the family-wise error under any dependence. NaN stands for no test."""
    order = _tested_in_order(p_values)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Adjust for the false discovery rate. NaN stands for no test."""
    order = _tested_in_order(p_values)[::-1]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum.accumulate(
        p_values[order] * len(order) / np.arange(len(order), 0, -1)
    )
    return adjusted


def _tested_in_order(p_values: Floats) -> np.ndarray:
    tested = np.flatnonzero(~np.isnan(p_values))  # one NaN would make the sort much slower
    return tested[np.argsort(p_values[tested])]
