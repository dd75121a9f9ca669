"""One alignment from a folder with a file for each locus."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from phylowf.alignment.alphabet import GAP, Alphabet
from phylowf.alignment.copies import one_copy_each
from phylowf.alignment.folder import given_twice, survey_folder
from phylowf.alignment.headers import Named, sample_names
from phylowf.alignment.layout import Layout, Loci
from phylowf.alignment.read import Letters, Reading, read_letters, with_alphabets
from phylowf.alignment.repeats import repeated_locus
from phylowf.alignment.samples import join_names
from phylowf.arrays import Integers
from phylowf.errors import UserError, listing
from phylowf.files.limits import MOST_CELLS, check_alignment_size, check_limit
from phylowf.files.text import PathLike

Key = TypeVar("Key")

_MOST_FILE_NOTES = 3


def read_loci(
    folder: PathLike, alphabet: Alphabet | None = None, unread: Collection[str] = ()
) -> Reading:
    """Join the loci in the order of their names. A taxon that a locus lacks has gaps there.

    Args:
        unread: Loci to leave out, by their own names or their files'. They become empty sets.
    """
    paths, catalogue, notes = survey_folder(folder)
    pieces: dict[str, Letters] = {}
    cells = 0
    for locus, path in paths.items():
        if locus not in unread and path.name not in unread:
            pieces[locus] = read_letters(path, fewest=1)
            cells += pieces[locus].symbols.size
            check_limit(folder, cells, MOST_CELLS, "cells (sequences times sites)")

    named, on_headers = sample_names({n: piece.taxa for n, piece in pieces.items()}, catalogue)
    named, on_copies = one_copy_each(named)
    pieces = {locus: piece for locus, piece in pieces.items() if named[locus]}
    samples = join_names({paths[n].name: [*named[n].values()] for n in pieces}, str(folder))
    taxon_of = {n: {h: samples.taxon_of[name] for h, name in named[n].items()} for n in pieces}
    joined = _side_by_side(pieces, taxon_of, folder)

    def place(column: int) -> tuple[str, int]:
        locus = next(name for name, own in joined.layout.loci.items() if column <= own[-1])
        return str(paths[locus]), column - int(joined.layout.loci[locus][0])

    reading = with_alphabets(joined, alphabet, joined.layout, place)
    if twice := repeated_locus(reading.alignment, reading.layout.as_sites(reading.layout.loci)):
        raise given_twice(*(paths[locus] for locus in twice))
    absent = {locus: np.empty(0, int) for locus in paths if locus not in pieces}
    notes = [*on_headers, *on_copies, *samples.notes, *notes, *_file_notes(pieces, paths)]
    return reading._replace(
        layout=replace(reading.layout, sets=absent), notes=(*notes, *reading.notes)
    )


def _file_notes(pieces: Mapping[str, Letters], paths: Mapping[str, Path]) -> list[str]:
    notes = [note for piece in pieces.values() for note in (*piece.notes, *piece.layout.notes)]
    if (more := len(notes) - _MOST_FILE_NOTES) > 1:
        notes[_MOST_FILE_NOTES:] = [f"There are {more:,} more such notes on the other files."]
    if divided := [paths[n].name for n, piece in pieces.items() if len(piece.layout.loci) > 1]:
        notes.append(f"Each file is one locus, so the sets in {listing(divided, 3)} are not used.")
    return notes


def _side_by_side(pieces: Mapping[str, Letters], taxon_of: Named, folder: PathLike) -> Letters:
    taxa = sorted({taxon for own in taxon_of.values() for taxon in own.values()})
    if len(taxa) < 2:
        raise UserError(f"{folder}: an alignment needs two taxa; these loci have {len(taxa)}.")
    layout = _joined_layout({locus: piece.layout for locus, piece in pieces.items()})
    check_alignment_size(folder, len(taxa), layout.column_count)
    row_of = {name: row for row, name in enumerate(taxa)}
    symbols = np.full((len(taxa), layout.column_count), GAP, np.uint8)
    for locus, piece in pieces.items():
        kept = [row for row, header in enumerate(piece.taxa) if header in taxon_of[locus]]
        rows = [row_of[taxon_of[locus][piece.taxa[row]]] for row in kept]
        symbols[rows, layout.loci[locus][0] : layout.loci[locus][-1] + 1] = piece.symbols[kept]
    declared = _shifted({locus: piece.declared for locus, piece in pieces.items()}, layout.loci)
    deleted = {name for piece in pieces.values() for name in piece.deleted}.difference(taxa)
    return Letters(tuple(taxa), symbols, declared, layout, tuple(sorted(deleted)))


def _joined_layout(layouts: Mapping[str, Layout]) -> Layout:
    loci, start = Loci(), 0
    for locus, layout in layouts.items():
        loci[locus] = np.arange(start, start + layout.column_count)
        start += layout.column_count
    positions = _shifted({n: dict(enumerate(own.positions)) for n, own in layouts.items()}, loci)
    return Layout(
        start,
        loci,
        positions=tuple(positions.values()),
        excluded=np.concatenate([loci[n][0] + own.excluded for n, own in layouts.items()]),
        from_folder=True,
        alphabets=_shifted({n: own.alphabets for n, own in layouts.items()}, loci),
        codes=_shifted({n: own.codes for n, own in layouts.items()}, loci),
    )


def _shifted(by_locus: Mapping[str, Mapping[Key, Integers]], loci: Loci) -> dict[Key, Integers]:
    """Columns of the loci's own files, as columns of the concatenation."""
    found = defaultdict(list)
    for locus, own in by_locus.items():
        for key, columns in own.items():
            found[key].append(loci[locus][0] + columns)
    return {key: np.concatenate(pieces) for key, pieces in found.items()}
