from pathlib import Path

from phylowf.workflow.job import job
from phylowf.distance.matrix import write_matrix
from phylowf.distance.stage import alignment_stage, matrix_stage
from phylowf.tables import write_table
from phylowf.tree.newick import write_tree
from phylowf.workflow.inputs import Inputs

with job(snakemake):
    inputs, folder = Inputs(snakemake), Path(snakemake.output[0])
    if inputs.path("distances"):
        found = matrix_stage(inputs.matrix, inputs.seed, inputs.fixed_tree)
    else:
        replicates = snakemake.params.plan["nj_support"]
        found = alignment_stage(inputs.alignment, replicates, inputs.seed, inputs.fixed_tree)
    for name, matrix in found.matrices.items():
        write_matrix(folder / f"{name}.phy", matrix)
    for name, tree in found.trees.items():
        write_tree(folder / f"{name}.nwk", tree, found.supports.get(name))
    for name, table in found.tables.items():
        write_table(folder / f"{name}.tsv", table)
