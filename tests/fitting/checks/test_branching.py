import itertools

import networkx as nx
import numpy as np
import pytest

import graphage
from graphage.fitting.checks.branching import log_odds_of_branching, weigh_branching
from graphage.models.attachment import Attachment
from graphage.structure.graph import Graph


def count_histories(tree):
    def ways(grown):
        if len(grown) == len(tree):
            return 1
        return sum(ways(grown | {node}) for node in nx.node_boundary(tree, grown))

    return sum(ways({root}) for root in tree)


@pytest.mark.parametrize("parents", [[0, 0, 0, 0, 3, 4, 5], [0, 0, 0, 0, 1, 2, 3]])
def test_the_odds_agree_with_enumeration(parents):
    tree = nx.Graph(list(enumerate(parents))[1:])
    codes = set(itertools.permutations(nx.to_prufer_sequence(tree)))
    usual = np.mean([count_histories(nx.from_prufer_sequence(list(code))) for code in codes])
    found = log_odds_of_branching(np.array(parents), np.random.default_rng(0))
    assert found == pytest.approx(np.log(usual / count_histories(tree)), abs=0.07)


def test_uniform_trees_are_told_from_the_models_own():
    rng = np.random.default_rng(0)
    uniform = [np.array(nx.random_labeled_tree(81, seed=seed).edges) for seed in range(6)]
    own = [Attachment(0).grow(80, rng) for _ in range(12)]
    assert sum(weigh_branching(Graph.of(tree), 0.0, rng).fits_better for tree in uniform) >= 5
    assert sum(weigh_branching(Graph.of(tree), 0.0, rng).fits_better for tree in own) <= 1


def test_a_small_outbreak_that_passes_the_check_is_promised_no_number(shared):
    edges = graphage.read(shared / "data/corpus/rabies_pemba.tsv.gz").edges
    peer = nx.Graph(edges.tolist())
    history = graphage.date(peer.subgraph(max(nx.connected_components(peer), key=len)))
    assert history.evidence.attachment.check.model_fits
    assert history.expected_correlation is None


@pytest.mark.parametrize("n_dates", [0, 4])
def test_a_tree_that_may_be_an_outbreak_is_promised_a_range_about_the_models_number(n_dates):
    tree = Attachment(0).grow(20, np.random.default_rng(1))
    times = np.where(np.arange(20) % 5 == 2, np.arange(20), np.nan) if n_dates else None
    history, trusting = (graphage.date(tree, times=times, check=check) for check in (True, False))
    low, high = history.correlation_range
    assert low + 0.2 < history.expected_correlation < trusting.expected_correlation < high
    assert "as an outbreak does" in history.summary()
    assert "other networks" not in history.summary()


def test_a_tree_that_is_no_outbreak_is_promised_the_models_number():
    history = graphage.date(Attachment(0).grow(200, np.random.default_rng(1)))
    assert history.expected_correlation == history.posterior.expected_correlation
