"""The records agree with the rules, and a step's code is what it uses."""

import re
import sys
from types import SimpleNamespace

import pytest

from phylowf.alignment.read import write_fasta
from phylowf.compilation import source
from phylowf.tables import read_table
from phylowf.workflow.fingerprints import entry_points
from phylowf.workflow.host import _keep_percent_signs_from_slurm
from phylowf.workflow.registry import SETTINGS, STAGES, STEPS
from phylowf.workflow.settings import Settings
from tests.examples import ROOT
from tests.runs import BIN, copy_of_project, rules_run, run, simulated


def test_each_step_is_a_rule_of_its_stage_and_a_script():
    for stage in STAGES.values():
        rules = (ROOT / f"rules/{stage.name}.smk").read_text()
        found = re.findall(r'(?s)(?:rule|checkpoint) (\w+):.*?job_of\("(\w+)".*?/(\w+)\.py', rules)
        assert found == [(step.name,) * 3 for step in stage.steps]


def test_every_setting_is_read_by_a_step():
    read = {name for step in STEPS.values() if step.name != "figures" for name in step.settings}
    assert read == {*SETTINGS, "seed", "batch_seconds", "studies"} - {"stages", "analyse"}


def test_a_step_cannot_read_a_setting_that_it_does_not_list():
    with pytest.raises(KeyError, match="`support` is not among"):
        _ = Settings({"seed": 1}).support


def steps_using(path):
    file = source.PACKAGE / path
    assert file.exists()
    return {step for step in STEPS if file in source.sources(*entry_points(step))}


def test_a_file_is_among_the_code_of_only_the_steps_that_use_it():
    assert steps_using("report/templates/style.css") == {"report"}
    assert steps_using("report/templates/dataset.html") == {"figures"}
    assert steps_using("replication/published.tsv") == {"replication"}
    assert steps_using("report/history.py") == {"figures"}
    assert "study_batch" in steps_using("studies/felsenstein.py")
    fitting = steps_using("likelihood/fit.py")
    assert {"likelihood_tasks", "likelihood", "bootstrap", "clock"} <= fitting
    assert not {"ingest", "symmetry", "distance", "fitch", "admixture"} & fitting
    assert not {"likelihood_tasks", "likelihood"} & steps_using("workflow/stages/admixture.py")


def test_every_data_file_is_among_the_code_of_a_step():
    used = set().union(*(source.sources(*entry_points(step)) for step in STEPS))
    assert set(source._data_files()) <= used


def test_what_only_moves_files_or_shows_progress_is_in_no_steps_code():
    for path in ("workflow/job.py", "workflow/claim.py", "progress.py", "compilation/cache.py"):
        assert steps_using(path) == set()


def test_a_stage_is_added_as_the_manual_shows(tmp_path):
    project = copy_of_project(tmp_path / "project")
    manual = (ROOT / "docs/architecture.md").read_text()
    shown = re.findall(r"```python\n# (\S+)\n(.*?)```", manual, re.DOTALL)
    assert len(shown) == 4
    for name, text in shown:
        assert not (project / name).exists()
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    write_fasta(tmp_path / "d.fasta", simulated(4, 60))
    command = BIN / "snakemake", "-s", project / "Snakefile", "-c2", "--config", "alignment=d.fasta"

    run(tmp_path, *command, "stages=gaps", "most_gaps=0", PYTHONPATH=project)
    assert read_table(tmp_path / "results/d/gaps/all/taxa.tsv")["gaps"].tolist() == [0] * 4
    assert "Which taxa lack data?" in (tmp_path / "results/report.html").read_text()

    with (project / "phylowf/report/templates/style.css").open("a") as style:
        style.write("h9 { color: red }")
    output = run(tmp_path, *command, "stages=gaps", "most_gaps=0", PYTHONPATH=project)
    assert rules_run(output) == {"provenance", "report"}
    assert "h9" in (tmp_path / "results/report.html").read_text()


def test_it_runs_the_users_datasets_as_a_module(tmp_path, file):
    write_fasta(tmp_path / "d.fasta", simulated(4, 60))
    file("datasets:\n  mine: {alignment: d.fasta, stages: symmetry}\n", "config/config.yaml")
    manual = (ROOT / "docs/configuration.md").read_text()
    file(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], "workflow/Snakefile")
    for options, taxa in (((), 4), (("--config", "exclude=t1"), 3)):
        run(tmp_path, "snakemake", "--cores", 2, *options)
        assert len(read_table(tmp_path / "results/mine/symmetry/taxa.tsv")) == taxa
    assert {path.name for path in tmp_path.glob("results/*/")} == {"mine", "work", "_earlier"}
    assert "3 taxa" in (tmp_path / "results/report.html").read_text()


def test_the_slurm_plugin_is_mended_if_it_is_new_enough_to_need_it(monkeypatch):
    old, new = SimpleNamespace(), SimpleNamespace(get_job_wildcards=lambda job: "a%20b")
    for plugin in (old, new):
        monkeypatch.setitem(sys.modules, "snakemake_executor_plugin_slurm", plugin)
        _keep_percent_signs_from_slurm()
    assert vars(old) == {}
    assert new.get_job_wildcards(None) == "a=20b"


def test_unless_it_is_a_module_a_path_is_relative_to_its_configuration(tmp_path, file):
    write_fasta(tmp_path / "data/d.fasta", simulated(4, 60))
    path = file("datasets:\n  mine: {alignment: d.fasta}\n", "data/my.yaml")
    assert "data/d.fasta" in run(tmp_path, "phylowf", "-n", "--full-log", "--configfile", path)
