"""The tables by which Jayaswal, Jermiin and Robinson (2005) judge a fit, for any fitted tree."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA
from phylowf.alignment.divergence import divergence_matrices
from phylowf.arrays import Floats
from phylowf.likelihood.data import Data
from phylowf.likelihood.edges import edge_lengths, joint_counts, relabelled
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.f84_intervals import f84_lengths
from phylowf.likelihood.fit import Fit, fit_tree, pattern_log_likelihoods
from phylowf.likelihood.models import F84
from phylowf.likelihood.models.components.frequencies import drift_axis
from phylowf.likelihood.models.mixture_fitter import MixtureFitter
from phylowf.likelihood.models.nucleotide.fitter import NucleotideFitter
from phylowf.likelihood.models.nucleotide.fitting import evaluation
from phylowf.likelihood.part import Part
from phylowf.symmetry.statistics import matched_pairs
from phylowf.tree.labels import clade_labels, edge_names, node_names
from phylowf.tree.newick import topology
from phylowf.tree.tree import Tree

TABLES = ("fits", "parts", "edges", "nodes", "divergence")
STATE_PAIRS = ["".join(pair) for pair in product(DNA.states, repeat=2)]
_MOST_LISTED_STATES = 6  # beyond these, the cells of a matrix get no columns
_MOST_DIVERGENCE_CELLS = 30_000_000


def diagnostics(
    fits: Mapping[str, Fit], data: Data, alignment: Alignment
) -> dict[str, pd.DataFrame]:
    """`axis`, and each of `TABLES` for fits under the labels that its column `label` will hold.

    Where parts differ in their alphabets, the tables of states cover those with the main one.
    """
    whole = Data.of(alignment).anchored_at(data.anchor)
    tables: dict[str, list[pd.DataFrame]] = {name: [] for name in TABLES}
    for label, fit in fits.items():
        fit = relabelled(fit, data)
        parts = [fitter.part for fitter, _ in fit.by_part(data)]
        pairs = zip(parts, fit.processes(data), strict=True)
        processes = {part: process for part, process in pairs if part.states == data.states}
        found = (
            _checks(fit, data),
            _parts(fit, data),
            _edges(fit, data, whole),
            _nodes(fit.tree, processes),
            _divergence(fit.tree, processes),
        )
        for name, table in zip(TABLES, found, strict=True):
            table.insert(0, "label", label)
            tables[name].append(table)
    joined = {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}
    return joined | {"axis": _axes(data.seen_by(next(iter(fits.values())).model))}


def _checks(fit: Fit, data: Data) -> pd.DataFrame:
    """At a maximum under BH, each node's fitted composition is its mean posterior one."""
    row = {
        "model": fit.model.name,
        "tree": topology(fit.tree),
        "taxon": data.taxa[data.anchor],
        "log_likelihood": fit.log_likelihood,
        "parameters": fit.parameter_count(data),
        "starts": fit.starts,
        "spread": fit.spread,
        "leaf_misfit": np.nan,
        "inner_misfit": np.nan,
        "penalty": fit.penalty,
        "note": "the checks are made only for the four-state models without profiles or drift",
    }
    misfit = np.array(
        [
            evaluation(fit.model, own.part, fit.tree, values).counts.sum(axis=1)
            / own.part.site_count
            - own.process(values).joints(fit.tree)
            for own, values in fit.by_part(data)
            if isinstance(own, NucleotideFitter)
        ]
    )
    if len(misfit):
        row["leaf_misfit"] = np.abs(misfit[:, : len(data.taxa)].sum(axis=2)).max()
        row |= {"inner_misfit": np.abs(misfit.sum(axis=3)).max(), "note": ""}
    return pd.DataFrame([row])


def _parts(fit: Fit, data: Data) -> pd.DataFrame:
    """Each stratum's likelihood, its rates, and its exchange rates scaled to sum to 1."""
    rows = []
    for fitter, parameters in fit.by_part(data):
        part, summary = fitter.part, fitter.summary(parameters)
        logs = pattern_log_likelihoods(fitter, fit.tree, parameters) * part.patterns.weights
        pairs = ["".join(pair) for pair in combinations(part.states, 2)]
        for number, stratum in enumerate(part.strata):
            odds, variance = summary.odds[number], summary.variance[number]
            row: dict[str, Any] = {"part": stratum, "sites": int(part.stratum_sizes[number])}
            row["log_likelihood"] = logs[part.pattern_strata == number].sum()
            row["invariable"] = odds / (1 + odds)
            row["gamma_shape"] = 1 / variance if variance > 1e-6 else np.nan
            lacking = [] if variance > 1e-6 else ["gamma shape"]
            if summary.exchangeabilities is not None:
                shares = summary.exchangeabilities[number] / summary.exchangeabilities[number].sum()
                row |= dict(zip(pairs, shares, strict=True))
            elif len(part.states) <= _MOST_LISTED_STATES:
                row |= dict.fromkeys(pairs, np.nan)
                lacking.append("exchange rates")
            row["note"] = f"this fit has no {' or '.join(lacking)}" if lacking else ""
            rows.append(row | {"rate": summary.rates[number], "shares_edges_in": part.name})
    return pd.DataFrame(rows)


def _edges(fit: Fit, data: Data, whole: Data) -> pd.DataFrame:
    counts = joint_counts(fit, data)
    pooled, lengths = counts.sum(axis=0), edge_lengths(fit, data)
    table = edge_names(fit.tree).assign(length=lengths)
    if all(part.is_plain_dna for part in whole.parts):
        table = table.assign(**f84_lengths(fit_tree(F84, whole, fit.tree), whole))
    tests = matched_pairs(pooled)
    table = table.assign(**{k: v for k, v in tests.items() if not k.startswith("ababneh")})
    if len(data.states) <= _MOST_LISTED_STATES:
        table[_state_pairs(data.states)] = pooled.reshape(len(pooled), -1)
    changes = ~np.eye(len(data.states), dtype=bool)
    table["on_boundary"] = (counts[:, :, changes] == 0).sum(axis=(0, 2))
    mostly_changes = (counts.max(axis=3) > np.einsum("peii->pei", counts)).any(axis=(0, 2))
    table["note"] = np.select(
        [np.isnan(lengths), mostly_changes & fit.model.is_general, tests["bowker_df"] == 0],
        [
            "no length: the matrix is singular or its determinant is negative",
            "some state more often changes than stays, so the inner states' names are uncertain",
            "no tests: nothing changes on this edge",
        ],
        "",
    )
    drifts = [
        fitter.values(values)["drift"][:-1, 0] * fitter.part.site_count / data.site_count
        for fitter, values in fit.by_part(data)
        if isinstance(fitter, MixtureFitter) and fit.model.has_drift
    ]
    return table.assign(drift=sum(drifts) if drifts else 0.0)


def _state_pairs(states: str) -> list[str]:
    return ["".join(pair) for pair in product(states, repeat=2)]


def _axes(data: Data) -> pd.DataFrame:
    """A state's `loading` is how much its frequency rises with one unit of drift."""
    tables = []
    for part in data.parts:
        table = pd.DataFrame({"part": part.name, "state": list(part.states)})
        loadings = part.frequencies * drift_axis(part)
        tables.append(table.assign(frequency=part.frequencies, loading=loadings))
    return pd.concat(tables, ignore_index=True)


def _nodes(tree: Tree, processes: Mapping[Part, Process]) -> pd.DataFrame:
    sizes = [part.site_count for part in processes]
    by_part = {part: p.pooled_marginals(tree).sum(axis=1) for part, p in processes.items()}
    places = [(found - part.frequencies) @ drift_axis(part) for part, found in by_part.items()]
    table = pd.DataFrame({"node": node_names(tree), "below": clade_labels(tree)})
    table[list(next(iter(processes)).states)] = np.average(list(by_part.values()), 0, sizes)
    return table.assign(axis=np.average(places, 0, sizes))


def _divergence(tree: Tree, processes: Mapping[Part, Process]) -> pd.DataFrame:
    states = next(iter(processes)).states
    first, second = np.triu_indices(len(tree.taxa), 1)
    if (len(tree.taxa) * len(states)) ** 2 > _MOST_DIVERGENCE_CELLS:
        return pd.DataFrame(columns=["taxon1", "taxon2", "fit_index"])
    shape = len(first), len(states), len(states)
    observed, expected = np.zeros(shape, int), np.zeros(shape)
    for part, process in processes.items():
        sequences = part.alignment(tree.taxa)
        for stratum, own in enumerate(process.by_stratum()):
            sites = sequences.at(np.flatnonzero(part.site_strata == stratum))
            counts = np.concatenate([run[2] for run in divergence_matrices(sites)])
            observed += counts
            expected += leaf_joints(tree, own)[first, second] * counts.sum((1, 2), keepdims=True)
    columns = {
        "taxon1": np.take(tree.taxa, first),
        "taxon2": np.take(tree.taxa, second),
        "fit_index": ((observed - expected) ** 2 / np.maximum(expected, 1e-12)).sum(axis=(1, 2)),
    }
    listed = _state_pairs(states) if len(states) <= _MOST_LISTED_STATES else []
    for prefix, counts in (("observed", observed), ("expected", expected)):
        cells = counts.reshape(len(first), -1)
        columns |= {f"{prefix}_{pair}": cells[:, n] for n, pair in enumerate(listed)}
    return pd.DataFrame(columns)


def leaf_joints(tree: Tree, process: Process) -> Floats:
    """The joint distribution of each two leaves' states, taxa by taxa by states by states."""
    joints = np.zeros((len(tree.taxa), len(tree.taxa), *process.matrices.shape[2:]))
    marginals = process.pooled_marginals(tree)
    for node, branches in _branches(tree, process):
        for (these, left), (those, right) in combinations(branches, 2):
            joint = np.einsum(
                "acsi,bcsj->abij", left * marginals[node][..., None], right, optimize=True
            )
            joints[np.ix_(these, those)] = joint
            joints[np.ix_(those, these)] = joint.transpose(1, 0, 3, 2)
    return joints


def _branches(tree: Tree, process: Process) -> Iterator[tuple[int, list[tuple[list[int], Floats]]]]:
    """Each inner node's branches: their taxa, and P(a taxon's state | class, the node's state)."""
    below = {leaf: ([leaf], process.matrices[leaf][None]) for leaf in range(len(tree.taxa))}
    for node in tree.inner_nodes:
        branches = [below.pop(child) for child in tree.children[node]]
        yield node, branches
        if node != tree.root:
            taxa = [taxon for taxa, _ in branches for taxon in taxa]
            below[node] = taxa, process.matrices[node] @ np.concatenate([b[1] for b in branches])
