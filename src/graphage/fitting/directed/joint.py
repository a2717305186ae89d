"""The joint estimator: the likelihood of the nodes' pairs of degrees under the limit law.

The law is censored, which keeps it exact and stops hubs from deciding the fit. Each offset δ is
searched as the share of picks that ignore degree, δn / (1 + δn) with n nodes per edge. Rates are
linear in that share, and its ends are the offsets 0 and infinity.
"""

import math

import numba
import numpy as np

from graphage.arrays import Floats
from graphage.fitting.directed.degrees import (
    CENSORED_AT,
    Degrees,
    Rise,
    Solution,
    parameters_of,
    settle_rho,
)
from graphage.fitting.directed.estimate import Estimate, exponents
from graphage.models.directed import OFFSETS
from graphage.models.limit_law import joint_table

_MARGIN = 1e-7  # the likelihood can be 0 at a bound, so the search stops this short of it
_STEPS = 10  # units in each range: a first step across all of it would land on a cliff
_LEAST_CHANCE = 1e-250


def estimate_joint(degrees: Degrees) -> Estimate:
    """Fit the model to the table of censored degrees."""
    largest = int(degrees.in_degree.max()), int(degrees.out_degree.max())
    # One empty cell beyond the largest degree keeps the last occupied one uncensored.
    table = degrees.table[: min(largest[0], CENSORED_AT) + 2, : min(largest[1], CENSORED_AT) + 2]
    frequencies = table / table.sum()
    rho, solution = settle_rho(degrees, lambda rho: _maximise(degrees, frequencies, rho))
    parameters = parameters_of(degrees, rho, solution)
    for name, other, degree in zip(OFFSETS, ("alpha", "gamma"), largest, strict=True):
        if degree < 2 or parameters[other] + parameters["beta"] == 0:
            parameters[name] = math.nan
    return Estimate(parameters, exponents(parameters))


def _maximise(degrees: Degrees, frequencies: Floats, rho: float) -> Solution:
    from scipy.optimize import minimize

    nodes_per_edge = degrees.nodes_per_edge
    least, most = degrees.born_sending_range(rho)

    def unpack(point: Floats) -> tuple[Solution, Floats]:
        born_sending = least + (most - least) * point[0]
        picked = np.array([1 - nodes_per_edge + born_sending, 1 - rho - born_sending])
        slopes, intercepts = picked * (1 - point[1:]), picked * point[1:] / nodes_per_edge
        return Solution(born_sending, *map(Rise, slopes, intercepts)), picked

    def loss(steps: Floats) -> tuple[float, Floats]:
        point = steps / _STEPS
        (born_sending, *rises), picked = unpack(point)
        births = np.array([[0, born_sending], [nodes_per_edge - rho - born_sending, rho]])
        height, by_births, by_rise = _likelihood(
            frequencies, births / nodes_per_edge, np.array(rises)
        )
        by_slope, by_intercept = by_rise[:, 0], by_rise[:, 1] / nodes_per_edge
        by_picked = by_slope * (1 - point[1:]) + by_intercept * point[1:]
        by_born = by_births / nodes_per_edge + by_picked[0] - by_picked[1]
        gradient = np.append(by_born * (most - least), picked * (by_intercept - by_slope))
        return -height, -gradient / _STEPS

    bounds = [(_MARGIN * _STEPS, (1 - _MARGIN) * _STEPS)] * 3
    options = {"ftol": 1e-13, "gtol": 1e-7}
    middle = np.full(3, _STEPS / 2)
    best = minimize(loss, middle, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    point = best.x / _STEPS
    return unpack(np.where(np.minimum(point, 1 - point) < 2 * _MARGIN, point.round(), point))[0]


@numba.njit(cache=True, nogil=True)
def _censored_rates(size: int, slope: float, intercept: float) -> Floats:
    rates = np.zeros(size)
    for degree in range(size - 1):
        rates[degree] = slope * degree + intercept
    return rates


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _likelihood(frequencies: Floats, births: Floats, rises: Floats) -> tuple[float, float, Floats]:
    """Return the log-likelihood per node and its derivatives, by running the recursion backwards.

    They are by births moving from (1, 0) to (0, 1), and by each side's slope and intercept.
    """
    n_rows, n_columns = frequencies.shape
    rate_in = _censored_rates(n_rows, rises[0, 0], rises[0, 1])
    rate_out = _censored_rates(n_columns, rises[1, 0], rises[1, 1])
    chance = joint_table(births, rate_in, rate_out)
    worth = np.zeros((n_rows + 1, n_columns + 1))  # of a unit of inflow to each cell
    by_rise = np.zeros((2, 2))
    height = 0.0
    for i in range(n_rows - 1, -1, -1):
        here, by_rate_in, by_slope_out, by_intercept_out = 0.0, 0.0, 0.0, 0.0
        for j in range(n_columns - 1, -1, -1):
            gain, right = rate_in[i] * worth[i + 1, j], here
            if frequencies[i, j] > 0:
                floored = max(chance[i, j], _LEAST_CHANCE)
                height += frequencies[i, j] * math.log(floored)
                gain += frequencies[i, j] / floored
            stay = 1 / (1 + rate_in[i] + rate_out[j])
            here = gain * stay + right * (rate_out[j] * stay)
            worth[i, j] = here
            by_rate_in += chance[i, j] * (worth[i + 1, j] - here)
            if j < n_columns - 1:
                by_intercept_out += chance[i, j] * (right - here)
                by_slope_out += chance[i, j] * (right - here) * j
        if i < n_rows - 1:
            by_rise[0, 0] += by_rate_in * i
            by_rise[0, 1] += by_rate_in
        by_rise[1, 0] += by_slope_out
        by_rise[1, 1] += by_intercept_out
    return height, worth[0, 1] - worth[1, 0], by_rise
