"""Fitting the refiner to one network, whatever rule grew it.

Dated edges are hidden a fold at a time and described as an undated edge would be. A ridge
regression of the refiner's misses on them, from its inputs, its hidden units, some random ones
and the dates of twins, then serves for the edges that have no date.
"""

from typing import NamedTuple

import numpy as np

from graphage import parallel
from graphage.arrays import Floats, Ints
from graphage.dating.dates.window import WHOLE, Part
from graphage.dating.learning.features import GraphFeatures
from graphage.dating.learning.refiner import activate, mean_and_sd, over_all_edges
from graphage.dating.learning.twins import Twins
from graphage.dating.learning.view import DatedView
from graphage.dating.pretrained.perceptron import N_FIRST, N_SECOND
from graphage.ridge import Ridge

_MOST_TESTED = 12_000
_PENALTIES = np.array([1e9, 10_000, 3000, 1000, 300, 100, 30, 10])
_ERROR_PENALTY = 3000
_INPUTS_PER_UNIT, _MOST_RANDOM = 4, 192
_WORK_ON_RANDOM = 6_000_000  # units times edges


class Prediction(NamedTuple):
    """Expected shares, and standard errors that are right up to one common factor."""

    mean: Floats
    error: Floats


class Learned(NamedTuple):
    """A forecast for every edge, and one made without their dates for the edges ``tested``.

    ``withheld`` is the share of all dates that was hidden from each such test. ``usual_error`` is
    the refiner's own, which rests on other networks and not on those tests.
    """

    edges: Prediction
    tested: Ints
    held_out: Prediction
    withheld: float = 0.0
    usual_error: Floats | float = 0.0


def learn(
    shape: GraphFeatures, rows: Ints, share: Floats, rng: np.random.Generator, part: Part = WHOLE
) -> Learned:
    """Learn from the edges ``rows``, each ``share`` of the way (0 to 1) through the history."""
    n_edges, shuffle = shape.graph.n_edges, rng.permutation(len(rows))
    rows, share = rows[shuffle], share[shuffle]
    n_folds = 1 if len(rows) >= 4 * _MOST_TESTED else int(np.clip(2e5 // n_edges, 4, 8))
    folds = np.array_split(np.arange(min(len(rows), _MOST_TESTED)), n_folds)
    tested = np.concatenate(folds)

    is_quick = n_edges < 20_000

    def hide(fold: Ints) -> Floats:
        return _Shown(shape, np.delete(rows, fold), np.delete(share, fold), part).basis(rows[fold])

    with parallel.one_blas_thread():
        title = "Learning from the known dates"
        basis = np.hstack(parallel.run_each(hide, folds, description=title, quick=is_quick))
        (mean, sd), miss = basis[:2], share[tested] - 0.5 - basis[0]
        n_random = min(len(rows) // 3, _MOST_RANDOM, _WORK_ON_RANDOM // n_edges)
        random = _RandomUnits.of(basis[2 + N_FIRST + N_SECOND :], n_random, rng)

        def regress() -> tuple[Floats, Ridge, tuple[Floats, Floats]]:
            table = random.added_to(basis)
            centre = table.mean(axis=1, keepdims=True)
            ridge = Ridge(table - centre)
            return centre, ridge, ridge.path(miss, _PENALTIES)

        regression, shown = parallel.side_by_side(
            regress, lambda: _Shown(shape, rows, share, part), quick=is_quick
        )
        centre, ridge, (corrections, left_out) = regression
        # An edge's date also reaches the fit through its neighbours' features. That flatters the
        # test about as much again as its own row did.
        left_out = 2 * left_out - corrections.astype(np.float32) @ ridge.table
        support = _weigh_penalties(miss - left_out)
        error = np.abs(miss - support @ left_out) / sd
        typical = float(error.mean())
        (widening,), (widened,) = ridge.path(error - typical, np.array([_ERROR_PENALTY]))
        slopes = np.array([support @ corrections, widening], np.float32)

        def predict(some: Ints) -> Floats:
            basis = shown.basis(some)
            return np.vstack([basis[:2], slopes @ random.added_to(basis) - slopes @ centre])

        predicted = over_all_edges(n_edges, predict)
    return Learned(
        _prediction(*predicted, typical=typical),
        rows[tested],
        _prediction(mean, sd, support @ left_out, widened, typical=typical),
        withheld=len(folds[0]) / len(rows),
        usual_error=predicted[1],
    )


class _Shown:
    """The network with only these dates in view."""

    def __init__(self, shape: GraphFeatures, rows: Ints, share: Floats, part: Part) -> None:
        self._table, self._view = shape.table, DatedView(shape, rows, share, part)
        self._twins = Twins(shape.graph, shape.overlap, rows, share - 0.5)

    def basis(self, rows: Ints) -> Floats:
        """A column for each edge: the refiner's mean and sd, its hidden units, and raw features."""
        described = self._view.describe(rows)
        first, second, outputs = activate(self._view, described)
        mean, sd = mean_and_sd(described.guess, outputs)
        raw = described.inputs.T, self._twins.describe(rows, mean), self._table.take(rows, 1) / 2
        return np.vstack([mean, sd, first.T, second.T, *raw])


class _RandomUnits(NamedTuple):
    """Rectified projections of a few raw features each, which can follow what no training saw."""

    directions: Floats
    starts: Floats

    @classmethod
    def of(cls, raw: Floats, count: int, rng: np.random.Generator) -> "_RandomUnits":
        is_used = rng.random((count, len(raw))) < _INPUTS_PER_UNIT / len(raw)
        directions = rng.normal(size=is_used.shape) * is_used
        directions *= 0.8 / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-9)
        directions /= raw.std(axis=1) + 0.05
        starts = directions @ raw.mean(axis=1) + rng.normal(0, 0.55, count)
        return cls(directions.astype(np.float32), starts.astype(np.float32)[:, None])

    def added_to(self, basis: Floats) -> Floats:
        """The raw features are the last rows of the ``basis``."""
        heights = self.directions @ basis[-self.directions.shape[1] :]
        return np.vstack([basis, np.maximum(heights, self.starts, out=heights)])


def _weigh_penalties(misses: Floats) -> Floats:
    """Weigh by a tempered likelihood of the held-out errors, with a lean to the simpler fits."""
    count, log_error = misses.shape[1], np.log(np.mean(misses**2, axis=1) + 1e-12)
    log_support = -count / 4 * log_error - 10 / count * np.arange(len(misses))
    support = np.exp(log_support - log_support.max())
    return support / support.sum()


def _prediction(
    mean: Floats, sd: Floats, correction: Floats, extra_error: Floats, *, typical: float
) -> Prediction:
    error = sd * np.maximum(typical + extra_error, 0.3 * typical + 1e-3)
    return Prediction(0.5 + mean + correction, error)
