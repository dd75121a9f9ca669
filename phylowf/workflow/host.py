"""All that phylowf asks of Snakemake beyond the rules' own language."""

import atexit
import logging
import os
import shlex
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from phylowf.workflow import claim
from phylowf.workflow.configuration import Configuration, as_typed, load_configuration
from phylowf.workflow.console import BriefConsole, Forecaster, closing_lines
from phylowf.workflow.failure import BRIEF, plain_errors
from phylowf.workflow.run import Run

_SNAKEMAKE = logging.getLogger("snakemake.logging")
_TOKEN = os.urandom(8).hex()


def attach(workflow: Any, config: Mapping[str, Any], is_imported: bool) -> Run:
    """The run that a Snakefile describes, set to begin if Snakemake goes on to execute it."""
    settings = workflow.config_settings
    options = as_typed(config if is_imported else settings.config, settings.config_args or ())
    _quote_interpreter()
    with plain_errors():
        configuration = _configuration(workflow, options, is_imported)
        if not workflow.is_main_process:
            return Run.joined(configuration.results)
    run = Run(configuration)
    os.environ[claim.VARIABLE] = _TOKEN
    is_unnamed = bool({"alignment", "distances"} & {*options}) and "name" not in options

    def begin() -> None:
        _keep_percent_signs_from_slurm()
        with plain_errors():
            for notice in run.begin(is_unnamed):
                print(notice, file=sys.stderr)
        log = _be_brief() if os.environ.get(BRIEF) else ""
        atexit.register(_close, run, log, Path.cwd())

    if not workflow.output_settings.dryrun:
        _SNAKEMAKE.addFilter(_on_start(begin))
        _SNAKEMAKE.addFilter(Forecaster(run, workflow.resource_settings.cores or 1))
    return run


def _configuration(workflow: Any, options: Mapping[str, Any], is_imported: bool) -> Configuration:
    if is_imported:
        return load_configuration([], options, "the module's `config`")
    return load_configuration(workflow.overwrite_configfiles, options)


def _on_start(action: Callable[[], None]) -> Callable[[logging.LogRecord], bool]:
    """Snakemake logs this event before it looks at any file, and only when it is to execute.

    `onstart` would not serve: it follows the choice of jobs, and a module's is never called.
    """
    waiting = [action]

    def watch(record: logging.LogRecord) -> bool:
        if getattr(record, "event", None) == "workflow_started" and waiting:
            waiting.pop()()
        return True

    return watch


def _be_brief() -> str:
    """Filter the screen, and return the path of the log, which stays whole."""
    files = [h for h in _SNAKEMAKE.handlers if isinstance(h, logging.FileHandler)]
    for handler in _SNAKEMAKE.handlers:
        if isinstance(handler, logging.StreamHandler) and handler not in files:
            handler.addFilter(BriefConsole())
    return os.path.relpath(files[0].baseFilename) if files else ""


def _close(run: Run, log: str, folder: Path) -> None:
    os.chdir(folder)  # Snakemake has left `--directory` by now
    if log:
        print(f"Full log: {log}")
    for line in closing_lines(run):
        print(line)


def _quote_interpreter() -> None:
    """Snakemake pastes this path into its shell commands as it is, spaces and all."""
    if Path(sys.executable).exists():  # or it is quoted already
        sys.executable = shlex.quote(sys.executable)


def _keep_percent_signs_from_slurm() -> None:
    """The plugin names a job's log after its wildcards, and Slurm reads `%20` as a pattern."""
    plugin = sys.modules.get("snakemake_executor_plugin_slurm")
    if original := getattr(plugin, "get_job_wildcards", None):
        vars(plugin)["get_job_wildcards"] = lambda job: original(job).replace("%", "=")
