"""Beta laws with a given mean and variance: quantiles and probabilities for millions at once."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from graphage.arrays import Floats, Ints

_TAIL = 0.05
_LOG_SHAPES = np.linspace(np.log(0.02), np.log(2e4), 93)
_TABLE_FROM = 10_000  # fewer laws than this are solved one by one faster than the table is built


class Shares(NamedTuple):
    """Beta laws, by mean and variance, for how far through the history each edge came."""

    mean: Floats
    variance: Floats

    def take(self, rows: Ints | slice) -> "Shares":
        return Shares(self.mean[rows], self.variance[rows])

    def blurred(self, variance: Floats | float) -> "Shares":
        """Add to the variances, as far as the means leave room."""
        return Shares(
            self.mean, np.minimum(self.variance + variance, self.mean * (1 - self.mean) / 2)
        )

    def draws(self, count: int, rng: np.random.Generator) -> Floats:
        """``count`` rows, each with a draw from every law."""
        return rng.beta(*_shapes(self.mean, self.variance + 1e-12), (count, len(self.mean)))

    def log_density(self, share: Floats) -> Floats:
        """A row for each law, at the shares in that row of ``share`` or in its only one."""
        from scipy.special import betaln

        early, late = (each[:, None] for each in _shapes(self.mean, self.variance + 1e-12))
        return (early - 1) * np.log(share) + (late - 1) * np.log1p(-share) - betaln(early, late)


def _shapes(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    concentration = np.maximum(mean * (1 - mean) / variance - 1, 1e-3)
    return mean * concentration, (1 - mean) * concentration


@cache
def _standard_low_quantiles() -> Floats:
    """The lower quantile in standard deviations from the mean, over a grid of both shapes."""
    from scipy.special import betaincinv

    early, late = np.exp(_LOG_SHAPES)[:, None], np.exp(_LOG_SHAPES)
    mean = early / (early + late)
    sd = np.sqrt(mean * (1 - mean) / (early + late + 1))
    return (betaincinv(early, late, _TAIL) - mean) / sd


def _interpolated(row: Ints, column: Ints, down: Floats, across: Floats) -> Floats:
    table, width = _standard_low_quantiles().ravel(), len(_LOG_SHAPES)
    place = row * width + column
    near, beside, under, far = (table[step:].take(place) for step in (0, 1, width, width + 1))
    near += across * (beside - near)
    return near + down * (under + across * (far - under) - near)


def beta_interval(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The 5% and 95% quantiles."""
    from scipy.special import betaincinv

    early, late = _shapes(mean, variance)
    if len(mean) < _TABLE_FROM:
        return betaincinv(early, late, _TAIL), betaincinv(early, late, 1 - _TAIL)
    cell = (np.log([early, late], dtype=float) - _LOG_SHAPES[0]) / (_LOG_SHAPES[1] - _LOG_SHAPES[0])
    cell = cell.clip(0, len(_LOG_SHAPES) - 1 - 1e-9)
    corner = cell.astype(np.intp)
    cell -= corner
    below, above = _interpolated(*corner, *cell), _interpolated(*corner[::-1], *cell[::-1])
    sd = np.sqrt(variance)
    return np.maximum(mean + below * sd, 0), np.minimum(mean - above * sd, 1)


def beta_share_below(mean: Floats, variance: Floats, limit: Floats | float) -> Floats:
    """The probability of a value below ``limit``."""
    from scipy.special import betainc

    return betainc(*_shapes(mean, variance), limit)


def widening_to_cover(
    truth: Floats, law: Callable[[float], tuple[Floats, Floats]], least: float, most: float
) -> float:
    """The factor at which the 90% intervals of ``law(factor)``, means and variances, hold 90%."""
    needed = min(np.ceil((1 - 2 * _TAIL) * (len(truth) + 1)), len(truth))
    for _ in range(10):
        factor = float(np.sqrt(least * most))
        covered = np.count_nonzero(
            np.abs(beta_share_below(*law(factor), truth) - 0.5) <= 0.5 - _TAIL
        )
        least, most = (least, factor) if covered >= needed else (factor, most)
    return most
