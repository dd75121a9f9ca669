"""Sites that share one alphabet and one set of branch lengths, as patterns."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, Alphabet
from phylowf.alignment.patterns import Patterns
from phylowf.alignment.recoding import GROUPS
from phylowf.arrays import Floats, Integers
from phylowf.compilation.tiles import LANES
from phylowf.errors import UserError
from phylowf.likelihood import policy
from phylowf.likelihood.engine.blocks import Leaves
from phylowf.likelihood.engine.pruning import Sites
from phylowf.tree.tree import Taxa

_MOST_UNPACKED_CELLS = 20_000_000


@dataclass(frozen=True, eq=False)
class Part:
    """
    Attributes:
        columns: Where its sites lie in the alignment.
        patterns: Stratum after stratum.
        strata: Their names.
        starts: Where each stratum's patterns start, and where the last one's end.
        is_variable_only: Whether the constant sites were taken out. Each stratum's patterns then
            include the constant ones, with no weight.
        framed_strata: Those of `framed`. No pattern has sites in two of them.
        whole: The part that this one is `thinned` from.
    """

    name: str
    columns: Integers
    patterns: Patterns
    states: str
    strata: tuple[str, ...]
    starts: Integers
    is_variable_only: bool = False
    framed_strata: Mapping[str, Integers] | None = None
    whole: "Part | None" = None

    @classmethod
    def of(
        cls,
        name: str,
        columns: Integers,
        masks: Integers,
        states: str = DNA.states,
        strata: Mapping[str, Integers] | None = None,
        is_variable_only: bool = False,
        framed: Mapping[str, Integers] | None = None,
    ) -> "Part":
        """`strata` divide the columns of `masks` among them."""
        strata = strata or {name: np.arange(len(columns))}
        taxa = len(masks)
        if framed:  # a further row keeps their patterns apart
            masks = np.vstack(
                [masks, column_owners(framed, len(columns), "strata").astype(masks.dtype)]
            )
        constant = np.tile((1 << np.arange(len(states))).astype(masks.dtype), (taxa, 1))
        found, starts, of_site = [], [0], np.empty(len(columns), int)
        for at in strata.values():
            own = Patterns.of(masks if len(strata) == 1 else masks[:, at])
            of_site[at] = starts[-1] + own.of_site
            found.append((own.masks[:taxa], own.weights))
            if is_variable_only:
                found.append((constant, np.zeros(len(states))))
            starts.append(sum(len(weights) for _, weights in found))
        all_masks, weights = (np.hstack(arrays) for arrays in zip(*found, strict=True))
        patterns = Patterns(all_masks, weights, of_site)
        division = (*strata,), np.array(starts)
        return cls(name, columns, patterns, states, *division, is_variable_only, framed)

    def with_masks(self, masks: Integers, framed: Mapping[str, Integers] | None = None) -> "Part":
        strata = {name: np.flatnonzero(self.site_strata == n) for n, name in enumerate(self.strata)}
        given = self.states, strata, self.is_variable_only, framed
        return Part.of(self.name, self.columns, masks, *given)

    def of_taxa(self, taxa: Sequence[int]) -> "Part":
        masks = self.patterns.masks[[*taxa]][:, self.patterns.of_site]
        return self.with_masks(masks, self.framed_strata)

    @property
    def recoded(self) -> "Part":
        """With each state replaced by its group, unless the states are groups already."""
        scheme = policy.RECODINGS.get(self.states)
        if scheme is None:
            return self
        masks, grouped = self.patterns.masks, np.zeros(self.patterns.masks.shape, np.uint8)
        for bit, letters in enumerate(GROUPS[scheme].values()):
            group = sum(1 << self.states.index(state) for state in letters)
            grouped |= (masks & group > 0).astype(np.uint8) << bit
        states = "".join(GROUPS[scheme])
        return replace(self, states=states).with_masks(grouped[:, self.patterns.of_site])

    def sampled(self, share: float, random: np.random.Generator) -> "Part":
        """About this share of its sites, without strata."""
        at = np.argsort(self.patterns.of_site, kind="stable")  # whatever the columns' order
        at = at[np.sort(random.permutation(len(at))[: math.ceil(share * len(at))])]
        masks = self.patterns.masks[:, self.patterns.of_site[at]]
        return Part.of(self.name, self.columns[at], masks, self.states, None, self.is_variable_only)

    def thinned(self, share: float) -> "Part":
        """Some of its patterns, weighted to stand for all, under the very same parameters."""
        masks, weights, _ = self.patterns
        reached = np.cumsum(np.minimum(weights * share, 1)) // 1
        is_kept = (np.diff(reached, prepend=0) > 0) | (weights == 0)
        is_kept[self.starts[:-1]] = True
        own = np.where(weights, np.maximum(weights, 1 / share), 0)[is_kept]
        strata = self.pattern_strata[is_kept]
        own *= (self.stratum_sizes / np.bincount(strata, own))[strata]
        patterns = Patterns(np.ascontiguousarray(masks[:, is_kept]), own, np.empty(0, int))
        starts = np.searchsorted(strata, range(len(self.starts)))
        return replace(self, patterns=patterns, starts=starts, whole=self)

    def alignment(self, taxa: Taxa) -> Alignment:
        """Its sites in its own alphabet, with ambiguous cells as unknown."""
        masks, symbols = self.patterns.masks, np.frombuffer(f"{self.states}?".encode(), np.uint8)
        states = np.where(
            np.bitwise_count(masks) == 1, np.bitwise_count(masks - 1), len(self.states)
        )
        alphabet = Alphabet(self.name, self.states, unknown="?", ambiguous={})
        return Alignment(taxa, symbols[states][:, self.patterns.of_site], alphabet)

    @property
    def unstratified(self) -> "Part":
        return self._divided(None) if len(self.strata) > 1 or self.framed_strata else self

    @property
    def framed(self) -> "Part":
        return self._divided(self.framed_strata) if self.framed_strata else self

    def _divided(self, strata: Mapping[str, Integers] | None) -> "Part":
        masks = self.patterns.masks[:, self.patterns.of_site]
        return Part.of(self.name, self.columns, masks, self.states, strata, self.is_variable_only)

    @property
    def site_count(self) -> int:
        return len(self.columns)

    @property
    def is_plain_dna(self) -> bool:
        """Whether the compiled four-state models can take it as it is."""
        return self.states == DNA.states and len(self.strata) == 1 and not self.is_variable_only

    @cached_property
    def pattern_strata(self) -> Integers:
        return np.repeat(np.arange(len(self.strata)), np.diff(self.starts))

    @cached_property
    def site_strata(self) -> Integers:
        return self.pattern_strata[self.patterns.of_site]

    @cached_property
    def stratum_sizes(self) -> Floats:
        return np.add.reduceat(self.patterns.weights, self.starts[:-1])

    @cached_property
    def counts(self) -> Floats:
        """How often each state is unambiguous, strata by taxa by states."""
        if self.whole:
            return self.whole.counts
        masks, weights = self.patterns.masks, self.patterns.weights
        runs = [slice(*ends) for ends in zip(self.starts, self.starts[1:], strict=False)]
        bits = [1 << state for state in range(len(self.states))]
        by_state = [[(masks[:, run] == bit) @ weights[run] for bit in bits] for run in runs]
        return np.array(by_state).swapaxes(1, 2)

    @cached_property
    def frequencies(self) -> Floats:
        """Of the unambiguous states, over all taxa; never zero."""
        totals = self.counts.sum(axis=(0, 1)) + 0.5
        return totals / totals.sum()

    @cached_property
    def stratum_changes(self) -> Floats:
        """The fewest changes that any tree needs."""
        masks = self.patterns.masks
        seen = np.bitwise_or.reduce(np.where(np.bitwise_count(masks) == 1, masks, 0), axis=0)
        fewest = np.maximum(np.bitwise_count(seen), 1) - 1
        return np.add.reduceat(fewest * self.patterns.weights, self.starts[:-1]) + 0.5

    @property
    def changes(self) -> float:
        """The fewest changes per site, as a scale for starting values."""
        return float(self.stratum_changes.sum() / self.site_count)

    @cached_property
    def leaves(self) -> Leaves:
        return Leaves.of(self.patterns.masks, len(self.states))

    @cached_property
    def sites(self) -> Sites:
        return Sites.from_masks(self.patterns.masks, self.patterns.weights)

    def runs(self) -> Iterator[Sites]:
        """`sites`, in pieces if they would fill much memory."""
        masks, weights, _ = self.patterns
        step = LANES * max(_MOST_UNPACKED_CELLS // LANES // len(masks), 1)
        for first in range(0, len(weights), step):
            own = slice(first, first + step)
            yield (
                self.sites
                if step >= len(weights)
                else Sites.from_masks(masks[:, own], weights[own])
            )


def column_owners(groups: Mapping[str, Integers], site_count: int, what: str) -> Integers:
    """The number of the group that has each column."""
    columns = np.concatenate(list(groups.values()))
    if not np.array_equal(np.sort(columns), np.arange(site_count)):
        raise UserError(f"The {what} must hold each of the {site_count:,} columns exactly once.")
    owners = np.empty(site_count, int)
    owners[columns] = np.repeat(np.arange(len(groups)), [len(at) for at in groups.values()])
    return owners
