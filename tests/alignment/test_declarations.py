"""What a file declares is obeyed, or the run says that it is not."""

import re

import pytest

from phylowf.alignment.concatenate import read_loci
from phylowf.alignment.notes import subset_notes
from phylowf.alignment.partitions import layout_in_use, parse_layout
from phylowf.alignment.read import read_file
from phylowf.alignment.subsets import Subsets
from phylowf.errors import UserError
from phylowf.treatments.stage import treat
from tests.alignment.test_nexus import nexus, spelled
from tests.examples import aligned

# ATA and AGA are I and R in the standard code, and M and S in invertebrates' mitochondria.
ROW = "ATAAGAATAAGA"
TWICE = aligned(A=ROW, B=ROW, C=ROW)
MATRIX = f"A {ROW}\nB {ROW}\nC {ROW}"
GENES = "charset nuclear = 1-6; charset mito = 7-12;"


def translation(layout, genetic_code=1, codon_start=None):
    subsets = Subsets.of(layout, codon_start)
    return treat(TWICE, subsets, subsets.sites("all"), "aa", genetic_code).alignment.records()[0][1]


@pytest.mark.parametrize(
    ("partitions", "codon_start"),
    [
        ("charset nuclear = CODON, 1-6; charset mito = codon5, 7-12;", None),
        ("charset nuclear = 1-6; charset mito = x.phy:NT2AA5, 7-12;", 1),
        ("CODON1, nuclear = 1-6\nCODON5, mito = 7-12", None),
        (f"{GENES} codeset * c = universal: nuclear, mtDNA.Dros: mito;", 1),
        (f"{GENES} partition p = 2: nuclear, mito; lset applyto=(2) code=invermt;", 1),
    ],
)
def test_each_locus_has_the_code_that_its_file_gives(partitions, codon_start):
    assert translation(parse_layout(partitions, 12), codon_start=codon_start) == "IRMS"


def test_the_setting_gives_each_locus_its_code():
    plain = parse_layout(GENES, 12)
    assert translation(plain, {"mito": 5}, 1) == "IRMS"
    assert translation(plain, 5, 1) == "MSMS"
    with pytest.raises(UserError, match="`genetic_code`: there is no locus 'mitto'"):
        translation(plain, {"mitto": 5}, 1)


def test_where_the_setting_and_the_file_differ_the_run_says_which_holds():
    layout = parse_layout("charset nuclear = 1-6; charset mito = CODON5, 7-12;", 12)
    for code, residues, said in (
        ({"mito": 1}, "IRIR", "overrules the file's code 5 for columns 7-12"),
        (9, "ISMS", "Columns 7-12 have the file's genetic code 5"),
    ):
        assert translation(layout, code, 1) == residues
        assert said in " ".join(subset_notes(TWICE, Subsets.of(layout, 1), code))


def test_an_alignments_own_code_holds_alone_in_a_folder_and_under_partitions(file):
    path = file(nexus(matrix=MATRIX, after="codeset * c = mtDNA.Dros: 7-12;"), "loci/2.nex")
    own = read_file(path).layout
    assert translation(layout_in_use(own, file(GENES, "p.nex")), codon_start=1) == "IRMS"
    file(">A\nATA\n>B\nATA\n>C\nATA\n", "loci/1.fa")
    assert spelled(read_loci(path.parent).layout.codes) == {5: "10-15"}


def test_megas_genes_frames_and_code(file):
    rows = "#a {0}\n#b {0}\n".format
    layout = read_file(
        file(
            "#mega\n!Title x;\n!Format DataType=DNA CodeTable=Vertebrate_Mitochondrial;\n"
            f"!Gene=nd1 Property=Coding CodonStart=2;\n{rows('CATA AGA')}"
            f"!Gene=rrnS Property=Noncoding;\n{rows('ACGT')}"
        )
    ).layout
    assert spelled(layout.loci) == {"nd1": "1-7", "rrnS": "8-11"}
    assert Subsets.of(layout).positions.tolist() == [3, 1, 2, 3, 1, 2, 3, 0, 0, 0, 0]
    assert list(layout.codes) == [2]


@pytest.mark.parametrize(
    ("commands", "said"),
    [
        ("outgroup A;", "an outgroup"),
        ("constraint ab = A B; prset topologypr=constraints(ab);", "constraints"),
        ("calibrate A = fixed(10);", "dates or calibrations"),
        ("lset nst=6 rates=gamma;", "substitution models"),
        ("typeset * t = ord: 1-6;", "costs of change"),
        ("options gapmode=newstate;", "GAPMODE"),
        ("tree t = (A,B,C);", "trees"),
        ("codeset * c = martian: all;", "the genetic code 'martian'"),
        ("charpartition m = TIM2+I: nuclear, JC: mito;", "(TIM2+I, JC) are not used"),
    ],
)
def test_what_is_not_obeyed_is_said(file, commands, said):
    reading = read_file(file(nexus(after=GENES + commands)))
    assert said in " ".join(reading.notes + reading.layout.notes)
    assert said in " ".join(parse_layout(GENES + commands, 12).notes)


def test_what_changes_nothing_is_not_said(file):
    reading = read_file(file(nexus(after=f"{GENES} typeset * t = unord: 1-12; mcmc ngen=10;")))
    assert reading.notes + reading.layout.notes == ()
    assert parse_layout("DNA, a = 1-6\nDNA, b = 7-12", 12).notes == ()


def test_a_partition_file_cannot_delete_taxa_and_says_so():
    assert "taxa to delete" in parse_layout(f"{GENES} delete A;", 12).notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("DNA, a = 1-6\nBIN, b = 7-12", "BIN is for characters that are neither"),
        ("charset a = CODON7, 1-12;", "no genetic code 7"),
        ("charset a = 1-6; charset a = 1-7;", "defined twice, with different members"),
    ],
)
def test_what_cannot_be_meant_is_refused(text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        parse_layout(text, 12)


def test_two_blocks_may_define_one_set_if_they_agree():
    again = "charset Nuclear = 1-3 4-6; charset mito = 7-.; partition p = 2: Nuclear, mito;"
    for blocks in (GENES + again, f"begin sets; {GENES} end; begin mrbayes; {again} end;"):
        layout = parse_layout(blocks, 12)
        assert (spelled(layout.loci), layout.sets) == ({"nuclear": "1-6", "mito": "7-12"}, {})
