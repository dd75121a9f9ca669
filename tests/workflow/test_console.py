import logging
import re
import time
from types import SimpleNamespace

import pytest

from phylowf.files.text import write_json
from phylowf.workflow import console
from phylowf.workflow.record import Plan, Shape
from phylowf.workflow.registry import STEPS


def event(name, **details):
    return logging.makeLogRecord({"event": name, "levelno": logging.INFO} | details)


def test_a_long_job_shows_how_far_it_is(file, capsys, monkeypatch):
    monkeypatch.setattr(console, "_LEAST_SILENCE", 0)
    log = file("3 of 40 trees\n17 of 40 trees\n")
    wildcards = {"dataset": "a%20b", "subset": "pos12", "batch": "2", "batches": "4"}
    brief, shown = console.BriefConsole(), ""
    records = (
        event("progress", done=5, total=9),
        event("job_info", jobid=1, rule_name="explore", wildcards=wildcards, log=[str(log)]),
    )
    assert not any(map(brief.filter, records))
    assert brief.filter(event(None, levelno=logging.WARNING))
    for _ in range(600):
        if "running" in (shown := shown + capsys.readouterr().err):
            break
        time.sleep(0.1)
    brief.filter(event("job_finished", job_id=1))
    assert "5 of 9 jobs] a b (pos12): the likelihood stage" in shown
    assert "running: a b (pos12) explore 2/4 (17 of 40 trees)" in shown


@pytest.mark.parametrize("log", ["", "a.py:1: RuntimeWarning: overflow\n  x = y\n\n"])
def test_a_job_that_has_told_no_progress_is_only_named(file, log):
    assert console._with_progress(console._Job("a likelihood", str(file(log)))) == "a likelihood"


@pytest.mark.parametrize(("taxa", "patterns", "is_told"), [(50, 20_000, True), (8, 300, False)])
def test_long_work_is_forecast_before_it_starts(tmp_path, capsys, taxa, patterns, is_told):
    plan = Plan(Shape(taxa, patterns, patterns, "protein"), {})
    write_json(tmp_path / "d" / STEPS["plan"].outputs["plans"], {"all": plan.to_json()})
    scopes = {"d": {"all": ["likelihood"]}}
    run = SimpleNamespace(results=tmp_path, state=SimpleNamespace(scopes=scopes))
    started = event("job_info", rule_name="parts", wildcards={"dataset": "d", "subset": "all"})
    assert console.Forecaster(run, cores=2).filter(started)
    told = re.fullmatch(
        r"d: the likelihood should take roughly \d+ minutes, and .* GB .*\n",
        capsys.readouterr().err,
    )
    assert bool(told) == is_told
