"""How many cores would one dating keep busy? Worked out from its tasks' times, on any machine.

Every task is run alone and timed. Each batch is then dealt out to the cores in order, and the time
between batches stays on one. Waits for memory and for Python's lock are not counted.
"""

import argparse
import heapq
import time

from graphs import SHAPES, shuffled
from harness import print_table, seconds

import graphage
from graphage import parallel

CORES = (2, 16)


class Recorder:
    """Stands in for both ways of spreading tasks, and keeps each batch's processor times."""

    def __init__(self):
        self.batches, self._is_inside = [], False

    def __call__(self, function, items, *, quick=False, **_):
        if quick or self._is_inside:
            return list(map(function, items))
        results, times, self._is_inside = [], [], True
        for item in items:
            started = time.process_time()
            results.append(function(item))
            times.append(time.process_time() - started)
        self._is_inside = False
        self.batches.append(times)
        return results

    def time_on(self, n_cores):
        total = 0.0
        for times in self.batches:
            free_at = [0.0] * n_cores
            for each in times:
                heapq.heapreplace(free_at, free_at[0] + each)
            total += max(free_at)
        return total


def row(shape, n_edges):
    edges, _ = shuffled(SHAPES[shape](n_edges, 0), 0)
    graphage.date(SHAPES[shape](20_000, 0))
    recorder = parallel.run_each = parallel.on_threads = Recorder()
    started = time.process_time()
    history = graphage.date(edges)
    whole = time.process_time() - started
    alone = whole - recorder.time_on(1)
    return [
        f"{shape} ({history.method})",
        seconds(whole),
        f"{1 - alone / whole:.0%}",
        str(sum(map(len, recorder.batches))),
        *(f"{whole / (alone + recorder.time_on(count)):.1f}" for count in CORES),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=1_000_000)
    parser.add_argument("--shapes", nargs="+", default=["cycles", "tree", "triangles"])
    options = parser.parse_args()
    heads = ["Network", "Processor time", "In tasks", "Tasks", *(f"Gain on {n}" for n in CORES)]
    print_table(heads, (row(shape, options.edges) for shape in options.shapes))
