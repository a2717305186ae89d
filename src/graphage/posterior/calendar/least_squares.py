"""Generalised least squares on a tree, in linear time: where the chains start.

Each wait is taken to be normal. One pass up and one down give, for every branch, the wait that the
rest of the tree and the dates imply for it, which is also what shows a branch or date to be wrong.
"""

from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.posterior.calendar.tree import DatedTree

_EXACT, _UNKNOWN = 1e16, 1e-9  # precisions, in units in which a typical variance is 1


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _pass_messages(
    upwards: Ints, parent: Ints, wait: Floats, variance: Floats, below: Floats, above: Floats
) -> None:
    """Rows are a precision and its product with a mean: of a node's time given its subtree
    (``below``, which comes holding the dates), and of its parent's given all the rest.
    """
    for node in upwards:
        if parent[node] >= 0:
            sent = 1 / (1 / below[0, node] + variance[node])
            above[0, node] = -sent
            above[1, node] = -sent * (below[1, node] / below[0, node] - wait[node])
            below[0, parent[node]] += sent
            below[1, parent[node]] -= above[1, node]
    for step in range(len(upwards) - 1, -1, -1):
        node = upwards[step]
        over = parent[node]
        if over >= 0:
            sent = 1 / (1 / above[0, over] + variance[over]) if parent[over] >= 0 else 0.0
            total = sent * (above[1, over] / above[0, over] + wait[over])
            above[0, node] = max(above[0, node] + below[0, over] + sent, _UNKNOWN)
            above[1, node] += below[1, over] + total


class Regression(NamedTuple):
    """Sizes of branches (lengths, or 1 each) against dates. Arrays are by the node below.

    With ``rate`` sizes to the unit of time, the rest of the tree expects a branch to have the size
    ``rate * by_dates + by_sizes``, with the variance ``doubt``. The three sums are those of a
    regression through the origin on ``n_contrasts`` independent contrasts.
    """

    by_dates: Floats
    by_sizes: Floats
    doubt: Floats
    time_by_dates: Floats
    time_by_sizes: Floats
    dates_squared: float
    product: float
    sizes_squared: float
    n_contrasts: float

    def times(self, rate: float) -> Floats:
        """Each node's time of best fit."""
        return self.time_by_dates + self.time_by_sizes / rate

    @property
    def z_score(self) -> float:
        """How many standard errors the slope is above 0."""
        if self.n_contrasts < 1.5 or self.dates_squared <= 0:
            return 0.0
        explained = self.product**2 / self.dates_squared
        noise = max(self.sizes_squared - explained, 1e-12 * explained, 1e-300) / (
            self.n_contrasts - 1
        )
        return float(np.sign(self.product) * np.sqrt(explained / noise))


def regress(tree: DatedTree, size: Floats, variance: Floats, rate: float) -> Regression:
    """A branch of infinite ``variance`` is left out. ``rate`` only weighs the dates' ranges."""
    has_branch = (tree.parent >= 0) & np.isfinite(variance)
    scale = float(np.median(variance[has_branch])) if has_branch.any() else 1.0
    variance = np.where(has_branch, variance / scale, 1e3 / _UNKNOWN)
    width = np.where(np.isfinite(tree.latest - tree.earliest), tree.latest - tree.earliest, np.inf)
    precision = 1 / ((rate * width) ** 2 / 12 / scale + 1 / _EXACT) + _UNKNOWN
    waits, times = [], []
    for wait, date in (0 * size, np.nan_to_num(tree.middle)), (size, 0 * size):
        below, above = np.array([precision, precision * date]), np.ones((2, tree.n_nodes))
        _pass_messages(tree.upwards, tree.parent, wait, variance, below, above)
        doubt = 1 / below[0] + 1 / above[0]
        waits.append(below[1] / below[0] - above[1] / above[0])
        pull = np.where(tree.parent < 0, 0, 1 / below[0] / (doubt + variance))
        times.append(below[1] / below[0] + pull * (wait - waits[-1]))
    is_tested = has_branch & (doubt < 1e-4 / _UNKNOWN)
    weight = is_tested * variance / (variance + doubt) ** 2 / scale
    dates, sizes = waits[0], size - waits[1]
    return Regression(
        waits[0],
        waits[1],
        np.where((tree.parent >= 0) & (doubt < 1e-4 / _UNKNOWN), doubt * scale, np.inf),
        times[0],
        times[1],
        float(np.sum(weight * dates**2)),
        float(np.sum(weight * dates * sizes)),
        float(np.sum(weight * sizes**2)),
        float(np.sum(is_tested * variance / (variance + doubt))),
    )


def fit_generations(tree: DatedTree, mean_wait: float | None = None) -> tuple[float, float, Floats]:
    """The mean and standard deviation of a wait if all are alike, and the times of best fit.

    ``tree`` has dates that span about 1. Where they do not rise with depth, the mean is a guess.
    """
    ones = np.ones(tree.n_nodes)
    fit = regress(tree, ones, ones, float(np.max(tree.depth)))
    slope = fit.product / fit.sizes_squared if fit.sizes_squared > 1e-6 else 0.0
    spread = np.sqrt(max(fit.dates_squared - slope * fit.product, 0) / max(fit.n_contrasts - 1, 1))
    mean = mean_wait or max(slope, spread / 3)
    mean = mean if mean > 1e-6 else 1 / float(np.max(tree.depth))
    return mean, max(spread, mean / 10), fit.times(1 / mean)
