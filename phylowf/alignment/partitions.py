"""Partition files: NEXUS sets, or RAxML's lines."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from phylowf.alignment.declarations import Declarations, unused_note
from phylowf.alignment.formats.nexus_sets import NexusSets
from phylowf.alignment.formats.nexus_unused import unused_commands
from phylowf.alignment.layout import Layout, Loci, listed_ranges, ranges_text
from phylowf.alignment.loci import layout_of_sets, overlap
from phylowf.alignment.ranges import Ranges
from phylowf.alignment.subsets import RESERVED
from phylowf.errors import UserError
from phylowf.files.limits import MOST_LOCI, check_limit
from phylowf.files.nexus import is_nexus, read_commands
from phylowf.files.text import PathLike, read_text
from phylowf.tree.newick import quoted


def read_partitions(path: PathLike, column_count: int) -> Loci:
    return read_layout(path, column_count).loci


def read_layout(path: PathLike, column_count: int) -> Layout:
    """The loci of a partition file, with all else that it says."""
    return parse_layout(read_text(path), column_count, str(path))


def parse_layout(text: str, column_count: int, source: str = "partitions") -> Layout:
    if is_nexus(text):
        commands = read_commands(text, source)
        layout = NexusSets(commands, column_count, source).layout()
        unused = unused_note(source, unused_commands(commands, has_matrix=False))
        layout = replace(layout, notes=(*layout.notes, *unused))
    else:
        lines, ranges = list(_raxml_lines(text, source)), Ranges(column_count)
        check_limit(source, len(lines), MOST_LOCI, "loci")
        declared = Declarations(column_count, source)
        for model, name, listed in lines:
            ranges.define(name, listed, place := f"{source}, locus '{name}'")
            declared.add_model(model, ranges.members(name), place)
        layout = declared.added_to(layout_of_sets(column_count, ranges.sets()))
    if not (layout.loci or layout.positions or layout.sets):
        raise UserError(f"{source}: no locus is defined. Add lines like 'charset gene = 1-300;'.")
    return layout


def layout_in_use(own: Layout, partitions: PathLike | None) -> Layout:
    """A partition file takes the place of the alignment's own sets.

    It counts the columns of the alignment's file, including any that the file excludes.
    """
    if not partitions:
        return _usable(own)
    if own.from_folder:
        raise UserError(f"{partitions}: a folder's files are its loci. Remove `partitions`.")
    given = read_layout(partitions, own.column_count)
    if len(more := np.setdiff1d(given.excluded, own.excluded)):
        raise UserError(
            f"{partitions}: this excludes sites ({listed_ranges(more)}), which "
            "only the alignment's own NEXUS file can do. Move the command there, or remove it."
        )
    if not (given.loci or given.sets):  # it gives codon positions alone
        own = _usable(own)
        codes, notes = given.codes or own.codes, (*own.notes, *given.notes)
        return replace(own, positions=given.positions, codes=codes, notes=notes)
    notes = given.notes
    if shared := overlap(given.loci):
        notes += (
            f"The loci '{shared[0]}' and '{shared[1]}' overlap, and a site in a failing locus "
            "never passes. If some sets are no loci, choose the loci with a CHARPARTITION.",
        )
    return replace(
        given,
        positions=given.positions or own.positions,
        excluded=own.excluded,
        notes=notes,
        codes=given.codes or own.codes,
        protein=own.protein,
    )


def _usable(own: Layout) -> Layout:
    if own.fault:
        raise UserError(f"{own.fault} Or give the loci under `partitions`.")
    if shared := overlap(own.loci):
        cause = f"'{shared[0]}' and '{shared[1]}' overlap"
    elif taken := [name for name in own.loci if name in RESERVED]:
        cause = f"phylowf has its own subset called '{taken[0]}'"
    else:
        return own
    note = (
        f"The alignment's sets are not used as loci, because {cause}. Choose the loci with a "
        "CHARPARTITION, or under `partitions`."
    )
    return replace(own, loci={}, sets=own.sets | own.loci, notes=(*own.notes, note))


def nexus_partitions(loci: Loci, protein: Collection[str] = ()) -> str:
    """Args: protein: The loci that are. IQ-TREE needs to be told only if others are DNA."""
    lines = []
    for name, sites in loci.items():
        kind = ("AA, " if name in protein else "DNA, ") if 0 < len(protein) < len(loci) else ""
        lines.append(f"  charset {quoted(name)} = {kind}{ranges_text(sites)};\n")
    return f"#nexus\nbegin sets;\n{''.join(lines)}end;\n"


def raxml_partitions(loci: Loci, protein: Collection[str] = ()) -> str:
    # IQ-TREE takes any first word but DNA for a protein model. RAxML-NG reads DNA as GTR+G.
    return "".join(
        f"{'LG+G' if name in protein else 'DNA'}, {name} = {ranges_text(sites, ', ')}\n"
        for name, sites in loci.items()
    )


def _raxml_lines(text: str, source: str) -> Iterator[tuple[str, str, str]]:
    """The model or data type, the name and the sites of each."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip(" \t,;") and not line.lstrip().startswith("#"):
            before, _, listed = line.partition("=")
            fields = [field.strip() for field in re.split(r"[,;\t]", before.strip())]
            name, listed = fields[-1], listed.strip(" \t,;")
            if not name or not listed or "=" in listed:
                raise UserError(
                    f"{source}, line {number}: cannot read {line.strip()[:60]!r}. Write "
                    "'DNA, gene = 1-300', or give a NEXUS sets block."
                )
            yield ",".join(fields[:-1]).strip(',"'), name, listed
