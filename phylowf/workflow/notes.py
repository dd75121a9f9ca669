"""What jobs found in a dataset's files: said as it is found, and kept for the report."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from phylowf.errors import LIKELY_ERROR
from phylowf.files.text import read_json, write_json
from phylowf.workflow.failure import logger

READING_NOTES, SUBSET_NOTES = "work/reading_notes.json", "work/subset_notes.json"
FILE_NOTES = "work/file_notes.json"


class Notes(NamedTuple):
    """Attributes: errors: The likely errors in the alignment, which go before any conclusion."""

    errors: list[str]
    others: list[str]

    @classmethod
    def of(cls, notes: Sequence[str]) -> "Notes":
        errors = [note for note in notes if note.startswith(LIKELY_ERROR)]
        return cls(errors, [note for note in notes if note not in errors])

    @classmethod
    def read(cls, dataset: Path) -> "Notes":
        """Of the jobs that have run."""
        paths = (dataset / name for name in (READING_NOTES, SUBSET_NOTES, FILE_NOTES))
        return cls.of([note for path in paths if path.exists() for note in read_json(path)])


def tell(notes: Sequence[str], path: Path) -> None:
    errors, others = Notes.of(notes)
    for note in (*errors, *others):
        logger.warning(note)
    write_json(path, notes)
