"""Histories that begin with a given network, whose own edges came in no known order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.posterior.base import Marginals, Posterior, ranks_of


@dataclass(frozen=True, eq=False)
class _TwoStretches(Marginals):
    """Ranks that each lie among the first ``n_given`` or after them, and so do their intervals."""

    n_given: int

    @cached_property
    def interval(self) -> tuple[Floats, Floats]:
        ends, is_later = np.empty((2, len(self.mean))), self.mean >= self.n_given
        for rows, first, last in (
            (~is_later, 0, self.n_given),
            (is_later, self.n_given, self.n_edges),
        ):
            within = Marginals(self.mean[rows] - first, self.variance[rows], last - first)
            ends[:, rows] = np.add(within.interval, first)
        return ends[0], ends[1]


class AfterStart(Posterior):
    """The edges that ``start`` flags come first, and the rest as ``source`` has them.

    An engine that took the start itself has left room for it, and its later ranks stand.
    """

    def __init__(self, source: Posterior, start: Flags) -> None:
        graph = source.graph
        self.graph = replace(graph, marks=start + (0 if graph.marks is None else 2 * graph.marks))
        self._source, self._start, self.diagnostics = source, start, source.diagnostics
        self._n_given = int(start.sum())
        self._degree = np.bincount(graph.edges[start].ravel(), minlength=graph.n_nodes)
        room = 2 * float(source.edges.mean[~start].mean()) - (graph.n_edges - 1)
        self._room = min(max(room, 0), self._n_given)
        self.edges = self._moved(source.edges, start * 1)

    def _moved(self, ranks: Marginals, n_in_start: Ints) -> Marginals:
        """Squeeze the later ranks. The others are the first of so many of the starting edges."""
        n_edges, n_given, count = ranks.n_edges, self._n_given, n_in_start.astype(float)
        scale = (n_edges - 1 - n_given) / max(n_edges - 1 - self._room, 1)
        later = (n_given + (ranks.mean - self._room) * scale).clip(n_given, n_edges - 1)
        widest = (later - n_given) * (n_edges - 1 - later)
        first = np.maximum(n_given - count, 0) / (count + 1)
        spread = first * count * (n_given + 1) / ((count + 1) * (count + 2))
        variance = np.where(count, spread, np.minimum(ranks.variance * scale**2, widest))
        return _TwoStretches(np.where(count, first, later), variance, n_edges, n_given)

    @property
    def expected_correlation(self) -> float:
        return self.expected_correlation_on(np.ones_like(self._start))

    def nodes(self, rng: np.random.Generator) -> Marginals:
        return self._moved(self._source.nodes(rng), self._degree)

    def affordable_draws(self) -> int:
        return self._source.affordable_draws()

    def draws(self, count: int, rng: np.random.Generator) -> Iterator[Ints]:
        for rank in self._source.draws(count, rng):
            yield ranks_of(np.where(self._start, rng.random(len(rank)) - 2, rank))

    def root_probability(self, rng: np.random.Generator) -> Floats:
        """A known root in the start, or else any of its nodes alike."""
        is_given = self._degree > 0
        weight = is_root if (is_root := is_given & self.graph.is_root).any() else is_given
        return weight / weight.sum()
