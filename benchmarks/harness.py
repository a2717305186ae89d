"""Timing of a call beside its peer, in one run."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Case:
    """One row of the benchmark: our call, the peer's, and how to score what ours returns."""

    name: str
    ours: Callable[[], Any]
    peer_name: str = ""
    peer: Callable[[], Any] | None = None
    accuracy: Callable[[Any], str] | None = None


def best_time(call: Callable[[], Any], *, patience: float = 2.0) -> tuple[float, Any]:
    """Return the best wall time of up to five calls, stopping after ``patience`` seconds."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < patience:
        result = None
        gc.collect()
        started = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - started)
    return min(times), result
