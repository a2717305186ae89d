"""Possible histories to start a chain from."""

import numba
import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.structure.graph import Graph

UNDATED, GIVEN = -1, -2
_UNSEEN, _WAITING, _PLACED = 0, 1, 2


def date_levels(dates: Floats | None, n_edges: int, start: Flags | None = None) -> Ints:
    """Turn times, or (earliest, latest) pairs, into two whole numbers for each edge.

    One edge must precede another exactly when its second number is below the other's first. Two
    ranges that only touch are in order. An edge without a date has ``UNDATED`` as its first,
    and those of the network that growth began from, which ``start`` flags, are ``GIVEN``.

    >>> date_levels(np.array([[1, 2], [2, 3], [2, 2.0]]), 3).tolist()
    [[1, 2], [3, 4], [2, 3]]
    """
    levels = np.empty((n_edges, 2), np.int32)
    levels[:, 0], levels[:, 1] = UNDATED, np.iinfo(np.int32).max
    if dates is not None:
        bounds = np.broadcast_to(dates.reshape(n_edges, -1), (n_edges, 2))
        known = ~np.isnan(bounds[:, 0])
        is_wide = bounds[known, 0] < bounds[known, 1]
        place = np.unique(bounds[known], return_inverse=True)[1].reshape(-1, 2)
        levels[known] = 2 * place + np.c_[is_wide, ~is_wide]
    if start is not None:
        levels[start] = GIVEN
    return levels


def date_marks(levels: Ints) -> Ints:
    """A number for each edge, which edges with the same date or range share."""
    return np.unique(np.ascontiguousarray(levels).view(np.int64), return_inverse=True)[1].ravel()


def loop_only(graph: Graph) -> Flags:
    """Whether each node is a component by itself, which then has to start with a loop."""
    return (np.bincount(graph.component) == 1)[graph.component]


def nearest_history(
    graph: Graph, wished_times: Floats, levels: Ints | None = None, *, may_merge: bool = False
) -> Ints:
    """List the edges in the order wished, putting off each until it touches an earlier one.

    Edges keep the order of their date ``levels``, and any that may come earlier is brought forward
    to reach a dated one. Where no such path exists, the dated edge starts a piece of its own.
    If pieces ``may_merge``, an edge waits only for its component's known root.
    """
    levels = date_levels(None, graph.n_edges) if levels is None else levels
    if (is_given := levels[:, 0] == GIVEN).any():
        wished_times = np.where(is_given, -1e12 + np.arange(graph.n_edges), wished_times)
    wish = np.argsort(wished_times)
    is_dated = levels[:, 0] != UNDATED
    dated_slots = np.flatnonzero(is_dated[wish]) if is_dated.any() else wish[:0]
    dated = wish[dated_slots]
    wish[dated_slots] = dated[np.argsort(levels[dated, 1], kind="stable")]
    # A known root opens its component; else the first dated edge does, or the first one wished.
    is_open = np.zeros(graph.n_components, np.bool_)
    is_open[graph.component[graph.roots]] = True
    is_free = may_merge & ~is_open
    is_open[graph.component[graph.edges[dated, 0]]] = True
    return _grow(
        graph.edges,
        *graph.adjacency,
        graph.component,
        loop_only(graph),
        graph.is_root,
        is_open,
        is_free,
        may_merge,
        wish,
        dated_slots,
        levels,
    )


def layered_times(graph: Graph, layer: Ints, rng: np.random.Generator) -> Floats:
    """Wish for deep onion layers first, at random within a layer."""
    return rng.random(graph.n_edges) - np.minimum(*layer[graph.edges].T)


@numba.njit(cache=True, nogil=True)
def _grow(
    edges: Ints,
    offset: Ints,
    neighbour: Ints,
    incident: Ints,
    component: Ints,
    is_loop_only: Flags,
    is_root: Flags,
    is_open: Flags,
    is_free: Flags,
    may_merge: bool,
    wish: Ints,
    dated_slots: Ints,
    levels: Ints,
) -> Ints:
    order = np.empty(len(edges), np.int32)
    state = np.zeros(len(edges), np.int8)
    has_edge = np.zeros(len(component), np.bool_)
    awaited = np.zeros(len(component), np.bool_)
    reached_by = np.full(len(component) if len(dated_slots) else 0, -1, np.int32)
    frontier = np.empty(len(reached_by), np.int32)
    n_placed = n_followed = n_settled = n_dated = slot = 0
    while slot < len(wish) or n_settled < n_dated:
        if n_settled < n_dated and (
            n_dated == len(dated_slots)
            or levels[wish[dated_slots[n_settled]], 1] != levels[wish[dated_slots[n_dated]], 1]
        ):  # a date is over, so its edges can wait no longer
            edge = wish[dated_slots[n_settled]]
            if state[edge] == _PLACED:
                n_settled += 1
                continue
            edge = _open_path(
                edge,
                edges,
                offset,
                neighbour,
                incident,
                is_root,
                has_edge,
                levels,
                reached_by,
                frontier,
            )
        else:
            edge = wish[slot]
            slot += 1
            n_dated += levels[edge, 0] != UNDATED
            if state[edge] == _PLACED:
                continue
            one, other = edges[edge, 0], edges[edge, 1]
            if not (has_edge[one] or has_edge[other] or is_free[component[one]]):
                may_open = is_root[one] or is_root[other] or not is_open[component[one]]
                if not may_open or (one == other and not (may_merge or is_loop_only[one])):
                    state[edge] = _WAITING
                    awaited[one] = awaited[other] = True
                    continue
                is_open[component[one]], is_free[component[one]] = True, may_merge
        order[n_placed], state[edge] = edge, _PLACED
        n_placed += 1
        while n_followed < n_placed:
            for side in range(2):
                node = edges[order[n_followed], side]
                if awaited[node] and not has_edge[node]:
                    for end in range(offset[node], offset[node + 1]):
                        if state[incident[end]] == _WAITING:
                            order[n_placed], state[incident[end]] = incident[end], _PLACED
                            n_placed += 1
                has_edge[node] = True
            n_followed += 1
    return order


@numba.njit(cache=True, nogil=True)
def _open_path(
    stranded: int,
    edges: Ints,
    offset: Ints,
    neighbour: Ints,
    incident: Ints,
    is_root: Flags,
    has_edge: Flags,
    levels: Ints,
    reached_by: Ints,
    frontier: Ints,
) -> int:
    """Return the next edge on a shortest path from what has grown to a stranded dated edge.

    With no such path, return the edge that starts a piece there: not a loop, if there is a choice.
    """
    one, other = edges[stranded, 0], edges[stranded, 1]
    frontier[0], reached_by[one] = one, stranded
    n_reached, n_searched, best = 1, 0, stranded
    while n_searched < n_reached:
        node = frontier[n_searched]
        if n_searched and (has_edge[node] or is_root[node]):
            best = reached_by[node]
            break
        n_searched += 1
        for end in range(offset[node], offset[node + 1]):
            edge, beyond = incident[end], neighbour[end]
            if reached_by[beyond] < 0 and levels[edge, 0] <= levels[stranded, 1]:
                frontier[n_reached], reached_by[beyond] = beyond, edge
                n_reached += 1
                if one == other and best == stranded:
                    best = edge
    for node in frontier[:n_reached]:
        reached_by[node] = -1
    return best
