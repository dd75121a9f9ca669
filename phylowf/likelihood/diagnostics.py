"""The tables by which Jayaswal, Jermiin and Robinson (2005) judge a fit, for any fitted tree."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from phylowf import LEVEL
from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA
from phylowf.alignment.divergence import divergence_matrices
from phylowf.arrays import Floats
from phylowf.likelihood.data import Data
from phylowf.likelihood.edges import edge_lengths, joint_counts, relabelled
from phylowf.likelihood.fit import Fit, fit_tree
from phylowf.likelihood.models import EXCHANGES, F84, INVARIABLE, OFF_DIAGONAL, SHARED, VARIANCE
from phylowf.likelihood.process import Process, process_of
from phylowf.symmetry.statistics import matched_pairs
from phylowf.tree.labels import clade_labels, edge_names, node_names
from phylowf.tree.newick import topology
from phylowf.tree.tree import Tree

TABLES = ("fits", "parts", "edges", "nodes", "divergence")
STATE_PAIRS = ["".join(pair) for pair in product(DNA.states, repeat=2)]


def diagnostics(
    fits: Mapping[str, Fit], data: Data, alignment: Alignment
) -> dict[str, pd.DataFrame]:
    """Each of `TABLES`, for fits under the labels that its column `label` will hold."""
    whole = Data.of(alignment).anchored_at(data.anchor)
    tables: dict[str, list[pd.DataFrame]] = {name: [] for name in TABLES}
    for label, fit in fits.items():
        fit = relabelled(fit)
        processes = fit.processes(data)
        found = (
            _checks(fit, data, processes),
            _parts(fit, data),
            _edges(fit, data, whole),
            _nodes(fit.tree, data, processes),
            _divergence(fit.tree, data, processes, alignment),
        )
        for name, table in zip(TABLES, found, strict=True):
            table.insert(0, "label", label)
            tables[name].append(table)
    return {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}


def _checks(fit: Fit, data: Data, processes: list[Process]) -> pd.DataFrame:
    """At a maximum under BH, each node's fitted composition is its mean posterior one."""
    pairs = zip(data.parts, processes, strict=True)
    misfit = np.array(
        [p.counts.sum(axis=1) / part.site_count - p.joints(fit.tree) for part, p in pairs]
    )
    row = {
        "model": fit.model.name,
        "tree": topology(fit.tree),
        "taxon": data.taxa[data.anchor],
        "log_likelihood": fit.score,
        "parameters": fit.parameter_count,
        "starts": fit.starts,
        "spread": fit.spread,
        "leaf_misfit": np.abs(misfit[:, : len(data.taxa)].sum(axis=2)).max(),
        "inner_misfit": np.abs(misfit.sum(axis=3)).max(),
    }
    return pd.DataFrame([row])


def _parts(fit: Fit, data: Data) -> pd.DataFrame:
    """Each part's likelihood, its rates among sites, and its exchange rates scaled to sum to 1."""
    rows = []
    for part, estimate in zip(data.parts, fit.estimates, strict=True):
        values = estimate.parameters
        odds = values[INVARIABLE : INVARIABLE + 4].sum()
        row: dict[str, Any] = {"part": part.name, "sites": part.site_count}
        row |= {"log_likelihood": estimate.log_likelihood, "invariable": odds / (1 + odds)}
        row["gamma_shape"] = 1 / values[VARIANCE] if values[VARIANCE] > 1e-6 else np.nan
        exchanges = values[EXCHANGES : EXCHANGES + 6]
        shares = exchanges / exchanges.sum() if fit.model.is_reversible else np.full(6, np.nan)
        row |= dict(zip(map("".join, combinations(DNA.states, 2)), shares, strict=True))
        lacking = ["gamma shape"] * int(np.isnan(row["gamma_shape"]))
        lacking += ["exchange rates"] * (not fit.model.is_reversible)
        rows.append(row | {"note": f"this fit has no {' or '.join(lacking)}" * bool(lacking)})
    return pd.DataFrame(rows)


def _edges(fit: Fit, data: Data, whole: Data) -> pd.DataFrame:
    counts = joint_counts(fit, data)
    pooled, lengths = counts.sum(axis=0), edge_lengths(fit, data)
    table = edge_names(fit.tree).assign(
        length=lengths, **f84_lengths(fit_tree(F84, whole, fit.tree), whole)
    )
    tests = matched_pairs(pooled)
    table = table.assign(**{k: v for k, v in tests.items() if not k.startswith("ababneh")})
    table[STATE_PAIRS] = pooled.reshape(-1, 16)
    table["on_boundary"] = (counts[:, :, OFF_DIAGONAL] == 0).sum(axis=(0, 2))
    off_diagonal = (counts.max(axis=3) > np.einsum("peii->pei", counts)).any(axis=(0, 2))
    table["note"] = np.select(
        [np.isnan(lengths), off_diagonal, tests["bowker_df"] == 0],
        [
            "no length: the matrix is singular or its determinant is negative",
            "some state more often changes than stays, so the inner states' names are uncertain",
            "no tests: nothing changes on this edge",
        ],
        "",
    )
    return table


def f84_lengths(f84: Fit, whole: Data) -> dict[str, Floats]:
    """F84's lengths, each with an interval from its own curvature, as PHYLIP's DNAML gives it."""
    tree, parameters = f84.tree, f84.estimates[0].parameters
    slopes, step = process_of(F84, whole.parts[0], tree, parameters).slopes, 1e-6
    curvatures = []
    for place in range(SHARED, len(parameters)):
        moved = parameters + step * (np.arange(len(parameters)) == place)
        curvatures.append(
            (slopes - process_of(F84, whole.parts[0], tree, moved).slopes)[place] / step
        )
    lengths = parameters[SHARED:].round(12)
    reach = -ndtri(LEVEL / 2) / np.sqrt(np.where(np.array(curvatures) > 0, curvatures, np.nan))
    return {
        "f84_length": lengths,
        "f84_low": np.fmax(lengths - reach, 0),
        "f84_high": lengths + reach,
    }


def _nodes(tree: Tree, data: Data, processes: list[Process]) -> pd.DataFrame:
    by_part = [process.marginals(tree).sum(axis=1) for process in processes]
    frequencies = np.average(by_part, axis=0, weights=[part.site_count for part in data.parts])
    table = pd.DataFrame({"node": node_names(tree), "below": clade_labels(tree)})
    table[list(DNA.states)] = frequencies
    return table


def _divergence(
    tree: Tree, data: Data, processes: list[Process], alignment: Alignment
) -> pd.DataFrame:
    first, second = np.triu_indices(len(data.taxa), 1)
    observed, expected = np.zeros((len(first), 4, 4), int), np.zeros((len(first), 4, 4))
    for part, process in zip(data.parts, processes, strict=True):
        counts = np.concatenate([run[2] for run in divergence_matrices(alignment.at(part.columns))])
        observed += counts
        expected += leaf_joints(tree, process)[first, second] * counts.sum(
            axis=(1, 2), keepdims=True
        )
    columns = {
        "taxon1": np.take(data.taxa, first),
        "taxon2": np.take(data.taxa, second),
        "fit_index": ((observed - expected) ** 2 / np.maximum(expected, 1e-12)).sum(axis=(1, 2)),
    }
    for prefix, counts in (("observed", observed), ("expected", expected)):
        columns |= {
            f"{prefix}_{pair}": counts[:, n // 4, n % 4] for n, pair in enumerate(STATE_PAIRS)
        }
    return pd.DataFrame(columns)


def leaf_joints(tree: Tree, process: Process) -> Floats:
    """The joint distribution of each two leaves' states, taxa by taxa by 4 by 4."""
    joints = np.zeros((len(tree.taxa), len(tree.taxa), 4, 4))
    marginals = process.marginals(tree)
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
