"""Bad stretches beside PhyKIT's masker, and what it costs to look for influential sites.

`python -m benchmarks.outliers [CASE ...]`
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.corpus import problem_named
from benchmarks.measure import Row, main, run, study_row, timed
from benchmarks.runs import judge_of, run_of
from benchmarks.simulated import FAULTS, planted, planted_names
from phylowf.alignment.alignment import Alignment
from phylowf.alignment.layout import Layout
from phylowf.alignment.read import write_fasta
from phylowf.arrays import Booleans
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import fit_tree
from phylowf.likelihood.inference.dependence import Dependence
from phylowf.likelihood.inference.influence import Places
from phylowf.likelihood.inference.stretches import outlying_stretches
from phylowf.likelihood.models import GTR_G
from phylowf.likelihood.optimise.maximise import QUICK
from phylowf.likelihood.outliers import outlier_table
from phylowf.seeds import generator
from phylowf.studies.sequences import evolve, random_tree

_MASK = "!"


def masked_cells(alignment: Alignment, folder: Path) -> list[Booleans]:
    """Ours and PhyKIT's, as taxa by sites."""
    ours = np.zeros(alignment.symbols.shape, bool)
    for row in outlier_table(alignment, Layout(alignment.site_count)).itertuples():
        ours[alignment.taxa.index(row.taxon), row.start - 1 : row.end] = True
    write_fasta(folder / "in.fasta", alignment)
    options = "--mask-output", "out.fasta", "--mask-character", _MASK
    run([Path(sys.executable).with_name("phykit"), "aor", "in.fasta", *options], folder)
    records = (folder / "out.fasta").read_text().split(">")[1:]
    texts = ["".join(record.splitlines()[1:]) for record in records]
    return [ours, np.array([[symbol == _MASK for symbol in text] for text in texts])]


def phykit(folder: Path) -> Iterator[Row]:
    """A fault is found if half of its cells are masked."""
    found: dict[str, list[list[bool]]] = {fault: [] for fault in FAULTS}
    others = []
    for name in planted_names("medium"):
        problem, taxa, sites = planted(name)
        is_bad = np.zeros(problem.alignment.symbols.shape, bool)
        is_bad[np.ix_([problem.alignment.taxa.index(taxon) for taxon in taxa], sites)] = True
        both = masked_cells(problem.alignment, folder)
        found[name.rpartition(".")[2]].append([own[is_bad].mean() >= 0.5 for own in both])
        others.append([100 * own[~is_bad].mean() for own in both])
    for fault, rows in found.items():
        ours, theirs = np.sum(rows, axis=0)
        yield study_row(
            f"{fault.capitalize()} stretches that are found", len(rows), ours, "", theirs
        )
    ours, theirs = np.mean(others, axis=0)
    yield study_row("Other cells that are masked (%)", len(others), ours, "", theirs)


def share(_: Path) -> Iterator[Row]:
    """The rule `outliers`, which has a search of its own, is counted too."""
    problems = [problem_named(name) for name in ("ratites.3", "vertebrates_2.3", "spirurina.1")]
    run_of(problem_named("drosophila.12"))  # compiles
    seconds = np.zeros(2)
    for problem in problems:
        found, sites = run_of(problem), problem.alignment
        judge = judge_of(problem, found.evidence)
        fit = fit_tree(judge.usual, problem.data, judge.usual_tree, QUICK)

        def look(judge=judge, fit=fit, sites=sites, problem=problem) -> None:
            outlier_table(sites, Layout(sites.site_count))
            places = Places(sites.site_count, problem.loci, outlying_stretches(fit, problem.data))
            dependence = Dependence(judge.votes, places)
            for split in judge.usual_tree.splits | judge.tree.splits:
                dependence.of(split)

        seconds += timed(look)[0], found.cpu_s
    case = "CPU of the search for loci and stretches, over the stage's"
    yield study_row(case, len(problems), seconds[0] / seconds[1], "at most 0.1")


def growth(_: Path) -> Iterator[Row]:
    tree = random_tree(20, random := generator(1, "outliers"))

    def seconds(sites: int) -> float:
        data = Data.of(evolve(tree, sites, random, kappa=4, shape=0.5))
        fit, leads = fit_tree(GTR_G, data, tree, QUICK), random.standard_t(3, (17, sites))
        loci = {str(n): at for n, at in enumerate(np.split(np.arange(sites), sites // 200))}

        def look() -> None:
            places = Places(sites, loci, outlying_stretches(fit, data))
            for own in leads:
                places.standing_out(own)

        return timed(look)[0]

    small, large = seconds(100_000), seconds(1_000_000)
    yield study_row("Its CPU seconds for 20 taxa, a million sites and 5,000 loci", 1, large, "")
    yield study_row("Its growth from a tenth of those sites and loci", 1, large / small, "about 10")


if __name__ == "__main__":
    main({"outliers.tsv": (phykit, share, growth)})
