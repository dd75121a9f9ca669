"""What a run shows: hints, the forecast, progress and the reasons for failures."""

import logging
import re
import time

import pytest

from phylowf import progress
from phylowf.workflow import claim, console, messages
from phylowf.workflow.forecast import Forecast
from tests.runs import phylowf


def event(name, **details):
    return logging.makeLogRecord({"event": name, "levelno": logging.INFO} | details)


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setenv(claim.VARIABLE, "begun")
    yield (found := console.BriefConsole())
    found.close()
    messages.EXPECTED_SECONDS.clear()


def test_a_long_job_shows_how_far_it_is(brief, file, capsys, monkeypatch):
    monkeypatch.setattr(console, "_LEAST_SILENCE", 0)
    messages.tell_forecast("a b (pos12)", Forecast(6 * 3600, 1500, threads=8), cores=2)
    log = file("3 of 40 trees\n17 of 40 trees\n")
    wildcards = {"dataset": "a%20b", "subset": "pos12", "batch": "2", "batches": "4"}
    records = (
        event("progress", done=5, total=9),
        event("job_info", jobid=1, rule_name="likelihood", wildcards=wildcards, log=[str(log)]),
    )
    assert not any(map(brief.passes, records))
    assert brief.passes(event(None, levelno=logging.WARNING))
    shown = ""
    for _ in range(600):
        if "running" in (shown := shown + capsys.readouterr().err):
            break
        time.sleep(0.1)
    assert "a b (pos12): the likelihood should take about 3 hours, and 1.5 GB" in shown
    assert "5 of 9 jobs] a b (pos12): the likelihood stage" in shown
    assert "running: a b (pos12) likelihood 2/4 (17 of 40 trees); by the forecast" in shown
    assert "the likelihood has about 3 hours left" in shown


def test_a_stage_that_carries_on_is_not_counted_down_from_its_whole_forecast(brief, capsys):
    wildcards = {"dataset": "a", "subset": "all"}
    messages.tell_forecast("a", Forecast(6 * 3600, 1500, threads=8), cores=2, has_tasks=True)
    brief.passes(event("job_info", jobid=1, rule_name="likelihood", wildcards=wildcards, log=[]))
    assert "less time if it can use the tasks" in capsys.readouterr().err
    assert brief._time_left([*brief._running.values()], time.monotonic()) == ""


@pytest.mark.parametrize("log", ["", "a.py:1: RuntimeWarning: overflow\n  x = y\n\n"])
def test_a_job_that_has_told_no_progress_is_only_named(file, log):
    assert console._with_progress(console._Job("a likelihood", str(file(log)))) == "a likelihood"


def test_a_loop_says_how_long_is_left(monkeypatch, caplog):
    now = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    with caplog.at_level(logging.INFO):
        for _ in progress.reported(range(4), "trees"):
            now[0] += 40
    assert caplog.messages == [
        "1 of 4 trees, about 2 minutes left",
        "2 of 4 trees, about a minute left",
        "3 of 4 trees, under a minute left",
    ]


def test_slurms_reason_is_shown_with_its_log(brief, file, capsys):
    log = file("rule fit:\nslurmstepd: error: *** JOB 7 CANCELLED DUE TO TIME LIMIT ***\n")
    killed = {"rule_msg": "status is: 'TIMEOUT'", "aux": {"external_jobid": "7"}}
    brief.passes(event("job_error", jobid=1, rule_name="fit", log=["absent", str(log)], **killed))
    brief.passes(event("group_error", aux_logs=[str(log)]))
    refused = "sbatch failed: 'Invalid account'.\n    sbatch call: ..."
    brief.passes(event("job_error", jobid=2, rule_name="fit", log=["absent"], rule_msg=refused))
    shown = capsys.readouterr().err
    assert f"fit failed; see {log}. status is: 'TIMEOUT'\n    slurmstepd: error" in shown
    assert f"a group of jobs failed; see {log}.\n    slurmstepd: error" in shown
    assert shown.endswith("fit failed. sbatch failed: 'Invalid account'.\n")


def test_hints_come_once_and_before_any_job_and_the_forecast_before_the_likelihood(
    tmp_path, file, random
):
    codons = [a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT"]
    codons = [codon for codon in codons if codon not in ("TAA", "TAG", "TGA")]
    rows = (random.choice(codons, 600) for _ in range(4))
    file("".join(f">t{n}\n{''.join(row)}\n" for n, row in enumerate(rows)), "d.fasta")
    options = "--config", "alignment=d.fasta", "stages=likelihood"
    shown = phylowf(tmp_path, "results/d/symmetry/taxa.tsv", "results/d/work/plans.json", *options)
    assert shown.count("Set `codon_start: 1`") == 1
    assert shown.index("Set `codon_start: 1`") < shown.index("jobs]")
    shown = phylowf(tmp_path, "--dry-run", *options)
    assert len(re.findall(r"d: the likelihood should take .*, and .* GB", shown)) == 1
    assert "earlier run" not in shown
    file("", "results/d/work/all/fits/task.npz")
    assert "an earlier run finished" in phylowf(tmp_path, "--dry-run", *options)
