from phylowf.workflow.job import job
from phylowf.clock.date_file import read_date_file
from phylowf.workflow.inputs import Inputs
from phylowf.workflow.notes import tell
from phylowf.workflow.user_trees import tree_notes

with job(snakemake) as output:
    inputs = Inputs(snakemake)
    names = inputs.taxa, inputs.left_out
    outgroup = inputs.settings.outgroup if snakemake.params.job["settings"]["outgroup"] else []
    notes = tree_notes(snakemake.input, *names, outgroup)
    if path := inputs.path("dates"):
        notes += read_date_file(path, *names).notes
    tell(notes, output.notes)
