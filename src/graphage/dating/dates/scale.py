"""From dates and ranges to positions among the dated edges, and back."""

from typing import NamedTuple

import numpy as np

from graphage.arrays import Floats, Ints

_ROUNDS = 8  # of EM


class Scale(NamedTuple):
    """Dated edge i is at a position from ``start[i]`` up to but not including ``end[i]``.

    ``positions`` and ``times`` are rising pairs, between which time is taken to run evenly.
    """

    start: Floats
    end: Floats
    positions: Floats
    times: Floats

    @classmethod
    def of(cls, bounds: Floats) -> "Scale":
        """Count the edges before each end of each (earliest, latest) pair.

        >>> Scale.of(np.array([[1, 1], [2, 5], [2, 5], [7, np.inf]])).start.round(6).tolist()
        [0.0, 1.0, 1.0, 3.0]
        """
        times, index = np.unique(bounds, return_inverse=True)
        first, last = index.reshape(-1, 2).T
        is_exact = first == last
        at_time = np.bincount(first[is_exact], minlength=len(times))
        in_gap = np.zeros(len(times))
        if not is_exact.all():
            in_gap[1:] = _spread(first[~is_exact], last[~is_exact], times, at_time)
        after = np.cumsum(at_time + in_gap)
        before = after - at_time
        start = np.where(is_exact, before[first], after[first])
        end = np.where(is_exact, after[last], before[last])
        # The end of a range lies between two edges, and an exact date at the edges that have it.
        ends = np.c_[before, after - 1] + np.c_[-0.5, 0.5] * (at_time == 0)[:, None]
        is_finite = np.isfinite(times)
        positions = np.maximum.accumulate(ends[is_finite].ravel())
        return cls(start, np.maximum(end, start + 1), positions, times[is_finite].repeat(2))

    def n_across(self) -> Floats:
        """How many ranges reach across the ends of each, and so leave its position in doubt."""
        starts, ends, own = np.sort(self.start), np.sort(self.end), np.array([self.start, self.end])
        across = np.searchsorted(starts, own - 0.5) - np.searchsorted(ends, own + 0.5)
        return across.clip(0).mean(axis=0)


def _spread(first: Ints, last: Ints, times: Floats, at_time: Ints) -> Floats:
    """Share each range out over its gaps between times, as the other dates are (Turnbull 1976)."""
    width = np.diff(times)
    is_open = np.isinf(width)
    width[is_open] = 1 if is_open.all() else width[~is_open].mean()
    by_time = width / width.sum() + 1e-6
    nearby = (at_time[:-1] + at_time[1:]) / 2
    count = len(first) * by_time
    for _ in range(_ROUNDS):
        # Unsmoothed, two long ranges would both pour into a short gap that they share.
        density = by_time * _with_neighbours(count) / _with_neighbours(by_time) + nearby + by_time
        total = np.r_[0, np.cumsum(density)]
        part = 1 / (total[last] - total[first])
        steps = np.bincount(first, part, len(times)) - np.bincount(last, part, len(times))
        count = density * np.maximum(np.cumsum(steps)[:-1], 0)
    return count


def _with_neighbours(values: Floats) -> Floats:
    return np.convolve(values, np.ones(3))[1:-1]
