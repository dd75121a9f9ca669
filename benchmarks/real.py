"""Is the verdict right on real data? Counts of true and false clades, by tree, support and status.

Each problem's scores are kept in a folder, so the rule and the tables take only seconds to redo.
"""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_expit

from benchmarks import real_tables
from benchmarks.corpus import TIERS, Problem
from benchmarks.measure import FOLDER
from benchmarks.runs import KINDS, any_problem, judge_of, kept_run, kind_of, run_missing
from benchmarks.simulated import planted
from benchmarks.ufboot import kept_ufboot, run_ufboot
from phylowf.likelihood.inference.confidence import COEFFICIENTS, Rule, predictors
from phylowf.likelihood.inference.judgement import Judge
from phylowf.tables import write_table

KEPT = FOLDER.parent / "results/bench-real"


def fitted(rows: pd.DataFrame, terms: Iterable[str]) -> Rule:
    """Maximum likelihood, with no negative slope. Each problem's clades count as independent."""
    terms, sign = list(terms), np.where(rows["truth"], 1.0, -1.0)
    design = np.column_stack([np.ones(len(rows)), rows[terms]]) * sign[:, None]
    bounds = [(None, None), *[(0, None)] * len(terms)]
    found = minimize(
        lambda b: -log_expit(design @ b).sum(), np.ones(design.shape[1]), bounds=bounds
    )
    return Rule(dict(zip(["intercept", *terms], found.x.round(3).tolist(), strict=True)))


def training_rows(problem: Problem, judge: Judge) -> Iterator[dict[str, object]]:
    for split in sorted(judge.usual_tree.splits | judge.tree.splits):
        if (truth := problem.truth(split)) is not None:
            yield {"source": problem.source, "truth": truth} | predictors(judge.votes, split)


def judged_rows(problem: Problem, judge: Judge, folder: Path) -> Iterator[dict[str, object]]:
    """A row for each split that some tree has and whose truth is known."""
    name, peer = problem.name, kept_ufboot(problem, folder)
    about = {"problem": name, "source": problem.source, "kind": kind_of(name)}
    about |= {"alphabet": problem.alignment.alphabet.name, "sites": problem.alignment.site_count}
    clades = {clade.split: clade for clade in judge.clades()}
    best = judge.evidence.scores[judge.recommended].trees[0]
    for split in sorted({*clades, *best.splits, *(peer or ())}):
        if (truth := problem.truth(split)) is None:
            continue
        row = about | {"truth": truth, "has_peer": peer is not None}
        row |= {"in_usual": split in judge.usual_tree.splits, "in_best": split in best.splits}
        row |= {"in_recommended": split in judge.tree.splits, "ufboot": (peer or {}).get(split)}
        row["support"] = judge.votes.by_model[judge.usual].get(split, 0.0)
        if clade := clades.get(split):
            row |= {"status": str(clade.status), "confidence": clade.confidence}
            row |= {"doubt": str(clade.doubt or ""), "cause": clade.cause}
            plain = judge.rule.confidence(predictors(judge.votes, split))
            row |= {"plain_confidence": plain, "is_located": False}
            if clade.cause in ("locus", "stretch") and about["kind"] == "planted":
                named = clade.influence.places if clade.influence else judge.stretches_on(split)
                sites = np.concatenate([place.sites for place in named])
                row["is_located"] = np.isin(planted(name)[2], sites).mean() >= 0.5
        if about["kind"] == "planted":
            row["is_planted"] = split == problem.split(planted(name)[1])
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tier", nargs="?", default="quick", choices=TIERS)
    parser.add_argument("--keep", type=Path, default=KEPT, help="the folder of the scores")
    parser.add_argument("--only-kept", action="store_true", help="run no further problem")
    parser.add_argument("--record", action="store_true", help="write the tables and the rule")
    options = parser.parse_args()
    names = [name for names in KINDS.values() for name in names(options.tier)]
    if not options.only_kept:
        run_missing(iter(names), options.keep)
        run_ufboot(KINDS["corpus"]("quick"), options.keep)
    runs = {p: run for p in map(any_problem, names) if (run := kept_run(p, options.keep))}
    judges = {problem: judge_of(problem, run.evidence) for problem, run in runs.items()}
    # A planted fault is judged without its sites, and so says nothing of the rule.
    clean = [problem for problem in judges if kind_of(problem.name) != "planted"]
    training = pd.DataFrame([row for p in clean for row in training_rows(p, judges[p])])
    terms = training.columns[2:]
    rules = {s: fitted(training[training["source"] != s], terms) for s in {*training["source"]}}
    for problem, judge in judges.items():
        judge.rule = rules[problem.source]
    rows = pd.DataFrame(
        [r for p, judge in judges.items() for r in judged_rows(p, judge, options.keep)]
    )
    write_table(options.keep / "clades.tsv", rows)
    tables = real_tables.tables(rows)
    coefficients = pd.DataFrame(
        fitted(training, terms).coefficients.items(), columns=["term", "coefficient"]
    )
    for name, table in (tables | {"confidence": coefficients}).items():
        print(f"\n{name}\n{table.to_string(index=False)}")
        if options.record:
            write_table(COEFFICIENTS if table is coefficients else FOLDER / f"{name}.tsv", table)


if __name__ == "__main__":
    main()
