"""From a subset's alignment to `likelihood/<subset>/`."""

LIKELIHOOD = DATASET + "/likelihood/{subset}"


rule parts:
    """Divide the subset's sites among models of their own."""
    input:
        step_inputs("parts"),
        unpack(verdicts_if_needed),
        summary=rules.ingest.output.summary,
    output:
        WORK + "/{subset}/parts.json",
    log:
        LOGS + "/{subset}/parts.log",
    params:
        settings=settings("parts"),
        plan=planned("taxa"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/parts.py"


rule explore:
    """Fit a share of all topologies or, above eight taxa, run one search."""
    input:
        step_inputs("explore"),
        unpack(sequences),
        parts=rules.parts.output[0],
        compiled=compiled("likelihood", "starting_trees"),
    output:
        WORK + "/{subset}/explore.{batch}-of-{batches}.json",
    log:
        LOGS + "/{subset}/explore.{batch}-of-{batches}.log",
    priority: 2
    params:
        settings=settings("explore"),
        plan=planned("models"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/explore.py"


rule likelihood:
    """Fit the contenders fully, and test them against each other."""
    input:
        step_inputs("likelihood"),
        unpack(sequences),
        parts=rules.parts.output[0],
        explored=batches_of("explore"),
        compiled=compiled("likelihood", "starting_trees"),
    output:
        topologies=LIKELIHOOD + "/topologies.tsv",
        tests=LIKELIHOOD + "/topology_tests.tsv",
        roots=LIKELIHOOD + "/roots.tsv",
        general=LIKELIHOOD + "/best.nwk",
        reversible=LIKELIHOOD + "/best_reversible.nwk",
        general_sites=LIKELIHOOD + "/general.sitelh",
        reversible_sites=LIKELIHOOD + "/reversible.sitelh",
        fits=WORK + "/{subset}/fits.json",
    log:
        LOGS + "/{subset}/likelihood.log",
    priority: 2
    params:
        settings=settings("likelihood"),
        plan=planned("models"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/likelihood.py"


rule diagnostics:
    """Edges, nodes and divergence matrices of the best trees and the user's."""
    input:
        step_inputs("likelihood"),
        unpack(sequences),
        parts=rules.parts.output[0],
        fits=rules.likelihood.output.fits,
    output:
        fits=LIKELIHOOD + "/fits.tsv",
        parts=LIKELIHOOD + "/parts.tsv",
        edges=LIKELIHOOD + "/edges.tsv",
        nodes=LIKELIHOOD + "/nodes.tsv",
        divergence=LIKELIHOOD + "/divergence.tsv",
    log:
        LOGS + "/{subset}/diagnostics.log",
    params:
        settings=settings("likelihood"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/diagnostics.py"
