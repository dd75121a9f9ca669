"""From a subset's alignment to `likelihood/<subset>/`."""

LIKELIHOOD = f"{DATASET}/likelihood/{{subset}}"


rule parts:
    """Divide the subset's sites among models of their own."""
    localrule: True
    input:
        step_inputs("parts"),
        unpack(verdicts_if_needed),
        summary=rules.ingest.output.summary,
    output:
        f"{WORK}/{{subset}}/parts.json",
    log:
        f"{LOGS}/{{subset}}/parts.log",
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
        f"{WORK}/{{subset}}/explore.{{batch}}-of-{{batches}}.json",
    log:
        f"{LOGS}/{{subset}}/explore.{{batch}}-of-{{batches}}.log",
    priority: 2
    params:
        settings=settings("explore"),
        plan=planned("models"),
    resources:
        **needs("trees"),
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
        topologies=f"{LIKELIHOOD}/topologies.tsv",
        tests=f"{LIKELIHOOD}/topology_tests.tsv",
        roots=f"{LIKELIHOOD}/roots.tsv",
        general=f"{LIKELIHOOD}/best.nwk",
        reversible=f"{LIKELIHOOD}/best_reversible.nwk",
        general_sites=f"{LIKELIHOOD}/general.sitelh",
        reversible_sites=f"{LIKELIHOOD}/reversible.sitelh",
        fits=f"{WORK}/{{subset}}/fits.json",
    log:
        f"{LOGS}/{{subset}}/likelihood.log",
    priority: 2
    params:
        settings=settings("likelihood"),
        plan=planned("models"),
    resources:
        **needs("trees"),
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
        fits=f"{LIKELIHOOD}/fits.tsv",
        parts=f"{LIKELIHOOD}/parts.tsv",
        edges=f"{LIKELIHOOD}/edges.tsv",
        nodes=f"{LIKELIHOOD}/nodes.tsv",
        divergence=f"{LIKELIHOOD}/divergence.tsv",
    log:
        f"{LOGS}/{{subset}}/diagnostics.log",
    params:
        settings=settings("likelihood"),
    resources:
        **needs("trees"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/diagnostics.py"
