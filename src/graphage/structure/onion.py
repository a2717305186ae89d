"""The onion decomposition: peeling a multigraph from the outside in."""

import numba
import numpy as np

from graphage.arrays import Ints
from graphage.memory import AHEAD, prefetch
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
    return _layers(graph, degree)


@once_per_graph
def _plain_layers(graph: Graph) -> Ints:
    return _layers(graph, graph.degree.copy())


def _layers(graph: Graph, degree: Ints) -> Ints:
    offset, neighbour, _ = graph.adjacency
    layer, unpeeled = np.zeros_like(degree), np.arange(graph.n_nodes, dtype=np.int32)
    _peel(offset, neighbour, degree, unpeeled, np.zeros(len(degree) + 3 * AHEAD, np.int32), layer)
    return layer


@numba.njit(cache=True, nogil=True)
def _peel(
    offset: Ints, neighbour: Ints, degree: Ints, unpeeled: Ints, queue: Ints, layer: Ints
) -> None:
    """Lists grow by writing every node and counting only some, which spares a guessed branch."""
    n_unpeeled, n_queued, n_peeled, depth = len(degree), 0, 0, 0
    while n_peeled < len(degree):
        # A node is scanned once per core that it outlasts, so at most its degree times.
        core, n_left = 2**31, 0
        for place in range(n_unpeeled):
            node = unpeeled[n_left] = unpeeled[place]
            n_left += layer[node] == 0
            core = min(core, degree[node] if layer[node] == 0 else core)
        n_unpeeled = n_left
        for place in range(n_unpeeled):
            queue[n_queued] = unpeeled[place]
            n_queued += degree[unpeeled[place]] == core
        while n_peeled < n_queued:
            depth += 1
            layer_end = n_queued
            for place in range(n_peeled, layer_end):
                prefetch(offset, queue[place + 3 * AHEAD])
                prefetch(neighbour, offset[queue[place + 2 * AHEAD]])
                prefetch(degree, neighbour[offset[queue[place + AHEAD]]])
                node = queue[place]
                layer[node] = depth
                for end in range(offset[node], offset[node + 1]):
                    other = queue[n_queued] = neighbour[end]
                    degree[other] -= 1
                    n_queued += degree[other] == core
            n_peeled = layer_end
