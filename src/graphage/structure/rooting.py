"""Choosing a root for each tree that has none, from branch lengths or known dates."""

from dataclasses import replace

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.structure.graph import Graph
from graphage.structure.lineage import Lineage


def root_by_lengths(graph: Graph, lengths: Floats, node_dates: Floats | None = None) -> Graph:
    """Root each tree where the distances to its dated nodes best follow their dates.

    With no dates, or none that differ, that is where the distances to its tips vary least.

    >>> star = Graph.of(np.array([[0, 1], [1, 2], [1, 3], [3, 4], [3, 5]]))
    >>> root_by_lengths(star, np.array([1.0, 1, 4, 5, 5])).roots.tolist()
    [3]
    """
    lineage, tree = Lineage(graph), graph.component
    dates = np.full(graph.n_nodes, np.nan) if node_dates is None else node_dates
    counts = ~np.isnan(dates)
    counts |= (graph.degree == 1) & (np.bincount(tree, counts) < 2)[tree]

    def total(values: Floats) -> Floats:
        return np.bincount(tree, values * counts).astype(float)[tree]

    def at_nodes(at_tops: Floats, steps: Floats) -> Floats:
        values = at_tops.copy()
        values[lineage.child] += lineage.sum_from_top(steps)
        return values

    def below(values: Floats) -> Floats:
        return lineage.sum_below((values * counts)[lineage.child])

    ones, parent = np.ones(graph.n_nodes), lineage.parent
    n, n_below = total(ones), below(ones)
    dates = np.nan_to_num(dates - total(np.nan_to_num(dates)) / n) * (n == total(~np.isnan(dates)))
    depth = at_nodes(0 * ones, lengths)
    # Moving the root down a branch brings the nodes below it nearer and takes the rest away.
    distance = at_nodes(total(depth), lengths * (n[parent] - 2 * n_below))
    with_date = at_nodes(total(depth * dates), -2 * lengths * below(dates))
    to_those_below = below(depth) - n_below * depth[parent]
    steps = lengths**2 * n[parent] + 2 * lengths * (distance[parent] - 2 * to_those_below)
    scatter = at_nodes(total(depth**2), steps) - distance**2 / n
    explained = np.maximum(with_date, 0) ** 2 / np.maximum(total(dates**2), 1e-300)
    return _rooted_at_least(graph, np.where(graph.degree > 1, scatter - explained, np.inf))


def root_by_dates(graph: Graph, node_dates: Floats) -> Graph:
    """Root each tree beside its earliest dated node, on the side of its centre.

    No dated node then lies between this root and the true one, if the dates are right.
    """
    lineage = Lineage(graph)
    earliest = np.fmin(node_dates, np.inf)
    at_parent = np.where(np.isin(np.arange(graph.n_nodes), lineage.child), np.inf, earliest)
    np.minimum.at(at_parent, lineage.parent, earliest[lineage.child])
    return _rooted_at_least(graph, at_parent)


def _rooted_at_least(graph: Graph, cost: Floats) -> Graph:
    """Give each component without a root its node of least cost; of those, the nearest its top."""
    lineage = Lineage(graph)
    size = np.full(graph.n_nodes, graph.n_nodes)
    size[lineage.child] = lineage.size
    by_cost = np.lexsort((-size, cost, ~graph.is_root, graph.component))
    firsts = np.searchsorted(graph.component[by_cost], np.arange(graph.n_components))
    return replace(graph, roots=np.sort(by_cost[firsts]))


def roots_by_direction(graph: Graph) -> Ints:
    """The roots of a forest whose edges all point away from them, or all towards them; or none.

    >>> roots_by_direction(Graph.of(np.array([[1, 0], [2, 0], [3, 2]]))).tolist()
    [0]
    """
    if graph.n_edges < graph.n_nodes and not graph.n_closures:
        for child in (graph.edges[:, 1], graph.edges[:, 0]):
            n_parents = np.bincount(child, minlength=graph.n_nodes)
            if n_parents.max() == 1:
                return np.flatnonzero(n_parents == 0)
    return graph.roots
