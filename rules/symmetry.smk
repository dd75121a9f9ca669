"""From `alignment/all.fasta` to `symmetry/`."""


rule symmetry:
    """Bowker's, Stuart's and Ababneh's tests of every pair in every subset."""
    input:
        step_inputs("symmetry"),
        sequences=rules.ingest.output.alignment,
        summary=rules.ingest.output.summary,
    output:
        pairs=DATASET + "/symmetry/pairs.tsv",
        subsets=DATASET + "/symmetry/subsets.tsv",
        taxa=DATASET + "/symmetry/taxa.tsv",
        warnings=WORK + "/frames.json",
    log:
        LOGS + "/symmetry.log",
    params:
        settings=settings("symmetry"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/symmetry.py"


rule passing_partitions:
    """The loci of `alignment/passing.fasta`, for IQ-TREE and RAxML-NG."""
    input:
        step_inputs("subset"),
        summary=rules.ingest.output.summary,
        verdicts=rules.symmetry.output.subsets,
    output:
        nexus=DATASET + "/alignment/passing.nex",
        raxml=DATASET + "/alignment/passing.partitions",
    log:
        LOGS + "/passing_partitions.log",
    params:
        settings=settings("subset"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/passing_partitions.py"
