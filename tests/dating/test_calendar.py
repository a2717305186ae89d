"""Outbreaks and phylogenies as users meet them: answers, summaries, files and pictures."""

import json
from dataclasses import replace
from datetime import date

import dated_trees
import joblib
import networkx as nx
import numpy as np
import pytest
from Bio import Phylo
from matplotlib.figure import Figure
from scipy import stats

import graphage
from graphage import InputError
from graphage.cli import main
from graphage.posterior.calendar import chain
from graphage.posterior.calendar.phylogenies.sampler import screen_lengths

TREE = "((a:0.02,b:0.06)x:0.05,(c:0.03,(d:0.01,e:0.04)z:0.03)y:0.04,f:0.07,g:0.13)top;"
TIPS = {"a": 1997, "b": 2001, "c": 1997, "d": 1998, "e": 2001, "f": 1997, "g": 2003}
CASES = """case,infector,onset
Ann,,2021-03-01
Bo,Ann,2021-03-07
Cy,Ann,2021-03-10
Di,Bo,2021-03-14
Ed,Cy or Di,2021-03-20
Flo,Ed,
Gus,Di,2021-03-XX
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calendar")
    (folder / "tree.nwk").write_text("[&R] " + TREE)
    (folder / "cases.csv").write_text(CASES)
    return folder


@pytest.fixture(scope="module")
def exact(folder):
    return graphage.date(folder / "tree.nwk", node_times=TIPS)


@pytest.fixture(scope="module")
def cases(folder):
    return graphage.date(folder / "cases.csv", serial_interval=(7, 2))


@pytest.fixture(scope="module")
def virus():
    rng = np.random.default_rng(5)
    return dated_trees.with_clock(dated_trees.coalescent(40, rng, window=4), rng, substitutions=6)


def test_lengths_that_are_times_give_the_root_the_rate_and_the_ancestors(exact):
    assert exact.summary().startswith("The root, 'top', dates to 19")
    assert "gamma" not in exact.summary()
    assert exact.gamma is None
    assert exact.parameters["clock_rate"] == pytest.approx(0.01, rel=1e-3)
    row = exact.ancestor("c", "e").row(0, named=True)
    assert (row["node"], row["parent"], row["time"]) == ("y", "top", pytest.approx(1994, abs=0.01))
    assert exact.ancestor("d", "z")["node"].item() == "z"


@pytest.mark.parametrize(("name", "format"), [("out.nwk", "newick"), ("out.nex", "nexus")])
def test_a_written_tree_starts_at_the_root_s_date(exact, tmp_path, name, format):
    exact.write(tmp_path / name)
    tree = Phylo.read(tmp_path / name, format)
    reach = {tip.name: 1990 + tree.distance(tip) for tip in tree.get_terminals()}
    assert reach == pytest.approx(TIPS, abs=0.01)
    assert np.nanmin(graphage.read(tmp_path / name).node_times) == pytest.approx(1990, abs=0.01)
    assert "height_90%_CI={" in tree.root.comment


def test_auspice_gets_dates_intervals_and_divergence(exact, tmp_path):
    exact.write(tmp_path / "t.auspice.json")
    dataset = json.loads((tmp_path / "t.auspice.json").read_text())
    assert dataset["version"] == "v2"
    assert {"updated", "panels"} <= set(dataset["meta"])
    low, high = dataset["tree"]["node_attrs"]["num_date"]["confidence"]
    assert 1989.9 < low < high < 1990.1
    tip = next(child for child in dataset["tree"]["children"] if child["name"] == "g")
    assert tip == {"name": "g", "node_attrs": {"num_date": {"value": 2003}, "div": 0.13}}


def test_auspice_gets_each_date_at_its_noon(tmp_path):
    (tmp_path / "cases.csv").write_text(CASES.replace("Cy or Di", "Di") + "Hal,Gus,asymptomatic\n")
    graphage.date(tmp_path / "cases.csv").write(tmp_path / "t.auspice.json")
    first = json.loads((tmp_path / "t.auspice.json").read_text())["tree"]["node_attrs"]
    assert (first["num_date"]["value"] - 2021) * 365 == pytest.approx(31 + 28 + 0.5)


def test_gephi_gets_a_start_for_every_case_and_link(cases, tmp_path):
    cases.write(tmp_path / "cases.gexf")
    graph = nx.read_gexf(tmp_path / "cases.gexf")
    assert graph.graph["mode"] == "dynamic"
    assert graph.nodes["Ann"]["start"] == "2021-03-01"
    assert all(start == graph.nodes[case]["start"] for _, case, start in graph.edges(data="start"))


@pytest.mark.parametrize("fault", ["early", "late", "long"])
def test_a_bad_tip_is_named_and_moves_nothing(virus, fault):
    dates, lengths = virus.tip_dates, virus.lengths.copy()
    tip = int(np.flatnonzero(virus.is_tip)[-10])
    dates[tip] += {"early": -10, "late": 10, "long": 0}[fault]
    lengths[tip - 1] += 20 * virus.rate * (fault == "long")
    history = graphage.date(virus._replace(lengths=lengths).network(dates))
    assert history.outliers == [tip]
    assert f"At odds with the clock, and set aside: '{tip}'" in history.summary()
    assert history.oldest(1)["node"].item() == 0
    assert history.node_times.time[[0, tip]] == pytest.approx(virus.time[[0, tip]], abs=0.5)


def test_after_rooting_every_edge_runs_from_parent_to_child(virus):
    network = virus.unrooted()
    history = graphage.date(replace(network, edges=network.edges[:, ::-1]))
    nodes = {row["node"]: row for row in history.nodes.to_dicts()}
    for source, target in history.edges.select("source", "target").rows():
        assert nodes[target]["parent"] == source
        assert nodes[source]["time"] <= nodes[target]["time"]
    assert history.oldest(1)["time"].item() == pytest.approx(virus.time[0], abs=0.5)


def test_shuffled_dates_show_no_clock_and_a_given_rate_needs_none(virus):
    dates = virus.tip_dates
    dates[virus.is_tip] = np.random.default_rng(0).permutation(dates[virus.is_tip])
    assert "show no clock" in graphage.date(virus.network(dates)).summary()
    one_date = np.where(np.arange(len(dates)) == len(dates) - 1, virus.time, np.nan)
    history = graphage.date(virus.network(one_date), clock_rate=virus.rate)
    _, low, high = history.node_times
    line = np.array(virus.tree(one_date).line_above(len(dates) - 1)[:-1])
    by_distance = virus.time[-1] - virus.lengths[line - 1].sum() / virus.rate
    assert 2014 < low[0] < by_distance < high[0] < 2018
    assert "no time scale" not in history.summary()


def test_a_single_line_of_descent_is_dated_by_a_given_rate():
    path = dated_trees.Truth(np.arange(-1, 3), np.arange(4.0), np.array([90.0, 110, 100]))
    history = graphage.date(path.network(np.r_[[np.nan] * 3, 3]), clock_rate=100)
    _, low, high = history.node_times
    assert ((low <= path.time) & (path.time <= high)).all()
    assert history.node_times.time == pytest.approx(path.time, abs=0.7)


def test_a_stem_without_a_length_stays_near_the_tree(virus):
    stemmed = dated_trees.Truth(np.r_[-1, virus.parent + 1], np.r_[virus.time[0], virus.time])
    root, first_branching = graphage.date(stemmed.network(stemmed.tip_dates)).node_times.time[:2]
    assert 0 < first_branching - root < np.ptp(virus.time)


def test_infectors_follow_the_density_of_the_wait(cases):
    chance = dict(cases.infectors.filter(case="Ed").select("infector", "probability").rows())
    density = stats.gamma.pdf([10, 6], 12.25, scale=4 / 7)
    assert [chance["Cy"], chance["Di"]] == pytest.approx(density / density.sum(), abs=0.02)
    assert "The likeliest infector is 'Di' for 'Ed'" in cases.summary()
    rows = {row["node"]: row for row in cases.nodes.to_dicts()}
    assert rows["Ed"]["parent"] == "Di"
    assert date(2021, 3, 25) <= rows["Flo"]["time"] <= date(2021, 3, 28)
    assert date(2021, 3, 14) < rows["Gus"]["time_low"] < rows["Gus"]["time_high"] < date(2021, 4, 1)


def test_candidates_may_belong_to_different_introductions(tmp_path):
    (tmp_path / "cases.csv").write_text("case,infector,onset\nA,,0\nB,,4\nC,A;B,11\nD,C,\n")
    history = graphage.date(tmp_path / "cases.csv", serial_interval=(7, 1))
    assert "2 separate introductions" in history.summary()
    assert history.ancestor("D", "B")["node"].item() == "B"
    history.report(tmp_path / "report.html")
    assert "The epidemic curve" in (tmp_path / "report.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="different trees"):
        history.ancestor("D", "A")


def test_the_latest_onsets_may_all_be_missing():
    truth = dated_trees.outbreak(120, np.random.default_rng(4))
    is_hidden = np.arange(120) >= 90
    history = graphage.date(truth.network(np.where(is_hidden, np.nan, truth.time)))
    _, low, high = history.node_times
    assert np.mean(((low <= truth.time) & (truth.time <= high))[is_hidden]) > 0.75
    assert history.parameters["serial_interval_mean"] == pytest.approx(10, abs=1.5)


def test_onsets_in_whole_days_get_whole_days_that_hold_nine_in_ten():
    rng = np.random.default_rng(8)
    truth = dated_trees.outbreak(800, rng, sd=1.5)
    is_hidden = rng.random(800) < 0.4
    times = graphage.date(truth.network(np.where(is_hidden, np.nan, truth.time))).node_times
    assert np.array_equal(times, np.rint(times))
    is_in = (times.low <= truth.time) & (truth.time <= times.high)
    assert is_in[is_hidden].mean() == pytest.approx(0.9, abs=0.04)


def test_chains_without_a_date_start_when_the_others_did():
    rng = np.random.default_rng(9)
    starts = np.floor(400 * rng.random(120) ** 2)
    onsets = np.c_[starts, starts + rng.poisson(6, 120)]
    onsets[80:] = np.nan
    pairs = graphage.Network(np.arange(240).reshape(-1, 2), np.arange(240), directed=True)
    history = graphage.date(replace(pairs, node_times=onsets.ravel()), method="calendar")
    time, low, high = np.array(history.node_times)[:, 160::2]
    for found, level in (time, 0.5), (low, 0.05), (high, 0.95):
        assert np.mean(starts[:80, None] <= found, axis=0) == pytest.approx(level, abs=0.04)


def test_three_dates_and_few_substitutions_keep_the_lengths_and_the_root_in_reach():
    rng = np.random.default_rng(3)
    for truth in dated_trees.phylogenies("coalescent, short sampling", 2, 30, 3):
        truth = dated_trees.with_clock(truth, rng, substitutions=1.5)
        is_dated = np.isin(np.arange(59), rng.choice(np.flatnonzero(truth.is_tip), 3, False))
        history = graphage.date(truth.network(np.where(is_dated, truth.time, np.nan)))
        assert "clock_rate" in history.parameters
        assert history.node_times.low[0] < truth.time[0] < history.node_times.high[0]


def test_a_negative_wait_is_kept_and_a_mistyped_year_is_named():
    truth = dated_trees.outbreak(40, np.random.default_rng(6), sd=6)
    dates = truth.time.copy()
    dates[38], dates[39] = dates[truth.parent[38]] - 1, dates[39] + 3650
    history = graphage.date(truth.network(dates))
    assert history.outliers == [39]
    assert history.node_times.time.tolist() == dates.tolist()
    dates[39] = np.nan
    without = graphage.date(truth.network(dates)).parameters["serial_interval_mean"]
    assert history.parameters["serial_interval_mean"] == pytest.approx(without)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"serial_interval": 7}, "a mean and a standard deviation"),
        ({"serial_interval": (7, 0)}, "both above 0"),
        ({"clock_rate": -1}, "above 0"),
        ({"clock_rate": 1e-3}, "needs branch lengths"),
        ({"clock_rate": 1e-3, "serial_interval": (7, 2)}, "not both"),
        ({"serial_interval": (7, 2), "method": "onion"}, "belong to method 'calendar'"),
    ],
)
def test_bad_options_are_refused(folder, options, message):
    with pytest.raises(InputError, match=message):
        graphage.date(folder / "cases.csv", **options)


def test_the_command_takes_a_serial_interval(folder, capsys):
    assert main(["date", str(folder / "cases.csv"), "--serial-interval", "7", "2"]) == 0
    assert "serial interval is 7 days (as given)" in capsys.readouterr().err


def test_a_tree_file_cannot_hold_rival_infectors(cases, tmp_path):
    with pytest.raises(InputError, match="several possible ones"):
        cases.write(tmp_path / "cases.nwk")


def test_a_doubtful_root_is_said_to_be_and_every_history_follows_the_tree():
    rng = np.random.default_rng(2)
    truth = dated_trees.with_clock(dated_trees.pure_birth(30, rng), rng, substitutions=1)
    history = graphage.date(truth.unrooted())
    assert "the intervals allow for its other places" in history.summary()
    tree = history.posterior.found.tree
    below = np.flatnonzero(tree.link[tree.source] >= 0)
    for rank in history.posterior.draws(200, rng):
        assert (rank[tree.link[tree.source[below]]] < rank[below]).all()


@pytest.mark.parametrize("unit", [1, 365])
def test_without_lengths_clades_that_were_sampled_late_may_have_branched_early(unit):
    rng, shares = np.random.default_rng(0), []
    for _ in range(3):
        truth = dated_trees.sampled_by_clade(100, rng, delay=2)
        found, time = graphage.date(truth.network(unit * truth.tip_dates)).node_times, truth.time
        shares.append(((found.low <= unit * time) & (unit * time <= found.high))[~truth.is_tip])
        assert np.median((found.high - found.low)[~truth.is_tip]) < 10 * unit * np.ptp(time)
        assert np.all(found.time[truth.parent[1:]] <= found.time[1:])
    assert np.mean(shares) > 0.8


def test_regular_waits_show_an_outbreak_with_no_root_and_only_its_tips_dated():
    truth = dated_trees.outbreak(150, np.random.default_rng(0))
    history = graphage.date(truth.edges, times=truth.tip_dates[1:])
    inner, times = ~truth.is_tip[1:], truth.time[1:]
    assert history.method == "calendar"
    assert np.mean(((history.time_low <= times) & (times <= history.time_high))[inner]) > 0.75


def test_a_tree_of_the_model_with_its_tips_dated_is_no_outbreak():
    edges = graphage.simulate(graphage.Attachment(1), edges=150).edges
    is_tip = np.bincount(edges.ravel())[edges].min(axis=1) == 1
    history = graphage.date(edges, times=np.where(is_tip, np.arange(150), np.nan))
    assert history.method != "calendar"


@pytest.mark.parametrize("share", [0.3, 1])
def test_a_large_tree_of_the_model_allows_for_its_dated_tips_coming_late(share):
    edges, times = (
        graphage.simulate(graphage.Attachment(0.5), edges=6000, seed=1).edges,
        range(6000),
    )
    is_dated = np.bincount(edges.ravel())[edges].min(axis=1) == 1
    is_dated &= np.random.default_rng(1).random(6000) < share
    history = graphage.date(edges, times=np.where(is_dated, times, np.nan))
    assert history.method != "calendar"
    assert np.mean(((history.time_low <= times) & (times <= history.time_high))[~is_dated]) > 0.8
    assert np.all(np.diff(history.rank[is_dated]) > 0)


def test_the_last_fifth_of_a_tree_is_not_taken_for_a_sample_of_its_tips():
    edges, times = graphage.simulate(graphage.Attachment(0), edges=8000).edges, np.arange(8000)
    history = graphage.date(edges, times=np.where(times >= 6400, times, np.nan))
    assert np.mean(((history.time_low <= times) & (times <= history.time_high))[:6400]) > 0.8


def test_without_lengths_or_a_root_an_early_tip_is_not_taken_for_the_root():
    (truth,) = dated_trees.phylogenies("coalescent, short sampling", 1, 30, 0)
    history = graphage.date(replace(truth.unrooted(), lengths=None))
    root = history.oldest(1).row(0, named=True)
    assert root["time_low"] < truth.time[0] < root["time_high"]
    assert "the intervals allow for its other places" in history.summary()


@pytest.mark.parametrize("is_collapsed", [True, False])
def test_branchings_that_no_substitution_orders_bias_neither_the_rate_nor_the_root(is_collapsed):
    rng = np.random.default_rng(0)
    shape = dated_trees.coalescent(150, rng, size=3, growth=3)
    truth = dated_trees.with_clock(shape, rng, substitutions=0.5)
    given = truth.collapsed() if is_collapsed else truth.as_built(rng)
    for network in [given.network(given.tip_dates), *([] if is_collapsed else [given.unrooted()])]:
        history = graphage.date(network)
        low, high = (history.parameters[f"clock_rate_{end}"] for end in ("low", "high"))
        root = history.oldest(1).row(0, named=True)
        assert low < truth.rate < high
        assert root["time_low"] < truth.time[0] < root["time_high"]
        assert root["parent"] is None


@pytest.mark.parametrize("is_true_order", [True, False])
def test_nodes_on_token_lengths_are_covered_whatever_their_order(is_true_order):
    rng, is_in = np.random.default_rng(1), []
    for truth in dated_trees.phylogenies("coalescent, long sampling", 5, 60, 1):
        truth = dated_trees.with_clock(truth, rng, substitutions=0.5)
        given = truth.with_tokens() if is_true_order else truth.as_built(rng)
        _, low, high = graphage.date(given.network(given.tip_dates)).node_times
        is_in += ((low <= given.time) & (given.time <= high))[~given.is_tip].tolist()
    assert np.mean(is_in) > 0.83


def test_made_up_nodes_follow_their_parents_wherever_the_root_is_drawn():
    rng = np.random.default_rng(2)
    for truth in dated_trees.phylogenies("pure birth, sampled late", 3, 25, 2):
        built = dated_trees.with_clock(truth, rng, substitutions=0.5).as_built(rng)
        found = graphage.date(built.unrooted()).posterior.found
        assert (found.times[:, found.tree.source] <= found.times[:, found.tree.target]).all()


def test_lengths_are_seldom_dropped_for_being_mostly_tokens():
    rng, is_dropped = np.random.default_rng(3), []
    for truth in dated_trees.phylogenies("coalescent, short sampling", 20, 60, 3):
        built = dated_trees.with_clock(truth, rng, substitutions=0.3).as_built(rng)
        is_dropped.append(screen_lengths(built.tree(built.tip_dates), built.lengths).is_noise)
    assert np.mean(is_dropped) <= 0.2


def test_two_years_of_tips_leave_the_rate_in_doubt_however_many_substitutions():
    rng = np.random.default_rng(0)
    truth = dated_trees.with_clock(dated_trees.coalescent(40, rng, window=2), rng, substitutions=50)
    years = np.floor(truth.tip_dates)
    history = graphage.date(truth.network(np.c_[years, years + 1]))
    low, high = (history.parameters[f"clock_rate_{end}"] for end in ("low", "high"))
    assert low < truth.rate < high
    assert high > 3 * low
    assert np.array_equal(np.floor(history.node_times.time)[truth.is_tip], years[truth.is_tip])


def test_a_lone_far_date_that_nothing_can_check_is_kept_and_named():
    rng = np.random.default_rng(1)
    truth = dated_trees.with_clock(dated_trees.coalescent(20, rng, window=0.01, size=50), rng)
    dates, tip = truth.tip_dates, int(np.flatnonzero(truth.is_tip)[0])
    dates[tip] -= 1
    history = graphage.date(truth.network(dates))
    assert history.outliers == []
    assert f"The rate rests on '{tip}'" in history.summary()


def test_forked_chains_give_one_answer_on_any_number_of_threads(virus, monkeypatch):
    monkeypatch.setattr(chain, "_FEWEST_TO_FORK", 0)
    answers = []
    for n_jobs in 1, 3:
        with joblib.parallel_config(n_jobs=n_jobs):
            answers.append(np.array(graphage.date(virus.network(virus.tip_dates)).node_times))
    assert np.array_equal(*answers)
    assert answers[0][0, 0] == pytest.approx(virus.time[0], abs=0.5)


def test_a_case_falls_ill_with_its_siblings_if_others_do():
    truth = dated_trees.outbreak(150, np.random.default_rng(2), reproduction=2, shared=0.95)
    has_siblings = np.bincount(truth.parent[1:], minlength=150)[truth.parent] > 3
    is_hidden = has_siblings & truth.is_tip & (np.arange(150) % 3 == 0)
    history = graphage.date(truth.network(np.where(is_hidden, np.nan, truth.time)))
    assert np.abs(history.node_times.time - truth.time)[is_hidden].mean() < 1.2


@pytest.mark.parametrize("days", [-365, 365])
@pytest.mark.parametrize("doubt", ["undated infector", "undated index case", "two infectors"])
def test_a_wrong_year_is_named_where_the_wait_is_not_known(days, doubt):
    truth = dated_trees.outbreak(50, np.random.default_rng(2))
    case, infector = len(truth.time), 0 if doubt == "undated index case" else 20
    truth = dated_trees.Truth(
        np.r_[truth.parent, infector], np.r_[truth.time, truth.time[infector] + 9]
    )
    dates, network = truth.time.copy(), truth.network(None)
    if doubt == "two infectors":
        edges = np.vstack([truth.edges, [infector - 1, case]])
        network = replace(network, edges=edges, alternatives=edges[:, 1] == case)
    else:
        dates[infector] = np.nan
    clean = graphage.date(replace(network, node_times=dates.copy()))
    dates[case] += days
    history = graphage.date(replace(network, node_times=dates))
    assert (clean.outliers, history.outliers) == ([], [case])
    means = [each.parameters["serial_interval_mean"] for each in (history, clean)]
    assert means[0] == pytest.approx(means[1], rel=0.06)


def test_an_undated_possible_infector_stays_near_the_outbreak(tmp_path):
    (tmp_path / "cases.csv").write_text(CASES + "Hal,imported,\nIda,Di or Hal,2021-03-21\n")
    history = graphage.date(tmp_path / "cases.csv")
    hal = history.nodes.filter(node="Hal").row(0, named=True)
    assert date(2020, 12, 1) < hal["time_low"] < date(2021, 3, 14) < hal["time_high"]
    assert history.infectors.filter(infector="Hal")["probability"][0] > 0.03


def test_a_few_tied_onsets_do_not_make_the_rest_certain():
    star = [("index", case) for case in "abcdef"]
    onsets = {"index": 0} | dict.fromkeys("abcde", 6)
    nodes = graphage.date(star, node_times=onsets, root="index").nodes.filter(node="f")
    assert nodes["time_high"][0] - nodes["time_low"][0] > 0.3


def test_an_outbreak_without_directions_starts_at_its_first_onset():
    truth = dated_trees.outbreak(40, np.random.default_rng(3))
    history = graphage.date(truth.edges[:, ::-1], node_times=dict(enumerate(truth.time)))
    assert history.summary().startswith("The index case, '0'")
    assert not history.diagnostics["negative_waits"]


def test_an_edge_s_date_narrows_the_range_of_its_node():
    edges, ranges = [("r", "a"), ("r", "b"), ("a", "c")], {"r": 0, "a": (5, 15), "b": (5, 15)}
    history = graphage.date(edges, times=[10, 12, np.nan], node_times=ranges, root="r")
    assert history.nodes.filter(node="b")["time"][0] == 12
    assert history.time_low[2] >= 10


def test_a_given_pace_that_the_data_contradicts_is_questioned(virus):
    tree, spread = (
        virus.network(virus.tip_dates),
        dated_trees.outbreak(40, np.random.default_rng(4)),
    )
    for factor in 0.2, 1, 5:
        by_clock = graphage.date(tree, clock_rate=factor * virus.rate)
        by_waits = graphage.date(spread.network(spread.time), serial_interval=(10 * factor, 4))
        for history in by_clock, by_waits:
            assert ("The data contradicts" in history.summary()) == (factor != 1)


def test_token_lengths_are_no_signal_even_where_they_are_the_most():
    rng = np.random.default_rng(0)
    for _ in range(4):
        grown = dated_trees.coalescent(40, rng, window=3)
        truth = dated_trees.with_clock(grown, rng, substitutions=0.15)
        built = truth._replace(lengths=(20 * truth.lengths).clip(1e-6))
        history = graphage.date(built.network(built.tip_dates))
        assert not history.outliers
        assert history.parameters.get("clock_rate_high", np.inf) > 10 * truth.rate


def test_two_tips_leave_the_root_in_doubt(tmp_path):
    (tmp_path / "pair.nwk").write_text("(a:0.004,b:0.001)top;")
    history = graphage.date(tmp_path / "pair.nwk", node_times={"a": 2020, "b": 2017})
    root = history.nodes.filter(node="top").row(0, named=True)
    assert root["time_high"] - root["time_low"] > 0.5


def test_a_star_s_rate_is_no_surer_than_a_regression_s():
    rng, ratios = np.random.default_rng(1), []
    for _ in range(3):
        star = dated_trees.Truth(np.r_[-1, np.zeros(30, int)], np.r_[0, rng.uniform(1, 4, 30)])
        star = dated_trees.with_clock(star, rng, substitutions=10)
        found = graphage.date(star.network(star.tip_dates)).parameters
        error = stats.linregress(star.time[1:], star.lengths).stderr
        ratios.append((found["clock_rate_high"] - found["clock_rate_low"]) / (3.92 * error))
    assert 0.7 < np.mean(ratios) < 2


def test_a_tree_too_large_to_label_names_its_outliers(virus):
    dates, tip = virus.tip_dates, np.flatnonzero(virus.is_tip)[3]
    dates[tip] -= 10
    ax = graphage.date(virus.network(dates)).plot("time_tree", ax=Figure().add_subplot(), labels=5)
    assert [label.get_text() for label in ax.get_yticklabels()] == [str(tip)]


def test_the_pictures_hold_every_case_and_tip(cases, exact):
    dated, imputed = cases.plot("epidemic_curve", ax=Figure().add_subplot()).patches
    assert dated.get_data().values.sum() == 5
    assert imputed.get_data().values.sum() == pytest.approx(7, abs=0.1)
    for history, kind, count in (cases, "transmission", 7), (exact, "time_tree", len(TIPS)):
        assert len(set(history.plot(kind, ax=Figure().add_subplot()).get_yticks())) == count
    points = exact.plot("root_to_tip", ax=Figure().add_subplot()).lines[0].get_xydata()
    assert points[:, 0] - 100 * points[:, 1] == pytest.approx(1990)
    with pytest.raises(InputError, match="No branch lengths"):
        cases.plot("root_to_tip", ax=Figure().add_subplot())


@pytest.mark.parametrize("days", [-3650, 365])
@pytest.mark.parametrize("is_linked", [True, False])
def test_a_wrong_year_does_not_squeeze_the_epidemic_curve(days, is_linked):
    truth = dated_trees.outbreak(40, np.random.default_rng(6))
    dates, network = truth.time.copy(), truth.network(None)
    dates[39] += days
    network = replace(network, edges=network.edges[: 38 + is_linked], node_times=dates)
    ax = graphage.date(network).plot("epidemic_curve", ax=Figure().add_subplot())
    counts, edges, _ = ax.patches[0].get_data()
    assert counts.tolist() == np.histogram(truth.time[:39], edges)[0].tolist()
    assert counts.sum() == 39
    assert np.ptp(ax.get_xlim()) < 1.5 * np.ptp(truth.time)
    is_estimated_afresh = is_linked and days < 0
    named = [] if is_estimated_afresh else [f"1 case off the axis: {dates[39]:.0f}"]
    assert [line.get_label() for line in ax.lines] == named


def test_a_second_wave_stays_on_the_epidemic_curve():
    starts = np.r_[0:12, 400:408]
    pairs = graphage.Network(np.arange(40).reshape(-1, 2), np.arange(40), directed=True)
    onsets = np.c_[starts, starts + 4 + starts % 3].ravel()
    history = graphage.date(replace(pairs, node_times=onsets), method="calendar")
    (dated,) = history.plot("epidemic_curve", ax=Figure().add_subplot()).patches
    assert dated.get_data().values.sum() == 40


def test_infectors_without_onsets_are_not_put_before_all_the_dates():
    truth = dated_trees.outbreak(300, np.random.default_rng(0), reproduction=2, sd=7)
    history = graphage.date(truth.network(truth.tip_dates), method="calendar")
    assert history.parameters["serial_interval_mean"] == pytest.approx(10, rel=0.35)


def test_onsets_dated_to_months_alone_raise_no_warning():
    history = graphage.date(
        [(0, 1), (1, 2), (1, 3)], root=0, node_times={0: "2020-01", 2: "2020-03"}
    )
    assert history.method == "calendar"


def test_a_range_can_show_an_onset_to_be_a_slip():
    edges = [tuple(pair) for pair in ["AB", "BC", "CD", "BE", "EF", "CG"]]
    onsets = {"A": 0, "B": 5, "C": 10, "D": 16, "E": 376, "F": (16, 20)}
    history = graphage.date(edges, root="A", node_times=onsets)
    assert history.outliers == ["E"]
    assert history.parameters["serial_interval_mean"] < 10


def test_no_wait_that_suits_a_given_serial_interval_is_set_aside():
    edges = [tuple(pair) for pair in ["AB", "AC", "BD", "BE", "CF", "CG", "CH"]]
    onsets = dict(zip("ABCDEFG", [0, 60, 65, 63, 64, 68, 68], strict=True))
    assert graphage.date(edges, root="A", node_times=onsets).outliers == ["A"]
    assert not graphage.date(edges, root="A", node_times=onsets, serial_interval=(20, 20)).outliers
