"""gamma from the degree distribution alone, in the limit of a large network."""

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.fitting.attachment.order_likelihood import GAMMA_BOUND, GammaEstimate
from graphage.models.attachment import Attachment

_N_TWINS, _TWIN_NODES = 80, 1000


def gamma_from_degrees(degree: Ints) -> GammaEstimate:
    """Maximise the likelihood of the degrees, taken as independent draws from their limit law.

    A node that has reached degree j goes on to j + 1 with odds proportional to j ** gamma, so this
    is a logistic regression on log j. Above gamma = 1 there is no limit law, and the result only
    shows that gamma is above 1.
    """
    line, information = _regress(*_counts(np.bincount(degree)[None, 1:]))
    gamma = float(np.clip(line[1], -GAMMA_BOUND, GAMMA_BOUND))
    return GammaEstimate(gamma, float(1 / np.linalg.inv(information)[1, 1]))


def _counts(stopped: Ints) -> tuple[Floats, Ints, Ints]:
    """From each graph's number of nodes by degree: the design, and how many reached and passed."""
    went_on = stopped.sum(axis=1, keepdims=True) - np.cumsum(stopped, axis=1)
    reached, level = stopped + went_on, np.log(np.arange(1, stopped.shape[1] + 1))
    # High degrees go in bins 1% wide, so a giant hub costs no time.
    bins = np.flatnonzero(np.diff((100 * level).astype(int), prepend=-1))
    in_all = reached.sum(axis=0)
    design = np.add.reduceat([in_all, in_all * level], bins, axis=1)
    reached, went_on = (np.add.reduceat(each, bins, axis=1) for each in (reached, went_on))
    return design / design[0], reached, went_on


def _chance(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def _regress(design: Floats, reached: Ints, went_on: Ints) -> tuple[Floats, Floats]:
    """The line of log odds that suits all the graphs, and a graph's information about it."""
    reached, went_on = reached.mean(axis=0), went_on.mean(axis=0)

    def log_likelihood(line: np.ndarray) -> float:
        return float(went_on @ (line @ design) - reached @ np.logaddexp(0, line @ design))

    line, information = np.zeros(2), np.zeros((2, 2))
    for _ in range(100):
        chance = _chance(line @ design)
        information = (design * reached * chance * (1 - chance)) @ design.T + 1e-9 * np.eye(2)
        step = np.linalg.solve(information, design @ (went_on - reached * chance))
        while log_likelihood(line + step) < log_likelihood(line) and abs(step).max() > 1e-9:
            step /= 2
        line += step
        if abs(step).max() < 1e-6 or abs(line[1]) > 3 * GAMMA_BOUND:
            break
    return line, information


def allowing_for_dependence(
    estimate: GammaEstimate, b: float, rng: np.random.Generator
) -> GammaEstimate:
    """Correct the information: degrees vary less than independent draws, by a simulated factor."""
    model = Attachment(min(estimate.gamma, 1.0), b)
    size = int(_TWIN_NODES / max(b, 0.25))
    tallies = [np.bincount(np.bincount(model.grow(size, rng).ravel()))[1:] for _ in range(_N_TWINS)]
    stopped = np.zeros((_N_TWINS, max(map(len, tallies))), np.int64)
    for row, tally in zip(stopped, tallies, strict=True):
        row[: len(tally)] = tally
    design, reached, went_on = _counts(stopped)
    line, information = _regress(design, reached, went_on)
    # Each twin's own estimate is one step of Newton's from that of them all.
    inverse = np.linalg.inv(information)
    gammas = line[1] + (went_on - reached * _chance(line @ design)) @ design.T @ inverse[1]
    share = float(np.mean((gammas - model.gamma) ** 2) / inverse[1, 1])
    return GammaEstimate(estimate.gamma, estimate.information / float(np.clip(share, 0.2, 5)))
