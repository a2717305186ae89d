"""The model is surer of itself than networks that it never saw bear out. This allows for that.

What it gets wrong most is which regions of a graph are old, and it reads too much of that from a
root, a direction or counts. So part of its mean becomes factors, which dates can confirm or
reverse, and plain rules for the root and the counts take its place. All of it fades as the model's
doubt does, so that a citation network keeps its sharp forecast.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats
from graphage.dating.pretrained import model
from graphage.dating.pretrained.features import N_AXES
from graphage.dating.pretrained.forecast import Forecast
from graphage.dating.pretrained.layers import Outputs
from graphage.ridge import Ridge
from graphage.structure.ranks import correlation


class _Lost(NamedTuple):
    """The shares of the mean's parts that are given up at full doubt."""

    evidence: float
    local: float
    regional: float


_LOST, _LOST_WITH_COUNTS = _Lost(0.5, 0.1, 0.5), _Lost(1, 0.8, 0.5)
_AS_FACTOR = 0.5  # of each part
_LEAST_ALONG_AXES, _ALONG_BAND = 0.065 * np.arange(1, N_AXES + 1) ** -0.6, 0.25
_ROUGH = 0.08  # the mean square step along an edge, on an axis of variance 1
_LONG_AXES, _SURE, _ALONG_AXIS, _KEPT_IF_REVERSIBLE = 3, 0.55, 0.6, 0.2
_SLOPE_OF_COUNTS, _DOUBT_OF_COUNTS = 0.1, 0.03  # in shares, for each sd of the counts' logarithm
_FULLY_TELLING = 0.6  # a smaller sd of that logarithm says less
_BEYOND_CHANCE = 3  # standard errors
_ROOT_ASTRAY = 0.2  # how far from the start a root's edges may lie, on average


def temper(outputs: Outputs, bare_mean: Floats | None, *, has_counts: bool) -> Forecast:
    """Give up part of the mean, and let no leading axis be ruled out as the axis of time.

    ``bare_mean`` is the mean from the shape alone, if more is known.
    """
    away, lost = _centred(outputs.mean), _LOST_WITH_COUNTS if has_counts else _LOST
    private, factors = np.square(outputs.sd[:, 0], dtype=float) + 1e-4, outputs.factors
    factors -= factors.mean(axis=0, dtype=float).astype(np.float32)
    power = np.einsum("ij,ij->j", factors, factors) / len(away)
    unexplained = private.mean() + power.sum()
    doubt = float(unexplained / (unexplained + away.var()))

    doubtful, axes = [], factors[:, :N_AXES]
    if bare_mean is not None:
        unbelieved = lost.evidence * doubt**0.5 * (away - _centred(bare_mean))
        away -= unbelieved
        doubtful.append(unbelieved)
    regional = _along(axes, away, 2e-4)
    local = away - regional
    away -= doubt * (lost.local * local + lost.regional * regional)
    doubtful += [doubt * local, doubt * regional]
    axes *= np.sqrt(1 + doubt * _LEAST_ALONG_AXES**2 / (power[:N_AXES] + 1e-8)).astype(np.float32)
    factors = np.column_stack([factors, *(_AS_FACTOR * part for part in doubtful)])
    return Forecast(0.5 + away.astype(float), private, factors, model.current().calibration)


def reversible(forecast: Forecast) -> Forecast:
    """Allow that a sure forecast along the graph's long axis may run backwards.

    A community that rose and died looks like one that grew, so the shape cannot settle that.
    """
    away = _centred(forecast.centre)
    along = _along(forecast.factors[:, :_LONG_AXES], away, 1e-6)
    if forecast.promise.score < _SURE or along.var() < _ALONG_AXIS * away.var():
        return forecast
    return _with_reading(replace(forecast, centre=forecast.centre - away), away)


def along_band(forecast: Forecast, at_ends: Floats) -> Forecast:
    """If the graph is a long band, let time run along it. The networks may take it for a lattice.

    ``at_ends`` has the first three axes at each end of each edge. Neighbours differ little on a
    band's own axis, and four times as much on the next.
    """
    first, *others = np.mean(np.square(at_ends[0] - at_ends[1]), axis=0) + 1e-9
    likeness = np.clip(min(others) / first - 2.5, 0, 1) * np.clip(2 - first / _ROUGH, 0, 1)
    if not likeness:
        return forecast
    axis = _centred(at_ends[:, :, 0].sum(axis=0))
    axis /= axis.std() + 1e-9
    lean, loadings = axis @ forecast.centre / len(axis), axis @ forecast.factors / len(axis)
    lacking = max(likeness * _ALONG_BAND**2 - lean**2 - loadings @ loadings, 0)
    reading = np.copysign(lacking**0.5, lean).astype(np.float32) * axis
    return _with_reading(forecast, reading)


def _with_reading(forecast: Forecast, reading: Floats) -> Forecast:
    """Add an order that may as well run backwards. The mean leans to it, and is no blur of both."""
    return replace(
        forecast,
        centre=forecast.centre + _KEPT_IF_REVERSIBLE * reading,
        factors=np.column_stack([forecast.factors, (1 - _KEPT_IF_REVERSIBLE**2) ** 0.5 * reading]),
    )


def with_counts(forecast: Forecast, weights: Floats, by_shape: Floats) -> Forecast:
    """Pairs that met more often met earlier.

    Weights may be distances or scores, though. Unless they agree with the mean ``by_shape``,
    nothing above 0 is promised.
    """
    rule = _centred(-np.log(weights))
    rule /= max(rule.std(), _FULLY_TELLING)
    doubt, agreement = 1 - forecast.promise.score**2, correlation(rule, by_shape)
    is_borne_out = agreement * len(rule) ** 0.5 > _BEYOND_CHANCE
    return replace(
        forecast,
        centre=forecast.centre + _SLOPE_OF_COUNTS * doubt**0.5 * rule,
        factors=np.column_stack([forecast.factors, _DOUBT_OF_COUNTS * doubt * rule]),
        worst_score=1 if is_borne_out else min(agreement, 0),
    )


def from_root(forecast: Forecast, is_at_root: Flags) -> Forecast:
    """The root's edges came early, which orients an open axis if they are near one end of it."""
    noise = _ROOT_ASTRAY / min(forecast.openness + 0.01, 1) ** 2
    return forecast.given_sum(is_at_root / is_at_root.sum(), 0, noise)


def _centred(values: Floats) -> Floats:
    return (values - values.mean(dtype=float)).ravel().astype(np.float32)


def _along(axes: Floats, away: Floats, penalty: float) -> Floats:
    return axes @ Ridge(axes.T).fit(away, penalty * len(away)).astype(np.float32)
