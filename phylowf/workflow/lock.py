"""Keeping two runs out of one results folder.

The system's lock is not enough, because clusters' file systems may have none, or one that holds
only within a node. So each run also leaves a lease in `work/runs/`, which it renews while it lives.
It does so before it reads the others', so of two runs that start together at most one goes on.
"""

import atexit
import fcntl
import json
import os
import platform
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from phylowf.errors import UserError
from phylowf.files.text import encoded, write_json
from phylowf.workflow.failure import patiently

LOCK = "work/lock"
RUNS = "work/runs"

_RENEWAL_SECONDS = 2.0
_LEASE_SECONDS = 90.0  # NFS may show a file as it was a minute ago


class _Process(NamedTuple):
    """Attributes: table: Names the table of processes in which `number` has its meaning."""

    host: str
    table: str
    number: int
    started: str | None

    @classmethod
    def this(cls) -> Self:
        return cls(platform.node(), _process_table(), os.getpid(), _start_of(os.getpid()))

    def is_running(self) -> bool | None:
        """None if that cannot be seen from here."""
        if not self.table or self.table != _process_table():
            return None
        try:
            os.kill(self.number, 0)
        except ProcessLookupError:
            return False
        except PermissionError:  # another user's
            pass
        started = _start_of(self.number)
        return None if started is None else started == self.started


def lock(results: Path) -> None:
    """Hold the results folder until this process ends, however it ends."""
    (results / LOCK).parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(results / LOCK, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o666)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError) as error:
        raise _refusal(results, "") from error
    except OSError:  # there are no locks here
        pass

    this = _Process.this()
    own = results.absolute() / RUNS / f"{encoded(this.host)}-{this.table[:8]}-{this.number}.lease"
    write_json(own, this)
    threading.Thread(target=_renew, args=[own], daemon=True).start()
    try:
        for lease in set(own.parent.glob("*.lease")) - {own}:
            if holder := _live_holder(lease, own):
                raise _refusal(results, f" (process {holder.number} on {holder.host})")
            lease.unlink(missing_ok=True)
    except BaseException:
        _give_up(own)
        raise
    atexit.register(_give_up, own)


def _refusal(results: Path, who: str) -> UserError:
    return UserError(f"{results}: another run{who} is writing here. Wait for it, or set `results`.")


def _live_holder(lease: Path, own: Path) -> _Process | None:
    """A process on another machine lives if it renews its lease before that runs out."""
    try:
        holder, first = _Process(*json.loads(patiently(lease.read_bytes))), _renewed_at(lease)
        if (is_running := holder.is_running()) is not None:
            return holder if is_running else None
        # Both times are by the file server's clock, so the machines' clocks need not agree.
        left = _LEASE_SECONDS - max(_renewed_at(own) - first, 0)
        if left > 0:
            print(f"Waiting to see whether the run on {holder.host} has ended.", file=sys.stderr)
        deadline = time.monotonic() + left
        while time.monotonic() < deadline:
            time.sleep(_RENEWAL_SECONDS / 2)
            if _renewed_at(lease) != first:
                return holder
    except (FileNotFoundError, ValueError, TypeError):  # given up, or cut short by a crash
        pass
    return None


def _renewed_at(lease: Path) -> float:
    with patiently(lease.open) as file:  # opening it makes NFS ask the server
        return os.fstat(file.fileno()).st_mtime


def _renew(lease: Path) -> None:
    while True:
        time.sleep(_RENEWAL_SECONDS)
        with suppress(OSError):
            os.utime(lease)


def _give_up(lease: Path) -> None:
    with suppress(OSError):
        lease.unlink()
        lease.parent.rmdir()


@cache
def _process_table() -> str:
    """It is another after a restart, and inside a container."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{Path('/proc/self/ns/pid').stat().st_ino:x}{boot}"
    except OSError:
        return ""


def _start_of(number: int) -> str | None:
    """A process's starting time, which tells it from a later one of the same number."""
    try:
        state, *fields = Path(f"/proc/{number}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return None
    return "ended" if state == b"Z" else fields[18].decode()
