"""The simulation studies, and the papers' figures that are not trees."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from phylowf import LEVEL
from phylowf.report.figures.canvas import BLUE, GREY, MARKERS, RED, SERIES, canvas
from phylowf.report.figures.trees import method_name
from phylowf.studies.zone import parsimony_margin


def jc_curve(curve: pd.DataFrame) -> Figure:
    figure, axes = canvas(xlabel="Statistical distance", ylabel="JC distance")
    axes.plot(curve["d_stat"], curve["d_jc"], color=BLUE)
    axes.plot([0, 0.75], [0, 0.75], color=GREY, lw=1, ls="--")
    return figure


def steiner_surface(surface: pd.DataFrame) -> Figure:
    figure, axes = canvas(xlabel="Share of q", ylabel="Share of r")
    filled = axes.tricontourf(surface["x"], surface["y"], surface["length_jc"], 14, cmap="viridis")
    best = surface.loc[surface["length_jc"].idxmin()]
    axes.plot(best["x"], best["y"], "*", color="white", ms=9)
    figure.colorbar(filled, label="JC length")
    return figure


def felsenstein_zone(study: pd.DataFrame, method: str) -> Figure:
    """One panel for each length of alignment."""
    figure, unused = canvas(2.3)
    unused.remove()
    by_sites = study[study["taxa"] == 4].groupby("sites")
    panels = figure.subplots(1, len(by_sites), sharey=True)
    for axes, (sites, rows) in zip(panels, by_sites, strict=True):
        dots = axes.scatter(
            rows["short"],
            rows["long"],
            70,
            100 * rows[method],
            "s",
            cmap="cividis",
            vmin=0,
            vmax=100,
        )
        short, long = np.meshgrid(np.linspace(0.001, 0.23, 60), np.linspace(0.05, 0.56, 60))
        axes.contour(short, long, parsimony_margin(long, short), [0], colors=RED, linewidths=1.2)
        axes.set(title=f"{sites:,} sites", xticks=[0, 0.1, 0.2])
    panels[0].set_ylabel("Long edges")
    panels[len(panels) // 2].set_xlabel("Short edges")
    figure.colorbar(dots, ax=panels, label="True tree (%)")
    return figure


def recombination(study: pd.DataFrame) -> Figure:
    figure, axes = canvas(xlabel="Recombination rate, rho", ylabel="Clocks rejected (%)")
    shares, places = study["rejected"], range(len(study))
    errors = 100 * np.sqrt(shares * (1 - shares) / study["replicates"])
    axes.errorbar(places, 100 * shares, errors, fmt="o-", color=BLUE, ms=4)
    axes.axhline(100 * LEVEL, color=GREY, lw=1, ls="--")
    axes.set_xticks(places, [f"{rho:g}" for rho in study["rho"]])
    axes.set_ylim(0, 102)
    return figure


def admixture(study: pd.DataFrame, name: str) -> Figure:
    figure, axes = canvas(2.8, xlabel="Taxa", ylabel=f"{method_name(name)} (%)")
    by_scenario = study.groupby("scenario", sort=False)
    for (scenario, rows), colour, marker in zip(by_scenario, SERIES, MARKERS, strict=False):
        axes.plot(rows["taxa"], 100 * rows[name], f"{marker}-", color=colour, ms=4, label=scenario)
    axes.set(ylim=(0, 103), xticks=sorted(set(study["taxa"])))
    figure.legend(loc="outside upper right", ncols=4, columnspacing=1)
    return figure
