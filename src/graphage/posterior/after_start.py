"""Histories that begin with a given network, whose own edges came in no known order."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.posterior.base import Marginals, Posterior, marked, ranks_of


@dataclass(frozen=True, eq=False)
class _TwoStretches(Marginals):
    """Ranks with their ``chance`` of being among the first ``n_given``.

    Where that is 0 or 1, the interval keeps to the rank's own stretch.
    """

    n_given: int
    chance: Floats

    @cached_property
    def interval(self) -> tuple[Floats, Floats]:
        ends = np.empty((2, len(self.mean)))
        for rows, first, last in (
            (self.chance == 1, 0, self.n_given),
            (self.chance == 0, self.n_given, self.n_edges),
            (self.chance % 1 > 0, 0, self.n_edges),
        ):
            within = Marginals(self.mean[rows] - first, self.variance[rows], last - first)
            ends[:, rows] = np.add(within.interval, first)
        return ends[0], ends[1]


class AfterStart(Posterior):
    """The edges that ``start`` flags come first, and the rest as ``source`` has them.

    An engine that took the start itself has left room for it, and its later ranks stand. Copies
    of a pair that nothing else tells apart are equally likely to be the ones in the start.
    """

    def __init__(self, source: Posterior, start: Flags, directed: bool) -> None:
        graph = source.graph
        # Leaves of one node are no copies: their labels say which were in the start.
        pairs = (graph.edges if directed else np.sort(graph.edges)).astype(np.int64) @ [
            graph.n_nodes,
            1,
        ]
        self.graph = marked(graph, np.isin(pairs, pairs[start]))
        self._source, self._start, self.diagnostics = source, start, source.diagnostics
        self._n_given = int(start.sum())
        self._degree = np.bincount(graph.edges[start].ravel(), minlength=graph.n_nodes)
        room = 2 * float(source.edges.mean[~start].mean()) - (graph.n_edges - 1)
        self._room = min(max(room, 0), self._n_given)
        self.edges = self._shared(self._moved(source.edges, start * 1))

    def _shared(self, ranks: Marginals) -> Marginals:
        """Give each copy of a starting edge the mixture of all its copies' ranks."""
        pooled = self.graph.pooled
        chance = pooled(self._start * 1.0)
        is_open = chance % 1 > 0
        mean = np.where(is_open, pooled(ranks.mean), ranks.mean)
        mixed = pooled(ranks.variance + (ranks.mean - mean) ** 2)
        variance = np.where(is_open, mixed, ranks.variance)
        return _TwoStretches(mean, variance, ranks.n_edges, self._n_given, chance)

    def _moved(self, ranks: Marginals, n_in_start: Ints) -> Marginals:
        """Squeeze the later ranks. The others are the first of so many of the starting edges."""
        n_edges, n_given, count = ranks.n_edges, self._n_given, n_in_start.astype(float)
        scale = (n_edges - 1 - n_given) / max(n_edges - 1 - self._room, 1)
        later = (n_given + (ranks.mean - self._room) * scale).clip(n_given, n_edges - 1)
        widest = (later - n_given) * (n_edges - 1 - later)
        first = np.maximum(n_given - count, 0) / (count + 1)
        spread = first * count * (n_given + 1) / ((count + 1) * (count + 2))
        variance = np.where(count, spread, np.minimum(ranks.variance * scale**2, widest))
        return _TwoStretches(
            np.where(count, first, later), variance, n_edges, n_given, np.sign(count)
        )

    @property
    def expected_correlation(self) -> float:
        return self.expected_correlation_on(np.ones_like(self._start))

    def nodes(self, rng: np.random.Generator) -> Marginals:
        return self._moved(self._source.nodes(rng), self._degree)

    def affordable_draws(self) -> int:
        return self._source.affordable_draws()

    def draws(self, count: int, rng: np.random.Generator) -> Iterator[Ints]:
        copies = np.flatnonzero(self.graph.pooled(self._start * 1.0) % 1)
        same = self.graph.representative[copies]
        in_turn = copies[np.argsort(same)]
        for rank in self._source.draws(count, rng):
            drawn = ranks_of(np.where(self._start, rng.random(len(rank)) - 2, rank))
            drawn[in_turn] = drawn[copies[np.lexsort((rng.random(len(same)), same))]]
            yield drawn

    def root_probability(self, rng: np.random.Generator) -> Floats:
        """A known root in the start, or else any of its nodes alike."""
        is_given = self._degree > 0
        weight = is_root if (is_root := is_given & self.graph.is_root).any() else is_given
        return weight / weight.sum()
