"""Time every public call and command beside its peer, and print a Markdown table.

Memory is the peak that a call adds to this process, or the whole of a command's (Linux only).
"""

import argparse
import re
import secrets
from importlib import import_module
from pathlib import Path

import harness
from harness import best_time, peak_memory, print_table, seconds

HELPERS = {"cores", "first_run", "graphs", "harness", "real_networks", "run", "scaling"}
TOPICS = sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - HELPERS)


def row(case, n_edges, peer_times):
    kernels = -1
    while kernels < (kernels := harness.n_kernels()):  # again, if the call had to load any
        with peak_memory() as memory:
            ours, result = best_time(case.ours, patience=1.0)
    if hasattr(result, "peak_megabytes"):  # a command, whose first run may have compiled
        ours, result = best_time(case.ours, patience=1.0)
    peer = ratio = ""
    if case.peer is not None and n_edges < 10_000_000:
        if case.peer not in peer_times:
            peer_times.clear()
            peer_times[case.peer] = best_time(case.peer, patience=1.0)[0]
        peer = f"{case.peer_name}, {seconds(peer_times[case.peer])}"
        ratio = f"{peer_times[case.peer] / ours:.3g}"
    peak = getattr(result, "peak_megabytes", memory.megabytes)
    accuracy = case.accuracy(result) if case.accuracy else ""
    return case.name, f"{n_edges:,}", seconds(ours), f"{peak:,.0f} MB", peer, ratio, accuracy


def rows(options):
    for topic in options.topics:
        for n_edges in options.sizes:
            peer_times = {}
            for case in import_module(topic).cases(n_edges, options.seed):
                if re.search(options.only, case.name):
                    yield row(case, n_edges, peer_times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topics", nargs="+", choices=TOPICS, default=TOPICS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 100_000, 1_000_000])
    parser.add_argument("--only", default="", help="a pattern that the names of cases must match")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: fresh")
    options = harness.parse(parser)
    print(f"Seed {options.seed}\n")
    heads = ["Call", "Edges", "Time", "Memory", "Peer", "Ratio", "Accuracy"]
    print_table(heads, rows(options))


if __name__ == "__main__":
    main()
