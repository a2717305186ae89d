import numpy as np
import pytest
from directed_reference import P0

import graphage
from graphage import InputError, Network

MODELS = [P0, graphage.Attachment(1, 0.7)]


@pytest.mark.parametrize("model", MODELS)
def test_rows_are_in_order_of_arrival_and_follow_the_seed(model):
    network = graphage.simulate(model, edges=200, seed=4)
    assert network.times.tolist() == list(range(200))
    assert network.directed == model.directed
    assert np.array_equal(network.edges, graphage.simulate(model, edges=200, seed=4).edges)
    assert not np.array_equal(network.edges, graphage.simulate(model, edges=200, seed=5).edges)


@pytest.mark.parametrize("model", MODELS)
def test_growth_from_a_start_keeps_its_edges_and_labels(model):
    start = Network([[3, 0], [0, 2]], ["007", "alone", "1", "elm"], times=[9, 2])
    network = graphage.simulate(model, edges=300, start=start)
    assert network.n_edges == 300
    assert network.labels[network.edges[:2]].tolist() == [["007", "1"], ["elm", "007"]]
    assert network.labels[:6].tolist() == ["007", "alone", "1", "elm", "0", "2"]
    assert np.unique(network.edges).tolist() == [0, *range(2, network.n_nodes)]


def test_numbered_nodes_are_continued():
    network = graphage.simulate(graphage.Attachment(), edges=3, start=np.array([[70, 5]]))
    assert network.labels.tolist() == [5, 70, 71, 72]


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("directed", {"edges": 5}, "is not a model"),
        (graphage.Attachment, {"edges": 5}, "is not a model"),
        (P0, {"edges": 0}, "at least 1"),
        (P0, {"edges": 10**12}, "At most"),
        (P0, {"edges": 1, "start": [(0, 1), (1, 2)]}, "ask for 3"),
    ],
)
def test_bad_requests_are_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        graphage.simulate(model, **options)
