"""The same input gives the same results, and a changed one reruns what depends on it."""

import os
import signal
import subprocess

import pytest

from phylowf.alignment.read import write_fasta
from phylowf.tables import read_table
from tests.runs import (
    ENVIRONMENT,
    SNAKEMAKE,
    configured,
    differing,
    simulated,
    snakemake,
)

pytestmark = pytest.mark.xdist_group("reruns")

SETTINGS = {"bootstrap": 20, "support": 10}
SYMMETRY = "results/d/symmetry/subsets.tsv"


def prepared(folder, order=1, **settings):
    """Five taxa are enumerated, and nine are searched."""
    datasets = {}
    for name, taxa in (("five", 5), ("nine", 9)):
        records = simulated(taxa).records()[::order]
        (folder / f"{name}.fasta").write_text("".join(f">{n}\n{text}\n" for n, text in records))
        datasets[name] = SETTINGS | {"alignment": f"{name}.fasta", "searches": 2}
    datasets["five"]["stages"] = ["model_test"]
    verdicts = (f"results/{name}/comparison/all/verdict.json" for name in datasets)
    return *verdicts, *configured(folder, datasets, **settings)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    snakemake(folder, *prepared(folder))
    return folder


def test_cores_batches_row_order_and_kills_change_nothing(reference, tmp_path):
    arguments = prepared(tmp_path, order=-1, batch_seconds=0.2)
    for last_line in ("rule likelihood:", "rule bootstrap:"):
        command = [*SNAKEMAKE, "--cores", "1", *arguments]
        options = {"env": ENVIRONMENT, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **options) as process:
            assert any(last_line in line for line in process.stderr)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            os.killpg(process.pid, signal.SIGKILL)
    kept = (path for name in ("*-of-*", "fits/*") for path in tmp_path.glob(f"*/*/work/all/{name}"))
    batches = {path: path.stat().st_mtime for path in kept}
    snakemake(tmp_path, *arguments, cores=1)
    # Only the batch that the kill met may have run again.
    assert sum(path.stat().st_mtime != time for path, time in batches.items()) <= 1 < len(batches)
    assert len(list(tmp_path.glob("results/five/work/all/bootstrap.*.json"))) > 1
    assert differing(reference / "results", tmp_path / "results") == []


def test_changes_that_dates_and_snakemakes_memory_would_miss(tmp_path):
    here, there, alignment = tmp_path / "here", tmp_path / "there", tmp_path / "d.fasta"
    table = tmp_path / SYMMETRY

    def sites_and_subsets(folder, *options):
        folder.mkdir(exist_ok=True)
        dataset = f"alignment={alignment}", f"results={tmp_path / 'results'}", "stages=symmetry"
        snakemake(folder, table, "--config", *dataset, *options)
        return read_table(table)["sites"][0], len(read_table(table))

    write_fasta(alignment, simulated(4, 300))
    assert sites_and_subsets(here) == (300, 1)
    assert sites_and_subsets(there, "codon_start=1") == (300, 5)
    assert sites_and_subsets(here) == (300, 1)
    write_fasta(alignment, simulated(4, 200))
    os.utime(alignment, (0, 0))
    assert sites_and_subsets(here) == (200, 1)


def test_a_removed_locus_leaves_nothing_and_a_bad_file_loses_nothing(tmp_path):
    write_fasta(tmp_path / "d.fasta", simulated(4))
    dataset = {"alignment": "d.fasta", "partitions": "d.txt", "stages": ["distance"], "support": 0}
    (tmp_path / "d.txt").write_text("DNA, ND5/6 = 1-200\nDNA, .. = 201-400\n")
    snakemake(tmp_path, *configured(tmp_path, {"d": dataset | {"analyse": ["ND5/6", ".."]}}))
    assert {path.name for path in tmp_path.glob("results/d/distance/*")} == {"ND5%2F6", "%2E."}

    arguments = configured(tmp_path, {"d": dataset | {"analyse": [".."]}})
    (tmp_path / "d.txt").write_text("DNA, .. = 201-500\n")
    assert "the range 201-500" in snakemake(tmp_path, *arguments, succeeds=False)
    assert "ND5/6" in (tmp_path / SYMMETRY).read_text()

    (tmp_path / "d.txt").write_text("DNA, .. = 201-400\n")
    snakemake(tmp_path, *arguments)
    assert list(tmp_path.glob("results/d/**/*ND5*")) == []
    assert len(list(tmp_path.glob("results/_earlier/*/d/distance/ND5%2F6/jc.phy"))) == 1
    assert "ND5" not in (tmp_path / SYMMETRY).read_text()
