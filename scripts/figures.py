from pathlib import Path

from phylowf.files import write_text
from phylowf.report.dataset import dataset_section
from phylowf.workflow.job import job

with job(snakemake):
    figures, outgroup = Path(snakemake.output.figures), snakemake.params.settings["outgroup"]
    write_text(snakemake.output.section, dataset_section(figures.parent, outgroup, figures))
