"""Sixteen birth chains that move in step: their state and their running sums."""

import copy
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numba
import numpy as np
from numpy.typing import NDArray

from graphage import parallel
from graphage.arrays import Floats, Ints
from graphage.posterior.births.model import BirthModel
from graphage.posterior.births.moves import STRIDE, Links, fill_claims, measure, scatter, sweep
from graphage.posterior.lanes import WIDTH

_POOL = 4096  # random numbers drawn for a sweep, and read by each node from a place of its own
_CACHE_LINE = 64
_AT_ONCE = 8192  # nodes


class SpanningTree(NamedTuple):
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
        tree: SpanningTree | None = None,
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
        self.ages[-1] = 1e30  # the last node stands for all leaves, and is older than any other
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
        forked = copy.copy(self)
        forked.state, forked.rng = self.state.copy(), rng
        return forked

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
