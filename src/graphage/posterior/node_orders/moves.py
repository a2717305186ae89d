"""Kernels of the node-order sampler. ``birth`` holds each node's time in 16 chains at once."""

import numba
import numpy as np
from numpy.typing import NDArray

from graphage.arrays import Flags, Floats, Ints
from graphage.memory import prefetch
from graphage.posterior.lanes import WIDTH, Lanes, fill, load, store, where

_AHEAD = 24  # neighbours fetched before they are needed
_NODE_BITS = np.uint64(32)
_NODE_MASK = np.uint64(2**32 - 1)


@numba.njit(cache=True, nogil=True, forceinline=True)
def _later(one: Lanes, other: Lanes) -> Lanes:
    return where(one < other, other, one)


@numba.njit(cache=True, nogil=True, forceinline=True)
def _earlier(one: Lanes, other: Lanes) -> Lanes:
    return where(one < other, one, other)


@numba.njit(cache=True, nogil=True)
def branch_sizes(offset: Ints, neighbour: Ints) -> Floats:
    """Count each node's descendants, sharing every node among its older neighbours.

    Nodes are numbered oldest first; arcs against that order are passed over.
    """
    size = np.ones(len(offset) // 2, np.float32)
    for node in range(len(size) - 1, -1, -1):
        for end in range(offset[2 * node], offset[2 * node + 1]):
            if neighbour[end] < node:
                size[neighbour[end]] += size[node] / (offset[2 * node + 1] - offset[2 * node])
    return size


@numba.njit(cache=True, nogil=True)
def wait_for_older(birth: Floats, offset: Ints, neighbour: Ints) -> None:
    """Turn waits into births: each node waits from the birth of its last older neighbour."""
    for node in range(len(offset) // 2):
        last = fill(0.0)
        for end in range(offset[2 * node], offset[2 * node + 1]):
            if neighbour[end] < node:
                last = _later(last, load(birth, neighbour[end] * WIDTH))
        store(birth, node * WIDTH, last + load(birth, node * WIDTH))


@numba.njit(cache=True, nogil=True)
def give_way(birth: Floats, offset: Ints, neighbour: Ints, is_dated: Flags) -> None:
    """Move undated nodes after their older neighbours, and then before their younger ones."""
    n_nodes = len(is_dated)
    for side in range(2):
        for step in range(n_nodes):
            node = n_nodes - 1 - step if side else step
            if is_dated[node]:
                continue
            own = load(birth, node * WIDTH)
            for end in range(offset[2 * node + side], offset[2 * node + side + 1]):
                other = load(birth, neighbour[end] * WIDTH)
                own = _earlier(own, other) if side else _later(own, other)
            store(birth, node * WIDTH, own)


@numba.njit(cache=True, nogil=True)
def sweep(
    birth: Floats,
    offset: Ints,
    neighbour: Ints,
    visit: Ints,
    group_start: Ints,
    doubt: float,
    redraws: Flags,
    uniforms: Floats,
    rng: np.random.Generator,
) -> None:
    """Move every node within the gap that its neighbours leave, once per item of ``redraws``.

    A sweep either redraws each birth uniformly or mirrors it in its gap. Mirroring keeps the law
    too, and carries a change across a deep graph far faster than redrawing spreads it.

    ``visit`` lists the undated nodes, and then a group for each date. A broken arc multiplies an
    order's weight by ``doubt``: it bounds nothing, and a kept arc is ignored with that chance.
    """
    n_groups = len(group_start) - 1
    last_end = len(neighbour) - 1
    mean_run = -1 / np.log1p(-doubt) if doubt else 0.0
    until_ignored = int(rng.standard_exponential() * mean_run)
    for redraw in redraws:
        floor = fill(0.0)
        for group in range(n_groups):
            ceiling, group_last = fill(1.0), fill(0.0)
            if 0 < group < n_groups - 1:
                for place in range(group_start[group + 1], group_start[group + 2]):
                    ceiling = _earlier(ceiling, load(birth, visit[place] * WIDTH))
            for place in range(group_start[group], group_start[group + 1]):
                node = visit[place]
                own, low, high = load(birth, node * WIDTH), floor, ceiling
                first, middle, stop = offset[2 * node], offset[2 * node + 1], offset[2 * node + 2]
                for end in range(first, stop):
                    prefetch(birth, neighbour[min(end + _AHEAD, last_end)] * WIDTH)
                    other = load(birth, neighbour[end] * WIDTH)
                    if doubt:
                        until_ignored -= 1
                        if until_ignored < 0:
                            until_ignored = int(rng.standard_exponential() * mean_run)
                            continue
                        if end < middle:
                            other = where(own < other, low, other)
                        else:
                            other = where(other < own, high, other)
                    if end < middle:
                        low = _later(low, other)
                    else:
                        high = _earlier(high, other)
                if redraw:
                    share = load(uniforms, int(rng.random() * (len(uniforms) - WIDTH)))
                    own = low + (high - low) * share
                else:
                    own = low + (high - own)
                own = _earlier(own, high)  # rounding must not break an arc
                store(birth, node * WIDTH, own)
                group_last = _later(group_last, own)
            if group > 0:
                floor = group_last


@numba.njit(cache=True, nogil=True)
def pack(birth_bits: NDArray[np.uint32], keys: NDArray[np.uint64]) -> None:
    """Make a row of keys per chain that sort by birth, and ties by node, which breaks no arc."""
    n_nodes = keys.shape[1]
    for first in range(0, n_nodes, 256):
        for lane in range(WIDTH):
            for node in range(first, min(first + 256, n_nodes)):
                bits = np.uint64(birth_bits[node * WIDTH + lane])
                keys[lane, node] = bits << _NODE_BITS | np.uint64(node)


@numba.njit(cache=True, nogil=True)
def respace(
    keys: NDArray[np.uint64], position: Ints, birth: Floats, rng: np.random.Generator
) -> None:
    """Note each node's position among the sorted keys, and draw new births for that order.

    Given the order, the births are sorted uniforms. The keys are overwritten.
    """
    n_nodes = keys.shape[1]
    arrival = np.empty(n_nodes, np.float64)
    fresh = keys.view(np.float32)
    for lane in range(WIDTH):
        clock = 0.0
        for place in range(n_nodes):
            clock += rng.standard_exponential()
            arrival[place] = clock
            position[lane, np.int64(keys[lane, place] & _NODE_MASK)] = place
        scale = 1 / (clock + rng.standard_exponential())
        for node in range(n_nodes):
            fresh[lane, node] = arrival[position[lane, node]] * scale
    for first in range(0, n_nodes, 256):
        for lane in range(WIDTH):
            for node in range(first, min(first + 256, n_nodes)):
                birth[node * WIDTH + lane] = fresh[lane, node]


@numba.njit(cache=True, nogil=True)
def tally(position: Ints, n_brought: Ints, loose: Ints, sums: Floats, times_first: Floats) -> None:
    """Add up the rank and squared rank of an edge that each node brings, then of each loose edge.

    A loose edge is brought by whichever end is later. A node's edges come in any order.
    """
    n_nodes = len(n_brought)
    start = np.empty(n_nodes + 1, np.int32)
    for lane in range(WIDTH):
        place_of = position[lane]
        start[0] = 0
        for node in range(n_nodes):
            start[place_of[node] + 1] = n_brought[node]
            if place_of[node] == 0:
                times_first[node] += 1
        for edge in range(len(loose)):
            start[max(place_of[loose[edge, 0]], place_of[loose[edge, 1]]) + 1] += 1
        for place in range(n_nodes):
            start[place + 1] += start[place]
        for item in range(len(sums)):
            if item < n_nodes:
                place = place_of[item]
            else:
                place = max(place_of[loose[item - n_nodes, 0]], place_of[loose[item - n_nodes, 1]])
            count = start[place + 1] - start[place]
            middle = start[place] + (count - 1) / 2
            sums[item, 0] += middle
            sums[item, 1] += middle * middle + (count * count - 1) / 12
