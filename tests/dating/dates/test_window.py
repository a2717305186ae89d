from dataclasses import replace
from datetime import date

import grown
import numpy as np
import pytest

import graphage
from graphage.dating.dates.window import Window
from graphage.fitting.checks.attachment import ModelCheck
from graphage.structure.ranks import correlation

SIZE = 6000
ROWS = np.arange(SIZE)


@pytest.fixture(scope="module")
def network():
    return graphage.simulate(graphage.Attachment(0, 1), edges=SIZE, seed=11)


def date_with(network, is_dated, **options):
    history = graphage.date(network, times=np.where(is_dated, network.times, np.nan), **options)
    inside = (history.time_low <= network.times) & (network.times <= history.time_high)
    return history, inside[~is_dated].mean()


@pytest.mark.parametrize(
    ("is_dated", "before", "after"),
    [
        (ROWS < 8, False, True),
        (ROWS < 1200, False, True),
        ((ROWS > 2400) & (ROWS < 3600), True, True),
        (ROWS >= 4800, True, False),
        (ROWS >= SIZE - 30, True, False),
        ((ROWS < 4200) & (ROWS % 10 == 0), False, True),
    ],
)
def test_dates_from_one_part_leave_the_rest_open_and_in_order(network, is_dated, before, after):
    history, covered = date_with(network, is_dated, gamma=0, check=False)
    assert covered > 0.85
    assert (np.isinf(history.time_low).any(), np.isinf(history.time_high).any()) == (before, after)
    bare = graphage.date(network, ignore_times=True, gamma=0, check=False)
    scores = [correlation(each.rank[~is_dated], ROWS[~is_dated]) for each in (history, bare)]
    assert scores[0] > scores[1] - 0.02
    assert history.expected_correlation is None
    assert history.rank[is_dated].mean() == pytest.approx(ROWS[is_dated].mean(), abs=0.05 * SIZE)


@pytest.mark.parametrize("seed", [1000, 1001, 1003])
def test_a_middle_that_the_shape_hardly_shows_does_not_spoil_the_order(seed):
    network = graphage.simulate(graphage.Attachment(1, 0.75), edges=1000, seed=seed)
    is_dated = abs(network.times - 500) < 100
    history, covered = date_with(network, is_dated, gamma=1, check=False)
    bare = graphage.date(network.edges, gamma=1, check=False)
    scores = [correlation(h.rank[~is_dated], network.times[~is_dated]) for h in (history, bare)]
    assert scores[0] > scores[1] - 0.02
    assert covered > 0.8


@pytest.mark.parametrize(("chance_of_last", "is_open"), [(0.3, False), (0.99, True)])
def test_a_side_in_doubt_is_closed_but_allows_for_the_history_beyond(
    network, chance_of_last, is_open
):
    history, _ = date_with(network, ROWS >= 4800, gamma=0, check=False)
    chance = np.array([1 - chance_of_last, chance_of_last])
    window = Window(np.array([0, 0.8]), np.array([0.2, 1]), chance, 0.2)
    _, low, high = replace(history.dating.timeline, window=window).edges
    assert np.isfinite(high).all()
    assert np.isinf(low).any() == is_open
    assert np.mean((low <= network.times)[:4800]) > 0.9


def test_a_narrow_window_that_is_only_just_plausible_leaves_intervals_of_use(network):
    history, _ = date_with(network, ROWS % 600 == 300, gamma=0, check=False)
    window = Window(np.array([0, 0, 0.99]), np.array([1, 0.01, 1]), np.array([0.7, 0.15, 0.15]), 0)
    _, low, high = replace(history.dating.timeline, window=window).edges
    assert -SIZE < np.median(low) < 0 < SIZE < np.median(high) < 2 * SIZE


def test_a_random_sample_keeps_closed_intervals_and_its_promise(network):
    history, covered = date_with(network, ROWS % 60 == 7, gamma=0, check=False)
    assert 0.87 < covered < 0.95
    assert np.isfinite([history.time_low, history.time_high]).all()
    assert history.expected_correlation > 0.7


@pytest.mark.parametrize("years", [(0, 40), (90, 130), (195, 200)])
def test_the_same_holds_where_no_model_fits(years):
    papers = grown.coauthors(200, np.random.default_rng(3))
    is_dated = (years[0] <= papers.times) & (papers.times < years[1])
    history, covered = date_with(papers, is_dated, method="pretrained")
    assert covered > 0.85
    assert "open intervals" in history.summary()


@pytest.mark.parametrize(("part", "years"), [("first", (0, 40)), ("last", (160, 200))])
def test_naming_the_part_closes_its_own_side_and_orients_the_rest(part, years):
    papers = grown.coauthors(200, np.random.default_rng(3))
    is_dated = (years[0] <= papers.times) & (papers.times < years[1])
    history, covered = date_with(papers, is_dated, method="pretrained", dated_part=part)
    assert covered > 0.85
    is_open = np.isinf(history.time_low).any(), np.isinf(history.time_high).any()
    assert is_open == (part == "last", part == "first")
    assert correlation(history.rank[~is_dated], papers.times[~is_dated]) > 0.5


@pytest.mark.parametrize("count", [1, 2])
def test_even_one_date_can_be_named_the_last(count):
    papers = grown.coauthors(60, np.random.default_rng(4))
    is_dated = np.arange(papers.n_edges) >= papers.n_edges - count
    history, _ = date_with(papers, is_dated, method="pretrained", dated_part="last")
    assert history.rank[is_dated].min() > 0.6 * papers.n_edges


@pytest.mark.parametrize(
    ("is_dated", "is_open"),
    [
        (lambda node: node < 300, (False, True)),
        (lambda node: abs(node - 750) < 150, (True, True)),
        (lambda node: node >= 1200, (True, False)),
        (lambda node: node % 5 == 2, (False, False)),
    ],
    ids=["first", "middle", "last", "sample"],
)
def test_dated_nodes_have_a_window_too(is_dated, is_open):
    network = graphage.simulate(graphage.Attachment(0, 0.75), edges=2000, seed=5)
    born = np.full(network.n_nodes, np.inf)
    np.minimum.at(born, network.edges.ravel(), np.repeat(network.times, 2))
    known = {int(n): born[n] for n in np.flatnonzero(is_dated(born.argsort().argsort()))}
    history = graphage.date(network.edges, node_times=known, gamma=0, check=False)
    inside = (history.time_low <= network.times) & (network.times <= history.time_high)
    assert inside.mean() > 0.85
    assert (np.isinf(history.time_low).any(), np.isinf(history.time_high).any()) == is_open
    # Even the edges that no leaf's date settles gain.
    is_inner = (np.bincount(network.edges.ravel())[network.edges] > 1).all(axis=1)
    bare = graphage.date(network.edges, gamma=0, check=False)
    scores = [correlation(each.rank[is_inner], network.times[is_inner]) for each in (bare, history)]
    assert scores[1] > scores[0] + 0.015


@pytest.mark.parametrize("rows", [ROWS[:8], ROWS[-30:]])
def test_dates_that_are_extrapolated_far_can_still_be_used(network, rows, tmp_path):
    times = [None] * SIZE
    for step, row in enumerate(rows):
        times[row] = date(1700 + 10 * step, 1, 1)
    history = graphage.date(network.edges, times=times, gamma=0, check=False)
    assert {row["time"].year for row in history.edges.to_dicts()} & {1, 9999}
    history.write(tmp_path / "far.csv")
    assert graphage.read(tmp_path / "far.csv").time_unit == "date"


def test_ages_are_not_extrapolated_into_the_future(network):
    ages = np.where(ROWS < 1200, 100 - ROWS / 20, np.nan)
    history = graphage.date(network.edges, times=ages, ages=True, gamma=0, check=False)
    assert history.time.min() == history.time_low.min() == 0


def test_the_last_edges_of_a_tree_that_no_model_fits_are_not_taken_for_sampled_tips():
    rng = np.random.default_rng(0)
    child = np.arange(1, 3001)
    parent = (child * rng.random(3000) ** 0.7).astype(int)  # the young are favoured
    edges, is_hidden = np.c_[parent, child], child <= 2970
    edges[~is_hidden, 0] %= 2900
    bare = graphage.date(edges)
    dated = graphage.date(edges, times=np.where(is_hidden, np.nan, child))
    assert bare.method == dated.method == "pretrained"
    before, after = (
        np.corrcoef(each.rank[is_hidden], child[is_hidden])[0, 1] for each in (bare, dated)
    )
    assert after > before - 0.05


@pytest.mark.parametrize(("first", "last"), [(400, 600), (800, 1000), (970, 1000)])
def test_a_graph_that_the_check_wrongly_rejects_keeps_its_order(first, last, monkeypatch):
    monkeypatch.setattr(ModelCheck, "model_fits", False)
    network = graphage.simulate(graphage.Attachment(1, 0.75), edges=1000, seed=2)
    is_dated = (first <= network.times) & (network.times < last)
    (history, covered), bare = date_with(network, is_dated), graphage.date(network.edges)
    assert bare.method == "pretrained"
    scores = [correlation(h.rank[~is_dated], network.times[~is_dated]) for h in (history, bare)]
    assert scores[0] > scores[1] - 0.02
    assert covered > 0.8


@pytest.mark.parametrize("chance_of_last", [0, 0.05, 0.5, 0.95, 1])
def test_one_date_leaves_open_only_a_side_on_which_the_history_surely_goes_on(
    network, chance_of_last
):
    times = np.where(ROWS >= SIZE - 30, 2020.0, np.nan)
    history = graphage.date(network.edges, times=times, gamma=0, check=False)
    chance = np.array([1 - chance_of_last, chance_of_last])
    window = Window(np.array([0, 0.995]), np.array([0.005, 1]), chance, 0.005)
    ranks = SIZE * (window.expected[0] + np.array([0, 0.005]))
    timeline = replace(history.dating.timeline, window=window, ranks=ranks)
    time, low, high = np.array(timeline.edges)[:, 100:-100]
    assert np.isnan(time).all()
    assert np.isinf(low).any() == (chance_of_last == 1)
    assert np.isinf(high).any() == (chance_of_last == 0)
    assert (np.median(low) < 1900, np.median(high) > 2100) == tuple(chance[::-1] > 0)
    assert (low <= 2020).all()
    assert (high >= 2020).all()


@pytest.mark.parametrize("nodes_per_date", [1, 60])
def test_a_dated_nodes_rank_among_the_edges_is_not_certain(nodes_per_date):
    network = graphage.simulate(graphage.Attachment(0, 0.6), edges=600, seed=3)
    first = np.unique(network.edges, return_index=True)[1] // 2
    known = {node: node // nodes_per_date for node in range(network.n_nodes)}
    nodes = graphage.date(network.edges, node_times=known, method="pretrained").nodes.sort("node")
    low, high = nodes["rank_low"].to_numpy(), nodes["rank_high"].to_numpy()
    assert np.mean((low <= first) & (first <= high)) > 0.8


def test_tips_that_are_named_the_last_edges_leave_the_past_open():
    parents = np.r_[np.zeros(100, int), 1:101, np.arange(101, 201).repeat(4)]
    edges, times = np.c_[parents, 1:601], np.r_[[np.nan] * 400, 400:600]
    history = graphage.date(edges, times=times, dated_part="last")
    assert history.evidence.has_tip_dates
    assert np.isinf(history.time_low[:400]).mean() > 0.9
