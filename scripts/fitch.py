from phylowf.workflow.job import job
from phylowf.errors import UserError
from phylowf.files.text import write_text
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.costs import cost_matrix
from phylowf.parsimony.stage import classical
from phylowf.tables import write_table
from phylowf.tree.newick import topology, write_tree
from phylowf.workflow.failure import logger
from phylowf.workflow.inputs import Inputs
from phylowf.workflow.stages.parsimony import ParsimonySettings

with job(snakemake) as output:
    inputs = Inputs(snakemake, ParsimonySettings)
    settings = inputs.settings
    characters = Characters.of(inputs.alignment, settings.gaps == "state")
    given, costs = inputs.path("costs") or settings.costs, None
    try:
        costs = cost_matrix(given, characters.states) if given else None
    except UserError:  # they were checked against the dataset's own alphabet
        logger.warning("`costs` are not for this subset's alphabet, so it has no Sankoff tree.")
    found = classical(
        characters, inputs.seed, settings.moves, settings.support, costs, inputs.fixed_tree
    )
    write_table(output.classical, found.summary)
    write_table(output.ancestral_states, found.states)
    write_tree(output.fitch, found.trees[0], found.support)
    write_text(output.fitch_ties, "".join(f"{topology(tree)}\n" for tree in found.trees))
    write_tree(output.fitch_consensus, found.consensus)
    write_tree(output.sankoff, found.sankoff)
