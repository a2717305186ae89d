"""Means and variances of ranks, corrected by regression on cases whose true ranks are known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats
from graphage.posterior.beta import Shares, widening_to_cover
from graphage.ridge import Ridge

_MOST_TESTED, _MOST_FITTED = 20_000, 80_000  # cases
_FOLDS, _STEPS = 5, 6
_LEAST_MISS = 1e-5
_SOONEST = 0.01  # times the start's length: how soon after it a guess may be
_FURTHEST_MISS = 6.0  # times the usual one; a larger counts as this, which keeps the steps stable


class Guesses(NamedTuple):
    """A chain's laws, a ``rival`` guess at their means, and a row for each lead, all as shares."""

    mean: Floats
    variance: Floats
    rival: Floats
    leads: Floats

    def after(self, given: float) -> "Guesses":
        """The same as shares of what grew, if a share of the edges was ``given``."""
        grown, least = 1 - given, _SOONEST * given
        mean, rival = (((each - given) / grown).clip(least) for each in (self.mean, self.rival))
        return Guesses(mean, self.variance / grown**2, rival, self.leads)


class Cases(NamedTuple):
    """One simulation's true shares, and the guesses at them."""

    truth: Floats
    guesses: Guesses

    def only(self, rows: Flags) -> "Cases":
        """Leave out the other cases."""
        return Cases(self.truth[rows], Guesses(*(each[..., rows] for each in self.guesses)))

    @classmethod
    def joined(cls, parts: "Sequence[Cases]", most: int) -> "Cases":
        """Put simulations together, thinned evenly to at most ``most`` cases."""
        step = 1 + (sum(len(part.truth) for part in parts) - 1) // most
        columns = zip(*((part.truth, *part.guesses) for part in parts), strict=True)
        truth, *guesses = (np.concatenate([a[..., ::step] for a in each], -1) for each in columns)
        return cls(truth, Guesses(*guesses))


class Correction:
    """Laws whose 90% intervals cover 90% on simulations that the regressions have not seen.

    One simulation's misses move together, so it is left out whole. Unless ``moves_means``, only
    the variances change. The laws lie after the share of the edges that was ``given``.
    """

    def __init__(self, simulations: Sequence[Cases], given: float, *, moves_means: bool) -> None:
        self._given = given
        simulations = [
            Cases((truth - given) / (1 - given), guesses.after(given))
            for truth, guesses in simulations
        ]
        n_folds, left_out = min(len(simulations), _FOLDS), []
        for fold in range(n_folds):
            rest = [each for index, each in enumerate(simulations) if index % n_folds != fold]
            truth, guesses = Cases.joined(simulations[fold::n_folds], _MOST_TESTED // n_folds)
            fitted = _Regressions(Cases.joined(rest, _MOST_TESTED), moves_means)
            left_out.append([truth, *fitted.predict(guesses)])
        truth, mean, miss = np.concatenate(left_out, axis=1)
        self._scale = widening_to_cover(truth, lambda by: _law(mean, miss, by), 0.2, 20)
        self._fitted = _Regressions(Cases.joined(simulations, _MOST_FITTED), moves_means)

    def __call__(self, guesses: Guesses) -> Shares:
        mean, variance = _law(*self._fitted.predict(guesses.after(self._given)), self._scale)
        grown = 1 - self._given
        return Shares(self._given + grown * mean, grown**2 * variance)


class _Regressions:
    """The mean is linear in the leads, and so is the log of the size of its miss."""

    def __init__(self, cases: Cases, moves_means: bool) -> None:
        truth, guesses = cases
        self._moves_means = moves_means
        # The penalty keeps the correction at 0 where the cases have nothing to order.
        self._shift = Ridge(guesses.leads).fit(truth - guesses.mean, 1.0) * moves_means
        mean = self._mean(guesses)
        table = np.vstack([_signs_of_doubt(mean, guesses.variance), guesses.leads])
        self._doubt = _fit_log_mean(table, np.abs(truth - mean) + _LEAST_MISS)
        self._limits = np.quantile(self._doubt @ table, [0, 1])

    def predict(self, guesses: Guesses) -> tuple[Floats, Floats]:
        """Each mean, and its usual miss."""
        mean = self._mean(guesses)
        by_signs, by_leads = np.split(self._doubt, [-len(guesses.leads)])
        log_miss = by_signs @ _signs_of_doubt(mean, guesses.variance) + by_leads @ guesses.leads
        miss = np.exp(log_miss.clip(*self._limits))
        # No share misses its mean, on average, by over twice that mean's distance from an end.
        margin = np.minimum(miss, 0.5) / 2 * self._moves_means
        return mean.clip(margin, 1 - margin), miss

    def _mean(self, guesses: Guesses) -> Floats:
        pair = guesses.mean, guesses.rival
        moved = guesses.mean + self._shift @ guesses.leads
        return np.clip(moved, np.minimum(*pair) / 2, (1 + np.maximum(*pair)) / 2)


def _signs_of_doubt(mean: Floats, variance: Floats) -> Floats:
    return np.array([np.ones_like(mean), mean, np.log(mean), np.log1p(-mean), np.log(variance)])


def _law(mean: Floats, miss: Floats, scale: float) -> Shares:
    return Shares(mean, np.minimum(scale * miss**2, mean * (1 - mean) / 2))


def _fit_log_mean(table: Floats, sizes: Floats) -> Floats:
    """Regress positive sizes with a log link, by Fisher scoring. The table's first row is ones."""
    ridge, level = Ridge(table), np.zeros(len(table))
    level[0] = np.log(sizes.mean())
    slopes: Floats = level
    for _ in range(_STEPS):
        fitted = slopes @ table
        ratio = np.minimum(sizes * np.exp(-fitted), _FURTHEST_MISS)
        slopes = ridge.fit(fitted + ratio - 1, 1.0, level)
    return slopes
