"""Problems with known answers, drawn from real matrices whose clades are accepted."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from benchmarks.measure import data
from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA
from phylowf.alignment.layout import Loci
from phylowf.alignment.read import read_alignment
from phylowf.alignment.subsets import Subsets
from phylowf.files.text import read_json, read_text
from phylowf.likelihood.data import Data
from phylowf.likelihood.division import divide
from phylowf.seeds import generator
from phylowf.tables import read_table
from phylowf.tree.constraints import are_compatible, named_split

DNA_MATRICES = (
    "colugo", "drosophila", "gnetales", "hedgehogs", "land_plants", "mammals_1", "mammals_2",
    "microsporidia_rrna", "otophysi", "ratites", "strepsiptera", "vertebrates_1", "vertebrates_2",
)  # fmt: skip
PROTEIN_MATRICES = (
    "animals", "arachnids", "charophytes", "fungi", "insects", "myzostomids", "plastids",
    "spirurina",
)  # fmt: skip
# The sets on which the usual model is known to err, with their outgroups. They shaped the models.
OLDER_SETS = {
    "opossum_gruber2007": "Glironia_venusta",
    "symbiont_dna_husnik2011": "Pseudomonas_aeruginosa",
    "symbiont_protein_husnik2011": "Pseudomonas_aeruginosa",
    "mito8": "Allomyces_macrogynus",
    "mito20": "Limulus_polyphemus",
    "mito27": "Allomyces_macrogynus",
    "microsporidia_brinkmann2005": "Pyrococcus",
    "nematode_lartillot2007": "Schizosacc",
}
# Matrices that share a study or many sequences count as one source.
_SHARED_SOURCE = {"colugo": "hedgehogs", "gnetales": "land_plants", "mammals_2": "mammals_1"}
_SHARED_SOURCE |= {"symbiont_protein_husnik2011": "symbiont_dna_husnik2011"}
_SHARED_SOURCE |= {"mito8": "mito20", "mito27": "mito20"}

# The taxa and sites of each matrix's draws. A tier takes the first so many.
_ALL = 1_000_000
_DNA_SIZES = (
    (12, 1000), (10, 3000), (16, 1500), (9, 6000), (14, 2000), (12, 4000), (18, 1000), (10, _ALL),
    (11, 1500), (20, 2000), (13, 3000), (12, 8000), (8, 2000), (30, 1500), (24, 3000), (14, _ALL),
    (16, 6000), (28, 4000),
)  # fmt: skip
_PROTEIN_SIZES = (
    (12, 1000), (9, 1500), (10, 1000), (14, 1200), (8, 4000), (10, 2500), (20, 1000), (9, _ALL),
    (30, 1500), (16, 5000),
)  # fmt: skip
# How many draws of each DNA and each protein matrix, and whether the whole matrices join them.
TIERS = {"quick": (5, 2, False), "medium": (12, 6, False), "full": (18, 10, True)}
_LEAST_OCCUPANCY = 0.2  # of a draw's sites, for a taxon to be drawn


@dataclass(frozen=True, eq=False)
class Problem:
    """An alignment as a user would give it, with the clades that are known to be true."""

    name: str
    source: str
    alignment: Alignment
    outgroup: list[str]
    accepted: list[list[str]]
    loci: Loci
    codon_start: int | None = None

    @property
    def subsets(self) -> Subsets:
        return Subsets(self.alignment.site_count, self.loci, self.codon_start)

    @cached_property
    def data(self) -> Data:
        """As the stage fits it with default settings. All splits are of its taxa."""
        sites = np.arange(self.alignment.site_count)
        division = divide(self.alignment, self.subsets, sites, "auto")
        return Data.of(
            self.alignment, division.parts, self.outgroup, division.strata, division.framed
        ).canonical

    def split(self, names: list[str]) -> int:
        return named_split(names, self.data.taxa)

    def truth(self, split: int) -> bool | None:
        """True for an accepted split, False for one that conflicts with those, or else None."""
        accepted = [self.split(names) for names in self.accepted]
        if split in accepted:
            return True
        return None if all(are_compatible(split, other) for other in accepted) else False


def problem_names(tier: str) -> Iterator[str]:
    """Such as `ratites.3` for a draw and `ratites.whole`, the cheapest first."""
    dna_draws, protein_draws, has_whole = TIERS[tier]
    for number in range(dna_draws):
        yield from (f"{matrix}.{number}" for matrix in DNA_MATRICES)
        yield from (f"{matrix}.{number}" for matrix in PROTEIN_MATRICES if number < protein_draws)
    if has_whole:
        yield from (f"{matrix}.whole" for matrix in (*DNA_MATRICES, *PROTEIN_MATRICES))


def older_names(tier: str) -> Iterator[str]:
    """Draws of the older sets, which have long alignments and strongly supported errors."""
    for number in range({"quick": 0, "medium": 12, "full": 18}[tier]):
        yield from (f"{name}.{number}" for name in list(OLDER_SETS)[:2] if number % 2)
        yield from (f"{name}.{number // 2}" for name in list(OLDER_SETS)[2:] if number in (0, 10))


def problem_named(name: str) -> Problem:
    matrix, number = name.split(".")
    whole = _whole(matrix)
    if number == "whole":
        return whole
    taxa, sites = (_DNA_SIZES if whole.alignment.alphabet is DNA else _PROTEIN_SIZES)[int(number)]
    random = generator(1, "corpus", name)
    columns, loci = _drawn_columns(whole, sites, random)
    part = whole.alignment.at(columns)
    occupancy = (part.masks() != part.alphabet.any_state).mean(axis=1)
    usable = [n for n, share in zip(part.taxa, occupancy, strict=True) if share >= _LEAST_OCCUPANCY]
    outgroup = [taxon for taxon in whole.outgroup if taxon in usable]
    others = random.permutation([taxon for taxon in usable if taxon not in outgroup])
    kept = {*outgroup, *others[: taxa - len(outgroup)]}
    alignment = part.without([taxon for taxon in part.taxa if taxon not in kept])
    return Problem(name, whole.source, alignment, outgroup, whole.accepted, loci, whole.codon_start)


@cache
def _whole(matrix: str) -> Problem:
    folder = data(matrix, "") if matrix in OLDER_SETS else data("corpus", matrix)
    is_older, groups = matrix in OLDER_SETS, read_table(folder / "groups.tsv")
    settings = {"outgroup": OLDER_SETS[matrix]} if is_older else read_json(folder / "settings.json")
    accepted = [taxa.split(",") for taxa in groups.query("verdict != 'artefact'")["taxa"]]
    loci = {}
    if (folder / "partitions.txt").exists():
        for line in read_text(folder / "partitions.txt").strip().splitlines():
            name, span = line.split(",", 1)[1].split("=")
            first, last = map(int, span.split("-"))
            loci[name.strip()] = np.arange(first - 1, last)
    return Problem(
        f"{matrix}.whole",
        _SHARED_SOURCE.get(matrix, matrix),
        read_alignment(folder / "alignment.fasta"),
        [settings["outgroup"]],
        accepted,
        loci,
        settings.get("codon_start"),
    )


def _drawn_columns(
    whole: Problem, sites: int, random: np.random.Generator
) -> tuple[np.ndarray, Loci]:
    """Whole loci until there are so many sites, or else a run of columns that keeps the frame."""
    if not whole.loci:
        sites = min(sites, whole.alignment.site_count)
        first = 3 * random.integers((whole.alignment.site_count - sites) // 3 + 1)
        return np.arange(first, first + sites), {}
    names = random.permutation(list(whole.loci))
    count = np.searchsorted(np.cumsum([len(whole.loci[name]) for name in names]), sites) + 1
    chosen = {name: at for name, at in whole.loci.items() if name in names[:count]}
    columns = np.concatenate(list(chosen.values()))
    return columns, {name: np.searchsorted(columns, at) for name, at in chosen.items()}
