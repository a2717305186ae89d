import threading

import joblib
import pytest

from graphage import parallel
from graphage.lazy import cached_property


def test_nested_tasks_keep_their_order_and_stay_within_the_threads_allowed():
    threads = set()

    def inner(item):
        threads.add(threading.get_ident())
        return item

    def outer(count):
        return parallel.on_threads(inner, range(count))

    with joblib.parallel_config(n_jobs=3):
        assert parallel.on_threads(outer, range(60)) == [list(range(n)) for n in range(60)]
    assert len(threads) <= 3


def test_idle_threads_join_a_nested_call():
    meeting = threading.Barrier(4, timeout=20)

    def outer(_):
        return parallel.on_threads(lambda _: meeting.wait(), range(2))

    with joblib.parallel_config(n_jobs=4):
        arrivals = parallel.on_threads(outer, range(2))
    assert sorted(arrivals[0] + arrivals[1]) == [0, 1, 2, 3]


@pytest.mark.parametrize("failing", [0, 1, 99])
def test_a_failure_on_any_thread_reaches_the_caller(failing):
    with joblib.parallel_config(n_jobs=4), pytest.raises(ZeroDivisionError):
        parallel.on_threads(lambda item: 1 / (item - failing), range(100))


@pytest.mark.parametrize("count", [0, 1, 10, 11, 95])
def test_slices_cover_every_row_once(count):
    parts = parallel.over_slices(lambda part: list(range(count))[part], count, 10)
    assert [row for part in parts for row in part] == list(range(count))
    assert all(min(count, 5) <= len(part) <= 10 for part in parts)


def test_two_objects_can_compute_a_cached_attribute_at_once():
    meeting = threading.Barrier(2, timeout=20)

    class Slow:
        @cached_property
        def arrival(self):
            return meeting.wait()

    both = [Slow(), Slow()]
    with joblib.parallel_config(n_jobs=2):
        arrivals = parallel.on_threads(lambda each: each.arrival, both)
    assert sorted(arrivals) == [0, 1]
    assert [each.arrival for each in both] == arrivals
