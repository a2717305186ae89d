"""A rooted forest whose nodes' times lie in ranges: what both laws of the waits start from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.structure.graph import Graph
from graphage.structure.lineage import Lineage


@dataclass(frozen=True, eq=False)
class DatedTree:
    """Edges run from ``source`` to ``target``, and a node with several sources has one of them.

    ``link`` is the edge that leads to each node in one possible forest, or -1 at a root. A node
    without a date has the range from minus to plus infinity.
    """

    source: Ints
    target: Ints
    link: Ints
    earliest: Floats
    latest: Floats

    @classmethod
    def of(cls, graph: Graph, earliest: Floats, latest: Floats) -> "DatedTree":
        """Hang a forest from its roots. NaN is an open end of a range."""
        lineage, link = Lineage(graph), np.full(graph.n_nodes, -1)
        link[lineage.child] = np.arange(graph.n_edges)
        source, target = lineage.parent.astype(np.int64), lineage.child.astype(np.int64)
        return cls(source, target, link, np.fmax(earliest, -np.inf), np.fmin(latest, np.inf))

    @classmethod
    def of_candidates(cls, graph: Graph, earliest: Floats, latest: Floats) -> "DatedTree | None":
        """Take each edge to run from a possible parent. None if some descend from no root."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra

        source, target = graph.edges.T.astype(np.int64, order="C")
        n_nodes = graph.n_nodes
        pairs, rows = np.unique(source * n_nodes + target, return_index=True)
        # The forest to start from uses as few links that go back in time as it can.
        cost = np.where(earliest[source] > latest[target], float(n_nodes), 1.0)
        costs = csr_array((cost[rows], (source[rows], target[rows])), (n_nodes, n_nodes))
        roots = np.setdiff1d(np.arange(n_nodes), target)
        if not len(roots):
            return None
        distance, parent, _ = dijkstra(costs, True, roots, True, min_only=True)
        if np.isinf(distance).any():
            return None
        chosen = np.searchsorted(pairs, parent.astype(np.int64) * n_nodes + np.arange(n_nodes))
        link = np.where(parent < 0, -1, rows[chosen])
        return cls(source, target, link, np.fmax(earliest, -np.inf), np.fmin(latest, np.inf))

    @property
    def n_nodes(self) -> int:
        return len(self.link)

    @cached_property
    def parent(self) -> Ints:
        """Each node's parent, or -1."""
        return np.where(self.link < 0, -1, self.source[self.link])

    @cached_property
    def lineage(self) -> Lineage:
        """The forest under one extra root, so that the lineage's edge i stands for node i."""
        top = self.n_nodes
        edges = np.c_[np.where(self.parent < 0, top, self.parent), np.arange(top)]
        return Lineage(Graph.of(edges, np.array([top])))

    @cached_property
    def upwards(self) -> Ints:
        """The nodes, each before its parent."""
        return self.lineage.upwards.astype(np.int64)

    @cached_property
    def n_children(self) -> Ints:
        return np.bincount(self.parent[self.parent >= 0], minlength=self.n_nodes)

    @cached_property
    def depth(self) -> Floats:
        """The number of generations down to each node, a root being the first."""
        return self.lineage.sum_from_top(np.ones(self.n_nodes))

    @cached_property
    def height(self) -> Floats:
        """The most generations below each node."""
        return -self.lineage.earliest_below(-self.depth) - self.depth

    @cached_property
    def is_sure(self) -> Flags:
        """Whether each edge comes from its target's only possible parent."""
        return np.bincount(self.target)[self.target] == 1

    @cached_property
    def is_dated(self) -> Flags:
        """Whether each node's range has an end."""
        return np.isfinite(self.earliest) | np.isfinite(self.latest)

    @cached_property
    def middle(self) -> Floats:
        """The middle of each range, or its one end, or NaN."""
        low = np.where(np.isfinite(self.earliest), self.earliest, self.latest)
        high = np.where(np.isfinite(self.latest), self.latest, self.earliest)
        return np.where(self.is_dated, low, np.nan) / 2 + high / 2

    @cached_property
    def exact(self) -> Floats:
        """The dates that are no ranges, or NaN."""
        return np.where(self.earliest == self.latest, self.earliest, np.nan)

    @property
    def span(self) -> float:
        """The time from the first date to the last."""
        return float(np.nanmax(self.middle) - np.nanmin(self.middle))

    @property
    def always_branches(self) -> bool:
        """Whether inner nodes are branching points, so that next to none has just one child."""
        is_single = self.n_children == 1
        n_single = is_single.sum() - is_single[self.parent < 0].any()  # a root may have a stem
        return bool(self.is_sure.all() and n_single <= 0.05 * np.count_nonzero(self.n_children))

    @property
    def is_phylogeny(self) -> bool:
        """Whether it always branches, and is large or has no inner dates, unlike an outbreak."""
        is_inner = self.n_children > 0
        is_bare = is_inner.sum() > 1 and not self.is_dated[is_inner].any()
        return self.always_branches and bool(is_bare or is_inner.sum() >= 20)

    def rescaled(self, origin: float, unit: float) -> "DatedTree":
        """The same tree, with times counted from ``origin`` in ``unit``."""
        earliest, latest = (self.earliest - origin) / unit, (self.latest - origin) / unit
        return replace(self, earliest=earliest, latest=latest)

    def top_along(self, is_joined: Flags) -> Ints:
        """The highest node that each reaches by branches, named by their lower nodes, that join."""
        place, downwards = np.empty(self.n_nodes), self.upwards[::-1]
        place[downwards] = np.arange(self.n_nodes)
        place[is_joined & (self.parent >= 0)] = np.nan
        return downwards[self.lineage.latest_above(place).astype(np.int64)]

    def line_above(self, node: int) -> list[int]:
        """The node and its ancestors, the root last."""
        line = [node]
        while self.parent[line[-1]] >= 0:
            line.append(self.parent[line[-1]])
        return line

    def rerooted(self, node: int) -> "DatedTree":
        """The same tree, hung from this node."""
        line = self.line_above(node)
        source, target, link = self.source.copy(), self.target.copy(), self.link.copy()
        turned = self.link[line[:-1]]
        source[turned], target[turned], link[line] = line[:-1], line[1:], np.r_[-1, turned]
        return replace(self, source=source, target=target, link=link)

    def without_dates(self, nodes: Flags) -> "DatedTree":
        earliest = np.where(nodes, -np.inf, self.earliest)
        return replace(self, earliest=earliest, latest=np.where(nodes, np.inf, self.latest))

    @cached_property
    def ordered_bounds(self) -> tuple[Floats, Floats]:
        """The ranges that are left if no node precedes its parent. In a conflict, the child's."""
        ceiling = self.lineage.earliest_below(self.latest)
        floor = self.lineage.latest_above(np.minimum(self.earliest, ceiling))
        return floor, ceiling

    @property
    def is_in_order(self) -> bool:
        """Whether the dates let every node follow its parent."""
        return bool((self.earliest <= self.ordered_bounds[1]).all())

    def put_in_order(self, times: Floats, room: float) -> Floats:
        """Times near these, inside the ordered bounds, and apart wherever the bounds allow."""
        floor, ceiling = self.ordered_bounds
        times = self.lineage.in_order(times.clip(floor, ceiling))
        low, high = np.maximum(floor, times - room), np.minimum(ceiling, times + room)
        return low + (high - low) * self.depth / (self.depth + self.height + 1)
