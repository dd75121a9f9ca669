"""From every result to `report.html`."""

HAS_LEDGER = RUN.configuration["replication"]


rule figures:
    """Draw a dataset's figures, and write its part of the report."""
    input:
        step_inputs("figures"),
        dataset_results,
    output:
        figures=report(
            directory(f"{DATASET}/figures"),
            patterns=["{subset}/{figure}.svg"],
            caption="captions/figure.rst",
            category="{dataset}",
            labels={"subset": "{subset}", "figure": "{figure}"},
        ),
        section=f"{WORK}/section.html",
    log:
        f"{LOGS}/figures.log",
    params:
        settings=settings("figures"),
    resources:
        **needs("pairs"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/figures.py"


rule report:
    """Put the datasets, the replication and the methods on one page."""
    input:
        STUDY_TABLES,
        [rules.replication.output.ledger] if HAS_LEDGER else [],
        sections=expand(rules.figures.output.section, dataset=RUN.datasets),
        provenance=rules.provenance.output[0],
    output:
        [directory(f"{RESULTS}/figures")] if HAS_LEDGER or STUDY_TABLES else [],
        page=report(f"{RESULTS}/report.html", caption="captions/report.rst", category="Report"),
    log:
        f"{RESULTS}/work/logs/report.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/report.py"
