"""Choosing a root for each tree that has none, from branch lengths or known dates."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.structure.graph import Graph
from graphage.structure.lineage import Lineage


class _Fits(NamedTuple):
    """For each node as the root: sums of squares and products of distances and dates.

    By edge, ``bow`` is how far ``scatter`` falls short of a straight line between the two ends.
    """

    scatter: Floats
    with_date: Floats
    dates_squared: Floats
    bow: Floats

    def cost(self, scatter: Floats, with_date: Floats, nodes: Ints) -> Floats:
        return scatter - np.maximum(with_date, 0) ** 2 / self.dates_squared[nodes]

    @property
    def at_nodes(self) -> Floats:
        return self.cost(self.scatter, self.with_date, np.arange(len(self.scatter)))


def root_by_lengths(graph: Graph, lengths: Floats) -> Graph:
    """Root each tree at the node from which the distances to its tips vary least.

    >>> star = Graph.of(np.array([[0, 1], [1, 2], [1, 3], [3, 4], [3, 5]]))
    >>> root_by_lengths(star, np.array([1.0, 1, 4, 5, 5])).roots.tolist()
    [3]
    """
    fits = _root_to_tip(graph, Lineage(graph), lengths, np.full(graph.n_nodes, np.nan))
    return _rooted_at_least(graph, np.where(graph.degree > 1, fits.at_nodes, np.inf))


def root_by_clock(graph: Graph, lengths: Floats, node_dates: Floats) -> tuple[Graph, Floats]:
    """Root each tree where the distances to its dated nodes best follow their dates.

    That point may lie along a branch. The branch's nearer inner end then stands for it, and the
    lengths that are returned run from the point.

    >>> star, dates = Graph.of(np.array([[0, 1], [0, 2], [0, 3]])), np.array([np.nan, 3, 4, 5])
    >>> root_by_clock(star, np.array([1.0, 2, 7]), dates)[1].round(1).tolist()
    [3.0, 4.0, 5.0]
    """
    lineage = Lineage(graph)
    fits, ends = _root_to_tip(graph, lineage, lengths, node_dates), (lineage.parent, lineage.child)
    least, best = np.full(graph.n_edges, np.inf), np.zeros(graph.n_edges)
    # Along a branch the cost is a parabola: one where distances rise with dates, else another.
    gain = fits.with_date[ends[1]] - fits.with_date[ends[0]]
    fall = fits.scatter[ends[0]] - fits.scatter[ends[1]] + fits.bow
    for weight in 0, gain / fits.dates_squared[ends[0]]:
        curvature = np.maximum(fits.bow - weight * gain, 1e-300)
        place = (fall / 2 + weight * fits.with_date[ends[0]]).clip(0, curvature) / curvature
        scatter, with_date = (
            (1 - place) * each[ends[0]] + place * each[ends[1]] for each in fits[:2]
        )
        cost = fits.cost(scatter - place * (1 - place) * fits.bow, with_date, ends[0])
        best, least = np.where(cost < least, place, best), np.minimum(cost, least)
    at_child = (best > 0.5) & (graph.degree[ends[1]] > 1) | (graph.degree[ends[0]] == 1)
    nearer, offset = np.where(at_child, *ends[::-1]), lengths * np.where(at_child, 1 - best, best)
    cost = np.where(graph.degree > 1, fits.at_nodes, np.inf)
    gains = (least < cost[nearer]) & (offset > 0) & ~graph.in_rooted_component[nearer]
    np.minimum.at(cost, nearer[gains], least[gains])
    rooted = _rooted_at_least(graph, cost)
    edges = np.flatnonzero(gains & rooted.is_root[nearer] & (least == cost[nearer]))
    edges = edges[np.unique(nearer[edges], return_index=True)[1]]
    moved = np.bincount(nearer[edges], offset[edges], graph.n_nodes)
    lengths = lengths + moved[graph.edges].sum(axis=1)
    lengths[edges] -= 2 * offset[edges]
    return rooted, lengths


def _root_to_tip(graph: Graph, lineage: Lineage, lengths: Floats, dates: Floats) -> _Fits:
    """In a tree with fewer than two dates, the tips count as being of one date."""
    tree, counts = graph.component, ~np.isnan(dates)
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
    dates_squared = np.maximum(total(dates**2), 1e-300)
    return _Fits(
        scatter, with_date, dates_squared, 4 * lengths**2 * n_below * (1 - n_below / n[parent])
    )


def root_by_dates(graph: Graph, node_dates: Floats) -> Graph:
    """Root each tree at its earliest dated node, or beside it if the side of its centre is undated.

    No dated node then lies between this root and the true one, if the dates are right.
    """
    lineage = Lineage(graph)
    own = np.fmin(node_dates, np.inf)
    of_children = np.full(graph.n_nodes, np.inf)
    np.minimum.at(of_children, lineage.parent, own[lineage.child])
    return _rooted_at_least(graph, np.where(np.isnan(node_dates), of_children, own))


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
