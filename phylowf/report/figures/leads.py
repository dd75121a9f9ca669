"""How a clade's lead over its rival changes with the model, and which sites carry it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phylowf.files.names import taxon_labels
from phylowf.report.figures.canvas import BLUE, GREY, INK, ORANGE, WIDTH, canvas, sheet

_USUAL, _OTHER = "#666666", "#A9C9DD"
_MOST_SUBSETS = 8


class Lead(NamedTuple):
    model: str
    lead: float
    deviation: float = np.nan


def lead_figure(leads: Sequence[Lead], by_subset: pd.DataFrame) -> Figure:
    """
    Args:
        leads: The usual model's first. Only it and the recommended one have a deviation.
        by_subset: The clade's rows of `leads.tsv`. Those with the largest leads are shown.
    """
    sizes = by_subset[["lead_usual", "lead_recommended"]].astype(float).abs().max(axis=1)
    shown = by_subset.loc[sorted(sizes.nlargest(_MOST_SUBSETS).index)]
    heights = [0.25 * len(leads) + 0.1, *([0.3 * len(shown) + 0.1] if len(shown) else [])]
    figure = sheet(WIDTH, 0.55 + sum(heights) + 0.35 * len(heights), layout="constrained")
    panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    _by_model(panels[0], leads)
    if len(shown):
        _by_subset(panels[1], shown, len(by_subset))
    for axes in panels:
        axes.axvline(0, color=INK, lw=0.8)
        axes.invert_yaxis()
        axes.tick_params(axis="y", length=0, labelsize=8)
        axes.spines["left"].set_visible(False)
        axes.locator_params(axis="x", nbins=6)
        axes.use_sticky_edges = False
        axes.margins(x=0.05)
    panels[-1].set_xlabel("Log-likelihood with the clade, less its rival's")
    return figure


def site_lead_figure(runs: pd.DataFrame, places: pd.DataFrame) -> Figure:
    """Args: runs, places: One clade's rows of `site_leads.tsv` and `influence.tsv`."""
    figure, axes = canvas(2.2, xlabel="Column of the alignment", ylabel="Lead up to there")
    for place in places.itertuples():
        axes.axvspan(place.start, place.end, color=ORANGE, alpha=0.3)
    axes.axhline(0, color=GREY, lw=0.8)
    axes.plot([runs["start"].iloc[0], *runs["end"]], [0, *runs["lead"].cumsum()], color=BLUE)
    axes.locator_params(nbins=5)
    axes.margins(x=0)
    return figure


def _by_model(axes: Axes, leads: Sequence[Lead]) -> None:
    models, values, deviations = zip(*leads, strict=True)
    colours = [_USUAL, *(_OTHER if np.isnan(own) else BLUE for own in deviations[1:])]
    axes.barh(range(len(leads)), values, 0.7, color=colours, xerr=deviations, ecolor=GREY)
    axes.set_yticks(range(len(leads)), models)
    axes.set_title("All sites", loc="left")


def _by_subset(axes: Axes, shown: pd.DataFrame, total: int) -> None:
    rows = np.arange(len(shown))
    axes.barh(rows - 0.19, shown["lead_usual"], 0.38, color=_USUAL)
    axes.barh(rows + 0.19, shown["lead_recommended"], 0.38, color=BLUE)
    axes.set_yticks(rows, taxon_labels(shown["subset"], 18))
    few = f": the {len(shown)} largest of {total:,}" if total > len(shown) else ""
    axes.set_title(f"By locus or position{few}", loc="left")
