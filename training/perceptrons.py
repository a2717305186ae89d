"""Fitting the refiner and the locator to their cases."""

import numpy as np
from autodiff import Traced, backpropagate
from optimiser import Soap
from scipy.special import softmax

from graphage.dating.learning.refiner import mean_and_sd
from graphage.dating.pretrained.perceptron import N_FIRST, N_SECOND, perceptron

_BATCH, _RATE = 512, 4e-3
# With so few families, a network's own figures would soon be known by heart.
_DECAY, _NOISE_IN_CONTEXT = 0.2, 0.4


def refiner(groups, shares, n_steps, rng):
    """Least squares for the mean, with more weight where the sd is small; likelihood for the sd."""

    def by_outputs(outputs, guess, share):
        mean, sd = mean_and_sd(guess, outputs)
        miss = (mean - share) / sd
        return np.column_stack([0.45 * miss, 0.1 * (1 - np.minimum(miss**2, 10))])

    return _fit(groups, shares, 2, by_outputs, n_steps, rng)


def locator(groups, shares, n_steps, rng):
    """Maximum likelihood, so that the outputs are the windows' log likelihoods."""

    def by_outputs(outputs, offset, window):
        chance = softmax(outputs + offset, axis=1)
        chance[np.arange(len(window)), window] -= 1
        return chance

    return _fit(groups, shares, groups[0][0].offset.shape[1], by_outputs, n_steps, rng)


def _fit(groups, shares, n_outputs, by_outputs, n_steps, rng):
    """Descend the gradient that ``by_outputs`` gives, drawing each group of cases in its share."""
    cases = [case for group in groups for case in group]
    inputs, context, *truth = (np.concatenate(column) for column in zip(*cases, strict=True))
    size = np.array([len(case.inputs) for case in cases])
    chance = np.repeat(shares / np.array([len(group) for group in groups]), list(map(len, groups)))
    chance *= np.sqrt(size)
    drawn = rng.choice(len(cases), (n_steps, _BATCH), p=chance / chance.sum())
    shapes = {
        "first": (inputs.shape[1], N_FIRST, 1),
        "context": (context.shape[1], N_FIRST, 0.3),
        "second": (N_FIRST, N_SECOND, 1.2),
        "out": (N_SECOND, n_outputs, 0.1),
        "direct": (inputs.shape[1], n_outputs, 0.01),
    }
    parameters = {
        name: rng.normal(0, scale / np.sqrt(n_in), (n_in, n_out)).astype(np.float32)
        for name, (n_in, n_out, scale) in shapes.items()
    }
    optimisers = {name: Soap(matrix, _DECAY) for name, matrix in parameters.items()}
    first_row = np.cumsum(size) - size
    for step, some in enumerate(drawn):
        rows, tape = first_row[some] + rng.integers(size[some]), []
        seen = context[some]
        seen[:, 1:] += _NOISE_IN_CONTEXT * rng.standard_normal(seen[:, 1:].shape, np.float32)
        traced = {name: Traced(matrix, tape) for name, matrix in parameters.items()}
        outputs = perceptron(traced, inputs[rows].astype(np.float32), seen).outputs
        gradient = by_outputs(outputs.value, *(column[rows] for column in truth))
        outputs.receive(gradient.astype(np.float32) / _BATCH)
        backpropagate(tape)
        rate = _RATE * min((step + 1) / 30, 1.2 * (1 - step / n_steps) + 0.01, 1)
        for name, optimiser in optimisers.items():
            optimiser.step(traced[name].gradient, rate)
    return parameters
