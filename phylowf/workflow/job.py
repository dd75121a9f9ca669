"""What every script shares: its log, and how its files reach the results."""

import gc
import logging
import os
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from phylowf.errors import UserError
from phylowf.files.text import checksum
from phylowf.threads import MOST_THREADS, use_threads
from phylowf.workflow.claim import has_ended, state_file, watch
from phylowf.workflow.failure import BRIEF, TOLD, logger, mark_of, patiently, plain_errors
from phylowf.workflow.folder import Folder
from phylowf.workflow.manifest import Receipt, read_receipt

# Importing numba and pandas makes many objects and no garbage, so scripts import this module first.
gc.set_threshold(50_000)


class Outputs(dict[str, Path]):
    """Where a script writes each output, as an item or an attribute.

    The paths mirror the results, under `root`. All that is written there is handed in.
    """

    root: Path

    def __getattr__(self, name: str) -> Path:
        return self[name]


@contextmanager
def logged(snakemake: Any) -> Iterator[None]:
    """Send a script's messages, and its failure, to both the screen and the rule's log."""
    subject = " ".join([snakemake.rule, *(unquote(value) for value in snakemake.wildcards)])
    screen = logging.StreamHandler()
    screen.setLevel(logging.WARNING if os.environ.get(BRIEF) else logging.INFO)
    screen.setFormatter(logging.Formatter("[%(job)s] %(message)s", defaults={"job": subject}))
    dataset, told = snakemake.wildcards.get("dataset", ""), os.environ.get(TOLD, "")
    screen.addFilter(lambda record: mark_of(dataset, record.getMessage()) not in told)
    logging.basicConfig(handlers=[screen], force=True)
    logging.raiseExceptions = False  # a full disk is told once, and not for every line of the log
    logging.captureWarnings(True)
    logger.setLevel(logging.INFO)
    try:
        with plain_errors():
            logging.root.addHandler(logging.FileHandler(snakemake.log[0], "w", "utf-8"))
            yield
    except Exception:
        logger.exception("This is a fault in phylowf. Please report it, with this log.")
        sys.exit(1)
    gc.freeze()  # spares the collection at exit


@contextmanager
def job(snakemake: Any) -> Iterator[Outputs]:
    """Run a step's script. Its files appear together at the end, with their receipt."""
    folder = Folder(Path(snakemake.params.job["results"]))
    state, began = state_file(folder.root), time.monotonic()
    _leave_if_ended(state)
    watch(state, _leave)
    with logged(snakemake):
        paths = {name: _relative(path, folder) for name, path in snakemake.output.items()}
        root = Path(tempfile.mkdtemp(dir=state.parent))
        outputs = Outputs({name: root / path for name, path in paths.items()})
        outputs.root = root
        use_threads(min(snakemake.threads, MOST_THREADS))
        try:
            yield outputs
            receipt = patiently(lambda: _receipt(snakemake, folder, root))
            patiently(lambda: receipt.write(root))
            _leave_if_ended(state)
            _hand_in(receipt, root, folder)
            _log_cost(time.monotonic() - began)
        except Exception:
            _leave_if_ended(state)
            raise
        finally:
            shutil.rmtree(root, ignore_errors=True)


def _leave_if_ended(state: Path) -> None:
    if has_ended(state):
        _leave()


def _leave() -> None:
    """With no error, because after one Snakemake would remove the later run's outputs."""
    os._exit(0)


def _log_cost(seconds: float) -> None:
    used = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    logger.info("done in %.1f s, with %.1f s of CPU and %.0f MB", seconds, *used)


def _relative(path: str, folder: Folder) -> str:
    if not Path(path).is_relative_to(folder.root):
        raise UserError(f"{path} is outside {folder.root}. Set `results`, not a module's `prefix`.")
    return str(Path(path).relative_to(folder.root))


def _receipt(snakemake: Any, folder: Folder, staged: Path) -> Receipt:
    given, files = snakemake.params.job, snakemake.input
    for name in given["summed"]:
        if checksum(files[name]) != given["settings"][name]:
            raise UserError(f"{files[name]} was changed during the run. Run phylowf again.")
    others = {*(files[name] for name in given["files"]), *files.get("compiled", ())}
    written = sorted(path for path in staged.rglob("*") if path.is_file())
    return Receipt(
        given["step"],
        dict(snakemake.wildcards.items()),
        given["key"],
        {str(path.relative_to(staged)): checksum(path) for path in written},
        {_relative(path, folder): checksum(path) for path in files if path not in others},
        given["context"],
        _relative(snakemake.log[0], folder),
    )


def _hand_in(receipt: Receipt, staged: Path, folder: Folder) -> None:
    """The receipt goes first, so that a kill leaves no file that the manifest does not know."""
    earlier = read_receipt(folder.root / receipt.name)
    for path in receipt.outputs:
        folder.check_writable(path)
        if folder.holds(path) and not (
            earlier and folder.is_unchanged(path, earlier.outputs.get(path))
        ):
            folder.set_aside(path)
            logger.warning("%s was in the way, and is now in %s.", path, folder.dated)
    for path in (receipt.name, *receipt.outputs):
        patiently(partial(_move, staged / path, folder.root / path))


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
