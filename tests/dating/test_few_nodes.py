"""Many edges among a few nodes, where one birth's luck moves the whole answer."""

import numpy as np
import pytest

import graphage
from graphage.dating.certainty import Basis
from graphage.fitting.checks.attachment import check_model
from graphage.fitting.checks.no_growth import weigh_no_growth
from graphage.models.attachment import Attachment
from graphage.posterior.births.calibrated import CalibratedPosterior
from graphage.structure.graph import Graph
from graphage.structure.ranks import correlation


def at_random(n_nodes, n_edges, seed=0):
    return np.random.default_rng(seed).integers(n_nodes, size=(n_edges, 2))


def coverage(ranks):
    (low, high), truth = ranks.interval, np.arange(ranks.n_edges)
    return np.mean((low <= truth) & (truth <= high))


def test_random_edges_that_pass_for_the_models_are_promised_next_to_nothing():
    edges = at_random(3, 1000)
    history, by_model = graphage.date(edges), graphage.date(edges, check=False)
    assert history.model_fits
    assert history.expected_correlation < 0.1 < by_model.expected_correlation
    low, high = history.correlation_range
    assert low < 0 < by_model.expected_correlation < high
    assert "fallen at random" in history.summary()
    assert correlation(history.rank, by_model.rank) == pytest.approx(1)
    assert coverage(history.posterior.edges) == pytest.approx(0.9, abs=0.03)
    assert len(history.nodes) == 3
    assert sorted(history.sample(1)[0]) == list(range(1000))


def test_a_few_dates_do_not_restore_the_promise():
    times = np.full(1000, np.nan)
    times[[100, 500, 900]] = 1, 2, 3
    history = graphage.date(at_random(3, 1000), times=times)
    assert history.correlation_range[0] < 0
    assert history.expected_correlation < 0.1


def test_a_gamma_that_is_given_keeps_the_models_own_promise():
    history = graphage.date(at_random(3, 200), gamma=-0.5)
    assert history.certainty.basis is Basis.CHECKED_MODEL
    assert history.correlation_range is None


def test_random_edges_on_five_nodes_are_mostly_rejected_even_at_a_mild_gamma():
    rng = np.random.default_rng(0)
    graphs = (Graph.of(at_random(5, 300, seed)) for seed in range(10))
    checks = [check_model(graph, -0.5, rng, gamma_known=False) for graph in graphs]
    assert sum(not check.model_fits for check in checks) >= 6
    assert any("signs of growth" in check.summary() for check in checks)


@pytest.mark.parametrize("gamma", [-3, -0.5, 0, 1])
@pytest.mark.parametrize("b", [0.02, 0.2, 1])
def test_the_models_ordinary_graphs_rule_out_random_edges(gamma, b):
    model, rng = Attachment(gamma, b), np.random.default_rng(0)
    graphs = (Graph.of(model.grow(1000, rng)) for _ in range(20))
    assert not any(weigh_no_growth(graph, model.grow, rng) for graph in graphs)


def test_a_dozen_nodes_are_never_promised_a_perfect_order():
    model, rng, found = Attachment(-3, 0.002), np.random.default_rng(0), []
    for _ in range(8):
        graph = Graph.of(model.grow(5000, rng))
        fitted = Attachment(-3, (graph.n_nodes - 2) / 4999)
        ranks = (posterior := CalibratedPosterior(graph, fitted, rng)).edges
        mean, variance = ranks.as_shares()
        assert mean.var() + variance.mean() == pytest.approx(1 / 12, rel=0.01)
        found.append((posterior.expected_correlation, correlation(ranks.mean, np.arange(5000))))
    promised, reached = np.transpose(found)
    assert promised.max() < 0.97
    assert promised.mean() == pytest.approx(reached.mean(), abs=0.06)


def test_many_repeats_do_not_cut_the_chain_short():
    model, rng = Attachment(0, 0.0005), np.random.default_rng(0)
    posterior = CalibratedPosterior(Graph.of(model.grow(200_000, rng)), model, rng)
    reached = correlation(posterior.edges.mean, np.arange(200_000))
    assert posterior.expected_correlation == pytest.approx(reached, abs=0.04)
    assert coverage(posterior.edges) == pytest.approx(0.9, abs=0.04)
