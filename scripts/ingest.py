from phylowf.workflow.job import job
from phylowf.alignment.notes import constant_sites_notes, reading_notes
from phylowf.alignment.occupancy import occupancy_table
from phylowf.alignment.read import write_fasta
from phylowf.files.text import write_json
from phylowf.tables import write_table
from phylowf.workflow.ingest import ingest, summary_of
from phylowf.workflow.notes import tell
from phylowf.workflow.user_trees import fixed_root

with job(snakemake) as output:
    files = dict(snakemake.input.items())
    settings = snakemake.params.job["settings"] | files
    found, counts = ingest(files["alignment"], settings), settings["constant_sites"]
    reading = found.reading
    root = fixed_root(settings["fixed_tree"], reading.alignment.taxa, reading.deleted)
    write_fasta(output.alignment, reading.alignment)
    write_table(output.occupancy, occupancy_table(found.unfiltered, found.loci, found.analysed))
    write_json(output.summary, summary_of(reading, counts, root), indent=None)
    tell(reading_notes(reading) + constant_sites_notes(reading.alignment, counts), output.notes)
