"""The statistics of a graph's shape that matter for dating, each in linear time."""

import math
from typing import Literal, NamedTuple

import numba
import numpy as np

from graphage import parallel
from graphage.arrays import Floats, Ints
from graphage.memory import AHEAD, prefetch
from graphage.structure.graph import Graph
from graphage.structure.onion import onion_layers

_PROBES = 4  # neighbours tried per edge in search of triangles, which keeps hubs linear
_AT_ONCE = 65_536  # nodes
_SCRAMBLE = 2_654_435_761  # its multiples are spread evenly below 2 ** 32
_OWNER, _NEIGHBOUR, _COPIES = range(3)


class Statistic(NamedTuple):
    """A name for users, and whether the value is a share of nodes or edges, a size, or a mean."""

    name: str
    kind: Literal["nodes", "edges", "size", "mean size", "mean"]


STATISTICS = (
    Statistic("concentration of edges on well-connected nodes", "mean"),
    Statistic("share of nodes with one edge", "nodes"),
    Statistic("share of nodes with two edges", "nodes"),
    Statistic("share of nodes with three edges", "nodes"),
    Statistic("share of nodes with four to seven edges", "nodes"),
    Statistic("largest degree", "size"),
    Statistic("correlation between the degrees of neighbours", "mean"),
    Statistic("depth, in onion layers", "size"),
    Statistic("typical onion layer of a node", "mean size"),
    Statistic("share of neighbours in common (triangles)", "edges"),
    Statistic("share of edges that repeat another", "edges"),
    Statistic("share of edges that are loops", "edges"),
    Statistic("preference of edges for particular pairs", "mean size"),
)
CONCENTRATION = 0
"""The place of the statistic that carries nearly all that a graph says about gamma."""
PAIRING = 12
"""The place of the information that an edge's end holds about its other end, over all edges.

Among a few nodes with many edges, it is all that tells growth from edges that fell at random.
"""
KINDS = np.array([statistic.kind for statistic in STATISTICS])
SHARES = np.flatnonzero((KINDS == "nodes") | (KINDS == "edges"))
_SIZES = np.flatnonzero((KINDS == "size") | (KINDS == "mean size"))


def shape_statistics(graph: Graph, rng: np.random.Generator) -> Floats:
    """Measure each of ``STATISTICS``. Triangles are sampled at nodes of high degree.

    >>> star = Graph.of(np.array([[0, 1], [0, 2], [0, 3]]))
    >>> shape_statistics(star, np.random.default_rng(0))[1:8].round(2).tolist()
    [0.75, 0.0, 0.25, 0.0, 3.0, -0.97, 2.0]
    """
    offset, neighbour, _ = graph.adjacency
    degree, layer, n_edges = graph.degree, onion_layers(graph), graph.n_edges
    census, layers = np.bincount(degree, minlength=8), np.bincount(layer)
    log_of = np.log(np.maximum(np.arange(max(len(census), len(layers))), 1))
    has_cycles, salt = graph.n_closures > 0, int(rng.integers(2**32))

    def sums(part: slice) -> tuple[float, ...]:
        largest = int(degree[part].max()) if has_cycles else 0
        table = np.full((max(4 << largest.bit_length(), 1024), 3), -1, np.int32)
        lesser = np.empty(largest, np.int32)
        return _sum_over_ends(offset, neighbour, part.start, part.stop, log_of, table, lesser, salt)

    totals = np.sum(parallel.over_slices(sums, graph.n_nodes, _AT_ONCE), axis=0)
    products, shared, repeats, loop_ends, log_multiplicity = totals / (2 * n_edges)
    log_degree = log_of[: len(census)]
    weighted = census * np.arange(len(census)) * log_degree / (2 * n_edges)
    mean = weighted.sum()
    # The 0.01 keeps the correlation steady when nearly all degrees are equal.
    variance = (weighted * log_degree).sum() - mean**2 + 0.01
    return np.array(
        [
            mean,
            *census[1:4] / graph.n_nodes,
            census[4:8].sum() / graph.n_nodes,
            degree.max(),
            (products - mean**2) / variance,
            len(layers) - 1,
            math.exp((layers * log_of[: len(layers)]).sum() / graph.n_nodes),
            2 * shared,
            repeats,
            loop_ends,
            1 + n_edges * max(log_multiplicity + math.log(2 * n_edges) - 2 * mean, 0),
        ]
    )


def steady(values: Floats) -> Floats:
    """Move to scales on which the spread depends little on the level."""
    steadied = values.copy()
    steadied[..., SHARES] = np.arcsin(np.sqrt(values[..., SHARES]))
    steadied[..., _SIZES] = np.log(values[..., _SIZES])
    return steadied


def natural(steadied: Floats) -> Floats:
    """Undo ``steady``."""
    values = steadied.copy()
    values[..., SHARES] = np.sin(np.clip(steadied[..., SHARES], 0, np.pi / 2)) ** 2
    values[..., _SIZES] = np.exp(steadied[..., _SIZES])
    return values


@numba.njit(cache=True, nogil=True, forceinline=True)
def _slot(table: Ints, node: int, other: int) -> int:
    """Where a hash table holds this neighbour of ``node``, or has room for it."""
    slot = (other * _SCRAMBLE >> 16) & (len(table) - 1)
    while (table[slot, _OWNER] == node) & (table[slot, _NEIGHBOUR] != other):
        slot = (slot + 1) & (len(table) - 1)
    return slot


@numba.njit(cache=True, nogil=True)
def _sum_over_ends(
    offset: Ints,
    neighbour: Ints,
    first: int,
    stop: int,
    log_of: Floats,
    table: Ints,
    lesser: Ints,
    salt: int,
) -> tuple[float, float, float, float, float]:
    """Sum over a run of nodes. ``lesser`` is empty for a forest, which has only the first sum."""
    products, shared, repeats, loop_ends, log_multiplicity = 0.0, 0.0, 0.0, 0.0, 0.0
    for node in range(first, stop):
        degree, n_lesser = offset[node + 1] - offset[node], 0
        if degree == 1:
            continue
        for end in range(offset[node], offset[node + 1]):
            prefetch(offset, neighbour[min(end + 2 * AHEAD, len(neighbour) - 1)])
            other = neighbour[end]
            size = offset[other + 1] - offset[other]
            products += log_of[degree] * log_of[size]
            if not len(lesser):
                continue
            prefetch(neighbour, offset[neighbour[min(end + AHEAD, len(neighbour) - 1)]])
            lesser[n_lesser] = end
            n_lesser += (size > 1) & (size <= degree) & (other != node)
            loop_ends += other == node
            slot, copies = _slot(table, node, other), 1
            if table[slot, _OWNER] == node:
                copies += table[slot, _COPIES]
                repeats += other != node
                log_multiplicity += copies * log_of[copies] - (copies - 1) * log_of[copies - 1]
            table[slot, _OWNER], table[slot, _NEIGHBOUR], table[slot, _COPIES] = node, other, copies
        for index in range(n_lesser):
            other = neighbour[lesser[index]]
            size, hits = offset[other + 1] - offset[other], 0
            start = ((lesser[index] * _SCRAMBLE + salt) & (2**32 - 1)) * size >> 32
            for probe in range(_PROBES):
                place = start + min(probe, size - 1)
                third = neighbour[offset[other] + place - size * (place >= size)]
                is_beside = table[_slot(table, node, third), _OWNER] == node
                hits += is_beside & (probe < size) & (third != node) & (third != other)
            # An edge between equal degrees is met from both ends.
            shared += hits / min(size, _PROBES) * (0.5 if size == degree else 1.0)
    return products, shared, repeats, loop_ends, log_multiplicity
