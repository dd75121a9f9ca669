"""A run's claim on the results, without which none of its jobs can write there.

Each run has a folder under `work/runs/`, with its state and what its jobs have not yet handed in.
The next run removes that folder first, so a job that outlives its run loses both.
"""

import os
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from phylowf.workflow.failure import is_present
from phylowf.workflow.lock import RUNS

VARIABLE = "PHYLOWF_RUN"  # the name of the run's folder, which its jobs inherit

_SECONDS_BETWEEN_LOOKS = 1.0


def state_file(results: Path) -> Path:
    if not os.environ.get(VARIABLE):
        raise RuntimeError(f"Snakemake is running jobs, but phylowf has not taken {results}.")
    return results / RUNS / f"run-{os.environ[VARIABLE]}" / "state.json"


def has_ended(state: Path) -> bool:
    """A network's file system can miss a file for a moment, so one look is not believed."""
    for _ in range(2):
        if is_present(state):
            return False
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    return not is_present(state)


def watch(state: Path, on_end: Callable[[], None]) -> Callable[[], None]:
    """Call `on_end` from another thread if the run ends. Return what calls the watch off."""
    is_off = threading.Event()

    def look() -> None:
        while not is_off.wait(_SECONDS_BETWEEN_LOOKS):
            with suppress(OSError):  # which says nothing about the run
                if has_ended(state) and not is_off.is_set():
                    is_off.set()
                    on_end()

    threading.Thread(target=look, daemon=True).start()
    return is_off.set


def end_earlier_runs(results: Path) -> None:
    for folder in (results / RUNS).glob("run-*/"):
        end(folder)


def end(folder: Path) -> None:
    """The state goes first: a job that still saw it has no file left to write, only to move."""
    if not folder.is_symlink():
        (folder / "state.json").unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
