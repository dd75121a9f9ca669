from pathlib import Path

from phylowf.files import write_json
from phylowf.workflow.inputs import Inputs
from phylowf.workflow.job import job
from phylowf.workflow.plan import plan_matrix, plan_subset

with job(snakemake):
    inputs = Inputs(snakemake)
    plans = {
        Path(path).stem: plan_subset(inputs.read_sequences(path), inputs.settings)
        for path in snakemake.input.subsets
    }
    write_json(snakemake.output[0], plans or {"all": plan_matrix(inputs.taxa, inputs.settings)})
