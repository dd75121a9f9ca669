"""From the reversible model's tree to `clock/<subset>/`."""

CLOCK = f"{DATASET}/clock/{{subset}}"
CLOCK_TABLES = "roots test relative_rates langley_fitch tip_dates date_tests root_to_tip node_ages"
CLOCK_TREES = "rooted_paralogues rooted_outgroup rooted_clock rooted_midpoint clock dated smoothed"


rule clock:
    """Root the tree, test the clock, and date the nodes."""
    input:
        step_inputs("clock"),
        unpack(sequences),
        unpack(verdicts_if_needed),
        fits=rules.likelihood.output.fits,
    output:
        **{name: f"{CLOCK}/{name}.tsv" for name in CLOCK_TABLES.split()},
        **{name: f"{CLOCK}/{name}.nwk" for name in CLOCK_TREES.split()},
    log:
        f"{LOGS}/{{subset}}/clock.log",
    params:
        settings=settings("clock"),
    resources:
        **needs("trees"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/clock.py"
