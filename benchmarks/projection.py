"""How much sooner a run would end on many cores: `python -m benchmarks.projection`.

A run on one core is traced, and its rounds are then played on cores that this machine need not
have. Python's lock is one resource of each job. Memory's bandwidth is not modelled.
"""

import heapq
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpus import problem_named
from benchmarks.measure import FOLDER, Row, main, run, timed
from benchmarks.scaling import evaluation_of
from benchmarks.stage import WHOLE_SETS, command_for, kept_cost, stage_row
from phylowf.alignment.read import write_fasta
from phylowf.files.text import read_json
from phylowf.likelihood.tasks import run as runner
from phylowf.threads import MOST_SHARES, use_threads
from phylowf.workflow.forecast import ROUNDS

_CORES = 64
_LARGE_SHAPE, _JOBS, _THREADS = (500, 200_000), 32, 32
_JOB_START = 60.0  # seconds in a queue, and to read the earlier rounds


class Task(NamedTuple):
    """Attributes: sums: The seconds of each piece of the sum that follows each serial stretch."""

    serial: list[float]
    sums: list[list[float]]

    @property
    def seconds(self) -> float:
        return sum(self.serial) + sum(map(sum, self.sums))

    def scaled(self, factor: float) -> "Task":
        sums = [[factor * piece for piece in pieces] for pieces in self.sums]
        return Task([factor * own for own in self.serial], sums)


def round_seconds(tasks: Sequence[Task], threads: int, handover: float) -> float:
    """When a job ends whose threads are shared evenly among its unfinished tasks.

    Args:
        handover: The seconds for which giving work to one more thread holds the lock.
    """
    waiting = [*range(len(tasks))][::-1]
    events = [(0.0, waiting.pop(), 0) for _ in range(min(threads, len(tasks)))]
    lock_free = end = 0.0
    while events:
        now, number, step = heapq.heappop(events)
        serial, sums = tasks[number]
        lock_free = max(now, lock_free) + serial[step]
        if step == len(sums):
            end = max(end, lock_free)
            if waiting:
                heapq.heappush(events, (lock_free, waiting.pop(), 0))
            continue
        busy = [0.0] * max(min(threads // (len(events) + 1), len(sums[step])), 1)
        lock_free += handover * (len(busy) - 1)
        for piece in sums[step]:
            heapq.heapreplace(busy, busy[0] + piece)
        heapq.heappush(events, (lock_free + max(busy), number, step + 1))
    return end


def handover_seconds() -> float:
    """What each further thread adds to the CPU time of a sum that has hardly any work."""
    evaluate, seconds = evaluation_of(8, 16 * MOST_SHARES), []
    for count in (1, MOST_SHARES):
        use_threads(count)
        seconds.append(timed(lambda: [evaluate() for _ in range(100)], 3)[0] / 100)
    return (seconds[1] - seconds[0]) / (MOST_SHARES - 1)


def traced_rounds(folder: Path) -> tuple[list[list[Task]], list[Task]]:
    """The likelihood's rounds; and each other divided sum, as a task."""

    def pieces(call: dict) -> list[float]:
        return [task(item).seconds for item in call["items"]]

    def task(item: dict) -> Task:
        return Task(item["serial"], [*map(pieces, item["calls"])])

    calls = [call for path in sorted(folder.glob("*.json")) for call in read_json(path)]
    rounds = [[*map(task, c["items"])] for c in calls if c["module"] == runner.__name__]
    return rounds, [Task([0.0, 0.0], [pieces(c)]) for c in calls if c["module"] != runner.__name__]


def on_a_cluster(rounds: list[list[Task]], factor: float, handover: float) -> float:
    """Each task is so many times as long. The rounds that jobs do not share fall to the last."""
    seconds = _JOB_START * (min(len(rounds), ROUNDS) + 1)
    for number, tasks in enumerate(rounds):
        jobs, longer = _JOBS if number < ROUNDS else 1, [task.scaled(factor) for task in tasks]
        seconds += max(round_seconds(longer[job::jobs], _THREADS, handover) for job in range(jobs))
    return seconds


def symbiont_protein_husnik2011(folder: Path) -> Iterator[Row]:
    """It shares its folder, and so its plain run, with the case of `stage.py`."""
    problem, traced = problem_named(f"{WHOLE_SETS[0]}.whole"), folder / "traced"
    plain = stage_row(WHOLE_SETS[0], folder, problem.alignment, problem.outgroup)["cpu_s"]
    (trace := traced / "trace").mkdir(parents=True, exist_ok=True)
    write_fasta(traced / "in.fasta", problem.alignment)
    paths = f"{FOLDER / 'tracing'}:{FOLDER.parent}"
    hooks = {"PYTHONPATH": paths, "PHYLOWF_TRACE": str(trace)}
    cost = kept_cost(
        traced / "cost.json", lambda: run(command_for(problem.outgroup), traced, **hooks)
    )
    (rounds, others), handover = traced_rounds(trace), handover_seconds()
    in_rounds = sum(task.seconds for tasks in rounds for task in tasks)
    in_others = sum(task.seconds for task in others)
    undivided = cost.cpu_s - in_rounds - in_others
    of_rounds = sum(round_seconds(tasks, _CORES, handover) for tasks in rounds)
    of_others = sum(round_seconds([task], MOST_SHARES, handover) for task in others)
    tasks_alone = plain - undivided - in_others
    factor = _LARGE_SHAPE[0] * _LARGE_SHAPE[1] / problem.alignment.symbols.size

    def row(case: str, cores: int, on_one: float, on_all: float) -> Row:
        found = {"case": case, "cores": cores, "one_core_s": on_one, "projected_s": on_all}
        return found | {"speedup": on_one / on_all}

    yield row("The symbionts' proteins: the likelihood's tasks", _CORES, tasks_alone, of_rounds)
    yield row("The same: the whole command", _CORES, plain, undivided + of_rounds + of_others)
    yield row(
        "{} taxa by {:,} amino acids: the tasks".format(*_LARGE_SHAPE),
        _JOBS * _THREADS,
        factor * tasks_alone,
        on_a_cluster(rounds, factor, handover),
    )


if __name__ == "__main__":
    main({"projection.tsv": [symbiont_protein_husnik2011]})
