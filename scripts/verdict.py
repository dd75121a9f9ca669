from phylowf.workflow.job import job
from phylowf.files.text import read_json, write_json
from phylowf.tables import read_table, write_table
from phylowf.verdict.comparison import by_model, distance_table, tree_table
from phylowf.verdict.files import write_answers
from phylowf.verdict.judged_tree import JudgedTree
from phylowf.verdict.phylogeny import with_splits
from phylowf.verdict.verdict import TABLES, subset_verdict
from phylowf.workflow.inputs import Inputs
from phylowf.workflow.record import Plan

with job(snakemake) as output:
    inputs = Inputs(snakemake)
    tables = {name: read_table(path) for name in TABLES if (path := inputs.path(name))}
    trees = inputs.method_trees
    named = by_model(trees, tables["models"]) if "models" in tables else trees
    write_table(output.trees, tree_table(named))
    write_table(output.robinson_foulds, distance_table(named))

    plan = Plan.from_json(read_json(snakemake.input.plans)[snakemake.wildcards.subset])
    outgroup = inputs.settings.outgroup
    found = subset_verdict(inputs.subset, plan.only(inputs.seen), trees, tables, outgroup)
    write_json(output.verdict, found.to_json())

    if found.recommended_tree:
        clades = with_splits(tables["clades"], trees["reversible"], trees["recommended"], outgroup)
        judged = JudgedTree.of(trees["recommended"], clades, outgroup)
        folder = output.verdict.parent
        figures = folder.parents[1] / "figures" / folder.name
        write_answers(folder, figures, found, judged, inputs.summary["taxa"])
