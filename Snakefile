"""phylowf: do these data break the usual models, and does the tree change without them?"""

from snakemake.utils import min_version

from phylowf.workflow.host import attach
from phylowf.workflow.registry import STAGES

min_version("9.27")

# `workflow.snakefile` is the file that asks for it.
RUN = attach(workflow, config, is_imported=workflow.snakefile != workflow.main_snakefile)


envvars:
    "PHYLOWF_RUN",


onstart:
    RUN.logs = log


include: "rules/common.smk"


for stage in STAGES:

    include: f"rules/{stage}.smk"


rule all:
    default_target: True
    localrule: True
    input:
        output_of("report", "page"),
