"""The times of a phylogeny's nodes, from dates and any branch lengths."""

from typing import NamedTuple

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.posterior.calendar.chain import (
    WRONG_DATE,
    WRONG_LENGTH,
    Blocks,
    Draws,
    make_blocks,
    make_links,
    run_chain,
)
from graphage.posterior.calendar.least_squares import fit_generations
from graphage.posterior.calendar.phylogenies import density, moves, populations
from graphage.posterior.calendar.phylogenies.clock_screen import (
    FEWEST_TO_SCREEN,
    Screen,
    are_tokens,
    lie_far_out,
    screen,
)
from graphage.posterior.calendar.phylogenies.lag import doubt_the_lag
from graphage.posterior.calendar.phylogenies.loose_root import LooseRoot
from graphage.posterior.calendar.phylogenies.made_up import MadeUpOrder
from graphage.posterior.calendar.phylogenies.polytomies import Resolved, made_up_groups
from graphage.posterior.calendar.phylogenies.radiation import Radiation, before_first_tip
from graphage.posterior.calendar.tree import DatedTree

# Standard deviations of the priors of logarithms. The size is the oldest one.
_RATE_DOUBT, _SITES_DOUBT, _SIZE_DOUBT, _WIDTH_DOUBT = 2.0, 2.0, 2.0, 1.5
# Next to none in two samples of three, and 20 in one of ten.
_USUAL_SPARSITY, _SPARSITY_DOUBT = 0.05, 4.5
_SPREAD_DOUBT = 0.9  # of the log spread of the tips' times, if all lie in one range
_USUAL_HEIGHT = 3.0  # the prior's guess of a tree's height, in spans of its dates
_REACH = 1e4  # how far the grid goes beyond the dates, in heights of the first fit
_ROOT_NOISE = 0.015  # the Monte Carlo error allowed in the root, in heights of the tree


class _Chain(NamedTuple):
    model: density.Model
    blocks: Blocks
    time: Floats
    values: Floats
    directions: Floats
    steps: Floats
    cell: Ints
    work: Floats
    radiation: Radiation | None
    made_up: MadeUpOrder | None = None

    def advance(
        self, rng: np.random.Generator, thin: int, tune: bool, times: Floats, drawn: Floats
    ) -> None:
        if self.made_up is None or tune:
            moves.advance(*self[:-2], rng, thin, tune, times, drawn)
            return
        for row in range(len(times)):  # each draw's tree is gone by the next
            moves.advance(*self[:-2], rng, thin, tune, times[row : row + 1], drawn[row : row + 1])
            times[row] = self.made_up.date(self.time, self.model.links.source, rng)


def screen_lengths(
    tree: DatedTree, lengths: Floats, clock_rate: float | None = None, is_root_fitted: bool = False
) -> Screen:
    """``screen`` in the data's own unit of time, with ``lengths`` by edge."""
    origin, unit = float(np.nanmax(tree.middle)), tree.span or 1.0
    by_node = np.where(tree.link < 0, np.nan, lengths[tree.link])
    found = screen(
        tree.rescaled(origin, unit), by_node, clock_rate and clock_rate * unit, is_root_fitted
    )
    return found._replace(rate=found.rate / unit, times=origin + unit * found.times)


def date_phylogeny(
    tree: DatedTree,
    lengths: Floats | None,
    clock_rate: float | None,
    rng: np.random.Generator,
    root: LooseRoot | None = None,
) -> Draws:
    """Draw the nodes' times. ``clock_rate`` is in lengths per unit of time, or None to infer it.

    A loose ``root`` is drawn too, and the tree that is returned may hang from another node.
    """
    first = None if lengths is None else screen_lengths(tree, lengths, clock_rate, root is not None)
    outliers, clock, given = {}, {}, tree
    if first is not None:
        outliers = dict.fromkeys(np.flatnonzero(first.wrong_date).tolist(), WRONG_DATE)
        tree, clock = tree.without_dates(first.wrong_date), {"clock_z_score": first.z_score}
        if clock_rate and lengths is not None:
            free = screen_lengths(given, lengths)
            clock |= {"contrary_rate": free.rate} if free.rules_out(clock_rate) else {}
        first = None if first.is_noise and clock_rate is None and tree.span else first
    origin = float(np.nanmax(tree.middle))
    unit = tree.span or (1.0 if first is None else float(np.ptp(first.times)) or 1.0)
    whole, used = (tree, lengths) if root is None else root.inserted(tree)
    length, group = np.full(whole.n_nodes, np.nan), np.arange(tree.n_nodes)
    if used is not None:  # an order is made up even if the other lengths are of no use
        is_token = are_tokens(used if root is None else root.lengths)
        used = np.where(np.r_[is_token, False][: len(used)], 0, used)
        group = made_up_groups(tree, is_token)
    if first is not None and used is not None:
        outliers |= dict.fromkeys(np.flatnonzero(first.wrong_length).tolist(), WRONG_LENGTH)
        times = first.times
        if root is not None:
            times = np.r_[times, times[tree.upwards[-1]]]
            times[tree.upwards[-1]] += root.offset / first.rate
        length = np.where(whole.link < 0, np.nan, used[whole.link])
        length[np.flatnonzero(first.wrong_length)] = np.nan
        first = first._replace(times=(times - origin) / unit, rate=first.rate * unit)
    rescaled = whole.rescaled(origin, unit)
    resolved = Resolved.of(rescaled, group)
    chain = _start(resolved, length, first, root is not None)
    chain = chain._replace(made_up=MadeUpOrder.of(whole, resolved))
    chain.model.prior_sd[density.RATE] *= clock_rate is None

    top = resolved.tree.upwards[-1]
    times, drawn, diagnostics, _ = run_chain(
        chain,
        rng,
        lambda times, drawn: np.c_[np.arcsinh(times[:, top]), drawn[:, density.RATE] * bool(first)],
        np.inf if first is None else _ROOT_NOISE,
    )
    times = resolved.collapsed(times)
    if clock_rate is None and not tree.is_dated[tree.n_children > 0].any():
        drawn[:, density.RATE] -= _doubt_the_spread(whole, times, rng)
        if chain.radiation is not None:
            drawn[:, density.RATE] -= chain.radiation.loosen(whole, times, rng)
        if first is None:
            doubt_the_lag(rescaled, times, rng)
    parameters: dict[str, Floats] = {}
    has_scale = bool(tree.span or clock_rate)
    if first is not None and has_scale:
        parameters["clock_rate"] = np.exp(drawn[:, density.RATE]) / unit
        parameters["rate_variation"] = np.exp(drawn[:, density.VARIATION])
        diagnostics |= {"sites": float(np.exp(np.median(drawn[:, density.SITES])))}
    found = Draws(
        tree,
        times,
        origin,
        unit,
        diagnostics | clock,
        parameters,
        outliers,
        has_scale=has_scale,
        lengths=lengths,
        unchecked=() if first is None else tuple(np.flatnonzero(first.unchecked)),
    )
    if root is None:
        return found
    ends = resolved.ends_in(tree, drawn[:, : density.RATE].astype(np.int64))
    return root.settled(found, ends, group)


def _doubt_the_spread(tree: DatedTree, times: Floats, rng: np.random.Generator) -> Floats:
    """Scale the time before each draw's first tip, and return the logs of the factors.

    The rate rests on the spread of the tips' times. Where they are dated to a few years, that is
    more the model's guess than a measurement, for sampling may fill its first and last year or not.
    """
    ranges = (tree.latest - tree.earliest)[tree.is_dated]
    width = float(np.mean(np.where(np.isfinite(ranges), ranges, 0)))
    if not width:
        return np.zeros(len(times))
    growth = rng.normal(0, _SPREAD_DOUBT * width / (tree.span + width), len(times))
    times += before_first_tip(tree, times) * np.expm1(growth, dtype=np.float32)[:, None]
    return growth


def _start(
    resolved: Resolved, length: Floats, first: Screen | None, has_loose_root: bool
) -> _Chain:
    """The model, with times and parameters to start from. The last date is 0."""
    tree, length = resolved.tree, np.r_[np.full(resolved.n_extra, 0 if first else np.nan), length]
    first = first and first._replace(times=first.times[resolved.owner])
    time, rate, clock = _first_guess(tree, length, first)
    height = max(-float(time.min()), float(time.max()), 1e-6)
    floor, ceiling = tree.ordered_bounds
    is_tip, is_free = tree.n_children == 0, floor < ceiling
    sampled = time[is_tip & tree.is_dated]
    sampled = sampled[~lie_far_out(sampled)]
    first_sample = float(sampled.min(initial=0.0))
    # Among the tips, a node keeps close to the first date below it, whatever the rate.
    gaps, pivot, cells = np.minimum(ceiling, 0) - time, first_sample, time[:0]
    if radiation := first and Radiation.of(tree, time, sampled, first.z_score):
        pivot, cells = radiation.pivot, radiation.cell_edges
        gaps = np.where(time < first_sample, pivot - time, gaps)
    grid = _grid(time, height, first_sample, ceiling.max() > 0, cells)

    # Tips that are dated to a year are taken to be spread over it, not heaped at its turn.
    ranges = tree.latest - tree.earliest
    least_width = max(height / 100, np.mean(np.where(np.isfinite(ranges), ranges, 0)[is_tip]) / 2)
    sampling, doubts = _sampling(time[is_tip], time[is_tip & ~is_free], least_width, height)
    walk = populations.SizeWalk.of(tree, time, rate, height, gaps)
    values = np.r_[0, 0, clock, sampling, np.log(_USUAL_SPARSITY), walk.sizes]
    prior_mean = np.r_[values[: density.SIZES], walk.trend, 0]
    doubts *= is_free[is_tip].any()
    prior_sd = np.r_[0, 0, _RATE_DOUBT, 0, 0, doubts, _SPARSITY_DOUBT, walk.noise, _SIZE_DOUBT]
    divergence = np.max(tree.lineage.sum_from_top(np.nan_to_num(length))) or rate * height
    # The last two lineages take about as long to meet as the population is large.
    prior_mean[[density.RATE, -1]] = np.log(divergence / np.array([_USUAL_HEIGHT, 3]))
    if first is not None:
        prior_sd[[density.SITES, density.VARIATION]] = _SITES_DOUBT * (not first.is_counted), 1
    can_check = first is not None and tree.is_dated.sum() >= FEWEST_TO_SCREEN
    parts = populations.CHECKED if can_check else populations.UNCHECKED

    step = np.mean(np.abs(time - time[tree.parent])) * rate / np.exp(prior_mean[density.RATE])
    blocks = make_blocks(tree, is_free, _levels(tree, length), float(step))
    # Equal dates leave a branch no time, whatever its length.
    length = np.r_[np.where(time > time[tree.parent], length, np.nan), np.nan]
    if has_loose_root:
        values[: density.RATE] = children = np.flatnonzero(tree.parent == tree.n_nodes - 1)
        length[-1], length[children] = length[children].sum(), np.nan
    model = density.Model(
        make_links(tree.n_nodes, tree.parent, np.arange(tree.n_nodes), tree.parent >= 0),
        tree.upwards.copy(),
        *resolved.parts(),
        length,
        np.column_stack(np.unique(length[length > 0], return_counts=True)),
        np.maximum(np.where(is_free, tree.earliest, floor), grid[1]),
        np.minimum(np.where(is_free, tree.latest, ceiling), grid[-2]),
        walk.splits,
        _stem(tree, time, height) / rate,
        grid,
        np.flatnonzero(is_tip & is_free),
        walk.knots,
        prior_mean,
        prior_sd,
        populations.tabulate(parts, walk.trend, walk.noise),
        first_sample,
        least_width,
        pivot,
        has_loose_root,
    )
    undated = np.count_nonzero(is_tip & ~tree.is_dated) / max(len(model.tips), 1)
    directions = _directions(walk.trend, undated)
    steps = np.full(len(directions), min(8 / np.sqrt(tree.n_nodes), 0.7))
    steps[[0, -2, -1]] = np.array([2, 3, 3]) / np.sqrt(tree.n_nodes)
    steps[density.SPARSITY - density.RATE] = 5
    cell, work = np.searchsorted(grid, time, "right") - 1, np.zeros((3, 3, len(grid)))
    return _Chain(model, blocks, time, values, directions, steps, cell, work, radiation)


def _first_guess(
    tree: DatedTree, length: Floats, first: Screen | None
) -> tuple[Floats, float, Floats]:
    """Times in order, the rate, and the logs of the rate, the sites and the rate's variation."""
    if first is None:
        mean, spread, time = fit_generations(tree)
        wait = max(mean, spread)
        time = np.minimum(time, tree.ordered_bounds[1] - wait / 2 * np.sqrt(tree.height))
        return tree.put_in_order(time, wait), 1.0, np.log([1, 1, 0.3])
    variation = min(max(first.variation, np.sqrt(first.unit / first.rate) / 10), 1.0)
    # Short inner branches hold their nodes together, however long those to the tips are.
    inner = np.nan_to_num(length[tree.n_children > 0]).mean() + first.unit / 10
    room = float(np.sqrt(first.unit * min(inner, np.nanmean(length)))) / first.rate
    clock = np.log([first.rate, 1 / first.unit, variation])
    return tree.put_in_order(first.times, room), first.rate, clock


def _stem(tree: DatedTree, time: Floats, height: float) -> Floats:
    """One over the usual wait, on the branches above the first branching or date, and else 0.

    No coalescent holds a lone lineage, so its waits would otherwise run to the end of the grid.
    """
    n_holding = tree.lineage.sum_from_top(((tree.n_children != 1) | tree.is_dated) * 1.0)
    is_stem = (tree.parent >= 0) & (n_holding[tree.parent] == 0)
    usual = np.sum(time - time[tree.parent], where=is_stem) / max(is_stem.sum(), 1)
    return is_stem / max(usual, height / tree.n_nodes)


def _sampling(
    tips: Floats, dates: Floats, least_width: float, height: float
) -> tuple[Floats, Floats]:
    """The middle and log width of the free tips' law, by the exact ``dates``, and their doubts."""
    dates = dates[~lie_far_out(dates)]
    if len(dates) < 4 or not np.ptp(dates):
        law = np.array([np.median(tips), np.log(tips.std() + least_width)])
        return law, np.array([height, _WIDTH_DOUBT])
    width = float(np.std(dates, ddof=1))
    doubts = np.sqrt([width**2 * (0.05 + 1 / len(dates)), 0.05 + 0.5 / len(dates)])
    return np.array([dates.mean(), np.log(max(0.9 * width - least_width, width / 3))]), doubts


def _directions(trend: Floats, undated: float) -> Floats:
    """The parameters' moves: each alone, the sizes' level and growth, and those of stretches.

    ``undated`` is the share of the free tips that a stretch carries along.
    """
    alone = np.eye(density.SIZES + len(trend) + 1)
    level, growth = alone[density.SIZES :].sum(axis=0), np.r_[0, -np.cumsum(trend)]
    # The tilt is about a knot among most branchings. No direction may be all zeros.
    growth = (growth - growth[len(growth) // 3] + 0.01) @ alone[density.SIZES :]
    # A stretch scales the sizes too, but leaves alone one that the sparsity makes up.
    stretch = alone[density.RATE] + alone[density.SPARSITY] - undated * alone[density.WIDTH]
    return np.vstack([alone[density.RATE :], level, growth, alone[density.RATE], stretch])


def _levels(tree: DatedTree, length: Floats) -> Floats:
    """The order in which branches join blocks. Short ones tie their ends tightly, so come first."""
    if not (length > 0).any():
        return np.where(tree.height % 2, 1.0, 0.0)
    level = np.digitize(length, np.median(length[length > 0]) * np.array([0.05, 0.3, 1.01]))
    # With few dates to hold it, the whole tree can drift.
    return np.where((level < 3) | (tree.is_dated.mean() < 0.2), level, np.inf)


def _grid(
    time: Floats, height: float, first_sample: float, has_later: bool, more: Floats
) -> Floats:
    """Cell edges: close together where the nodes are, and ever wider away from the last date."""
    ages = np.r_[np.geomspace(0.01, 10, 38), np.geomspace(15, _REACH, 12)] * height
    among = np.quantile(
        time, np.linspace(0, 1, int(np.clip(len(time) // 4, 8, 64))), method="lower"
    )
    later = np.r_[ages[:32:2], ages[32::4]] if has_later else []
    # The size may jump where sampling starts, and a wide cell would smear that.
    jump = first_sample - 1e-4 * height, first_sample
    edges = np.unique(np.r_[-ages, among, jump, 0, later, ages[-2:], more])
    return edges[np.r_[True, np.diff(edges) > 1e-9 * height]]
