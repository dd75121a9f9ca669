"""The few taxa whose compositions lie far from the others', and the direction of each."""

from collections.abc import Callable
from itertools import compress

import numpy as np

from phylowf.arrays import Booleans, Floats, Integers
from phylowf.errors import in_prose

_MOST_OUTLYING = 10
_MOST_STATES, _EXPLAINED = 4, 0.75  # states are named until they make up this much of a distance


def compositions(counts: Integers, states: str) -> tuple[Floats, Floats, Callable[[int], str]]:
    """Each taxon's frequencies, its distance from the median, and a way to word its direction.

    Among DNA and protein, the bases are in lower case. Each alphabet has its own frequencies, so
    that a taxon which lacks one is not unlike the others; its distance is the larger of the two.
    """
    is_base = np.array([state.islower() for state in states])
    blocks = {" in DNA": is_base, " in protein": ~is_base} if is_base.any() else {"": ~is_base}
    frequencies, away = np.empty((2, *counts.shape))
    for own in blocks.values():
        with np.errstate(invalid="ignore"):
            frequencies[:, own] = counts[:, own] / counts[:, own].sum(axis=1, keepdims=True)
        away[:, own] = departures(frequencies[:, own])
    distances = np.array([np.abs(away[:, own]).sum(axis=1) / 2 for own in blocks.values()])

    def worded(taxon: int) -> str:
        where, own = list(blocks.items())[np.nanargmax(distances[:, taxon])]
        return direction(away[taxon, own], "".join(compress(states, own)).upper()) + where

    return frequencies, np.fmax.reduce(distances), worded


def departures(frequencies: Floats) -> Floats:
    """Each taxon's composition less the median one; NaN for a taxon without data."""
    has_data = ~np.isnan(frequencies).any(axis=1)
    return frequencies - np.median(frequencies[has_data], axis=0) if has_data.any() else frequencies


def outlying(distances: Floats, has_failed: Booleans) -> Booleans:
    """Those that fail some test, and lie twice as far out as is usual or nearly as far as any."""
    found = np.zeros(len(distances), bool)
    if has_failed.any():
        farthest = distances[has_failed].max()
        least = np.clip(2 * np.nanmedian(distances), farthest / 2, 0.75 * farthest)
        ranked = np.argsort(-np.where(has_failed, distances, -1).round(12), kind="stable")
        few = ranked[: min(len(distances) // 2, _MOST_OUTLYING)]
        found[few] = has_failed[few] & (distances[few] >= least)
    return found


def direction(departure: Floats, states: str) -> str:
    """Such as `more G and C`, or for a larger alphabet `more F and I; less A and G`."""
    more, less = (in_prose(leading_states(sign * departure, states)) for sign in (1, -1))
    return f"more {more}" if len(states) <= 4 else f"more {more}; less {less}"


def leading_states(excess: Floats, states: str) -> str:
    """The few that make up most of a change in composition."""
    order = np.argsort(-excess, kind="stable")
    count = np.searchsorted(np.cumsum(excess[order].clip(0)), _EXPLAINED * excess.clip(0).sum()) + 1
    return "".join(sorted(states[state] for state in order[: min(count, _MOST_STATES)]))
