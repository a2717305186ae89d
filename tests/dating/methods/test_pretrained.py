import json
import pickle

import grown
import networkx as nx
import numpy as np
import polars as pl
import pytest

import graphage
from graphage.cli import main
from graphage.structure.ranks import correlation


@pytest.fixture(scope="module")
def papers():
    return grown.coauthors(200, np.random.default_rng(5))


def bare(network, **options):
    return graphage.date(network.edges, method="pretrained", **options)


def test_auto_sets_a_rejected_model_aside_and_promises_a_range():
    history = graphage.date(nx.gnm_random_graph(300, 900, seed=0))
    assert (history.method, history.model_fits) == ("pretrained", False)
    assert history.expected_correlation is None
    assert history.correlation_range[0] <= 0 <= history.correlation_range[1]
    assert np.mean(history.rank_high - history.rank_low) > 0.75 * 900
    lines = history.summary().splitlines()
    assert "no better than chance" in lines[1]
    assert "gamma" not in history.summary()
    assert np.isfinite(history.gamma)
    assert pickle.loads(pickle.dumps(history)).correlation_range == history.correlation_range


def test_an_axis_without_a_direction_is_named_and_a_root_settles_it(papers):
    history = bare(papers)
    assert "may be backwards" in history.summary().splitlines()[1]
    low, high = history.correlation_range
    assert low < -abs(correlation(history.rank, papers.times)) < 0 < high
    for truth in np.arange(papers.n_edges), np.arange(papers.n_edges)[::-1]:
        assert np.mean((history.rank_low <= truth) & (truth <= history.rank_high)) > 0.8
    rooted = bare(papers, root=0)
    assert "backwards" not in rooted.summary()
    assert correlation(rooted.rank, papers.times) > 0.7
    assert rooted.root_set() == [0]


def test_suggested_dates_reveal_the_history(papers):
    rows = bare(papers).suggest(10)
    assert len(set(rows.tolist())) == 10
    times = np.where(np.isin(np.arange(papers.n_edges), rows), papers.times, np.nan)
    history = bare(papers, times=times)
    assert correlation(history.rank, papers.times) > 0.85
    assert not np.isin(history.suggest(50), rows).any()
    assert len(history.suggest(10**6)) == papers.n_edges - 10
    with pytest.raises(graphage.InputError, match="k must be"):
        history.suggest(-1)


def test_counts_date_a_closed_group():
    rng = np.random.default_rng(0)
    edges = np.array(nx.gnm_random_graph(80, 900, seed=0).edges)
    times = rng.random(900)
    counts = 1 + rng.poisson(12 * (1 - times) * rng.lognormal(0, 0.5, 900))
    history = graphage.date(edges, weights=counts, method="pretrained")
    assert correlation(history.rank, times) > 0.6


def test_attributes_are_evidence_and_reach_the_outputs(tmp_path):
    rng = np.random.default_rng(0)
    edges = np.array(nx.gnm_random_graph(400, 1200, seed=0).edges)
    joined = rng.random(400)
    truth = joined[edges].max(axis=1)
    times = grown.keep(truth, 0.05, rng)
    table = pl.DataFrame({"node": range(400), "member_since": joined, "rank": ["captain"] * 400})
    histories = [
        graphage.date(edges, times=times, node_data=each, method="pretrained")
        for each in (None, table)
    ]
    without, using = (correlation(history.rank, truth) for history in histories)
    assert using > without + 0.3
    nodes = histories[1].nodes
    assert nodes["member_since"].to_list() == joined[nodes["node"]].tolist()
    assert set(nodes["rank_given"]) == {"captain"}
    histories[1].write(tmp_path / "dated.graphml")
    assert nx.read_graphml(tmp_path / "dated.graphml").nodes["7"]["member_since"] == joined[7]


def hubs_last(seed):
    edges = np.array(nx.barabasi_albert_graph(500, 2, seed).edges)
    return graphage.Network(edges, np.arange(500), -edges.max(axis=1))


def test_a_sibling_of_another_shape_turns_nothing_round():
    network = hubs_last(0)
    edges = np.array(nx.powerlaw_cluster_graph(500, 8, 0.9, 1).edges)
    stranger = graphage.Network(edges, np.arange(500), -edges.max(axis=1))
    taught = graphage.date(network.edges, like=stranger)
    assert correlation(taught.rank, bare(network).rank) > 0.95
    assert "differs in size or shape" in taught.summary()


def test_own_dates_undo_what_a_sibling_taught_wrongly():
    network = hubs_last(0)
    hubs_first, rng = -network.times, np.random.default_rng(0)
    times = grown.keep(hubs_first, 8 / network.n_edges, rng)
    taught = graphage.date(network.edges, times=times, like=hubs_last(1))
    assert correlation(taught.rank, hubs_first) > 0.3


def test_a_sibling_teaches_what_training_did_not():
    network = hubs_last(0)
    taught = graphage.date(network, ignore_times=True, like=hubs_last(1))
    assert (
        correlation(bare(network).rank, network.times) < 0 < correlation(taught.rank, network.times)
    )
    with pytest.raises(graphage.InputError, match="needs edges with different dates"):
        graphage.date(network, like=network.edges)


def test_the_command_names_the_edges_to_look_up(papers, tmp_path, capsys):
    path = tmp_path / "papers.csv"
    pl.DataFrame(papers.edges, ["source", "target"]).write_csv(path)
    assert main(["date", str(path), "--method", "pretrained", "--suggest", "3", "--json"]) == 0
    said = capsys.readouterr()
    for row in json.loads(said.out)["suggested"]:
        assert "{}: {} - {}".format(row, *papers.edges[row]) in said.err


@pytest.mark.parametrize("n_dated", [0, 10])
def test_a_root_opens_a_network_with_cycles(papers, n_dated):
    root, times = int(papers.edges[0, 0]), np.full(papers.n_edges, np.nan)
    rows = np.linspace(50, papers.n_edges - 1, n_dated).astype(int)
    times[rows] = papers.times[rows]
    edges = np.r_[papers.edges, [[node, node + 1] for node in range(papers.n_nodes - 1)]]
    times = np.r_[times, np.full(papers.n_nodes - 1, np.nan)]
    history = graphage.date(edges, root=root, times=times, method="pretrained")
    assert history.nodes.select("node", "rank", "rank_high").row(0) == (root, 0, 0)
    assert (history.sample(20)[:, (edges == root).any(axis=1)].min(axis=1) == 0).all()


def test_a_rooted_chain_gets_its_one_order():
    history = graphage.date(nx.path_graph(60), root=0, method="pretrained")
    assert history.rank_low == pytest.approx(np.arange(59), abs=1e-5)
    assert history.rank_high == pytest.approx(np.arange(59), abs=1e-5)


def test_suggestions_keep_to_the_edges_that_can_be_looked_up(papers):
    history, rows = bare(papers), np.arange(0, papers.n_edges, 7)
    assert np.isin(history.suggest(10, among=rows), rows).sum() == 10
    assert not len(history.suggest(10, among=[]))
    assert set(history.suggest(10, among={3, 5})) == {3, 5}
    with pytest.raises(graphage.InputError, match="among must be"):
        history.suggest(10, among=[10**6])
    times = np.where(np.isin(np.arange(papers.n_edges), rows), papers.times, np.nan)
    scored = graphage.evaluate(papers.edges, times=times, suggest=10, methods="auto")
    assert scored.hidden.sum() == len(rows) - 10


def test_suggestions_under_a_model_are_spread_over_its_order():
    history = graphage.date(graphage.simulate(graphage.Attachment(1), edges=1000).edges, gamma=1)
    chosen = history.rank[history.suggest(5)]
    assert chosen == pytest.approx(np.quantile(history.rank, [0.1, 0.3, 0.5, 0.7, 0.9]), abs=5)


def test_a_sibling_is_read_as_the_network_is_and_displaces_no_lengths(papers):
    frame = pl.DataFrame(papers.edges, ["source", "target"]).with_columns(time=999 - papers.times)
    as_read, by_option = (
        graphage.date(frame, ignore_times=True, ages=True, like=like).rank
        for like in (graphage.read(frame, ages=True), frame)
    )
    assert by_option == pytest.approx(as_read)
    tree = graphage.Network([(0, 1), (0, 2), (2, 3)], np.arange(4), lengths=[3.0, 1, 1], roots=[0])
    assert graphage.date(tree, like=frame).method == "lengths"


def test_dated_edges_count_beside_more_dated_nodes():
    rng = np.random.default_rng(1)
    papers = grown.coauthors(400, rng)
    born = np.full(papers.n_nodes, np.inf)
    np.minimum.at(born, papers.edges.ravel(), papers.times.repeat(2))
    # Births that are known only roughly leave the edges' dates something to add.
    born = grown.keep(born + rng.normal(0, papers.times.std(), len(born)), 0.3, rng)
    times = grown.keep(papers.times, 0.2 * papers.n_nodes / papers.n_edges, rng)
    without, both = (
        graphage.date(graphage.Network(papers.edges, papers.labels, each, node_times=born))
        for each in (None, times)
    )
    hidden = np.isnan(times)
    scores = [correlation(each.rank[hidden], papers.times[hidden]) for each in (without, both)]
    assert scores[1] > scores[0] + 0.01


def test_attributes_of_bytes_are_passed_over(papers):
    table = pl.DataFrame({"node": [0, 1], "geometry": [b"\xff", b"a"]})
    times = grown.keep(papers.times, 0.02, np.random.default_rng(0))
    found = [bare(papers, times=times, node_data=each).rank for each in (None, table)]
    assert correlation(*found) > 0.99


def test_a_promise_of_nothing_is_warned_of():
    history = graphage.date(np.arange(600).reshape(-1, 2))
    assert "no better than chance" in history.summary().splitlines()[1]
