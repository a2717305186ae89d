"""Which part of the history the dates come from, where a model of growth holds."""

import numpy as np

from graphage.arrays import Floats
from graphage.dating.dates import signs
from graphage.dating.dates.known import KnownDates
from graphage.dating.dates.window import GRID, Candidates, Window
from graphage.posterior.beta import Shares

N_STARTS = 21

_MOST_WEIGHED = 1000  # dated edges; the shape's errors are shared, so more would not say more
_HINT = -0.5  # a log Bayes factor


def locate(
    dates: KnownDates, prior: Shares, candidates: Candidates, rng: np.random.Generator
) -> Window:
    """Weigh the ``candidates`` by a ``prior`` that has not seen the dates."""
    log_ratio = _log_likelihoods(dates, prior, candidates.start, candidates.end, rng)
    log_ratio = (log_ratio - log_ratio[0]) / (1 + min(dates.count, _MOST_WEIGHED) / _MOST_WEIGHED)
    # A model would take its own misfit for a narrow window, so it only adds to other signs.
    bias = [signs.log_clustering(dates), signs.difference(dates.rows, prior.mean[:, None])[0]]
    by_spread = signs.difference(dates.rows, np.abs(prior.mean - 0.5)[:, None])[0]
    by_model = np.logaddexp.reduce(log_ratio[1:] + np.log(candidates.of_biased))
    if max(*bias, by_spread) > _HINT:
        bias.append(by_model)
    log_ratio[1:] += max(bias) - by_model
    # A model that holds says well enough how far past the dates an edge may lie.
    return candidates.weighed(log_ratio, not dates.are_all_equal, dates, open_from=0.5)


def _log_likelihoods(
    dates: KnownDates, prior: Shares, start: Floats, end: Floats, rng: np.random.Generator
) -> Floats:
    """For each window, the log chance that just these edges hold its places, up to a constant."""
    some = rng.permutation(dates.count)[:_MOST_WEIGHED]
    first, last = dates.scale.start[some], dates.scale.end[some]
    within = (first + 1 + rng.random(len(some)) * (last - first - 1)) / (dates.count + 1)
    share = start + within[:, None] * (end - start)
    density = np.exp(prior.take(dates.rows[some]).log_density(share))
    # Some edge holds each place, so the laws should average 1 there. Their own average says how.
    others = prior.take(rng.integers(dates.graph.n_edges, size=4 * _MOST_WEIGHED))
    usual = np.exp(others.blurred(GRID[0] ** 2).log_density(GRID[None])).mean(axis=0)
    return np.log(0.02 + density / np.interp(share, GRID, usual + 1e-3)).sum(axis=0)
