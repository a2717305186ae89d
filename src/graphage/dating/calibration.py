"""Measuring a learner's errors on the dated edges that were hidden from it."""

import numpy as np

from graphage.arrays import Flags, Floats
from graphage.dating.dates.known import KnownDates
from graphage.dating.learning.learner import Learned, Prediction
from graphage.posterior.beta import Shares, widening_to_cover
from graphage.structure.ranks import correlation

FEWEST_TO_OVERRULE = 30

_MOST_CALIBRATED = 4000
_FEWEST_UNDATED = 30
_LARGEST_OVERPROMISE = 0.1


def correlation_range(observed: float, count: int, z: float) -> tuple[float, float]:
    """Fisher's interval of ``z`` standard errors around a correlation over ``count`` edges."""
    middle, reach = np.arctanh(np.clip(observed, -0.9999, 0.9999)), z / np.sqrt(max(count - 3, 1))
    return float(np.tanh(middle - reach)), float(np.tanh(middle + reach))


def learner_weight(model: Shares, learned: Learned, truth: Floats) -> float:
    """How far to move from a model that passed its check to the learner, by held-out errors."""
    move = learned.held_out.mean.clip(0, 1) - model.mean[learned.tested]
    miss = truth - model.mean[learned.tested]
    if len(truth) < FEWEST_TO_OVERRULE or not move.any():
        return 0.0
    move -= move.mean()
    best = float(np.sum(move * miss) / np.sum(move**2))
    error = np.sqrt(np.sum((move * (miss - best * move)) ** 2)) / np.sum(move**2)
    return min(best - 2 * error**2 / best, 1.0) if best > 2 * error else 0.0


def blend(model: Shares, learned: Learned, weight: float) -> Learned:
    """Move the learner's means, held-out ones too, back towards the model's."""

    def move(forecast: Prediction, share: Floats) -> Prediction:
        return forecast._replace(mean=share + weight * (forecast.mean - share))

    return learned._replace(
        edges=move(learned.edges, model.mean),
        held_out=move(learned.held_out, model.mean[learned.tested]),
    )


def calibrated(
    learned: Learned, dates: KnownDates, rng: np.random.Generator
) -> tuple[Shares, float]:
    """Widen the learner's errors to cover the held-out edges; also give the score to expect."""
    place = dates.position[learned.tested]
    truth = dates.shares[place]
    # An edge can be anywhere among those of its date, and the interval must allow for that.
    tie = (dates.scale.end - dates.scale.start - 1)[place] / (dates.count + 1)
    some = slice(_MOST_CALIBRATED)
    somewhere = (truth + tie * (rng.random(len(tie)) - 0.5))[some]
    held_out = Prediction(learned.held_out.mean[some], learned.held_out.error[some])
    tied = float(np.mean(tie**2)) / 12
    factor = widening_to_cover(somewhere, lambda factor: _law(held_out, factor, tied), 0.5, 8.0)
    achieved = correlation(_law(learned.held_out, factor, tied)[0], truth)
    # The tests had fewer dates to go on, which costs most where the dates say least.
    achieved *= 1 + min(learned.withheld, 0.125) * (1 - achieved**2) ** 2
    achieved = _on_undated(achieved, learned, ~dates.is_dated)
    # Few dates measure the score badly, so the promise is cut until it is unlikely to mislead.
    # A held-out score varies more than Fisher's rule says when the dates are few or say little.
    caution = 1.3 + 6 / len(truth) + 1.3 * (1 - achieved**2) ** 4
    surely = correlation_range(achieved, len(truth), caution)[0]
    expected = max(min(achieved, surely + _LARGEST_OVERPROMISE), 0.0)
    return Shares(*_law(learned.edges, factor, tied)), expected


def _on_undated(score: float, learned: Learned, is_undated: Flags) -> float:
    """Lower a score of the dated edges if they are easier than the rest, as suggested ones are."""
    if np.count_nonzero(is_undated) < _FEWEST_UNDATED:
        return score
    undated = Prediction(learned.edges.mean[is_undated], learned.edges.error[is_undated])
    of_undated, of_dated = (
        each.mean.std() / np.sqrt(np.mean(each.error**2)) for each in (undated, learned.held_out)
    )
    ratio = min(float(of_undated / (of_dated + 1e-9)), 1)
    return float(score * ratio / np.hypot(np.sqrt(max(1 - score**2, 1e-9)), score * ratio))


def _law(forecast: Prediction, factor: float, tied: float) -> tuple[Floats, Floats]:
    margin = np.minimum(forecast.error, 0.25) * 0.7
    mean = forecast.mean.clip(margin, 1 - margin)
    room = mean * (1 - mean)
    return mean, np.minimum((factor * forecast.error) ** 2 + 2 * tied * room, 0.5 * room)
