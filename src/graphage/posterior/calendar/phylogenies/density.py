"""The posterior density of a phylogeny's times: a relaxed clock under a coalescent prior.

A branch's substitutions are negative binomial. The population's size is piecewise linear in its
logarithm, between knots that move with the nodes near them when the rate changes. Lineages are
counted on a fixed grid, which spares sorting nodes. A loose root is an extra last node.
"""

import math
from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.posterior.calendar.chain import Links

LEFT, RIGHT, RATE, SITES, VARIATION, MIDDLE, WIDTH, SPARSITY, SIZES = range(9)
"""Places of a loose root's two children, and of the parameters, all logarithms but ``MIDDLE``.
That and ``WIDTH`` are of the law of the free tips' times. ``SPARSITY`` is the share that the size
gains while tips are sampled, as when they were picked to differ. The knots' sizes come last."""

_LEAST_VARIATION = -8.0  # a logarithm; far below it, rounding swamps the likelihood
# The rate's variation between branches is exponential, with one of two means.
_STRICT_SHARE, _STRICT_MEAN, _RELAXED_MEAN = 0.4, 0.04, 0.4


class Model(NamedTuple):
    """Arrays by node, and edge v is the branch above node v.

    ``parts`` and ``part_offset`` list the nodes of each polytomy. ``length`` is NaN if unknown. Its
    extra last entry is that of the branch that a loose root cuts in two. Each row of ``repeats`` is
    a length above 0, and how many branches have it. ``splits`` is the change in the number of
    lineages at a node. A knot's age is that in the first row of ``knots``, plus the length in the
    second over the rate. The law of the free ``tips`` is at least ``least_width`` wide.
    Where ``stem`` is above 0, the branch's expected length is exponential with mean 1 / ``stem``.
    The nodes before the first sample stretch about the time ``pivot``.

    A parameter whose ``prior_sd`` is 0 is fixed. For each size but the oldest, ``prior_mean`` and
    ``prior_sd`` are the trend and the noise of its gain on the one before, which ``populations``
    turns into a density.
    """

    links: Links
    upwards: Ints
    parts: Ints
    part_offset: Ints
    length: Floats
    repeats: Floats
    floor: Floats
    ceiling: Floats
    splits: Floats
    stem: Floats
    grid: Floats
    tips: Ints
    knots: Floats
    prior_mean: Floats
    prior_sd: Floats
    populations: Floats
    first_sample: float
    least_width: float
    pivot: float
    has_loose_root: bool


@numba.njit(cache=True, nogil=True, error_model="numpy")
def log1p(small: float) -> float:
    """A third of the library's time, and exact enough."""
    return small * (1 - small * (0.5 - small / 3)) if abs(small) < 1e-4 else math.log(1 + small)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def log_branch(count: float, mean: float, shape: float) -> float:
    """The terms of a count's log probability that depend on its mean; none if it is unknown."""
    if not count >= 0:
        return 0.0
    return (count * math.log(mean) if count else 0.0) - (count + shape) * log1p(mean / shape)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def root_wait(time: Floats, values: Floats) -> float:
    return time[int(values[LEFT])] + time[int(values[RIGHT])] - 2 * time[-1]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def log_sampled(time: float, middle: float, width: float) -> float:
    """Student's law with 8 degrees of freedom, without its constant."""
    return -4.5 * math.log(8 + ((time - middle) / width) ** 2)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def log_likelihood(model: Model, time: Floats, values: Floats) -> float:
    """Of the lengths, without ``log_constants``, and of the tips' times."""
    parent, length, tips, stem = model.links.source, model.length, model.tips, model.stem
    sites, shape = math.exp(values[SITES]), math.exp(-2 * values[VARIATION])
    rate = sites * math.exp(values[RATE])
    total = log_branch(sites * length[-1], rate * root_wait(time, values), shape)
    for node in range(len(parent)):
        mean = rate * (time[node] - time[parent[node]])
        total += log_branch(sites * length[node], mean, shape)
        if stem[node]:
            total += values[RATE] - stem[node] * mean / sites
    width = model.least_width + math.exp(values[WIDTH])
    for index in range(len(tips)):
        total += log_sampled(time[tips[index]], values[MIDDLE], width)
    return total - len(tips) * math.log(width)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def log_constants(repeats: Floats, values: Floats) -> float:
    """The terms that are free of the times and the rate."""
    sites, shape = math.exp(values[SITES]), math.exp(-2 * values[VARIATION])
    total, common = 0.0, values[SITES] - math.lgamma(shape)
    for row in range(len(repeats)):
        count = sites * repeats[row, 0]
        own = math.lgamma(count + shape) - math.lgamma(count + 1) + 2 * count * values[VARIATION]
        total += repeats[row, 1] * (own + common)
    return total


@numba.njit(cache=True, nogil=True, error_model="numpy")
def count_lineages(time: Floats, splits: Floats, grid: Floats, cell: Ints, tally: Floats) -> None:
    """Fill ``tally`` with each cell's lineage time, the branchings, shared out between the two
    edges of their cells, and each cell's gain of lineages. ``cell`` comes as a guess.
    """
    for place in range(len(grid)):
        tally[0, place] = tally[1, place] = tally[2, place] = 0
    for node in range(len(time)):
        place = cell[node]
        while time[node] < grid[place]:
            place -= 1
        while time[node] >= grid[place + 1]:
            place += 1
        cell[node] = place
        tally[0, place] += splits[node] * (grid[place + 1] - time[node])
        along = (time[node] - grid[place]) / (grid[place + 1] - grid[place])
        tally[1, place] += max(splits[node], 0) * (1 - along)
        tally[1, place + 1] += max(splits[node], 0) * along
        tally[2, place] += splits[node]
    lineages = 1.0
    for place in range(len(grid) - 1):
        tally[0, place] += lineages * (grid[place + 1] - grid[place])
        lineages += tally[2, place]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def pair_time(lineage_time: float, gain: float, width: float) -> float:
    """As if the number of lineages kept to the whole numbers about its mean, but for a steady gain.

    Without that, branchings that crowd into the end of one cell would cost too little.
    """
    fewer = np.floor(max(lineage_time / width, 0.0))
    return fewer * (lineage_time - width * (fewer + 1) / 2) + width * (max(gain, 1) ** 2 - 1) / 24


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _log_sizes(populations: Floats, trend: Floats, noise: Floats, sizes: Floats) -> float:
    """The prior of the sizes' gains from knot to knot, by the table of ``populations``."""
    total, squares, growth = -math.inf, 0.0, 0.0
    for knot in range(len(sizes) - 1):
        gain = (sizes[knot] - sizes[knot + 1]) / noise[knot]
        squares, growth = squares + gain**2, growth + gain * trend[knot] / noise[knot]
    for part in range(len(populations)):
        own = populations[part, 0] + populations[part, 1] * squares
        own += (populations[part, 2] + populations[part, 3] * growth) * growth
        total = max(total, own) + math.log(1 + math.exp(-abs(total - own)))
    return total


@numba.njit(cache=True, nogil=True, error_model="numpy")
def log_parameters(model: Model, values: Floats) -> float:
    """The prior of the parameters."""
    mean, sd, total = model.prior_mean, model.prior_sd, 0.0
    for index in RATE, SITES, SPARSITY, len(values) - 1:
        total -= ((values[index] - mean[index]) / sd[index]) ** 2 / 2 if sd[index] else 0.0
    # Student's laws, as the undated tips may be unlike the dated.
    for index, freedom in (MIDDLE, 1), (WIDTH, 4):
        if sd[index]:
            score = (values[index] - mean[index]) / sd[index]
            total -= (freedom + 1) / 2 * math.log(1 + score**2 / freedom)
    if sd[VARIATION]:
        if values[VARIATION] < _LEAST_VARIATION:
            return -math.inf
        variation = math.exp(values[VARIATION])
        strict = _STRICT_SHARE / _STRICT_MEAN * math.exp(-variation / _STRICT_MEAN)
        relaxed = (1 - _STRICT_SHARE) / _RELAXED_MEAN * math.exp(-variation / _RELAXED_MEAN)
        total += math.log(variation * (strict + relaxed))
    if sd[SIZES]:
        total += _log_sizes(model.populations, mean[SIZES:], sd[SIZES:], values[SIZES:])
    return total


@numba.njit(cache=True, nogil=True, error_model="numpy")
def log_coalescent(model: Model, values: Floats, tally: Floats, merging: Floats) -> float:
    """The prior of the times, from their ``tally``.

    Fills ``merging`` with the mean of 1 / size in each cell, and its logarithm at each cell's edge.
    """
    grid, knots, total = model.grid, model.knots, 0.0
    rate, knot = math.exp(values[RATE]), knots.shape[1] - 1
    sparsity = math.log1p(math.exp(values[SPARSITY]))
    older = younger = knots[0, knot] + knots[1, knot] / rate
    for place in range(len(grid)):
        age = -grid[place]
        while knot and age < younger:
            knot -= 1
            older, younger = younger, min(knots[0, knot] + knots[1, knot] / rate, younger)
        size = values[SIZES + knot]
        if younger < age < older:
            size += (age - younger) / (older - younger) * (values[SIZES + knot + 1] - size)
        merging[1, place] = values[RATE] - size - sparsity * (grid[place] >= model.first_sample)
        if grid[place] > 0:  # these cells are too wide to count the pairs of a smaller population
            merging[1, place] = min(merging[1, place], -math.log(grid[place] - grid[place - 1]))
        total += tally[1, place] * merging[1, place]
    end = math.exp(merging[1, 0])
    for place in range(len(grid) - 1):
        rise, start = merging[1, place + 1] - merging[1, place], end
        end = math.exp(merging[1, place + 1]) if rise else start
        merging[0, place] = (end - start) / rise if abs(rise) > 1e-6 else start
        pairs = pair_time(tally[0, place], tally[2, place], grid[place + 1] - grid[place])
        total -= pairs * merging[0, place]
    return total
