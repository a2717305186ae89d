"""What a phylogeny's population is taken to be like: a size that walks from knot to knot.

The walk's law is a mixture, so that a plain tree gets the precision of a plain model, and others a
loose one.
"""

from typing import NamedTuple

import numpy as np

from graphage.arrays import Floats
from graphage.posterior.calendar.tree import DatedTree

_WALK_IN_TIME = 4.0  # the variance that a rough log size gains over the whole height


class Population(NamedTuple):
    """From knot to knot the log size gains growth x trend, give or take roughness x noise.

    The growth is normal. It is 0 at a constant size, and 1 where lineages branch at a steady rate.
    """

    weight: float
    growth: float
    growth_doubt: float
    roughness: float


CHECKED = (
    Population(0.3, 0.0, 0.1, 0.12),
    Population(0.3, 1.0, 0.25, 0.12),
    Population(0.2, 0.5, 0.7, 0.35),
    Population(0.2, 0.3, 0.5, 1.0),
)
# Without lengths, or with few dates, nothing would show a plain model to be wrong.
UNCHECKED = (Population(0.65, 0.0, 0.3, 1.3), Population(0.35, 1.0, 0.3, 1.0))


def tabulate(parts: tuple[Population, ...], trend: Floats, noise: Floats) -> Floats:
    """A row for each part's log density of gains g, with the growth integrated out.

    It holds the factors of 1, of the sum of (g / noise) ** 2, of the sum of g * trend / noise ** 2,
    and of that sum's square.
    """
    weight, mean, doubt, roughness = np.transpose(parts)
    information = np.sum((trend / noise) ** 2) / roughness**2 + doubt**-2
    constant = np.log(weight / (doubt * np.sqrt(information))) - len(noise) * np.log(roughness)
    constant += (mean / doubt) ** 2 * (1 / (doubt**2 * information) - 1) / 2
    linear = mean / (doubt * roughness) ** 2 / information
    quadratic = 0.5 / roughness**4 / information
    return np.c_[constant, -0.5 / roughness**2, linear, quadratic]


class SizeWalk(NamedTuple):
    """The knots, youngest first, with log sizes to start from, and the trend and noise between.

    ``splits`` is the change in the number of lineages at each node.
    """

    splits: Floats
    knots: Floats
    sizes: Floats
    trend: Floats
    noise: Floats

    @classmethod
    def of(
        cls, tree: DatedTree, time: Floats, rate: float, height: float, gaps: Floats
    ) -> "SizeWalk":
        """Lay the knots along a first guess of the times, in which the last date is 0.

        ``gaps`` is the part of each node's age that grows as the rate falls.
        """
        splits = tree.n_children - 1.0
        splits[np.flatnonzero(tree.parent < 0)] += 1
        splits[np.argmin(np.where(tree.parent < 0, time, np.inf))] -= 1
        branchings = np.repeat(np.arange(tree.n_nodes), np.maximum(splits, 0).astype(int))
        ages, gaps = _knots(-time[branchings], gaps[branchings], height)
        n_older = len(branchings) - np.searchsorted(np.sort(-time[branchings]), ages, "right")
        # Steady branching makes the size one less than the lineages, so it is level below the root.
        trend = -np.diff(np.log(n_older.clip(1) + 0.5))
        noise = np.sqrt(trend + _WALK_IN_TIME * np.diff(ages) / height + 0.01)
        sizes = np.log(rate * _sizes(time, splits, -ages))
        return cls(splits, np.array([ages - gaps, rate * gaps]), sizes, trend, noise)


def _knots(ages: Floats, gaps: Floats, height: float) -> tuple[Floats, Floats]:
    """Ages at which the size may bend: evenly among the branchings, and more near the root.

    Also the mean of the branchings' ``gaps`` about each knot.
    """
    oldest_first = np.sort(ages)[::-1]
    n_even = int(np.clip(np.sqrt(len(ages)) / 2, 1, 24))
    gap = len(ages) / n_even
    near_root = 3 ** np.arange(0, np.log(max(gap / 1.5, 1)) / np.log(3))
    chosen = oldest_first[np.r_[near_root, gap * np.arange(1, n_even)].astype(int)]
    knots = np.unique(np.r_[chosen, oldest_first[-1:], height].clip(0, height))
    nearest = np.rint(np.interp(ages, knots, np.arange(len(knots)))).astype(int)
    share = np.bincount(nearest, gaps, len(knots)) / (
        np.bincount(nearest, ages, len(knots)) + 1e-12
    )
    return knots, knots * share.clip(0, 1)


def _sizes(time: Floats, splits: Floats, knot_times: Floats) -> Floats:
    """The size about each knot: the time that pairs of lineages spent there, per branching."""
    order = np.argsort(time, kind="stable")
    lineages = 1 + np.cumsum(splits[order])
    pair_time = np.r_[0, np.cumsum((lineages * (lineages - 1) / 2)[:-1] * np.diff(time[order]))]
    branchings = np.cumsum(np.maximum(splits[order], 0))
    edges = np.r_[np.inf, (knot_times[1:] + knot_times[:-1]) / 2, -np.inf]
    spent, seen = (
        -np.diff(np.interp(edges, time[order], each)) for each in (pair_time, branchings)
    )
    overall = max(pair_time[-1], 1e-9) / max(branchings[-1], 1)
    return (spent + 0.01 * overall) / (seen + 0.5)
