"""The dates at which the tips were sampled, as decimal years."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats
from phylowf.clock.years import decimal_years, looks_like_date
from phylowf.errors import UserError, listing, with_suggestion
from phylowf.files.grids import Row, cell_of, parse_grid
from phylowf.files.names import match_names
from phylowf.files.text import PathLike, read_text
from phylowf.tree.tree import Taxa

_MOST_TITLE_ROWS = 10
_MOST_LISTED = 8
_SAME_DATE = 0.006  # years: a decimal date may be rounded, or mean the start of its day
_DATE = re.compile(r"date\b|\bdate|\b(year|yr|time)\b")
_SAMPLING = re.compile(r"collect|sampl|isolat|^(num |decimal |tip )?(date|year)( iso| decimal)?$")
_OTHER_EVENT = re.compile(
    r"submi|releas|publi|updat|receiv|sequenc|deposit|creat|modif|birth|upload|access|report"
)
_AGE = re.compile(r"\b(age|height|bp|ybp|ago|before)\b")


class _Column(NamedTuple):
    """Attributes: texts: One for each row that names a taxon."""

    label: str
    heading: str  # in lower-case words
    texts: list[str]


def read_dates(
    path: PathLike, taxa: Taxa, left_out: Sequence[str] = ()
) -> tuple[Floats, list[str]]:
    """Read a plain table of the tips' dates. `read_date_file` also takes their ancestors'."""
    return parse_dates(read_text(path), str(path), taxa, left_out)


def parse_dates(
    text: str, source: str, taxa: Taxa, left_out: Sequence[str] = ()
) -> tuple[Floats, list[str]]:
    """Each taxon's date, and the names in the table that are neither taxa nor `left_out`."""
    rows = parse_grid(text, source)
    name_column, taxon_of = _name_column(rows, (*taxa, *left_out), source)
    header = _header(rows, name_column, taxon_of)
    wanted = set(taxa)
    dated = [row for row in rows if taxon_of.get(cell_of(row, name_column)) in wanted]
    if header in dated:  # a taxon is called as the column is headed
        dated.remove(header)
    unmatched = [
        name
        for row in rows
        if (name := cell_of(row, name_column))
        and name not in taxon_of
        and any(re.search("[0-9]", cell) for c, cell in enumerate(row[1]) if c != name_column)
    ]
    texts = _date_column(header, dated, name_column, source).texts if dated else []

    dates: dict[str, float] = {}
    unreadable = []
    for row, cell, year in zip(dated, texts, decimal_years(texts), strict=True):
        name = taxon_of[cell_of(row, name_column)]
        if year is None:
            unreadable.append(f"{cell[:30]!r} of '{name}' (line {row[0]})")
            dates[name] = np.nan
        elif dates.setdefault(name, year) != year:
            raise UserError(f"{source}, line {row[0]}: '{name}' has a second date. Remove one.")
    _refuse(source, [name for name in taxa if name not in dates], unmatched, unreadable)
    return np.array([dates[name] for name in taxa]), unmatched


def _name_column(rows: list[Row], taxa: Taxa, source: str) -> tuple[int, dict[str, str]]:
    """The column that names most taxa, and the taxon of each of its cells."""
    width = max(len(cells) for _, cells in rows)
    columns = [{cell_of(row, column) for row in rows} - {""} for column in range(width)]
    if any(cells >= set(taxa) for cells in columns):  # spare a long table the looser matches
        columns = [cells & set(taxa) for cells in columns]
    found = [match_names(cells, taxa) for cells in columns]
    best = max(range(width), key=lambda column: len(found[column]))
    for other in range(best + 1, width):
        if len(found[other]) == len(found[best]) > 1 and any(
            found[best].get(cell_of(row, best)) != found[other].get(cell_of(row, other))
            for row in rows
        ):
            raise UserError(
                f"{source}: columns {best + 1} and {other + 1} both hold the taxa's names, in "
                "different orders. Remove the one that does not go with the dates."
            )
    return best, found[best]


def _header(rows: list[Row], name_column: int, taxon_of: dict[str, str]) -> Row | None:
    """The fullest row of words above the data."""
    above = []
    for row in rows[:_MOST_TITLE_ROWS]:
        has_date = any(looks_like_date(cell) for c, cell in enumerate(row[1]) if c != name_column)
        if cell_of(row, name_column) not in taxon_of and not has_date:
            above.append(row)
        elif cell_of(row, name_column) in taxon_of:
            break
    return max(reversed(above), key=_word_count, default=None)


def _word_count(row: Row) -> int:
    return sum(any(map(str.isalpha, cell)) for cell in row[1])


def _date_column(header: Row | None, rows: list[Row], name_column: int, source: str) -> _Column:
    width = max(len(cells) for _, cells in rows)
    headings = header[1] if header else []
    # A short header does not show which columns it leaves out: R's lacks the first.
    is_aligned = len(headings) >= width
    columns = []
    for column in (c for c in range(max(width, name_column + 1, 2)) if c != name_column):
        heading = headings[column] if is_aligned and column < len(headings) else ""
        label = f"'{heading}'" if heading else f"column {column + 1}"
        columns.append(_Column(label, _words(heading), [cell_of(row, column) for row in rows]))
    filled = [column for column in columns if any(column.texts)] or columns[:1]

    found = _headed_as_dates(_with_parts_joined(filled)) if len(filled) > 1 else filled
    if not found:
        found = [c for c in filled if _holds_dates(c) and not _OTHER_EVENT.search(c.heading)]
        found = [c for c in found if not c.heading or len(filled) == 1 or _is_calendar(c)]
    if not found or not all(_agree(found[0], other) for other in found[1:]):
        raise UserError(
            f"{source}: cannot tell which column holds the sampling dates: "
            f"{listing((column.label for column in found or filled), 12)}. Head that one `date`, "
            "and remove any other column of sampling dates."
        )
    if _AGE.search(found[0].heading):
        raise UserError(
            f"{source}: {found[0].label} seems to count back from the present, where dates count "
            "forward. Head it `date`, with ages as negative numbers."
        )
    return found[0]


def _words(heading: str) -> str:
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()))


def _with_parts_joined(columns: list[_Column]) -> list[_Column]:
    """A column of years takes in those of months and days that are headed like it."""
    by_heading = {column.heading: column for column in columns}
    joined = []
    for column in columns:
        month, day = (
            by_heading.get(re.sub(r"\byear\b", part, column.heading)) or by_heading.get(part)
            for part in ("month", "day")
        )
        if month and month is not column and re.search(r"\byear\b", column.heading):
            days = day.texts if day else [""] * len(month.texts)
            texts = [
                _whole_date(*parts) for parts in zip(column.texts, month.texts, days, strict=True)
            ]
            joined.append(column._replace(texts=texts))
        else:
            joined.append(column)
    return joined


def _whole_date(year: str, month: str, day: str) -> str:
    # A column of whole numbers with gaps comes out of pandas as 7.0.
    year, month, day = (re.sub(r"(?i)\.0$|^(NA|nan|XX|\?|0+)$", "", p) for p in (year, month, day))
    if month.isalpha():
        return f"{day} {month} {year}".strip()
    return f"{year}-{month or 'XX'}-{day or 'XX'}"


def _headed_as_dates(columns: list[_Column]) -> list[_Column]:
    """Those that may be the sampling date, the most exact first."""
    dated = [c for c in columns if _DATE.search(c.heading) and not _OTHER_EVENT.search(c.heading)]
    dated = [c for c in dated if _holds_dates(c)] or dated
    sampling = [column for column in dated if _SAMPLING.search(column.heading)]
    return sorted(sampling or dated, key=lambda c: (_is_years(c), not _is_calendar(c)))


def _holds_dates(column: _Column) -> bool:
    texts = [text for text in column.texts if text]
    return 2 * sum(map(looks_like_date, texts)) >= len(texts)


def _is_years(column: _Column) -> bool:
    return all(re.fullmatch(r"[0-9]{4}(-XX-XX)?|", text) for text in column.texts)


def _is_calendar(column: _Column) -> bool:
    return any(re.search(r"[0-9][-/ ]\w", text) for text in column.texts)


def _agree(exact: _Column, other: _Column) -> bool:
    first, second = (np.array(decimal_years(c.texts), float) for c in (exact, other))
    if _is_years(other):
        first, second = np.floor(first), np.floor(second)
    return bool((np.abs(first - second) <= _SAME_DATE).all())


def _refuse(source: str, undated: list[str], unmatched: list[str], unreadable: list[str]) -> None:
    faults = []
    if undated:
        shown = [with_suggestion(name, unmatched) for name in undated[:_MOST_LISTED]]
        faults.append(
            f"there is no date for {listing(shown + undated[len(shown) :], _MOST_LISTED)}"
        )
    if undated and unmatched:
        faults.append(f"the alignment lacks {listing(map(repr, unmatched))}")
    if unreadable:
        faults.append(f"cannot read {listing(unreadable)}")
    if faults:
        raise UserError(
            f"{source}: {'; '.join(faults)}. Give each taxon a date like 1994, 1994.5, 1994-07-02 "
            "(year first, since 02/07/1994 has two readings) or 1994-XX-XX, or list it under "
            "`exclude`."
        )
