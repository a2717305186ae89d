import math
from itertools import pairwise, permutations

import enumeration
import numpy as np
import pytest

import graphage
from graphage import Attachment, InputError

TREE = [(0, 1), (1, 2), (1, 3), (3, 4), (4, 5), (4, 6), (4, 7)]
LOOPY = [(0, 1), (0, 1), (1, 2), (2, 0), (2, 2), (2, 3), (3, 4)]
PIECES = [(0, 1), (1, 2), (2, 3), (3, 4), (5, 6), (7, 7), (7, 7)]


def count_by_subsets(edges):
    """Count the histories of a connected graph by adding up the ways to reach each edge set."""
    touching = [sum(1 << j for j, far in enumerate(edges) if set(far) & set(e)) for e in edges]
    ways = {1 << index: 1 for index, (u, v) in enumerate(edges) if u != v}
    for _ in edges[1:]:
        grown = {}
        for subset, count in ways.items():
            for index, near in enumerate(touching):
                if near & subset and not subset >> index & 1:
                    grown[subset | 1 << index] = grown.get(subset | 1 << index, 0) + count
        ways = grown
    return sum(ways.values())


@pytest.mark.parametrize("seed", range(12))
def test_count_is_exact_on_forests(seed):
    rng = np.random.default_rng(seed)
    edges = Attachment(0).grow(7, rng)[np.sort(rng.permutation(7)[: rng.integers(3, 8)])]
    roots = [edges[0, 0]] if seed % 2 else []
    expected = len(enumeration.histories(edges, 0, roots=roots, start_rate=1)[0])
    assert graphage.count_histories(edges, root=roots or None) == pytest.approx(
        (math.log(expected), 0)
    )


def test_count_of_a_long_path():
    path = np.array(list(pairwise(range(100_001))))
    assert graphage.count_histories(path).log == pytest.approx(99_999 * math.log(2))


@pytest.mark.parametrize(
    ("edges", "roots"),
    [(LOOPY, []), (LOOPY, [3]), (PIECES, []), (PIECES, [1]), ([(0, 0)] * 3, []), ([(0, 0)], [])]
    + [(Attachment(1, 0.5).grow(6, np.random.default_rng(seed)), []) for seed in range(4)],
)
def test_count_agrees_with_enumeration_on_multigraphs(edges, roots):
    expected = len(enumeration.histories(edges, 0, roots=roots, start_rate=1)[0])
    found = graphage.count_histories(edges, root=roots or None)
    assert found.standard_error < 0.02
    assert abs(found.log - math.log(expected)) <= 4 * found.standard_error + 1e-9


def test_count_agrees_with_a_sum_over_subsets():
    edges = Attachment(0, 0.7).grow(16, np.random.default_rng(1)).tolist()
    found = graphage.count_histories(edges)
    assert abs(found.log - math.log(count_by_subsets(edges))) < 4 * found.standard_error < 0.1


@pytest.mark.parametrize("gamma", [-1, 0.5])
@pytest.mark.parametrize("edges", [LOOPY[:5], [(0, 1), (1, 2), (2, 2), (3, 4), (5, 5)]])
def test_log_probability_is_proportional_to_the_posterior(edges, gamma):
    n_starts = 2 * ((3, 4) in edges)
    final_total = (np.bincount(np.ravel(edges)) ** float(gamma)).sum()
    start_rate = n_starts / (5 - n_starts) * final_total / 5
    ranks, probability = enumeration.histories(edges, gamma, start_rate=start_rate)
    expected = dict(zip(map(tuple, ranks), probability, strict=True))
    orders = list(permutations(range(5)))
    found = np.exp(
        [graphage.log_probability(edges, Attachment(gamma, 0.6), times=t) for t in orders]
    )
    assert found / found.sum() == pytest.approx([expected.get(order, 0) for order in orders])


def test_probabilities_of_all_growths_sum_to_one():
    growths = [[(0, 1)]]
    for _ in range(3):
        growths = [
            [*edges, (old, other)]
            for edges in growths
            for old in range(np.max(edges) + 1)
            for other in range(old, np.max(edges) + 2)
        ]
    model = Attachment(1.3, 0.4)
    logs = [graphage.log_probability(edges, model, times=range(4)) for edges in growths]
    assert np.exp(logs).sum() == pytest.approx(1)


def test_log_probability_uses_the_datas_times_and_refuses_open_orders():
    network = graphage.simulate(Attachment(1, 0.5), edges=30)
    assert -np.inf < graphage.log_probability(network, Attachment(1, 0.5)) < 0
    assert graphage.log_probability(network, Attachment(1, 1)) == -np.inf
    for times, message in (None, "every edge"), ([0] * 7, "share a time"):
        with pytest.raises(InputError, match=message):
            graphage.log_probability(TREE, Attachment(), times=times)
    with pytest.raises(InputError, match="Attachment"):
        graphage.log_probability(network, 1.0)


def test_edge_classes_respect_a_root():
    assert graphage.edge_classes(TREE).tolist() == [0, 0, 1, 2, 3, 3, 3]
    assert graphage.edge_classes(TREE, root=5).tolist() == [0, 0, 1, 2, 3, 4, 4]
