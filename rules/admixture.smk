"""From the first analysed subset's distances to `admixture/`."""


rule admixture:
    """Fit the named mixtures, or scan all triples."""
    input:
        step_inputs("admixture"),
        unpack(first_subset),
    output:
        triples=f"{DATASET}/admixture/triples.tsv",
        residuals=f"{DATASET}/admixture/residuals.tsv",
        without=f"{DATASET}/admixture/without.tsv",
        chance=f"{DATASET}/admixture/chance.tsv",
    log:
        f"{LOGS}/admixture.log",
    params:
        settings=settings("admixture"),
    resources:
        **needs("pairs"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/admixture.py"
