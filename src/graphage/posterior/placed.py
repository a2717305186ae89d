"""Histories built around dated edges, from a mean and a variance for each of the others."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.posterior.ageing import rooted_nodes
from graphage.posterior.base import Marginals, Posterior, oldest_node_chances, ranks_of
from graphage.posterior.beta import Shares
from graphage.structure.graph import Graph
from graphage.structure.lineage import Lineage


class DatedRanks(NamedTuple):
    """The dated edges, and the first and last mean rank of the edges that share each one's date.

    ``drift`` is the variance of those ranks, which comes from the undated edges.
    """

    rows: Ints
    first: Floats
    last: Floats
    drift: Floats


NO_DATES = DatedRanks(np.zeros(0, np.int64), *np.zeros((3, 0)))

_EARLY = 0.02  # of the history; no law is calibrated nearer to the start than this
_SURPRISE = 0.2  # the chance that the first edge is one that the laws do not favour


class PlacedPosterior(Posterior):
    """Dated edges keep their order, a root comes first, and in a forest a parent before its child.

    ``share`` and ``variance`` give each edge's place, from 0 to 1: among all edges if it is
    undated, else among those of its date. Draws follow these laws, and edges at one node err
    together, as do those with like ``factors``. They need not be histories that the attachment
    model could produce. A ``source`` is a model that holds, and knows the oldest node better.
    ``births`` are the nodes' own shares, where dates of nodes have given them.
    """

    def __init__(
        self,
        graph: Graph,
        share: Floats,
        variance: Floats,
        dated: DatedRanks,
        *,
        factors: Floats | None = None,
        births: Shares | None = None,
        source: Posterior | None = None,
    ) -> None:
        self.graph, self._dated = graph, dated
        self._factors, self._source, self.diagnostics = factors, source, {}
        self._births = births
        self._lineage = Lineage.of_rooted(graph)
        self._share = graph.pooled(share).clip(1e-9, 1 - 1e-9)
        self._variance = graph.pooled(variance)
        variance = self._variance * (graph.n_edges - 1) ** 2
        variance[dated.rows] = self._variance[dated.rows] * (dated.last - dated.first) ** 2
        variance[dated.rows] += dated.drift
        if self._lineage is not None:
            widest = np.ptp(self._room, axis=0) ** 2 / 4
            np.minimum(variance, widest, out=variance, where=self._is_undated)
        self._sd = np.sqrt(variance)
        mean = self._arrange(self._share, 0.5)
        self._lead_from_roots(mean, variance)
        self.edges = Marginals(mean, variance, graph.n_edges)

    @cached_property
    def _is_undated(self) -> Flags:
        is_undated = np.ones(self.graph.n_edges, np.bool_)
        is_undated[self._dated.rows] = False
        return is_undated

    @cached_property
    def _room(self) -> Floats:
        """The least and the greatest rank that each edge's ancestors and descendants leave it."""
        assert self._lineage is not None
        ones = np.ones(self.graph.n_edges)
        n_above, n_below = self._lineage.sum_from_top(ones), self._lineage.sum_below(ones)
        return np.array([n_above - 1, len(ones) - n_below])

    @cached_property
    def _openers(self) -> Ints:
        """The edges at roots, but for those dated after another edge of their component."""
        graph, (rows, first, last, _) = self.graph, self._dated
        if not len(graph.roots):
            return rows[:0]
        may_open = np.asarray(graph.is_root[graph.edges].any(axis=1))
        may_open[rows[first >= self._least_in_component(rows, last) + 0.5]] = False
        return np.flatnonzero(may_open)

    def _least_in_component(self, rows: Ints, values: Floats) -> Floats:
        """For each of these edges, the least value among those of them in its component."""
        part, least = (
            self.graph.component[self.graph.edges[rows, 0]],
            np.full(self.graph.n_components, np.inf),
        )
        np.minimum.at(least, part, values)
        return least[part]

    def _starts(self, rank: Floats) -> Floats:
        """The least rank in the component of each of the openers."""
        return self._least_in_component(np.arange(len(rank)), rank)[self._openers]

    def _lead_from_roots(self, mean: Floats, variance: Floats) -> None:
        """One of a root's edges opens its component, and an early one is the likelier to."""
        graph, rows = self.graph, self._openers
        if not len(rows):
            return
        part, is_whole = graph.component[graph.edges[rows, 0]], graph.n_components == 1
        odds = (graph.n_edges / (mean[rows] + 0.5) - 1) ** 2 + 1e-12
        chance = odds / np.bincount(part, odds)[part] * self._is_undated[rows]
        gap = mean[rows] - (0 if is_whole else self._starts(mean))
        mean[rows] -= chance * gap
        variance[rows] = (1 - chance * is_whole) * variance[rows] + chance * (1 - chance) * gap**2

    def _arrange(self, share: Floats, caution: Floats | float) -> Floats:
        """Turn shares into ranks, ``caution`` standard deviations clear of a relative's date."""
        rows, first, last, _ = self._dated
        n_edges, lineage = self.graph.n_edges, self._lineage
        rank = share * (n_edges - 1)
        rank[rows] = first + share[rows] * (last - first)
        if lineage is None:
            return rank
        least, greatest = self._room
        rank = np.where(self._is_undated, self._between(rank, least, greatest, caution), rank)
        known = np.full(n_edges, np.nan)
        known[rows] = rank[rows]
        in_order = (lineage.latest_above(known)[rows] + lineage.earliest_below(known)[rows]) / 2
        known[rows] = in_order.clip(first, last)
        floor, ceiling = (bound.clip(0, n_edges - 1) for bound in lineage.bounds(known))
        rank = lineage.in_order(self._between(rank, floor, ceiling, caution))
        rank[rows] = known[rows]
        return rank + self._nudge

    def _between(self, rank: Floats, low: Floats, high: Floats, caution: Floats | float) -> Floats:
        margin = caution * np.minimum(self._sd, (high - low) / 1.5)
        return rank.clip(low + margin, high - margin)

    @cached_property
    def _nudge(self) -> Floats:
        """Parts a child from its parent where nothing else does."""
        assert self._lineage is not None
        rows, first, last, _ = self._dated
        nudge = 1e-8 * (self._room[0] + 1)
        nudge[rows[first == last]] = 0
        return nudge

    def draws(self, count: int, rng: np.random.Generator) -> Iterator[Ints]:
        from scipy.special import ndtr, ndtri

        # A share is the normal probability of a normal variable, with about the right variance.
        relative = np.minimum(self._variance / (self._share * (1 - self._share)), 0.8)
        kept = np.sin(np.pi / 2 * relative / (4 * self._share * (1 - self._share)) ** 0.15).clip(
            0, 0.95
        )
        spread = np.sqrt(kept / (1 - kept))
        middle = ndtri(self._share) * np.sqrt(1 + spread**2)
        one, other = self.graph.edges.T
        for _ in range(count):
            at_node = rng.standard_normal(self.graph.n_nodes)
            error = (at_node[one] + at_node[other]) / 2 + rng.normal(0, 0.5**0.5, len(one))
            if self._factors is not None:
                common = np.einsum(
                    "ij,j->i",
                    self._factors,
                    rng.standard_normal(self._factors.shape[1], np.float32),
                )
                error = common * self._mix[0] + error * self._mix[1]
            rank = self._arrange(ndtr(middle + spread * error), rng.random(len(one)))
            rank += 1e-9 * rng.random(len(rank))
            if self._lineage is None and len(rows := self._openers):
                opens = rank[rows] == self._least_in_component(rows, rank[rows])
                rank[rows[opens]] = self._starts(rank)[opens] - 1e-9
            yield ranks_of(rank)

    @cached_property
    def _mix(self) -> tuple[Floats, Floats]:
        """The weights of the factors and of an edge's own error, for a variance of 1 in all."""
        assert self._factors is not None
        common = np.einsum("ij,ij->i", self._factors, self._factors)
        total = np.maximum(self._variance, common)
        return total**-0.5, np.sqrt(1 - common / total)

    def root_probability(self, rng: np.random.Generator) -> Floats:
        graph, (rows, first, *_) = self.graph, self._dated
        if self._source is not None and graph.n_edges > 1 / _EARLY:
            return self._source.root_probability(rng)
        may_be_first = (
            graph.is_root[graph.edges].any(axis=1) | ~graph.in_rooted_component[graph.edges[:, 0]]
        )
        is_later = np.zeros(graph.n_edges, np.bool_)
        is_later[rows] = first >= self._dated.last.min(initial=np.inf) + 0.5
        if (may_be_first & ~is_later).any():
            may_be_first &= ~is_later
        early = self.edges.chance_among_first(max(int(_EARLY * graph.n_edges), 1)) * may_be_first
        weight = _SURPRISE * may_be_first / may_be_first.sum() + (1 - _SURPRISE) * early / (
            early.sum() + 1e-300
        )
        return oldest_node_chances(graph, weight)

    def affordable_draws(self) -> int:
        return int(np.clip(2e6 // self.graph.n_edges, 16, 2000))

    def nodes(self, rng: np.random.Generator) -> Marginals:
        if self._births is not None:
            nodes = Marginals.from_shares(*self._births, self.graph.n_edges)
            if self.graph.n_components == 1 and len(self._openers):
                nodes.mean[self.graph.roots] = nodes.variance[self.graph.roots] = 0
            return nodes
        if self._lineage is not None and self.graph.in_rooted_component.all():
            return rooted_nodes(self.graph, self._lineage, self.edges)
        mean, variance = (nodes := super().nodes(rng)).mean, nodes.variance
        # A leaf is as old as its edge, whose figures are free of the noise of draws.
        offset, _, edge = self.graph.adjacency
        is_leaf = (self.graph.degree == 1) & ~self.graph.is_root
        own = edge[offset[:-1][is_leaf]]
        mean[is_leaf], variance[is_leaf] = self.edges.mean[own], self.edges.variance[own]
        return nodes
