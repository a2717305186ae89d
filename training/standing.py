"""Simulated networks whose structure stands, and whose edges only take time to show."""

import numpy as np
from simulators import log_uniform

_MOST_MEETINGS = 40_000


def _partners(rng, weight, group, first, loyalty):
    """For each of the nodes ``first``, another by weight: of its group, or else of any.

    The nodes must be in order of their groups.
    """
    edge = np.r_[0, weight.cumsum()]
    low, high = (edge[np.searchsorted(group, group[first], side)] for side in ("left", "right"))
    is_loyal, luck = rng.random(len(first)) < loyalty, rng.random(len(first))
    place = np.where(is_loyal, low + luck * (high - low), luck * edge[-1])
    return np.searchsorted(edge[1:-1], place)


def _groups(rng, count, n_groups):
    """Each node's group, in order. Their sizes are unequal."""
    chance = rng.lognormal(0, rng.uniform(0.3, 1.3), n_groups)
    return np.sort(rng.choice(n_groups, count, p=chance / chance.sum()))


def steady_rates(rng, count):
    """Colleagues, trading states or tags, which meet at rates that hardly change."""
    count = int(count**0.75 * rng.uniform(0.8, 2.5)) + 8
    weight = rng.lognormal(0, rng.uniform(0.5, 2.2), count)
    group = _groups(rng, count, int(log_uniform(rng, 1, count / 5 + 1)))
    births = rng.random(count) * (rng.random(count) > rng.uniform(0, 1.3))
    weight *= (births + 0.1) ** -rng.uniform(-0.2, 0.8)
    deaths = births + rng.exponential(log_uniform(rng, 0.5, 30), count)
    n_guests = 1 if rng.random() < 0.55 else rng.integers(2, 8)
    n_meetings = int(min(count * log_uniform(rng, 4, 250), _MOST_MEETINGS) / n_guests) + 30
    times = np.sort(rng.random(n_meetings)) ** log_uniform(rng, 0.4, 1.3)
    host, loyalty = rng.choice(count, n_meetings, p=weight / weight.sum()), rng.random() ** 0.6
    guests = [_partners(rng, weight, group, host, loyalty) for _ in range(n_guests)]
    seats = np.column_stack([host, *guests])
    is_there = (births[seats] <= times[:, None]) & (times[:, None] < deaths[seats])
    is_there &= np.arange(n_guests + 1) < 2 + n_guests * rng.random((n_meetings, 1)) ** 2
    # Some meetings copy an earlier one, so that counts have a long tail.
    original, is_copy = np.arange(n_meetings), rng.random(n_meetings) < rng.uniform(-0.2, 0.9)
    back = rng.random(n_meetings) ** log_uniform(rng, 1, 8)
    original[is_copy] = (original * (1 - back))[is_copy]
    for _ in range(10):
        original = original[original]
    seats, is_there, (one, other) = (
        seats[original],
        is_there[original],
        np.triu_indices(n_guests + 1, 1),
    )
    meeting, pair = np.nonzero(is_there[:, one] & is_there[:, other])
    ends = np.column_stack([seats[meeting, one[pair]], seats[meeting, other[pair]]])
    is_pair = ends[:, 0] != ends[:, 1]
    return ends[is_pair], times[meeting[is_pair]]


def complexes(rng, count):
    """Proteins in complexes of much the same age, the old ones denser (Kim and Marcotte 2008).

    An interaction is as old as its younger protein. A screen finds the partners of some baits.
    """
    n_groups = int(count / log_uniform(rng, 4, 25)) + 2
    group = _groups(rng, count, n_groups)
    size = np.bincount(group, minlength=n_groups)
    founded = rng.normal(size=n_groups) - rng.uniform(0, 0.8) * np.log1p(size)
    births = founded[group] + rng.normal(0, rng.uniform(0.5, 2), count)
    age = (births.mean() - births) / births.std()
    weight = np.exp(rng.normal(0, rng.uniform(0.4, 1.2), count) + rng.uniform(0, 0.4) * age)
    as_bait = weight * np.where(rng.random(count) < rng.uniform(0.2, 1.3), 1, 0.02)
    as_bait *= size[group] ** rng.uniform(0, 1)
    bait = rng.choice(count, int(count * log_uniform(rng, 1, 7)), p=as_bait / as_bait.sum())
    ends = np.column_stack([bait, _partners(rng, weight, group, bait, rng.uniform(0.3, 0.97))])
    ends = np.unique(np.sort(ends[ends[:, 0] != ends[:, 1]]), axis=0)
    return ends, births[ends].max(axis=1)
