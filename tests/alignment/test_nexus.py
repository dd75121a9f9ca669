import re

import pytest

from phylowf.alignment.layout import Layout, ranges_text
from phylowf.alignment.partitions import layout_in_use, parse_layout
from phylowf.alignment.read import read_alignment, read_file
from phylowf.alignment.subsets import Subsets
from phylowf.errors import UserError

ROWS = {"A": "ACGTACGTACGT", "B": "ACGTACGAAC--", "C": "?CRTTCGTACTT"}
PLAIN = "A ACGTACGTACGT\nB ACGTACGAAC--\nC ?CRTTCGTACTT"


def nexus(form="datatype=dna gap=- missing=?", matrix=PLAIN, before="", after=""):
    return (
        f"#NEXUS\nbegin data;\ndimensions ntax=3 nchar=12;\nformat {form};\n{before}\n"
        f"matrix\n{matrix}\n;\nend;\n{after}\n"
    )


def spelled(named):
    return {name: ranges_text(columns) for name, columns in named.items()}


MATRICES = {
    "a dot for a gap": nexus("datatype=dna gap=.", PLAIN.replace("-", ".")),
    "other symbols": nexus(
        "datatype=DNA missing = 0 gap=~", PLAIN.replace("-", "~").replace("?", "0")
    ),
    "a letter for missing": nexus("datatype=dna missing=n", PLAIN.replace("?", "N")),
    "equate": nexus('datatype=dna equate="Z={A G} 4=T"', PLAIN.replace("RT", "z4")),
    "a set of states": nexus(matrix=PLAIN.replace("R", "(A, G)")),
    "matches": nexus("datatype=dna matchchar=_", "A ACGTACGTACGT\nB _______A__--\nC ?_R_T_____T_"),
    "undeclared matches": nexus(matrix="A ACGTACGTACGT\nB .......A..--\nC ?.R.T.....T."),
    "mixed": nexus("datatype=mixed(dna:1-6, RNA:7-12) interleave=no"),
    "u in dna": nexus(matrix=PLAIN.replace("T", "u")),
    "wrapped": nexus(
        matrix="A\nACG TAC\nGTACGT B ACGTAC[a [nested] note; 'x]GAAC-- 'C' ?CRTTCGTACTT"
    ),
    "interleaved": nexus(
        "interleave datatype=dna", "A ACGTAC\nB ACGTAC\nC ?CRTTC\n\na GTACGT\nB GAAC--\nC GTACTT"
    ),
    "no labels": nexus("datatype=dna nolabels", "\n".join(ROWS.values()), "taxlabels A B C;"),
    "numbered rows": nexus(
        matrix="2 ACGTACGAAC--\n1 ACGTACGTACGT\n3 ?CRTTCGTACTT", before="taxlabels A B C;"
    ),
    "transposed": nexus(
        "datatype=dna transpose",
        "\n".join(f"s{n} {''.join(c)}" for n, c in enumerate(zip(*ROWS.values(), strict=True))),
        "taxlabels A B C;",
    ),
}
EXCLUSIONS = [
    "begin assumptions; EXSET * UNTITLED = 1-6; end;",
    "begin assumptions; exset * x (CHARACTERS = 'a (b)' VECTOR) = 111111000000; end;",
    "begin assumptions; exset * x = 7-9; exset * y = 1-6; exset z = 12; end;",
    "begin sets; charset Bad = 1-6; end; begin mrbayes; exclude bad; mcmc; end;",
    "begin mrbayes; exclude all; include 7-.; end;",
    "begin paup; exc 9; exclude 1 - 6 /only; end;",
    "begin paup; include 7-12 / only; end;",
    "begin assumptions; exset x = 1-6; end; begin paup; assume exset=x; end;",
    "begin assumptions; wtset * w = 0: 1-6, 1: 7-12; end;",
    "begin sets; charset unused = 1-99; end; begin paup; exclude 1-6; end;",
]
SETS = [
    "begin mrbayes;\n charset a = 1-6;\n charset b = 7-12;\nend;",
    "#nexus\nbegin sets; charpartition genes = a:1-6, b:remainder; end;",
    "charset a = 1-6; charset b = REMAINDER;",
    "charset a = 1-6; charset b = 7-.; charset third = 3-12\\3; charpartition p = 1:a, 2:B;",
    "charset a = 1-6; charset b = 7-12; charset both = a b; charset all = 1-12;",
    "charset x = 1-12; charpartition p = x:x; charpartition * q = a:1-6, b:7-12;",
    "charset a = 1-6; charset b = 7-12; partition p = 1: 1-.; partition q = 2: a, b;"
    "set autoclose=yes partition=q;",
    "charset a = 1-6;\n taxset x = Darwin's_finch;\n charset b = 7-12;",
    "charset * a (CHARACTERS = 'Character Matrix') = 1 -  6; charset b (vector) = 000000111111;",
    "charset a = four.fasta: 1-6; charset b = four.fasta:DNA, 7-12;",
    "charset a = 1-6; charset b = 7-12; charpartition m = HKY{2.1}+F{0.3,0.2,0.2,0.3}: a{1.2},"
    "GTR+G4{0.5}: b{0.8};",
    "[from a paper] charpartition p (vector) = a a a a a a b b b b b b;",
]


@pytest.mark.parametrize("form", MATRICES)
def test_symbols_mean_what_is_declared(file, form):
    assert dict(read_alignment(file(MATRICES[form])).records()) == ROWS


def test_names_may_differ_in_case_alone(file):
    assert read_alignment(file(nexus(matrix=PLAIN.replace("B ", "a ")))).taxa == ("A", "C", "a")


def test_rare_amino_acids_are_ambiguous(file):
    found = read_alignment(file(nexus("datatype=protein", PLAIN.replace("C--", "JUO"))))
    assert [int(mask).bit_count() for mask in found.masks()[1, -3:]] == [2, 20, 20]


@pytest.mark.parametrize(
    "text", [*(nexus(after=commands) for commands in EXCLUSIONS), nexus(before="eliminate 1-6;")]
)
def test_excluded_sites_are_left_out_and_said(file, text):
    reading = read_file(file(text, "x.nex"))
    assert dict(reading.alignment.records()) == {name: row[6:] for name, row in ROWS.items()}
    assert reading.notes == ("x.nex excludes 6 of its 12 sites (1-6), so they are left out.",)


def test_commands_are_obeyed_in_order(file):
    """MrBayes 3.2.7's `charstat` lists the same sites."""
    commands = "charset two = 2-.\\3; exclude two; exclude 1 - 4 12; include 3;"
    layout = read_file(file(nexus(after=f"begin mrbayes; {commands} end;"))).layout
    assert (layout.kept + 1).tolist() == [3, 6, 7, 9, 10]


def test_deleted_taxa_are_left_out_and_said(file):
    commands = "begin paup; taxset x = A-B; delete x; undelete 1; end;"
    reading = read_file(file(nexus(after=commands)))
    assert (reading.alignment.taxa, reading.deleted) == (("A", "C"), ("B",))
    assert "deletes 'B'" in reading.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (nexus(after="begin paup; exclude gapped; end;"), "EXCLUDE: 'gapped' is no site or set"),
        (nexus(after="begin paup; delete Z; end;"), "DELETE: 'Z' is no taxon or set"),
        (nexus(after="wtset * w = 2: 1-6;"), "cannot obey the weight '2'"),
        (nexus(after="begin paup; exclude 1; hsearch; include all; end;"), "more than one dataset"),
        (nexus(after="exset * x = all;"), "excludes every site"),
        (nexus(after="taxset x = A\nexset * y = 1;"), "line 12: the command TAXSET runs on"),
        (nexus(after="[ exset * y = 1;"), "line 12: the [ is never closed"),
        (nexus("datatype=mixed(dna:1-6,standard:7-12)"), "needs DNA, RNA or protein"),
        (nexus("datatype=dna gap=. matchchar=."), "MATCHCHAR is also"),
        (nexus(matrix=PLAIN.replace("CGT\n", "CG.\n")), "Declare it with GAP="),
        (nexus(matrix=PLAIN.replace("-", ".")), "may stand for a gap, or for the first"),
        (nexus(matrix=PLAIN[:-1]), "but 'C' has 11"),
        (nexus() + nexus()[6:], "exactly one DATA or CHARACTERS block"),
    ],
)
def test_what_cannot_be_obeyed_is_refused(file, text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read_file(file(text))


@pytest.mark.parametrize("commands", SETS)
def test_sets_give_the_same_loci_in_either_file(file, commands):
    own = read_file(file(nexus(after=commands.removeprefix("#nexus")))).layout
    for layout in (parse_layout(commands, 12), layout_in_use(own, None)):
        assert spelled(layout.loci) == {"a": "1-6", "b": "7-12"}


@pytest.mark.parametrize(
    "commands",
    [
        "begin codons; codonposset * p = N: 1, 1: 2-.\\3, 2: 3-.\\3, 3: 4-.\\3; end;",
        "codonposset p (vector) = N12312312312;",
        "charset pos1 = 2-.\\3; charset pos2 = 3-.\\3; charset pos3 = 4-.\\3;",
        "charset 1stpos = 2-.\\3; charset 2ndpos = 3-.\\3; charset 3rdpos = 4-.\\3;",
    ],
)
def test_declared_codon_positions(commands):
    subsets = Subsets.of(parse_layout(commands, 12))
    subsets.check("x.nex")
    assert subsets.positions.tolist() == [0, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2]
    assert subsets.sites("pos3").tolist() == [3, 6, 9]
    assert Subsets.of(subsets.layout, codon_start=1).sites("pos3").tolist() == [2, 5, 8, 11]


def test_a_set_that_is_no_locus_can_be_analysed_and_spoils_no_other():
    subsets = Subsets.of(parse_layout(SETS[3], 12))
    assert subsets.sites("third").tolist() == [2, 5, 8, 11]
    assert subsets.sites("passing", {"a": "pass", "b": "fail"}).tolist() == [*range(6)]


def test_loci_and_frames_count_the_excluded_columns(file):
    own = read_file(file(nexus(after="exset * x = 2 5-8;"))).layout
    saved = Layout.from_json(own.to_json())
    layout = layout_in_use(saved, file("DNA, a = 1-4\nDNA, b = 5-8\nDNA, c = 9-12", "p.txt"))
    subsets = Subsets.of(layout, codon_start=1)
    assert spelled(subsets.loci) == {"a": "1-3", "c": "4-7"}
    assert subsets.positions.tolist() == [1, 3, 1, 3, 1, 2, 3]
    with pytest.raises(UserError, match=re.escape("excludes sites (12)")):
        layout_in_use(own, file("charset a = 1-4; exset * x = 2 12;", "p.nex"))


def test_an_alignments_broken_sets_matter_only_if_they_are_used(file):
    own = read_file(file(nexus(after="charset a = 1-15;"))).layout
    assert spelled(layout_in_use(own, file("DNA, g = 1-9", "p.txt")).loci) == {"g": "1-9"}
    with pytest.raises(UserError, match="locus 'a': the range 1-15"):
        layout_in_use(own, None)


def test_an_alignments_overlapping_sets_are_no_loci(file):
    own = read_file(file(nexus(after="charset a = 1-8; charset b = 5-12;"))).layout
    layout = layout_in_use(own, None)
    assert not layout.loci
    assert "'a' and 'b' overlap" in layout.notes[0]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("DNA, g = 1-1,200", 300, "may be 1200, or 1 and 200"),
        ("DNA, g = 1-2,400", 3000, "may be 2400, or 2 and 400"),
        ("charset a = x.fa: 1-6; charset b = y.fa: 1-6;", 12, "in different files"),
        ("charset a = 1-4; title 'x;\ncharset b = 5-8; title y';", 12, "runs on into"),
    ],
)
def test_partitions_with_two_readings_are_refused(text, columns, message):
    with pytest.raises(UserError, match=re.escape(message)):
        parse_layout(text, columns)


def test_a_comma_between_ranges_is_no_thousands_separator():
    assert spelled(parse_layout("DNA, g = 1-100,200-300", 3000).loci) == {"g": "1-100 200-300"}


@pytest.mark.parametrize(
    ("path", "loci", "third_positions"),
    [
        ("dialects/nexus_charpartition.nex", 12, 0),
        ("dialects/nexus_dnasp.nex", 0, 227),
        ("dialects/nexus_interleaved_charsets.nex", 2, 231),
        ("uce_faircloth2013/alignment.nex", 491, 0),
    ],
)
def test_published_files_own_sets(data_dir, path, loci, third_positions):
    subsets = Subsets.of(layout_in_use(read_file(data_dir / path).layout, None))
    assert (len(subsets.loci), (subsets.positions == 3).sum()) == (loci, third_positions)
