"""From the first analysed subset's loci to `gene_trees/`."""


rule locus_trees:
    """Search for the trees of a share of the loci."""
    input:
        users_files("locus_trees"),
        unpack(sequences),
        unpack(verdicts_if_needed),
        setup=output_of("parts", "setup"),
    output:
        **outputs("locus_trees"),
    log:
        log_of("locus_trees"),
    params:
        job=job_of("locus_trees"),
    resources:
        **needs("locus_trees"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/locus_trees.py"


rule gene_trees:
    """Gather the loci's trees, and count those that have each clade."""
    input:
        summary=output_of("ingest", "summary"),
        found=on_first_subset("gene_trees", batches_of("locus_trees")),
        clades=on_first_subset("gene_trees", path_of("likelihood", "clades")),
        sequences=on_first_subset("gene_trees", path_of("subset", "sequences")),
    output:
        **outputs("gene_trees"),
    log:
        log_of("gene_trees"),
    params:
        job=job_of("gene_trees"),
    resources:
        **needs("gene_trees"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/gene_trees.py"
