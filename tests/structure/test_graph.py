from collections import Counter

import networkx as nx
import numpy as np
from hypothesis import given
from multigraphs import multigraphs, parse
from scipy.stats import rankdata

from graphage.structure.baselines import degree_ranks, onion_ranks
from graphage.structure.forest import as_forest
from graphage.structure.graph import Graph
from graphage.structure.onion import onion_layers


def plain_layers(edges):
    layer, left, core = {}, set(edges.ravel().tolist()), 0
    while left:
        degree = Counter(node for pair in edges.tolist() if left >= set(pair) for node in pair)
        core = max(core, min(degree[node] for node in left))
        peeled = {node for node in left if degree[node] <= core}
        layer |= dict.fromkeys(peeled, max(layer.values(), default=0) + 1)
        left -= peeled
    return np.array([layer[node] for node in sorted(layer)])


@given(multigraphs(30, 12))
def test_baselines_match_plain_versions(edges):
    graph, layer = Graph.of(edges), plain_layers(edges)
    assert onion_layers(graph).tolist() == layer.tolist()
    assert onion_ranks(graph).tolist() == (rankdata(-layer[edges].min(axis=1)) - 1).tolist()
    ends = np.bincount(edges.ravel())[edges]
    key = 1000 * ends.max(axis=1) + ends.min(axis=1)
    assert degree_ranks(graph).tolist() == (rankdata(-key) - 1).tolist()


def test_onion_layers_match_networkx():
    peer = nx.barabasi_albert_graph(300, 2, seed=1)
    peer.add_edges_from(nx.gnm_random_graph(500, 600, seed=2).edges)
    graph, expected = Graph.of(np.array(peer.edges)), nx.onion_layers(peer)
    assert onion_layers(graph).tolist() == [expected[node] for node in graph.node_ids]


@given(multigraphs(10, 14))
def test_components_and_forests_match_networkx(edges):
    graph, peer = Graph.of(edges), nx.MultiGraph(edges.tolist())
    found = {frozenset(np.flatnonzero(graph.component == c)) for c in range(graph.n_components)}
    assert found == set(map(frozenset, nx.connected_components(peer)))
    assert (as_forest(graph) is not None) == nx.is_forest(peer)


def test_nodes_without_edges_are_left_out():
    graph = Graph.of(parse("7-3 3-9"), roots=np.array([9, 5]))
    assert graph.node_ids[graph.edges].tolist() == [[7, 3], [3, 9]]
    assert graph.node_ids[graph.roots].tolist() == [9]


def test_repeats_and_leaves_are_pooled_but_a_root_is_not():
    edges, values = parse("0-1 1-0 1-2 1-3 1-1 1-1 0-4 1-5"), np.arange(8.0)
    pooled = Graph.of(edges, roots=np.array([5])).pooled(values)
    assert pooled.tolist() == [0.5, 0.5, 2.5, 2.5, 4.5, 4.5, 6, 7]
