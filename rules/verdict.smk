"""From every stage's results to `comparison/<subset>/`, and the run's provenance."""

COMPARISON = f"{DATASET}/comparison/{{subset}}"


rule verdict:
    """Compare the methods' trees, and draw the conclusion."""
    localrule: True
    input:
        step_inputs("verdict"),
        unpack(evidence),
        summary=rules.ingest.output.summary,
        trees=tree_outputs(TREE_STAGES),
    output:
        trees=f"{COMPARISON}/trees.tsv",
        distances=f"{COMPARISON}/robinson_foulds.tsv",
        verdict=f"{COMPARISON}/verdict.json",
    log:
        f"{LOGS}/{{subset}}/verdict.log",
    params:
        settings=settings("verdict"),
        plan=planned("models", "too_few_data", "skipped", "absent"),
        trees=method_trees(TREE_STAGES),
    conda:
        ENVIRONMENT
    script:
        "../scripts/verdict.py"


rule provenance:
    """Record the versions, the configuration and the inputs' checksums."""
    localrule: True
    input:
        whole_stamp,
        expand(rules.ingest.output.summary, dataset=RUN.datasets),
    output:
        f"{RESULTS}/provenance.json",
    log:
        f"{RESULTS}/work/logs/provenance.log",
    params:
        configuration=lambda wildcards: RUN.configuration,
    conda:
        ENVIRONMENT
    script:
        "../scripts/provenance.py"
