"""Edges that follow on from the one before: answers, and a newcomer's further edges.

With r the reciprocity and q = 1 - 1/m, each set to 0 where the past does not allow it, an edge
has the probability

    r [it reverses the last edge] + (1 - r) (q [the newcomer sends it] P(target) + (1 - q) P(edge))

A usual step can produce such an edge by chance, so this is a mixture. The fit alternates between
r, q and the other parameters, for which each edge counts by its chance of being a usual step.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.fitting.directed.estimate import Estimate
from graphage.fitting.directed.history import estimate_history, log_chances
from graphage.fitting.replay import NEW, Trace
from graphage.fitting.result import Spread, normal_spread
from graphage.models.directed_growth import NOBODY, follow

_MOST_ROUNDS = 50
_EDGE_OF_RANGE = 1e-12


class Openings(NamedTuple):
    """For each edge: whether it could have followed on in each way, and whether it looks so."""

    may_answer: Flags
    answers: Flags
    may_continue: Flags
    continues: Flags

    @classmethod
    def of(cls, edges: Ints, trace: Trace, n_given: int) -> "Openings":
        """Find the openings of every rank. Nothing follows on from the given edges."""
        return cls(*_find_openings(edges, trace.in_degree, trace.out_degree, n_given))

    def part(self, first: int, last: int) -> "Openings":
        """Return the records of the ranks from ``first`` up to ``last``."""
        return Openings(*(column[first:last] for column in self))


class Weights(NamedTuple):
    """Each edge's chance of being a usual step, and of having drawn its target."""

    plain: Floats
    drew_target: Floats


def estimate_follow_ups(
    trace: Trace, openings: Openings, names: tuple[str, ...]
) -> tuple[Estimate, Weights]:
    """Fit the model with whichever of "m" and "reciprocity" are among ``names``."""
    may_answer = openings.may_answer & ("reciprocity" in names)
    may_continue = openings.may_continue & ("m" in names)
    answers, continues = openings.answers & may_answer, openings.continues & may_continue
    # Only the edges that look like follow-ups have more than one explanation.
    doubtful = np.flatnonzero(answers | continues)
    doubtful_trace = Trace(*(column[doubtful] for column in trace))  # type: ignore[arg-type]
    could_answer, could_continue = may_answer[doubtful], may_continue[doubtful]
    n_unanswered = int(may_answer.sum() - could_answer.sum())
    n_stopped = int(may_continue.sum() - could_continue.sum())
    as_answer = answers[doubtful].astype(float)

    weights = Weights(1.0 - (answers | continues), 1.0 - answers)
    further = 0.5
    for _ in range(_MOST_ROUNDS):
        estimate = estimate_history(trace, *weights)
        scenario, target, source = log_chances(doubtful_trace, estimate.parameters)
        as_plain = np.nan_to_num(np.exp(scenario + target + source))
        as_further = continues[doubtful] * np.exp(target)

        otherwise = as_plain + np.where(could_continue, further, 0) * (as_further - as_plain)
        reciprocity, reciprocity_spread = _fit_mixture(
            as_answer[could_answer], otherwise[could_answer], n_unanswered
        )
        answering = np.where(could_answer, reciprocity, 0)
        if_further, if_not = (
            answering * as_answer + (1 - answering) * chance for chance in (as_further, as_plain)
        )
        further, further_spread = _fit_mixture(
            if_further[could_continue], if_not[could_continue], n_stopped
        )
        going_on = np.where(could_continue, further, 0)
        total = going_on * if_further + (1 - going_on) * if_not
        plain = (1 - answering) * (1 - going_on) * as_plain / total
        moved = np.abs(plain - weights.plain[doubtful]).sum()
        weights.plain[doubtful] = plain
        weights.drew_target[doubtful] = 1 - answering * as_answer / total
        if moved < 0.01:
            break

    m = _mean_edges(further)
    error, low, high = further_spread
    found = {"m": m, "reciprocity": reciprocity}
    spreads = {
        "m": Spread(error * m**2, _mean_edges(low), _mean_edges(high)),
        "reciprocity": reciprocity_spread,
    }
    parameters = estimate.parameters | {name: found[name] for name in found if name in names}
    return replace(estimate, parameters=parameters, spreads=estimate.spreads | spreads), weights


def _mean_edges(further: float) -> float:
    return math.inf if further == 1 else 1 / (1 - further)


def _fit_mixture(with_it: Floats, without: Floats, n_misses: int) -> tuple[float, Spread]:
    """Maximise the product of s ``with_it`` + (1 - s) ``without``, times (1 - s) ** n_misses."""
    from scipy.optimize import brentq

    n_openings = len(with_it) + n_misses
    if n_openings == 0:
        return math.nan, Spread()

    def scores(share: float) -> Floats:
        return (with_it - without) / (share * with_it + (1 - share) * without + 1e-300)

    def slope(share: float) -> float:
        return float(scores(share).sum()) - n_misses / (1 - share)

    if slope(_EDGE_OF_RANGE) <= 0:
        return 0.0, Spread(math.nan, 0.0, min(3 / n_openings, 1))
    if slope(1 - _EDGE_OF_RANGE) >= 0:
        return 1.0, Spread(math.nan, max(1 - 3 / n_openings, 0), 1.0)
    share = brentq(slope, _EDGE_OF_RANGE, 1 - _EDGE_OF_RANGE)
    information = float((scores(share) ** 2).sum()) + n_misses / (1 - share) ** 2
    return share, normal_spread(share, information**-0.5, 0, 1)


@numba.njit(cache=True, nogil=True)
def _find_openings(edges: Ints, in_degree: Ints, out_degree: Ints, n_given: int) -> Flags:
    flags = np.zeros((4, len(edges)), np.bool_)
    newcomer, unanswered = NOBODY, False
    for rank in range(n_given, len(edges)):
        source, target = edges[rank, 0], edges[rank, 1]
        answers = unanswered and source == edges[rank - 1, 1] and target == edges[rank - 1, 0]
        flags[0, rank], flags[1, rank] = unanswered, answers
        flags[2, rank] = newcomer != NOBODY
        flags[3, rank] = source == newcomer and in_degree[rank] != NEW
        newcomer, unanswered = follow(source, target, out_degree[rank] == NEW, answers, newcomer)
    return flags
