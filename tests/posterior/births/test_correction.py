import numpy as np

from graphage.posterior.births.correction import Cases, Correction, Guesses


def noisy_cases(rng):
    truth = (np.arange(2000) + 0.5) / 2000
    lead = truth + rng.normal(0, 0.05, 2000)
    mean, rival = (lead / 2 + 0.25).clip(0.01, 0.99), lead.clip(1e-6, 1 - 1e-6)
    return Cases(truth, Guesses(mean, np.full(2000, 0.01), rival, np.array([lead - 0.5])))


def test_a_mean_that_is_pushed_to_an_end_keeps_its_doubt():
    rng = np.random.default_rng(0)
    correction = Correction([noisy_cases(rng) for _ in range(5)], 0.0, moves_means=True)
    guesses = noisy_cases(rng).guesses
    at_ends = guesses._replace(mean=guesses.rival, leads=guesses.leads / 10)
    mean, variance = correction(at_ends)
    assert np.minimum(mean, 1 - mean).min() > 1e-3
    assert variance.min() > 1e-6
