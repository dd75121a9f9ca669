"""In how many jobs a subset's models are fitted."""

import math

from phylowf.likelihood.models.kinds import Rates
from phylowf.tree.enumeration import MOST_TAXA_ENUMERATED, topology_count
from phylowf.workflow.record import Shape

_MOST_BATCHES = 500
# Rough seconds for one pattern, class and edge, in one pair of fits; they only size the jobs.
_SCREEN_SECONDS, _REPLICATE_SECONDS = 8e-8, 8e-7
_SEARCH_SECONDS = {False: 6e-7, True: 3e-6}  # likewise in a search, by whether it is of protein
_CLASSES = {Rates.EQUAL: 1, Rates.INVARIABLE: 2, Rates.GAMMA: 4}


def explore_batches(shape: Shape, rates: Rates, searches: int, batch_seconds: float) -> int:
    if shape.taxa > MOST_TAXA_ENUMERATED or not shape.is_plain_dna:
        return search_batches(shape, rates, searches, batch_seconds)
    # With unequal rates, most trees of a long alignment are fitted only to a sample of it.
    share = 1.0 if rates is Rates.EQUAL else min(0.2 + 10_000 / shape.sites, 1.0)
    seconds = 0.002 + _cost(shape, rates) * _SCREEN_SECONDS * share
    return _batches(topology_count(shape.taxa), seconds, batch_seconds)


def search_batches(shape: Shape, rates: Rates, searches: int, batch_seconds: float) -> int:
    seconds = _cost(shape, rates) * _SEARCH_SECONDS[shape.alphabet == "protein"]
    return _batches(searches, seconds * (8 + shape.taxa / 8), batch_seconds)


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
