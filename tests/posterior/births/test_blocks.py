import joblib
import numpy as np
import pytest

from graphage.models.attachment import Attachment
from graphage.posterior.births import blocks
from graphage.posterior.births.posterior import BirthPosterior, Schedule
from graphage.posterior.trees import TreePosterior
from graphage.structure.forest import as_forest
from graphage.structure.graph import Graph


@pytest.fixture(autouse=True)
def split_small_graphs(monkeypatch):
    monkeypatch.setattr(blocks, "_FEWEST_NODES", 0)


@pytest.mark.parametrize(("gamma", "b"), [(0, 0.75), (1, 0.5), (1.2, 0.8)])
def test_the_blocks_of_a_phase_touch_no_node_in_common(gamma, b):
    rng = np.random.default_rng(0)
    graph = Graph.of(Attachment(gamma, b).grow(3000, rng))
    nodes = rng.permutation(np.flatnonzero(graph.degree > 1)).astype(np.int32)
    order, phases = blocks.in_blocks(graph, nodes)
    moved = [[nodes[order[block]] for block in phase] for phase in phases]
    assert sorted(node for phase in moved for block in phase for node in block) == sorted(nodes)
    assert max(map(len, phases)) > 1
    for phase in moved:
        touched = [set(graph.edges[np.isin(graph.edges, own).any(axis=1)].flat) for own in phase]
        assert sum(map(len, touched)) == len(set().union(*touched))


def test_blocks_keep_the_exact_posterior_of_a_tree():
    rng = np.random.default_rng(1)
    graph = Graph.of(Attachment(0, 1).grow(4000, rng))
    found = BirthPosterior(graph, 0, rng, schedule=Schedule(30, 2, 20, 20))
    exact = TreePosterior(graph, as_forest(graph))
    assert np.abs(found.edges.mean - exact.edges.mean).mean() < 0.012 * 4000
    assert found.edges.variance.mean() == pytest.approx(exact.edges.variance.mean(), rel=0.03)


def test_blocks_give_one_answer_on_any_number_of_threads():
    graph = Graph.of(Attachment(0.5, 0.75).grow(20_000, np.random.default_rng(2)))

    def ranks(n_threads):
        with joblib.parallel_config(n_jobs=n_threads):
            rng = np.random.default_rng(0)
            return BirthPosterior(graph, 0.5, rng, schedule=Schedule(4, 2, 2, 2)).edges.mean

    np.testing.assert_array_equal(ranks(1), ranks(16))
