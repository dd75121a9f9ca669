"""What a page is made of. The templates escape every string."""

import base64
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from phylowf.report.figures.canvas import as_svg

_LONGEST = 24  # letters of a name that leave room for other columns in half the page
_TALLEST = 8.5  # inches that fit into a figure's box


@dataclass
class Picture:
    """Attributes: name: Of its SVG file."""

    name: str
    svg: str
    title: str
    caption: str

    @classmethod
    def of(cls, name: str, figure: Figure, title: str, caption: str = "") -> "Picture":
        hint = " Scroll within the figure to see all of it." * int(
            figure.get_figheight() > _TALLEST
        )
        return cls(name, as_svg(figure), title, caption + hint)

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()


@dataclass
class Table:
    title: str
    caption: str
    headings: list[str]
    rows: list[list[str]]
    is_numeric: list[bool]
    omitted: int
    is_wide: bool = False

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        headings: Mapping[str, str],
        title: str,
        caption: str = "",
        most: int = 12,
        is_wide: bool = False,
    ) -> "Table":
        """Show the first rows of the columns that have headings, less those that are blank."""
        shown = table[list(headings)].head(most)
        shown = shown.loc[:, [not (shown[column] == "").all() for column in shown]]
        rows = [[_cell(value) for value in row] for row in shown.itertuples(index=False)]
        is_numeric = [shown[column].dtype.kind in "iuf" for column in shown]
        is_wide |= any(len(word) > _LONGEST for row in rows for word in " ".join(row).split())
        return cls(
            title,
            caption,
            [headings[c] for c in shown],
            rows,
            is_numeric,
            len(table) - len(shown),
            is_wide,
        )


Block = Picture | Table | str


class Section(NamedTuple):
    title: str
    blocks: list[Block]
    is_folded: bool = False


def pictures(sections: Iterable[Section]) -> list[Picture]:
    return [block for section in sections for block in section.blocks if isinstance(block, Picture)]


def _cell(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "NA"
    if float(value).is_integer():
        return f"{value:z,.0f}"
    return f"{value:,.2f}" if abs(value) >= 10 else f"{value:.3g}"
