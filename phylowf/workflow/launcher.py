"""The `phylowf` command: Snakemake on phylowf's Snakefile, from any directory."""

import os
import sys

from phylowf import __version__
from phylowf.workflow.configuration import PIPELINE

_USAGE = """\
phylowf --cores 4 --config alignment=my.fasta    analyse one alignment
phylowf --cores 4 --configfile my.yaml           analyse the datasets of a configuration
phylowf --cores 4                                run the shipped example

All other options are Snakemake's: see `snakemake --help`."""


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in ([], ["-h"], ["--help"]):
        print(_USAGE)
    elif arguments == ["--version"]:
        print(__version__)
    else:
        snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(PIPELINE / "Snakefile")]
        os.execv(sys.executable, [*snakemake, *arguments])
