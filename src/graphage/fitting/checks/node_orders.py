"""How far a network departs from the model under which all its node orders are equally likely.

That is exact for a Barabási-Albert graph. Real citations are also shaped by fitness, fields and a
taste for recent work, which leave the order useful and its error bars too narrow.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphage.arrays import Ints
from graphage.fitting.checks.goodness import GoodnessOfFit
from graphage.fitting.checks.orientation import MOST_BACKWARD, MOST_REPEATS
from graphage.structure.orientation import Orientation

_FEWEST_NODES = 50  # a smaller network shows too little to object to
_MOST_SPREAD_RATIO = 1.5
_MOST_RECENCY, _BEYOND_CHANCE = 0.005, 2.5
_STILL_YOUNG = 0.1  # of the nodes; a choice among fewer says little of age


@dataclass(frozen=True, eq=False, repr=False)
class NodeOrderCheck(GoodnessOfFit):
    """The size of each departure from the model, so it has no p-value.

    ``objections`` make node orders useless, and ``departures`` only make them inexact. ``recency``
    is how much later in the order the cited nodes come than attachment would have it, less noise.
    """

    objections: tuple[str, ...] = ()
    departures: tuple[str, ...] = ()
    recency: float = 0.0

    @property
    def model_fits(self) -> bool:
        """Whether nothing speaks against the model."""
        return not (self.objections or self.departures)

    def summary(self) -> str:
        """Give the verdict and its reasons."""
        if self.model_fits:
            return "The network is consistent with nodes that arrive with all their edges."
        lines = ["The model of nodes that arrive with all their edges does not fit:"]
        return "\n  ".join([*lines, *self.objections, *self.departures])

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict as plain Python values."""
        reasons = [*self.objections, *self.departures]
        return super().to_dict() | {"p_value": None, "objections": reasons, "recency": self.recency}

    def __repr__(self) -> str:
        return f"<NodeOrderCheck: {'not rejected' if self.model_fits else 'rejected'}>"


def check_node_orders(
    orientation: Orientation, position: Ints, n_set_aside: int, *, is_arbitrary: bool = False
) -> NodeOrderCheck:
    """Judge the reading, given each node's ``position`` in one order from the posterior.

    ``is_arbitrary`` says that the direction looks like a by-product of how the file was written.
    """
    n_edges, is_large = orientation.graph.n_edges, orientation.graph.n_nodes >= _FEWEST_NODES
    is_peeled, is_regular = orientation.reading == "peeling", orientation.is_regular
    spread_ratio = orientation.n_brought.var() / max(orientation.n_received.var(), 1e-9)
    backwards = "-to-".join(reversed(orientation.reading.split("-to-")))
    objections = {
        f"{n_set_aside / n_edges:.0%} of the edges run against the order that the rest give": (
            n_set_aside > MOST_BACKWARD * n_edges + 2
        ),
        "the directions are such as sorting the two ends of each row would give": is_arbitrary,
        "nodes bring unequal numbers of edges, so peeling cannot tell which end is the younger": (
            is_peeled and not is_regular
        ),
        f"{orientation.n_repeats / n_edges:.0%} of the edges repeat another": (
            is_large and not is_regular and orientation.n_repeats > MOST_REPEATS * n_edges
        ),
        "nodes differ more in the edges they bring than in those they receive, so the order may be "
        f"backwards; try direction={backwards!r}": (
            is_large and not (is_regular or is_peeled) and spread_ratio > _MOST_SPREAD_RATIO
        ),
    }
    recency, error = _recency(orientation, position.astype(np.int64))
    departures = {
        "nodes bring unequal numbers of edges": is_large and not (is_regular or is_peeled),
        "recent nodes are favoured": recency > max(_MOST_RECENCY, _BEYOND_CHANCE * error),
    }
    if recency:  # what chance could give should not widen the error bars of a model that holds
        recency /= 1 + (error / recency) ** 2
    fatal, mild = (tuple(filter(each.get, each)) for each in (objections, departures))
    return NodeOrderCheck(math.nan, (), objections=fatal, departures=mild, recency=recency)


def _recency(orientation: Orientation, position: Ints) -> tuple[float, float]:
    """The mean excess of a target's position over its source's, and its standard error.

    It is the score of an ageing term, in a model that picks a target uniformly or by its edges.
    """
    n_nodes, pairs = len(position), position[orientation.pairs[~orientation.loose]]
    source, target = pairs[pairs[:, 0] > pairs[:, 1]].T
    by_target = np.sort(target * n_nodes + source)
    n_earlier, cited_so_far = (
        np.r_[0, np.cumsum(np.bincount(source, each, n_nodes))][source] for each in (None, target)
    )
    rows = np.flatnonzero((n_earlier > 0) & (source > _STILL_YOUNG * n_nodes))
    if len(rows) < _FEWEST_NODES:
        return 0.0, math.inf
    some = rows[:: 1 + len(rows) // 50_000]
    n_received = np.searchsorted(by_target, target[some] * n_nodes + source[some])
    n_received -= np.searchsorted(by_target, target[some] * n_nodes)
    odds, by_edges = n_received / n_earlier[some] * source[some], 0.5
    source, target, n_earlier = source[rows], target[rows], n_earlier[rows]
    for _ in range(40):  # EM for the share of choices that go by edges
        by_edges = float(np.mean(by_edges * odds / (by_edges * odds + 1 - by_edges)))
    expected = by_edges * cited_so_far[rows] / n_earlier + (1 - by_edges) * (source - 1) / 2
    excess = (target - expected) / source
    return max(float(excess.mean()), 0.0), float(excess.std() / np.sqrt(len(excess)))
