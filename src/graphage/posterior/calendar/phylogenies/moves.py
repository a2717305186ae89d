"""The Metropolis moves of a phylogeny's times, its parameters, a loose root and its polytomies."""

import math

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.posterior.calendar.chain import GROW, N_LEVELS, SHRINK, Blocks, Links, propose_shift
from graphage.posterior.calendar.phylogenies.density import (
    LEFT,
    MIDDLE,
    RATE,
    RIGHT,
    SITES,
    SPARSITY,
    VARIATION,
    WIDTH,
    Model,
    count_lineages,
    log1p,
    log_branch,
    log_coalescent,
    log_constants,
    log_likelihood,
    log_parameters,
    log_sampled,
    pair_time,
    root_wait,
)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _stretch(
    model: Model, time: Floats, middle: float, until: float, factor: float, stretched: Floats
) -> int:
    """Scale each free node's gap before its first child, and each undated tip's from ``middle``.

    Nodes after ``until`` stay, and gaps that reach them run to the pivot instead. Returns the
    number scaled, or -1 if barred.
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
            if first >= until:
                stretched[node] -= (factor - 1) * (model.pivot - until)
            if stretched[node] >= until:
                return -1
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
    links, length, splits, grid = model.links, model.length, model.splits, model.grid
    floor, ceiling, stem = model.floor, model.ceiling, model.stem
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
            if stem[below]:
                change -= stem[below] * gain * rate / sites
            if count >= 0:
                wait = time[below] - time[links.source[below]]
                change += count * log1p(gain / wait) if count else 0.0
                change -= (count + shape) * log1p(gain / (shape / rate + wait))
        accepted, old_wait = False, root_wait(time, values)
        # The lineages' tally is changed in place, and changed back if the shift is rejected.
        for is_undoing in range(2):
            for index in range(first, last):
                node = member[index]
                place, now = cell[node], time[node]
                goal = min(max(now + shift, floor[node]), ceiling[node])
                if splits[node] < 0 and not is_undoing:
                    change += log_sampled(goal, middle, spread) - log_sampled(now, middle, spread)
                while True:
                    reached = min(max(goal, grid[place]), grid[place + 1])
                    width = grid[place + 1] - grid[place]
                    before = pair_time(tally[0, place], tally[2, place], width)
                    tally[0, place] -= splits[node] * (reached - now)
                    tally[2, place] += splits[node] * (int(reached == goal) - (place == cell[node]))
                    if not is_undoing:
                        pairs = pair_time(tally[0, place], tally[2, place], width) - before
                        rise = max(splits[node], 0) * (merging[1, place + 1] - merging[1, place])
                        change += rise * (reached - now) / width - pairs * merging[0, place]
                    if reached == goal:
                        break
                    now, place = reached, place + (1 if goal > reached else -1)
                cell[node], time[node] = place, goal
            if is_undoing:
                break
            new_wait = root_wait(time, values)
            if new_wait != old_wait:
                change += log_branch(at_root, rate * new_wait, shape)
                change -= log_branch(at_root, rate * old_wait, shape)
            accepted = change > -rng.standard_exponential()
            if accepted:
                break
            shift = -shift
        if tune:
            step[block] = min(step[block] * (GROW if accepted else SHRINK), 1e6)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _move_root(model: Model, time: Floats, values: Floats, rng: np.random.Generator) -> None:
    """Try the root on another branch of its older child. No time changes, so no prior does."""
    links, length, root = model.links, model.length, len(time) - 1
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
        change += sign * log_branch(sites * size, rate * (wait + detour), shape)
        change -= sign * log_branch(sites * size, rate * wait, shape)
    if not change > -rng.standard_exponential():
        return
    length[old], length[-1], length[new] = length[-1], length[new], np.nan
    links.source[old], links.source[new], links.edges[end] = pivot, root, old
    values[LEFT], values[RIGHT], links.edges[-2], links.edges[-1] = pivot, new, pivot, new


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _swap_branches(model: Model, time: Floats, values: Floats, rng: np.random.Generator) -> None:
    """Let pairs of a polytomy's nodes trade a child. No time changes, so no prior does."""
    parent, offset, edges = model.links.source, model.links.offset, model.links.edges
    parts, part_offset, length = model.parts, model.part_offset, model.length
    sites, shape = math.exp(values[SITES]), math.exp(-2 * values[VARIATION])
    rate = sites * math.exp(values[RATE])
    for polytomy in range(len(part_offset) - 1):
        first, last = part_offset[polytomy], part_offset[polytomy + 1]
        for index in range(first, last):
            one, other = parts[index], parts[first + int(rng.random() * (last - first))]
            end = offset[one] + int(rng.random() * (offset[one + 1] - offset[one]))
            other_end = offset[other] + int(rng.random() * (offset[other + 1] - offset[other]))
            child, other_child = edges[end], edges[other_end]
            # This also turns down a node's own branch, and one that would close a circle.
            if min(time[child], time[other_child]) <= max(time[one], time[other]):
                continue
            change = 0.0
            for below, old, new in (child, one, other), (other_child, other, one):
                change += log_branch(sites * length[below], rate * (time[below] - time[new]), shape)
                change -= log_branch(sites * length[below], rate * (time[below] - time[old]), shape)
            if change > -rng.standard_exponential():
                parent[child], parent[other_child] = other, one
                edges[end], edges[other_end] = other_child, child


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _sort_upwards(links: Links, upwards: Ints) -> None:
    """Put each node before its parent again."""
    filled = len(upwards)
    for node in range(len(upwards)):
        if links.source[node] < 0:
            filled -= 1
            upwards[filled] = node
    for place in range(len(upwards) - 1, -1, -1):
        node = upwards[place]
        for end in range(links.offset[node], links.offset[node + 1]):
            if links.edges[end] != node:
                filled -= 1
                upwards[filled] = links.edges[end]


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
    start, constants = int(12 * rng.random()), log_constants(model.repeats, values)
    new = values.copy()
    for count in range(thin * len(times)):
        sweep = start + count
        count_lineages(time, model.splits, model.grid, cell, tally)
        coalescent = log_coalescent(model, values, tally, merging)
        prior, fit = log_parameters(model, values), log_likelihood(model, time, values)
        for move in range(len(steps)):
            is_stretch, is_early, index = move >= len(steps) - 2, move == len(steps) - 2, RATE
            while not directions[move, index]:
                index += 1
            if not model.prior_sd[index] or not (is_stretch or (move + sweep) % 3 == 0):
                continue
            if is_early and values[SPARSITY] < 0 and model.pivot == model.first_sample:
                continue  # no branchings pile up before the first sample
            jump = steps[move] * (2 * rng.random() - 1)
            for place in range(len(values)):
                is_free = model.prior_sd[place] > 0
                new[place] = values[place] + jump * directions[move, place] * is_free
            new_time, counted, change = time, tally, 0.0
            new_fit, new_constants, new_coalescent = fit, constants, coalescent
            if is_stretch:
                until = model.first_sample if is_early else math.inf
                n_gaps = _stretch(model, time, values[MIDDLE], until, math.exp(-jump), stretched)
                change = -jump * n_gaps if n_gaps >= 0 else -math.inf
                if n_gaps >= 0:
                    new_time, counted = stretched, new_tally
                    count_lineages(stretched, model.splits, model.grid, cell, new_tally)
            if index < SPARSITY:
                new_fit = log_likelihood(model, new_time, new)
            if index in (SITES, VARIATION):
                new_constants = log_constants(model.repeats, new)
            if index == RATE or index >= SPARSITY:
                new_coalescent = log_coalescent(model, new, counted, merging)
            new_prior = log_parameters(model, new)
            change += new_prior - prior + new_coalescent - coalescent
            change += new_fit - fit + new_constants - constants
            accepted = change > -rng.standard_exponential()
            if accepted:
                prior, coalescent = new_prior, new_coalescent
                fit, constants = new_fit, new_constants
                for place in range(len(values)):
                    values[place] = new[place]
                for node in range(len(time) * is_stretch):
                    time[node] = stretched[node]
            if tune:
                steps[move] = min(steps[move] * (GROW if accepted else SHRINK), 10.0)
        count_lineages(time, model.splits, model.grid, cell, tally)
        log_coalescent(model, values, tally, merging)  # for ``merging``
        _shift_blocks(model, blocks, time, values, cell, tally, merging, sweep, tune, rng)
        for _ in range(3 * model.has_loose_root):
            _move_root(model, time, values, rng)
        _swap_branches(model, time, values, rng)
        if model.has_loose_root or len(model.parts):
            _sort_upwards(model.links, model.upwards)
        for node in range(len(time) * (count % thin == thin - 1)):
            times[count // thin, node] = time[node]
        for index in range(len(values)):
            parameters[count // thin, index] = values[index]
