"""From a subset's alignment, and the other methods' trees, to `parsimony/<subset>/`."""

PARSIMONY = DATASET + "/parsimony/{subset}"


rule fitch:
    """Fitch and Sankoff parsimony."""
    input:
        step_inputs("fitch"),
        unpack(sequences),
        compiled=compiled("starting_trees"),
    output:
        summary=PARSIMONY + "/classical.tsv",
        states=PARSIMONY + "/ancestral_states.tsv",
        tree=PARSIMONY + "/fitch.nwk",
        ties=PARSIMONY + "/fitch_ties.nwk",
        consensus=PARSIMONY + "/fitch_consensus.nwk",
        sankoff=PARSIMONY + "/sankoff.nwk",
    log:
        LOGS + "/{subset}/fitch.log",
    params:
        settings=settings("fitch"),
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
        trees=PARSIMONY + "/trees.tsv",
        best=PARSIMONY + "/best.nwk",
        edges=PARSIMONY + "/edges.tsv",
        ancestors=PARSIMONY + "/ancestors.tsv",
        check=PARSIMONY + "/cvxpy_check.tsv",
    log:
        LOGS + "/{subset}/probability_parsimony.log",
    params:
        settings=settings("probability"),
        trees=method_trees(["likelihood", "distance"]),
    conda:
        ENVIRONMENT
    script:
        "../scripts/probability_parsimony.py"
