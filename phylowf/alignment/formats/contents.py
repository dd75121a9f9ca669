"""What a reader finds in a file."""

from collections.abc import Mapping
from typing import NamedTuple

from phylowf.alignment.alignment import Record
from phylowf.alignment.layout import Layout
from phylowf.arrays import Integers


class Contents(NamedTuple):
    """
    Attributes:
        records: Every sequence, with every column.
        declared: The columns that its data type makes `dna` or `protein`.
        layout: As far as the file declares it.
        deleted: The taxa that the file says to leave out.
        notes: What the user should know about the reading.
    """

    records: list[Record]
    declared: Mapping[str, Integers] = {}
    layout: Layout | None = None
    deleted: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
