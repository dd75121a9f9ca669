from phylowf.workflow.job import job
from phylowf.alignment.partitions import nexus_partitions, raxml_partitions
from phylowf.files.text import write_text
from phylowf.symmetry.stage import passing_loci
from phylowf.tables import read_table
from phylowf.workflow.inputs import Inputs

with job(snakemake) as output:
    inputs = Inputs(snakemake)
    subsets = inputs.subsets
    loci = passing_loci(subsets, read_table(snakemake.input.verdicts))
    is_protein = subsets.is_protein[subsets.columns.kept[inputs.sites("passing")]]
    is_protein |= inputs.summary["alphabet"] == "protein"
    protein = {name for name, columns in loci.items() if is_protein[columns[0]]}
    write_text(output.nexus, nexus_partitions(loci, protein))
    write_text(output.raxml, raxml_partitions(loci, protein))
