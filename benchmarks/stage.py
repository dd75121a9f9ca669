"""What `phylowf run` costs on one core, beside IQ-TREE: `python -m benchmarks.stage [CASE ...]`.

A run that was stopped carries on from the folder of `--keep`, and is then not timed whole.
"""

import math
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchmarks.artefacts import group_rows
from benchmarks.corpus import Problem, problem_named
from benchmarks.measure import Cost, Row, main, record, run
from benchmarks.programs import iqtree_search
from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA
from phylowf.alignment.read import write_fasta
from phylowf.files.text import read_json, read_text, write_json
from phylowf.seeds import generator
from phylowf.studies.convergence import evolve_drifting, random_scenario
from phylowf.workflow.record import Plan

MATRICES = ("ratites", "gnetales", "vertebrates_1", "arachnids", "spirurina", "insects")
WHOLE_SETS = (
    "symbiont_protein_husnik2011",
    "microsporidia_brinkmann2005",
    "nematode_lartillot2007",
)
SHAPES = ((1000, 5000), (100, 20_000), (100, 200_000))
_PIQTREE = """
import cogent3, piqtree
sites = cogent3.load_aligned_seqs("in.fasta", moltype="{kind}")
model = {model!r} or piqtree.model_finder(sites, rand_seed=1, num_threads=1).best_bic
piqtree.build_tree(sites, model, rand_seed=1, bootstrap_replicates=1000, num_threads=1)
"""


def kept_cost(path: Path, measure: Callable[[], Cost]) -> Cost:
    if not path.exists():
        write_json(path, measure())
    return Cost(*read_json(path))


def command_for(outgroup: Sequence[str]) -> list[object]:
    command = [Path(sys.executable).with_name("phylowf"), "run", "in.fasta", "--name", "data"]
    return [*command, "--cores", 1, *(["--outgroup", ",".join(outgroup)] if outgroup else [])]


def further_clade(folder: Path, problem: Problem) -> float:
    """The share of a finished run's cost that a question about two random taxa adds."""
    ingroup = [name for name in problem.alignment.taxa if name not in problem.outgroup]
    pair = generator(1, "further clade").choice(ingroup, 2, replace=False)
    command = [*command_for(problem.outgroup), "--clade", f"pair={','.join(pair)}"]

    def asked() -> Cost:
        return run(command, Path(shutil.copytree(folder, folder / "asked")))

    cost = kept_cost(folder / "asked.json", asked)
    return cost.cpu_s / Cost(*read_json(folder / "cost.json")).cpu_s


def stage_row(case: str, folder: Path, sites: Alignment, outgroup: Sequence[str]) -> Row:
    write_fasta(folder / "in.fasta", sites)
    cost = kept_cost(folder / "cost.json", lambda: run(command_for(outgroup), folder))
    forecast = Plan.from_json(read_json(folder / "results/data/work/plans.json")["all"]).forecast
    verdict = read_json(folder / "results/data/comparison/all/verdict.json")
    return {
        "case": case,
        "taxa": len(sites.taxa),
        "sites": sites.site_count,
        "model": verdict["recommended_model"],
        "cpu_s": cost.cpu_s,
        "megabytes": cost.megabytes,
        "forecast_s": forecast.cpu_seconds,
        "forecast_megabytes": forecast.megabytes,
    }


def beside_iqtree(matrix: str) -> Callable[[Path], Iterator[Row]]:
    """DNA with ModelFinder. Protein under LG+G alone, which is far cheaper than with it."""

    def case(folder: Path) -> Iterator[Row]:
        problem = problem_named(f"{matrix}.whole")
        sites, is_dna = problem.alignment, problem.alignment.alphabet is DNA
        row = stage_row(matrix, folder, sites, problem.outgroup)
        peer = iqtree_search(folder, sites, "-m", "MFP" if is_dna else "LG+G4", "-B", 1000)
        row |= {"iqtree2_s": peer.cost.cpu_s, "iqtree3_s": math.nan}
        if python := os.environ.get("PHYLOWF_PIQTREE"):
            code = _PIQTREE.format(kind=sites.alphabet.name, model="" if is_dna else "LG+G4")
            newer = kept_cost(
                peer.folder / "piqtree.json", lambda: run([python, "-c", code], folder)
            )
            row["iqtree3_s"] = newer.cpu_s
        row["share"] = row["cpu_s"] / peer.cost.cpu_s
        yield row | {"further_clade": further_clade(folder, problem)}

    case.__name__ = matrix
    return case


def longest_task(folder: Path) -> Row:
    """By the clock. A killed run loses no more than this on any core."""
    log = "".join(map(read_text, (folder / "results/data").glob("**/likelihood*.log")))
    rounds = re.findall(r"round \d+ \(.*\) took (.*) s", log)
    return {"longest_task_s": max(float(own) for tasks in rounds for own in tasks.split(" + "))}


def whole_set(name: str) -> Callable[[Path], Iterator[Row]]:
    def case(folder: Path) -> Iterator[Row]:
        problem = problem_named(f"{name}.whole")
        row = stage_row(name, folder, problem.alignment, problem.outgroup)
        record("whole_groups.tsv", [*group_rows(name, folder / "results/data")])
        asked = further_clade(folder, problem) if name == WHOLE_SETS[0] else math.nan
        yield row | longest_task(folder) | {"further_clade": asked}

    case.__name__ = name
    return case


def simulated(taxa: int, sites: int) -> Callable[[Path], Iterator[Row]]:
    def case(folder: Path) -> Iterator[Row]:
        """With profiles and drift, since data that fit the usual model cost a third as much."""
        scenario = random_scenario(taxa, random := generator(1, "stage", taxa), drift=1.0)
        row = stage_row(case.__name__, folder, evolve_drifting(scenario, sites, DNA, random), [])
        yield row | longest_task(folder)

    case.__name__ = f"{taxa}_taxa_{sites}_sites"
    return case


if __name__ == "__main__":
    main(
        {
            "stage.tsv": [*map(beside_iqtree, MATRICES)],
            "stage_large.tsv": [*map(whole_set, WHOLE_SETS), *(simulated(*own) for own in SHAPES)],
        }
    )
