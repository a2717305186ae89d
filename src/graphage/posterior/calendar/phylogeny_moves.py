"""The Metropolis chain of a phylogeny: a relaxed clock under a coalescent prior.

A branch's substitutions are negative binomial. The population's size is piecewise linear in its
logarithm, between knots that move with the nodes near them when the rate changes. Lineages are
counted on a fixed grid, which spares sorting nodes. A loose root is an extra last node, which
wanders along the branches.
"""

import math
from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.posterior.calendar.chain import GROW, N_LEVELS, SHRINK, Blocks, Links, propose_shift

LEFT, RIGHT, RATE, SITES, VARIATION, MIDDLE, WIDTH, SPARSITY, SIZES = range(9)
"""Places of a loose root's two children, and of the parameters, all logarithms but ``MIDDLE``.
That and ``WIDTH`` are of the law of the free tips' times. ``SPARSITY`` is the share that the size
gains while tips are sampled, as when they were picked to differ. The knots' sizes come last."""

_LEAST_VARIATION = -8.0  # a logarithm; far below it, rounding swamps the likelihood


class Model(NamedTuple):
    """Arrays by node, and edge v is the branch above node v.

    ``length`` is NaN if unknown. Its extra last entry is that of the branch that a loose root cuts
    in two. Each row of ``repeats`` is a length above 0, and how many branches have it. ``splits``
    is the change in the number of lineages at a node. A parameter whose ``prior_sd`` is 0 is fixed.
    For each size but the oldest, ``prior_mean`` and ``prior_sd`` are of its gain on the one before,
    in a population that grows and is rough. ``populations`` and ``clocks`` are the mixtures in
    ``priors``. A knot's age is that in the first row of ``knots``, plus the length in the second
    over the rate. The law of the free ``tips`` is at least ``least_width`` wide.
    """

    links: Links
    upwards: Ints
    length: Floats
    repeats: Floats
    floor: Floats
    ceiling: Floats
    splits: Floats
    grid: Floats
    tips: Ints
    knots: Floats
    prior_mean: Floats
    prior_sd: Floats
    populations: Floats
    clocks: Floats
    first_sample: float
    least_width: float
    has_loose_root: bool


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _log1p(small: float) -> float:
    """A third of the library's time, and exact enough."""
    return small * (1 - small * (0.5 - small / 3)) if abs(small) < 1e-4 else math.log(1 + small)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _log_branch(count: float, mean: float, shape: float) -> float:
    """The terms of a count's log probability that depend on its mean; none if it is unknown."""
    if not count >= 0:
        return 0.0
    return (count * math.log(mean) if count else 0.0) - (count + shape) * _log1p(mean / shape)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _root_wait(time: Floats, values: Floats) -> float:
    return time[int(values[LEFT])] + time[int(values[RIGHT])] - 2 * time[-1]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _log_sampled(time: float, middle: float, width: float) -> float:
    """Student's law with 8 degrees of freedom, without its constant."""
    return -4.5 * math.log(8 + ((time - middle) / width) ** 2)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _log_likelihood(model: Model, time: Floats, values: Floats) -> float:
    """Of the lengths, without ``_log_constants``, and of the tips' times."""
    parent, length, tips = model.links.source, model.length, model.tips
    sites, shape = math.exp(values[SITES]), math.exp(-2 * values[VARIATION])
    rate = sites * math.exp(values[RATE])
    total = _log_branch(sites * length[-1], rate * _root_wait(time, values), shape)
    for node in range(len(parent)):
        total += _log_branch(sites * length[node], rate * (time[node] - time[parent[node]]), shape)
    width = model.least_width + math.exp(values[WIDTH])
    for index in range(len(tips)):
        total += _log_sampled(time[tips[index]], values[MIDDLE], width)
    return total - len(tips) * math.log(width)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _log_constants(repeats: Floats, values: Floats) -> float:
    """The terms that are free of the times and the rate."""
    sites, shape = math.exp(values[SITES]), math.exp(-2 * values[VARIATION])
    total, common = 0.0, values[SITES] - math.lgamma(shape)
    for row in range(len(repeats)):
        count = sites * repeats[row, 0]
        own = math.lgamma(count + shape) - math.lgamma(count + 1) + 2 * count * values[VARIATION]
        total += repeats[row, 1] * (own + common)
    return total


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _count_lineages(time: Floats, splits: Floats, grid: Floats, cell: Ints, tally: Floats) -> None:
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
def _pair_time(lineage_time: float, gain: float, width: float) -> float:
    """As if the number of lineages kept to the whole numbers about its mean, but for a steady gain.

    Without that, branchings that crowd into the end of one cell would cost too little.
    """
    fewer = np.floor(max(lineage_time / width, 0.0))
    return fewer * (lineage_time - width * (fewer + 1) / 2) + width * (max(gain, 1) ** 2 - 1) / 24


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _log_mixture(parts: Floats, first: float, second: float) -> float:
    """Each row is a part's log density: its factors of 1, ``first``, ``second`` and its square."""
    most, total = -math.inf, 0.0
    for row in range(len(parts)):
        own = parts[row, 0] + parts[row, 1] * first
        own += (parts[row, 2] + parts[row, 3] * second) * second
        if own > most:
            most, total = own, 1 + total * math.exp(most - own)
        else:
            total += math.exp(own - most)
    return most + math.log(total)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _log_parameters(model: Model, values: Floats) -> float:
    mean, sd = model.prior_mean, model.prior_sd
    total = squares = growth = 0.0
    for index in range(RATE, len(values)):
        if not sd[index]:
            continue
        score = (values[index] - mean[index]) / sd[index]
        if SIZES <= index < len(values) - 1:
            gain = (values[index] - values[index + 1]) / sd[index]
            squares, growth = squares + gain**2, growth + gain * mean[index] / sd[index]
        elif index == VARIATION:
            if values[index] < _LEAST_VARIATION:
                return -math.inf
            total += values[index] + _log_mixture(model.clocks, math.exp(values[index]), 0.0)
        elif index in (MIDDLE, WIDTH):  # Student's laws, as the undated may be unlike the dated
            freedom = 1 if index == MIDDLE else 4
            total -= (freedom + 1) / 2 * math.log(1 + score**2 / freedom)
        else:
            total -= score**2 / 2
    return total + _log_mixture(model.populations, squares, growth)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _log_prior(model: Model, values: Floats, tally: Floats, merging: Floats) -> float:
    """The prior of the parameters and the times.

    Fills ``merging`` with the mean of 1 / size in each cell, and its logarithm at each cell's edge.
    """
    grid, knots, total = model.grid, model.knots, _log_parameters(model, values)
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
        pairs = _pair_time(tally[0, place], tally[2, place], grid[place + 1] - grid[place])
        total -= pairs * merging[0, place]
    return total


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _stretch(
    model: Model, time: Floats, middle: float, until: float, factor: float, stretched: Floats
) -> int:
    """Scale each free node's gap before its first child, and each undated tip's from ``middle``.

    Gaps end at ``until``, and later nodes stay. Returns the number scaled, or -1 if barred.
    """
    offset, edges, count = model.links.offset, model.links.edges, 0
    for node in model.upwards:
        first, new_first = math.inf, math.inf
        for end in range(offset[node], offset[node + 1]):
            if edges[end] != node:
                first, new_first = (
                    min(first, time[edges[end]]),
                    min(new_first, stretched[edges[end]]),
                )
        stretched[node] = time[node]
        is_undated = model.floor[node] == model.grid[1] and model.ceiling[node] == model.grid[-2]
        if first < math.inf and model.floor[node] < model.ceiling[node] and time[node] < until:
            stretched[node] = min(new_first, until) - factor * (min(first, until) - time[node])
            count += 1
        elif is_undated and until == math.inf:
            stretched[node] = middle + factor * (time[node] - middle)
            count += 1
        if not model.floor[node] <= stretched[node] <= min(model.ceiling[node], new_first):
            return -1
    return count


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _shift_blocks(
    model: Model,
    blocks: Blocks,
    time: Floats,
    values: Floats,
    cell: Ints,
    tally: Floats,
    merging: Floats,
    sweep: int,
    tune: bool,
    rng: np.random.Generator,
) -> None:
    links, _, length, _, floor, ceiling, splits, grid = model[:8]
    offset, member, step, n_single = blocks
    sites, shape = math.exp(values[SITES]), math.exp(-2 * values[VARIATION])
    rate, at_root = sites * math.exp(values[RATE]), sites * length[-1]
    middle, spread = values[MIDDLE], model.least_width + math.exp(values[WIDTH])
    scale = math.exp(model.prior_mean[RATE] - values[RATE])  # steps grow with the tree
    for block in range(len(step)):
        if block >= n_single and (block + sweep) % N_LEVELS:
            continue
        first, last, change = offset[block], offset[block + 1], 0.0
        jump = scale * step[block] * (2 * rng.random() - 1)
        shift, n_leaving = propose_shift(
            links, member[first:last], time, floor, ceiling, math.inf, True, jump
        )
        for index in range(n_leaving):
            below, gain = links.border[index], links.side[index] * shift
            count = sites * length[below]
            if count >= 0:
                wait = time[below] - time[links.source[below]]
                change += count * _log1p(gain / wait) if count else 0.0
                change -= (count + shape) * _log1p(gain / (shape / rate + wait))
        accepted, root_wait = False, _root_wait(time, values)
        # The lineages' tally is changed in place, and changed back if the shift is rejected.
        for is_undoing in range(2):
            for index in range(first, last):
                node = member[index]
                place, now = cell[node], time[node]
                goal = min(max(now + shift, floor[node]), ceiling[node])
                if splits[node] < 0 and not is_undoing:
                    change += _log_sampled(goal, middle, spread) - _log_sampled(now, middle, spread)
                while True:
                    reached = min(max(goal, grid[place]), grid[place + 1])
                    width = grid[place + 1] - grid[place]
                    before = _pair_time(tally[0, place], tally[2, place], width)
                    tally[0, place] -= splits[node] * (reached - now)
                    tally[2, place] += splits[node] * (int(reached == goal) - (place == cell[node]))
                    if not is_undoing:
                        pairs = _pair_time(tally[0, place], tally[2, place], width) - before
                        rise = max(splits[node], 0) * (merging[1, place + 1] - merging[1, place])
                        change += rise * (reached - now) / width - pairs * merging[0, place]
                    if reached == goal:
                        break
                    now, place = reached, place + (1 if goal > reached else -1)
                cell[node], time[node] = place, goal
            if is_undoing:
                break
            new_wait = _root_wait(time, values)
            if new_wait != root_wait:
                change += _log_branch(at_root, rate * new_wait, shape)
                change -= _log_branch(at_root, rate * root_wait, shape)
            accepted = change > -rng.standard_exponential()
            if accepted:
                break
            shift = -shift
        if tune:
            step[block] = min(step[block] * (GROW if accepted else SHRINK), 1e6)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _move_root(model: Model, time: Floats, values: Floats, rng: np.random.Generator) -> None:
    """Try the root on another branch of its older child. No time changes, so no prior does."""
    links, length, upwards, root = model.links, model.length, model.upwards, len(time) - 1
    pivot, old = int(values[LEFT]), int(values[RIGHT])
    if time[old] < time[pivot]:
        pivot, old = old, pivot
    end = links.offset[pivot] + int(rng.random() * (links.offset[pivot + 1] - links.offset[pivot]))
    new = links.edges[end]
    if new == pivot:
        return
    sites, shape = math.exp(values[SITES]), math.exp(-2 * values[VARIATION])
    rate, detour, change = sites * math.exp(values[RATE]), 2 * (time[pivot] - time[root]), 0.0
    for sign, size, below in (1.0, length[new], new), (-1.0, length[-1], old):
        wait = time[below] - time[pivot]
        change += sign * _log_branch(sites * size, rate * (wait + detour), shape)
        change -= sign * _log_branch(sites * size, rate * wait, shape)
    if not change > -rng.standard_exponential():
        return
    length[old], length[-1], length[new] = length[-1], length[new], np.nan
    links.source[old], links.source[new], links.edges[end] = pivot, root, old
    values[LEFT], values[RIGHT], links.edges[-2], links.edges[-1] = pivot, new, pivot, new
    carried, place = pivot, len(upwards) - 2
    while upwards[place] != pivot:
        upwards[place], carried, place = carried, upwards[place], place - 1
    upwards[place] = carried


@numba.njit(cache=True, nogil=True, error_model="numpy")
def advance(
    model: Model,
    blocks: Blocks,
    time: Floats,
    values: Floats,
    directions: Floats,
    steps: Floats,
    cell: Ints,
    work: Floats,
    rng: np.random.Generator,
    thin: int,
    tune: bool,
    times: Floats,
    parameters: Floats,
) -> None:
    """Fill each row of ``times`` and ``parameters`` after ``thin`` more sweeps.

    The parameters move along the rows of ``directions``, by ``steps`` that are tuned in place. The
    last two also stretch the tree against the rate: up to the first sample, and as a whole.
    ``work`` is scratch space: three tables of three rows, with a column for each cell.
    """
    tally, new_tally, merging, stretched = work[0], work[1], work[2], time.copy()
    start, constants = int(12 * rng.random()), _log_constants(model.repeats, values)
    new = values.copy()
    for count in range(thin * len(times)):
        sweep = start + count
        _count_lineages(time, model.splits, model.grid, cell, tally)
        prior = _log_prior(model, values, tally, merging)
        fit = _log_likelihood(model, time, values)
        for move in range(len(steps)):
            is_stretch, is_early, index = move >= len(steps) - 2, move == len(steps) - 2, RATE
            while not directions[move, index]:
                index += 1
            if not model.prior_sd[index] or not (is_stretch or (move + sweep) % 3 == 0):
                continue
            if is_early and values[SPARSITY] < 0:  # no branchings pile up before the first sample
                continue
            jump = steps[move] * (2 * rng.random() - 1)
            for place in range(len(values)):
                is_free = model.prior_sd[place] > 0
                new[place] = values[place] + jump * directions[move, place] * is_free
            new_time, counted, change = time, tally, 0.0
            new_fit, new_constants = fit, constants
            if is_stretch:
                until = model.first_sample if is_early else math.inf
                n_gaps = _stretch(model, time, values[MIDDLE], until, math.exp(-jump), stretched)
                change = -jump * n_gaps if n_gaps >= 0 else -math.inf
                if n_gaps >= 0:
                    new_time, counted = stretched, new_tally
                    _count_lineages(stretched, model.splits, model.grid, cell, new_tally)
            if index < SPARSITY:
                new_fit = _log_likelihood(model, new_time, new)
            if index in (SITES, VARIATION):
                new_constants = _log_constants(model.repeats, new)
            new_prior = _log_prior(model, new, counted, merging)
            change += new_prior - prior + new_fit - fit + new_constants - constants
            accepted = change > -rng.standard_exponential()
            if accepted:
                prior, fit, constants = new_prior, new_fit, new_constants
                for place in range(len(values)):
                    values[place] = new[place]
                for node in range(len(time) * is_stretch):
                    time[node] = stretched[node]
            if tune:
                steps[move] = min(steps[move] * (GROW if accepted else SHRINK), 10.0)
        _count_lineages(time, model.splits, model.grid, cell, tally)
        _log_prior(model, values, tally, merging)
        _shift_blocks(model, blocks, time, values, cell, tally, merging, sweep, tune, rng)
        for _ in range(3 * model.has_loose_root):
            _move_root(model, time, values, rng)
        for node in range(len(time) * (count % thin == thin - 1)):
            times[count // thin, node] = time[node]
        for index in range(len(values)):
            parameters[count // thin, index] = values[index]
