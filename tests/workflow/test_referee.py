"""What is run on request: treatments, gene trees, rates along the sequence and relaxed clocks."""

import pytest

from phylowf.alignment.read import write_fasta
from phylowf.files.text import read_json
from phylowf.tables import read_table
from phylowf.tree.newick import parse_trees
from tests.examples import shipped
from tests.runs import configured, phylowf

pytestmark = pytest.mark.xdist_group("referee")

SETTINGS = {"alignment": "a.fasta", "partitions": "loci.txt", "codon_start": 2, "searches": 1}


def prepared(folder):
    irbp = shipped("irbp")
    write_fasta(folder / "a.fasta", irbp.without(irbp.taxa[:9]))
    (folder / "loci.txt").write_text(
        "DNA, first = 1-301\nDNA, second = 302-529\nDNA, end = 530-530"
    )
    return folder


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = prepared(tmp_path_factory.mktemp("referee"))
    more = {"analyse": ["all", "all.aa"], "stages": "gene_trees", "models": ["GTR+G", "GTR+G+D"]}
    more |= {"profiles": "C10", "clades": {"<b>mine</b>": ["Rodent", "Whale"]}}
    ages = [{"taxa": ["Rodent", "Whale"], "min": 80, "max": 100}]
    dated = {"stages": ["site_rates", "clock"], "models": "GTR+G", "outgroup": "Wombat"}
    dated |= {"relaxed": "thorne", "ages": ages}
    phylowf(folder, *configured(folder, {"a": SETTINGS | more, "b": SETTINGS | dated}))
    return folder / "results/a"


def test_a_translation_gets_the_whole_analysis(results):
    verdict = read_json(results / "comparison/all.aa/verdict.json")
    assert len(verdict["models"]) == 5
    assert not verdict["usual_model"].startswith("GTR")
    assert read_table(results / "symmetry/all.aa/subsets.tsv")["sites"].tolist() == [177]
    assert read_table(results / "likelihood/all.aa/strata.tsv")["locus"].nunique() == 3
    assert read_json(results / "comparison/all/verdict.json")["treatments"][0] == "ry3"
    mine = read_table(results / "comparison/sensitivity.tsv").query("name != ''")
    assert set(mine["subset"]) == {"all", "all.aa"}
    assert mine["support"].max() < 50


def test_each_locus_has_its_trees_or_a_reason(results):
    loci = read_table(results / "gene_trees/loci.tsv")
    assert loci["note"].str.startswith("no tree").tolist() == [False, False, True]
    for role in ("usual", "recommended"):
        assert len(parse_trees((results / f"gene_trees/{role}.trees").read_text())) == 2
    assert set(read_table(results / "gene_trees/concordance.tsv")["decisive"]) == {2}


def test_sites_have_rates_and_nodes_have_ages(results):
    sites = read_table(results.parent / "b/site_rates/all/sites.tsv")
    assert sites["site"].tolist() == list(range(1, 533))
    assert sites["rate"].mean() == pytest.approx(1, abs=0.1)
    ages = read_table(results.parent / "b/clock/all/relaxed_ages.tsv").set_index("taxa")
    placentals = ages.loc["(Pig,Rodent,Sea_Cow,Whale)"]
    assert 80 < placentals["age_low"] < placentals["age"] < placentals["age_high"]
    assert ages["ess"].min() >= 200
    assert "height_95%" in (results.parent / "b/clock/all/relaxed_thorne.nex").read_text()


def test_the_report_sets_the_analyses_side_by_side(results, opened):
    with opened(results.parent / "report.html", 390) as page:
        grid = page.locator("figure", has_text="Clades by analysis").inner_text()
        assert "<b>mine</b>" in grid
        assert "all.aa (" in grid
        assert "How many gene trees have each clade" in page.inner_text("#dataset-a")
        assert "Ages under Thorne's relaxed clock" in page.inner_text("#dataset-b")
        assert "Rates along the sequence" in page.inner_text("#dataset-b")
        assert "the subset all, translated" in page.inner_text("#methods")


def test_a_treatment_that_cannot_apply_is_refused_before_the_first_job(tmp_path):
    arguments = configured(prepared(tmp_path), {"a": SETTINGS | {"analyse": "pos12.aa"}})
    assert "`analyse`, pos12.aa: `aa` needs whole codons" in phylowf(
        tmp_path, *arguments, succeeds=False
    )
    assert not (tmp_path / "results/a/alignment").exists()
