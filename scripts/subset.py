from phylowf.workflow.job import job
from phylowf.alignment.read import write_fasta
from phylowf.workflow.inputs import Inputs

with job(snakemake):
    inputs = Inputs(snakemake)
    write_fasta(snakemake.output[0], inputs.whole.at(inputs.sites(inputs.subset)))
