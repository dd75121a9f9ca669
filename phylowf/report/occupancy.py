"""The part of the report on who lacks what."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from phylowf.errors import in_prose
from phylowf.files.names import taxon_labels
from phylowf.report.blocks import Picture, Section
from phylowf.report.figures.canvas import MOST_NAMED, RED, canvas
from phylowf.report.results import Results

_MOST_CELLS = 600  # along an axis; a screen shows no more
_MOST_LOCI_NAMED = 30
_SPARSE = 0.5  # of the loci


def section(results: Results) -> Section:
    """It is empty for a single locus."""
    title = "Who lacks what?"
    if not (results.is_first and results.has_sequences):
        return Section(title, [])
    table = results.table("alignment", "occupancy")
    if table["locus"].nunique() < 2:
        return Section(title, [])
    shares = table.pivot(index="taxon", columns="locus", values="share")
    is_analysed = table.groupby("locus")["analysed"].first()
    picture = Picture.of(
        "occupancy",
        figure(shares, is_analysed),
        "Each taxon's data in each locus.",
        "White cells have no data. Taxa and loci are sorted from the fullest."
        + " The loci beyond the dashed line were left out." * (not is_analysed.all())
        + " The numbers are in alignment/occupancy.tsv.",
    )
    return Section(title, [_summary(shares.loc[:, is_analysed] > 0), picture])


def figure(shares: pd.DataFrame, is_analysed: pd.Series) -> Figure:
    """Args: shares: Of each locus's sites that have data, taxa by loci."""
    rank = (is_analysed + shares.mean() / 2).sort_values(ascending=False, kind="stable")
    taxa = shares.mean(axis=1).sort_values(ascending=False, kind="stable").index
    shares, is_named = shares.loc[taxa, rank.index], len(taxa) <= MOST_NAMED
    found, axes = canvas(max(3.0, 1.6 + 0.15 * len(taxa)) if is_named else 4.2)
    image = axes.imshow(
        100 * _pooled(_pooled(shares.to_numpy()).T).T,
        "Blues",
        vmin=1e-6,
        vmax=100,
        aspect="auto",
        interpolation="none",
        extent=(-0.5, len(rank) - 0.5, len(taxa) - 0.5, -0.5),
    )
    image.set_cmap(image.get_cmap().with_extremes(under="white"))
    found.colorbar(image, shrink=0.6, label="Sites with data (%)")
    if not is_analysed.all():
        axes.axvline(is_analysed.sum() - 0.5, color=RED, lw=1.5, ls="--")
    if is_named:
        axes.set_yticks(range(len(taxa)), taxon_labels(list(taxa)), fontsize=8)
    else:
        axes.set(yticks=[], ylabel=f"{len(taxa):,} taxa")
    if len(rank) <= _MOST_LOCI_NAMED:
        labels = taxon_labels(list(rank.index), 16)
        axes.set_xticks(range(len(rank)), labels, rotation=90, fontsize=8 if len(rank) < 20 else 6)
    else:
        axes.set(xticks=[], xlabel=f"{len(rank):,} loci")
    return found


def _pooled(cells: np.ndarray) -> np.ndarray:
    """The means of neighbouring rows, so that each still counts in a large matrix."""
    pieces = np.array_split(cells, min(len(cells), _MOST_CELLS))
    return np.array([piece.mean(axis=0) for piece in pieces])


def _summary(has_data: pd.DataFrame) -> str:
    if has_data.to_numpy().all():
        return "Every taxon has data in every locus that was analysed."
    per_taxon = has_data.mean(axis=1).sort_values(kind="stable")
    words = (
        f"{has_data.all().sum():,} of the {has_data.shape[1]:,} analysed loci have every taxon, "
        f"and a taxon has on average {per_taxon.mean():.0%} of the loci."
    )
    if sparse := taxon_labels(list(per_taxon.index[per_taxon < _SPARSE])):
        words += f" Fewer than half of the loci have {in_prose(sparse)}."
    return words
