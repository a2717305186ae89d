"""The law of the wait from an infector to a case.

A power of the wait is normal, after Box and Cox. The power 1 makes the law normal, 1/3 makes it
nearly gamma, and towards 0 it becomes log-normal. The transform is mirrored below zero, and unless
the dates show such waits the law is cut off there. Its parameters are logarithms: of the centre,
of the spread relative to the centre, and of the power.
"""

import math
from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Floats

CENTRE, SPREAD, POWER = range(3)
GAMMA_LIKE = 1 / 3


class Law(NamedTuple):
    """``(offset + wait / centre) ** power - zero`` is normal, less a share that is ``cut_off``."""

    centre: float
    power: float
    offset: float
    zero: float
    mean: float
    sd: float
    cut_off: float


@numba.njit(cache=True, nogil=True, error_model="numpy")
def law_of(values: Floats, is_cut: bool, resolution: float) -> Law:
    centre, power = math.exp(values[CENTRE]), math.exp(values[POWER])
    # The offset keeps the density at zero from a peak that tied dates would fit without limit.
    offset = max(0.005 if is_cut else 1.0, resolution / centre / 2)
    zero, at_centre = offset**power, (1 + offset) ** power
    mean, sd = at_centre - zero, math.exp(values[SPREAD]) * power * at_centre / (1 + offset)
    cut_off = math.erfc(mean / sd / math.sqrt(2)) / 2 if is_cut else 0.0
    return Law(centre, power, offset, zero, mean, sd, cut_off)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def log_density(wait: float, law: Law) -> float:
    """Without a term that is the same for every wait, ``log_constant``."""
    size = math.log(law.offset + abs(wait) / law.centre)
    transformed = math.copysign(math.exp(law.power * size) - law.zero, wait)
    return (law.power - 1) * size - ((transformed - law.mean) / law.sd) ** 2 / 2


@numba.njit(cache=True, nogil=True, error_model="numpy")
def log_constant(law: Law) -> float:
    return math.log(law.power / (law.centre * law.sd * (1 - law.cut_off)))


@numba.njit(cache=True, nogil=True, error_model="numpy")
def share_within(wait: float, law: Law) -> float:
    """The probability of a wait no longer than this."""
    size = math.log(law.offset + abs(wait) / law.centre)
    transformed = math.copysign(math.exp(law.power * size) - law.zero, wait)
    return 1 - math.erfc((transformed - law.mean) / law.sd / math.sqrt(2)) / 2 / (1 - law.cut_off)


def moments(values: Floats, is_cut: bool, resolution: float) -> tuple[Floats, Floats]:
    """The mean and standard deviation of the law of each row of parameters."""
    laws = np.array([law_of(row, is_cut, resolution) for row in values])
    centre, power, offset, zero, mean, sd, _ = laws.T
    lowest = np.maximum(-mean / sd, -7) if is_cut else np.full(len(laws), -7.0)
    score = lowest + (8 - lowest) * (np.arange(150)[:, None] + 0.5) / 150
    weight, transformed = np.exp(-(score**2) / 2), mean + sd * score
    wait = centre * np.sign(transformed) * ((np.abs(transformed) + zero) ** (1 / power) - offset)
    first = np.average(wait, axis=0, weights=weight)
    return first, np.sqrt(np.average((wait - first) ** 2, axis=0, weights=weight))


def with_moments(mean: float, sd: float, is_cut: bool, resolution: float) -> Floats:
    """The parameters of the gamma-like law that is nearest to this mean and standard deviation."""
    values = np.log([mean, sd / mean, GAMMA_LIKE])
    for _ in range(30):
        (first,), (second,) = moments(values[None], is_cut, resolution)
        misses = np.log([mean / first, sd / mean * first / second])
        values[:2] += misses.clip(-0.5, 0.5)
        values[SPREAD] = min(values[SPREAD], 4)
        if np.abs(misses).max() < 1e-6:
            break
    return values
