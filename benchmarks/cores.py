"""How many cores would one dating keep busy? Worked out from its tasks' times, on any machine.

Every task is run alone and timed. Each batch is then dealt out to the cores in order, and the time
between batches stays on one. Waits for memory and for Python's lock are not counted.
"""

import argparse
import heapq
import time
from functools import partial

import numpy as np
from graphs import SHAPES, shuffled
from harness import print_table, seconds
from scaling import with_intervals

from graphage import parallel

CORES = (2, 16)


class Recorder:
    """Stands in for both ways of spreading tasks, and adds up what more cores would save."""

    def __init__(self):
        self.saved, self.n_tasks, self.in_tasks = np.zeros(len(CORES)), 0, 0.0
        self._open = []

    def spread(self, way, function, items, *, quick=False, **_):
        tasks = list(items)
        # Only tasks on threads may start others, and only on threads.
        may_start = not self._open or {way, *self._open} == {"threads"}
        if quick or len(tasks) < 2 or not may_start:
            return list(map(function, tasks))
        results, times, spans, saved_before = [], [], [], self.saved
        self._open.append(way)
        for item in tasks:
            self.saved, started = np.zeros(len(CORES)), time.process_time()
            results.append(function(item))
            times.append(time.process_time() - started)
            spans.append(times[-1] - self.saved)
        self._open.pop()
        work = sum(times)
        taken = map(dealt_out, np.transpose(spans), CORES)
        self.saved = saved_before + work - np.maximum(list(taken), work / np.array(CORES))
        self.n_tasks += len(tasks)
        self.in_tasks += 0 if self._open else work
        return results


def dealt_out(times, n_cores):
    free_at = [0.0] * n_cores
    for each in times:
        heapq.heapreplace(free_at, free_at[0] + each)
    return max(free_at)


def row(shape, n_edges):
    edges, _ = shuffled(SHAPES[shape](n_edges, 0), 0)
    with_intervals(SHAPES[shape](150_000, 0))
    recorder = Recorder()
    parallel.run_each = partial(recorder.spread, "joblib")
    parallel.on_threads = partial(recorder.spread, "threads")
    started = time.process_time()
    method, _ = with_intervals(edges)
    whole = time.process_time() - started
    return [
        f"{shape} ({method})",
        seconds(whole),
        f"{recorder.in_tasks / whole:.0%}",
        f"{recorder.n_tasks:,}",
        *(f"{whole / (whole - saved):.1f}" for saved in recorder.saved),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=1_000_000)
    parser.add_argument(
        "--shapes", nargs="+", default=["cycles", "cycles, gamma 1", "tree", "triangles"]
    )
    options = parser.parse_args()
    heads = ["Network", "Processor time", "In tasks", "Tasks", *(f"Gain on {n}" for n in CORES)]
    print_table(heads, (row(shape, options.edges) for shape in options.shapes))
