"""Which files in a folder are loci, and what the others say."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from phylowf.alignment.formats.fasta import read_fasta
from phylowf.alignment.headers import Catalogue
from phylowf.alignment.read import is_alignment
from phylowf.errors import UserError, listing
from phylowf.files.limits import MOST_LOCI, check_limit
from phylowf.files.text import PathLike, files_in, read_text

# A file with one of these endings is meant as a locus, so it is an error if it cannot be read.
_ALIGNMENT = re.compile(
    r"(?i).*\.(fa|fas|fst|fsa|fasta|fna|faa|afa|mfa|aln|ali|phy|phylip|nuc|sto|msf|meg|pir)"
)
# These may look like alignments: aligners' logs, and what tree programs make of a locus.
_BY_PRODUCT = re.compile(r"(?i).*(\.(log|err|reduced|(uniqueseq|varsites)\.phy|reduced\.phy)|~)")
_CONCATENATION, _ORTHOGROUPS = "SpeciesTreeAlignment.fa", "Orthogroups.tsv"  # OrthoFinder's


class Folder(NamedTuple):
    """Attributes: paths: Of each locus, in the order of the files' names."""

    paths: dict[str, Path]
    catalogue: Catalogue
    notes: list[str]


def survey_folder(folder: PathLike) -> Folder:
    files = {path.name.removesuffix(".gz"): path for path in files_in(folder)}
    loci = {name: path for name, path in files.items() if _is_locus(name, path)}
    others = [path.name for name, path in files.items() if name not in loci]
    others += sorted(
        f"{p.name}/" for p in Path(folder).iterdir() if p.is_dir() and p.name[0] != "."
    )
    if not loci:
        found = f"holds no alignment, only {listing(others, 3)}" if others else "is empty"
        raise UserError(
            f"{folder}: the folder {found}. Put one alignment in it for each locus, with the "
            "samples' sequences of that locus."
        )
    check_limit(folder, len(loci), MOST_LOCI, "loci")
    paths: dict[str, Path] = {}
    for path in files_in(folder):
        if (name := path.name.removesuffix(".gz")) in loci:
            locus = locus_of(name)
            # Trimmers add their own ending to the whole name of a file.
            if loci.get(locus, path) != path:
                raise given_twice(loci[locus], path)
            if locus in paths:
                raise given_twice(paths[locus], path)
            paths[locus] = path
    note = f"In {Path(folder).name}, these are no loci and were passed over: {listing(others, 5)}."
    return Folder(paths, _catalogue(files), [note] if others else [])


def locus_of(file_name: str) -> str:
    return Path(file_name.removesuffix(".gz")).stem


def given_twice(first: Path, second: Path) -> UserError:
    return UserError(
        f"{first.parent}: {first.name} and {second.name} are of the same locus, which would count "
        "twice. Keep one alignment for each locus in the folder."
    )


def _is_locus(name: str, path: Path) -> bool:
    """HybPiper leaves an empty file for a gene that no sample has."""
    if name == _CONCATENATION or _BY_PRODUCT.fullmatch(name) or not path.stat().st_size:
        return False
    if _ALIGNMENT.fullmatch(name):
        return True
    with suppress(UserError):
        return is_alignment(read_text(path))
    return name.lower().endswith((".nex", ".nexus", ".nxs"))  # reading it will say what is wrong


def _catalogue(files: dict[str, Path]) -> Catalogue:
    if _ORTHOGROUPS in files:
        (_, *species), *rows = (r.split("\t") for r in read_text(files[_ORTHOGROUPS]).split("\n"))
        species_of = {
            (orthogroup, gene): name
            for orthogroup, *cells in rows
            for name, cell in zip(species, cells, strict=False)
            for gene in cell.strip('"').split(", ")
        }
        return Catalogue(species, species_of)
    if _CONCATENATION in files:
        return Catalogue([name for name, _ in read_fasta(read_text(files[_CONCATENATION]))])
    return Catalogue()
