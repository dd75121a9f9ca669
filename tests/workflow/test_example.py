"""The shipped example, from a checkout and from an installed package."""

import re
import site
import sys

import pytest

from phylowf import __version__
from phylowf.files.text import checksum, read_json
from phylowf.studies import convergence
from phylowf.tables import read_table
from phylowf.tree.newick import read_result_tree, topology
from tests.examples import ROOT, shipped
from tests.runs import copy_of_project, result_files, run

pytestmark = pytest.mark.xdist_group("example")

COLUMNS = {
    "symmetry/pairs": "subset taxon1 taxon2 sites bowker bowker_df stuart_p ababneh_p note",
    "symmetry/subsets": "subset sites p effect verdict",
    "symmetry/taxa": "subset taxon sites A C G T mean_effect failed_pairs",
    "likelihood/all/topologies": "model tree log_likelihood delta fit starts converged",
    "likelihood/all/topology_tests": "model tree delta delta_sd bp p_sh p_au",
    "model_test/all/lrt": "null_model alternative tree statistic df p_chi2 p_bootstrap replicates",
    "model_test/all/bootstrap": "replicate statistic converged",
    "parsimony/all/trees": "origin tree fitch length_stat length_jc lower_bound_jc",
    "likelihood/all/models": "model log_likelihood parameters aic bic chosen",
    "comparison/all/clades": "name taxa in_usual in_recommended support_usual support_recommended "
    "lead_usual lead_recommended shift_z status cause rival",
    "comparison/sensitivity": "taxa subset model support status",
    "comparison/all/trees": "method tree",
    "comparison/all/robinson_foulds": "method1 method2 distance",
}


def test_the_console_is_brief_and_the_log_is_whole(example):
    lines = (example / "output.txt").read_text().splitlines()
    assert len(lines) <= 60
    assert any(re.search(r"\d+ of \d+ jobs] irbp: the likelihood stage", line) for line in lines)
    assert "  Why: results/irbp/comparison/all/answers.md" in lines
    lines = [line for line in lines if not line.startswith("  ")]
    assert lines[-4].startswith("irbp: the usual assumptions are violated")
    assert re.match(r"symbionts: .* \d+ artefacts?,", lines[-5])
    log = example / lines[-6].removeprefix("Full log: ")
    assert "rule likelihood:" in log.read_text()


def test_a_second_run_does_nothing_but_give_the_verdict(example):
    output = run(example, "make", "run")
    assert "Nothing to be done" in output
    assert "irbp: the usual assumptions are violated" in output


@pytest.mark.parametrize("name", COLUMNS)
def test_tables_have_their_columns_and_a_reason_for_each_gap(example, name):
    table = read_table(example / f"results/irbp/{name}.tsv")
    assert len(table)
    assert set(COLUMNS[name].split()) <= set(table)
    gaps = table.isna().any(axis=1)
    assert not gaps.any() or (table["note"][gaps] != "").all()


def test_the_shipped_proteins_are_what_their_command_makes():
    assert shipped("symbionts").records() == convergence.example().records()


def test_the_artefact_is_caught_and_the_true_tree_recommended(example):
    verdict = read_json(example / "results/symbionts/comparison/all/verdict.json")
    (mine,) = verdict["hypotheses"]
    assert (mine["status"], verdict["taxa"]) == ("artefact", ["Symbiont_A", "Symbiont_B"])
    tree = read_result_tree(example / "results/symbionts/comparison/all/recommended.nwk")
    assert topology(tree) == verdict["recommended_tree"] == topology(convergence.EXAMPLE_TREE)
    assert tree.lengths is not None


def test_parsimony_lengths(example):
    small, irbp = (
        read_table(example / f"results/{name}/parsimony/all/trees.tsv")
        for name in ("weng_example1", "irbp")
    )
    lengths = small.loc[0, ["fitch", "length_stat", "length_jc"]].tolist()
    assert lengths == pytest.approx([44, 44.75, 91.536], abs=5e-4)
    assert irbp["fitch"].min() == 731
    assert irbp["lower_bound_jc"][0] <= irbp["length_jc"][0] <= 1447.698


def test_provenance(example):
    provenance = read_json(example / "results/provenance.json")
    assert provenance["versions"]["phylowf"] == __version__
    assert provenance["configuration"]["datasets"]["irbp"]["rates"] == "gamma"
    assert checksum(ROOT / "resources/irbp.fasta") in provenance["inputs"].values()


@pytest.mark.parametrize("width", [1280, 390])
def test_the_report_opens_with_the_verdict(example, opened, width):
    with opened(example / "results/report.html", width) as page:
        assert "These data break the usual" in page.inner_text("#dataset-irbp .verdict")
        figures = {path.name for path in (example / "results/irbp/figures/all").glob("*.svg")}
        figures.discard("recommended.svg")  # the verdict's figure for a paper
        assert page.locator("#dataset-irbp img").count() == len(figures) >= 8
        assert f"phylowf {__version__}" in page.inner_text("#methods")


@pytest.mark.parametrize("width", [1280, 390])
def test_the_report_leads_with_the_clades_and_saves_their_figures(example, opened, width):
    with opened(example / "results/report.html", width) as page:
        own = page.locator("#dataset-symbionts")
        assert own.locator("h3").all_inner_texts()[:3] == [
            "The recommended tree",
            "Which clades can you rely on?",
            "What does each disputed clade rest on?",
        ]
        first = own.locator("figure tbody tr").first.inner_text()
        clades = read_table(example / "results/symbionts/comparison/all/clades.tsv")
        assert clades["status"][0] in first
        assert "one_origin" in first
        assert "Symbiont_A, Symbiont_B" in first
        for name, folder in (("trees.svg", "figures"), ("recommended.nwk", "comparison")):
            with page.expect_download() as saving:
                own.get_by_text(f"Save {name}").click()
            saved = saving.value.path().read_text()
            assert saved == (example / "results/symbionts" / folder / "all" / name).read_text()


def test_snakemakes_own_report(example, tmp_path):
    run(example, "snakemake", "--report", tmp_path / "report.html")
    assert "report.html" in (tmp_path / "report.html").read_text()


def installed_from(source, folder, name="venv"):
    """A new environment with phylowf, which borrows this one's libraries."""
    run(folder, sys.executable, "-m", "venv", "--without-pip", name)
    (packages,) = folder.glob(f"{name}/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    pip = f"{name}/bin/python", "-m", "pip", "install", "--no-deps", "--no-build-isolation"
    run(folder, *pip, "--no-index", "--ignore-installed", source)
    assert (packages / "phylowf/pipeline/Snakefile").exists()
    return folder / name


@pytest.mark.parametrize(
    "target", ["results/irbp/symmetry/pairs.tsv", pytest.param("all", marks=pytest.mark.slow)]
)
def test_a_read_only_wheel_under_a_path_with_a_space_gives_the_same_tables(
    example, tmp_path, target
):
    run(ROOT, sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path)
    venv = installed_from(*tmp_path.glob("*.whl"), tmp_path, "my programs")
    elsewhere = tmp_path / "my folder"
    elsewhere.mkdir()
    run(tmp_path, "chmod", "-R", "a-w", venv)
    before = {path: path.lstat().st_mtime_ns for path in venv.rglob("*")}
    run(elsewhere, venv / "bin/phylowf", "--cores", 2, target, PHYLOWF_CACHE=tmp_path / "cache")
    assert {path: path.lstat().st_mtime_ns for path in venv.rglob("*")} == before
    installed, local = (result_files(folder / "results") for folder in (elsewhere, example))
    assert len(installed) >= (len(local) if target == "all" else 4)
    assert [name for name in installed if installed[name] != local[name]] == []


def test_an_installation_from_git_runs_the_configuration_that_it_writes(tmp_path):
    project = copy_of_project(tmp_path / "project")
    git = "git", "-c", "user.name=test", "-c", "user.email=test@localhost"
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=test"]):
        run(project, *git, *command)
    phylowf = installed_from(f"git+{project.as_uri()}", tmp_path) / "bin/phylowf"
    run(tmp_path, phylowf, "init")
    assert "exists already" in run(tmp_path, phylowf, "init", succeeds=False)
    (tmp_path / "yaml.py").write_text("raise SystemExit('a script of the user was run')")
    (tmp_path / "my.fasta").write_text(">a\nACGT\n>b\nACGA\n")
    assert "mine/alignment" in run(tmp_path, phylowf, "-n", "--configfile", "phylowf.yaml")
