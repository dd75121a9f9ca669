"""The simulation studies, and the source papers' numbers beside ours."""

from phylowf.workflow.configuration import REPLICATED

STUDY_BATCHES = 4
STUDY_TABLES = [f"{RESULTS}/studies/{name}.tsv" for name in RUN.configuration["studies"]]


def study_batches(wildcards):
    folder = RUN.study(wildcards.study)
    return [f"{folder}/{batch}-of-{STUDY_BATCHES}.json" for batch in range(1, STUDY_BATCHES + 1)]


rule study_batch:
    """Simulate a share of a study's settings."""
    input:
        compiled("likelihood", "starting_trees", "probability"),
    output:
        RESULTS + "/work/studies/{study,[a-z]+}.{digest}/{batch}-of-{batches}.json",
    log:
        RESULTS + "/work/studies/{study}.{digest}/{batch}-of-{batches}.log",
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
        RESULTS + "/studies/{study,[a-z]+}.tsv",
    log:
        RESULTS + "/work/logs/study.{study}.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/study.py"


rule replication:
    """Put each published number beside ours."""
    input:
        whole_stamp,
        expand(WORK + "/section.html", dataset=REPLICATED),
        STUDY_TABLES,
        compiled("likelihood", "starting_trees", "probability"),
    output:
        ledger=report(f"{RESULTS}/replication.tsv", caption="captions/replication.rst"),
        figures=directory(f"{RESULTS}/replication"),
    log:
        f"{RESULTS}/work/logs/replication.log",
    params:
        results=RESULTS,
        seed=RUN.configuration["seed"],
    conda:
        ENVIRONMENT
    script:
        "../scripts/replication.py"
