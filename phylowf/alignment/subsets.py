"""Named sets of sites: codon positions, loci, and the loci that pass or fail the symmetry tests."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phylowf.alignment.genetic_codes import GeneticCode
from phylowf.alignment.layout import Layout, Loci
from phylowf.arrays import Integers
from phylowf.errors import UserError, listing, with_suggestion

POSITIONS = {"pos1": (1,), "pos2": (2,), "pos3": (3,), "pos12": (1, 2)}
BY_VERDICT = {"passing": "pass", "failing": "fail"}
RESERVED = ("all", *POSITIONS, *BY_VERDICT)
_SINGLE_POSITIONS = ("pos1", "pos2", "pos3")


@dataclass(frozen=True, eq=False)
class Subsets:
    """
    Attributes:
        codon_start: The site of the first whole codon, counted from 1: in the alignment, or in each
            coding locus. The one or two sites of a cut codon before it keep their positions.
        layout: What the files say besides. `codon_start` counts their columns, excluded or not.
    """

    site_count: int
    loci: Loci
    codon_start: int | Mapping[str, int] | None = None
    layout: Layout | None = None

    @classmethod
    def of(cls, layout: Layout, codon_start: int | Mapping[str, int] | None = None) -> "Subsets":
        """The subsets of what a layout does not exclude. `codon_start` overrules its positions."""
        return cls(len(layout.kept), layout.as_sites(layout.loci), codon_start, layout)

    @cached_property
    def columns(self) -> Layout:
        """The layout, or else the one that the loci amount to."""
        return self.layout or Layout(self.site_count, self.loci)

    def check(self, place: str) -> None:
        if taken := [n for n in self.loci if n in RESERVED or n in self.locus_positions]:
            raise UserError(
                f"{place}: phylowf has its own subset called {listing(taken)}. Rename the locus."
            )

    @cached_property
    def frames(self) -> dict[str, tuple[Integers, int]]:
        """The columns and first whole codon of each stretch that is read in one frame."""
        layout, starts = self.columns, self.codon_start
        if not starts:
            return {}
        if not isinstance(starts, Mapping):
            whole = layout.loci if layout.from_folder else {"all": np.arange(layout.column_count)}
            named = {name: at[~self.is_protein[at]] for name, at in whole.items()}
            starts = dict.fromkeys(named, starts)
        else:
            named = self._coding(starts, "codon_start")
        return {name: (at, starts[name]) for name, at in named.items() if len(layout.sites(at))}

    def genetic_codes(self, given: GeneticCode) -> Integers:
        """Each column's code: its locus's in `given`, or else a file's, or else `given` or 1.

        Programs write the standard code unasked, so a file that has no other declares nothing.
        """
        codes = np.full(self.columns.column_count, given if isinstance(given, int) else 1, np.int8)
        for number, columns in self.columns.codes.items() if {*self.columns.codes} - {1} else ():
            codes[columns] = number
        if not isinstance(given, int):
            for name, columns in self._coding(given, "genetic_code").items():
                codes[columns] = given[name]
        return codes

    @cached_property
    def is_protein(self) -> np.ndarray:
        """Whether each column is protein in a dataset that has DNA too."""
        return np.isin(np.arange(self.columns.column_count), self.columns.protein)

    def _coding(self, names: Iterable[str], setting: str) -> Loci:
        """The columns of the loci or sets that a setting names."""
        known = self.columns.sets | self.columns.loci
        if unknown := [with_suggestion(name, known) for name in names if name not in known]:
            raise UserError(f"`{setting}`: there is no locus {listing(unknown)}. Mend the name.")
        if protein := [repr(name) for name in names if self.is_protein[known[name]].any()]:
            raise UserError(f"`{setting}`: {listing(protein)} is protein. Name only coding DNA.")
        return {name: known[name] for name in names}

    @cached_property
    def positions(self) -> Integers:
        """Each site's codon position, or 0."""
        positions = np.zeros(self.columns.column_count, np.int8)
        for position, columns in enumerate(() if self.frames else self.columns.positions, 1):
            positions[columns] = position
        for name, (sites, start) in self.frames.items():
            if start + 2 > len(sites):
                raise UserError(
                    f"`codon_start`: no whole codon starts at site {start} of '{name}', which has "
                    f"{len(sites)} sites. Give the site of its first whole codon."
                )
            offsets = np.arange(len(sites)) - (start - 1)
            positions[sites] = np.where((offsets >= 0) | (start <= 3), offsets % 3 + 1, 0)
        positions[self.columns.protein] = 0
        return positions[self.columns.kept]

    @cached_property
    def by_position(self) -> dict[str, Integers]:
        """The codon positions, if there are any."""
        sites: Loci = {
            name: np.flatnonzero(np.isin(self.positions, at)) for name, at in POSITIONS.items()
        }
        return sites if self.positions.any() else {}

    @cached_property
    def main(self) -> dict[str, Integers]:
        """`all`, the codon positions, the files' sets that are no loci, and each alphabet."""
        own = {"all": np.arange(self.site_count)} | self.by_position
        taken = {*own, *self.loci, *self.locus_positions, *(BY_VERDICT if self.loci else ())}
        sets, is_protein = (
            self.columns.as_sites(self.columns.sets),
            self.is_protein[self.columns.kept],
        )
        if is_protein.any() and not is_protein.all():
            sets = {
                "dna": np.flatnonzero(~is_protein),
                "protein": np.flatnonzero(is_protein),
            } | sets
        return own | {name: sites for name, sites in sets.items() if name not in taken}

    @cached_property
    def locus_positions(self) -> dict[str, Integers]:
        """`<locus>.pos1` and so on, for the loci that have more than one position."""
        subsets: Loci = {}
        for locus, sites in self.loci.items() if self.positions.any() else ():
            found = {f"{locus}.pos{n}": sites[self.positions[sites] == n] for n in (1, 2, 3)}
            if sum(len(at) > 0 for at in found.values()) > 1:
                subsets |= found
        return subsets

    @property
    def standard(self) -> list[str]:
        """Those of the reserved names that these data have."""
        return ["all", *self.by_position, *(BY_VERDICT if self.loci else ())]

    def by_verdict(self, verdicts: Mapping[str, str]) -> dict[str, Integers]:
        """`passing` and `failing`. A site that is in a failing locus never passes."""
        if not self.loci:
            return {}
        passing, failing = (
            self._union(name for name in self.loci if verdicts.get(name) == verdict)
            for verdict in BY_VERDICT.values()
        )
        return {"passing": np.flatnonzero(passing & ~failing), "failing": np.flatnonzero(failing)}

    def sites(self, name: str, verdicts: Mapping[str, str] | None = None) -> Integers:
        known = self.main | self.loci | self.locus_positions | self.by_verdict(verdicts or {})
        if name not in known:
            needs = "`codon_start`" if name in POSITIONS else "`partitions`"
            remedy = f"It needs {needs}." if name in RESERVED else "Mend the name."
            if name in self.columns.loci or name in self.columns.sets:
                raise UserError(f"`analyse`: all the sites of '{name}' are left out. Remove it.")
            raise UserError(
                f"`analyse`: there is no subset {with_suggestion(name, known)}. {remedy}"
            )
        return known[name]

    def parts(self, sites: Integers, split: str, fewest: int) -> dict[str, Integers]:
        """Divide a subset's columns among models of their own.

        Args:
            split: `auto` for codon positions, `loci` or `none`. Of loci that overlap, the first
                takes the shared sites.
            fewest: Parts with fewer sites are pooled as `(other)`, which if it is still too small
                takes in the smallest of the rest.
        """
        by_position = {n: at for n, at in self.by_position.items() if n in _SINGLE_POSITIONS}
        groups = {"auto": by_position, "loci": self.loci, "none": {}}[split]
        owners = np.full(self.site_count, -1)
        for number, group in reversed(list(enumerate(groups.values()))):
            owners[group] = number
        owners = owners[sites]
        sizes = np.bincount(owners[owners >= 0], minlength=len(groups))
        kept = sorted(np.flatnonzero(sizes >= fewest), key=lambda number: -sizes[number])
        if kept and 0 < len(sites) - sizes[kept].sum() < fewest:
            kept.pop()
        names = list(groups)
        parts: Loci = {names[number]: np.flatnonzero(owners == number) for number in sorted(kept)}
        if len(rest := np.flatnonzero(~np.isin(owners, kept))):
            parts["(other)" if parts else "all"] = rest
        return parts

    def _union(self, names: Iterable[str]) -> np.ndarray:
        chosen = np.zeros(self.site_count, bool)
        for name in names:
            chosen[self.loci[name]] = True
        return chosen
