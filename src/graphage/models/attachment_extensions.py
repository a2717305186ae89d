"""Growing the undirected model when nodes bring several edges, or leave.

Nodes must drop out of the draw, for one arrival or for good, so their weights are the leaves of a
binary tree of sums. Each sum is recomputed from its two parts, so that no digits cancel.
"""

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.models.kernel import kernel_table

_BATCH = 2_000_000  # edges between returns to Python, which lets Ctrl-C through


def grow_extended(
    rules: tuple[float, ...], n_edges: int, rng: np.random.Generator, start: Ints | None
) -> Ints:
    """Return edges in order of arrival; ``rules`` are gamma, b, m and departure."""
    gamma, b, m, departure = rules
    start = np.array([[0, 1]]) if start is None else start
    edges = np.empty((n_edges, 2), np.int64)
    edges[: len(start)] = start
    n_nodes = int(start.max()) + 1
    capacity = 1 << (n_nodes + n_edges - len(start)).bit_length()
    degree = np.bincount(start.ravel(), minlength=capacity).astype(np.int32)
    weight = kernel_table(np.arange(2 * n_edges + 1), gamma)
    sums = np.zeros(2 * capacity)
    active = np.arange(capacity, dtype=np.int32)
    _weigh(sums, active[:n_nodes], degree, weight)
    hazard = departure / (1 - departure)
    counts = len(start), n_nodes, n_nodes
    while counts[0] < n_edges:
        counts = _grow(edges, counts, sums, degree, active, weight, b, min(m, n_edges), hazard, rng)
    return edges


@numba.njit(cache=True, nogil=True)
def _set(sums: Floats, node: int, weight: float) -> None:
    place = len(sums) // 2 + node
    sums[place] = weight
    while place > 1:
        weight += sums[place ^ 1]
        place >>= 1
        sums[place] = weight


@numba.njit(cache=True, nogil=True)
def _weigh(sums: Floats, nodes: Ints, degree: Ints, weight: Floats) -> None:
    for node in nodes:
        _set(sums, node, weight[degree[node]])


@numba.njit(cache=True, nogil=True)
def _pick(sums: Floats, share: float) -> int:
    mass, place = share * sums[1], 1
    while place < len(sums) // 2:
        left = sums[2 * place]
        goes_right = (mass >= left) & (sums[2 * place + 1] > 0)
        mass -= left * goes_right
        place = 2 * place + goes_right
    return place - len(sums) // 2


@numba.njit(cache=True, nogil=True)
def _grow(
    edges: Ints,
    counts: tuple[int, int, int],
    sums: Floats,
    degree: Ints,
    active: Ints,
    weight: Floats,
    b: float,
    m: float,
    hazard: float,
    rng: np.random.Generator,
) -> tuple[int, int, int]:
    """Take whole steps for a batch. ``counts`` are of edges, nodes and active nodes."""
    n_edges, n_nodes, n_active = counts
    stop = min(n_edges + _BATCH, len(edges))
    while n_edges < stop:
        first = n_edges
        if rng.random() >= b:
            for side in range(2):
                edges[first, side] = _pick(sums, rng.random())
            for node in edges[first]:
                degree[node] += 1
                _set(sums, node, weight[degree[node]])
            n_edges += 1
            continue
        n_edges = min(first + min(int(m + rng.random()), n_active), len(edges))
        for edge in range(first, n_edges):
            edges[edge, 0], edges[edge, 1] = _pick(sums, rng.random()), n_nodes
            _set(sums, edges[edge, 0], 0.0)
        for edge in range(first, n_edges):
            degree[edges[edge, 0]] += 1
            _set(sums, edges[edge, 0], weight[degree[edges[edge, 0]]])
        degree[n_nodes], active[n_active] = n_edges - first, n_nodes
        _set(sums, n_nodes, weight[degree[n_nodes]])
        n_nodes, n_active = n_nodes + 1, n_active + 1
        if hazard > 0:
            for _ in range(min(rng.poisson(hazard * n_active / n_nodes), n_active - 1)):
                seat = int(rng.random() * n_active)
                _set(sums, active[seat], 0.0)
                n_active -= 1
                active[seat] = active[n_active]
    return n_edges, n_nodes, n_active
