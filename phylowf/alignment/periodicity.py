"""Codon positions that nobody gave, found from how every third column varies.

A hidden Markov model runs along the alignment, with a state for each frame and one for DNA that
does not code. So it follows a frame that shifts between genes, or where columns were cut out. It
needs no genetic code. On the other strand, it takes second positions for first ones.
"""

from collections.abc import Iterator

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA
from phylowf.arrays import Floats, Integers

# To begin with, how much likelier each position is to be constant, and in each third of the
# variable columns. The data then give their own chances, by the commonest base too.
_FIRST_GUESS = np.array([[1.0, 1.2, 0.9, 0.7], [1.5, 0.8, 0.5, 0.3], [0.5, 1.0, 1.6, 2.0]])
_SWITCH_COST, _ROUNDS, _PRIOR_SITES = 8.0, 3, 20
_FEWEST_CODING, _LEAST_CODING_SHARE = 150, 0.1
_NO_FRAME = 3


def found_positions(alignment: Alignment) -> Integers:
    """Each site's codon position, or 0. All are 0 unless enough of the alignment is coding DNA."""
    none = np.zeros(alignment.site_count, int)
    if alignment.alphabet is not DNA or alignment.variable_only:
        return none
    kinds, is_seen = _kinds_of_column(alignment)
    sites, overall = np.arange(len(kinds)), np.bincount(kinds, minlength=16) + 1.0
    counts = overall * _FIRST_GUESS.repeat(4, axis=1)
    for _ in range(_ROUNDS):
        odds = np.log(counts / counts.sum(axis=1, keepdims=True) * overall.sum() / overall)
        frames = _best_frames(np.array([odds[(sites - n) % 3, kinds] for n in range(3)]) * is_seen)
        positions = np.where(frames == _NO_FRAME, 0, (sites - frames) % 3 + 1)
        if np.count_nonzero(positions) < max(_FEWEST_CODING, _LEAST_CODING_SHARE * len(sites)):
            return none
        counts = np.array([np.bincount(kinds[positions == n], minlength=16) for n in (1, 2, 3)])
        counts = counts + _PRIOR_SITES * overall / overall.sum()
    return positions


def frame_runs(positions: Integers) -> Iterator[tuple[int, int, int]]:
    """The first and last site of each run in one frame, and the codon position of the first."""
    frames = np.where(positions, (np.arange(len(positions)) - positions) % 3, _NO_FRAME)
    for run in np.split(np.arange(len(frames)), np.flatnonzero(np.diff(frames)) + 1):
        if positions[run[0]]:
            yield int(run[0]), int(run[-1]), int(positions[run[0]])


def _kinds_of_column(alignment: Alignment) -> tuple[Integers, Integers]:
    """One of 16, by its entropy and its commonest base; and whether it has two bases to compare."""
    counts = np.zeros((4, alignment.site_count))
    for row in alignment.symbols:
        counts += DNA.masks[row] == np.array([[1], [2], [4], [8]])
    shares = np.sort(counts, axis=0) / np.maximum(counts.sum(axis=0), 1)
    entropy = -(shares * np.log(shares + 1e-12)).sum(axis=0).round(6)
    varies = entropy > 0
    thirds = np.quantile(entropy[varies], [1 / 3, 2 / 3]) if varies.any() else np.zeros(2)
    levels = varies * (1 + np.searchsorted(thirds, entropy))
    return 4 * levels + counts.argmax(axis=0), counts.sum(axis=0) > 1


def _best_frames(odds: Floats) -> Integers:
    """Viterbi's path for log odds as frames by sites. It changes only between triplets."""
    by_triplet = np.add.reduceat(odds, np.arange(0, odds.shape[1], 3), axis=1).T.tolist()
    scores, steps = [-_SWITCH_COST] * 3 + [0.0], []
    for own in by_triplet:
        floor = max(scores) - _SWITCH_COST
        steps.append((scores.index(max(scores)), [score < floor for score in scores]))
        scores = [max(score, floor) + gain for score, gain in zip(scores, [*own, 0.0], strict=True)]
    state, path = scores.index(max(scores)), []
    for leader, switches in reversed(steps):
        path.append(state)
        state = leader if switches[state] else state
    return np.repeat(path[::-1], 3)[: odds.shape[1]]
