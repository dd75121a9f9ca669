"""What the results in a folder were made of."""

import platform
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from phylowf import __version__
from phylowf.compilation.source import package_hash
from phylowf.files.text import checksum
from phylowf.likelihood import policy
from phylowf.workflow.manifest import Description, descriptions_in

_LIBRARIES = "snakemake numpy scipy pandas numba cvxpy clarabel biopython dendropy"


@cache
def versions() -> dict[str, str]:
    own = {"phylowf": __version__, "python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES.split()}


def provenance(configuration: Mapping[str, Any]) -> dict[str, Any]:
    """Of every dataset in the folder: those of this run, and then the others."""
    read = descriptions_in(Path(configuration["results"])).values()
    by_name = {found.name: found for found in read}
    ordered = {name: by_name[name] for name in configuration["datasets"]} | by_name
    inputs = {name: _inputs(found) for name, found in ordered.items()}
    return {
        "versions": versions(),
        "source": package_hash(),
        "likelihood_policy": policy.recorded(),
        "configuration": {
            **configuration,
            "datasets": {name: found.settings for name, found in ordered.items()},
        },
        "inputs": {path: s for sums in reversed(inputs.values()) for path, s in sums.items()},
        "datasets": {
            name: {
                "versions": d.versions,
                "seed": d.seed,
                "inputs": inputs[name],
                "stages": d.scope,
            }
            for name, d in ordered.items()
        },
    }


def _inputs(found: Description) -> dict[str, str]:
    """A download may not have been there when its run began."""
    if found.settings.get("download") and Path(found.origin).exists():
        return {found.origin: checksum(found.origin)} | found.inputs
    return found.inputs
