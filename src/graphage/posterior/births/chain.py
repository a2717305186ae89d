"""Sixteen birth chains that move in step: their state and their running sums."""

import copy
from typing import Self

import numba
import numpy as np
from numpy.typing import NDArray

from graphage.arrays import Flags, Floats, Ints
from graphage.posterior.base import first_ranks, ranks_in
from graphage.posterior.births.model import BirthModel
from graphage.posterior.births.moves import STRIDE, Links, fill_claims, measure, scatter, sweep
from graphage.posterior.lanes import WIDTH
from graphage.posterior.starts import date_levels, layered_times, nearest_history
from graphage.posterior.steps import UNDIRECTED, Steps
from graphage.structure.graph import Graph

_POOL = 4096  # random numbers drawn for a sweep, and read by each node from a place of its own
_CACHE_LINE = 64


class BirthChains:
    """Chains that start from the nodes' ``age``, or else from draws that keep their ``order``."""

    def __init__(
        self,
        links: Links,
        rng: np.random.Generator,
        *,
        age: Floats | None = None,
        order: Ints | None = None,
    ) -> None:
        self.links, self.rng, n_nodes = links, rng, len(links.decay)
        self._pool = min(_POOL, 4 << n_nodes.bit_length())
        size = (n_nodes + 1) * STRIDE
        room = np.zeros(size + _CACHE_LINE, np.float32)
        self.state = room[-room.ctypes.data % _CACHE_LINE // room.itemsize :][:size]
        if order is not None:
            scatter(self.state, links, order, self._exponentials(), self._places(1))
        elif age is not None:
            self.ages[:-1] = age[:, None]
        self.ages[-1] = 1e30
        fill_claims(self.state, links)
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
        links, rng = self.links, self.rng
        scratch = np.empty(np.diff(links.offset).max() * WIDTH, np.float32)
        for _ in range(n_sweeps):
            # Jumps that are never small mix faster than normal ones.
            jumps = rng.random(self._pool + WIDTH, np.float32) * 2.8 - 1.4
            jumps += np.copysign(np.float32(0.2), jumps)
            self.acceptance = sweep(
                self.state,
                links,
                self.step,
                0.8 if tuning else 0.0,
                jumps,
                self._exponentials(),
                self._places(2),
                scratch,
            )
        return self

    def _exponentials(self) -> Floats:
        return self.rng.standard_exponential(self._pool + WIDTH, np.float32)

    def _places(self, per_node: int) -> NDArray[np.uint16]:
        bits = self.rng.bit_generator.random_raw(len(self.links.decay) * per_node // 4 + 1)
        return np.asarray(bits).view(np.uint16) & np.uint16(self._pool - 1)

    def measure(self) -> Self:
        """Add the present state to the running sums."""
        measure(self.state, self.links, self.link_sums, self.node_sums)
        self.n_measured += WIDTH
        return self

    def edge_times(self, chain: int, link_of: Ints, rng: np.random.Generator) -> Floats:
        """Draw every edge's time, as minus its age, given the births in one chain."""
        return _draw_times(self.ages[:, chain].astype(float), self.links, link_of, rng)


def start_chains(
    graph: Graph, model: BirthModel, gamma: float, rng: np.random.Generator
) -> BirthChains:
    """Start from a history that follows the onion layers."""
    # Under a falling kernel, closures and long chains make the onion order the closer start.
    if model.start is None and gamma > -4 and gamma * graph.n_closures > -0.25 * graph.n_edges:
        links, nodes = model.links, model.nodes
        order = _connected_order(
            links.offset, links.other, graph.component[nodes], graph.is_root[nodes]
        )
        return BirthChains(model.links, rng, order=order)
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
        chains = BirthChains(model.links, rng, age=age)
        chains.step[model.pinned] = 0
        return chains
    return BirthChains(model.links, rng, age=-np.log(birth))


@numba.njit(cache=True, nogil=True)
def _connected_order(offset: Ints, other: Ints, component: Ints, is_root: Flags) -> Ints:
    """List the nodes by number, known roots first, putting off each until a neighbour is listed."""
    order, n_listed = np.empty(len(component), np.int64), 0
    is_listed = np.zeros(len(component) + 1, np.bool_)
    is_waiting = np.zeros(len(component) + 1, np.bool_)
    is_open = np.zeros(len(component), np.bool_)
    for roots_only in (True, False):
        for node in range(len(component)):
            if is_root[node] != roots_only:
                continue
            is_waiting[node] = is_open[component[node]]
            for link in range(offset[node], offset[node + 1]):
                is_waiting[node] &= not is_listed[other[link]]
            if is_waiting[node]:
                continue
            order[n_listed], is_listed[node], is_open[component[node]] = node, True, True
            n_followed, n_listed = n_listed, n_listed + 1
            while n_followed < n_listed:
                for link in range(offset[order[n_followed]], offset[order[n_followed] + 1]):
                    if is_waiting[other[link]]:
                        order[n_listed] = other[link]
                        is_listed[other[link]], is_waiting[other[link]] = True, False
                        n_listed += 1
                n_followed += 1
    return order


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
    runs = (start_chains(graph, model, gamma, rng).run(n_sweeps, tuning=True) for _ in range(count))
    return [chains.edge_times(0, model.link_of, rng) for chains in runs]
