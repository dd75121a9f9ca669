import time
from threading import Barrier, Event, current_thread, main_thread

import pytest

from phylowf.threads import in_parallel, shares, use_threads


@pytest.fixture(autouse=True)
def two_threads():
    use_threads(2)
    yield
    use_threads(1)


@pytest.mark.parametrize("caller_fails", [True, False])
def test_an_error_stops_the_other_threads_and_leaves_none_at_work(caller_fails):
    both, begun, ended = Barrier(2, timeout=60), [], []

    def work(item):
        begun.append(item)
        if item < 2:
            both.wait()
        if (current_thread() is main_thread()) == caller_fails:
            raise ValueError(item)
        time.sleep(0.05)
        ended.append(item)

    with pytest.raises(ValueError, match=r"^[01]$"):
        in_parallel(work, range(100))
    assert len(ended) == len(begun) - 1 < 99
    # Both threads are free again, or neither would pass the barrier.
    assert sorted(in_parallel(lambda _: both.wait(), range(2))) == [0, 1]


def test_the_error_is_that_of_the_earliest_item():
    has_failed = Event()

    def work(item):
        if item == 0:
            has_failed.wait(60)
        has_failed.set()
        raise ValueError(item)

    with pytest.raises(ValueError, match=r"^0$"):
        in_parallel(work, range(2))


def test_a_task_divides_its_sums_only_among_the_threads_that_others_leave():
    both, alone = Barrier(2, timeout=60), []

    def task(_):
        both.wait()
        beside = len(shares(100))
        both.wait()
        for _ in range(60_000 if current_thread() is main_thread() else 0):
            if len(shares(100)) == 2:
                alone.append(True)
                break
            time.sleep(0.001)
        return beside

    assert in_parallel(task, range(2)) == [1, 1]
    assert alone
