"""Inputs of several shapes, and the peer for dating."""

import math

import networkx as nx
import numpy as np

import graphage


def grown(gamma, b):
    return lambda size, seed: (
        graphage.simulate(graphage.Attachment(gamma, b), edges=size, seed=seed).edges
    )


def small_components(size, seed):
    piece = grown(0.5, 0.8)(10, seed)
    return np.concatenate([piece + 11 * index for index in range(size // 10)])


def triangles(size, seed):
    """A stand-in for a real network: nodes age and close triangles, so no checked model fits."""
    model = graphage.General({"degree": 0.7, "ageing": -0.3, "closure": 5}, new_chooser=0.2)
    return graphage.simulate(model, edges=size, seed=seed).edges


def clique(size, _):
    return np.column_stack(np.triu_indices(math.isqrt(2 * size) + 2, 1))[:size]


def complete_bipartite(size, _):
    side = math.isqrt(size)
    return np.column_stack(np.divmod(np.arange(side * side), side)) + np.array([0, side])


SHAPES = {
    "tree": grown(0.5, 1),
    "cycles": grown(0.5, 0.75),
    "cycles, gamma 0": grown(0, 0.75),
    "cycles, gamma 1": grown(1, 0.75),
    "cycles, gamma -1": grown(-1, 0.6),
    "giant hub": grown(1.5, 0.8),
    "gamma 3": grown(3, 0.8),
    "star": lambda size, _: np.column_stack([np.zeros(size, int), np.arange(1, size + 1)]),
    "path": lambda size, _: np.column_stack([np.arange(size), np.arange(1, size + 1)]),
    "small components": small_components,
    "triangles": triangles,
    "clique": clique,
    "complete bipartite": complete_bipartite,
}


def shuffled(edges, seed):
    """The edges with rows and labels in random order, and each row's place before."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(edges))
    return rng.permutation(edges.max() + 1)[edges[rows]], rows


def onion_layers(edges):
    """The best that networkx offers, from the same array; it refuses loops."""
    return nx.onion_layers(nx.Graph(edges[edges[:, 0] != edges[:, 1]].tolist()))


def correlation(truth, history):
    return (
        f"r = {np.corrcoef(history.rank, truth)[0, 1]:.3f}" if np.ptp(history.rank) > 1e-3 else ""
    )
