"""gamma by indirect inference: which value grows graphs that look like this one?

Where closures are common and the kernel falls, a newcomer takes most picks until it has caught up,
and its children are born meanwhile. Swaps cannot reorder such runs, and whole families end with
nearly one degree, so neither sampled histories nor the degrees give gamma. But the runs leave
loops, repeats and neighbours of like degree, and simulations show what those say.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.polynomial import Polynomial

from graphage import parallel
from graphage.arrays import Floats, Ints
from graphage.fitting.attachment.order_likelihood import GAMMA_BOUND, GammaEstimate
from graphage.ridge import Ridge
from graphage.structure.graph import Graph

Grower = Callable[[float, int, np.random.Generator], Ints]  # takes gamma and the number of edges

_ROUNDS, _FEWER_ROUNDS = (20, 20, 100), (12, 30)  # twins in each
_SMALL, _SMALL_IF_THOROUGH = 3000, 30_000  # edges; a larger graph's degrees give a closer start
_TWINS_PER_SUMMARY = 6
# The search is in log(_ORIGIN - gamma), where the error is about the same everywhere.
_ORIGIN = 3.0
_LOWEST, _HIGHEST = np.log(_ORIGIN - 1.5), np.log(_ORIGIN + GAMMA_BOUND)
_REACH = 3.0  # standard errors to either side that the next round spans
_FIRST_REACH = 0.05, 0.5
_LEAST_RESPONSE = 0.05
_FOREIGN, _UNPAIRED = 5.0, 2.0  # standard deviations from the last twins


def gamma_from_twins(
    graph: Graph, guess: GammaEstimate, grow: Grower, rng: np.random.Generator, *, thorough: bool
) -> GammaEstimate | None:
    """Regress gamma on the summaries of twins, over a range that closes in on the estimate.

    The twins have the graph's full size, since the runs fade as the network grows. There is no
    estimate if the graph is plainly unlike them, as when its loops and repeats were removed.
    """
    summarise = partial(_summarise_twin, grow, graph.n_edges)
    observed = _summaries(graph.edges)
    centre = np.clip(np.log(_ORIGIN - guess.gamma), _LOWEST, _HIGHEST)
    reach = np.clip(2 * _REACH * guess.information**-0.5 / np.exp(centre), *_FIRST_REACH)
    is_small = graph.n_edges <= (_SMALL_IF_THOROUGH if thorough else _SMALL)
    for count in _ROUNDS if is_small else _FEWER_ROUNDS:
        offsets = np.linspace(-reach, reach, count)
        tasks = zip(_ORIGIN - np.exp(centre + offsets), rng.spawn(count), strict=True)
        simulated = np.array(parallel.on_threads(summarise, tasks, quick=graph.n_edges < 3000))
        used = slice(min(count // _TWINS_PER_SUMMARY, len(observed) - 1))
        offset, error = _read_off(observed[used], simulated[:, used], offsets)
        centre = np.clip(centre + np.clip(offset, -2 * reach, 2 * reach), _LOWEST, _HIGHEST)
        reach = min(max(_REACH * error, abs(offset) / 2), _FIRST_REACH[1])
    if _is_foreign(observed, simulated, graph.n_edges):
        return None
    gamma = -GAMMA_BOUND if centre == _HIGHEST else float(_ORIGIN - np.exp(centre))
    return GammaEstimate(gamma, float(error * np.exp(centre)) ** -2)


def _is_foreign(observed: Floats, simulated: Floats, n_edges: int) -> bool:
    gaps = (observed - simulated.mean(axis=0)) / (simulated.std(axis=0) + n_edges**-0.5 / 2)
    # Twins with few nodes vary widely, but growth always leaves some pairs preferred.
    is_unpaired = observed[-1] < np.quantile(simulated[:, -1], 0.03) and gaps[-1] < -_UNPAIRED
    return bool(is_unpaired or np.abs(gaps).max() > _FOREIGN)


def _read_off(observed: Floats, simulated: Floats, offsets: Floats) -> tuple[float, float]:
    """Estimate the offset behind ``observed``, with the error of twins that were left out."""
    mean, spread = simulated.mean(axis=0), simulated.std(axis=0) + 1e-9
    slopes, left_out = Ridge(((simulated - mean) / spread).T).leave_one_out(offsets, 1e-3)
    # A regression shrinks towards the middle of the range and bends, so it is itself calibrated.
    curve = Polynomial.fit(offsets, left_out, 2)
    response = max(float(curve.deriv()(0)), _LEAST_RESPONSE)
    error = np.std(left_out - curve(offsets), ddof=len(curve)) / response
    return float(slopes @ ((observed - mean) / spread) - curve(0)) / response, float(error)


def _summarise_twin(grow: Grower, size: int, task: tuple[float, np.random.Generator]) -> Floats:
    gamma, rng = task
    return _summaries(grow(gamma, size, rng))


def _summaries(edges: Ints) -> Floats:
    """Loops, unlike neighbours, repeats and the degrees' spread: the most telling first.

    Last comes the preference for particular pairs, beyond what their degrees explain.
    """
    degree, (one, other) = np.bincount(edges.ravel()), edges.T.astype(np.int64)
    pairs = np.minimum(one, other) * len(degree) + np.maximum(one, other)
    copies, log_degree = np.unique(pairs, return_counts=True)[1], np.log(degree)
    contrast = np.abs(log_degree[one] - log_degree[other])
    by_pair, by_degree = np.log(copies) @ copies / len(edges), log_degree @ degree / len(edges)
    pairing = by_pair - by_degree + np.log(2 * len(edges)) + np.log(2) * np.mean(one == other)
    return np.array(
        [
            np.sqrt(np.mean(one == other)),
            np.sqrt(contrast.mean()),
            np.log(len(copies)),
            log_degree.mean(),
            by_pair,
            by_degree,
            np.mean(contrast**2) ** 0.25,
            np.log(pairing + 1 / len(edges)),
        ]
    )
