"""Ages and dated trees from the chains' samples."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from phylowf.arrays import Floats
from phylowf.clock.free import Free
from phylowf.clock.smoothing import Calibrated
from phylowf.relaxed.chains import Agreement, run_chain
from phylowf.relaxed.problem import Problem
from phylowf.tree.annotated import Value, annotated_nexus
from phylowf.tree.groups import group_text
from phylowf.tree.tree import Tree

COLUMNS = [
    "model", "taxa", "age", "age_low", "age_high", "ess", "r_hat", "prior_age", "prior_low",
    "prior_high", "note",
]  # fmt: skip


def chain_of(
    free: Free, calibrated: Calibrated, model: str, seed: int, number: int
) -> dict[str, Any]:
    """One job's samples, with the data and without. Every model has the same prior on the ages."""
    if calibrated.obstacle:
        return {"model": model}
    problem = Problem.of(free, *calibrated[:3])
    runs = {"samples": (problem, model), "prior": (problem.without_data, "thorne")}
    found = {name: run_chain(*run, seed, number).round(7).tolist() for name, run in runs.items()}
    return found | {"model": model, "unit": problem.unit}


def relaxed_results(
    calibrated: Calibrated, saved: Sequence[Mapping[str, Any]]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """From what `chain_of` gave: the table, and NEXUS for each model whose chains agree."""
    models = list(dict.fromkeys(chain["model"] for chain in saved))
    if calibrated.obstacle or not saved:
        rows = [{"model": model, "note": calibrated.obstacle} for model in models]
        return pd.DataFrame(rows, columns=COLUMNS), {}
    chains = {m: [np.array(c["samples"]) for c in saved if c["model"] == m] for m in models}
    tree, prior = calibrated.tree, [np.array(chain["prior"]) for chain in saved]
    table, tips = age_table(tree, saved[0]["unit"], chains, prior), calibrated.low[: len(tree.taxa)]
    dated = table.dropna(subset="age").groupby("model", sort=False)
    return table, {str(m): for_figtree(dated_tree(tree, tips, own), own) for m, own in dated}


def age_table(
    tree: Tree, unit: float, chains: Mapping[str, Sequence[Floats]], prior: Sequence[Floats]
) -> pd.DataFrame:
    """Each inner node's mean age and central 95% interval under each model, and without data."""
    inner, tables = list(tree.inner_nodes), []
    for model, own in chains.items():
        agreement = Agreement.of(own)
        ages, note = unit * _summary(own)[:, inner], agreement.obstacle()
        ess, r_hat = (values[inner] for values in agreement)
        table = pd.DataFrame(
            np.transpose(
                [
                    *(np.nan * ages if note else ages),
                    ess.round(),
                    r_hat.round(3),
                    *unit * _summary(prior)[:, inner],
                ]
            ),
            columns=COLUMNS[2:-1],
        )
        taxa = [group_text(tree.names(tree.clades[node])) for node in inner]
        notes = note or np.where(np.isnan(ess), "this age is fixed", "")
        tables.append(table.assign(model=model, taxa=taxa, note=notes))
    return pd.concat(tables, ignore_index=True)[COLUMNS]


def _summary(chains: Sequence[Floats]) -> Floats:
    pooled = np.concatenate(chains)
    return np.array([pooled.mean(axis=0), *np.quantile(pooled, [0.025, 0.975], axis=0)])


def dated_tree(tree: Tree, tip_ages: Floats, ages: pd.DataFrame) -> Tree:
    """With lengths in time, from one model's rows of the table."""
    everything = np.append(tip_ages, ages["age"])
    return tree.with_lengths(everything[tree.parents[:-1]] - everything[:-1])


def for_figtree(tree: Tree, ages: pd.DataFrame) -> str:
    """NEXUS, in which FigTree offers the intervals as node bars."""
    annotations: dict[int, dict[str, Value]] = {
        node: {"height": row.age, "height_95%": (row.age_low, row.age_high)}
        for node, row in zip(tree.inner_nodes, ages.itertuples(), strict=True)
    }
    return annotated_nexus(tree, "dated", annotations)
