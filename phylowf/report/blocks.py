"""What a page is made of. The templates escape every string."""

import base64
from collections.abc import Iterable, Mapping, Sequence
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
    inches: float
    is_wide: bool = False

    @classmethod
    def of(
        cls, name: str, figure: Figure, title: str, caption: str = "", is_wide: bool = False
    ) -> "Picture":
        """A wide one is shown whole, however tall it is."""
        if figure.get_figheight() > _TALLEST and not is_wide:
            caption += " Scroll within the figure to see all of it."
        return cls(name, as_svg(figure), title, caption, figure.get_figwidth(), is_wide)

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()


@dataclass(frozen=True)
class Cell:
    """
    Attributes:
        more: Shown when the cell is opened.
        kind: Its class in the style sheet.
    """

    text: str
    more: str = ""
    kind: str = ""


@dataclass
class Table:
    title: str
    caption: str
    headings: list[str]
    rows: list[list[Cell]]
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
        is_numeric = [any(cell.kind == "number" for cell in own) for own in zip(*rows, strict=True)]
        words = (word for row in rows for cell in row for word in cell.text.split())
        is_wide |= any(len(word) > _LONGEST for word in words)
        return cls(
            title,
            caption,
            [headings[c] for c in shown],
            rows,
            is_numeric,
            len(table) - len(shown),
            is_wide,
        )


class TreeText(NamedTuple):
    file_name: str
    title: str
    newick: str


class Folded(NamedTuple):
    """Blocks that show when their title is clicked."""

    title: str
    blocks: "list[Table | TreeText]"


class Card(NamedTuple):
    """All that is shown of a chosen clade.

    Attributes:
        side: Its members, as bits.
        presence: A sentence on which trees have it.
        analyses: The purpose, model, support and lead of each.
    """

    number: int
    title: str
    is_numbered: bool
    side: int
    members: Sequence[str]
    status: str
    confidence: int
    presence: str
    reason: str
    analyses: Sequence[tuple[str, str, str, str]]
    places: Sequence[str]
    notes: Sequence[str]


class Tip(NamedTuple):
    taxon: int
    name: str
    label: str
    row: float


class Branch(NamedTuple):
    """Attributes: across: In percent of the way from the root to the tips."""

    parent_across: float
    parent_row: float
    across: float
    row: float
    card: Card | None


class Cladogram(NamedTuple):
    """
    Attributes:
        levels: The most branches between the root and a tip.
        absent: The cards of the clades that this tree lacks.
    """

    caption: str
    tips: Sequence[Tip]
    branches: Sequence[Branch]
    levels: int
    cards: Sequence[Card]
    absent: Sequence[Card]


Block = Picture | Table | TreeText | Folded | Cladogram | str


class Section(NamedTuple):
    title: str
    blocks: list[Block]
    is_folded: bool = False
    precedes_verdict: bool = False


def pictures(sections: Iterable[Section]) -> list[Picture]:
    return [block for section in sections for block in section.blocks if isinstance(block, Picture)]


def _cell(value: Any) -> Cell:
    if isinstance(value, Cell):
        return value
    if isinstance(value, bool | np.bool_):
        return Cell("yes" if value else "no")
    return Cell(value) if isinstance(value, str) else Cell(_number(value), kind="number")


def _number(value: float) -> str:
    if pd.isna(value):
        return "NA"
    if float(value).is_integer():
        return f"{value:z,.0f}"
    return f"{value:,.2f}" if abs(value) >= 10 else f"{value:.3g}"
