"""From ranks to times in the user's unit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.dating.dates.known import KnownDates
from graphage.dating.dates.window import Window
from graphage.moments import TimeUnit, middles
from graphage.posterior.base import Marginals, Posterior, first_ranks
from graphage.posterior.beta import beta_interval
from graphage.structure.lineage import Lineage

_FEWEST_FOR_PACE = 5  # dates
_TO_SHOW_PACE = 20  # dates in a range that it takes to half believe an uneven pace there
_SURE = 0.97
_SLOWER = 4  # times the dates' own time per edge
_CENTURY = 100 * 365.25 * 86_400
_YEAR_1, _YEAR_9999 = np.array(["0001-07", "9999-07"], "datetime64[s]").astype(float)
_RARELY = 0.05  # the share of dated edges with an open range below which others stay closed


class Times(NamedTuple):
    """Estimates, NaN where the dates give no scale, and the ends of their 90% intervals."""

    time: Floats
    low: Floats
    high: Floats

    def within(self, bounds: Floats) -> "Times":
        """Keep to known ranges, which are NaN elsewhere. One that is missed outright is taken."""
        earliest, latest = bounds.T
        time = np.where(np.isnan(self.time), middles(bounds), self.time)
        time = np.where(time < earliest, earliest, np.where(time > latest, latest, time))
        is_missed = (self.low >= latest) | (self.high <= earliest)
        low = np.where(is_missed, earliest, np.fmax(self.low, earliest))
        return Times(time, low, np.where(is_missed, latest, np.fmin(self.high, latest)))

    def squeezed(self, bounds: Floats, floor: Floats, ceiling: Floats) -> "Times":
        """Where a time lies outside the part of its range that relatives leave, take all that."""
        first, last = bounds.T.clip(floor, ceiling)
        evenly = first + np.array([[0.5], [0.05], [0.95]]) * (last - first)
        return Times(*np.where((self.time < floor) | (self.time > ceiling), evenly, self))


@dataclass(eq=False, repr=False)
class Timeline:
    """Reads a rank's time off a scale of rising ``ranks`` and their ``times``.

    Beyond the scale, time runs on at its mean pace. Intervals are open on a side where the history
    surely goes on, and where it only may, they allow for a slower pace. They also allow for the
    error of a scale from few dates, unless held-out dates have measured it (``is_calibrated``).
    Dates that lie far out are left off the scale, which is of edges unless ``is_of_nodes``.
    """

    posterior: Posterior
    dates: KnownDates
    window: Window
    ranks: Floats
    times: Floats
    is_calibrated: bool = False
    unit: TimeUnit = "number"
    is_of_nodes: bool = False

    def _without_far_dates(self) -> "Timeline":
        is_usual = ~self.dates.lie_far_out(self.times[:, None])
        if is_usual.all() or not is_usual.any():
            return self
        return replace(self, ranks=self.ranks[is_usual], times=self.times[is_usual])

    @property
    def _has_pace(self) -> bool:
        return bool(self.times[0] < self.times[-1] and self.ranks[0] < self.ranks[-1])

    def _at(self, rank: Floats) -> Floats:
        ranks, times = self.ranks, self.times
        within = rank.clip(ranks[0], ranks[-1])
        pace = (times[-1] - times[0]) / (ranks[-1] - ranks[0]) if self._has_pace else 0
        return _interpolate(within, ranks, times) + pace * (rank - within)

    def _stopped(self, time: Floats) -> Floats:
        """Stop an extrapolated age at the present, and a date where Python's and most files' do."""
        if self.unit == "number":
            return time
        if self.unit == "age":
            return np.minimum(time, 0 if self.times[-1] <= 0 else np.inf)
        first, last = min(_YEAR_1, self.times[0]), max(_YEAR_9999, self.times[-1])
        return np.where(np.isinf(time), time, time.clip(first, last))

    def _convert(self, ranks: Marginals) -> Times:
        unknown = np.full(len(ranks.mean), np.nan)
        if not len(self.times):
            return Times(unknown, unknown.copy(), unknown.copy())
        usual = self._without_far_dates()
        time = self._stopped(usual._at(ranks.mean)) if usual._has_pace else unknown
        # Beside a part of the history, a date far out may be the only sign of a slower pace.
        scale = usual if self.window.is_whole else self
        low, high = (self._stopped(scale._end(ranks, side)) for side in range(2))
        return Times(
            time, np.minimum(low, np.fmin(time, low)), np.maximum(high, np.fmax(time, high))
        )

    def _end(self, ranks: Marginals, side: int) -> Floats:
        """The lower (0) or the upper end (1) of each interval in time."""
        window, n_edges, sign = self.window, self.dates.graph.n_edges, 2 * side - 1
        rank = ranks.interval[side]
        if not self.is_calibrated and self.dates.n_undated:
            rank = ranks.mean + sign * np.hypot(rank - ranks.mean, self._scale_error(rank))
        # The later the window, the earlier the time that a rank stands for.
        (start, end), (usual_start, usual_width) = window.extreme(late=not side), window.expected
        through = (rank / n_edges - start) / (end - start)
        rank = n_edges * (usual_start + usual_width * through)
        time = self._at(rank)
        near, far = (0, -1) if side else (-1, 0)
        is_beyond = sign * (rank - self.ranks[far]) > 0
        if self._chance_beyond(side) > _SURE:
            time[is_beyond] = sign * np.inf
        elif self._chance_beyond(side) > window.doubt:
            beyond = np.abs(time[is_beyond] - self.times[far])
            time[is_beyond] = self.times[far] + sign * self._at_longest(beyond)
        if self._chance_beyond(1 - side) > window.doubt:
            time[sign * (rank - self.ranks[near]) < 0] = self.times[near]
        return time

    def _at_longest(self, beyond: Floats) -> Floats | float:
        """How long a stretch outside the dates may have taken, given its length at their pace."""
        if self._has_pace:  # they may be of a burst, which says less the further it is carried
            span = self.times[-1] - self.times[0]
            longest = beyond * _SLOWER * np.sqrt(1 + beyond / span)
            # A narrow window that is only just plausible would put the ends thousands of spans out.
            return longest.clip(max=span) if self.window.is_whole else longest
        if self.unit in ("number", "age"):  # these have counted from 0, or may count the edges
            return _SLOWER * max(abs(float(self.times[0])), self.dates.graph.n_edges)
        return _SLOWER * _CENTURY

    def _chance_beyond(self, side: int) -> float:
        """That much of the history lies before the first date (0), or after the last (1)."""
        dates = self.dates
        n_open = np.count_nonzero(np.isinf(dates.bounds[:, side]))
        n_dates = max(dates.count, int(np.count_nonzero(~np.isnan(dates.nodes))))
        is_sparse = n_dates < _FEWEST_FOR_PACE < dates.n_undated / 2 or not self._has_pace
        if (is_sparse and self.window.is_whole) or n_open > _RARELY * dates.count:
            return 1.0
        if self.window.is_whole and np.isfinite(dates.usual_span[side]):
            return 0.5  # the date that lies far out may be right
        return self.window.chance_beyond(side)

    def _scale_error(self, rank: Floats) -> Floats:
        """How far off, in ranks, the time of a rank may be when it is read from so few dates."""
        count, n_edges = max(self.dates.count, len(self.times) // 2), self.dates.graph.n_edges
        start, width = self.window.expected
        share = (count * np.clip((rank / n_edges - start) / width, 0, 1) + 2) / (count + 4)
        n_between = max(width * n_edges - self.dates.count, 0)
        return 1.645 * n_between * np.sqrt(share * (1 - share) / (count + 2))

    def _inside_ranges(self, is_ranged: Flags) -> Times:
        """The times of those of the dated ``rows`` that have a closed range.

        The k-th of n times in a range is Beta(k, n - k + 1) of the way through it, so a certain
        rank still leaves the time in doubt.
        """
        dates, ranks, scale = self.dates, self.posterior.edges, self.dates.scale
        stretch = (self.window.expected[1] * ranks.n_edges + 1) / (dates.count + 1)
        middle = (scale.start + scale.end) / 2
        lead = ranks.mean[dates.rows] / stretch - middle
        start, size = scale.start[is_ranged], (scale.end - scale.start)[is_ranged]
        # What all the edges in a range share is due to the undated ones before it.
        order = np.argsort(middle)
        first, last = np.searchsorted(middle[order], [start, start + size])
        total = np.r_[0, np.cumsum(lead[order])]
        lead = lead[is_ranged] - (total[last] - total[first]) / (last - first)
        mean = np.clip(0.5 + lead / (size + 1), 1 / (size + 1), size / (size + 1))
        room, of_rank = mean * (1 - mean), ranks.variance[dates.rows[is_ranged]] / stretch**2
        variance = np.minimum((room + of_rank / (size + 1)) / (size + 2), room / 3)
        shares = np.array([mean, *beta_interval(mean, variance)])
        earliest, latest = dates.bounds[dates.rows[is_ranged]].T
        evenly = earliest + shares * (latest - earliest)
        by_scale = np.interp(start - 0.5 + size * shares, scale.positions, scale.times)
        return Times(*evenly + (by_scale - evenly) * size / (size + _TO_SHOW_PACE))

    @cached_property
    def edges(self) -> Times:
        dates, graph = self.dates, self.dates.graph
        floor, ceiling = np.full(graph.n_edges, -np.inf), np.full(graph.n_edges, np.inf)
        (earliest, latest), born = dates.bounds.T, dates.node_bounds[:, 0]
        if not np.isnan(born).all():
            floor = np.fmax(floor, np.fmax(*born[graph.edges].T))
        if (lineage := Lineage.of_rooted(graph)) is not None:
            at_root = np.where(lineage.above < 0, born[lineage.parent], np.nan)
            floor = lineage.latest_above(np.fmax(earliest, at_root))
            ceiling = lineage.earliest_below(latest)
        time, low, high = self._convert(self.posterior.edges)
        if (is_ranged := dates.has_closed_range[dates.rows]).any():
            rows = dates.rows[is_ranged]
            inside = self._inside_ranges(is_ranged)
            inside = inside.squeezed(dates.bounds[rows], floor[rows], ceiling[rows])
            time[rows], low[rows], high[rows] = inside
        # However soon it came, an edge with an open range has no bound on that side.
        for side, end in enumerate((low, high)):
            is_beyond = (2 * side - 1) * (end - self.times[-side]) > 0 if len(self.times) else False
            end[np.isinf(dates.bounds[:, side]) & is_beyond] = (2 * side - 1) * np.inf
        if self.is_of_nodes:  # they were placed by the middles of their ends' ranges
            time = np.maximum(time, np.fmax(-np.inf, np.fmax(*dates.nodes[graph.edges].T)))
            high = np.fmax(high, time)
        times = Times(*(each.clip(floor, ceiling) for each in (time, low, high)))
        return times.within(dates.bounds)

    def nodes(self, ranks: Marginals) -> Times:
        """The time of each node's first edge, kept to any date of its own."""
        graph = self.dates.graph
        latest = Times(*(first_ranks(graph, np.fmin(each, np.inf)) for each in self.edges))
        latest.time[np.isinf(latest.time)] = np.nan
        for end, by_edge in zip(latest[1:], self.edges[1:], strict=True):
            end[first_ranks(graph, np.isnan(by_edge).astype(np.int64)) > 0] = np.nan
        times = Times(*map(np.fmin, self._convert(ranks), latest))
        if (is_ranged := self.dates.has_closed_range).any():  # a rank does not fix its time
            first_ranged = first_ranks(graph, np.where(is_ranged, self.edges.time, np.inf))
            np.copyto(times.high, latest.high, where=first_ranged == latest.time)
        # Where it is certain which edge came first, the node has that edge's times.
        is_certain = graph.degree == 1
        if (lineage := Lineage.of_rooted(graph)) is not None:
            is_rooted = graph.in_rooted_component[lineage.child]
            for by_node, by_edge in zip(times, self.edges, strict=True):
                by_node[lineage.child[is_rooted]] = by_edge[is_rooted]
            is_certain &= ~graph.in_rooted_component
            # A root came a generation before its first child.
            waits = (self.edges.time - self.edges.time[lineage.above])[lineage.above >= 0]
            if len(waits := waits[waits > 0]):
                times.time[graph.roots] = latest.time[graph.roots] - np.median(waits)
                times.low[graph.roots] = latest.low[graph.roots] - 2 * np.quantile(waits, 0.9)
                times.high[graph.roots] = latest.high[graph.roots]
        times = Times(*(np.where(is_certain, *pair) for pair in zip(latest, times, strict=True)))
        return times.within(self.dates.node_bounds)


class NodeTimeline:
    """For an engine that times a rooted forest's nodes itself: three rows, as in ``Times``."""

    def __init__(self, dates: KnownDates, node_times: Floats, child: Ints) -> None:
        self.dates, self._times = dates, Times(*node_times).within(dates.node_bounds)
        self.edges = Times(*node_times[:, child]).within(dates.bounds)

    def nodes(self, ranks: Marginals) -> Times:
        return self._times


def _interpolate(rank: Floats, ranks: Floats, times: Floats) -> Floats:
    if len(ranks) < 10_000:
        return np.interp(rank, ranks, times)
    # A table by whole ranks spares a search for each of millions of edges.
    table = np.interp(np.arange(int(rank.max()) + 2), ranks, times)
    whole = rank.astype(np.int64)
    return table[whole] + (rank - whole) * np.diff(table)[whole]
