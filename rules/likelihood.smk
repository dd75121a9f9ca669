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
    resources:
        **needs("parts"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/parts.py"


rule explore:
    """Fit a share of all topologies, or run some searches, under the usual and the general model."""
    input:
        users_files("explore"),
        unpack(sequences),
        setup=output_of("parts", "setup"),
    output:
        **outputs("explore"),
    log:
        log_of("explore"),
    priority: 2
    params:
        job=job_of("explore"),
    threads: planned_threads
    resources:
        **forecast_needs(),
    conda:
        ENVIRONMENT
    script:
        "../scripts/explore.py"


rule choose:
    """Fit every candidate model to the usual model's best tree, and recommend one."""
    input:
        users_files("choose"),
        unpack(sequences),
        setup=output_of("parts", "setup"),
        found=batches_of("explore"),
    output:
        **outputs("choose"),
    log:
        log_of("choose"),
    priority: 2
    params:
        job=job_of("choose"),
    threads: planned_threads
    resources:
        **forecast_needs(),
    conda:
        ENVIRONMENT
    script:
        "../scripts/choose.py"


rule search:
    """Run some searches under the recommended model."""
    input:
        users_files("search"),
        unpack(sequences),
        setup=output_of("parts", "setup"),
        choice=output_of("choose", "choice"),
    output:
        **outputs("search"),
    log:
        log_of("search"),
    priority: 2
    params:
        job=job_of("search"),
    threads: planned_threads
    resources:
        **forecast_needs(),
    conda:
        ENVIRONMENT
    script:
        "../scripts/search.py"


rule likelihood:
    """Find each clade's rivals, and give support, tests and the verdict on each clade."""
    input:
        users_files("likelihood"),
        unpack(sequences),
        setup=output_of("parts", "setup"),
        choice=output_of("choose", "choice"),
        found=batches_of("search"),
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
