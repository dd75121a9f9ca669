"""A dataset's own files, read and checked against each other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import ALPHABETS
from phylowf.alignment.concatenate import read_loci
from phylowf.alignment.download import check_sequences
from phylowf.alignment.folder import locus_of
from phylowf.alignment.layout import Layout, Loci
from phylowf.alignment.occupancy import named_columns, sparse_loci
from phylowf.alignment.partitions import layout_in_use
from phylowf.alignment.read import Reading, alphabet_to_json, read_file
from phylowf.errors import UserError, listing
from phylowf.files.names import NameIndex, find_names, separated
from phylowf.files.text import PathLike
from phylowf.tree.tree import Taxa


class Ingested(NamedTuple):
    """
    Attributes:
        reading: Without the taxa and the loci that the settings leave out.
        unfiltered: The alignment with those loci, and in `loci` the sites of each locus there.
        analysed: The loci that are left.
        strangers: Names under `exclude` that the data lack, as a user's trees may have.
    """

    reading: Reading
    unfiltered: Alignment
    loci: Loci
    analysed: list[str]
    strangers: list[str]


def ingest(path: PathLike, settings: Mapping[str, Any]) -> Ingested:
    """The excluded taxa join those that the file deletes, and the loci its excluded columns."""
    alphabet, names = ALPHABETS.get(settings["alphabet"]), settings["exclude_loci"]
    if Path(path).is_dir():
        reading = read_loci(path, alphabet, names)
        names = [name if name in reading.layout.sets else locus_of(name) for name in names]
    else:
        reading = read_file(path, alphabet, settings["partitions"])
    if settings["download"]:
        remedy = "Delete the file to download it again, or name it under `alignment` instead."
        check_sequences(reading.alignment.records(), settings["download"], str(path), remedy)
    taxa = reading.alignment.taxa
    left_out = excluded_taxa(settings["exclude"], taxa, path, reading.deleted)
    strangers = [name for name in left_out if name not in (*taxa, *reading.deleted)]
    if left_out != reading.deleted:
        reading = reading._replace(alignment=reading.alignment.without(left_out), deleted=left_out)

    layout = layout_in_use(reading.layout, settings["partitions"])
    filtered = _without_loci(reading, layout, names, settings["min_occupancy"])
    whole = layout.loci or {"all": np.arange(layout.column_count)}
    analysed = list(filtered.layout.as_sites(whole))
    return Ingested(filtered, reading.alignment, layout.as_sites(whole), analysed, strangers)


def _without_loci(reading: Reading, layout: Layout, names: Sequence[str], least: float) -> Reading:
    if least and not layout.loci:
        raise UserError(
            "`min_occupancy` needs `partitions`, or a folder of loci under `alignment`."
        )
    loci = {
        name: sites for name, sites in layout.as_sites(layout.loci).items() if name not in names
    }
    sparse = sparse_loci(reading.alignment, loci, least) if least and loci else []
    if not (names or sparse):
        return reading
    excluded = np.union1d(layout.excluded, named_columns([*names, *sparse], layout))
    if len(excluded) == layout.column_count:
        cause = "`min_occupancy`" if sparse else "`exclude_loci`"
        raise UserError(f"{cause} leaves no site to analyse. Keep more loci.")
    notes = [f"`exclude_loci` leaves out {listing(names)}."] if names else []
    if sparse:
        notes.append(
            f"`min_occupancy` leaves out {len(sparse):,} of the {len(loci):,} loci, which fewer "
            f"than {100 * least:g}% of the taxa have: {listing(sparse)}."
        )
    left = replace(reading.layout, excluded=excluded)
    alignment = reading.alignment.at(layout.sites(left.kept)).as_dataset()
    return reading._replace(alignment=alignment, layout=left, notes=(*reading.notes, *notes))


def summary_of(
    reading: Reading, constant_sites: Sequence[int] | None, root: Sequence[str]
) -> dict[str, Any]:
    """What later jobs need to know without reading the sequences."""
    alignment = reading.alignment
    return {
        "taxa": alignment.taxa,
        "left_out": sorted(reading.deleted),
        "root": root,
        **alphabet_to_json(alignment),
        "sites": alignment.site_count,
        "variable_only": alignment.variable_only,
        "constant_sites": constant_sites,
        "layout": reading.layout.to_json(),
    }


def excluded_taxa(written: Sequence[str], taxa: Taxa, path: PathLike, deleted: Taxa = ()) -> Taxa:
    """Those that `exclude` means, and those that are `deleted` already.

    A name that the data lack is kept as it is written, since it may be meant for a user's tree.
    """
    known = [*taxa, *deleted]
    written = separated(written, known)
    index = NameIndex(known if written else ())
    strangers = [name for name in written if not any(index.candidates(name))]
    own = [name for name in written if name not in strangers]
    left_out = {*find_names(own, known, f"{path}: `exclude`"), *strangers, *deleted}
    if len(set(taxa) - left_out) < 2:
        raise UserError(f"{path}: `exclude` leaves fewer than two taxa. Shorten it.")
    return tuple(sorted(left_out))
