import numba
import numpy as np
import pytest
from multigraphs import count_starts

import graphage
from graphage.models.attachment import Attachment, grow_to_plan
from graphage.posterior import lanes
from graphage.posterior.base import first_ranks
from graphage.posterior.births.calibrated import CalibratedPosterior
from graphage.posterior.births.posterior import BirthPosterior, Schedule
from graphage.posterior.swaps.posterior import SwapPosterior
from graphage.posterior.trees import TreePosterior
from graphage.structure.baselines import onion_ranks
from graphage.structure.forest import as_forest
from graphage.structure.graph import Graph


def correlation(one, other):
    return np.corrcoef(one, other)[0, 1]


@numba.njit
def apply_functions(values, logs, exponentials):
    vector = lanes.load(values, 0)
    lanes.store(logs, 0, lanes.log(vector))
    lanes.store(exponentials, 0, lanes.expm1(lanes.where(vector < 2.0, vector, 2.0)))
    return lanes.total(vector)


def test_lanes_match_numpy():
    values = np.geomspace(1e-6, 1e4, lanes.WIDTH, dtype=np.float32)
    logs, exponentials = np.empty((2, lanes.WIDTH), np.float32)
    assert apply_functions(values, logs, exponentials) == pytest.approx(values.sum(), rel=1e-6)
    assert logs == pytest.approx(np.log(values), abs=1e-5)
    assert exponentials == pytest.approx(np.expm1(np.minimum(values, 2)), rel=1e-4)


@pytest.mark.parametrize(("gamma", "roots"), [(0, []), (1, []), (0, [700])])
def test_a_tree_gets_its_exact_posterior(gamma, roots):
    rng = np.random.default_rng(1)
    graph = Graph.of(Attachment(gamma, 1).grow(4000, rng), np.array(roots, int))
    found, exact = BirthPosterior(graph, gamma, rng), TreePosterior(graph, as_forest(graph))
    assert np.abs(found.edges.mean - exact.edges.mean).mean() < 0.01 * 4000
    assert found.edges.variance.mean() == pytest.approx(exact.edges.variance.mean(), rel=0.03)
    assert correlation(found.nodes(rng).mean, exact.nodes(rng).mean) > 0.998
    assert np.abs(found.root_probability(rng) - exact.root_probability(rng)).sum() < 0.25


@pytest.mark.parametrize(("gamma", "starts"), [(0.5, 0.0), (-0.5, 0.0), (1, 0.05)])
def test_a_graph_with_cycles_matches_the_swap_chain(gamma, starts):
    rng = np.random.default_rng(2)
    plan = rng.choice(3, 1499, p=[starts, 0.7 - starts, 0.3])
    graph = Graph.of(grow_to_plan(gamma, plan, rng))
    found, exact = BirthPosterior(graph, gamma, rng), SwapPosterior(graph, gamma, rng)
    assert correlation(found.edges.mean, exact.edges.mean) > 0.985
    assert found.expected_correlation == pytest.approx(exact.expected_correlation, abs=0.02)
    draws = np.array(list(found.draws(100, rng)))
    assert {count_starts(graph.edges, rank) for rank in draws} == {graph.n_components}
    assert correlation(draws.mean(axis=0), found.edges.mean) > 0.97


@pytest.mark.parametrize(("gamma", "b"), [(-6, 1), (-3, 0.7)])
def test_steep_kernels_are_calibrated(gamma, b):
    rng, truth = np.random.default_rng(3), np.arange(20_000)
    graph = Graph.of(Attachment(gamma, b).grow(len(truth), rng))
    found = CalibratedPosterior(graph, Attachment(gamma, b), rng)
    low, high = found.edges.interval
    assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.9, abs=0.025)
    assert correlation(found.edges.mean, truth) > correlation(onion_ranks(graph), truth)


@pytest.mark.parametrize(("gamma", "b"), [(1.2, 0.75), (1.5, 0.7)])
def test_rising_kernels_need_no_correction(gamma, b):
    rng, truth = np.random.default_rng(3), np.arange(20_000)
    graph = Graph.of(Attachment(gamma, b).grow(len(truth), rng))
    found = BirthPosterior(graph, gamma, rng, schedule=Schedule(15, 3, 3, 3))
    low, high = found.edges.interval
    score = correlation(found.edges.mean, truth)
    assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.9, abs=0.015)
    assert found.expected_correlation == pytest.approx(score, abs=0.03)
    assert score > correlation(onion_ranks(graph), truth)


@pytest.mark.parametrize("roots", [None, [0]])
def test_dense_graphs_under_a_steep_kernel_are_calibrated(roots):
    rng, truth, model = np.random.default_rng(3), np.arange(20_000), Attachment(-4, 0.15)
    graph = Graph.of(model.grow(len(truth), rng), roots)
    found = CalibratedPosterior(graph, model, rng)
    for ranks, true in (found.edges, truth), (found.nodes(rng), first_ranks(graph, truth)):
        low, high = ranks.interval
        assert np.mean((low <= true) & (true <= high)) == pytest.approx(0.9, abs=0.04)
    score = correlation(found.edges.mean, truth)
    assert score > correlation(onion_ranks(graph), truth)
    assert found.expected_correlation == pytest.approx(score, abs=0.015)


@pytest.mark.parametrize("b", [0, 0.001])
def test_nodes_of_thousands_of_edges_keep_the_ranks_centred(b):
    edges = graphage.simulate(graphage.Attachment(-8, b), edges=10_000, seed=1).edges
    history = graphage.date(edges, gamma=-8, check=False)
    assert history.rank.mean() == pytest.approx(5000, rel=0.05)
