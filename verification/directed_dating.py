"""Does dating under the directed model reach the ceiling, and are its claims of certainty right?

Rows and labels are shuffled, and the default estimates every parameter. The ceiling is the score
of a long swap chain at the true parameters, corrected for that chain's own noise.

accepted    auto takes the directed model for 97% of its graphs, and for few undirected ones
ceiling     98.5% of it at 200, 3,000 and 100,000 edges; a better score than without direction;
            coverage of 88 to 92%; at 100,000 edges a promise within 0.02
roots       95% root sets hold the oldest node at least 93% of the time
million     the same as ceiling at 1,000,000 edges (only when named)
"""

from functools import partial

import numpy as np
from dating_accuracy import coverage, run_parts, score
from scipy.stats import sem

import graphage
from graphage import Attachment, DirectedAttachment
from graphage.parallel import run_each
from graphage.posterior.steps import Steps
from graphage.posterior.swaps.posterior import SwapPosterior
from graphage.structure.graph import Graph

# alpha, beta, gamma, delta_in, delta_out, xi, rho
SETTINGS = [
    (0.3, 0.4, 0.3, 1, 1),
    (0.1, 0.8, 0.1, 2, 1),
    (0.5, 0.5, 0, 1, 5),
    (0.45, 0.1, 0.45, 10, 0.3),
    (0.2, 0.4, 0.2, 1, 2, 0.1, 0.1),
    (0.1, 0.5, 0.1, 1, 1, 0.3, 0),
]


def shuffled(network):
    """The edges, their true ranks, and the label of the first node."""
    rng = np.random.default_rng(network.edges[-50:].ravel())
    truth, label = rng.permutation(network.n_edges), rng.permutation(network.n_nodes)
    return label[network.edges[truth]], truth, label[0]


def over_graphs(run, measure, model, size, count):
    networks = run.networks(model, size, count)
    return np.array(run_each(lambda network: measure(*shuffled(network)), networks)).T


def accepted(run):
    def is_taken(edges, *_):
        return graphage.date(edges, directed=True).method == "directed"

    def is_taken_in_error(edges, *_):
        return is_taken(np.random.default_rng(0).permuted(edges, axis=1))

    for size, count in [(1000, 1)] if run.quick else [(200, 30), (3000, 12), (30_000, 6)]:
        models = (DirectedAttachment(*setting) for setting in SETTINGS)
        taken = [over_graphs(run, is_taken, model, size, count) for model in models]
        run.check_share(f"{size:,} edges: taken", np.concatenate(taken), 0.97, 1)
        taken = over_graphs(run, is_taken_in_error, Attachment(1, 0.75), size, count)
        run.check_share(f"{size:,} edges, undirected (1, 0.75): taken", taken, 0, 0.1)


def with_direction(edges):
    return graphage.date(edges, directed=True, method="directed", check=False)


def against_undirected(edges, truth, _):
    without = graphage.date(edges, check=False)
    return score(with_direction(edges).rank, truth), score(without.rank, truth)


def against_ceiling(model, effort, edges, truth, _):
    history = with_direction(edges)
    steps, rng = Steps.of(model, len(edges)), np.random.default_rng(0)
    exact = SwapPosterior(Graph.of(edges), 1.0, rng, effort=effort, steps=steps)
    best = score(exact.edges.mean, truth) / (1 - exact.diagnostics["noise_loss"])
    return score(history.rank, truth), best, history.expected_correlation, coverage(history, truth)


def against_both(model, effort, edges, truth, oldest):
    undirected = score(graphage.date(edges, check=False).rank, truth)
    return *against_ceiling(model, effort, edges, truth, oldest), undirected


def settled(found, share, more):
    """Add graphs until the first row less a share of the second is three errors from 0.

    It stops at eight times as many, on whichever side the mean then is.
    """
    count = found.shape[1]
    while 1 < len(lead := found[0] - share * found[1]) < 8 * count:
        if abs(lead.mean()) >= 3 * sem(lead):
            break
        found = np.hstack([found, more()])
    return found


def ceiling(run, plans=((200, 30, 0), (3000, 5, 1000), (100_000, 1, 160))):
    for size, count, effort in [(3000, 1, 0)] if run.quick else plans:
        for setting in SETTINGS[-2:] if run.quick else SETTINGS:
            model = DirectedAttachment(*setting)
            by = partial(over_graphs, run, model=model, size=size, count=count)
            first = by(partial(against_both, model, effort))
            gains = np.subtract(*settled(first[[0, 4]], 1, partial(by, against_undirected)))
            found = settled(first[:4], 0.985, partial(by, partial(against_ceiling, model, effort)))
            (ours, best, expected, covered), name = found.mean(axis=1), f"{size:,} edges, {setting}"
            scores = f"{ours:.3f} over {best:.3f} (of {found.shape[1]})"
            run.check(f"{name}: {scores}", ours / best, 0.985, np.inf, 0.007)
            run.check(f"{name}: gain by direction (of {len(gains)})", gains.mean(), 0, 1, 0.005)
            run.check(f"{name}: coverage", covered, 0.88, 0.92, 0.007)
            if size >= 100_000:
                run.check(f"{name}: expected less achieved", expected - ours, -0.02, 0.02)


def million(run):
    ceiling(run, [(1_000_000, 1, 100)])


def roots(run):
    def is_held(edges, _, oldest):
        return oldest in with_direction(edges).root_set(0.95)

    models = [DirectedAttachment(*setting) for setting in SETTINGS[: run.count(6, 2)]]
    held = [over_graphs(run, is_held, model, 2000, run.count(10, 1)) for model in models]
    run.check_share("2,000 edges: root in the 95% set", np.concatenate(held), 0.93, 1)


if __name__ == "__main__":
    run_parts(__doc__, accepted, ceiling, roots, million)
