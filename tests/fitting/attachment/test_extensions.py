import math
from collections import Counter
from dataclasses import asdict

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

import graphage
from graphage import Attachment, InputError
from graphage.fitting.attachment.arrival_likelihood import Steps


def plain_chance(edges, gamma):
    """The probability of the targets, when each edge is (old node, newcomer)."""
    chance = 1.0
    for rank, (target, newcomer) in enumerate(edges[1:], 1):
        degree = Counter(node for edge in edges[:rank] for node in edge)
        taken = {newcomer} | {old for old, new in edges[:rank] if new == newcomer}
        total = sum(count**gamma for node, count in degree.items() if node not in taken)
        chance *= degree[target] ** gamma / total
    return chance


def test_simulation_and_likelihood_agree_with_the_plain_rule():
    rng, model = np.random.default_rng(0), Attachment(1.5, 1, m=2)
    seen = Counter(tuple(map(tuple, model.grow(7, rng).tolist())) for _ in range(6000))
    chances = np.array([plain_chance(edges, 1.5) for edges in seen])
    assert chances.sum() == pytest.approx(1, abs=0.01)
    assert chisquare(list(seen.values()), 6000 * chances / chances.sum()).pvalue > 0.001
    found = [Steps.of(np.array(edges)).log_chances(1.5, 0.0)[0].sum() for edges in seen]
    assert found == pytest.approx(np.log(chances))


def test_departure_silences_old_nodes_at_the_stated_rate():
    # Under uniform attachment, the older half of the nodes get 2 ** -(1 + hazard) of the picks.
    edges = Attachment(0, 1, departure=0.5).grow(60_000, np.random.default_rng(0))
    late = edges[30_000:]
    assert np.mean(late[:, 0] < late[:, 1] / 2) == pytest.approx(0.25, abs=0.015)


@pytest.mark.parametrize(
    "model",
    [Attachment(0.5, 0.7, 2.5), Attachment(1, 1, 1, 0.3), Attachment(-1, 0.6, 2, 0.5)],
    ids=repr,
)
def test_parameters_are_recovered(model):
    found = graphage.fit(graphage.simulate(model, edges=20_000), extensions="all")
    for name, truth in asdict(model).items():
        error = np.nan_to_num(found.standard_errors[name])
        assert found.parameters[name] == pytest.approx(truth, abs=max(4 * error, 0.003)), name
    assert found.model_fits
    assert "Reciprocity needs" in found.summary()


def test_absent_extensions_are_reported_as_absent():
    network = graphage.simulate(Attachment(0.7, 0.6), edges=20_000)
    found, plain = graphage.fit(network, extensions=["m", "departure"]), graphage.fit(network)
    assert (found.intervals["m"][0], found.intervals["departure"][0]) == (1, 0)
    assert found.parameters["gamma"] == pytest.approx(plain.parameters["gamma"], abs=0.005)
    assert list(plain.parameters) == ["gamma", "b"]


def test_m_is_reported_for_a_barabasi_albert_graph_with_or_without_times():
    edges = np.array(nx.barabasi_albert_graph(2000, 4, seed=0).edges)
    edges = np.random.default_rng(0).permutation(edges)
    for times in None, edges.max(axis=1), edges.max(axis=1) // 10:
        found = graphage.fit(edges, times=times)
        assert found.parameters == pytest.approx({"gamma": 1, "b": 1, "m": 4}, abs=0.05)
    assert found.local(3000)["gamma"].to_numpy() == pytest.approx([1, 1, 1], abs=0.1)


@pytest.mark.parametrize("tied", [1, 200])
def test_varying_numbers_of_edges_are_noticed_by_default(tied):
    rng, edges = np.random.default_rng(0), [(0, 1), (1, 2), (2, 0)]
    for node in range(3, 1500):
        targets, count = [], min(rng.integers(1, 6), node)
        while len(targets) < count:
            target = edges[rng.integers(len(edges))][rng.integers(2)]
            targets += [] if target in targets else [target]
        edges += [(node, target) for target in targets]
    found = graphage.fit(edges, times=np.arange(len(edges)) // tied)
    assert found.parameters == pytest.approx({"gamma": 1, "b": 1, "m": 3}, abs=0.09)


def test_a_start_is_grown_from_and_left_out_of_the_fit():
    start = list(nx.cycle_graph(50).edges)
    network = graphage.simulate(Attachment(1, 1, m=3), edges=2000, start=start)
    found = graphage.fit(network, start=start, extensions="m")
    assert (found.parameters["m"], found.parameters["b"], found.model_fits) == (3, 1, True)


def test_departure_has_no_estimate_when_a_hub_takes_most_edges():
    network = graphage.simulate(Attachment(2, 1, departure=0.5), edges=5000)
    found = graphage.fit(network, extensions="departure")
    assert math.isnan(found.parameters["departure"])
    assert "departure has no estimate" in found.summary()


@pytest.mark.parametrize("edges", [[(0, 1), (2, 3)], [(0, 1), (1, 2)], [(0, 0), (0, 0), (0, 1)]])
def test_tiny_histories_are_fitted(edges):
    found = graphage.fit(edges, times=range(len(edges)), extensions="all")
    assert math.isnan(found.parameters["departure"])
    assert found.to_dict()["model_fits"] is None


def test_mistakes_are_named():
    network = graphage.simulate(Attachment(1, 0.8), edges=200)
    with pytest.raises(InputError, match="direction"):
        graphage.fit(network, extensions="reciprocity")
    for options in {"ignore_times": True}, {"times": [np.nan, *range(199)]}, {"method": "ks"}:
        with pytest.raises(InputError, match="time of every edge"):
            graphage.fit(network, extensions="departure", **options)
    for name, value in ("m", 0.5), ("m", math.inf), ("departure", 1), ("departure", "half"):
        with pytest.raises(InputError, match=name):
            Attachment(**{name: value})


def test_closures_that_pass_for_a_newcomers_edges_are_allowed_for():
    found = graphage.fit(graphage.simulate(Attachment(-8, 0.5), edges=6000), extensions="m")
    assert found.parameters["m"] < 1 + 3 * found.standard_errors["m"]
    assert found.parameters["b"] == pytest.approx(0.5, abs=3 * found.standard_errors["b"])
