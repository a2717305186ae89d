import grown
import numpy as np
import pytest

import graphage
from graphage.structure.ranks import correlation

SIZE = 1500
TIMES = np.arange(SIZE)
EDGES = graphage.simulate(graphage.Attachment(0, 1), edges=SIZE, seed=4).edges


@pytest.fixture(scope="module")
def bare():
    return graphage.date(EDGES)


def meetings(most):
    return 1 + np.random.default_rng(most).poisson(most * (1 - TIMES / SIZE))


@pytest.mark.parametrize("most", [2, 20])
def test_counts_improve_a_model_that_fits_and_keep_its_figures_honest(bare, most):
    history = graphage.date(EDGES, weights=meetings(most))
    score, alone = correlation(history.rank, TIMES), correlation(-np.log(meetings(most)), TIMES)
    assert history.model_fits
    assert score > max(alone, correlation(bare.rank, TIMES)) + 0.02
    assert history.parameters["count_correlation"] == pytest.approx(alone, abs=0.08)
    assert history.expected_correlation == pytest.approx(score, abs=0.05)
    assert 0.87 < np.mean((history.rank_low <= TIMES) & (history.rank_high >= TIMES)) < 0.96


def test_counts_still_help_beside_a_few_dates(bare):
    times = grown.keep(TIMES, 0.01, np.random.default_rng(0))
    history = graphage.date(EDGES, weights=meetings(20), times=times)
    assert correlation(history.rank, TIMES) > correlation(bare.rank, TIMES) + 0.1


@pytest.mark.parametrize("power", [0, 1])
def test_counts_that_are_noise_or_follow_the_degrees_change_nothing(bare, power):
    busy = np.bincount(EDGES.ravel())[EDGES].prod(axis=1) ** power
    history = graphage.date(EDGES, weights=1 + np.random.default_rng(0).poisson(3 * busy))
    assert np.array_equal(history.rank, bare.rank)
    assert history.expected_correlation == bare.expected_correlation
    assert "counts played no part" in history.summary()
