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
    # A node brings fewer than m edges only while there are too few others.
    most_nodes = n_edges if departure else min(n_edges, int(n_edges // int(m) + m) + 1)
    capacity = 1 << (n_nodes + most_nodes).bit_length()
    degree = np.bincount(start.ravel(), minlength=capacity).astype(np.int32)
    largest = 2 * n_edges if b < 1 else degree.max() + most_nodes + int(min(m, n_edges)) + 1
    weight = kernel_table(np.arange(largest + 1), gamma)
    sums = np.zeros(2 * capacity)
    active = np.arange(capacity, dtype=np.int32)
    _weigh(sums, active[:n_nodes], degree, weight)
    hazard = departure / (1 - departure)
    counts = len(start), n_nodes, n_nodes
    while counts[0] < n_edges:
        counts = _grow(edges, counts, sums, degree, active, weight, b, min(m, n_edges), hazard, rng)
    return edges


@numba.njit(cache=True, nogil=True, inline="always")
def _set(sums: Floats, node: int, weight: float) -> None:
    place = np.uint32(len(sums) // 2 + node)
    sums[place] = weight
    while place > 1:
        weight += sums[np.uint32(place ^ 1)]
        place = np.uint32(place >> 1)
        sums[place] = weight


@numba.njit(cache=True, nogil=True)
def _weigh(sums: Floats, nodes: Ints, degree: Ints, weight: Floats) -> None:
    for node in nodes:
        _set(sums, node, weight[degree[node]])


@numba.njit(cache=True, nogil=True, inline="always")
def _pick(
    sums: Floats, picked: Ints, mass: Floats, first: int, stop: int, rng: np.random.Generator
) -> None:
    """Fill ``picked[first:stop]``. The draws descend side by side, so that their waits overlap."""
    for draw in range(first, stop):
        picked[draw], mass[draw] = 1, rng.random() * sums[1]
    while picked[first] < len(sums) // 2:
        for draw in range(np.uint32(first), np.uint32(stop)):
            place = 2 * picked[draw]
            left = sums[np.uint32(place)]
            goes_right = (mass[draw] >= left) & (sums[np.uint32(place + 1)] > 0)
            mass[draw] -= left * goes_right
            picked[draw] = place + goes_right
    for draw in range(first, stop):
        picked[draw] -= len(sums) // 2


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
    picked, mass = np.empty(int(m) + 2, np.int64), np.empty(int(m) + 2)
    picked_by = np.full(len(degree), -1, np.int32)
    while n_edges < stop:
        first, closes = n_edges, rng.random() >= b
        n_picks = 2 if closes else min(int(m + rng.random()), n_active, len(edges) - first)
        n_kept, n_drawn = 0, 0
        while n_kept < n_picks:
            if n_kept == n_drawn:
                _pick(sums, picked, mass, n_kept, n_picks, rng)
                n_drawn = n_picks
            node = picked[n_kept]
            if closes or picked_by[node] != first:
                picked_by[node] = first
                n_kept += 1
            else:  # picked already: take it out of the draw, and draw the rest afresh
                _set(sums, node, 0.0)
                n_drawn = n_kept
        for draw in range(n_picks):
            node = picked[draw]
            degree[node] += 1
            _set(sums, node, weight[degree[node]])
        if closes:
            edges[first, 0], edges[first, 1] = picked[0], picked[1]
            n_edges += 1
            continue
        for draw in range(n_picks):
            edges[first + draw, 0], edges[first + draw, 1] = picked[draw], n_nodes
        n_edges += n_picks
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
