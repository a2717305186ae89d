import math
from dataclasses import asdict, replace

import numpy as np
import pytest
from directed_reference import P0, P5, log_likelihood
from scipy.optimize import approx_fprime

import graphage
from graphage import DirectedAttachment, InputError
from graphage.fitting.directed import departure
from graphage.fitting.directed.follow_ups import Weights
from graphage.fitting.replay import Replay

EXTENDED = replace(P5, m=2.5, reciprocity=0.3, departure=0.3)


def test_follow_ups_maximise_the_plain_likelihood():
    edges = graphage.simulate(replace(P5, m=2, reciprocity=0.3), edges=120, seed=5).edges
    found = graphage.fit(edges, "directed", times=range(120), extensions=["m", "reciprocity"])
    best = log_likelihood(found.model, edges)
    for sign in (-1, 1):
        names = "m", "reciprocity", "delta_in", "delta_out"
        moves = [{name: found.parameters[name] * (1 + sign * 0.02)} for name in names]
        moves.append(
            {"alpha": found.model.alpha + sign / 100, "beta": found.model.beta - sign / 100}
        )
        for move in moves:
            assert log_likelihood(replace(found.model, **move), edges) < best


def test_all_three_are_recovered_together():
    found = graphage.fit(graphage.simulate(EXTENDED, edges=60_000, seed=1), extensions="all")
    assert found.parameters.keys() == asdict(EXTENDED).keys()
    for name, value in found.parameters.items():
        assert abs(value - getattr(EXTENDED, name)) < 3.5 * found.standard_errors[name]
        assert found.standard_errors[name] < 0.06 * value


def test_only_what_is_asked_for_is_estimated():
    network = graphage.simulate(EXTENDED, edges=2000)
    assert list(graphage.fit(network).parameters)[-1] == "delta_out"
    assert list(graphage.fit(network, extensions="departure, m").parameters)[7:] == [
        "m",
        "departure",
    ]


@pytest.mark.parametrize("seed", range(4))
def test_an_absent_extension_is_said_to_be_absent(seed):
    found = graphage.fit(graphage.simulate(P0, edges=10_000, seed=seed), extensions="all")
    for name, off in {"m": 1, "reciprocity": 0, "departure": 0}.items():
        assert found.intervals[name][0] == off
        assert found.intervals[name][1] < off + 0.02
        assert any(note.startswith(name) and "shows no" in note for note in found.notes)


def test_a_citation_network_with_daily_dates_shows_its_m():
    network = graphage.simulate(DirectedAttachment(1, 0, 0, 2, 1, m=4), edges=20_000)
    rows = np.random.default_rng(0).permutation(20_000)
    days = network.edges[rows, 0] // 10
    found = graphage.fit(network.edges[rows], "directed", times=days, extensions="m")
    assert found.parameters["m"] == pytest.approx(4, abs=0.15)
    assert found.parameters["alpha"] > 0.95  # a few cite a paper of their own day


def test_an_extension_that_nothing_could_show_is_missing():
    found = graphage.fit(
        [(0, 1), (1, 0), (0, 0)] * 9, "directed", times=range(27), extensions="all"
    )
    assert math.isnan(found.parameters["m"])
    assert math.isnan(found.parameters["departure"])
    assert "m cannot be estimated" in found.summary()


def test_late_answers_are_pointed_out():
    edges = graphage.simulate(P0, edges=2000).edges
    both_ways = np.concatenate([edges, edges[:, ::-1]])
    found = graphage.fit(both_ways, "directed", times=range(4000), extensions="reciprocity")
    assert any("only an answer that is the very next edge" in note for note in found.notes)


def test_the_departure_score_is_the_slope_of_its_likelihood():
    network = graphage.simulate(replace(P0, departure=0.3), edges=600)
    likelihood = departure._Likelihood(Replay(network), Weights(np.ones(599), np.ones(599)))
    point, _ = likelihood.first_guess()
    slope = approx_fprime(point, lambda at: likelihood.loss(at)[0], 1e-7)
    assert likelihood.loss(point)[1] == pytest.approx(slope, abs=1e-3)


def test_local_estimates_follow_an_extension():
    model = graphage.Piecewise([P0, replace(P0, reciprocity=0.5)], [5000])
    found = graphage.fit(graphage.simulate(model, edges=10_000), extensions="reciprocity")
    assert found.local(5000)["reciprocity"].to_list() == pytest.approx([0, 0.5], abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"extensions": "triangles"}, "Unknown extension 'triangles'"),
        ({"extensions": True}, "extensions takes names"),
        ({"extensions": "m", "method": "joint"}, "by the method history"),
        ({"extensions": "m", "ignore_times": True}, "needs the order of the edges"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        graphage.fit(graphage.simulate(P0, edges=50), **options)
