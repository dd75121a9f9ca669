"""From a subset's alignment, or a supplied matrix, to `distance/<subset>/`."""

DISTANCE = f"{DATASET}/distance/{{subset}}"


rule distance:
    """Distances, the trees built from them, and how tree-like they are."""
    input:
        step_inputs("distance"),
        unpack(sequences),
    output:
        # Which matrices and trees there are depends on the data, so they share one output.
        directory(DISTANCE),
    log:
        f"{LOGS}/{{subset}}/distance.log",
    params:
        settings=settings("distance"),
        plan=planned("nj_support"),
    resources:
        **needs("pairs"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/distance.py"
