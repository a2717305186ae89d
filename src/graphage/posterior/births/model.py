"""A graph reduced to what the birth chain moves: inner nodes, their links and their rates."""

from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from graphage import parallel
from graphage.arrays import Flags, Floats, Ints
from graphage.memory import AHEAD, prefetch
from graphage.posterior.births.blocks import Phases, in_blocks
from graphage.posterior.births.moves import Links
from graphage.posterior.births.tilts import directed_tilts, tilts, weight_at_start
from graphage.posterior.steps import (
    CLOSURE,
    NEW_LOOP,
    NEW_SOURCE,
    NEW_TARGET,
    PAIR,
    UNDIRECTED,
    Steps,
)
from graphage.structure.graph import Graph
from graphage.structure.onion import onion_layers

_NO_MERGING = 1e-11  # an unborn node's claim where each component starts once
_TO_INNER, _TO_LEAF, _LOOP = range(3)


class _Births(NamedTuple):
    """An edge's weight in a claim, by kind of link and by the node's end; and that of no edge."""

    weight: Floats
    unborn: float


_EITHER_WAY = _Births(np.array([[1, 1], [0, 0], [0, 0]], np.float32), 0.0)


@dataclass(frozen=True, eq=False, repr=False)
class BirthModel:
    """``nodes`` lists the graph's node behind each chain node; ``link_of`` each edge's link.

    ``depth_rank`` is each chain node's place in the onion, from its core.
    If ``start`` flags the edges that growth began from, their nodes are ``pinned`` as the oldest.
    """

    links: Links
    phases: Phases
    nodes: Ints
    depth_rank: Ints
    link_of: Ints
    layer: Ints
    start: Flags | None
    pinned: Ints

    @classmethod
    def of(
        cls,
        graph: Graph,
        gamma: float,
        rng: np.random.Generator,
        steps: Steps = UNDIRECTED,
        start: Flags | None = None,
    ) -> "BirthModel":
        layer = onion_layers(graph)
        seed = graph.edges[:0] if start is None else graph.edges[start]
        given, start_degree = np.unique(seed, return_counts=True)
        is_first = graph.is_root.copy()
        is_first[given] = True
        is_inner = (graph.degree > 1) | is_first
        offset, neighbour, _ = graph.adjacency
        leaves = np.flatnonzero(~is_inner)
        lone = leaves[~is_inner[neighbour[offset[leaves]]]]
        # A lone edge needs one end to hang from.
        is_inner[graph.edges[graph.adjacency.edge[offset[lone]], 0]] = True
        inner = np.flatnonzero(is_inner)
        # Like nodes side by side keep the hubs in cache and the loops over links predictable.
        depth = np.minimum(layer[inner], 255) << 8 | np.minimum(graph.degree[inner], 255)
        # Labels must not decide the start, so ties go by chance.
        keys = (2**16 - 1 - depth).astype(np.uint64) << np.uint64(48)
        keys |= rng.integers(2**17, size=len(inner), dtype=np.uint64) << np.uint64(31)
        keys |= inner.view(np.uint64)
        keys.sort()
        by_depth = keys.astype(np.int32) & np.int32(2**31 - 1)
        depth_rank, phases = in_blocks(graph, by_depth)
        nodes = by_depth[depth_rank]
        number = np.full(graph.n_nodes, len(nodes), np.int32)
        number[nodes] = np.arange(len(nodes))
        if steps.are_directed:
            (first_tilt, later_tilt), births = directed_tilts(graph, steps), _births(steps)
        else:
            (first_tilt, later_tilt), births = tilts(graph, gamma, start_degree), _EITHER_WAY
        degree = graph.degree[nodes]
        *by_link, link_of = _links(
            graph,
            nodes,
            number,
            np.append(later_tilt[degree], first_tilt[1]).astype(np.float32),
            np.append(~is_first[nodes], False),
            depth_rank,
            births.weight,
        )
        decay = (first_tilt - later_tilt)[degree].astype(np.float32)
        unborn = max(births.unborn * float(decay[0]), _NO_MERGING)
        # A new loop beats a closure by the number of nodes, so by one more power of the time. The
        # node's place in the onion stands in for that number.
        looped = np.unique(number[graph.edges[graph.edges[:, 0] == graph.edges[:, 1], 0]])
        decay[looped] += births.weight[_LOOP, 0] * (depth_rank[looped] + 1) > 1
        oldest_age = float(np.log(graph.n_edges) + 3)
        if start is not None:
            oldest_age = float(np.float32(-np.log(weight_at_start(graph, gamma, start_degree))))
        links = Links._make([*by_link, decay, unborn, oldest_age])
        return cls(links, phases, nodes, depth_rank, link_of, layer, start, number[given])

    @property
    def clock(self) -> tuple[float, float]:
        """The offset and scale that turn the chain's time into a share of all the edges."""
        if self.start is None:
            return 0.0, 1.0
        scale = float((1 - self.start.mean()) / -np.expm1(-self.links.oldest_age))
        return 1 - scale, scale


def _births(steps: Steps) -> _Births:
    """Weigh the directed model's births, in a form that ties no two nodes to one age.

    A pair is a node that is there unborn, and whose first edge brings the other. Unborn nodes add
    to the single births too, which give up as much. That is exact while a step's ends are no more
    often both new than if they were independent; between inner nodes any excess is split in two.
    """
    closure, pair, loop = steps.share[[CLOSURE, PAIR, NEW_LOOP]]
    single, pull = steps.share[[NEW_SOURCE, NEW_TARGET]], steps.per_offset + steps.nodes_per_edge
    excess = steps.excess_pairs
    inner = (single + excess) * pull / (closure - excess)
    both = (pair - excess) * pull.prod() / (closure - excess)
    # The smaller root of u * (sum of inner - u) = both.
    unborn = 2 * both / (inner.sum() + np.sqrt(max(inner.sum() ** 2 - 4 * both, 0)))
    with_leaf = pair * pull / single[::-1]
    weight = np.array([inner - unborn, with_leaf - unborn, [loop * pull.prod() / closure] * 2])
    return _Births((weight.clip(0) / inner.sum()).astype(np.float32), unborn / inner.sum())


def _links(
    graph: Graph,
    nodes: Ints,
    number: Ints,
    tilt: Floats,
    has_claim: Flags,
    depth_rank: Ints,
    births: Floats,
) -> tuple[Ints, Ints, Floats, Floats, Floats, Ints]:
    """List each inner node's links, and give each edge the link at its end of larger number."""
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
    leaves_differ = births[_TO_LEAF, 0] != births[_TO_LEAF, 1]
    outside, n_links = len(tilt) - 1, 0
    for own in range(outside):
        for place in range(begin[own], begin[own + 1]):
            ahead = min(place + 2 * AHEAD, len(edge) - 1)
            prefetch(last_link_to, beside[ahead])
            prefetch(tilt, beside[ahead])
            prefetch(link_of, edge[ahead])
            far, end = beside[place], side[place]
            kind = _TO_LEAF if far == outside else _LOOP if far == own else _TO_INNER
            key = far + (end if kind == _TO_LEAF and leaves_differ else 0)
            link = last_link_to[key]
            if link < offset[own]:
                link = last_link_to[key] = n_links
                other[link] = far if kind == _TO_INNER else outside
                rate[link] = 1 - tilt[own] - tilt[far]
                n_links += 1
            copies[link] += 0.5 if kind == _LOOP else 1
            claim = (depth_rank[own] + 1) / 2 if kind == _LOOP else 1
            weight[link, 0] += births[kind, end] * has_claim[own] * claim
            weight[link, 1] += births[kind, 1 - end] * has_claim[other[link]]
            link_of[edge[place]] = link  # the end of larger number comes last
        offset[own + 1] = n_links
