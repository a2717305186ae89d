"""Learning from dated nodes in a graph with cycles, where no one edge is known to bring a node.

Each node is described without its own date, by the pretrained forecast and the dates around it,
so that every dated node can both teach and test. An edge then follows the younger of its ends.
"""

from typing import NamedTuple

import numpy as np

from graphage import parallel
from graphage.arrays import Floats, Ints
from graphage.dating.dates.nodes import younger_end
from graphage.dating.learning.attributes import Attributes
from graphage.dating.learning.learner import Prediction
from graphage.dating.pretrained.forecast import Forecast
from graphage.posterior.beta import Shares
from graphage.ridge import Ridge
from graphage.structure.graph import Graph
from graphage.structure.ranks import correlation, mean_ranks
from graphage.structure.spectrum import neighbour_means
from graphage.structure.triangles import shared_neighbours

_NOISE = 0.05  # the variance of a birth that features leave unexplained, as a rule


class LearnedFromNodes(NamedTuple):
    """Shares and their standard deviations, and the score on dated nodes hidden in turn."""

    nodes: Prediction
    edges: Prediction
    held_out_correlation: float


def learn_from_nodes(
    graph: Graph,
    prior: Forecast,
    nodes: Ints,
    share: Floats,
    *,
    attributes: Attributes | None = None,
) -> LearnedFromNodes:
    """Learn from the ``nodes`` that were born at each ``share`` of the way through the history.

    ``prior`` is the pretrained forecast. The dated nodes keep their shares, with no error.
    """
    attributes = attributes or Attributes.none(graph.n_nodes)
    level = float(share.mean())
    first = np.minimum.reduceat(prior.mean[graph.adjacency.edge], graph.adjacency.offset[:-1])
    table, usual, spread = _describe(graph, prior, first, nodes, share - level, attributes)
    with parallel.one_blas_thread():
        birth = level + usual @ table
        miss = share - birth[nodes]
        ridge = Ridge(table[:, nodes].astype(float))
        slopes, left_out = ridge.leave_one_out(miss, _NOISE / spread**2)
        birth += slopes.astype(np.float32) @ table
    birth = (birth + attributes.category_effects(nodes, miss - left_out)).clip(0.02, 0.98)
    unexplained = (np.sum((miss - left_out) ** 2) + 3 / 12) / (len(nodes) + 3)
    room = birth * (1 - birth)
    variance = room * min(unexplained / room.mean(), 0.4)
    birth[nodes], variance[nodes] = share, 0
    edges = _edges_given_births(graph, prior, first, birth, variance)
    score = correlation(share - miss + left_out, share)
    return LearnedFromNodes(Prediction(birth, np.sqrt(variance)), edges, score)


def _describe(
    graph: Graph, prior: Forecast, first: Floats, nodes: Ints, share: Floats, attributes: Attributes
) -> tuple[Floats, Floats, Floats]:
    """A row for each feature, the usual slope of each, and how far that may be out."""
    offset, neighbour, edge = graph.adjacency
    degree, around = graph.degree.astype(np.float32), neighbour_means(graph)
    own = np.repeat(np.arange(graph.n_nodes), graph.degree)
    around.data[own == neighbour] = 0
    is_dated, known = np.zeros((2, graph.n_nodes))
    is_dated[nodes], known[nodes] = 1, share

    def mean_around(weight: Floats, doubt: float) -> Floats:
        weight = weight * is_dated[neighbour] * (own != neighbour)
        total, count = (np.add.reduceat(weight * by, offset[:-1]) for by in (known[neighbour], 1))
        return total / (count + doubt)

    # Those who share most of their neighbours, as the authors of one paper do, came together.
    triangles = shared_neighbours(graph).triangles[edge]
    overlap = (triangles + 2) / np.maximum(degree[own] + degree[neighbour] - triangles, 2)
    returns = around.multiply(around.T).sum(axis=1)
    two_steps = [around @ (around @ each) - returns * each for each in (known, is_dated)]
    counts = (is_dated[neighbour] > 0) & (own != neighbour)
    earliest = np.minimum.reduceat(np.where(counts, known[neighbour], np.inf), offset[:-1])
    latest = np.maximum.reduceat(np.where(counts, known[neighbour], -np.inf), offset[:-1])
    forecast = mean_ranks(first) / graph.n_nodes - 0.5
    features = [
        (mean_around(overlap**3, 0.05), 0.55, 0.15),
        (mean_around(np.ones(len(edge)), 0.5), 0.15, 0.15),
        (two_steps[0] / (two_steps[1] + 0.1), 0.3, 0.2),
        (np.nan_to_num(earliest, posinf=0), 0, 0.1),
        (np.nan_to_num(latest, neginf=0), 0, 0.1),
        (forecast, 0.25, 0.15),
        (around @ forecast, 0, 0.1),
        (mean_ranks(graph.degree) / graph.n_nodes, -0.05, 0.1),
        (around @ np.log(degree), 0, 0.02),
        *((ranks, 0, 0.3) for ranks in attributes.ranked()),
        *((np.add.reduceat(each[edge], offset[:-1]) / degree, 0, 0.7) for each in prior.factors.T),
    ]
    table, usual, spread = (np.array(part, np.float32) for part in zip(*features, strict=True))
    return table - table.mean(axis=1, keepdims=True), usual, spread


def _edges_given_births(
    graph: Graph, prior: Forecast, first: Floats, birth: Floats, variance: Floats
) -> Prediction:
    """An edge is its younger end's first, or comes at some point in the time that is left."""
    one, other = graph.edges.T
    younger, doubt = younger_end(graph, Shares(birth, variance))
    by_forecast = np.maximum(first[one], first[other])
    is_younger = (1 + np.sign(birth[graph.edges] - birth[graph.edges[:, ::-1]])) / 2
    n_older = np.bincount(graph.edges.ravel(), is_younger.ravel())[graph.edges]
    is_later = 1 - 1 / np.maximum(np.sum(is_younger * n_older, axis=1), 1)
    wait = (0.15 * is_later + 0.6 * (prior.mean - by_forecast) / (1 - by_forecast)).clip(0, 0.8)
    left = 1 - younger
    spread = doubt * (1 - wait) ** 2 + left**2 * wait * (1 - wait) / 2
    return Prediction((younger + left * wait).clip(0.01, 0.99), np.sqrt(spread + 1e-4))
