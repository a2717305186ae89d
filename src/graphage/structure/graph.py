"""The bare multigraph that engines work on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import NamedTuple, TypeVar

import numba
import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.components import components, degrees
from graphage.lazy import cached_property
from graphage.memory import AHEAD, prefetch

NO_ROOTS: Ints = np.zeros(0, np.int64)

_Part = TypeVar("_Part")


class Adjacency(NamedTuple):
    """Node v's edge ends are at ``offset[v]:offset[v + 1]``. A loop is listed twice."""

    offset: Ints
    neighbour: Ints
    edge: Ints


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Edges over the nodes 0, 1, 2, ..., each of which has an edge. Build one with ``Graph.of``.

    ``node_ids`` gives each node's number in the edges that the graph was built from, and
    ``roots`` are the nodes known to be an end of their component's first edge. Edges with
    different ``marks``, such as dates, are not interchangeable.
    """

    edges: Ints
    degree: Ints
    node_ids: Ints
    roots: Ints
    marks: Ints | None = None

    @classmethod
    def of(cls, edges: Ints, roots: Ints | None = None) -> "Graph":
        """Keep the order and direction of the edges, and leave out nodes that have none."""
        ends = np.array(edges, np.int32, order="C")
        degree = degrees(ends, int(ends.max()) + 1)
        node_ids = np.flatnonzero(degree)
        known = NO_ROOTS if roots is None else np.flatnonzero(np.isin(node_ids, roots))
        if len(node_ids) < len(degree):
            ends = (np.cumsum(degree > 0, dtype=np.int32) - 1)[ends]
            degree = degree[node_ids]
        return cls(ends, degree, node_ids, known)

    @property
    def n_edges(self) -> int:
        return len(self.edges)

    @property
    def n_nodes(self) -> int:
        return len(self.degree)

    @cached_property
    def adjacency(self) -> Adjacency:
        offset = np.zeros(self.n_nodes + 1, np.int32)
        np.cumsum(self.degree, out=offset[1:])
        neighbour, edge = np.empty((2, 2 * self.n_edges), np.int32)
        _list_ends(self.edges, offset.copy(), neighbour, edge)
        return Adjacency(offset, neighbour, edge)

    @cached_property
    def _components(self) -> tuple[Ints, int]:
        return components(self.edges, self.n_nodes)

    @property
    def component(self) -> Ints:
        """Each node's component, numbered from 0."""
        return self._components[0]

    @property
    def n_components(self) -> int:
        return self._components[1]

    @property
    def n_closures(self) -> int:
        """How many edges joined two nodes that were already there, in any history."""
        return self.n_edges - self.n_nodes + self.n_components

    @property
    def is_tree(self) -> bool:
        return self.n_edges == self.n_nodes - 1 and self.n_components == 1

    @cached_property
    def is_root(self) -> Flags:
        """Whether each node is a known root."""
        flags = np.zeros(self.n_nodes, np.bool_)
        flags[self.roots] = True
        return flags

    @cached_property
    def in_rooted_component(self) -> Flags:
        """Whether each node's component has a known root."""
        rooted = np.zeros(self.n_components, np.bool_)
        rooted[self.component[self.roots]] = True
        return rooted[self.component]

    @cached_property
    def representative(self) -> Ints:
        """For each edge, one edge that stands for all its repeats, or for all its node's leaves.

        No history tells such edges apart. A known root does not count as a leaf.
        """
        is_leaf = (self.degree == 1) & ~self.is_root
        representative = np.arange(self.n_edges, dtype=np.int32)
        last_end_to = np.full(self.n_nodes, -1, np.int32)
        _find_representatives(*self.adjacency, is_leaf, last_end_to, representative)
        if self.marks is None:
            return representative
        kind = representative.astype(np.int64) << 32 | (self.marks - self.marks.min())
        _, first, index = np.unique(kind, return_index=True, return_inverse=True)
        return first[index].astype(np.int32)

    def pooled(self, values: Floats | Ints) -> Floats:
        """Average each column of per-edge values over interchangeable edges."""
        if values.ndim > 1:
            return np.column_stack([self.pooled(column) for column in values.T])
        same = self.representative
        return np.bincount(same, values)[same] / np.bincount(same)[same]


def once_per_graph(compute: Callable[[Graph], _Part]) -> Callable[[Graph], _Part]:
    """Keep the result with the graph, for all who ask. None of them may change it."""

    @wraps(compute)
    def recall(graph: Graph) -> _Part:
        if compute.__name__ not in (kept := vars(graph)):
            kept[compute.__name__] = compute(graph)
        return kept[compute.__name__]

    return recall


@numba.njit(cache=True, nogil=True)
def _list_ends(edges: Ints, cursor: Ints, neighbour: Ints, incident: Ints) -> None:
    for edge in range(len(edges)):
        for side in range(2):
            if edge + 2 * AHEAD < len(edges):
                prefetch(cursor, edges[edge + 2 * AHEAD, side])
                prefetch(neighbour, cursor[edges[edge + AHEAD, side]])
                prefetch(incident, cursor[edges[edge + AHEAD, side]])
            node = edges[edge, side]
            neighbour[cursor[node]] = edges[edge, 1 - side]
            incident[cursor[node]] = edge
            cursor[node] += 1


@numba.njit(cache=True, nogil=True)
def _find_representatives(
    offset: Ints,
    neighbour: Ints,
    incident: Ints,
    is_leaf: Flags,
    last_end_to: Ints,
    representative: Ints,
) -> None:
    for node in range(len(is_leaf)):
        if is_leaf[node]:
            continue
        first_leaf_edge = -1
        for end in range(offset[node], offset[node + 1]):
            other = neighbour[end]
            if is_leaf[other]:
                if first_leaf_edge < 0:
                    first_leaf_edge = incident[end]
                representative[incident[end]] = first_leaf_edge
            elif other >= node:
                if last_end_to[other] < offset[node]:
                    last_end_to[other] = end
                else:
                    representative[incident[end]] = incident[last_end_to[other]]
