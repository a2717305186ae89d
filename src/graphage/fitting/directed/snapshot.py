"""The one-snapshot estimator of Wan, Wang, Davis and Resnick (2017), for five scenarios.

It solves the likelihood equations of the full history with each sum over time replaced by its
limit, which needs only the two marginal degree counts.
"""

import math

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.errors import InputError
from graphage.fitting.directed.degrees import Degrees, Rise, Solution, estimate_rho, parameters_of
from graphage.fitting.directed.estimate import Estimate, exponents
from graphage.models.directed import OFFSETS

_SIDES = ("in", "out")
_LOG_OFFSET_RANGE = (-60.0, 60.0)


class TooConcentratedError(InputError):
    """No positive offset concentrates the degrees of ``side`` as much as the data does."""

    def __init__(self, side: str) -> None:
        super().__init__(side)
        self.side = side


def estimate_snapshot(degrees: Degrees) -> Estimate:
    """Fit the model, or raise an InputError that says why the equations have no solution."""
    nodes_per_edge = degrees.nodes_per_edge
    above = [_share_above(d, degrees.n_edges) for d in (degrees.in_degree, degrees.out_degree)]
    rises, born_bare = [], []
    for side, exceeding in zip(_SIDES, above, strict=True):
        linked = exceeding[0]
        offset = _solve(side, np.append(0, exceeding[1:]), 1 / linked)
        slope = (1 - linked) / (1 + offset * linked)
        rises.append(Rise(slope, slope * offset))
        born_bare.append((nodes_per_edge - linked) * (1 + slope * offset))
    rho = estimate_rho(degrees, *rises)
    if sum(born_bare) <= 0 or rho >= nodes_per_edge:
        raise _no_solution("every node both sends and receives, or too many are lone loops")
    born_sending, born_receiving = np.array(born_bare) * (nodes_per_edge - rho) / sum(born_bare)
    parameters = parameters_of(degrees, rho, Solution(born_sending, *rises))
    if parameters["beta"] < 0:
        raise _no_solution("there are too many nodes for the edges, so that beta would be negative")
    born_linked = born_receiving + rho, born_sending + rho
    for name, side, exceeding, born in zip(OFFSETS, _SIDES, above, born_linked, strict=True):
        weights = np.append(max(0, exceeding[0] - born), exceeding[1:])
        parameters[name] = _solve(side, weights, 1 / nodes_per_edge)
    return Estimate(parameters, exponents(parameters))


def _no_solution(cause: str) -> InputError:
    return InputError(f"The snapshot equations have no solution: {cause}. Try the method joint.")


def _share_above(degree: Ints, n_edges: int) -> Floats:
    """Count the nodes whose degree exceeds 0, 1, 2, ..., per edge."""
    return np.cumsum(np.bincount(degree)[:0:-1])[::-1] / n_edges


def _solve(side: str, weights: Floats, mean: float) -> float:
    """Find the one offset at which the sum of weights[i] (mean - i) / (i + offset) is 0."""
    from scipy.optimize import brentq

    degree = np.arange(len(weights))
    pull = weights * (mean - degree)

    def balance(log_offset: float) -> float:
        offset = math.exp(log_offset)
        return float((pull / (degree + offset)).sum()) * (offset + mean)

    if balance(_LOG_OFFSET_RANGE[1]) > -1e-12:
        raise _no_solution(f"the {side}-degrees vary too little to show preferential attachment")
    if balance(_LOG_OFFSET_RANGE[0]) <= 0:
        raise TooConcentratedError(side)
    return math.exp(brentq(balance, *_LOG_OFFSET_RANGE, xtol=1e-11))
