"""One run over many awkward datasets, none of which may end it."""

import re
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.programs import iqtree
from phylowf.alignment.read import read_alignment, write_fasta
from phylowf.distance.matrix import Matrix, read_matrix, write_matrix
from phylowf.files.text import encoded, read_json
from phylowf.seeds import generator
from phylowf.studies.sequences import clock_tree, evolve, random_tree
from phylowf.tables import read_table
from phylowf.tree.newick import read_result_tree, topology, write_tree
from tests.examples import ODD_NAMES, ROOT, aligned, random_alignment
from tests.runs import configured, snakemake

pytestmark = pytest.mark.xdist_group("own data")

NAMES = tuple(sorted([*ODD_NAMES, "$(touch x) $a^b$"]))
ODD = "a b/$(touch x)"
PAGE = ROOT / "phylowf/report/templates/page.html"
EVERY_STAGE = ["model_test", "parsimony", "clock", "admixture"]


def odd_dataset(folder, random):
    """Odd names, dates, rival trees and costs."""
    dates = random.uniform(1950, 2000, len(NAMES))
    tree = replace(clock_tree(len(NAMES), random, 0.05, 0.003 * (2000 - dates)), taxa=NAMES)
    write_fasta(folder / "odd.fasta", evolve(tree, 900, random))
    write_tree(folder / "rival.nwk", replace(random_tree(len(NAMES), random), taxa=NAMES))
    rows = (f"{name}\t{date}\r\n" for name, date in zip(NAMES, dates, strict=True))
    (folder / "dates.tsv").write_text("".join(rows), "utf-8-sig")
    write_matrix(folder / "matrix.phy", Matrix(NAMES, tree.path_lengths()))
    files = {"alignment": "odd.fasta", "trees": "rival.nwk", "dates": "dates.tsv"}
    return files | {"stages": EVERY_STAGE, "searches": 1, "bootstrap": 3, "support": 3}


def loci_dataset(folder, random):
    """A locus that fails, one that lacks a taxon, one of gaps, and two identical sequences."""
    tree = random_tree(5, random, 0.15)
    biased = evolve(tree, 600, random, gc_by_edge=[0.5, 0.5, 0.99, 0.5, 0.01, 0.5, 0.5])
    fair = evolve(tree, 600, random)
    fair.symbols[1] = fair.symbols[0]
    write_fasta(folder / "loci/biased.fa", biased)
    write_fasta(folder / "loci/fair.fa", fair.without(["t4"]))
    write_fasta(folder / "loci/gaps.fa", aligned(t1="---", t2="---"))
    settings = {"analyse": ["all", "passing", "gaps"], "stages": ["clock", "distance"]}
    return settings | {"alignment": "loci", "split": "loci", "rates": "invariant"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("own data"), generator(1, "own data")
    write_fasta(folder / "two.fasta", aligned(a="ACGTAC", b="ACGTTC"))
    write_fasta(folder / "far.fasta", aligned(a="AAAA", b="CCCC", c="AC--", d="--GT"))
    write_fasta(folder / "protein.fasta", random_alignment(random, 5, 30, "AAADEEFILLPQW-"))
    (folder / "star.nwk").write_text("(t1,t2,t3,(t4,t5));")
    datasets = {
        ODD: odd_dataset(folder, random),
        "loci": loci_dataset(folder, random),
        "matrix": {"distances": "matrix.phy", "mixtures": {"NA": ["010", "<script>"]}},
        "two": {"alignment": "two.fasta", "stages": EVERY_STAGE},
        "far": {"alignment": "far.fasta", "stages": EVERY_STAGE, "searches": 1},
        "protein": {"alignment": "protein.fasta", "fixed_tree": "star.nwk", "profiles": "C10"},
    }
    return folder / "results", snakemake(folder, *configured(folder, datasets))


@pytest.fixture
def results(finished):
    return finished[0]


def verdict(results, dataset, subset="all"):
    return read_json(results / dataset / "comparison" / subset / "verdict.json")


def test_only_the_users_datasets_run_and_names_stay_inside_the_results(results):
    folders = {path.name for path in results.iterdir() if path.is_dir()}
    assert folders == {encoded(ODD), "loci", "matrix", "two", "far", "protein", "work"}
    assert list(results.parent.rglob("x")) == []


def test_names_are_unchanged_in_every_tree_and_table(results):
    folder = results / encoded(ODD)
    trees = [path for path in folder.glob("*/all/*.nwk") if path.stat().st_size]
    trees.remove(folder / "comparison/all/portable.nwk")  # which is spelled for other programs
    assert len(trees) > 25
    assert {read_result_tree(path).taxa for path in trees} == {NAMES}
    assert read_matrix(folder / "distance/all/jc.phy").taxa == NAMES
    for table in ("symmetry/taxa", "clock/all/root_to_tip", "admixture/triples"):
        assert set(read_table(folder / f"{table}.tsv")["taxon"]) == set(NAMES)


@pytest.mark.parametrize("width", [1280, 390])
def test_names_are_text_in_the_report(results, opened, width):
    with opened(results / "report.html", width) as page:
        assert page.locator("script").count() == PAGE.read_text().count("<script>")
        assert page.get_by_role("cell", name="<script>", exact=True).count() > 0
        assert "'<b>x</b>'" in page.inner_text("pre")


def test_the_users_tree_is_scored_and_the_tips_are_dated(results):
    folder = results / encoded(ODD)
    rival = topology(read_result_tree(results.parent / "rival.nwk"))
    tests = read_table(folder / "likelihood/all/topology_tests.tsv")
    assert tests["plausible"][tests["tree"] == rival].tolist() == [False, False]
    assert read_table(folder / "parsimony/all/trees.tsv")["origin"].iloc[-1] == "user"
    assert read_table(folder / "clock/all/tip_dates.tsv")["rate"][0] == pytest.approx(
        0.003, rel=0.3
    )


def test_the_passing_loci_are_ready_for_iqtree(results, installed, tmp_path):
    verdicts = read_table(results / "loci/symmetry/subsets.tsv").set_index("subset")["verdict"]
    assert verdicts[["biased", "fair", "gaps"]].tolist() == ["fail", "pass", "untestable"]
    assert verdict(results, "loci", "passing")["taxa_without_data"] == ["t4"]
    assert set(verdict(results, "loci", "gaps")["skipped"]) == {"clock", "distance"}
    installed("iqtree2")
    passing = read_alignment(results / "loci/alignment/passing.fasta")
    assert (results / "loci/alignment/passing.partitions").read_text() == "DNA, fair = 1-600\n"
    for name in ("passing.nex", "passing.partitions"):
        partitions = results / "loci/alignment" / name
        output = iqtree(tmp_path, passing, "-p", partitions, "-m", "JC", "--fast").output
        assert re.search(r"\bDNA\b.*\b600\b.*\bfair$", output, re.MULTILINE)


def test_identical_sequences_are_kept(results):
    assert read_matrix(results / "loci/distance/passing/jc.phy").values[0, 1] == 0
    assert "t2" in read_result_tree(results / "loci/clock/passing/clock.nwk").taxa


def test_a_matrix_gets_its_tree_and_its_named_mixture(results):
    tree = read_result_tree(results / "matrix/distance/all/nj_given.nwk")
    assert tree.path_lengths() == pytest.approx(read_matrix(results.parent / "matrix.phy").values)
    triples = read_table(results / "matrix/admixture/triples.tsv")
    assert triples[["taxon", "source1", "flagged"]].to_numpy().tolist() == [["NA", "010", False]]


def test_what_cannot_run_is_left_out_with_its_reason(finished):
    results, output = finished
    assert set(verdict(results, "two")["skipped"]) == {"likelihood", *EVERY_STAGE}
    assert verdict(results, "far")["supported_tree"] == "(a,b,c,d);"
    assert "64 parameters for 4 sites" in verdict(results, "far")["skipped"]["general_model"]
    assert (results / "far/distance/all/nj_jc.nwk").read_text() == ""
    assert np.isfinite(read_table(results / "far/parsimony/all/trees.tsv")["length_jc"][0])
    assert "the model test (for DNA only)" in output
    assert verdict(results, "protein")["recommended_tree"] == "(t1,t2,t3,(t4,t5));"
    assert (results / "protein/parsimony/all/fitch_ties.nwk").read_text() == "(t1,t2,t3,(t4,t5));\n"
