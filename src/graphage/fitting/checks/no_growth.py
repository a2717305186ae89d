"""A rival to attachment for dense multigraphs: edges that fell at random among nodes all present.

Growth leaves two signs. Early nodes have more edges, unless the kernel falls; and picks that crowd
on a few nodes at a time make more loops. The model's graphs lack both only if every node happened
to come early, which among three or four nodes is not rare.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphage.arrays import Ints
from graphage.fitting.checks.goodness import Comparison
from graphage.structure.graph import Graph

_NAME = "signs of growth (loops and uneven degrees)"
_FEWEST_EDGES_PER_NODE = 4  # in a sparser graph, the other statistics tell the two apart
_RULED_OUT = 0.001
_EDGE_BUDGET, _MOST_TWINS = 4_000_000, 999


class NoGrowth(NamedTuple):
    """The rival's ``chance`` at even odds, and how rarely the model's ``signs`` are as faint."""

    chance: float
    signs: Comparison


def weigh_no_growth(
    graph: Graph, grow: Callable[[int, np.random.Generator], Ints], rng: np.random.Generator
) -> NoGrowth | None:
    """Weigh the rival against the graphs that ``grow`` makes, unless this graph rules it out."""
    if graph.n_edges < _FEWEST_EDGES_PER_NODE * graph.n_nodes or graph.n_nodes < 3:
        return None
    if (own := _p_value_if_random(graph.edges)) < _RULED_OUT:
        return None
    count = int(np.clip(_EDGE_BUDGET // graph.n_edges, 2, _MOST_TWINS))
    twins = np.array([_p_value_if_random(grow(graph.n_edges, rng)) for _ in range(count)])
    # The rival's p-values are uniform, so the density of the twins' is the Bayes factor.
    low, high = own / 2, min(2 * own, 1.0)
    odds_of_model = np.mean((low <= twins) & (twins <= high)) / (high - low)
    p_value = min(2 * (1 + np.count_nonzero(twins >= own)) / (1 + count), 1.0)
    signs = Comparison(_NAME, float(np.log(1 / own)), np.log(1 / twins), float(p_value))
    return NoGrowth(float(1 / (1 + odds_of_model)), signs)


def _p_value_if_random(edges: Ints) -> float:
    """The chance of so many loops and such uneven degrees, joined by Fisher's method."""
    from scipy.special import bdtrc, chdtrc

    degree, n_loops = np.bincount(edges.ravel()), np.count_nonzero(np.equal(*edges.T))
    by_loops = bdtrc(n_loops - 1, len(edges), 1 / len(degree))
    by_degrees = chdtrc(len(degree) - 1, len(degree) * degree.var() / degree.mean())
    return float(chdtrc(4, -2 * np.log(max(by_loops * by_degrees, 1e-300))))
