"""What a file says about an alignment's columns: loci, codon positions and exclusions."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from phylowf.arrays import Integers
from phylowf.errors import listing

Loci = dict[str, Integers]  # each locus's sites, counted from 0, in the file's order
Run = tuple[int, int, int]  # the arguments of `range`


def _no_columns() -> Integers:
    return np.empty(0, int)


@dataclass(frozen=True, eq=False)
class Layout:
    """*Columns* are counted as they stand in the user's file; *sites* are those not excluded.

    Attributes:
        sets: Named columns that are no loci, but can be analysed.
        positions: The columns at codon positions 1, 2 and 3, or nothing.
        from_folder: Whether each locus came from a file of its own.
        notes: How the loci were chosen, where there was a choice.
        fault: Why the file's own sets cannot be read. It matters only if they are to be used.
        alphabets: The columns that a file's models take for `dna` or for `protein`.
        codes: The columns that a file gives each genetic code, by NCBI's number.
        protein: In a dataset that has DNA too, the columns that were read as protein.
    """

    column_count: int
    loci: Loci = field(default_factory=dict)
    sets: Loci = field(default_factory=dict)
    positions: tuple[Integers, ...] = ()
    excluded: Integers = field(default_factory=_no_columns)
    from_folder: bool = False
    notes: tuple[str, ...] = ()
    fault: str = ""
    alphabets: Loci = field(default_factory=dict)
    codes: dict[int, Integers] = field(default_factory=dict)
    protein: Integers = field(default_factory=_no_columns)

    @cached_property
    def kept(self) -> Integers:
        """The column of each site."""
        return np.delete(np.arange(self.column_count), self.excluded)

    @cached_property
    def site_of(self) -> Integers:
        """The site of each column, or -1."""
        sites = np.full(self.column_count, -1)
        sites[self.kept] = np.arange(len(self.kept))
        return sites

    @cached_property
    def unassigned(self) -> Integers:
        """The columns that are in no locus and not excluded, if there are loci."""
        is_taken = np.full(self.column_count, not self.loci)
        for columns in (self.excluded, *self.loci.values()):
            is_taken[columns] = True
        return np.flatnonzero(~is_taken)

    def sites(self, columns: Integers) -> Integers:
        sites = self.site_of[columns]
        return sites[sites >= 0]

    def as_sites(self, named: Loci) -> Loci:
        """Named columns as sites, without the names that have none left."""
        found = {name: self.sites(columns) for name, columns in named.items()}
        return {name: sites for name, sites in found.items() if len(sites)}

    def to_json(self) -> dict[str, Any]:
        return {
            "columns": self.column_count,
            "loci": {name: runs(columns) for name, columns in self.loci.items()},
            "sets": {name: runs(columns) for name, columns in self.sets.items()},
            "positions": [runs(columns) for columns in self.positions],
            "excluded": runs(self.excluded),
            "from_folder": self.from_folder,
            "notes": self.notes,
            "fault": self.fault,
            "codes": [(number, runs(columns)) for number, columns in self.codes.items()],
            "protein": runs(self.protein),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Layout":
        return cls(
            saved["columns"],
            {name: expanded(found) for name, found in saved["loci"].items()},
            {name: expanded(found) for name, found in saved["sets"].items()},
            tuple(expanded(found) for found in saved["positions"]),
            expanded(saved["excluded"]),
            saved["from_folder"],
            tuple(saved["notes"]),
            saved["fault"],
            codes={number: expanded(found) for number, found in saved.get("codes", ())},
            protein=expanded(saved.get("protein", [])),
        )


def codon_positions(column_count: int) -> tuple[Integers, ...]:
    """Those of an alignment that starts with a whole codon."""
    return tuple(np.arange(first, column_count, 3) for first in range(3))


def runs(columns: Integers) -> list[Run]:
    """Ascending columns as runs of neighbours or of every third, which all programs read."""
    steps = np.diff(columns)
    last_alike = np.append(np.flatnonzero(np.diff(steps)) + 1, len(steps))
    found, first = [], 0
    while first < len(columns):
        last, step = first, 1
        if first < len(steps) and steps[first] in (1, 3):
            last, step = last_alike[np.searchsorted(last_alike, first, "right")], steps[first]
        found.append((int(columns[first]), int(columns[last]) + 1, int(step)))
        first = last + 1
    return found


def ranges_text(columns: Integers, separator: str = " ") -> str:
    """Columns as partition files give them, counted from 1."""

    def text(start: int, stop: int, step: int) -> str:
        if stop == start + 1:
            return str(stop)
        return f"{start + 1}-{stop}" if step == 1 else f"{start + 1}-{stop}\\{step}"

    return separator.join(text(*run) for run in runs(columns))


def listed_ranges(columns: Integers) -> str:
    """The first few ranges, for a message."""
    return listing(ranges_text(columns).split(), 4)


def expanded(found: list[Run]) -> Integers:
    return np.concatenate([_no_columns(), *(np.arange(*run) for run in found)])
