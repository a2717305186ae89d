import math
from dataclasses import replace

import numpy as np
import pytest
from directed_reference import P0, P1, P5, log_likelihood

import graphage
from graphage import DirectedAttachment, InputError, Network
from graphage.fitting.replay import XI, Replay

TINY = [(0, 0), (1, 0), (0, 0), (0, 2), (2, 2), (0, 3), (0, 3)]


def fit_in_order(edges, **options):
    return graphage.fit(edges, "directed", times=np.arange(len(edges)), **options)


def test_the_tiny_history():
    found = fit_in_order(TINY)
    expected = [1 / 6, 1 / 2, 1 / 3, 0, 0, math.sqrt(2), 1.653965]
    assert list(found.parameters.values()) == pytest.approx(expected, abs=1e-6)
    assert found.log_likelihood == pytest.approx(-13.710061, abs=1e-6)
    assert log_likelihood(P0, TINY) == pytest.approx(-14.046851, abs=1e-6)


def test_the_published_example(shared):
    found = graphage.fit(shared / "data/directed/netest_example.csv.gz", "directed")
    names = "alpha", "beta", "delta_in", "delta_out"
    expected = [0.201684, 0.497590, 0.984189, 2.032379]
    assert [found.parameters[name] for name in names] == pytest.approx(expected, abs=1e-6)
    errors = [found.standard_errors[name] for name in names[2:]]
    assert errors == pytest.approx([0.019679, 0.034695], abs=1e-6)
    assert found.log_likelihood == pytest.approx(-709918.1277, abs=1e-3)


@pytest.mark.parametrize("n_given", [1, 25])
def test_the_estimate_maximises_the_plain_likelihood(n_given):
    network = graphage.simulate(P5, edges=80, seed=3)
    found = graphage.fit(network, start=None if n_given == 1 else network.edges[:n_given])
    best = log_likelihood(found.model, network.edges, n_given)
    assert found.log_likelihood == pytest.approx(best)
    for name in ("delta_in", "delta_out"):
        step = 0.01 * found.parameters[name]
        lower, higher = (
            log_likelihood(replace(found.model, **{name: value}), network.edges, n_given)
            for value in found.parameters[name] + np.array([-step, step])
        )
        assert max(lower, higher) < best
        curvature = (2 * best - lower - higher) / step**2
        assert found.standard_errors[name] == pytest.approx(curvature**-0.5, rel=0.01)


@pytest.mark.parametrize(
    ("model", "information"),
    [(P0, [0.058349, 0.058349]), (P1, [0.049729, 0.017189]), (P5, [0.021175, 0.101510])],
)
def test_errors_match_the_expected_information(model, information):
    errors = graphage.fit(graphage.simulate(model, edges=400_000)).standard_errors
    expected = (400_000 * np.array(information)) ** -0.5
    assert [errors["delta_in"], errors["delta_out"]] == pytest.approx(expected, rel=0.04)


def test_the_error_of_an_exponent_matches_its_spread():
    fits = [graphage.fit(graphage.simulate(P5, edges=3000, seed=seed)) for seed in range(300)]
    for name in ("iota_in", "iota_out"):
        reported = np.mean([found.spread(name).standard_error for found in fits])
        assert reported == pytest.approx(np.std([found.derived[name] for found in fits]), rel=0.12)


def test_row_order_and_labels_are_no_evidence():
    network, rng = graphage.simulate(P5, edges=3000), np.random.default_rng(0)
    rows, names = rng.permutation(3000), rng.permutation(network.n_nodes + 9)
    shuffled = Network(names[network.edges[rows]], np.arange(len(names)), rows, directed=True)
    assert graphage.fit(shuffled).parameters == graphage.fit(network).parameters


@pytest.mark.parametrize(
    ("edges", "name", "value", "words"),
    [
        ([(0, 0)] + [(k, 0) for k in range(1, 30)], "delta_in", 0, "delta_in is at the boundary 0"),
        ([(k + 1, k) for k in range(30)], "delta_in", math.inf, "delta_in is infinite"),
        ([(k + 1, k) for k in range(30)], "delta_out", math.nan, "delta_out cannot be estimated"),
        ([(0, 0)] * 9, "delta_in", math.nan, "delta_in cannot be estimated"),
    ],
)
def test_boundaries_are_said_in_words(edges, name, value, words):
    found = fit_in_order(edges)
    assert found.parameters[name] == pytest.approx(value, nan_ok=True)
    assert math.isnan(found.standard_errors[name])
    assert words in found.summary(check=False)
    assert isinstance(found.model, DirectedAttachment)


def test_an_unseen_scenario_has_an_upper_bound():
    assert graphage.fit(graphage.simulate(P0, edges=1001)).intervals["xi"] == (0, 0.003)


@pytest.mark.parametrize("together", [False, True])
def test_ties_are_reordered_within_their_time_and_make_no_false_pairs(together):
    network = graphage.simulate(P0, edges=5000, seed=1)
    rows = np.random.default_rng(0).permutation(5000)
    tied = replace(network, edges=network.edges[rows], times=np.ceil(rows / 40))
    replay = Replay(tied, keep_together=together)
    assert (replay.n_tied, replay.largest_tie) == (4999, 40)
    for first in range(1, 5000, 40):
        true, drawn = network.edges[first : first + 40], replay.edges[first : first + 40]
        assert sorted(drawn.tolist()) == sorted(true.tolist())
    assert XI not in replay.trace.scenario


def test_auto_takes_history_only_when_times_are_fine_enough():
    network = graphage.simulate(P0, edges=5000)
    fine, coarse = (graphage.fit(network, times=network.times // size) for size in (50, 51))
    assert (fine.method, coarse.method) == ("history", "joint")
    assert "100.0%) share their time" in fine.notes[0]
    assert "51 edges, over 1% of all" in coarse.notes[0]
    partly = graphage.fit(network, times=np.where(network.times < 7, np.nan, network.times))
    assert "7 of the 5,000 edges have no time" in partly.notes[0]
    assert graphage.fit(network, ignore_times=True).method == "joint"


@pytest.mark.parametrize(
    ("times", "cause"),
    [(None, "have no times"), ([1] * 7, "the same time"), ([None, *range(6)], "1 of the 7 edges")],
)
def test_history_needs_times(times, cause):
    with pytest.raises(InputError, match=cause):
        graphage.fit(TINY, "directed", method="history", times=times)


def test_windows_keep_their_whole_past():
    model = graphage.Piecewise([P0, replace(P0, delta_in=2)], [30_000])
    network = graphage.simulate(model, edges=40_000)
    local = graphage.fit(network, method="joint").local(10_000)
    assert local["first_edge"].to_list() == [0, 10_000, 20_000, 30_000]
    assert (
        abs(local["delta_in"].to_numpy() - [1, 1, 1, 2]) < 3 * local["delta_in_error"].to_numpy()
    ).all()
    given_the_past = graphage.fit(network, start=network.edges[:30_000])
    assert local["delta_in"][-1] == given_the_past.parameters["delta_in"]
