"""A dataset's own files, read and checked against each other."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from phylowf.alignment.alphabet import ALPHABETS
from phylowf.alignment.concatenate import read_loci
from phylowf.alignment.download import check_sequences
from phylowf.alignment.read import Reading, alphabet_to_json, read_file
from phylowf.errors import UserError
from phylowf.files.names import find_names
from phylowf.files.text import PathLike
from phylowf.tree.newick import read_trees
from phylowf.tree.tree import Taxa, Tree


def ingest(path: PathLike, settings: Mapping[str, Any]) -> Reading:
    """The alignment without the excluded taxa, which join those that its file deletes."""
    read = read_loci if Path(path).is_dir() else read_file
    reading = read(path, ALPHABETS.get(settings["alphabet"]))
    alignment = reading.alignment
    if settings["download"]:
        remedy = "Delete the file to download it again, or name it under `alignment` instead."
        check_sequences(alignment.records(), settings["download"], str(path), remedy)
    if not settings["exclude"]:
        return reading
    left_out = excluded_taxa(settings["exclude"], alignment.taxa, path, reading.deleted)
    return reading._replace(alignment=alignment.without(left_out), deleted=left_out)


def summary_of(reading: Reading, constant_sites: Sequence[int] | None) -> dict[str, Any]:
    """What later jobs need to know without reading the sequences."""
    alignment = reading.alignment
    return {
        "taxa": alignment.taxa,
        "left_out": sorted(reading.deleted),
        **alphabet_to_json(alignment),
        "sites": alignment.site_count,
        "variable_only": alignment.variable_only,
        "constant_sites": constant_sites,
        "layout": reading.layout.to_json(),
    }


def excluded_taxa(written: Sequence[str], taxa: Taxa, path: PathLike, deleted: Taxa = ()) -> Taxa:
    """Those that `exclude` means, and those that are `deleted` already."""
    left_out = {*find_names(written, [*taxa, *deleted], f"{path}: `exclude`"), *deleted}
    if len(set(taxa) - left_out) < 2:
        raise UserError(f"{path}: `exclude` leaves fewer than two taxa. Shorten it.")
    return tuple(sorted(left_out))


def read_fixed_tree(path: PathLike | None, taxa: Taxa, excluded: Sequence[str]) -> Tree | None:
    if path is None:
        return None
    tree, *others = read_trees(path, taxa, excluded)
    if others:
        raise UserError(f"{path}: `fixed_tree` takes one topology. Give the others under `trees`.")
    return tree
