"""An alignment as the likelihood sees it.

*Parts* share a topology and nothing else. Within a part, *strata* share its edges' lengths and
drift, and each has its own rate and substitution process.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import PROTEIN, Alphabet
from phylowf.alignment.layout import Loci
from phylowf.alignment.patterns import Patterns
from phylowf.alignment.recoding import recoded_columns
from phylowf.arrays import Booleans, Floats, Integers
from phylowf.errors import UserError, listing
from phylowf.likelihood import policy
from phylowf.likelihood.anchors import anchor_order
from phylowf.likelihood.models import Model
from phylowf.likelihood.part import Part, column_owners
from phylowf.tree.tree import Taxa, Tree, members

MOST_STRATA = 1000
_MOST_GROUPS, _FEWEST_RECODED_SITES = 6, 30
PURINES_AND_PYRIMIDINES = "RY"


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
        column_owners(parts, alignment.site_count, "parts")
        if len(strata) > MOST_STRATA:
            raise UserError(f"There are more than {MOST_STRATA} strata. Pool some of them.")

        divisions = [
            ([*own], column_owners(own, alignment.site_count, "strata"))
            for own in (strata, framed or everything)
        ]
        prepared = []
        for name, at, masks, states in _by_alphabet(alignment, parts):
            plain, by_frame = (_groups(names, owners[at]) for names, owners in divisions)
            prepared.append(
                Part.of(name, at, masks, states, plain, alignment.variable_only, by_frame)
            )
        bits = sum(1 << taxon for taxon, name in enumerate(alignment.taxa) if name in outgroup)
        return cls(alignment.taxa, tuple(prepared), anchor_order(alignment, outgroup), bits)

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
        if ({*self.taxa}, self.site_count) != ({*alignment.taxa}, alignment.site_count):
            raise UserError("`data` was not prepared from this alignment.")

    def weights_of(self, is_used: Booleans) -> Floats:
        """`weights`, if only some sites count."""
        return np.bincount(self.pattern_of_site[is_used], minlength=len(self.weights)).astype(float)

    def by_site(self, by_pattern: Floats) -> Floats:
        """Spread values in the order of `weights` over the alignment's columns."""
        return by_pattern[self.pattern_of_site]

    @cached_property
    def canonical(self) -> "Data":
        """With the taxa numbered in the order of `anchors`.

        Rounding, ties and random draws all follow the taxa's numbers, and can lead a search to
        another local maximum. In this order the names change no digit.
        """
        numbers = (*range(len(self.taxa)),)
        if self.anchors == numbers:
            return self
        outgroup = sum((self.outgroup >> old & 1) << new for new, old in enumerate(self.anchors))
        parts = tuple(part.of_taxa(self.anchors) for part in self.parts)
        return Data(tuple(self.taxa[taxon] for taxon in self.anchors), parts, numbers, outgroup)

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
        if tree.taxa != self.taxa and (odd := sorted(set(tree.taxa) ^ set(self.taxa))):
            raise UserError(f"The tree and the alignment differ in their taxa: {listing(odd)}.")
        return tree.with_lengths(None).reordered(self.taxa).beside(self.anchor)

    def anchored_at(self, taxon: int) -> "Data":
        return replace(self, anchors=(taxon, *(other for other in self.anchors if other != taxon)))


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
