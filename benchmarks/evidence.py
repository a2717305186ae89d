"""Dating a network that no model fits, with each kind of evidence, by library and command."""

import tempfile
from functools import partial

import numpy as np
import polars as pl
from graphs import SHAPES, onion_layers, shuffled
from harness import Case, command

import graphage


def cases(n_edges, seed):
    edges, times = shuffled(SHAPES["triangles"](n_edges, seed), seed)
    rng, share = np.random.default_rng(seed), times / n_edges
    chance, weights = rng.random(n_edges), 1 + rng.poisson(3 * (1 - share))
    born = np.full(edges.max() + 1, np.inf)
    np.minimum.at(born, edges, share[:, None])
    nodes = pl.DataFrame({"node": np.arange(len(born)), "time": born, "group": born // 0.2})
    sibling = pl.DataFrame(SHAPES["triangles"](5000, seed + 1), ["source", "target"])
    sibling = sibling.with_row_index("time")
    root, peer = edges[times.argmin(), 0], ("networkx onion_layers", partial(onion_layers, edges))

    def where(is_dated):
        return np.where(is_dated, share, np.nan)

    for name, options in {
        "the root": {"root": root},
        "weights": {"weights": weights},
        "ten dates": {"times": where(chance <= np.sort(chance)[9])},
        "a tenth dated": {"times": where(chance < 0.1)},
        "the last fifth dated": {"times": where(share > 0.8)},
        "ranges": {"times": np.column_stack([share - 0.3 * chance, share + 0.3 * (1 - chance)])},
        "dates of nodes": {"node_times": nodes.select("node", "time").gather_every(3)},
        "attributes and dates": {"times": where(chance < 0.01), "node_data": nodes.drop("time")},
        "a similar network": {"like": sibling},
    }.items():
        yield Case(f"date with {name}", partial(graphage.date, edges, **options), *peer)
    snapshots = {year: edges[share < year / 3] for year in (1, 2, 3)}
    yield Case("date three snapshots", lambda: graphage.date(graphage.from_snapshots(snapshots)))
    yield Case("date, then suggest(10)", lambda: graphage.date(edges).suggest(10), *peer)
    yield Case("evaluate with 1% known", partial(graphage.evaluate, edges, times=times, known=0.01))
    table = pl.DataFrame(edges, ["source", "target"])
    with tempfile.TemporaryDirectory() as folder:

        def saved(name, frame):
            frame.write_csv(path := f"{folder}/{name}.csv")
            return path

        counted = saved("counted", table.with_columns(count=weights))
        dated = saved("dated", table.with_columns(time=where(chance < 0.1)).fill_nan(None))
        timed = saved("timed", table.with_columns(time=times))
        copies = [
            word
            for year in snapshots
            for word in ("--snapshot", year, saved(year, table.filter(share < year / 3)))
        ]
        for name, words in {
            "date, weights and --suggest": ("date", counted, "--suggest", 10),
            "date, a tenth dated": ("date", dated),
            "date --snapshot": ("date", *copies),
            "fit --model general": ("fit", timed, "--model", "general"),
            "fit --forecast": ("fit", timed, "--model", "general", "--forecast", n_edges // 10),
        }.items():
            yield Case(f"graphage {name}", command(*words))
