"""Degrees and connected components."""

import numba
import numpy as np

import graphage.kernel_cache  # noqa: F401
from graphage.arrays import Ints
from graphage.memory import AHEAD, prefetch


def degrees(edges: Ints, n_nodes: int) -> Ints:
    """Count each node's edge ends; a loop counts twice."""
    degree = np.zeros(n_nodes, np.int32)
    _count_ends(edges, degree)
    return degree


def components(edges: Ints, n_nodes: int) -> tuple[Ints, int]:
    """Number each node's component from 0, ignoring direction, and count the components.

    A node without edges is a component of its own.
    """
    component = np.arange(n_nodes, dtype=np.int32)
    return component, _merge(edges, component)


@numba.njit(cache=True, nogil=True)
def _count_ends(edges: Ints, degree: Ints) -> None:
    for edge in range(len(edges)):
        degree[edges[edge, 0]] += 1
        degree[edges[edge, 1]] += 1


@numba.njit(cache=True, nogil=True)
def _merge(edges: Ints, leader: Ints) -> int:
    for edge in range(len(edges)):
        if edge + 3 * AHEAD < len(edges):
            for side in range(2):
                prefetch(leader, edges[edge + 3 * AHEAD, side])
                prefetch(leader, leader[edges[edge + 2 * AHEAD, side]])
                prefetch(leader, leader[leader[edges[edge + AHEAD, side]]])
        one, other = edges[edge, 0], edges[edge, 1]
        # Rem's union-find: climb from whichever end has the larger leader, splicing on the way.
        while leader[one] != leader[other]:
            if leader[one] < leader[other]:
                one, other = other, one
            above = leader[one]
            leader[one] = leader[other]
            if above == one:
                break
            one = above
    count = 0
    for node in range(len(leader)):
        if leader[node] == node:
            leader[node] = count
            count += 1
        else:
            leader[node] = leader[leader[node]]
    return count
