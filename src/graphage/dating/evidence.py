"""All that is known of a network before any method runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.dating.calibration import FEWEST_TO_OVERRULE
from graphage.dating.dates.known import KnownDates
from graphage.dating.dates.signs import tips_are_a_sample
from graphage.dating.dates.window import DatedPart
from graphage.dating.learning.attributes import Attributes
from graphage.dating.priors.after_start import AttachmentAfterStart
from graphage.dating.priors.attachment import AttachmentModel
from graphage.dating.priors.directed import DirectedModel
from graphage.dating.priors.pretrained import PretrainedModel
from graphage.dating.roots import rooted_graph, rooted_in_start
from graphage.errors import InputError
from graphage.fitting.checks.orientation import (
    has_arbitrary_direction,
    is_too_small_to_tell,
    recognise_orientation,
)
from graphage.fitting.checks.timing_statistics import ordering_times
from graphage.network import Network
from graphage.posterior.starts import date_marks
from graphage.structure.graph import Graph
from graphage.structure.orientation import Direction, Orientation, orient_by_age


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What the user asked for, as in ``date``. ``options`` are those of one method."""

    method: str = "auto"
    gamma: float | None = None
    root: Any = None
    check: bool = True
    like: Network | None = None
    start: Flags | None = None
    direction: Direction = "auto"
    dated_part: DatedPart = "auto"
    serial_interval: tuple[float, float] | None = None
    clock_rate: float | None = None
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """Build it with ``Evidence.of``.

    Attributes
    ----------
    network
        The data, with its direction, weights and nodes' attributes.
    graph
        Its bare shape, with the known roots.
    directed
        Whether the edges' direction is evidence: not if it looks like a by-product of sorting.
    direction_is_in_doubt
        Whether it is taken as evidence only because the graph is too small to show otherwise.
    dates
        Each edge's and node's earliest and latest time, if any is known.
    lengths
        A forest's branch lengths, if they say anything.
    orientation
        Each edge's younger end, where nodes are taken to arrive with all their edges.
    attachment, directed_model, pretrained
        The models as applied to this graph, shared by all who ask.
    """

    network: Network
    settings: Settings
    graph: Graph
    directed: bool
    direction_is_in_doubt: bool
    dates: KnownDates | None
    lengths: Floats | None
    orientation: Orientation | None
    attachment: AttachmentModel
    directed_model: DirectedModel
    pretrained: PretrainedModel

    @classmethod
    def of(cls, network: Network, settings: Settings, rng: np.random.Generator) -> "Evidence":
        """Gather the evidence. Raises InputError for an empty network or a wrong root."""
        if not network.n_edges:
            raise InputError("The network has no edges, so there is nothing to date.")
        gamma_rng, check_rng, shape_rng, forecast_rng = rng.spawn(4)
        is_oriented = settings.method == "acyclic" or settings.direction != "auto"
        graph = rooted_graph(network, settings.root, by_direction=not is_oriented)
        times, start = ordering_times(network), settings.start
        hinted = graph if start is None else rooted_in_start(network, graph, start)
        directed_model = DirectedModel(graph, rng.spawn(1)[0], times, start)
        may_be_sorted = network.directed and not (
            (len(graph.roots) > 0 and not graph.n_closures)
            or network.alternatives is not None
            or not has_arbitrary_direction(graph, shape_rng)
            or directed_model.vouches_for_direction
        )
        is_too_small = may_be_sorted and is_too_small_to_tell(graph)
        directed = network.directed and (is_too_small or not may_be_sorted)
        orientation = None
        younger_ends = None if network.alternatives is None else graph.edges[:, 1]
        if is_oriented:
            orientation = orient_by_age(graph, network.directed, settings.direction)
        elif settings.method == "auto" and settings.gamma is None and network.alternatives is None:
            orientation = recognise_orientation(graph, directed, shape_rng)
        if orientation is not None:
            if network.node_times is not None:
                orientation = orientation.corrected_by(network.node_times[graph.node_ids])
            younger_ends = np.where(orientation.loose, -1, orientation.pairs[:, 0])
        terms = graph, settings.gamma, settings.check, gamma_rng, check_rng, times
        return cls(
            network,
            settings,
            graph,
            directed,
            is_too_small and settings.direction == "auto",
            KnownDates.of(network, graph, younger_ends),
            None if graph.n_closures else _usable_lengths(network.lengths),
            orientation,
            AttachmentModel(*terms, None)
            if start is None
            else AttachmentAfterStart(*terms, start, network.directed),
            directed_model,
            PretrainedModel(
                hinted, directed, network.weights, forecast_rng, _sibling(settings.like)
            ),
        )

    @property
    def start(self) -> Flags | None:
        """Whether each edge is one that growth began from, if the user gave those."""
        return self.settings.start

    @property
    def has_roots_by_direction(self) -> bool:
        """Whether the roots follow from the edges' direction, and not from the user or the file."""
        return (
            self.settings.root is None and self.network.roots is None and len(self.graph.roots) > 0
        )

    @property
    def grew_by_directed_model(self) -> bool:
        """Whether that model fits. A gamma that the user gives is a choice of the other."""
        return self.directed and self.settings.gamma is None and self.directed_model.fits

    @property
    def leaves_model_open(self) -> bool:
        """Whether the user chose no model, and gave too few dates to test one."""
        settings, dates = self.settings, self.dates
        is_assumed = settings.method == "auto" and settings.gamma is None and self.start is None
        is_untested = dates is None or (dates.count < FEWEST_TO_OVERRULE and dates.n_undated > 0)
        return is_assumed and is_untested

    @cached_property
    def has_loose_node_dates(self) -> bool:
        """Whether most dates are of nodes that no one edge is known to have brought."""
        if self.dates is None or self.orientation is not None or not self.graph.n_closures:
            return False
        n_dated_nodes = np.count_nonzero(~np.isnan(self.dates.nodes))
        return bool(self.dates.n_undated and n_dated_nodes > max(self.dates.count, 1))

    @cached_property
    def has_tip_dates(self) -> bool:
        """Whether the dates are those of a forest's tips, or of a fair sample of them."""
        if (dates := self.dates) is None or not dates.are_of_tips:
            return False
        if dates.is_dated[dates.is_tip].mean() >= 0.5:
            return True
        return not dates.are_all_equal and tips_are_a_sample(
            dates, self.pretrained.forecast.factors
        )

    @property
    def marks(self) -> Ints | None:
        """A number for each edge, which differs where the evidence beyond the shape does."""
        graph, network = self.graph, self.network
        has_own = any(
            each is not None for each in (self.lengths, network.weights, network.node_data)
        )
        if has_own and (self.start is None or self.lengths is not None):
            return np.arange(graph.n_edges)
        marks = None if self.dates is None else date_marks(self.dates.levels)
        if has_own:  # repeats that are alike must stay so, since any may be the one in the start
            ends = graph.edges if self.directed else np.sort(graph.edges)
            rows = np.column_stack(
                [each for each in (ends, network.weights, marks) if each is not None]
            )
            return np.unique(rows, axis=0, return_inverse=True)[1].ravel()
        if not self.directed:
            return marks
        runs_as_usual = (graph.edges == graph.edges[graph.representative]).any(axis=1)
        return runs_as_usual + (0 if marks is None else 2 * marks)

    @property
    def attributes(self) -> Attributes | None:
        """The attributes of the graph's nodes."""
        frame = self.network.node_data
        return None if frame is None else Attributes.of(frame[self.graph.node_ids])

    def without_dates(self) -> "Evidence":
        """The rest of the evidence, which shares what has been computed."""
        return replace(self, dates=None)


def _sibling(like: Network | None) -> tuple[KnownDates, Floats | None] | None:
    if like is None:
        return None
    dates = KnownDates.of(like, rooted_graph(like, None)) if like.n_edges else None
    if dates is None or dates.are_all_equal:
        raise InputError(
            "The network to learn from (like=, --like) needs edges with different dates; name "
            "their column time."
        )
    return dates, like.weights


def _usable_lengths(lengths: Floats | None) -> Floats | None:
    """Branch lengths, with gaps filled and none negative; None if mostly missing, or equal."""
    if lengths is None or np.isnan(lengths).mean() > 0.5:
        return None
    filled = np.maximum(np.where(np.isnan(lengths), np.nanmedian(lengths), lengths), 0)
    return filled if np.ptp(filled) > 0 else None
