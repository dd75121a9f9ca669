"""Real runs of IQ-TREE, read as settings."""

import re
import shutil

import numpy as np
import pytest

from phylowf.alignment.partitions import parse_layout
from phylowf.alignment.read import read_alignment, write_fasta
from phylowf.alignment.subsets import Subsets
from phylowf.audit.dataset import audit_of
from phylowf.audit.finished import Partition
from phylowf.audit.iqtree import read_iqtree
from phylowf.audit.merging import unmerged
from phylowf.errors import UserError
from phylowf.likelihood.division import by_locus
from phylowf.tree.newick import parse_tree
from tests.examples import ROOT
from tests.runs import run, simulated

SETS = (
    "#nexus\nbegin sets;\ncharset a = 1-300;\ncharset pos1 = 301-600\\3;\n"
    "charset b = 302-600\\3 303-600\\3;\ncharset c = 601-850;\n{}end;\n"
)


def fasta(records):
    return "".join(f">{name}\n{text}\n" for name, text in records)


@pytest.fixture
def iqtree(installed, tmp_path, monkeypatch):
    """Runs it in the folder `there`, which has `d.fa`. The working directory is another."""
    write_fasta(tmp_path / "a/b/c/there/d.fa", simulated(6, 900))
    monkeypatch.chdir(tmp_path)

    def finished(options, *more):
        folder = tmp_path / "a/b/c/there"
        run(folder, installed("iqtree2"), *f"-nt 1 -seed 1 -quiet {options}".split(), *more)
        return folder

    return finished


def supports(text):
    return re.findall(r"\)([^:;]*)", text)


def test_model_finders_model_the_tree_and_its_bootstrap_support(iqtree, file):
    records = simulated(6, 900).records()
    names = "Apis mellifera", "Bombyx|x", "C(1)", "D", "E", "F", "twin", "triplet"
    rows = [text for _, text in records] + [records[-1][1]] * 2
    path = file(fasta(zip(names, rows, strict=True)), "a/b/c/there/my genes.fa")
    folder = iqtree("-mset HKY -mrate G -B 1000 -alrt 1000 -o D --prefix x", "-s", path.name)
    audit, theirs = audit_of(folder / "x"), (folder / "x.treefile").read_text()
    assert audit.settings == {
        "alignment": str(path),
        "alphabet": "dna",
        "models": ["HKY+F+G4", "auto"],
        "split": "none",
        "outgroup": ["D"],
    }
    tree = audit.files["usual_tree"][1]
    assert parse_tree(tree) == parse_tree(theirs)
    assert sorted(supports(tree)) == sorted(label.split("/")[-1] for label in supports(theirs))
    assert "8 taxa and 900 sites" in audit.summary
    assert "ultrafast bootstrap support" in audit.summary
    assert audit.notes == []


def test_partitions_keep_their_sites_and_models(iqtree, file):
    models = "charpartition m = HKY+G:a, JC:pos1, GTR+I+G:b, TN+G:c;\n"
    file(SETS.format(models), "a/b/c/there/p.nex")
    audit = audit_of(iqtree("-s d.fa -q p.nex -fast") / "p.nex")
    assert audit.settings["locus_models"] == {
        "a": "HKY+F+G4",
        "partition_pos1": "JC",
        "b": "GTR+F+I+G4",
        "c": "TN+F+G4",
    }
    loci = parse_layout(audit.files["partitions"][1], 900).loci
    assert loci["partition_pos1"].tolist() == list(range(300, 600, 3))
    assert loci[audit.settings["exclude_loci"][0]].tolist() == list(range(850, 900))
    assert [note for note in audit.notes if "had equal branch lengths" in note]


def test_merged_genes_share_a_model_and_stay_loci(iqtree, file, random):
    other = ["".join(random.choice(list("AAAATTTTGC"), 300)) for _ in range(6)]
    rows = zip(simulated(6, 600).records(), other, strict=True)
    file(fasta((name, text + more) for (name, text), more in rows), "a/b/c/there/d.fa")
    file("DNA, a_1 = 1-100, 101-200\nDNA, 7 = 201-600\nDNA, c = 601-900\n", "a/b/c/there/p.txt")
    audit = audit_of(iqtree("-s d.fa -p p.txt -m MFP+MERGE -mset HKY -mrate G -fast"))
    subsets = Subsets.of(parse_layout(audit.files["partitions"][1], 900))
    found = {name: (sites[0], len(sites)) for name, sites in subsets.loci.items()}
    assert found == {"a_1": (0, 200), "7": (200, 400), "c": (600, 300)}
    assert list(audit.settings["locus_models"]) == ["merged_1", "c"]
    division = by_locus(subsets, np.arange(900), audit.settings["locus_models"])
    assert {name: len(at) for name, at in division.strata.items()} == {"merged_1": 600, "c": 300}
    assert division.table["locus"].tolist() == ["a_1", "7", "c"]


def test_merged_genes_are_told_apart_by_their_files_or_else_stay_merged():
    log = "Subset\tType\tSeqs\tSites\tInfor\tName\n1\tDNA\t4\t30\t2\tx\n2\tDNA\t4\t50\t2\ty\n"
    by_file = Partition("x+y", "HKY", False, "", ["x.fa", "y.fa"])
    assert [(p.name, p.files) for p in unmerged([by_file], log)] == [
        ("x", ["x.fa"]),
        ("y", ["y.fa"]),
    ]
    by_codon = Partition("x_y", "HKY", False, r"1-90\3  91-140")
    assert [p.ranges for p in unmerged([by_codon], log)] == [r"1-90\3", "91-140"]
    for other, logged in (by_codon._replace(ranges="1-40  41-80"), log), (by_codon, ""):
        assert unmerged([other], logged) == [other]


def test_a_profile_mixture_has_its_short_name(iqtree):
    protein = read_alignment(ROOT / "resources/symbionts.fasta").records()[:4]
    translated = str.maketrans("ACGT", "LKEF")
    folder = iqtree("--version")
    (folder / "aa.fa").write_text(fasta((n, t[:60].translate(translated)) for n, t in protein))
    iqtree("-s aa.fa -st AA -m LG+C10+F+G -n 0 -me 1")
    (partition,) = read_iqtree(folder / "aa.fa").partitions
    assert (partition.model, partition.is_protein) == ("LG+C10+F+G4", True)


def test_several_files_are_joined_as_the_run_joined_them(iqtree, file):
    whole = simulated(6, 900)
    for number, taxa in enumerate((6, 5)):
        piece = whole.at(np.arange(300) + 300 * number).records()[:taxa]
        file(fasta(piece), f"a/b/c/there/loci/g{number}.fa")
    sets = "charset a = loci/g0.fa: 1-100 201-300;\ncharset b = loci/g1.fa: *;\n"
    file(f"#nexus\nbegin sets;\n{sets}end;\n", "a/b/c/there/p.nex")
    rows = dict(whole.records())
    for options, first in (("-p loci", slice(100, 200)), ("-p p.nex", slice(0))):
        audit = audit_of(iqtree(f"{options} -m HKY -fast -redo --prefix x") / "x")
        expected = {n: t[:100] + t[first] + t[200:600] for n, t in rows.items()}
        expected["t6"] = expected["t6"][:-300] + "-" * 300
        assert audit.files["alignment"][1] == fasta(expected.items())


def test_a_site_in_two_partitions_counts_twice(iqtree, file):
    file("DNA, a = 1-600\nDNA, b = 501-900\n", "a/b/c/there/p.txt")
    audit = audit_of(iqtree("-s d.fa -p p.txt -m JC -fast") / "p.txt")
    rows = simulated(6, 900).records()
    assert audit.files["alignment"][1] == fasta((n, t[:600] + t[500:]) for n, t in rows)


@pytest.mark.parametrize("is_absolute", [True, False])
def test_a_run_that_was_moved_finds_its_alignment(iqtree, tmp_path, is_absolute):
    there = iqtree("--version")
    (there / "out").mkdir()
    iqtree("-m JC -fast --prefix out/x -s", there / "d.fa" if is_absolute else "d.fa")
    moved = there.rename(tmp_path / "a/moved")
    write_fasta(moved / "out/d.fa", simulated(6, 300))  # nearer, but another
    assert audit_of(moved / "out/x.treefile").settings["alignment"] == str(moved / "d.fa")

    shutil.move(moved / "d.fa", tmp_path / "renamed.fa")
    with pytest.raises(UserError, match="it has 300 sites, and the run had 900"):
        audit_of(moved / "out/x")
    (moved / "out/d.fa").unlink()
    with pytest.raises(UserError, match="Name it with --alignment"):
        audit_of(moved / "out/x")
    assert audit_of(moved / "out", "renamed.fa").settings["alignment"] == "renamed.fa"


def test_without_a_bootstrap_the_support_is_sh_alrt(iqtree):
    folder = iqtree("-s d.fa -m JC -fast -alrt 1000 -abayes -asr")
    theirs = [label.split("/") for label in supports((folder / "d.fa.treefile").read_text())]
    found = read_iqtree(folder / "d.fa")
    assert found.support == "SH-aLRT"
    assert supports(found.tree) == ["".join(values[1:2]) for values in theirs]
    assert any(supports(found.tree))


def test_added_constant_sites_and_a_constraint_are_not_dropped_unsaid(iqtree, file):
    file("((t1,t2),t3,t4);", "a/b/c/there/c.nwk")
    audit = audit_of(iqtree("-s d.fa -m HKY{2} -fast -fconst 10,20,30,40 -g c.nwk") / "d.fa")
    assert audit.settings["constant_sites"] == [10, 20, 30, 40]
    assert re.search("constrained.*fixed some", " ".join(audit.notes))


def test_what_is_no_finished_run_of_sequences_is_refused(iqtree, file):
    file(fasta(zip("abcd", ["0011", "0101", "1100", "1111"], strict=True)), "a/b/c/there/bin.fa")
    folder = iqtree("-s bin.fa -st BIN -m JC2 -fast")
    with pytest.raises(UserError, match="has binary data"):
        audit_of(folder / "bin.fa")
    (folder / "bin.fa.iqtree").unlink()
    with pytest.raises(UserError, match="has not finished"):
        audit_of(folder / "bin.fa")
    with pytest.raises(UserError, match="no run has this prefix"):
        audit_of(folder / "other")


def test_the_layout_of_version_3(file):
    """Its table has the names last, and its sets may say their kind of data."""
    file(
        "IQ-TREE 3.0.1 built May  5 2025\n\nPartition file name: p.nex\nInput file name: d.fa\n\n"
        "Input data: 4 taxa with 2 partitions and 30 total sites (0% missing data)\n\n"
        "  ID\tType\tSeq\tSite\tUnique\tInfor\tInvar\tConst\tName\n"
        "   1\tDNA\t4\t20\t9\t3\t11\t11\t16S\n   2\tAA\t4\t10\t9\t3\t1\t1\tcox1\n\n"
        "  ID  Model           Speed  Parameters\n"
        "   1  TPM2u+F+I+R3   0.5000  TPM2u{2,3}+F{0.2,0.3,0.2,0.3}+I{0.1}+R3{1,2,3,4,5,6}\n"
        "   2  Q.insect+G4    2.0000  Q.insect+G4{0.7}\n\n"
        "Log-likelihood of the tree: -123.4560 (s.e. 9.1)\n"
        "Numbers in parentheses are  / aBayes support\n",
        "x.iqtree",
    )
    file("(a:0.1,b:0.1,(c:0.1,d:0.1)/0.987:0.1);\n", "x.treefile")
    sets = "  charset 16S = DNA, 1-20;\n  charset cox1 = AA, 21-30;\n"
    found = read_iqtree(file(f"#nexus\nbegin sets;\n{sets}end;\n", "x.best_model.nex").parent / "x")
    assert [partition[:4] for partition in found.partitions] == [
        ("16S", "TPM2u+F+I+R3", False, "1-20"),
        ("cox1", "Q.insect+G4", True, "21-30"),
    ]
    assert (found.sites, found.log_likelihood, supports(found.tree)[0]) == (30, -123.456, "98.7")
