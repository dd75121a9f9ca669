"""Running a study in batches. A study is a module with `CELLS` and a function `run` of a cell."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

import pandas as pd

from phylowf.progress import reported

Rows = list[tuple[int, dict[str, Any]]]  # each cell's number and its results


def run_batch(study: str, replicates: int, seed: int, first: int = 0, step: int = 1) -> Rows:
    module = import_module(f"phylowf.studies.{study}")
    rows = []
    for number, cell in reported(list(enumerate(module.CELLS))[first::step], "settings"):
        found = module.run(replicates, seed, **cell)
        rows.append((number, cell | {"replicates": replicates} | found))
    return rows


def study_table(batches: Iterable[Rows]) -> pd.DataFrame:
    rows = {number: row for batch in batches for number, row in batch}
    return pd.DataFrame([rows[number] for number in sorted(rows)])
