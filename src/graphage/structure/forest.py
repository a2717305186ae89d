"""Trees and forests hung from their roots, with subtree sizes."""

from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Flags, Ints
from graphage.structure.graph import Graph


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
    forest = Forest(*_strip_leaves(graph.edges, graph.degree, graph.is_root))
    return forest if len(forest.node) == graph.n_nodes else None


@numba.njit(cache=True, nogil=True)
def _strip_leaves(edges: Ints, degree: Ints, is_root: Flags) -> tuple[Ints, Ints, Ints, Ints]:
    n_nodes = len(degree)
    # When one edge is left at a node, the exclusive-or of its edges and neighbours names them.
    degree_left, neighbours, incident, below = 0, 1, 2, 3
    state = np.zeros((n_nodes, 4), np.int32)
    for edge in range(len(edges)):
        for side in range(2):
            state[edges[edge, side], neighbours] ^= edges[edge, 1 - side]
            state[edges[edge, side], incident] ^= edge
    order = np.empty(n_nodes + 1, np.int32)
    n_queued = 0
    for node in range(n_nodes):
        state[node, degree_left] = degree[node] + is_root[node]
        order[n_queued] = node
        n_queued += state[node, degree_left] == 1
    parent = np.full(n_nodes, -1, np.int32)
    parent_edge = np.full(n_nodes, -1, np.int32)
    size = np.empty(n_nodes, np.int32)
    position_of = np.empty(n_nodes, np.int32)
    position = 0
    while position < n_queued:
        node = order[position]
        position_of[node] = position
        size[position] = state[node, below] + 1
        if state[node, degree_left] == 1 and not is_root[node]:
            above = state[node, neighbours]
            parent[position], parent_edge[position] = above, state[node, incident]
            state[above, neighbours] ^= node
            state[above, incident] ^= state[node, incident]
            state[above, below] += size[position]
            state[above, degree_left] -= 1
            order[n_queued] = above
            n_queued += state[above, degree_left] == 1
        position += 1
    for position in range(n_queued):
        if parent[position] >= 0:
            parent[position] = position_of[parent[position]]
    return order[:n_queued], parent, parent_edge, size
