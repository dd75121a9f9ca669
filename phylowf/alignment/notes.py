"""What the user should know about an alignment before reading any result."""

from collections.abc import Sequence

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA
from phylowf.alignment.frames import frame_warnings, unused_frame
from phylowf.alignment.genetic_codes import GeneticCode
from phylowf.alignment.layout import Layout, listed_ranges
from phylowf.alignment.misfits import Misfit, find_misfits
from phylowf.alignment.occupancy import UNASSIGNED
from phylowf.alignment.read import Reading
from phylowf.alignment.repeats import repeated_locus
from phylowf.alignment.subsets import Subsets
from phylowf.errors import LIKELY_ERROR, listing

_MOST_MISFITS = 5


def reading_notes(reading: Reading) -> list[str]:
    """Sequences that seem misplaced, then what was left out or joined."""
    return [*misfit_notes(find_misfits(reading.alignment), reading.layout), *reading.notes]


def misfit_notes(misfits: list[Misfit], layout: Layout) -> list[str]:
    """Columns are numbered as in the user's file; in a folder, the locus is named instead."""
    notes = []
    for misfit in misfits[:_MOST_MISFITS]:
        first, last = layout.kept[[misfit.first, misfit.last]]
        place = f"from about site {first + 1:,} to {last + 1:,}"
        if layout.from_folder:
            middle = (first + last) // 2
            place = next(f"in locus '{n}'" for n, at in layout.loci.items() if middle <= at[-1])
        fault, remedy = "out of line with the other sequences", "Align it again"
        if misfit.is_reversed:
            fault, remedy = "reverse-complemented", "Turn it round and align it again"
        notes.append(
            f"{LIKELY_ERROR}: '{misfit.taxon}' seems to be {fault} {place}. "
            f"{remedy}, or list it under `exclude`, before you rely on any result."
        )
    if others := [f"'{misfit.taxon}'" for misfit in misfits[_MOST_MISFITS:]]:
        notes[-1] += f" The same holds for {listing(others)}."
    return notes


def constant_sites_notes(alignment: Alignment, counts: Sequence[int] | None) -> list[str]:
    if counts:
        found = "holds variable sites alone"
        if not alignment.variable_only:
            found = "does not look like variable sites alone, so check that no site counts twice"
        return [
            f"The alignment {found}. The likelihood and the clock add the {sum(counts):,} "
            "`constant_sites` to the subset `all`, with one model for all sites. The other methods "
            "use the alignment's own sites."
        ]
    if not alignment.variable_only:
        return []
    note = (
        "The alignment holds variable sites alone, so its lengths are not per site of the genome."
    )
    if alignment.alphabet is DNA:
        note += " For a rate, give the numbers of constant A, C, G and T under `constant_sites`."
    return [note]


def subset_notes(alignment: Alignment, subsets: Subsets, genetic_code: GeneticCode) -> list[str]:
    """How the loci were chosen, and what is odd about them."""
    frames = frame_warnings(alignment, subsets, genetic_code)
    notes = [*subsets.columns.notes, *(f"Check the reading frame. {text}" for text in frames)]
    notes += _alphabet_notes(alignment, subsets) + _code_notes(subsets, genetic_code)
    if len(unassigned := subsets.columns.unassigned):
        notes.append(
            f"{len(unassigned):,} sites ({listed_ranges(unassigned)}) are in no locus, but are "
            f"analysed in `all`. To leave them out, set `exclude_loci: [{UNASSIGNED}]`."
        )
    if start := unused_frame(alignment, subsets, genetic_code):
        notes.append(
            f"This looks like coding DNA, with no stop codons when read from site {start}. Set "
            f"`codon_start: {start}` to give each codon position its own model in every analysis."
        )
    if not subsets.columns.from_folder and (twice := repeated_locus(alignment, subsets.loci)):
        notes.append(
            f"{LIKELY_ERROR}: the loci '{twice[0]}' and '{twice[1]}' hold the same "
            "data, which count twice. Remove one of them."
        )
    return notes


def _alphabet_notes(alignment: Alignment, subsets: Subsets) -> list[str]:
    if (is_protein := alignment.is_protein) is None:
        return []
    loci = [repr(name) for name, sites in subsets.loci.items() if is_protein[sites].any()]
    where = listing(loci, 5) or f"columns {listed_ranges(subsets.columns.protein)}"
    return [
        f"The data are {np.count_nonzero(~is_protein):,} sites of DNA and "
        f"{np.count_nonzero(is_protein):,} of protein ({where}). Each keeps its own alphabet."
    ]


def _code_notes(subsets: Subsets, given: GeneticCode) -> list[str]:
    """Where a file and the setting disagree, say which was followed."""
    codes, notes = subsets.genetic_codes(given), []
    for number, columns in subsets.columns.codes.items():
        if len(overruled := columns[codes[columns] != number]):
            notes.append(
                f"`genetic_code` overrules the file's code {number} for columns "
                f"{listed_ranges(overruled)}."
            )
        elif isinstance(given, int) and number != given:
            notes.append(f"Columns {listed_ranges(columns)} have the file's genetic code {number}.")
    return notes
