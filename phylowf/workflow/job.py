"""What every script shares: its log, and how its files reach the results."""

import gc
import logging
import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from phylowf.errors import UserError
from phylowf.files.text import checksum
from phylowf.threads import MOST_THREADS, use_threads
from phylowf.workflow.claim import state_file
from phylowf.workflow.failure import BRIEF, logger, plain_errors
from phylowf.workflow.folder import Folder
from phylowf.workflow.manifest import Receipt, read_receipt

# Importing numba and pandas makes many objects and no garbage, so scripts import this module first.
gc.set_threshold(50_000)

_SECONDS_BETWEEN_LOOKS = 1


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
    state = state_file(folder.root)
    _leave_if_ended(state)
    threading.Thread(target=_watch, args=[state], daemon=True).start()
    with logged(snakemake):
        paths = {name: _relative(path, folder) for name, path in snakemake.output.items()}
        root = Path(tempfile.mkdtemp(dir=state.parent))
        outputs = Outputs({name: root / path for name, path in paths.items()})
        outputs.root = root
        use_threads(min(snakemake.threads, MOST_THREADS))
        try:
            yield outputs
            receipt = _receipt(snakemake, folder, root)
            receipt.write(root)
            _leave_if_ended(state)
            _hand_in(receipt, root, folder)
        except Exception:
            _leave_if_ended(state)
            raise
        finally:
            shutil.rmtree(root, ignore_errors=True)


def _watch(state: Path) -> None:
    while True:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        _leave_if_ended(state)


def _leave_if_ended(state: Path) -> None:
    """With no error, because after one Snakemake would remove the later run's outputs."""
    if not state.exists():
        os._exit(0)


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
        (folder.root / path).parent.mkdir(parents=True, exist_ok=True)
        (staged / path).replace(folder.root / path)
