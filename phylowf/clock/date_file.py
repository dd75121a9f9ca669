"""A file of dates: the tips' and, as IQ-TREE and LSD write them, their ancestors'."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from phylowf.arrays import Floats
from phylowf.clock.dates import parse_dates
from phylowf.clock.years import decimal_year, looks_like_date
from phylowf.errors import UserError, listing
from phylowf.files.names import NameIndex, find_names, match_names
from phylowf.files.text import PathLike, read_text
from phylowf.tree.tree import Taxa

# `A,B -10`, `mrca(A,B) -20:-10` or, from a spreadsheet, `"A,B",-10`.
_ANCESTOR = re.compile(
    r'(?i)\s*+(?:"?mrca\((?P<lsd>[^()]*)\)"?[\s;,]+|"(?P<quoted>[^"]*,[^"]*)"[\s;,]+'
    r'|(?P<bare>[^"\t;,]*+,[^"\t;]*?[^"\s;,]|root)[\s;]+)"?(?P<date>[^\s;,"]+(?:,[0-9]+)?)"?[\s;,]*'
)
_BOUNDS = {
    r"b\(([^(),]+),\s*([^(),]+)\)": r"\1:\2",
    r"l\(([^()]+)\)": r"\1:NA",
    r"u\(([^()]+)\)": r"NA:\1",
}


class DateFile(NamedTuple):
    """
    Attributes:
        tips: Each taxon's date. None if only ancestors are dated, and the tips are of today.
        calibrations: The ancestors' ages before the latest tip, as the setting `ages` has them.
    """

    tips: Floats | None
    calibrations: list[dict[str, Any]]
    notes: list[str]


class _Ancestor(NamedTuple):
    place: str
    names: list[str]
    date: str


def read_date_file(path: PathLike, taxa: Taxa, left_out: Sequence[str] = ()) -> DateFile:
    known, name, notes = (*taxa, *left_out), Path(path).name, []
    lines = [_with_plain_ranges(line) for line in read_text(path).split("\n")]
    ancestors = _ancestors(lines, known, str(path))
    lines = ["" if number in ancestors else line for number, line in enumerate(lines)]

    tips = None
    if not ancestors or _dates_tips(lines, known, str(path)):
        tips, unmatched = parse_dates(_in_two_columns(lines), str(path), taxa, left_out)
        if unmatched:
            notes.append(
                f"{name} has dates for {listing(map(repr, unmatched))}, which the data lack."
            )
        if any(":" in word and _is_range(word) for line in lines for word in line.split()):
            notes.append(f"A tip that has a range of dates in {name} gets the middle of it.")
    calibrations = []
    for ancestor in ancestors.values():
        members = find_names(ancestor.names, known, ancestor.place) or list(taxa)
        ages = _ages(ancestor, 0.0 if tips is None else float(tips.max()))
        if absent := [repr(member) for member in members if member not in taxa]:
            notes.append(
                f"In {name}, the date of the ancestor of {listing(members, 4)} is not used, "
                f"because {listing(absent)} is left out."
            )
        else:
            calibrations.append({"taxa": members} | ages)
    if calibrations:
        notes.append(
            f"{name} calibrates {len(calibrations):,} of the tree's nodes."
            + " It dates no tip, so all are at time 0." * (tips is None)
        )
    return DateFile(tips, calibrations, notes)


def _with_plain_ranges(line: str) -> str:
    """LSD's `b(1,2)`, `l(1)` and `u(2)` as IQ-TREE writes them, without a closing comment."""
    line = re.sub(r"(?<=[0-9)])\s+#\s.*", "", line)
    for bound, plain in _BOUNDS.items():
        line = re.sub(rf'(?<=[\s;,"]){bound}(?=[\s;,"]*$)', plain, line)
    return line


def _ancestors(lines: list[str], known: Taxa, source: str) -> dict[int, _Ancestor]:
    """By the line's index. A row of a comma-separated table of tips is none."""
    found, doubtful, index = {}, {}, NameIndex(known)
    for number, line in enumerate(lines):
        if not ((parts := _ANCESTOR.fullmatch(line)) and re.search("[0-9]", parts["date"])):
            continue
        listed = parts["lsd"] or parts["quoted"] or parts["bare"] or ""
        names = [word.strip() for word in listed.split(",") if word.strip()]
        ancestor = _Ancestor(f"{source}, line {number + 1}", names, parts["date"])
        matched = [word for word in names if any(index.candidates(word))]
        others = [word for word in names if word not in matched]
        if not others and len(names) > 1 and listed not in known:
            found[number] = ancestor
        elif any(index.candidates(listed)) and len(matched) < 2:
            continue  # it is a tip's name
        elif listed.lower() == "root":
            doubtful[number] = ancestor._replace(names=[])
        elif len(names) > 1 and not any(" " in word or looks_like_date(word) for word in others):
            is_month = decimal_year(f"{names[-1]} {parts['date']}") is not None
            if not is_month and not line.lstrip().startswith("#"):
                (found if matched else doubtful)[number] = ancestor
    roots = {number: ancestor for number, ancestor in doubtful.items() if not ancestor.names}
    return dict(sorted((found | (doubtful if found else roots)).items()))


def _dates_tips(lines: list[str], known: Taxa, source: str) -> bool:
    """Whether any tip has a date other than 0. If none has, no other line may hold a date."""
    silent = r".*[\s;,]0(\.0*)?[\s;,]*|\s*#.*|[\s;,]*[0-9]*[\s;,]*"  # LSD begins with a count
    rows = {n: line for n, line in enumerate(lines, 1) if not re.fullmatch(silent, line)}
    cells = (re.split(r"[\t;,]| +(?=\S+\s*$)", line) for line in rows.values())
    if match_names({cell.strip(' "') for own in cells for cell in own} - {""}, known):
        return True
    for number, line in rows.items():
        if re.search(r"[\s;,]-[0-9]", line):
            raise UserError(
                f"{source}, line {number}: cannot read {line.strip()[:60]!r}. Write the taxa with "
                "commas between them, and then their ancestor's date, as in 'A,B -50'."
            )
    return False


def _in_two_columns(lines: list[str]) -> str:
    """IQ-TREE takes any mix of spaces and tabs between a name and its date."""
    rows = [line.split() for line in lines]
    is_plain = all(len(row) <= 2 and not re.search('[,;"]', "".join(row)) for row in rows)
    return "\n".join(("\t".join(row) for row in rows) if is_plain else lines)


def _is_range(word: str) -> bool:
    first, _, last = word.strip('",;').partition(":")
    return None not in (decimal_year(first.rpartition(",")[2]), decimal_year(last))


def _ages(ancestor: _Ancestor, present: float) -> dict[str, float]:
    ends = ancestor.date.replace(",", ".").split(":")
    dates = [None if end.upper() == "NA" else decimal_year(end) for end in ends]
    if len(ends) > 2 or dates.count(None) > sum(end.upper() == "NA" for end in ends):
        raise UserError(
            f"{ancestor.place}: cannot read the date {ancestor.date[:30]!r}. Write one such as -50 "
            "or 1994-07-02, or a range such as -60:-50 or NA:-50."
        )
    oldest, youngest = (None if date is None else present - date for date in (dates[0], dates[-1]))
    if oldest is not None and youngest is not None:
        youngest, oldest = sorted((oldest, youngest))
    if (oldest is not None and oldest <= 0) or (oldest is None and (youngest or 0) < 0):
        raise UserError(
            f"{ancestor.place}: {ancestor.date} is not before the latest tip's date, {present:g}. "
            "Dates count forward, so write an age as a negative number."
        )
    if oldest == youngest and oldest:
        return {"age": oldest}
    return {key: age for key, age in (("min", youngest), ("max", oldest)) if age and age > 0}
