"""Known dates spread over the graph, as an effect per node.

Each *smoother* explains a dated edge by a weighted mean of the effects of nodes around it, and
pays for effects that are large or that differ between neighbours. Networks differ in which one
suits them, so all are solved, side by side: one pass over the graph then serves them all.
"""

from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.posterior.lanes import ROW, row_of, set_row
from graphage.structure.graph import Graph
from graphage.structure.triangles import SharedNeighbours


class Smoother(NamedTuple):
    """The price of rough and of large effects, and how an edge's weight is split between ends.

    The split leans to the end of lower degree, and to the younger end.
    """

    roughness: float
    size: float
    to_low_degree: float = 0.5
    to_younger: float = 0.0


SMOOTHERS = {
    "group": Smoother(0.3, 0.02, 1.0),  # also shares the weight with the edge's witnesses
    "own": Smoother(0.0, 0.7, 0.0),
    "far": Smoother(2.0, 0.002, 0.0),
    "younger": Smoother(0.08, 0.02, 0.1, to_younger=10.0),
}
_N_SMOOTHERS = len(SMOOTHERS)
assert _N_SMOOTHERS == ROW  # the kernels solve them in one vector
_ROUGHNESS, _SIZE, _TO_LOW_DEGREE, _TO_YOUNGER = np.array(
    list(SMOOTHERS.values()), np.float32
).T.copy()
FOLLOWS_YOUNGER = _TO_YOUNGER > 0
_ROUNDS = 4  # which end is the younger is judged again after each
_OVERSHOOT = np.float32(1.4)


class NodeEffects:
    """Every smoother, fitted to ``targets``: a row for each edge in ``rows``, a column each."""

    def __init__(
        self,
        graph: Graph,
        ends: Ints,
        shared: SharedNeighbours,
        rows: Ints,
        targets: Floats,
        sweeps: int,
    ) -> None:
        self._ends, self._shared, self._degree = ends, shared, graph.degree.astype(np.float32)
        self.by_node = np.zeros((graph.n_nodes, _N_SMOOTHERS), np.float32)
        offset, neighbour, _ = graph.adjacency
        pull = self._degree**-0.5
        row, node, weight = self._loadings(rows)
        by_node = np.argsort(node, kind="stable")
        first_entry = np.r_[0, np.cumsum(np.bincount(node, minlength=graph.n_nodes))]
        for _ in range(_ROUNDS):
            row, node, weight = self._loadings(rows)
            residual = targets.astype(np.float32) - self._sums(row, node, weight)
            _relax(
                (offset, neighbour, pull),
                (first_entry, row[by_node], weight.take(by_node, 0)),
                np.array([_ROUGHNESS, _SIZE]),
                np.ascontiguousarray(residual),
                self.by_node,
                -(-sweeps // _ROUNDS),
            )

    def of_edges(self, rows: Ints) -> Floats:
        """What each smoother makes of each edge."""
        return self._sums(*self._loadings(rows))

    def _sums(self, row: Ints, node: Ints, weight: Floats) -> Floats:
        total = np.zeros((row.max(initial=-1) + 1, _N_SMOOTHERS), np.float32)
        _sum_up(row, node, weight, self.by_node, total)
        return total

    def _loadings(self, rows: Ints) -> tuple[Ints, Ints, Floats]:
        """List the nodes that explain each of ``rows``: the row's index, the node, its weights."""
        ends = self._ends.take(rows, 0)
        one, other = ends.T
        gap = (self.by_node.take(one, 0) - self.by_node.take(other, 0)).T.copy()
        lean = _TO_YOUNGER[:, None] * gap
        lean += _TO_LOW_DEGREE[:, None] * np.log(self._degree.take(other) / self._degree.take(one))
        start, listed = self._shared.start[rows], self._shared.listed[rows]
        count = 2 * len(rows) + int(listed.sum())
        row, node = np.empty((2, count), np.int32)
        weight, on_first = np.zeros((count, _N_SMOOTHERS), "f"), 0.5 + 0.5 * np.tanh(0.5 * lean)
        _list(ends, on_first, start, listed, self._shared.node, self._degree, row, node, weight)
        return row, node, weight


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _list(
    ends: Ints,
    on_first: Floats,
    start: Ints,
    listed: Ints,
    witness: Ints,
    degree: Floats,
    row: Ints,
    node: Ints,
    weight: Floats,
) -> None:
    """Fill the loadings: each edge's two ends, and then its witnesses."""
    stop = 0
    for edge in range(len(ends)):
        first, stop, in_group = stop, stop + 2 + listed[edge], 0.0
        for entry in range(first, stop):
            place = entry - first
            node[entry] = ends[edge, place] if place < 2 else witness[start[edge] + place - 2]
            row[entry], weight[entry, 0] = edge, (1 if place < 2 else 0.5) / degree[node[entry]]
            in_group += weight[entry, 0]
        for entry in range(first, stop):
            weight[entry, 0] /= in_group
        for lane in range(1, _N_SMOOTHERS):
            weight[first, lane] = on_first[lane, edge]
            weight[first + 1, lane] = 1 - on_first[lane, edge]
        # A node with two weights in one row would be relaxed twice too far.
        if node[first] == node[first + 1]:
            for lane in range(_N_SMOOTHERS):
                weight[first, lane], weight[first + 1, lane] = 1, 0


@numba.njit(cache=True, nogil=True)
def _sum_up(row: Ints, node: Ints, weight: Floats, effect: Floats, total: Floats) -> None:
    for entry in range(len(row)):
        term = row_of(weight, entry) * row_of(effect, node[entry])
        set_row(total, row[entry], row_of(total, row[entry]) + term)


@numba.njit(cache=True, nogil=True)
def _relax(
    links: tuple[Ints, Ints, Floats],
    loadings: tuple[Ints, Ints, Floats],
    prices: Floats,
    residual: Floats,
    effect: Floats,
    sweeps: int,
) -> None:
    """Successive over-relaxation. A link's stiffness is the product of its ends' ``pull``."""
    offset, neighbour, pull = links
    first_entry, row, weight = loadings
    roughness, size = row_of(prices, 0), row_of(prices, 1)
    for _ in range(sweeps):
        for node in range(len(effect)):
            stiffness, around = np.float32(0), size * 0
            for end in range(offset[node], offset[node + 1]):
                stiffness += pull[neighbour[end]]
                around += row_of(effect, neighbour[end]) * pull[neighbour[end]]
            curvature = roughness * (stiffness * pull[node]) + size
            slope = roughness * around * pull[node] - curvature * row_of(effect, node)
            for entry in range(first_entry[node], first_entry[node + 1]):
                slope += row_of(weight, entry) * row_of(residual, row[entry])
                curvature += row_of(weight, entry) * row_of(weight, entry)
            step = slope * _OVERSHOOT / curvature
            set_row(effect, node, row_of(effect, node) + step)
            for entry in range(first_entry[node], first_entry[node + 1]):
                left = row_of(residual, row[entry]) - row_of(weight, entry) * step
                set_row(residual, row[entry], left)
