"""Departure, estimated from how long nodes have been silent.

Nobody is seen to leave, so the exact likelihood sums over every set of active nodes. But nodes
affect one another only through the total weight of the active ones. Let that total be unknown, and
constant (per edge) within each of some periods, and the nodes become independent. A node receives
at the period's rate times its in-degree plus offset, and sends likewise. It leaves at the rate
h = departure / (1 - departure) per unit of log(number of nodes). It was active until its last
edge, and after that it either stayed and was never picked, or left before it was.

The periods' rates are estimated with the rest, so the errors allow for them.
"""

import math
from dataclasses import replace

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.fitting.directed.estimate import Estimate, log_spread
from graphage.fitting.directed.follow_ups import Weights
from graphage.fitting.replay import NEW, Replay
from graphage.fitting.result import Z_95, Spread, normal_spread
from graphage.models.directed import OFFSETS

_MARGIN = 1e-9
_FEWEST_NODES = 30
_MOST_PERIODS = 40
_HAZARD = 2  # its place in a point, after the two offsets


class _Likelihood:
    """The likelihood of a point: two offsets, h, then each period's rate of receiving and sending.

    An offset is held as the share s in a node's weight, (1 - s) degree + s. Arrays with two rows
    have the in side first.
    """

    def __init__(self, replay: Replay, weights: Weights) -> None:
        edges, first, n_edges = replay.edges, replay.n_given, len(replay.edges)
        n_periods = min(1 + math.isqrt(n_edges - first) // 8, _MOST_PERIODS)
        steps = np.linspace(0, 1, n_periods + 1) ** 2
        # Period k takes the network from sizes[k] edges to sizes[k + 1]. Time is log(size).
        sizes = first + np.round(steps * (n_edges - first)).astype(np.int64)
        self.durations = np.diff(np.log(sizes))
        n_nodes = replay.trace.n_nodes[np.minimum(sizes, n_edges - 1)]
        self.growth = np.diff(np.log(n_nodes)) / self.durations

        trace = replay.trace.part(first, n_edges)
        self.picks_by_degree, by_period = [], []
        for degree, weight in (
            (trace.in_degree, weights.drew_target),
            (trace.out_degree, weights.plain),
        ):
            counts = np.bincount(np.maximum(degree, 0), weight * (degree != NEW))
            self.picks_by_degree.append((np.flatnonzero(counts), counts[counts > 0]))
            by_period.append(np.add.reduceat(weight * (degree != NEW), sizes[:-1] - first))
        self.picks = np.array(by_period)

        size_after = np.maximum(np.arange(1, n_edges + 1), first)
        ends = edges[:, 1], edges[:, 0]
        degrees = np.array([np.bincount(end, minlength=replay.network.n_nodes) for end in ends])
        arrived, last_seen = np.full(degrees.shape[1], n_edges), np.full(degrees.shape[1], n_edges)
        last_seen[edges] = first
        for end in ends:
            np.minimum.at(arrived, end, size_after)
            np.maximum.at(last_seen, end, size_after)
        spans = [(size_after, last_seen[end]) for end in ends] + [(arrived, last_seen)]
        self.known_exposure = np.array([_time_by_period(*span, sizes) for span in spans])
        self.silent = _group_silent(degrees, last_seen, sizes)

    def first_guess(self) -> tuple[Floats, Floats]:
        """Return a point to start from, and the rough size of an error in each coordinate."""
        point = np.append([0.5, 0.5, 0.2], np.ones(self.picks.size))
        exposure = self.known_exposure
        for _ in range(3):
            per_pick = 2 / (exposure[:2] + exposure[2] + 1)
            point[3:] = ((self.picks + _MARGIN) * per_pick).ravel()
            exposure = self._expect(point)[2]
        leading = np.full(3, (1 + self.picks.sum()) ** -0.5)
        return point, np.append(leading, np.sqrt(self.picks + 1) * per_pick)

    def _expect(self, point: Floats) -> tuple[float, float, Floats]:
        """Return the log-chance of the silences, and the departures and exposure to be expected."""
        share, rates = point[:2, None], point[3:].reshape(2, -1)
        hazard = point[_HAZARD] * self.growth
        by_degree, constant = (1 - share) * rates, (share * rates).sum(axis=0) + hazard
        log_chance, n_left, exposure = _silences(
            *self.silent, by_degree, constant, hazard, self.durations
        )
        known = self.known_exposure
        log_chance -= float((by_degree * known[:2]).sum() + constant @ known[2])
        return log_chance, n_left, known + exposure

    def loss(self, point: Floats) -> tuple[float, Floats]:
        """Return minus the log-likelihood, and its gradient: the score expected given the data."""
        share, rates = point[:2, None], point[3:].reshape(2, -1)
        height, n_left, exposure = self._expect(point)
        height += float((self.picks * np.log(rates)).sum())
        by_rate = self.picks / rates - (1 - share) * exposure[:2] - share * exposure[2]
        by_share = (rates * (exposure[:2] - exposure[2])).sum(axis=1)
        for side, (degree, count) in enumerate(self.picks_by_degree):
            weight = degree + point[side] * (1 - degree)
            height += float(count @ np.log(weight))
            by_share[side] += count @ ((1 - degree) / weight)
        by_hazard = n_left / point[_HAZARD] - self.growth @ exposure[2]
        return -height, -np.concatenate([by_share, [by_hazard], by_rate.ravel()])


def _time_by_period(begins: Ints, ends: Ints, sizes: Ints) -> Floats:
    """Total, in each period, the time within spans that run between two sizes of the network."""
    opened, closed = (np.bincount(limit, minlength=sizes[-1] + 1) for limit in (begins, ends))
    size = np.arange(sizes[0], sizes[-1])
    return np.add.reduceat(
        np.cumsum(opened - closed)[size] * np.log1p(1 / size), sizes[:-1] - sizes[0]
    )


def _group_silent(degrees: Ints, last_seen: Ints, sizes: Ints) -> tuple[Ints, Ints, Floats, Ints]:
    """Pool nodes by degrees and last period: degrees, period, mean time left in it, and count."""
    silent = last_seen < sizes[-1]
    degrees, last_seen = degrees[:, silent], last_seen[silent]
    period = np.searchsorted(sizes, last_seen, side="right") - 1
    key = (degrees[0] * (degrees[1].max(initial=0) + 1) + degrees[1]) * len(sizes) + period
    _, example, group, count = np.unique(key, True, True, True)
    remaining = np.bincount(group, np.log(sizes[period + 1] / last_seen)) / count
    return np.ascontiguousarray(degrees[:, example]), period[example], remaining, count


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _silences(
    degrees: Ints,
    last_period: Ints,
    remaining: Floats,
    count: Ints,
    by_degree: Floats,
    constant: Floats,
    hazard: Floats,
    durations: Floats,
) -> tuple[float, float, Floats]:
    """Sum over when each silent node left, if at all. Exposure is by each degree, and by 1."""
    exposure = np.zeros((3, len(durations)))
    leaves, time_if_leaves = np.empty(len(durations)), np.empty(len(durations))
    log_chance, n_left = 0.0, 0.0
    for group in range(len(count)):
        in_degree, out_degree, first = degrees[0, group], degrees[1, group], last_period[group]
        stays, chance = 1.0, 1e-300
        for period in range(first, len(durations)):
            span = remaining[group] if period == first else durations[period]
            rate = by_degree[0, period] * in_degree + by_degree[1, period] * out_degree
            rate += constant[period]
            interrupted = -math.expm1(-rate * span)
            leaves[period] = stays * interrupted * hazard[period] / rate
            time_if_leaves[period] = 1 / rate - span * (1 - interrupted) / interrupted
            chance += leaves[period]
            stays *= 1 - interrupted
        n_left += count[group] * chance / (chance + stays)
        chance += stays
        log_chance += count[group] * math.log(chance)
        for period in range(len(durations) - 1, first - 1, -1):
            span = remaining[group] if period == first else durations[period]
            active = (
                (stays * span + leaves[period] * time_if_leaves[period]) * count[group] / chance
            )
            exposure[0, period] += active * in_degree
            exposure[1, period] += active * out_degree
            exposure[2, period] += active
            stays += leaves[period]
    return log_chance, n_left, exposure


def _maximise(likelihood: _Likelihood) -> tuple[Floats, Floats]:
    """Return the best offsets and hazard, exactly 0 or 1 at a bound, and their standard errors."""
    from scipy.optimize import minimize

    guess, unit = likelihood.first_guess()

    def loss(scaled: Floats) -> tuple[float, Floats]:
        value, gradient = likelihood.loss(scaled * unit)
        return value, gradient * unit

    highest = np.append([1, 1], np.full(len(guess) - 2, np.inf))
    bounds = np.column_stack([_MARGIN / unit, highest / unit])
    options = {"ftol": 1e-14, "gtol": 1e-3}
    best = minimize(loss, guess / unit, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    point = best.x * unit
    inside = (point > 2 * _MARGIN) & (point < highest - _MARGIN)
    free = np.flatnonzero(inside | (np.arange(len(point)) == _HAZARD))
    steps = 1e-3 * np.eye(len(point))[free]
    information = np.array([(loss(best.x + step)[1] - best.jac)[free] / 1e-3 for step in steps])
    variance = np.zeros(len(point))
    variance[free] = np.linalg.pinv((information + information.T) / 2).diagonal()
    errors = np.sqrt(np.where(variance > 0, variance, np.nan)) * unit
    return np.where(inside, point, point.round())[:3], errors[:3]


def add_departure(estimate: Estimate, replay: Replay, weights: Weights) -> Estimate:
    """Estimate departure, and with it the offsets, which a fit that ignores it gets wrong."""
    n_arrivals = int(replay.trace.n_nodes[-1] - replay.trace.n_nodes[replay.n_given])
    if n_arrivals < _FEWEST_NODES or all(math.isnan(estimate.parameters[x]) for x in OFFSETS):
        return replace(estimate, parameters=estimate.parameters | {"departure": math.nan})
    values, errors = (each.tolist() for each in _maximise(_Likelihood(replay, weights)))
    hazard = values[_HAZARD]
    departure, error = hazard / (1 + hazard), errors[_HAZARD] / (1 + hazard) ** 2
    parameters = estimate.parameters | {"departure": departure}
    spreads = estimate.spreads | {"departure": normal_spread(departure, error, 0, 1)}
    if departure == 0:
        # With nobody leaving, the exact likelihood applies, and its offsets stand.
        spreads["departure"] = Spread(math.nan, 0.0, min(Z_95 * error, 1))
    else:
        for name, share, share_error in zip(OFFSETS, values, errors, strict=False):
            if not math.isnan(parameters[name]):
                parameters[name], spreads[name] = _offset(share, share_error)
    return replace(estimate, parameters=parameters, spreads=spreads)


def _offset(share: float, error: float) -> tuple[float, Spread]:
    if share in (0, 1):
        return math.inf if share else 0.0, Spread()
    return share / (1 - share), log_spread(share / (1 - share), error / (1 - share) ** 2)
