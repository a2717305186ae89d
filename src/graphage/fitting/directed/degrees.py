"""What a network without times says, and the steps that its three estimators share.

Degrees fix only the shares of nodes that are born as sources, as targets and as loops. Two new
nodes joined (xi) and a new loop (rho) are told apart by how many are still alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Ints
from graphage.models.directed import OFFSETS, SCENARIOS

CENSORED_AT = 100


@dataclass(frozen=True, eq=False, repr=False)
class Degrees:
    """Each node's degrees, and ``table[i, j]``, the number of nodes with the censored pair (i, j).

    A lone pair is an edge whose two ends have no other edge; a lone loop likewise.
    """

    n_edges: int
    in_degree: Ints
    out_degree: Ints
    table: Ints
    n_lone_loops: int
    n_lone_pairs: int

    @classmethod
    def of(cls, edges: Ints) -> "Degrees":
        """Count the degrees. Nodes without edges are left out of the table."""
        return cls(len(edges), *_count(edges, int(edges.max()) + 1))

    @property
    def nodes_per_edge(self) -> float:
        """The number of nodes that have an edge, over the number of edges."""
        return int(self.table.sum()) / self.n_edges

    def born_sending_range(self, rho: float) -> tuple[float, float]:
        """Return the least and most that alpha + xi can be."""
        least = max(0.0, self.nodes_per_edge - 1)
        return least, max(least, min(self.nodes_per_edge, 1) - rho)


class Rise(NamedTuple):
    """A node of degree d gains an edge at the rate ``slope * d + intercept``, in log time."""

    slope: float
    intercept: float

    @property
    def offset(self) -> float:
        """The offset that gives these rates."""
        return self.intercept / self.slope if self.slope > 0 else np.inf


class Solution(NamedTuple):
    """All that degrees can tell, given rho: alpha + xi, and how each degree rises."""

    born_sending: float
    rise_in: Rise
    rise_out: Rise


def estimate_rho(degrees: Degrees, *rises: Rise) -> float:
    """Divide the lone loops per edge by a new loop's chance of staying alone."""
    leaving = sum(rise.slope + rise.intercept for rise in rises)
    return degrees.n_lone_loops / degrees.n_edges * (1 + leaving)


def parameters_of(degrees: Degrees, rho: float, solution: Solution) -> dict[str, float]:
    """Estimate xi from the lone pairs, and return all seven parameters."""
    born_sending = solution.born_sending
    nodes_per_edge = degrees.nodes_per_edge
    born_receiving = nodes_per_edge - rho - born_sending
    leaving = sum(rise.slope + 2 * rise.intercept for rise in solution[1:])
    xi = degrees.n_lone_pairs / degrees.n_edges * (1 + leaving)
    xi = min(max(xi, nodes_per_edge - 1), born_sending, born_receiving)
    values = born_sending - xi, 1 - nodes_per_edge + xi, born_receiving - xi, xi, rho
    # A share that only rounding keeps from 0 is at the boundary.
    shares = {
        name: 0.0 if abs(value) < 1e-11 else min(float(value), 1.0)
        for name, value in zip(SCENARIOS, values, strict=True)
    }
    offsets = (float(rise.offset) for rise in solution[1:])
    return shares | dict(zip(OFFSETS, offsets, strict=True))


def settle_rho(degrees: Degrees, solve: Callable[[float], Solution]) -> tuple[float, Solution]:
    """Alternate ``solve``, which takes rho as known, with the estimate of rho."""
    least, most = degrees.born_sending_range(0)
    revised = min(2 * degrees.n_lone_loops / degrees.n_edges, most - least)
    for _ in range(50):
        rho = revised
        solution = solve(rho)
        revised = min(estimate_rho(degrees, *solution[1:]), most - least)
        if abs(revised - rho) <= min(1e-5, 0.01 * rho):
            break
    return rho, solution


@numba.njit(cache=True, nogil=True)
def _count(edges: Ints, n_nodes: int) -> tuple[Ints, Ints, Ints, int, int]:
    in_degree, out_degree = np.zeros(n_nodes, np.int32), np.zeros(n_nodes, np.int32)
    for edge in range(len(edges)):
        out_degree[edges[edge, 0]] += 1
        in_degree[edges[edge, 1]] += 1
    table = np.zeros((CENSORED_AT + 1, CENSORED_AT + 1), np.int64)
    total = np.empty(n_nodes, np.int8)
    for node in range(n_nodes):
        table[min(in_degree[node], CENSORED_AT), min(out_degree[node], CENSORED_AT)] += 1
        total[node] = min(in_degree[node] + out_degree[node], 3)
    table[0, 0] = 0
    n_lone_loops, n_lone_pairs = 0, 0
    for edge in range(len(edges)):
        source, target = edges[edge, 0], edges[edge, 1]
        n_lone_loops += (source == target) & (total[source] == 2)
        n_lone_pairs += total[source] + total[target] == 2
    return in_degree, out_degree, table, n_lone_loops, n_lone_pairs
