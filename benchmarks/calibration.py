"""Whether the clades' statuses are true, on simulated alignments of 10 to 30 taxa.

Each case is a batch of alignments, and each alignment gets a row. Every second one drifts.
"""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.measure import FOLDER, Row
from benchmarks.programs import iqtree_model, iqtree_search
from phylowf.alignment.alphabet import DNA, PROTEIN, Alphabet
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.stage import infer
from phylowf.seeds import generator
from phylowf.studies.convergence import (
    Scenario,
    evolve_drifting,
    random_scenario,
    symbiont_scenario,
    two_clades_scenario,
)
from phylowf.tables import read_table
from phylowf.tree.newick import read_result_tree
from phylowf.verdict.conclusion import Verdict
from phylowf.verdict.phylogeny import Phylogeny

DRIFT = {DNA.name: 1.0, PROTEIN.name: 2.0}
BATCH_SIZE = 4
BESIDE_IQTREE = 40  # the first alignments of each study
SEED = 3  # the statuses' rules were chosen on the alignments of seeds 1 and 2


class Study(NamedTuple):
    """Attributes: scenario: From a drift; None gives each alignment a random tree."""

    name: str
    alphabet: Alphabet
    scenario: Callable[[float], Scenario] | None
    sites: int
    alignments: int


STUDIES = [
    Study("dna", DNA, None, 1000, 124),
    Study("protein", PROTEIN, None, 400, 12),
    Study("symbiont_dna", DNA, symbiont_scenario, 1000, 40),
    Study("symbiont_protein", PROTEIN, symbiont_scenario, 400, 24),
    Study("two_clades_dna", DNA, two_clades_scenario, 3000, 20),
    Study("two_clades_protein", PROTEIN, two_clades_scenario, 1000, 12),
]
GROUPS = {
    "Long tips": ("dna", "protein", "symbiont_dna", "symbiont_protein"),
    "Their proteins": ("protein", "symbiont_protein"),
    "Two clades": ("two_clades_dna", "two_clades_protein"),
}
MEASURES = [
    ("robust clades that are true", "robust_true", "robust", "at least 97%"),
    ("alignments with a false alarm", "false_alarm", None, "at most 10%"),
    ("alignments whose true tree is rejected", "rejects_true", None, "at most 7%"),
    ("strong false clades that are named", "strong_false_named", "strong_false", "at least 80%"),
]


def judged(study: Study, number: int, folder: Path) -> Row:
    random, drifts = generator(SEED, "calibration", study.name, number), bool(number % 2)
    drift = DRIFT[study.alphabet.name] * drifts
    if study.scenario:
        scenario = study.scenario(drift)
    else:
        scenario = random_scenario(int(random.integers(10, 31)), random, drift)
    drawn, true = evolve_drifting(scenario, study.sites, study.alphabet, random), scenario.tree
    prepared = Data.of(drawn)
    found = infer(drawn, prepared, candidates(drawn, prepared))
    phylogeny = Phylogeny(found.trees["reversible"], found.trees["recommended"], found.tables)
    verdict, clades = phylogeny.added_to(Verdict()), phylogeny.clades
    wrong_iqtree = math.nan
    if number < BESIDE_IQTREE:
        peer = iqtree_search(folder, drawn, "-m", iqtree_model(phylogeny.models[0]))
        wrong_iqtree = len(read_result_tree(peer.tree_file).splits - true.splits)

    is_true = clades["split"].map(true.splits.__contains__).astype(bool)
    is_robust, is_strong = clades["status"] == "robust", clades["support_usual"] >= 95
    is_named = clades["status"].isin(["artefact", "suspect"])
    return {
        "case": f"{study.name} {number:03}",
        "drifts": drifts,
        "model": phylogeny.model,
        "splits": len(true.splits),
        "wrong": len(phylogeny.recommended.splits - true.splits),
        "wrong_iqtree": wrong_iqtree,
        "robust": is_robust.sum(),
        "robust_true": (is_robust & is_true).sum(),
        "false_alarm": (is_true & is_strong & is_named).any(),
        "rejects_true": phylogeny.usual == true and verdict.tree == "differs_significantly",
        "strong_false": (is_strong & ~is_true).sum(),
        "strong_false_named": (is_strong & ~is_true & is_named).sum(),
    }


def batch(study: Study, first: int) -> Callable[[Path], Iterator[Row]]:
    def case(folder: Path) -> Iterator[Row]:
        return (judged(study, n, folder) for n in range(first, first + BATCH_SIZE))

    case.__name__ = f"{study.name}_{first:03}"
    return case


def total(case: str, table: pd.DataFrame, part: str, whole: str | None, target: str) -> Row:
    """A column's sum, out of another's or out of the alignments."""
    return {
        "case": case,
        "alignments": len(table),
        "count": int(table[part].sum()),
        "of": int(table[whole].sum()) if whole else len(table),
        "target": target,
    }


def calibration(_: Path) -> Iterator[Row]:
    """The totals of the batches that have been run."""
    paths = {study.name: FOLDER / f"calibration_{study.name}.tsv" for study in STUDIES}
    tables = {name: read_table(path) for name, path in paths.items() if path.exists()}
    for group, names in GROUPS.items():
        if found := [tables[name] for name in names if name in tables]:
            for measure, *columns_and_target in MEASURES:
                yield total(f"{group}: {measure}", pd.concat(found), *columns_and_target)
    targets = {True: "at most half of IQ-TREE's", False: "within 3 points of IQ-TREE"}
    for name, table in tables.items():
        for drifts, own in table.dropna(subset="wrong_iqtree").groupby("drifts"):
            case = f"{name}, {'drifting' if drifts else 'stationary'}"
            yield total(f"{case}: wrong splits", own, "wrong", "splits", targets[drifts])
            yield total(f"{case}: IQ-TREE's", own, "wrong_iqtree", "splits", "")


TABLES = {
    f"calibration_{study.name}.tsv": [
        batch(study, n) for n in range(0, study.alignments, BATCH_SIZE)
    ]
    for study in STUDIES
} | {"calibration.tsv": [calibration]}
