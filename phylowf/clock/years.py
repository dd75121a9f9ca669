"""Dates as people write them, in decimal years."""

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime

_LATEST_YEAR = 2200  # a spreadsheet's count of days is not a year
_NUMBER = re.compile(r"-?\d+(\.\d*([eE]\+?\d\d?)?)?|\d{4},\d+", re.A)
_TIME = r"(?:[ T]\d\d?:[\d:.]+ ?(?:[AP]M|Z|UTC|[-+][\d:]+)?)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})([-/.])(\d\d?|XX)(?:\2(\d\d?|XX){_TIME})?", re.I | re.A)
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}){_TIME}", re.I | re.A)
_COMPACT = re.compile(r"((?:19|20)\d\d)()(\d\d)(\d\d)", re.A)
_WITH_MONTH_NAMES = [
    layout.replace("%b", month)
    for layout in ("%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %Y", "%Y %b")
    for month in ("%b", "%B")
]


def decimal_years(texts: Sequence[str]) -> list[float | None]:
    """Read a column of dates, each in the light of the others. None for one that is unreadable.

    Among calendar dates a bare year means its middle. `02/07/1994` is read only if other dates
    show whether the day or the month comes first.
    """
    year_last = [found for text in texts if (found := _YEAR_LAST.fullmatch(text))]
    day_first, month_first = (any(int(found[n]) > 12 for found in year_last) for n in (1, 3))

    def year_first(text: str) -> str:
        found = _YEAR_LAST.fullmatch(text)
        if found and (day_first != month_first or int(found[1]) == int(found[3])):
            month, day = found.group(3, 1) if day_first else found.group(1, 3)
            return f"{found[4]}-{month}-{day}"
        return text

    texts = [year_first(text) for text in texts]
    if any(not _is_year(text) and decimal_year(text) is not None for text in texts):
        texts = [f"{text}-XX" if re.fullmatch("[0-9]{4}", text) else text for text in texts]
    return [decimal_year(text) for text in texts]


def decimal_year(text: str) -> float | None:
    """A number as it stands, or the middle of the day, month or year that a calendar date names."""
    text = text.replace("\N{MINUS SIGN}", "-")
    if _is_year(text):
        return float(text.replace(",", "."))
    if found := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        month, day = (int(n) if n and n.isdigit() else None for n in found.group(3, 4))
        with suppress(ValueError):
            return _middle(int(found[1]), month, day) if int(found[1]) <= _LATEST_YEAR else None
    if text.count(":") == 1:  # IQ-TREE's range
        first, last = map(decimal_year, text.split(":"))
        return None if first is None or last is None else (first + last) / 2
    if re.search(r"[0-9]{4}", text) and re.search("[A-Za-z]{3}", text):
        for layout in _WITH_MONTH_NAMES:
            with suppress(ValueError):
                named = datetime.strptime(" ".join(re.split(r"[-/.\s,]+", text)), layout)
                return _middle(named.year, named.month, named.day if "%d" in layout else None)
    return None


def looks_like_date(text: str) -> bool:
    """Whether it may be meant as one, readable or not."""
    unclear = r"[0-9]{1,4}[-/. ]\w{1,9}[-/. ][0-9]{1,4}\b.*|[0-9]{5}"
    return len(text) < 40 and (bool(re.fullmatch(unclear, text)) or decimal_year(text) is not None)


def _is_year(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text)) and -1e12 < float(text.replace(",", ".")) <= _LATEST_YEAR


def _middle(year: int, month: int | None, day: int | None) -> float:
    if month is None:
        return year + 0.5
    first = date(year, month, 1 if day is None else day).timetuple().tm_yday - 1
    days = calendar.monthrange(year, month)[1] if day is None else 1
    return year + (first + days / 2) / (365 + calendar.isleap(year))
