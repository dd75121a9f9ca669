"""What the likelihood stage should cost, from a subset's shape and its models.

The rates are those of the benchmarks. Data with many doubtful clades cost several times as
much as data with few, so a forecast gives the order of the cost and no more.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from phylowf.likelihood.models import Model
from phylowf.threads import MOST_THREADS

_CELLS_PER_THREAD = {False: 30_000, True: 6_000}  # by whether they are of protein
_START_SECONDS = 10  # of the jobs' processes
_SERIAL_SHARE = 0.05
CLUSTER_THREADS = 8  # that a job asks for at most, so that it fits any node and starts soon
ROUNDS = 24  # of the likelihood's tasks that jobs share. The last job runs any later ones.


def share_of_round(batch: int, batches: int) -> tuple[int, int, int]:
    """A job's round and its share, both counted from 0 as `batch` is, and the shares of a round."""
    shares = batches // ROUNDS
    return *divmod(batch, shares), shares


def effort_of(models: Sequence[Model], is_protein: bool, searches: int) -> float:
    """What they cost, as a multiple of the default's without the general model."""

    def effort(model: Model) -> float:
        if model.profiles:
            return 0.7 * (int(model.profiles[1:]) + 1) / 21 if is_protein else 0.5
        if model.is_general:
            return 1.0
        own = 0.1 if model.is_usual else 0.02 if model.is_recoded else 0.05
        return own * model.categories / 4 * (1 + model.has_heterotachy) * (1 if is_protein else 1.8)

    return sum(map(effort, models)) * (0.75 + searches / 16)


def useful_threads(cells: int, is_protein: bool = False) -> int:
    return min(max(cells // _CELLS_PER_THREAD[is_protein], 1), MOST_THREADS)


class Forecast(NamedTuple):
    """Attributes: megabytes, threads: What its largest job needs on one thread, and can use."""

    cpu_seconds: int
    megabytes: int
    threads: int

    @classmethod
    def of(cls, taxa: int, patterns: int, is_protein: bool, effort: float) -> "Forecast":
        cells = taxa * patterns
        # Each edge has a cost of its own, as of some hundred patterns, for its matrices.
        if is_protein:
            per_taxon = 1.4e-3 * (patterns + 700) * (taxa / 20) ** 0.3
        else:  # the longer the alignment, the fewer moves and clades are in doubt
            per_taxon = 2.2e-3 * (patterns + 500) ** 0.7
        seconds = _START_SECONDS + effort * per_taxon * taxa
        # The searches keep the site likelihoods of some dozens of trees for each taxon.
        megabytes = 400 + cells * (4e-4 if is_protein else 2e-4) + 0.002 * taxa**2
        return cls(math.ceil(seconds), math.ceil(megabytes), useful_threads(cells, is_protein))

    def within(self, cores: int) -> "Forecast":
        return self._replace(threads=min(self.threads, cores))

    @property
    def wall_seconds(self) -> float:
        return self.cpu_seconds * (_SERIAL_SHARE + (1 - _SERIAL_SHARE) / self.threads)
