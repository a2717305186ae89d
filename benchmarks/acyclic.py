"""Dating by node orders, the model check, and the undirected model's extensions."""

from functools import partial

import numpy as np
from graphs import onion_layers
from harness import Case
from scipy.stats import rankdata

import graphage
from graphage.fitting.checks.attachment import check_model
from graphage.structure.graph import Graph

M = 3


def cases(n_edges, seed):
    rng = np.random.default_rng(seed)
    model = graphage.Attachment(1, 1, m=M)
    citations = graphage.simulate(model, edges=n_edges, seed=seed).edges[:, ::-1]
    backwards = rng.random((n_edges, 1)) < 0.01
    chain = np.column_stack([np.arange(1, n_edges + 1), np.arange(n_edges)])
    for name, edges, options in [
        ("Barabási-Albert", citations, {}),
        ("citations", citations, {"directed": True}),
        (
            "citations, 1% reversed",
            np.where(backwards, citations[:, ::-1], citations),
            {"directed": True},
        ),
        ("a chain, acyclic", chain, {"directed": True, "method": "acyclic"}),
    ]:
        rows = rng.permutation(n_edges)
        shown = rng.permutation(edges.max() + 1)[edges[rows]]
        yield Case(
            f"date {name}",
            partial(graphage.date, shown, **options),
            "networkx onion_layers",
            None if "chain" in name else partial(onion_layers, shown),  # quadratic on a path
            partial(_score, rankdata(edges.max(axis=1))[rows]),
        )
    yield Case(
        "fit a Barabási-Albert snapshot",
        partial(graphage.fit, citations),
        accuracy=lambda fit: f"m {fit.parameters['m']:g}, gamma {fit.parameters['gamma']:.3f}",
    )
    leaving = graphage.simulate(graphage.Attachment(0.8, 0.8, 2, 0.3), edges=n_edges, seed=seed)
    yield Case(
        "fit attachment with m and departure",
        partial(graphage.fit, leaving, extensions=["m", "departure"]),
        accuracy=lambda fit: f"departure {fit.parameters['departure']:.3f} for 0.3",
    )
    for gamma, b in (0.7, 0.75), (3, 0.5):
        edges = graphage.Attachment(gamma, b).grow(n_edges, rng)
        yield Case(
            f"model check, gamma = {gamma}",
            partial(_check, edges, gamma, seed),
            accuracy=lambda check: f"p = {check.p_value:.2g}",
        )


def _score(truth, history):
    return f"{history.method}, correlation {np.corrcoef(history.rank, truth)[0, 1]:.3f}"


def _check(edges, gamma, seed):
    return check_model(Graph.of(edges), gamma, np.random.default_rng(seed), gamma_known=False)
