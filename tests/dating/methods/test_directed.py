import numpy as np
import pytest

import graphage
from graphage import Attachment, DirectedAttachment, InputError

MODEL = DirectedAttachment(0.3, 0.35, 0.2, 0.5, 3, xi=0.1, rho=0.05)


def grown(model, size):
    """Shuffled edges, their true ranks, and the label of the first node."""
    rng = np.random.default_rng(size)
    edges, truth = model.grow(size, rng), rng.permutation(size)
    label = rng.permutation(edges.max() + 1)
    return label[edges[truth]], truth, label[0]


def score(history, truth):
    return np.corrcoef(history.rank, truth)[0, 1]


def test_auto_takes_the_model_that_grew_the_graph():
    edges, truth, first = grown(MODEL, 8000)
    history = graphage.date(edges, directed=True)
    assert (history.method, history.model_fits, history.gamma) == ("directed", True, None)
    assert history.parameters["xi"] == pytest.approx(0.1, abs=0.03)
    assert history.expected_correlation == pytest.approx(score(history, truth), abs=0.03)
    covered = (history.rank_low <= truth) & (truth <= history.rank_high)
    assert covered.mean() == pytest.approx(0.9, abs=0.02)
    assert score(history, truth) > score(graphage.date(edges, gamma=0.5, check=False), truth)
    assert first in history.root_set(0.99)
    assert "The directed model fits" in history.summary()


def test_the_promise_holds_where_most_nodes_arrive_in_pairs():
    edges, truth, _ = grown(DirectedAttachment(0.1, 0.5, 0.1, 1, 1, xi=0.3), 30_000)
    history = graphage.date(edges, directed=True, method="directed", check=False)
    assert history.expected_correlation == pytest.approx(score(history, truth), abs=0.02)


def test_dates_and_a_root_condition_it():
    edges, truth, first = grown(MODEL, 150)
    times = np.where(np.arange(150) < 12, truth, np.nan)
    history = graphage.date(edges, method="directed", directed=True, times=times, root=first)
    assert history.oldest(1)["node"].to_list() == [first]
    for rank in history.sample(5):
        assert np.array_equal(np.argsort(rank[:12]), np.argsort(truth[:12]))


@pytest.mark.parametrize("size", [300, 3000])
def test_undirected_attachment_is_not_taken_for_it(size):
    edges = np.random.default_rng(0).permuted(grown(Attachment(1, 0.75), size)[0], axis=1)
    assert graphage.date(edges, directed=True).method in ("mcmc", "collapsed")


def test_answered_edges_reject_it():
    edges = grown(DirectedAttachment(0.3, 0.4, 0.3, 1, 1, reciprocity=0.2), 1000)[0]
    assert graphage.date(edges, directed=True).method == "pretrained"
    asked = graphage.date(edges, directed=True, method="directed")
    assert asked.rank_low is None
    assert "linked both ways" in asked.summary()


@pytest.mark.parametrize(
    "edges", ["00 00", "01 23", "00 11 22", "01 10 01", "10 20 30 40", "01 12 20"]
)
def test_odd_little_graphs_get_ranks(edges):
    history = graphage.date(
        [tuple(pair) for pair in edges.split()], directed=True, method="directed"
    )
    assert history.rank.mean() == pytest.approx((len(history.rank) - 1) / 2)


def test_it_needs_a_direction():
    with pytest.raises(InputError, match="--directed"):
        graphage.date([(0, 1), (1, 2), (2, 0)], method="directed")


def test_a_direction_without_cycles_is_kept_where_the_model_leaves_none():
    edges, *_ = grown(DirectedAttachment(0.5, 0.5, 0, 0.01, 50), 1000)
    assert graphage.date(edges, directed=True).method == "directed"


def test_a_fully_dated_graph_is_tested_against_the_model_that_grew_it():
    edges, truth, _ = grown(MODEL, 1000)
    history = graphage.date(edges, directed=True, times=truth)
    assert (history.method, history.model_fits) == ("dates", True)


def test_a_closed_group_is_fitted_by_likelihood():
    ring = np.array([(node, (node + 1) % 10) for node in range(10)])
    edges = DirectedAttachment(0, 1, 0, 1, 1).grow(100, np.random.default_rng(0), ring)
    fit = graphage.fit(edges, "directed", method="likelihood", start=ring)
    assert fit.parameters["beta"] == 1
    assert fit.intervals["delta_in"][0] <= 1 <= fit.intervals["delta_in"][1]
