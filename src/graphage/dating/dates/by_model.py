"""Which part of the history the dates come from, where a model of growth holds."""

import numpy as np

from graphage.arrays import Floats
from graphage.dating.dates import signs
from graphage.dating.dates.known import KnownDates
from graphage.dating.dates.window import GRID, Candidates, Window
from graphage.posterior.beta import Shares

N_STARTS = 21

_MOST_WEIGHED = 1000  # dated edges; the shape's errors are shared, so more would not say more
# Dates may follow a model less closely than it expects: the share that ignore it, and how often.
_STRAY, _CHANCE_OF_STRAY = np.array([0.02, 0.25, 0.5, 1]), np.array([0.85, 0.05, 0.05, 0.05])


def locate(
    dates: KnownDates, prior: Shares, candidates: Candidates, rng: np.random.Generator
) -> Window:
    """Weigh the ``candidates`` by a ``prior`` that has not seen the dates."""
    density = _densities(dates, prior, candidates.start, candidates.end, rng)
    tempering = 1 + len(density) / _MOST_WEIGHED
    log_ratio = np.log(_STRAY[0] + (1 - _STRAY[0]) * density).sum(axis=0) / tempering
    # Without this allowance a model would take its own misfit for a narrow window.
    astray = np.log(_STRAY + (1 - _STRAY) * density[:, :1]).sum(axis=0) / tempering
    log_ratio -= np.logaddexp.reduce(astray + np.log(_CHANCE_OF_STRAY))
    log_ratio[:2] = 0
    # The plainest sign says how surely the dates are no sample, and the model where they lie.
    by_model = np.logaddexp.reduce(log_ratio[1:] + np.log(candidates.of_biased))
    by_mean = signs.difference(dates.rows, prior.mean[:, None])[0]
    log_ratio[1:] += max(signs.log_clustering(dates), by_mean, by_model) - by_model
    return candidates.weighed(log_ratio, not dates.are_all_equal, dates, open_from=0.5)


def _densities(
    dates: KnownDates, prior: Shares, start: Floats, end: Floats, rng: np.random.Generator
) -> Floats:
    """For dated edges (rows) and windows, how much likelier than others each is at its place."""
    some = rng.permutation(dates.count)[:_MOST_WEIGHED]
    first, last = dates.scale.start[some], dates.scale.end[some]
    within = (first + 1 + rng.random(len(some)) * (last - first - 1)) / (dates.count + 1)
    share = start + within[:, None] * (end - start)
    density = np.exp(prior.take(dates.rows[some]).log_density(share))
    # Some edge holds each place, so the laws should average 1 there. Their own average says how.
    others = prior.take(rng.integers(dates.graph.n_edges, size=4 * _MOST_WEIGHED))
    usual = np.exp(others.blurred(GRID[0] ** 2).log_density(GRID[None])).mean(axis=0)
    return density / np.interp(share, GRID, usual + 1e-3)
