"""Seeds, and independent tasks spread over threads or whatever joblib is configured to use."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from contextvars import ContextVar
from typing import TypeVar

import numpy as np

from graphage import progress
from graphage.errors import require_count

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_inside_task: ContextVar[bool] = ContextVar("inside_task", default=False)


def generator(seed: int) -> np.random.Generator:
    """Turn a user's seed into a generator. Give each task its own, from ``.spawn(n)``."""
    return np.random.default_rng(require_count("seed", seed, minimum=0))


def _run_task(function: Callable[[_Item], _Result], item: _Item) -> _Result:
    token = _inside_task.set(True)
    try:
        with progress.reporting(None):
            return function(item)
    finally:
        _inside_task.reset(token)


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
    results: Iterable[_Result]
    if quick or len(tasks) < 2 or _inside_task.get():
        results = map(function, tasks)
    else:
        import joblib

        _, n_jobs = joblib.parallel.get_active_backend()
        results = joblib.Parallel(n_jobs=n_jobs or -1, prefer="threads", return_as="generator")(
            joblib.delayed(_run_task)(function, task) for task in tasks
        )
    finished: list[_Result] = []
    with progress.job(description) if description else nullcontext(lambda _: None) as update:
        for result in results:
            finished.append(result)
            update(len(finished) / len(tasks))
    return finished
