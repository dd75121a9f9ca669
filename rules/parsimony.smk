"""From a subset's alignment, and the other methods' trees, to `parsimony/<subset>/`."""

PARSIMONY = f"{DATASET}/parsimony/{{subset}}"


rule fitch:
    """Fitch and Sankoff parsimony."""
    input:
        step_inputs("fitch"),
        unpack(sequences),
        compiled=compiled("starting_trees"),
    output:
        summary=f"{PARSIMONY}/classical.tsv",
        states=f"{PARSIMONY}/ancestral_states.tsv",
        tree=f"{PARSIMONY}/fitch.nwk",
        ties=f"{PARSIMONY}/fitch_ties.nwk",
        consensus=f"{PARSIMONY}/fitch_consensus.nwk",
        sankoff=f"{PARSIMONY}/sankoff.nwk",
    log:
        f"{LOGS}/{{subset}}/fitch.log",
    params:
        settings=settings("fitch"),
    resources:
        **needs("trees"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/fitch.py"


rule probability_parsimony:
    """Score the candidate trees, and search on from the shortest."""
    input:
        step_inputs("probability"),
        unpack(sequences),
        compiled=compiled("probability"),
        fitch=rules.fitch.output.tree,
        others=tree_outputs(["likelihood", "distance"]),
    output:
        trees=f"{PARSIMONY}/trees.tsv",
        best=f"{PARSIMONY}/best.nwk",
        edges=f"{PARSIMONY}/edges.tsv",
        ancestors=f"{PARSIMONY}/ancestors.tsv",
        check=f"{PARSIMONY}/cvxpy_check.tsv",
    log:
        f"{LOGS}/{{subset}}/probability_parsimony.log",
    params:
        settings=settings("probability"),
        trees=method_trees(["likelihood", "distance"]),
    resources:
        **needs("trees"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/probability_parsimony.py"
