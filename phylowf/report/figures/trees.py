"""Trees."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from phylowf.arrays import Floats
from phylowf.files.names import taxon_labels
from phylowf.report.figures.canvas import BLUE, INK, MOST_NAMED, WIDTH, canvas
from phylowf.tree.tree import Tree

_MOST_LABELLED = 1000


def nodes_of_sides(tree: Tree, sides: Collection[int]) -> dict[int, int]:
    """The node of a rooted tree that stands for each side of a split, if the tree has the split.

    The root's two children share a split, so a side's own node comes before its complement's.
    """
    own = {tree.clades[node]: node for node in tree.inner_nodes[:-1]}
    either = {tree.everything ^ clade: node for clade, node in own.items()} | own
    return {side: either[side] for side in sides if side in either}


def tree_figure(
    tree: Tree,
    unit: str = "Substitutions per site",
    support: Mapping[int, str] | None = None,
    gc: Mapping[int, float] | None = None,
    origin: float = 0.0,
    spans: Floats | None = None,
    shows_ages: bool = False,
) -> Figure:
    """Draw a rooted tree.

    Args:
        support: Labels for some splits.
        gc: The GC percentage of the node above each set of taxa.
        origin: The root's place on the axis.
        spans: The ends of a bar through each inner node.
        shows_ages: Whether the axis counts back from zero.
    """
    count, parents = len(tree.taxa), tree.parents[:-1]
    x, y = positions(tree)
    x += origin
    size = 8 if count <= MOST_NAMED else 6
    labelled = count <= _MOST_LABELLED
    height = 1.2 + 0.45 * bool(gc) + size / 55 * count if labelled else 12
    figure, axes = canvas(max(height, 2.4), xlabel=unit)
    elbows = [[(x[p], y[p]), (x[p], y[n]), (x[n], y[n])] for n, p in enumerate(parents)]
    lines = LineCollection(elbows, colors=INK, linewidths=1 if labelled else 0.3, capstyle="round")
    if gc:
        values = [gc[clade] for clade in tree.clades[:-1]]
        lines = LineCollection(
            elbows, array=values, cmap="viridis", linewidths=2.2, capstyle="round"
        )
        figure.colorbar(
            lines,
            ax=axes,
            location="top",
            label="GC content (%)",
            aspect=40,
            shrink=0.8,
            pad=0.1 / height,
            fraction=0.15 / height,
        )
    axes.add_collection(lines)
    if spans is not None:
        axes.hlines(y[count:], spans[:, 0], spans[:, 1], color=BLUE, alpha=0.4, linewidth=4)
        origin = min(origin, spans.min())
    if shows_ages:
        axes.xaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")

    names, reach = taxon_labels(tree.taxa, 240 // size), float(x.max() - origin) or 1.0
    for taxon, name in enumerate(names if labelled else ()):
        axes.text(
            x[taxon],
            y[taxon],
            f"\N{NO-BREAK SPACE}{name}",
            fontsize=size,
            va="center",
            in_layout=False,
        )
    for edge in tree.inner_nodes[:-1]:
        split = tree.split(edge)
        if support and split in support and count <= MOST_NAMED:
            axes.annotate(
                support[split],
                (x[edge], y[edge]),
                (-2, 3),
                textcoords="offset points",
                ha="right",
                fontsize=6,
                color="#555555",
                in_layout=False,
            )
    # Leave each name room between its tip and the right edge.
    shares = (
        np.array([len(name) + 1 for name in names]) * 0.62 * size / 72 / (WIDTH - 0.4) * labelled
    )
    right = origin + max(((x[:count] - origin) / (1 - shares)).max(), reach / 2)
    ticks = np.array(MaxNLocator(4).tick_values(origin, origin + reach))
    axes.set_xticks(ticks[(ticks >= origin) & (ticks <= origin + 1.05 * reach)])
    axes.set(xlim=(origin - 0.04 * (right - origin), right), ylim=(count - 0.3, -0.9), yticks=[])
    axes.spines["left"].set_visible(False)
    if count > MOST_NAMED:  # the foot of so tall a tree is out of sight
        labels = [label.get_text() for label in axes.get_xticklabels()]
        axes.secondary_xaxis("top", xlabel=unit).set_xticks(axes.get_xticks(), labels)
    return figure


def method_distances(distances: pd.DataFrame) -> Figure:
    methods = list(dict.fromkeys([*distances["method1"], *distances["method2"]]))
    cells = np.zeros((len(methods), len(methods)))
    first, second = (
        pd.Index(methods).get_indexer(distances[end]) for end in ("method1", "method2")
    )
    cells[first, second] = cells[second, first] = distances["distance"].to_numpy(float)
    figure, axes = canvas(3.6)
    largest = max(np.nanmax(cells), 1)
    axes.imshow(cells, "Blues", vmin=0, vmax=largest, interpolation="none")
    for (row, column), value in np.ndenumerate(cells):
        text, colour = (
            "NA" if np.isnan(value) else f"{value:g}",
            "white" if value > largest / 2 else INK,
        )
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
    names = [method_name(method) for method in methods]
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right", fontsize=8)
    axes.set_yticks(range(len(names)), names, fontsize=8)
    axes.spines[:].set_visible(False)
    return figure


def method_name(method: str) -> str:
    if method.startswith("nj"):
        return method.replace("nj", "NJ").replace("_", ", ").replace("jc", "JC")
    return method[0].upper() + method[1:].replace("_", " ")


def positions(tree: Tree, like: Floats | None = None) -> tuple[Floats, Floats]:
    """Each node's distance from the root, and its row.

    Args:
        like: Rows of the taxa to keep close to. Without it, each fork's smaller clade is on top.
    """
    assert tree.lengths is not None
    below = tree.membership()
    ranks = below.sum(axis=1) if like is None else below @ like / below.sum(axis=1)
    x, first_row = np.zeros(len(tree.clades)), np.zeros(len(tree.clades))
    for node in reversed(tree.inner_nodes):
        row = first_row[node]
        for child in sorted(tree.children[node], key=ranks.__getitem__):
            x[child], first_row[child] = x[node] + tree.lengths[child], row
            row += tree.clades[child].bit_count()
    for node in tree.inner_nodes:
        rows = first_row[list(tree.children[node])]
        first_row[node] = (rows.min() + rows.max()) / 2
    return x, first_row
