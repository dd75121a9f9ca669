"""An alignment as the likelihood sees it.

*Parts* share a topology and nothing else. Within a part, *strata* share its edges' lengths and
drift, and each has its own rate and substitution process.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, PROTEIN, Alphabet
from phylowf.alignment.divergence import divergence_matrices
from phylowf.alignment.layout import Loci
from phylowf.alignment.patterns import Patterns
from phylowf.alignment.recoding import GROUPS, recoded_columns
from phylowf.arrays import Booleans, Floats, Integers
from phylowf.compilation.tiles import LANES
from phylowf.errors import UserError, listing
from phylowf.likelihood import policy
from phylowf.likelihood.engine.blocks import Leaves
from phylowf.likelihood.engine.pruning import Sites
from phylowf.likelihood.models import Model
from phylowf.tree.tree import Taxa, Tree, members

MOST_STRATA = 1000
_PRIOR_SITES = 20
_MOST_UNPACKED_CELLS = 20_000_000
_MOST_GROUPS, _FEWEST_RECODED_SITES = 6, 30
PURINES_AND_PYRIMIDINES = "RY"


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
            masks = np.vstack([masks, _owners(framed, len(columns), "strata").astype(masks.dtype)])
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

    def with_masks(self, masks: Integers) -> "Part":
        strata = {name: np.flatnonzero(self.site_strata == n) for n, name in enumerate(self.strata)}
        return Part.of(self.name, self.columns, masks, self.states, strata, self.is_variable_only)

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


@dataclass(frozen=True, eq=False)
class Data:
    """
    Attributes:
        anchors: The taxa in their order of preference as anchor. Every tree is rooted at the node
            where the first attaches.
        outgroup: As bits.
    """

    taxa: Taxa
    parts: tuple[Part, ...]
    anchors: tuple[int, ...]
    outgroup: int = 0

    @classmethod
    def of(
        cls,
        alignment: Alignment,
        parts: Mapping[str, Integers] | None = None,
        outgroup: Sequence[str] = (),
        strata: Mapping[str, Integers] | None = None,
        framed: Mapping[str, Integers] | None = None,
    ) -> "Data":
        """Prepare an alignment of any alphabet.

        Columns of DNA that were recoded as R and Y become a part of their own, with two states.
        For an alignment of variable sites alone, the likelihood is conditioned on that.

        Args:
            parts: Named sets of columns that each get a model and edge lengths of their own.
            strata: Named sets of columns that each get a model and a rate of their own.
            framed: The strata of the models with +CP; see `division.divide`.
        """
        if len(alignment.taxa) < 3:
            raise UserError("A likelihood needs a tree, and so at least three taxa.")
        if outgroup and set(outgroup).isdisjoint(alignment.taxa):
            raise UserError(f"The alignment has none of the outgroup: {listing(outgroup)}.")
        everything = {"all": np.arange(alignment.site_count)}
        parts, strata = parts or everything, strata or everything
        _owners(parts, alignment.site_count, "parts")
        if len(strata) > MOST_STRATA:
            raise UserError(f"There are more than {MOST_STRATA} strata. Pool some of them.")

        divisions = [
            ([*own], _owners(own, alignment.site_count, "strata"))
            for own in (strata, framed or everything)
        ]
        prepared = []
        for name, at, masks, states in _by_alphabet(alignment, parts):
            plain, by_frame = (_groups(names, owners[at]) for names, owners in divisions)
            prepared.append(
                Part.of(name, at, masks, states, plain, alignment.variable_only, by_frame)
            )
        bits = sum(1 << taxon for taxon, name in enumerate(alignment.taxa) if name in outgroup)
        return cls(alignment.taxa, tuple(prepared), _anchors(alignment, outgroup), bits)

    @property
    def anchor(self) -> int:
        return self.anchors[0]

    @property
    def site_count(self) -> int:
        return sum(part.site_count for part in self.parts)

    @property
    def states(self) -> str:
        """The main alphabet: the largest that any part has."""
        return max((part.states for part in self.parts), key=len)

    @cached_property
    def weights(self) -> Floats:
        """The number of sites with each pattern, part after part."""
        return np.concatenate([part.patterns.weights for part in self.parts])

    @cached_property
    def pattern_of_site(self) -> Integers:
        """For each column of the alignment, its place in `weights`."""
        places, first = np.empty(self.site_count, int), 0
        for part in self.parts:
            places[part.columns] = first + part.patterns.of_site
            first += len(part.patterns.weights)
        return places

    def check_source(self, alignment: Alignment) -> None:
        if (self.taxa, self.site_count) != (alignment.taxa, alignment.site_count):
            raise UserError("`data` was not prepared from this alignment.")

    def weights_of(self, is_used: Booleans) -> Floats:
        """`weights`, if only some sites count."""
        return np.bincount(self.pattern_of_site[is_used], minlength=len(self.weights)).astype(float)

    def by_site(self, by_pattern: Floats) -> Floats:
        """Spread values in the order of `weights` over the alignment's columns."""
        return by_pattern[self.pattern_of_site]

    @cached_property
    def unstratified(self) -> "Data":
        """As the general models see it, which have no rate that strata could scale."""
        return self._with_parts(part.unstratified for part in self.parts)

    @cached_property
    def framed(self) -> "Data":
        """Divided by the codon positions that were found unasked, if any were."""
        return self._with_parts(part.framed for part in self.parts)

    def _with_parts(self, parts: Iterable[Part]) -> "Data":
        return self if (own := (*parts,)) == self.parts else replace(self, parts=own)

    @cached_property
    def recoded(self) -> "Data":
        """As purines and pyrimidines, or as groups of amino acids."""
        return replace(self, parts=tuple(part.recoded for part in self.parts))

    @cached_property
    def alignment(self) -> Alignment:
        """The sites of the main alphabet, in an order that does not depend on the columns'."""
        parts = [part for part in self.parts if part.states == self.states]
        own = [part.alignment(self.taxa).at(np.argsort(part.patterns.of_site)) for part in parts]
        return replace(own[0], symbols=np.hstack([part.symbols for part in own]))

    @property
    def contents(self) -> list[object]:
        """All that a fit can depend on."""
        parts = (
            [
                p.columns,
                *p.patterns,
                p.states,
                p.strata,
                p.starts,
                p.is_variable_only,
                p.framed_strata,
            ]
            for p in self.parts
        )
        return [self.taxa, self.anchors, *parts]

    @cached_property
    def is_in_order(self) -> bool:
        """False if equal columns have been gathered, so that a run of sites is no stretch."""
        repeats = self.site_count - int(np.count_nonzero(self.weights))
        adjacent = int(np.count_nonzero(np.diff(self.pattern_of_site) == 0))
        return repeats < 20 or adjacent < 0.9 * repeats

    @cached_property
    def _presence(self) -> Integers:
        """The taxa that have data in each pattern, as patterns by bytes of bits."""
        known = [part.patterns.masks != (1 << len(part.states)) - 1 for part in self.parts]
        return np.packbits(np.hstack(known), axis=0, bitorder="little").T.copy()

    def taxa_with_data(self, sites: Integers) -> int:
        """At any of these sites, as bits."""
        found = np.bitwise_or.reduce(self._presence[self.pattern_of_site[sites]], axis=0)
        return int.from_bytes(found.tobytes(), "little")

    @cached_property
    def coverage(self) -> dict[int, float]:
        """The number of sites at which each set of taxa, as bits, has data."""
        sets = Patterns.of(self._presence.T)
        bits = (int.from_bytes(own.tobytes(), "little") for own in sets.masks.T)
        return dict(zip(bits, np.bincount(sets.of_site, self.weights).tolist(), strict=True))

    def masked(self, stretches: Sequence[tuple[int, Integers]]) -> "Data":
        """With some cells unknown. Each stretch has its taxa, as bits, and its columns."""
        parts = []
        for part in self.parts:
            masks = part.patterns.masks[:, part.patterns.of_site]
            for taxa, columns in stretches:
                at = np.flatnonzero(np.isin(part.columns, columns))
                masks[np.ix_(np.array([*members(taxa)]), at)] = (1 << len(part.states)) - 1
            parts.append(part.with_masks(masks))
        return replace(self, parts=tuple(parts))

    @cached_property
    def thinned(self) -> "Data | None":
        """Enough of a long alignment to show which moves are hopeless; None for a short one."""
        enough = policy.THINNED_PATTERNS[len(self.states) == PROTEIN.size] / len(self.weights)
        if enough > policy.MOST_THINNED_SHARE:
            return None
        share = max(enough, policy.LEAST_THINNED_SHARE)
        return replace(self, parts=tuple(part.thinned(share) for part in self.parts))

    def seen_by(self, model: Model) -> "Data":
        """These sites in the form that a model fits. Sites of one pattern here have one there."""
        if self.parts[0].whole:  # it was thinned in that form
            return self
        own = self.framed if model.has_codons else self.unstratified if model.is_general else self
        return own.recoded if model.is_recoded else own

    def rooted(self, tree: Tree) -> Tree:
        if tree.taxa != self.taxa:
            odd = sorted(set(tree.taxa) ^ set(self.taxa))
            raise UserError(f"The tree and the alignment differ in their taxa: {listing(odd)}.")
        return tree.with_lengths(None).beside(self.anchor)

    def anchored_at(self, taxon: int) -> "Data":
        return replace(self, anchors=(taxon, *(other for other in self.anchors if other != taxon)))


def _owners(groups: Mapping[str, Integers], site_count: int, what: str) -> Integers:
    """The number of the group that has each column."""
    columns = np.concatenate(list(groups.values()))
    if not np.array_equal(np.sort(columns), np.arange(site_count)):
        raise UserError(f"The {what} must hold each of the {site_count:,} columns exactly once.")
    owners = np.empty(site_count, int)
    owners[columns] = np.repeat(np.arange(len(groups)), [len(at) for at in groups.values()])
    return owners


def _groups(names: Sequence[str], owners: Integers) -> Loci | None:
    """The columns of each owner that has any; nothing, if there was no division."""
    found: Loci = {names[n]: np.flatnonzero(owners == n) for n in np.unique(owners)}
    return found if len(names) > 1 else None


def _by_alphabet(
    whole: Alignment, parts: Mapping[str, Integers]
) -> Iterator[tuple[str, Integers, Integers, str]]:
    """Each part's name, columns, masks and states, divided where its alphabets differ."""
    for columns, alignment in whole.by_alphabet():
        masks, is_recoded = alignment.masks(), recoded_columns(alignment)
        is_blank = (masks == alignment.alphabet.any_state).all(axis=0)
        masks, states = _as_groups(masks, alignment.alphabet)
        for name, in_whole in parts.items():
            at = np.searchsorted(columns, in_whole[np.isin(in_whole, columns)])
            name += f" ({alignment.alphabet.name})" if len(at) < len(in_whole) else ""
            own = is_recoded[at]
            if own.any() and (own | is_blank[at]).all():
                own = np.ones(len(at), bool)
            if not own.all():
                yield name, columns[at[~own]], masks[:, at[~own]], states
            if own.any():
                # The bits of A and C stand for the purines and the pyrimidines.
                halved = masks[:, at[own]] & np.uint8(0b11)
                name += "" if own.all() else " (RY)"
                yield name, columns[at[own]], halved, PURINES_AND_PYRIMIDINES


def _as_groups(masks: Integers, alphabet: Alphabet) -> tuple[Integers, str]:
    """The masks and states of protein that has so few letters that they must stand for groups."""
    seen = int(np.bitwise_or.reduce(masks[np.bitwise_count(masks) == 1], initial=0))
    used = [state for state in range(alphabet.size) if seen >> state & 1]
    if alphabet.size <= _MOST_GROUPS or not 2 <= len(used) <= _MOST_GROUPS:
        return masks, alphabet.states
    if masks.shape[1] < _FEWEST_RECODED_SITES:
        return masks, alphabet.states
    grouped = sum((masks >> state & 1) << bit for bit, state in enumerate(used))
    grouped = np.where(grouped, grouped, (1 << len(used)) - 1).astype(np.uint8)
    return grouped, "".join(alphabet.states[state] for state in used)


def _anchors(alignment: Alignment, outgroup: Sequence[str]) -> tuple[int, ...]:
    """The outgroup, those first that attach nearest to its stem; then the least divergent taxa.

    Without an outgroup the root thus lies beside a short and central branch, so that drift runs
    outwards to the unusual taxa, and the root stays where it is when those move.
    """
    count = len(alignment.taxa)
    compared, different = np.zeros((2, count, count))
    for _, own in alignment.by_alphabet():
        for first, second, counts in divergence_matrices(own):
            compared[first, second] += counts.sum(axis=(1, 2))
            different[first, second] += counts.sum(axis=(1, 2)) - np.einsum("pii->p", counts)
    compared, different = compared + compared.T, different + different.T
    # Pairs that share few sites count as being typically far apart.
    typical = different.sum() / max(compared.sum(), 1)
    distances = (different + _PRIOR_SITES * typical) / (compared + _PRIOR_SITES)
    np.fill_diagonal(distances, 0.0)
    is_out = np.isin(alignment.taxa, outgroup)
    depths = distances[:, ~is_out].mean(axis=1) if not is_out.all() else np.zeros(count)
    if is_out.sum() > 1:
        forks = (depths[:, None] + depths - distances) / 2
        np.fill_diagonal(forks, 0.0)
        depths = np.where(is_out, forks[:, is_out].max(axis=1) + 1e-3 * depths, depths)
    return tuple(sorted(range(count), key=lambda taxon: (not is_out[taxon], depths[taxon])))
