"""From the reversible model's best fit to `model_test/<subset>/`."""

MODEL_TEST = f"{DATASET}/model_test/{{subset}}"


rule bootstrap:
    """Simulate and test a share of the replicates."""
    input:
        step_inputs("model_test"),
        unpack(sequences),
        parts=rules.parts.output[0],
        fits=rules.likelihood.output.fits,
    output:
        f"{WORK}/{{subset}}/bootstrap.{{batch}}-of-{{batches}}.json",
    log:
        f"{LOGS}/{{subset}}/bootstrap.{{batch}}-of-{{batches}}.log",
    params:
        settings=settings("model_test"),
    resources:
        **needs("trees"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/bootstrap.py"


rule model_test:
    """The likelihood ratio test, of the whole tree and of each edge."""
    input:
        step_inputs("model_test"),
        unpack(sequences),
        parts=rules.parts.output[0],
        fits=rules.likelihood.output.fits,
        replicates=batches_of("bootstrap"),
    output:
        lrt=f"{MODEL_TEST}/lrt.tsv",
        bootstrap=f"{MODEL_TEST}/bootstrap.tsv",
        edges=f"{MODEL_TEST}/edges.tsv",
    log:
        f"{LOGS}/{{subset}}/model_test.log",
    params:
        settings=settings("model_test"),
        reason=lambda wildcards: plan_of(wildcards)["skipped"].get("general_model"),
    resources:
        **needs("trees"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/model_test.py"
