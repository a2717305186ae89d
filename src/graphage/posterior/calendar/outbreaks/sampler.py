"""The times of an outbreak's cases, its serial interval, and who infected whom."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.posterior.calendar.chain import (
    WRONG_DATE,
    WRONG_WAIT,
    Blocks,
    Draws,
    make_blocks,
    make_links,
    run_chain,
)
from graphage.posterior.calendar.least_squares import fit_generations
from graphage.posterior.calendar.outbreaks import moves, screen
from graphage.posterior.calendar.outbreaks import serial_interval as serial
from graphage.posterior.calendar.outbreaks.siblings import Families, correlation_of
from graphage.posterior.calendar.tree import DatedTree

_MANY_ROOTS, _FEWEST_DAYS = 8, 8

# The priors of the spread, the power, the offspring's mean, their dispersion and their decline.
_USUAL = np.r_[np.log([0.45, 0.4, 1.0, 0.7]), 0]
# The same, after the centre's, and before those of the horizon and of siblings' likeness.
_DOUBTS = np.array([2.0, 0.7, 0.6, 1.0, 1.5, 3.0, 2.0, 1.0])


class _Chain(NamedTuple):
    model: moves.Model
    blocks: Blocks
    tried: Ints
    axes: Floats
    time: Floats
    values: Floats
    steps: Floats
    link: Ints
    chance: Floats

    def advance(
        self, rng: np.random.Generator, thin: int, tune: bool, times: Floats, drawn: Floats
    ) -> None:
        if tune:
            self.axes[:] = moves.principal_axes(self.model, self.time, self.values)
        moves.advance(*self, rng, thin, tune, times, drawn)
        self.chance[:] *= not tune


def date_outbreak(
    tree: DatedTree,
    serial_interval: tuple[float, float] | None,
    rng: np.random.Generator,
    day: float = 1.0,
) -> Draws:
    """Draw the cases' times. ``serial_interval`` is a mean and a standard deviation, if known."""
    resolution = screen.resolution(tree.exact, day)
    plausible = serial_interval[0] + 5 * serial_interval[1] if serial_interval else 0.0
    is_mistyped, is_odd = screen.screen(tree, resolution, plausible)
    tree = tree.without_dates(is_mistyped)
    exact, is_seen = tree.exact, tree.is_sure & ~is_odd[tree.target]
    waits = np.where(is_seen, exact[tree.target] - exact[tree.source], np.nan)
    kept, is_lone = _without_waits(tree, is_odd)
    # The last date stands for all of its day, so the time after it starts half a day later.
    origin = float(np.nanmax(np.where(np.isfinite(kept.earliest), kept.earliest, kept.middle)))
    origin += resolution / 2
    unit = kept.span or (serial_interval[0] if serial_interval else 1.0)
    kept = kept.rescaled(origin, unit)
    given = serial_interval and (serial_interval[0] / unit, serial_interval[1] / unit)
    model, time, values = _start(kept, waits / unit, given, resolution / unit)

    # Along a line of descent the levels go 0, 1, 0, 2, 0, 1, 0, 3, which joins 2, 4, 8 ... nodes.
    place = kept.height.astype(np.int64) + 1
    step = float(np.exp(values[serial.CENTRE] + values[serial.SPREAD]))
    blocks = make_blocks(kept, kept.earliest < kept.latest, np.log2(place & -place), step)
    # A tree with no date moves as a whole, by steps as long as the outbreak.
    lead = blocks.member[blocks.offset[:-1]]
    size = kept.lineage.latest_above(kept.lineage.size * 1.0)
    blocks.step[_is_in_undated_tree(kept)[lead] & (np.diff(blocks.offset) == size[lead])] = 1
    tried = moves.moves_for(model)
    steps = np.where(tried <= moves.LIKENESS, 2.0, 2 / np.sqrt(tree.n_nodes))
    axes = np.zeros((moves.HORIZON, moves.HORIZON))
    state = time, values, steps, kept.link.copy(), np.zeros(len(waits))
    watched = [int(time.argmin()), int(time.argmax())]
    times, drawn, diagnostics, chains = run_chain(
        _Chain(model, blocks, tried, axes, *state),
        rng,
        lambda times, drawn: np.c_[np.arcsinh(times[:, watched]), drawn[:, serial.CENTRE]],
    )
    _place_undated_chains(kept, times, drawn[:, moves.EARLY_GAP :].sum(axis=1) == 0, rng)
    lone = kept.lineage.latest_above(np.where(is_lone, np.arange(tree.n_nodes), -1.0)).astype(int)
    times[:, lone >= 0] += (exact[lone[lone >= 0]] - origin) / unit - times[:, lone[lone >= 0]]
    chance = np.sum([each.chance for each in chains], axis=0) + tree.is_sure
    chance /= np.bincount(tree.target, chance)[tree.target]
    mean, sd = serial.moments(drawn, model.is_cut, model.resolution)
    has_scale = bool(tree.span or serial_interval)
    parameters = {"serial_interval_mean": unit * mean, "serial_interval_sd": unit * sd}
    diagnostics["negative_waits"] = not model.is_cut
    diagnostics["sibling_correlation"] = correlation_of(float(np.median(drawn[:, moves.LIKENESS])))
    diagnostics["latest_dates_missing"] = float(drawn[:, moves.LATE_GAP].mean())
    if serial_interval and screen.rule_out(seen := waits[~np.isnan(waits)], *serial_interval):
        diagnostics["contrary_wait"] = float(seen.mean())
    outliers = dict.fromkeys(np.flatnonzero(is_odd).tolist(), WRONG_WAIT)
    outliers |= dict.fromkeys(np.flatnonzero(is_mistyped).tolist(), WRONG_DATE)
    found = parameters if has_scale else {}
    # A few dates can be whole weeks apart by chance.
    resolution *= len(np.unique(exact)) >= _FEWEST_DAYS
    return Draws(
        tree, times, origin, unit, diagnostics, found, outliers, chance, resolution, has_scale
    )


def _without_waits(tree: DatedTree, is_odd: Flags) -> tuple[DatedTree, Flags]:
    """Cut the odd cases' edges, or take the date off one with no other below it. Flags those.

    A lone late date would make the outbreak seem long over, and so shorten the serial interval.
    """
    is_lone = is_odd & (tree.lineage.sum_below(tree.is_dated * 1.0) == 1)
    cut = replace(tree, link=np.where(is_odd & ~is_lone, -1, tree.link))
    return cut.without_dates(is_lone), is_lone


def _place_undated_chains(
    tree: DatedTree, times: Floats, is_at_random: Flags, rng: np.random.Generator
) -> None:
    """Start the chains that have no date when the smaller dated ones did, if those are many.

    That suits the draws in which dates are missing at random. Each chain takes the same evenly
    spaced quantiles, so its estimate has no sampling noise.
    """
    is_root, is_adrift = tree.parent < 0, _is_in_undated_tree(tree)
    dated, rows = np.flatnonzero(is_root & ~is_adrift), np.flatnonzero(is_at_random)
    top = tree.top_along(~is_root)
    is_adrift &= ~np.isin(top, top[np.r_[tree.source, tree.target][~np.tile(tree.is_sure, 2)]])
    if len(dated) < _MANY_ROOTS or not is_adrift.any():
        return
    size = tree.lineage.size[dated]
    smaller = dated[size <= np.sort(size)[max(len(dated) // 2, _MANY_ROOTS - 1)]]
    starts = np.sort(times[:, smaller].mean(axis=0))
    margin = np.ptp(starts) / len(starts)
    starts = np.quantile(
        np.r_[starts[0] - margin, starts, starts[-1] + margin],
        (np.arange(len(rows)) + 0.5) / max(len(rows), 1),
    )
    roots, chain = np.unique(top[is_adrift], return_inverse=True)
    shift = rng.permuted(np.tile(starts, (len(roots), 1)), axis=1).T - times[np.ix_(rows, roots)]
    times[np.ix_(rows, is_adrift)] += shift[:, chain]


def _start(
    tree: DatedTree, waits: Floats, given: tuple[float, float] | None, resolution: float
) -> tuple[moves.Model, Floats, Floats]:
    """The model, and times and parameters to start from."""
    is_cut, waits = tree.is_in_order, waits[~np.isnan(waits)]
    mean, sd, time = fit_generations(tree, given and given[0])
    if given is None and len(waits) >= 5 and np.mean(waits) > 0:
        mean, sd = float(np.mean(waits)), max(float(np.std(waits)), sd / 3)
        time = fit_generations(tree, mean)[2]
    mean = max(mean, resolution / 4)
    mean, sd = given or (mean, max(min(sd, 3 * mean), resolution))
    law = serial.with_moments(mean, sd, is_cut, resolution)

    first = float(np.nanmin(np.where(np.isfinite(tree.latest), tree.latest, tree.middle)))
    first = min(first - resolution / 2, 0.0)
    is_adrift, is_root = _is_in_undated_tree(tree), tree.parent < 0
    # Among many introductions, each came at about the time of the others, large or small.
    starts = time[is_root & ~is_adrift]
    middle, spread = np.median(starts), np.var(tree.middle[tree.is_dated]) + min(mean, 1) ** 2
    spread = (np.sum((starts - middle) ** 2) + 2 * spread) / (len(starts) + 1)
    # A possible infector is held by no date in the draws in which it infected nobody.
    is_held = np.bincount(tree.top_along(tree.is_sure[tree.link]), tree.is_dated, tree.n_nodes) > 0
    is_anchored = is_root & ~tree.is_dated & (~is_held | (is_root.sum() >= _MANY_ROOTS))
    anchor = is_anchored / (spread * (0.7 + 2 / len(starts)))
    time = np.where(is_adrift, middle + mean * (tree.depth - 1), time)
    time = tree.put_in_order(time, mean / 10) if is_cut else time
    time = time.clip(tree.earliest, tree.latest)

    n_candidates = np.bincount(tree.target, minlength=tree.n_nodes)
    n_children = np.bincount(tree.source, 1 / n_candidates[tree.target], tree.n_nodes).astype(float)
    is_uncertain = n_candidates > 1
    is_picked = (n_candidates == 0) & (n_children >= 1)
    holds = np.isin(np.arange(len(tree.source)), tree.link)
    is_fixed = tree.earliest == tree.latest
    is_fixed_edge = tree.is_sure & holds & is_fixed[tree.source] & is_fixed[tree.target]
    wait = np.round(time[tree.target] - time[tree.source], 12)

    horizon = max(float(time.max()), 0.0) + mean / 2
    values = np.r_[law, _USUAL[2:], horizon, np.zeros(5)]
    # At even odds the list was made late enough to hold every case.
    prior_mean, prior_sd = np.r_[law[0], _USUAL, np.log(horizon + 2 * mean), 0], _DOUBTS.copy()
    prior_sd[:3] *= given is None
    families = Families.of(tree)
    dated = families.cases[tree.is_dated[families.cases]]
    prior_sd[moves.LIKENESS] *= len(np.unique(families.head_of[dated])) < len(dated)
    model = moves.Model(
        make_links(tree.n_nodes, tree.source, tree.target, holds),
        np.flatnonzero(is_uncertain),
        *_loose_edges(tree),
        tree.earliest,
        tree.latest,
        n_children,
        np.column_stack(np.unique(n_children, return_counts=True)),
        anchor,
        is_picked,
        _weights(is_fixed, np.c_[time, n_children, is_picked]),
        _weights(is_fixed_edge, wait[:, None]),
        prior_mean,
        prior_sd,
        is_adrift,
        first,
        float(middle),
        resolution,
        is_cut,
        families,
    )
    return model, time, values


def _loose_edges(tree: DatedTree) -> tuple[Ints, Flags]:
    """The edges beyond which nothing is held in place, and whether that is so above them."""
    is_held = tree.is_dated.copy()
    is_held[np.r_[tree.source[~tree.is_sure], tree.target[~tree.is_sure]]] = True
    n_below = tree.lineage.sum_below(is_held * 1.0)
    upwards = tree.upwards[tree.parent[tree.upwards] >= 0]
    leading = upwards[((n_below > 0) & (n_below == tree.lineage.latest_above(n_below)))[upwards]]
    nodes = np.r_[leading, upwards[n_below[upwards] == 0][::-1]]
    return tree.link[nodes], np.arange(len(nodes)) < len(leading)


def _weights(is_fixed: Flags, rows: Floats) -> Floats:
    """The first of the fixed rows that are equal counts for all of them."""
    fixed = np.flatnonzero(is_fixed)
    fixed = fixed[np.lexsort(rows[fixed].T)]
    firsts = np.flatnonzero(np.diff(rows[fixed], axis=0, prepend=np.nan).any(axis=1))
    weight = 1.0 - is_fixed
    weight[fixed[firsts]] = np.diff(firsts, append=len(fixed))
    return weight


def _is_in_undated_tree(tree: DatedTree) -> Flags:
    n_dated = tree.lineage.sum_below(tree.is_dated * 1.0)
    return tree.lineage.latest_above(n_dated) == 0
