"""A graph reduced to what the birth chain moves: inner nodes, their links and their rates."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.posterior.births.blocks import Phases, in_blocks
from graphage.posterior.births.links import LOOP, list_links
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
        by_depth = _deepest_first(graph, _inner_nodes(graph, is_first), layer, rng)
        depth_rank, phases = in_blocks(graph, by_depth)
        nodes = by_depth[depth_rank]
        number = np.full(graph.n_nodes, len(nodes), np.int32)
        number[nodes] = np.arange(len(nodes))
        if steps.are_directed:
            (first_tilt, later_tilt), births = directed_tilts(graph, steps), _births(steps)
        else:
            (first_tilt, later_tilt), births = tilts(graph, gamma, start_degree), _EITHER_WAY
        degree = graph.degree[nodes]
        *by_link, link_of = list_links(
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
        decay[looped] += births.weight[LOOP, 0] * (depth_rank[looped] + 1) > 1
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


def _inner_nodes(graph: Graph, is_first: Flags) -> Ints:
    """The nodes that get an age: all but the leaves that are not known to have come first."""
    is_inner = (graph.degree > 1) | is_first
    offset, neighbour, edge = graph.adjacency
    leaves = np.flatnonzero(~is_inner)
    lone = leaves[~is_inner[neighbour[offset[leaves]]]]
    is_inner[graph.edges[edge[offset[lone]], 0]] = True  # a lone edge needs one end to hang from
    return np.flatnonzero(is_inner)


def _deepest_first(graph: Graph, nodes: Ints, layer: Ints, rng: np.random.Generator) -> Ints:
    """Sort by layer, then degree, then chance, since labels must not decide the start.

    Like nodes side by side keep the hubs in cache and the loops over links predictable. The keys
    and the node share one integer, which sorts far faster than several arrays.
    """
    depth = np.minimum(layer[nodes], 255) << 8 | np.minimum(graph.degree[nodes], 255)
    keys = (2**16 - 1 - depth).astype(np.uint64) << np.uint64(48)
    keys |= rng.integers(2**17, size=len(nodes), dtype=np.uint64) << np.uint64(31)
    keys |= nodes.view(np.uint64)
    keys.sort()
    return keys.astype(np.int32) & np.int32(2**31 - 1)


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
