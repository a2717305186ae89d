"""Blocks of nodes that can move at the same time, so that one sweep can use several cores.

A move reads and changes a node and its neighbours. A sweep runs in *phases*, and within one, no two
blocks touch the same node. The result is that of moving the blocks one after another.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from graphage.arrays import Ints
from graphage.memory import AHEAD, prefetch
from graphage.structure.graph import Graph

_N_PHASES, _PER_PHASE = 7, 8  # a bit for each block fits in one integer
_REST = _N_PHASES * _PER_PHASE
_FULL = 1 / 32  # of the work; without a limit, the block with the hubs would draw in all others
_FEWEST_NODES = 40_000
_PLACE_OF_BIT = np.full(2**_PER_PHASE, -1)  # -1 for several bits
_PLACE_OF_BIT[2 ** np.arange(_PER_PHASE)] = np.arange(_PER_PHASE)

Phases = list[list[slice]]


def in_blocks(graph: Graph, nodes: Ints) -> tuple[Ints, Phases]:
    """Return an order of ``nodes``, and for each phase the slices of it that are its blocks.

    A block keeps its nodes in their order. Those that fit nowhere make up a last phase.
    """
    if len(nodes) < _FEWEST_NODES:
        return np.arange(len(nodes)), [[slice(0, len(nodes))]]
    offset, neighbour, _ = graph.adjacency
    block, touched_by = np.empty(len(nodes), np.uint8), np.zeros(graph.n_nodes, np.int64)
    room = np.full(_REST + 1, int(_FULL * graph.degree[nodes].sum()))
    _assign(offset, neighbour, nodes, room, touched_by, block)
    stops = np.cumsum(np.bincount(block, minlength=_REST + 1)).tolist()
    spans = list(map(slice, [0, *stops], stops))
    phases = [spans[first : first + _PER_PHASE] for first in range(0, _REST + 1, _PER_PHASE)]
    filled = [[span for span in phase if span.stop > span.start] for phase in phases]
    return np.argsort(block, kind="stable"), filled


@numba.njit(cache=True, nogil=True)
def _assign(
    offset: Ints,
    neighbour: Ints,
    nodes: Ints,
    room: Ints,
    touched_by: Ints,
    block: NDArray[np.uint8],
) -> None:
    """Put each node in the first phase where at most one block, which has room, is in its way."""
    for index in range(len(nodes)):
        if index + 3 * AHEAD < len(nodes):
            prefetch(offset, nodes[index + 3 * AHEAD])
            prefetch(neighbour, offset[nodes[index + 2 * AHEAD]])
            prefetch(touched_by, nodes[index + AHEAD])
            prefetch(touched_by, neighbour[offset[nodes[index + AHEAD]]])
            prefetch(touched_by, neighbour[offset[nodes[index + AHEAD] + 1] - 1])
        node = nodes[index]
        in_way, chosen = touched_by[node], _REST
        for end in range(offset[node], offset[node + 1]):
            in_way |= touched_by[neighbour[end]]
        for first in range(0, _REST, _PER_PHASE):
            bits = ((in_way >> first) & (2**_PER_PHASE - 1)) or 1 << (index % _PER_PHASE)
            own = first + _PLACE_OF_BIT[bits]
            if own >= first and room[own] > 0:
                chosen = own
                break
        block[index] = chosen
        room[chosen] -= offset[node + 1] - offset[node]
        touched_by[node] |= 1 << chosen
        for end in range(offset[node], offset[node + 1]):
            touched_by[neighbour[end]] |= 1 << chosen
