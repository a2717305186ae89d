"""Departure, estimated from how long nodes have been silent.

Nobody is seen to leave, so the exact likelihood sums over every set of active nodes. But in the
logarithm of the edge count, nodes of a large network are nearly independent. One of degrees
(i, j) receives at the rate c_in i + k_in, sends at the rate c_out j + k_out, and leaves at the
rate h = departure / (1 - departure). Each offset is k / c. A node was active until its last edge.
If its two rates then sum to a, its silence for the remaining time x has the probability

    exp(-(a + h) x) + h / (a + h) (1 - exp(-(a + h) x))

since it either stayed and was not picked, or left before it was picked.
"""

import math
from dataclasses import replace

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.fitting.directed.estimate import Estimate, log_spread
from graphage.fitting.directed.follow_ups import Weights
from graphage.fitting.directed.timeline import NEW, Timeline
from graphage.fitting.result import Z_95, Spread, normal_spread
from graphage.models.directed import OFFSETS

_LEAST_RATE = 1e-9
_FEWEST_NODES = 30


class _Likelihood:
    """The log-likelihood of the rates (c_in, k_in, c_out, k_out, h), per edge."""

    def __init__(self, timeline: Timeline, weights: Weights) -> None:
        edges, first = timeline.edges, timeline.n_given
        self.n_edges = len(edges)
        clock = np.log(np.maximum(np.arange(1, len(edges) + 1), first))
        nodes = np.flatnonzero(np.bincount(edges.ravel()))
        arrived, last_seen = np.full(nodes[-1] + 1, np.inf), np.zeros(nodes[-1] + 1)
        for ends in edges.T:
            np.minimum.at(arrived, ends, clock)
            np.maximum.at(last_seen, ends, clock)
        self.silence = clock[-1] - last_seen[nodes]

        trace = timeline.trace.part(first, len(edges))
        self.picks = (
            _picks_by_degree(trace.in_degree, weights.drew_target),
            _picks_by_degree(trace.out_degree, weights.plain),
        )
        targets, sources = edges[:, 1], edges[:, 0]
        self.in_degree, self.out_degree = (
            np.bincount(ends, minlength=len(arrived))[nodes].astype(float)
            for ends in (targets, sources)
        )
        # What multiplies each rate over the time that nodes are known to have been active.
        known = float((last_seen - arrived)[nodes].sum())
        known_in, known_out = ((last_seen[ends] - clock).sum() for ends in (targets, sources))
        self.exposure = np.array([known_in, known, known_out, known, known])

    def loss(self, rates: Floats) -> tuple[float, Floats]:
        """Return minus the log-likelihood, and its gradient."""
        height, gradient = -float(rates @ self.exposure), -self.exposure
        for side, (degree, count) in zip((0, 2), self.picks, strict=True):
            rate = rates[side] * degree + rates[side + 1]
            height += float(count @ np.log(rate))
            gradient[side : side + 2] += (count / rate) @ degree, (count / rate).sum()

        hazard = rates[4]
        total = rates[0] * self.in_degree + rates[2] * self.out_degree + rates[[1, 3, 4]].sum()
        stayed = np.exp(-total * self.silence)
        per_hazard = (1 - stayed) / total
        chance = stayed + hazard * per_hazard
        by_total = (
            -((total - hazard) * self.silence * stayed + hazard * per_hazard) / total / chance
        )
        by_constant = by_total.sum()
        gradient += [
            (by_total * self.in_degree).sum(),
            by_constant,
            (by_total * self.out_degree).sum(),
            by_constant,
            by_constant + (per_hazard / chance).sum(),
        ]
        return -(height + float(np.log(chance).sum())) / self.n_edges, -gradient / self.n_edges

    def covariance(self, rates: Floats, free: Ints) -> Floats:
        """Invert the observed information of the rates that are ``free`` to vary."""
        gradient = self.loss(rates)[1]
        steps = 1e-5 * np.maximum(rates, 1e-3)
        rows = [(self.loss(rates + steps * np.eye(5)[k])[1] - gradient) / steps[k] for k in free]
        information = np.array(rows)[:, free] * self.n_edges
        covariance = np.zeros((5, 5))
        covariance[np.ix_(free, free)] = np.linalg.pinv((information + information.T) / 2)
        return covariance


def _picks_by_degree(degree: Ints, weight: Floats) -> tuple[Floats, Floats]:
    counts = np.bincount(degree[degree != NEW], weight[degree != NEW])
    return np.flatnonzero(counts).astype(float), counts[counts > 0]


def add_departure(estimate: Estimate, timeline: Timeline, weights: Weights) -> Estimate:
    """Estimate departure, and with it the offsets, which a fit that ignores it gets wrong."""
    from scipy.optimize import minimize

    n_arrivals = int(timeline.trace.n_nodes[-1] - timeline.trace.n_nodes[timeline.n_given])
    if n_arrivals < _FEWEST_NODES or all(math.isnan(estimate.parameters[x]) for x in OFFSETS):
        return replace(estimate, parameters=estimate.parameters | {"departure": math.nan})
    likelihood = _Likelihood(timeline, weights)
    # A change in a rate matters in proportion to the root of its exposure.
    scale = np.sqrt(likelihood.exposure / likelihood.n_edges + 0.1) * 10

    def scaled_loss(point: Floats) -> tuple[float, Floats]:
        loss, gradient = likelihood.loss(point / scale)
        return loss, gradient / scale

    best = minimize(
        scaled_loss,
        scale * 0.4,
        jac=True,
        method="L-BFGS-B",
        bounds=[(_LEAST_RATE * factor, None) for factor in scale],
        options={"ftol": 1e-13, "gtol": 1e-8},
    )
    rates = best.x / scale
    inside = rates > 2 * _LEAST_RATE
    covariance = likelihood.covariance(rates, np.append(np.flatnonzero(inside[:4]), 4))
    hazard = float(rates[4])
    error = math.sqrt(covariance[4, 4]) / (1 + hazard) ** 2 if covariance[4, 4] > 0 else math.nan
    if not inside[4]:
        # With nobody leaving, the exact likelihood applies, and its estimates stand.
        parameters = {"departure": 0.0}
        spreads = {"departure": Spread(math.nan, 0.0, min(Z_95 * error, 1))}
    else:
        parameters = {"departure": hazard / (1 + hazard)}
        spreads = {"departure": normal_spread(parameters["departure"], error, 0, 1)}
        for name, side in zip(OFFSETS, (slice(0, 2), slice(2, 4)), strict=True):
            if not math.isnan(estimate.parameters[name]):
                parameters[name], spreads[name] = _offset(rates[side], covariance[side, side])
    return replace(
        estimate, parameters=estimate.parameters | parameters, spreads=estimate.spreads | spreads
    )


def _offset(rates: Floats, covariance: Floats) -> tuple[float, Spread]:
    slope, intercept = rates.tolist()
    if min(slope, intercept) <= 2 * _LEAST_RATE:
        return (0.0 if intercept < slope else math.inf), Spread()
    by_rates = np.array([-intercept / slope**2, 1 / slope])
    variance = float(by_rates @ covariance @ by_rates)
    error = math.sqrt(variance) if variance > 0 else math.inf
    return intercept / slope, log_spread(intercept / slope, error)
