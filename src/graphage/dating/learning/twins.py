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
        self._sums = _carry(*graph.adjacency, overlap, ends[used], share[used].astype(np.float32))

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
    offset: Ints, neighbour: Ints, incident: Ints, overlap: Floats, ends: Ints, share: Floats
) -> Floats:
    """Sum weights and weighted shares, for the overlap's second power and for its eighth.

    The dated edges' ``ends`` are the lesser and then the hub, with each hub's edges together.
    """
    sums = np.zeros((len(overlap), 4), np.float32)
    beside, to_hub = np.full(len(offset), -1, np.int32), np.zeros(len(offset), np.int32)
    for dated in range(len(ends)):
        lesser, hub = ends[dated, 0], ends[dated, 1]
        if dated == 0 or hub != ends[dated - 1, 1]:
            for end in range(offset[hub], offset[hub + 1]):
                beside[neighbour[end]], to_hub[neighbour[end]] = hub, incident[end]
        for end in range(offset[lesser], offset[lesser + 1]):
            third = neighbour[end]
            if beside[third] != hub or third in (hub, lesser):
                continue
            for edge, opposite in ((incident[end], to_hub[third]), (to_hub[third], incident[end])):
                loose = overlap[opposite] * overlap[opposite]
                close = (loose * loose) * (loose * loose)
                sums[edge, 0] += loose
                sums[edge, 1] += loose * share[dated]
                sums[edge, 2] += close
                sums[edge, 3] += close * share[dated]
    return sums
