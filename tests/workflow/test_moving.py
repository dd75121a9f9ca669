"""A folder of data and results may move."""

from phylowf.alignment.read import write_fasta
from tests.runs import result_files, rules_run, simulated, snakemake


def test_a_moved_folder_keeps_its_results(tmp_path):
    arguments = "--config", "alignment=data/d.fasta", "stages=symmetry"
    write_fasta(tmp_path / "old/data/d.fasta", simulated(4, 100))
    snakemake(tmp_path / "old", *arguments, cores=1)
    before = result_files(tmp_path / "old/results")

    new = (tmp_path / "old").rename(tmp_path / "new")
    # These two state where the files are.
    assert rules_run(snakemake(new, *arguments, cores=1)) == {"provenance", "report"}
    assert result_files(new / "results") == before
    assert not (new / "results/_earlier").exists()

    newer = new.rename(tmp_path / "newer")
    write_fasta(newer / "data/d.fasta", simulated(4, 120))
    assert "ingest" in rules_run(snakemake(newer, *arguments, "--until", "ingest", cores=1))
