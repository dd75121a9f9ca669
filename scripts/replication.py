from pathlib import Path

from phylowf.workflow.job import job
from phylowf.replication.papers import replication_table
from phylowf.replication.weng import figure_data
from phylowf.tables import write_table

with job(snakemake):
    results = Path(snakemake.output.ledger).parent
    write_table(snakemake.output.ledger, replication_table(results, snakemake.params.seed))
    for name, table in figure_data(results).items():
        write_table(Path(snakemake.output.figures, f"{name}.tsv"), table)
