import numpy as np
import pytest
from multigraphs import parse

from graphage.fitting.attachment.snapshot_gamma import estimate_b, estimate_gamma
from graphage.models.attachment import Attachment
from graphage.structure.graph import Graph


@pytest.mark.parametrize(
    ("gamma", "b", "size", "method"),
    [
        (0.5, 0.7, 1500, "stochastic EM"),
        (-1, 0.6, 1500, "matched to simulations"),
        (-3, 0.1, 8000, "matched to simulations"),
        (-5, 0.9, 1500, "degree likelihood"),
        (0.5, 0.7, 50_000, "degree likelihood"),
        (1.5, 0.8, 20_000, "stochastic EM on birth times"),
    ],
)
def test_gamma_is_recovered_within_its_error(gamma, b, size, method):
    rng = np.random.default_rng(size)
    graph = Graph.of(Attachment(gamma, b).grow(size, rng))
    found = estimate_gamma(graph, rng)
    assert found.method == method
    assert abs(found.gamma - gamma) < 3 * found.standard_error < 0.25 * max(abs(gamma), 1)
    assert estimate_b(graph) == pytest.approx(b, abs=0.04)


def test_the_error_belongs_to_the_graph_and_not_to_the_chains_luck():
    graph = Graph.of(Attachment(0.5, 0.5).grow(600, np.random.default_rng(0)))
    found = [estimate_gamma(graph, np.random.default_rng(seed))[:2] for seed in range(8)]
    gammas, errors = np.transpose(found)
    assert errors.max() < 1.8 * errors.min()
    assert gammas.std() < errors.mean()


def test_errors_hold_where_few_nodes_share_many_edges():
    rng, gammas = np.random.default_rng(5), np.repeat([-6, -3, -1, 0], 6)
    graphs = (Graph.of(Attachment(gamma, 0.03).grow(800, rng)) for gamma in gammas)
    found, errors = np.transpose([estimate_gamma(graph, rng)[:2] for graph in graphs])
    assert 0.5 < np.sqrt(np.nanmean(((found - gammas) / errors) ** 2)) < 1.6
    assert np.median(np.abs(found - gammas)) < 0.3


def test_edges_that_fell_at_random_among_a_few_nodes_are_not_matched():
    rng = np.random.default_rng(0)
    graphs = (Graph.of(rng.integers(5, size=(1000, 2))) for _ in range(4))
    assert {estimate_gamma(graph, rng).method for graph in graphs} == {"degree likelihood"}


def test_a_graph_without_its_loops_and_repeats_is_judged_by_its_degrees():
    rng = np.random.default_rng(0)
    edges = np.unique(np.sort(rng.integers(80, size=(1000, 2))), axis=0)
    found = estimate_gamma(Graph.of(edges[edges[:, 0] != edges[:, 1]]), rng)
    assert found.method == "degree likelihood"
    assert found.gamma < 0


@pytest.mark.parametrize("size", [6, 400, 9000])
def test_a_path_and_a_star_lie_at_the_bounds(size):
    rng, later = np.random.default_rng(0), np.arange(1, size + 1)
    path, star = (np.column_stack([earlier, later]) for earlier in (later - 1, 0 * later))
    assert estimate_gamma(Graph.of(path), rng).gamma == -10
    assert estimate_gamma(Graph.of(star), rng).gamma == 10


@pytest.mark.parametrize("text", ["0-1", "0-1 1-2", "0-0 0-0 0-0", "0-1 2-3 4-5"])
def test_a_flat_likelihood_gives_zero(text):
    found = estimate_gamma(Graph.of(parse(text)), np.random.default_rng(0))
    assert found.gamma == 0
    assert np.isnan(found.standard_error)
