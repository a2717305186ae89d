"""Dates carried across triangles.

If two nodes have nearly the same neighbours, as the members of one team do, their edges to a third
tend to share a date. The two nodes' *overlap* is the share of their neighbours that they have in
common.
"""

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.structure.graph import Graph

_MOST_LOOKUPS = 1.5e6
_HUB, _EDGE = range(2)


class Twins:
    """For each edge, the shares of the dated edges that meet it in a triangle."""

    def __init__(self, graph: Graph, overlap: Floats, rows: Ints, share: Floats) -> None:
        degrees = graph.degree[graph.edges[rows]]
        ends = np.take_along_axis(graph.edges[rows], np.argsort(degrees, kind="stable"), axis=1)
        lesser = degrees.min(axis=1) * (overlap[rows] > 0)
        n_by_degree = np.bincount(lesser)
        limit = np.searchsorted(np.cumsum(n_by_degree * np.arange(len(n_by_degree))), _MOST_LOOKUPS)
        used = np.flatnonzero((lesser > 0) & (lesser < limit))
        used = used[np.argsort(ends[used, 1], kind="stable")]
        self._sums = np.zeros((graph.n_edges, 4), np.float32)
        beside, found = np.full((graph.n_nodes, 2), -1, np.int32), np.empty(limit, np.int32)
        dated = ends[used], share[used].astype(np.float32)
        _carry(*graph.adjacency, overlap, *dated, beside, found, self._sums)

    def describe(self, rows: Ints, guess: Floats) -> Floats:
        """A column for each edge: how much such dates weigh, and how far they are from a guess."""
        loose, loose_total, close, close_total = self._sums.take(rows, 0).T
        loose_gap, close_gap = (
            10 * (loose_total - loose * guess),
            10 * (close_total - close * guess),
        )
        gaps = loose_gap / (loose + 0.03), close_gap / (close + 0.05), close_gap / (close + 1e-4)
        return np.array([np.log1p(3 * loose), np.log1p(30 * close) / 2, *gaps])


@numba.njit(cache=True, nogil=True)
def _carry(
    offset: Ints,
    neighbour: Ints,
    incident: Ints,
    overlap: Floats,
    ends: Ints,
    share: Floats,
    beside: Ints,
    found: Ints,
    sums: Floats,
) -> None:
    """Sum weights and weighted shares, for the overlap's second power and for its eighth.

    The dated edges' ``ends`` are the lesser and then the hub, with each hub's edges together.
    """
    for dated in range(len(ends)):
        lesser, hub, n_found = ends[dated, 0], ends[dated, 1], 0
        if dated == 0 or hub != ends[dated - 1, 1]:
            for end in range(offset[hub], offset[hub + 1]):
                beside[neighbour[end], _HUB], beside[neighbour[end], _EDGE] = hub, incident[end]
        # Listing the triangles first spares a branch that cannot be guessed.
        for end in range(offset[lesser], offset[lesser + 1]):
            third, found[n_found] = neighbour[end], end
            n_found += (beside[third, _HUB] == hub) & (third != hub) & (third != lesser)
        for index in range(n_found):
            own, to_hub = incident[found[index]], beside[neighbour[found[index]], _EDGE]
            for edge, opposite in ((own, to_hub), (to_hub, own)):
                loose = overlap[opposite] * overlap[opposite]
                close = (loose * loose) * (loose * loose)
                sums[edge, 0] += loose
                sums[edge, 1] += loose * share[dated]
                sums[edge, 2] += close
                sums[edge, 3] += close * share[dated]
