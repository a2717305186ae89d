"""The statistics of a graph's shape that matter for dating, each in linear time."""

import math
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
    degree, layer, n_edges = graph.degree, onion_layers(graph), graph.n_edges
    census, layers = np.bincount(degree, minlength=8), np.bincount(layer)
    log_of = np.log(np.maximum(np.arange(max(len(census), len(layers))), 1))
    seen_from, multiplicity = np.zeros((2, graph.n_nodes if graph.n_closures else 0), np.int32)
    products, shared, repeats, loop_ends, log_multiplicity = (
        total / (2 * n_edges)
        for total in _sum_over_ends(offset, neighbour, degree, log_of, seen_from, multiplicity, rng)
    )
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


@numba.njit(cache=True, nogil=True)
def _sum_over_ends(
    offset: Ints,
    neighbour: Ints,
    degree: Ints,
    log_of: Floats,
    seen_from: Ints,
    multiplicity: Ints,
    rng: np.random.Generator,
) -> tuple[float, float, float, float, float]:
    """The two scratch arrays are empty for a forest, which has only the first sum."""
    products, shared, repeats, loop_ends, log_multiplicity = 0.0, 0.0, 0.0, 0.0, 0.0
    for node in range(len(degree)):
        own, mark = log_of[degree[node]], node + 1
        if degree[node] == 1:
            continue
        for end in range(offset[node], offset[node + 1]):
            products += own * log_of[degree[neighbour[end]]]
        if not len(seen_from):
            continue
        for end in range(offset[node], offset[node + 1]):
            other = neighbour[end]
            is_repeat = seen_from[other] == mark
            loop_ends += other == node
            repeats += is_repeat & (other != node)
            multiplicity[other] = multiplicity[other] * is_repeat + 1
            seen_from[other] = mark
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
                hits += (seen_from[third] == mark) & (third != node) & (third != other)
                place = place + 1 if place + 1 < size else 0
            # An edge between equal degrees is met from both ends.
            shared += hits / n_probes * (0.5 if size == degree[node] else 1.0)
    return products, shared, repeats, loop_ends, log_multiplicity
