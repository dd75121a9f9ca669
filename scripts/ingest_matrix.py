from phylowf.workflow.job import job
from phylowf.distance.matrix import read_matrix
from phylowf.files.text import write_json
from phylowf.workflow.ingest import excluded_taxa
from phylowf.workflow.user_trees import fixed_root

with job(snakemake) as output:
    matrix = read_matrix(path := snakemake.input.distances)
    left_out = excluded_taxa(snakemake.params.job["settings"]["exclude"], matrix.taxa, path)
    taxa = matrix.without(left_out).taxa
    root = fixed_root(snakemake.input.get("fixed_tree"), taxa, left_out)
    write_json(output.summary, {"taxa": taxa, "left_out": left_out, "root": root})
