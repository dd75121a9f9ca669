"""A reversible model fitted with edge lengths that obey a clock. See `likelihood.heights`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood.models import Model
from phylowf.likelihood.models.nucleotide.fitting import (
    climbed,
    preconditioner,
    problem_of,
    upper_bounds,
)
from phylowf.likelihood.models.nucleotide.heights import ROOT_HEIGHT
from phylowf.likelihood.models.nucleotide.layout import CLOCK_RATE, SHARED
from phylowf.likelihood.models.nucleotide.objective import Problem
from phylowf.likelihood.optimise.lbfgs import Stopping
from phylowf.likelihood.part import Part
from phylowf.tree.tree import Tree

FINE, ROUGH = 1e-4, 0.1  # gains in log-likelihood at which a fit stops
_STEPS_PER_ROUND = 150
_MOST_ROUNDS = 60


@dataclass(frozen=True, eq=False)
class Clock:
    """
    Attributes:
        tree: Rooted.
        oldest_tips: The age of the oldest tip below each node; all zero for an undated clock.
    """

    model: Model
    part: Part
    tree: Tree
    oldest_tips: Floats
    parameters: Floats
    log_likelihood: float = -np.inf

    @classmethod
    def near(
        cls,
        model: Model,
        part: Part,
        tree: Tree,
        shared: Floats,
        ages: Floats | None = None,
        rate: float = 0.0,
    ) -> "Clock":
        """A start whose heights follow the lengths of a rooted tree."""
        assert tree.lengths is not None
        oldest = np.zeros(len(tree.clades))
        oldest[: len(tree.taxa)] = 0.0 if ages is None else ages
        heights, margin = rate * oldest, 0.05 / part.site_count
        for node in tree.inner_nodes:
            children = list(tree.children[node])
            oldest[node] = oldest[children].max()
            sizes = [tree.clades[child].bit_count() for child in children]
            mean = np.average(heights[children] + tree.lengths[children], weights=sizes)
            heights[node] = max(mean, heights[children].max() + margin)
        floors = rate * oldest
        shares = (heights - floors)[:-1] / (heights[tree.parents[:-1]] - floors[:-1])
        parameters = np.concatenate([shared[:SHARED], shares])
        parameters[[CLOCK_RATE, ROOT_HEIGHT]] = rate, heights[-1] - floors[-1]
        return cls(model, part, tree, oldest, parameters)

    @property
    def rate(self) -> float:
        return float(self.parameters[CLOCK_RATE])

    @property
    def problem(self) -> Problem:
        return problem_of(self.model, self.part.sites, self.tree.parents, self.oldest_tips)

    @cached_property
    def heights(self) -> Floats:
        """In substitutions per site, above the youngest tip."""
        heights = self.rate * self.oldest_tips
        heights[-1] += self.parameters[ROOT_HEIGHT]
        for node in reversed(self.tree.inner_nodes[:-1]):
            room = heights[self.tree.parents[node]] - heights[node]
            heights[node] += self.parameters[SHARED + node] * room
        return heights

    @property
    def lengths(self) -> Floats:
        return np.maximum(self.heights[self.tree.parents[:-1]] - self.heights[:-1], 0.0)

    def with_values(self, values: dict[int, float]) -> "Clock":
        parameters = self.parameters.copy()
        parameters[list(values)] = list(values.values())
        return replace(self, parameters=parameters, log_likelihood=-np.inf)

    def fitted(self, tolerance: float = FINE, held: Sequence[int] = ()) -> "Clock":
        """Maximise in rounds, because the right scale for each step changes with the heights."""
        clock, limits = self, upper_bounds(self.parameters)
        limits[ROOT_HEIGHT + 1 :] = 1.0
        for _ in range(_MOST_ROUNDS):
            scales = clock.preconditioner()
            scales[list(held)] = 0.0
            stopping = Stopping(tolerance / 10, _STEPS_PER_ROUND)
            found = climbed(clock.problem, clock.parameters, scales, limits, stopping)
            gain = found.log_likelihood - clock.log_likelihood
            clock = replace(clock, parameters=found.parameters, log_likelihood=found.log_likelihood)
            if gain < tolerance:
                break
        return clock

    def preconditioner(self) -> Floats:
        """A node's share stretches its own edge and, up to its oldest tip, all that lies below."""
        tree, lengths = self.tree, self.lengths
        unclocked = np.concatenate([self.parameters[:SHARED], lengths])
        scales = preconditioner(self.model, self.part, unclocked)
        by_edge, below = scales[SHARED:].copy(), np.zeros(len(tree.clades))
        for edge in tree.edges:
            below[tree.parents[edge]] += below[edge] + lengths[edge] * by_edge[edge]
        room = self.heights[tree.parents[:-1]] - self.rate * self.oldest_tips[:-1]
        shares = self.parameters[SHARED:].clip(0.05, 1)
        scales[SHARED:] = room * by_edge / 2 + below[:-1] * (1 - shares) / shares + 0.5
        scales[SHARED : SHARED + len(tree.taxa)] = 0.0
        scales[ROOT_HEIGHT] = below[-1] / max(self.heights[-1], 1e-9) + 1
        scales[CLOCK_RATE] = scales[ROOT_HEIGHT] * self.oldest_tips[-1]
        return scales
