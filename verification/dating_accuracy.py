"""Does the default reach the ceiling, and are its claims of certainty right?

All graphs are simulated, with rows and labels shuffled, and gamma is estimated. The ceiling is the
score of a long swap chain at the true gamma, corrected for that chain's own noise.

ceiling     at least 98.5% of it at 200, 3,000 and 100,000 edges
intervals   90% intervals cover 88 to 92% from 1,000 edges; the expected correlation is within 0.02
            of the achieved one at 100,000
roots       95% root sets hold the oldest node at least 93% of the time
kernels     for gamma from -10 to 10, the score is within 3 standard errors of onion's or above it
dense       with b from 0.02 to 0.3 and a falling kernel, 90% intervals cover 88 to 92% of edges and
            85 to 95% of nodes, the promise is within 0.02, and gamma's 95% intervals cover 90%
million     at least 98.5% of the ceiling at 1,000,000 and 300,000 edges (only when named)
"""

import argparse
from functools import partial

import numpy as np
from checks import Run

import graphage
from graphage.parallel import run_each
from graphage.posterior.base import first_ranks
from graphage.posterior.swaps.posterior import SwapPosterior
from graphage.structure.graph import Graph

SETTINGS = [(-1, 1), (0, 1), (1, 1), (0, 0.75), (1, 0.75), (0.5, 0.5)]
# gamma, b, edges, graphs
DENSE = [(-3, 0.02, 1000, 60), (-1, 0.02, 1000, 60), (-6, 0.2, 3000, 16), (-3, 0.1, 10_000, 6)]


def shuffled(network):
    """The edges, their true ranks, and the labels of the first edge's ends."""
    rng = np.random.default_rng(network.edges[-50:].ravel())
    truth, label = rng.permutation(network.n_edges), rng.permutation(network.n_nodes)
    return label[rng.permuted(network.edges, axis=1)[truth]], truth, label[:2]


def score(rank, truth):
    return np.corrcoef(rank, truth)[0, 1] if np.ptp(rank) > 1e-6 else 0.0


def coverage(history, truth):
    return np.mean((history.rank_low <= truth) & (truth <= history.rank_high))


def over_graphs(run, measure, gamma, b, size, count):
    networks = run.networks(graphage.Attachment(gamma, b), size, count)
    return np.array(run_each(lambda network: measure(*shuffled(network)), networks)).T


def against_ceiling(gamma, effort, edges, truth, _):
    history = graphage.date(edges, check=False)
    exact = SwapPosterior(Graph.of(edges), gamma, np.random.default_rng(0), effort=effort)
    best = score(exact.edges.mean, truth) / (1 - exact.diagnostics["noise_loss"])
    return score(history.rank, truth), best, history.expected_correlation, coverage(history, truth)


def ceiling(run, plans=None, settings=SETTINGS):
    plans = plans or [(200, 30, 10_000), (3000, 5, 1500), (100_000, 1, 500)]
    for size, count, effort in [(3000, 1, 1000)] if run.quick else plans:
        for gamma, b in settings[-2:] if run.quick else settings:
            measure = partial(against_ceiling, gamma, effort)
            ours, best, expected, covered = over_graphs(run, measure, gamma, b, size, count).mean(1)
            name = f"{size:,} edges, ({gamma}, {b})"
            run.check(f"{name}: {ours:.3f} over {best:.3f}", ours / best, 0.985, np.inf, 0.005)
            if size >= 100_000:
                run.check(f"{name}: expected less achieved", expected - ours, -0.02, 0.02)
                run.check(f"{name}: coverage", covered, 0.88, 0.92)


def million(run):
    settings = [(gamma, 0.75) for gamma in (0, 0.5, 1)]
    ceiling(run, [(300_000, 1, 200), (1_000_000, 1, 200)], settings)


def intervals(run):
    def measure(edges, truth, _):
        return [coverage(graphage.date(edges, check=False), truth)]

    for size, count in [(1000, 2)] if run.quick else [(1000, 16), (10_000, 4)]:
        for gamma, b in SETTINGS:
            covered = over_graphs(run, measure, gamma, b, size, count).mean()
            run.check(f"{size:,} edges, ({gamma}, {b}): coverage", covered, 0.88, 0.92, 0.007)


def roots(run):
    def measure(edges, _, oldest):
        history = graphage.date(edges, check=False)
        return np.isin(oldest, history.root_set(0.95)).mean(), history.method == "exact"

    for size, count in [(1000, 1)] if run.quick else [(1000, 40), (20_000, 15)]:
        found = [over_graphs(run, measure, *setting, size, count) for setting in SETTINGS]
        held, is_exact = np.concatenate(found, axis=1)
        for name, rows in [("exact", is_exact == 1), ("chains", is_exact == 0)]:
            run.check_share(f"{size:,} edges, {name}: root in the 95% set", held[rows], 0.93, 1)


def kernels(run):
    def measure(edges, truth, _):
        history = graphage.date(edges, check=False)
        onion = graphage.date(edges, method="onion").rank
        return score(history.rank, truth), score(onion, truth), coverage(history, truth)

    for size, count in [(3000, 3)] if run.quick else [(200, 6), (20_000, 4)]:
        for gamma in (-3, 1.5) if run.quick else (-10, -5, -2, 1.2, 1.5, 2, 4, 10):
            for b in (1,) if run.quick else (1, 0.75):
                ours, onion, covered = over_graphs(run, measure, gamma, b, size, count)
                name = f"{size:,} edges, ({gamma}, {b})"
                noise = 3 * np.std(ours - onion, ddof=1) / count**0.5 + 1e-9
                run.check(f"{name}: {ours.mean():.3f} less onion", np.mean(ours - onion), -noise, 1)
                if size >= 1000:
                    run.check(f"{name}: coverage", covered.mean(), 0.88, 0.92, 0.005)


def dense(run):
    def measure(edges, truth, _):
        history = graphage.date(edges, check=False)
        first = first_ranks(history.posterior.graph, truth)
        low, high = history.node_ranks.interval
        return (
            coverage(history, truth),
            np.mean((low <= first) & (first <= high)),
            history.expected_correlation - score(history.rank, truth),
            history.gamma,
            history.diagnostics["gamma_standard_error"],
        )

    covered = []
    # With few nodes, all of a graph's errors move together, so it takes more graphs.
    for gamma, b, size, count in DENSE[-1:] if run.quick else DENSE:
        found = over_graphs(run, measure, gamma, b, size, run.count(count, 1))
        (edges, nodes, excess), name = found[:3].mean(axis=1), f"{size:,} edges, ({gamma}, {b})"
        run.check(f"{name}: coverage", edges, 0.88, 0.92, 0.01)
        run.check(f"{name}: coverage of nodes", nodes, 0.85, 0.95, 0.02)
        run.check(f"{name}: expected less achieved", excess, -0.02, 0.02, 0.005)
        covered += list(np.abs(found[3] - gamma) <= 1.96 * found[4])
    run.check_share("dense graphs: gamma covered", covered, 0.9, 1)


def run_parts(description, *functions):
    """Run the parts that are named, or else all but the last."""
    parts = {part.__name__: part for part in functions}
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts)[:-1])
    run = Run(description, parser)
    for name in run.options.only:
        parts[name](run)
    run.finish()


if __name__ == "__main__":
    run_parts(__doc__, ceiling, intervals, roots, kernels, dense, million)
