"""Two trees face to face, with one root and as nearly one order as they allow."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from phylowf.arrays import Booleans, Floats
from phylowf.report.figures.canvas import GREY, INK, MOST_NAMED, STATUS_MARKS, WIDTH, sheet
from phylowf.report.figures.trees import nodes_of_sides, positions
from phylowf.tree.compare import moved_clades
from phylowf.tree.rooting import for_display, rooted_on
from phylowf.tree.tree import Tree, members
from phylowf.verdict.status import Status

_GAP = 0.7  # inches between the two columns of names
_HEAD, _FOOT, _MARGIN = 1.35, 0.55, 0.2
_LONGEST = 8  # times the length that one edge in twenty exceeds
_LETTER = 0.6 / 72  # inches of width for each point of type

_Point = tuple[float, float]


class Face(NamedTuple):
    """
    Attributes:
        support: By split.
        composition: At the node that heads each side of each edge, in percent.
    """

    title: str
    tree: Tree
    support: Mapping[int, str]
    composition: Mapping[int, float]


class Mark(NamedTuple):
    """Attributes: side: The taxa of the clade, as bits."""

    side: int
    status: Status
    number: str


def with_one_root(trees: Sequence[Tree], outgroup: Sequence[str]) -> list[Tree]:
    """Rooted on the shared edge that divides the taxa most nearly as the last tree's root does."""
    shown = for_display(trees[-1], outgroup)
    wanted = shown.clades[shown.children[shown.root][0]]
    held = [for_display(tree).beside(0) for tree in trees]
    shared = set.intersection(*({tree.split(edge) for edge in tree.edges} for tree in held))
    if present := shown.clade_of(outgroup):
        wanted = present

    def misfit(split: int) -> tuple[int, int]:
        wrong = (split ^ wanted).bit_count()
        return min(wrong, len(shown.taxa) - wrong), split

    root = min(shared, key=misfit)
    return [rooted_on(t, next(e for e in t.edges if t.split(e) == root)) for t in held]


def matched_rows(trees: Sequence[Tree]) -> list[tuple[Floats, Floats]]:
    """Each tree's `positions`. In turn, each is ordered by where the other has its taxa."""
    count = len(trees[0].taxa)
    found = [positions(tree) for tree in trees]
    for turn in range(4 * (len(trees) - 1)):
        own, other = turn % 2, 1 - turn % 2
        found[own] = positions(trees[own], like=found[other][1][:count])
    return found


def is_overlong(tree: Tree) -> Booleans:
    """The edges that would leave the others no room."""
    assert tree.lengths is not None
    return tree.lengths > _LONGEST * max(float(np.quantile(tree.lengths, 0.95)), 1e-4)


def _shortened(tree: Tree) -> Tree:
    assert tree.lengths is not None
    return tree.with_lengths(np.minimum(tree.lengths, tree.lengths[~is_overlong(tree)].max()))


def face_to_face(
    faces: Sequence[Face], marks: Mapping[int, Mark], names: Sequence[str], colour_label: str
) -> Figure:
    """Draw one rooted tree, or two that mirror each other."""
    count, is_pair = len(names), len(faces) == 2
    size = 8 if count <= MOST_NAMED else 6.5
    width, body = (
        2 * WIDTH if is_pair else 1.25 * WIDTH,
        max(count * size / 56, min(0.33 * count, 6.0)),
    )
    height = _HEAD + body + _FOOT
    figure = sheet(width, height)
    axes = figure.add_axes((0, _FOOT / height, 1, body / height))
    axes.set(xlim=(0, width), ylim=(count - 0.4, -0.8))
    axes.set_axis_off()

    values = [value for face in faces for value in face.composition.values()]
    colours = Normalize(*np.nanpercentile(values, [0, 100])) if np.isfinite(values).any() else None
    room = (max(map(len, names)) + 2) * size * _LETTER
    reach = ((width - _GAP) / 2 if is_pair else width) - _MARGIN - room
    placed = matched_rows([_shortened(face.tree) for face in faces])
    for side, (face, (depths, rows)) in enumerate(zip(faces, placed, strict=True)):
        panel = _Panel(axes, face, (width - _MARGIN, -1) if side else (_MARGIN, 1), reach, size)
        lines = panel.draw(depths, rows, names, colours, marks)
    if is_pair:
        _draw_links(axes, (width - _GAP) / 2, [rows[:count] for _, rows in placed], faces)

    shown = {marks[s].status for face in faces for s in face.tree.splits if s in marks}
    handles = [
        Line2D([], [], ls="", label=status.value, **STATUS_MARKS[status])
        for status in STATUS_MARKS
        if status in shown
    ]
    corner = _MARGIN / width, 1 - 0.15 / height
    figure.legend(
        handles=handles,
        loc="upper left",
        bbox_to_anchor=corner,
        ncols=4 if is_pair else 2,
        columnspacing=0.8,
        handletextpad=0.1,
    )
    if colours:
        bar = figure.add_axes((0.6, 1 - 0.42 / height, 0.4 - _MARGIN / width, 0.1 / height))
        figure.colorbar(lines, bar, orientation="horizontal").outline.set_visible(False)
        bar.set_title(colour_label, fontsize=8)
        bar.tick_params(labelsize=7)
    return figure


class _Panel:
    """One tree. Its horizontal unit is the inch, and `start` is the root's place and direction."""

    def __init__(
        self, axes: Axes, face: Face, start: tuple[float, int], reach: float, size: float
    ) -> None:
        self._axes, self._face, self._reach, self._size = axes, face, reach, size
        self._origin, self._way = start
        self._outward = "left" if self._way > 0 else "right"

    def draw(
        self,
        depths: Floats,
        rows: Floats,
        names: Sequence[str],
        colours: Normalize | None,
        marks: Mapping[int, Mark],
    ) -> LineCollection:
        axes, tree, deepest = self._axes, self._face.tree, depths.max() or 1.0
        x = self._origin + self._way * self._reach * depths / deepest
        elbows = [
            [(x[p], rows[p]), (x[p], rows[n]), (x[n], rows[n])]
            for n, p in enumerate(tree.parents[:-1])
        ]
        lines = LineCollection(elbows, colors=INK, linewidths=1.2, capstyle="round")
        if colours:
            values = [self._face.composition.get(clade, np.nan) for clade in tree.clades[:-1]]
            lines = LineCollection(
                elbows, array=values, norm=colours, linewidths=self._size / 4, capstyle="round"
            )
            lines.set_cmap(lines.get_cmap().with_extremes(bad=GREY))
        lines.set_linestyle([":" if is_cut else "-" for is_cut in is_overlong(tree)])
        axes.add_collection(lines)
        edge = self._origin + self._way * (self._reach + 0.08)
        leaders = [[(x[taxon], rows[taxon]), (edge, rows[taxon])] for taxon in range(len(names))]
        axes.add_collection(LineCollection(leaders, colors="#DDDDDD", linewidths=0.5, zorder=0))
        for taxon, name in enumerate(names):
            axes.text(edge, rows[taxon], name, fontsize=self._size, va="center", ha=self._outward)
        self._mark_clades(x, rows, marks)
        self._label(deepest, len(names))
        return lines

    def _mark_clades(self, x: Floats, rows: Floats, marks: Mapping[int, Mark]) -> None:
        tree, halo = self._face.tree, [withStroke(linewidth=3, foreground="white")]
        nodes = {tree.split(node): node for node in tree.inner_nodes[:-1]}
        marked = nodes_of_sides(tree, [mark.side for mark in marks.values()])
        nodes |= {tree.split(node): node for node in marked.values()}
        room = _Room(self._axes, self._way)
        for node, parent in enumerate(tree.parents[:-1]):
            room.keep_clear((x[parent], rows[parent]), (x[parent], rows[node]))
            room.keep_clear((x[parent], rows[node]), (x[node], rows[node]))
        numbered = [split for split in nodes if split in marks and marks[split].number]
        for split in numbered:  # their marks stay where they are
            place = x[nodes[split]], rows[nodes[split]]
            room.keep_clear(place, place, margin=3)
        for split in dict.fromkeys([*numbered, *nodes]):
            mark, place = marks.get(split), (x[nodes[split]], rows[nodes[split]])
            if mark and (mark.number or mark.status in STATUS_MARKS):
                style = STATUS_MARKS.get(mark.status, {"color": INK})
                self._axes.plot(*place, **style, zorder=5 if mark.number else 3)
                offsets = [(5.0, rise) for rise in (0, -8, 8, -15, 15)]
                ahead, rise = room.take(place, 5.5 * len(mark.number), 7, offsets) or offsets[0]
                self._axes.annotate(
                    mark.number, place, (ahead * self._way, rise), textcoords="offset points",
                    ha=self._outward, va="center", fontsize=8, fontweight="bold",
                    color=style["color"], path_effects=halo, zorder=6,
                )  # fmt: skip
            support = self._face.support.get(split, "100")
            if support != "100" or (mark and mark.number):
                width = 0.6 * (self._size - 1.5) * len(support)
                offsets = [(-3 - width, 5), (-3 - width, -5), (4, 0), (4, 5), (4, -5)]
                if not (offset := room.take(place, width, self._size - 2.5, offsets)):
                    continue
                self._axes.annotate(
                    support, place, (offset[0] * self._way, offset[1]), textcoords="offset points",
                    va="center", ha=self._outward, fontsize=self._size - 1.5, color="#444444",
                    zorder=4,
                )  # fmt: skip

    def _label(self, deepest: float, count: int) -> None:
        """The title above, and the scale below."""
        axes, start = self._axes, self._origin
        write = partial(
            axes.annotate, textcoords="offset points", ha=self._outward, annotation_clip=False
        )
        write(self._face.title, (start, -0.8), (0, 8), fontweight="bold")
        step = float(np.diff(MaxNLocator(5, steps=[1, 2, 5]).tick_values(0, deepest))[0])
        ends = [start, start + self._way * self._reach * step / deepest]
        axes.plot(ends, [count + 0.2] * 2, color=INK, lw=1, clip_on=False)
        words = f"{step:g} substitutions per site"
        write(words, (start, count + 0.2), (0, -11), fontsize=7)


class _Room:
    """Keeps labels off the branches and each other. Its unit is the point."""

    def __init__(self, axes: Axes, way: int) -> None:
        self._to_points = axes.transData + Affine2D().scale(
            72 * way / axes.figure.dpi, 72 / axes.figure.dpi
        )
        self._taken = np.empty((0, 2, 2))  # each box's least and greatest corner

    def keep_clear(self, start: _Point, end: _Point, margin: float = 1) -> None:
        ends = self._to_points.transform([start, end])
        self._add(ends.min(axis=0) - margin, ends.max(axis=0) + margin)

    def take(
        self, place: _Point, width: float, height: float, offsets: Sequence[_Point]
    ) -> _Point | None:
        """The first offset from a node at which a label is clear, if there is one."""
        for offset in offsets:
            low = self._to_points.transform(place) + offset - (0, height / 2)
            high = low + np.array([width, height])
            if not ((self._taken[:, 0] < high) & (self._taken[:, 1] > low)).all(axis=1).any():
                if width:
                    self._add(low, high)
                return offset
        return None

    def _add(self, low: Floats, high: Floats) -> None:
        self._taken = np.concatenate([self._taken, np.array([[low, high]])])


def _draw_links(axes: Axes, left: float, rows: Sequence[Floats], faces: Sequence[Face]) -> None:
    """From each name to its twin; dark for the taxa that change their place."""
    has_moved = np.zeros(len(rows[0]), bool)
    has_moved[list(members(sum(moved_clades(faces[0].tree, faces[1].tree))))] = True
    links = [[(left + 0.04, a), (left + _GAP - 0.04, b)] for a, b in zip(*rows, strict=True)]
    colours, widths = np.where(has_moved, INK, "#CCCCCC"), np.where(has_moved, 1.1, 0.6)
    axes.add_collection(LineCollection(links, colors=colours, linewidths=widths))
