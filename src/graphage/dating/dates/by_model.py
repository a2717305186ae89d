"""Which part of the history the dates come from, where a model of growth holds."""

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.dating.dates import signs
from graphage.dating.dates.scale import Scale
from graphage.dating.dates.window import GRID, Candidates
from graphage.posterior.beta import Shares

N_STARTS = 21

_MOST_WEIGHED = 1000  # dates; the shape's errors are shared, so more would not say more
# Dates may follow a model less closely than it expects: the shares that may ignore it.
_STRAY = np.array([0.02, 0.25, 0.5, 1])


def log_ratios(
    prior: Shares,
    rows: Ints,
    scale: Scale,
    company: float,
    candidates: Candidates,
    rng: np.random.Generator,
) -> Floats:
    """Weigh the ``candidates`` by a ``prior`` of edges or nodes that has not seen their dates.

    ``rows`` are the dated ones, in the order of ``scale``, and ``company`` is the log Bayes factor
    that they lie together in the graph.
    """
    density = _densities(prior, rows, scale, candidates, rng)
    tempering = 1 + len(density) / _MOST_WEIGHED
    log_ratio = np.log(_STRAY[0] + (1 - _STRAY[0]) * density).sum(axis=0) / tempering
    # Without this allowance a model would take its own misfit for a narrow window.
    astray = np.log(_STRAY + (1 - _STRAY) * density[:, :1]).sum(axis=0) / tempering
    doubt = np.clip(15 / len(prior.mean), 0.005, 0.05)  # a larger graph has tested the model better
    log_ratio -= np.logaddexp.reduce(astray + np.log([1 - 3 * doubt, doubt, doubt, doubt]))
    log_ratio[:2] = 0
    # The plainest sign says how surely the dates are no sample, and the model where they lie.
    by_model = np.logaddexp.reduce(log_ratio[1:] + np.log(candidates.of_biased))
    by_mean = signs.difference(rows, prior.mean[:, None])[0]
    log_ratio[1:] += max(company, by_mean, by_model) - by_model
    return log_ratio


def _densities(
    prior: Shares, rows: Ints, scale: Scale, candidates: Candidates, rng: np.random.Generator
) -> Floats:
    """How much likelier than others each dated one is to hold its place in each window (column)."""
    some = rng.permutation(len(rows))[:_MOST_WEIGHED]
    first, last = scale.start[some], scale.end[some]
    within = (first + 1 + rng.random(len(some)) * (last - first - 1)) / (len(rows) + 1)
    share = candidates.start + within[:, None] * (candidates.end - candidates.start)
    density = np.exp(prior.take(rows[some]).log_density(share))
    # Something holds each place, so the laws should average 1 there. Their own average says how.
    others = prior.take(rng.integers(len(prior.mean), size=4 * _MOST_WEIGHED))
    usual = np.exp(others.blurred(GRID[0] ** 2).log_density(GRID[None])).mean(axis=0)
    return density / np.interp(share, GRID, usual + 1e-3)
