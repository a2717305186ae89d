import enumeration
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from multigraphs import count_starts, multigraphs, parse, start_rate

from graphage.posterior.base import ranks_in
from graphage.posterior.starts import date_levels, loop_only, nearest_history
from graphage.posterior.swaps.chain import SwapChain, independent_starts, rules_for
from graphage.posterior.swaps.posterior import SwapPosterior
from graphage.structure.graph import Graph

LOOPY = parse("0-1 0-1 1-2 2-0 2-2 2-3 3-4")
EXACT = [(np.nan, np.nan), (np.nan, np.nan), (1.0, 1.0), (2.0, 2.0), (3.0, 3.0)]
RANGES = [(0.5, 1.5), (1.2, 2.5), (1.7, 3.5), (2.0, 2.7), (-np.inf, 1.1), (2.6, np.inf)]
DATES = st.one_of(
    st.lists(st.sampled_from(kinds), min_size=30, max_size=30) for kinds in (EXACT, EXACT + RANGES)
)


def keeps_dates(ranks, dates):
    is_earlier = dates[:, 1:] < dates[:, 0]
    return ~(is_earlier & (ranks[..., :, None] > ranks[..., None, :])).any(axis=(-1, -2))


def chain_means(graph, gamma, levels=None):
    rng = np.random.default_rng(0)
    (order,) = independent_starts(graph, gamma, 1, rng, levels)
    # Under a steep fall, a component that begins with a loop seldom trades places with another.
    is_slow = gamma < -1 and graph.n_components > 1 and loop_only(graph).any()
    chain = SwapChain(rules_for(graph, order, levels), order, gamma, rng)
    chain.run(600_000 if is_slow else 60_000)
    return chain.tally.edges[:, 0] / chain.n_sweeps, chain.rules


@settings(max_examples=60)
@given(multigraphs(), st.floats(-2, 2), st.sampled_from([(), (0,)]))
def test_the_chain_agrees_with_enumeration(edges, gamma, roots):
    graph = Graph.of(edges, np.array(roots, int))
    exact = enumeration.mean_ranks(edges, gamma, roots=roots, start_rate=start_rate(graph, gamma))
    assert chain_means(graph, gamma)[0] == pytest.approx(exact, abs=0.1)


@settings(max_examples=80)
@given(multigraphs(), st.floats(-1, 1.5), DATES)
def test_dates_condition_the_chain(edges, gamma, dates):
    graph, dates = Graph.of(edges), np.array(dates[: len(edges)])
    ranks, chance = enumeration.histories(edges, gamma, start_rate=start_rate(graph, gamma))
    chance = chance * keeps_dates(ranks, dates)
    means, rules = chain_means(graph, gamma, date_levels(dates, len(edges)))
    assert rules.may_merge == (chance.sum() == 0)
    if not rules.may_merge:
        assert means == pytest.approx(chance @ ranks / chance.sum(), abs=0.1)


@given(multigraphs(30, 20), DATES, st.randoms())
def test_any_wish_becomes_a_history_that_keeps_the_dates(edges, dates, random):
    graph, dates = Graph.of(edges), np.array(dates[: len(edges)])
    wish = np.array([random.random() for _ in edges])
    assert count_starts(edges, ranks_in(nearest_history(graph, wish))) == graph.n_components
    order = nearest_history(graph, wish, date_levels(dates, len(edges)))
    assert sorted(order) == list(range(len(edges)))
    assert keeps_dates(ranks_in(order), dates)


@pytest.mark.parametrize(
    ("gamma", "roots", "expected"),
    [
        (-1, [], [2.137608, 2.137608, 1.985617, 1.985617, 2.858297, 4.179656, 5.715595]),
        (1, [3], [4.260141, 4.260141, 2.894070, 2.894070, 3.013007, 0.096561, 3.582011]),
    ],
)
def test_reference_values(gamma, roots, expected):
    assert enumeration.mean_ranks(LOOPY, gamma, roots=roots) == pytest.approx(expected, abs=1e-6)
    found = SwapPosterior(Graph.of(LOOPY, np.array(roots, int)), gamma, np.random.default_rng(1))
    assert found.edges.mean == pytest.approx(expected, abs=0.06)
    assert found.edges.mean[0] == found.edges.mean[1]


def test_spread_nodes_and_roots_agree_with_enumeration():
    ranks, chance = enumeration.histories(LOOPY, 0.5)
    rng = np.random.default_rng(2)
    found = SwapPosterior(Graph.of(LOOPY), 0.5, rng)
    firsts = np.array([ranks[:, (node == LOOPY).any(axis=1)].min(axis=1) for node in range(5)]).T
    assert found.edges.variance == pytest.approx(chance @ ranks**2 - (chance @ ranks) ** 2, abs=0.1)
    assert found.nodes(rng).mean == pytest.approx(chance @ firsts, abs=0.05)
    assert found.root_probability(rng) == pytest.approx(chance @ (firsts == 0) / 2, abs=0.02)


def test_an_error_in_gamma_is_averaged_over():
    found = SwapPosterior(Graph.of(LOOPY), 0.0, np.random.default_rng(3), gamma_error=1.0)
    either_side = np.mean([enumeration.mean_ranks(LOOPY, gamma) for gamma in (-1, 1)], axis=0)
    assert found.edges.mean == pytest.approx(either_side, abs=0.05)
