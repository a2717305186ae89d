import networkx as nx
import numpy as np
import pytest
from turnover import turnover

from graphage.dating.calibration import calibrated
from graphage.dating.dates.known import KnownDates
from graphage.dating.learning.attributes import Attributes
from graphage.dating.learning.features import GraphFeatures
from graphage.dating.learning.from_nodes import learn_from_nodes
from graphage.dating.learning.learner import Learned, Prediction, learn
from graphage.dating.learning.like import learn_like
from graphage.dating.learning.twins import Twins
from graphage.dating.pretrained.reading import forecast
from graphage.structure.graph import Graph
from graphage.structure.ranks import correlation, mean_ranks


def described(ends, rng, **options):
    graph = Graph.of(ends)
    prior = forecast(graph, directed=False, weights=None, rng=rng)
    return GraphFeatures(graph, prior, rng, **options)


@pytest.mark.parametrize("kind", ["numbers", "categories"])
def test_an_attribute_dates_a_graph_whose_shape_says_nothing(kind):
    rng = np.random.default_rng(0)
    ends, born = rng.permutation(np.arange(2000) % 500).reshape(-1, 2), rng.random(500)
    share = mean_ranks(born[ends].max(axis=1)) / 1000
    with_gaps = np.where(rng.random(500) < 0.1, np.nan, born)
    column = with_gaps if kind == "numbers" else np.nan_to_num(with_gaps * 5, nan=-1).astype(int)
    attributes = Attributes.none(500)._replace(**{kind: column[:, None]})
    plain, helped = (
        learn(described(ends, rng, attributes=each), np.arange(60), share[:60], rng).edges.mean
        for each in (None, attributes)
    )
    assert correlation(helped[60:], share[60:]) > correlation(plain[60:], share[60:]) + 0.25


def test_dated_nodes_beat_the_mean_of_dated_neighbours_and_bound_their_edges():
    rng = np.random.default_rng(1)
    ends, share = turnover(400, 1200, rng, reach=0.3)
    shape = described(ends, rng)
    born = np.ones(shape.graph.n_nodes)
    np.minimum.at(born, ends.ravel(), np.repeat(share, 2))
    is_dated = rng.random(len(born)) < 0.3
    found = learn_from_nodes(shape.graph, shape.prior, np.flatnonzero(is_dated), born[is_dated])
    total, count = (shape.mean_around @ (is_dated * each) for each in (born, 1))
    around = np.where(count > 0, total / np.maximum(count, 1e-9), 0.5)
    score = correlation(found.nodes.mean[~is_dated], born[~is_dated])
    assert score > correlation(around[~is_dated], born[~is_dated])
    assert found.held_out_correlation == pytest.approx(score, abs=0.1)
    assert np.all(found.edges.mean >= (born * is_dated)[ends].max(axis=1).clip(max=0.99) - 1e-6)
    assert np.mean(np.abs(found.edges.mean - share) < 1.645 * found.edges.error) > 0.8


def test_a_sibling_teaches_a_rule_that_the_forecast_does_not_know():
    rng = np.random.default_rng(2)
    target, sibling = (described(rng.integers(600, size=(2000, 2)), rng) for _ in range(2))
    truth, taught = (
        mean_ranks(each.graph.degree[each.graph.edges].sum(axis=1)) / 2000
        for each in (target, sibling)
    )
    found = learn_like(target, sibling, np.arange(2000), taught)
    assert correlation(found.mean, truth) > 0.8 > 0.3 > correlation(target.prior.mean, truth)


def test_dates_cross_triangles_as_a_plain_count_says():
    rng, peer = np.random.default_rng(3), nx.gnm_random_graph(14, 50, seed=3)
    graph, overlap, share = Graph.of(np.array(peer.edges)), rng.random(50, "f"), rng.random(12)
    row_of = {frozenset(ends): row for row, ends in enumerate(graph.edges.tolist())}
    weight, total = np.zeros((2, 50))
    for (one, other), when in zip(graph.edges[:12], share, strict=True):
        for third in nx.common_neighbors(peer, one, other):
            sides = [row_of[frozenset((third, end))] for end in (one, other)]
            weight[sides] += overlap[sides[::-1]] ** 2
            total[sides] += overlap[sides[::-1]] ** 2 * when
    found = Twins(graph, overlap, np.arange(12), share).describe(np.arange(50), np.zeros(50))
    assert np.allclose(found[[0, 2]], [np.log1p(3 * weight), 10 * total / (weight + 0.03)], 1e-4)


def test_dates_that_are_easy_to_place_do_not_flatter_the_promise():
    rng = np.random.default_rng(4)
    guess = rng.normal(0, 0.1, 6000)
    truth = guess + rng.normal(0, 0.2, 6000)
    is_dated = np.abs(guess) > rng.uniform(0, 0.5, 6000)
    rows, error = np.flatnonzero(is_dated), np.full(6000, 0.2)
    learned = Learned(
        Prediction(0.5 + guess, error), rows, Prediction(0.5 + guess[rows], error[rows])
    )
    bounds = np.where(is_dated, truth, np.nan)[:, None].repeat(2, axis=1)
    graph = Graph.of(np.arange(12_000).reshape(-1, 2))
    dates = KnownDates(graph, bounds, np.full((graph.n_nodes, 2), np.nan))
    _, expected = calibrated(learned, dates, rng)
    reached = correlation(guess[~is_dated], truth[~is_dated])
    assert correlation(guess[rows], truth[rows]) > reached + 0.12
    assert expected == pytest.approx(reached, abs=0.05)
