"""What the user sees of a run: what is running, how far it is, and the verdicts."""

import csv
import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from phylowf.errors import listing
from phylowf.files.text import read_json, read_text
from phylowf.verdict.conclusion import Verdict
from phylowf.verdict.words import counted, headline
from phylowf.workflow.notes import Notes
from phylowf.workflow.record import Plan
from phylowf.workflow.registry import STAGE_OF, STEPS
from phylowf.workflow.run import Run

_LEAST_SILENCE, _MOST_SILENCE = 20, 600  # seconds; between them, a fifth of the time so far
_WORTH_A_FORECAST = 120  # CPU seconds
_OF_FAILED_JOBS = ("RuleException", "CalledProcessError", "SpawnedJobError", "WorkflowError")


class _Job(NamedTuple):
    name: str
    log: str | None


class BriefConsole:
    """A filter for Snakemake's screen handler, which says a little in place of what it drops."""

    def __init__(self) -> None:
        self._began = self._last_line = time.monotonic()
        self._running: dict[int, _Job] = {}
        self._announced: set[str] = set()
        self._done, self._total, self._has_failed = 0, 0, False
        threading.Thread(target=self._break_silences, daemon=True).start()

    def filter(self, record: logging.LogRecord) -> bool:
        details = vars(record)
        match details.get("event"):
            case "job_info":
                self._started(details)
            case "job_finished":
                self._running.pop(details["job_id"], None)
            case "run_info":
                self._total = details.get("stats", {}).get("total", 0)
            case "progress":
                self._done, self._total = details["done"], details["total"]
            case "job_error":
                self._failed(details)
            case "group_error":
                for job in details["job_error_info"]:
                    self._failed(job)
            case "error":
                return not (self._has_failed and details.get("exception") in _OF_FAILED_JOBS)
            case _:
                is_idle = str(record.msg).startswith("Nothing to be done")
                return is_idle or (record.levelno >= logging.WARNING and not self._has_failed)
        return False

    def _started(self, details: dict[str, Any]) -> None:
        rule, wildcards = details["rule_name"], details["wildcards"]
        subject = label(wildcards.get("dataset", ""), wildcards.get("subset", "all"))
        batch = f"{wildcards['batch']}/{wildcards['batches']}" if "batch" in wildcards else ""
        name = " ".join(filter(None, [subject, rule, batch]))
        self._running[details["jobid"]] = _Job(name, next(iter(details["log"]), None))
        if rule in STAGE_OF:
            stage = STAGE_OF[rule]
            about = subject if stage.runs != "as needed" else label(wildcards.get("dataset", ""))
            line = f"{about}: {stage.title}" if about else stage.title
        else:
            line = rule.replace("_", " ")
        if line not in self._announced and rule != "all":
            self._announced.add(line)
            self._say(line)

    def _failed(self, details: dict[str, Any]) -> None:
        self._has_failed = True
        job = self._running.pop(details["jobid"], _Job(details["rule_name"], None))
        logs = listing(details["log"])
        self._say(f"{job.name} failed; see {logs}. {details['rule_msg'] or ''}".strip())

    def _break_silences(self) -> None:
        while True:
            time.sleep(1)
            now = time.monotonic()
            silence = min(max((now - self._began) / 5, _LEAST_SILENCE), _MOST_SILENCE)
            if now - self._last_line > silence and (jobs := list(self._running.values())):
                self._say(f"running: {listing(map(_with_progress, jobs), 3)}")

    def _say(self, line: str) -> None:
        self._last_line = time.monotonic()
        minutes, seconds = divmod(round(self._last_line - self._began), 60)
        clock = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        print(f"[{clock}, {self._done} of {self._total} jobs] {line}", file=sys.stderr, flush=True)


class Forecaster(NamedTuple):
    """A filter for Snakemake's logger, which drops nothing and says what long work will cost."""

    run: Run
    cores: int

    def filter(self, record: logging.LogRecord) -> bool:
        details = vars(record)
        if details.get("event") == "job_info" and details["rule_name"] == "parts":
            dataset, subset = (details["wildcards"][name] for name in ("dataset", "subset"))
            plans = read_json(Path(self.run.results, dataset, STEPS["plan"].outputs["plans"]))
            forecast = Plan.from_json(plans[subset]).shape.forecast
            is_whole = "likelihood" in self.run.state.scopes[dataset].get(subset, ())
            if is_whole and forecast.cpu_seconds >= _WORTH_A_FORECAST:
                print(f"{label(dataset, subset)}: {forecast.sentence(self.cores)}", file=sys.stderr)
        return True


def _with_progress(job: _Job) -> str:
    with suppress(OSError, IndexError):
        last = Path(job.log or "").read_text("utf-8", errors="replace").splitlines()[-1]
        if last.strip():
            return f"{job.name} ({last:.60})"
    return job.name


def label(dataset: str, subset: str = "all") -> str:
    return unquote(dataset if subset == "all" else f"{dataset} ({subset})")


def closing_lines(run: Run) -> Iterator[str]:
    """Each verdict in a line, and where the report is. Whichever of them exist are current."""
    for dataset, scope in run.state.scopes.items():
        for error in Notes.read(Path(run.results, dataset)).errors:
            yield f"{label(dataset)}: {error}"
        for subset in scope:
            path = Path(run.results, dataset, "comparison", subset, "verdict.json")
            if path.exists():
                yield f"{label(dataset, subset)}: {headline(Verdict.from_json(read_json(path)))}"
        yield from _dependent_clades(Path(run.results, dataset), label(dataset))
    if (report := Path(run.results, "report.html")).exists():
        yield f"Report: {report}"


def _dependent_clades(folder: Path, name: str) -> Iterator[str]:
    if not (path := folder / "comparison/sensitivity.tsv").exists():
        return
    rows = csv.DictReader(read_text(path).splitlines(), delimiter="\t")
    if clades := {row["taxa"] for row in rows if row["depends"] == "True"}:
        yield (
            f"{name}: the analysis changes the support of {counted(len(clades), 'clade')}; see "
            f"{path}."
        )
