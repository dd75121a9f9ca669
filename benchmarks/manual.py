"""Put the result tables into the manual and the README: `python -m benchmarks.manual`."""

import re

import pandas as pd

from benchmarks.measure import FOLDER
from phylowf.files.text import read_text, write_text
from phylowf.tables import read_table

PAGES = (FOLDER.parent / "docs/benchmarks.md", FOLDER.parent / "README.md")
_TABLE = re.compile(r"(<!-- (\S+): (.*) -->\n)(?:\|.*\n)*")


def with_current_tables(page: str) -> str:
    """A comment such as `<!-- file.tsv: column=Heading, ... -->` stands before each table."""

    def table(found: re.Match[str]) -> str:
        headings = dict(pair.split("=") for pair in found[3].split(", "))
        rows = read_table(FOLDER / found[2])
        rows = rows.assign(dataset=rows["case"].str.split(":").str[0])
        rows = rows[list(headings)].drop_duplicates()
        cells = ([_cell(value) for value in row] for row in rows.itertuples(index=False))
        lines = [headings.values(), ["---"] * len(headings), *cells]
        return found[1] + "".join(f"| {' | '.join(line)} |\n" for line in lines)

    return _TABLE.sub(table, page)


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return "" if pd.isna(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)


if __name__ == "__main__":
    for path in PAGES:
        write_text(path, with_current_tables(read_text(path)))
