"""The directed model's five kinds of step, in the form that both chains take."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphage.arrays import Floats
from graphage.models.directed import DirectedAttachment
from graphage.structure.graph import Graph

# A step's kind is the sum of these over the nodes that it brings, so two new nodes make a PAIR.
CLOSURE, NEW_SOURCE, NEW_TARGET, PAIR, NEW_LOOP = range(5)
PAIR_FIRST = 0.1  # the odds that growth began with an edge, and not with the model's own loop

_RAREST = 0.01  # steps of a kind in a whole history, so that dates can always be obeyed
_LEAST_OFFSET = 1e-3


class Steps(NamedTuple):
    """The ``share`` of each kind, and one over the offset for a source and then for a target.

    Both are empty for a model without direction.
    """

    share: Floats
    per_offset: Floats

    @classmethod
    def of(cls, model: DirectedAttachment, n_edges: int) -> "Steps":
        shares = [model.beta, model.alpha, model.gamma, model.xi, model.rho]
        offsets = [model.delta_out, model.delta_in]
        return cls(np.array(shares), 1 / np.maximum(offsets, _LEAST_OFFSET)).floored(n_edges)

    def floored(self, n_edges: int) -> "Steps":
        """The same, with no kind of step ruled out."""
        return self._replace(share=np.maximum(self.share, _RAREST / n_edges))

    @property
    def are_directed(self) -> bool:
        return len(self.share) > 0

    @property
    def nodes_per_edge(self) -> float:
        return float(self.share[NEW_SOURCE:].sum() + self.share[PAIR])

    @property
    def excess_pairs(self) -> float:
        """The share of steps whose ends are both new, beyond what independent ends would give."""
        closure, source, target, pair, _ = self.share
        return float(max(closure * pair - source * target, 0) / (closure + source + target + pair))

    def marked(self, graph: Graph) -> Graph:
        """The graph, with edges no longer interchangeable if direction tells them apart."""
        if not self.are_directed:
            return graph
        source, target = graph.edges.T
        is_leaf = (graph.degree == 1) & ~graph.is_root
        way = is_leaf[source] | (source < target) & ~is_leaf[target]
        return replace(graph, marks=way + (0 if graph.marks is None else 2 * graph.marks))


UNDIRECTED = Steps(np.zeros(0), np.zeros(0))
