"""From the user's files to `alignment/<subset>.fasta`, and the plan of what each subset gets."""

for number, (path, source) in enumerate(RUN.missing_downloads().items(), 1):

    rule:
        name:
            f"download_{number}"
        localrule: True
        output:
            path,
        log:
            f"{RESULTS}/work/logs/download_{number}.log",
        params:
            source=lambda wildcards, source=source: source,
        conda:
            ENVIRONMENT
        script:
            "../scripts/download.py"


rule ingest:
    """Read the alignment, and write it as FASTA with its rows in order."""
    input:
        step_inputs("ingest"),
    output:
        alignment=f"{DATASET}/alignment/all.fasta",
        summary=f"{WORK}/summary.json",
    log:
        f"{LOGS}/ingest.log",
    wildcard_constraints:
        dataset=datasets_pattern(matrices=False),
    params:
        settings=settings("ingest"),
    resources:
        **needs("reading"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/ingest.py"


rule ingest_matrix:
    """Read a distance matrix for its taxa."""
    input:
        step_inputs("ingest"),
    output:
        summary=f"{WORK}/summary.json",
    log:
        f"{LOGS}/ingest.log",
    wildcard_constraints:
        dataset=datasets_pattern(matrices=True),
    params:
        settings=settings("ingest"),
    resources:
        **needs("pairs"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/ingest_matrix.py"


rule subset:
    """Cut out the sites of one subset."""
    localrule: True
    input:
        step_inputs("subset"),
        unpack(verdicts_if_needed),
        sequences=rules.ingest.output.alignment,
        summary=rules.ingest.output.summary,
    output:
        f"{DATASET}/alignment/{{subset}}.fasta",
    log:
        f"{LOGS}/{{subset}}/subset.log",
    wildcard_constraints:
        subset=r"(?!all\.fasta$)[^/]+",
    params:
        settings=settings("subset"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/subset.py"


checkpoint plan:
    """Decide which stages each analysed subset can have, and in how many jobs."""
    input:
        step_inputs("plan"),
        subsets=analysed_alignments,
        summary=rules.ingest.output.summary,
    output:
        f"{WORK}/plan.json",
    log:
        f"{LOGS}/plan.log",
    params:
        settings=settings("plan"),
    resources:
        **needs("reading"),
    conda:
        ENVIRONMENT
    script:
        "../scripts/plan.py"
