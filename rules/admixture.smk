"""From the first analysed subset's distances to `admixture/`."""


def first_subset(wildcards):
    subset = RUN.analysed(wildcards.dataset)[0]
    return sequences({"dataset": wildcards.dataset, "subset": subset})


rule admixture:
    """Fit the named mixtures, or scan all triples."""
    input:
        step_inputs("admixture"),
        unpack(first_subset),
    output:
        triples=DATASET + "/admixture/triples.tsv",
        residuals=DATASET + "/admixture/residuals.tsv",
        without=DATASET + "/admixture/without.tsv",
        chance=DATASET + "/admixture/chance.tsv",
    log:
        LOGS + "/admixture.log",
    params:
        settings=settings("admixture"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/admixture.py"
