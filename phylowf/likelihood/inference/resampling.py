"""Topology tests from resampled site log-likelihoods (RELL)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, ndtr, ndtri

from phylowf import LEVEL
from phylowf.arrays import Floats, Integers

TIE = 0.05  # log-likelihoods this close are equal, given how far quick fits converge
_SCALES = np.arange(5, 15) / 10
_REPLICATES = 10_000
_MOST_DRAWS = 30_000_000
_CELLS_AT_ONCE = 400_000
_SITES_PER_PATTERN = 50  # beyond which it is quicker to draw each pattern's count
_FEWEST_WINS = 50  # at all scales together, and as many losses; with fewer the AU fit is rough
_MOST_NEWTON_STEPS = 50


def topology_tests(
    log_likelihoods: Floats,
    weights: Floats,
    random: np.random.Generator,
    replicates: int | None = None,
) -> pd.DataFrame:
    """The tests of Shimodaira and Hasegawa (1999) and the AU test of Shimodaira (2002).

    Args:
        log_likelihoods: Trees by patterns.
        weights: The number of sites with each pattern.

    Returns:
        For each tree, `delta delta_sd bp p_sh p_au plausible note`.
    """
    if log_likelihoods.ndim != 2 or weights.shape != log_likelihoods.shape[1:]:
        raise ValueError("expected trees by patterns, and one weight for each pattern")
    sites = int(weights.sum())
    replicates = replicates or min(max(_MOST_DRAWS // sites, 2000), _REPLICATES)
    best = int((log_likelihoods @ weights).argmax())
    differences = log_likelihoods - log_likelihoods[best]
    delta = np.abs(differences @ weights)
    variance = (differences + delta[:, None] / sites) ** 2 @ weights * sites / max(sites - 1, 1)

    wins = np.zeros((len(_SCALES), len(delta)))
    shares, as_far = np.zeros((2, len(delta)))
    for scale, totals in _resampled_totals(differences, weights, replicates, random):
        # Totals grow with the scale, and the region in which a tree wins must be the same at each.
        leads = totals >= totals.max(axis=1, keepdims=True) - TIE * _SCALES[scale]
        wins[scale] += leads.sum(axis=0)
        if _SCALES[scale] == 1:
            shares += (leads / leads.sum(axis=1, keepdims=True)).sum(axis=0)
            centred = totals + delta
            as_far += (centred.max(axis=1, keepdims=True) - centred >= delta).sum(axis=0)

    p_au, p_sh, bp = (
        _approximately_unbiased(wins, replicates),
        as_far / replicates,
        shares / replicates,
    )
    # A few wins can fall at the larger scales by chance, and so make a hopeless tree plausible.
    is_rare, is_sure = (
        wins.sum(axis=0) < _FEWEST_WINS,
        (replicates - wins).sum(axis=0) < _FEWEST_WINS,
    )
    p_au = np.select([is_rare, is_sure], [np.minimum(p_au, p_sh), np.maximum(p_au, bp)], p_au)
    tied = delta < TIE
    p_au[tied], p_sh[tied] = max(p_au[best], LEVEL), 1.0
    notes = np.where(is_rare | is_sure, "wins too seldom or too often for a precise p_au", "")
    if tied.sum() > 1:
        notes = np.where(tied, "tied for best, and so not rejected", notes)
    columns = {"delta": delta, "delta_sd": np.sqrt(variance), "bp": bp}
    columns |= {"p_sh": p_sh, "p_au": p_au, "plausible": p_au >= LEVEL, "note": notes}
    return pd.DataFrame(columns)


def _resampled_totals(
    values: Floats, weights: Floats, replicates: int, random: np.random.Generator
) -> Iterator[tuple[int, Floats]]:
    """Yield each scale's number with totals for some replicates, replicates by trees.

    A replicate at one scale is the one before it plus more sites, so all cost as much as the last.
    """
    sites = int(weights.sum())
    is_repetitive = sites > _SITES_PER_PATTERN * len(weights)
    pattern_of_site: Integers = np.repeat(np.arange(len(weights)), weights.astype(int))
    cells = len(weights) if is_repetitive else sites
    sizes, step = (
        np.round(_SCALES * sites).astype(int),
        _CELLS_AT_ONCE // max(cells, len(values)) + 1,
    )
    for first in range(0, replicates, step):
        rows = min(step, replicates - first)
        totals = np.zeros((rows, len(values)))
        for scale, more in enumerate(np.diff(sizes, prepend=0)):
            if is_repetitive:
                counts = random.multinomial(more, weights / sites, rows)
            else:
                drawn = pattern_of_site[random.integers(sites, size=(rows, more))]
                drawn += len(weights) * np.arange(rows)[:, None]
                counts = np.bincount(drawn.ravel(), minlength=rows * len(weights))
            totals += counts.reshape(rows, -1).astype(float) @ values.T
            yield scale, totals


def _approximately_unbiased(wins: Floats, replicates: int) -> Floats:
    """Each tree's p = Phi(c - d), from its wins at each scale r: scales by trees.

    The wins are binomial with the chance Phi(-d sqrt(r) - c / sqrt(r)), and the signed distance d
    and the curvature c maximise their likelihood (Shimodaira 2002). That is a probit regression,
    whose log-likelihood is concave, so Newton's method finds the maximum. There is none unless two
    scales have both wins and losses; p is then 0 or 1, as in CONSEL.
    """
    shares = wins.T / replicates
    p = np.round(shares.mean(axis=1))
    has_maximum = ((shares > 0) & (shares < 1)).sum(axis=1) >= 2
    shares = shares[has_maximum]
    design = np.column_stack([np.sqrt(_SCALES), 1 / np.sqrt(_SCALES)])
    fitted = np.repeat(-ndtri(shares.mean(axis=1, keepdims=True)) / 2, 2, axis=1)
    for _ in range(_MOST_NEWTON_STEPS):
        z = fitted @ design.T
        log_density = -(z**2 + np.log(2 * np.pi)) / 2
        won, lost = np.exp(log_density - log_ndtr(-z)), np.exp(log_density - log_ndtr(z))
        gradient = ((1 - shares) * lost - shares * won) @ design
        bend = (1 - shares) * lost * (lost + z) + shares * won * (won - z)
        information = np.einsum("ts,si,sj->tij", bend, design, design)
        fitted += (step := np.linalg.solve(information, gradient[..., None])[..., 0])
        if np.abs(step).max(initial=0) < 1e-9:
            break
    p[has_maximum] = ndtr(fitted[:, 1] - fitted[:, 0])
    return p
