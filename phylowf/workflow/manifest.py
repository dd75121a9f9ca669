"""Which files under the results are phylowf's, and what they were made from.

Every finished job leaves a receipt in `work/manifest/`, and every dataset has a description in
`work/dataset.json`. Paths in them are relative to the results.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from phylowf.files.text import encoded, write_json
from phylowf.workflow.failure import is_present, patiently

Scope = dict[str, list[str]]  # the stages of each subset, by the name of its folder

DESCRIPTION = "work/dataset.json"
SECTION = "work/section.json"
PLANS = "work/plans.json"


def job_name(step: str, wildcards: Mapping[str, str]) -> str:
    """Where a job's receipt is. No encoded name holds a plus sign."""
    values = [value for name, value in sorted(wildcards.items()) if name != "dataset"]
    name = "+".join([step, *values])
    return str(Path(wildcards.get("dataset", ""), "work/manifest", f"{name}.json"))


@dataclass(frozen=True)
class Receipt:
    """
    Attributes:
        key: A digest of the job's settings, its code and the user's files that it read.
        context: What else it saw: see `Step.sees`.
        inputs, outputs: Checksums, which are None for what an earlier version wrote.
    """

    step: str
    wildcards: dict[str, str]
    key: str
    outputs: dict[str, str | None]
    inputs: dict[str, str | None] = field(default_factory=dict)
    context: Any = None
    log: str | None = None

    @property
    def name(self) -> str:
        return job_name(self.step, self.wildcards)

    def write(self, results: Path) -> None:
        write_json(results / self.name, asdict(self))


def receipts_in(results: Path, dataset: str = "") -> Iterator[Receipt]:
    """Those of one dataset or, without one, of the jobs that serve the whole folder."""
    for path in sorted((results / dataset / "work/manifest").glob("*.json")):
        receipt = read_receipt(path)
        if receipt and results / receipt.name == path:
            yield receipt


def read_receipt(path: Path) -> Receipt | None:
    """None for any other file, which then makes nothing phylowf's."""
    try:
        return Receipt(**json.loads(patiently(path.read_bytes)))
    except (FileNotFoundError, IsADirectoryError, ValueError, TypeError):
        return None


@dataclass(frozen=True)
class Description:
    """What a dataset's results were last run with.

    Attributes:
        inputs: The checksums of the user's files.
        seed: None, and `settings` only the data's path, if an earlier version left no record.
    """

    name: str
    settings: dict[str, Any]
    seed: int | None
    inputs: dict[str, str]
    scope: Scope
    versions: dict[str, str]

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        path = folder / DESCRIPTION
        return cls(**json.loads(patiently(path.read_bytes))) if is_present(path) else None

    def write(self, folder: Path) -> None:
        write_json(folder / DESCRIPTION, asdict(self))

    @property
    def origin(self) -> str:
        return str(self.settings.get("distances") or self.settings["alignment"])


def dataset_folders(results: Path, marker: str) -> list[Path]:
    """The folders that hold this file, less any that a link leads to or that no run could name."""
    found = (path.parents[1] for path in sorted(results.glob(f"*/{marker}")))
    plain = (f for f in found if not (f.is_symlink() or (f / "work").is_symlink()))
    return [folder for folder in plain if re.fullmatch(r"[\w%~-][\w%~.-]*", folder.name, re.ASCII)]


def descriptions_in(results: Path) -> dict[str, Description]:
    """Of every dataset, by its folder's name. A copy that the user has made of one is none."""
    read = {f.name: Description.read(f) for f in dataset_folders(results, DESCRIPTION)}
    return {name: found for name, found in read.items() if found and encoded(found.name) == name}
