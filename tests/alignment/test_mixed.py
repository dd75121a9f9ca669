"""Datasets with DNA and protein loci."""

import re
from dataclasses import replace

import numpy as np
import pytest

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, MIXED, PROTEIN
from phylowf.alignment.concatenate import read_loci
from phylowf.alignment.partitions import layout_in_use, nexus_partitions, raxml_partitions
from phylowf.alignment.read import (
    alphabet_to_json,
    read_file,
    read_portable_fasta,
    read_result_fasta,
    write_fasta,
    write_portable_fasta,
)
from phylowf.alignment.subsets import Subsets
from phylowf.distance.measures import distances
from phylowf.errors import UserError
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.costs import cost_matrix
from phylowf.parsimony.sankoff import Sankoff
from phylowf.symmetry.stage import symmetry_tables
from phylowf.symmetry.subsets import PairTests
from phylowf.treatments.stage import treat
from phylowf.tree.enumeration import random_topology
from phylowf.workflow.shape import shape_of
from tests.examples import related_sequences
from tests.runs import run


@pytest.fixture
def mixed():
    """Three columns of DNA, in which N is unknown, and three of protein."""
    records = [("a b", "ACGACN"), ("c", "ACTALN"), ("d", "NNN---"), ("e", "---NNN")]
    as_protein = Alignment.from_records(records, alphabet=PROTEIN)
    return as_protein.with_alphabets(np.arange(6) >= 3)


def test_each_column_keeps_its_alphabet(mixed):
    (dna_columns, dna), (protein_columns, protein) = mixed.at(np.array([4, 0, 5])).by_alphabet()
    assert (dna_columns.tolist(), protein_columns.tolist()) == ([1], [0, 2])
    assert (dna.alphabet, protein.alphabet, mixed.alphabet) == (DNA, PROTEIN, MIXED)
    assert protein.records()[1] == ("c", "LN")
    assert mixed.without_empty_rows().taxa == ("a b", "c", "e")
    assert mixed.without(["c"]).at(np.arange(3)).alphabet is DNA
    shape = shape_of(mixed)
    assert (shape.alphabet, shape.taxa, shape.patterns, shape.absent) == ("mixed", 3, 6, ["d"])


def test_the_files_between_jobs_keep_the_alphabets(mixed, tmp_path):
    write_fasta(tmp_path / "a", mixed)
    write_portable_fasta(tmp_path / "b", mixed)
    described = alphabet_to_json(mixed)
    for found in (
        read_result_fasta(tmp_path / "a", described),
        read_portable_fasta(tmp_path / "b", described, mixed.taxa),
    ):
        assert found.taxa == mixed.taxa
        assert (found.masks() == mixed.masks()).all()


RESIDUES = PROTEIN.states


def joined(*pieces):
    rows = zip(*(piece.records() for piece in pieces), strict=True)
    return [(own[0][0], "".join(sequence for _, sequence in own)) for own in rows]


def as_fasta(records):
    return "".join(f">{name}\n{sequence}\n" for name, sequence in records)


@pytest.fixture
def loci(random):
    """Protein comes first, so that nothing can take the DNA to start at column 1."""
    return related_sequences(random, 6, 100, 0.3, RESIDUES), related_sequences(random, 6, 240, 0.3)


@pytest.fixture
def both(loci, file):
    partitions = file("WAG, p = 1-100\nDNA, d = 101-340\n", "loci.txt")
    reading = read_file(file(as_fasta(joined(*loci))), partitions=partitions)
    return reading.alignment, layout_in_use(reading.layout, partitions)


@pytest.mark.parametrize(
    "partitions",
    [
        "PROTGAMMAJTT, p = 1-100\nGTR{1/2/1/1/2/1}+FU{0.1/0.2/0.3/0.4}, d = 101-340",
        "charset p = AA, 1-100; charset d = DNA, 101-340;",
        "charset p = 1-100; charset d = 101-340; charpartition m = LG+G: p, HKY: d;",
        "charset p = 1-100; charset d = 101-340;",
        "AUTO, p = 1-100\nAUTO, d = 101-340",
        "DNA, d = 101-340",
    ],
)
def test_each_locus_of_a_matrix_is_read_in_its_own_alphabet(loci, file, partitions):
    rna = [(name, row[:100] + row[100:].replace("T", "u")) for name, row in joined(*loci)]
    found = read_file(file(as_fasta(rna)), partitions=file(partitions, "p.txt")).alignment
    assert found.is_protein.tolist() == [True] * 100 + [False] * 240
    assert found.records() == joined(*loci)


def test_mrbayes_mixed_matrix_and_a_folder_give_the_same(loci, file, both):
    matrix = "\n".join(map(" ".join, joined(*loci)))
    nexus = (
        "#NEXUS\nbegin data; dimensions ntax=6 nchar=340;\n"
        f"format datatype=mixed(Protein:1-100,DNA:101-200,dna:201-340);\nmatrix\n{matrix};\nend;"
    )
    file(as_fasta(loci[0].records()), "loci/a.faa")
    folder = file(as_fasta(loci[1].records()), "loci/b.fna").parent
    for reading in (read_file(file(nexus, "m.nex")), read_loci(folder)):
        assert (reading.alignment.masks() == both[0].masks()).all()
        assert Subsets.of(reading.layout, 1).sites("pos1")[:2].tolist() == [100, 103]


def test_dna_among_protein_needs_its_bounds(loci, file):
    path = file(as_fasta(joined(*loci)))
    with pytest.raises(UserError, match=r"columns (9\d|10[01]) to about 340 look like DNA"):
        read_file(path)
    assert read_file(path, PROTEIN).alignment.alphabet is PROTEIN


def test_a_data_type_that_the_letters_refute_is_overruled_and_said(loci, file):
    reading = read_file(file(as_fasta(loci[0].records())), partitions=file("DNA, p = 1-100", "p"))
    assert reading.alignment.alphabet is PROTEIN
    assert "1-100 are declared as DNA, but were read as protein" in reading.notes[0]


def test_a_model_settles_a_locus_that_could_be_either(loci, file):
    path = file(as_fasta((name, row + "GAGAGS") for name, row in loci[1].records()))
    for model, alphabet in (("LG", MIXED), ("DNA", DNA)):
        partitions = file(f"DNA, d = 1-240\n{model}, silk = 241-246", "p.txt")
        assert read_file(path, partitions=partitions).alignment.alphabet is alphabet


@pytest.mark.parametrize(
    "motif",
    [
        "GGAGAGAAAAAGGAGQGGYGGLGSQGAGRGGLGG",
        "CCGCGGGCCQCCSAGGCGGCCGCCPGCCGGCRCC",
        "GAGAGSGAGAGYGAGVGAGT",
    ],
)
def test_protein_that_is_rich_in_the_letters_of_bases(motif):
    rows = [motif * 4, motif * 3 + motif[::-1], "A" + (motif * 4)[1:]]
    assert Alignment.from_records(zip("abc", rows, strict=True)).alphabet is PROTEIN


def test_one_damaged_sequence_does_not_make_protein_of_dna(loci):
    (name, row), *others = loci[1].records()
    with pytest.raises(UserError, match=r"column 1: 'P' is not a nucleotide.*alphabet: protein"):
        Alignment.from_records([(name, "PARTIALSEQ" + row[10:]), *others])


def test_the_symmetry_tests_of_both_alphabets_add_up(loci, both):
    tables = symmetry_tables(both[0], Subsets.of(both[1]))
    pairs = {name: own.reset_index() for name, own in tables.pairs.groupby("subset")}
    alone = [PairTests.of(locus).pairs() for locus in loci]
    for column in ("bowker", "bowker_df", "stuart", "stuart_df"):
        assert pairs["all"][column].tolist() == pytest.approx(sum(own[column] for own in alone))
        assert pairs["dna"][column].tolist() == alone[1][column].tolist()
    taxa = tables.taxa.query("subset == 'all'")
    assert taxa["c"].tolist() == pytest.approx(loci[1].state_counts()[:, 1] / 240)
    assert taxa["C"].tolist() == pytest.approx(loci[0].state_counts()[:, 1] / 100)


def test_an_outlying_taxon_is_described_in_the_alphabet_that_shows_it(both):
    symbols = both[0].symbols.copy()
    symbols[0, 100:][np.isin(symbols[0, 100:], list(b"AT"))] = ord("G")
    symbols[1, :100] = ord("-")
    taxa = PairTests.of(replace(both[0], symbols=symbols)).taxa()
    assert taxa["direction"].tolist() == ["more G in DNA", *[""] * 5]


def test_distances_and_parsimony_take_both_alphabets(loci, both, random):
    found = distances(both[0], ["jc"])["jc"].values
    protein, dna = (distances(locus, ["jc"])["jc"].values for locus in loci)
    assert found == pytest.approx((100 * protein + 240 * dna) / 340)

    tree, costs = random_topology(both[0].taxa, random), {"transition": 2, "transversion": 5}
    characters = Characters.of(both[0])
    protein, dna = (Characters.of(locus) for locus in loci)
    steps = Sankoff.unweighted(protein).length(tree)
    assert Sankoff.unweighted(characters).length(tree) == steps + Sankoff.unweighted(dna).length(
        tree
    )
    weighted = (
        Sankoff(own, cost_matrix(costs, own.states)).length(tree) for own in (characters, dna)
    )
    assert next(weighted) == steps + next(weighted)


def test_treatments_for_dna_leave_the_protein(loci, file):
    rows = [(name, row + "ATGAAATGGTTT") for name, row in loci[0].records()]
    partitions = file("charset p = AA, 1-100; charset d = CODON, 101-112;", "p.nex")
    reading = read_file(file(as_fasta(rows)), partitions=partitions)
    subsets = Subsets.of(layout_in_use(reading.layout, partitions))
    first = rows[0][1][:100]
    for treatment, ending, alphabet in (
        ("aa", "MKWF", PROTEIN),
        ("ry", "RYRRRRYRRYYY", MIXED),
        ("ry3", "ATRAARTGRTTY", MIXED),
    ):
        treated = treat(reading.alignment, subsets, subsets.sites("all"), treatment).alignment
        assert (treated.records()[0][1], treated.alphabet) == (first + ending, alphabet)


def test_iqtree_reads_the_exported_loci_in_their_alphabets(both, installed, tmp_path):
    write_portable_fasta(tmp_path / "a.fasta", both[0])
    for write in (nexus_partitions, raxml_partitions):
        (tmp_path / "loci").write_text(write(both[1].loci, {"p"}))
        options = "-T", 1, "--symtest-only", "--redo"
        output = run(tmp_path, installed("iqtree2"), "-s", "a.fasta", "-p", "loci", *options)
        assert re.findall(r"(?m)^\d\t(\w+)\t6\t(\d+)", output) == [("AA", "100"), ("DNA", "240")]


@pytest.mark.parametrize("letters", ["AT", "RY"])
def test_a_long_locus_of_two_bases_is_dna_beside_protein(loci, file, random, letters):
    path = file(as_fasta(joined(loci[0], related_sequences(random, 6, 120, 0.3, letters))))
    partitions = file("charset p = 1-100; charset third = 101-220;", "p.nex")
    assert read_file(path, partitions=partitions).alignment.is_protein.sum() == 100
