"""What the files of a finished run say, whichever program wrote them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Partition(NamedTuple):
    """
    Attributes:
        model: Without the values of its parameters.
        ranges: Its columns as the run lists them, or nothing if it has them all.
        files: Those that the columns count through, if they are not the run's alignment's.
        group: The same number for the partitions that the run merged under one model.
    """

    name: str
    model: str
    is_protein: bool
    ranges: str = ""
    files: Sequence[str] = ()
    group: int | None = None


@dataclass(frozen=True)
class FinishedRun:
    """
    Attributes:
        prefix: Where its files are now. Other paths are as the run was given them.
        sites: The number that it analysed, without `constant_sites`, if it says.
        tree: Newick, with at most one support in percent on each node.
        support: What kind that is.
        notes: What it did that phylowf does otherwise.
    """

    program: str
    prefix: Path
    alignment: str | None
    partitions: Sequence[Partition]
    sites: int | None
    tree: str
    support: str
    log_likelihood: float | None
    outgroup: Sequence[str] = ()
    constant_sites: Sequence[int] = ()
    notes: Sequence[str] = ()


OWN_LENGTHS = (
    "Its partitions had {} branch lengths. phylowf gives them one set, and each a rate of its own."
)
CONSTRAINED = "Its search was constrained. phylowf's is not, so a forced clade may be refuted."


def first_match(pattern: str, text: str) -> str:
    """The first group where a line first matches, or nothing."""
    found = re.search(pattern, text, re.MULTILINE)
    return found[1].strip() if found else ""


def with_one_support(newick: str, field: int, scale: float = 1) -> str:
    """Keep one of the values that slashes divide in each inner node's label, such as `81.5/97`."""

    def kept(label: re.Match[str]) -> str:
        values = label[1].split("/")
        value = values[field] if -len(values) <= field < len(values) else ""
        return f"){float(value) * scale:g}" if re.fullmatch(r"\d+\.?\d*(e-\d+)?", value) else ")"

    return re.sub(r"\)([^():,;\[]*)", kept, newick.strip()) + "\n"
