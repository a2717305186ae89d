"""Scores of ``graphage.date`` on one real network, for each kind of evidence.

Only the public interface is used, so that the same draws can be put to an earlier version. With
that one installed, this writes what real_networks.py takes as ``--earlier``:

    python verification/real_scores.py DATA_FOLDER SCORES.json SEED
"""

import json
import sys
import zlib
from contextlib import nullcontext
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

import graphage
from graphage.structure.ranks import correlation

sys.path.append(str(Path(__file__).parent.parent / "training"))
import corpus

TASKS = ("nothing", "root", "counts", "ten", "suggested", "1%", "10%", "nodes", "direction")
# How many draws of the evidence a small network gets, and a large one.
DRAWS = {"root": (4, 2), "ten": (4, 2), "1%": (4, 2), "10%": (2, 1), "nodes": (3, 1)}
_SMALL = 10_000  # edges


def tasks(name, entry, events):
    """The kinds of evidence that can be tried on a network."""
    yield from ("nothing", "root", "ten", "1%", "10%", "suggested")
    if events.first_contacts().largest_component().counts.mean() > 1.15:
        yield "counts"
    if entry["family"] == "protein_ages" or entry["family"] == "aps" or "coauth" in name:
        yield "nodes"
    if entry["directed"]:
        yield "direction"


def measure_all(index, seed, kept, context=nullcontext, leave=()):
    """The draws of each network and task, except those that the file ``kept`` holds already."""
    found = json.loads(kept.read_text()) if kept and kept.exists() else {}
    for name, entry in index.items():
        events, done = corpus.read_events(entry), found.setdefault(name, {})
        with context(entry):
            for task in tasks(name, entry, events):
                if task not in done and task not in leave:
                    done[task] = measure(name, events, task, seed)
        if kept:
            kept.write_text(json.dumps(found))
    return found


def measure(name, events, task, seed):
    """One dictionary of figures for each draw."""
    rng = np.random.default_rng([seed, zlib.crc32(f"{name} {task}".encode())])
    events = corpus.as_scored(events, rng, directed=task == "direction")
    count = DRAWS.get(task, (1, 1))[len(events.ends) > _SMALL]
    return [(_nodes if task == "nodes" else _edges)(events, task, rng) for _ in range(count)]


def network(events, **known):
    return graphage.Network(events.ends, np.arange(events.ends.max() + 1), **known)


def scores(history, times, hidden=slice(None)):
    """The correlation on the hidden edges, how often intervals overlap their dates, the promise."""
    first, last = (rankdata(times, method)[hidden] - 1 for method in ("min", "max"))
    found = {"score": correlation(history.rank[hidden], first + last), "method": history.method}
    if history.rank_low is not None:
        low, high = history.rank_low[hidden], history.rank_high[hidden]
        found["coverage"] = float(np.mean((low <= last) & (high >= first)))
    found["range"] = getattr(history, "correlation_range", None)
    return found | {"expected": history.expected_correlation}


def _edges(events, task, rng):
    n_edges = len(events.ends)
    count = {"ten": 10, "1%": max(n_edges // 100, 3), "10%": max(n_edges // 10, 3)}.get(task, 0)
    dated, known = rng.permutation(n_edges)[:count], {}
    if task == "suggested":
        dated = graphage.date(network(events)).suggest(10)
    elif task == "root":
        known["roots"] = [events.oldest_node(rng)]
    elif task == "counts":
        known["weights"] = events.counts
    hidden = ~np.isin(np.arange(n_edges), dated)
    if len(dated):
        known["times"] = np.where(hidden, np.nan, events.times)
    history = graphage.date(network(events, directed=task == "direction", **known))
    found = scores(history, events.times, hidden)
    if task == "counts":
        found["rule"] = correlation(-np.log(events.counts), rankdata(events.times))
    return found


def _nodes(events, task, rng):
    """Date 30% of the nodes and score the rest, beside the mean of their dated neighbours."""
    born = np.full(events.ends.max() + 1, np.inf)
    np.minimum.at(born, events.ends.ravel(), np.repeat(events.times, 2))
    is_dated, truth = rng.random(len(born)) < 0.3, rankdata(born)
    history = graphage.date(network(events, node_times=np.where(is_dated, born, np.nan)))
    node, other = events.ends.ravel(), events.ends[:, ::-1].ravel()
    total, count = (np.bincount(node, (is_dated * each)[other]) for each in (truth, 1))
    around = np.where(count > 0, total / np.maximum(count, 1), truth[is_dated].mean())
    return {
        "score": correlation(history.node_ranks.mean[~is_dated], truth[~is_dated]),
        "rule": correlation(around[~is_dated], truth[~is_dated]),
    }


if __name__ == "__main__":
    folder, output, seed = sys.argv[1:]
    measure_all(corpus.read_index(folder), int(seed), Path(output), leave=("counts", "suggested"))
