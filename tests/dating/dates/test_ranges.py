import enumeration
import grown
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphage
from graphage.dating.dates.scale import Scale
from graphage.structure.ranks import correlation

ENDS = st.sampled_from([-np.inf, 0, 1, 2, 3.5, 7, 8, np.inf])
RANGES = st.tuples(ENDS, ENDS).map(sorted).filter(lambda pair: np.isfinite(pair).any())


def random_ranges(times, rng, width):
    before, after = rng.exponential(width, (2, len(times))) * (rng.random(len(times)) < 0.7)
    ranges = np.c_[times - before, times + after]
    ranges[rng.random(len(times)) < 0.1, rng.integers(2)] = np.nan
    return np.where(rng.random((len(times), 1)) < 0.3, np.nan, ranges)


def snapshots(times):
    cuts = np.quantile(times, [1 / 3, 2 / 3, 1])
    period = np.searchsorted(cuts, times)
    return period, np.c_[np.r_[-np.inf, cuts][period], cuts[period]]


@given(st.lists(RANGES, min_size=1, max_size=12))
def test_the_scale_keeps_the_order_of_ranges_that_do_not_meet(ranges):
    ranges = np.array(ranges)
    scale = Scale.of(ranges)
    is_before = ranges[:, 1:] < ranges[:, 0]
    assert (scale.end[:, None] <= scale.start + 1e-6)[is_before].all()
    assert -1e-6 < scale.start.min() < scale.end.max() < len(ranges) + 1e-6


@pytest.mark.parametrize("seed", range(4))
def test_overlapping_ranges_agree_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    network = graphage.simulate(graphage.Attachment(0.5, 0.7), edges=7, seed=seed)
    ranges = random_ranges(network.times, rng, 1.5)
    ranks, chance = enumeration.histories(network.edges, 0.5)
    chance *= (ranks[:, :, None] < ranks[:, None])[:, ranges[:, 1:] < ranges[:, 0]].all(axis=1)
    history = graphage.date(network, times=ranges, gamma=0.5, check=False)
    assert history.rank == pytest.approx(chance @ ranks / chance.sum(), abs=0.07)


@pytest.mark.parametrize("method", ["auto", "pretrained", "collapsed", "acyclic", "onion"])
def test_no_estimate_leaves_its_range(method):
    rng = np.random.default_rng(0)
    network = grown.coauthors(40, rng)
    ranges = random_ranges(network.times, rng, 4)
    history = graphage.date(network, times=ranges, method=method, check=method == "auto")
    for times in history.time, history.time_low, history.time_high:
        assert times is None or not ((times < ranges[:, 0]) | (times > ranges[:, 1])).any()
    assert np.isfinite(history.time).all()
    assert (history.rank[:, None] < history.rank)[ranges[:, 1:] < ranges[:, 0]].all()


def test_a_day_inside_a_month_is_not_surely_after_it():
    star = [(0, leaf) for leaf in range(1, 5)]
    history = graphage.date(star, times=[(1, 31), (20, 20), (40, 40), (0, 0)])
    assert 0.2 < history.probability_before(0, 1) < 0.8
    assert history.probability_before(0, 2) == 1
    assert 1 <= history.time_low[0] < history.time_high[0] <= 31


def test_snapshots_and_tied_times_are_put_in_order_alike():
    network = grown.coauthors(300, np.random.default_rng(1))
    period, ranges = snapshots(network.times)
    for times in period, ranges:
        history = graphage.date(network, times=times, method="pretrained")
        scores = [
            correlation(history.rank[period == p], network.times[period == p]) for p in range(3)
        ]
        assert min(scores) > 0.6
    assert (
        np.mean((history.time_low <= network.times) & (network.times <= history.time_high)) > 0.85
    )
    assert np.isneginf(history.time_low[period == 0]).all()
    assert np.isfinite(history.time_low[period > 0]).all()


def test_the_range_of_a_node_holds_its_estimate():
    network = grown.coauthors(60, np.random.default_rng(2))
    born = np.full(network.n_nodes, np.inf)
    np.minimum.at(born, network.edges.ravel(), np.repeat(network.times, 2))
    ranges = {node: (time // 10 * 10, time // 10 * 10 + 9) for node, time in enumerate(born[:100])}
    history = graphage.date(network, ignore_times=True, node_times=ranges, method="pretrained")
    for row in history.nodes.filter("dated").iter_rows(named=True):
        earliest, latest = ranges[row["node"]]
        assert earliest <= row["time_low"] <= row["time"] <= row["time_high"] <= latest
        assert row["time_low"] < row["time_high"]


@pytest.mark.parametrize("method", ["auto", "exact", "onion"])
def test_the_ranks_of_nodes_follow_their_dates(method):
    # The second index case comes early, and its first link late.
    dates = {"a": 0, "x": 1, "b": 2, "c": 3, "d": 4, "y": 9}
    links = [("a", "b"), ("b", "c"), ("c", "d"), ("x", "y")]
    nodes = graphage.date(links, directed=True, node_times=dates, method=method).nodes
    assert nodes["node"].to_list() == list(dates)
    assert nodes["rank"].is_sorted()


def test_ages_come_back_as_ages():
    network = grown.coauthors(40, np.random.default_rng(4))
    ages = grown.keep(100 - network.times, 0.5, np.random.default_rng(0))
    history = graphage.date(network.edges, times=ages, ages=True, method="pretrained")
    assert np.array_equal(history.time[~np.isnan(ages)], ages[~np.isnan(ages)])
    assert correlation(history.rank, history.time) < -0.9
    assert (history.time_low <= history.time).all()
    assert (history.time <= history.time_high).all()
    for name in "time", "time_low", "time_high":
        assert history.edges[name.replace("time", "time_ago")].to_list() == [
            *getattr(history, name)
        ]


def test_a_month_comes_back_as_days_of_that_month(tmp_path):
    path = tmp_path / "contacts.csv"
    rows = ["a,b,2014-07-02", "b,c,2014-08-XX", "b,d,2014-08-20", "d,e,2014", "e,a,2015-01-09"]
    path.write_text("\n".join(["source,target,date", *rows]))
    history = graphage.date(path)
    month, year = (history.edges.row(row, named=True) for row in (1, 3))
    assert month["time_low"].month == month["time_high"].month == 8
    assert year["time_low"].year == year["time_high"].year == 2014
    assert 0.1 < history.probability_before(1, 2) < 0.9


def test_snapshots_dated_by_the_month_do_not_heap_edges_into_those_months():
    papers = grown.coauthors(90, np.random.default_rng(2))
    taken = {"2003-01": 30, "2006-01": 60, "2009-01": 90}
    network = graphage.from_snapshots(
        {key: papers.edges[papers.times < n] for key, n in taken.items()}
    )
    edges = graphage.date(network, method="pretrained").edges
    assert edges["time"].dt.strftime("%Y-%m").is_in(list(taken)).mean() < 0.15
    is_first = np.isinf(network.time_ranges[:, 0])
    assert edges.filter(is_first)["time_low"].is_null().mean() > 0.8


def test_an_open_range_among_exact_dates_is_placed_by_its_neighbours():
    papers = grown.coauthors(100, np.random.default_rng(5))
    bounds, is_open = np.c_[papers.times, papers.times], np.arange(papers.n_edges) % 4 == 0
    bounds[is_open] = -np.inf, 100
    history, truth = graphage.date(papers.edges, times=bounds), papers.times[is_open]
    assert correlation(history.time[is_open], truth) > 0.9
    assert (
        np.mean((history.time_low[is_open] <= truth) & (truth <= history.time_high[is_open])) > 0.85
    )
    assert (history.rank_sd[~is_open] > 1).mean() > 0.9


@pytest.mark.parametrize("count", [1, 2, 5])
def test_times_whose_order_is_certain_are_spread_as_order_statistics_are(count):
    chain = np.c_[np.arange(2 * count), 1 + np.arange(2 * count)]
    ranges = np.repeat([(0, 1), (5, 6)], count, axis=0)
    history = graphage.date(chain, times=ranges, root=0, method="mcmc")
    drawn = np.sort(np.random.default_rng(0).random((20_000, count)))
    expected = np.tile([drawn.mean(axis=0), *np.quantile(drawn, [0.05, 0.95], axis=0)], 2)
    found = np.array([history.time, history.time_low, history.time_high]) - ranges[:, 0]
    assert found == pytest.approx(expected, abs=0.015)


def test_lone_ranges_give_wide_intervals_to_edges_and_their_nodes():
    history = graphage.date([(0, 1), (1, 2), (2, 3)], times=[(0, 10), (20, 30), (40, 90)])
    assert history.time_low == pytest.approx([0.5, 20.5, 42.5])
    assert history.time_high == pytest.approx([9.5, 29.5, 87.5])
    assert (history.nodes["time_high"] - history.nodes["time_low"]).min() > 8


def test_a_range_that_says_nothing_does_no_harm_among_exact_dates():
    edges = graphage.simulate(graphage.Attachment(0.5, 0.7), edges=200, seed=0).edges
    times = np.arange(200.0)
    ranges = np.c_[times, times]
    ranges[5::10] = 0, 199
    for method in "auto", "mcmc":
        history = graphage.date(edges, times=ranges, method=method)
        assert np.mean(((history.time_low <= times) & (times <= history.time_high))[5::10]) >= 0.75
        assert "Far from all" not in history.summary()


def test_a_range_is_spread_over_the_time_that_relatives_leave():
    path = [(0, 1), (1, 2), (2, 3), (3, 4)]
    history = graphage.date(path, root=0, times=[(2, 2), (1, 365), (20, 20), (22, 22)])
    assert 2 <= history.time_low[1] < 8 < history.time[1] < 15 < history.time_high[1] <= 20


def test_a_long_range_that_reaches_the_other_dates_is_not_far_out():
    star = [(0, leaf) for leaf in range(1, 11)]
    ranges = [(year, year) for year in range(1996, 2005)]
    for last, is_far in ((1800, 2003), False), ((0, np.inf), False), ((1800, 1801), True):
        assert ("Far from all" in graphage.date(star, times=[*ranges, last]).summary()) == is_far
