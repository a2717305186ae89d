"""Does the general model predict the later edges of real networks, and forecast their nodes?

Each network of the data folder's index.json is read as for dating and cut to its first 120,000
edges. Pairs keep their repeats, unless --first-contacts is given. The last tenth is hidden, and
the model is fitted to the rest. It must hold that:

- on nine networks in ten, it predicts the edges that its fit holds back better than either
  model of degree alone;
- on eight in ten, its forecast of each node's edges in the hidden tenth beats repeating the tenth
  before, by the squared error of square roots;
- the forecast's 95% ranges hold nine in ten of the nodes with a gain of 1 or more, on average.

A network that cannot be fitted counts as a loss.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from checks import PROJECT, Run

import graphage

sys.path.append(str(PROJECT / "training"))
import corpus


def touches(network, rows):
    """Count the edges among these rows that touch each node."""
    source, target = network.edges[rows].T
    return np.bincount(np.append(source, target[source != target]), minlength=network.n_nodes)


def cut(entry, most, first_contacts, rng):
    """Read a network, with new labels, shuffled rows and, unless directed, random ends."""
    events, directed = corpus.read_events(entry), entry["directed"]
    if first_contacts:
        events = events.first_contacts(directed)
    edges, times, _ = events.take(slice(most)).disguised(rng, directed)
    return graphage.Network(edges, np.arange(edges.max() + 1), times, directed)


def judge(network, rng):
    """Return the lead in bits, the forecast's error over the baseline's, and its coverage."""
    rows = np.lexsort((rng.random(network.n_edges), network.times))
    window = len(rows) // 10
    today = np.unique(network.edges[rows[:-window]])
    found = graphage.fit(network.reordered(rng.permutation(rows[:-window]), today), "general")
    forecast = found.forecast(window)
    truth = touches(network, rows[-window:])[today]
    repeated = touches(network, rows[-2 * window : -window])[today]
    error, baseline = (
        np.mean((np.sqrt(guess) - np.sqrt(truth)) ** 2)
        for guess in (forecast["gain"].to_numpy(), repeated)
    )
    low, high = forecast["gain_low", "gain_high"].to_numpy().T
    covered = (low <= truth) & (truth <= high)
    busy = forecast["gain"].to_numpy() >= 1
    leads = dict(found.comparison["model", "behind_general"].iter_rows())
    lead = min(leads["attachment"], leads["directed"])
    return found, (lead, error / baseline, covered.mean(), covered[busy].sum(), busy.sum())


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", nargs="?", type=Path, default=PROJECT.parent / "shared" / "data")
    parser.add_argument("--edges", type=int, default=corpus.MOST_PAIRS)
    parser.add_argument("--first-contacts", action="store_true", help="drop the repeats of pairs")
    run = Run(__doc__, parser)
    index = corpus.read_index(run.options.data)
    print(f"{'network':28}{'lead':>6}{'error':>7}{'cover':>7}{'busy':>10}  mechanisms")
    results = []
    for name in list(index)[:: run.count(1, 18)]:
        rng = run.generator(name)
        network = cut(
            index[name], run.count(run.options.edges, 1000), run.options.first_contacts, rng
        )
        try:
            found, scores = judge(network, rng)
        except graphage.InputError as reason:
            print(f"{name:28}{reason}")
            results.append([np.nan] * 5)
            continue
        results.append(scores)
        figures = "{:6.2f}{:7.2f}{:7.2f}{:5}/{:<4}".format(*scores)
        print(f"{name:28}{figures}  {', '.join(found.mechanisms)}", flush=True)
    lead, error, coverage, busy_covered, busy = np.transpose(results)
    run.check_share("later edges predicted better than by either model", lead > 0, 0.9, 1)
    run.check_share("forecast beats repeating the last window", error < 1, 0.8, 1)
    held = (busy_covered / np.maximum(busy, 1))[busy > 0]
    run.check("95% ranges hold, of nodes with a gain of 1 or more", held.mean(), 0.9, 1, noise=0.05)
    run.report(
        f"Median lead {np.nanmedian(lead):.2f} bits; median error {np.nanmedian(error):.2f}."
    )
    run.report(
        f"95% ranges hold {np.nanmean(coverage):.0%} of all nodes on average. Of those with a gain "
        f"of 1 or more they hold under 80% on {np.sum(held < 0.8)} networks, at worst "
        f"{held.min():.0%}."
    )
    run.finish()


if __name__ == "__main__":
    main()
