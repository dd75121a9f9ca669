"""From `alignment/all.fasta` to `alignment/<subset>.<treatment>.fasta`."""


rule treatment:
    """Recode, translate or strip a subset, and test its symmetry."""
    input:
        users_files("treatment"),
        unpack(verdicts_if_needed),
        unpack(outliers_if_needed),
        sequences=output_of("ingest", "alignment"),
        summary=output_of("ingest", "summary"),
    output:
        **outputs("treatment"),
    log:
        log_of("treatment"),
    wildcard_constraints:
        subset=TREATED,
    params:
        job=job_of("treatment"),
    resources:
        **needs("treatment"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/treatment.py"
