"""Bootstrap support for splits, from resampled site log-likelihoods (RELL).

As in UFBoot (Minh et al. 2013), each replicate takes its best tree from among those that were met.
In a large tree a replicate would change many places at once, which no pool could hold. So it takes
the best change at every place: changes that share no node add up.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood import policy
from phylowf.likelihood.inference.scores import Scores
from phylowf.seeds import generator
from phylowf.tree.tree import Tree

Support = dict[int, float]  # the share of the replicates with each split that any has

_CELLS_AT_ONCE = 4_000_000


def site_replicates(gains: Sequence[Floats], weights: Floats, seed: int) -> list[Floats]:
    """For each array of trees by patterns, its totals in the same replicates: those by trees.

    The draws depend on no tree, so that a further tree changes only the replicates that it wins.
    """
    most, fewest = policy.REPLICATES
    count = min(max(policy.REPLICATE_DRAWS // len(weights), fewest), most)
    by_run = [[drawn @ own.T for own in gains] for drawn in _counts(weights, count, seed)]
    return [np.concatenate(own) for own in zip(*by_run, strict=True)]


def _counts(weights: Floats, replicates: int, seed: int) -> Iterator[Floats]:
    """Each pattern's number of sites in runs of replicates. Poisson counts are quickest to draw."""
    random, step = generator(seed, "support"), max(_CELLS_AT_ONCE // len(weights), 1)
    for first in range(0, replicates, step):
        yield random.poisson(weights, (min(step, replicates - first), len(weights))).astype("f")


def split_support(trees: Sequence[Tree], totals: Floats, seed: int) -> Support:
    """
    Args:
        trees: If the first has a polytomy, there is no support.
        totals: What each tree scores above the first, replicates by trees.
    """
    tree, replicates = trees[0], len(totals)
    if not tree.is_resolved:
        return {}
    # Near ties are ordered at random, so that a branch without changes has no support.
    rows = np.flatnonzero(totals.max(axis=0) > -policy.NEAR_TIE)[1:]
    changes = [(tree.splits - trees[row].splits, trees[row].splits - tree.splits) for row in rows]
    jitter = np.array([_jitter(seed, gained, replicates) for _, gained in changes])
    gains = totals[:, rows] + jitter.reshape(-1, replicates).T
    touched = np.zeros((len(rows), len(tree.clades)), np.float32)
    for own, (lost, _) in zip(touched, changes, strict=True):
        edges = [tree.edge_of(split) for split in lost]
        own[edges] = own[tree.parents[edges]] = 1
    clashes, wins = touched @ touched.T > 0, np.zeros(len(rows), int)
    while len(rows) and len(gains := gains[gains.max(axis=1) > 0]):
        winners = gains.argmax(axis=1)
        wins += np.bincount(winners, minlength=len(rows))
        gains[clashes[winners]] = -np.inf
    counts = Counter(dict.fromkeys(tree.splits, replicates))
    for (lost, gained), count in zip(changes, wins.tolist(), strict=True):
        counts.subtract(dict.fromkeys(lost, count))
        counts.update(dict.fromkeys(gained if count else (), count))
    return {split: count / replicates for split, count in counts.items()}


def support_of(scores: Scores, seed: int) -> Support:
    (totals,) = site_replicates([scores.gains], scores.weights, seed)
    return split_support(scores.trees, totals, seed)


def _jitter(seed: int, gained: frozenset[int], replicates: int) -> Floats:
    random = generator(seed, "ties", *(f"{split:x}" for split in sorted(gained)))
    return random.uniform(-policy.NEAR_TIE, policy.NEAR_TIE, replicates)
