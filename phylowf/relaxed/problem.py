"""What a chain is given: the tree, its ages' limits, the priors' scales and the likelihood."""

from typing import NamedTuple

import numpy as np

from phylowf.arrays import Booleans, Floats, Integers
from phylowf.clock.free import Free
from phylowf.errors import UserError
from phylowf.likelihood.models.nucleotide.fitting import evaluation
from phylowf.likelihood.models.nucleotide.layout import SHARED
from phylowf.tree.rooting import distances_to_tips
from phylowf.tree.tree import Tree

OLDEST_ROOT = 10.0  # times its first guess, unless it has a limit of its own
_STEP = 1e-4


class Scale(NamedTuple):
    """First guesses of the root's age and of the rate. They centre wide priors."""

    age: float
    rate: float

    @classmethod
    def guessed(cls, tree: Tree, low: Floats, high: Floats) -> "Scale":
        """As a strict clock would have it, from a rooted tree in substitutions per site."""
        leaves, reach = len(tree.taxa), distances_to_tips(tree)
        heights = np.mean(reach, axis=1, where=tree.membership()) + 1e-9
        bounded = [node for node in tree.inner_nodes if np.isfinite(high[node])]
        if bounded:
            rate = heights[bounded].sum() / ((low + high)[bounded].sum() / 2)
        elif low[:leaves].any():
            slope = -np.polyfit(low[:leaves], reach[-1], 1)[0]
            rate = max(slope, heights[-1] / low[:leaves].max() / 100)
        else:
            raise UserError("A relaxed clock needs `dates`, or `ages` with an `age` or a `max`.")
        age = np.clip(low[:leaves].mean() + heights[-1] / rate, low[-1], high[-1])
        return cls(float(age), float(rate))


class Problem(NamedTuple):
    """Ages are in units of `unit`. The likelihood is normal in the square roots of the edges'
    lengths (dos Reis and Yang 2011), with all other parameters at their estimates.

    Attributes:
        below: Whether each node is at or below each other, as ancestors by nodes.
        floors: The age of the oldest tip below each node.
        unrooted: For each edge, its number among the `best`. The root's two have the same.
        log_rate: The prior's mean for the root's.
    """

    parents: Integers
    children: Integers
    below: Booleans
    low: Floats
    high: Floats
    floors: Floats
    unrooted: Integers
    best: Floats
    curvature: Floats
    log_rate: float
    unit: float

    @classmethod
    def of(
        cls, free: Free, tree: Tree, low: Floats, high: Floats, scale: Scale | None = None
    ) -> "Problem":
        """
        Args:
            tree: That of `free`, rooted and with lengths.
            low, high: From `smoothing.age_limits`.
        """
        if len(tree.clades) != 2 * len(tree.taxa) - 1:
            raise UserError("A relaxed clock needs a tree without polytomies.")
        scale = scale or Scale.guessed(tree, low, high)
        low, high, leaves = low / scale.age, high / scale.age, len(tree.taxa)
        high[-1] = OLDEST_ROOT if np.isinf(high[-1]) else high[-1]
        edge_of = {free.tree.split(edge): edge for edge in free.tree.edges}
        return cls(
            np.array(tree.parents),
            np.array([tree.children[node] or (-1, -1) for node in range(len(tree.clades))]),
            np.array([[a & b == b for b in tree.clades] for a in tree.clades]),
            low,
            high,
            (tree.membership() * low[:leaves]).max(axis=1),
            np.array([edge_of[tree.split(edge)] for edge in tree.edges]),
            np.sqrt(free.estimate.parameters[SHARED:]),
            _curvature(free),
            float(np.log(scale.rate * scale.age)),
            scale.age,
        )

    @property
    def without_data(self) -> "Problem":
        return self._replace(curvature=0 * self.curvature)


def _curvature(free: Free) -> Floats:
    """Less the log-likelihood's second derivatives, by differences of its first."""
    shared, best = np.split(free.estimate.parameters, [SHARED])

    def slopes(roots: Floats) -> Floats:
        parameters = np.append(shared, roots**2 + 1e-16)
        return (
            2
            * roots
            * evaluation(free.model, free.part, free.tree, parameters).derivatives[SHARED:]
        )

    steps, roots = _STEP * np.eye(len(best)), np.sqrt(best)
    found = np.array([slopes(roots - step) - slopes(roots + step) for step in steps]) / (2 * _STEP)
    values, vectors = np.linalg.eigh((found + found.T) / 2)
    return (vectors * values.clip(0)) @ vectors.T
