import shutil
import subprocess
import time

import pytest

from phylowf.alignment.read import write_fasta
from phylowf.tables import read_table
from phylowf.workflow.forecast import ROUNDS
from tests.examples import ROOT
from tests.runs import ENVIRONMENT, configured, differing, run, simulated

pytestmark = pytest.mark.slurm

NO_ACCOUNTING = "--slurm-status-command", "squeue", "--slurm-no-account"
IMPATIENT = "--slurm-init-seconds-before-status-checks", 2, "--seconds-between-status-checks", 2


def test_the_example_gives_the_same_tables_through_slurm(tmp_path):
    shown = run(tmp_path, "phylowf", "--cores", 2, "--config", "results=local")
    assert len(shown.splitlines()) <= 60
    output = run(tmp_path, "phylowf", "--slurm", "--full-log", *NO_ACCOUNTING, *IMPATIENT)
    assert output.count("has been submitted with SLURM jobid") > 10
    assert differing(tmp_path / "local", tmp_path / "results") == []


def running_share(folder):
    """The id of a job that runs some of the likelihood's tasks, if there is one."""
    listed = run(folder, "squeue", "--noheader", "--states=RUNNING", "--format=%i %k").splitlines()
    return next((line.split()[0] for line in listed if "likelihood_tasks" in line), None)


def test_one_subset_is_shared_among_jobs_and_survives_a_time_limit(tmp_path):
    write_fasta(tmp_path / "a.fasta", simulated(9))
    dataset = {"alignment": "a.fasta", "stages": ["likelihood"]}
    arguments = configured(tmp_path, {"a": dataset}, batch_seconds=0.12)
    run(tmp_path, "phylowf", *arguments, "--config", "results=local", "batch_seconds=60")
    command = "phylowf", "--slurm", *NO_ACCOUNTING, *IMPATIENT, *arguments
    with subprocess.Popen(map(str, command), cwd=tmp_path, env=ENVIRONMENT) as process:
        while not (stuck := running_share(tmp_path)):
            assert process.poll() is None
            time.sleep(0.05)
        run(tmp_path, "scancel", "--signal=STOP", "--full", stuck)
        run(tmp_path, "scontrol", "update", f"JobId={stuck}", "TimeLimit=1")
    assert process.returncode == 0
    assert "JobState=TIMEOUT" in run(tmp_path, "scontrol", "show", "job", stuck)
    assert len([*tmp_path.glob("results/a/work/all/tasks.*")]) >= 2 * ROUNDS
    assert differing(tmp_path / "local", tmp_path / "results") == []


def test_the_users_settings_reach_the_jobs(tmp_path):
    alignment = shutil.copy(ROOT / "resources/weng_example1.fasta", tmp_path / "my genes.fasta")
    arguments = configured(tmp_path, {"a b": {"alignment": alignment.name, "stages": ["clock"]}})
    output = run(
        tmp_path,
        "phylowf",
        "--slurm",
        *NO_ACCOUNTING,
        *IMPATIENT,
        *arguments,
        "--config",
        "rates=equal",
    )
    assert read_table(tmp_path / "results/a%20b/clock/all/test.tsv")["model"][0] == "GTR"
    assert "a b: the clock stage" in output


def first_job(folder):
    """The command that submits one job, for a dataset whose folder has a percent sign."""
    shutil.copy(ROOT / "resources/weng_example1.fasta", folder / "a b.fasta")
    options = *NO_ACCOUNTING, *map(str, IMPATIENT), "--retries=0", "--until", "ingest"
    return "phylowf", "run", "a b.fasta", "--slurm", "--", *options


def test_slurms_reason_for_a_refusal_is_shown(tmp_path):
    too_much = "--set-resources", "ingest:mem_mb=900000"
    output = run(tmp_path, *first_job(tmp_path), *too_much, succeeds=False)
    assert "a b ingest failed" in output
    assert "Memory specification can not be satisfied" in output


def test_a_killed_job_is_shown_with_slurms_log(tmp_path):
    options = {"env": ENVIRONMENT, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(first_job(tmp_path), cwd=tmp_path, **options) as process:
        while not (logs := list(tmp_path.glob(".snakemake/slurm_logs/*/*/*.log"))):
            assert process.poll() is None
            time.sleep(0.05)
        run(tmp_path, "scancel", logs[0].stem)
        output = process.stderr.read()
    assert "SLURM status is: 'CANCELLED'" in output
    assert logs[0].name in output
    assert f"JOB {logs[0].stem} ON" in output
