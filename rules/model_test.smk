"""From the reversible model's best fit to `model_test/<subset>/`."""


rule bootstrap:
    """Simulate and test a share of the replicates."""
    input:
        users_files("bootstrap"),
        unpack(sequences),
        setup=output_of("parts", "setup"),
        fits=output_of("likelihood", "fits"),
    output:
        **outputs("bootstrap"),
    log:
        log_of("bootstrap"),
    priority: 1
    params:
        job=job_of("bootstrap"),
    resources:
        **needs("bootstrap"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/bootstrap.py"


rule model_test:
    """The likelihood ratio test, of the whole tree and of each edge."""
    input:
        users_files("model_test"),
        unpack(sequences),
        setup=output_of("parts", "setup"),
        fits=output_of("likelihood", "fits"),
        replicates=batches_of("bootstrap"),
    output:
        **outputs("model_test"),
    log:
        log_of("model_test"),
    params:
        job=job_of("model_test"),
    resources:
        **needs("model_test"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/model_test.py"
