"""The final estimates of the chosen terms, their covariance, and the test of the model.

With fitness or mutual edges, sampling the candidates biases the gradient, and by twice as much
with half of them. So the equation solved is twice the gradient, less that of the halved sample.
"""

from typing import NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats
from graphage.fitting.general.likelihood import (
    VARIANCE,
    WHOM,
    Likelihood,
    Point,
    newton_step,
    observed_information,
)
from graphage.fitting.general.smoothing import Fitnesses, first_fitnesses, smoothed_at

_MOST_STEPS, _STRIDE = 20, 0.4
_SETTLED = 0.15  # for each value, twice the height that a further step would add
_RUNAWAY = 100  # times the least such height so far
_ONE_PASS_WIDENING = 2.0  # its curvature gives errors of half their true size, on simulations


class Estimates(NamedTuple):
    """The values that fit all the edges of a likelihood, and the covariance of the free ones.

    ``fitnesses`` are those of the whole sample and of the halved one, if they were smoothed.
    """

    likelihood: Likelihood
    values: Floats
    free: Flags
    covariance: Floats
    fitnesses: tuple[Fitnesses, ...] = ()
    is_settled: bool = True

    def steadiness(self, first_later: int) -> float:
        """Return the p-value of a score test that no term of whom changes from that edge on."""
        from scipy.special import chdtrc

        terms, blocks = np.flatnonzero(self.free[WHOM:]), []
        for block in self.likelihood.blocks:
            rows, is_later = block.whom.rows[..., terms], block.edge >= first_later
            blocks.append(block.with_rows(np.dstack([rows, rows * is_later[:, None, None]])))
        values = np.concatenate(
            [self.values[:WHOM], self.values[WHOM + terms], np.zeros(len(terms))]
        )
        free = np.append(self.free[:WHOM], np.ones(2 * len(terms), bool))
        fitnesses = tuple(each._replace(response=None) for each in self.fitnesses)
        point, _ = _debiased(Likelihood(blocks, self.likelihood.n_nodes), values, free, fitnesses)
        covariance = point.covariance()[-len(terms) :, -len(terms) :]
        change = np.linalg.solve(point.information, point.gradient)[-len(terms) :]
        return float(chdtrc(len(terms), change @ np.linalg.solve(covariance, change)))


def estimate(likelihood: Likelihood, values: Floats, free: Flags) -> Estimates:
    """Fit all the edges, starting from these values.

    If the smoothed fitnesses do not settle, the estimates are those of the one pass, which still
    predict well. Their errors are then widened, and reach to where smoothing came closest.
    """
    if not free[VARIANCE]:
        return _in_one_pass(likelihood, values, free)
    smoothed = _with_smoothed_fitness(likelihood, values, free)
    if smoothed.is_settled:
        return smoothed
    passed = _in_one_pass(likelihood, values, free)
    gap = (smoothed.values - passed.values)[free]
    covariance = _ONE_PASS_WIDENING**2 * passed.covariance + np.outer(gap, gap)
    return passed._replace(covariance=covariance, is_settled=False)


def _in_one_pass(likelihood: Likelihood, values: Floats, free: Flags) -> Estimates:
    top = likelihood.maximise(values, free, range(likelihood.n_edges), tolerance=0.02)
    point = _debiased(likelihood, top.values, free, ())[0] if _is_biased(likelihood, free) else top
    values = point.values + newton_step(point, point.information)
    return Estimates(likelihood, values, free, point.covariance())


def _with_smoothed_fitness(likelihood: Likelihood, values: Floats, free: Flags) -> Estimates:
    """Take Newton's steps until they settle or run away, and return the closest that they came."""
    fitnesses: tuple[Fitnesses, ...] = (first_fitnesses(likelihood, values),) * 2
    least = np.inf
    for taken in range(_MOST_STEPS):
        point, fitnesses = _debiased(likelihood, values, free, fitnesses)
        step = newton_step(point, point.information)
        distance = float(step[free] @ point.gradient) + max(each.unrest for each in fitnesses)
        # The likelihood is far from quadratic in the variance, so its steps are kept short.
        reach = _STRIDE * (values[VARIANCE] + 0.5 * (step[VARIANCE] > 0))
        step /= max(1.0, abs(step[VARIANCE]) / reach)
        values, fitnesses = values + step, tuple(each.following(step[free]) for each in fitnesses)
        if distance < least or not taken:
            least, is_settled = distance, distance < _SETTLED * int(free.sum())
            closest = Estimates(likelihood, values, free, point.covariance(), fitnesses, is_settled)
        if closest.is_settled or not distance < _RUNAWAY * least:
            break
    return closest


def _is_biased(likelihood: Likelihood, free: Flags) -> bool:
    return bool(free[VARIANCE]) or any(block.is_doubtful for block in likelihood.blocks)


def _debiased(
    likelihood: Likelihood, values: Floats, free: Flags, fitnesses: tuple[Fitnesses, ...]
) -> tuple[Point, tuple[Fitnesses, ...]]:
    """Evaluate the likelihood as if every candidate had been drawn."""
    samples, everything = (likelihood, likelihood.halved()), range(likelihood.n_edges)
    if not _is_biased(likelihood, free):
        return likelihood.at(values, free, everything), ()
    if fitnesses:
        (whole, half), fitnesses = zip(
            *map(smoothed_at, samples, [values] * 2, [free] * 2, fitnesses), strict=True
        )
    else:
        whole, half = (sample.at(values, free, everything) for sample in samples)
    point = whole._replace(
        gradient=2 * whole.gradient - half.gradient,
        information=observed_information(2 * whole.information, half.information),
        # The halved gradient is the whole one's mean given less, which fixes their covariance.
        scatter=whole.scatter + 3 * (whole.information - half.information),
    )
    return point, fitnesses
