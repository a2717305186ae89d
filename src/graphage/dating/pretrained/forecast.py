"""The pretrained model's forecast of a history, and what known dates make of it.

An edge's *share* is how far through the history it came, from 0 to 1. The shares are jointly
Gaussian, with a few factors in common, so dates are conditioned on in closed form.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphage import parallel
from graphage.arrays import Floats, Ints
from graphage.dating.pretrained import model
from graphage.dating.pretrained.features import describe
from graphage.dating.pretrained.layers import forward
from graphage.dating.pretrained.tempering import pooled, temper
from graphage.ridge import Ridge
from graphage.structure.graph import Graph

_EDGES_FOR_ALL_MEMBERS = 15_000  # larger graphs consult fewer, so as to take no longer
_MOST_CANDIDATES = 4000
_MOST_GREEDY = 60  # suggestions; by then the factors are known, and an even sample does as well
_ASTRAY = 0.2  # of an edge's variance along the factors
_STRAIGHT, _BENT = 0.42, 0.07
_LONG_AXES, _SURE, _ALONG_AXIS = 3, 0.55, 0.6
_UNFORESEEN, _LEAST_ERROR = 0.35, 0.02  # what real networks add to the score's own sd
_TWO_READINGS, _BEYOND_READING = 0.42, 1.5
_KEPT_IF_REVERSIBLE = 0.2
_FEWEST_ON_AXIS = 30
_CLEAR = 2  # standard deviations
_STRONG_AXIS = 0.17  # of the variance of the shares


class Promise(NamedTuple):
    """The correlation that a forecast expects to reach, and its sd if the model were right."""

    score: float
    sd: float

    @property
    def terms(self) -> Floats:
        """What the score's range is made of: 1, the score, its square, and a scale of error."""
        unforeseen = _UNFORESEEN * (self.score * (1 - self.score**2)) ** 0.5 + _LEAST_ERROR
        return np.array([1, self.score, self.score**2, np.hypot(self.sd, unforeseen)])


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """Each edge's share is ``centre + factors @ normals``, plus noise of variance ``private``.

    Those are the model's own figures. ``mean``, ``sd`` and ``correlation_range`` are the
    calibrated ones. ``n_given`` counts the dates that it has been conditioned on.
    """

    centre: Floats
    private: Floats
    factors: Floats
    calibration: model.Calibration
    n_given: int = 0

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
        own, ignorant = self.calibration.variance[min(self.n_given, 1)]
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
        return Promise((explained / total) ** 0.5, float(np.sqrt(doubt / total)) / count)

    @property
    def correlation_range(self) -> tuple[float, float]:
        """The 90% range of the correlation between ``mean`` and the true order."""
        _, low, high = (weights[min(self.n_given, 1)] for weights in self.calibration)
        ends = np.sort(np.array([low, high]) @ self.promise.terms).clip(-1, 1)
        if self.promise.sd > _TWO_READINGS and self.has_unoriented_axis:
            # The score then lies near one of two opposite values, and not between them.
            reach = min(_BEYOND_READING * float(np.hypot(*self.promise)), 1.0)
            return -reach, max(reach, float(ends[1]))
        return float(ends[0]), float(ends[1])

    @property
    def is_surely_positive(self) -> bool:
        """Whether the correlation that the model expects is clear of 0 by its own error."""
        return self.promise.score > _CLEAR * self.promise.sd

    @property
    def has_unoriented_axis(self) -> bool:
        """Whether the edges lie along a clear axis, either end of which may be the old one."""
        strongest = np.linalg.eigvalsh(self._second_moments)[-1]
        explained = self.mean.var()
        total = explained + self.variance.mean()
        return bool(
            len(self.mean) >= _FEWEST_ON_AXIS and strongest > max(_STRONG_AXIS * total, explained)
        )

    @cached_property
    def _second_moments(self) -> Floats:
        with parallel.one_blas_thread():
            return (self.factors.T @ self.factors).astype(float) / len(self.factors)

    def reversible(self) -> "Forecast":
        """Allow that a sure forecast along the graph's long axis may run backwards.

        A community that rose and died looks like one that grew, so the shape cannot settle that.
        """
        away = (self.centre - 0.5).astype(np.float32)
        axes = self.factors[:, :_LONG_AXES].T
        with parallel.one_blas_thread():
            along = Ridge(axes).fit(away, 1e-6 * len(away)) @ axes
        if self.promise.score < _SURE or along.var() < _ALONG_AXIS * away.var():
            return self
        return replace(
            self,
            centre=0.5 + _KEPT_IF_REVERSIBLE * (self.centre - 0.5),
            factors=np.column_stack([self.factors, (1 - _KEPT_IF_REVERSIBLE**2) ** 0.5 * away]),
        )

    def given_ranks(self, rows: Ints, share: Floats) -> "Forecast":
        """Condition on shares that were read from these distinct edges' ranks among each other."""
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
        n_given = self.n_given + len(rows)
        return replace(self, centre=centre, private=private, factors=factors, n_given=n_given)

    def suggest(self, k: int, known_rows: Ints) -> Ints:
        """Choose up to k other edges, each the one whose date would remove most variance."""
        by_share = np.argsort(self.centre, kind="stable")
        open_rows = by_share[~np.isin(by_share, known_rows)]
        candidates = _evenly(open_rows, _MOST_CANDIDATES)
        blur, shift = rank_errors(k + len(known_rows))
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
        return np.r_[candidates[chosen], _evenly(rest, k - len(chosen))]


def rank_errors(n_dates: int) -> tuple[float, float]:
    """How ranks among a few dates miss the shares: each one's variance, and a common shift's sd."""
    return 1 / (16 * (n_dates + 2)), 0.8 / (n_dates + 2) ** 0.5


def _evenly(rows: Ints, count: int) -> Ints:
    count = min(count, len(rows))
    return rows[(2 * np.arange(count) + 1) * len(rows) // max(2 * count, 1)]


def forecast(
    graph: Graph, *, directed: bool, weights: Floats | None, rng: np.random.Generator
) -> Forecast:
    """Forecast any graph's history from its shape, its known roots, its direction and its counts.

    ``weights`` says how often each edge's pair met. Time and memory are linear in the edges.
    """
    trained = model.current()
    members = trained.members[
        : max(_EDGES_FOR_ALL_MEMBERS * len(trained.members) // graph.n_edges, 1)
    ]
    rows = np.arange(graph.n_edges)
    with parallel.one_blas_thread():
        description = describe(graph, directed=directed, weights=weights, rng=rng)
        outputs = pooled([forward(each, description, rows) for each in members])
        bare, bare_mean = description.bare(), outputs.mean
        if len(bare.blocks) < len(description.blocks):
            bare_mean = np.mean([forward(each, bare, rows).mean for each in members], axis=0)
        del description, bare
        return Forecast(*temper(outputs, bare_mean, weights), trained.calibration)
