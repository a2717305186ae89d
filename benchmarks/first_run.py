"""Time the first `graphage date` on a machine, which compiles its kernels, and the second."""

import argparse
import os
import tempfile
from pathlib import Path

import harness
import polars as pl
from graphs import SHAPES
from harness import best_time, command, print_table, seconds

INPUTS = {"The attachment model fits": "cycles", "No model fits": "triangles"}


def two_runs(edges, source):
    with tempfile.TemporaryDirectory() as folder:
        pl.DataFrame(edges, ["source", "target"]).write_csv(f"{folder}/network.csv")
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        environment |= {"PYTHONPATH": str(source)} if source else {}
        run = command("date", f"{folder}/network.csv", "-o", f"{folder}/ranks.csv", env=environment)
        return [seconds(best_time(run, patience=1e-9)[0]) for _ in range(2)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--earlier", type=Path, help="the src folder of another version")
    parser.add_argument("--edges", type=int, default=5000)
    options = harness.parse(parser)
    sources = [None, options.earlier] if options.earlier else [None]
    heads = ["Network", "First run", "Second", "Earlier version's first", "Its second"]
    rows = (
        [name, *(cell for source in sources for cell in two_runs(edges, source))]
        for name, shape in INPUTS.items()
        for edges in [SHAPES[shape](options.edges, 0)]
    )
    print_table(heads[: 1 + 2 * len(sources)], rows)


if __name__ == "__main__":
    main()
