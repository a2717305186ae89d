"""gamma and b from one snapshot, with no order of the edges."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from graphage import progress
from graphage.arrays import Floats, Ints
from graphage.fitting.attachment.degree_likelihood import (
    allowing_for_dependence,
    gamma_from_degrees,
)
from graphage.fitting.attachment.order_likelihood import (
    GAMMA_BOUND,
    GammaEstimate,
    OrderLikelihood,
    maximise,
)
from graphage.fitting.attachment.simulated_gamma import gamma_from_twins
from graphage.fitting.checks.twins import grow_alike, shares_of_steps
from graphage.posterior.births.starts import rough_times
from graphage.posterior.starts import date_levels, nearest_history
from graphage.posterior.swaps.chain import SwapChain, independent_starts, rules_for
from graphage.structure.graph import Graph

_MANY_LOOPS = 0.02  # of the closures
_THIN = -2.0  # below this gamma, even a tree's histories move too slowly for EM
_NEVER_FROZEN, _SOON_MIXED = 40, 150  # edges
_UNINFORMED = 1e-6
_BIRTH_STEPS = 2
_BIRTH_ERROR = 0.02  # what the birth chain's approximation above gamma = 1 adds, on simulations
_EM_STEPS, _WINDOW, _SETTLING, _KEPT = 20, 4, 5, 25
_SWEEPS_PER_DRAW = 20  # until the score forgets its past, on simulations


class SnapshotGamma(NamedTuple):
    """An estimate, with NaN for its error at a bound or where the likelihood is flat."""

    gamma: float
    standard_error: float
    method: str

    @classmethod
    def of(cls, estimate: GammaEstimate, method: str) -> "SnapshotGamma":
        has_error = estimate.information > _UNINFORMED and not estimate.at_bound
        return cls(estimate.gamma, estimate.information**-0.5 if has_error else math.nan, method)

    @property
    def at_bound(self) -> bool:
        """Whether the likelihood still rises at the end of [-10, 10]."""
        return abs(self.gamma) >= GAMMA_BOUND

    @property
    def spread(self) -> float:
        """The error to carry into the ranks: none at a bound, or where gamma has no effect."""
        return 0.0 if math.isnan(self.standard_error) else self.standard_error


def estimate_b(graph: Graph) -> float:
    """The share of edges that brought a new node, leaving out each component's first."""
    n_steps = graph.n_edges - graph.n_components
    return max(1 - graph.n_closures / n_steps, 0.0) if n_steps else 1.0


def estimate_gamma(
    graph: Graph, rng: np.random.Generator, dates: Floats | None = None, *, thorough: bool = False
) -> SnapshotGamma:
    """Maximise the likelihood of the snapshot; on a large one, of its degrees.

    That is as good for dating. ``thorough`` samples longer, and up to a larger size.
    """
    estimate, method = gamma_from_degrees(graph.degree), "degree likelihood"
    # Above 1 the degrees overstate gamma, by about as much again.
    guess = min(estimate.gamma, (1 + estimate.gamma) / 2)
    is_condensed = estimate.gamma > 1 + estimate.information**-0.5
    is_small = graph.n_edges <= (30_000 if thorough and not is_condensed else 2000)
    is_frozen = has_frozen_births(graph, guess)
    matched = None
    if is_frozen and (is_small or _has_long_runs(graph)):
        grow = partial(grow_alike, shares_of_steps(graph, estimate.gamma, rng))
        matched = gamma_from_twins(graph, estimate, grow, rng, thorough=thorough)
    if matched:
        estimate, method = matched, "matched to simulations"
    elif graph.n_edges <= _SOON_MIXED or (is_small and guess >= _THIN and not is_frozen):
        levels = date_levels(dates, graph.n_edges)
        n_sweeps = int(np.clip((10_000 if thorough else 3000) // graph.n_edges, 3, 30))
        guessed = GammaEstimate(min(guess, 2.0), estimate.information)
        estimate = _stochastic_em(graph, guessed, rng, levels, n_sweeps)
        method = "stochastic EM"
    elif is_condensed and guess - 1 < _BIRTH_ERROR / 2:  # so near to 1 that EM would do no better
        estimate = GammaEstimate(guess, 1 / (1 / estimate.information + (guess - 1) ** 2))
    elif is_condensed:
        estimate, method = _em_by_births(graph, guess, rng), "stochastic EM on birth times"
    elif not estimate.at_bound:
        estimate = allowing_for_dependence(estimate, estimate_b(graph), rng)
    return SnapshotGamma.of(estimate, method)


def has_frozen_births(graph: Graph, gamma: float) -> bool:
    """Whether swaps move births so slowly that EM would take them as known, on simulations."""
    edges_per_node = graph.n_edges / graph.n_nodes
    is_slow = (gamma < -0.5 and edges_per_node > 1.25) or (gamma < 0.5 and edges_per_node > 8)
    return is_slow and graph.n_edges > _NEVER_FROZEN and graph.n_nodes > 1


def _has_long_runs(graph: Graph) -> bool:
    """Whether single nodes often held much of the weight, which ties the degrees together.

    A closure is a loop with the sum of the nodes' squared chances, so loops measure just that.
    """
    n_loops = np.count_nonzero(np.equal(*graph.edges.T))
    return bool(n_loops > _MANY_LOOPS * graph.n_closures)


def _em_by_births(graph: Graph, gamma: float, rng: np.random.Generator) -> GammaEstimate:
    """EM for a graph with a giant hub, whose swaps are slow, on the birth chain's histories."""
    estimate = GammaEstimate(gamma, 0.0)
    with progress.job("Estimating gamma") as update:
        for step in range(_BIRTH_STEPS):
            (times,) = rough_times(graph, estimate.gamma, 1, rng, n_sweeps=8)
            order = nearest_history(graph, times)
            history = OrderLikelihood.of(graph.edges[order], graph.n_nodes)
            estimate = maximise([history], estimate.gamma)
            update((step + 1) / _BIRTH_STEPS)
    variance = 1 / max(estimate.information, _UNINFORMED) + _BIRTH_ERROR**2
    return GammaEstimate(estimate.gamma, 1 / variance)


def _stochastic_em(
    graph: Graph, by_degrees: GammaEstimate, rng: np.random.Generator, levels: Ints, n_sweeps: int
) -> GammaEstimate:
    """Sample a history, maximise its likelihood, and repeat; then take one step of Newton's.

    The snapshot's information is a history's less the variance of its score (Louis 1982). A
    chain's few independent draws give that variance only to a factor of two, and the difference
    not at all. But the variance is also the slope of the mean score in the gamma that is sampled
    at, and means taken well to either side of the estimate give that slope closely.
    """
    (order,) = independent_starts(graph, by_degrees.gamma, 1, rng, levels)
    # The order of the first edges is what the score is slowest to forget.
    rules = rules_for(graph, order, levels)
    chain = SwapChain(rules, order, by_degrees.gamma, rng, toward_start=True)

    def draw() -> OrderLikelihood:
        return OrderLikelihood.of(graph.edges[chain.run(n_sweeps).order], graph.n_nodes)

    histories: list[OrderLikelihood] = []
    for _ in range(_EM_STEPS):
        histories.append(draw())
        # One history of a tiny graph can put gamma at a bound, so each step looks at a few.
        window = _WINDOW if graph.n_edges < 100 else 1
        chain.gamma = maximise(histories[-window:], chain.gamma).gamma
    centre = maximise(histories[_EM_STEPS // 2 :], chain.gamma)
    if centre.at_bound or centre.information < _UNINFORMED:
        return centre
    # At this reach the slope's own change biases gamma by a small, fixed share of its error.
    reach, sides = min(0.6 * centre.information**-0.25, 1.0), []
    for chain.gamma in centre.gamma - reach, centre.gamma + reach:
        chain.run(_SETTLING * n_sweeps)
        sides.append(np.mean([draw().score(centre.gamma) for _ in range(_KEPT)], axis=0))
    slope, complete = np.mean(sides, axis=0).tolist()
    missing = max(float(sides[1][0] - sides[0][0]) / (2 * reach), 0.0)
    # A graph holds at least the information of its degrees.
    information = max(complete - missing, min(by_degrees.information, complete), complete / 10)
    gamma = centre.gamma + np.clip(slope / information, -2 * reach, 2 * reach)
    noise = (complete / information - 1) / (2 * _KEPT * min(n_sweeps / _SWEEPS_PER_DRAW, 1))
    return GammaEstimate(
        float(np.clip(gamma, -GAMMA_BOUND, GAMMA_BOUND)), information / (1 + noise)
    )
