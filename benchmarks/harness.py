"""Timing of a call beside its peer, in one run."""

import argparse
import ctypes
import gc
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from numba.core.dispatcher import Dispatcher

_settings = SimpleNamespace(clock=time.perf_counter)


@dataclass(frozen=True)
class Case:
    """One row of the benchmark: our call, the peer's, and how to score what ours returns."""

    name: str
    ours: Callable[[], Any]
    peer_name: str = ""
    peer: Callable[[], Any] | None = None
    accuracy: Callable[[Any], str] | None = None


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Read the command line, with the option that every benchmark has."""
    parser.add_argument(
        "--processor-time", action="store_true", help="for a busy machine, in place of wall time"
    )
    options = parser.parse_args()
    if options.processor_time:
        _settings.clock = lambda: time.process_time() + sum(os.times()[2:4])
    return options


def seconds(value: float) -> str:
    return f"{value * 1e3:.3g} ms" if value < 0.1 else f"{value:.3g} s"


def print_table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print Markdown, a row at a time."""
    print("|", " | ".join(heads), "|\n|---|" + "--:|" * (len(heads) - 1))
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
    print()


def n_kernels() -> int:
    """How many kernels this process has compiled or loaded."""
    modules = [module for name, module in sys.modules.items() if name.startswith("graphage")]
    found = (each for module in modules for each in vars(module).values())
    return sum(len(each.signatures) for each in found if isinstance(each, Dispatcher))


def best_time(call: Callable[[], Any], *, patience: float = 2.0) -> tuple[float, Any]:
    """Return the best time of up to five calls, stopping after ``patience`` seconds."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < patience:
        result = None
        gc.collect()
        gc.freeze()  # or a peer that makes many objects would pay for scanning all of ours
        started = _settings.clock()
        result = call()
        times.append(_settings.clock() - started)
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
    memory.whole_megabytes = _megabytes(status.read_text(), "VmHWM")
    memory.megabytes = memory.whole_megabytes - before


def command(*words: object, env: Mapping[str, str] | None = None) -> Callable[[], SimpleNamespace]:
    """A call that runs a graphage command in a new process, and returns its peak memory."""
    program = (
        "import sys; from graphage.cli import main; code = main();"
        "print(open('/proc/self/status').read(), file=sys.stderr); sys.exit(code)"
    )

    def run() -> SimpleNamespace:
        line = [sys.executable, "-c", program, *map(str, words)]
        done = subprocess.run(
            line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=env, check=True
        )
        return SimpleNamespace(peak_megabytes=_megabytes(done.stderr.decode(), "VmHWM"))

    return run
