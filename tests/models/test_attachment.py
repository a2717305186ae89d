from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import graphage


def exact_degree_laws(gamma, b, n_edges):
    """The probability of each degree sequence, with nodes in order of arrival."""
    law = {(1, 1): 1.0}
    for _ in range(n_edges - 1):
        grown = Counter()
        for degree, chance in law.items():
            pick = np.power(degree, float(gamma)) / np.power(degree, float(gamma)).sum()
            unit = np.eye(len(degree), dtype=int)
            for one in range(len(degree)):
                grown[(*(degree + unit[one]), 1)] += chance * b * pick[one]
                for other in range(len(degree)):
                    closure = chance * (1 - b) * pick[one] * pick[other]
                    grown[tuple(degree + unit[one] + unit[other])] += closure
        law = grown
    return law


@pytest.mark.parametrize(("gamma", "b"), [(0, 0.5), (0.4, 0.3), (1, 1), (-1.5, 0.6), (2.5, 0.7)])
def test_growth_follows_the_exact_law(gamma, b):
    rng, model, count = np.random.default_rng(5), graphage.Attachment(gamma, b), 4000
    seen = Counter(tuple(np.bincount(model.grow(5, rng).ravel())) for _ in range(count))
    law = exact_degree_laws(gamma, b, 5)
    common = [degree for degree, chance in law.items() if chance * count > 8]
    observed, expected = [seen[d] for d in common], [law[d] * count for d in common]
    rest = [count - sum(observed)], [max(count - sum(expected), 1e-9)]
    assert chisquare(observed + rest[0], expected + rest[1]).pvalue > 0.001


@pytest.mark.parametrize(("gamma", "largest"), [(1000, 2000), (-1000, 2)])
def test_extreme_kernels_give_a_star_or_a_path(gamma, largest):
    edges = graphage.simulate(graphage.Attachment(gamma, 1), edges=2000).edges
    assert np.bincount(edges.ravel()).max() == largest


@pytest.mark.parametrize("arguments", [(np.nan, 1), (1, 1.5), ("1", 1)])
def test_bad_parameters_are_refused(arguments):
    with pytest.raises(graphage.InputError, match="must be"):
        graphage.Attachment(*arguments)
