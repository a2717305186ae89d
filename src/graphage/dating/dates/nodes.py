"""The scale of time that dates of nodes give, in a network with cycles."""

from typing import NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats
from graphage.dating.dates import by_model
from graphage.dating.dates.known import KnownDates
from graphage.dating.dates.scale import Scale
from graphage.dating.dates.window import Candidates, DatedPart, Window
from graphage.posterior.base import first_ranks, ranks_in
from graphage.posterior.beta import Shares, beta_share_below
from graphage.structure.graph import Graph
from graphage.structure.ranks import mean_ranks

_GRID = np.linspace(0, 1, 65)
_MOST_EDGES = 4000
_N_STARTS = 9
# How far the dated nodes' mean place in the prior's order may be from what a window implies.
_MISFIT_OF_SAMPLE, _MISFIT_OF_FORECAST = 0.01, 0.15


class NodeScale(NamedTuple):
    """Rising ``times``, and the share of the way through the history that each marks."""

    times: Floats
    shares: Floats

    @classmethod
    def of(cls, dates: KnownDates, window: Window) -> "NodeScale":
        """Measure the history in nodes. The dated ones are a sample of those in the window."""
        distinct, count = np.unique(dates.nodes[~np.isnan(dates.nodes)], return_counts=True)
        start, width = window.expected
        within = (np.cumsum(count) - (count - 1) / 2) / (count.sum() + 1)
        return cls(distinct, start + width * within)

    def at(self, times: Floats) -> Floats:
        return np.interp(times, self.times, self.shares)


def locate_nodes(
    dates: KnownDates, prior: Shares, holds: bool, part: DatedPart, rng: np.random.Generator
) -> Window:
    """Weigh the windows by where a ``prior`` puts the dated nodes, and by the company they keep."""
    graph, is_dated = dates.graph, ~np.isnan(dates.nodes)
    if is_dated.sum() > graph.n_nodes - 10:
        return Window.whole(dates)
    n_starts, has_span = (
        by_model.N_STARTS if holds else _N_STARTS,
        np.ptp(dates.nodes[is_dated]) > 0,
    )
    candidates = Candidates.of(float(is_dated.mean()), n_starts, part, bool(has_span))
    company = _log_company(graph, is_dated)
    if holds:
        rows = np.flatnonzero(is_dated)
        scale, births = Scale.of(dates.node_bounds[rows]), _births(graph, prior)
        log_ratio = by_model.log_ratios(births, rows, scale, company - 1.5, candidates, rng)
    else:
        log_ratio = _by_mean_place(graph, prior, is_dated, candidates)
        log_ratio[0] -= company - 1.5
        log_ratio[1] += max(3 - company, 0)  # real nodes meet those of their own time
    return candidates.weighed(log_ratio)


def _births(graph: Graph, edges: Shares) -> Shares:
    """Roughly each node's law: that of its likeliest first edge."""
    oldest_first = np.argsort(edges.mean)
    return edges.take(oldest_first[first_ranks(graph, ranks_in(oldest_first)).astype(np.int64)])


def moved_with_births(dates: KnownDates, prior: Shares, window: Window) -> Shares:
    """The edges' laws once the dated nodes are in their window, and the others make room there.

    Each edge keeps its place in the time that is left after its younger end's birth.
    """
    graph, nodes = dates.graph, np.flatnonzero(~np.isnan(dates.nodes))
    before = _births(graph, prior)
    after, (start, width) = window.undated(before), window.expected
    after.mean[nodes] = NodeScale.of(dates, window).at(dates.nodes[nodes])
    after.variance[nodes] = window.variance_at((after.mean[nodes] - start) / width)
    left = 1 - younger_end(graph, after).mean, 1 - younger_end(graph, before).mean
    mean = (1 - (1 - prior.mean) * left[0] / left[1]).clip(0.001, 0.999)
    return Shares(mean, 0 * mean).blurred(prior.variance)


def younger_end(graph: Graph, births: Shares) -> Shares:
    """The later of each edge's two births, as if they were normal (Clark 1961)."""
    from scipy.special import ndtr

    (one, of_one), (other, of_other) = (births.take(ends) for ends in graph.edges.T)
    spread = np.sqrt(of_one + of_other + 1e-9)
    gap = (one - other) / spread
    chance, density = ndtr(gap), spread * np.exp(-(gap**2) / 2) / np.sqrt(2 * np.pi)
    mean = one * chance + other * (1 - chance) + density
    square = (one**2 + of_one) * chance + (other**2 + of_other) * (1 - chance)
    return Shares(mean.clip(max=0.99), np.maximum(square + (one + other) * density - mean**2, 0))


def _by_mean_place(graph: Graph, prior: Shares, is_dated: Flags, candidates: Candidates) -> Floats:
    """The log likelihood of each window, where the ``prior`` may be far out."""
    place = (mean_ranks(first_ranks(graph, prior.mean)) + 0.5) / graph.n_nodes - 0.5
    reach = np.sqrt(min(12 * prior.mean.var(), 1))  # about its correlation with the truth
    misfit = np.full(len(candidates.start), _MISFIT_OF_FORECAST)
    misfit[0] = _MISFIT_OF_SAMPLE
    variance = place.var() * (1 - is_dated.mean()) / is_dated.sum() + misfit**2
    gap = place[is_dated].mean() - reach * (candidates.start + candidates.end - 1) / 2
    return -(gap**2 / variance + np.log(variance)) / 2


def _log_company(graph: Graph, is_dated: Flags) -> float:
    """Roughly the log Bayes factor that dated nodes are neighbours more often than by chance."""
    one, other = graph.edges[np.unique(graph.representative)].T
    weight = (one != other) / np.sqrt(graph.degree[one] * graph.degree[other].astype(float))
    away = is_dated - is_dated.mean()
    excess = weight @ (away[one] * away[other]) / (away.var() * np.sqrt(weight @ weight) + 1e-9)
    # A few dated neighbours are a far larger excess than a normal law expects by chance.
    n_together = np.count_nonzero(weight * is_dated[one] * is_dated[other])
    return float(min(max(excess, 0) ** 2 / 4, 1.5 * n_together, 50))


class EdgeClock:
    """From shares of the nodes to shares of the edges, which lag where a network densifies."""

    def __init__(self, edges: Shares) -> None:
        some = edges.take(slice(None, None, 1 + len(edges.mean) // _MOST_EDGES)).blurred(1e-5)
        self._edges_by = np.array([beta_share_below(*some, share).mean() for share in _GRID])

    def at(self, share: Floats) -> Floats:
        return np.interp(share, _GRID, self._edges_by).clip(1e-6, 1 - 1e-6)

    def convert(self, laws: Shares) -> Shares:
        """Carry each law over by its two points at one standard deviation."""
        low, high = (self.at(laws.mean + side * np.sqrt(laws.variance)) for side in (-1, 1))
        return Shares((low + high) / 2, 0 * low).blurred((high - low) ** 2 / 4)
