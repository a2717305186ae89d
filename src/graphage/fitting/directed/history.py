"""Maximum likelihood from the order of the edges (Wan, Wang, Davis and Resnick 2017).

The likelihood is a product of three parts: the scenarios, the targets and the sources. An old
end of degree d, where the mean degree is m among V nodes, contributes (d + δ) / ((m + δ) V).
"""

import math
from itertools import pairwise

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.fitting.directed.estimate import IOTAS, Estimate, exponents, log_spread, usable_offset
from graphage.fitting.replay import ALPHA, BETA, GAMMA, NEW, Trace
from graphage.fitting.result import Z_95, Spread, normal_spread
from graphage.models.directed import OFFSETS, SCENARIOS

_LOG_OFFSETS = np.linspace(math.log(1e-8), math.log(1e8), 33)
_SAME_MEAN = 1e-4  # mean degrees this close are pooled, which moves an estimate by about 1e-9
_NODES_BROUGHT = np.array([1, 0, 1, 2, 1])


def estimate_history(
    trace: Trace, plain: Floats | None = None, drew_target: Floats | None = None
) -> Estimate:
    """Fit the edges of ``trace``.

    Each counts for its scenario and source with the weight ``plain``, and for its target with
    the weight ``drew_target``. Both are 1 unless the edge may follow on from an earlier one.
    """
    if plain is None or drew_target is None:
        plain = drew_target = np.ones(len(trace.scenario))
    counts = np.bincount(trace.scenario, plain, len(SCENARIOS)).astype(float)
    total = float(counts.sum())
    parameters = dict(zip(SCENARIOS, (counts / (total or math.nan)).tolist(), strict=True))
    spreads = {name: _share_spread(share, total) for name, share in parameters.items() if total}
    sides = (trace.in_degree, drew_target), (trace.out_degree, plain)
    for name, (degree, weight) in zip(OFFSETS, sides, strict=True):
        parameters[name], spreads[name] = _fit_offset(*_tally(degree, trace.mean_degree, weight))
    derived = exponents(parameters)
    for iota, name, picks in zip(IOTAS, OFFSETS, ([ALPHA, BETA], [BETA, GAMMA]), strict=True):
        if math.isfinite(derived[iota] + spreads[name].standard_error):
            error = _exponent_error(counts, picks, parameters[name], spreads[name].standard_error)
            spreads[iota] = normal_spread(derived[iota], error, lowest=2)
    return Estimate(parameters, derived, spreads)


def log_chances(trace: Trace, parameters: dict[str, float]) -> tuple[Floats, Floats, Floats]:
    """Return the log-probability of each edge's scenario, of its target and of its source."""

    def of_end(degree: Ints, offset: float) -> Floats:
        chance = (degree + offset) / ((trace.mean_degree + offset) * trace.n_nodes)
        return np.log(np.where(degree == NEW, 1.0, chance))

    delta_in, delta_out = (usable_offset(parameters[name]) for name in OFFSETS)
    with np.errstate(divide="ignore"):
        scenario = np.log([parameters[name] for name in SCENARIOS])[trace.scenario]
        return scenario, of_end(trace.in_degree, delta_in), of_end(trace.out_degree, delta_out)


def _share_spread(share: float, total: float) -> Spread:
    """Wilson's interval, or at a boundary the rule of three."""
    if share in (0, 1):
        return Spread(math.nan, max(share - 3 / total, 0), min(share + 3 / total, 1))
    error, pull = math.sqrt(share * (1 - share) / total), Z_95**2 / (2 * total)
    reach = math.hypot(Z_95 * error, pull)
    return Spread(error, *((share + pull + side * reach) / (1 + 2 * pull) for side in (-1, 1)))


def _exponent_error(counts: Floats, picks: list[int], offset: float, offset_error: float) -> float:
    """Apply the delta method to (1 + offset x nodes per edge) / (share that picks this end)."""
    shares = counts / counts.sum()
    picked, nodes_per_edge = shares[picks].sum(), shares @ _NODES_BROUGHT
    slope = offset * _NODES_BROUGHT / picked
    slope[picks] -= (1 + offset * nodes_per_edge) / picked**2
    from_shares = shares @ (slope - shares @ slope) ** 2 / counts.sum()
    return math.sqrt(from_shares + (offset_error * nodes_per_edge / picked) ** 2)


def _fit_offset(by_degree: Floats, means: Floats, by_mean: Floats) -> tuple[float, Spread]:
    """Maximise the sum of weight x log(value + offset): degrees count for, and means against."""
    from scipy.optimize import brentq

    degrees = np.flatnonzero(by_degree)
    values, weights = np.append(degrees, means), np.append(by_degree[degrees], -by_mean)
    moments = weights * values

    def slope(log_offset: float) -> float:
        # The weights sum to 0, and this form of the score keeps its digits at large offsets.
        return -float((moments / (values + math.exp(log_offset))).sum())

    def height(offset: float) -> float:
        return 0.0 if offset == math.inf else float((weights * np.log(values + offset)).sum())

    slopes = np.array([slope(point) for point in _LOG_OFFSETS])
    if np.abs(slopes).max() < 1e-9:
        return math.nan, Spread()
    peaks = [
        math.exp(brentq(slope, low, high, xtol=1e-11))
        for (low, at_low), (high, at_high) in pairwise(zip(_LOG_OFFSETS, slopes, strict=True))
        if at_low > 0 >= at_high
    ]
    if slopes[0] <= 0:
        peaks.append(0.0)
    if slopes[-1] > 0:
        peaks.append(math.inf)
    offset = peaks[0] if len(peaks) == 1 else max(peaks, key=height)
    if offset in (0, math.inf):
        return offset, Spread()
    information = float((weights / (values + offset) ** 2).sum())
    return offset, log_spread(offset, information**-0.5 if information > 0 else math.inf)


@numba.njit(cache=True, nogil=True)
def _tally(degree: Ints, mean_degree: Floats, weight: Floats) -> tuple[Floats, Floats, Floats]:
    """Total the weight of old ends by degree, and by stretches of nearly equal mean degree."""
    largest = 0
    for edge in range(len(degree)):
        largest = max(largest, degree[edge])
    by_degree = np.zeros(largest + 1)
    means, by_mean = np.empty(len(degree)), np.empty(len(degree))
    n_means, edge = 0, 0
    while edge < len(degree):
        first, total, moment = mean_degree[edge], 0.0, 0.0
        while edge < len(degree) and abs(mean_degree[edge] - first) <= _SAME_MEAN * first:
            counted = weight[edge] * (degree[edge] != NEW)
            by_degree[max(degree[edge], 0)] += counted
            total += counted
            moment += counted * mean_degree[edge]
            edge += 1
        if total > 0:
            means[n_means], by_mean[n_means] = moment / total, total
            n_means += 1
    return by_degree, means[:n_means], by_mean[:n_means]
