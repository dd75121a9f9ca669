from phylowf.workflow.job import job
from phylowf.admixture.stage import admixture_tables
from phylowf.distance.measures import distances
from phylowf.distance.trees import preferred
from phylowf.tables import write_table
from phylowf.workflow.inputs import Inputs

with job(snakemake):
    inputs = Inputs(snakemake)
    if inputs.path("distances"):
        matrices = {"given": inputs.matrix}
    else:
        matrices = distances(inputs.alignment, ["paralinear", "jc", "p"])
    name, named = preferred(matrices), inputs.settings["mixtures"] or {}
    tables = admixture_tables(matrices[name], name, named, inputs.settings["intercept"])
    for output, table in tables.items():
        write_table(snakemake.output[output], table)
