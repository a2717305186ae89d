"""The pretrained model's forecast of a history, and what known dates make of it.

An edge's *share* is how far through the history it came, from 0 to 1. The shares are jointly
Gaussian, with a few factors in common, so dates are conditioned on in closed form.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphage import parallel
from graphage.arrays import Flags, Floats, Ints
from graphage.dating.pretrained import model

_MOST_CANDIDATES = 4000
_MOST_GREEDY = 60  # suggestions; by then the factors are known, and an even sample does as well
_ASTRAY = 0.2  # of an edge's variance along the factors
_STRAIGHT, _BENT = 0.42, 0.07
_UNFORESEEN, _LEAST_ERROR = 0.25, 0.08  # what real networks add to the score's own sd
_TWO_READINGS = 0.55
_FEWEST_ON_AXIS = 30
_CLEAR = 2  # standard deviations
_STRONG_AXIS = 0.17  # of the variance of the shares


class Promise(NamedTuple):
    """The correlation that a forecast expects to reach, and its sd if the model were right."""

    score: float
    sd: float

    @property
    def has_two_readings(self) -> bool:
        """Whether the score lies near one of two opposite values, and not between them."""
        return self.sd > _TWO_READINGS

    @property
    def terms(self) -> Floats:
        """What the score's range is made of: 1, the score, its square, and a scale of error."""
        unforeseen = _UNFORESEEN * (self.score * (1 - self.score**2)) ** 0.5 + _LEAST_ERROR
        return np.array([1, self.score, self.score**2, np.hypot(self.sd, unforeseen)])


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """Each edge's share is ``centre + factors @ normals``, plus noise of variance ``private``.

    Those are the model's own figures. ``mean``, ``sd`` and ``correlation_range`` are the
    calibrated ones. ``known`` chooses the row of the calibration. Until dates are known, the range
    reaches down to ``worst_score`` at least.
    """

    centre: Floats
    private: Floats
    factors: Floats
    calibration: model.Calibration
    known: model.Known = model.Known.SHAPE
    worst_score: float = 1.0

    @cached_property
    def mean(self) -> Floats:
        """Each edge's expected share. Near 0 and 1 it bends, so as to stay inside and in order."""
        away = self.centre - 0.5
        inside = away.clip(-_STRAIGHT, _STRAIGHT)
        return 0.5 + inside + _BENT * np.tanh((away - inside) / _BENT)

    @cached_property
    def variance(self) -> Floats:
        """The model's own variance of each share."""
        return self.private + np.einsum("ij,ij->i", self.factors, self.factors)

    @cached_property
    def sd(self) -> Floats:
        """With ``mean``, gives the beta law whose central 90% covered on networks never seen."""
        own, ignorant = self.calibration.variance[self.known]
        room = self.mean * (1 - self.mean)
        variance = own * self.variance + ignorant * room / 3
        if self.has_unoriented_axis:  # the intervals must hold the history read backwards, too
            variance += (2 * self.mean - 1) ** 2 / 2
        return np.sqrt(np.minimum(variance, 0.4 * room))

    @cached_property
    def promise(self) -> Promise:
        """What the model expects of itself."""
        away = self.mean - self.mean.mean()
        explained, count = float(np.mean(away**2)), len(away)
        total = explained + float(self.variance.mean())
        shared = np.einsum("i,ij->j", away.astype(np.float32), self.factors)
        doubt = (np.sum(shared**2) + np.sum(self.private * away**2)) / (explained + 1e-12)
        # Tempering adds to the total, but true shares are uniform and vary no more than that.
        sd = float(np.sqrt(doubt / min(total, 1 / 12))) / count
        return Promise((explained / total) ** 0.5, sd)

    @property
    def correlation_range(self) -> tuple[float, float]:
        """The 90% range of the correlation between ``mean`` and the true order."""
        if self.promise.has_two_readings:
            return -1.0, 1.0
        _, low, high = (weights[self.known] for weights in self.calibration)
        ends = np.sort(np.array([low, high]) @ self.promise.terms).clip(-1, 1)
        worst = self.worst_score if self.known < model.Known.DATES else 1.0
        return float(min(ends[0], worst)), float(ends[1])

    @property
    def is_surely_positive(self) -> bool:
        """Whether the correlation that the model expects is clear of 0 by its own error."""
        return self.promise.score > _CLEAR * self.promise.sd

    @property
    def has_unoriented_axis(self) -> bool:
        """Whether the edges lie along a clear axis, either end of which may be the old one."""
        return len(self.mean) >= _FEWEST_ON_AXIS and self.openness > 1

    @cached_property
    def openness(self) -> float:
        """The variance along the strongest axis, over the least that makes it an open one."""
        strongest, explained = np.linalg.eigvalsh(self._second_moments)[-1], self.mean.var()
        return float(strongest / max(_STRONG_AXIS * (explained + self.variance.mean()), explained))

    @cached_property
    def _second_moments(self) -> Floats:
        with parallel.one_blas_thread():
            return (self.factors.T @ self.factors).astype(float) / len(self.factors)

    def given_sum(self, weights: Floats, value: float, noise: float) -> "Forecast":
        """Condition the factors on a weighted sum of the shares, seen with this sd."""
        loadings = np.einsum("i,ij->j", weights.astype(np.float32), self.factors)
        pull = np.einsum("ij,j->i", self.factors, loadings)
        total = float(loadings @ loadings) + noise**2
        return replace(
            self,
            centre=self.centre + pull * (value - np.sum(weights * self.centre)) / total,
            factors=self.factors - np.outer(pull, loadings / (total + noise * total**0.5)),
        )

    def given_ranks(self, rows: Ints, share: Floats) -> "Forecast":
        """Condition on shares that were read from these distinct edges' ranks among each other."""
        if len(rows) == 2 and share[0] != share[1]:
            return self._given_order(*rows[np.argsort(share)])
        blur, shift = rank_errors(len(rows))
        seen = np.column_stack([self.factors[rows], np.full(len(rows), shift)])
        noise = self.private[rows] + blur
        with parallel.one_blas_thread():
            root = np.linalg.cholesky(np.eye(seen.shape[1]) + seen.T / noise @ seen)
            pull = np.linalg.solve(root, (share - self.centre[rows]) / noise @ seen)
            normals = np.linalg.inv(root).T.astype(np.float32)
            factors = self.factors @ normals[:-1]
            centre = self.centre + factors @ pull.astype(np.float32)
        private, kept, shifts = self.private.copy(), blur / noise, shift * normals[-1]
        centre[rows] = kept * centre[rows] + (1 - kept) * (share - shifts @ pull)
        factors[rows] = kept[:, None] * factors[rows] - np.outer(1 - kept, shifts)
        private[rows] *= kept
        return replace(
            self, centre=centre, private=private, factors=factors, known=model.Known.DATES
        )

    def _given_order(self, earlier: int, later: int) -> "Forecast":
        """Two ranks give only the sign of a gap, so it gets its expected size given that sign."""
        from scipy.special import erfcx

        weights = np.zeros(len(self.centre))
        weights[[earlier, later]] = -1, 1
        gap, private = np.sum(weights * self.centre), self.private[[earlier, later]].sum()
        sd = np.sqrt(private + np.square(self.factors[later] - self.factors[earlier]).sum())
        gap += sd * (2 / np.pi) ** 0.5 / erfcx(-gap / sd / 2**0.5)
        return replace(self.given_sum(weights, gap, float(private) ** 0.5), known=model.Known.DATES)

    def suggest(self, k: int, is_open: Flags, n_dates: int = 0) -> Ints:
        """Choose up to k open edges, each the one whose date would remove most variance."""
        by_share = np.argsort(self.centre, kind="stable")
        open_rows = by_share[is_open[by_share]]
        candidates = evenly(open_rows, _MOST_CANDIDATES)
        blur, shift = rank_errors(k + n_dates)
        factors = np.column_stack([self.factors[candidates], np.full(len(candidates), shift)])
        moments = np.pad(self._second_moments, (0, 1))
        # A real edge far out along a factor follows it less closely than the model expects.
        noise = (self.private + _ASTRAY * (self.variance - self.private))[candidates] + blur
        covariance, chosen = np.eye(len(moments)), list[int]()
        with parallel.one_blas_thread():
            for _ in range(min(k, len(candidates), _MOST_GREEDY)):
                reach = factors @ covariance
                total = noise + np.sum(reach * factors, axis=1)
                gain = np.sum(reach @ moments * reach, axis=1) / total
                gain[chosen] = -1
                chosen.append(best := int(gain.argmax()))
                covariance -= np.outer(reach[best], reach[best]) / total[best]
        rest = open_rows[~np.isin(open_rows, candidates[chosen])]
        return np.r_[candidates[chosen], evenly(rest, k - len(chosen))]


def rank_errors(n_dates: int) -> tuple[float, float]:
    """How ranks among a few dates miss the shares: each one's variance, and a common shift's sd."""
    return 1 / (16 * (n_dates + 2)), 0.8 / (n_dates + 2) ** 0.5


def evenly(rows: Ints, count: int) -> Ints:
    """Up to ``count`` of the rows, at equal steps."""
    count = min(count, len(rows))
    return rows[(2 * np.arange(count) + 1) * len(rows) // max(2 * count, 1)]
