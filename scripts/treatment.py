from phylowf.workflow.job import job
from phylowf.alignment.read import write_fasta, write_portable_fasta
from phylowf.alignment.recoding import in_digits
from phylowf.files.text import write_json
from phylowf.symmetry.stage import subset_tables
from phylowf.tables import read_table, write_table
from phylowf.treatments.stage import meaning_of, treat
from phylowf.workflow.inputs import Inputs
from phylowf.workflow.stages.symmetry import SymmetrySettings

with job(snakemake) as output:
    inputs = Inputs(snakemake, SymmetrySettings)
    base, treatment = meaning_of(inputs.subset, inputs.subsets)
    code = inputs.settings.genetic_code
    outliers = read_table(path) if (path := inputs.path("outliers")) else None
    treated = treat(inputs.whole, inputs.subsets, inputs.sites(base), treatment, code, outliers)
    write_fasta(output.sequences, treated.alignment)
    write_portable_fasta(output.export, in_digits(treated.alignment))
    write_json(output.description, treated.to_json(), indent=None)
    for name, table in subset_tables(inputs.subset, treated.alignment)._asdict().items():
        write_table(output[name], table)
