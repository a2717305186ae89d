import networkx as nx
import numpy as np
import pytest

from graphage.structure.graph import Graph
from graphage.structure.triangles import shared_neighbours


@pytest.mark.parametrize("seed", range(5))
def test_shared_neighbours_of_a_multigraph_are_networkx_s(seed):
    graph = Graph.of(np.random.default_rng(seed).integers(0, 20, (70, 2)))
    peer, shared = nx.Graph(graph.edges.tolist()), shared_neighbours(graph)
    for edge, (one, other) in enumerate(graph.edges.tolist()):
        common = nx.common_neighbors(peer, one, other) if one != other else set()
        assert shared.triangles[edge] == len(common)
        assert set(shared.node[shared.start[edge] :][: shared.listed[edge]]) <= common
