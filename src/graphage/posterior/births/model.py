"""A graph reduced to what the birth chain moves: inner nodes, their links and their rates."""

from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Flags, Floats, Ints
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

    If ``start`` flags the edges that growth began from, their nodes are ``pinned`` as the oldest.
    """

    links: Links
    nodes: Ints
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
        # A lone edge needs one end to hang from.
        lone = graph.edges[~(is_inner[graph.edges[:, 0]] | is_inner[graph.edges[:, 1]])]
        is_inner[lone[:, 0]] = True
        inner = rng.permutation(np.flatnonzero(is_inner))  # labels must not decide the start
        # Like nodes side by side keep the hubs in cache and the loops over links predictable.
        depth = np.minimum(layer[inner], 255) << 8 | np.minimum(graph.degree[inner], 255)
        nodes = inner[np.argsort(~depth.astype(np.uint16), kind="stable")]
        number = np.full(graph.n_nodes, len(nodes), np.int32)
        number[nodes] = np.arange(len(nodes))
        if steps.are_directed:
            (first_tilt, later_tilt), births = directed_tilts(graph, steps), _births(steps)
        else:
            (first_tilt, later_tilt), births = tilts(graph, gamma, start_degree), _EITHER_WAY
        degree = graph.degree[nodes]
        offset, other, count, rate, weight, link_of = _link(
            graph.edges,
            number,
            np.append(later_tilt[degree], first_tilt[1]).astype(np.float32),
            np.append(~is_first[nodes], False),
            births.weight,
        )
        decay = (first_tilt - later_tilt)[degree].astype(np.float32)
        unborn = max(births.unborn * float(decay[0]), _NO_MERGING)
        # A new loop beats a closure by the number of nodes, so by one more power of the time. The
        # node's place in the onion stands in for that number.
        looped = np.unique(number[graph.edges[graph.edges[:, 0] == graph.edges[:, 1], 0]])
        decay[looped] += births.weight[_LOOP, 0] * (looped + 1) > 1
        oldest_age = float(np.log(graph.n_edges) + 3)
        if start is not None:
            oldest_age = float(np.float32(-np.log(weight_at_start(graph, gamma, start_degree))))
        links = Links(offset, other, count, rate, weight, decay, unborn, oldest_age)
        return cls(links, nodes, link_of, layer, start, number[given])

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


@numba.njit(cache=True, nogil=True)
def _link(
    edges: Ints, number: Ints, tilt: Floats, has_claim: Flags, births: Floats
) -> tuple[Ints, Ints, Floats, Floats, Floats, Ints]:
    """List each inner node's links, and give each edge the link at its end of larger number."""
    outside = len(tilt) - 1
    ends = np.empty_like(edges)
    begin = np.zeros(outside + 3, np.int32)
    for edge in range(len(edges)):
        for side in range(2):
            ends[edge, side] = number[edges[edge, side]]
        for side in range(1 + (ends[edge, 0] != ends[edge, 1])):
            begin[ends[edge, side] + 2] += 1
    for node in range(outside + 1):
        begin[node + 2] += begin[node + 1]
    listed = np.empty((begin[outside + 1], 2), np.int32)  # the other end, and 2 * edge + side
    for edge in range(len(edges)):
        for side in range(1 + (ends[edge, 0] != ends[edge, 1])):
            own = ends[edge, side]
            if own < outside:
                listed[begin[own + 1], 0] = ends[edge, 1 - side]
                listed[begin[own + 1], 1] = 2 * edge + side
                begin[own + 1] += 1

    offset, other = np.zeros(outside + 1, np.int32), np.empty(len(listed), np.int32)
    count, rate = np.zeros(len(listed), np.float32), np.empty(len(listed), np.float32)
    weight, link_of = np.zeros((len(listed), 2), np.float32), np.empty(len(edges), np.int32)
    last_link_to = np.full(outside + 2, -1, np.int32)
    leaves_differ = births[_TO_LEAF, 0] != births[_TO_LEAF, 1]
    n_links = 0
    for own in range(outside):
        for place in range(begin[own], begin[own + 1]):
            beside, side = listed[place, 0], listed[place, 1] & 1
            kind = _TO_LEAF if beside == outside else _LOOP if beside == own else _TO_INNER
            key = beside + (side if kind == _TO_LEAF and leaves_differ else 0)
            link = last_link_to[key]
            if link < offset[own]:
                link = last_link_to[key] = n_links
                other[link] = beside if kind == _TO_INNER else outside
                rate[link] = 1 - tilt[own] - tilt[beside]
                n_links += 1
            count[link] += 1
            weight[link, 0] += (
                births[kind, side] * has_claim[own] * (own + 1 if beside == own else 1)
            )
            weight[link, 1] += births[kind, 1 - side] * has_claim[other[link]]
            if beside <= own or kind == _TO_LEAF:
                link_of[listed[place, 1] >> 1] = link
        offset[own + 1] = n_links
    return offset, other[:n_links], count[:n_links], rate[:n_links], weight[:n_links], link_of
