"""Is the attachment model plainly wrong? Most real networks show it in a few simulations.

Those span every gamma that the degrees allow, so no closer estimate is needed, and the graph must
lie far outside all of them. A graph that does not is left to the full check.
"""

from functools import partial

import numpy as np

from graphage import parallel
from graphage.arrays import Floats
from graphage.fitting.attachment.degree_likelihood import gamma_from_degrees
from graphage.fitting.attachment.order_likelihood import GAMMA_BOUND
from graphage.fitting.checks.attachment import ModelCheck
from graphage.fitting.checks.goodness import Comparison
from graphage.fitting.checks.shape_statistics import (
    KINDS,
    PAIRING,
    STATISTICS,
    shape_statistics,
    steady,
)
from graphage.fitting.checks.twins import grow_alike, shares_of_steps
from graphage.structure.graph import Graph

_FEWEST_NODES = 50
_LARGEST = 200_000  # edges; beyond, the full check costs little more unless gamma is above 1
_EDGE_BUDGET, _MOST_SIMULATIONS = 30_000, 10
_MOST_NODES, _MOST_EDGES = 3000, 5000  # the margins narrow no further
_MARGIN_OF_SIZES = 0.35
_PLAIN = 3.5  # margins; the model's own graphs stay within 2.5


def plain_misfit(graph: Graph, rng: np.random.Generator) -> ModelCheck | None:
    """Return the model's rejection if no gamma comes near the graph, and else None.

    >>> binary_tree = Graph.of(np.array([[node // 2, node] for node in range(2, 900)]))
    >>> plain_misfit(binary_tree, np.random.default_rng(0)).model_fits
    False
    """
    gammas = _gammas_allowed(graph)
    if graph.n_nodes < _FEWEST_NODES or (graph.n_edges > _LARGEST and gammas[-1] <= 1.05):
        return None
    shares = shares_of_steps(graph, float(np.median(gammas)), rng)
    measure = partial(_measure, graph, shares)
    tasks = zip([None, *gammas], rng.spawn(1 + len(gammas)), strict=True)
    values = np.array(parallel.on_threads(measure, tasks, quick=graph.n_edges < 3000))
    observed, simulated = steady(values[0]), steady(values[1:])
    middle = (simulated.max(axis=0) + simulated.min(axis=0)) / 2
    gap = (np.abs(observed - middle) - np.ptp(simulated, axis=0)) / _margins(graph)
    if gap.max() < _PLAIN:
        return None
    from scipy.special import ndtr

    each = np.minimum(2 * ndtr(-gap), 1).tolist()
    comparisons = (
        Comparison(statistic.name, float(column[0]), column[1:], chance)
        for statistic, column, chance in zip(STATISTICS, values.T, each, strict=True)
    )
    return ModelCheck(min(each), tuple(comparisons))


def _gammas_allowed(graph: Graph) -> Floats:
    """Above 1 the degrees overstate gamma, and in a dense graph they understate a steep fall."""
    estimate, information = gamma_from_degrees(graph.degree)
    reach = 2 * information**-0.5
    low, high = min(estimate, 1) * (2.5 if estimate < -2.5 else 1) - reach, estimate + reach
    fewest = 2 if high - low < 0.25 else 4
    count = int(np.clip(_EDGE_BUDGET // graph.n_edges, fewest, _MOST_SIMULATIONS))
    return np.linspace(max(low, -GAMMA_BOUND), min(high, GAMMA_BOUND), count)


def _measure(
    graph: Graph, shares: tuple[float, float], task: tuple[float | None, np.random.Generator]
) -> Floats:
    """The statistics of a twin grown with the task's gamma or, with none, of the graph itself."""
    gamma, rng = task
    if gamma is not None:
        graph = Graph.of(grow_alike(shares, gamma, graph.n_edges, rng))
    return shape_statistics(graph, rng)


def _margins(graph: Graph) -> Floats:
    """A generous standard deviation of each statistic."""
    margins = np.full(len(STATISTICS), min(graph.n_nodes, _MOST_NODES) ** -0.5)
    margins[KINDS == "edges"] = min(graph.n_edges, 4 * graph.n_nodes, _MOST_EDGES) ** -0.5
    # Luck decides whether a giant hub has a rival, and with that much of the graph's shape.
    margins[KINDS != "nodes"] += (graph.degree.max() / (2 * graph.n_edges)) / 3
    margins[np.char.endswith(KINDS, "size")] = _MARGIN_OF_SIZES
    margins[PAIRING] = np.inf
    return margins
