"""From the user's files to `alignment/<subset>.fasta`, and the plan of what each subset gets."""

for number, (path, source) in enumerate(RUN.missing_downloads().items(), 1):

    rule:
        name:
            f"download_{number}"
        localrule: True
        output:
            path,
        log:
            f"{RUN.results}/work/logs/download_{number}.log",
        params:
            source=lambda wildcards, source=source: source,
        conda:
            ENVIRONMENT
        script:
            "../scripts/download.py"


rule ingest:
    """Read the alignment, and write it as FASTA with its rows in order."""
    input:
        users_files("ingest"),
    output:
        **outputs("ingest"),
    log:
        log_of("ingest"),
    wildcard_constraints:
        dataset=datasets_pattern(lambda settings: not settings.distances),
    params:
        job=job_of("ingest"),
    resources:
        **needs("ingest"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/ingest.py"


rule ingest_matrix:
    """Read a distance matrix for its taxa."""
    input:
        users_files("ingest_matrix"),
    output:
        **outputs("ingest_matrix"),
    log:
        log_of("ingest_matrix"),
    wildcard_constraints:
        dataset=datasets_pattern(lambda settings: settings.distances),
    params:
        job=job_of("ingest_matrix"),
    resources:
        **needs("ingest_matrix"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/ingest_matrix.py"


rule file_notes:
    """Say what was made of the user's trees and dates."""
    localrule: True
    input:
        users_files("file_notes"),
        summary=output_of("ingest", "summary"),
    output:
        **outputs("file_notes"),
    log:
        log_of("file_notes"),
    params:
        job=job_of("file_notes"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/file_notes.py"


rule subset:
    """Cut out the sites of one subset."""
    localrule: True
    input:
        users_files("subset"),
        unpack(verdicts_if_needed),
        sequences=output_of("ingest", "alignment"),
        summary=output_of("ingest", "summary"),
    output:
        **outputs("subset"),
    log:
        log_of("subset"),
    wildcard_constraints:
        subset=rf"(?!(?:all|{TREATED})\.fasta$)[^/]+",
    params:
        job=job_of("subset"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/subset.py"


checkpoint plan:
    """Decide which stages each analysed subset can have, and in how many jobs."""
    input:
        users_files("plan"),
        subsets=analysed_alignments,
        summary=output_of("ingest", "summary"),
    output:
        **outputs("plan"),
    log:
        log_of("plan"),
    params:
        job=job_of("plan"),
    resources:
        **needs("plan"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/plan.py"
