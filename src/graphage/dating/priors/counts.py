"""Counts of meetings, joined to the answer of a model that holds and knows nothing of them.

A count is taken for the edge's age plus noise. The model's mean ranks are right on average, so the
slope of the counts on those is their slope on the true ranks.
"""

from dataclasses import replace

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.dating.certainty import Basis, Certainty
from graphage.dating.result import Dating
from graphage.posterior.beta import Shares
from graphage.posterior.placed import NO_DATES, PlacedPosterior
from graphage.structure.graph import Graph
from graphage.structure.ranks import mean_ranks

_SPREAD = 12**-0.5  # of the true shares
_BEYOND_CHANCE = 3  # standard errors
_MOST_TELLING = 0.97
_FEWEST_FREE = 20  # degrees of freedom
_ASSUMED = "The counts were taken to follow age, with noise that owes nothing to the shape."


def with_counts(dating: Dating, counts: Floats) -> Dating:
    """Move each edge by its count, as far as the counts agree with the model's order."""
    model = dating.posterior
    if not np.ptp(counts):
        return dating
    mean, variance = model.edges.as_shares()
    sign = mean_ranks(-counts)
    sign = (sign - sign.mean()) * _SPREAD / sign.std()
    if not (telling := _correlation_with_age(model.graph, mean, sign)):
        return dating
    noise = (1 - telling**2) * _SPREAD**2
    gain = telling * variance / (telling**2 * variance + noise)
    moved = np.clip(mean + gain * (sign - telling * (mean - 0.5)), mean / 10, 0.9 + mean / 10)
    laws = Shares(moved, 0 * moved).blurred(variance * (1 - gain * telling))
    graph = replace(model.graph, marks=np.arange(len(counts)))
    posterior = PlacedPosterior(graph, *laws, NO_DATES, source=model)
    reason = f"{dating.certainty.reason} {_ASSUMED}".strip()
    return replace(
        dating,
        posterior=posterior,
        certainty=Certainty(Basis.ASSUMPTION, reason, posterior.expected_correlation),
        parameters={**dating.parameters, "count_correlation": telling},
        diagnostics={**model.diagnostics, **dating.diagnostics},
    )


def _correlation_with_age(graph: Graph, mean: Floats, sign: Floats) -> float:
    """A cautious estimate; 0 if the counts say nothing, or nothing that the shape has not."""
    slope, error = _slope(mean, sign, np.zeros(len(mean), np.int64))
    # Busy nodes may meet more often at any age, which shows among edges with like degrees.
    lesser, greater = np.sort((3 * np.log(graph.degree)).astype(np.int64)[graph.edges]).T
    among_like, its_error = _slope(mean, sign, lesser * (greater.max() + 1) + greater)
    if among_like < slope - 2 * its_error:
        slope, error = among_like, its_error
    is_of_age = _BEYOND_CHANCE * error < slope < 1 + _BEYOND_CHANCE * error
    return min(slope - error, _MOST_TELLING) if is_of_age else 0.0


def _slope(mean: Floats, sign: Floats, group: Ints) -> tuple[float, float]:
    """The least-squares slope within the groups, and its standard error."""
    size = np.bincount(group)
    mean, sign = (each - np.bincount(group, each)[group] / size[group] for each in (mean, sign))
    spread, n_free = np.sum(mean**2) + 1e-12, len(group) - np.count_nonzero(size) - 1
    slope = np.sum(mean * sign) / spread
    noise = np.sum((sign - slope * mean) ** 2) / n_free if n_free > _FEWEST_FREE else np.inf
    return float(slope), float(np.sqrt(noise / spread))
