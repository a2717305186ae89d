import itertools

import enumeration
import numpy as np
import pytest
from multigraphs import parse

import graphage
from graphage import Attachment, DirectedAttachment, InputError

CLIQUE = np.array(list(itertools.combinations(range(15), 2)))


@pytest.mark.parametrize("gamma", [-1, 1.5])
def test_later_ranks_agree_with_enumeration(gamma):
    edges = parse("0-1 1-2 0-1 2-3 3-0 3-3 3-4")
    ranks, chance = enumeration.histories(edges, gamma)
    begins_so = (ranks[:, 1] < 2) & (ranks[:, [0, 2]].min(axis=1) < 2)
    exact = np.average(ranks, axis=0, weights=chance * begins_so)
    history = graphage.date(edges, start=edges[:2], gamma=gamma, check=False)
    assert history.rank == pytest.approx(exact, abs=0.05)
    assert history.root_probability == pytest.approx([1 / 3] * 3 + [0, 0])
    assert history.rank_high[1] < 2 <= history.rank_low[3:].min()
    is_first = history.sample(400) < 2
    assert is_first[:, 1].all()
    assert (is_first[:, 0] != is_first[:, 2]).all()
    assert is_first[:, 0].mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("model", [Attachment(0.5, 0.8), DirectedAttachment(0.3, 0.4, 0.3, 1, 2)])
def test_growth_from_a_clique_is_fitted_and_dated(model):
    truth, excess = np.arange(3200), []
    for seed in range(2):
        edges = model.grow(3200, np.random.default_rng(seed), CLIQUE)
        history = graphage.date(edges, start=CLIQUE, directed=model.directed)
        assert history.model_fits
        assert history.parameters["gamma"] == pytest.approx(model.gamma, abs=0.08)
        covered = (history.rank_low <= truth) & (truth <= history.rank_high)
        assert covered.mean() == pytest.approx(0.9, abs=0.025)
        assert set(history.oldest(15)["node"]) == set(range(15))
        excess.append(history.expected_correlation - np.corrcoef(history.rank, truth)[0, 1])
    assert np.mean(excess) == pytest.approx(0, abs=0.03)


def test_a_dense_graph_under_a_steep_kernel_loses_nothing_by_its_start():
    edges, truth = Attachment(-3, 0.1).grow(2000, np.random.default_rng(0)), np.arange(400, 2000)
    given, plain = (graphage.date(edges, start=each, check=False) for each in (edges[:400], None))
    assert given.gamma == pytest.approx(-3, abs=0.3)
    scores = [np.corrcoef(each.rank[truth], truth)[0, 1] for each in (given, plain)]
    assert scores[0] > scores[1] - 0.01
    covered = (given.rank_low[truth] <= truth) & (truth <= given.rank_high[truth])
    assert covered.mean() == pytest.approx(0.9, abs=0.06)
    assert (given.rank_high[truth] - given.rank_low[truth]).min() >= 1


@pytest.mark.parametrize("method", ["auto", "onion", "collapsed", "pretrained"])
def test_a_start_that_the_data_lacks_is_added_last(method):
    later = [("c", "d"), ("d", "e"), ("e", "a")]
    history = graphage.date(later, start=[("a", "b"), ("b", "c")], method=method)
    assert history.edges["source"].to_list() == list("cdeab")
    assert history.rank[3:].tolist() == [0.5, 0.5]
    assert history.rank[:3].min() >= 2


def test_only_the_edges_that_have_vanished_are_added():
    edges, start = parse("0-1 1-2 2-3 3-4"), [(1, 0), (0, 9), (1, 2)]
    given = {"weights": [4, 3, 2, 2], "node_data": {1: "x"}, "node_times": {3: 5, 4: 6}}
    history = graphage.date(edges, start=start, method="pretrained", **given)
    assert history.edges.select("source", "target", "weight").rows()[3:] == [(3, 4, 2), (0, 9, 1)]
    assert history.rank[[0, 1, 4]].tolist() == [1, 1, 1]
    assert history.nodes.drop_nulls("value")["node"].to_list() == [1]


def test_a_date_does_not_double_the_starting_edges():
    edges = parse("0-1 1-2 2-3 3-4 0-5")
    times = [(0, 10), (0, 1), (0, 1), (2, 2), (3, 3)]
    assert graphage.date(edges, start=edges[:3], times=times).rank.tolist() == [1, 1, 1, 3, 4]
    with pytest.raises(InputError, match="from '0' to '1' is dated after"):
        graphage.date(edges, start=edges[:3], times=[91, 0, 0, 2, 3])
    log = np.vstack([edges[3:], edges])  # later messages, among the founders too
    assert graphage.date(log, start=edges[:3], times=range(7)).network.n_edges == 10


def test_dates_and_a_start_hold_together():
    edges = parse("0-1 1-2 2-0 2-3 0-4 4-5 1-6")
    history = graphage.date(edges, start=edges[:3], times=[np.nan] * 3 + [5, 2, np.nan, np.nan])
    assert history.rank[:3].tolist() == [1, 1, 1]
    assert 3 <= history.rank[4] < history.rank[3]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"start": [(0, 1), (1, 2), (2, 3)]}, "no growth"),
        ({"start": [(0, 1)], "root": 3}, "not in the starting network"),
        ({"start": [(0, 1)], "method": "exact"}, "no starting network"),
    ],
)
def test_a_start_that_cannot_be_used_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        graphage.date([(0, 1), (1, 2), (2, 3)], **options)


def test_a_dated_copy_of_a_starting_edge_is_in_the_start_if_its_date_says_so():
    edges = parse("0-1 1-2 0-1 2-3 3-4")
    early = graphage.date(edges, times=[1, 2, np.nan, 4, np.nan], start=edges[:2])
    assert (early.network.n_edges, early.rank[:2].tolist()) == (5, [0.5, 0.5])
    late = graphage.date(edges, times=[5, 2, np.nan, 4, np.nan], start=edges[:2])
    assert (late.network.n_edges, late.rank[1:3].tolist()) == (5, [0.5, 0.5])


def test_row_order_does_not_say_which_repeat_was_in_the_start():
    rng = np.random.default_rng(0)
    edges, truth = (
        DirectedAttachment(0.02, 0.96, 0.02, 0.2, 0.2).grow(1500, rng),
        rng.permutation(1500),
    )
    history = graphage.date(edges[truth], directed=True, start=edges[:300])
    score = np.corrcoef(history.rank, truth)[0, 1]
    assert history.expected_correlation == pytest.approx(score, abs=0.06)
    covered = (history.rank_low <= truth) & (truth <= history.rank_high)
    assert covered.mean() == pytest.approx(0.9, abs=0.03)


def test_repeats_share_the_start_beside_attributes_too():
    edges, groups = parse("0-1 1-2 0-1 2-3 0-1"), {node: {"group": node % 2} for node in range(4)}
    history = graphage.date(edges, start=edges[:1], node_data=groups, method="pretrained")
    assert np.ptp(history.rank[::2]) == pytest.approx(0)


def test_leaves_of_one_node_do_not_share_a_place_in_the_start():
    edges = parse("0-1 0-2 0-3")
    assert graphage.date(edges, start=edges[1:2]).rank == pytest.approx([1.5, 0, 1.5], abs=0.01)


def test_a_reversed_edge_is_no_copy_of_a_starting_one():
    edges = parse("0-1 1-2 1-0 2-3")
    history = graphage.date(edges, start=edges[:2], directed=True, method="mcmc")
    assert history.rank[:2].tolist() == [0.5, 0.5]
