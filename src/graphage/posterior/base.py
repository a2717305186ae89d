"""What every engine returns: each edge's rank, and what is known of its spread."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from graphage import parallel
from graphage.arrays import Flags, Floats, Ints
from graphage.posterior.beta import Shares, beta_interval, beta_share_below
from graphage.structure.graph import Graph

_ENOUGH_TO_COUNT = 2000  # draws that give a probability to about 0.01


@dataclass(frozen=True, eq=False)
class Marginals:
    """The mean and variance of ranks among ``n_edges``, each taken to follow a beta law."""

    mean: Floats
    variance: Floats
    n_edges: int

    @classmethod
    def from_shares(cls, mean: Floats, variance: Floats, n_edges: int) -> "Marginals":
        """Convert from times on a scale where the edges are spread evenly from 0 to 1."""
        ranks = cls(np.empty_like(mean), np.empty_like(variance), n_edges)

        def convert(part: slice) -> None:
            rank = ranks.mean[part] = np.clip(mean[part] * n_edges - 0.5, 0, n_edges - 1)
            widest = rank * (n_edges - 1 - rank)
            ranks.variance[part] = np.clip(variance[part] * n_edges**2, 0, widest)

        parallel.over_slices(convert, len(mean))
        return ranks

    def as_shares(self) -> Shares:
        """The mean and variance on a scale from 0 to 1."""
        # Rank r stands for the whole cell from r to r + 1, which adds 1/12 to the variance.
        return Shares((self.mean + 0.5) / self.n_edges, (self.variance + 1 / 12) / self.n_edges**2)

    @cached_property
    def self_correlation(self) -> float:
        """The correlation with the true ranks that follows if the means are exact."""
        return min(float(np.std(self.mean)) / rank_spread(self.n_edges), 1.0)

    @cached_property
    def interval(self) -> tuple[Floats, Floats]:
        """The ends of each central 90% interval."""
        low, high = np.empty((2, len(self.mean)))

        def fill(part: slice) -> None:
            some = Marginals(self.mean[part], self.variance[part], self.n_edges)
            low[part], high[part] = some._ends()

        parallel.over_slices(fill, len(self.mean))
        return low, high

    def _ends(self) -> tuple[Floats, Floats]:
        low, high = (np.floor(end * self.n_edges) for end in beta_interval(*self.as_shares()))
        certain = self.variance < 1e-9
        low = np.where(certain, self.mean, np.minimum(low, self.mean))
        high = np.where(certain, self.mean, np.clip(high, self.mean, self.n_edges - 1))
        return low, high

    def chance_among_first(self, count: int) -> Floats:
        """The probability that each rank is below ``count``."""
        chance = beta_share_below(*self.as_shares(), count / self.n_edges)
        return np.where(self.variance < 1e-9, self.mean < count - 0.5, chance)


class Posterior:
    """An engine's answer. A subclass sets ``edges``, and implements ``draws``."""

    graph: Graph
    edges: Marginals
    diagnostics: dict[str, Any]

    @property
    def expected_correlation(self) -> float:
        """The correlation with the true ranks that the mean ranks should reach."""
        return self.edges.self_correlation

    def expected_correlation_on(self, edges: Flags) -> float:
        """The same, among some of the edges."""
        explained = float(self.edges.mean[edges].var())
        total = explained + float(self.edges.variance[edges].mean())
        quiet = 1 - self.diagnostics.get("noise_loss", 0.0)
        return quiet**2 * (explained / total) ** 0.5 if total else 0.0

    def draws(self, count: int, rng: np.random.Generator) -> Iterator[Ints]:
        """Yield ``count`` histories, each as the rank of every edge."""
        raise NotImplementedError

    def affordable_draws(self) -> int:
        """How many draws to base a probability on: about a second's worth, and 32 at least."""
        return int(np.clip(2e7 // self.graph.n_edges, 32, 4000))

    def chance_among_first(self, count: int, draws: Callable[[], Ints]) -> Floats:
        """Each edge's chance of a rank below ``count``, adding up to ``count``."""
        if self.affordable_draws() >= _ENOUGH_TO_COUNT:
            return self.graph.pooled(np.mean(draws() < count, axis=0))
        chance = self.edges.chance_among_first(count)
        # Each law is fitted alone; scaling the odds makes them agree on the total.
        for _ in range(4):
            spread = float(np.sum(chance * (1 - chance)))
            odds = np.exp(np.clip((count - chance.sum()) / spread, -1, 1)) if spread else 1.0
            chance = chance * odds / (chance * odds + (1 - chance))
        return chance

    def nodes(self, rng: np.random.Generator) -> Marginals:
        """The rank of each node's first edge."""
        count = self.affordable_draws()
        total, squares = np.zeros((2, self.graph.n_nodes))
        for rank in self.draws(count, rng):
            first = first_ranks(self.graph, rank)
            total += first
            squares += first**2
        mean = total / count
        return Marginals(mean, np.maximum(squares / count - mean**2, 0), self.graph.n_edges)

    def root_probability(self, rng: np.random.Generator) -> Floats:
        """Each node's chance of being the oldest."""
        firsts = [rank.argmin() for rank in self.draws(self.affordable_draws(), rng)]
        return oldest_node_chances(self.graph, np.bincount(firsts, minlength=self.graph.n_edges))


class Ranking(Posterior):
    """An order that comes with no claim of certainty."""

    def __init__(self, graph: Graph, rank: Floats) -> None:
        self.graph = graph
        self.edges = Marginals(rank, np.broadcast_to(0.0, rank.shape), graph.n_edges)
        self.diagnostics = {}

    def nodes(self, rng: np.random.Generator) -> Marginals:
        first = first_ranks(self.graph, self.edges.mean)
        return Marginals(first, np.zeros_like(first), self.graph.n_edges)


def marked(graph: Graph, flags: Flags) -> Graph:
    """The graph, in which flagged edges are no longer interchangeable with the others."""
    return replace(graph, marks=flags + (0 if graph.marks is None else 2 * graph.marks))


def rank_spread(n_edges: int) -> float:
    """The standard deviation of 0, 1, ..., n_edges - 1; infinite for one, so scores are 0."""
    return float(np.sqrt((n_edges**2 - 1) / 12)) or np.inf


def ranks_of(times: Floats | Ints) -> Ints:
    """Rank distinct values from 0, smallest first."""
    return ranks_in(np.argsort(times))


def ranks_in(order: Ints) -> Ints:
    """Each edge's position in a list of all the edges."""
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order), dtype=np.int32)
    return rank


def first_ranks(graph: Graph, rank: Floats | Ints) -> Floats:
    """The least rank among each node's edges."""
    offset, _, edge = graph.adjacency
    return np.minimum.reduceat(rank[edge], offset[:-1]).astype(float)


def oldest_node_chances(graph: Graph, first_edge_weight: Floats | Ints) -> Floats:
    """Split each edge's chance of being first between its ends; a known root takes it all."""
    candidates = np.flatnonzero(first_edge_weight)
    ends = graph.edges[candidates]
    share = np.where(graph.is_root[ends].any(axis=1, keepdims=True), graph.is_root[ends], 1.0)
    share *= (first_edge_weight[candidates] / share.sum(axis=1))[:, None]
    return np.bincount(ends.ravel(), share.ravel(), graph.n_nodes) / share.sum()
