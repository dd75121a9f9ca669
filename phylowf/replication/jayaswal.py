"""Jayaswal, Jermiin and Robinson (2005), from the datasets `hominoid` and `bacteria`."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from phylowf.alignment.read import read_alignment
from phylowf.arrays import Floats
from phylowf.files.text import read_text
from phylowf.likelihood.data import Data
from phylowf.likelihood.diagnostics import diagnostics
from phylowf.likelihood.f84_intervals import f84_lengths
from phylowf.likelihood.fit import Fit, fit_tree
from phylowf.likelihood.general import fit_general
from phylowf.likelihood.inference.resampling import topology_tests
from phylowf.likelihood.models import BH, F84, GTR, Model
from phylowf.replication import matched_pairs
from phylowf.replication.ledger import Cause, Findings, Values, yes_or_no
from phylowf.replication.paper_fits import stopped_early, with_observed_frequencies
from phylowf.replication.tree_tables import tree_values
from phylowf.seeds import generator
from phylowf.tables import read_table
from phylowf.tree.newick import parse_tree, topology
from phylowf.tree.tree import Tree

_HOMINOID_TREES = {
    "Table 4: tree 1": "(((((Ptro,Ppan),Ggor),Hsap),Ppyg),Hlar,Msyl);",
    "Table 4: tree 2": "(((((Ptro,Ppan),Hsap),Ggor),Ppyg),Hlar,Msyl);",
    "Table 4: tree 3": "((((Ptro,Ppan),(Hsap,Ggor)),Ppyg),Hlar,Msyl);",
}
_BACTERIAL_TREES = {
    "Text: bacterial tree 1": "(((Drad,Tthe),Bsub),Apyr,Tmar);",
    "Text: bacterial tree 2": "(((Bsub,Drad),Tthe),Apyr,Tmar);",
}
_HIGHER = "The paper's fit stopped short of the maximum: ours is higher, and ranks its trees alike."
_EARLY = "The paper's EM stopped early; we halt ours at its log-likelihood to predict this."
_COUNTED = "PAUP* and DNAML count the base frequencies, which we estimate."
_RATIO = (
    "DNAML counts the base frequencies, and by default fixes transitions at twice transversions."
)
_ALL_DF = "The paper gives the test 6 df, also where a pair of states is never exchanged."
_OTHER_EDGE = (
    "Table 16 seems to be the edge to Bsub, transposed: its rows sum to that leaf's base counts. "
    "We predict it so, with EM stopped early."
)
_DRAWS = 100_000


class _Dataset:
    """One of the paper's alignments: the workflow's results, and fits made afresh to check them."""

    def __init__(
        self, folder: Path, subset: str, outgroup: str, trees: Mapping[str, str], seed: int
    ) -> None:
        self.folder, self.subset = folder, subset
        self.alignment = read_alignment(folder / f"alignment/{subset}.fasta")
        self.data = Data.of(self.alignment, outgroup=[outgroup])
        self.trees = {
            f"{name}, BH log-likelihood": parse_tree(text) for name, text in trees.items()
        }
        self._general = cache(lambda tree: fit_general(BH, self.data, tree, seed))

    def table(self, name: str, stage: str = "likelihood") -> pd.DataFrame:
        return read_table(self.folder / stage / self.subset / f"{name}.tsv")

    def reported(self, model: Model) -> pd.Series:
        """Log-likelihoods by topology, best first."""
        table = self.table("topologies")
        return table[table["model"] == model.name].set_index("tree")["log_likelihood"]

    def reported_sites(self, tree: Tree) -> Floats:
        """Its site log-likelihoods under BH. The file names no trees, so their sum finds them."""
        text = read_text(self.folder / "likelihood" / self.subset / "general.sitelh")
        rows = np.array([line.split()[1:] for line in text.splitlines()[1:]], float)
        return rows[np.abs(rows.sum(axis=1) - self.reported(BH)[topology(tree)]).argmin()]

    def reported_diagnostics(self, tree: Tree) -> dict[str, pd.DataFrame]:
        fits = self.table("fits")
        labels = fits["label"][(fits["model"] == BH.name) & (fits["tree"] == topology(tree))][:1]
        tables = {name: self.table(name) for name in ("edges", "nodes", "divergence")}
        return {name: table[table["label"].isin(labels)] for name, table in tables.items()}

    def refitted(self, model: Model, tree: Tree) -> Fit:
        return self._general(tree) if model is BH else fit_tree(model, self.data, tree)

    def diagnostics(self, fit: Fit) -> dict[str, pd.DataFrame]:
        return diagnostics({"": fit}, self.data, self.alignment)

    @cached_property
    def has_papers_order(self) -> bool:
        return [*self.reported(BH).index[: len(self.trees)]] == [
            *map(topology, self.trees.values())
        ]


def findings(results: Path, published: Mapping[str, str], seed: int) -> Findings:
    hominoid = _Dataset(results / "hominoid", "pos12", "Msyl", _HOMINOID_TREES, seed)
    bacteria = _Dataset(results / "bacteria", "all", "Apyr", _BACTERIAL_TREES, seed)
    early = {
        tree: stopped_early(dataset.data, tree, float(published[item]))
        for dataset in (hominoid, bacteria)
        for item, tree in dataset.trees.items()
    }
    best, (first, second) = next(iter(hominoid.trees.values())), bacteria.trees.values()
    pieces = [
        matched_pairs.findings(results),
        _reversible_fits(hominoid, best, bacteria, second, early[best]),
        _likelihoods(hominoid),
        _likelihoods(bacteria),
        _worst_bacterial_tree(bacteria),
        _topology_tests(hominoid, early, seed),
        _tree("hominoid", hominoid, early[best]),
        _tree("tree 1", bacteria, early[first]),
        _tree("tree 2", bacteria, early[second]),
        Findings(_counts(hominoid) | _bootstrap(hominoid)),
    ]
    return Findings(
        {item: value for piece in pieces for item, value in piece.ours.items()},
        [cause for piece in pieces for cause in piece.causes],
        {item: text for piece in pieces for item, text in piece.evidence.items()},
    )


def _likelihoods(dataset: _Dataset) -> Findings:
    reported = dataset.reported(BH)
    ours: Values = {item: reported[topology(tree)] for item, tree in dataset.trees.items()}
    ours[f"Text: the best {dataset.folder.name} trees under BH are the paper's, in order"] = (
        yes_or_no(dataset.has_papers_order)
    )
    again = {item: dataset.refitted(BH, tree).score for item, tree in dataset.trees.items()}
    return Findings(ours, [Cause(_HIGHER, dict.fromkeys(again), again)] * dataset.has_papers_order)


def _worst_bacterial_tree(bacteria: _Dataset) -> Findings:
    item, reported = "Text: worst bacterial tree, BH log-likelihood", bacteria.reported(BH)
    again = bacteria.refitted(BH, parse_tree(reported.idxmin())).score
    cause = Cause(_HIGHER, {item: None}, {item: again})
    return Findings({item: reported.min()}, [cause] * bacteria.has_papers_order)


def _reversible_fits(
    hominoid: _Dataset, best: Tree, bacteria: _Dataset, second: Tree, early: Fit
) -> Findings:
    def values(f84: float, gtr: float, bacterial: float, bh: float) -> Values:
        return {
            "Text: hominoid F84 log-likelihood": f84,
            "Text: hominoid GTR log-likelihood": gtr,
            "Text: bacterial tree 2, GTR log-likelihood": bacterial,
            "Text: F84 against GTR, difference in log-likelihood": gtr - f84,
            "Text: F84 against GTR, statistic": 2 * (gtr - f84),
            "Text: GTR against BH, statistic": 2 * (bh - gtr),
        }

    cases = [(hominoid, F84, best), (hominoid, GTR, best), (bacteria, GTR, second)]
    f84, gtr, bacterial = (
        d.reported(model).get(topology(tree), np.nan) for d, model, tree in cases
    )
    ours = values(f84, gtr, bacterial, hominoid.reported(BH)[topology(best)])
    tests = hominoid.table("lrt", "model_test").itertuples()
    ours |= {f"Text: {t.null_model} against {t.alternative}, statistic": t.statistic for t in tests}
    for dataset, _, tree in cases[1:]:
        is_best = dataset.reported(GTR).index[0] == topology(tree)
        ours[f"Text: the best {dataset.folder.name} tree under GTR is the paper's"] = yes_or_no(
            is_best
        )

    fits = [(dataset.refitted(model, tree), dataset.data) for dataset, model, tree in cases]
    f84, gtr, bacterial = (fit.score for fit, _ in fits)
    estimated = values(f84, gtr, bacterial, hominoid.refitted(BH, best).score)
    f84, gtr, bacterial = (with_observed_frequencies(*fit).score for fit in fits)
    counted = values(f84, gtr, bacterial, early.score)
    both = {item: counted.pop(item) for item in ["Text: GTR against BH, statistic"]}
    higher = dict.fromkeys(item for item in counted if item.endswith("84 log-likelihood"))
    return Findings(
        ours,
        [
            Cause(_COUNTED, counted, estimated),
            Cause(f"{_COUNTED} The paper's BH fit also stopped early.", both, estimated),
            Cause(f"{_COUNTED} Ours is higher, on the same tree.", higher, estimated),
        ],
    )


def _topology_tests(hominoid: _Dataset, early: Mapping[Tree, Fit], seed: int) -> Findings:
    def tested(by_site: Sequence[Floats]) -> Values:
        random = generator(seed, "table 5")
        columns, counts = np.unique(by_site, axis=1, return_counts=True)
        table = topology_tests(columns, counts.astype(float), random, replicates=_DRAWS)
        tests = [
            (f"tree {n + 1}, {t.upper()} p", table[f"p_{t}"][n])
            for n in table.index
            for t in ("sh", "au")
        ]
        return {f"Table 5: {item}": p for item, p in tests}

    def of_fits(fits: Sequence[Fit]) -> Values:
        return tested(
            [hominoid.data.by_site(f.pattern_log_likelihoods(hominoid.data)) for f in fits]
        )

    trees = list(hominoid.trees.values())
    ours = tested([hominoid.reported_sites(tree) for tree in trees])
    converged = of_fits([hominoid.refitted(BH, tree) for tree in trees])
    evidence = {"Table 5: tree 1, SH p": "The usual definition of the test gives the best tree 1."}
    return Findings(ours, [Cause(_EARLY, of_fits([early[t] for t in trees]), converged)], evidence)


def _tree(name: str, dataset: _Dataset, early: Fit) -> Findings:
    data, tree = dataset.data, early.tree
    converged, stopped = dataset.diagnostics(dataset.refitted(BH, tree)), dataset.diagnostics(early)
    again = tree_values(name, converged)

    def values(tables: Mapping[str, pd.DataFrame], **columns: Any) -> Values:
        return tree_values(name, {**tables, "edges": tables["edges"].assign(**columns)})

    def cause(explanation: str, predicted: Values, pattern: str) -> Cause:
        return Cause(
            explanation, {k: v for k, v in predicted.items() if re.search(pattern, k)}, again
        )

    def f84(ratio: float | None) -> Values:
        fit = with_observed_frequencies(dataset.refitted(F84, tree), data, ratio)
        return values(converged, **f84_lengths(fit, data))

    all_df = {
        "bowker_p": lambda e: chdtrc(6, e["bowker"]),
        "stuart_p": lambda e: chdtrc(3, e["stuart"]),
    }
    predicted = values(stopped, **all_df)
    causes = [
        cause(_RATIO, f84(2.0), "F84") if name != "hominoid" else cause(_COUNTED, f84(None), "F84"),
        cause(_ALL_DF, values(converged, **all_df), "Bowker"),
        cause(_EARLY, predicted, "^(?!.*F84|Table 16)"),
    ]
    if name == "tree 1":
        swapped = {
            f"Table 16: edge to Drad, {a} to {b}": predicted[f"Table 16: edge to Bsub, {b} to {a}"]
            for a, b in product("ACGT", repeat=2)
        }
        causes.append(Cause(_OTHER_EDGE, swapped, again))
    return Findings(tree_values(name, dataset.reported_diagnostics(tree)), causes)


def _counts(hominoid: _Dataset) -> Values:
    parameters = hominoid.table("fits").groupby("model")["parameters"].first().to_dict()
    df = hominoid.table("lrt", "model_test").set_index("null_model")["df"]
    parameters[F84.name] = parameters[GTR.name] - df[F84.name]
    return {f"Text: parameters of {model}": count for model, count in parameters.items()} | {
        "Text: F84 against GTR, df": df[F84.name],
        "Text: GTR against BH, df": df[GTR.name],
        "Text: F84 against BH, df": df.sum(),
        "Text: hominoid topologies": len(hominoid.reported(BH)),
        "Text: hominoid sites at positions 1 and 2": hominoid.data.site_count,
    }


def _bootstrap(hominoid: _Dataset) -> Values:
    statistics = hominoid.table("bootstrap", "model_test")["statistic"]
    df = hominoid.table("lrt", "model_test")["df"][0]
    summary = statistics.agg(["count", "min", "max", "mean", "median"]).to_dict()
    summary["sd of chi-squared"] = np.sqrt(2 * df)
    summary["share within that sd of the df"] = (abs(statistics - df) <= np.sqrt(2 * df)).mean()
    return {f"Text: bootstrap, {name}": value for name, value in summary.items()}
