"""What keeping records does to a history. Each function takes events in order of time.

Without these flaws a graph network learns to know each simulator by details that no real network
shares.
"""

import numpy as np
from corpus import Events
from simulators import drift, log_uniform


def _joined(events, ends, times):
    both = Events(np.r_[events.ends, ends], np.r_[events.times, times])
    return both.take(np.argsort(both.times, kind="stable"))


def _births(events):
    """The nodes, and the row at which each first appears."""
    nodes, place = np.unique(events.ends.ravel(), return_index=True)
    return nodes, place // 2


def some_rows(events, rng):
    """A collection that misses rows, perhaps more of them in some eras."""
    row = np.arange(len(events.ends))
    return events.take(rng.random(len(row)) < rng.uniform(0.3, 0.9) * drift(rng, row, 1))


def some_nodes(events, rng):
    """A collection that leaves out nodes, at random or because they were seldom active."""
    degree = np.bincount(events.ends.ravel())
    keen = rng.random(len(degree)) ** (degree + 0.1) ** -max(rng.uniform(-0.5, 1), 0)
    is_kept = keen >= np.quantile(keen[degree > 0], rng.uniform(0.1, 0.5))
    return events.take(is_kept[events.ends].all(axis=1))


def namesakes(events, rng):
    """Some nodes are mistaken for others."""
    name = np.arange(events.ends.max() + 1)
    is_mistaken = rng.random(len(name)) < log_uniform(rng, 0.01, 0.15)
    name[is_mistaken] = rng.permutation(name)[is_mistaken]
    return events._replace(ends=name[events.ends])


def strays(events, rng):
    """Further rows, each from a node that is active to any that was ever seen."""
    nodes, born = _births(events)
    rows = rng.integers(len(events.ends), size=int(len(nodes) * log_uniform(rng, 0.02, 0.6)))
    other = rng.integers(len(nodes), size=len(rows))
    ends = np.column_stack([events.ends[rows, 0], nodes[other]])
    return _joined(events, ends, events.times[np.maximum(rows, born[other])])


def greeters(events, rng):
    """A few hubs, such as bots or moderators, each of which meets the newcomers of its own era."""
    nodes, born = _births(events)
    place = born.argsort().argsort() / len(nodes)
    for hub in events.ends.max() + 1 + np.arange(int(log_uniform(rng, 1, 12))):
        is_met = np.abs(place - rng.random()) < log_uniform(rng, 0.03, 1)
        is_met &= rng.random(len(nodes)) < log_uniform(rng, 0.05, 0.9)
        ends = np.column_stack([np.full(is_met.sum(), hub), nodes[is_met]])
        events = _joined(events, ends, events.times[born[is_met]])
    return events


def backlog(events, rng):
    """The record opens with all that came before, under one date."""
    first = np.quantile(events.times, log_uniform(rng, 0.003, 0.35))
    return events._replace(times=np.maximum(events.times, first))
