"""The extreme-value estimator of Wan, Wang, Davis and Resnick (2020).

Hill's estimator gives the two tail indices. With the number of nodes per edge, they leave one
free parameter, which is fitted to the angles of the nodes with the largest degrees.
"""

import math

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.errors import InputError
from graphage.fitting.directed.degrees import Degrees, Rise, Solution, solve_with_loops
from graphage.fitting.directed.estimate import IOTAS, Estimate
from graphage.fitting.result import normal_spread
from graphage.fitting.tails import Tail, fit_tail
from graphage.models.directed import OFFSETS, SCENARIOS
from graphage.models.limit_law import LimitLaw

_N_EXTREME = 200
_FOR_ZERO = 0.1  # the angular density is 0 or infinite on the axes


class _TailsTooHeavyError(Exception):
    """No positive offsets give these tail indices."""


def fit_tails(degrees: Degrees) -> tuple[Tail, Tail]:
    """Apply Hill's estimator to the in-degrees and to the out-degrees."""
    return fit_tail(degrees.in_degree, "in-degrees"), fit_tail(degrees.out_degree, "out-degrees")


def extreme_log_tangents(degrees: Degrees, power: float) -> Floats:
    """Return log(O / I ** power) for the 200 nodes farthest from the origin, and any tied."""
    linked = np.flatnonzero(degrees.in_degree + degrees.out_degree >= _least_total(degrees, power))
    log_x = power * np.log(np.maximum(degrees.in_degree[linked], _FOR_ZERO))
    log_y = np.log(np.maximum(degrees.out_degree[linked], _FOR_ZERO))
    radius = np.logaddexp(2 * log_x, 2 * log_y)
    return (log_y - log_x)[radius >= np.sort(radius)[-_N_EXTREME:][0]]


def _least_total(degrees: Degrees, power: float) -> float:
    """Bound the total degree of an extreme node from below, to spare work on all the others."""
    with_more = np.cumsum(degrees.table.sum(axis=0)[::-1])[::-1]
    least_radius = np.count_nonzero(with_more[1:] >= _N_EXTREME)
    return max(1.0, (least_radius / math.sqrt(2)) ** min(1, 1 / power))


def estimate_extremes(degrees: Degrees) -> Estimate:
    """Fit the model; if its tails cannot be as heavy as the data's, give only the exponents."""
    try:
        tails = fit_tails(degrees)
    except InputError as reason:
        raise InputError(f"The method extremes needs two long tails. {reason}") from None
    index_in, index_out = (tail.index for tail in tails)
    derived = {name: tail.exponent for name, tail in zip(IOTAS, tails, strict=True)}
    notes = [f"Tail of the {tail.describe_range()}." for tail in tails]
    tangents = np.unique(extreme_log_tangents(degrees, index_in / index_out), return_counts=True)
    try:
        parameters = solve_with_loops(
            degrees, lambda rho: _fit_angles(degrees, rho, index_in, index_out, *tangents)
        )
    except _TailsTooHeavyError:
        notes.append(
            "No positive offsets give tails this heavy with this many nodes, so only the exponents "
            "are estimated. Their errors take the thresholds as known."
        )
        spreads = {
            name: normal_spread(tail.exponent, tail.standard_error, lowest=1)
            for name, tail in zip(IOTAS, tails, strict=True)
        }
        return Estimate(dict.fromkeys(SCENARIOS + OFFSETS, math.nan), derived, spreads, (*notes,))
    return Estimate(parameters, derived, notes=tuple(notes))


def _fit_angles(
    degrees: Degrees,
    rho: float,
    index_in: float,
    index_out: float,
    log_tangents: Floats,
    counts: Ints,
) -> Solution:
    from scipy.optimize import minimize_scalar

    nodes_per_edge = degrees.nodes_per_edge
    # At these values of alpha + xi, the in-offset and the out-offset reach 0.
    in_limit, out_limit = nodes_per_edge - 1 + 1 / index_in, 1 - 1 / index_out - rho
    least, most = max(0, in_limit), min(nodes_per_edge - rho, out_limit)
    if not least < most:
        raise _TailsTooHeavyError

    def solution(born_sending: float) -> Solution:
        rise_in = Rise(1 / index_in, (born_sending - in_limit) / nodes_per_edge)
        rise_out = Rise(1 / index_out, (out_limit - born_sending) / nodes_per_edge)
        return Solution(born_sending, rise_in, rise_out)

    def loss(born_sending: float) -> float:
        _, rise_in, rise_out = solution(born_sending)
        xi = max(0, nodes_per_edge - 1)  # degrees cannot tell one value of xi from another
        law = LimitLaw(
            alpha=born_sending - xi,
            beta=1 - nodes_per_edge + xi,
            gamma=nodes_per_edge - rho - born_sending - xi,
            delta_in=rise_in.offset,
            delta_out=rise_out.offset,
            xi=xi,
            rho=rho,
        )
        return -float(counts @ law.log_angular_density(log_tangents))

    grid = np.linspace(least, most, 12)
    best = int(np.argmin([loss(point) for point in grid[1:-1]]))
    tolerance = 1e-4 * (most - least)
    found = minimize_scalar(
        loss, bounds=(grid[best], grid[best + 2]), method="bounded", options={"xatol": tolerance}
    ).x
    return solution(next((end for end in (least, most) if abs(found - end) < 3 * tolerance), found))
