"""Result tables: UTF-8 TSV with a header, and `NA` where a value does not exist."""

import re
from collections.abc import Callable

import pandas as pd

from phylowf.files.text import PathLike, writing

# Columns that hold the user's names, in which `NA` and `010` are names like any other.
_NAME_COLUMNS = (
    "subset", "taxon", "taxon1", "taxon2", "taxon3", "taxon4", "source1", "source2",
    "divergent_taxon1", "divergent_taxon2", "node", "parent", "part", "locus", "below", "note",
    "lost", "gained", "name", "label", "cause", "stratum", "position", "direction", "state",
    "shares_edges_in", "doubt", "outliers",
)  # fmt: skip
_FORMULA = re.compile(r"(?s)[=@].*|[-+](?!([0-9.]+([eE][-+]?[0-9]+)?|inf)\Z).+")
# The quote is never closed, which tells a marked cell from a list of names in Newick's quotes.
_MARKED = re.compile(r"'((?:[^']|'')*)")


def write_table(path: PathLike, table: pd.DataFrame) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    with writing(path) as stream:
        _with_text_changed(table, _marked).to_csv(
            stream, sep="\t", index=False, na_rep="NA", float_format="%.12g", lineterminator="\n"
        )


def read_table(path: PathLike) -> pd.DataFrame:
    """Read a table that `write_table` wrote."""
    columns = pd.read_csv(path, sep="\t", nrows=0).columns
    table = pd.read_csv(
        path,
        sep="\t",
        dtype=dict.fromkeys(_NAME_COLUMNS, str),
        keep_default_na=False,
        na_values={column: ["NA"] for column in columns if column not in _NAME_COLUMNS},
    )
    return _with_text_changed(table, _unmarked)


def number_or_none(cell: float | None) -> float | None:
    """A cell as JSON can hold it."""
    return None if cell is None or pd.isna(cell) else float(cell)


def _marked(text: str) -> str:
    if _FORMULA.fullmatch(text) or _unmarked(text) != text:
        return "'" + text.replace("'", "''")
    return text


def _unmarked(text: str) -> str:
    if found := _MARKED.fullmatch(text):
        inner = found[1].replace("''", "'")
        if _marked(inner) != inner:
            return inner
    return text


def _with_text_changed(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    table = table.rename(columns=lambda name: change(name) if isinstance(name, str) else name)
    for place, kind in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            cells = table.iloc[:, place]
            texts = {cell for cell in cells.tolist() if isinstance(cell, str)}
            if any(change(text) != text for text in texts):
                table.isetitem(place, [change(c) if isinstance(c, str) else c for c in cells])
    return table
