"""Each problem's scores, computed once and kept, so that a new rule is tried in seconds."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.corpus import OLDER_SETS, Problem, older_names, problem_named, problem_names
from benchmarks.simulated import DESIGNS, planted, planted_names, simulation, simulation_names
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.edges import edge_lengths
from phylowf.likelihood.inference.evidence import Evidence
from phylowf.likelihood.inference.hypotheses import Hypotheses
from phylowf.likelihood.inference.judgement import Judge
from phylowf.likelihood.inference.site_map import SiteMap
from phylowf.likelihood.tasks.plan import Planner
from phylowf.likelihood.tasks.run import Runner
from phylowf.likelihood.tasks.store import Store

KINDS = {
    "corpus": problem_names,
    "older": older_names,
    "simulated": simulation_names,
    "planted": planted_names,
}


class Run(NamedTuple):
    """
    Attributes:
        scores, lengths: Of each model's best tree, by the model's name.
        seconds: Of each task, round by round.
    """

    evidence: Evidence
    cpu_s: float
    scores: dict[str, float]
    lengths: dict[str, list[float]]
    seconds: list[list[float]]


def kind_of(name: str) -> str:
    first, *others = name.split(".")
    if len(others) > 1:
        return "planted"
    return "simulated" if first in DESIGNS else "older" if first in OLDER_SETS else "corpus"


def any_problem(name: str) -> Problem:
    kind = kind_of(name)
    if kind == "planted":
        return planted(name)[0]
    return simulation(name) if kind == "simulated" else problem_named(name)


def judge_of(problem: Problem, evidence: Evidence, seed: int = 1) -> Judge:
    columns = np.arange(1, problem.alignment.site_count + 1)
    return Judge(evidence, problem.data, SiteMap(columns, problem.loci), seed)


def run_of(problem: Problem, seed: int = 1) -> Run:
    """The likelihood stage as `phylowf run` has it, without the general model."""
    start, data = time.process_time(), problem.data
    models, runner = candidates(problem.alignment, data, general=False), Runner(data, seed)
    plan = Planner(data, models, Hypotheses()).whole(lambda own: judge_of(problem, own, seed))
    found, judge = runner.finish(plan)
    best = {model.name: found.pool.best(model) for model in models}
    return Run(
        judge.evidence,
        time.process_time() - start,
        {name: fit.score for name, fit in best.items()},
        {name: edge_lengths(fit, data).tolist() for name, fit in best.items()},
        runner.seconds,
    )


def kept_run(problem: Problem, folder: Path) -> Run | None:
    try:
        return Run(*Store(folder, problem.data.taxa, "").get(problem.name))
    except KeyError:
        return None


def run_missing(names: Iterator[str], folder: Path) -> None:
    """Several processes can share one list: each takes the problems that no other has claimed."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        claim = folder / f"{name}.running"
        if (folder / f"{name}.npz").exists() or _is_running(claim):
            continue
        claim.write_text(str(os.getpid()))
        run = run_of(problem := any_problem(name))
        Store(folder, problem.data.taxa, "").put(name, tuple(run))
        claim.unlink(missing_ok=True)
        print(f"{name}: {run.cpu_s:.1f} s, {run.evidence.recommended.name}", flush=True)


def _is_running(claim: Path) -> bool:
    return claim.exists() and Path("/proc", claim.read_text()).exists()
