"""The two estimates that need no model: edges ranked by degree, and by onion layer."""

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.structure.graph import Graph
from graphage.structure.onion import onion_layers


def degree_ranks(graph: Graph) -> Floats:
    """Rank edges by their larger end degree, then their smaller, highest first."""
    # Numbering the distinct degrees keeps the table of pairs within a few times the edge count.
    level_of_degree = np.cumsum(np.bincount(graph.degree) > 0, dtype=np.int32)
    one, other = level_of_degree[graph.degree][graph.edges].T
    n_levels = int(level_of_degree[-1]) + 1
    return _highest_first(np.maximum(one, other) * n_levels + np.minimum(one, other))


def onion_ranks(graph: Graph) -> Floats:
    """Rank edges by the lower onion layer of their ends, deepest first."""
    return ranks_by_layer(graph, onion_layers(graph))


def ranks_by_layer(graph: Graph, layer: Ints) -> Floats:
    """The onion ranks, for a caller that has peeled the graph already."""
    return _highest_first(np.minimum(*layer[graph.edges].T))


def _highest_first(score: Ints) -> Floats:
    """Rank small whole numbers by counting them; ties share their mean rank."""
    count = np.bincount(score)
    return (len(score) - np.cumsum(count) + (count - 1) / 2)[score]
