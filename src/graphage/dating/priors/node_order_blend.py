"""Node orders joined with the pretrained forecast, for networks that depart from their model.

Node orders do best where every edge points back in time, and the forecast where recent nodes are
favoured or some edges point forward. ``training/node_orders.py`` fits the constants.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphage.dating.pretrained.forecast import Forecast
from graphage.dating.pretrained.model import Calibration, Known
from graphage.posterior.beta import Shares
from graphage.structure.ranks import correlation

SHIPPED = Path(__file__).with_suffix(".json")

_MARKED_RECENCY = 0.05
_COMMON = 0.5  # of the variance, which the forecast's factors carry


class Departure(NamedTuple):
    """The check's ``recency``, the share of edges set aside, and if nodes bring unequal numbers."""

    recency: float
    set_aside: float
    is_irregular: bool


class Blend(NamedTuple):
    """The fitted constants. ``doubt`` is the reach of the score's range, below and above.

    Ageing alone errs the same way on many edges at once, so its widening, ``caution``, is set by
    coverage and not by likelihood.
    """

    weight: tuple[float, ...]
    shrinking: tuple[float, ...]
    widening: tuple[float, ...]
    doubt: tuple[float, ...]
    caution: float = 1.0

    def widening_for(self, departure: Departure) -> float:
        """The factor by which a taste for recent nodes raises the variances."""
        most = self.widening[0] if departure.is_irregular else self.caution
        return 1 + most * departure.recency / (departure.recency + _MARKED_RECENCY)

    def shares(self, orders: Shares, forecast: Shares, departure: Departure) -> Shares:
        """The joint estimate."""
        recency, set_aside, is_irregular = departure
        # Irregular networks with no taste for the recent are often hierarchies, such as imports.
        doubts = np.array([1, np.exp(-recency / _MARKED_RECENCY), set_aside**0.5]) * is_irregular
        disagreement = 1 - correlation(orders.mean, forecast.mean)
        weight = 1 / (1 + np.exp(-np.dot(self.weight, [1, recency, *doubts, disagreement])))
        gap = forecast.mean - orders.mean
        mean = 0.5 + (orders.mean + weight * gap - 0.5) / (1 + np.dot(self.shrinking, doubts))
        room = mean * (1 - mean)
        variance = (1 - weight) * orders.variance
        variance += weight * self.widening[1] * forecast.variance + self.widening[2] * gap**2
        variance += np.dot(self.widening[3:], [*doubts, recency]) * room
        return Shares(mean, np.minimum(variance * self.widening_for(departure), 0.4 * room))

    def forecast(self, orders: Shares, pretrained: Forecast, departure: Departure) -> Forecast:
        """The joint estimate as a forecast, which known dates can then condition."""
        mean, variance = self.shares(orders, Shares(pretrained.mean, pretrained.sd**2), departure)
        scale = np.sqrt(_COMMON * variance / pretrained.variance).astype(np.float32)
        factors = pretrained.factors * scale[:, None]
        private = variance - np.einsum("ij,ij->i", factors, factors)
        below, above = self.doubt
        rows = [1, 0], [-below, 1 + below, 0, 0], [above, 1 - above, 0, 0]
        calibration = Calibration(*(np.array([row] * len(Known)) for row in rows))
        return Forecast(mean, private, factors, calibration)


@cache
def shipped_blend() -> Blend:
    """The constants that were fitted on all the networks."""
    return Blend(**json.loads(SHIPPED.read_text()))
