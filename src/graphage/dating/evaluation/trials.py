"""A network with its true dates held back, those of its edges or those of its nodes."""

from dataclasses import replace

import numpy as np

from graphage.arrays import Flags, Floats
from graphage.dating.certainty import Basis, Certainty
from graphage.dating.dates.known import KnownDates
from graphage.dating.evaluation import scores
from graphage.dating.history import History
from graphage.network import Network
from graphage.structure.ranks import correlation, mean_ranks


class Trial:
    """The ``blind`` network is shuffled, since rows, labels and ends all tend to follow time.

    The arrays are in its order, and ``rows`` gives each one's place in the data.
    """

    subject = "edge"

    def __init__(self, network: Network, dates: KnownDates, rng: np.random.Generator) -> None:
        self.rows, self._nodes = rng.permutation(network.n_edges), rng.permutation(network.n_nodes)
        blind = replace(network, times=None, node_times=None).reordered(self.rows, self._nodes)
        ends = blind.edges if network.directed else rng.permuted(blind.edges, axis=1)
        self.blind = replace(blind, edges=ends)
        self._hold(dates)

    def _hold(self, dates: KnownDates) -> None:
        self._truth = scores.Truth(dates)
        self.bounds, self.true_rank = dates.bounds[self.rows], self._truth.rank[self.rows]
        self.is_tip = dates.is_tip[self.rows]

    def showing(self, shown: Flags) -> Network:
        """The blind network, with these dates in view."""
        return replace(self.blind, times=self._in_view(shown))

    def _in_view(self, shown: Flags) -> Floats | None:
        return np.where(shown[:, None], self.bounds, np.nan) if shown.any() else None

    def estimate(self, history: History) -> Floats:
        """The ranks to compare with ``true_rank``."""
        return history.rank

    def score(self, history: History, hidden: Flags) -> tuple[scores.Score, Certainty]:
        """What a method reached on the hidden dates, and what it had promised."""
        return self._truth.score(history, self.rows, hidden), scores.promised_on(history, hidden)


class NodeTrial(Trial):
    """No date tells a node's rank among the edges, so nodes are ranked among themselves."""

    subject = "node"

    def _hold(self, dates: KnownDates) -> None:
        self.rows, graph = self._nodes, dates.graph
        held = np.full((self.blind.n_nodes, 4), np.nan)
        held[graph.node_ids] = np.c_[dates.node_bounds, dates.nodes, graph.degree]
        self.bounds, (time, degree) = held[self.rows, :2], held[self.rows, 2:].T
        self._is_dated, self.is_tip = ~np.isnan(time), degree == 1
        self.true_rank = self._among_dated(time)

    def _among_dated(self, values: Floats) -> Floats:
        ranks = np.full(len(values), np.nan)
        ranks[self._is_dated] = mean_ranks(values[self._is_dated])
        return ranks

    def showing(self, shown: Flags) -> Network:
        return replace(self.blind, node_times=self._in_view(shown))

    def estimate(self, history: History) -> Floats:
        return self._among_dated(history.by_label(history.node_ranks.mean))

    def score(self, history: History, hidden: Flags) -> tuple[scores.Score, Certainty]:
        pair, coverage = (self.estimate(history)[hidden], self.true_rank[hidden]), None
        if history.node_times is not None and not history.no_certainty:
            low, high = (history.by_label(end)[hidden] for end in history.node_times[1:])
            earliest, latest = self.bounds[hidden].T
            if not np.isnan(low).all():
                coverage = float(np.mean((low <= latest) & (high >= earliest)))
        score = scores.Score(correlation(*pair), scores.pairwise_accuracy(*pair), coverage)
        return score, Certainty(Basis.NOTHING)  # promises are about edges
