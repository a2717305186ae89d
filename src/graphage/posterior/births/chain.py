"""Sixteen birth chains that move in step: their state and their running sums."""

import copy
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numba
import numpy as np
from numpy.typing import NDArray

from graphage import parallel
from graphage.arrays import Flags, Floats, Ints
from graphage.memory import AHEAD, prefetch
from graphage.posterior.base import first_ranks, ranks_in
from graphage.posterior.births.model import BirthModel
from graphage.posterior.births.moves import STRIDE, Links, fill_claims, measure, scatter, sweep
from graphage.posterior.lanes import WIDTH
from graphage.posterior.starts import date_levels, layered_times, nearest_history
from graphage.posterior.steps import UNDIRECTED, Steps
from graphage.structure.graph import Graph

_POOL = 4096  # random numbers drawn for a sweep, and read by each node from a place of its own
_CACHE_LINE = 64
_AT_ONCE = 8192  # nodes


class _Tree(NamedTuple):
    """A spanning tree, as ``scatter`` takes it."""

    order: Ints
    parent: Ints
    edges_below: Floats


class BirthChains:
    """Chains that start from the nodes' ``age``, or else from draws that follow a ``tree``."""

    def __init__(
        self,
        model: BirthModel,
        rng: np.random.Generator,
        *,
        age: Floats | None = None,
        tree: _Tree | None = None,
    ) -> None:
        links = self.links = model.links
        self.rng, self._phases, n_nodes = rng, model.phases, len(links.decay)
        self._most_links = int(np.diff(links.offset).max())
        self._pool = min(_POOL, 4 << n_nodes.bit_length())
        size = (n_nodes + 1) * STRIDE
        room = np.zeros(size + _CACHE_LINE, np.float32)
        self.state = room[-room.ctypes.data % _CACHE_LINE // room.itemsize :][:size]
        if tree is not None:
            scatter(self.state, *tree, links.oldest_age, self._exponentials(), self._places(1))
        elif age is not None:
            self.ages[:-1] = age[:, None]
        self.ages[-1] = 1e30
        self._for_all_nodes(fill_claims)
        self.step = (min(2, links.oldest_age) / np.sqrt(links.decay.clip(1))).astype(np.float32)
        self.link_sums = np.zeros((len(links.other), 2), np.float32)
        self.node_sums = np.zeros((n_nodes, 2), np.float32)
        self.n_measured = 0
        self.acceptance = 0.0

    @property
    def ages(self) -> Floats:
        """Each node's age in each chain."""
        return self.state.reshape(-1, STRIDE)[:, :WIDTH]

    def fork(self, rng: np.random.Generator) -> Self:
        """A copy that can run on without changing these chains."""
        twin = copy.copy(self)
        twin.state, twin.rng = self.state.copy(), rng
        return twin

    def run(self, n_sweeps: int, *, tuning: bool = False) -> Self:
        """Offer every node ``n_sweeps`` moves."""
        for _ in range(n_sweeps):
            # Jumps that are never small mix faster than normal ones.
            jumps = self.rng.random(self._pool + WIDTH, np.float32) * 2.8 - 1.4
            jumps += np.copysign(np.float32(0.2), jumps)
            chances = jumps, self._exponentials(), self._places(2)
            move = partial(self._move, 0.8 if tuning else 0.0, chances)
            accepted = sum(sum(parallel.on_threads(move, blocks)) for blocks in self._phases)
            self.acceptance = accepted / len(self.step)
        return self

    def _move(
        self, adaptation: float, chances: tuple[Floats, Floats, NDArray[np.uint16]], block: slice
    ) -> float:
        first, stop, scratch = block.start, block.stop, np.empty(self._most_links * WIDTH, "f")
        return sweep(self.state, self.links, first, stop, self.step, adaptation, *chances, scratch)

    def _for_all_nodes(self, kernel: Callable[..., None], *sums: Floats) -> None:
        parallel.over_slices(
            lambda part: kernel(self.state, self.links, part.start, part.stop, *sums),
            len(self.links.decay),
            _AT_ONCE,
        )

    def _exponentials(self) -> Floats:
        return self.rng.standard_exponential(self._pool + WIDTH, np.float32)

    def _places(self, per_node: int) -> NDArray[np.uint16]:
        bits = self.rng.bit_generator.random_raw(len(self.links.decay) * per_node // 4 + 1)
        return np.asarray(bits).view(np.uint16) & np.uint16(self._pool - 1)

    def measure(self) -> Self:
        """Add the present state to the running sums."""
        self._for_all_nodes(measure, self.link_sums, self.node_sums)
        self.n_measured += WIDTH
        return self

    def edge_times(self, chain: int, link_of: Ints, rng: np.random.Generator) -> Floats:
        """Draw every edge's time, as minus its age, given the births in one chain."""
        return _draw_times(self.ages[:, chain].astype(float), self.links, link_of, rng)


def starter(
    graph: Graph, model: BirthModel, gamma: float
) -> Callable[[np.random.Generator], BirthChains]:
    """A function that starts chains from a history that follows the onion layers."""
    # Under a falling kernel, closures and long chains make the onion order the closer start.
    if model.start is None and gamma > -4 and gamma * graph.n_closures > -0.25 * graph.n_edges:
        return partial(BirthChains, model, tree=_spanning_tree(graph, model))
    return partial(_start_by_layers, graph, model)


def _start_by_layers(graph: Graph, model: BirthModel, rng: np.random.Generator) -> BirthChains:
    levels = date_levels(None, graph.n_edges, model.start)
    rank = ranks_in(nearest_history(graph, layered_times(graph, model.layer, rng), levels))
    # A first edge has two new ends, of which a known root, or else either, has to be the older.
    first = first_ranks(graph, rank)
    one, other = graph.edges[first[graph.edges[:, 0]] == first[graph.edges[:, 1]]].T
    keeps_order = graph.is_root[one] | ~graph.is_root[other] & (rng.random(len(one)) < 0.5)
    first[np.where(keeps_order, one, other)] -= 0.5
    birth = (first[model.nodes] + 1) / (graph.n_edges + 1)
    if model.start is not None:
        offset, scale = model.clock
        age = -np.log((birth.clip(model.start.mean()) - offset) / scale)
        age = age.clip(0, 0.9999 * model.links.oldest_age)
        age[model.pinned] = model.links.oldest_age
        chains = BirthChains(model, rng, age=age)
        chains.step[model.pinned] = 0
        return chains
    return BirthChains(model, rng, age=-np.log(birth))


def _spanning_tree(graph: Graph, model: BirthModel) -> _Tree:
    """Hang each node from its deepest neighbour. Known roots count as the deepest of all."""
    links, count = model.links, len(model.nodes)
    wanted = ranks_in(model.depth_rank)
    if len(graph.roots):
        wanted = wanted[np.argsort(~graph.is_root[model.nodes[wanted]], kind="stable")]
    tree = _Tree(np.empty_like(wanted), np.empty_like(wanted), np.zeros(count, np.float32))
    position, is_open = np.full(count + 1, count, np.int32), np.zeros(graph.n_components, np.bool_)
    component, is_waiting = graph.component[model.nodes[wanted]], np.zeros(count + 1, np.bool_)
    _connect(links, wanted, component, is_open, is_waiting, position, tree)
    return tree


@numba.njit(cache=True, nogil=True)
def _connect(
    links: Links,
    wanted: Ints,
    component: Ints,
    is_open: Flags,
    is_waiting: Flags,
    position: Ints,
    tree: _Tree,
) -> None:
    """List the nodes in the ``wanted`` order, putting off each until a neighbour is listed.

    A node's parent is its first neighbour in the list, and an edge counts at its later end.
    """
    offset, other, copies, _, _, _, _, _ = links
    (order, parent, edges_below), outside, n_listed = tree, len(wanted), 0
    for index in range(len(wanted)):
        if index + 3 * AHEAD < len(wanted):
            prefetch(offset, wanted[index + 3 * AHEAD])
            prefetch(other, offset[wanted[index + 2 * AHEAD]])
            prefetch(copies, offset[wanted[index + 2 * AHEAD]])
            for link in range(offset[wanted[index + AHEAD]], offset[wanted[index + AHEAD] + 1]):
                prefetch(position, other[link])
        node, waits = wanted[index], is_open[component[index]]
        for link in range(offset[node], offset[node + 1]):
            waits &= position[other[link]] >= n_listed
        is_waiting[node] = waits
        if waits:
            continue
        order[n_listed], position[node], is_open[component[index]] = node, n_listed, True
        n_followed, n_listed = n_listed, n_listed + 1
        while n_followed < n_listed:
            node, first = order[n_followed], n_followed
            for link in range(offset[node], offset[node + 1]):
                beside = other[link]
                first = min(first, position[beside])
                is_later_end = (position[beside] < n_followed) | (beside == outside)
                edges_below[node] += copies[link] * is_later_end
                if is_waiting[beside]:
                    order[n_listed], position[beside], is_waiting[beside] = beside, n_listed, False
                    n_listed += 1
            parent[node], n_followed = order[first], n_followed + 1
    for index in range(len(order) - 1, -1, -1):
        prefetch(edges_below, parent[order[max(index - AHEAD, 0)]])
        node = order[index]
        edges_below[parent[node]] += edges_below[node] * (parent[node] != node)


@numba.njit(cache=True, nogil=True)
def _draw_times(age: Floats, links: Links, link_of: Ints, rng: np.random.Generator) -> Floats:
    offset, other, copies, rate, weight, decay, unborn, _ = links
    younger = np.empty(len(other), np.int32)
    claim, first_edge = np.full(len(decay), unborn), np.full(len(decay), -1, np.int32)
    for node in range(len(decay)):
        for link in range(offset[node], offset[node + 1]):
            younger[link] = node if age[node] < age[other[link]] else other[link]
    times = np.empty(len(link_of))
    for edge in range(len(link_of)):
        link = link_of[edge]
        node, speed = younger[link], max(abs(rate[link]), 1e-6)
        within = -np.expm1(-speed * age[node])
        lag = -np.log1p(-rng.random() * within) / speed
        times[edge] = lag - age[node] if rate[link] > 0 else -lag
        share = weight[link, int(node == other[link])] / copies[link]
        if share:
            share *= speed / within + min(rate[link], 0.0)
            claim[node] += share
            if rng.random() * claim[node] <= share:
                first_edge[node] = edge
    for node in range(len(decay)):
        if first_edge[node] >= 0:
            times[first_edge[node]] = -age[node]
    return times


def rough_times(
    graph: Graph,
    gamma: float,
    count: int,
    rng: np.random.Generator,
    n_sweeps: int,
    steps: Steps = UNDIRECTED,
    start: Flags | None = None,
) -> list[Floats]:
    """Edge times from ``count`` short runs that start independently."""
    model = BirthModel.of(graph, gamma, rng, steps, start)
    begin = starter(graph, model, gamma)
    runs = (begin(rng).run(n_sweeps, tuning=True) for _ in range(count))
    return [chains.edge_times(0, model.link_of, rng) for chains in runs]
