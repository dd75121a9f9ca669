"""Sharing one job's work among threads.

Each number is computed by one thread, in one order, so results do not depend on how many there are.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from threading import Semaphore, get_ident
from typing import TypeVar

from phylowf.errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 64
MOST_SHARES = 32  # of one sum, since each thread reads all of its matrices

_helpers = ThreadPoolExecutor(MOST_THREADS)  # it starts none before they are needed
_count = 1
_spare = Semaphore(0)  # the threads that may yet help, however the calls are nested
_in_outer_work: set[int] = set()  # the threads among which a nested call's helpers are shared


def use_threads(count: int) -> None:
    """Let this process's fits and searches use so many threads. They use one until told."""
    global _count, _spare
    if not 1 <= count <= MOST_THREADS:
        raise UserError(f"The number of threads must be from 1 to {MOST_THREADS}, not {count}.")
    _count, _spare = count, Semaphore(count - 1)


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The result for each item, in order. It is quicker only if `work` is mostly in kernels.

    After an error no item is begun. Once those under way have ended, the error of the earliest
    item is raised, which is the one that a single thread would have met.
    """
    results: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}
    waiting, spare = enumerate(items), _spare
    outer = set() if get_ident() in _in_outer_work else _in_outer_work

    def work_through() -> None:
        outer.add(get_ident())
        while not errors and (task := next(waiting, None)):
            number, item = task
            try:
                results[number] = work(item)
            except BaseException as error:  # an interruption must stop the others too
                errors[number] = error
        outer.remove(get_ident())

    def help_out() -> None:
        try:
            work_through()
        finally:
            spare.release()

    wanted = range(min(_own_threads(), len(items)) - 1)
    helping = [_helpers.submit(help_out) for _ in wanted if spare.acquire(blocking=False)]
    work_through()
    for helper in helping:
        spare.release()  # the helper's place if it has not begun, and otherwise this thread's
        if not helper.cancel():
            wait([helper])
            spare.acquire()
    if errors:
        raise errors[min(errors)]
    return [results[number] for number in range(len(items))]


def _own_threads() -> int:
    return -(-_count // max(len(_in_outer_work), 1))


def shares(size: int, per_thread: int = 1) -> list[range]:
    """The numbers below `size`, in equal runs for the threads. More runs even out unequal work."""
    count = min(_own_threads(), MOST_SHARES)
    return runs(size, 1 if count == 1 else max(min(count * per_thread, size), 1))


def runs(size: int, count: int) -> list[range]:
    """The numbers below `size`, in so many equal runs."""
    return [range(*ends) for ends in pairwise(size * n // count for n in range(count + 1))]
