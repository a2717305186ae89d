"""Graphs of the attachment model with a given graph's numbers of nodes, edges and components."""

import numpy as np

from graphage.arrays import Ints
from graphage.models.attachment import grow_to_plan
from graphage.structure.graph import Graph

_LARGEST_TRIAL = 50_000  # edges


def shares_of_steps(graph: Graph, gamma: float, rng: np.random.Generator) -> tuple[float, float]:
    """The shares of steps that must start a component, and close a cycle, to end like the graph."""
    n_steps = max(graph.n_edges - 1, 1)
    starts, closures = (graph.n_components - 1) / n_steps, graph.n_closures / n_steps
    if graph.n_components < 4 or not closures:
        return starts, closures
    # Closures merge components, so more must start than remain. Each of those turns two tendrils
    # into a start and a closure, which keeps the number of nodes.
    size, merged = min(graph.n_edges, _LARGEST_TRIAL), 0.0
    for _ in range(3):
        trial = Graph.of(grow_alike((starts + merged, closures + merged), gamma, size, rng))
        n_started = round((starts + merged) * (size - 1)) + 1
        merged = starts * (n_started / trial.n_components - 1)
        merged = max(min(merged, (1 - starts - closures) / 2), 0.0)
    return starts + merged, closures + merged


def grow_alike(
    shares: tuple[float, float], gamma: float, size: int, rng: np.random.Generator
) -> Ints:
    """Grow ``size`` edges, with these shares of starts and closures in no particular order."""
    n_starts = round(shares[0] * (size - 1))
    n_closures = min(round(shares[1] * (size - 1)), size - 1 - n_starts)
    plan = np.repeat(np.arange(3), [n_starts, size - 1 - n_starts - n_closures, n_closures])
    if n_starts or n_closures:
        rng.shuffle(plan)
    return grow_to_plan(gamma, plan, rng)
