"""Seeded studies of how often phylowf is right: `python -m benchmarks.accuracy [CASE ...]`."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks import artefacts, history, referee
from benchmarks.measure import FOLDER, Row, alignment, data, main, study_row
from benchmarks.programs import baseml_maximum, iqtree
from phylowf import LEVEL
from phylowf.alignment.alignment import Alignment
from phylowf.alignment.subsets import Subsets
from phylowf.clock.dates import read_dates
from phylowf.clock.dating import date_tips
from phylowf.clock.free import Free
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import fit_like
from phylowf.likelihood.general import fit_general
from phylowf.likelihood.model_test import ModelTest, bootstrap, bootstrap_test, edge_table
from phylowf.likelihood.models import BH, BH_G, GTR, GTR_G, PAIRS, general_parameter_count
from phylowf.likelihood.optimise.maximise import QUICK
from phylowf.likelihood.stage import infer
from phylowf.likelihood.tasks import plan
from phylowf.likelihood.tasks.plan import best_trees
from phylowf.seeds import generator
from phylowf.studies.sequences import clock_tree, evolve, random_tree
from phylowf.symmetry.subsets import PairTests
from phylowf.tree.moves import nni_neighbours
from phylowf.tree.newick import parse_tree, read_result_tree
from phylowf.tree.tree import Tree

GAMMA = PAIRS["gamma"]
QUARTET = parse_tree("(A:0.25,B:0.25,(C:0.25,D:0.25):0.04);")
RATE = 0.002


def is_violated(sites: Alignment) -> bool:
    return bool(PairTests.of(sites).summary()["p"] < LEVEL)


def beside_iqtree(folder: Path, true: Tree, gc: list[float], sites: int, runs: int) -> np.ndarray:
    """For each run: the verdict, and the wrong splits of the recommended tree and of IQ-TREE's."""
    rows = []
    for number in range(runs):
        random = generator(1, "accuracy", str(gc), number)
        drawn = evolve(true, sites, random, gc_by_edge=gc, kappa=4, shape=0.5)
        violated, prepared = is_violated(drawn), Data.of(drawn)
        found = infer(drawn, prepared, candidates(drawn, prepared))
        iqtree(folder, drawn, "-m", "GTR+G")
        trees = found.trees["recommended"], read_result_tree(folder / "out.treefile")
        rows.append((violated, *(len(tree.splits - true.splits) for tree in trees)))
    return np.transpose(rows)


def converging_quartets(folder: Path) -> Iterator[Row]:
    violated, *wrong = beside_iqtree(folder, QUARTET, [0.8, 0.3, 0.8, 0.3, 0.5], 2000, 100)
    ours, theirs = 1 - np.mean(wrong, axis=1)
    yield study_row("Converging quartets: violated", 100, violated.mean(), "at least 0.95")
    yield study_row("Converging quartets: right tree", 100, ours, "at least 0.9", theirs)


def stationary_quartets(folder: Path) -> Iterator[Row]:
    ours, theirs = 1 - beside_iqtree(folder, QUARTET, [0.5] * 5, 2000, 100)[1:].mean(axis=1)
    yield study_row("Stationary quartets: right tree", 100, ours, "within 0.03 of IQ-TREE", theirs)


def stationary(_: Path) -> Iterator[Row]:
    """Every second alignment mixes three unlike codon positions. A tenth of the cells are gaps."""
    rows, unlike = [], ((0.5, 0.6, 2, 0.5), (0.2, 0.35, 1, 0.3), (3.0, 0.8, 12, 3.0))
    for number in range(200):
        random = generator(1, "stationary", number)
        tree, symbols = random_tree(5, random, 0.08), np.empty((5, 1500), np.uint8)
        for position, mixed in enumerate(unlike):
            rate, gc, kappa, shape = mixed if number % 2 else (1, 0.45, 4, 0.5)
            scaled = tree.with_lengths(rate * tree.lengths)
            symbols[:, position::3] = evolve(scaled, 500, random, gc, None, kappa, shape).symbols
        for sequence, start in zip(symbols, random.integers(1200, size=5), strict=True):
            sequence[start : start + random.integers(300)] = ord("-")
        drawn = Alignment(tree.taxa, symbols)
        parts = Subsets(1500, {}, 1).parts(
            np.arange(1500), "auto", general_parameter_count(BH_G, 7)
        )
        prepared = Data.of(drawn, parts)
        test = ModelTest.of(prepared, GAMMA, best_trees(prepared, (GTR_G,)).best(GTR_G).tree)
        rows.append((is_violated(drawn), *rejections(prepared, test, 99, number)))
    violated, corrected, plain = np.mean(rows, axis=0)
    yield study_row("Stationary alignments: violated", 200, violated, "at most 0.08")
    yield study_row("Stationary alignments: model rejected", 200, corrected, "at most 0.10")
    yield study_row("Stationary alignments: the same without the correction", 200, plain, "")


def sparse(_: Path) -> Iterator[Row]:
    """Many edges with few changes on each, where the bootstrap is most biased."""
    rows = []
    for number in range(100):
        random = generator(1, "sparse", number)
        tree = random_tree(24, random, 0.02)
        prepared = Data.of(evolve(tree, 800, random, gc=0.45, kappa=4, shape=0.5))
        rows.append(rejections(prepared, ModelTest.of(prepared, GAMMA, tree), 19, number))
    corrected, plain = np.mean(rows, axis=0)
    yield study_row("24 taxa by 800 sites: model rejected", 100, corrected, "about 0.05")
    yield study_row("24 taxa by 800 sites: the same without the correction", 100, plain, "")


def rejections(prepared: Data, test: ModelTest, replicates: int, seed: int) -> list[bool]:
    drawn = bootstrap(prepared, test.null, BH_G, range(1, replicates + 1), seed)
    found = bootstrap_test(test.statistic, drawn)
    return [found[key] <= LEVEL for key in ("p_corrected", "p_bootstrap")]


def edges(_: Path) -> Iterator[Row]:
    flagged = []
    for number in range(200):
        random = generator(1, "edges", number)
        tree = random_tree(6, random, 0.08)
        prepared = Data.of(evolve(tree, 1500, random, gc=0.4, kappa=4))
        test = ModelTest.of(prepared, PAIRS["equal"], tree)
        table = edge_table(prepared, test, bootstrap(prepared, test.null, BH, range(99), number))
        flagged.append(table["irreversible"].any())
    yield study_row("Reversible data: some edge is flagged", 200, np.mean(flagged), "at most 0.08")


def agrees_with_enumeration(sites: Alignment) -> bool:
    prepared = Data.of(sites)
    found = [best_trees(prepared, GAMMA)]
    with patch.object(plan, "can_enumerate", return_value=False):
        found.append(best_trees(prepared, GAMMA))
    return all(found[0].best(model).tree == found[1].best(model).tree for model in GAMMA)


def eight_yeasts(_: Path) -> Iterator[Row]:
    agrees = agrees_with_enumeration(alignment("yeast_rokas2003"))
    yield study_row("8 yeasts: the search finds enumeration's trees", 1, agrees, "1")


def eight_taxa(_: Path) -> Iterator[Row]:
    agreed = []
    for number in range(20):
        random = generator(1, "eight taxa", number)
        tree, gc = random_tree(8, random), random.uniform(0.3, 0.7, 13).tolist()
        agreed.append(agrees_with_enumeration(evolve(tree, 600, random, 0.5, gc, 4, 0.5)))
    yield study_row(
        "8 taxa: the search finds enumeration's trees", 20, np.mean(agreed), "at least 0.95"
    )


def neighbours(_: Path) -> Iterator[Row]:
    sites = alignment("laurasiatherian")
    prepared = Data.of(sites, outgroup=["Platypus"])
    found = best_trees(prepared, GAMMA)
    best = found.best(BH_G)
    gains = [
        fit_general(BH_G, prepared, tree, 1, known=fit_like(best, prepared, tree, QUICK)).score
        - best.score
        for _, tree in nni_neighbours(best.tree)
    ]
    case = "Laurasiatherians: the best gain of a refitted interchange"
    yield study_row(case, len(gains), max(gains), "at most 0.1")


def clocks(_: Path) -> Iterator[Row]:
    def fitted(number: int, tip_heights: np.ndarray | None) -> Free:
        random = generator(1, "clock", number)
        tree = clock_tree(10, random, 0.1, tip_heights)
        return Free.of(GTR, Data.of(evolve(tree, 1500, random, kappa=4)), tree)

    rejected = [(f := fitted(n, None)).test(f.clock()[1])["p"] < LEVEL for n in range(1000)]
    yield study_row("True clocks: rejected", 1000, np.mean(rejected), "about 0.05")
    dated: list[dict[str, Any]] = []
    shuffled = []
    for number in range(300):
        dates = (random := generator(1, "dates", number)).uniform(1960, 2000, 10)
        undated = (free := fitted(number, RATE * (dates.max() - dates))).clock()
        dated.append(date_tips(free, undated, dates, number).estimate)
        shuffled.append(date_tips(free, undated, random.permutation(dates), number).tree is None)
    covered = [e["rate_low"] <= RATE <= e["rate_high"] for e in dated if "rate" in e]
    yield study_row(
        "Dated tips: the interval holds the rate", len(covered), np.mean(covered), "about 0.95"
    )
    yield study_row("Shuffled dates: no date is given", 300, np.mean(shuffled), "at least 0.9")


def dated_by_baseml(folder: Path) -> Iterator[Row]:
    subprocess.run([FOLDER / "build-baseml", folder], check=True)
    for name in ("dengue4", "hiv2"):
        sites = alignment(name)
        dates, prepared = read_dates(data(name, "dates.tsv"), sites.taxa)[0], Data.of(sites)
        free = Free.of(GTR_G, prepared, best_trees(prepared, (GTR_G,)).best(GTR_G).tree)
        ours = free.clock(ages=(dates.max() - dates) / np.ptp(dates))[1]
        options = {"gamma": True, "clock": True, "dates": dates, "program": folder / "baseml"}
        theirs = baseml_maximum(folder, sites, ours.tree, **options)
        gain = ours.log_likelihood - theirs.log_likelihood
        yield study_row(f"{name}: dated log-likelihood above baseml's", 1, gain, "at least -0.01")
        yield study_row(
            f"{name}: rate", 1, ours.rate / np.ptp(dates), "within 2% of baseml", theirs.rate
        )


CASES = (
    converging_quartets, stationary_quartets, stationary, sparse, edges, eight_yeasts, eight_taxa,
    neighbours, clocks, dated_by_baseml,
)  # fmt: skip

if __name__ == "__main__":
    main({"accuracy.tsv": CASES} | artefacts.TABLES | referee.TABLES | history.TABLES)
