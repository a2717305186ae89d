"""Training examples: snapshots of simulated and real histories."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import records
import simulators
import standing
import trees
from corpus import Events
from simulators import log_uniform

from graphage.dating.pretrained.features import Description, describe
from graphage.structure.graph import NO_ROOTS, Graph

# Each simulator, its share of the examples, and the chance that its direction is reversed
# (None if it has no direction).
KINDS = {
    simulators.messages: (25, 0.3),
    simulators.closed_group: (8, 0.5),
    standing.steady_rates: (14, 0.5),
    simulators.teams: (13, None),
    simulators.two_mode: (5, 0.5),
    simulators.audiences: (9, 0.5),
    simulators.dependencies: (4, 0.25),
    simulators.citations: (9, 0.25),
    simulators.duplication: (2, None),
    standing.complexes: (5, None),
    simulators.transit: (3, None),
    simulators.attachment: (6, None),
    simulators.never_grew: (5, None),
    trees.outbreak: (8, 0.4),
    trees.cascade: (5, 0.5),
    trees.phylogeny: (9, 0.3),
}
_MEETINGS = {
    simulators.messages,
    simulators.closed_group,
    simulators.teams,
    simulators.two_mode,
    simulators.audiences,
}
_TREES = {trees.outbreak, trees.cascade, trees.phylogeny}
_LEFT_CLEAN = {*_TREES, simulators.transit, simulators.attachment, simulators.never_grew}
_FLAWS = {  # and the chance of each
    records.greeters: 0.1,
    records.strays: 0.25,
    records.namesakes: 0.2,
    records.some_nodes: 0.2,
    records.some_rows: 0.2,
    records.backlog: 0.3,
}
_FEWEST_EDGES, _MOST_EDGES, _MOST_EVENTS = 12, 40_000, 100_000


class Snapshot(NamedTuple):
    """A graph, all that might be known of it, and the chance that each kind of evidence is."""

    graph: Graph
    times: np.ndarray
    counts: np.ndarray | None
    directed: bool
    shown: dict

    def showing(self, *evidence):
        return self._replace(
            graph=self.graph if "root" in evidence else replace(self.graph, roots=NO_ROOTS),
            counts=self.counts if "counts" in evidence else None,
            directed="direction" in evidence,
        )

    def with_some_evidence(self, rng):
        """Less than a graph network trains on, since most users have only the shape."""
        return self.showing(*(name for name, p in self.shown.items() if rng.random() < p**1.5))


class Example(NamedTuple):
    """A description, the true shares, and the chance that a step sees each of its blocks."""

    description: Description
    share: np.ndarray
    tie_variance: np.ndarray
    shown: dict

    @property
    def cost(self):
        """Roughly, the time of one step on it."""
        return 300 + len(self.description.basis) + len(self.description.neighbour) / 20

    def with_some_evidence(self, rng):
        blocks = self.description.blocks.items()
        blocks = {name: block for name, block in blocks if rng.random() < self.shown[name]}
        return self.description._replace(blocks=blocks)


def true_shares(times):
    """The middle of each edge's range of tied ranks, as a share, and the width of that range."""
    _, level, count = np.unique(times, return_inverse=True, return_counts=True)
    return ((count.cumsum() - count / 2) / len(times))[level], count[level] / len(times)


def snapshot(events, reversal, rng):
    """Put rows in one of the forms in which people hold them; None if they are too few."""
    has_direction = reversal is not None
    form = rng.choice(["pairs", "ordered pairs", "rows"], p=[0.8, 0.1, 0.1])
    if form == "rows":
        events = events.take(slice(_MOST_EDGES // 2))
    else:
        events = events.without_loops() if rng.random() < 0.9 else events
        events = events.first_contacts(has_direction and form == "ordered pairs")
        events = events.take(slice(_MOST_EDGES))
    if len(events.ends) and rng.random() < 0.7:
        events = events.largest_component()
    if len(events.ends) < _FEWEST_EDGES or np.ptp(events.times) == 0:
        return None
    events = events.disguised(rng, has_direction)
    ends = events.ends[:, ::-1] if has_direction and rng.random() < reversal else events.ends
    if not has_direction or rng.random() < 0.04:  # a direction that means nothing
        ends = np.sort(ends) if rng.random() < 0.8 else rng.permuted(ends, axis=1)
    graph = Graph.of(ends, np.array([events.oldest_node(rng)]))
    if graph.n_components > 1 and rng.random() < 0.5:
        order = np.argsort(events.times, kind="stable")
        firsts = order[np.unique(graph.component[ends[order, 0]], return_index=True)[1]]
        graph = Graph.of(ends, events.ends[firsts, 0])
    elif has_direction and graph.is_tree and rng.random() < 0.5:
        graph = Graph.of(ends, np.setdiff1d(*events.ends.T)[:1])
    shown = {
        "shape": 1,
        "root": 0.45,
        "direction": (0.8 if form == "ordered pairs" else 0.3) if has_direction else 0.1,
        "counts": 0.5,
    }
    return Snapshot(graph, events.times, events.counts, True, shown)


def whole(events, directed, rng):
    """A real network as it is scored, with the kinds of evidence that it has."""
    events = events.first_contacts().largest_component().disguised(rng, directed)
    graph = Graph.of(events.ends, np.array([events.oldest_node(rng)]))
    shown = {"shape": 1, "root": 1, "direction": directed, "counts": events.counts.mean() > 1.15}
    return Snapshot(graph, events.times, events.counts, directed, shown)


def described(snapshot, rng):
    """A snapshot as the graph networks see it."""
    description = describe(snapshot.graph, directed=True, weights=snapshot.counts, rng=rng)
    shown = snapshot.shown | ({"counts": 1} if description.has_repeats else {})
    share, width = true_shares(snapshot.times)
    return Example(description, share.astype("f"), (width**2 / 12).astype("f"), shown)


def simulated(kind, count, rng):
    """Yield one simulator's share of ``count`` snapshots."""
    share, reversal = KINDS[kind]
    for _ in range(-(-count * share // sum(each for each, _ in KINDS.values()))):
        found = None
        while found is None:
            found = snapshot(_history(kind, rng), reversal, rng)
        yield found


def _history(kind, rng):
    small, large = [(20, 120), (120, 1200), (1200, 7000)][rng.choice(3, p=[0.12, 0.8, 0.08])]
    ends, times = kind(rng, int(log_uniform(rng, small, large)))
    if kind in _MEETINGS and len(ends) and rng.random() < 0.6:
        ends, times = simulators.with_repeats(rng, ends, times)
    events = Events(ends, times).take(np.argsort(times, kind="stable"))
    if kind in _MEETINGS and rng.random() < 0.4:  # watched from a late start
        events = events.take(slice(int(len(times) * rng.uniform(0, 0.7)), None))
    for flaw, chance in () if kind in _LEFT_CLEAN else _FLAWS.items():
        if len(events.ends) > _FEWEST_EDGES and rng.random() < chance:
            events = flaw(events, rng)
    return events


def pieces(events, directed, count, rng):
    """Yield snapshots of a real network: earlier, later, thinner or more local views of it."""
    events = events.take(slice(_MOST_EVENTS))
    n_nodes = events.ends.max() + 1
    for _ in range(count):
        stop = len(events.ends) * min(rng.uniform(0.25, 1.4), 1)
        piece = events.take(slice(int(stop * max(rng.uniform(-1.5, 0.6), 0)), int(stop)))
        room = log_uniform(rng, 400, 2500) if rng.random() < 0.85 else log_uniform(rng, 2500, 9000)
        way = rng.choice(["earlier", "thinner", "nearby"], p=[0.45, 0.3, 0.25])
        if way == "nearby":
            piece = _around_a_node(piece, room, rng)
        elif way == "thinner" and len(piece.ends) > 1.5 * n_nodes:
            kept = np.clip(1.5 * room / n_nodes, 0.3, rng.uniform(0.6, 1))
            piece = piece.take((rng.random(n_nodes) < kept)[piece.ends].all(axis=1))
        piece = piece.take(slice(int(25 * room)))
        arrivals = np.sort(np.unique(piece.ends.ravel(), return_index=True)[1]) // 2
        if len(arrivals) > room:
            piece = piece.take(slice(arrivals[int(room)]))
        if found := snapshot(piece, 0.3 if directed else None, rng):
            yield found


def _around_a_node(events, count, rng):
    """The rows among the nodes that are nearest to a random one, along links of random lengths."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import dijkstra

    pairs, size = events.first_contacts().ends, events.ends.max() + 1
    lengths = coo_array((rng.exponential(size=len(pairs)), pairs.T), (size, size))
    distance = dijkstra(lengths, directed=False, indices=rng.choice(pairs.ravel()))
    is_near = distance.argsort().argsort() < count
    return events.take(is_near[events.ends].all(axis=1))
