import math
from dataclasses import asdict

import numpy as np
import pytest
from directed_reference import P0, P5
from scipy.optimize import minimize

import graphage
from graphage import Corrupted, DirectedAttachment, InputError, Network
from graphage.fitting.directed.degrees import Degrees
from graphage.fitting.directed.extremes import extreme_log_tangents

METHODS = ["history", "joint", "snapshot", "extremes"]
DIRECTED_SETS = ["collegemsg.tsv.gz", "sx_mathoverflow.tsv.gz", "bitcoin_otc.tsv"]
DIRECTED_SETS += ["wiki_talk_lv.tsv.gz", "wiki_talk_ht.tsv", "cit_hepth.tsv"]


@pytest.mark.parametrize(
    ("method", "expected", "tolerance"),
    [
        ("snapshot", [0.203539, 0.497580, 0.999762, 1.988674], 1e-6),
        ("joint", [0.20159, 0.49758, 0.9921, 2.0265], 1e-4),
        ("extremes", [0.258, 0.49758, 1.065, 1.699], 1e-3),
    ],
)
def test_the_published_example(shared, method, expected, tolerance):
    found = graphage.fit(shared / "data/directed/netest_example.csv.gz", method=method)
    estimates = [found.parameters[name] for name in ("alpha", "beta", "delta_in", "delta_out")]
    assert estimates == pytest.approx(expected, abs=tolerance)
    tails = [(round(tail.index, 6), tail.minimum, tail.count) for tail in found.tails]
    assert tails == [(2.031080, 14, 360), (2.498460, 16, 301)]


@pytest.mark.parametrize("method", ["joint", "snapshot"])
def test_all_five_scenarios_are_recovered(method):
    found = graphage.fit(graphage.simulate(P5, edges=100_000, seed=1), method=method)
    for name, value in found.parameters.items():
        assert abs(value - asdict(P5)[name]) < 3.5 * found.standard_errors[name]
    spread = {"joint": [0.033, 0.020], "snapshot": [0.035, 0.022]}[method]
    errors = [found.standard_errors[name] for name in ("delta_in", "delta_out")]
    assert errors == pytest.approx(spread, rel=0.3)


@pytest.mark.parametrize("superstar", [0, 0.25])
def test_joint_finds_the_maximum_that_a_plain_search_finds(superstar):
    network = graphage.simulate(Corrupted(P0, superstar=superstar), edges=5000, seed=2)
    table, found = Degrees.of(network.edges).table, graphage.fit(network, method="joint")
    beta = 1 - network.n_nodes / network.n_edges

    def loss(point):
        alpha, (delta_in, delta_out) = point[0], np.exp(point[1:])
        model = DirectedAttachment(alpha, beta, 1 - beta - alpha, delta_in, delta_out)
        chances = model.limit_law.joint(100, censored=True)
        return -table[table > 0] @ np.log(chances[table > 0])

    best = minimize(loss, [0.3, 0.1, 0.1], method="Nelder-Mead", options={"xatol": 1e-6}).x
    estimates = found.parameters
    ours = [estimates["alpha"] + estimates["xi"], estimates["delta_in"], estimates["delta_out"]]
    assert ours == pytest.approx([best[0], *np.exp(best[1:])], rel=1e-3)


def test_joint_reports_uniform_attachment_as_an_infinite_offset():
    found = graphage.fit([(k % 500, k * 7 % 500) for k in range(1500)], method="joint")
    assert found.parameters["delta_in"] == found.derived["iota_in"] == math.inf
    assert any("delta_in is infinite" in note for note in found.notes)


def test_joint_has_no_offset_for_a_side_that_is_never_picked():
    tree = graphage.simulate(DirectedAttachment(1, 0, 0, 2, 1), edges=20_000)
    found = graphage.fit(tree, method="joint")
    assert math.isnan(found.parameters["delta_out"])
    assert found.parameters["delta_in"] == pytest.approx(2, rel=0.15)


def test_snapshot_names_the_hub_that_leaves_it_without_a_root():
    network = graphage.simulate(Corrupted(P0, superstar=0.25), edges=20_000)
    star = np.bincount(network.edges[:, 1]).argmax()
    with pytest.raises(InputError, match=rf"in-degrees .* Node '{star}' alone has 2\d\.\d%"):
        graphage.fit(network, method="snapshot")


@pytest.mark.parametrize(
    ("method", "message"), [("snapshot", "vary too little"), ("extremes", "too few distinct")]
)
def test_a_path_gets_a_reason(method, message):
    with pytest.raises(InputError, match=message):
        graphage.fit([(k, k + 1) for k in range(100)], method=method)


def test_tails_too_heavy_for_the_model_give_exponents_alone():
    rng = np.random.default_rng(0)
    ends = np.repeat(np.arange(3000), rng.zipf(1.7, 3000).clip(max=10_000))
    found = graphage.fit(np.column_stack([ends, rng.permutation(ends)]), method="extremes")
    assert all(math.isnan(value) for value in found.parameters.values())
    assert found.derived["iota_in"] == pytest.approx(1.7, abs=0.15)
    assert "only the exponents" in found.summary(check=False)
    with pytest.raises(InputError, match="gives no model"):
        graphage.simulate(found.model, edges=10)


@pytest.mark.parametrize("power", [0.4, 1, 2.5])
def test_the_extreme_nodes_are_the_farthest_of_all(power):
    degrees = Degrees.of(graphage.simulate(P5, edges=20_000).edges)
    x, y = np.maximum(degrees.in_degree, 0.1) ** power, np.maximum(degrees.out_degree, 0.1)
    radius = np.hypot(x, y)
    farthest = np.log(y / x)[radius >= np.sort(radius)[-200] * (1 - 1e-12)]
    assert extreme_log_tangents(degrees, power) == pytest.approx(farthest)


@pytest.mark.parametrize("method", METHODS[1:])
def test_order_labels_and_bare_nodes_make_no_difference(method):
    network, rng = graphage.simulate(P5, edges=5000), np.random.default_rng(0)
    names = rng.permutation(network.n_nodes + 500)
    shuffled = Network(rng.permutation(names[network.edges]), np.arange(len(names)), directed=True)
    expected = graphage.fit(network, method=method).parameters
    assert graphage.fit(shuffled, method=method).parameters == pytest.approx(expected)


@pytest.mark.parametrize("name", DIRECTED_SETS)
def test_real_networks_get_an_answer_or_a_reason(shared, name):
    network = graphage.read(shared / "data/dated" / name, directed=True)
    for method in METHODS:
        if method == "snapshot" and name.startswith("wiki_talk"):
            with pytest.raises(InputError, match="too concentrated"):
                graphage.fit(network, method=method)
            continue
        found = graphage.fit(network, method=method)
        for parameter, value in found.parameters.items():
            explained = any(parameter in note or "only the" in note for note in found.notes)
            assert 0 < value < math.inf or explained
