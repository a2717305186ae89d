from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from directed_reference import P0, P5, all_histories
from scipy.stats import chisquare

import graphage
from graphage import DirectedAttachment, InputError
from graphage.models import directed_growth


@pytest.mark.parametrize(
    "model",
    [P0, P5, replace(P5, delta_in=0, delta_out=0), replace(P5, m=2, reciprocity=0.3)],
    ids=["three scenarios", "five", "no offsets", "follow-ups"],
)
def test_small_histories_have_their_exact_probabilities(model):
    exact, rng, n_draws = all_histories(model, 4), np.random.default_rng(1), 20_000
    drawn = Counter(tuple(map(tuple, model.grow(4, rng).tolist())) for _ in range(n_draws))
    assert drawn.keys() <= exact.keys()
    common = [history for history, chance in exact.items() if chance * n_draws > 5]
    observed = np.array([drawn[history] for history in common])
    expected = np.array([exact[history] for history in common])
    assert chisquare(observed, expected / expected.sum() * observed.sum()).pvalue > 0.001


def test_a_large_network_follows_the_limit_law():
    network = graphage.simulate(P5, edges=300_000, seed=2)
    out_degree, in_degree = (
        np.bincount(ends, minlength=network.n_nodes).clip(max=4) for ends in network.edges.T
    )
    table = np.bincount(5 * in_degree + out_degree, minlength=25).reshape(5, 5) / network.n_nodes
    assert table == pytest.approx(P5.limit_law.joint(4, censored=True), abs=0.003)


def test_newcomers_send_m_edges_on_average():
    network = graphage.simulate(DirectedAttachment(1, 0, 0, 1, 1, m=3), edges=60_000)
    assert network.n_edges / network.n_nodes == pytest.approx(3, rel=0.02)


def test_departed_nodes_are_never_picked_again():
    growth, rng = directed_growth.Growth(40_000, None), np.random.default_rng(3)
    rules = replace(P0, departure=0.4, m=2, reciprocity=0.2).rules()
    growth.extend(30_000, rules, rng)
    gone = np.flatnonzero(growth.pools.gone)
    assert len(gone) / growth.edges[:30_000].max() == pytest.approx(0.4, abs=0.02)
    growth.extend(40_000, rules, rng)
    assert not np.isin(growth.edges[30_000:], gone).any()


def test_growth_goes_on_when_every_node_with_weight_has_left():
    model = DirectedAttachment(0.5, 0, 0.5, 0, 0, departure=0.99)
    assert graphage.simulate(model, edges=2000).n_nodes == 2000


@pytest.mark.parametrize("model", [P5, replace(P5, m=2, reciprocity=0.3, departure=0.2)])
def test_batches_do_not_show_in_the_result(monkeypatch, model):
    whole = graphage.simulate(model, edges=500).edges
    monkeypatch.setattr(directed_growth, "_BATCH", 7)
    assert np.array_equal(graphage.simulate(model, edges=500).edges, whole)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"alpha": 0.5}, "must sum to 1, but they sum to 1.2"),
        ({"alpha": -0.1, "beta": 0.8}, "alpha is a probability"),
        ({"beta": "0.4"}, "beta is a probability"),
        ({"delta_in": -1}, "delta_in must be finite and at least 0"),
        ({"delta_out": np.inf}, "delta_out must be finite"),
        ({"m": 0.5}, "m must be finite and at least 1"),
        ({"reciprocity": np.nan}, "reciprocity is a probability"),
        ({"departure": 1}, "less than 1"),
    ],
)
def test_impossible_parameters_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        replace(P0, **change)
