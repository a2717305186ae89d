"""A first, robust fit of the clock: its rate, its noise, and the tips and branches at odds."""

from typing import NamedTuple

import numpy as np

from graphage.arrays import Flags, Floats
from graphage.posterior.calendar.least_squares import Regression, regress
from graphage.posterior.calendar.tree import DatedTree
from graphage.structure.ranks import correlation, mean_ranks

NO_CLOCK, CLEAR_CLOCK = 2.5, 4.0  # standard errors
FEWEST_TO_SCREEN = 8  # dates

_FALSE_ALARMS = 0.01  # about this share of sound trees have a branch that misses by enough
# Distances from the middle date, in spans of the middle 60%, and what a date so far out must gain
# in squared standard deviations by lying among the others, to be taken for a slip.
_FAR, _VERY_FAR, _REMOTE = 1.25, 2.0, 5.0
_GAIN_IF_FAR, _GAIN_IF_VERY_FAR, _GAIN_IF_REMOTE = 10.0, 3.0, 0.3
_MOST_ROUNDS = 12
_FEW = 3
_VARIATIONS = (0.0, 0.15, 0.3, 0.45, 0.6, 1.0)
_TAME, _WILD = 0.3, 0.6
_USUAL_AGREEMENT = 0.4  # a rank correlation; nine clocks in ten have more
_PLAUSIBLE = 3.0  # twice the loss of log likelihood
_LONGEST_COUNTED = 12  # substitutions on a median branch; above it, their unit hardly shows
_TOKEN = 0.15  # substitutions
_LEAST_LENGTHS = 1e-6, 1e-7, 1e-8, 5e-9, 1e-9


class Screen(NamedTuple):
    """A branch of mean length m has the variance ``unit * m + (variation * m) ** 2``.

    ``is_counted`` says that ``unit`` is one substitution. ``z_score`` is the strength of the clock.
    ``is_noise`` says that the lengths only mislead. ``unchecked`` are a few far-off dates that
    set the rate, as the rest say too little of it.
    """

    rate: float
    unit: float
    is_counted: bool
    variation: float
    z_score: float
    is_noise: bool
    times: Floats
    wrong_date: Flags
    wrong_length: Flags
    unchecked: Flags

    def rules_out(self, rate: float) -> bool:
        """Whether a clear clock is far from this rate, both in its own errors and in ratio."""
        is_far = abs(rate / self.rate - 1) * self.z_score > CLEAR_CLOCK < self.z_score
        return bool(is_far and not 1 / 1.5 < rate / self.rate < 1.5)


def one_substitution(lengths: Floats) -> float | None:
    """The length of one substitution, if the short branches lie near whole multiples of one.

    >>> one_substitution(np.array([0, 0, 1, 1, 1, 2, 2, 3, 1, 5, 2, 1, 4, 3, 0, 1]) / 500)
    0.002
    """
    positive = np.sort(lengths[lengths > 0])
    if not len(positive):
        return None
    positive = positive[:: len(positive) // 2000 + 1]
    candidates = np.unique(positive[(np.linspace(0, 0.8, 41) * len(positive)).astype(int)])
    counts = positive / candidates[:, None]
    # Tree builders write a tiny length for none, so those count neither for nor against.
    is_short = (counts > 0.15) & (counts < 6.5)
    fit = np.where(counts < 0.7, -2.0, np.cos(2 * np.pi * counts)) * is_short
    score = fit.sum(axis=1) / np.sqrt(is_short.sum(axis=1))
    is_lattice = (fit * (counts > 1.5)).sum(axis=1) > 0.1 * fit.sum(axis=1)
    # Where most branches have none, few have two.
    is_lattice = (is_lattice & (score > 2.5)) | ((np.mean(lengths > 0) < 0.4) & (score > 1.3))
    is_lattice &= fit.sum(axis=1) > 0.4 * is_short.sum(axis=1)
    if not is_lattice.any():
        return None
    unit = float(candidates[np.argmax(np.where(is_lattice, score, 0))])
    return unit if np.median(positive) <= _LONGEST_COUNTED * unit else None


def are_tokens(lengths: Floats) -> Flags:
    """Which lengths stand for none: far below one substitution, or a tree builder's round least.

    >>> are_tokens(np.array([1e-6, 0, 2e-6, 1e-3, 1e-6, 2e-3]))
    array([ True, False,  True, False,  True, False])
    """
    least = lengths[lengths > 0].min(initial=np.inf)
    is_least = (lengths > 0) & (lengths < 4 * least)
    is_round = np.isclose(least, _LEAST_LENGTHS, rtol=1e-3, atol=0).any()
    if is_round and 8 * least < lengths[lengths >= 4 * least].min(initial=np.inf) < np.inf:
        return is_least
    return (lengths > 0) & (lengths < _TOKEN * (one_substitution(lengths) or 0))


def lie_far_out(dates: Floats, reach: float = _FAR) -> Flags:
    """Which dates are far from most, if there are enough to tell. NaN is not."""
    if np.count_nonzero(~np.isnan(dates)) < FEWEST_TO_SCREEN:
        return np.zeros(len(dates), np.bool_)
    low, high = np.nanquantile(dates, [0.2, 0.8])
    return (np.abs(dates - (low + high) / 2) > reach * (high - low)) & (high > low)


def screen(
    tree: DatedTree, lengths: Floats, given_rate: float | None, is_root_fitted: bool
) -> Screen:
    """Set aside the worst branches round by round, and take back those that turn out to fit.

    ``lengths`` belong to the node below, with NaN where unknown. The dates span about 1.
    """
    is_known = ~np.isnan(lengths) & (tree.parent >= 0)
    lengths = np.where(are_tokens(lengths), 0, lengths)
    substitution = one_substitution(lengths[is_known])
    typical = float(np.median(lengths[is_known & (lengths > 0)]))
    size = np.where(is_known, lengths, typical)
    unit, variation = substitution or typical / 5, 0.15
    height = float(np.quantile(tree.lineage.sum_from_top(size * is_known), 0.9))
    rate = given_rate or height or typical
    if substitution and _fit_too_well(tree, size, substitution, rate):
        substitution = None
    can_screen = tree.is_dated.sum() >= FEWEST_TO_SCREEN
    # Far-off dates would set the rate themselves and hide each other, so they must earn a place.
    is_out = is_far = lie_far_out(tree.middle) & (tree.n_children == 0)
    is_very_far = lie_far_out(tree.middle, _VERY_FAR) & is_far
    least_gain = np.where(is_very_far, _GAIN_IF_VERY_FAR, _GAIN_IF_FAR)
    if is_very_far.sum() <= _FEW:  # several far dates are a way of sampling, and no slips
        least_gain[lie_far_out(tree.middle, _REMOTE)] = _GAIN_IF_REMOTE
    usual = tree.middle[tree.is_dated & ~is_far]
    at_odds, is_slip = np.sqrt(2 * np.log(0.3 * tree.n_nodes / _FALSE_ALARMS)), is_far
    was_tried = np.zeros(tree.n_nodes, np.bool_)
    for attempt in range(_MOST_ROUNDS):
        floor = unit if substitution else min(unit, typical / 100)
        variance = unit * (size + floor) + (variation * size) ** 2
        variance = np.where(is_known, variance, 100 * typical**2)
        fit = regress(tree, size, np.where(is_out, np.inf, variance), rate)
        if not attempt:
            without_far = fit.z_score
        rate_error = 0.0 if given_rate else _slope_error(fit, height)
        rate = given_rate or max(fit.product / (fit.dates_squared or np.inf), rate_error / 2)
        expected = rate * fit.by_dates + fit.by_sizes
        doubt = fit.doubt + (rate_error * fit.by_dates) ** 2
        is_tested = is_known & np.isfinite(doubt)
        # A fit with nothing to spare is exact whatever the noise.
        if not is_tested.any() or fit.n_contrasts < 0.5 + is_root_fitted + (not given_rate):
            break
        noise = _Noise(size[is_tested], expected[is_tested], doubt[is_tested], floor)
        old_unit = unit
        (unit, variation, inflation), most = noise.fit(unit, variation, substitution, typical)
        miss = np.zeros(tree.n_nodes)
        miss[is_tested] = np.abs(noise.z_scores(*most)) * can_screen
        ends = (expected + rate * (end - tree.middle) for end in (usual.min(), usual.max()))
        # A far date, if true, would set the rate, so the branch's mean would be near its length.
        own = unit * (size + floor) + (variation * size) ** 2 + inflation * fit.doubt
        among = (size - size.clip(*ends)) ** 2 / own
        gain = (size - expected) ** 2 / (own + (rate_error * fit.by_dates) ** 2) - among
        is_slip = is_out & is_far & (gain > least_gain) & (among < at_odds**2)
        is_bad = (is_out | _worst(tree, miss * ~is_out)) & (miss > at_odds)
        # A bad branch can bend the rate and swell the noise so that it hides, until it is left out.
        alone = _misses_if_left_out(fit, size, np.where(is_out | ~is_known, np.inf, variance))
        is_on_trial = _worst(tree, alone * ~was_tried * can_screen) & (alone > at_odds) & ~is_bad
        was_tried |= is_on_trial
        was_out, is_out = is_out, is_slip | is_bad | (is_on_trial & (attempt < _MOST_ROUNDS - 2))
        if attempt and (was_out == is_out).all() and unit > old_unit / 2:
            break
    times = fit.times(rate)
    parent_time = times[tree.parent]
    last = np.nanmax(np.where(is_out, np.nan, tree.middle))
    # The user's date stands unless it is well before the parent's time, or long after all others.
    is_impossible = (expected < -3 * np.sqrt(doubt)) | ((tree.earliest > last) & (size < expected))
    wrong_date = is_out & (is_slip | is_impossible) & (tree.n_children == 0)
    times[wrong_date] = (parent_time + size / rate)[wrong_date]
    unchecked = is_very_far & ~is_out & (without_far < CLEAR_CLOCK) & (not given_rate)
    return Screen(
        rate,
        unit,
        bool(substitution),
        variation,
        fit.z_score,
        _is_noise(size[is_tested], expected[is_tested], fit.z_score, variation, bool(substitution)),
        times,
        wrong_date,
        is_out & ~wrong_date,
        unchecked & (unchecked.sum() <= _FEW),
    )


def _misses_if_left_out(fit: Regression, size: Floats, variance: Floats) -> Floats:
    """Each branch's miss, in standard errors, of the rate and noise that the others alone give."""
    if fit.n_contrasts < 4 or fit.dates_squared <= 0:
        return np.zeros(len(size))
    rate, weight = fit.product / fit.dates_squared, 1 / (variance + fit.doubt)
    leverage = weight * fit.by_dates**2 / fit.dates_squared
    gain = (
        weight * (size - rate * fit.by_dates - fit.by_sizes) ** 2 / np.maximum(1 - leverage, 1e-6)
    )
    left = np.maximum(fit.sizes_squared - rate * fit.product - gain, 1e-6 * fit.sizes_squared)
    return np.sqrt(gain * (fit.n_contrasts - 2) / (left + 1e-300))


def _is_noise(
    size: Floats, expected: Floats, z_score: float, variation: float, is_counted: bool
) -> bool:
    """Whether the lengths fail two of the three signs of a clock.

    The third is that the long branches are those that the rest of the tree expects to be long.
    Counts that vary as a clock's do are kept, unless they are enough to fall clearly short of that.
    """
    agreement = correlation(mean_ranks(size), mean_ranks(expected))
    # Neighbours predict each other, so each pair of them counts twice.
    by_chance = 1.5 * np.sqrt(2 / max(len(size), 1))
    # Branches without a substitution are tied, so where they are the most, even a clock has less.
    usual = _USUAL_AGREEMENT * min(2 * np.count_nonzero(size) / max(len(size), 1), 1)
    if is_counted and variation <= _TAME and not agreement + by_chance < usual:
        return False
    agrees = agreement > min(by_chance, 0.3)
    return bool(sum([z_score < NO_CLOCK, variation >= _WILD, not agrees]) > 1)


def _fit_too_well(tree: DatedTree, size: Floats, substitution: float, rate: float) -> bool:
    """Whether lengths follow the dates far better than counts could, as rounded times do."""
    fit = regress(tree, size, substitution * (size + substitution), rate)
    if fit.n_contrasts < 3.5 or fit.z_score <= 0:
        return False
    left = fit.sizes_squared - fit.product**2 / fit.dates_squared
    n_contrasts = min(fit.n_contrasts - 1, float(np.count_nonzero(size)))
    return left < 0.05 * n_contrasts * 1e-3 ** (2 / n_contrasts)


def _slope_error(fit: Regression, height: float) -> float:
    if fit.dates_squared <= 1e-12 * fit.sizes_squared or not fit.dates_squared:
        return height or 1.0
    left = max(fit.sizes_squared - fit.product**2 / fit.dates_squared, 0)
    noise = left / (fit.n_contrasts - 1) if fit.n_contrasts > 3 else 1.0
    return max(float(np.sqrt(noise / fit.dates_squared)), 1e-9 * height)


def _worst(tree: DatedTree, miss: Floats) -> Flags:
    """The branches that miss by more than those next to them, and by half as much as any."""
    has_parent = tree.parent >= 0
    # A lone tip and the branch that it hangs from are hard to tell apart; blame the tip.
    miss = miss * np.where(tree.n_children == 0, 1.05, 1.0)
    at_node = miss.copy()
    np.maximum.at(at_node, tree.parent[has_parent], miss[has_parent])
    return (
        has_parent & (miss >= np.maximum(at_node, at_node[tree.parent])) & (2 * miss > miss.max())
    )


class _Noise(NamedTuple):
    """Branches' lengths beside what the rest of the tree expects of them."""

    length: Floats
    expected: Floats
    doubt: Floats
    floor: float

    def variance(self, unit: float, variation: float, inflation: float) -> Floats:
        # A third of the way to the observed length, the variance allows for the law's skew.
        mean = np.maximum(self.expected, 0) + self.floor
        counted = unit * (2 * mean + self.length) / 3
        varied = variation**2 * np.cbrt((mean**2 + self.doubt) * (self.length + self.floor)) ** 2
        return counted + varied + inflation * self.doubt

    def z_scores(self, unit: float, variation: float, inflation: float) -> Floats:
        return (self.length - self.expected) / np.sqrt(self.variance(unit, variation, inflation))

    def fit(
        self, unit: float, variation: float, substitution: float | None, typical: float
    ) -> tuple[tuple[float, float, float], tuple[float, float, float]]:
        """The noise that fits best, and the most that is plausible.

        Each is a unit, a variation, and by how much they raise a typical variance.
        """
        kept = slice(None, None, len(self.length) // 5000 + 1)
        few = _Noise(self.length[kept], self.expected[kept], self.doubt[kept], self.floor)
        units = [substitution] if substitution else unit * np.array([1e-3, 0.1, 0.4, 1, 2.5, 10])
        costs = {}
        for new_unit in np.maximum(units, 1e-12 * typical):
            for new_variation in _VARIATIONS:
                inflation = (new_unit + new_variation**2 * typical) / (
                    unit + variation**2 * typical
                )
                variance = few.variance(new_unit, new_variation, inflation)
                # Student's law with 8 degrees of freedom, so that no outlier sets the noise.
                cost = np.log(variance) + 9 * np.log1p(
                    (few.length - few.expected) ** 2 / variance / 6
                )
                costs[float(new_unit), new_variation, float(inflation)] = cost.sum()
        best = min(costs, key=costs.__getitem__)
        plausible = (each for each in costs if costs[each] <= costs[best] + _PLAUSIBLE)
        return best, max(each for each in plausible if each[0] == best[0])
