"""Which node is the oldest, by exact MCMC on the first few hundred edges of sampled histories.

Given which edges came first, their order does not depend on the rest of the graph. So the root
can be explored thoroughly, and at the same cost, however large the graph is.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from graphage import parallel
from graphage.arrays import Floats, Ints
from graphage.posterior.base import oldest_node_chances
from graphage.posterior.steps import UNDIRECTED, Steps
from graphage.posterior.swaps.chain import SwapChain, rules_for
from graphage.structure.graph import Graph

BEGINNING = 400
N_BEGINNINGS = 32
_MOVES = 50_000


def root_probability(
    graph: Graph,
    beginnings: Sequence[Ints],
    gamma: float,
    rng: np.random.Generator,
    levels: Ints | None = None,
    steps: Steps = UNDIRECTED,
) -> Floats:
    """Average each node's chance over ``beginnings``, each a history's first edges in order."""
    tasks = [
        (graph.edges[edges], None if levels is None else levels[edges], stream)
        for edges, stream in zip(beginnings, rng.spawn(len(beginnings)), strict=True)
    ]
    chances = parallel.run_each(partial(_chances_of_being_first, graph.roots, gamma, steps), tasks)
    weight = np.bincount(np.concatenate(beginnings), np.concatenate(chances), graph.n_edges)
    # Pieces that merge only after the beginning do not know in it that they share a root.
    is_ruled_out = graph.in_rooted_component[graph.edges[:, 0]] & ~graph.is_root[graph.edges].any(1)
    if steps.are_directed and weight[~is_ruled_out].any():
        weight[is_ruled_out] = 0
    return oldest_node_chances(graph, graph.pooled(weight))


def _chances_of_being_first(
    roots: Ints, gamma: float, steps: Steps, task: tuple[Ints, Ints | None, np.random.Generator]
) -> Floats:
    edges, levels, rng = task
    if len(edges) == 1:
        return np.ones(1)
    order = np.arange(len(edges), dtype=np.int32)
    rules = rules_for(Graph.of(edges, roots), order, levels, may_merge=steps.are_directed)
    chain = SwapChain(rules, order, gamma, rng, True, steps)
    n_sweeps = _MOVES // max(len(edges), 20)
    first = chain.run(n_sweeps // 5).forget().run(n_sweeps).tally.first
    return first / first.sum()
