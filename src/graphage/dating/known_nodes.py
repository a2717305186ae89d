"""Dates of nodes in a network with cycles, where no one edge is known to have brought a node.

An edge comes no earlier than the younger of its ends. If that node has o edges to older nodes,
the edge is its first with chance 1 / o, and otherwise falls evenly in the time that is left.
"""

import numpy as np

from graphage.arrays import Floats
from graphage.dating.known_dates import KnownDates
from graphage.dating.known_placing import Estimate
from graphage.posterior.base import first_ranks
from graphage.structure.ranks import correlation, mean_ranks

_TRUST_IN_MODEL = 5.0  # in dated nodes


def births_scale(dates: KnownDates) -> tuple[Floats, Floats]:
    """The nodes' distinct dates, and the share of the way through the history that each marks."""
    distinct, count = np.unique(dates.nodes[~np.isnan(dates.nodes)], return_counts=True)
    return distinct, (np.cumsum(count) - (count - 1) / 2) / (count.sum() + 1)


def estimate_from_nodes(dates: KnownDates, model: Estimate) -> Estimate:
    """Each edge's share of the way through the history."""
    graph = dates.graph
    birth, doubt = _births(dates, first_ranks(graph, model.share))
    one, other = graph.edges.T
    is_tied = birth[one] == birth[other]
    younger = np.where(birth[one] > birth[other], one, other)
    n_older = np.bincount(younger[~is_tied], minlength=graph.n_nodes).astype(float)
    n_older += np.bincount(graph.edges[is_tied].ravel(), minlength=graph.n_nodes) / 2
    later = 1 - 1 / np.maximum(
        (n_older[younger] + n_older[one + other - younger] * is_tied) / (1 + is_tied), 1
    )
    left = 1 - birth[younger]
    variance = left**2 * (later / 3 - later**2 / 4) + np.maximum(doubt[one], doubt[other])
    return Estimate(birth[younger] + left * later / 2, variance)


def _births(dates: KnownDates, by_model: Floats) -> tuple[Floats, Floats]:
    """Each node's birth as a share, and the variance of that."""
    graph, dated = dates.graph, ~np.isnan(dates.nodes)
    offset, neighbour, _ = graph.adjacency
    known = np.interp(dates.nodes[dated], *births_scale(dates))
    centred = np.zeros(graph.n_nodes)
    centred[dated] = known - 0.5
    around = np.add.reduceat(centred[neighbour], offset[:-1])
    around /= np.add.reduceat(dated[neighbour], offset[:-1], dtype=float) + 1
    shape = (mean_ranks(by_model) + 0.5) / graph.n_nodes - 0.5
    features = np.array([shape, around])
    trust = _TRUST_IN_MODEL / 12
    gram = np.einsum("ij,kj->ik", features[:, dated], features[:, dated]) + trust * np.eye(2)
    slopes = np.linalg.solve(
        gram, np.sum(features * centred, axis=1) + trust * np.array([0.7, 0.3])
    )
    birth = (0.5 + slopes[0] * shape + slopes[1] * around).clip(0.02, 0.98)
    unexplained = 1 - max(correlation(birth[dated], known), 0) ** 2 if dated.sum() >= 10 else 1
    birth[dated] = known
    # A node cannot come before all its neighbours, nor after an edge of its own.
    eldest = np.minimum.reduceat(birth[neighbour], offset[:-1])
    birth = np.maximum(birth, np.where(eldest > 0.1, eldest + (1 - eldest) / 3, 0))
    first_edge = first_ranks(graph, np.fmin(dates.edges, np.inf))
    birth = np.minimum(birth, np.interp(first_edge, *births_scale(dates), right=1.0))
    birth[dated] = known
    sampling = birth * (1 - birth) / (dated.sum() + 2)
    return birth, sampling + np.where(dated, 0, unexplained / 12)
