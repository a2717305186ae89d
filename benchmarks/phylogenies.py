"""Dating a phylogeny from its tips, beside TreeTime if it is installed, and dating an outbreak."""

import sys
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from harness import Case, command

import graphage

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import dated_trees
from treetime_peer import by_treetime

LARGEST, LARGEST_FOR_PEER = 200_000, 2000  # edges


def cases(n_edges, seed):
    if n_edges > LARGEST:
        return
    rng = np.random.default_rng(seed)
    truth = dated_trees.coalescent(n_edges // 2, rng, window=5.0, size=n_edges / 200, growth=0.5)
    truth = dated_trees.with_clock(truth, rng)
    has_peer = n_edges <= LARGEST_FOR_PEER and find_spec("treetime")
    yield Case(
        "date a phylogeny from its tips",
        partial(graphage.date, truth.network(truth.tip_dates)),
        "TreeTime",
        partial(by_treetime, truth) if has_peer else None,
        accuracy=partial(_covered, truth.time, ~truth.is_tip),
    )
    with tempfile.TemporaryDirectory() as folder:
        tree, dates = Path(folder, "tree.nwk"), Path(folder, "dates.csv")
        tree.write_text(truth.newick())
        rows = (f"n{tip},{truth.time[tip]}" for tip in np.flatnonzero(truth.is_tip))
        dates.write_text("\n".join(["name,date", *rows]))
        yield Case("graphage date, a phylogeny", command("date", tree, "--node-times", dates))
    truth = dated_trees.outbreak(n_edges + 1, rng)
    is_hidden = rng.random(n_edges + 1) < 0.25
    yield Case(
        "date an outbreak with a quarter of its onsets missing",
        partial(graphage.date, truth.network(np.where(is_hidden, np.nan, truth.time))),
        accuracy=partial(_covered, truth.time, is_hidden),
    )


def _covered(truth, is_hidden, history):
    _, low, high = history.node_times
    return f"{np.mean(((low <= truth) & (truth <= high))[is_hidden]):.0%} covered"
