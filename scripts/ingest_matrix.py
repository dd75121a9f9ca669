from phylowf.files import write_json
from phylowf.workflow.inputs import Inputs
from phylowf.workflow.job import job

with job(snakemake):
    write_json(snakemake.output.summary, {"taxa": Inputs(snakemake).matrix.taxa})
