"""The simulation studies, and the source papers' numbers beside ours."""

from phylowf.workflow.configuration import REPLICATED

STUDY_TABLES = [f"{RESULTS}/studies/{name}.tsv" for name in RUN.configuration["studies"]]


rule study_batch:
    """Simulate a share of a study's settings."""
    input:
        compiled("likelihood", "starting_trees", "probability"),
    output:
        f"{RESULTS}/work/studies/{{study,[a-z]+}}.{{digest}}/{{batch}}-of-{{batches}}.json",
    log:
        f"{RESULTS}/work/studies/{{study}}.{{digest}}/{{batch}}-of-{{batches}}.log",
    params:
        replicates=lambda wildcards: RUN.configuration["studies"][wildcards.study],
        seed=RUN.configuration["seed"],
    conda:
        ENVIRONMENT
    script:
        "../scripts/study_batch.py"


rule study:
    """Gather a study's batches."""
    localrule: True
    input:
        whole_stamp,
        batches=study_batches,
    output:
        f"{RESULTS}/studies/{{study,[a-z]+}}.tsv",
    log:
        f"{RESULTS}/work/logs/study.{{study}}.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/study.py"


rule replication:
    """Put each published number beside ours."""
    input:
        whole_stamp,
        expand(f"{WORK}/section.html", dataset=REPLICATED),
        STUDY_TABLES,
        compiled("likelihood", "starting_trees", "probability"),
    output:
        ledger=report(f"{RESULTS}/replication.tsv", caption="captions/replication.rst"),
        figures=directory(f"{RESULTS}/replication"),
    log:
        f"{RESULTS}/work/logs/replication.log",
    params:
        seed=RUN.configuration["seed"],
    conda:
        ENVIRONMENT
    script:
        "../scripts/replication.py"
