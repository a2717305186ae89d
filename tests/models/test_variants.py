from dataclasses import replace

import numpy as np
import pytest
from directed_reference import P0

import graphage
from graphage import Corrupted, InputError, Piecewise


def test_regimes_with_one_model_are_that_model():
    model = replace(P0, departure=0.3)
    in_turn = graphage.simulate(Piecewise([model] * 3, [100, 5000]), edges=900)
    assert np.array_equal(in_turn.edges, graphage.simulate(model, edges=900).edges)


def test_addition_gives_another_linear_model():
    found = graphage.fit(graphage.simulate(Corrupted(P0, addition=0.15), edges=200_000))
    nodes_per_edge = 0.85 * 0.6
    rate = 0.85 * 0.7 / (1 + nodes_per_edge)
    assert found.parameters["alpha"] == pytest.approx(0.85 * 0.3, abs=0.004)
    assert found.parameters["delta_in"] == pytest.approx(1 + 0.15 / nodes_per_edge / rate, abs=0.06)


def test_deletion_keeps_a_subsequence_and_drops_bare_nodes():
    whole = graphage.simulate(P0, edges=2000)
    thinned = graphage.simulate(Corrupted(P0, deletion=0.29), edges=2000)
    assert thinned.n_edges == 1420
    assert len(np.unique(thinned.edges)) == thinned.n_nodes < whole.n_nodes


def test_the_superstar_gets_its_share_and_only_from_new_nodes():
    edges = graphage.simulate(
        Corrupted(replace(P0, reciprocity=0.01), superstar=0.25), edges=50_000
    ).edges
    star = np.bincount(edges[:, 1]).argmax()
    fans = edges[:, 1] == star
    assert fans.mean() == pytest.approx(0.25, abs=0.01)
    assert star not in edges[:, 0]
    assert (edges[1:, 0] > np.maximum.accumulate(edges.max(axis=1))[:-1])[fans[1:]].all()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Piecewise([P0, P0], []), "one shorter"),
        (lambda: Piecewise([P0, P0], 5), "one shorter"),
        (lambda: Piecewise([P0] * 3, [9, 4]), "must increase"),
        (lambda: Piecewise([P0, graphage.Attachment()], [4]), "Only a DirectedAttachment"),
        (lambda: Corrupted(P0, deletion=1), "less than 1"),
    ],
)
def test_bad_variants_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()
