from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from directed_reference import P0

import graphage
from graphage.fitting.directed.check import count_pairs_and_triangles


@pytest.mark.parametrize("seed", range(5))
def test_pairs_and_triangles_agree_with_networkx(seed):
    edges = np.random.default_rng(seed).zipf(1.4, (600, 2)) % 40
    graph = nx.DiGraph([edge for edge in edges.tolist() if edge[0] != edge[1]])
    expected = (
        graph.to_undirected().number_of_edges(),
        graph.to_undirected(reciprocal=True).number_of_edges(),
        sum(nx.triangles(graph.to_undirected()).values()) // 3,
    )
    assert count_pairs_and_triangles(edges, np.bincount(edges.ravel()).astype(np.int32)) == expected


@pytest.mark.parametrize("method", ["history", "joint", "extremes"])
def test_the_model_passes_on_its_own_networks(method):
    fits = [
        graphage.fit(graphage.simulate(P0, edges=2000, seed=s), method=method) for s in range(6)
    ]
    assert sum(found.model_fits for found in fits) >= 5


def test_envelopes_count_every_node():
    network = graphage.simulate(P0, edges=2000)
    for envelope in graphage.fit(network).goodness_of_fit().envelopes:
        assert envelope.observed.sum() == network.n_nodes
        assert envelope.observed @ envelope.degrees == network.n_edges
        assert (envelope.low <= envelope.high).all()


def test_a_superstar_is_rejected_for_its_degrees():
    found = graphage.fit(graphage.simulate(graphage.Corrupted(P0, superstar=0.25), edges=5000))
    assert found.model_fits is False
    assert "nodes with in-degree" in found.goodness_of_fit().summary()


def test_reciprocity_is_rejected_until_it_is_fitted():
    network = graphage.simulate(replace(P0, reciprocity=0.1), edges=5000)
    check = graphage.fit(network).goodness_of_fit()
    (reciprocity,) = (item for item in check.comparisons if item.name == "reciprocity")
    graph = nx.DiGraph([edge for edge in network.edges.tolist() if edge[0] != edge[1]])
    assert reciprocity.observed == pytest.approx(nx.reciprocity(graph))
    assert reciprocity.p_value == check.p_value == 0.01
    assert graphage.fit(network, extensions="reciprocity").model_fits


def test_cleaning_a_broadcast_restores_the_fit():
    network = graphage.simulate(P0, edges=8000)
    bot, rng = network.n_nodes, np.random.default_rng(0)
    broadcast = np.column_stack([np.full(2000, bot), rng.integers(0, 2000, 2000)])
    edges = np.insert(network.edges, 6000, broadcast, axis=0)
    spoiled = graphage.Network(edges, np.arange(bot + 1), np.arange(10_000), directed=True)
    assert graphage.fit(spoiled).model_fits is False
    cleaned = graphage.fit(spoiled.without_broadcasters())
    assert cleaned.parameters == graphage.fit(network).parameters
    assert "1 broadcaster sent removed 2,000 of 10,000 edges" in cleaned.summary(check=False)


def test_removing_dead_nodes_changes_the_population_and_says_so():
    found = graphage.fit(graphage.simulate(P0, edges=100_000).without_dead_nodes())
    assert found.network.n_edges == pytest.approx(61_000, abs=1000)
    assert found.parameters["alpha"] == pytest.approx(0.16, abs=0.01)
    assert found.parameters["delta_in"] == pytest.approx(1.94, abs=0.1)
    assert "biases fitted parameters" in found.summary(check=False)
