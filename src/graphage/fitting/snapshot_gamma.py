"""gamma and b from one snapshot, with no order of the edges."""

import math
from typing import NamedTuple

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.fitting.degree_likelihood import gamma_from_degrees
from graphage.fitting.order_likelihood import GAMMA_BOUND, GammaEstimate, OrderLikelihood, maximise
from graphage.posterior.starts import date_groups
from graphage.posterior.swap_chain import SwapChain, independent_starts, rules_for
from graphage.structure.graph import Graph

LARGEST_FOR_EM = 5000
# Under a steeply falling kernel only a small graph's histories move enough for EM.
_THIN, _SMALL = -2.0, 150
_BURN_IN, _KEPT, _WINDOW = 20, 40, 4


class SnapshotGamma(NamedTuple):
    """An estimate, with NaN for its error at a bound or where the likelihood is flat."""

    gamma: float
    standard_error: float
    method: str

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
    graph: Graph, rng: np.random.Generator, dates: Floats | None = None
) -> SnapshotGamma:
    """Maximise the likelihood of the snapshot; on a large one, of its degrees."""
    estimate, method = gamma_from_degrees(graph.degree), "degree likelihood"
    is_thin = estimate.gamma < _THIN and graph.n_edges > _SMALL
    if graph.n_edges <= LARGEST_FOR_EM and not is_thin:
        guess = float(np.clip(estimate.gamma, -GAMMA_BOUND, 1.5))
        estimate = _stochastic_em(graph, guess, rng, date_groups(dates, graph.n_edges))
        method = "stochastic EM"
    has_error = estimate.information > 0 and not estimate.at_bound
    return SnapshotGamma(
        estimate.gamma, estimate.information**-0.5 if has_error else math.nan, method
    )


def _stochastic_em(
    graph: Graph, gamma: float, rng: np.random.Generator, group: Ints
) -> GammaEstimate:
    """Sample a history, maximise its likelihood, and repeat. The error is by Louis's identity."""
    (order,) = independent_starts(graph, gamma, 1, rng, group)
    chain = SwapChain(rules_for(graph, order, group), order, gamma, rng)
    n_sweeps = int(np.clip(3000 // graph.n_edges, 3, 30))
    histories: list[OrderLikelihood] = []
    for _ in range(_BURN_IN + _KEPT):
        histories.append(OrderLikelihood.of(graph.edges[chain.run(n_sweeps).order], graph.n_nodes))
        # One history of a tiny graph can put gamma at a bound, so each step looks at a few.
        window = _WINDOW if graph.n_edges < 100 else 1
        chain.gamma = maximise(histories[-window:], chain.gamma).gamma
    gamma, complete = maximise(histories[_BURN_IN:], chain.gamma)
    missing = float(np.var([history.score(gamma)[0] for history in histories[_BURN_IN:]], ddof=1))
    return GammaEstimate(gamma, max(complete - missing, complete / 10))
