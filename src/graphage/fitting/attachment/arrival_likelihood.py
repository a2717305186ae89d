"""The likelihood of a timed undirected history in which nodes bring several edges, or leave.

A newcomer's edges come in a run. Each picks an old node with probability f(k) / Z, where Z leaves
out the newcomer and the nodes that it has picked already.

Nobody is seen to leave, but silence is evidence. Since a node was last seen, let H be the hazard
of leaving that it has run, and P the number of picks that it could expect if active. As both
build up in a steady ratio, the odds that it has left are

    H / (H + P) * (exp(H + P) - 1).

Each node's weight is multiplied by its chance of being active, in the pick and in Z. This treats
nodes as independent, which holds while no one node has much of Z: for gamma up to about 1.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.models.kernel import kernel_table

GIVEN, ARRIVAL, FURTHER, CLOSURE = range(4)
# Z is summed afresh after each 2.5% of growth; the hubs' part, which jumps, far more often.
_RECOUNT = 1.025
_HUBS = 128
_WEIGHT, _RISK, _EXPOSURE = range(3)


@dataclass(frozen=True, eq=False, repr=False)
class Steps:
    """Edges in order of arrival, a newcomer as second end, with nodes numbered by arrival.

    An edge's ``kind`` is a node's ARRIVAL, a FURTHER edge of its run, a CLOSURE, or GIVEN: of the
    starting network, or between two new nodes.
    """

    edges: Ints
    kind: Ints
    degree: Ints

    @classmethod
    def of(cls, edges: Ints, n_given: int = 0, *, runs: bool = True) -> Self:
        """Read edges in order of arrival. Without ``runs``, no edge is a further one.

        >>> Steps.of(np.array([[5, 6], [7, 5], [6, 7], [5, 6]])).kind.tolist()
        [0, 1, 2, 3]
        """
        edges = np.ascontiguousarray(edges, np.int64)
        ends, kind = _read_steps(edges, int(edges.max()) + 1, n_given, runs)
        return cls(ends, kind, np.bincount(ends.ravel()))

    def runs(self, span: slice = slice(None)) -> tuple[Ints, Ints]:
        """Return the place in ``span`` of each newcomer's first edge, and how many it brought."""
        kind = self.kind[span]
        firsts = np.flatnonzero(kind == ARRIVAL)
        breaks = np.append(np.flatnonzero(kind != FURTHER), len(kind))
        return firsts, breaks[np.searchsorted(breaks, firsts, side="right")] - firsts

    @cached_property
    def _hubs(self) -> Ints:
        return np.argsort(-self.degree, kind="stable")[:_HUBS]

    def log_chances(self, gamma: float, departure: float) -> tuple[Floats, Floats]:
        """Return each edge's log-probability given its kind, and the newcomer's share of Z."""
        weight = kernel_table(np.arange(self.degree.max() + 1), gamma)
        hazard = departure / (1 - departure)
        hubs = self._hubs[: _HUBS if hazard else 0]
        return _log_chances(self.edges, self.kind, len(self.degree), hubs, weight, hazard)


@numba.njit(cache=True, nogil=True)
def _read_steps(edges: Ints, n_labels: int, n_given: int, runs: bool) -> tuple[Ints, Ints]:
    number = np.full(n_labels, -1, np.int32)
    picked_by = np.full(n_labels, -1, np.int32)
    ends, kind = np.empty((len(edges), 2), np.int32), np.empty(len(edges), np.int8)
    n_nodes, newcomer = 0, -1
    for edge in range(len(edges)):
        n_before = n_nodes
        for label in edges[edge]:
            if number[label] < 0:
                number[label] = n_nodes
                n_nodes += 1
        one, other = number[edges[edge, 0]], number[edges[edge, 1]]
        older, younger = min(one, other), max(one, other)
        ends[edge, 0], ends[edge, 1] = older, younger
        if edge < n_given or older >= n_before:
            kind[edge], newcomer = GIVEN, -1
        elif younger >= n_before:
            kind[edge], newcomer = ARRIVAL, younger
        elif runs and younger == newcomer and older != newcomer and picked_by[older] != newcomer:
            kind[edge] = FURTHER
        else:
            kind[edge], newcomer = CLOSURE, -1
        picked_by[older] = newcomer
    return ends, kind


@numba.njit(cache=True, nogil=True, inline="always")
def _chance_active(hazard_run: float, picks_missed: float) -> float:
    if hazard_run == 0:
        return 1.0
    both = hazard_run + picks_missed
    return 1 / (1 + hazard_run / both * (np.exp(min(both, 200.0)) - 1))


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _sum_weights(nodes: Floats, count: int, risk: float, exposure: float) -> tuple[float, float]:
    """The weight of the first ``count`` nodes, and how much of it is expected to be active.

    This is ``_chance_active`` with a series for the exponential, so that the loop is vectorised.
    """
    total = active = 0.0
    for node in range(count):
        own, hazard_run = nodes[_WEIGHT, node], risk - nodes[_RISK, node]
        both = hazard_run + own * (exposure - nodes[_EXPOSURE, node]) + 1e-100
        small = (both if both < 64.0 else 64.0) / 64
        grown = small * (1 + small * (1 / 2 + small * (1 / 6 + small * (1 / 24))))
        for _ in range(6):
            grown *= grown + 2
        total += own
        active += own * (both / (both + hazard_run * grown))
    return total, active


@numba.njit(cache=True, nogil=True)
def _log_chances(
    edges: Ints, kind: Ints, n_nodes: int, hubs: Ints, weight: Floats, hazard: float
) -> tuple[Floats, Floats]:
    log_chance, newcomer_share = np.zeros(len(edges)), np.zeros(len(edges))
    degree = np.zeros(n_nodes, np.int32)
    # Two clocks: hazard, and picks per weight. A node's column has its weight, and their readings
    # when it was last seen. A hub's weight is in a table of the hubs instead.
    risk, exposure, by_node, by_hub = 0.0, 0.0, np.zeros((3, n_nodes)), np.zeros((3, len(hubs)))
    total, peak, active_share, barred, n_present, recount_at = 0.0, 0.0, 1.0, 0.0, 0, 0.0
    hub_of, hub_total = np.full(n_nodes, -1, np.int16), 0.0
    for hub in range(len(hubs)):
        hub_of[hubs[hub]] = hub
    for edge in range(len(edges)):
        if edge < 16 * _HUBS or edge % (_HUBS // 2) == 0:
            hub_total = _sum_weights(by_hub, len(hubs), risk, exposure)[1]
        if edge > recount_at or total < 1e-6 * peak:  # a falling kernel cancels digits
            total, active_total = _sum_weights(by_node, n_present, risk, exposure)
            peak, active_share = total, active_total / total if total else 1.0
            recount_at = edge * (_RECOUNT if hazard else 2.0)
        older, younger = edges[edge, 0], edges[edge, 1]
        n_picks = 0 if kind[edge] == GIVEN else 2 if kind[edge] == CLOSURE else 1
        if kind[edge] != FURTHER:
            barred = 0.0
        available = total * active_share + hub_total - barred
        if kind[edge] == FURTHER:
            available -= weight[degree[younger]]
        for side in range(n_picks):
            node = edges[edge, side]
            own = weight[degree[node]]
            missed = own * (exposure - by_node[_EXPOSURE, node])
            own *= _chance_active(risk - by_node[_RISK, node], missed)
            available = max(available, own)
            log_chance[edge] += np.log(max(own / available, 1e-300))
        if n_picks:
            exposure += n_picks / available
        for node in (older, younger):
            degree[node] += 1
            own, hub = weight[degree[node]], hub_of[node]
            by_node[_RISK, node], by_node[_EXPOSURE, node] = risk, exposure
            if hub < 0:
                total += own - by_node[_WEIGHT, node]
                by_node[_WEIGHT, node] = own
            else:
                hub_total += own - by_hub[_WEIGHT, hub]
                by_hub[_WEIGHT, hub] = own
                by_hub[_RISK, hub], by_hub[_EXPOSURE, hub] = risk, exposure
        barred += weight[degree[older]]
        peak = max(peak, total)
        own = weight[degree[younger]]
        newcomer_share[edge] = own / max(total * active_share + hub_total, own)
        if younger >= n_present:
            risk += hazard * (younger + 1 - n_present) / (younger + 1) * (kind[edge] != GIVEN)
            n_present = younger + 1
    return log_chance, newcomer_share
