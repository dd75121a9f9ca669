"""Failures that are not phylowf's fault: which are waited out, and how the others are shown."""

import errno
import logging
import os
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from phylowf.errors import UserError

logger = logging.getLogger("phylowf")

BRIEF = "PHYLOWF_BRIEF"  # the launcher sets it to keep all but warnings off the screen
TOLD = "PHYLOWF_TOLD"  # holds a `mark_of` each note that was shown before the first job

Result = TypeVar("Result")

_PASSING = errno.EIO, errno.ESTALE, errno.ETIMEDOUT, errno.ENOTCONN  # on a network's file system
_PAUSES = 0.1, 0.5, 2, 5, 15, 30, 60  # seconds
_REMEDIES = dict.fromkeys(
    (errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "Free some space, or set `results` to another disk"
) | dict.fromkeys(
    (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.ELOOP),
    "Check that place and its permissions, or set `results`",
)
_REMEDIES |= dict.fromkeys(_PASSING, "Wait until that file system answers")


def patiently(action: Callable[[], Result]) -> Result:
    """Do something to a file, trying for two minutes while its file system does not answer."""
    for pause in _PAUSES:
        try:
            return action()
        except OSError as error:
            if error.errno not in _PASSING:
                raise
        time.sleep(pause)
    return action()


def is_present(path: Path) -> bool:
    """From Python 3.14, `Path.exists` takes any error for the absence of the file."""
    try:
        patiently(path.lstat)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def mark_of(dataset: str, note: str) -> str:
    return f"{zlib.crc32(ascii([dataset, note]).encode()):08x}."


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show a user's mistake as one message. `PHYLOWF_DEBUG=1` brings its traceback back."""
    try:
        try:
            yield
        except OSError as error:
            if error.errno not in _REMEDIES:
                raise
            raise UserError(
                f"{error.filename or 'a file cannot be written'}: {error.strerror}. "
                f"{_REMEDIES[error.errno]}, and run again: finished jobs are kept."
            ) from error
    except UserError as error:
        if os.environ.get("PHYLOWF_DEBUG"):
            raise
        logger.error("Error: %s", error)
        sys.exit(2)
