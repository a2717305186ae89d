"""The fit of the directed model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.errors import InputError
from graphage.fitting.checks.goodness import GoodnessOfFit
from graphage.fitting.directed import bootstrap
from graphage.fitting.directed.check import check_model
from graphage.fitting.directed.degrees import Degrees
from graphage.fitting.directed.estimate import Estimate, as_model
from graphage.fitting.directed.extremes import estimate_extremes, extreme_log_tangents, fit_tails
from graphage.fitting.directed.follow_ups import Openings, estimate_follow_ups
from graphage.fitting.directed.history import estimate_history, log_chances
from graphage.fitting.directed.joint import estimate_joint
from graphage.fitting.directed.snapshot import estimate_snapshot
from graphage.fitting.replay import Replay
from graphage.fitting.result import Fit, Fitted, Spread, Uncertainty
from graphage.fitting.tails.result import Tail
from graphage.io.labels import number_integers
from graphage.models.directed import OFFSETS, DirectedAttachment

WITHOUT_TIMES: Mapping[str, bootstrap.Estimator] = {
    "joint": estimate_joint,
    "snapshot": estimate_snapshot,
    "extremes": estimate_extremes,
}
_ENOUGH_NODES = 20_000  # beyond this, errors of joint and snapshot shrink as the root of the size


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DirectedFit(Fit):
    """A ``Fit`` of ``DirectedAttachment``.

    ``derived`` holds ``iota_in`` and ``iota_out``, the exponents of the degree laws. A fit to one
    regime has that regime's edges as its ``network``, and ``first_rank`` places them in time.
    """

    spreads: Mapping[str, Spread]
    replay: Replay | None = None
    start: Flags | None = None
    extensions: tuple[str, ...] = ()
    first_rank: int = 0

    model_name: ClassVar[str] = "directed"
    meanings: ClassVar[Mapping[str, str]] = {
        "alpha": "chance that a new node links to an old one",
        "beta": "chance that an old node links to an old one",
        "gamma": "chance that an old node links to a new one",
        "xi": "chance that a new node links to another new one",
        "rho": "chance that a new node links to itself",
        "delta_in": "added to in-degree to pick a target; low favours hubs",
        "delta_out": "added to out-degree to pick a source; low favours hubs",
        "m": "mean number of edges that a new source sends",
        "reciprocity": "chance that an edge is answered at once",
        "departure": "share of the nodes that have left",
        "iota_in": "exponent of the in-degrees' power law",
        "iota_out": "exponent of the out-degrees' power law",
    }

    @property
    def model(self) -> DirectedAttachment:
        """The fitted model. An infinite offset becomes 1e8, and a missing one 1."""
        return as_model(self.parameters)

    @cached_property
    def log_likelihood(self) -> float:
        """The log-probability of the history at these estimates, given its first edge or start."""
        if self.replay is None or self.extensions:
            raise InputError("The log-likelihood is given for timed fits without extensions.")
        trace = self.replay.trace.part(max(self.first_rank, self.replay.n_given), self._last)
        return float(sum(part.sum() for part in log_chances(trace, self.parameters)))

    @cached_property
    def tails(self) -> tuple[Tail, Tail]:
        """Hill's estimates for the in-degrees and the out-degrees."""
        return fit_tails(Degrees.of(self._edges_so_far()))

    @property
    def angles(self) -> Floats:
        """The angles of the extreme nodes; compare with ``model.limit_law.angular_density``."""
        power = self.tails[0].index / self.tails[1].index
        return np.arctan(np.exp(extreme_log_tangents(Degrees.of(self._edges_so_far()), power)))

    @property
    def _last(self) -> int:
        return self.first_rank + self.network.n_edges

    def _edges_so_far(self) -> Ints:
        return self.network.edges if self.replay is None else self.replay.edges[: self._last]

    def _first_edges(self, n_edges: int, *, whole_ties: bool = False) -> Ints | None:
        """Return the edges from which to grow a simulated network of ``n_edges``."""
        if self.replay is None:
            return (
                None if self.start is None else number_integers(self.network.edges[self.start])[0]
            )
        # With few new nodes the first edges decide the hubs, so those are taken from the data.
        # Who has left is not known, though, so with departure only the given edges are.
        observed = 0 if self.parameters.get("departure") else n_edges // 100
        if whole_ties:  # part of a tie, drawn at random, is no state that the network was in
            observed = self.replay.whole_ties(observed)
        return self.replay.first_edges(max(self.replay.n_given, self.first_rank, observed))

    def _measure_uncertainty(self) -> Uncertainty:
        if self.method == "history" or math.isnan(self.parameters["alpha"]):
            return Uncertainty(self.spreads)
        n_edges = self.network.n_edges
        nodes_per_edge = 1 - self.parameters["beta"] + self.parameters["xi"]
        fewer = round(_ENOUGH_NODES / nodes_per_edge) if nodes_per_edge > 0 else n_edges
        if fewer < n_edges and self.method != "extremes" and self.start is None:
            scaled = self._bootstrap(fewer)
            # Scaling holds only while the offsets' errors are small beside the offsets.
            limit = 0.15 * math.sqrt(fewer / n_edges)
            errors = {name: scaled.spreads.get(name, Spread(0)).standard_error for name in OFFSETS}
            if not any(error > limit * self.parameters[name] for name, error in errors.items()):
                return scaled
        return self._bootstrap(n_edges)

    def _bootstrap(self, n_edges: int) -> Uncertainty:
        estimator, start = (
            WITHOUT_TIMES.get(self.method, estimate_joint),
            self._first_edges(n_edges),
        )
        refits = bootstrap.refit(estimator, self.model, n_edges, start, self.seed)
        estimates = self.parameters | self.derived
        return bootstrap.summarise(estimates, refits, n_edges, self.network.n_edges)

    def _test_model(self) -> GoodnessOfFit:
        edges = self._edges_so_far()
        # Estimates from extremes are so noisy that simulations of them would reject a true model.
        use_joint = self.method == "extremes"
        model = as_model(estimate_joint(Degrees.of(edges)).parameters) if use_joint else self.model
        tie_ends = None if self.replay is None else self.replay.tie_ends
        start = self._first_edges(len(edges), whole_ties=True)
        return check_model(model, edges, start, self.seed, tie_ends)

    def _fit_windows(self, bounds: Ints) -> list[Fitted]:
        replay = self.replay or Replay.required(self.network, "A local estimate")
        if "departure" in self.extensions:
            raise InputError(
                "Departure shows only in long silences, so it has no local estimate; fit again "
                "without that extension."
            )
        trace = replay.trace
        openings = Openings.of(replay.edges, trace, replay.n_given) if self.extensions else None

        def fit_window(first: int, last: int) -> Estimate:
            if openings is None:
                return estimate_history(trace.part(first, last))
            parts = trace.part(first, last), openings.part(first, last)
            return estimate_follow_ups(*parts, self.extensions)[0]

        ranks = np.maximum(bounds + self.first_rank, replay.n_given).tolist()
        return [
            (found.parameters, {name: each.standard_error for name, each in found.spreads.items()})
            for found in (fit_window(first, last) for first, last in pairwise(ranks))
        ]

    def _size(self) -> str:
        if self.replay is None or self.replay.network is self.network:
            return super()._size()
        return f"the edges of ranks {self.first_rank:,} to {self._last - 1:,}, given their past"
