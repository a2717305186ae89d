"""Simulation of the undirected model."""

from functools import partial

import igraph
from harness import Case

import graphage


def cases(n_edges, seed):
    def simulation(model):
        return partial(graphage.simulate, model, edges=n_edges, seed=seed)

    for gamma in (1, 0.5, 1.5):
        yield Case(
            f"simulate, gamma {gamma}",
            simulation(graphage.Attachment(gamma, 1)),
            "igraph Barabasi",
            partial(igraph.Graph.Barabasi, n_edges + 1, 1, power=gamma, zero_appeal=0),
        )
    yield Case(
        "simulate, m = 3",
        simulation(graphage.Attachment(1, 1, m=3)),
        "igraph Barabasi",
        partial(igraph.Graph.Barabasi, n_edges // 3, 3),
    )
