import gzip
import re

import numpy as np
import pandas as pd
import pytest

from phylowf.alignment.alphabet import DNA, PROTEIN
from phylowf.alignment.partitions import read_partitions
from phylowf.alignment.patterns import Patterns
from phylowf.alignment.read import (
    read_alignment,
    read_file,
    read_portable_fasta,
    write_fasta,
    write_portable_fasta,
)
from phylowf.errors import UserError
from phylowf.files import limits
from tests.examples import ODD_NAMES, random_alignment

RECORDS = [("Alpha", "ACGTACGTACGT"), ("Beta", "ACGTACGTAC-T"), ("Gamma", "ACRTACGTACGA")]
FORMATS = {
    "fasta": ">Gamma\nACRTAC\nGTACGA\n\n>Alpha \nacgu acgu acgu\n>Beta\nACGTACGTAC-T",
    "relaxed": "3 12\nAlpha ACGTACGTACGT\nBeta ACGTACGTAC-T\nGamma ACRTACGTACGA\n",
    "wrapped": "3 12\nAlpha     ACGTAC\nGTACGT\nBeta      ACGTAC\nGTAC-T\nGamma     ACRTAC\nGTACGA",
    "interleaved": "3 12\nAlpha ACGTAC\nBeta  ACGTAC\nGamma ACRTAC\n\nGTACGT\nGTAC-T\nGTACGA\n",
    "paml": "3 12\nAlpha\nACGTACGTACGT\nBeta\n..........-.\nGamma\n..R........A\n",
    "nexus": "#NEXUS\nbegin data; dimensions ntax=3 nchar=12; format datatype=dna gap=-; matrix\n"
    "Alpha ACGTACGTACGT [a; comment]\nBeta ACGTACGTAC-T\nGamma AC{AG}TACGTACGA\n;\nend;\n",
    "clustal": "CLUSTAL W (1.83)\n\nAlpha   ACGTACGTACGT\nBeta    ACGTACGTAC-T\n"
    "Gamma   ACRTACGTACGA\n",
    "stockholm": "# STOCKHOLM 1.0\nAlpha ACGTACGTACGT\nBeta ACGTACGTAC.T\nGamma ACRTACGTACGA\n//\n",
    "msf": "!!NA_MULTIPLE_ALIGNMENT\n\n x MSF: 12 Type: N Check: 0 ..\n\n"
    + "".join(f" Name: {name} Len: 12 Check: 0 Weight: 1.0\n" for name, _ in RECORDS)
    + "\n//\n\nAlpha ACGTACGTAC GT\nBeta ACGTACGTAC .T\nGamma ACRTACGTAC GA\n",
    "pir": "".join(f">DL;{name}\n{name} 12 bases\n {text} *\n\n" for name, text in RECORDS),
    "dots for gaps": ">Alpha\nACGTACGTACGT\n>Beta\nACGTACGTAC.T\n>Gamma\nACRTACGTACGA\n",
    "dots for matches": ">Alpha\nACGTACGTACGT\n>Beta\n..........-.\n>Gamma\n..R........A",
    "macse": ">Alpha\nACGTACGTACGT\n>Beta\nACGTACGTAC!T\n>Gamma\nACRTACGTACGA\n",
    "bioedit": ">Alpha\nACGTACGTACGT\n>Beta\nACGTACGTAC~T\n>Gamma\nACRTACGTACGA\n",
    "paml codons": "3 12 GC\nAlpha  ACGTACGTACGT\nBeta  ACGTACGTAC-T\nGamma  ACRTACGTACGA\n",
    "paml genes": "3 12 G\nG 2 3 9\nAlpha  ACGTACGTACGT\nBeta  ACGTACGTAC-T\nGamma  ACRTACGTACGA\n",
    "paml marks": "3 12 G\nG 2\n111222\n222222\nAlpha\nACGTACGTACGT\nBeta\nACGTACGTAC-T\n"
    "Gamma\nACRTACGTACGA\n",
    "mega": "#mega\n!Title x;\n#Alpha ACGTACGTACGT\n#Beta ..........-.\n#Gamma ACRTACGTACGA\n",
}
SAVINGS = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("layout", FORMATS)
def test_every_format_however_it_was_saved(file, layout, saving):
    assert read_alignment(file(SAVINGS[saving](FORMATS[layout]))).records() == RECORDS


def test_files_as_other_programs_distribute_them(data_dir):
    expected = pd.read_csv(data_dir / "dialects/expected.tsv", sep="\t")
    assert len(expected) >= 28
    for row in expected.itertuples():
        path = data_dir / "dialects" / row.file
        if row.format.endswith("partitions"):
            covered = np.concatenate(list(read_partitions(path, row.sites).values()))
            assert len(set(covered)) == row.sites, row.file
        else:
            found = read_alignment(path)
            assert (len(found.taxa), found.site_count) == (row.taxa, row.sites), row.file
            assert row.first_taxon in found.taxa, row.file
            assert found.alphabet is (PROTEIN if row.alphabet == "protein" else DNA), row.file


def test_a_ten_character_name_may_touch_its_sequence(file):
    found = read_alignment(file("2 8\nSalmo gairACGTACGT\nH. SapiensACGTACGA\n"))
    assert found.records() == [("H. Sapiens", "ACGTACGA"), ("Salmo gair", "ACGTACGT")]


def test_names_come_back_unchanged(file, tmp_path):
    found = read_alignment(file("".join(f">{name}\nACGT\n" for name in ODD_NAMES)))
    write_fasta(tmp_path / "again.fasta", found)
    assert read_alignment(tmp_path / "again.fasta").taxa == tuple(sorted(ODD_NAMES))


def test_a_portable_file_reads_back_whole(file, tmp_path):
    found = read_alignment(file(">x@y\nACGT\n>x_y\nACGA\n>no data\n----\n>Aus alba\nTCGA\n"))
    write_portable_fasta(tmp_path / "p.fasta", found)
    assert read_alignment(tmp_path / "p.fasta").taxa[:2] == ("Aus_alba", "x_y")
    assert "no_data" not in (tmp_path / "p.fasta").read_text()
    again = read_portable_fasta(tmp_path / "p.fasta", {"alphabet": "dna"}, found.taxa)
    assert again.records() == found.records()


def test_unknown_states_allow_every_state(file):
    masks = read_alignment(file(">a\nACGT?\n>b\nACGTN\n>c\nacgu-\n")).masks()
    assert masks.tolist() == [[1, 2, 4, 8, 15]] * 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (">a\nACGTA\n>b\nACGT!\n", "sequence 'b', column 5"),
        (">a\nACGT\n>b\nACG\n>c\nACGT\n", "'b' has 3 sites where others have 4"),
        (">a\nACGT\n>a\nACGT\n", "more than one sequence is called 'a'"),
        (">a\nACGT\n", "only 1 sequence"),
        ("", "the file is empty"),
        ("3 4\na ACGT\nb ACGT\n", "the header says 3 sequences of 4 sites"),
        ("2 4\na ACGT\nb ACGT\nc ACGT\n", "the data go on"),
        ("2 4 P\na ACGT\nb ACGT\n5 1 1 2\n", "option P gives site patterns"),
        ("2 4 G\nG 2 1 2\na ACGT\nb ACGT\n", "add up to the 4 sites"),
        ("CLUSTAL W\n", "it ends too soon"),
        ("<html>Not found</html>", "not how FASTA"),
        (">Zürich\nACGT\n>b\nACGT\n".encode("cp1252"), "line 1: this is not UTF-8"),
        (">a\nACGT\n>b\nACGT\n".encode("utf-16"), "not UTF-8"),
        (gzip.compress(b">a\nACGT\n>b\nACGT\n", mtime=0)[:-9], "damaged or cut short"),
        ("6000 4\na ACGT\n", f"more than {limits.MOST_SEQUENCES:,} sequences"),
        ("#NEXUS\nbegin data; dimensions ntax=2 nchar=99999999999;", "phylowf's limit"),
    ],
)
def test_bad_files_are_refused_with_the_cause(file, content, message):
    path = file(content)
    with pytest.raises(UserError, match=re.escape(message)) as caught:
        read_alignment(path)
    assert str(path) in str(caught.value)


def test_a_file_that_unpacks_beyond_the_limit_is_refused(file, monkeypatch):
    monkeypatch.setattr("phylowf.files.text.MOST_BYTES", 1000)
    with pytest.raises(UserError, match="more than 1,000 bytes"):
        read_alignment(file(gzip.compress(b">a\n" + b"A" * 2000)))


def test_pamls_options_give_codon_positions_and_genes(file):
    codons = read_file(file(FORMATS["paml codons"])).layout
    assert codons.positions[2].tolist() == [2, 5, 8, 11]
    for layout in ("paml genes", "paml marks"):
        loci = read_file(file(FORMATS[layout])).layout.loci
        assert [sites.tolist() for sites in loci.values()] == [[0, 1, 2], [*range(3, 12)]]


def test_patterns_give_back_the_columns(random):
    masks = random_alignment(random, 3, 200, "ACGTN").masks()
    patterns = Patterns.of(masks)
    assert (patterns.masks[:, patterns.of_site] == masks).all()
    assert len(patterns.weights) == len({tuple(column) for column in masks.T})
    assert patterns.weights.tolist() == np.bincount(patterns.of_site).tolist()
