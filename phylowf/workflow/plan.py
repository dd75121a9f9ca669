"""In how many jobs a subset's models are fitted."""

import math

from phylowf.likelihood.models.kinds import Rates
from phylowf.workflow.forecast import ROUNDS
from phylowf.workflow.record import Shape

_MOST_BATCHES = 500
_MOST_SHARES = 32
_REPLICATE_SECONDS = 8e-7  # for one pattern, class and edge, in one pair of fits
_CLASSES = {Rates.EQUAL: 1, Rates.INVARIABLE: 2, Rates.GAMMA: 4, Rates.FREE: 4}


def task_batches(shape: Shape, effort: float, batch_seconds: float) -> int:
    """The jobs that share the likelihood's rounds; none if one job is quick enough."""
    # Rounds differ much in their work, so the mean job is given a long time.
    seconds = shape.forecast(effort).cpu_seconds
    shares = min(int(seconds / ROUNDS / batch_seconds / 2), shape.taxa // 3)
    return ROUNDS * min(shares, _MOST_SHARES) if shares > 1 else 0


def locus_batches(shape: Shape, searches: int, batch_seconds: float) -> int:
    """Short loci share few patterns, and each search has a cost of its own."""
    seconds = shape.taxa * (0.01 + 2e-5 * shape.sites / shape.loci)
    seconds *= 1 if shape.is_plain_dna else 5
    return _batches(shape.loci, seconds * (1 + searches / 4), batch_seconds)


def bootstrap_batches(shape: Shape, rates: Rates, replicates: int, batch_seconds: float) -> int:
    return _batches(replicates, 0.005 + _cost(shape, rates) * _REPLICATE_SECONDS, batch_seconds)


def _cost(shape: Shape, rates: Rates) -> int:
    return shape.patterns * _CLASSES[rates] * 2 * shape.taxa


def _batches(items: int, seconds_each: float, batch_seconds: float) -> int:
    """An even number, unless the work is too small to be worth a second process."""
    batches = min(items * seconds_each / batch_seconds, _MOST_BATCHES)
    return min(items, 1 if batches < 0.2 else 2 * math.ceil(batches / 2))
