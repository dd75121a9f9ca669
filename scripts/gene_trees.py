from phylowf.workflow.job import job
from phylowf.files.text import read_json, write_text
from phylowf.gene_trees.stage import (
    ROLES,
    concordance_table,
    loci_in_batches,
    locus_table,
    tree_file,
)
from phylowf.tables import read_table, write_table
from phylowf.workflow.inputs import Inputs

with job(snakemake) as output:
    inputs = Inputs(snakemake)
    loci = loci_in_batches(map(read_json, snakemake.input.found))
    for role in ROLES:
        write_text(output[role], tree_file(loci, role))
    write_table(output.loci, locus_table(loci))
    clades, taxa = read_table(snakemake.input.clades), tuple(inputs.summary["taxa"])
    table = concordance_table(clades, inputs.alignment, loci, taxa, inputs.seed)
    write_table(output.concordance, table)
