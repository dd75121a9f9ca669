from phylowf.files import write_json
from phylowf.likelihood.explore import fit_each, search
from phylowf.tree.enumeration import MOST_TAXA_ENUMERATED, all_topologies
from phylowf.workflow.inputs import Inputs
from phylowf.workflow.job import job

with job(snakemake):
    inputs = Inputs(snakemake)
    first, step = inputs.batch
    if len(inputs.taxa) <= MOST_TAXA_ENUMERATED:
        found = fit_each(inputs.data, inputs.models, [*all_topologies(inputs.taxa, first, step)])
    else:
        found = search(inputs.data, inputs.alignment, inputs.models, [first], inputs.seed)
    write_json(snakemake.output[0], found.to_json(), indent=None)
