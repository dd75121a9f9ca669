"""What Snakemake's Slurm plugin needs mended."""

import sys


def keep_percent_signs_from_slurm() -> None:
    """The plugin names a job's log after its wildcards, and Slurm reads `%20` as a pattern."""
    if plugin := sys.modules.get("snakemake_executor_plugin_slurm"):
        original = plugin.get_job_wildcards
        vars(plugin)["get_job_wildcards"] = lambda job: original(job).replace("%", "=")
