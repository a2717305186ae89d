"""A first look at an outbreak's dates: their step, those at odds, and how regular the waits are."""

from typing import NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.posterior.calendar.least_squares import regress
from graphage.posterior.calendar.tree import DatedTree

_FAR = 8  # typical waits
_AT_ODDS = 6.0  # robust standard deviations
_FEWEST_TO_SCREEN, _FEWEST_FOR_SPREAD = 3, 10  # waits


class Screen(NamedTuple):
    """The cases whose dates are slips, and those that may be right but end an odd wait."""

    wrong_date: Flags
    wrong_wait: Flags


class _Pairs(NamedTuple):
    """Each dated ``case`` beside a dated ``relative``, ``gap`` later and ``n_links`` away.

    That is the nearest ancestor, or the nearest in time of its possible infectors. Cases with none
    are set beside a cousin. With a range, the gap is the least that it allows. A pair
    ``is_direct`` if it is a sure link between exact dates.
    """

    relative: Ints
    case: Ints
    gap: Floats
    n_links: Floats
    is_descent: Flags
    is_exact: Flags
    is_direct: Flags

    @classmethod
    def of(cls, tree: DatedTree) -> "_Pairs":
        depth, parent, width = tree.depth, tree.parent, tree.latest - tree.earliest
        date = np.where(np.isfinite(width), tree.middle, np.nan)
        is_dated, is_sure = ~np.isnan(date), (parent >= 0) & tree.is_sure[tree.link]
        top = tree.top_along(is_sure & ~is_dated[parent])
        case = np.flatnonzero(is_dated & is_sure)
        top, is_descent = top[case], is_sure[top[case]]
        usual = np.abs(date[case] - np.nanmedian(tree.middle))
        relative = np.where(is_descent, parent[top], case[_least_of_each(top, usual)])
        n_links = depth[case] + depth[relative] - 2 * depth[np.where(is_descent, relative, top)]

        # An undated candidate may have been the infector at any time, so it sorts first.
        unsure = np.flatnonzero(~tree.is_sure)
        source, target = tree.source[unsure], tree.target[unsure]
        distance = np.nan_to_num(np.abs(date[target] - date[source]), nan=-1)
        best = np.unique(_least_of_each(target, distance))
        best = best[distance[best] >= 0]

        relative, case = np.r_[relative, source[best]], np.r_[case, target[best]]
        gap, slack = date[case] - date[relative], (width[case] + width[relative]) / 2
        columns = (
            gap - gap.clip(-slack, slack),
            np.r_[n_links, np.ones(len(best))],
            np.r_[is_descent, np.ones(len(best), np.bool_)],
            slack == 0,
            is_sure[case] & (parent[case] == relative) & (slack == 0),
        )
        return cls(*(column[case != relative] for column in (relative, case, *columns)))

    @property
    def usual_waits(self) -> Floats:
        """The waits that were seen, or if those are too few, all the gaps shared among links."""
        if np.count_nonzero(self.gap[self.is_direct]) >= _FEWEST_TO_SCREEN:
            return self.gap[self.is_direct]
        return (np.where(self.is_descent, self.gap, np.abs(self.gap)) / self.n_links)[self.is_exact]


def _least_of_each(group: Ints, cost: Floats) -> Ints:
    """For each row, the row of least cost in its group."""
    order = np.lexsort((cost, group))
    return order[np.searchsorted(group[order], group)]


def resolution(dates: Floats, day: float) -> float:
    """The step of which all dates are whole multiples apart, or 0. Few dates show only a day."""
    gaps = np.diff(np.unique(dates[~np.isnan(dates)]))
    if len(gaps) < 3 or np.ptp(gaps) == 0 == np.count_nonzero(~np.isnan(dates)) - len(gaps) - 1:
        step = day if len(gaps) and gaps.min() > day else 0.0
    else:
        step = float(gaps.min())
    steps = gaps / (step or 1)
    return step if np.abs(steps - steps.round()).max(initial=0) < 1e-3 else 0.0


def screen(tree: DatedTree, step: float = 0.0, plausible: float = 0.0) -> Screen:
    """Find the dates at odds with the rest. ``step`` is their resolution.

    No wait from 0 up to ``plausible`` is at odds.
    """
    wrong_date = _mistyped(tree, plausible)
    return Screen(wrong_date, _after_odd_waits(tree.without_dates(wrong_date), step, plausible))


def _mistyped(tree: DatedTree, plausible: float) -> Flags:
    """The dates that lie far from those of all their nearest relatives, as a wrong year does.

    One long wait alone may be true, so it takes one that runs backwards, or two from a first case.
    """
    pairs = _Pairs.of(tree)
    if np.count_nonzero(waits := pairs.usual_waits) < _FEWEST_TO_SCREEN:
        return np.zeros(tree.n_nodes, np.bool_)
    limit = _FAR * np.quantile(np.abs(waits[waits != 0]), 0.5, method="lower")
    is_backwards = pairs.gap < -limit * np.where(pairs.is_descent, 1, pairs.n_links)
    forwards = pairs.gap / max(limit, plausible) / np.sqrt(pairs.n_links)
    ends = np.c_[pairs.relative, pairs.case]
    n_pairs, n_far, n_very_far, n_backwards = (
        np.bincount(ends[rows].ravel(), minlength=tree.n_nodes)
        for rows in (slice(None), is_backwards | (forwards > 1), forwards > 2, is_backwards)
    )
    is_first = np.bincount(pairs.case, minlength=tree.n_nodes) == 0
    is_suspect = (n_far == n_pairs) & ((n_backwards > 0) | (is_first & (n_very_far > 1)))
    # Of two suspects that accuse each other, the one nearer to the other dates is cleared.
    both = ends[is_suspect[ends].all(axis=1)]
    one, other = np.abs(tree.middle[both] - np.nanmedian(tree.middle)).T
    is_suspect[np.where(one < other, *both.T)] = False
    return is_suspect


def _after_odd_waits(tree: DatedTree, step: float, plausible: float) -> Flags:
    """The cases whose waits are far from the rest, even for a long-tailed law."""
    pairs, is_odd = _Pairs.of(tree), np.zeros(tree.n_nodes, np.bool_)
    known = pairs.usual_waits
    if len(known) < _FEWEST_TO_SCREEN or not (usual := max(np.median(np.abs(known)), step)):
        return is_odd
    low, middle, high = np.arcsinh(np.quantile(known, [0.16, 0.5, 0.84], method="lower") / usual)
    is_measured = len(known) >= _FEWEST_FOR_SPREAD and pairs.is_direct.sum() == len(known)
    sd = max(high - middle, middle - low, step / usual, 0.1 if is_measured else 0.45)
    # Were all but one of the waits between them usual, the one would be this long.
    longest = pairs.gap / usual - (pairs.n_links - 1) * np.sinh(high + sd)
    miss = (np.arcsinh(longest) - middle) / sd
    # Where the wait itself is not known, no link can be cut, so only a last date can be set aside.
    is_last = tree.lineage.sum_below(tree.is_dated * 1.0)[pairs.case] == 1
    is_odd[pairs.case] = np.where(pairs.is_direct, np.abs(miss), miss * is_last) > _AT_ODDS
    is_odd[pairs.case[(pairs.gap >= 0) & (pairs.gap < plausible)]] = False
    return is_odd & ~np.isnan(tree.exact)


def rule_out(waits: Floats, mean: float, sd: float) -> bool:
    """Whether waits are far from this serial interval, even for those of a growing outbreak."""
    if len(waits) < _FEWEST_TO_SCREEN:
        return False
    reach = 4 * max(sd, float(waits.std())) / np.sqrt(len(waits))
    return not min(mean / 1.5, mean - sd) - reach < waits.mean() < mean + max(reach, mean / 4)


class Generations(NamedTuple):
    """How well depth explains the dates, on ``n_contrasts`` contrasts between related dated nodes.

    ``variation`` is the standard deviation of a wait over its mean, and infinite if that is not
    positive. ``are_sampled`` says that the dated nodes lie no deeper or shallower than the rest.
    """

    variation: float
    n_contrasts: float
    are_sampled: bool


def weigh_generations(tree: DatedTree) -> Generations:
    """Measure, in linear time, how much like an outbreak's a tree's dates are."""
    tree = tree.without_dates(np.logical_or(*screen(tree)))
    tree = tree.rescaled(float(np.nanmin(tree.middle)), tree.span or 1.0)
    ones = np.ones(tree.n_nodes)
    fit = regress(tree, ones, ones, float(np.max(tree.depth)))
    variation = np.sqrt(fit.sizes_squared) / fit.z_score if fit.z_score > 0 else np.inf
    is_below = tree.parent >= 0
    depth, is_dated = tree.depth[is_below], tree.is_dated[is_below]
    shift = np.sum((depth - depth.mean()) * is_dated)
    are_sampled = shift**2 <= 16 * len(depth) * depth.var() * is_dated.var()
    return Generations(float(variation), fit.n_contrasts, bool(are_sampled))
