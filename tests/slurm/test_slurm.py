import pytest

from tests.runs import differing, run

pytestmark = pytest.mark.slurm

NO_ACCOUNTING = "--slurm-status-command", "squeue", "--slurm-no-account"
IMPATIENT = "--slurm-init-seconds-before-status-checks", 2, "--seconds-between-status-checks", 2


def test_the_example_gives_the_same_tables_through_slurm(tmp_path):
    run(tmp_path, "phylowf", "--cores", 2, "--config", "results=local")
    output = run(tmp_path, "phylowf", "--slurm", *NO_ACCOUNTING, *IMPATIENT)
    assert output.count("has been submitted with SLURM jobid") > 10
    assert differing(tmp_path / "local", tmp_path / "results") == []
