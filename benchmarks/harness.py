"""Timing of a call beside its peer, in one run."""

import ctypes
import gc
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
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


def _megabytes(status: str, field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", status)[-1]) / 1024


@contextmanager
def peak_memory() -> Iterator[SimpleNamespace]:
    """Measure how far this process's memory rises inside the block."""
    status, memory = Path("/proc/self/status"), SimpleNamespace()
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or memory freed earlier would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _megabytes(status.read_text(), "VmRSS")
    yield memory
    memory.megabytes = _megabytes(status.read_text(), "VmHWM") - before


def command(*words: object) -> Callable[[], SimpleNamespace]:
    """A call that runs a graphage command in a new process, and returns its peak memory."""
    program = (
        "import sys; from graphage.cli import main; code = main();"
        "print(open('/proc/self/status').read(), file=sys.stderr); sys.exit(code)"
    )

    def run() -> SimpleNamespace:
        line = [sys.executable, "-c", program, *map(str, words)]
        done = subprocess.run(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
        return SimpleNamespace(peak_megabytes=_megabytes(done.stderr.decode(), "VmHWM"))

    return run
