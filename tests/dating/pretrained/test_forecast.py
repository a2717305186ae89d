import networkx as nx
import numpy as np
import pytest
from turnover import turnover

from graphage.dating.pretrained import layers, model
from graphage.dating.pretrained.forecast import rank_errors
from graphage.dating.pretrained.reading import forecast
from graphage.structure.graph import Graph
from graphage.structure.ranks import correlation


def forecast_of(edges, roots=None, directed=False, weights=None):
    graph = Graph.of(np.array(edges), roots)
    return forecast(graph, directed=directed, weights=weights, rng=np.random.default_rng(0))


def covariance(found):
    return found.factors.astype(float) @ found.factors.T + np.diag(found.private)


@pytest.fixture(scope="module")
def community():
    ends, share = turnover(200, 3000, np.random.default_rng(0), reach=0.4)
    rows = np.sort(np.unique(np.sort(ends), axis=0, return_index=True)[1])
    rows = rows[ends[rows, 0] != ends[rows, 1]]
    return ends[rows], share[rows]


def test_conditioning_agrees_with_the_dense_gaussian():
    prior = forecast_of(turnover(30, 60, np.random.default_rng(1))[0])
    rows, share = np.array([3, 40, 17]), np.array([0.25, 0.75, 0.5])
    blur, shift = rank_errors(3)
    joint = covariance(prior)
    seen = joint[np.ix_(rows, rows)] + blur * np.eye(3) + shift**2
    gain = joint[:, rows] @ np.linalg.inv(seen)
    given = prior.given_ranks(rows, share)
    assert np.allclose(given.centre, prior.centre + gain @ (share - prior.centre[rows]), atol=1e-5)
    assert np.allclose(covariance(given), joint - gain @ joint[rows], atol=1e-5)


def test_conditioning_on_a_sum_agrees_with_the_dense_gaussian():
    rng = np.random.default_rng(1)
    prior, weights = forecast_of(turnover(30, 60, rng)[0]), rng.normal(size=60) / 60
    common = prior.factors.astype(float) @ prior.factors.T
    gain = common @ weights / (weights @ common @ weights + 0.01**2)
    given = prior.given_sum(weights, 0.1, 0.01)
    assert np.allclose(
        given.centre, prior.centre + gain * (0.1 - weights @ prior.centre), atol=1e-5
    )
    assert np.allclose(
        covariance(given), covariance(prior) - np.outer(gain, weights @ common), atol=1e-5
    )


def test_two_dates_move_the_forecast_as_the_draws_that_agree_with_them_do():
    rng = np.random.default_rng(1)
    prior = forecast_of(turnover(30, 60, rng)[0])
    draws = rng.multivariate_normal(prior.centre, covariance(prior), 100_000)
    agreeing, others = draws[draws[:, 50] < draws[:, 3]], np.r_[:3, 4:50, 51:60]
    given = prior.given_ranks(np.array([3, 50]), np.array([2 / 3, 1 / 3]))
    assert np.abs(prior.centre - agreeing.mean(axis=0))[others].max() > 0.03
    assert np.allclose(given.centre[others], agreeing.mean(axis=0)[others], atol=0.005)


def test_a_long_band_is_an_open_axis_that_a_root_or_ten_dates_settle():
    rng = np.random.default_rng(0)
    ends, share = turnover(1000, 6000, rng, reach=0.05)
    rows = np.sort(np.unique(np.sort(ends), axis=0, return_index=True)[1])
    ends, share = (each[rows[ends[rows, 0] != ends[rows, 1]]] for each in (ends, share))
    prior, dated = forecast_of(ends), np.sort(rng.permutation(len(ends))[:10])
    assert prior.has_unoriented_axis
    for found in forecast_of(ends, ends[0, :1]), prior.given_ranks(dated, np.arange(1, 11) / 11):
        assert correlation(found.mean, share) > 0.85


def test_labels_rows_and_ends_are_no_evidence():
    rng = np.random.default_rng(2)
    ends, _ = turnover(100, 400, rng)
    weights, label, order = rng.geometric(0.5, 400), rng.permutation(100), rng.permutation(400)
    before = forecast_of(ends, np.array([3]), weights=weights)
    after = forecast_of(
        rng.permuted(label[ends], axis=1)[order], label[[3]], weights=weights[order]
    )
    assert np.abs(before.mean[order] - after.mean).mean() < 0.005
    assert np.abs(before.sd[order] - after.sd).mean() < 0.005


def test_working_in_parts_changes_nothing(community, monkeypatch):
    whole = forecast_of(community[0])
    monkeypatch.setattr(layers, "_AT_ONCE", 77)
    assert np.allclose(forecast_of(community[0]).mean, whole.mean, atol=1e-4)


def test_an_axis_is_left_open_until_a_root_or_two_dates_orient_it(community):
    ends, share = community
    prior = forecast_of(ends)
    assert prior.has_unoriented_axis
    assert prior.correlation_range[0] < 0 < prior.correlation_range[1]
    rows = prior.suggest(2, np.ones(len(ends), bool))
    for truth, root in ((share, ends[0, :1]), (1 - share, ends[-1, :1])):
        for oriented in (prior.given_ranks(rows, truth[rows]), forecast_of(ends, root)):
            assert correlation(oriented.mean, truth) > 0.8
            assert not oriented.has_unoriented_axis


def test_suggestions_are_distinct_open_rows_however_many_are_asked_for(community):
    prior, known = forecast_of(community[0]), np.arange(0, 1000, 2)
    for k in (0, 5, 200, 10**6):
        rows = prior.suggest(k, ~np.isin(np.arange(len(prior.mean)), known))
        assert len(set(rows) - set(known)) == len(rows) == min(k, len(prior.mean) - 500)


def test_pairs_that_met_more_often_come_earlier():
    rng = np.random.default_rng(3)
    counts = rng.geometric(0.1, 780)
    found = forecast_of(nx.complete_graph(40).edges, weights=counts)
    assert correlation(found.mean, np.log(counts)) < -0.8


@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_the_unit_of_the_weights_does_not_matter(scale):
    edges, counts = nx.complete_graph(12).edges, np.random.default_rng(3).geometric(0.1, 66)
    plain, scaled = (forecast_of(edges, weights=counts * unit) for unit in (1.0, scale))
    assert np.allclose(plain.mean, scaled.mean, atol=1e-4)


def test_counts_that_are_noise_leave_an_axis_open(community):
    ends, rng = community[0], np.random.default_rng(4)
    assert forecast_of(ends, weights=rng.geometric(0.3, len(ends))).has_unoriented_axis


@pytest.mark.parametrize("seed", range(3))
def test_weights_that_the_shape_does_not_bear_out_are_promised_nothing(seed):
    rng = np.random.default_rng(seed)
    for graph in nx.gnm_random_graph(200, 800, seed), nx.complete_graph(30):
        weights = np.ceil(rng.lognormal(1, 1.5, len(graph.edges)))
        low, high = forecast_of(graph.edges, weights=weights).correlation_range
        assert low <= 0 <= high


def test_a_random_graph_is_promised_nothing():
    low, high = forecast_of(nx.gnm_random_graph(500, 2000, seed=0).edges).correlation_range
    assert low <= 0 <= high


@pytest.mark.parametrize(
    "edges",
    [
        [[0, 1]],
        [[0, 0]],
        [[0, 1]] * 5,
        [[node, node] for node in range(200)],
        np.arange(600).reshape(-1, 2),
        nx.star_graph(300).edges,
        nx.cycle_graph(300).edges,
        nx.complete_bipartite_graph(3, 200).edges,
    ],
    ids=["edge", "loop", "repeats", "loops", "matching", "star", "ring", "two-mode"],
)
@pytest.mark.parametrize("directed", [False, True])
def test_edges_that_nothing_tells_apart_are_left_vague(edges, directed):
    found = forecast_of(edges, directed=directed)
    assert np.abs(found.mean - 0.5).mean() < 0.1
    assert np.all(found.sd**2 < found.mean * (1 - found.mean))
    assert len(edges) == 1 or found.sd.min() > 0.15


def test_another_model_is_used_only_inside_its_block(community, tmp_path):
    shipped = model.current()
    silent = {name: 0 * matrix for name, matrix in shipped.members[0].items()}
    shipped._replace(members=[silent]).save(tmp_path / "silent.npz")
    with model.using(tmp_path / "silent.npz"):
        assert np.ptp(forecast_of(community[0]).mean) == 0
    assert np.ptp(forecast_of(community[0]).mean) > 0
    assert model.SHIPPED.stat().st_size < 2e6
