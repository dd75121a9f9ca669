from phylowf.workflow.job import job, logger
from phylowf.workflow.warm import WARMERS

with job(snakemake):
    logger.info("compiling, unless this was done before")
    WARMERS[snakemake.wildcards.kernels]()
