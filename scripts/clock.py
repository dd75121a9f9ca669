from phylowf.workflow.job import job
from phylowf.clock.free import Free
from phylowf.clock.stage import clock_stage
from phylowf.likelihood.data import Data
from phylowf.tables import write_table
from phylowf.tree.newick import write_tree
from phylowf.workflow.inputs import Inputs

with job(snakemake):
    inputs = Inputs(snakemake)
    settings, best = inputs.settings, inputs.fits["reversible"]
    found = clock_stage(
        Free.of(best.model, Data.of(inputs.alignment), best.tree),
        inputs.seed,
        settings["outgroup"],
        settings["paralogues"] or (),
        inputs.dates,
        inputs.loci,
        settings["ages"] or (),
    )
    for name, tree in found.trees.items():
        write_tree(snakemake.output[name], tree)
    for name, table in found.tables.items():
        write_table(snakemake.output[name], table)
