import json
from dataclasses import replace

import grown
import numpy as np
import polars as pl
import pytest
from scipy.stats import rankdata, spearmanr

import graphage
from graphage.cli import main
from graphage.dating.evaluation.scores import pairwise_accuracy


@pytest.fixture(scope="module")
def tree():
    return graphage.simulate(graphage.Attachment(0, 1), edges=250, seed=1)


@pytest.mark.parametrize("seed", range(5))
def test_pairwise_accuracy_equals_a_count_over_all_pairs(seed):
    estimate, truth = np.random.default_rng(seed).integers(0, 12, (2, 80)).astype(float)
    agreement = np.sign(estimate[:, None] - estimate)[truth[:, None] > truth]
    assert pairwise_accuracy(estimate, truth) == pytest.approx((1 + agreement.mean()) / 2)


def test_scores_follow_their_definitions_with_tied_dates(tree):
    times = tree.times // 25
    result = graphage.evaluate(tree, times=times, known=0.2)
    assert result.scores["method"].to_list() == [
        "auto",
        "exact",
        "mcmc",
        "collapsed",
        "pretrained",
        "onion",
        "degree",
    ]
    assert result.hidden.sum() == 200
    times, hidden, history = times[result.rows], result.hidden, result.history
    assert np.array_equal(np.isnan(history.network.times), hidden)
    row = result.scores.row(0, named=True)
    assert row["correlation"] == pytest.approx(
        np.corrcoef(history.rank[hidden], rankdata(times)[hidden])[0, 1]
    )
    overlaps = (history.rank_low <= 25 * times + 24) & (history.rank_high >= 25 * times)
    assert row["coverage"] == pytest.approx(overlaps[hidden].mean())
    assert result.scores["coverage"][-1] is None


def test_hidden_dates_do_not_leak():
    # Nothing but rows, labels, ends and node dates could tell a star's edges apart.
    star = np.c_[np.zeros(300, int), np.arange(1, 301)]
    network = graphage.Network(star, np.arange(301), node_times=np.arange(301))
    scores = graphage.evaluate(network).scores
    assert scores["correlation"].abs().max() < 0.2
    assert graphage.evaluate(network, methods="degree").scores.row(0)[1:3] == (0, 0.5)


def test_edges_without_a_true_date_are_not_scored(tree):
    times = np.where(np.arange(250) % 2, tree.times, np.nan)
    result = graphage.evaluate(replace(tree, times=times), methods="exact", gamma=0)
    assert result.hidden.sum() == 125
    assert 0.85 < result.scores["coverage"].item() <= 1


def test_tips_are_the_edges_to_leaves(tree):
    result = graphage.evaluate(tree, known="tips", methods="onion")
    is_tip = (np.bincount(tree.edges.ravel())[tree.edges] == 1).any(axis=1)
    assert np.array_equal(result.hidden, ~is_tip[result.rows])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"known": 10}, "known must be a share"),
        ({"known": "leaves"}, "known must be a share"),
        ({"known": np.nan}, "known must be a share"),
        ({"known": 0.9999}, "no dated edge to hide"),
        ({"methods": ["best"]}, "Unknown method"),
        ({"times": np.full(250, np.nan)}, "true dates"),
    ],
)
def test_mistakes_are_named(tree, options, cause):
    with pytest.raises(graphage.InputError, match=cause):
        graphage.evaluate(tree, **options)


def test_the_command_prints_a_table_or_json(tmp_path, capsys):
    path = tmp_path / "dated.csv"
    path.write_text("source,target,time\na,b,2\nb,c,1\nc,d,3\nc,e,4\n")
    assert main(["evaluate", str(path)]) == 0
    assert capsys.readouterr().out.startswith("method\tcorrelation\tpairwise_accuracy\tcoverage")
    assert main(["evaluate", str(path), "--known", "50%", "--method", "onion", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["hidden"] == 2


def test_suggested_dates_are_shown_and_the_range_is_reported():
    network = grown.coauthors(100, np.random.default_rng(0))
    result = graphage.evaluate(network, suggest=10, methods="pretrained")
    assert result.hidden.sum() == network.n_edges - 10
    row = result.scores.row(0, named=True)
    assert (row["promised_low"], row["promised_high"]) == result.history.correlation_range
    assert row["correlation"] > 0.7


def test_the_promise_is_for_the_edges_that_are_scored():
    network = graphage.simulate(graphage.Attachment(0, 1), edges=5000, seed=3)
    degree = np.bincount(network.edges.ravel())
    times = np.where(degree[network.edges].min(axis=1) == 1, network.times, np.nan)
    found = graphage.evaluate(network, times=times, methods="exact", gamma=0)
    row = found.scores.row(0, named=True)
    assert row["correlation"] < found.history.expected_correlation - 0.3
    assert row["expected_correlation"] == pytest.approx(row["correlation"], abs=0.06)


def test_dates_of_nodes_are_scored_on_the_nodes(tmp_path):
    edges = graphage.simulate(graphage.Attachment(0.5, 0.4), edges=400, seed=1).edges
    n_nodes = edges.max() + 1
    periods = {node: node // 10 for node in range(1, n_nodes)}
    found = graphage.evaluate(edges, node_times=periods, known=0.3, methods=["auto", "degree"])
    labels = found.history.network.labels[found.hidden]
    assert (found.subject, len(labels)) == ("node", round(0.7 * (n_nodes - 1)))
    assert np.isnan(found.history.network.node_times[found.hidden]).all()
    nodes = found.history.nodes.filter(pl.col("node").is_in(labels))
    truth, row = nodes["node"].to_numpy() // 10, found.scores.row(0, named=True)
    assert row["correlation"] == pytest.approx(spearmanr(nodes["rank"], truth)[0], abs=0.02)
    covered = (nodes["time_low"] <= pl.Series(truth)) & (nodes["time_high"] >= pl.Series(truth))
    assert row["coverage"] == pytest.approx(covered.mean())
    found.report(tmp_path / "nodes.html")
    assert "of the true dates" in (tmp_path / "nodes.html").read_text("utf-8")
