"""Error bars from forecasts of networks that a model never saw."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from dated import Subject
from scipy.optimize import lsq_linear
from scipy.special import betainc

from graphage.dating.dates.window import Window
from graphage.dating.learning.refiner import refined
from graphage.dating.pretrained.forecast import Forecast, Promise
from graphage.dating.pretrained.model import Calibration, Known
from graphage.structure.ranks import correlation

UNCALIBRATED = Calibration(
    *(np.tile(row, (len(Known), 1)) for row in ([1.0, 0], *np.zeros((2, 4))))
)

_MOST_COVERED = 250  # edges of one network
_RANDOM_DATES, _SUGGESTED = (3, 10, 25), 10
_MEAN_COVERAGE, _LOW_COVERAGE = 0.91, 0.85  # on average, and on nine networks in ten
_HELD = 0.9  # of the scores, by the range


class Trial(NamedTuple):
    """A forecast's promise and score, and for some of its edges, the forecast and the truth."""

    promise: Promise
    score: float
    forecast: Forecast
    share: np.ndarray
    tie: np.ndarray

    def coverage(self, calibration):
        """The share of the central 90% intervals that overlap the true date's ranks."""
        forecast = replace(self.forecast, calibration=calibration)
        mean = forecast.mean
        size = mean * (1 - mean) / forecast.sd**2 - 1
        first, last = (
            betainc(mean * size, (1 - mean) * size, (self.share + side * self.tie / 2).clip(0, 1))
            for side in (-1, 1)
        )
        return np.mean((first <= 0.95) & (last >= 0.05))


def trials(snapshot, rng):
    """Forecast one network from each kind of evidence in turn."""
    for name in (name for name, is_known in snapshot.shown.items() if is_known):
        subject = Subject(snapshot.showing(name), rng)
        n_edges = len(subject.share)
        yield _trial(subject, subject.forecast, np.arange(n_edges))
        revealed = [rng.permutation(n_edges)[:10]]
        if name == "shape":
            revealed = [rng.permutation(n_edges)[:count] for count in _RANDOM_DATES]
            revealed.append(subject.suggested(_SUGGESTED))
        for dates in (subject.dates(rows) for rows in revealed if 3 * len(rows) <= n_edges):
            forecast = refined(subject.features, dates, Window.whole(dates))
            yield _trial(subject, forecast, np.flatnonzero(~dates.is_dated))


def _trial(subject, forecast, hidden):
    some, score = hidden[:_MOST_COVERED], correlation(forecast.mean[hidden], subject.share[hidden])
    part = (column[some] for column in (forecast.centre, forecast.private, forecast.factors))
    part = Forecast(*part, UNCALIBRATED, forecast.known)
    return Trial(forecast.promise, score, part, subject.share[some], subject.tie[some])


def calibrate(all_trials):
    """Fit the widths of the intervals and the range of the score, for each kind of evidence.

    A kind that no network has, such as counts, takes the figures of all the others together.
    """
    rows = []
    for known in Known:
        some = [trial for trial in all_trials if trial.forecast.known == known] or all_trials
        rows.append((_narrowest_variance(some), *_ends_of_range(some)))
    return Calibration(*map(np.array, zip(*rows, strict=True)))


def _narrowest_variance(some):
    """Of the mixes of the model's variance and ignorance that cover, the narrowest."""
    found = []
    for ignorance in (0.05, 0.15, 0.3):
        low, high = 0.3, 4.0
        for _ in range(7):
            own = np.sqrt(low * high)
            calibration = UNCALIBRATED._replace(variance=np.array([[own, ignorance]] * len(Known)))
            coverage = [trial.coverage(calibration) for trial in some]
            covers = np.mean(coverage) >= _MEAN_COVERAGE
            covers &= np.quantile(coverage, 0.1) >= _LOW_COVERAGE
            low, high = (low, own) if covers else (own, high)
        calibration = UNCALIBRATED._replace(variance=np.array([[high, ignorance]] * len(Known)))
        width = np.mean([replace(t.forecast, calibration=calibration).sd.mean() for t in some])
        found.append((width, high, ignorance))
    return min(found)[1:]


def _ends_of_range(some):
    """Fit the score to the promise, and go as many scales of error either way as the misses do."""
    some = [trial for trial in some if not trial.promise.has_two_readings]
    terms, scores = np.array([t.promise.terms for t in some]), np.array([t.score for t in some])
    promised, scores = terms[:, 1:3] / terms[:, 3:], scores / terms[:, 3]
    # A forecast that expects nothing gets a range around 0, and none one around more than 1.
    to_slopes = np.array([[1, 0], [-1, 1]])
    slopes = to_slopes @ lsq_linear(promised @ to_slopes, scores, (-np.inf, [np.inf, 1])).x
    # So few networks cannot measure the two tails apart.
    reach = np.quantile(np.abs(scores - promised @ slopes), _HELD, method="median_unbiased")
    return np.r_[0, slopes, -reach], np.r_[0, slopes, reach]
