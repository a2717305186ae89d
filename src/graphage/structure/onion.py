"""The onion decomposition: peeling a multigraph from the outside in."""

import numba
import numpy as np

from graphage.arrays import Ints
from graphage.structure.graph import Graph, once_per_graph

_NEVER_LEAST = 2**31 - 1


def onion_layers(graph: Graph, *, roots_last: bool = False) -> Ints:
    """Give each node its layer, from 1 (outermost), in O(edges) time.

    Each repeat of an edge counts towards the degree, and a loop counts twice. With
    ``roots_last`` the peeling works towards the known roots.

    >>> onion_layers(Graph.of(np.array([[0, 1], [1, 2], [2, 3], [3, 4]]))).tolist()
    [1, 2, 3, 2, 1]
    """
    if not (roots_last and len(graph.roots)):
        return _plain_layers(graph)
    degree = graph.degree.copy()
    degree[graph.roots] = _NEVER_LEAST
    return _peel(graph.adjacency.offset, graph.adjacency.neighbour, degree)


@once_per_graph
def _plain_layers(graph: Graph) -> Ints:
    return _peel(graph.adjacency.offset, graph.adjacency.neighbour, graph.degree.copy())


@numba.njit(cache=True, nogil=True)
def _peel(offset: Ints, neighbour: Ints, degree: Ints) -> Ints:
    n_nodes = len(degree)
    layer = np.zeros(n_nodes, np.int32)
    queue = np.empty(n_nodes, np.int32)
    unpeeled = np.arange(n_nodes, dtype=np.int32)
    n_unpeeled, n_queued, n_peeled, depth = n_nodes, 0, 0, 0
    while n_peeled < n_nodes:
        # A node is scanned once per core that it outlasts, so at most its degree times.
        core, n_left = 2**31, 0
        for node in unpeeled[:n_unpeeled]:
            if layer[node] == 0:
                unpeeled[n_left] = node
                n_left += 1
                core = min(core, degree[node])
        n_unpeeled = n_left
        for node in unpeeled[:n_unpeeled]:
            if degree[node] == core:
                queue[n_queued] = node
                n_queued += 1
        while n_peeled < n_queued:
            depth += 1
            layer_end = n_queued
            for node in queue[n_peeled:layer_end]:
                layer[node] = depth
                for end in range(offset[node], offset[node + 1]):
                    other = neighbour[end]
                    degree[other] -= 1
                    if degree[other] == core:
                        queue[n_queued] = other
                        n_queued += 1
            n_peeled = layer_end
    return layer
