"""Finding the sites that a finished run analysed, wherever it has been moved since."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from phylowf.alignment.alphabet import GAP
from phylowf.alignment.ranges import Ranges
from phylowf.alignment.read import read_letters
from phylowf.arrays import Integers
from phylowf.audit.finished import FinishedRun, Partition
from phylowf.errors import UserError, listing
from phylowf.files.names import match_names
from phylowf.files.text import files_in
from phylowf.tree.newick import parse_trees

_FOLDERS_ABOVE = 3  # the run may have been started in any of them


class Sites(NamedTuple):
    """
    Attributes:
        path: The run's alignment, or None if it joined several files.
        symbols: ASCII codes, taxa by columns.
        columns: Of each partition.
    """

    path: Path | None
    taxa: Sequence[str]
    symbols: Integers
    columns: list[Integers]


def find_sites(run: FinishedRun, given: Path | None = None) -> Sites:
    """The first alignment that has the run's taxa and its number of sites.

    Args:
        given: The alignment, or the folder of a run's several files, if the user says.
    """
    tips = parse_trees(run.tree, source=f"{run.prefix}, its tree")[0].taxa
    if any(partition.files for partition in run.partitions):
        sources = [_files(partition, run, given) for partition in run.partitions]
        return _checked(_joined(run, sources), run, tips)
    faults = []
    for path in [given] if given else _places(run.alignment or "", run):
        try:
            return _checked(_of(path, run), run, tips)
        except UserError as error:
            faults.append(error)
    raise faults[0] if faults else _not_found(run.alignment or "", run, "Name it")


def _files(partition: Partition, run: FinishedRun, folder: Path | None) -> list[Path]:
    found = []
    for written in partition.files or [run.alignment or ""]:
        if not (path := next(_places(written, run, *filter(None, [folder])), None)):
            raise _not_found(written, run, "Name its folder")
        found.append(path)
    return found


def _places(written: str, run: FinishedRun, *first: Path) -> Iterator[Path]:
    """What may be the file that a run knew by this path, the likeliest first.

    A copy beside the run goes before the place that an absolute path names, which may have changed.
    """
    folder, parts = run.prefix.absolute().parent, PureWindowsPath(written).parts
    folders = [folder, *folder.parents[:_FOLDERS_ABOVE], Path.cwd()]
    tails = [Path(*parts[start:]) for start in range(len(parts)) if parts[start][-1] != "\\"]
    paths = [
        *(f / tail for f in (*first, folder) for tail in tails),
        *(f / written for f in folders if written),
        *(f / tail for tail in tails for f in folders),
    ]
    spelled = (Path(f"{path}{ending}") for path in paths for ending in ("", ".gz"))
    return filter(Path.exists, dict.fromkeys(spelled))


def _not_found(written: str, run: FinishedRun, remedy: str) -> UserError:
    return UserError(
        f"{run.prefix}: the run read '{written}', which is neither there nor near the run's own "
        f"files. {remedy} with --alignment."
    )


def _of(path: Path, run: FinishedRun) -> Sites:
    """A site that is in two partitions counts twice, so it needs a column in each."""
    if not path.is_dir():
        taxa, symbols = read_letters(path)[:2]
        columns = [_columns(partition, symbols, path) for partition in run.partitions]
        if np.bincount(np.concatenate(columns)).max() == 1:
            return Sites(path, taxa, symbols, columns)
    return _joined(run, [[path]] * len(run.partitions))


def _columns(partition: Partition, symbols: Integers, source: Path) -> Integers:
    place = f"{source}, partition '{partition.name}'"
    return Ranges(symbols.shape[1]).read(partition.ranges or "*", place)


def _joined(run: FinishedRun, sources: list[list[Path]]) -> Sites:
    """The partitions side by side, each cut from its own files or folders."""

    @cache
    def read(*paths: Path) -> tuple[Sequence[str], Integers]:
        files = (file for path in paths for file in (files_in(path) if path.is_dir() else [path]))
        return _side_by_side([read_letters(file, fewest=1)[:2] for file in files])

    pieces = []
    for partition, paths in zip(run.partitions, sources, strict=True):
        taxa, symbols = read(*paths)
        pieces.append((taxa, symbols[:, _columns(partition, symbols, run.prefix)]))
    widths = [symbols.shape[1] for _, symbols in pieces]
    columns = np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1])
    return Sites(None, *_side_by_side(pieces), columns)


def _side_by_side(pieces: list[tuple[Sequence[str], Integers]]) -> tuple[list[str], Integers]:
    """IQ-TREE joins sequences by the first word of their names."""
    taxa = sorted({name.split()[0] for own, _ in pieces for name in own})
    row_of, blocks = {name: row for row, name in enumerate(taxa)}, []
    for own, symbols in pieces:
        blocks.append(np.full((len(taxa), symbols.shape[1]), GAP, symbols.dtype))
        blocks[-1][[row_of[name.split()[0]] for name in own]] = symbols
    return taxa, np.hstack(blocks)


def _checked(sites: Sites, run: FinishedRun, tips: Sequence[str]) -> Sites:
    matches, used = match_names(tips, sites.taxa), np.concatenate(sites.columns)
    in_tree = set(matches.values())
    has_data = [not np.isin(row[used], list(b"-?NX")).all() for row in sites.symbols]
    if absent := [tip for tip in tips if tip not in matches]:
        fault = f"it lacks {listing(absent, 3)}"
    elif more := [
        n for n, has in zip(sites.taxa, has_data, strict=True) if has and n not in in_tree
    ]:
        fault = f"the run's tree lacks {listing(more, 3)}"
    elif run.sites and run.sites != len(used):
        fault = f"it has {len(used):,} sites, and the run had {run.sites:,}"
    else:
        return sites
    raise UserError(
        f"{sites.path or run.prefix}: this is not the alignment that the run analysed: {fault}. "
        "Name the right one with --alignment."
    )
