"""Time the default dating, with its intervals, on the corpus of real networks.

Each network is cut as it is for scoring. The table gives medians by size, beside networkx going
from the same array to its onion layers and, with --earlier, beside another version of graphage.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import harness
import numpy as np
import polars as pl
from graphs import onion_layers
from harness import best_time, command, print_table, seconds

import graphage

sys.path.insert(0, str(Path(__file__).parents[1] / "training"))
import corpus

SIZES = {
    "Under 10,000": range(10_000),
    "10,000 to 50,000": range(10_000, 50_000),
    "50,000 to 120,000": range(50_000, 10**9),
}


def with_intervals(edges, times=None):
    return graphage.date(edges, times=times).edges


def a_tenth(times):
    return np.where(np.random.default_rng(0).random(len(times)) < 0.1, times, np.nan)


def timed(call):
    return best_time(call, patience=0.2)[0]


def times_of(networks, *, dated):
    """Seconds for each network. Compiling is left out, by repeating any first call that did it."""
    found = {}
    for name, (edges, times, _) in networks.items():
        call = partial(with_intervals, edges, a_tenth(times) if dated else None)
        kernels, found[name] = harness.n_kernels(), timed(call)
        if harness.n_kernels() > kernels:
            found[name] = timed(call)
    return found


def times_of_earlier(source, options):
    line = [sys.executable, __file__, "--data", options.data, "--small-as-json"]
    line += ["--edges", *map(str, options.edges)]
    line += ["--processor-time"] * options.processor_time
    environment = os.environ | {"PYTHONPATH": str(source)}
    return json.loads(subprocess.run(line, env=environment, capture_output=True, check=True).stdout)


def time_of_command(edges):
    with tempfile.TemporaryDirectory() as folder:
        pl.DataFrame(edges, ["source", "target"]).write_csv(f"{folder}/network.csv")
        run = command("date", f"{folder}/network.csv", "-o", f"{folder}/ranks.csv")
        return min(timed(run), timed(run))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default=Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("--earlier", type=Path, help="the src folder of another version")
    parser.add_argument("--edges", nargs=2, type=int, default=[0, 10**9], help="fewest and most")
    parser.add_argument("--each", action="store_true", help="also print each network's times")
    parser.add_argument("--small-as-json", action="store_true", help=argparse.SUPPRESS)
    options = harness.parse(parser)
    networks = {
        name: corpus.as_scored(corpus.read_events(entry), np.random.default_rng(0))
        for name, entry in corpus.read_index(options.data).items()
    }
    fewest, most = options.edges
    by_size = sorted(networks.items(), key=lambda item: len(item[1].ends))
    networks = {name: events for name, events in by_size if fewest <= len(events.ends) <= most}
    groups = {
        title: [name for name, events in networks.items() if len(events.ends) in sizes]
        for title, sizes in SIZES.items()
    }
    if options.small_as_json:
        small = {name: networks[name] for name in groups["Under 10,000"]}
        print(json.dumps(times_of(small, dated=False)))
        return
    ours, dated = times_of(networks, dated=False), times_of(networks, dated=True)
    peer = {name: timed(partial(onion_layers, events.ends)) for name, events in networks.items()}
    earlier = times_of_earlier(options.earlier, options) if options.earlier else {}

    def ratio(theirs, own, names):
        ratios = [theirs[name] / own[name] for name in names if name in theirs]
        return f"{np.median(ratios):.2g}" if ratios else ""

    def row(title, names):
        return [
            title,
            seconds(np.median([ours[name] for name in names])),
            ratio(peer, ours, names),
            ratio(earlier, ours, names),
            seconds(np.median([dated[name] for name in names])),
            ratio(peer, dated, names),
        ]

    heads = ["Edges (networks)", "No dates", "Ratio", "Ratio to earlier", "A tenth dated", "Ratio"]
    if options.each:
        print_table(heads, (row(f"{name} ({len(networks[name].ends):,})", [name]) for name in ours))
    rows = (
        [
            *row(f"{title} ({len(names)})", names),
            seconds(time_of_command(networks[names[len(names) // 2]].ends)),
        ]
        for title, names in groups.items()
        if names
    )
    print_table([*heads, "Command, no dates"], rows)


if __name__ == "__main__":
    main()
