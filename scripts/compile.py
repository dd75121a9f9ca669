from phylowf.workflow.job import job
from phylowf.workflow.warm import WARMERS

with job(snakemake):
    WARMERS[snakemake.wildcards.kernels]()
