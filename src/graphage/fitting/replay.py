"""A timed network in order of arrival, and what each edge found when it came."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numba
import numpy as np

from graphage import parallel
from graphage.arrays import Flags, Floats, Ints
from graphage.errors import InputError
from graphage.io.labels import number_integers
from graphage.network import Network

ALPHA, BETA, GAMMA, XI, RHO = range(5)
NEW = -1
COARSE_TIES = 0.01  # the share of the edges at one time beyond which their order matters
_HARMLESS_TIE = 100


class Trace(NamedTuple):
    """For each edge: its scenario, and the state of the network just before it.

    ``in_degree`` is the target's and ``out_degree`` the source's, or NEW for a new node.
    """

    scenario: Ints
    in_degree: Ints
    out_degree: Ints
    n_nodes: Ints
    mean_degree: Floats

    def part(self, first: int, last: int) -> "Trace":
        """Return the records of the ranks from ``first`` up to ``last``."""
        return Trace(*(column[first:last] for column in self))  # type: ignore[arg-type]


def missing_times(network: Network) -> str | None:
    """Say why the network's times give no order, or None if they give one."""
    n_undated = network.n_edges if network.times is None else int(np.isnan(network.times).sum())
    if network.times is None or n_undated == network.n_edges:
        return "the edges have no times"
    if n_undated:
        return f"{n_undated:,} of the {network.n_edges:,} edges have no time"
    if network.n_edges > 1 and network.times.min() == network.times.max():
        return "all the edges have the same time"
    return None


@dataclass(frozen=True, eq=False, repr=False)
class Replay:
    """The edges by time, after those flagged in ``start``. Ties are broken at random.

    With ``keep_together``, the tied edges of one newcomer or of one pair stay next to each other.
    """

    network: Network
    start: Flags | None = None
    seed: int = 0
    keep_together: bool = False

    @classmethod
    def required(cls, network: Network, purpose: str, seed: int = 0) -> "Replay":
        """Return the replay, or refuse a network whose times give no order."""
        if reason := missing_times(network):
            raise InputError(
                f"{purpose} needs the order of the edges, but {reason}. Name the time column "
                "(--time), or pass times=."
            )
        return cls(network, seed=seed)

    @property
    def n_given(self) -> int:
        """How many edges are taken as given: those of the start, or else the first."""
        return 1 if self.start is None else int(self.start.sum())

    @cached_property
    def _by_time(self) -> tuple[Ints, Floats]:
        edges, times = self.network.edges, self.network.times
        assert times is not None
        keys = times if self.start is None else np.where(self.start, -np.inf, times)
        if (keys[1:] >= keys[:-1]).all():
            return edges, times
        order = np.argsort(keys)
        return edges.take(order, axis=0), times[order]

    @property
    def times(self) -> Floats:
        """The time of each rank."""
        return self._by_time[1]

    @cached_property
    def begins_time(self) -> Flags:
        """Whether each rank is the first with its time; so is the first after the start."""
        begins = np.append(True, self.times[1:] != self.times[:-1])
        if self.start is not None:
            begins[: self.n_given + 1] = True
        return begins

    @property
    def tie_ends(self) -> Flags | None:
        """Whether each rank is the last with its time; None if ranges leave the order unsure."""
        return np.append(self.begins_time[1:], True) if self.network.time_ranges is None else None

    @cached_property
    def _tie_bounds(self) -> Ints:
        """The first rank, and the one past the last, of each group of tied edges."""
        return np.flatnonzero(np.diff(self.begins_time, append=True)).reshape(-1, 2) + np.arange(2)

    @property
    def n_tied(self) -> int:
        """How many edges share their time with another."""
        return int(np.diff(self._tie_bounds).sum())

    @property
    def largest_tie(self) -> int:
        """The most edges that share one time, or 0."""
        return int(np.diff(self._tie_bounds).max(initial=0))

    @property
    def is_coarse(self) -> bool:
        """Whether so many edges share a time that the order within it affects estimates."""
        return self.largest_tie > COARSE_TIES * self.network.n_edges

    @property
    def first_reliable(self) -> int:
        """The first rank after the opening ties that are too large beside the network before them.

        Within such a tie degrees change so much that a random order misreads them.
        """
        rank = self.n_given
        for first, last in self._tie_bounds[
            np.diff(self._tie_bounds)[:, 0] > _HARMLESS_TIE
        ].tolist():
            if first > rank + _HARMLESS_TIE or last - first < first / 4:
                break
            rank = last
        return rank

    @cached_property
    def edges(self) -> Ints:
        """The edges in order of arrival."""
        edges = self._by_time[0]
        if not self.n_tied:
            return edges
        rng = parallel.generator(self.seed)
        if self.keep_together:
            edges = edges[self._grouped_order(edges, rng)]
        shuffle = not self.keep_together
        return _break_ties(edges.copy(), self._tie_bounds, self.network.n_nodes, shuffle, rng)

    def _grouped_order(self, edges: Ints, rng: np.random.Generator) -> Ints:
        """Sort each tie by the younger end and then the older, nodes of one age at random."""
        moment = np.cumsum(self.begins_time)
        arrival = np.full(self.network.n_nodes, np.inf)
        np.minimum.at(arrival, edges.ravel(), np.repeat(moment, 2).astype(float))
        luck = rng.random((2, len(arrival)))
        ages = (arrival + luck[0])[edges]
        younger, older = np.where(ages[:, 0] > ages[:, 1], edges.T, edges.T[::-1])
        return np.lexsort((rng.random(len(edges)), luck[1, older], luck[1, younger], moment))

    @cached_property
    def trace(self) -> Trace:
        """The record of every rank. That of rank 0 is a placeholder."""
        return Trace(*_record(self.edges, self.network.n_nodes))

    def stretch(self, first: int, last: int) -> Network:
        """Return the edges of the ranks from ``first`` up to ``last``, over all the nodes."""
        whole, ranks = self.network, slice(first, last)
        edges, times = self.edges[ranks], self.times[ranks]
        return Network(edges, whole.labels, times, whole.directed, time_unit=whole.time_unit)

    def first_edges(self, count: int) -> Ints:
        """Return the earliest edges with their nodes numbered from 0, ready to grow from."""
        return number_integers(self.edges[:count])[0]

    def whole_ties(self, count: int) -> int:
        """Round a number of first edges up to the end of a tie; 0 if that takes over a quarter."""
        count += int(np.append(self.begins_time[count:], True).argmax())
        return count if count <= self.network.n_edges / 4 else 0

    def notes(self) -> list[str]:
        """Say how much of the order was left to chance."""
        if not self.n_tied:
            return []
        share = self.n_tied / self.network.n_edges
        note = (
            f"{self.n_tied:,} edges ({share:.1%}) share their time with another, up to "
            f"{self.largest_tie:,} at once; their order was drawn at random."
        )
        if self.is_coarse:
            note += " Ties this large bias the offsets downwards and xi upwards."
        return [note]


@numba.njit(cache=True, nogil=True)
def _break_ties(
    edges: Ints, bounds: Ints, n_nodes: int, shuffle: bool, rng: np.random.Generator
) -> Ints:
    """Reorder each tie in place, putting off an edge between unseen nodes while others remain."""
    seen = np.zeros(n_nodes, np.bool_)
    last_waiting = np.full(n_nodes, -1, np.int32)
    earlier_waiting = np.empty(2 * len(edges), np.int32)
    is_waiting = np.zeros(len(edges), np.bool_)
    queue = np.empty(2 * len(edges), np.int32)
    put_off = np.empty(len(edges), np.int32)
    given = edges.copy()
    rank = 0
    for tie in range(len(bounds)):
        while rank < bounds[tie, 0]:
            seen[edges[rank, 0]] = seen[edges[rank, 1]] = True
            rank += 1
        head, tail, n_put_off, n_forced = 0, bounds[tie, 1] - rank, 0, 0
        for place in range(tail):
            queue[place] = rank + place
        while rank < bounds[tie, 1]:
            if head == tail:
                edge = put_off[n_forced]
                n_forced += 1
                if not is_waiting[edge]:
                    continue
                is_waiting[edge] = False
            else:
                place = head + int(rng.random() * (tail - head)) if shuffle else head
                edge, queue[place] = queue[place], queue[head]
                head += 1
                if not (seen[given[edge, 0]] or seen[given[edge, 1]]):
                    is_waiting[edge], put_off[n_put_off] = True, edge
                    n_put_off += 1
                    for side in range(2):
                        earlier_waiting[2 * edge + side] = last_waiting[given[edge, side]]
                        last_waiting[given[edge, side]] = 2 * edge + side
                    continue
            for side in range(2):
                node = given[edge, side]
                edges[rank, side] = node
                end = -1 if seen[node] else last_waiting[node]
                seen[node] = True
                while end >= 0:
                    if is_waiting[end // 2]:
                        is_waiting[end // 2], queue[tail] = False, end // 2
                        tail += 1
                    end = earlier_waiting[end]
            rank += 1
    return edges


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _record(edges: Ints, n_labels: int) -> tuple[Ints, Ints, Ints, Ints, Floats]:
    scenario = np.empty(len(edges), np.int8)
    in_degree = np.empty(len(edges), np.int32)
    out_degree = np.empty(len(edges), np.int32)
    n_nodes = np.empty(len(edges), np.int32)
    mean_degree = np.empty(len(edges))
    degree = np.zeros((n_labels, 2), np.int32)
    present = 0
    for rank in range(len(edges)):
        source, target = edges[rank, 0], edges[rank, 1]
        new_source = degree[source, 0] + degree[source, 1] == 0
        new_target = degree[target, 0] + degree[target, 1] == 0
        new_loop = new_source & (source == target)
        # Arithmetic, since branches on a random scenario would be mispredicted.
        scenario[rank] = BETA - new_source + new_target + 2 * (new_source & new_target) + new_loop
        out_degree[rank] = degree[source, 0] + NEW * new_source
        in_degree[rank] = degree[target, 1] + NEW * new_target
        n_nodes[rank], mean_degree[rank] = present, rank / max(present, 1)
        present += new_source + new_target - new_loop
        degree[source, 0] += 1
        degree[target, 1] += 1
    return scenario, in_degree, out_degree, n_nodes, mean_degree
