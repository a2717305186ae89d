import enumeration
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from multigraphs import count_starts, parse, trees
from scipy.stats import beta, chisquare

from graphage.posterior.beta import beta_interval
from graphage.posterior.trees import TreePosterior
from graphage.structure.forest import as_forest
from graphage.structure.graph import Graph

TREE = parse("0-1 1-2 1-3 3-4 4-5 4-6 4-7")


def solve(edges, roots=()):
    graph = Graph.of(edges, np.array(roots, int))
    return TreePosterior(graph, as_forest(graph))


@given(trees(), st.sampled_from([0, 1]), st.sampled_from([(), (0,), (1,)]))
def test_moments_equal_enumeration(edges, gamma, roots):
    ranks, chance = enumeration.histories(edges, gamma, roots=roots)
    found, rng = solve(edges, roots), np.random.default_rng(0)
    firsts = np.array([ranks[:, (edges == v).any(axis=1)].min(axis=1) for v in np.unique(edges)]).T
    for marginals, values in [(found.edges, ranks), (found.nodes(rng), firsts)]:
        mean = chance @ values
        assert marginals.mean == pytest.approx(mean, abs=1e-9)
        assert marginals.variance == pytest.approx(chance @ values**2 - mean**2, abs=1e-9)
    oldest = np.eye(len(edges) + 1)[roots[0]] if roots else chance @ (firsts == 0) / 2
    assert found.root_probability(rng) == pytest.approx(oldest, abs=1e-9)


def test_draws_are_uniform_over_histories():
    edges = parse("0-1 1-2 1-3 3-4 4-5")
    histories = {tuple(rank): 0 for rank in enumeration.histories(edges, 0)[0].tolist()}
    for rank in solve(edges).draws(4000, np.random.default_rng(1)):
        histories[tuple(rank.tolist())] += 1
    assert chisquare(list(histories.values())).pvalue > 0.001


def test_a_long_path_matches_its_closed_form():
    size = 200_000
    rank = solve(np.column_stack([np.arange(size), np.arange(1, size + 1)])).edges.mean
    # It grows at either end by coin flips, so an end edge is last with chance 1/2, and so on.
    assert rank[[0, -1]] == pytest.approx(size - 2, abs=1e-3)
    assert rank.mean() == pytest.approx((size - 1) / 2)


def test_a_forest_is_exact_within_its_trees():
    edges = np.vstack([TREE, parse("8-9 9-10 11-12")])
    found, rng = solve(edges), np.random.default_rng(2)
    draws = np.array(list(found.draws(3000, rng)))
    assert {count_starts(edges, rank) for rank in draws} == {3}
    within = draws[:, :7].argsort(axis=1).argsort(axis=1)
    assert within.mean(axis=0) == pytest.approx([4, 4, 1.5, 1, 3.5, 3.5, 3.5], abs=0.12)
    assert found.edges.mean.sum() == pytest.approx(45)
    assert found.root_probability(rng).sum() == pytest.approx(1)


def test_tabulated_beta_quantiles_match_scipy():
    early, late = np.exp(np.random.default_rng(3).uniform(-1, 13, (2, 12_000)))
    law = beta(early, late)
    for found, level in zip(beta_interval(law.mean(), law.var()), (0.05, 0.95), strict=True):
        assert np.abs((found - law.ppf(level)) / law.std()).max() < 0.02
