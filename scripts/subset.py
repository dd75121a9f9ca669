from phylowf.workflow.job import job
from phylowf.alignment.read import alphabet_to_json, write_fasta, write_portable_fasta
from phylowf.files.text import write_json
from phylowf.workflow.inputs import PORTABLE_SUBSET, Inputs

with job(snakemake) as output:
    inputs = Inputs(snakemake)
    write = write_portable_fasta if inputs.subset == PORTABLE_SUBSET else write_fasta
    subset = inputs.whole.at(inputs.sites(inputs.subset))
    write(output.sequences, subset)
    write_json(output.alphabet, alphabet_to_json(subset), indent=None)
