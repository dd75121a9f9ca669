"""The conclusion for one subset, from the tables of whichever stages ran."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from phylowf import LEVEL
from phylowf.tables import number_or_none
from phylowf.treatments.names import split_name
from phylowf.tree.tree import Tree
from phylowf.verdict.conclusion import Assumptions, Verdict
from phylowf.verdict.phylogeny import Phylogeny
from phylowf.workflow.record import Plan, Shape

TABLES = (
    "subsets", "taxa", "lrt", "models", "topology_tests", "roots", "adequacy", "clades",
    "hypotheses", "influence", "strata",
)  # fmt: skip
_ASSUMPTIONS: dict[str, Assumptions] = {
    "pass": "hold",
    "fail": "violated",
    "untestable": "untestable",
}


def subset_verdict(
    subset: str,
    plan: Plan,
    trees: Mapping[str, Tree | None],
    tables: Mapping[str, pd.DataFrame],
    outgroup: Sequence[str] = (),
) -> Verdict:
    """The verdict from the workflow's tables, with what was left out and why.

    Args:
        trees: The likelihood's, by their roles.
    """
    found = Verdict(skipped=plan.skipped, taxa_without_data=list(plan.shape.absent))
    if "subsets" in tables:
        symmetry = tables["subsets"].set_index("subset").loc[subset]
        found = with_symmetry(found, symmetry, tables["taxa"][tables["taxa"]["subset"] == subset])
        has_codons = subset in ("all", "passing") and "pos3" in {*tables["subsets"]["subset"]}
        found = replace(found, treatments=_treatments(plan.shape, has_codons, subset))
    if "lrt" in tables and (p := number_or_none(tables["lrt"]["p_corrected"][0])) is not None:
        model_fit = "rejected" if p <= LEVEL else "not_rejected"
        found = replace(found, model_fit=model_fit, p_model_fit=p)  # type: ignore[arg-type]
    usual, recommended = trees.get("reversible"), trees.get("recommended")
    if usual and recommended:
        found = Phylogeny(usual, recommended, tables, outgroup).added_to(found)
    return found


def _treatments(shape: Shape, has_codons: bool, subset: str) -> list[str]:
    """Those that suit the data."""
    if split_name(subset)[1] or shape.variable_only or shape.constant_sites or shape.is_recoded:
        return []
    if shape.alphabet == "protein":
        return ["dayhoff6", "sr4", "stripped"]
    return ["ry3", "aa", "stripped"] if has_codons else ["ry", "stripped"]


def with_symmetry(found: Verdict, symmetry: Mapping[str, Any], taxa: pd.DataFrame) -> Verdict:
    """
    Args:
        symmetry, taxa: The subset's row of `symmetry/subsets.tsv`, and its rows of `taxa.tsv`.
    """
    assumptions = _ASSUMPTIONS[symmetry["verdict"]]
    outlying = taxa[taxa["outlying"] & (assumptions == "violated")]
    outlying = outlying.sort_values("distance", ascending=False, kind="stable")
    return replace(
        found,
        assumptions=assumptions,
        p=number_or_none(symmetry["p_adjusted"]),
        effect=number_or_none(symmetry["effect"]),
        taxa=list(outlying["taxon"]),
        directions=dict(zip(outlying["taxon"], outlying["direction"], strict=True)),
    )
