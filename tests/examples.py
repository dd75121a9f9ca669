"""Small inputs that several tests use."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.read import read_alignment
from phylowf.alignment.subsets import Subsets
from phylowf.studies.sequences import numbered_taxa
from phylowf.tree.enumeration import random_topology
from phylowf.tree.tree import Tree

ROOT = Path(__file__).parents[1]
ODD_NAMES = ("d'Or/1", "x@y", "x_y", "Zürich", "Homo sapiens", "NA", "010", "<b>x</b>", "<script>")


def aligned(**sequences):
    return Alignment.from_records(sequences.items())


def shipped(name):
    return read_alignment(ROOT / f"resources/{name}.fasta")


def first_two_positions(alignment):
    return alignment.at(Subsets(alignment.site_count, {}, 1).sites("pos12"))


def random_alignment(random, taxa, sites, symbols="ACGT", alphabet=None):
    rows = ["".join(random.choice([*symbols], sites)) for _ in range(taxa)]
    if alphabet is not None and len(alphabet.states) not in (4, 20):  # no file is read as these
        cells = np.array([[*row.encode()] for row in rows], np.uint8)
        return Alignment(numbered_taxa(taxa), cells, alphabet)
    return Alignment.from_records(zip(numbered_taxa(taxa), rows, strict=True), alphabet=alphabet)


def with_polytomies(taxa, random):
    return Tree.from_splits(
        taxa, [s for s in sorted(random_topology(taxa, random).splits) if random.random() < 0.5]
    )


def columns_of(alignment):
    return ["".join(map(chr, column)) for column in alignment.symbols.T]


def related_sequences(random, taxa, sites, change=0.08, states="ACGT"):
    """Each draws a share `change` of one ancestor's sites anew."""
    ancestor, drawn = random.choice([*states], sites), random.choice([*states], (taxa, sites))
    rows = np.where(random.random((taxa, sites)) < change, drawn, ancestor)
    return Alignment.from_records(zip(numbered_taxa(taxa), map("".join, rows), strict=True))


def reverse_complemented(alignment, row, sites=slice(None)):
    symbols = alignment.symbols.copy()
    complement = symbols[row, sites].tobytes().translate(bytes.maketrans(b"ACGT", b"TGCA"))
    symbols[row, sites] = np.frombuffer(complement[::-1], np.uint8)
    return replace(alignment, symbols=symbols)
