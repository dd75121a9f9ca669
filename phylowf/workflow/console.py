"""A run's progress in a few lines, from the events that Snakemake gives a logger plugin."""

import logging
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from snakemake_interface_logger_plugins.common import LogEvent

from phylowf.errors import listing
from phylowf.progress import roughly
from phylowf.workflow import claim
from phylowf.workflow.messages import EXPECTED_SECONDS, label
from phylowf.workflow.registry import STAGE_OF

_LEAST_SILENCE, _MOST_SILENCE = 20, 600  # seconds; between them, a fifth of the time so far
_OF_FAILED_SCRIPTS = "RuleException", "CalledProcessError", "SpawnedJobError"
_MOST_TELLING_LINES = 3


class _Job(NamedTuple):
    """Attributes: forecast: The `label` of the likelihood stage that it is part of, if any."""

    name: str
    log: str | None = None
    forecast: str = ""


class BriefConsole:
    """Args: is_quiet: Whether `--quiet` keeps some events from it."""

    def __init__(self, is_quiet: bool = False) -> None:
        self._began = self._last_line = time.monotonic()
        self._running: dict[int, _Job] = {}
        self._announced: set[str] = set()
        self._stage_began: dict[str, float] = {}
        self._done = self._total = 0
        self._is_quiet, self._is_idle, self._has_failed = is_quiet, False, False
        self._is_closed = threading.Event()
        threading.Thread(target=self._break_silences, daemon=True).start()

    def passes(self, record: logging.LogRecord) -> bool:
        """Whether Snakemake's own text is to be shown. Otherwise a line may take its place."""
        details = vars(record)
        match details.get("event"):
            case LogEvent.WORKFLOW_STARTED:
                self._is_idle = not self._is_quiet
            case LogEvent.RUN_INFO:
                self._total, self._is_idle = details.get("stats", {}).get("total", 0), False
            case LogEvent.JOB_INFO:
                self._started(details)
            case LogEvent.JOB_FINISHED:
                self._running.pop(details["job_id"], None)
            case LogEvent.PROGRESS:
                self._done, self._total = details["done"], details["total"]
            case LogEvent.JOB_ERROR:
                self._failed(details)
            case LogEvent.GROUP_ERROR:  # an error for each of its jobs follows
                self._has_failed = True
                self._say_why("a group of jobs", details.get("aux_logs") or [], True)
            case LogEvent.ERROR:
                self._is_idle = False
                return not self._only_repeats(details.get("exception"))
            case _:
                is_warning = record.levelno >= logging.WARNING
                runs_jobs = os.environ.get(claim.VARIABLE)
                return not runs_jobs or (is_warning and not self._has_failed)
        return False

    def _only_repeats(self, exception: str | None) -> bool:
        """Whether an error says no more than that a job failed, before or after that is told."""
        if exception in _OF_FAILED_SCRIPTS:
            return self._has_failed or bool(self._running)
        return exception == "WorkflowError" and self._has_failed

    def close(self) -> None:
        if self._is_idle and not self._is_closed.is_set():
            print("Nothing to be done: the results are up to date.", file=sys.stderr)
        self._is_closed.set()

    def _started(self, details: dict[str, Any]) -> None:
        rule, wildcards = details["rule_name"], details.get("wildcards") or {}
        subject = label(wildcards.get("dataset", ""), wildcards.get("subset", "all"))
        batch = f"{wildcards['batch']}/{wildcards['batches']}" if "batch" in wildcards else ""
        name, line = " ".join(filter(None, [subject, rule, batch])), rule.replace("_", " ")
        if stage := STAGE_OF.get(rule):
            about = subject if stage.runs != "as needed" else label(wildcards.get("dataset", ""))
            line = f"{about}: {stage.title}" if about else stage.title
        forecast = subject if stage and stage.name == "likelihood" else ""
        self._stage_began.setdefault(forecast, time.monotonic())
        self._running[details["jobid"]] = _Job(name, next(iter(details["log"]), None), forecast)
        self._has_failed = False  # the run goes on, so its warnings matter again
        if line not in self._announced and rule != "all":
            self._announced.add(line)
            self._say(line)

    def _failed(self, details: dict[str, Any]) -> None:
        self._has_failed = True
        job = self._running.pop(details["jobid"], _Job(details.get("rule_name", "a job")))
        is_remote = "external_jobid" in details.get("aux", {})
        self._say_why(job.name, details.get("log", []), is_remote, details.get("rule_msg") or "")

    def _say_why(self, name: str, logs: list[str], is_remote: bool, reason: str = "") -> None:
        """What a job on a cluster says is not on this screen, so its logs are quoted."""
        written = [log for log in logs if Path(log).exists()]
        reason = reason.partition("\n")[0]  # the whole call of sbatch follows
        where = f"; see {listing(written)}" if written else ""
        self._say(f"{name} failed{where}. {reason}".strip())
        for log in written if is_remote else ():
            errors = [line for line in _lines_of(log) if "error:" in line.lower()]
            for line in errors[-_MOST_TELLING_LINES:]:
                print(f"    {line.strip()}", file=sys.stderr)

    def _break_silences(self) -> None:
        while not self._is_closed.wait(1):
            now = time.monotonic()
            silence = min(max((now - self._began) / 5, _LEAST_SILENCE), _MOST_SILENCE)
            if now - self._last_line > silence and (jobs := list(self._running.values())):
                running = listing(map(_with_progress, jobs), 3)
                self._say(f"running: {running}{self._time_left(jobs, now)}")

    def _time_left(self, jobs: list[_Job], now: float) -> str:
        """Of the running likelihood stage that should end last."""
        expected = {job.forecast: EXPECTED_SECONDS.get(job.forecast) for job in jobs}
        ends = [self._stage_began[name] + seconds for name, seconds in expected.items() if seconds]
        if not ends:
            return ""
        if (left := max(ends) - now) <= 0:
            return "; the likelihood is taking longer than forecast"
        return f"; by the forecast, the likelihood has {roughly(left)} left"

    def _say(self, line: str) -> None:
        self._last_line = time.monotonic()
        minutes, seconds = divmod(round(self._last_line - self._began), 60)
        clock = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        print(f"[{clock}, {self._done} of {self._total} jobs] {line}", file=sys.stderr, flush=True)


def _with_progress(job: _Job) -> str:
    last = "".join(_lines_of(job.log or "")[-1:])
    return f"{job.name} ({last:.80})" if last.strip() else job.name


def _lines_of(log: str) -> list[str]:
    with suppress(OSError):
        return Path(log).read_text("utf-8", errors="replace").splitlines()
    return []
