"""The `phylowf` command: Snakemake on phylowf's Snakefile, from any directory."""

import os
import sys
from pathlib import Path

from phylowf import __version__
from phylowf.workflow.failure import BRIEF, plain_errors
from phylowf.workflow.schema import PIPELINE
from phylowf.workflow.template import write_template

_USAGE = """\
phylowf --cores 4 --config alignment=my.fasta    analyse one alignment
phylowf init [my.yaml]                           write a commented configuration
phylowf --cores 4 --configfile my.yaml           analyse the datasets of a configuration
phylowf --slurm --configfile my.yaml             the same on a Slurm cluster
phylowf --cores 4                                run the shipped example

--full-log shows Snakemake's whole log in place of the progress lines.
All other options are Snakemake's: see `snakemake --help`."""


def main() -> None:
    match sys.argv[1:]:
        case [] | ["-h" | "--help"] | ["init", "-h" | "--help"]:
            print(_USAGE)
        case ["--version"]:
            print(__version__)
        case ["init", *names] if len(names) < 2:
            path = Path(*names or ["phylowf.yaml"])
            with plain_errors():
                write_template(path)
            print(f"Name your alignment in {path}, then run: phylowf --cores 4 --configfile {path}")
        case arguments:
            _run_snakemake(arguments)


def _run_snakemake(arguments: list[str]) -> None:
    shows_all = {"--full-log", "--verbose"} & {*arguments}
    os.environ[BRIEF] = "" if shows_all else "1"
    own = {"--slurm": [f"--profile={PIPELINE / 'profiles/slurm'}"], "--full-log": []}
    options = [word for argument in arguments for word in own.get(argument, [argument])]
    # Without -P, the user's own Python files could take the place of modules.
    snakemake = [sys.executable, "-P", "-m", "snakemake", f"--snakefile={PIPELINE / 'Snakefile'}"]
    # Unless it is named, any folder called `default` could take the place of the profile.
    profile = f"--workflow-profile={PIPELINE / 'profiles/default/config.yaml'}"
    screen = [] if shows_all else ["--logger=phylowf"]
    os.execv(sys.executable, [*snakemake, profile, *screen, *options])
