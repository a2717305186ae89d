"""What is known of a network's dates. An exact date is a range of no width."""

from functools import cached_property

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.components import components
from graphage.dating.dates.scale import Scale
from graphage.moments import middles
from graphage.network import Network, counted
from graphage.posterior.starts import date_levels
from graphage.structure.graph import Graph
from graphage.structure.lineage import Lineage
from graphage.structure.rooting import root_by_dates

_LONG = 0.2  # of the dated edges
_FEWEST_FINER = 30  # to learn from
_FEWEST_TO_SCREEN, _FEW = 8, 0.05  # dates, and the share of them that may lie far out at each end
_FAR = 8  # times the span of the other dates; real histories seldom have such a gap


class KnownDates:
    """The earliest and latest time of a graph's edges and nodes, both NaN where unknown.

    ``edges`` and ``nodes`` hold one time inside each range. ``rows`` lists the dated edges by that
    time, and ``scale`` says where each of them can be among the others.
    """

    def __init__(self, graph: Graph, bounds: Floats, node_bounds: Floats) -> None:
        self.graph, self.bounds, self.node_bounds = graph, bounds, node_bounds
        self.edges, self.nodes = _inside(bounds), _inside(node_bounds)
        self.is_dated: Flags = ~np.isnan(self.edges)
        rows = np.flatnonzero(self.is_dated)
        self.rows: Ints = rows[np.argsort(self.edges[rows], kind="stable")]
        self.scale = Scale.of(bounds[self.rows])
        self.count, self.n_undated = len(rows), graph.n_edges - len(rows)

    @classmethod
    def of(cls, network: Network, graph: Graph, younger: Ints | None = None) -> "KnownDates | None":
        """Gather a network's dates, and give each edge the date of a node that it brought.

        ``younger`` names that node for each edge (-1 if none), where the model knows it.
        """
        edges, nodes = network.edge_bounds(), network.node_bounds()
        if edges is None and nodes is None:
            return None
        edges = np.full((graph.n_edges, 2), np.nan) if edges is None else edges
        nodes = np.full((graph.n_nodes, 2), np.nan) if nodes is None else nodes[graph.node_ids]
        if network.time_unit == "age":
            edges, nodes = _until_present(edges, nodes)
        if not np.isnan(nodes).all():
            brought = _brought_with_nodes(graph, nodes, younger)
            both = np.c_[np.fmax(edges, brought)[:, 0], np.fmin(edges, brought)[:, 1]]
            edges = np.where(both[:, :1] <= both[:, 1:], both, edges)
        elif np.isnan(edges).all():
            return None
        return cls(graph, edges, nodes)

    @property
    def are_all_equal(self) -> bool:
        """Whether the edges' dates put no edge before another."""
        return not self.count or self.levels[:, 0].max() <= self.levels[:, 1].min()

    @property
    def have_ties(self) -> bool:
        """Whether the dates leave the order of some dated edges open."""
        return bool((self.scale.end - self.scale.start > 1 + 1e-6).any())

    @cached_property
    def has_closed_range(self) -> Flags:
        """Whether each edge has an earliest and a latest time, which differ."""
        width = self.bounds[:, 1] - self.bounds[:, 0]
        return (width > 0) & np.isfinite(width)

    @cached_property
    def overlap(self) -> bool:
        """Whether two ranges differ and yet neither is before the other."""
        earlier, later = self.levels[self.rows[:-1]], self.levels[self.rows[1:]]
        return bool(((earlier != later).any(axis=1) & (earlier[:, 1] >= later[:, 0])).any())

    @cached_property
    def shares(self) -> Floats:
        """How far through the dated edges each of ``rows`` should be; ties get their mean."""
        return (self.scale.start + self.scale.end + 1) / 2 / (self.count + 1)

    @cached_property
    def is_vague(self) -> Flags:
        """Whether each of ``rows`` has a long range, in which many edges have finer dates."""
        start, end = self.scale.start, self.scale.end
        is_long = end - start > _LONG * self.count
        finer = np.sort((start + end)[~is_long] / 2)
        n_inside = np.searchsorted(finer, end) - np.searchsorted(finer, start)
        return is_long & (n_inside >= (end - start) / 5) & (len(finer) >= _FEWEST_FINER)

    @property
    def firm(self) -> tuple[Ints, Floats]:
        """The ``rows`` and ``shares`` to learn from: those neither vague nor far out."""
        is_firm = ~(self.is_vague | self.lie_far_out(self.bounds[self.rows]))
        return self.rows[is_firm], self.shares[is_firm]

    @cached_property
    def usual_span(self) -> tuple[float, float]:
        """The times beyond which a few dates lie far out from the rest; infinite if none does.

        The dates are those of the edges, or of the nodes if they are more. A range counts by its
        end that is nearer to the rest.
        """
        of_nodes = np.flatnonzero(~np.isnan(self.nodes))
        times, bounds = self.edges[self.rows], self.bounds[self.rows]
        if len(of_nodes) > self.count:
            times, bounds = self.nodes[of_nodes], self.node_bounds[of_nodes]
        times = np.sort(np.clip(np.median(times) if len(times) else 0, *bounds.T))
        return -_far_gap(-times[::-1]), _far_gap(times)

    def lie_far_out(self, bounds: Floats) -> Flags:
        """Which ranges are wholly outside the ``usual_span``. NaN is not."""
        return (bounds[:, -1] < self.usual_span[0]) | (bounds[:, 0] > self.usual_span[1])

    @cached_property
    def position(self) -> Ints:
        """Where each dated edge is in ``rows``."""
        position = np.zeros(self.graph.n_edges, np.int64)
        position[self.rows] = np.arange(self.count)
        return position

    @cached_property
    def levels(self) -> Ints:
        """The order that the dates impose, as ``date_levels`` gives it."""
        return date_levels(self.bounds, self.graph.n_edges)

    @cached_property
    def is_tip(self) -> Flags:
        """Whether each edge leads to a leaf."""
        is_leaf = (self.graph.degree == 1) & ~self.graph.is_root
        return is_leaf[self.graph.edges[:, 0]] | is_leaf[self.graph.edges[:, 1]]

    @cached_property
    def are_of_tips(self) -> bool:
        """Whether a forest's leaves are dated and its inner nodes hardly, beyond chance."""
        graph = self.graph
        if graph.n_closures or not self.n_undated:
            return False
        is_tip = self.is_tip
        n_tips, n_dated_tips = int(is_tip.sum()), int(self.is_dated[is_tip].sum())
        if n_dated_tips < 2 or n_tips == graph.n_edges:
            return False
        by_chance = n_dated_tips / n_tips * (graph.n_edges - n_tips)
        is_beyond_chance = n_dated_tips == n_tips or by_chance >= 12
        return is_beyond_chance and self.count - n_dated_tips <= by_chance / 4

    def allow_for_later_nodes(self, chance: Floats) -> Floats:
        """Take the chance of being the oldest from the nodes that are dated after something.

        If the oldest has a date it is among the earliest dated, so they inherit that chance.
        """
        begun_by = np.fmin.reduce(np.r_[self.node_bounds[:, 1], self.bounds[:, 1]])
        earliest = self.node_bounds[:, 0]
        is_later, is_earliest = earliest > begun_by, earliest <= begun_by
        inherited = is_earliest * chance[is_later].sum() / max(is_earliest.sum(), 1)
        for weight in (chance * ~is_later + inherited, is_earliest):
            if weight.any():
                return weight / weight.sum()
        return chance

    def in_order_of_nodes(self, rank: Floats) -> Floats:
        """Bring each dated node's rank forward to before those of the nodes dated after it.

        A node can come well before its first edge, as an index case does, but never after it.
        """
        dated = np.flatnonzero(~np.isnan(self.nodes))
        first, last = date_levels(self.node_bounds[dated], len(dated)).T
        order, lead = np.argsort(first), 1e-9
        later = np.minimum.accumulate(np.r_[(rank[dated] - lead * first)[order], np.inf][::-1])
        ceiling = later[::-1][np.searchsorted(first[order], last, side="right")] + lead * first
        rank = rank.copy()
        rank[dated] = np.minimum(rank[dated], np.maximum(ceiling, 0))
        return rank

    def n_before_parent(self, lineage: Lineage | None) -> int:
        """How many edges of a rooted forest are dated before an ancestor."""
        return 0 if lineage is None else len(self._before_ancestor(lineage))

    def _before_ancestor(self, lineage: Lineage) -> Ints:
        earliest, latest = self.bounds.T
        root_date = np.where(self.graph.is_root, self.node_bounds[:, 0], np.nan)[lineage.parent]
        return np.flatnonzero(latest < lineage.latest_above(np.fmax(earliest, root_date)))

    def impossibilities(self, network: Network) -> list[str]:
        """Sentences on dates that no history of the model allows."""
        graph, lineage = self.graph, Lineage.of_rooted(self.graph)
        is_late = self.node_bounds[graph.edges, 0] > self.bounds[:, 1:]
        if lineage is None:
            fault, nodes = "Dated after an edge of its own", np.unique(graph.edges[is_late])
        else:
            fault, nodes = "Dated before an ancestor", lineage.child[self._before_ancestor(lineage)]
        if len(nodes) and (lineage is not None or graph.n_closures):
            labels = network.labels[graph.node_ids[nodes[:3]]]
            names = ", ".join(repr(str(label)) for label in labels) + ", ..." * (len(nodes) > 3)
            remedy = "check them" if lineage is None else "check them, or the root"
            return [
                f"{fault}: {counted(len(nodes), 'node')} ({names}). The dates were kept; {remedy}."
            ]
        n_starts = 0 if self.overlap else self.n_extra_starts()
        if self._contradict_roots(n_starts):
            first = repr(str(network.labels[graph.node_ids[graph.roots[0]]]))
            root = f"the root, {first}" if len(graph.roots) == 1 else "one of the roots"
            return [
                f"The dates contradict {root}: the network began elsewhere, or in several pieces. "
                "The dates were kept; check them, or the root."
            ]
        if n_starts:
            return [
                f"The dates need {counted(n_starts, 'more start')} than one for each component: "
                "the network grew in pieces that later joined. The dates were kept."
            ]
        return []

    def _contradict_roots(self, n_starts: int) -> bool:
        """Whether a root is dated after another node, or is the cause of some extra start."""
        graph, (earliest, latest) = self.graph, self.node_bounds.T
        if not len(graph.roots):
            return False
        begun_by = np.full(graph.n_components, np.inf)
        np.fmin.at(begun_by, graph.component, latest)
        is_late = earliest[graph.roots] > begun_by[graph.component[graph.roots]]
        return bool(is_late.any() or (n_starts and self.n_extra_starts(rooted=False) < n_starts))

    def n_extra_starts(self, *, rooted: bool = True) -> int:
        """The fewest pieces, beyond one a component, in which the network must have grown."""
        graph, times = self.graph, self.edges[self.rows]
        # Undated edges may be as early as needed, so the nodes that they join count as one.
        piece, n_pieces = components(graph.edges[~self.is_dated], graph.n_nodes)
        ends = piece[graph.edges[self.rows]]
        born = np.full(n_pieces, np.inf)
        np.minimum.at(born, ends.ravel(), np.repeat(times, 2))
        if rooted:
            born[piece[graph.roots]] = -np.inf
        is_new = born[ends] == times[:, None]
        twins, n_twins = components(ends[is_new.all(axis=1)], n_pieces)
        attached = twins[ends[is_new & ~is_new[:, ::-1]]]
        return n_twins - int(np.count_nonzero(np.bincount(attached))) - graph.n_components


def _far_gap(times: Floats) -> float:
    """A time in the first gap that parts the last few of these rising times far from the rest."""
    n_few = max(int(_FEW * len(times)), 1)
    if len(times) < _FEWEST_TO_SCREEN:
        return np.inf
    last = times[-n_few - 1 :]
    gap, span = np.diff(last), last[:-1] - times[n_few]
    return float((last[:-1] + gap / 2)[(gap > _FAR * span) & (span > 0)].min(initial=np.inf))


def _until_present(*bounds: Floats) -> list[Floats]:
    """Close the open ranges of ages at 0, unless some age is already beyond it."""
    is_future = any((np.isfinite(each) & (each > 0)).any() for each in bounds)
    return [each.clip(max=np.inf if is_future else 0) for each in bounds]


def _inside(bounds: Floats) -> Floats:
    """The middle of each closed range, and a time just within each open one."""
    times = middles(bounds)
    for end, other in (bounds.T, bounds.T[::-1]):
        is_open = np.isinf(other)
        times[is_open] = np.nextafter(end[is_open], other[is_open])
    return times


def _brought_with_nodes(graph: Graph, bounds: Floats, younger: Ints | None) -> Floats:
    """The range of each edge that certainly arrived with a dated node."""
    one, other = graph.edges.T
    if younger is not None:
        return np.where(younger[:, None] >= 0, bounds[younger], np.nan)
    if graph.n_closures:
        of_leaves = np.where(((graph.degree == 1) & ~graph.is_root)[:, None], bounds, np.nan)
        return np.fmax(of_leaves[one], of_leaves[other])
    child = Lineage(root_by_dates(graph, _inside(bounds))).child
    later = np.maximum(bounds[one], bounds[other])
    is_settled = graph.in_rooted_component[child, None] | np.isnan(later)
    return np.where(is_settled, bounds[child], later)
