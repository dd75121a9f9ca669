"""No file of the user's is lost, and no result that is shown is out of date."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from phylowf.alignment.read import write_fasta
from phylowf.errors import UserError
from phylowf.files.text import read_json
from phylowf.tables import read_table
from phylowf.workflow.configuration import load_configuration
from phylowf.workflow.fingerprints import Fingerprints
from phylowf.workflow.start import start
from tests.runs import (
    ENVIRONMENT,
    SNAKEMAKE,
    configured,
    phylowf,
    result_files,
    rules_run,
    run,
    set_aside,
    simulated,
    snakemake,
)

pytestmark = pytest.mark.xdist_group("files")

DATASET = {
    "alignment": "d.fasta",
    "partitions": "d.txt",
    "dates": "dates.tsv",
    "stages": ["model_test", "parsimony", "distance", "clock", "admixture"],
    "rates": "equal",
    "bootstrap": 2,
    "support": 2,
}
ARGUMENTS = "--configfile", "my.yaml"
USERS_FILES = (
    "alignment/passing.nex.treefile", "alignment/mine.fasta", "clock/beast/run.xml",
    "distance/all/notes.txt", "figures/all/mine.svg", "work/all/mine.json", "logs/all/mine.log",
    "work/manifest/mine.json",
)  # fmt: skip


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    write_fasta(folder / "d.fasta", simulated(4, 200))
    (folder / "d.txt").write_text("DNA, a = 1-100\nDNA, b = 101-200\n")
    (folder / "dates.tsv").write_text("t1\t1990\nt2\t1995\nt3\t2000\nt4\t2010\n")
    snakemake(folder, *configured(folder, {"d": DATASET}))
    return folder


@pytest.fixture
def results(finished, tmp_path, monkeypatch):
    """A copy of that run, whose project is the working directory."""
    run(tmp_path, "cp", "-a", f"{finished}/.", ".")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "results"


def begin(**options):
    """All that a run does before its first job."""
    survey, notices = start(Fingerprints(load_configuration(["my.yaml"], options)))
    return {receipt.step for receipt in survey.stale}, " ".join(
        text for about, text in notices if not about
    )


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_files_added_among_the_results_stay(results):
    for name in USERS_FILES:
        (results / "d" / name).parent.mkdir(exist_ok=True)
        (results / "d" / name).write_text(name)
    tree = (results / "d/distance/all/nj_jc.nwk").read_bytes()
    output = phylowf(".", *ARGUMENTS, "--config", "support=3", "stages=distance")
    assert [(results / "d" / name).read_text() for name in USERS_FILES] == [*USERS_FILES]
    assert set_aside(results, "d/distance/all/nj_jc.nwk") == [tree]
    assert "moved to results/_earlier/20" in output
    assert "with 3 bootstrap replicates" in (results / "report.html").read_text()


def test_a_result_that_the_user_changed_is_set_aside_and_not_used(results):
    (results / "d/likelihood/all/best.nwk").write_text("rerooted")
    (results / "d/work/all/setup.json").write_text("edited")
    stale, notice = begin()
    assert set_aside(results, "d/likelihood/all/best.nwk") == [b"rerooted"]
    assert set_aside(results, "d/work/all/setup.json") == [b"edited"]
    assert "changed since phylowf wrote them" in notice
    assert {"likelihood", "clock", "report"} <= stale
    assert not {"symmetry", "distance", "fitch"} & stale


@pytest.mark.parametrize("options", [{"stages": "symmetry"}, {"stages": "symmetry", "seed": 2}])
def test_nothing_behind_a_link_is_touched(results, tmp_path, options):
    outside = (results / "d/likelihood").rename(tmp_path / "outside")
    (results / "d/likelihood").symlink_to(outside)
    before = contents(outside)
    with pytest.raises(UserError, match="likelihood is a link"):
        begin()
    begin(**options)
    assert contents(outside) == before
    assert (results / "d/likelihood").is_symlink()


def test_a_manifest_cannot_name_a_file_outside(results, tmp_path):
    receipt = results / "d/work/manifest/symmetry.json"
    receipt.write_text(receipt.read_text().replace("d/work/subset_notes.json", "../d.txt"))
    assert "../d.txt" in receipt.read_text()
    (results / "d/work/subset_notes.json").unlink()
    begin()
    assert (tmp_path / "d.txt").exists()


@pytest.mark.parametrize("name", ["report.html", "provenance.json", "work/notes.txt", "d/notes"])
def test_the_users_own_folder_is_refused_before_anything_is_lost(results, file, name):
    mine = file("mine", name)
    with pytest.raises(UserError, match=r"phylowf did not write it|does not hold phylowf's"):
        begin(results=".")
    assert mine.read_text() == "mine"


def test_a_users_file_where_one_job_hands_on_to_the_next_is_refused(results, file):
    mine = file("mine", "results/d/work/a/setup.json")
    with pytest.raises(UserError, match="phylowf did not write it"):
        begin(analyse="a")
    assert mine.read_text() == "mine"


def test_a_result_cannot_be_an_input_but_the_users_file_beside_it_can(results):
    with pytest.raises(UserError, match="Copy it elsewhere"):
        begin(trees="results/d/likelihood/all/best.nwk")
    shutil.copy(results / "d/likelihood/all/best.nwk", results / "d/alignment/all.treefile")
    assert "likelihood" in begin(trees="results/d/alignment/all.treefile")[0]


@pytest.mark.parametrize("stages", ["symmetry", "clock", "parsimony"])
def test_fewer_stages_outdate_no_result(results, stages):
    before = result_files(results)
    stale, notice = begin(stages=stages)
    assert (stale, notice) == ({"provenance", "report"}, "")
    assert result_files(results) == before


def test_what_was_not_asked_for_stays_in_the_report(results):
    before, page = result_files(results), (results / "report.html").read_text()
    output = snakemake(".", *ARGUMENTS, "--config", "stages=symmetry", "analyse=a")
    assert "likelihood" not in rules_run(output)
    assert before.items() <= result_files(results).items()
    for words in ("Which clades can you rely on?", "Is there a clock?", "Is any taxon a mixture?"):
        assert words in page
        assert words in (results / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({"bootstrap": 3}, "plan bootstrap model_test verdict"),
        ({"batch_seconds": 0.001}, "plan verdict"),
        ({"intercept": True}, "admixture"),
        ({"moves": "nni"}, "fitch probability_parsimony verdict"),
        ({"genetic_code": 2}, "symmetry subset passing_partitions verdict"),
    ],
)
def test_a_setting_outdates_only_what_reads_it(results, options, steps):
    assert begin(**options)[0] == {*steps.split(), "figures", "provenance", "report"}


def test_new_code_outdates_only_its_step_and_what_follows(results):
    tree = (results / "d/parsimony/all/fitch.nwk").read_bytes()
    survey, _ = start(Fingerprints(load_configuration(["my.yaml"], {}), code={"fitch": "new"}))
    stale = {receipt.step for receipt in survey.stale} - {"figures", "provenance", "report"}
    assert stale == {"fitch", "probability_parsimony", "verdict"}
    assert set_aside(results, "d/parsimony/all/fitch.nwk") == [tree]


def test_a_second_file_of_the_same_name_is_refused(results):
    before = result_files(results)
    write_fasta("b/d.fasta", simulated(4, 100))
    assert "name=" in phylowf(".", "--config", "alignment=b/d.fasta", succeeds=False)
    assert result_files(results) == before


def test_a_dry_run_changes_nothing_and_shows_what_would_run(results):
    before = contents(results)
    output = snakemake(".", *ARGUMENTS, "--dry-run", "--config", "intercept=true")
    assert "admixture" in rules_run(output)
    assert "likelihood" not in rules_run(output)
    assert contents(results) == before


def test_other_data_under_the_same_name_moves_the_old_results(results):
    before = result_files(results)
    write_fasta("other.fasta", simulated(4, 300))
    configured(results.parent, {"d": {"alignment": "other.fasta"}})
    assert "moved to results/_earlier" in begin()[1]
    assert result_files(results) == {}
    assert result_files(next(results.glob("_earlier/*"))) == before
    assert len(set_aside(results, "report.html")) == 1


def test_a_second_alignment_joins_the_first_in_the_report(results):
    write_fasta("b.fasta", simulated(4, 90))
    for name in ("default/notes.txt", "profiles/default/config.yaml"):  # not phylowf's profile
        (results.parent / name).parent.mkdir(parents=True)
        (results.parent / name).write_text("dry-run: true")
    shutil.copytree(results / "d", results / "backup")
    (results / "backup/work/dataset.json").write_text(
        (results / "d/work/dataset.json").read_text().replace('"d"', '"renamed"')
    )
    phylowf(".", "--config", "alignment=b.fasta", "stages=symmetry")
    provenance, page = read_json(results / "provenance.json"), (results / "report.html").read_text()
    assert list(provenance["configuration"]["datasets"]) == ["b", "d"]
    assert {"b.fasta", "d.fasta"} <= {path.rpartition("/")[2] for path in provenance["inputs"]}
    assert 'id="dataset-b"' in page
    assert "Is there a clock?" in page


def test_a_run_for_one_step_leaves_no_old_report(results):
    old = (results / "report.html").read_text()
    (results.parent / "dates.tsv").write_text("t1\t2000\nt2\t2000\nt3\t2000\nt4\t2000\n")
    assert rules_run(snakemake(".", *ARGUMENTS, "--until", "clock")) == {"clock"}
    assert not (results / "report.html").exists()
    rest = {"relaxed", "file_notes", "figures", "provenance", "report"}
    assert rules_run(snakemake(".", *ARGUMENTS)) == rest
    note = read_table(results / "d/clock/all/tip_dates.tsv")["note"][0].capitalize()
    assert note in (results / "report.html").read_text()
    assert note not in old


def test_a_job_that_outlives_its_run_writes_nothing(tmp_path):
    write_fasta(tmp_path / "d.fasta", simulated(5))
    arguments = "results/d/symmetry/taxa.tsv", "--config", "alignment=d.fasta"
    options = {"env": ENVIRONMENT, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen([*SNAKEMAKE, "-c1", *arguments], cwd=tmp_path, **options) as main:
        while not (tmp_path / "results/d/logs/symmetry.log").exists():
            assert main.poll() is None
            time.sleep(0.001)
        os.killpg(main.pid, signal.SIGSTOP)
        main.kill()
    try:
        assert not (tmp_path / arguments[0]).exists()
        snakemake(tmp_path, *arguments, "exclude=t1")
    finally:
        os.killpg(main.pid, signal.SIGCONT)
    while subprocess.run(["pgrep", "-g", str(main.pid), "-r", "RSD"], capture_output=True).stdout:
        time.sleep(0.05)
    assert "t1" not in set(read_table(tmp_path / arguments[0])["taxon"])


def test_a_full_disk_gets_a_plain_message(results):
    small_files = "prlimit", "--fsize=20000"
    write_fasta("big.fasta", simulated(4, 9000))
    command = "phylowf", "--cores", 1, "--config", "alignment=big.fasta"
    output = run(".", *small_files, *command, succeeds=False)
    assert "Free some space" in output
    assert "big ingest failed; see results/big/logs/ingest.log" in output
    assert "Traceback" not in output
    assert "CalledProcessError" not in output
    assert "fault in phylowf" not in output


def test_a_failing_script_shows_its_cause_on_screen_and_in_its_log(results, file):
    target = "results/d/symmetry/subsets.tsv"
    module = file(
        "import sys\nif 'scripts' in sys.orig_argv[-1]: import faulty", "b/sitecustomize.py"
    )
    file("import pandas\npandas.concat = lambda *a, **k: {}['the cause']", "b/faulty.py")
    output = phylowf(".", target, "--force", *ARGUMENTS, succeeds=False, PYTHONPATH=module.parent)
    for text in (output, (results / "d/logs/symmetry.log").read_text()):
        assert "KeyError: 'the cause'" in text


def test_the_store_of_fits_is_left_alone_whatever_is_out_of_date(results, file):
    store = [file("fit", f"results/d/work/all/fits/{name}") for name in ("0f3a", ".7.unfinished")]
    file("{}", "results/work/runs/run-killed/state.json")
    write_fasta("d.fasta", simulated(4, 201))
    stale, notice = begin()
    assert {"ingest", "likelihood"} <= stale
    assert "work/all" not in notice
    assert [path.read_text() for path in store] == ["fit", "fit"]
    assert not (results / "work/runs/run-killed").exists()
