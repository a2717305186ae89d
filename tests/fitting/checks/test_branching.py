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


def test_a_tree_that_may_be_an_outbreak_is_promised_less_than_the_model_would():
    doubtful, bushy = (Attachment(0).grow(size, np.random.default_rng(1)) for size in (20, 200))
    kept = [
        (history := graphage.date(tree)).expected_correlation
        / history.posterior.expected_correlation
        for tree in (doubtful, bushy)
    ]
    assert 0.6 < kept[0] < 0.95 < kept[1]
