"""What a job asks of a cluster. The figures are generous, and a retry multiplies them."""

from math import ceil
from pathlib import Path
from typing import NamedTuple

from phylowf.files.text import files_in, read_json
from phylowf.workflow.forecast import Forecast

_LEAST_MEGABYTES, _LEAST_MINUTES = 1000, 15
_MEMORY_MARGIN, _TIME_MARGIN = 2, 5  # over a forecast
_TASK_MEGABYTES = 250  # for each further task that a job's threads run at once
_PACKING = 5  # of a gzipped alignment


class Size(NamedTuple):
    """In millions: of taxa times sites, and of taxa squared."""

    cells: float
    pairs: float

    @classmethod
    def of(cls, source: Path, summary: Path) -> "Size":
        """From what ingestion found or, before that, from the size of the user's files."""
        if summary.exists():
            found = read_json(summary)
            taxa, added = len(found["taxa"]), sum(found.get("constant_sites") or ())
            return cls(taxa * (found.get("sites", 0) + added) / 1e6, taxa**2 / 1e6)
        files = files_in(source) if source.is_dir() else filter(Path.exists, [source])
        return cls(
            sum(f.stat().st_size * (_PACKING if f.suffix == ".gz" else 1) for f in files) / 1e6, 0
        )


def megabytes(kind: str, size: Size) -> int:
    """`kind` is `reading`, `pairs` or `trees`. Beyond 10 million cells, trees go by blocks."""
    extra = {
        "reading": 0,
        "pairs": 400 * size.pairs,
        "trees": 1500 * min(size.cells, 10) + 2000 * min(size.pairs, 1),
    }
    return ceil(_LEAST_MEGABYTES + 25 * size.cells + extra[kind])


def minutes(kind: str, size: Size) -> int:
    extra = {
        "reading": 0,
        "pairs": size.cells * (1 + size.pairs) + 2 * size.pairs,
        "trees": 120 * min(size.cells, 10) + 600 * min(size.pairs, 1),
    }
    return ceil(_LEAST_MINUTES + size.cells / 10 + extra[kind])


def forecast_megabytes(forecast: Forecast) -> int:
    further = _TASK_MEGABYTES * (forecast.threads - 1)
    return _LEAST_MEGABYTES + _MEMORY_MARGIN * forecast.megabytes + further


def forecast_minutes(forecast: Forecast) -> int:
    """Threads are taken to bring far less than they might, and at worst nothing."""
    margin = max(_TIME_MARGIN / forecast.threads**0.5, 1)
    return ceil(_LEAST_MINUTES + margin * forecast.cpu_seconds / 60)
