"""phylowf: do these data break the usual models, and does the tree change without them?"""

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/preparation.smk"
include: "rules/alignment.smk"
include: "rules/symmetry.smk"
include: "rules/likelihood.smk"
include: "rules/model_test.smk"
include: "rules/parsimony.smk"
include: "rules/distance.smk"
include: "rules/admixture.smk"
include: "rules/clock.smk"
include: "rules/verdict.smk"
include: "rules/replication.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    localrule: True
    input:
        lambda wildcards: RUN.stamps(),
        rules.report.output.page,


onstart:
    start_run()


onsuccess:
    finish_run()
