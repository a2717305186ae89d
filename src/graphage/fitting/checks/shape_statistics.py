"""The statistics of a graph's shape that matter for dating, each in linear time."""

from typing import Literal, NamedTuple

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.structure.graph import Graph
from graphage.structure.onion import onion_layers

_PROBES = 4  # neighbours tried per edge in search of triangles, which keeps hubs linear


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
    return _measure(offset, neighbour, graph.degree, onion_layers(graph), graph.n_closures > 0, rng)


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


@numba.njit(cache=True, nogil=True)
def _measure(
    offset: Ints,
    neighbour: Ints,
    degree: Ints,
    layer: Ints,
    has_cycles: bool,
    rng: np.random.Generator,
) -> Floats:
    n_nodes, n_edges = len(degree), len(neighbour) // 2
    largest, depth = 0, 0
    for node in range(n_nodes):
        largest, depth = max(largest, degree[node]), max(depth, layer[node])
    log_of = np.zeros(max(largest, depth) + 1, np.float32)
    for value in range(1, len(log_of)):
        log_of[value] = np.log(value)
    with_degree = np.zeros(9)
    log_layer, log_degree, squares, products = 0.0, 0.0, 0.0, 0.0
    shared, repeats, loop_ends, log_multiplicity = 0.0, 0, 0, 0.0
    multiplicity = np.zeros(n_nodes if has_cycles else 0, np.int32)
    seen_from = np.full(n_nodes if has_cycles else 0, -1, np.int32)
    for node in range(n_nodes):
        own = np.float64(log_of[degree[node]])
        with_degree[min(degree[node], 8)] += 1
        log_layer += log_of[layer[node]]
        log_degree += degree[node] * own
        squares += degree[node] * own * own
        if degree[node] == 1:
            continue
        for end in range(offset[node], offset[node + 1]):
            products += own * log_of[degree[neighbour[end]]]
        if not has_cycles:
            continue
        for end in range(offset[node], offset[node + 1]):
            other = neighbour[end]
            is_repeat = seen_from[other] == node
            loop_ends += other == node
            repeats += is_repeat & (other != node)
            multiplicity[other] = multiplicity[other] * is_repeat + 1
            seen_from[other] = node
        for end in range(offset[node], offset[node + 1]):
            other = neighbour[end]
            log_multiplicity += log_of[multiplicity[other]]
            size = degree[other]
            if size == 1 or size > degree[node] or other == node:
                continue
            n_probes = min(size, _PROBES)
            place = int(rng.random() * size) if size > _PROBES else 0
            hits = 0
            for _ in range(n_probes):
                third = neighbour[offset[other] + place]
                hits += (seen_from[third] == node) & (third != node) & (third != other)
                place = place + 1 if place + 1 < size else 0
            # An edge between equal degrees is met from both ends.
            shared += hits / n_probes * (0.5 if size == degree[node] else 1.0)
    mean = log_degree / (2 * n_edges)
    # The 0.01 keeps the correlation steady when nearly all degrees are equal.
    variance = squares / (2 * n_edges) - mean * mean + 0.01
    values = np.empty(13)
    values[0] = mean
    for small in range(1, 4):
        values[small] = with_degree[small] / n_nodes
    values[4] = (with_degree[4] + with_degree[5] + with_degree[6] + with_degree[7]) / n_nodes
    values[5] = largest
    values[6] = (products / (2 * n_edges) - mean * mean) / variance
    values[7] = depth
    values[8] = np.exp(log_layer / n_nodes)
    values[9] = shared / n_edges
    values[10] = repeats / (2 * n_edges)
    values[11] = loop_ends / (2 * n_edges)
    information = log_multiplicity / 2 + n_edges * (np.log(2 * n_edges) - 2 * mean)
    values[12] = 1 + max(information, 0.0)
    return values
