"""Seeds, and independent tasks spread over threads or whatever joblib is configured to use."""

import itertools
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from contextvars import Context, ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np

from graphage import progress
from graphage.errors import require_count

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_AT_ONCE = 32_768  # rows, whose few numbers each then stay in the processor's cache

# How many threads the running task may use, or 0 outside any task.
_threads_of_task: ContextVar[int] = ContextVar("threads_of_task", default=0)


def generator(seed: int) -> np.random.Generator:
    """Turn a user's seed into a generator. Give each task its own, from ``.spawn(n)``."""
    return np.random.default_rng(require_count("seed", seed, minimum=0))


class _Call:
    """One call of ``run_each``. Its tasks' jobs report here, and so stop once it is abandoned."""

    abandoned = False

    def __call__(self, description: str, share: float) -> None:
        if self.abandoned:
            raise CancelledError


@dataclass(frozen=True, slots=True)
class _Task:
    """A task with its data. Slots keep joblib from scattering the data over Dask's workers, where
    it would die with one of them; held by the scheduler, the task can be run again elsewhere.
    """

    function: Callable[[Any], Any]
    item: Any
    call: _Call


def _run_task(task: _Task) -> Any:
    token = _threads_of_task.set(1)
    try:
        with progress.reporting(task.call):
            return task.function(task.item)
    finally:
        _threads_of_task.reset(token)


def _spread(function: Callable[[_Item], _Result], items: list[_Item]) -> Iterator[_Result]:
    import joblib

    backend, n_jobs = joblib.parallel.get_active_backend()
    # The multiprocessing backend forks, and cannot hand over results as they come.
    instead = None if backend.supports_return_generator else "threading"
    run = joblib.Parallel(n_jobs or -1, instead, prefer="threads", return_as="generator")
    call = _Call()
    try:
        yield from run(joblib.delayed(_run_task)(_Task(function, item, call)) for item in items)
    finally:
        call.abandoned = True


def run_each(
    function: Callable[[_Item], _Result],
    items: Iterable[_Item],
    *,
    description: str | None = None,
    quick: bool = False,
) -> list[_Result]:
    """Apply ``function`` to each item on every core, and return the results in order.

    A task may run on another machine, so it must return whatever it changes. A ``description``
    reports progress. ``quick`` tasks, which together take less than joblib's 10 ms of overhead,
    run in the calling thread, and so do tasks started by other tasks.
    """
    tasks = list(items)
    in_place = quick or len(tasks) < 2 or _threads_of_task.get()
    finished: list[_Result] = []
    with progress.job(description) if description else nullcontext(lambda _: None) as update:
        for result in map(function, tasks) if in_place else _spread(function, tasks):
            finished.append(result)
            update(len(finished) / len(tasks))
    return finished


def on_threads(
    function: Callable[[_Item], _Result], items: Iterable[_Item], *, quick: bool = False
) -> list[_Result]:
    """Like ``run_each``, for tasks of a millisecond or so over arrays that they share.

    They stay in this process, where starting one takes microseconds and copies nothing. The
    caller works too, and idle threads join it, so these tasks may start others.
    """
    tasks = list(items)
    n_threads = 1 if quick or len(tasks) < 2 else _threads_of_task.get() or _n_threads()
    if n_threads == 1:
        return list(map(function, tasks))
    turns, results, failed = itertools.count(), dict[int, _Result](), threading.Event()

    def work() -> None:
        _threads_of_task.set(n_threads)
        try:
            while (index := next(turns)) < len(tasks) and not failed.is_set():
                results[index] = function(tasks[index])
        except BaseException:
            failed.set()
            raise

    pool = _helpers(n_threads - 1)
    helpers = [pool.submit(Context().run, work) for _ in range(min(n_threads, len(tasks)) - 1)]
    try:
        Context().run(work)
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        for helper in started:
            helper.result()
    return [results[index] for index in range(len(tasks))]


def side_by_side(
    one: Callable[[], _Item], other: Callable[[], _Result], *, quick: bool = False
) -> tuple[_Item, _Result]:
    """Make two independent calls ``on_threads``."""
    calls: list[Callable[[], Any]] = [one, other]
    first, second = on_threads(lambda call: call(), calls, quick=quick)
    return first, second


def over_slices(
    function: Callable[[slice], _Result], count: int, size: int = _AT_ONCE, *, quick: bool = False
) -> list[_Result]:
    """Cut ``count`` rows into even slices of up to ``size``, and take those ``on_threads``."""
    n_parts = -(-count // size)
    parts = (slice(count * i // n_parts, count * (i + 1) // n_parts) for i in range(n_parts))
    return on_threads(function, parts, quick=quick)


def _n_threads() -> int:
    import joblib

    n_jobs = joblib.parallel.get_active_backend()[1] or -1
    return n_jobs if n_jobs > 0 else max(_n_cores() + 1 + n_jobs, 1)


@cache
def _helpers(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, "graphage")


if sys.platform != "win32":  # a forked child has none of the threads
    os.register_at_fork(after_in_child=_helpers.cache_clear)


@cache
def _n_cores() -> int:
    import joblib

    return int(joblib.cpu_count())


def one_blas_thread() -> AbstractContextManager[object]:
    """Keep each matrix product on one thread, so that rounding does not depend on the cores.

    On a busy machine, BLAS's threads also wait for each other, which can take ten times as long.
    """
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    """Finding the libraries takes a millisecond. SciPy brings its own, so it is loaded first."""
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
