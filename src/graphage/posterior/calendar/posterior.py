"""From a chain's draws of the nodes' times to times, intervals and ranks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.posterior.base import Marginals, Posterior, first_ranks
from graphage.posterior.calendar.chain import FEWEST_DRAWS, Draws
from graphage.posterior.calendar.tree import DatedTree
from graphage.structure.graph import Graph
from graphage.structure.ranks import mean_ranks


@dataclass(frozen=True, eq=False)
class _Quantiles(Marginals):
    """Marginals whose intervals were read off the draws, as they are far from beta laws."""

    ends: tuple[Floats, Floats]

    @cached_property
    def interval(self) -> tuple[Floats, Floats]:
        return np.minimum(self.ends[0], self.mean), np.maximum(self.ends[1], self.mean)


class CalendarPosterior(Posterior):
    """An edge is as old as the node that it leads to.

    ``node_times`` has three rows: each node's central time, and the ends of its 90% interval.
    """

    def __init__(self, graph: Graph, found: Draws, rng: np.random.Generator) -> None:
        self.found, self.diagnostics = found, found.diagnostics
        lengths = self.lengths = found.lengths
        tree, n_edges = found.tree, graph.n_edges
        marks = np.arange(n_edges)
        if tree.is_sure.all():
            alike = [tree.earliest[tree.target], tree.latest[tree.target]]
            alike += [] if lengths is None else [np.nan_to_num(lengths, nan=-1)]
            order = np.lexsort(alike)
            rows = np.array(alike)[:, order]
            marks[order] = np.r_[0, np.cumsum((rows[:, 1:] != rows[:, :-1]).any(axis=0))]
        self.graph = replace(graph, marks=marks, roots=np.flatnonzero(tree.link < 0))
        # Few effective draws understate the spread, as a small sample does.
        reach = 1.645 * (1 + 2 / max(found.diagnostics["effective_draws"], FEWEST_DRAWS))
        tail = math.erfc(reach / math.sqrt(2)) / 2
        # The mean of the central quantiles is near the median, with less of the draws' noise.
        times = self.quantiles([tail, 1 - tail, 0.3, 0.4, 0.5, 0.6, 0.7])
        self.node_times = np.array([times[2:].mean(axis=0).clip(times[2], times[-1]), *times[:2]])
        count = int(np.clip(3e6 // n_edges, 20, len(found.times)))
        ranks = np.sort(self._ranks(rng.permutation(len(found.times))[:count], rng), axis=0)
        middle = self.node_times[0, tree.target]
        level = np.unique(middle, return_inverse=True)[1]
        mean = mean_ranks(level * (tree.depth.max() + 1) + self._precedence[tree.target])
        skipped = int(0.05 * count)
        ends = self.graph.pooled(ranks[skipped]), self.graph.pooled(ranks[-1 - skipped])
        variance = self.graph.pooled(np.mean((ranks - mean) ** 2, axis=0))
        self.edges = _Quantiles(mean, variance, n_edges, ends)
        if found.resolution:
            self._round_to_days(tail)
        if not found.has_scale:
            self.node_times[:, tree.earliest < tree.latest] = np.nan

    def quantiles(self, levels: list[float]) -> Floats:
        """A row of the nodes' times for each level."""
        found, tree = self.found, self.found.tree
        places = np.rint(np.multiply(levels, len(found.times) - 1)).astype(int)
        times = found.origin + found.unit * np.sort(found.times, axis=0)[places].astype(float)
        if tree.is_sure.all():
            times[:, tree.target] = self.graph.pooled(times[:, tree.target].T).T
        if tree.is_in_order and tree.is_sure.all():  # the draws' rounding must not undo the order
            return np.array([tree.lineage.in_order(row) for row in times]).clip(
                *tree.ordered_bounds
            )
        return times.clip(tree.earliest, tree.latest)

    def _round_to_days(self, tail: float) -> None:
        """Where dates are whole days, so are the estimates, and the ends of their intervals.

        Each end is the day that leaves out a share of the draws nearest to ``tail``.
        """
        found, tree, step = self.found, self.found.tree, self.found.resolution
        origin, free = found.origin - step / 2, np.flatnonzero(tree.earliest < tree.latest)
        day, low, high = np.rint((self.node_times[:, free] - origin) / step)
        drawn = np.rint(found.times[:, free] * np.float32(found.unit / step) + 0.5)
        for end, inwards in (low, 1), (high, -1):
            beyond, with_end = (np.mean(inwards * (drawn - end) < edge, axis=0) for edge in (0, 1))
            end += inwards * ((with_end - tail < tail - beyond) & (end != day))
        days = origin + step * np.array([day, low, high])
        self.node_times[:, free] = days.clip(tree.earliest[free], tree.latest[free])

    @cached_property
    def likeliest(self) -> DatedTree:
        """The forest of each node's likeliest parent, as far as those close no circle."""
        tree, chance = self.found.tree, self.found.chance
        if chance is None or tree.is_sure.all():
            return tree
        link, by_chance = tree.link.copy(), np.argsort(chance, kind="stable")
        for edge in by_chance[~tree.is_sure[by_chance]]:
            above = tree.source[edge]
            while above != tree.target[edge] and link[above] >= 0:
                above = tree.source[link[above]]
            if above != tree.target[edge]:
                link[tree.target[edge]] = edge
        return replace(tree, link=link)

    @cached_property
    def _precedence(self) -> Floats:
        """Among equal times, how many generations of that time stand above each node."""
        tree, time = self.found.tree, self.node_times[0]
        is_tied = (tree.parent >= 0) & (time == time[tree.parent])
        return tree.depth - tree.lineage.latest_above(np.where(is_tied, np.nan, tree.depth))

    def draws(self, count: int, rng: np.random.Generator) -> Iterator[Ints]:
        rows = np.resize(rng.permutation(len(self.found.times)), count)
        batch = 1_000_000 // self.graph.n_edges + 1
        for first in range(0, count, batch):
            yield from self._ranks(rows[first : first + batch], rng)

    def _ranks(self, rows: Ints, rng: np.random.Generator) -> Ints:
        """Equal times go in random order, but for an ancestor's coming first."""
        tree, times = self.found.tree, self.found.times[rows]
        is_tied = (tree.parent >= 0) & (times == times[:, tree.parent])
        lots = rng.exponential(size=times.shape)
        for row in np.flatnonzero(is_tied.any(axis=1)):
            total = tree.lineage.sum_from_top(lots[row])
            tops = np.where(is_tied[row], np.nan, total - lots[row])
            lots[row] = total - tree.lineage.latest_above(tops)
        # The lots fit into the digits that the times, in single precision, leave unused.
        keys = times + np.abs(np.spacing(times)) * (lots / (4 * lots.max()))
        order = np.argsort(keys[:, tree.target])
        ranks = np.empty(order.shape, np.int32)
        np.put_along_axis(ranks, order, np.arange(order.shape[1]), axis=1)
        return ranks

    def affordable_draws(self) -> int:
        return int(np.clip(3e6 // self.graph.n_edges, 32, 2000))

    def nodes(self, rng: np.random.Generator) -> Marginals:
        tree, edges = self.found.tree, self.edges
        columns = edges.mean, edges.variance, *edges.interval
        mean, variance, low, high = (
            np.where(tree.link < 0, first_ranks(self.graph, column), column[tree.link])
            for column in columns
        )
        if np.count_nonzero(is_root := tree.link < 0) == 1:
            mean[is_root] = variance[is_root] = low[is_root] = high[is_root] = 0
        return _Quantiles(mean, variance, edges.n_edges, (low, high))

    def root_probability(self, rng: np.random.Generator) -> Floats:
        """Each root's chance of being the earliest."""
        is_root, chance = self.found.tree.link < 0, np.zeros(self.graph.n_nodes)
        times = self.found.times[:, is_root]
        is_first = times == times.min(axis=1, keepdims=True)
        chance[is_root] = np.mean(is_first / is_first.sum(axis=1, keepdims=True), axis=0)
        return chance
