"""The part of the report that sets a dataset's analyses side by side."""

from collections.abc import Iterator, Sequence

import pandas as pd

from phylowf.errors import in_prose
from phylowf.report.blocks import Cell, Section, Table
from phylowf.report.clades import Clades
from phylowf.report.results import Results
from phylowf.treatments.sensitivity import LARGE_CHANGE
from phylowf.verdict.status import shown_support
from phylowf.verdict.words import counted

_MOST_ROWS, _MOST_NAMED = 30, 3


class Grid:
    """The first analysis's disputed and named clades, and any whose support depends on which."""

    def __init__(self, subsets: Sequence[Results]) -> None:
        self._analyses = [results for results in subsets if "likelihood" in results.plan.stages]
        self._rows = pd.DataFrame()
        if len(self._analyses) < 2:
            return
        table = self._analyses[0].table("comparison", "sensitivity")
        self._table, self._clades = table[table["is_recommended"]], Clades(self._analyses[0])
        own = self._clades.table.assign(
            depends=lambda t: t["taxa"].isin(table.query("depends")["taxa"])
        )
        self._rows = own[own["is_listed"] | own["depends"]].drop_duplicates("split")

    def sentence(self) -> str:
        if len(self._analyses) < 2:
            return ""
        return " ".join([self._dependence(), *self._changed_hypotheses()])

    def _changed_hypotheses(self) -> Iterator[str]:
        for name, rows in self._table.query("name != ''").groupby("name", sort=False):
            if rows["status"].nunique() > 1:
                by_status = rows.groupby("status", sort=False)["subset"]
                words = [f"{status} in {in_prose(list(own), 6)}" for status, own in by_status]
                yield f"Your clade {name} is: {'; '.join(words)}."

    def _dependence(self) -> str:
        names = in_prose([results.name for results in self._analyses], 6)
        if not len(rows := self._rows[self._rows["depends"]]):
            return (
                f"No clade's support changes by {LARGE_CHANGE} points between the analyses {names}."
            )
        named = [f"{row.description} (clade {row.number})" for row in rows.itertuples()]
        rest = f"; and {len(named) - _MOST_NAMED} more" if len(named) > _MOST_NAMED else ""
        return (
            f"Between the analyses {names}, support changes by {LARGE_CHANGE} points or more for "
            f"{counted(len(named), 'clade')}: {'; '.join(named[:_MOST_NAMED])}{rest}."
        )

    def section(self) -> Section:
        title = "Do the clades survive other treatments?"
        if self._rows.empty:
            return Section(title, [])
        rows = self._rows.assign(clade=[self._clades.cell(row) for row in self._rows.itertuples()])
        headings = {"number": "No.", "clade": "Clade"}
        for number, results in enumerate(self._analyses):
            own = self._table[self._table["subset"] == results.name]
            cells = {
                r.taxa: Cell(f"{shown_support(r.support)} {r.status}", kind=r.status)
                for r in own.itertuples()
            }
            rows[f"analysis_{number}"] = [cells.get(taxa, Cell("no data")) for taxa in rows["taxa"]]
            headings[f"analysis_{number}"] = f"{results.name} ({results.verdict.recommended_model})"
        caption = (
            "Support and status under each analysis's recommended model; absent clades are in "
            "neither of its trees. Recoding and stripping lose signal too, so they are checks, "
            "and do not choose the tree."
        )
        return Section(
            title, [Table.of(rows, headings, "Clades by analysis.", caption, _MOST_ROWS, True)]
        )
