import json

import grown
import networkx as nx
import numpy as np
import pytest
from scipy.stats import rankdata

import graphage
from graphage import InputError
from graphage.fitting.checks.orientation import has_arbitrary_direction, recognise_orientation
from graphage.structure.graph import Graph

CITATIONS = np.sort(list(nx.barabasi_albert_graph(1500, 3, seed=1).edges))[:, ::-1]


def score(history, times=CITATIONS[:, 0]):
    return np.corrcoef(history.rank, rankdata(times))[0, 1]


def is_recognised(edges, directed):
    rng = np.random.default_rng(0)
    return recognise_orientation(Graph.of(np.array(edges)), directed, rng) is not None


def test_a_shuffled_barabasi_albert_graph_is_dated_as_promised():
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(CITATIONS))
    edges = rng.permuted(rng.permutation(1500)[CITATIONS[rows]], axis=1)
    history, times = graphage.date(edges), CITATIONS[rows, 0]
    assert (history.method, history.model_fits) == ("acyclic", True)
    assert score(history, times) > 0.82
    assert history.expected_correlation == pytest.approx(score(history, times), abs=0.03)
    first, last = rankdata(times, "min") - 1, rankdata(times, "max") - 1
    assert 0.87 < np.mean((history.rank_low <= last) & (history.rank_high >= first)) < 0.93
    assert history.root_probability.sum() == pytest.approx(1)
    assert "peeling" in history.summary()
    assert "3 edges each" in history.summary()


def test_the_reading_of_direction_is_stated_and_can_be_chosen():
    usual = graphage.date(CITATIONS, directed=True)
    assert "citing-to-cited" in usual.summary()
    for direction in "auto", "cited-to-citing":
        opposite = graphage.date(CITATIONS[:, ::-1], directed=True, direction=direction)
        assert "cited-to-citing" in opposite.summary()
        assert score(opposite) == pytest.approx(score(usual), abs=0.01)
    backwards = graphage.date(CITATIONS, directed=True, direction="cited-to-citing")
    assert backwards.expected_correlation is None
    assert "direction='citing-to-cited'" in backwards.summary()
    with pytest.raises(InputError, match="directed=True"):
        graphage.date(CITATIONS, direction="citing-to-cited")
    with pytest.raises(InputError, match="cited-to-citing"):
        graphage.date(CITATIONS, directed=True, direction="forwards")


def test_a_known_root_is_certain():
    assert graphage.date(CITATIONS, root=2).root_set(0.999) == [2]


@pytest.mark.parametrize("directed", [False, True])
def test_a_rooted_path_runs_from_its_root(directed):
    path = list(nx.path_graph(9).edges)
    history = graphage.date(path, method="acyclic", root=0, directed=directed, check=False)
    assert history.rank == pytest.approx(np.arange(8))
    assert (history.sample(3) == np.arange(8)).all()


def test_one_nodes_edges_keep_the_order_of_their_dates():
    edges = [(1, 0), (2, 0), (2, 1), (3, 0), (3, 1), (3, 2)]
    history = graphage.date(edges, directed=True, method="acyclic", times=[np.nan, 3, 2, 5, 4, 5])
    assert history.rank == pytest.approx([0, 2, 1, 4.5, 3, 4.5])


def test_known_dates_help():
    known = np.random.default_rng(0).random(len(CITATIONS)) < 0.1
    dated = graphage.date(CITATIONS, times=np.where(known, CITATIONS[:, 0], np.nan))
    assert score(dated) > score(graphage.date(CITATIONS)) + 0.03


@pytest.mark.parametrize(
    ("edges", "directed", "reason"),
    [
        (list(nx.gnm_random_graph(300, 900, seed=0).edges), False, "peeling cannot tell"),
        (list(nx.gnm_random_graph(300, 1500, seed=0, directed=True).edges), True, "run against"),
        (np.sort(nx.watts_strogatz_graph(400, 6, 0.5, 0).edges).repeat(2, 0), True, "repeat"),
    ],
)
def test_other_networks_get_ranks_but_no_promise(edges, directed, reason):
    history = graphage.date(edges, directed=directed, method="acyclic")
    assert history.model_fits is False
    assert history.rank_low is None
    assert reason in history.summary()
    json.dumps(history.check.to_dict(), allow_nan=False)
    unchecked = graphage.date(edges, directed=directed, method="acyclic", check=False)
    assert unchecked.expected_correlation > 0


@pytest.mark.parametrize("ageing", [0.6, 1, 1.5])
def test_citations_that_age_get_a_range_and_honest_intervals(ageing):
    citations = grown.citations(1000, np.random.default_rng(0), ageing=ageing)
    history, times = graphage.date(citations, directed=True), citations[:, 0]
    assert (history.method, history.model_fits) == ("acyclic", False)
    assert history.check.departures == ("recent nodes are favoured",)
    assert history.expected_correlation is None
    assert history.correlation_range[0] < score(history, times)
    first, last = rankdata(times, "min") - 1, rankdata(times, "max") - 1
    assert np.mean((history.rank_low <= last) & (history.rank_high >= first)) > 0.85


def by_first_appearance(edges):
    """The rows as networkx lists them, with the end that it met first in front."""
    return np.array(nx.Graph(edges.tolist()).edges)


@pytest.mark.parametrize(
    "sort", [np.sort, by_first_appearance, lambda e: by_first_appearance(e)[:, ::-1]]
)
@pytest.mark.parametrize(
    "graph", [nx.gnm_random_graph(400, 1600, 0), nx.powerlaw_cluster_graph(400, 3, 0.5, 0)]
)
def test_sorted_ends_are_not_taken_for_citations(graph, sort):
    rng = np.random.default_rng(0)
    edges = rng.permutation(400)[rng.permuted(rng.permutation(np.array(graph.edges)), axis=1)]
    assert has_arbitrary_direction(Graph.of(sort(edges)), rng)
    assert not has_arbitrary_direction(Graph.of(edges), rng)


def test_sorted_ends_are_named_and_promise_nothing():
    edges = np.sort(list(nx.gnm_random_graph(300, 1200, seed=1).edges))
    history = graphage.date(edges, directed=True)
    assert history.correlation_range[0] <= 0
    assert "direction was not used" in history.summary()
    assert graphage.date(edges, directed=True, method="acyclic").expected_correlation is None
    for ring in nx.cycle_graph(30, nx.DiGraph), np.sort(list(nx.cycle_graph(200).edges)):
        assert graphage.date(ring, directed=True, method="acyclic").rank_low is None


@pytest.mark.parametrize(("n_nodes", "density"), [(20, 1), (25, 0.3), (40, 0.5), (49, 0.8)])
def test_a_small_graph_with_sorted_ends_is_promised_nothing(n_nodes, density):
    edges = list(nx.gnp_random_graph(n_nodes, density, seed=1).edges)
    history = graphage.date(edges, directed=True)
    assert history.expected_correlation is history.correlation_range is None
    assert "sorting the two ends" in history.summary()


@pytest.mark.parametrize("n_papers", [20, 40])
def test_small_citation_graphs_keep_their_order(n_papers):
    citations = grown.citations(n_papers, np.random.default_rng(0), ageing=1)
    assert score(graphage.date(citations, directed=True), citations[:, 0]) > 0.75
    vouched = graphage.date(citations, directed=True, direction="citing-to-cited")
    assert vouched.expected_correlation or vouched.correlation_range


def test_citations_numbered_by_time_keep_their_direction():
    rng = np.random.default_rng(0)
    for citations in CITATIONS, CITATIONS[:, ::-1], grown.citations(300, rng, ageing=1.5):
        assert not has_arbitrary_direction(Graph.of(citations), rng)


@pytest.mark.parametrize(
    "graph",
    [
        nx.grid_2d_graph(6, 6),
        nx.grid_2d_graph(31, 31),
        nx.triangular_lattice_graph(12, 12),
        nx.complete_bipartite_graph(3, 60),
        nx.random_regular_graph(4, 100, seed=0),
        nx.gnm_random_graph(200, 1500, seed=0),
        nx.barabasi_albert_graph(300, 1, seed=0),
    ],
)
def test_other_shapes_are_not_recognised(graph):
    assert not is_recognised(list(nx.convert_node_labels_to_integers(graph).edges), False)


def test_attachment_graphs_and_bipartite_ones_are_not_recognised():
    rng = np.random.default_rng(0)
    models = [graphage.Attachment(gamma, b) for gamma in (-10, 0, 1, 3) for b in (0.2, 0.5, 1)]
    models += [graphage.DirectedAttachment(0.5, 0.5, 0, offset, 10) for offset in (0.1, 1, 10)]
    graphs = [model.grow(size, rng) for model in models for size in (60, 3000)]
    graphs.append(np.column_stack([np.arange(900) // 3, rng.integers(300, 500, 900)]))
    assert not any(is_recognised(edges, True) for edges in graphs)
    assert not any(is_recognised(edges, False) for edges in graphs[:-1])


@pytest.mark.parametrize(("share_reversed", "least"), [(0, 0.9), (0.01, 0.85)])
def test_real_citations(shared, share_reversed, least):
    network = graphage.read(shared / "data/dated/cit_hepth.tsv")
    backwards = np.random.default_rng(0).random((network.n_edges, 1)) < share_reversed
    history = graphage.date(
        np.where(backwards, network.edges[:, ::-1], network.edges), directed=True
    )
    assert score(history, network.times) > least
    low, high = history.correlation_range
    assert low < score(history, network.times) < high + 0.02
    assert history.diagnostics["edges_set_aside"] == pytest.approx(backwards.sum(), rel=0.5)


def test_no_other_real_network_is_recognised(shared):
    for path in (shared / "data/dated").iterdir():
        if path.stat().st_size < 1e6:
            edges = graphage.read(path).edges
            assert not is_recognised(edges, False), path
            assert is_recognised(edges, True) == (path.name == "cit_hepth.tsv"), path
