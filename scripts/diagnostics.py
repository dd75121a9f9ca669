from phylowf.workflow.job import job
from phylowf.likelihood.diagnostics import diagnostics
from phylowf.tables import write_table
from phylowf.workflow.inputs import Inputs

with job(snakemake):
    inputs = Inputs(snakemake)
    for name, table in diagnostics(inputs.fits, inputs.data, inputs.alignment).items():
        write_table(snakemake.output[name], table)
