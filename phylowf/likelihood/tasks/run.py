"""Running a plan's tasks: all of them, or one job's share of one round."""

from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from threading import Lock
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from phylowf.compilation.source import module_hash
from phylowf.likelihood.data import Data
from phylowf.likelihood.tasks.store import Store, digest
from phylowf.progress import logger, reported
from phylowf.threads import in_parallel

Result = TypeVar("Result")

_WORTH_KEEPING = 1.0  # seconds that a step within a task has taken
_WORTH_TELLING = 10.0  # and that a round has


class Task(NamedTuple):
    """`function(runner, *arguments)`."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]


def task(function: Callable[..., Any], *arguments: Any) -> Task:
    return Task(function, arguments)


# A plan yields the tasks of each round, is sent their results, and returns what it has found.
Plan = Generator[list[Task], list[Any], Result]


class Runner:
    """What every task may read besides its arguments.

    Args:
        folder: Where results are kept, so that a later process need not compute them again.
    """

    def __init__(self, data: Data, seed: int, folder: Path | None = None) -> None:
        self.data, self.seed, self._store = data, seed, None
        self.seconds: list[list[float]] = []  # that each task of each round took in this process
        self._used: set[str] = set()
        if folder is not None:
            code = module_hash(Path(__file__).with_name("kinds.py"))
            self._store = Store(folder, data.taxa, digest((code, seed, data.contents)))

    def step(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """`function(data, *arguments)` as a step of a task, which resumes after its last step."""
        return self._kept(
            lambda: function(self.data, *arguments), task(function, *arguments), False
        )

    def finish(self, plan: Plan[Result]) -> Result:
        """Run all the tasks that remain, and remove the results that the plan has no use for."""
        results: Any = None
        try:
            while True:
                results = self._run(plan.send(results))
        except StopIteration as end:
            if self._store:
                self._store.keep_only(self._used)
            return end.value

    def run_share(self, plan: Plan[Any], round_number: int, first: int, step: int) -> None:
        """Run every `step`-th task of one round, and any that earlier rounds have left undone."""
        results: Any = None
        try:
            for _ in range(round_number):
                results = self._run(plan.send(results))
            self._run(plan.send(results)[first::step])
        except StopIteration:
            pass

    def _run(self, tasks: list[Task]) -> list[Any]:
        names = dict.fromkeys(own.function.__name__.replace("_", " ") for own in tasks)
        what = f"tasks of round {len(self.seconds) + 1} ({', '.join(names)})"
        progress, telling = reported(tasks, what), Lock()
        seconds: list[float] = []

        def run(own: Task) -> Any:
            with telling:
                next(progress)
            start = perf_counter()
            result = self._kept(lambda: own.function(self, *own.arguments), own, True)
            seconds.append(perf_counter() - start)
            return result

        found = in_parallel(run, tasks)
        self.seconds.append(seconds)
        if sum(seconds) > _WORTH_TELLING:
            logger.info("the %s took %s s", what, " + ".join(f"{own:.1f}" for own in seconds))
            logger.info("the %s are done", what)  # the screen shows a log's last line
        return found

    def _kept(self, compute: Callable[[], Result], own: Task, is_whole: bool) -> Result:
        if self._store is None:
            return compute()
        key = self._store.key(own.function.__name__, own.arguments)
        if is_whole:
            self._used.add(key)
        try:
            return self._store.get(key)
        except KeyError:
            start = perf_counter()
        result = compute()
        if is_whole or perf_counter() - start > _WORTH_KEEPING:
            self._store.put(key, result)
        return result


def together(plans: Iterable[Plan[Any]]) -> Plan[None]:
    """Several plans that do not read each other's results, with their rounds side by side."""
    sent: dict[Plan[Any], Any] = dict.fromkeys(plans)
    while sent:
        asked = {}
        for plan, results in sent.items():
            try:
                asked[plan] = plan.send(results)
            except StopIteration:
                continue
        tasks = [own for wanted in asked.values() for own in wanted]
        found = iter((yield tasks) if tasks else ())
        sent = {plan: [next(found) for _ in wanted] for plan, wanted in asked.items()}
