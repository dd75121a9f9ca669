"""Bytes that are slow to compute, kept under `PHYLOWF_CACHE` or else in the user's cache folder.

The cache only saves time. An entry that is damaged or cannot be read is missing, and one that
cannot be written is dropped.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

_CHECKSUM_BYTES = 32


def folder() -> Path:
    return Path(os.environ.get("PHYLOWF_CACHE") or platformdirs.user_cache_dir("phylowf"))


def load(name: str) -> bytes | None:
    """What was saved under this relative path, if it is still whole."""
    try:
        saved = (folder() / name).read_bytes()
    except OSError:
        return None
    content = saved[_CHECKSUM_BYTES:]
    return content if saved[:_CHECKSUM_BYTES] == _checksum(name, content) else None


def save(name: str, content: bytes) -> None:
    """Processes on any number of machines may save the same entry at once."""
    path = folder() / name
    unfinished = path.with_name(f".{os.urandom(8).hex()}.unfinished")
    with suppress(OSError):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished.write_bytes(_checksum(name, content) + content)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)


def _checksum(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()
