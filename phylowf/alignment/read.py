"""Reading an alignment whatever its format, and writing FASTA."""

import io
import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from phylowf.alignment.alignment import Alignment, Place, Record, stacked
from phylowf.alignment.alphabet import ALPHABETS, GAP, MIXED, PROTEIN, Alphabet
from phylowf.alignment.formats.contents import Contents
from phylowf.alignment.formats.fasta import read_fasta
from phylowf.alignment.formats.mega import read_mega
from phylowf.alignment.formats.nexus import read_nexus
from phylowf.alignment.formats.phylip import HEADER, read_phylip
from phylowf.alignment.layout import Layout, expanded, listed_ranges, runs
from phylowf.alignment.partitions import layout_in_use
from phylowf.alignment.recoding import RECODED
from phylowf.alignment.recognition import protein_columns, stretch_of_dna
from phylowf.arrays import Integers
from phylowf.errors import UserError, listing
from phylowf.files.names import portable_names
from phylowf.files.nexus import is_nexus
from phylowf.files.text import PathLike, read_text, writing


class Reading(NamedTuple):
    """An alignment, with all else that its file or folder says.

    Attributes:
        alignment: Without the sites and taxa that the file excludes.
        deleted: Those taxa.
        notes: What the user should know about the reading.
    """

    alignment: Alignment
    layout: Layout
    deleted: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Letters(NamedTuple):
    """A file's sequences with all their columns, before their alphabets are known.

    Attributes:
        declared: The columns of `dna` and of `protein`, where the format has a data type.
    """

    taxa: tuple[str, ...]
    symbols: Integers
    declared: Mapping[str, Integers]
    layout: Layout
    deleted: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def read_alignment(path: PathLike, alphabet: Alphabet | None = None) -> Alignment:
    """Read FASTA, PIR, PHYLIP, PAML, NEXUS, Clustal, Stockholm, MSF or MEGA, plain or gzipped.

    The sites and taxa that a NEXUS file excludes are left out; `read_file` tells which.
    """
    return read_file(path, alphabet).alignment


def read_file(
    path: PathLike, alphabet: Alphabet | None = None, partitions: PathLike | None = None
) -> Reading:
    """Args: partitions: A file of loci, each of which may then have its own alphabet."""
    letters = read_letters(path)
    in_use = layout_in_use(letters.layout, partitions) if partitions else letters.layout
    return with_alphabets(letters, alphabet, in_use, lambda column: (str(path), column))


def read_letters(path: PathLike, fewest: int = 2) -> Letters:
    """Args: fewest: The fewest sequences to accept."""
    contents = parse_records(read_text(path), str(path))
    records = [record for record in contents.records if record[0] not in contents.deleted]
    taxa, symbols = stacked(records, str(path), fewest)
    layout, notes = contents.layout or Layout(symbols.shape[1]), []
    if len(layout.excluded):
        notes.append(
            f"{Path(path).name} excludes {len(layout.excluded):,} of its {layout.column_count:,} "
            f"sites ({listed_ranges(layout.excluded)}), so they are left out."
        )
    if contents.deleted:
        deleted = listing(f"'{name}'" for name in contents.deleted)
        notes.append(f"{Path(path).name} deletes {deleted}, which the analysis leaves out.")
    notes += contents.notes
    return Letters(taxa, symbols, contents.declared, layout, contents.deleted, tuple(notes))


def with_alphabets(
    letters: Letters, alphabet: Alphabet | None, in_use: Layout, place: Place
) -> Reading:
    """The `alphabet` decides, or else a NEXUS DATATYPE, or else each locus's own letters.

    Args:
        in_use: The loci, with the alphabets of their models. Programs that concatenate write those
            without looking, so they count only where the letters leave a doubt.
    """
    symbols, columns = letters.symbols, np.arange(letters.layout.column_count)
    is_protein = np.full(len(columns), alphabet is PROTEIN)
    if not alphabet:
        is_protein = protein_columns(symbols, in_use.loci.values(), in_use.alphabets)
        for name, own in letters.declared.items():
            is_protein[own] = name == PROTEIN.name
        is_guessed = ~np.isin(columns, letters.declared.get("protein", ()))
        if stretch := stretch_of_dna(symbols, is_protein & is_guessed):
            source, first = place(stretch[0])
            last = first + stretch[1] - stretch[0]
            raise UserError(
                f"{source}: columns {first + 1} to about {last + 1} look "
                "like DNA, and others like protein. Make each a locus of its own, under "
                "`partitions`. If all are protein, set `alphabet: protein`."
            )
    alignment, layout = Alignment.checked(letters.taxa, symbols, is_protein, place), letters.layout
    if len(layout.excluded):
        alignment = alignment.at(layout.kept).as_dataset()
    if is_protein.any() and not is_protein.all():
        layout = replace(layout, protein=np.flatnonzero(is_protein))
    notes = list(letters.notes)
    for name, own in (*letters.declared.items(), *in_use.alphabets.items()):
        if len(others := own[is_protein[own] != (name == PROTEIN.name)]):
            said, read = ("protein", "DNA") if name == PROTEIN.name else ("DNA", "protein")
            notes.append(
                f"Columns {listed_ranges(others)} are declared as {said}, but were read as {read}"
                + (", as `alphabet` says." if alphabet else ", which they evidently are.")
            )
    return Reading(alignment, layout, letters.deleted, tuple(dict.fromkeys(notes)))


def is_alignment(text: str) -> bool:
    """Whether the text begins as one of the formats does. NEXUS must also have a matrix."""
    return bool(re.search(r"(?i)\bmatrix\b", text)) if is_nexus(text) else bool(_format_of(text))


def _format_of(text: str) -> str:
    opening = text[:4096].lstrip().upper()
    signs = {
        "FASTA": opening.startswith((">", ";")),
        "NEXUS": is_nexus(text),
        "PHYLIP": HEADER.match(text),
        "MEGA": opening.startswith("#MEGA"),
        "Stockholm": opening.startswith("# STOCKHOLM"),
        "Clustal": opening.startswith(("CLUSTAL", "MUSCLE", "PROBCONS", "MSAPROBS", "KALIGN")),
        "MSF": re.search(r"\bMSF:.*\bTYPE:", opening),
    }
    return next((name for name, is_shown in signs.items() if is_shown), "")


def parse_records(text: str, source: str) -> Contents:
    """The named sequences, unchecked, and what the format declares about them."""
    name, own = _format_of(text), {"NEXUS": read_nexus, "PHYLIP": read_phylip, "MEGA": read_mega}
    if name == "FASTA":
        return Contents(read_fasta(text))
    if name in own:
        return own[name](text, source)
    if name:
        return Contents(_read_with_biopython(text, source, name))
    raise UserError(
        f"{source}: the file begins with {text.lstrip()[:30]!r}, which is not how FASTA, PHYLIP, "
        "PAML, NEXUS, Clustal, Stockholm, MSF or MEGA begins. Remove any lines above the "
        "alignment, or save it as FASTA."
    )


def write_fasta(path: PathLike, alignment: Alignment) -> None:
    with writing(path) as stream:
        for name, row in zip(alignment.taxa, alignment.symbols, strict=True):
            stream.write(f">{name}\n{row.tobytes().decode()}\n")


def write_portable_fasta(path: PathLike, alignment: Alignment) -> None:
    """For IQ-TREE and RAxML, which change or refuse punctuation, and sequences without data."""
    renamed = replace(alignment, taxa=tuple(portable_names(alignment.taxa)))
    write_fasta(path, renamed.without_empty_rows() if alignment.site_count else renamed)


def alphabet_to_json(alignment: Alignment) -> dict[str, Any]:
    """What FASTA cannot say: the alphabet, and which columns of a mixed alignment are protein."""
    described: dict[str, Any] = {"alphabet": alignment.alphabet.name}
    if alignment.is_protein is not None:
        described["protein"] = runs(np.flatnonzero(alignment.is_protein))
    return described


def read_result_fasta(path: PathLike, described: Mapping[str, Any]) -> Alignment:
    """Read what `write_fasta` wrote, which was checked then and may have no sites.

    Args:
        described: What `alphabet_to_json` gave.
    """
    lines = Path(path).read_bytes().split(b"\n")[:-1]
    symbols = np.array([np.frombuffer(line, np.uint8) for line in lines[1::2]])
    taxa = tuple(line[1:].decode() for line in lines[::2])
    if described["alphabet"] != MIXED.name:
        return Alignment(taxa, symbols, (ALPHABETS | RECODED)[described["alphabet"]])
    is_protein = np.isin(np.arange(symbols.shape[1]), expanded(described["protein"]))
    return Alignment(taxa, symbols).with_alphabets(is_protein)


def read_portable_fasta(
    path: PathLike, described: Mapping[str, Any], taxa: tuple[str, ...]
) -> Alignment:
    """Read what `write_portable_fasta` wrote of these taxa, with their own names and all rows."""
    written = read_result_fasta(path, described)
    row_of = {name: row for row, name in enumerate(portable_names(taxa))}
    symbols = np.full((len(taxa), written.site_count), GAP, np.uint8)
    symbols[[row_of[name] for name in written.taxa]] = written.symbols
    return replace(written, taxa=taxa, symbols=symbols)


class _EndingText(io.StringIO):
    """Biopython's readers wait for ever for the rest of a file that was cut short."""

    _reads_at_end = 0

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(size)
        self._reads_at_end += not line
        if self._reads_at_end > 10:
            raise EOFError("it ends too soon")
        return line


def _read_with_biopython(text: str, source: str, format_name: str) -> list[Record]:
    from Bio import AlignIO  # slow to import

    lines = (line.rstrip("\t") for line in text.lstrip().split("\n"))
    try:
        with warnings.catch_warnings(action="ignore"):
            alignment = AlignIO.read(_EndingText("\n".join(lines)), format_name.lower())
        return [(row.id, re.sub("[.~]", "-", str(row.seq))) for row in alignment]
    except Exception as error:  # Biopython reports malformed input under many types
        cause = (str(error).splitlines() or ["its layout is broken"])[0][:200]
        raise UserError(
            f"{source}: this {format_name} file cannot be read: {cause}. Check that it holds one "
            "whole alignment, or save it as FASTA."
        ) from error
