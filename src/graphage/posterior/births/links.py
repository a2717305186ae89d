"""The links between inner nodes: one for all of a node's edges to each neighbour."""

import numba
import numpy as np
from numpy.typing import NDArray

from graphage import parallel
from graphage.arrays import Flags, Floats, Ints
from graphage.memory import AHEAD, prefetch
from graphage.structure.graph import Graph

TO_INNER, TO_LEAF, LOOP = range(3)  # the kinds of link


def list_links(
    graph: Graph,
    nodes: Ints,
    number: Ints,
    tilt: Floats,
    has_claim: Flags,
    depth_rank: Ints,
    births: Floats,
) -> tuple[Ints, Ints, Floats, Floats, Floats, Ints]:
    """Return the first five fields of ``Links``, and each edge's link at its end of larger number.

    ``number`` is each graph node's place in ``nodes``, where all leaves share one after the last.
    ``births`` is an edge's weight in a claim, by kind of link and by the node's end.
    """
    begin = np.zeros(len(nodes) + 1, np.int32)
    np.cumsum(graph.degree[nodes], out=begin[1:])
    beside, edge = np.empty((2, begin[-1]), np.int32)
    parallel.over_slices(
        lambda part: _copy_ends(
            *graph.adjacency, nodes[part], number, len(nodes), begin[part.start :], beside, edge
        ),
        len(nodes),
    )
    is_sided = (births[:, 0] != births[:, 1]).any()
    side = np.zeros(len(edge), np.uint8)
    if is_sided:
        side[:] = graph.edges[edge, 0] != np.repeat(nodes, np.diff(begin))
    offset, other = np.zeros_like(begin), np.empty_like(beside)
    copies, rate = np.zeros((2, len(beside)), np.float32)
    weight, link_of = np.zeros((len(beside), 2), np.float32), np.empty(graph.n_edges, np.int32)
    last_link_to = np.full(len(nodes) + 2, -1, np.int32)
    found = offset, other, copies, rate, weight, link_of
    _merge_ends(begin, beside, edge, side, tilt, has_claim, depth_rank, births, last_link_to, found)
    count = offset[-1]
    return offset, other[:count], copies[:count], rate[:count], weight[:count], link_of


@numba.njit(cache=True, nogil=True)
def _copy_ends(
    offset: Ints,
    neighbour: Ints,
    incident: Ints,
    nodes: Ints,
    number: Ints,
    outside: int,
    begin: Ints,
    beside: Ints,
    edge: Ints,
) -> None:
    """Copy the nodes' adjacency lists in the chain's numbers, with each one's leaves first."""
    for own in range(len(nodes)):
        prefetch(offset, nodes[min(own + 2 * AHEAD, len(nodes) - 1)])
        prefetch(neighbour, offset[nodes[min(own + AHEAD, len(nodes) - 1)]])
        prefetch(incident, offset[nodes[min(own + AHEAD, len(nodes) - 1)]])
        shift = offset[nodes[own]] - begin[own]
        for place in range(begin[own], begin[own + 1]):
            beside[place], edge[place] = neighbour[place + shift], incident[place + shift]
    for own in range(len(nodes)):
        front = begin[own]
        for place in range(begin[own], begin[own + 1]):
            prefetch(number, beside[min(place + 2 * AHEAD, begin[len(nodes)] - 1)])
            numbered = number[beside[place]]
            beside[place] = beside[front]
            beside[front] = numbered
            edge[place], edge[front] = edge[front], edge[place]
            front += numbered == outside


@numba.njit(cache=True, nogil=True)
def _merge_ends(
    begin: Ints,
    beside: Ints,
    edge: Ints,
    side: NDArray[np.uint8],
    tilt: Floats,
    has_claim: Flags,
    depth_rank: Ints,
    births: Floats,
    last_link_to: Ints,
    found: tuple[Ints, Ints, Floats, Floats, Floats, Ints],
) -> None:
    """Make one link of a node's edges to each neighbour. A loop is listed twice."""
    offset, other, copies, rate, weight, link_of = found
    leaves_differ = births[TO_LEAF, 0] != births[TO_LEAF, 1]
    outside, n_links = len(tilt) - 1, 0
    for own in range(outside):
        for place in range(begin[own], begin[own + 1]):
            ahead = min(place + 2 * AHEAD, len(edge) - 1)
            prefetch(last_link_to, beside[ahead])
            prefetch(tilt, beside[ahead])
            prefetch(link_of, edge[ahead])
            far, end = beside[place], side[place]
            kind = TO_LEAF if far == outside else LOOP if far == own else TO_INNER
            key = far + (end if kind == TO_LEAF and leaves_differ else 0)
            link = last_link_to[key]
            if link < offset[own]:
                link = last_link_to[key] = n_links
                other[link] = far if kind == TO_INNER else outside
                rate[link] = 1 - tilt[own] - tilt[far]
                n_links += 1
            copies[link] += 0.5 if kind == LOOP else 1
            claim = (depth_rank[own] + 1) / 2 if kind == LOOP else 1
            weight[link, 0] += births[kind, end] * has_claim[own] * claim
            weight[link, 1] += births[kind, 1 - end] * has_claim[other[link]]
            link_of[edge[place]] = link  # the end of larger number comes last
        offset[own + 1] = n_links
