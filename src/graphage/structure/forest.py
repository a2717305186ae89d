"""Trees and forests hung from their roots, with subtree sizes."""

from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Flags, Ints
from graphage.memory import AHEAD, prefetch
from graphage.structure.graph import Graph

_DEGREE_LEFT, _NEIGHBOURS, _INCIDENT, _BELOW = range(4)
_POSITION = _BELOW  # once the node is stripped


class Forest(NamedTuple):
    """Arrays by position, in an order where each child comes before its parent.

    ``parent`` holds positions and ``edge`` the edge to the parent; both are -1 at the top of a
    tree. ``size`` counts the nodes of each subtree.
    """

    node: Ints
    parent: Ints
    edge: Ints
    size: Ints


def as_forest(graph: Graph) -> Forest | None:
    """Hang each tree from its known root, or else its centre. None if the graph has a cycle."""
    if graph.n_edges >= graph.n_nodes:
        return None
    order = np.zeros(graph.n_nodes + 2 * AHEAD, np.int32)
    parent, edge, size = (np.empty(graph.n_nodes, np.int32) for _ in range(3))
    state = np.zeros((graph.n_nodes, 4), np.int32)
    count = _strip_leaves(
        graph.edges, graph.degree, graph.is_root, state, order, parent, edge, size
    )
    return Forest(order[:count], parent, edge, size) if count == graph.n_nodes else None


@numba.njit(cache=True, nogil=True)
def _strip_leaves(
    edges: Ints,
    degree: Ints,
    is_root: Flags,
    state: Ints,
    order: Ints,
    parent: Ints,
    parent_edge: Ints,
    size: Ints,
) -> int:
    """Fill the forest's arrays, and count the nodes that could be stripped."""
    # When one edge is left at a node, the exclusive-or of its edges and neighbours names them.
    for edge in range(len(edges)):
        for side in range(2):
            prefetch(state, edges[min(edge + 2 * AHEAD, len(edges) - 1), side])
            state[edges[edge, side], _NEIGHBOURS] ^= edges[edge, 1 - side]
            state[edges[edge, side], _INCIDENT] ^= edge
    n_queued = 0
    for node in range(len(degree)):
        state[node, _DEGREE_LEFT] = degree[node] + is_root[node]
        order[n_queued] = node
        n_queued += state[node, _DEGREE_LEFT] == 1
    position = 0
    while position < n_queued:
        prefetch(state, order[position + 2 * AHEAD])
        prefetch(state, state[order[position + AHEAD], _NEIGHBOURS])
        node = order[position]
        size[position] = state[node, _BELOW] + 1
        state[node, _POSITION] = position
        parent[position] = parent_edge[position] = -1
        if state[node, _DEGREE_LEFT] == 1 and not is_root[node]:
            above = state[node, _NEIGHBOURS]
            parent[position], parent_edge[position] = above, state[node, _INCIDENT]
            state[above, _NEIGHBOURS] ^= node
            state[above, _INCIDENT] ^= state[node, _INCIDENT]
            state[above, _BELOW] += size[position]
            state[above, _DEGREE_LEFT] -= 1
            order[n_queued] = above
            n_queued += state[above, _DEGREE_LEFT] == 1
        position += 1
    for position in range(n_queued):
        prefetch(state, parent[min(position + 2 * AHEAD, n_queued - 1)])
        if parent[position] >= 0:
            parent[position] = state[parent[position], _POSITION]
    return n_queued
