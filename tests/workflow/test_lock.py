"""Runs keep out of each other's way, and jobs outlast a file system's passing errors."""

import errno
import fcntl
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from phylowf.errors import UserError
from phylowf.files.text import write_json
from phylowf.workflow import claim, failure, host, lock
from phylowf.workflow.folder import Folder
from phylowf.workflow.manifest import Receipt, read_receipt
from tests.runs import run

HOLD = """
import fcntl, sys, pathlib
fcntl.lockf = lambda *arguments: None
from phylowf.workflow.lock import lock
lock(pathlib.Path(sys.argv[1]))
print(flush=True)
input()
"""


def failing(function, *errors):
    """It raises each of the errors once, and then works."""
    left = list(errors)

    def call(*arguments, **options):
        if left:
            raise OSError(left[0], os.strerror(left.pop(0)))
        return function(*arguments, **options)

    return call


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(failure, "_PAUSES", (0, 0))
    monkeypatch.setattr(claim, "_SECONDS_BETWEEN_LOOKS", 0.01)


@pytest.mark.parametrize("errors", [[errno.ENOLCK], [errno.ENOSYS], []])
def test_without_working_locks_a_second_run_is_refused_until_the_first_is_killed(
    tmp_path, monkeypatch, errors
):
    monkeypatch.setattr(fcntl, "lockf", failing(fcntl.lockf, *errors, *errors))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, tmp_path], **pipes) as first:
        assert first.stdout.readline()
        with pytest.raises(UserError, match=rf"another run \(process {first.pid} on "):
            lock.lock(tmp_path)
        assert len(list(tmp_path.glob("work/runs/*"))) == 1
        first.kill()
    lock.lock(tmp_path)
    (lease,) = tmp_path.glob("work/runs/*")
    assert lease.name.endswith(f"-{os.getpid()}.lease")


def test_a_run_on_another_machine_holds_the_folder_while_it_renews_its_lease(tmp_path, monkeypatch):
    lease, has_ended = tmp_path / "work/runs/other.lease", threading.Event()
    write_json(lease, ["node7", "another table", 1, "1"])
    monkeypatch.setattr(lock, "_RENEWAL_SECONDS", 0.1)

    def renew():
        while not has_ended.wait(0.01):
            os.utime(lease)

    (other := threading.Thread(target=renew)).start()
    try:
        with pytest.raises(UserError, match="process 1 on node7"):
            lock.lock(tmp_path)
    finally:
        has_ended.set()
        other.join()
    monkeypatch.setattr(lock, "_LEASE_SECONDS", 0.3)
    lock.lock(tmp_path)
    assert not lease.exists()


def test_a_later_process_of_the_same_number_holds_no_lease(tmp_path):
    lease = tmp_path / "work/runs/other.lease"
    write_json(lease, lock._Process.this()._replace(number=os.getppid(), started="0"))
    lock.lock(tmp_path)
    assert not lease.exists()


@pytest.mark.parametrize("error", [errno.ESTALE, errno.EIO, errno.ENOENT])
def test_a_passing_error_does_not_end_a_job(file, monkeypatch, error):
    state = file("{}")
    monkeypatch.setattr(Path, "lstat", failing(Path.lstat, error, error))
    assert not claim.has_ended(state)
    state.unlink()
    assert claim.has_ended(state)


def test_a_watch_outlasts_long_errors_and_still_sees_the_end(file, monkeypatch):
    state, seen, looks = file("{}"), threading.Event(), threading.Semaphore(0)
    lstat = failing(Path.lstat, *[errno.EIO] * 10)
    monkeypatch.setattr(Path, "lstat", lambda path: looks.release() or lstat(path))
    claim.watch(state, seen.set)
    assert all(looks.acquire(timeout=60) for _ in range(12))
    assert not seen.is_set()
    state.unlink()
    assert seen.wait(60)


def test_an_error_makes_no_result_seem_missing(tmp_path, monkeypatch):
    (receipt := Receipt("step", {}, "key", {})).write(tmp_path)
    monkeypatch.setattr(Path, "read_bytes", failing(Path.read_bytes, errno.ESTALE))
    assert read_receipt(tmp_path / receipt.name) == receipt
    monkeypatch.setattr(Path, "lstat", failing(Path.lstat, *[errno.EIO] * 3))
    with pytest.raises(OSError, match="Input/output"):
        Folder(tmp_path).holds("work")


def test_a_job_of_a_run_that_never_began_fails(tmp_path, monkeypatch):
    monkeypatch.setenv(claim.VARIABLE, "")
    with pytest.raises(RuntimeError, match="has not taken"):
        claim.state_file(tmp_path)


def test_only_a_command_that_runs_jobs_takes_the_folder():
    from snakemake.cli import get_argument_parser

    assert set(host._OTHER_COMMANDS.split()) <= set(vars(get_argument_parser().parse_args([])))
    for options in ("--lint", "--dag", "-S", "--report", "--list-rules", "--unlock"):
        assert not host.runs_jobs(["bin/snakemake", "-c1", options])
    for options in ("--touch", "--report r.html --report-after-run", "--config a=--dag"):
        assert host.runs_jobs(["snakemake/__main__.py", "-c1", *options.split()])


def test_an_interpreter_under_a_path_with_a_space_serves_shells_and_subprocesses(
    tmp_path, monkeypatch
):
    (tmp_path / "my programs").symlink_to(sys.prefix)
    monkeypatch.setenv("PHYLOWF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "my programs/bin/python"))
    host._spare_interpreter_the_quotes()
    assert run(tmp_path, sys.executable, "-c", "import yaml; print(1)") == "1\n"
    assert run(tmp_path, "sh", "-c", f"{sys.executable} -c 'import yaml; print(1)'") == "1\n"
