"""The kernel as the birth chain sees it: a straight line for each final degree.

A node spends an exponential age at each degree. Only rates that are affine in the degree let the
edges integrate out, so each final degree gets its own line, fitted to keep the mean ages of the
node and of its edges. Its intercept is how fast the node's weight falls with its age, and its slope
how fast with each later edge's. That is exact up to degree 2, and at gamma = 0 and 1.
"""

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.models.kernel import kernel_table
from graphage.posterior.steps import CLOSURE, NEW_SOURCE, NEW_TARGET, Steps
from graphage.structure.graph import Graph

_STIFFEST = 1e3  # a faster rate pins a child to its parent's age, and then neither can move
_N_AGES = 120
_LOW_DEGREES = 100
_RISE_FELT = 0.6  # the share of the pressure's rise that a node's last edges see, on simulations


def tilts(graph: Graph, gamma: float, start_degree: Ints) -> tuple[Floats, Floats]:
    """The intercept and slope by final degree, for the rate 1 + pressure * degree ** gamma.

    ``start_degree`` lists the degrees in the network that growth began from, if one is given.
    """
    # With many closures, lines through a steeper fall than this let all ages run off together.
    steepest = min(0.5 + 30 * graph.n_nodes / graph.n_edges, 0.9)
    gamma = max(gamma, -steepest * (graph.n_edges / max(graph.n_closures, 1)) ** 2)
    kernel = kernel_table(np.arange(graph.degree.max() + 1), gamma)
    gained = 1 - weight_at_start(graph, gamma, start_degree)
    if gamma > 1:
        oldest_age = -np.log(max(1 - gained, 0.1 / graph.n_edges))
        return _condensed_tilts(graph, gamma, kernel, oldest_age)
    n_picks = 2 * graph.n_edges - graph.n_nodes - (start_degree - 1).sum()
    pressure = n_picks / (gained * float(kernel @ np.bincount(graph.degree)))
    stiffest = max(_STIFFEST, 10 * n_picks / graph.n_nodes)  # always above a usual node's rate
    rate = 1 + np.minimum(pressure * kernel[1:], stiffest if gamma < 0 else np.inf)
    intercept, slope = _lines(np.cumsum(_terms(np.arange(len(rate)), rate) / rate, axis=1))
    return np.append(0, intercept), np.append(0, slope)


def weight_at_start(graph: Graph, gamma: float, start_degree: Ints) -> float:
    """The start's share of the final weight, which is where the chain's clock begins."""
    if not len(start_degree):
        return 0.0
    kernel = kernel_table(np.arange(graph.degree.max() + 1), min(gamma, 1))
    share = kernel[start_degree].sum() / kernel[graph.degree].sum()
    # Under a falling kernel the start can outweigh what it grew into.
    return float(np.clip(share, 0.1 / graph.n_edges, 0.5 + start_degree.sum() / graph.n_edges / 4))


def directed_tilts(graph: Graph, steps: Steps) -> tuple[Floats, Floats]:
    """The same for every node, since both of the directed model's kernels are affine."""
    picked = steps.share[CLOSURE] + steps.share[[NEW_TARGET, NEW_SOURCE]]
    by_offset = picked / (steps.per_offset + steps.nodes_per_edge)
    later = np.full(graph.degree.max() + 1, by_offset @ steps.per_offset / 2)
    return 1 + by_offset.sum() + later, later


def _condensed_tilts(
    graph: Graph, gamma: float, kernel: Floats, oldest_age: float
) -> tuple[Floats, Floats]:
    """The lines above gamma = 1, where the pressure was higher before the hubs took over.

    Every degree is run back through time, which gives the pressure at each age. Where that rises,
    low degrees linger: their edges are likelier early. So a second run allows for the rise.
    """
    count = np.bincount(graph.degree)
    final = np.flatnonzero(count)
    count, picks_per_end = count[final], 1 - graph.n_nodes / (2 * graph.n_edges)
    span = oldest_age / _N_AGES
    rises, pressures = np.zeros(_N_AGES), np.empty(_N_AGES)
    for _ in range(2):
        degree, sums = final.astype(float), np.zeros((5, len(final)))
        for age, rise in enumerate(rises):
            # Below 1, the degree stands for the chance that the node is born yet.
            is_born, whole = np.minimum(degree, 1), np.ceil(degree).astype(int)
            weight = count @ (np.maximum(degree, 1) ** gamma * is_born)
            pressure = pressures[age] = max(picks_per_end * (count @ degree) / weight, 1e-300)
            lingering = np.cumsum(np.r_[0, 0, 1 / (1 + pressure * kernel[1:_LOW_DEGREES])])
            rate = np.maximum(1 - rise * lingering.take(whole, mode="clip"), 0.1)
            rate += pressure * kernel[whole]
            sums += _terms(whole - 1, rate) * is_born
            degree = degree * np.exp(-span * rate * is_born / degree) + 1e-30
        rises = _RISE_FELT * np.gradient(np.log(pressures), span).clip(0)
    intercept, slope = np.zeros((2, len(kernel)))
    intercept[final], slope[final] = _lines(sums)
    return intercept, slope


def _terms(gained: Floats | Ints, rate: Floats) -> Floats:
    """What a unit of age at each degree adds to the sums that ``_lines`` takes."""
    return np.array([gained**0, gained, gained**2, rate, rate * gained], float) / rate


def _lines(sums: Floats) -> tuple[Floats, Floats]:
    """Weighted least squares of the rate on the edges gained. One point gets no slope."""
    mass, moment, square, level, cross = sums
    spread = mass * square - moment**2
    slope = (mass * cross - moment * level) / np.where(spread > 0, spread, np.inf)
    return (level - slope * moment) / mass, slope
