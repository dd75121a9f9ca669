"""What the likelihood stage's tables say for and against one clade."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from phylowf.likelihood.models import model_named
from phylowf.report.blocks import Block, Cell, Picture, Table
from phylowf.report.figures.leads import site_lead_figure
from phylowf.report.results import Results
from phylowf.tree.groups import group_names
from phylowf.verdict.conclusion import Verdict
from phylowf.verdict.status import shown_support
from phylowf.verdict.words import short_p

_ALLOWS_FOR = {
    "usual": "Usual model",
    "drift": "Composition by lineage",
    "profiles": "Composition by site and lineage",
    "heterotachy": "Heterotachy",
    "recoded": "Recoded data",
    "recommended": "Recommended model",
}
_MOST_FIGURES, _MOST_OUTLIERS = 6, 20


def analyses(verdict: Verdict) -> dict[str, str]:
    """Each model that has columns in `clades.tsv`, with their suffix. The usual one is first."""
    roles = {str(verdict.usual_model): "usual"}
    for name in verdict.models:
        if (challenge := model_named(name).challenge) and challenge not in roles.values():
            roles[name] = challenge
    roles.setdefault(str(verdict.recommended_model), "recommended")
    return roles


def by_analysis(row: Any, roles: dict[str, str]) -> list[tuple[str, str, str, str]]:
    """Each analysis's purpose and model, and the support and lead that it gives a clade."""
    return [
        (
            _ALLOWS_FOR[role],
            model,
            shown_support(getattr(row, f"support_{role}")),
            f"{getattr(row, f'lead_{role}'):z,.1f}",
        )
        for model, role in roles.items()
    ]


def measures(row: Any) -> Iterator[str]:
    if pd.notna(given := getattr(row, "support_given", None)):
        yield f"Your own tree gives it support {given:g}."
    if row.in_usual and row.lead_usual < 0 and not hasattr(row, "support_given"):
        yield (
            "The usual model's own tree has this clade. Its lead under that model is negative "
            "because leads compare two trees that the recommended model chose."
        )
    yield (
        f"Under the recommended model, the clade has support {shown_support(row.support_blocks)} "
        "when whole loci or runs of sites are resampled. Sites with data on all four sides of its "
        f"branch: {row.decisive_sites:,.0f}."
    )
    if row.lead_recommended < 0:
        yield f"The best tree with it has an AU p-value of {short_p(row.p_au_recommended)}."
    if row.note:
        yield f"Note: {row.note}."


def places(influence: pd.DataFrame) -> Iterator[str]:
    """Args: influence: One clade's rows of `influence.tsv`."""
    for place in influence.itertuples():
        where = f"Columns {place.start:,} to {place.end:,}"
        if place.kind == "locus":
            where = f"Locus {place.locus}"
        elif place.locus:
            where += f", in {place.locus}"
        odd = (
            f" Outlying there: {', '.join(group_names(place.outliers))}." if place.outliers else ""
        )
        yield f"{where}: a lead of {place.lead:z,.1f}.{odd}"
    for rest in influence.head(1).itertuples():
        yield (
            f"All other sites, under {rest.model}: a lead of {rest.lead_without:z,.1f}, and "
            f"support {shown_support(rest.support_without)}."
        )


def influence_blocks(results: Results, clades: pd.DataFrame) -> Iterator[Block]:
    """For the clades that hang on a few loci or stretches."""
    influence = results.table("comparison", "influence")
    hanging = clades[clades["taxa"].isin(influence["taxa"])].drop_duplicates("split")
    for row in hanging.head(_MOST_FIGURES).itertuples():
        own = influence[influence["taxa"] == row.taxa]
        runs = results.table_at(f"work/{results.subset}/site_leads.tsv")
        yield Picture.of(
            f"sites_{row.number}",
            site_lead_figure(runs[runs["taxa"] == row.taxa], own),
            f"Clade {row.number} along the alignment: {row.description}.",
            "The line rises where sites favour the clade, and falls where they favour its rival. "
            f"The places on which it hangs are shaded. {' '.join(places(own))}",
        )
    if len(hanging) > _MOST_FIGURES:
        yield "influence.tsv has the places on which other clades hang."


def outlier_blocks(results: Results) -> Iterator[Block]:
    if not results.is_first or (found := results.table_at("alignment/outliers.tsv")).empty:
        return
    yield Table.of(
        found.assign(score=[Cell(f"{score:,.1f}", kind="number") for score in found["score"]]),
        {"taxon": "Taxon", "locus": "Locus", "start": "From", "end": "To", "score": "Score"},
        "Outlying stretches.",
        "In these columns of your file, the sequence looks unrelated to the others. Check it for "
        "misalignment, a frameshift or contamination. The score is a log-likelihood ratio. These "
        "sites were not removed.",
        _MOST_OUTLIERS,
    )
