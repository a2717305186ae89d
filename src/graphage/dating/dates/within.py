"""The order of edges inside their ranges, and among those that share a date.

An edge tends to be early in its range if its neighbours are in earlier ranges, and if the
network's shape says so. How far to trust each such sign is learnt from the network itself:
neighbouring ranges are merged, and a regression has to tell them apart again.
"""

import numpy as np

from graphage import parallel
from graphage.arrays import Floats, Ints
from graphage.dating.dates.known import KnownDates
from graphage.posterior.beta import Shares
from graphage.ridge import Ridge

_SMOOTHING_STEPS = (2, 8, 32)
_FEWEST_TO_LEARN = 10  # edges in a typical range
_PENALTY, _PENALTY_PER_EDGE = 20.0, 0.03
_MOST_LEARNT_FROM, _QUICK = 100_000, 2000  # dates
_POINTS, _FINE_POINTS = ((np.arange(count) + 0.5) / count for count in (6, 32))
_ASTRAY = 0.01  # the chance that an edge's law says nothing of it

_Ranges = tuple[Floats | Ints, Floats, Floats]  # what tells them apart, their starts, their ends


def order_within(
    dates: KnownDates, prior: Shares, trust: float, start: float, width: float
) -> Shares:
    """Each dated edge's share of the way through its own range, in the order of ``dates.rows``.

    The dated edges fill ``width`` of the history from ``start``, and ``prior`` has not seen them.
    With ``trust`` at 1 it is a model that holds.
    """
    low, high = dates.scale.start / dates.count, dates.scale.end / dates.count
    ends = np.unique(dates.graph.edges[dates.rows], return_inverse=True)[1].reshape(-1, 2)
    prior = prior.take(dates.rows)

    def signs(ranges: _Ranges) -> Floats:
        cell, low, high = ranges
        by_shape = _by_shape(prior, start + width * low, start + width * high)
        return _centred(np.array([by_shape, *_by_neighbours(ends, low, high)], np.float32), cell)

    typical, lessons = float(np.mean(high - low)), []
    for offset in (typical, 2 * typical) if typical * dates.count >= _FEWEST_TO_LEARN else ():
        cell, wide_low, wide_high = merged = _merged(low, high, np.arange(offset, 1, 2 * typical))
        target = _centred(((low + high) / 2 / (wide_high - wide_low))[None], cell)[0]
        rows = np.flatnonzero(np.abs(target) > 1e-6)
        if len(rows := rows[:: 1 + len(rows) // _MOST_LEARNT_FROM]):
            lessons.append((merged, rows, target[rows]))
    ranges: list[_Ranges] = [(low + 2 * high, low, high), *(merged for merged, *_ in lessons)]
    own, *tables = parallel.on_threads(signs, ranges, quick=dates.count < _QUICK)
    slopes: Floats = np.zeros(len(own))
    slopes[:3] = trust, *np.array([0.15, 0.05]) * (1.2 - trust)
    if lessons:
        tables = [table[:, rows] for table, (_, rows, _) in zip(tables, lessons, strict=True)]
        target = np.concatenate([target for *_, target in lessons])
        penalty = _PENALTY + _PENALTY_PER_EDGE * len(target)
        slopes = Ridge(np.hstack(tables)).fit(target, penalty, slopes)
    mean = 0.5 + 0.49 * np.tanh(np.einsum("i,ij->j", slopes, own) / 0.49)
    # Only a model that holds has earned intervals much narrower than the range.
    return Shares(mean, mean * (1 - mean) * _unexplained(mean, trust))


def kept_within(dates: KnownDates, laws: Shares, start: float, width: float) -> Shares:
    """The same for the vague ranges, from ``laws`` that have seen only the finer dates."""
    low, high = (start + width * end[dates.is_vague] / dates.count for end in dates.scale[:2])
    step = (high - low) / len(_FINE_POINTS)
    log_density = laws.blurred(step**2).log_density(
        low[:, None] + np.outer(high - low, _FINE_POINTS)
    )
    weight = np.exp(log_density) + _ASTRAY
    powers = np.array([_FINE_POINTS, _FINE_POINTS**2]).T
    mean, square = np.einsum("ij,jk->ki", weight, powers) / weight.sum(axis=1)
    return Shares(mean, square - mean**2)


def _unexplained(mean: Floats, trust: float) -> float:
    explained = trust * float(mean.var())
    return max(1 / 12 - explained, 0.01) / (1 / 4 - float(mean.var()))


def _by_shape(prior: Shares, low: Floats, high: Floats) -> Floats:
    """How far from the middle of its range the prior puts each edge, given that it is inside."""
    log_density = prior.log_density(low[:, None] + _POINTS * (high - low)[:, None])
    weight = np.exp(log_density - log_density.max(axis=1, keepdims=True))
    return np.einsum("ij,j->i", weight, _POINTS - 0.5) / weight.sum(axis=1)


def _by_neighbours(ends: Ints, low: Floats, high: Floats) -> list[Floats]:
    """Signs from the dated edges around each one. The first two always point to a later place."""
    from scipy.sparse import csr_array

    middle, degree = (low + high) / 2, np.bincount(ends.ravel())
    keys, offset = np.sort(2.0 * ends + middle[:, None], axis=None), np.r_[0, np.cumsum(degree)]
    before = np.searchsorted(keys, 2.0 * ends + low[:, None]) - offset[ends]
    after = offset[ends + 1] - np.searchsorted(keys, 2.0 * ends + high[:, None])
    beside = np.maximum(degree[ends] - before - after - 1, 0)
    lean, is_new, is_done = (after - before) / (degree[ends] - 0.5), before == 0, after == 0
    # A node with few edges says more about each of them.
    weight = degree[ends] ** -0.5
    weight /= weight.sum(axis=1, keepdims=True)
    of_nodes = csr_array((weight.ravel(), ends.ravel(), np.arange(0, ends.size + 1, 2)))
    of_edges = csr_array((1 / degree[ends.ravel()], ends.ravel(), of_nodes.indptr)).T
    smoothed, time = list[Floats](), middle
    for step in range(1, _SMOOTHING_STEPS[-1] + 1):
        time = of_nodes @ (of_edges @ time)
        if step in _SMOOTHING_STEPS:
            smoothed.insert(0, np.tanh(2 * (time - middle) / (high - low)))
    counts = np.log1p([before, beside, after])
    by_end = [lean, (after - before) / (after + before + 1), is_new, is_done]
    weighed = [*by_end, *counts, is_new * counts[1], is_done * counts[1]]
    return [
        lean.mean(axis=1),
        *smoothed,
        *((weight * each).sum(axis=1) for each in weighed),
        *(each.mean(axis=1) for each in by_end[1:]),
        lean.max(axis=1),
    ]


def _merged(low: Floats, high: Floats, wished_cuts: Floats) -> tuple[Ints, Floats, Floats]:
    """Cut the history at the starts of ranges near those wished, and widen each to its part."""
    starts = np.unique(low)
    nearest = np.searchsorted((starts[:-1] + starts[1:]) / 2, wished_cuts)
    cuts = np.unique(np.r_[0, starts[nearest], 1])
    cell = np.searchsorted(cuts[1:-1], (low + high) / 2)
    return cell, np.minimum(cuts[cell], low), np.maximum(cuts[cell + 1], high)


def _centred(table: Floats, kind: Floats | Ints) -> Floats:
    """Take from each row its mean over the edges of the same kind."""
    _, kind, count = np.unique(kind, return_inverse=True, return_counts=True)
    return np.array([row - (np.bincount(kind, row) / count)[kind] for row in table], table.dtype)
