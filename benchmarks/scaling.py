"""Time the default dating, with its intervals, on large simulated graphs.

Up to a million edges it stands beside networkx going from the same array to its onion layers.
Memory is the peak of the whole process, with its libraries and the input (Linux only).
"""

import argparse
from functools import partial

import harness
from graphs import SHAPES, onion_layers, shuffled
from harness import best_time, peak_memory, print_table, seconds

import graphage

LARGEST_FOR_PEER = 1_000_000
USUAL = ["tree", "cycles, gamma 0", "cycles", "cycles, gamma 1"]


def with_intervals(edges):
    history = graphage.date(edges)
    return history.method, history.rank_low.mean()


def rows(options):
    for shape in options.shapes:
        with_intervals(shuffled(SHAPES[shape](150_000, 0), 0)[0])  # compiles or loads the kernels
        before = None
        for n_edges in options.sizes:
            edges = shuffled(SHAPES[shape](n_edges, options.seed), options.seed)[0]
            patience = 2.5 if n_edges <= LARGEST_FOR_PEER else 12
            with peak_memory() as memory:
                ours, (method, _) = best_time(partial(with_intervals, edges), patience=patience)
            ratio = ""
            if options.peer and n_edges <= LARGEST_FOR_PEER:
                ratio = f"{best_time(partial(onion_layers, edges))[0] / ours:.3g}"
            growth, before = f"{ours / before:.3g}" if before else "", ours
            peak = f"{memory.whole_megabytes:,.0f} MB"
            yield f"{shape} ({method})", f"{n_edges:,}", seconds(ours), ratio, growth, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=USUAL)
    parser.add_argument("--sizes", nargs="+", type=int, default=[300_000, 10**6, 10**7])
    parser.add_argument("--peer", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--seed", type=int, default=0)
    heads = ["Network", "Edges", "Time", "Ratio", "Times the row above", "Memory"]
    print_table(heads, rows(harness.parse(parser)))


if __name__ == "__main__":
    main()
