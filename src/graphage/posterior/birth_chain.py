"""Sixteen birth chains that move in step: their state and their running sums."""

import copy
from typing import Self

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.posterior.birth_moves import STRIDE, Links, fill_claims, measure, sweep
from graphage.posterior.lanes import WIDTH

_POOL = 4096  # random numbers drawn for a sweep, and read by each node from a place of its own
_CACHE_LINE = 64


class BirthChains:
    """Chains that start with each node at the given ``age``."""

    def __init__(self, links: Links, age: Floats, rng: np.random.Generator) -> None:
        self.links, self.rng = links, rng
        size = (len(age) + 1) * STRIDE
        room = np.zeros(size + _CACHE_LINE, np.float32)
        self.state = room[-room.ctypes.data % _CACHE_LINE // room.itemsize :][:size]
        self.ages[:-1] = age[:, None]
        self.ages[-1] = 1e30
        fill_claims(self.state, links)
        self.step = (2 / np.sqrt(links.decay.clip(1))).astype(np.float32)
        self.link_sums = np.zeros((len(links.other), 2), np.float32)
        self.node_sums = np.zeros((len(age), 2), np.float32)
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
            # Jumps that are seldom small mix faster than normal ones.
            jumps = rng.choice((-0.9, 0.9), _POOL + WIDTH) + rng.normal(0, 0.4, _POOL + WIDTH)
            thresholds = rng.standard_exponential(_POOL + WIDTH, np.float32)
            places = rng.bit_generator.random_raw(len(self.step) // 2 + 1).view(np.uint16) % _POOL
            self.acceptance = sweep(
                self.state,
                links,
                self.step,
                0.8 if tuning else 0.0,
                jumps.astype(np.float32),
                thresholds,
                places,
                scratch,
            )
        return self

    def measure(self) -> Self:
        """Add the present state to the running sums."""
        measure(self.state, self.links, self.link_sums, self.node_sums)
        self.n_measured += WIDTH
        return self

    def edge_times(self, chain: int, link_of: Ints, rng: np.random.Generator) -> Floats:
        """Draw every edge's time, as minus its age, given the births in one chain."""
        return _draw_times(self.ages[:, chain].astype(float), self.links, link_of, rng)


@numba.njit(cache=True, nogil=True)
def _draw_times(age: Floats, links: Links, link_of: Ints, rng: np.random.Generator) -> Floats:
    offset, other, _, rate, decay, _ = links
    younger = np.empty(len(other), np.int32)
    for node in range(len(decay)):
        for link in range(offset[node], offset[node + 1]):
            younger[link] = node if age[node] < age[other[link]] else other[link]
    times = np.empty(len(link_of))
    claim = np.zeros(len(decay))
    first_edge = np.full(len(decay), -1, np.int32)
    for edge in range(len(link_of)):
        link = link_of[edge]
        node, speed = younger[link], max(abs(rate[link]), 1e-6)
        within = -np.expm1(-speed * age[node])
        lag = -np.log1p(-rng.random() * within) / speed
        times[edge] = lag - age[node] if rate[link] > 0 else -lag
        if other[link] < len(decay):
            share = speed / within + min(rate[link], 0.0)
            claim[node] += share
            if rng.random() * claim[node] <= share:
                first_edge[node] = edge
    for node in range(len(decay)):
        if first_edge[node] >= 0:
            times[first_edge[node]] = -age[node]
    return times
