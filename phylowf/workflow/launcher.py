"""The `phylowf` command: Snakemake on phylowf's Snakefile, from any directory."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from phylowf import __version__
from phylowf.errors import UserError, with_suggestion
from phylowf.files.text import read_text
from phylowf.workflow.failure import BRIEF, plain_errors
from phylowf.workflow.flags import parser_of
from phylowf.workflow.lock import LOCK
from phylowf.workflow.registry import STEPS
from phylowf.workflow.schema import PIPELINE
from phylowf.workflow.template import write_template

_USAGE = """\
phylowf run ALIGNMENT           say which clades of an alignment's tree can be trusted
phylowf audit PREFIX            the same for a finished IQ-TREE or RAxML-NG run
phylowf init [my.yaml]          write a commented configuration
phylowf --configfile my.yaml    analyse the datasets of a configuration
phylowf --cores 4               run the shipped example

`phylowf run --help` and `phylowf audit --help` list the options of those commands.
With a configuration, --slurm submits the jobs to a cluster, and --full-log shows Snakemake's whole
log. All other options are then Snakemake's: see `snakemake --help`."""


def main() -> None:
    with plain_errors():
        match sys.argv[1:]:
            case [] | ["-h" | "--help" | "help"] | ["init", "-h" | "--help"]:
                print(_USAGE)
            case ["--version"]:
                print(__version__)
            case ["init", *names] if len(names) < 2:
                write_template(path := Path(*names or ["phylowf.yaml"]))
                print(f"Name your alignment in {path}, then run: phylowf --configfile {path}")
            case ["run" | "audit" as command, *words]:
                _run_command(command, words)
            case options:
                _check(options)
                os.execv(sys.executable, _snakemake(options))


def _run_command(command: str, words: list[str]) -> None:
    end = words.index("--") if "--" in words else len(words)
    given, further = vars(parser_of(command).parse_args(words[:end])), words[end + 1 :]
    from phylowf.workflow.request import Request  # which --help does not wait for

    options = [f"--{flag}" for flag in ("slurm", "full-log") if given[flag.replace("-", "_")]]
    options += [f"--cores={given['cores']}"] if given["cores"] else []
    known = _known(further)
    if known.snakefile or known.configfile or known.config or known.directory:
        raise UserError(f"`phylowf {command}` takes its settings from its own flags: see --help.")
    request = Request.of(command, given)
    if given["dry_run"] or known.dry_run:
        with tempfile.TemporaryDirectory() as scratch:
            options += [f"--configfile={request.rehearse(Path(scratch))}", "--dry-run"]
            # Most jobs are not known before the first ones have run, so their list says little.
            listed = None if given["full_log"] or further else subprocess.PIPE
            ended = subprocess.run(_snakemake([*options, *further]), stdout=listed, text=True)
        closing = ended.stdout if ended.returncode else "The input is in order. Nothing was run.\n"
        sys.stderr.write(closing or "")
        sys.exit(ended.returncode)
    # The process stays the same, and so keeps its lease on the results.
    os.execv(sys.executable, _snakemake([f"--configfile={request.begin()}", *options, *further]))


def _known(options: list[str]) -> argparse.Namespace:
    """Those of Snakemake's options that the launcher must know of."""
    parser = argparse.ArgumentParser("phylowf", add_help=False, allow_abbrev=False)
    parser.add_argument("--snakefile", "-s")
    parser.add_argument("--directory", "-d")
    parser.add_argument("--configfile", "--configfiles", nargs="*", action="extend", default=[])
    parser.add_argument("--config", "-C", nargs="*")
    parser.add_argument("--dry-run", "--dryrun", "-n", nargs="?", const=True)
    parser.add_argument("--cores", "-c", "--jobs", "-j", "--profile", "--executor", "-e", nargs="?")
    return parser.parse_known_args(options)[0]


def _check(options: list[str]) -> None:
    """Refuse the mistakes on which Snakemake would give a traceback, or run the example."""
    known, first = _known(options), options[0]
    for path in known.configfile:
        read_text(path)
    is_target = first in ("all", *STEPS) or any(
        (folder / "provenance.json").exists() or (folder / LOCK).exists()
        for folder in Path(first).absolute().parents
    )
    is_stray = not (is_target or known.configfile or known.config)
    if given := known.snakefile or (is_stray and Path(first).exists() and first):
        raise UserError(
            f"'{given}' is no command. For an alignment use `phylowf run FILE`, for a finished "
            "run `phylowf audit PREFIX`, and for a configuration `phylowf --configfile FILE`."
        )
    meant = with_suggestion(first, ["run", "audit", "init"])
    if is_stray and first.isalpha() and meant != f"'{first}'":
        raise UserError(f"there is no command {meant}. `phylowf --help` lists them.")


def _snakemake(options: list[str]) -> list[str]:
    """The command. Of two values for one option, Snakemake takes the later."""
    shows_all = {"--full-log", "--verbose"} & {*options}
    os.environ[BRIEF] = "" if shows_all else "1"
    own = {"--slurm": [f"--profile={PIPELINE / 'profiles/slurm'}"], "--full-log": []}
    options = [word for option in options for word in own.get(option, [option])]
    is_placed = _known(options).cores or os.environ.get("SNAKEMAKE_PROFILE")
    return [
        # Without -P, the user's own Python files could take the place of modules.
        *(sys.executable, "-P", "-m", "snakemake", f"--snakefile={PIPELINE / 'Snakefile'}"),
        # Unless it is named, any folder called `default` could take the place of the profile.
        f"--workflow-profile={PIPELINE / 'profiles/default/config.yaml'}",
        *([] if shows_all else ["--logger=phylowf"]),
        *([] if is_placed else ["--cores=all"]),
        *options,
    ]
