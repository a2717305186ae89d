"""Dating without known dates."""

import tempfile
from functools import partial

import polars as pl
from graphs import SHAPES, correlation, onion_layers, shuffled
from harness import Case, command

import graphage

SLOW_FOR_PEER = ("giant hub", "gamma 3", "star", "path")  # half a minute or far more at a million


def cases(n_edges, seed):
    for shape, make in SHAPES.items():
        edges, truth = shuffled(make(n_edges, seed), seed)
        peer = "networkx onion_layers", partial(onion_layers, edges)
        if n_edges > 10_000 and shape in SLOW_FOR_PEER:
            peer = "", None
        score = partial(correlation, truth) if shape not in ("path", "small components") else None
        yield Case(f"date, {shape}", partial(graphage.date, edges), *peer, score)
        for method in {"tree": ["exact"], "cycles": ["onion", "degree"]}.get(shape, []):
            bare = partial(graphage.date, edges, method=method, gamma=1, check=False)
            yield Case(f"date {method}, {shape}", bare, *peer, score)
        if shape == "cycles":
            yield from _questions(edges)
            yield from _commands(edges, n_edges)


def _questions(edges):
    for name, ask in {
        "edges": lambda history: history.edges,
        "nodes": lambda history: history.nodes,
        "sample(10)": lambda history: history.sample(10),
        "snapshot": lambda history: history.snapshot(0.5),
        "probability_before": lambda history: history.probability_before(0, 1),
    }.items():
        yield Case(f"date, then .{name}", lambda ask=ask: ask(graphage.date(edges, check=False)))


def _commands(edges, n_edges):
    with tempfile.TemporaryDirectory() as folder:
        network, grown, ranks = (f"{folder}/{name}.csv" for name in ("network", "grown", "ranks"))
        pl.DataFrame(edges, ["source", "target"]).write_csv(network)
        yield Case("graphage date, CSV to CSV", command("date", network, "-o", ranks))
        yield Case("graphage simulate", command("simulate", "--edges", n_edges, "-o", grown))
        yield Case("graphage fit", command("fit", network))
        yield Case("graphage evaluate", command("evaluate", grown))
