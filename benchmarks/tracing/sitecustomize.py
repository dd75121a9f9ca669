"""With this folder on `PYTHONPATH`, a job divides its sums as if for many threads, and times them.

It still runs on one. `benchmarks/projection.py` reads what it writes to the folder `PHYLOWF_TRACE`.
"""

import atexit
import json
import os
from pathlib import Path
from time import thread_time

from phylowf import threads

_open: list[list] = [[]]  # the steps so far of the job, and of each item that is under way


def _in_turn(work, items):
    """Adds a step to the caller's: each item's own steps, with the seconds before and after."""
    results, traced = [], []
    _open[-1].append(thread_time())
    for item in items:
        _open.append([thread_time()])
        results.append(work(item))
        marks = [*_open.pop(), thread_time()]
        traced.append(
            {
                "serial": [end - start for start, end in zip(marks[::3], marks[1::3], strict=True)],
                "calls": marks[2::3],
            }
        )
    _open[-1] += [{"module": work.__module__, "items": traced}, thread_time()]
    return results


@atexit.register
def _save() -> None:
    if calls := _open[0][1::3]:
        Path(os.environ["PHYLOWF_TRACE"], f"{os.getpid()}.json").write_text(json.dumps(calls))


threads.use_threads(threads.MOST_THREADS)
threads.in_parallel, threads.use_threads = _in_turn, lambda count: None
