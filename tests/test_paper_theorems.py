"""The results that Young et al. (2019) prove in sections 2 to 4 of their supplement."""

from itertools import permutations

import enumeration
import numpy as np
import pytest

import graphage
from graphage import Attachment


def grown(b, seed, n_edges=6):
    return Attachment(0.5, b).grow(n_edges, np.random.default_rng(seed))


def posterior(edges, gamma):
    """Every history, with its posterior probability by graphage's own likelihood."""
    ranks, _ = enumeration.histories(edges, gamma)
    model = Attachment(gamma, 0.5)
    chance = np.exp([graphage.log_probability(edges, model, times=rank) for rank in ranks])
    return ranks, chance / chance.sum()


def correlations(rows, estimate):
    centred = rows - rows.mean(axis=1, keepdims=True)
    return (
        centred @ (estimate - estimate.mean()) / (rows.std(axis=1) * estimate.std()) / len(estimate)
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("gamma", [0, 1])
def test_the_posterior_of_a_tree_is_uniform(gamma, seed):
    edges = grown(1, seed)
    assert posterior(edges, gamma)[1] == pytest.approx(np.exp(-graphage.count_histories(edges).log))


def test_it_is_not_uniform_for_other_kernels_or_with_cycles():
    assert np.ptp(np.log(posterior(grown(1, 0), 2)[1])) > 0.1
    assert np.ptp(np.log(posterior([(0, 1), (1, 2), (2, 0), (2, 3)], 1)[1])) > 0.1


@pytest.mark.parametrize("b", [1, 0.6])
def test_permuting_a_class_keeps_the_probability_for_any_kernel(b):
    edges, model = grown(b, 1, 60), Attachment(-0.7, 0.5)
    classes, ranks = graphage.edge_classes(edges), np.arange(60)
    leaves = np.bincount(edges.ravel())[edges[:, 1]] == 1
    for node in set(edges[leaves, 0]):
        siblings = np.flatnonzero(leaves & (edges[:, 0] == node))
        assert len(set(classes[siblings])) == 1
        ranks[siblings] = siblings[::-1]
    assert (ranks != np.arange(60)).any()
    assert graphage.log_probability(edges, model, times=ranks) == pytest.approx(
        graphage.log_probability(edges, model, times=np.arange(60))
    )


@pytest.mark.parametrize(("gamma", "b"), [(1, 1), (-1, 1), (0, 0.6), (2, 0.6)])
def test_equation_10_makes_the_posterior_mean_the_best_estimate(gamma, b):
    ranks, chance = posterior(grown(b, 4), gamma)
    mean = chance @ ranks
    ceiling = mean.std() / np.arange(6).std()
    assert chance @ correlations(ranks, mean) == pytest.approx(ceiling)
    for guess in np.random.default_rng(0).normal(mean, 0.5, (20, 6)):
        expected = chance @ correlations(ranks, guess)
        assert expected == pytest.approx(ceiling * np.corrcoef(mean, guess)[0, 1])
        assert expected < ceiling
        assert chance @ ((ranks - guess) ** 2).sum(axis=1) > chance @ ((ranks - mean) ** 2).sum(
            axis=1
        )


@pytest.mark.parametrize("seed", range(5))
def test_breaking_a_tie_at_random_lowers_the_mean_correlation(seed):
    """Section 4.1, which holds whenever the estimate is better than chance."""
    rng = np.random.default_rng(seed)
    truth = np.argsort(np.argsort(np.arange(12) + rng.normal(0, 3, 12)))
    first = rng.integers(0, 9)
    tie = np.arange(first, first + 4)
    tied, broken = np.arange(12.0), np.tile(np.arange(12.0), (24, 1))
    tied[tie], broken[:, tie] = tie.mean(), list(permutations(tie))
    assert 0 < correlations(broken, truth).mean() < np.corrcoef(truth, tied)[0, 1]


@pytest.mark.parametrize("gamma", [-1, 1])
def test_the_placement_of_a_tie_follows_equation_21(gamma):
    """Section 4.2: only the posterior can tell if moving a tie off its mean rank will help."""
    edges = np.array([(0, 1), (1, 2), (1, 3), (3, 4), (4, 5), (4, 6), (4, 7)])
    ranks, chance = posterior(edges, gamma)
    mean, classes = chance @ ranks, graphage.edge_classes(edges)
    by_rank = np.array([5.5, 5.5, 1, 0, 3, 3, 3])

    def score(estimate):
        return chance @ correlations(ranks, estimate)

    slopes = []
    for tie in classes == classes[0], classes == classes[4]:
        spread, best_spread = np.linalg.norm(by_rank - 3), np.linalg.norm(mean - 3)
        match = np.corrcoef(mean, by_rank)[0, 1]
        predicted = (mean[tie] - 3).sum() / (match * spread * best_spread)
        predicted -= (by_rank[tie] - 3).sum() / spread**2
        slopes.append((score(by_rank + 1e-6 * tie) / score(by_rank) - 1) / 1e-6)
        assert slopes[-1] == pytest.approx(predicted, rel=1e-3)
        assert max(score(mean + 0.1 * tie), score(mean - 0.1 * tie)) < score(mean)
    assert min(slopes) < 0 < max(slopes)
