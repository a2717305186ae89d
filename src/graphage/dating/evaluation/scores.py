"""Scores of estimated ranks against true dates.

Equal dates share their mean rank, an interval covers when it overlaps the ranks of that date, and
a constant estimate has a correlation of 0.
"""

from dataclasses import replace
from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.dating.certainty import Basis, Certainty
from graphage.dating.dates.known import KnownDates
from graphage.dating.history import History
from graphage.structure.ranks import correlation


class Score(NamedTuple):
    correlation: float
    pairwise_accuracy: float
    coverage: float | None


class Truth:
    """The first, last and mean rank of each edge's date; NaN for an edge without one.

    Undated edges are taken to fall evenly among the dated ones.
    """

    def __init__(self, dates: KnownDates) -> None:
        stretch = dates.graph.n_edges / dates.count
        self.first, self.last = np.full((2, dates.graph.n_edges), np.nan)
        self.first[dates.rows] = dates.scale.start * stretch
        self.last[dates.rows] = dates.scale.end * stretch - 1
        self.rank = (self.first + self.last) / 2

    def score(self, history: History, rows: Ints, scored: Flags) -> Score:
        """Score the ``scored`` edges of a history whose edges are ``rows`` of the dated network."""
        estimate, rows = history.rank[scored], rows[scored]
        coverage = None
        if history.rank_low is not None and history.rank_high is not None:
            low, high = history.rank_low[scored], history.rank_high[scored]
            coverage = float(np.mean((low <= self.last[rows]) & (high >= self.first[rows])))
        truth = self.rank[rows]
        accuracy = pairwise_accuracy(estimate, truth)
        return Score(correlation(estimate, truth), accuracy, coverage)


def promised_on(history: History, scored: Flags) -> Certainty:
    """Carry a promise on all the undated edges over to those that can be scored.

    These may be harder to tell apart than the rest, as the edges to leaves are.
    """
    certainty, dates = history.certainty, history.evidence.dates
    undated = np.ones(len(scored), np.bool_) if dates is None else ~dates.is_dated
    # Held-out dates are of the same kind as the scored ones.
    if certainty.basis is Basis.HELD_OUT_DATES or np.array_equal(scored, undated):
        return certainty
    on_scored, on_undated = map(history.posterior.expected_correlation_on, (scored, undated))

    def carried(promise: float) -> float:
        return min(promise * on_scored / on_undated, 1.0) if on_undated else promise

    expected, ends = certainty.expected_correlation, certainty.correlation_range
    return replace(
        certainty,
        expected_correlation=expected and carried(expected),
        correlation_range=ends and (carried(ends[0]), carried(ends[1])),
    )


def pairwise_accuracy(estimate: Floats, truth: Floats) -> float:
    """Of the pairs whose true values differ, the share in the right order; a tie counts half.

    >>> pairwise_accuracy(np.array([0, 1, 1, 3.0]), np.array([0, 1, 2, 2.0]))
    0.9
    """
    order = np.argsort(truth)
    level = np.unique(estimate, return_inverse=True)[1]
    right, total = _count_pairs(level[order], np.searchsorted(truth[order], truth[order]))
    return right / total if total else 0.5


@numba.njit(cache=True, nogil=True)
def _count_pairs(level: Ints, n_earlier: Ints) -> tuple[float, float]:
    """A Fenwick tree holds the estimates' levels of the edges that truly came earlier."""
    tree = np.zeros(len(level) + 1, np.int64)
    at_level = np.zeros(len(level), np.int64)
    right, total, n_held = 0.0, 0.0, 0
    for edge in range(len(level)):
        while n_held < n_earlier[edge]:
            at_level[level[n_held]] += 1
            cell = level[n_held] + 1
            while cell < len(tree):
                tree[cell] += 1
                cell += cell & -cell
            n_held += 1
        cell = level[edge]
        while cell > 0:
            right += tree[cell]
            cell -= cell & -cell
        right += at_level[level[edge]] / 2
        total += n_held
    return right, total
