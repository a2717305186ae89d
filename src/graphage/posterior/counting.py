"""How many histories a graph has: exactly for a forest, and by annealing otherwise.

Give the edges independent uniform times, and call an edge a *start* if it is the first at both its
ends. The order is a history when each component has one start, so the count is T! times the chance
of that. Annealing finds the chance by multiplying in a penalty for each further start, slowly, from
1 to nearly 0. Runs in that direction err low and runs in the other err high, so together they
bracket the count even when they are too short to settle. The paper's snowball estimate (its
footnote 4) errs low as its weights degenerate, with nothing to show by how much.
"""

import math
from functools import partial
from typing import NamedTuple

import numba
import numpy as np

from graphage import parallel
from graphage.arrays import Flags, Floats, Ints
from graphage.posterior.starts import layered_times, loop_only, nearest_history
from graphage.structure.forest import Forest, as_forest
from graphage.structure.graph import Graph
from graphage.structure.onion import onion_layers

_UPDATES_PER_RUN = 4_000_000
_LAST_LOG_PENALTY = -35  # leaves a further start no real chance, even on a long thin graph


class HistoryCount(NamedTuple):
    """The natural logarithm of a number of histories, and its standard error (0 if exact)."""

    log: float
    standard_error: float


def may_be_first(graph: Graph) -> Flags:
    """Whether each edge can open its component: no loop if there is a choice, and at any root."""
    one, other = graph.edges.T
    at_root = graph.is_root[one] | graph.is_root[other] | ~graph.in_rooted_component[one]
    return at_root & ((one != other) | loop_only(graph)[one])


def log_count(graph: Graph, rng: np.random.Generator) -> HistoryCount:
    """Count the orders of the edges in which each component grows from one edge."""
    if (forest := as_forest(graph)) is not None:
        return HistoryCount(_count_forest(graph, forest), 0.0)
    n_runs = 8 if graph.n_edges < 20_000 else 2
    n_sweeps = int(np.clip(_UPDATES_PER_RUN // graph.n_edges, 30, 10_000))
    # Most sweeps go to low penalties, where the last few starts are slow to merge.
    log_penalty = 10 * np.log(np.linspace(1, math.exp(_LAST_LOG_PENALTY / 10), n_sweeps))
    runs = list(zip([True, False] * n_runs, rng.spawn(2 * n_runs), strict=True))
    anneal = partial(_anneal, graph, log_penalty)
    found = np.array(parallel.run_each(anneal, runs, description="Counting histories"))
    low, high = _log_mean_exp(found[::2]), -_log_mean_exp(-found[1::2])
    noise = (found[::2].var(ddof=1) + found[1::2].var(ddof=1)) / (4 * n_runs)
    error = math.sqrt(noise + (high - low) ** 2 / 16)
    return HistoryCount(max(math.lgamma(graph.n_edges + 1) + (low + high) / 2, 0.0), error)


def _count_forest(graph: Graph, forest: Forest) -> float:
    """The hook formula from each tree's top, summed over the roots that the tree may have."""
    tree, is_top = graph.component[forest.node], forest.parent < 0
    from_tops = math.lgamma(graph.n_edges + 1) - np.log(forest.size[~is_top]).sum()
    log_odds = _log_odds_against_top(forest.parent, forest.size, np.bincount(tree)[tree])
    peak = np.zeros(graph.n_components)
    np.maximum.at(peak, tree, log_odds)
    # Either end of the first edge could be called the root, hence the half.
    by_tree = peak + np.log(np.bincount(tree, np.exp(log_odds - peak[tree])) / 2)
    by_tree[graph.component[graph.roots]] = 0
    return max(float(from_tops + by_tree.sum()), 0.0)


def _log_mean_exp(values: Floats) -> float:
    return float(np.logaddexp.reduce(values)) - math.log(len(values))


def _anneal(graph: Graph, log_penalty: Floats, run: tuple[bool, np.random.Generator]) -> float:
    """Estimate the log of the chance that a random order is a history."""
    cooling, rng = run
    cost = np.where(may_be_first(graph), 1, 2).astype(np.int8)
    times = rng.random(graph.n_edges)
    if not cooling:
        order = nearest_history(graph, layered_times(graph, onion_layers(graph), rng))
        times[order] = np.sort(times)
        settling = np.full(len(log_penalty) // 2, log_penalty[-1])
        log_penalty = np.append(settling, log_penalty[::-1])
    chunks = np.array_split(log_penalty[:-1], max(len(log_penalty) * len(times) // 10**7, 1))
    costs = [_sweep(graph.edges, *graph.adjacency, cost, times, chunk, rng) for chunk in chunks]
    work = float((np.concatenate(costs) - graph.n_components) @ np.diff(log_penalty))
    return work if cooling else -work


@numba.njit(cache=True, nogil=True)
def _log_odds_against_top(parent: Ints, size: Ints, tree_size: Ints) -> Floats:
    log_odds = np.zeros(len(parent))
    for position in range(len(parent) - 1, -1, -1):
        if parent[position] >= 0:
            odds = size[position] / (tree_size[position] - size[position])
            log_odds[position] = log_odds[parent[position]] + math.log(odds)
    return log_odds


@numba.njit(cache=True, nogil=True, inline="always")
def _earliest(offset: Ints, incident: Ints, times: Floats, node: int, leaving_out: int) -> int:
    best = -1
    for end in range(offset[node], offset[node + 1]):
        edge = incident[end]
        if edge != leaving_out and (best < 0 or times[edge] < times[best]):
            best = edge
    return best


@numba.njit(cache=True, nogil=True)
def _sweep(
    edges: Ints,
    offset: Ints,
    neighbour: Ints,
    incident: Ints,
    cost: Ints,
    times: Floats,
    log_penalty: Floats,
    rng: np.random.Generator,
) -> Ints:
    """Redraw every edge's time once at each penalty, and return the cost of the starts after each.

    A start costs 1, or 2 if the edge may not be first, so only a history costs 1 a component.
    """
    first = np.empty(len(offset) - 1, np.int32)
    for node in range(len(first)):
        first[node] = _earliest(offset, incident, times, node, -1)
    total_cost = np.zeros(len(log_penalty), np.int64)
    for sweep in range(len(log_penalty)):
        penalty = np.exp(log_penalty[sweep] * np.arange(3))
        for edge in range(len(edges)):
            one, other = edges[edge, 0], edges[edge, 1]
            for node in (one, other):
                if first[node] == edge:
                    first[node] = _earliest(offset, incident, times, node, edge)
            # The rivals are the ends' first edges without this one. Each may be a start if passed.
            early_time = late_time = early_weight = late_weight = 1.0
            for side in range(1 if first[one] == first[other] else 2):
                rival = first[edges[edge, side]]
                if rival >= 0:
                    starts = first[edges[rival, 0]] == first[edges[rival, 1]]
                    late_time, late_weight = times[rival], penalty[cost[rival] * starts]
                    if late_time < early_time:
                        early_time, late_time = late_time, early_time
                        early_weight, late_weight = late_weight, early_weight
            before = early_time * penalty[cost[edge]]
            between = (late_time - early_time) * early_weight
            mass = rng.random() * (before + between + (1 - late_time) * early_weight * late_weight)
            if mass < before:
                times[edge] = mass / penalty[cost[edge]]
            elif mass < before + between:
                times[edge] = early_time + (mass - before) / early_weight
            else:
                times[edge] = late_time + (mass - before - between) / (early_weight * late_weight)
            for node in (one, other):
                if first[node] < 0 or times[edge] < times[first[node]]:
                    first[node] = edge
        for edge in range(len(edges)):
            if first[edges[edge, 0]] == edge == first[edges[edge, 1]]:
                total_cost[sweep] += cost[edge]
    return total_cost
