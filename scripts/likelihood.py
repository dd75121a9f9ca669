from phylowf.workflow.job import job
from phylowf.files.text import write_json, write_text
from phylowf.likelihood.stage import infer
from phylowf.tables import write_table
from phylowf.tree.newick import write_tree
from phylowf.workflow.likelihood_inputs import LikelihoodInputs

with job(snakemake) as output:
    inputs = LikelihoodInputs(snakemake)
    settings = inputs.settings
    hypotheses = inputs.hypotheses._replace(trees=inputs.user_trees, clades=settings.clades)
    found = infer(
        inputs.alignment,
        inputs.data,
        inputs.models,
        inputs.seed,
        hypotheses,
        settings.searches,
        site_map=inputs.site_map,
        gene_trees=inputs.gene_trees,
        store=inputs.store,
    )
    for name, table in found.tables.items():
        write_table(output[name], table)
    trees = found.trees | {"recommended": found.rooted("recommended", inputs.outgroup)}
    for role in ("reversible", "recommended", "general"):
        tree = trees.get(role)
        write_tree(output[role], tree, tree and found.edge_support(role, tree))
        write_text(output[f"{role}_sites"], found.tests[role].consel() if tree else "")
    write_json(output.support, found.support_json() | {"subset": inputs.subset}, indent=None)
    write_json(output.fits, {label: fit.to_json() for label, fit in found.fits.items()}, None)
