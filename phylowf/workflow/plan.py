"""Which stages a subset can have, and in how many jobs of what size."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA
from phylowf.alignment.patterns import Patterns
from phylowf.likelihood.models import PAIRS
from phylowf.tree.enumeration import MOST_TAXA_ENUMERATED, topology_count
from phylowf.tree.tree import Taxa

_MOST_TAXA = {"likelihood": 1000, "parsimony": 600, "admixture": 2000}
_MOST_CELLS = {"likelihood": 10_000_000, "parsimony": 4_000_000}  # taxa times patterns
_MOST_SUPPORT_WORK = 2e11  # replicates times pairs times sites
_MOST_BATCHES = 500
# Rough seconds for one pattern, class and edge, in one pair of fits; they only size the jobs.
_SCREEN_SECONDS, _REPLICATE_SECONDS = 8e-8, 8e-7


def plan_subsets(
    subsets: Iterable[tuple[str, Alignment]], settings: Mapping[str, Any]
) -> dict[str, Any]:
    """A plan for each analysed subset. Only the first gets the admixture stage."""
    later = {**settings, "stages": [s for s in settings["stages"] if s != "admixture"]}
    numbered = enumerate(subsets)
    return {name: plan_subset(found, later if n else settings) for n, (name, found) in numbered}


def plan_subset(subset: Alignment, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The plan that the rules read. `skipped` holds a reason for each stage that cannot run."""
    alignment = subset.without_empty_rows()
    taxa, sites = len(alignment.taxa), alignment.site_count
    patterns = len(Patterns.of(alignment.masks()).weights) if taxa else 0
    requested = [stage for stage in settings["stages"] if stage != "symmetry"]
    skipped = {s: why for s in requested if (why := _obstacle(s, alignment, patterns))}
    stages = [stage for stage in requested if stage not in skipped]

    reversible, general = PAIRS[settings["rates"]]
    models = [reversible.name] if {"likelihood", "clock"} & {*stages} else []
    parameters = fewest_sites(taxa, settings["rates"])
    too_few_data = "likelihood" in stages and parameters > sites
    if too_few_data:
        skipped["general_model"] = (
            f"{general.name} has {parameters:,} parameters for {sites:,} sites"
        )
    elif "likelihood" in stages:
        models.append(general.name)

    support = (
        settings["support"]
        if settings["support"] * taxa**2 * max(sites, 2000) <= _MOST_SUPPORT_WORK
        else 0
    )
    if "distance" in stages and support != settings["support"]:
        skipped["nj_support"] = "the alignment is too large to bootstrap; lower `support`"
    cost = patterns * general.classes * 2 * taxa
    replicates = settings["bootstrap"] if len(models) == 2 else 0
    return {
        "taxa": taxa,
        "sites": sites,
        "patterns": patterns,
        "alphabet": alignment.alphabet.name,
        "absent": sorted(set(subset.taxa) - set(alignment.taxa)),
        "stages": stages,
        "skipped": skipped,
        "models": models,
        "too_few_data": too_few_data,
        "nj_support": support,
        "explore_batches": _explore_batches(taxa, cost, settings) if models else 0,
        "bootstrap_batches": _batches(replicates, 0.005 + cost * _REPLICATE_SECONDS, settings),
    }


def plan_matrix(taxa: Taxa, settings: Mapping[str, Any]) -> dict[str, Any]:
    most = _MOST_TAXA["admixture"]
    skipped = {"symmetry": "a distance matrix has no sequences"}
    if "admixture" in settings["stages"] and not 4 <= len(taxa) <= most:
        skipped["admixture"] = f"it takes from 4 to {most:,} taxa"
    stages = [stage for stage in settings["stages"] if stage not in skipped]
    sizes = {"taxa": len(taxa), "sites": 0, "patterns": 0, "nj_support": 0, "too_few_data": False}
    return sizes | {"absent": [], "stages": stages, "skipped": skipped, "models": []}


def fewest_sites(taxa: int, rates: str) -> int:
    """The general model is fitted to no fewer sites than it has parameters."""
    return PAIRS[rates][1].parameter_count(2 * taxa - 3)


def _obstacle(stage: str, alignment: Alignment, patterns: int) -> str:
    taxa = len(alignment.taxa)
    if taxa < 2:
        return "the subset has no data for two taxa"
    if stage == "distance":
        return ""
    if taxa < (4 if stage == "admixture" else 3):
        return f"it needs more than the {taxa} taxa that have data"
    kind = "likelihood" if stage in ("model_test", "clock") else stage
    if kind == "likelihood" and alignment.alphabet is not DNA:
        return "its models are for DNA, and this is protein"
    if taxa > _MOST_TAXA.get(kind, taxa):
        return f"it takes at most {_MOST_TAXA[kind]:,} taxa; leave some out with `exclude`"
    if taxa * patterns > _MOST_CELLS.get(kind, math.inf):
        return f"it takes at most {_MOST_CELLS[kind]:,} taxa times distinct sites; `analyse` less"
    if np.bitwise_and.reduce(alignment.masks(), axis=0).all():
        return "no site varies"
    return ""


def _explore_batches(taxa: int, cost: int, settings: Mapping[str, Any]) -> int:
    if settings["fixed_tree"]:
        return 0
    if taxa > MOST_TAXA_ENUMERATED:
        return int(settings["searches"])
    return _batches(topology_count(taxa), 0.002 + cost * _SCREEN_SECONDS, settings)


def _batches(items: int, seconds_each: float, settings: Mapping[str, Any]) -> int:
    """An even number, unless the work is too small to be worth a second process."""
    batches = items * seconds_each / settings["batch_seconds"]
    return min(items, _MOST_BATCHES, 1 if batches < 0.2 else 2 * math.ceil(batches / 2))
