"""`phylowf run` and `phylowf audit`, and the launcher's messages."""

import re
import sys

import pytest
import yaml

from phylowf.alignment.read import write_fasta
from phylowf.errors import UserError
from phylowf.files.text import read_json
from phylowf.tables import read_table
from phylowf.workflow import launcher
from phylowf.workflow.configuration import load_configuration
from phylowf.workflow.flags import parser_of
from phylowf.workflow.request import Request
from phylowf.workflow.schema import DATASET_KEYS
from tests.runs import run, set_aside, simulated


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    write_fasta(tmp_path / "d.fa", simulated(5, 300))
    monkeypatch.chdir(tmp_path)


def begun(*words):
    """The settings that `phylowf run` leaves for Snakemake."""
    path = Request.of("run", vars(parser_of("run").parse_args(words))).begin()
    (settings,) = load_configuration([path], {}).datasets.values()
    return settings


def test_flags_become_the_configuration_that_stays(file, tmp_path):
    file("((t1,t2),t3,(t4,t5));", "my $tree.nwk")
    settings = begun(
        *("d.fa", "--outgroup", "t1,t2", "--tree", "my $tree.nwk", "--name", "a: b"),
        *("--clade", "NO=t3,t4", "--clade", "010=t4, t5", "--searches", "2", "--seed", "7"),
    )
    assert settings["outgroup"] == ["t1", "t2"]
    assert settings["clades"] == {"NO": ["t3", "t4"], "010": ["t4", "t5"]}
    assert (settings["searches"], settings["trees"]) == (2, str(tmp_path / "my $tree.nwk"))
    assert (settings["stages"], settings["general_model"]) == (["likelihood", "symmetry"], False)
    written = yaml.safe_load((tmp_path / "results/a%3A%20b.yaml").read_text())
    assert (written["seed"], written["datasets"]["a: b"]["alignment"]) == (7, "../d.fa")


def test_further_stages_are_added_by_name_or_by_their_settings():
    stages = begun("d.fa", "--stages", "distance", "--ages", "[{taxa: [t1, t2], age: 5}]")["stages"]
    assert {"symmetry", "likelihood", "distance", "clock"} <= set(stages)
    assert not {"parsimony", "model_test"} & set(stages)


def test_a_switch_goes_both_ways():
    settings = begun("d.fa", "--general-model", "--no-intercept")
    assert (settings["general_model"], settings["intercept"]) == (True, False)


def test_a_refused_command_changes_nothing_and_an_earlier_configuration_is_kept(tmp_path):
    begun("d.fa", "--outgroup", "t1")
    first = (tmp_path / "results/d.yaml").read_bytes()
    write_fasta("other/d.fa", simulated(4, 100))
    for words, message in ((["d.fa", "--outgroup", "t9"], "t9"), (["other/d.fa"], "--name")):
        with pytest.raises(UserError, match=message):
            begun(*words)
    assert (tmp_path / "results/d.yaml").read_bytes() == first
    begun("d.fa", "--outgroup", "t2")
    assert set_aside(tmp_path / "results", "d.yaml") == [first]


def test_the_users_own_configuration_is_not_replaced(file):
    mine = file("datasets: {}", "results/d.yaml")
    with pytest.raises(UserError, match="not phylowf's"):
        begun("d.fa")
    assert mine.read_text() == "datasets: {}"


@pytest.mark.parametrize("command", ["run", "audit"])
def test_the_help_has_every_setting(command):
    flags = {f"--{key.replace('_', '-')}" for key in DATASET_KEYS}
    absent = flags - set(re.findall(r"--[\w-]+", parser_of(command).format_help()))
    assert absent <= {"--alignment", "--distances", "--download", "--clades"}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("--cores 2 --configfile absent.yaml", "absent.yaml: No such file"),
        ("-s d.fa", "use `phylowf run FILE`"),
        ("d.fa --cores 2", "use `phylowf run FILE`"),
        ("adit x", "did you mean 'audit'"),
        ("run absent.fa", "absent.fa, which is not a file"),
        ("run d.fa --rates gama", "Choose from gamma"),
        ("run d.fa --clade t1,t2", "its own name"),
        ("run d.fa --tree a --tree b", "given 2 times"),
        ("run d.fa -- --config seed=2", "its own flags"),
        ("audit d.fa", "no run has this prefix"),
    ],
)
def test_a_mistake_gets_a_plain_message(command, message, monkeypatch, caplog, tmp_path):
    monkeypatch.setattr(sys, "argv", ["phylowf", *command.split()])
    monkeypatch.setattr(launcher.os, "execv", lambda *_: pytest.fail("Snakemake was started"))
    with pytest.raises(SystemExit, match="2"):
        launcher.main()
    assert message in caplog.text
    assert not (tmp_path / "results").exists()


def test_a_dry_run_checks_the_input_and_writes_no_result(tmp_path):
    for words in (
        ["run", "d.fa", "--outgroup", "t9"],
        ["--config", "alignment=d.fa", "outgroup=t9"],
    ):
        assert "`outgroup` names 't9'" in run(".", "phylowf", *words, "-n", succeeds=False)
    shown = run(".", "phylowf", "run", "d.fa", "-n")
    assert shown.endswith("Nothing was run.\n") and "rule ingest" not in shown
    assert not (tmp_path / "results").exists()


def test_an_audit_judges_the_runs_own_tree_and_its_configuration_repeats_it(installed, tmp_path):
    options = "-s d.fa -m HKY+F+G4 -B 1000 -nt 1 -seed 1 -quiet --prefix x"
    run(".", installed("iqtree2"), *options.split())
    shown = run(".", "phylowf", "audit", "x", "--outgroup", "t1", "--searches", "1")
    assert shown.index("under HKY+F+G4") < shown.index("should take") < shown.index("Report:")
    theirs = float(shown.partition("log-likelihood is ")[2].split()[0].rstrip("."))
    usual = read_table("results/x/likelihood/all/models.tsv").iloc[0]
    assert usual["model"] == "HKY+F+G4"
    assert usual["log_likelihood"] > theirs - 0.5
    assert len(read_table("results/x/comparison/all/clades.tsv")) >= 2
    assert not (tmp_path / "results/x/parsimony").exists()
    assert read_json("results/provenance.json")["datasets"]["x"]["inputs"]
    assert "under HKY+F+G4" in (tmp_path / "results/x.yaml").read_text()
    assert "Nothing to be done" in run(".", "phylowf", "--configfile", "results/x.yaml")


@pytest.mark.parametrize(
    ("command", "adds_cores"),
    [("--lint", True), ("ingest -c2", False), ("-np -j 4", False), ("--slurm", False)],
)
def test_snakemakes_own_options_are_passed_on(command, adds_cores, monkeypatch):
    started = []
    monkeypatch.setenv(launcher.BRIEF, "")
    monkeypatch.setattr(sys, "argv", ["phylowf", *command.split()])
    monkeypatch.setattr(launcher.os, "execv", lambda _, words: started.extend(words))
    launcher.main()
    assert ("--cores=all" in started) == adds_cores
    assert set(command.split()) - {"--slurm"} <= set(started)
    assert any(word.endswith("profiles/slurm") for word in started) == (command == "--slurm")
