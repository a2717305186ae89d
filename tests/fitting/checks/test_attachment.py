import json

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chi2_contingency

import graphage
from graphage.fitting.attachment.snapshot_gamma import estimate_gamma
from graphage.fitting.checks.attachment import check_model, largest_gap_test
from graphage.fitting.checks.screen import plain_misfit
from graphage.fitting.checks.shape_statistics import PAIRING, shape_statistics
from graphage.models.attachment import Attachment, grow_to_plan
from graphage.structure.graph import Graph


def as_graph(peer):
    return Graph.of(np.array(list(nx.convert_node_labels_to_integers(peer).edges())))


def check(graph, gamma=None):
    rng = np.random.default_rng(0)
    used = estimate_gamma(graph, rng).gamma if gamma is None else gamma
    return check_model(graph, used, rng, gamma_known=gamma is not None)


def test_statistics_agree_with_networkx():
    peer = nx.powerlaw_cluster_graph(400, 2, 0.6, seed=0)
    rng = np.random.default_rng(0)
    found = np.mean([shape_statistics(as_graph(peer), rng) for _ in range(20)], axis=0)
    degree, layers = dict(peer.degree), list(nx.onion_layers(peer).values())
    census = np.bincount(list(degree.values())) / 400
    ends = np.log([(degree[u], degree[v]) for u, v in peer.to_directed().edges])
    covariance = np.cov(ends.T, bias=True)
    expected = [ends.mean(), *census[1:4], census[4:8].sum(), max(degree.values())]
    expected += [covariance[0, 1] / (covariance[0, 0] + 0.01), max(layers)]
    assert found[:9] == pytest.approx([*expected, np.exp(np.log(layers).mean())], abs=1e-4)
    shared = [
        len(nx.common_neighbors(peer, u, v)) / min(degree[u], degree[v]) for u, v in peer.edges
    ]
    assert found[9] == pytest.approx(np.mean(shared), rel=0.02)


def test_repeats_and_loops_are_counted():
    graph = Graph.of(np.array([[0, 1], [1, 0], [0, 1], [1, 1], [1, 2]]))
    assert shape_statistics(graph, np.random.default_rng(0))[9:12].tolist() == [0, 0.4, 0.2]


def test_the_preference_for_pairs_is_the_g_statistic_of_the_table_of_ends():
    graph = Graph.of(np.random.default_rng(0).integers(6, size=(40, 2)))
    table = np.zeros((6, 6))
    np.add.at(table, tuple(graph.edges.T), 1)
    g = chi2_contingency(table + table.T, lambda_="log-likelihood").statistic
    found = shape_statistics(graph, np.random.default_rng(0))[PAIRING]
    assert found == pytest.approx(1 + g / 4, abs=1e-4)


def test_the_p_value_is_calibrated_even_with_long_tails():
    rng = np.random.default_rng(0)
    draws = (rng.standard_t(3, (200, 6)) for _ in range(2000))
    p = np.array([largest_gap_test(x[0], x[1:], np.zeros(6), 1 / 199)[0] for x in draws])
    assert np.mean(p <= 0.01) == pytest.approx(0.01, abs=0.006)
    assert np.mean(p <= 0.3) == pytest.approx(0.3, abs=0.04)


def test_the_models_own_graphs_are_accepted():
    rng = np.random.default_rng(0)
    settings = [(gamma, b) for gamma in (-10, -1, 0, 1, 1.5, 4) for b in (0, 0.3, 1)]
    graphs = [Graph.of(Attachment(*one).grow(n, rng)) for one in settings for n in (10, 200)]
    graphs += [Graph.of(Attachment(gamma, 0.7).grow(30_000, rng)) for gamma in (0.5, 1.3)]
    graphs += [Graph.of(grow_to_plan(0.5, rng.choice(3, 3000, p=[0.1, 0.6, 0.3]), rng))]
    graphs = [
        graph for graph in graphs if not (graph.is_tree and graph.degree.max() == 2)
    ]  # chains
    assert sum(not check(graph).model_fits for graph in graphs) <= 1
    assert not any(plain_misfit(graph, rng) for graph in graphs)


@pytest.mark.parametrize("edges", [[[0, 1]], [[0, 1], [2, 3]], [[0, 1], [1, 2], [2, 0]]])
def test_tiny_graphs_are_accepted(edges):
    assert check(Graph.of(np.array(edges))).model_fits


@pytest.mark.parametrize(
    ("peer", "named"),
    [
        (nx.barabasi_albert_graph(500, 3, seed=0), "nodes with three edges"),
        (nx.gnm_random_graph(1500, 3000, seed=0), "degrees of neighbours"),
        (nx.grid_2d_graph(20, 20), "four to seven"),
        (nx.connected_caveman_graph(50, 5), "triangles"),
        (nx.random_labeled_tree(2000, seed=0), "depth"),
        (nx.wheel_graph(40_000), "nodes with three edges"),
    ],
)
def test_other_graphs_are_rejected_by_name(peer, named):
    verdict = check(as_graph(peer))
    assert not verdict.model_fits
    assert named in verdict.summary()
    json.dumps(verdict.to_dict(), allow_nan=False)


def test_a_plain_misfit_is_rejected_with_no_estimate_of_gamma():
    history = graphage.date(nx.watts_strogatz_graph(300, 6, 0.2, seed=0))
    assert "triangles" in history.check.summary()
    assert "kernel" not in vars(history.evidence.attachment)


def test_random_edges_among_a_few_nodes_are_rejected():
    verdict = check(Graph.of(np.random.default_rng(0).integers(5, size=(20_000, 2))))
    assert not verdict.model_fits
    assert "particular pairs" in verdict.summary()


@pytest.mark.parametrize("n_edges", [15, 80])
def test_a_chain_is_no_fit_though_an_extreme_gamma_would_grow_it(n_edges):
    chain = as_graph(nx.path_graph(n_edges + 1))
    assert check(chain, -25).model_fits
    assert not check(chain).model_fits


def test_a_wrong_gamma_is_rejected():
    graph = Graph.of(Attachment(0.8, 1).grow(1000, np.random.default_rng(0)))
    assert check(graph, 0.8).disagreements == ()
    assert not check(graph, 0.2).model_fits


@pytest.mark.parametrize("name", ["ebola_2017", "bitcoin_otc", "chaos", "thermodynamics", "wtw"])
def test_real_networks_that_mislead_the_model_are_rejected(shared, name):
    network = graphage.read(shared / f"data/dated/{name}.tsv")
    assert not check(Graph.of(network.edges)).model_fits
