"""Values carried up and down the edges of a forest."""

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.structure.forest import as_forest
from graphage.structure.graph import Graph

_SUM, _MAX = 0, 1


class Lineage:
    """Which edge leads to which, in a forest hung from its roots, or else its centres.

    Arrays are by edge: it runs from ``parent`` to ``child``, whose subtree has ``size`` nodes,
    and ``above`` is the edge that leads to the parent, or -1.

    >>> path = Graph.of(np.array([[0, 1], [1, 2], [2, 3]]), roots=np.array([0]))
    >>> Lineage(path).sum_from_top(np.array([1.0, 2.0, 4.0])).tolist()
    [1.0, 3.0, 7.0]
    """

    def __init__(self, graph: Graph) -> None:
        forest = as_forest(graph)
        assert forest is not None
        self.forest = forest
        below = np.flatnonzero(forest.parent >= 0)
        self.upwards: Ints = forest.edge[below]
        position = np.empty(len(below), np.int64)
        position[self.upwards] = below
        self.child: Ints = forest.node[position]
        self.parent: Ints = forest.node[forest.parent[position]]
        self.size: Ints = forest.size[position]
        self.above: Ints = forest.edge[forest.parent[position]]

    @classmethod
    def of_rooted(cls, graph: Graph) -> "Lineage | None":
        """The order that known roots impose on a forest. None if there is no such order."""
        if not len(graph.roots) or graph.n_closures:
            return None
        lineage = cls(graph)
        lineage.above[~graph.in_rooted_component[lineage.child]] = -1
        return lineage

    def sum_from_top(self, values: Floats) -> Floats:
        """Add to each edge's value those of its ancestors."""
        return _carry(self.upwards, self.above, values.astype(float), _SUM, True)

    def sum_below(self, values: Floats) -> Floats:
        """Add to each edge's value those of its descendants."""
        return _carry(self.upwards, self.above, values.astype(float), _SUM, False)

    def latest_above(self, times: Floats) -> Floats:
        """The greatest among each edge and its ancestors; NaN counts as minus infinity."""
        return _carry(self.upwards, self.above, np.fmax(times, -np.inf, dtype=float), _MAX, True)

    def earliest_below(self, times: Floats) -> Floats:
        """The least among each edge and its descendants; NaN counts as infinity."""
        return -_carry(self.upwards, self.above, np.fmax(-times, -np.inf, dtype=float), _MAX, False)

    def bounds(self, known: Floats) -> tuple[Floats, Floats]:
        """The earliest and latest time that ``known`` (NaN if not) leaves open to each edge.

        A known time is its own bound. Where two contradict each other, the descendant's holds.
        """
        ceiling = self.earliest_below(known)
        floor = np.minimum(self.latest_above(known), ceiling)
        undated = np.isnan(known)
        return np.where(undated, floor, known), np.where(undated, ceiling, known)

    def in_order(self, times: Floats) -> Floats:
        """Move times so that none is before an ancestor's; those in nobody's way stay put."""
        return (self.latest_above(times) + self.earliest_below(times)) / 2


@numba.njit(cache=True, nogil=True)
def _carry(upwards: Ints, above: Ints, values: Floats, operation: int, down: bool) -> Floats:
    for step in range(len(upwards)):
        edge = upwards[len(upwards) - 1 - step] if down else upwards[step]
        if above[edge] >= 0:
            giver, taker = (above[edge], edge) if down else (edge, above[edge])
            if operation == _SUM:
                values[taker] += values[giver]
            else:
                values[taker] = max(values[taker], values[giver])
    return values
