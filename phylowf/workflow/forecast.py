"""What the likelihood stage should cost, from a subset's shape alone.

The rates are those of the benchmarks. Data with many doubtful clades cost several times as
much as data with few, so a forecast gives the order of the cost and no more.
"""

import math
from typing import NamedTuple

_CELLS_PER_THREAD = {False: 30_000, True: 6_000}  # by whether they are of protein
MOST_THREADS = 8
ROUNDS = 16  # of the likelihood's tasks that jobs share. The last job runs any later ones.


def share_of_round(batch: int, batches: int) -> tuple[int, int, int]:
    """A job's round and its share, both counted from 0 as `batch` is, and the shares of a round."""
    shares = batches // ROUNDS
    return *divmod(batch, shares), shares


class Forecast(NamedTuple):
    """Attributes: megabytes, threads: What its largest job needs, and can use."""

    cpu_seconds: int
    megabytes: int
    threads: int

    @classmethod
    def of(cls, taxa: int, patterns: int, is_protein: bool) -> "Forecast":
        cells = taxa * patterns
        # Each edge has a cost of its own, as of some hundred patterns, for its matrices.
        per_taxon = 3.2e-3 * (patterns + 700) if is_protein else 4e-4 * (patterns + 500)
        seconds = per_taxon * taxa * (taxa / 20) ** 0.3
        # The searches keep the site likelihoods of some dozens of trees for each taxon.
        megabytes = 450 + cells * (4e-4 if is_protein else 3e-4) + 0.008 * taxa**2
        threads = min(max(cells // _CELLS_PER_THREAD[is_protein], 1), MOST_THREADS)
        return cls(math.ceil(seconds), math.ceil(megabytes), threads)
