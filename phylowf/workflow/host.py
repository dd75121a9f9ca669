"""Joining a run to the Snakemake that reads the Snakefile."""

import atexit
import hashlib
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from phylowf.compilation import cache
from phylowf.workflow import claim
from phylowf.workflow.configuration import Configuration, as_typed, load_configuration
from phylowf.workflow.failure import BRIEF, logger, plain_errors
from phylowf.workflow.messages import closing_lines, tell
from phylowf.workflow.run import Run
from phylowf.workflow.start import check_datasets

_TOKEN = os.urandom(8).hex()

# With any of these options Snakemake reads the Snakefile, but runs no job.
_OTHER_COMMANDS = """
    archive cleanup_metadata cleanup_shadow conda_cleanup_envs conda_create_envs_only
    container_cleanup_images containerize d3dag dag delete_all_output delete_temp_output
    detailed_summary filegraph generate_unit_tests lint list_changes list_conda_envs
    list_input_changes list_params_changes list_rules list_target_rules list_untracked
    print_compilation rulegraph summary unlock
"""


def attach(workflow: Any, config: Mapping[str, Any], is_imported: bool) -> Run:
    """The run that a Snakefile describes. It has begun, if Snakemake is to run jobs.

    `onstart` would not serve: it follows the choice of jobs, and a module's is never called.
    """
    settings = workflow.config_settings
    options = as_typed(config if is_imported else settings.config, settings.config_args or ())
    _spare_interpreter_the_quotes()
    with plain_errors():
        configuration = _configuration(workflow, options, is_imported)
        if not workflow.is_main_process:
            return Run.joined(configuration.results)
        run = Run(configuration)
        os.environ[claim.VARIABLE] = ""
        if workflow.output_settings.dryrun:
            tell(check_datasets(configuration, list(run.datasets)))
        elif _has_cores(workflow) and runs_jobs(sys.argv):
            is_unnamed = bool({"alignment", "distances"} & {*options}) and "name" not in options
            _begin(run, is_unnamed)
    return run


def runs_jobs(command: Sequence[str]) -> bool:
    """Whether Snakemake, started so, goes on to run jobs. Through its API it is taken to."""
    if "snakemake" not in Path(command[0]).parts[-2:]:
        return True
    from snakemake.cli import get_argument_parser

    given = vars(get_argument_parser().parse_known_args(command[1:])[0])
    is_report = (given["report"] or given["reporter"]) and not given["report_after_run"]
    return not (is_report or any(map(given.get, _OTHER_COMMANDS.split())))


def _has_cores(workflow: Any) -> bool:
    """Without them Snakemake stops with a message."""
    return bool(workflow.resource_settings.cores or workflow.resource_settings.nodes)


def _configuration(workflow: Any, options: Mapping[str, Any], is_imported: bool) -> Configuration:
    if is_imported:
        return load_configuration([], options, "the module's `config`")
    return load_configuration(workflow.overwrite_configfiles, options)


def _begin(run: Run, is_unnamed: bool) -> None:
    _keep_percent_signs_from_slurm()
    os.environ[claim.VARIABLE] = _TOKEN
    tell(run.begin(is_unnamed))
    state = claim.state_file(Path(run.results).absolute())
    atexit.register(claim.watch(state, lambda: _stop(run)))
    atexit.register(_close, run, Path.cwd())


def _stop(run: Run) -> None:
    """At once, because Snakemake would remove the outputs of the jobs that it finds ended."""
    logger.error("Error: %s was removed, or taken by another run, during this one.", run.results)
    os._exit(2)


def _close(run: Run, folder: Path) -> None:
    os.chdir(folder)  # Snakemake has left `--directory` by now
    if os.environ.get(BRIEF):
        for log in run.logs:
            print(f"Full log: {os.path.relpath(log)}")
    for line in closing_lines(run.results, run.state.scopes):
        print(line)


def _spare_interpreter_the_quotes() -> None:
    """Snakemake pastes this path into its shell commands as it is, spaces and all.

    The same interpreter by way of a link serves both those commands and other rules' subprocesses.
    """
    path = Path(sys.executable)
    if shlex.quote(str(path)) == str(path) or not path.exists():  # or it is quoted already
        return
    link = cache.folder() / "links" / hashlib.sha256(bytes(path)).hexdigest()[:16]
    with suppress(OSError):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path.parents[1])
    linked = link.absolute().joinpath(*path.parts[-2:])
    sys.executable = shlex.quote(str(linked if linked.exists() else path))


def _keep_percent_signs_from_slurm() -> None:
    """The plugin names a job's log after its wildcards, and Slurm reads `%20` as a pattern."""
    plugin = sys.modules.get("snakemake_executor_plugin_slurm")
    if original := getattr(plugin, "get_job_wildcards", None):
        vars(plugin)["get_job_wildcards"] = lambda job: original(job).replace("%", "=")
