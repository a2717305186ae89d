"""The neighbours that the two ends of each edge share."""

from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Ints
from graphage.structure.graph import Graph, once_per_graph

_MOST_LOOKUPS = 2e7
_SMALL_GROUP = 24  # an end with more edges than this belongs to too many groups to tell one


class SharedNeighbours(NamedTuple):
    """How many ``triangles`` each edge is in, and its *witnesses*.

    A witness is a shared neighbour of low degree, and so a likely member of a small group (the
    authors of one paper, say) that the edge arrived with. Those of edge e are
    ``node[start[e]:start[e] + listed[e]]``.
    """

    triangles: Ints
    start: Ints
    listed: Ints
    node: Ints


@once_per_graph
def shared_neighbours(graph: Graph) -> SharedNeighbours:
    """Find each edge's triangles. In a huge dense graph, edges between hubs are given none.

    >>> shared_neighbours(Graph.of(np.array([[0, 1], [1, 2], [2, 0], [2, 3]])))[0].tolist()
    [1, 1, 1, 0]
    """
    n_by_degree = np.bincount(np.minimum(*graph.degree.take(graph.edges).T))
    lookups = np.cumsum(n_by_degree * np.arange(len(n_by_degree)))
    limit = max(int(np.searchsorted(lookups, _MOST_LOOKUPS, side="right")) - 1, _SMALL_GROUP)
    room = int(lookups[: _SMALL_GROUP + 1][-1])
    return SharedNeighbours(*_scan(*graph.adjacency, graph.degree, limit, room))


@numba.njit(cache=True, nogil=True)
def _scan(
    offset: Ints, neighbour: Ints, incident: Ints, degree: Ints, limit: int, room: int
) -> tuple[Ints, Ints, Ints, Ints]:
    count = np.zeros(len(incident) // 2, np.int32)
    start = np.zeros(len(count), np.int64)
    listed = np.zeros(len(count), np.int32)
    witness = np.empty(room, np.int32)
    beside = np.full(len(degree), -1, np.int32)
    # Each node's other neighbours, once each. Unsigned, they index with no test of their sign.
    distinct, stop = np.empty(len(neighbour), np.uint32), np.empty(len(degree), np.int32)
    for node in range(len(degree)):
        place, beside[node] = offset[node], node
        for end in range(offset[node], offset[node + 1]):
            distinct[place] = neighbour[end]
            place += beside[neighbour[end]] != node
            beside[neighbour[end]] = node
        stop[node] = place
    is_beside, n_listed = np.zeros(len(degree), np.uint8), 0
    for hub in range(len(degree)):
        for other in distinct[offset[hub] : stop[hub]]:
            is_beside[other] = 1
        for end in range(offset[hub], offset[hub + 1]):
            lesser, edge = neighbour[end], incident[end]
            size = degree[lesser]
            if size == 1 or size > min(limit, degree[hub]):
                continue
            if size == degree[hub] and lesser >= hub:
                continue
            start[edge], found = n_listed, 0
            for link in range(np.uint32(offset[lesser]), np.uint32(stop[lesser])):
                found += is_beside[distinct[link]]
            count[edge] = found
            if found and size <= _SMALL_GROUP:
                for third in distinct[offset[lesser] : stop[lesser]]:
                    if is_beside[third] and degree[third] <= 4 * size:
                        witness[n_listed] = third
                        n_listed += 1
                listed[edge] = n_listed - start[edge]
        for other in distinct[offset[hub] : stop[hub]]:
            is_beside[other] = 0
    return count, start, listed, witness[:n_listed]
