"""What a run was made of."""

import platform
from importlib.metadata import version
from typing import Any

from phylowf import __version__
from phylowf.workflow.run import Run

_LIBRARIES = (
    "snakemake",
    "numpy",
    "scipy",
    "pandas",
    "numba",
    "cvxpy",
    "clarabel",
    "biopython",
    "dendropy",
)


def provenance(run: Run) -> dict[str, Any]:
    versions = {"phylowf": __version__, "python": platform.python_version()}
    return {
        "versions": versions | {name: version(name) for name in _LIBRARIES},
        "source": run.source,
        "configuration": run.configuration,
        "inputs": run.input_checksums(),
    }
