from phylowf.workflow.job import job
from phylowf.alignment.download import download
from phylowf.alignment.read import write_fasta

with job(snakemake):
    write_fasta(snakemake.output[0], download(snakemake.params.source))
