import datetime
from dataclasses import replace
from itertools import permutations

import enumeration
import grown
import joblib
import numpy as np
import polars as pl
import pytest
from scipy.stats import rankdata

import graphage
from graphage.dating.dates.known import KnownDates
from graphage.structure.graph import Graph

NAN = np.nan


def score(history, network, rows):
    return np.corrcoef(history.rank[rows], rankdata(network.times)[rows])[0, 1]


def assert_dates_keep_their_order(rank, times):
    dated = np.flatnonzero(~np.isnan(times))
    earlier = times[dated, None] < times[dated]
    assert (rank[dated, None] < rank[dated])[earlier].all()


@pytest.fixture(scope="module")
def papers():
    rng = np.random.default_rng(0)
    network = grown.coauthors(200, rng)
    times = grown.keep(network.times, 0.1, rng)
    return network, times, graphage.date(network, times=times)


@pytest.mark.parametrize("seed", range(6))
def test_the_conditioned_posterior_agrees_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    gamma = rng.uniform(-1.5, 1.5)
    network = graphage.simulate(graphage.Attachment(gamma, 0.7), edges=7, seed=seed)
    times = grown.keep(network.times // (1 + seed % 2), 0.5, rng)
    ranks, chance = enumeration.histories(network.edges, gamma)
    earlier = times[:, None] < times
    chance = chance * (ranks[:, :, None] < ranks[:, None])[:, earlier].all(axis=1)
    # Where the first edge seldom moves, one run's means have a standard deviation of 0.02.
    runs = (graphage.date(network, times=times, gamma=gamma, check=False, seed=n) for n in range(3))
    found = np.mean([history.rank for history in runs], axis=0)
    assert found == pytest.approx(chance @ ranks / chance.sum(), abs=0.05)


def test_the_learner_dates_a_network_that_the_model_misses(papers):
    network, times, history = papers
    undated = np.isnan(times)
    assert (history.method, history.model_fits) == ("learned", False)
    assert score(graphage.date(network, ignore_times=True, gamma=1), network, undated) < 0.6
    assert score(history, network, undated) > 0.9
    assert history.expected_correlation == pytest.approx(score(history, network, undated), abs=0.05)


def test_the_learner_s_intervals_cover(papers):
    # One draw's errors move together, which gives its coverage a standard deviation of 0.05.
    network, rng, covered = papers[0], np.random.default_rng(1), []
    for times in [papers[1], *(grown.keep(network.times, 0.1, rng) for _ in range(5))]:
        history = graphage.date(network, times=times)
        inside = (history.time_low <= network.times) & (network.times <= history.time_high)
        covered.append(inside[np.isnan(times)].mean())
    assert 0.85 < np.mean(covered) < 0.95


def test_known_dates_are_kept_in_ranks_times_and_draws(papers):
    _, times, history = papers
    dated = ~np.isnan(times)
    for each in history.time, history.time_low, history.time_high:
        assert np.array_equal(each[dated], times[dated])
    assert history.edges["dated"].to_list() == dated.tolist()
    draws = history.sample(100)
    for rank in history.rank, *draws[:5]:
        assert_dates_keep_their_order(rank, times)
    assert (np.sort(draws) == np.arange(len(times))).all()
    assert np.corrcoef(draws.mean(axis=0), history.rank)[0, 1] > 0.99
    assert history.probability_before(int(np.nanargmin(times)), int(np.nanargmax(times))) == 1
    assert history.snapshot(0.25).sum() == pytest.approx(len(times) / 4, abs=1)
    assert history.root_probability.sum() == pytest.approx(1)


def test_rows_and_labels_are_no_evidence(papers):
    network, times, history = papers
    rng = np.random.default_rng(1)
    order = rng.permutation(network.n_edges)
    edges = rng.permuted(rng.permutation(network.n_nodes)[network.edges[order]], axis=1)
    assert (
        np.corrcoef(graphage.date(edges, times=times[order]).rank, history.rank[order])[0, 1] > 0.99
    )


def test_one_seed_gives_one_answer_on_any_number_of_threads():
    rng = np.random.default_rng(0)
    network = grown.coauthors(1400, rng)
    times = grown.keep(network.times, 0.3, rng)
    ranks = []
    for n_jobs in 1, 3:
        with joblib.parallel_config(n_jobs=n_jobs):
            ranks.append(graphage.date(network, times=times, gamma=1).rank)
    assert np.array_equal(*ranks)


def test_dates_that_say_nothing_earn_no_promise(papers):
    network, times, _ = papers
    noise = np.where(np.isnan(times), NAN, np.random.default_rng(2).random(len(times)))
    history = graphage.date(network, times=noise)
    assert history.expected_correlation < 0.2
    assert np.mean(history.rank_high - history.rank_low) > 0.8 * len(times)


def test_dates_that_are_no_random_sample_earn_no_promise(papers):
    network = papers[0]
    history = graphage.date(network, times=np.where(network.times < 50, network.times, NAN))
    assert history.expected_correlation is None
    assert "not a random sample" in history.summary()


@pytest.mark.parametrize("count", [1, 2, 3, 9])
def test_a_few_dates_give_a_range_and_no_single_promise(papers, count):
    network = papers[0]
    times = grown.keep(network.times, count / network.n_edges, np.random.default_rng(count))
    history = graphage.date(network, times=times, method="pretrained")
    assert history.expected_correlation is None
    low, high = history.correlation_range
    assert low <= score(history, network, np.isnan(times)) <= high + 0.05
    assert np.isfinite(history.time).sum() == (1 if count == 1 else network.n_edges)
    assert_dates_keep_their_order(history.sample(1)[0], times)


@pytest.mark.parametrize("share", [0.002, 0.3])
def test_dates_do_no_harm_where_the_model_holds_on_a_large_graph(share):
    network = graphage.simulate(graphage.Attachment(1, 1), edges=8000, seed=3)
    times = grown.keep(network.times, share, np.random.default_rng(3))
    undated = np.isnan(times)
    history = graphage.date(network, times=times, gamma=1)
    gain = score(history, network, undated)
    gain -= score(graphage.date(network, ignore_times=True, gamma=1), network, undated)
    assert gain > (0.005 if share > 0.1 else -1e-9)
    assert_dates_keep_their_order(history.rank, times)


def test_with_every_date_known_only_ties_are_resolved():
    network = graphage.simulate(graphage.Attachment(1, 0.8), edges=300, seed=1)
    exact = graphage.date(network)
    assert np.array_equal(exact.rank, network.times)
    assert np.array_equal(exact.sample(1)[0], network.times)
    assert "Every edge already has a date" in exact.summary()
    coarse = graphage.date(network, times=network.times // 100)
    assert np.array_equal(coarse.rank // 100, network.times // 100)
    assert score(coarse, network, network.times < 100) > 0.4


@pytest.mark.parametrize("method", ["exact", "collapsed", "acyclic", "mcmc", "onion", "degree"])
def test_every_method_keeps_the_order_of_dates(method):
    network = graphage.simulate(graphage.Attachment(), edges=60, seed=1)
    times = grown.keep(network.times, 0.3, np.random.default_rng(0))
    history = graphage.date(network, times=times, method=method, gamma=1)
    assert history.method == method
    assert_dates_keep_their_order(history.rank, times)


def test_dates_come_back_as_dates():
    days = [datetime.date(2020, 3, 1), None, datetime.date(2020, 3, 11)]
    frame = pl.DataFrame({"source": list("abc"), "target": list("bcd"), "date": days})
    history = graphage.date(frame, root="a")
    assert history.edges["time"].to_list() == [days[0], datetime.date(2020, 3, 6), days[2]]
    assert history.nodes["time"].dtype == pl.Date


def test_impossible_dates_are_kept_and_reported():
    path = [(0, 1), (1, 2), (2, 3), (3, 4)]
    merged = graphage.date(path, times=[1, 9, 2, NAN])
    assert "1 more start" in merged.summary()
    contradicted = graphage.date(path, times=[1, 9, 2, NAN], root=0)
    assert "Dated before an ancestor: 1 node ('3')" in contradicted.summary()
    for history in merged, contradicted:
        assert history.time[:3].tolist() == [1, 9, 2]
        assert history.rank[0] < history.rank[2] < history.rank[1]


@pytest.mark.parametrize("seed", range(20))
def test_extra_starts_are_the_fewest_in_any_order(seed):
    rng = np.random.default_rng(seed)
    graph = Graph.of(np.array([rng.choice(7, 2, replace=False) for _ in range(6)]))
    times = grown.keep(rng.integers(0, 4, 6), 0.8, rng)

    def n_starts(order):
        return sum(
            not np.isin(graph.edges[edge], graph.edges[list(order[:step])]).any()
            for step, edge in enumerate(order)
        )

    def is_allowed(order):
        return (np.diff([times[edge] for edge in order if not np.isnan(times[edge])]) >= 0).all()

    fewest = min(map(n_starts, filter(is_allowed, permutations(range(6)))))
    dates = KnownDates(graph, np.c_[times, times], np.full((graph.n_nodes, 2), NAN))
    assert dates.n_extra_starts() == fewest - graph.n_components


def test_node_dates_improve_and_bound_the_edges_of_a_graph_with_cycles():
    network = graphage.simulate(graphage.Attachment(0.5, 0.6), edges=2000, seed=2)
    born = np.full(network.n_nodes, np.inf)
    np.minimum.at(born, network.edges.ravel(), np.repeat(network.times, 2))
    given = grown.keep(born, 0.5, np.random.default_rng(2))
    history = graphage.date(replace(network, times=None, node_times=given))
    assert not (history.time_low[:, None] < given[network.edges]).any()
    undated = ~history.edges["dated"].to_numpy()
    without = graphage.date(network, ignore_times=True)
    assert score(history, network, undated) > score(without, network, undated) + 0.05
    inside = (history.time_low <= network.times) & (network.times <= history.time_high)
    assert inside[undated].mean() > 0.8
    shown = history.nodes.sort("node")["time"].to_numpy()
    assert np.array_equal(shown[~np.isnan(given)], given[~np.isnan(given)])


@pytest.mark.parametrize("seed", range(40))
def test_any_small_graph_with_any_dates_gets_a_finite_answer_in_order(seed):
    rng = np.random.default_rng(seed)
    n_edges = int(rng.choice([1, 2, 3, 6, 40]))
    child = np.arange(1, n_edges + 1)
    is_tree = seed % 2
    edges = np.c_[rng.integers(0, child), child] if is_tree else rng.integers(0, 30, (n_edges, 2))
    times = grown.keep(rng.integers(0, rng.choice([1, 3, 100]), n_edges), rng.choice([0.4, 1]), rng)
    node_times = {int(node): rng.integers(100) for node in edges[:, 1]} if seed % 5 == 0 else None
    history = graphage.date(
        edges,
        times=times,
        node_times=node_times,
        gamma=float(rng.choice([1, 9])),
        root=int(edges[0, 0]) if seed % 3 == 0 else None,
    )
    assert ((history.rank >= 0) & (history.rank <= n_edges - 1 + 1e-6)).all()
    assert_dates_keep_their_order(history.rank, times)
    assert history.summary()
    assert len(history.edges) == n_edges
    assert history.nodes["rank"].is_finite().all()


@pytest.mark.parametrize("count", [10, 60])
@pytest.mark.parametrize("typo", [201, 20100])
def test_a_mistyped_year_is_named_and_kept_and_spoils_no_other_edge(papers, count, typo):
    edges, years = papers[0].edges, 2000 + papers[0].times / 10
    right = grown.keep(years, count / len(years), np.random.default_rng(count))
    row, undated = np.flatnonzero(~np.isnan(right))[count // 2], np.isnan(right)
    mistyped = np.where(np.arange(len(years)) == row, typo, right)
    clean, spoilt = (graphage.date(edges, times=times) for times in (right, mistyped))
    assert "Far from" not in clean.summary()
    assert "1 date ({} for '{}' and '{}')".format(typo, *edges[row]) in spoilt.summary()
    assert spoilt.time[row] == typo
    assert 1995 < spoilt.time[undated].min() < spoilt.time[undated].max() < 2025
    assert 1975 < spoilt.time_low[undated].min() < spoilt.time_high[undated].max() < 2045


def test_a_heavy_tail_of_ages_is_no_mistake(papers):
    ages = np.sort(np.random.default_rng(0).lognormal(3, 1.5, papers[0].n_edges))[::-1]
    shown = grown.keep(ages, 0.2, np.random.default_rng(1))
    history = graphage.date(papers[0].edges, times=shown, ages=True)
    assert "Far from" not in history.summary()
    assert history.time_high[np.isnan(shown)].max() > 0.9 * np.nanmax(shown)
