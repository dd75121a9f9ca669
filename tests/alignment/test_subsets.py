import re

import numpy as np
import pytest

from phylowf.alignment.frames import frame_warnings, unused_frame
from phylowf.alignment.partitions import nexus_partitions, parse_layout, raxml_partitions
from phylowf.alignment.subsets import Subsets
from phylowf.errors import UserError
from tests.examples import aligned


def listed(subsets):
    return {name: (sites + 1).tolist() for name, sites in subsets.items()}


@pytest.mark.parametrize(
    "text",
    [
        "#nexus\nbegin sets;\n charset a = 1-6\\3 8; [x; y] CHARSET 'ND5/6' = 10 - .;\nend;",
        "DNA\ta\t= 1-6\\3, 8\nDNA; ND5/6=10-12\n",
        "DNA, a = 1-6\\3, 8\nGTR+G, ND5/6=10-12\n",
    ],
)
def test_partition_files(text):
    assert listed(parse_layout(text, 12).loci) == {"a": [1, 4, 8], "ND5/6": [10, 11, 12]}


def test_written_partitions_read_back(random):
    loci = {name: np.flatnonzero(random.random(40) < 0.5) for name in ("a", "b_2")}
    for text in (nexus_partitions(loci), raxml_partitions(loci)):
        assert listed(parse_layout(text, 40).loci) == listed(loci)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("charset g = 1-15;", "genes.nex, locus 'g': the range 1-15 does not lie within"),
        ("charset g = 1-15;", "12 sites"),
        ("charset g = 1-3; charset g = 4-6;", "defined twice"),
        ("DNA, g = 5-2", "the range 5-2"),
        ("gene one", "line 1: cannot read"),
    ],
)
def test_bad_partitions(text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        parse_layout(text, 12, "genes.nex")


@pytest.mark.parametrize(
    ("start", "first", "third"),
    [(1, [1, 4, 7], [3, 6, 9]), (2, [2, 5, 8], [1, 4, 7]), (5, [5, 8], [7])],
)
def test_codon_positions(start, first, third):
    found = listed(Subsets(9, {}, start).main)
    assert (found["pos1"], found["pos3"]) == (first, third)
    assert found["pos12"] == sorted(found["pos1"] + found["pos2"])


def test_a_column_without_data_keeps_its_position():
    alignment = aligned(a="ACGTNCGTA", b="ACGANCGTC")
    assert alignment.at(Subsets(9, {}, 1).sites("pos3")).records() == [("a", "GCA"), ("b", "GCC")]


def test_each_coding_locus_has_its_own_frame():
    loci = {"a": np.arange(4), "rna": np.arange(4, 6), "b": np.arange(6, 10)}
    subsets = Subsets(10, loci, {"a": 1, "b": 2})
    assert listed(subsets.main)["pos1"] == [1, 4, 8]
    assert listed(subsets.locus_positions)["b.pos3"] == [7, 10]
    assert "rna.pos1" not in subsets.locus_positions


def test_a_site_in_a_failing_locus_never_passes():
    subsets = Subsets(6, {"a": np.arange(4), "b": np.arange(3, 6)})
    found = listed(subsets.by_verdict({"a": "pass", "b": "fail"}))
    assert found == {"passing": [1, 2, 3], "failing": [4, 5, 6]}


def test_small_parts_are_pooled():
    loci = {"a": np.arange(10), "b": np.arange(10, 13), "c": np.arange(13, 16)}
    parts = Subsets(16, loci).parts(np.arange(16), "loci", fewest=5)
    assert {name: len(sites) for name, sites in parts.items()} == {"a": 10, "(other)": 6}
    assert list(Subsets(9, {}, 1).parts(np.arange(9), "auto", fewest=4)) == ["all"]


def test_reserved_and_unknown_subsets():
    with pytest.raises(UserError, match="own subset called pos1"):
        Subsets(3, {"pos1": np.arange(3)}).check("genes.nex")
    with pytest.raises(UserError, match="needs `codon_start`"):
        Subsets(3, {}).sites("pos12")


def test_a_frame_full_of_stops_names_the_one_without():
    shifted = aligned(a="TAACTAGCCCCC", b="TAACTAGCCCCC")
    assert "codon_start: 3" in frame_warnings(shifted, Subsets(12, {}, 1), 1)[0]


@pytest.mark.parametrize(
    ("sequence", "codon_start", "expected"),
    [
        ("CTAACTAAC" * 6, None, 1),
        ("GG" + "CTAACTAAC" * 6, None, 3),
        ("CTAACTAAC" * 6, 1, None),
        ("CTAACTAAC" * 2, None, None),
        ("TAAC" * 30, None, None),
        ("GGC" * 30, None, None),
    ],
)
def test_coding_dna_is_known_by_its_one_open_frame(sequence, codon_start, expected):
    subsets = Subsets(len(sequence), {}, codon_start)
    assert unused_frame(aligned(a=sequence, b=sequence), subsets, 1) == expected


def test_the_genetic_code_decides_what_stops():
    alignment, subsets = aligned(a="ATGTGAAAA", b="ATGTGAAAA"), Subsets(9, {}, 1)
    assert "genetic_code: 2" in frame_warnings(alignment, subsets, 1)[0]
    assert frame_warnings(alignment, subsets, 2) == []
