"""Whether data simulated from a fit look like the real ones, in the ways that mislead a tree."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr

from phylowf import LEVEL
from phylowf.arrays import Floats, Integers
from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.models import Model
from phylowf.likelihood.replicates import drawn_masks
from phylowf.seeds import generator
from phylowf.threads import in_parallel, runs

STATISTICS = ("composition_spread", "states_per_site")
_CELLS_AT_ONCE = 30_000_000


def simulated_statistics(fit: Fit, data: Data, seed: int) -> Floats:
    """`statistics` of the data and then of replicates, which have the real missing data."""
    most, fewest = policy.ADEQUACY_REPLICATES
    cells = len(data.taxa) * data.site_count
    count = min(max(policy.ADEQUACY_CELLS // cells, fewest), most)
    parts = data.seen_by(fit.model).parts
    pairs = list(zip(parts, fit.processes(data), strict=True))
    sizes = [len(part.states) for part in parts]

    def of_replicate(number: int) -> Floats:
        random = generator(seed, "adequacy", number)
        return statistics([drawn_masks(p, fit.tree, own, random) for p, own in pairs], sizes)

    observed = statistics([part.patterns.masks[:, part.patterns.of_site] for part in parts], sizes)
    at_once = min(max(_CELLS_AT_ONCE // cells, 1), count)
    by_run = in_parallel(lambda numbers: [*map(of_replicate, numbers)], runs(count, at_once))
    return np.vstack([observed, *by_run])


def adequacy_table(model: Model, found: Floats) -> pd.DataFrame:
    """Each of `STATISTICS` beside its replicates', from `simulated_statistics`.

    Nothing is refitted, which makes the check lenient. Too little spread is no fault: a model with
    drift has fitted the real data's noise, and its replicates add their own.
    """
    observed, simulated = found[0], found[1:]
    mean, spread = simulated.mean(axis=0), simulated.std(axis=0, ddof=1)
    # The spread is a sum of squares, whose cube root is nearly normal.
    powers = np.array([1 / 3, 1])
    even = simulated**powers
    z = (observed**powers - even.mean(axis=0)) / np.maximum(even.std(axis=0, ddof=1), 1e-12)
    p = np.array([ndtr(-z[0]), 2 * ndtr(-abs(z[1]))])
    columns = {"observed": observed, "expected": mean, "sd": spread, "z": z, "p": p}
    return pd.DataFrame(
        {"model": model.name, "statistic": STATISTICS}
        | columns
        | {"adequate": p >= LEVEL / len(STATISTICS), "replicates": len(simulated)}
    )


def statistics(masks_by_part: Sequence[Integers], sizes: Sequence[int]) -> Floats:
    """Foster's (2004) chi-squared of the taxa's compositions, and the mean states per site."""
    spread = states = sites = 0.0
    for masks, size in zip(masks_by_part, sizes, strict=True):
        counts = np.zeros((len(masks), size))
        for state in range(size):
            has_state = masks == 1 << state
            counts[:, state] = np.count_nonzero(has_state, axis=1)
            states += np.count_nonzero(has_state.any(axis=0))
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
        spread += ((counts - expected) ** 2 / np.maximum(expected, 1e-12)).sum()
        sites += masks.shape[1]
    return np.array([spread, states / sites])
