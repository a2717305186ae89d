"""Arcs from younger to older nodes, and an order of the nodes that few of them contradict."""

from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Ints


class Arcs(NamedTuple):
    """Node v's older neighbours are at ``offset[2v]:offset[2v + 1]``, and then its younger."""

    offset: Ints
    neighbour: Ints

    @classmethod
    def of(cls, pairs: Ints, n_nodes: int) -> "Arcs":
        """List (younger, older) pairs by node. They must hold no loop."""
        return cls(*_list_arcs(np.ascontiguousarray(pairs, np.int32), n_nodes))


def greedy_positions(pairs: Ints, n_nodes: int) -> Ints:
    """Place the nodes, oldest at 0, so that few (younger, older) pairs run backwards.

    None does if the pairs have no cycle. This is the linear-time rule of Eades, Lin and Smyth
    (1993): take sinks and sources while there are any, and else the node most like a source.

    >>> greedy_positions(np.array([[0, 2], [2, 1]]), 3).tolist()
    [2, 0, 1]
    """
    return _place(*Arcs.of(pairs, n_nodes))


@numba.njit(cache=True, nogil=True)
def _list_arcs(pairs: Ints, n_nodes: int) -> tuple[Ints, Ints]:
    offset = np.zeros(2 * n_nodes + 2, np.int32)
    for pair in range(len(pairs)):
        for side in range(2):
            offset[2 * pairs[pair, side] + side + 2] += 1
    for place in range(1, len(offset)):
        offset[place] += offset[place - 1]
    neighbour = np.empty(2 * len(pairs), np.int32)
    for pair in range(len(pairs)):
        for side in range(2):
            cursor = 2 * pairs[pair, side] + side + 1
            neighbour[offset[cursor]] = pairs[pair, 1 - side]
            offset[cursor] += 1
    return offset[:-1], neighbour


@numba.njit(cache=True, nogil=True)
def _place(offset: Ints, neighbour: Ints) -> Ints:
    n_nodes = len(offset) // 2
    left = np.empty(2 * n_nodes, np.int32)  # unplaced neighbours: older, then younger
    most = 0
    for place in range(2 * n_nodes):
        left[place] = offset[place + 1] - offset[place]
        most = max(most, left[place])
    # A stack per excess of older over younger neighbours, with sinks and sources above them all.
    # A node is pushed again whenever it changes, and entries that are out of date are skipped.
    free = 2 * most + 1
    top = np.full(free + 1, -1, np.int32)
    entries = np.empty((n_nodes + len(neighbour) // 2, 2), np.int32)
    for node in range(n_nodes):
        stack = _stack_of(left, node, most)
        entries[node, 0], entries[node, 1], top[stack] = node, top[stack], node
    position = np.full(n_nodes, -1, np.int32)
    n_entries, oldest, youngest, highest = n_nodes, 0, n_nodes - 1, free - 1
    while oldest <= youngest:
        while top[free] < 0 and top[highest] < 0:
            highest -= 1
        stack = free if top[free] >= 0 else highest
        node, top[stack] = entries[top[stack], 0], entries[top[stack], 1]
        if position[node] >= 0 or _stack_of(left, node, most) != stack:
            continue
        if left[2 * node] == 0:
            position[node] = oldest
            oldest += 1
        else:
            position[node] = youngest
            youngest -= 1
        for end in range(offset[2 * node], offset[2 * node + 2]):
            other = neighbour[end]
            if position[other] < 0:
                left[2 * other + (end < offset[2 * node + 1])] -= 1
                stack = _stack_of(left, other, most)
                entries[n_entries, 0], entries[n_entries, 1] = other, top[stack]
                top[stack] = n_entries
                n_entries += 1
                if stack != free:
                    highest = max(highest, stack)
    return position


@numba.njit(cache=True, nogil=True, inline="always")
def _stack_of(left: Ints, node: int, most: int) -> int:
    older, younger = left[2 * node], left[2 * node + 1]
    return 2 * most + 1 if older == 0 or younger == 0 else most + older - younger
