"""From a subset's alignment, and the other methods' trees, to `parsimony/<subset>/`."""


rule fitch:
    """Fitch and Sankoff parsimony."""
    input:
        users_files("fitch"),
        unpack(sequences),
        compiled=compiled("fitch", "starting_trees"),
    output:
        **outputs("fitch"),
    log:
        log_of("fitch"),
    params:
        job=job_of("fitch"),
    resources:
        **needs("fitch"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/fitch.py"


rule probability_parsimony:
    """Score the candidate trees, and search on from the shortest."""
    input:
        users_files("probability_parsimony"),
        unpack(sequences),
        compiled=compiled("probability_parsimony", "probability"),
        fitch=output_of("fitch", "fitch"),
        others=planned(RUN.tree_sources, "probability_parsimony"),
    output:
        **outputs("probability_parsimony"),
    log:
        log_of("probability_parsimony"),
    params:
        job=job_of("probability_parsimony"),
        trees=planned(RUN.trees, "probability_parsimony"),
    threads: planned_threads
    resources:
        **needs("probability_parsimony"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/probability_parsimony.py"
