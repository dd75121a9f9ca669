"""From a subset's alignment to `likelihood/<subset>/`, and the clades in `comparison/<subset>/`."""


rule parts:
    """Divide the subset's sites among models of their own, and list the candidate models."""
    input:
        users_files("parts"),
        unpack(sequences),
        unpack(verdicts_if_needed),
        compiled=engines("parts", "starting_trees"),
    output:
        **outputs("parts"),
    log:
        log_of("parts"),
    priority: 2
    params:
        job=job_of("parts"),
    threads: half_the_threads
    resources:
        **needs("parts"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/parts.py"


rule outliers:
    """Find the stretches of single taxa or clades that do not belong in their columns."""
    input:
        users_files("outliers"),
        sequences=output_of("ingest", "alignment"),
        summary=output_of("ingest", "summary"),
        compiled=engines_unless_masked("outliers"),
    output:
        **outputs("outliers"),
    log:
        log_of("outliers"),
    params:
        job=job_of("outliers"),
    threads: half_the_threads
    resources:
        **needs("outliers"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/outliers.py"


rule likelihood_tasks:
    """Run a share of one round's searches and fits, and keep them in the subset's store."""
    input:
        users_files("likelihood_tasks"),
        unpack(sequences),
        setup=output_of("parts", "setup"),
        earlier=previous_round,
    output:
        **outputs("likelihood_tasks"),
    log:
        log_of("likelihood_tasks"),
    priority: 2
    params:
        job=job_of("likelihood_tasks"),
    threads: planned_threads
    resources:
        **forecast_needs(),
    conda:
        ENVIRONMENT
    script:
        "../scripts/likelihood_tasks.py"


rule likelihood:
    """Run the tasks that remain, and give support, tests and the verdict on each clade."""
    input:
        users_files("likelihood"),
        unpack(sequences),
        unpack(verdicts_if_needed),
        setup=output_of("parts", "setup"),
        shares=batches_of("likelihood_tasks"),
        genes=gene_trees_if_seen,
    output:
        **outputs("likelihood"),
    log:
        log_of("likelihood"),
    priority: 2
    params:
        job=job_of("likelihood"),
    threads: planned_threads
    resources:
        **forecast_needs(),
    conda:
        ENVIRONMENT
    script:
        "../scripts/likelihood.py"


rule diagnostics:
    """Edges, nodes and divergence matrices of the best trees and the user's."""
    input:
        users_files("diagnostics"),
        unpack(sequences),
        setup=output_of("parts", "setup"),
        fits=output_of("likelihood", "fits"),
    output:
        **outputs("diagnostics"),
    log:
        log_of("diagnostics"),
    params:
        job=job_of("diagnostics"),
    resources:
        **needs("diagnostics"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/diagnostics.py"
