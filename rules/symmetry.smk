"""From `alignment/all.fasta` to `symmetry/`."""


rule symmetry:
    """Bowker's, Stuart's and Ababneh's tests of every pair in every subset."""
    input:
        step_inputs("symmetry"),
        sequences=rules.ingest.output.alignment,
        summary=rules.ingest.output.summary,
    output:
        pairs=f"{DATASET}/symmetry/pairs.tsv",
        subsets=f"{DATASET}/symmetry/subsets.tsv",
        taxa=f"{DATASET}/symmetry/taxa.tsv",
        warnings=f"{WORK}/frames.json",
    log:
        f"{LOGS}/symmetry.log",
    params:
        settings=settings("symmetry"),
    resources:
        **needs("pairs"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/symmetry.py"


rule passing_partitions:
    """The loci of `alignment/passing.fasta`, for IQ-TREE and RAxML-NG."""
    localrule: True
    input:
        step_inputs("subset"),
        summary=rules.ingest.output.summary,
        verdicts=rules.symmetry.output.subsets,
    output:
        nexus=f"{DATASET}/alignment/passing.nex",
        raxml=f"{DATASET}/alignment/passing.partitions",
    log:
        f"{LOGS}/passing_partitions.log",
    params:
        settings=settings("subset"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/passing_partitions.py"
