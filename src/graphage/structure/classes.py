"""The classes of edges that a graph cannot tell apart, in linear time."""

import numba
import numpy as np

from graphage.arrays import Ints
from graphage.structure.forest import Forest, as_forest
from graphage.structure.graph import Graph

_PLAIN, _KNOWN_ROOT, _MIDPOINT = range(3)


def edge_classes(graph: Graph) -> Ints:
    """Number each edge's class from 0, in order of first appearance.

    In a tree or forest the classes are exact: two edges share one if a symmetry that keeps the
    known roots maps one to the other. Elsewhere they are the repeats of a pair and the leaves of
    a node.

    >>> edge_classes(Graph.of(np.array([[0, 1], [1, 2], [2, 3], [3, 4]]))).tolist()
    [0, 1, 1, 0]
    """
    forest = as_forest(graph)
    labels = graph.representative if forest is None else _forest_classes(graph, forest)
    rows = np.arange(graph.n_edges)
    first_row = np.full(labels.max() + 1, graph.n_edges)
    np.minimum.at(first_row, labels, rows)
    return (np.cumsum(first_row[labels] == rows) - 1)[first_row[labels]]


def _forest_classes(graph: Graph, forest: Forest) -> Ints:
    kind = np.where(graph.is_root[forest.node], _KNOWN_ROOT, _PLAIN)
    # A symmetry may flip a central edge, so such a tree is hung from that edge's midpoint.
    lower_centres = _find_lower_centres(forest.parent, kind)
    midpoints = graph.n_nodes + np.arange(len(lower_centres))
    parent = np.append(forest.parent, np.full(len(midpoints), -1))
    parent[lower_centres] = parent[forest.parent[lower_centres]] = midpoints
    orbit = _find_orbits(parent, np.append(kind, np.full(len(midpoints), _MIDPOINT)))
    orbit[lower_centres] = orbit[midpoints]
    hanging = np.flatnonzero(forest.parent >= 0)
    labels = np.empty(graph.n_edges, np.int64)
    labels[forest.edge[hanging]] = orbit[hanging]
    return labels


@numba.njit(cache=True, nogil=True)
def _find_lower_centres(parent: Ints, kind: Ints) -> Ints:
    """Find the positions that are the only tallest child of an unrooted tree's top."""
    height = np.zeros(len(parent), np.int32)
    only_tallest = np.full(len(parent), -1)
    found, n_found = np.empty(len(parent), np.int64), 0
    for position in range(len(parent)):
        above = parent[position]
        if above >= 0:
            if height[position] + 1 >= height[above]:
                only_tallest[above] = position if height[position] + 1 > height[above] else -1
                height[above] = height[position] + 1
        elif kind[position] == _PLAIN and only_tallest[position] >= 0:
            found[n_found] = only_tallest[position]
            n_found += 1
    return found[:n_found]


@numba.njit(cache=True, nogil=True)
def _find_orbits(parent: Ints, kind: Ints) -> Ints:
    """Give two positions one number if their subtrees, and all their ancestors', match in shape.

    Children report to their parents one shape at a time, and each report moves the parent to a
    new shape that depends only on its old one and the child's. So no sorting or hashing is needed.
    """
    size, n_shapes = len(parent), 3
    shape = kind.copy()
    waiting = np.zeros(size + 1, np.int32)  # a top's parent, -1, lands in the spare cell
    for position in range(size):
        waiting[parent[position]] += 1
    queue, n_queued = np.empty(size, np.int32), 0
    for position in range(size):
        if waiting[position] == 0:
            queue[n_queued] = position
            n_queued += 1
    head, following = np.full(size + 3, -1, np.int32), np.empty(size, np.int32)
    last_report, outcome = np.full(size + 3, -1, np.int32), np.empty(size + 3, np.int32)
    by_shape, n_done = np.empty(size, np.int32), 0
    while n_done < size:
        same_height = queue[n_done:n_queued]
        for position in same_height:
            following[position], head[shape[position]] = head[shape[position]], position
        for member in same_height:
            position, head[shape[member]] = head[shape[member]], -1
            while position >= 0:
                by_shape[n_done], above = position, parent[position]
                n_done += 1
                if above >= 0:
                    if last_report[shape[above]] != shape[position]:
                        last_report[shape[above]], outcome[shape[above]] = shape[position], n_shapes
                        n_shapes += 1
                    shape[above] = outcome[shape[above]]
                    waiting[above] -= 1
                    if waiting[above] == 0:
                        queue[n_queued] = above
                        n_queued += 1
                position = following[position]
    orbit, n_orbits = np.zeros(size + 1, np.int32), 1
    last_report[:] = -1
    for position in by_shape[::-1]:
        above = orbit[parent[position]]
        if last_report[above] != shape[position]:
            last_report[above], outcome[above] = shape[position], n_orbits
            n_orbits += 1
        orbit[position] = outcome[above]
    return orbit
