"""The Metropolis chain of an outbreak: a branching process that is seen up to a horizon.

Each case has a negative binomial number of children, of whom only those before the horizon are
listed. That is why a growing outbreak's waits run short, and why a case with children was early.
Their mean may also fall with time, as an outbreak is controlled or runs out of people to infect.
Dates are missing at random, at one rate for infectors and one for the rest. They may also all be
missing beyond the first or the last that is known.
"""

import math
from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.posterior.calendar.chain import GROW, N_LEVELS, SHRINK, Blocks, Links, propose_shift
from graphage.posterior.calendar.outbreaks.serial_interval import (
    CENTRE,
    SPREAD,
    Law,
    law_of,
    log_constant,
    log_density,
    share_within,
)
from graphage.posterior.calendar.outbreaks.siblings import (
    Families,
    correlation_of,
    keep_change,
    log_alike,
    log_change,
)

OFFSPRING, DISPERSION, DECLINE, HORIZON, LIKENESS, MISSING = range(3, 9)
EARLY_GAP, LATE_GAP = 10, 11
"""Places of the parameters after the law's. The first two are logarithms, as are the two from
``MISSING``, the chances that a date is missing for a case without children and for one with.
``DECLINE``, if above 0, is what the log of the offspring's mean loses between the first date and
the last. ``LIKENESS``, if above 0, gives the correlation of siblings' waits. A gap is 1 if every
date beyond that end is missing."""

# Moves after those of single parameters: the law with its undated lines, and the undated end.
_WITH_CENTRE, _WITH_SPREAD, _LATE_STRETCH = range(LIKENESS + 1, LIKENESS + 4)


class Model(NamedTuple):
    """The dates run from ``first`` to 0.

    Beyond one end of each of the ``loose`` edges nothing is dated; that is its source if it
    ``leads``. They are in order, outwards. ``anchor`` is the precision of the prior, about
    ``middle``, of the time of an introduction. An introduction ``is_picked`` for having children.
    Each row of ``broods`` is a number of children, and how many cases have it. Of the nodes or
    edges that are fixed and alike, one has the weight of all, and the rest have none.
    """

    links: Links
    uncertain: Ints
    loose: Ints
    leads: Flags
    floor: Floats
    ceiling: Floats
    n_children: Floats
    broods: Floats
    anchor: Floats
    is_picked: Flags
    node_weight: Floats
    edge_weight: Floats
    prior_mean: Floats
    prior_sd: Floats
    is_adrift: Flags
    first: float
    middle: float
    resolution: float
    is_cut: bool
    families: Families


class _Terms(NamedTuple):
    """What ``_log_node`` needs, worked out once."""

    dispersion: float
    log_odds: float
    decline: float
    long_ago: float
    horizon: float
    start: float
    end: float
    missing: tuple[float, float]
    first: float
    middle: float


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _node_terms(values: Floats, law: Law, first: float, middle: float) -> _Terms:
    return _Terms(
        math.exp(values[DISPERSION]),
        values[OFFSPRING] - values[DISPERSION],
        max(values[DECLINE], 0.0),
        values[HORIZON] - law.centre * (law.zero + law.mean + 4 * law.sd) ** (1 / law.power),
        values[HORIZON],
        first if values[EARLY_GAP] else -math.inf,
        0.0 if values[LATE_GAP] else math.inf,
        (values[MISSING], values[MISSING + 1]),
        first,
        middle,
    )


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _log_node(
    time: float,
    n_children: float,
    is_undated: bool,
    anchor: float,
    is_picked: bool,
    law: Law,
    terms: _Terms,
) -> float:
    log_odds = terms.log_odds - terms.decline * (min(max(time, terms.first), 0.0) - terms.first / 2)
    odds = math.exp(log_odds)
    if time > terms.long_ago:
        odds *= share_within(max(terms.horizon - time, 0.0), law)
    spread = math.log(1 + odds)
    total = n_children * log_odds - (n_children + terms.dispersion) * spread
    if is_picked:
        total -= math.log(1e-9 - math.expm1(-terms.dispersion * spread))
    if anchor:  # Student's law with 4 degrees of freedom
        total -= 2.5 * math.log(1 + anchor * (time - terms.middle) ** 2 / 4)
    if is_undated and terms.start <= time <= terms.end:
        total += terms.missing[1] if n_children else terms.missing[0]
    return total


@numba.njit(cache=True, nogil=True, error_model="numpy")
def log_posterior(model: Model, time: Floats, values: Floats) -> float:
    links, _, _, _, floor, ceiling, n_children, broods, anchor, is_picked = model[:10]
    node_weight, edge_weight, mean, sd = model[10:14]
    law = law_of(values, model.is_cut, model.resolution)
    is_too_narrow = values[SPREAD] < math.log(max(model.resolution / law.centre / 4, 1e-6))
    if values[HORIZON] <= 0 or (sd[SPREAD] and is_too_narrow):
        return -math.inf
    terms, constant = _node_terms(values, law, model.first, model.middle), log_constant(law)
    total = -math.log(values[HORIZON])
    for index in range(LIKENESS + 1):
        value = math.log(values[index]) if index == HORIZON else values[index]
        total -= ((value - mean[index]) / sd[index]) ** 2 / 2 if sd[index] else 0.0
    for edge in range(len(edge_weight)):
        if edge_weight[edge] and links.holds[edge]:
            wait = time[links.target[edge]] - time[links.source[edge]]
            if wait < 0 and model.is_cut:
                return -math.inf
            total += edge_weight[edge] * (log_density(wait, law) + constant)
    for node in range(len(time)):
        if node_weight[node]:
            if not floor[node] <= time[node] <= min(ceiling[node], values[HORIZON]):
                return -math.inf
            is_undated = floor[node] == -ceiling[node] == -math.inf
            case = n_children[node], is_undated, anchor[node], is_picked[node]
            total += node_weight[node] * _log_node(time[node], *case, law, terms)
    for row in range(len(broods)):
        rising = math.lgamma(broods[row, 0] + terms.dispersion) - math.lgamma(terms.dispersion)
        total += broods[row, 1] * rising
    correlation = correlation_of(values[LIKENESS])
    if correlation > 0:
        total += log_alike(model.families, time, terms.horizon, law, model.resolution, correlation)
    return total


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _shift_blocks(
    model: Model,
    blocks: Blocks,
    time: Floats,
    values: Floats,
    sweep: int,
    tune: bool,
    rng: np.random.Generator,
) -> None:
    links, _, _, _, floor, ceiling, n_children, _, anchor, is_picked = model[:10]
    offset, member, step, n_single = blocks
    law = law_of(values, model.is_cut, model.resolution)
    terms = _node_terms(values, law, model.first, model.middle)
    families, correlation = model.families, correlation_of(values[LIKENESS])
    alike = terms.horizon, law, model.resolution, correlation
    if correlation:
        log_alike(families, time, *alike)  # for its sums
    for block in range(len(step)):
        if block >= n_single and (block + sweep) % N_LEVELS:
            continue
        first, last, change, top = offset[block], offset[block + 1], 0.0, -1
        # Now and then a far shorter step, for long-tailed waits have no one scale.
        reach = step[block] * (rng.random() ** 4 if sweep % 3 == 0 else 1.0)
        jump = reach * (2 * rng.random() - 1)
        shift, n_leaving = propose_shift(
            links, member[first:last], time, floor, ceiling, terms.horizon, model.is_cut, jump
        )
        for index in range(n_leaving):
            edge = links.border[index]
            wait = time[links.target[edge]] - time[links.source[edge]]
            change += log_density(wait + links.side[index] * shift, law) - log_density(wait, law)
            top = links.target[edge] if links.side[index] > 0 else top
        for index in range(first, last):
            node = member[index]
            is_undated = floor[node] == -ceiling[node] == -math.inf
            case = n_children[node], is_undated, anchor[node], is_picked[node]
            change += _log_node(time[node] + shift, *case, law, terms)
            change -= _log_node(time[node], *case, law, terms)
        if correlation:
            change += log_change(families, member[first:last], time, shift, top, *alike)
        accepted = change > -rng.standard_exponential()
        if correlation and accepted:
            keep_change(families, member[first:last], top)
        for index in range(first, last if accepted else first):
            node = member[index]
            time[node] = min(max(time[node] + shift, floor[node]), ceiling[node])
        if tune and sweep % 3:
            step[block] = min(step[block] * (GROW if accepted else SHRINK), 1e3)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _choose_infectors(
    model: Model,
    time: Floats,
    values: Floats,
    link: Ints,
    chance: Floats,
    rng: np.random.Generator,
) -> None:
    """Draw each uncertain case's infector, and add each candidate's probability to ``chance``."""
    source, target, holds, offset, edges = model.links[:5]
    law = law_of(values, model.is_cut, model.resolution)
    for case in model.uncertain:
        start = log_density(time[case] - time[source[link[case]]], law)
        chosen, total = link[case], 0.0
        for is_adding in range(2):
            for end in range(offset[case], offset[case + 1]):
                edge = edges[end]
                wait = time[case] - time[source[edge]]
                if target[edge] != case or (wait < 0 and model.is_cut):
                    continue
                # No case descends from itself. Where time orders them, the search is short.
                above = source[edge]
                while above != case and link[above] >= 0:
                    if model.is_cut and time[above] < time[case]:
                        break
                    above = source[link[above]]
                weight = (above != case) * math.exp(min(log_density(wait, law) - start, 500.0))
                if is_adding:
                    chance[edge] += weight / total
                elif weight:
                    total += weight
                    chosen = edge if rng.random() * total < weight else chosen
        holds[link[case]] = False
        holds[chosen], link[case] = True, chosen


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _draw_gaps(model: Model, time: Floats, values: Floats, rng: np.random.Generator) -> None:
    """Draw how dates go missing. A gap must start just where the dates end, so it has long odds.

    A chain that ``is_adrift``, with no date, could lie anywhere, so is no sign of a gap.
    """
    n_dated, n_undated, n_early, n_late = np.zeros((4, 2))
    for node in range(len(time)):
        kind = int(model.n_children[node] > 0)
        if model.floor[node] == -model.ceiling[node] == -math.inf:
            n_undated[kind] += 1
            n_early[kind] += time[node] < model.first and not model.is_adrift[node]
            n_late[kind] += time[node] > 0 and not model.is_adrift[node]
        else:
            n_dated[kind] += 1
    total = -math.inf
    for gaps in range(4):
        early, late = gaps % 2, gaps // 2
        weight = -(early + late) * math.log(n_dated[0] + n_dated[1] + 1.0)
        for kind in range(2):
            n_missing = n_undated[kind] - early * n_early[kind] - late * n_late[kind]
            weight += math.lgamma(n_missing + 1.0) - math.lgamma(n_missing + n_dated[kind] + 2.0)
        total = max(total, weight) + math.log1p(math.exp(-abs(total - weight)))
        if rng.random() < math.exp(weight - total):
            values[EARLY_GAP], values[LATE_GAP] = early, late
            for kind in range(2):
                n_missing = n_undated[kind] - early * n_early[kind] - late * n_late[kind]
                values[MISSING + kind] = math.log(
                    (n_missing + 0.5) / (n_missing + n_dated[kind] + 1)
                )


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _propose(
    model: Model, axes: Floats, move: int, jump: float, time: Floats, values: Floats, new: Floats
) -> float:
    """Change ``values`` and fill the ``new`` times. Returns the log of the Jacobian."""
    factor, centre = math.exp(jump), math.exp(values[CENTRE])
    jacobian = last = new_last = 0.0
    for node in range(len(time)):
        is_stretched = move == _LATE_STRETCH and time[node] > 0
        new[node] = time[node] * factor if is_stretched else time[node]
        jacobian += is_stretched * jump
    if move < HORIZON:
        for index in range(HORIZON):
            values[index] += jump * axes[move, index]
        return 0.0
    if move == LIKENESS:
        values[LIKENESS] += jump
        return 0.0
    if move in (_WITH_CENTRE, _WITH_SPREAD):
        values[CENTRE if move == _WITH_CENTRE else SPREAD] += jump
        for index in range(len(model.loose)):
            above, below = (
                model.links.source[model.loose[index]],
                model.links.target[model.loose[index]],
            )
            wait = time[below] - time[above]
            if wait > 0:
                growth = jump if move == _WITH_CENTRE else (factor - 1) * math.log(wait / centre)
                jacobian += growth + (move == _WITH_SPREAD) * jump
                wait *= math.exp(growth)
            if model.leads[index]:
                new[above] = new[below] - wait
            else:
                new[below] = new[above] + wait
    for node in range(len(time)):
        last, new_last = max(last, time[node]), max(new_last, new[node])
    values[HORIZON] = new_last + factor * (values[HORIZON] - last)
    return jacobian + jump


@numba.njit(cache=True, nogil=True, error_model="numpy")
def advance(
    model: Model,
    blocks: Blocks,
    moves: Ints,
    axes: Floats,
    time: Floats,
    values: Floats,
    steps: Floats,
    link: Ints,
    chance: Floats,
    rng: np.random.Generator,
    thin: int,
    tune: bool,
    times: Floats,
    parameters: Floats,
) -> None:
    """Fill each row of ``times`` and ``parameters`` after ``thin`` more sweeps.

    Each sweep tries half of the ``moves``, whose ``steps`` are tuned in place. The first moves
    go along the rows of ``axes``.
    """
    new, old, start = time.copy(), values.copy(), int(12 * rng.random())
    for count in range(thin * len(times)):
        sweep = start + count
        _shift_blocks(model, blocks, time, values, sweep, tune, rng)
        _choose_infectors(model, time, values, link, chance, rng)
        _draw_gaps(model, time, values, rng)
        current = log_posterior(model, time, values)
        for place in range(sweep % 2, len(moves), 2):
            for index in range(len(values)):
                old[index] = values[index]
            jump = steps[place] * (2 * rng.random() - 1)
            change = _propose(model, axes, moves[place], jump, time, values, new)
            proposed = log_posterior(model, new, values)
            accepted = change + proposed - current > -rng.standard_exponential()
            current = proposed if accepted else current
            for node in range(len(time) * accepted):
                time[node] = new[node]
            for index in range(0 if accepted else len(values)):
                values[index] = old[index]
            if tune:
                steps[place] = min(steps[place] * (GROW if accepted else SHRINK), 4.0)
        for node in range(len(time) * (count % thin == thin - 1)):
            times[count // thin, node] = time[node]
        for index in range(len(values)):
            parameters[count // thin, index] = values[index]


def principal_axes(model: Model, time: Floats, values: Floats) -> Floats:
    """Directions, each about a standard deviation long, in which the parameters are unrelated.

    In a growing outbreak, longer waits and more offspring explain the same cases, along a ridge.
    """
    free, nudge = np.flatnonzero(model.prior_sd[:HORIZON]), 0.01
    shifts = np.r_[np.zeros((1, len(values))), nudge * np.eye(len(values))[free]]
    at = np.array([[log_posterior(model, time, values + a + b) for a in shifts] for b in shifts])
    curvature = np.nan_to_num(at[1:, :1] + at[:1, 1:] - at[1:, 1:] - at[0, 0], posinf=0, neginf=0)
    precision, directions = np.linalg.eigh(curvature / nudge**2)
    axes = np.zeros((HORIZON, HORIZON))
    axes[np.ix_(free, free)] = (directions / np.sqrt(np.maximum(np.abs(precision), 0.3))).T
    return axes


def moves_for(model: Model) -> Ints:
    """The moves that can change something."""
    moves = np.flatnonzero(model.prior_sd).tolist()
    if len(model.loose) and model.prior_sd[CENTRE]:
        moves += [_WITH_CENTRE, _WITH_SPREAD]
    return np.array(moves + [_LATE_STRETCH] * bool(len(model.loose)))
