"""One tree for a journal, with each clade's confidence and status and the user's names."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib as mpl
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from phylowf.arrays import Floats
from phylowf.files.names import short_names, taxon_labels
from phylowf.tree.tree import Tree, members
from phylowf.verdict.judged_tree import JudgedTree
from phylowf.verdict.status import ACCUSED, COLOURS, Status

# All lengths are in points.
_WIDTH, _NARROWEST_TREE, _MARGIN, _HEAD, _LABEL_ROOM = 490, 220, 10, 24, 24
_TALLEST = 14_000  # a PDF's page ends at 14,400
_MOST_ROOMY = 40  # taxa
_LONGEST_NAME = 48
_INK = COLOURS[Status.ROBUST]
_MARKERS = {
    Status.ROBUST: "o",
    Status.RECOVERED: "D",
    Status.UNSETTLED: "o",
    Status.SUSPECT: "^",
    Status.ARTEFACT: "X",
    Status.REJECTED: "v",
}
_STYLE = {
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.parse_math": False,  # a dollar sign in a name is no formula
    "svg.fonttype": "none",
    "svg.hashsalt": "phylowf",  # the same figure gives the same file
    "pdf.fonttype": 42,  # journals refuse Type 3
}


def figure_files(judged: JudgedTree) -> dict[str, bytes]:
    """The figure as `svg` and as `pdf`, both with text that can be edited."""
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
    figure, found = tree_figure(judged), {}
    with _styled():
        for kind, metadata in undated.items():
            figure.savefig(stream := io.BytesIO(), format=kind, metadata=metadata)
            found[kind] = stream.getvalue()
    return found


def tree_figure(judged: JudgedTree) -> Figure:
    with _styled():
        return _Drawing(judged).draw()


@contextmanager
def _styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def _layout(tree: Tree) -> tuple[Floats, Floats]:
    """Each node's distance from the root, and its row.

    An inner node lies in the gap between two of its subtrees. No edge crosses that gap and no other
    node has it, so its label is clear however short the edges are.
    """
    assert tree.lengths is not None
    depths, rows = np.zeros(len(tree.clades)), np.zeros(len(tree.clades))
    for node in reversed(tree.inner_nodes):
        children = sorted(tree.children[node], key=lambda child: tree.clades[child].bit_count())
        row = rows[node]  # so far, that of its first taxon
        for child in children:
            depths[child], rows[child] = depths[node] + max(tree.lengths[child], 0), row
            row += tree.clades[child].bit_count()
        rows[node] = rows[children[len(children) // 2]] - 0.5
    return depths, rows


def _width(text: str, size: float, weight: str = "normal") -> float:
    font = FontProperties(size=size, weight=weight)
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


def _marker(status: Status, size: float) -> dict[str, object]:
    face = "white" if status is Status.UNSETTLED else COLOURS[status]
    size *= 0.55 if _MARKERS[status] in "oD" else 0.8
    return {"ls": "", "marker": _MARKERS[status], "ms": size, "mfc": face, "mec": COLOURS[status]}


class _Drawing:
    """From left to right: the tree, the taxa, and a column of bars for each depth of naming."""

    def __init__(self, judged: JudgedTree) -> None:
        self._judged, self._tree = judged, judged.tree
        count = len(self._tree.taxa)
        self._pitch = 16 if count <= _MOST_ROOMY else min(9, _TALLEST / count)
        self._size = min(9, self._pitch / 1.25)
        self._taxa = taxon_labels(self._tree.taxa, _LONGEST_NAME)
        named = {node: own.name for node, own in judged.nodes.items() if own.name}
        short = short_names({*named.values()})
        self._names = {node: short[name] for node, name in named.items()}
        self._levels = self._nesting()

        columns = np.zeros(max(self._levels.values(), default=-1) + 2)
        columns[0] = max(_width(name, self._size) for name in self._taxa) + 8
        for node, level in self._levels.items():
            needed = _width(self._names[node], self._size, "bold") + 12
            columns[level + 1] = max(columns[level + 1], needed)
        self._has_numbers = any(own.status in ACCUSED for own in judged.nodes.values())
        room = _LABEL_ROOM * (2.5 if self._has_numbers else 1)
        reach = max(_WIDTH - 2 * _MARGIN - room - columns.sum(), _NARROWEST_TREE)
        self._columns = _MARGIN + reach + room + np.append(0, columns.cumsum())

        depths, rows = _layout(self._tree)
        self._deepest = float(depths.max()) or 1.0
        self._scale = reach / self._deepest
        self._x, self._y = _MARGIN + self._scale * depths, _HEAD + self._pitch * (rows + 0.5)
        self._bottom = _HEAD + self._pitch * count
        width, self._notes = self._columns[-1] + _MARGIN, self._caption()
        height = self._bottom + 30 + 9.5 * len(self._notes) + _MARGIN
        self._figure = Figure((width / 72, height / 72))
        self._axes = self._figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
        self._axes.set_axis_off()

    def draw(self) -> Figure:
        self._draw_edges()
        self._draw_nodes()
        self._draw_names()
        self._draw_key()
        return self._figure

    def _nesting(self) -> dict[int, int]:
        """Each named node's column, which is beyond those of the named nodes inside it."""
        clades, levels = self._tree.clades, dict[int, int]()
        for node in sorted(self._names):
            inside = (own for other, own in levels.items() if clades[other] & clades[node])
            levels[node] = max(inside, default=-1) + 1
        return levels

    def _caption(self) -> list[str]:
        notes = ["Numbers at nodes are confidence: the chance in percent that the clade is true."]
        if self._has_numbers:
            notes.append("A suspect clade or an artefact also has its number in clades.tsv.")
        if not self._judged.has_outgroup:
            notes.append("No outgroup was given, so the root is only for display.")
        if absent := self._judged.absent:
            listed = "; ".join(f"{own.name} ({own.status}, {own.confidence})" for own in absent)
            notes.append(f"Not in this tree: {listed}.")
        return [line for note in notes for line in textwrap.wrap(note, 110)]

    def _draw_edges(self) -> None:
        x, y, edge = self._x, self._y, self._columns[0]
        elbows = [
            [(x[parent], y[parent]), (x[parent], y[node]), (x[node], y[node])]
            for node, parent in enumerate(self._tree.parents[:-1])
        ]
        leaders = [[(x[n], y[n]), (edge - 2, y[n])] for n in range(len(self._taxa))]
        self._axes.add_collection(LineCollection(leaders, colors="#DDDDDD", linewidths=0.4))
        self._axes.add_collection(LineCollection(elbows, colors=_INK, linewidths=self._size / 10))
        for taxon, name in enumerate(self._taxa):
            self._axes.text(edge, y[taxon], name, size=self._size, va="center_baseline")

    def _draw_nodes(self) -> None:
        nodes = self._judged.nodes
        for status in Status:
            at = [node for node, own in nodes.items() if own.status is status]
            self._axes.add_line(Line2D(self._x[at], self._y[at], **_marker(status, self._size)))  # type: ignore[arg-type]
        for node, own in nodes.items():
            label = f"{own.confidence}" + f" (no. {own.number})" * (own.status in ACCUSED)
            self._axes.text(
                self._x[node] + 0.6 * self._size, self._y[node], label, size=0.85 * self._size,
                color=COLOURS[own.status], va="center_baseline",
            )  # fmt: skip

    def _draw_names(self) -> None:
        for node, name in self._names.items():
            rows = self._y[list(members(self._tree.clades[node]))]
            ends = rows.min() - 0.35 * self._pitch, rows.max() + 0.35 * self._pitch
            x = self._columns[self._levels[node] + 1]
            colour = COLOURS[self._judged.nodes[node].status]
            self._axes.plot([x, x], ends, color=colour, lw=1.5, solid_capstyle="butt")
            self._axes.text(
                x + 4, sum(ends) / 2, name, size=self._size, weight="bold", va="center_baseline"
            )

    def _draw_key(self) -> None:
        """The statuses above the tree; the scale and the notes below it."""
        x, shown = float(_MARGIN), {own.status for own in self._judged.nodes.values()}
        for status in filter(shown.__contains__, _MARKERS):
            self._axes.add_line(Line2D([x + 3], [_MARGIN], **_marker(status, 9)))  # type: ignore[arg-type]
            self._axes.text(x + 10, _MARGIN, status.value, size=8, va="center_baseline")
            x += _width(status.value, 8) + 24
        ticks = MaxNLocator(5, steps=[1, 2, 5]).tick_values(0, self._deepest)
        step, y = float(ticks[1] - ticks[0]), self._bottom + 12
        end = _MARGIN + step * self._scale
        self._axes.plot([_MARGIN, end], [y, y], color=_INK, lw=1)
        words = f"{step:g} substitution{'s' * (step != 1)} per site"
        self._axes.text(end + 5, y, words, size=7, va="center_baseline")
        for line, note in enumerate(self._notes):
            self._axes.text(_MARGIN, y + 20 + 9.5 * line, note, size=7)
