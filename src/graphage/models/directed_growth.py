"""The directed model's simulator, at a constant cost per edge.

A node is picked in proportion to degree plus offset by taking either the end of a uniform old
edge or a uniform node. Ends that belong to departed nodes are thrown out when they come up.
"""

from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Flags, Ints

_BATCH = 4_000_000  # edges between returns to Python, which lets Ctrl-C through
_BLOCK = 1024
NOBODY = -1


class Rules(NamedTuple):
    """A step's probabilities. The first four are running sums of the scenarios' shares."""

    to_alpha: float
    to_beta: float
    to_gamma: float
    to_xi: float
    delta_in: float
    delta_out: float
    further: float
    reciprocity: float
    hazard: float
    addition: float = 0.0
    superstar: float = 0.0

    @property
    def are_plain(self) -> bool:
        """Whether every step is one of the five scenarios, and nobody leaves."""
        return not any((self.further, self.reciprocity, self.hazard, self.addition, self.superstar))


class _Counts(NamedTuple):
    """What the general kernel carries from one call to the next, besides its arrays."""

    n_nodes: int
    n_active: int
    n_sources: int
    n_targets: int
    n_leaving: int = 0
    star: int = NOBODY
    newcomer: int = NOBODY
    unanswered: bool = False


class _Pools(NamedTuple):
    """The edge ends and nodes that can still be picked, and a flag on each node that has left."""

    sources: Ints
    targets: Ints
    active: Ints
    gone: Flags


class Growth:
    """A network being grown, under rules that may change along the way."""

    _counts: _Counts  # set together with the pools, once the rules need them

    def __init__(self, n_edges: int, start: Ints | None) -> None:
        start = np.array([[0, 0]]) if start is None else start
        self.size = len(start)
        self.edges = np.empty((n_edges, 2), np.int64)
        self.edges[: self.size] = start
        self.pools: _Pools | None = None
        self._n_nodes = int(start.max()) + 1

    def extend(self, size: int, rules: Rules, rng: np.random.Generator) -> None:
        """Add edges until there are ``size`` of them."""
        if self.pools is None and not rules.are_plain:
            self._fill_pools()
        while self.size < size:
            edges = self.edges[: min(self.size + _BATCH, size)]
            if self.pools is None:
                self._n_nodes = _grow_plain(edges, self.size, self._n_nodes, rules, rng)
            else:
                self._counts = _grow(edges, self.size, *self.pools, self._counts, rules, rng)
            self.size = len(edges)

    def _fill_pools(self) -> None:
        most_nodes = self._n_nodes + 2 * (len(self.edges) - self.size)
        ends = np.empty((2, len(self.edges)), np.int32)
        ends[:, : self.size] = self.edges[: self.size].T
        active = np.empty(most_nodes, np.int32)
        active[: self._n_nodes] = np.arange(self._n_nodes)
        self.pools = _Pools(ends[0], ends[1], active, np.zeros(most_nodes, np.bool_))
        self._counts = _Counts(self._n_nodes, self._n_nodes, self.size, self.size)


@numba.njit(cache=True, nogil=True)
def _grow_plain(
    edges: Ints, first: int, n_nodes: int, rules: Rules, rng: np.random.Generator
) -> int:
    """Grow by the five scenarios alone, and return the number of nodes.

    A block is first written as nodes and as marks, ~e for "the same end as edge e", and the marks
    are then looked up. With arithmetic in place of branches, the reads from memory overlap.
    """
    offsets = rules.delta_out, rules.delta_in
    per_offset = 1 / max(offsets[0], 1e-300), 1 / max(offsets[1], 1e-300)
    for block in range(first, len(edges), _BLOCK):
        stop = min(block + _BLOCK, len(edges))
        for edge in range(block, stop):
            chance = rng.random()
            is_new = (chance < rules.to_alpha) | (chance >= rules.to_gamma), chance >= rules.to_beta
            is_pair = (chance >= rules.to_gamma) & (chance < rules.to_xi)
            for side in range(2):
                mass = rng.random() * (edge + offsets[side] * n_nodes)
                node = min(int(max(mass - edge, 0.0) * per_offset[side]), n_nodes - 1)
                node += is_new[side] * (n_nodes + side * is_pair - node)
                copies = (mass < edge) & (not is_new[side])
                edges[edge, side] = node + copies * (~int(min(mass, edge)) - node)
            n_nodes += (is_new[0] | is_new[1]) + is_pair
        for edge in range(block, stop):
            for side in range(2):
                mark = edges[edge, side]
                edges[edge, side] = edges[edge + (mark < 0) * (~mark - edge), side]
    return n_nodes


@numba.njit(cache=True, nogil=True, inline="always")
def follow(
    source: int, target: int, is_new: bool, answers: bool, newcomer: int
) -> tuple[int, bool]:
    """After an edge, say which newcomer may send another, and whether an answer may come.

    ``answers`` is whether the edge reverses one that was open to an answer, even if by chance.
    All this can be read off the edges, which makes the likelihood exact.
    """
    if answers:
        return newcomer, False
    return source if is_new or source == newcomer else NOBODY, source != target


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _grow(
    edges: Ints,
    first: int,
    sources: Ints,
    targets: Ints,
    active: Ints,
    gone: Flags,
    counts: _Counts,
    rules: Rules,
    rng: np.random.Generator,
) -> _Counts:
    n_nodes, n_active, n_sources, n_targets, n_leaving, star, newcomer, unanswered = counts

    def pick(ends: Ints, n_ends: int, n_active: int, offset: float) -> tuple[int, int]:
        while n_ends > 0:
            mass = rng.random() * (n_ends + offset * n_active)
            if mass >= n_ends:
                return active[min(int((mass - n_ends) / offset), n_active - 1)], n_ends
            if n_active == n_nodes or not gone[ends[int(mass)]]:
                return ends[int(mass)], n_ends
            n_ends -= 1
            ends[int(mass)] = ends[n_ends]
        return active[int(rng.random() * n_active)], 0

    for edge in range(first, len(edges)):
        source, target, n_before, to_usual_target = NOBODY, NOBODY, n_nodes, True
        if rules.reciprocity > 0 and unanswered and rng.random() < rules.reciprocity:
            source, target = edges[edge - 1, 1], edges[edge - 1, 0]
        elif rules.further > 0 and newcomer != NOBODY and rng.random() < rules.further:
            source = newcomer
        else:
            # Departures wait for the end of a step, so nobody leaves in the middle of one.
            while n_leaving > 0:
                seat = int(rng.random() * n_active)
                gone[active[seat]] = True
                n_active, n_leaving = n_active - 1, n_leaving - 1
                active[seat] = active[n_active]
            if rules.superstar > 0 and rng.random() < rules.superstar:
                if star == NOBODY:
                    star = n_nodes
                    n_nodes, n_before = n_nodes + 1, n_before + 1
                source, target, to_usual_target = n_nodes, star, False
            elif rules.addition > 0 and rng.random() < rules.addition:
                source = active[int(rng.random() * n_active)]
                target = active[int(rng.random() * n_active)]
            else:
                chance = rng.random()
                if chance < rules.to_alpha:
                    source = n_nodes
                elif chance >= rules.to_gamma:
                    source, target = n_nodes, n_nodes + (chance < rules.to_xi)
                elif chance >= rules.to_beta:
                    target = n_nodes
        # Known before the picks, so that no branch has to wait for their reads from memory.
        n_after = max(source, target) + 1
        if source == NOBODY:
            source, n_sources = pick(sources, n_sources, n_active, rules.delta_out)
        if target == NOBODY:
            target, n_targets = pick(targets, n_targets, n_active, rules.delta_in)
        while n_nodes < n_after:
            active[n_active] = n_nodes
            n_active, n_nodes = n_active + 1, n_nodes + 1
            if rules.hazard > 0:
                leaving = rng.poisson(rules.hazard * n_active / n_nodes)
                n_leaving = min(n_leaving + leaving, n_active - 1)
        edges[edge, 0], edges[edge, 1] = source, target
        sources[n_sources], targets[n_targets] = source, target
        n_sources, n_targets = n_sources + 1, n_targets + to_usual_target
        if (rules.further > 0 or rules.reciprocity > 0) and to_usual_target:
            answers = unanswered and source == edges[edge - 1, 1] and target == edges[edge - 1, 0]
            newcomer, unanswered = follow(source, target, source >= n_before, answers, newcomer)
        else:
            newcomer, unanswered = NOBODY, False
    return _Counts(n_nodes, n_active, n_sources, n_targets, n_leaving, star, newcomer, unanswered)
