"""The likelihood of a snapshot over all its histories, maximised by stochastic EM.

Each step samples a history with the swap chain, and fits it as if it were the true one.
"""

import numpy as np

from graphage import progress
from graphage.arrays import Flags
from graphage.fitting.directed.degrees import Degrees
from graphage.fitting.directed.estimate import Estimate, as_model, exponents
from graphage.fitting.directed.history import estimate_history
from graphage.fitting.directed.joint import estimate_joint
from graphage.fitting.replay import Replay
from graphage.models.directed import OFFSETS
from graphage.network import Network
from graphage.posterior.starts import date_levels
from graphage.posterior.steps import Steps
from graphage.posterior.swaps.chain import SwapChain, independent_starts, rules_for
from graphage.structure.graph import Graph

_N_STEPS, _SETTLING, _SWEEPS = 40, 10, 3


def estimate_likelihood(graph: Graph, start: Flags | None, rng: np.random.Generator) -> Estimate:
    """Average the steps' estimates, from those of ``joint`` on. ``start`` flags the given edges."""
    parameters, n_edges = estimate_joint(Degrees.of(graph.edges)).parameters, graph.n_edges
    levels, steps = date_levels(None, n_edges, start), Steps.of(as_model(parameters), n_edges)
    (order,) = independent_starts(graph, 1.0, 1, rng, levels, steps)
    chain = SwapChain(rules_for(graph, order, levels, may_merge=True), order, 1.0, rng, steps=steps)
    n_given, found = max(chain.rules.n_given, 1), []
    with progress.job("Sampling histories") as update:
        for step in range(_N_STEPS):
            edges = graph.edges[chain.run(_SWEEPS).order]
            history = Network(edges, np.arange(graph.n_nodes), np.arange(float(n_edges)))
            found.append(estimate_history(Replay(history).trace.part(n_given, n_edges)).parameters)
            chain.steps = Steps.of(as_model(found[-1]), n_edges)
            update((step + 1) / _N_STEPS)
    # One history can put an offset at infinity, or say nothing of it.
    kept = {name: [each[name] for each in found[_SETTLING:]] for name in parameters}
    parameters = {
        name: float(np.median(values) if name in OFFSETS else np.mean(values))
        for name, values in kept.items()
    }
    return Estimate(parameters, exponents(parameters))
