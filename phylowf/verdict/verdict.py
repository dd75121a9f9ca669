"""The conclusion for one subset, from the tables of whichever stages ran."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from phylowf import LEVEL
from phylowf.tree.compare import strict_consensus
from phylowf.tree.newick import parse_trees, topology
from phylowf.tree.tree import Tree

_ASSUMPTIONS = {"pass": "hold", "fail": "violated", "untestable": "untestable"}
_NO_SYMMETRY = {"verdict": "untestable", "p_adjusted": None, "effect": None}


class LikelihoodResults(NamedTuple):
    """
    Attributes:
        best: Each fitted model's tree, the reversible model's first.
        tests, roots: `topology_tests.tsv` and `roots.tsv`.
    """

    best: Mapping[str, Tree]
    tests: pd.DataFrame
    roots: pd.DataFrame
    too_few_data: bool = False
    is_fixed: bool = False


def subset_verdict(
    subset: str,
    plan: Mapping[str, Any],
    trees: Mapping[str, Any],
    tables: Mapping[str, pd.DataFrame],
    is_fixed: bool,
) -> dict[str, Any]:
    """The verdict from the workflow's tables, with what was left out and why."""
    likelihood = None
    if plan["models"]:
        best = {model: trees[model] for model in plan["models"]}
        results = tables["tests"], tables["roots"], plan["too_few_data"], is_fixed
        likelihood = LikelihoodResults(best, *results)
    symmetry, taxa = _NO_SYMMETRY, pd.DataFrame()
    if "subsets" in tables:
        symmetry = tables["subsets"].set_index("subset").loc[subset]
        taxa = tables["taxa"][tables["taxa"]["subset"] == subset]
    p_model_fit = tables["lrt"]["p_corrected"][0] if "lrt" in tables else None
    left_out = {"skipped": plan["skipped"], "taxa_without_data": plan["absent"]}
    return verdict(symmetry, taxa, likelihood, p_model_fit) | left_out


def verdict(
    symmetry: Mapping[str, Any],
    taxa: pd.DataFrame,
    likelihood: LikelihoodResults | None = None,
    p_model_fit: float | None = None,
) -> dict[str, Any]:
    """
    Args:
        symmetry, taxa: The subset's row of `symmetry/subsets.tsv`, and its rows of `taxa.tsv`.
    """
    assumptions = _ASSUMPTIONS[symmetry["verdict"]]
    is_tested = p_model_fit is not None and pd.notna(p_model_fit)
    model_fit = "rejected" if p_model_fit and p_model_fit <= LEVEL else "not_rejected"
    return {
        "assumptions": assumptions,
        "p": _number(symmetry["p_adjusted"]),
        "effect": _number(symmetry["effect"]),
        "taxa": _drivers(taxa) if assumptions == "violated" else [],
        "model_fit": model_fit if is_tested else "not_tested",
        "p_model_fit": _number(p_model_fit),
        **_trees(likelihood, assumptions == "violated"),
    }


def _drivers(taxa: pd.DataFrame) -> list[str]:
    drivers = taxa[taxa["drives"]].sort_values(["failed_pairs", "mean_effect"], ascending=False)
    return list(drivers["taxon"])


def _number(value: float | None) -> float | None:
    return None if value is None or pd.isna(value) else float(value)


def _trees(likelihood: LikelihoodResults | None, violated: bool) -> dict[str, Any]:
    found: dict[str, Any] = {"tree": "not_tested", "p_au": None, "splits": [], "models": []}
    found |= dict.fromkeys(("recommended_model", "recommended_tree", "supported_tree"))
    if likelihood is None:
        return found | {"plausible_trees": []}

    models = list(likelihood.best)
    reversible, general = likelihood.best[models[0]], likelihood.best[models[-1]]
    if likelihood.too_few_data:
        found["tree"] = "too_few_data"
    elif len(models) == 2 and not likelihood.is_fixed:
        found["p_au"] = float(likelihood.roots["p_au"].max())
        differs = "differs_significantly" if found["p_au"] < LEVEL else "differs"
        found["tree"] = "same" if general == reversible else differs
    found["splits"] = [
        {"model": model, "taxa": tree.smaller_side(split)}
        for model, tree in likelihood.best.items()
        for split in sorted(tree.splits & (general.splits ^ reversible.splits))
    ]

    model, tests = models[-1] if violated else models[0], likelihood.tests
    plausible = list(tests["tree"][(tests["model"] == model) & tests["plausible"]])
    consensus = strict_consensus(parse_trees("".join(plausible), general.taxa))
    return found | {
        "models": models,
        "recommended_model": model,
        "recommended_tree": topology(likelihood.best[model]),
        "plausible_trees": plausible,
        "supported_tree": topology(consensus),
    }
