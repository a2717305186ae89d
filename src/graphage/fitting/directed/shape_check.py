"""Could the directed model have grown this graph? The test that ``date`` makes before using it.

It is built as the attachment model's is: small simulations give each statistic's spread, and those
of the graph's own size its centre. So it lets pass what is too slight to affect dating.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from graphage import parallel
from graphage.arrays import Flags, Floats, Ints
from graphage.components import components
from graphage.fitting.checks.attachment import ModelCheck, largest_gap_test
from graphage.fitting.checks.goodness import Comparison
from graphage.fitting.checks.timing_statistics import (
    TIMING_STATISTICS,
    in_time_order,
    shares_of_history,
    timing_statistics,
)
from graphage.fitting.directed.check import count_pairs_and_triangles
from graphage.models.directed import DirectedAttachment
from graphage.structure.graph import Graph

_SPREAD_EDGES, _SPREAD_NODES = 10_000, 200
_EDGE_BUDGET = 300_000
_FEWEST_SIMULATIONS, _MOST_SIMULATIONS, _BATCH = 16, 96, 8
_PLAINLY_WRONG = 2e-4  # a p-value at which the first batch of simulations settles it
_LEAST_SPREAD = 0.002
_MOST_CORRELATED = 100_000  # edges

_COUNTS = ("loops", "repeated edges", "pairs linked both ways", "triangles")
_FACTOR, _SLACK = 4.0, 10  # by which the model's own counts may differ from a shuffle's

# These are compared by their square roots, whose spread depends little on the level.
_PER_NODE = (
    "share of nodes that receive no edge",
    "share of nodes that send no edge",
    "share of nodes that receive one edge",
    "share of nodes that send one edge",
    "share of nodes with one edge",
    "share of nodes with two edges",
    "components per node",
)
_PER_EDGE = tuple(f"{name} per edge" for name in _COUNTS)
_MEANS = (
    "log in-degree of a typical target",
    "log out-degree of a typical target",
    "log in-degree of a typical source",
    "log out-degree of a typical source",
    "correlation of a target's in-degree and out-degree",
    "correlation of a source's in-degree and out-degree",
    "correlation of a source's in-degree with its target's",
    "correlation of a source's out-degree with its target's",
    "correlation of a source's in-degree with its target's out-degree",
    "correlation of a source's out-degree with its target's in-degree",
)
_NAMES = (*_PER_NODE, *_PER_EDGE, *_MEANS, *TIMING_STATISTICS)
_N_ROOTED = len(_PER_NODE) + len(_PER_EDGE)


@dataclass(frozen=True, eq=False, repr=False)
class DirectedCheck(ModelCheck):
    """The verdict on the directed model, with false alarms in about 1% of its graphs."""

    def summary(self) -> str:
        """Give the verdict, and the statistics that disagree most."""
        return super().summary().replace("The attachment model", "The directed model", 1)


def has_unlikely_pairs(graph: Graph, rng: np.random.Generator) -> bool:
    """Whether the ends of edges are plainly not picked apart, as in most real networks.

    The graph is compared with itself with its targets shuffled, which needs no fit.
    """
    inner = graph.edges[np.minimum(*graph.degree[graph.edges].T) > 1]
    shuffled = np.column_stack([inner[:, 0], rng.permutation(inner[:, 1])])
    own, by_chance = (_counts(edges, graph.degree) for edges in (inner, shuffled))
    # Loops can be births, and early nodes close triangles that their degrees do not explain.
    too_many = (own > _FACTOR * (by_chance + _SLACK))[1:3]
    return bool(too_many.any() or (by_chance > _FACTOR * (own + _SLACK)).any())


def check_shape(
    graph: Graph,
    model: DirectedAttachment,
    rng: np.random.Generator,
    times: Floats | None = None,
    start: Flags | None = None,
) -> DirectedCheck:
    """Test whether ``model`` could have grown the graph; with ``times``, in their order.

    Growth began from the edges that ``start`` flags, if any.
    """
    edges, shares, n_edges = graph.edges, None, graph.n_edges
    if times is not None:
        edges, tie_ends = in_time_order(edges, times, start)
        shares = shares_of_history(tie_ends)
    size = min(max(_SPREAD_EDGES, _SPREAD_NODES * n_edges // graph.n_nodes), n_edges)
    seed = None
    if start is not None:
        seed, size = Graph.of(graph.edges[start]).edges, n_edges
    count = int(np.clip(_EDGE_BUDGET // size, _FEWEST_SIMULATIONS, _MOST_SIMULATIONS))
    n_full = 0 if size == n_edges else int(np.clip(_EDGE_BUDGET // (2 * n_edges), 1, 8))

    def measure(subjects: list[Ints | int]) -> Floats:
        tasks = zip(subjects, rng.spawn(len(subjects)), strict=True)
        task = partial(_measure, model, seed, shares)
        return np.array(parallel.on_threads(task, tasks, quick=n_edges < 3000))

    first = measure([edges, *[n_edges] * n_full, *[size] * _BATCH])
    observed, full, null = np.split(first, [1, 1 + n_full])
    floor = np.full(first.shape[1], _LEAST_SPREAD)
    floor[: len(_PER_NODE)] += 0.3 * (graph.n_nodes * size / n_edges) ** -0.5
    floor[len(_PER_NODE) : _N_ROOTED] += 0.3 * size**-0.5

    def verdict(null: Floats) -> DirectedCheck:
        if n_full:
            null = null + full.mean(axis=0) - null.mean(axis=0)
        p_value, each = largest_gap_test(observed[0], null, floor, 1 / (n_full or len(null)))
        values = np.vstack([observed, null])
        values[:, :_N_ROOTED] = values[:, :_N_ROOTED].clip(0) ** 2
        comparisons = (
            Comparison(name, float(column[0]), column[1:], float(chance))
            for name, column, chance in zip(_NAMES, values.T, each, strict=False)
        )
        return DirectedCheck(p_value, tuple(comparisons))

    if (early := verdict(null)).p_value < _PLAINLY_WRONG:
        return early
    return verdict(np.vstack([null, measure([size] * (count - _BATCH))]))


def _counts(edges: Ints, degree: Ints) -> Ints:
    """Each of ``_COUNTS``."""
    n_pairs, n_mutual, n_triangles = count_pairs_and_triangles(edges, degree)
    n_loops = np.count_nonzero(edges[:, 0] == edges[:, 1])
    return np.array([n_loops, len(edges) - n_loops - n_pairs - n_mutual, n_mutual, n_triangles])


def _measure(
    model: DirectedAttachment,
    seed: Ints | None,
    shares: Floats | None,
    task: tuple[Ints | int, np.random.Generator],
) -> Floats:
    """The statistics of the task's edges, or of that many grown by the model."""
    subject, rng = task
    edges = model.grow(subject, rng, seed).astype(np.int32) if isinstance(subject, int) else subject
    n_nodes = int(edges.max()) + 1
    sent, received = (np.bincount(end, minlength=n_nodes) for end in edges.T)
    degree = sent + received
    nodes = [received == 0, sent == 0, received == 1, sent == 1, degree == 1, degree == 2]
    per_node = np.r_[[np.count_nonzero(each) for each in nodes], components(edges, n_nodes)[1]]
    rates = np.r_[per_node / n_nodes, _counts(edges, degree) / len(edges)]

    some = edges
    if len(edges) > _MOST_CORRELATED:
        some = edges.take(rng.integers(len(edges), size=_MOST_CORRELATED), axis=0)
    logs = np.log1p([side.take(end) for end in some.T[::-1] for side in (received, sent)])
    # The 0.01 keeps a correlation steady when nearly all degrees are equal.
    covariance = np.cov(logs, bias=True) + 0.01 * np.eye(4)
    spread = np.sqrt(np.diag(covariance))
    correlations = (covariance / np.outer(spread, spread))[[0, 2, 0, 1, 1, 0], [1, 3, 2, 3, 2, 3]]
    timing = np.zeros(0) if shares is None else timing_statistics(edges, shares)
    return np.r_[np.sqrt(rates), logs.mean(axis=1), correlations, timing]
