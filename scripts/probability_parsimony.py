from phylowf.workflow.job import job
from phylowf.parsimony.ancestors import probability_tables
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.convex import check_sample
from phylowf.parsimony.probability import ProbabilityParsimony
from phylowf.parsimony.sankoff import Sankoff
from phylowf.parsimony.stage import rank_candidates
from phylowf.tables import write_table
from phylowf.tree.newick import read_result_tree, write_tree
from phylowf.workflow.inputs import Inputs
from phylowf.workflow.stages.parsimony import ParsimonySettings

with job(snakemake) as output:
    inputs = Inputs(snakemake, ParsimonySettings)
    alignment, settings = inputs.alignment, inputs.settings
    parsimony = ProbabilityParsimony(Characters.of(alignment.by_alphabet()[0][1]), settings.unknown)
    fitch = Sankoff.unweighted(Characters.of(alignment, settings.gaps == "state"))
    trees = {"fitch": read_result_tree(snakemake.input.fitch)} | inputs.method_trees
    candidates = {name: [tree] for name, tree in trees.items() if tree}
    candidates["user"] = [tree for tree in inputs.user_trees if tree.taxa == inputs.taxa]

    best, table = rank_candidates(parsimony, fitch, candidates, inputs.fixed_tree)
    edges, ancestors = probability_tables(parsimony, best.tree)
    write_table(output.cvxpy_check, check_sample(parsimony, best, inputs.seed))
    write_table(output.trees, table)
    write_table(output.edges, edges)
    write_table(output.ancestors, ancestors)
    write_tree(output.best, best.tree.with_lengths(edges["length_jc"].to_numpy()))
