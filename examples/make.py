"""Write the example networks. All are simulated; no real person or event is in them.

python examples/make.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import graphage


def random_names(prefix: str, count: int, rng: np.random.Generator) -> np.ndarray:
    """Names that say nothing about age."""
    return np.array([f"{prefix}{number + 1:03}" for number in rng.permutation(count)])


def snapshot(rng: np.random.Generator) -> dict[str, pl.DataFrame]:
    """One undirected network with no dates, with a tenth of them, and with all."""
    grown = graphage.simulate(graphage.Attachment(gamma=0.5, b=0.9), edges=1000, seed=1)
    ends = random_names("n", grown.n_nodes, rng)[rng.permuted(grown.edges, axis=1)]
    dates = np.datetime64("2015-01-01") + np.cumsum(rng.integers(1, 7, grown.n_edges))
    table = pl.DataFrame({"source": ends[:, 0], "target": ends[:, 1], "date": dates})
    table = table[rng.permutation(grown.n_edges)]
    kept = pl.Series(rng.permutation(grown.n_edges) < grown.n_edges // 10)
    return {
        "network.csv": table.drop("date"),
        "network_dates.csv": table.with_columns(pl.when(kept).then("date")),
        "network_truth.csv": table,
    }


def outbreak(rng: np.random.Generator) -> dict[str, pl.DataFrame]:
    """Who infected whom among 120 cases, and the day of onset for a third of them."""
    grown = graphage.simulate(graphage.Attachment(gamma=0.3, b=1), edges=119, seed=2)
    names = random_names("case", grown.n_nodes, rng)
    # Nodes are numbered by arrival, so the lower end of each edge is the infector.
    infectors = [None, *names[grown.edges.min(axis=1)].tolist()]
    cases = pl.DataFrame({"case": names, "infector": infectors})
    days = np.round(20 * np.log1p(np.arange(grown.n_nodes) / 2)).astype(int)
    onsets = pl.DataFrame({"case": names, "onset": np.datetime64("2024-03-01") + days})
    known = rng.permutation(grown.n_nodes)[:40]
    return {"outbreak.csv": cases.sort("case"), "outbreak_onsets.csv": onsets[known].sort("case")}


def messages(rng: np.random.Generator) -> dict[str, pl.DataFrame]:
    """6,000 timed messages. From the 3,500th on, fewer of them involve a newcomer."""
    recruiting = graphage.DirectedAttachment(0.25, 0.55, 0.2, delta_in=1, delta_out=2)
    settled = graphage.DirectedAttachment(0.08, 0.8, 0.12, delta_in=1, delta_out=2)
    grown = graphage.simulate(graphage.Piecewise([recruiting, settled], [3500]), edges=6000, seed=3)
    ends = random_names("u", grown.n_nodes, rng)[grown.edges]
    seconds = np.cumsum(1 + rng.exponential(2500, grown.n_edges).astype(int))
    times = np.datetime_as_string(np.datetime64("2023-01-09T08:00:00") + seconds)
    columns = {"sender": ends[:, 0], "recipient": ends[:, 1], "time": times}
    return {"messages.csv": pl.DataFrame(columns)}


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for seed, make in enumerate((snapshot, outbreak, messages)):
        for name, table in make(np.random.default_rng(seed)).items():
            table.write_csv(folder / name)
