"""Sequences that are reverse-complemented or out of line with the others.

A fast-evolving sequence is also unlike the consensus. What marks an error is that the sequence
would fit the consensus well if it were turned round or moved.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA
from phylowf.arrays import Integers

_WINDOW, _SHORTEST = 150, 50  # a sequence's own residues
_REACH = 1500  # columns on each side, in which a better place is sought
_MOST_TRIALS = 300  # the worst stretches are tried first
_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")


class _Scoring(NamedTuple):
    """
    Attributes:
        poor: The identity with the consensus below which a window is tried elsewhere.
        match: The score of a match; a mismatch costs 1.
        gain: By how much another place must score better. Chance alone gives about half of it.
    """

    poor: float
    match: int
    gain: int


_NUCLEOTIDES, _AMINO_ACIDS = _Scoring(0.62, 1, 32), _Scoring(0.3, 2, 50)


class Misfit(NamedTuple):
    """Attributes: first, last: The sites between which it fits badly, counted from 0."""

    taxon: str
    is_reversed: bool
    first: int
    last: int


class _Stretch(NamedTuple):
    identity: float
    row: int
    window: Integers  # the sites at its middle
    first: int
    last: int


def find_misfits(alignment: Alignment) -> list[Misfit]:
    """At most one for each taxon. Two sequences alone cannot show which of them is wrong."""
    if alignment.is_protein is not None:
        by_taxon = {
            misfit.taxon: misfit._replace(first=int(at[misfit.first]), last=int(at[misfit.last]))
            for at, own in alignment.by_alphabet()
            for misfit in find_misfits(own)
        }
        return sorted(by_taxon.values())
    if len(alignment.taxa) < 3 or alignment.site_count < _SHORTEST or alignment.variable_only:
        return []
    scoring = _NUCLEOTIDES if alignment.alphabet is DNA else _AMINO_ACIDS
    is_state = np.bitwise_count(alignment.alphabet.masks) == 1
    consensus = _consensus(alignment)
    stretches = [
        stretch
        for row, symbols in enumerate(alignment.symbols)
        for stretch in _poor_stretches(row, symbols, is_state[symbols], consensus, scoring.poor)
    ]
    found: dict[int, Misfit] = {}
    for stretch in sorted(stretches, key=lambda s: s.identity)[:_MOST_TRIALS]:
        if stretch.row not in found:
            own = alignment.symbols[stretch.row, stretch.window]
            forward, backward = _gains(own, stretch.window, consensus, scoring)
            if max(forward, backward) >= scoring.gain:
                taxon = alignment.taxa[stretch.row]
                found[stretch.row] = Misfit(taxon, backward > forward, stretch.first, stretch.last)
    return sorted(found.values())


def _consensus(alignment: Alignment) -> Integers:
    """The commonest state of each column, or 0 where the column is an insertion in a few."""
    from scipy.ndimage import maximum_filter1d  # slow to import

    states = np.frombuffer(alignment.alphabet.states.encode(), np.uint8)
    votes = np.zeros((len(states), alignment.site_count), np.int16)
    for symbols in alignment.symbols:
        votes += symbols == states[:, None]
    depth, commonest = votes.sum(axis=0), states[votes.argmax(axis=0)]
    # One typical sequence decides the ties, or two equal camps would give a mosaic of both.
    typical = max(alignment.symbols, key=lambda symbols: np.count_nonzero(symbols == commonest))
    commonest = states[(2 * votes + (typical == states[:, None])).argmax(axis=0)]
    is_shared = (depth >= 2) & (2 * depth >= maximum_filter1d(depth, _WINDOW))
    return np.where(is_shared, commonest, 0).astype(np.uint8)


def _poor_stretches(
    row: int, symbols: Integers, is_known: np.ndarray, consensus: Integers, poor: float
) -> Iterator[_Stretch]:
    compared = np.flatnonzero(is_known & (consensus > 0))
    width = min(_WINDOW, len(compared))
    if width < _SHORTEST:
        return
    matches = np.append(0, np.cumsum(symbols[compared] == consensus[compared]))
    identity = (matches[width:] - matches[:-width]) / width
    starts = np.flatnonzero(identity < poor)
    if not len(starts):
        return
    for run in np.split(starts, np.flatnonzero(np.diff(starts) > width // 2) + 1):
        # The middle of a reversed stretch stays near its true place, however long the stretch.
        middle = (run[0] + run[-1]) // 2
        low, high = compared[middle], compared[middle + width - 1]
        window = (low + np.flatnonzero(is_known[low : high + 1]))[: 2 * _WINDOW]
        first, last = int(compared[run[0]]), int(compared[run[-1] + width - 1])
        yield _Stretch(float(identity[run].min()), row, window, first, last)


def _gains(
    own: Integers, sites: Integers, consensus: Integers, scoring: _Scoring
) -> tuple[float, float]:
    """How much better the residues score at their best place nearby: as they are, and reversed."""
    here = consensus[sites]
    scores = np.where(own == here, scoring.match, -1)[here > 0]
    totals = np.append(0, np.cumsum(scores))
    in_place = (totals - np.minimum.accumulate(totals)).max()  # of the best unbroken piece
    nearby = consensus[max(sites[0] - _REACH, 0) : sites[-1] + _REACH]
    target, query = nearby[nearby > 0][: 4 * _REACH].tobytes(), own.tobytes()
    aligner = _aligner(scoring.match)
    forward = aligner.score(target, query) - in_place
    if scoring is not _NUCLEOTIDES:
        return forward, 0.0
    return forward, aligner.score(target, query.translate(_COMPLEMENT)[::-1]) - in_place


@cache
def _aligner(match: int) -> Any:
    from Bio.Align import PairwiseAligner  # slow to import

    return PairwiseAligner(
        mode="local", match_score=match, mismatch_score=-1, open_gap_score=-6, extend_gap_score=-1
    )
