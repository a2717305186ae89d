"""The result of dating a network."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from graphage.arrays import Floats, Ints, read_only
from graphage.dating import summary, tables
from graphage.dating.dates.timeline import Times
from graphage.dating.descent import Descent
from graphage.dating.pretrained.forecast import evenly
from graphage.dating.sampled import NODES, TIES, SampledHistories
from graphage.errors import InputError, require_count
from graphage.fitting.attachment.snapshot_gamma import estimate_b
from graphage.fitting.checks.goodness import GoodnessOfFit
from graphage.io.destinations import NETWORK_SUFFIXES, TABLE_SUFFIXES, check_destination
from graphage.network import Network, counted
from graphage.posterior.base import Marginals, first_ranks
from graphage.viewable import Viewable

if TYPE_CHECKING:
    import networkx as nx
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class History(SampledHistories, Viewable, view="history"):
    """When each edge of a network appeared, and how sure that is.

    Ranks run from 0, the oldest, and arrays follow the input's edge order. Where nothing supports
    a claim of certainty, the error bars, ``root_probability`` and ``expected_correlation`` are
    None, and ``no_certainty`` says why. Costly attributes are computed on first use.
    """

    @property
    def method(self) -> str:
        """The method that ran."""
        return self.dating.method

    @property
    def check(self) -> GoodnessOfFit | None:
        """The test of the model of growth, or None if there was none."""
        evidence = self.evidence
        if self.method != "dates" or evidence.orientation is not None:
            return self.dating.check
        # The answer did not need it.
        is_directed = evidence.settings.check and evidence.grew_by_directed_model
        return (evidence.directed_model if is_directed else evidence.attachment).check

    @property
    def parameters(self) -> dict[str, float]:
        """Whatever the method estimated, by name."""
        return dict(self.dating.parameters)

    @property
    def gamma(self) -> float | None:
        """The attachment exponent, as given or estimated; None if the method has no use for it."""
        if self.method == "directed":  # its gamma is a share of the steps
            return None
        is_auto = self.evidence.settings.method == "auto" and self.method != "calendar"
        if is_auto and self.evidence.orientation is None:
            return self.evidence.attachment.kernel.gamma
        return self.parameters.get("gamma")

    @property
    def b(self) -> float:
        """The share of edges that brought a new node."""
        return self.parameters.get("b", estimate_b(self.posterior.graph))

    @property
    def model_fits(self) -> bool | None:
        """The verdict of the model check, or None if there was none."""
        return None if self.check is None else self.check.model_fits

    @property
    def diagnostics(self) -> dict[str, Any]:
        """How the engine's run went, and where gamma came from."""
        found = {**self.posterior.diagnostics, **self.dating.diagnostics}
        if self.gamma is not None:
            found = self.evidence.attachment.diagnostics | found
        if self.check is not None:
            found["model_p_value"] = self.check.p_value
        return found

    @property
    def rank(self) -> Floats:
        """Each edge's mean rank."""
        return read_only(self.posterior.edges.mean)

    @cached_property
    def rank_sd(self) -> Floats | None:
        """The standard deviation of each edge's rank."""
        return None if self.no_certainty else read_only(np.sqrt(self.posterior.edges.variance))

    @property
    def rank_low(self) -> Floats | None:
        """The lower end of each edge's 90% interval."""
        return None if self.no_certainty else read_only(self.posterior.edges.interval[0])

    @property
    def rank_high(self) -> Floats | None:
        """The upper end of each edge's 90% interval."""
        return None if self.no_certainty else read_only(self.posterior.edges.interval[1])

    @property
    def expected_correlation(self) -> float | None:
        """The correlation that ``rank`` should have with the true ranks, on undated edges.

        None also where dates are known but cannot measure it, as a phylogeny's tips cannot.
        """
        return self.certainty.expected_correlation

    @property
    def correlation_range(self) -> tuple[float, float] | None:
        """The 90% range for that correlation, where no one model can be relied on."""
        return self.certainty.correlation_range

    @property
    def time(self) -> Floats | None:
        """Each edge's time, known or estimated; None without known dates.

        The unit is the user's, ages included. Dates are seconds since 1970, and show as dates in
        ``edges``.
        An undated edge has NaN until two different dates are known.
        """
        return self._times(0)

    @property
    def time_low(self) -> Floats | None:
        """The lower end of each edge's 90% interval in time; infinite if it is open."""
        return None if self.no_certainty else self._times(1)

    @property
    def time_high(self) -> Floats | None:
        """The upper end of each edge's 90% interval in time."""
        return None if self.no_certainty else self._times(2)

    def _times(self, column: int) -> Floats | None:
        if (times := self.edge_times) is None:
            return None
        return read_only(0 - times[-column] if self.network.time_unit == "age" else times[column])

    @property
    def edge_times(self) -> Times | None:
        """The edges' times as the network holds them, so that later is always larger."""
        return None if self.dating.timeline is None else self.dating.timeline.edges

    @cached_property
    def node_times(self) -> Times | None:
        """The time of each node that has an edge: its own date, or else its first edge's."""
        timeline = self.dating.timeline
        return None if timeline is None else timeline.nodes(self.node_ranks)

    @cached_property
    def node_ranks(self) -> Marginals:
        """The rank of each node that has an edge: its first edge's, unless its date is earlier."""
        ranks, dates = self.posterior.nodes(self._stream(NODES)), self._dates
        if dates is None or np.isnan(dates.nodes).all():
            return ranks
        # A birth that was learnt from the neighbours' dates may lag the node's own edges.
        latest = first_ranks(self.posterior.graph, self.rank)
        lag = np.where(np.isnan(dates.nodes), (ranks.mean + 1) / (latest + 1), 1).clip(1)
        mean = dates.in_order_of_nodes(np.where(lag > 1, latest, ranks.mean))
        widest = np.maximum(mean * (ranks.n_edges - 1 - mean), 0)
        return Marginals(mean, np.minimum(ranks.variance / lag, widest), ranks.n_edges)

    def by_label(self, values: Floats | Ints, missing: float = np.nan) -> Floats:
        """Spread values for the nodes that have edges over all of the network's labels."""
        return tables.by_label(self.network, self.dating, values, missing)

    @cached_property
    def edges(self) -> "pl.DataFrame":
        """One row per edge, in input order: its ends, rank and error bars, any time and weight."""
        table = tables.edge_table(self._rooted_network, self.dating)
        chance = None if self.descent is None else self.descent.chance
        return table if chance is None else table.with_columns(probability=chance)

    @cached_property
    def _nodes_by_label(self) -> "pl.DataFrame":
        found = self.node_ranks, self.node_times, self.root_probability
        table = tables.node_table(self.network, self.dating, *found)
        return table if self.descent is None else table.with_columns(self.descent.parents())

    @cached_property
    def nodes(self) -> "pl.DataFrame":
        """One row per node, oldest first. A node is as old as its first edge."""
        without_edges = np.flatnonzero(np.isnan(self.by_label(self.node_ranks.mean)))
        return self._nodes_by_label[np.r_[self.first_nodes(self.network.n_nodes), without_edges]]

    def first_nodes(self, count: int) -> Ints:
        """The positions in the network's labels of the oldest ``count`` nodes that have edges.

        The first edge's ends share a rank, so ties go by time, then to a root, then by lot.
        Where nodes were given dates, time comes before rank.
        """
        graph, rank = self.posterior.graph, self.node_ranks.mean
        last = min(count, len(rank)) - 1
        nodes = self._stream(TIES).permutation(len(rank))
        keys = [rank] if self.node_times is None else [self.node_times.time, rank]
        if self.network.node_times is not None and not np.isnan(keys[0]).any():
            keys.reverse()
        nodes = nodes[keys[-1][nodes] <= np.partition(keys[-1], last)[last]]
        order = np.lexsort([key[nodes] for key in (~graph.is_root, *keys)])
        return graph.node_ids[nodes[order[:count]]]

    def oldest(self, count: int = 10) -> "pl.DataFrame":
        """The ``count`` nodes that probably came first."""
        return self.nodes.head(require_count("count", count, minimum=0))

    def suggest(self, k: int, *, among: Any = None) -> Ints:
        """The row numbers of the ``k`` edges whose dates would help most, the best first.

        ``among`` picks the edges that can be looked up, by row numbers or flags. None has an exact
        date yet, so fewer may come back. Raises InputError for a negative ``k`` or a wrong row.
        """
        count, dates = require_count("k", k, minimum=0), self.evidence.dates
        is_open = np.zeros(self.network.n_edges, np.bool_)
        try:
            is_open[slice(None) if among is None else list(among)] = True
        except (IndexError, TypeError) as error:
            raise InputError(f"among must be row numbers or a flag per edge: {error}.") from None
        if dates is not None:
            is_open &= dates.bounds[:, 0] != dates.bounds[:, 1]
        if self.certainty.rests_on_a_model:
            # Dates then mostly set the scale of time, and any but a fair sample would skew it.
            rows = self._stream(TIES).permutation(np.flatnonzero(is_open))
            return evenly(rows[np.argsort(self.rank[rows], kind="stable")], count)
        forecast = self.dating.forecast or self.evidence.pretrained.forecast
        if dates is None or not dates.count:
            return forecast.suggest(count, is_open)
        n_exact = int(np.sum(dates.bounds[:, 0] == dates.bounds[:, 1]))
        return forecast.given_ranks(dates.rows, dates.shares).suggest(count, is_open, n_exact)

    @cached_property
    def descent(self) -> Descent | None:
        """Who descends from whom, if the network is a forest in which every tree has a root."""
        return Descent.of(self.network, self.posterior)

    @cached_property
    def _rooted_network(self) -> Network:
        return self.network if self.descent is None else self.descent.rerooted(self.root_is_guessed)

    @property
    def outliers(self) -> list[Any]:
        """The labels of the nodes at odds with the clock or the serial interval."""
        nodes = [] if self.descent is None else list(self.descent.outliers)
        return self.network.labels[nodes].tolist()

    @property
    def infectors(self) -> "pl.DataFrame | None":
        """Each case's possible infectors with their probabilities; None without rooted trees."""
        return None if self.descent is None else self.descent.infectors()

    def ancestor(self, a: Any, b: Any) -> "pl.DataFrame":
        """The row of ``nodes`` for two nodes' latest common ancestor, by the likeliest parents.

        Raises InputError for an unknown label, or unless both are in one rooted tree.
        """
        if self.descent is None:
            raise InputError("Only a rooted tree has ancestors; name its root with root= (--root).")
        return self._nodes_by_label.slice(self.descent.ancestor(a, b), 1)

    def summary(self) -> str:
        """The finding, and how far to trust it, in plain words."""
        return summary.describe(self.evidence, self.dating)

    def to_dict(self) -> dict[str, Any]:
        """Everything but the tables, as plain values."""
        from graphage.fitting.result import json_ready

        names = "method gamma b parameters model_fits expected_correlation no_certainty"
        found = {
            name: getattr(self, name)
            for name in [*names.split(), "correlation_range", "diagnostics", "seed"]
        }
        found["parameters"] = json_ready(self.parameters)
        return found | {"model_check": self.check and self.check.to_dict()}

    def write(self, path: "str | os.PathLike[str]") -> list[str]:
        """Save the ranks as a table, a graph file or a dated tree, by the path's suffix.

        Returns notes on anything that the format could not hold as it is.
        """
        from graphage.io.writers.export import write_network

        is_table = check_destination(path, NETWORK_SUFFIXES) in TABLE_SUFFIXES
        nodes = None if is_table else self._nodes_by_label
        return write_network(self._rooted_network, path, self.edges, nodes)

    def to_networkx(self) -> "nx.Graph[Any]":
        """The network, with the columns of ``edges`` and ``nodes`` as attributes."""
        from graphage.io.writers.export import to_networkx

        return to_networkx(self._rooted_network, self.edges, self._nodes_by_label)

    def __repr__(self) -> str:
        parts = [counted(self.network.n_edges, "edge"), self.method]
        if "gamma" in self.parameters and self.gamma is not None:
            parts.append(f"gamma {self.gamma:.2f}")
        if self.model_fits is False:
            parts.append("model rejected")
        if self.expected_correlation is not None:
            parts.append(f"expected correlation {self.expected_correlation:.2f}")
        if self.correlation_range is not None:
            parts.append("correlation from {:.2f} to {:.2f}".format(*self.correlation_range))
        return f"<History: {', '.join(parts)}>"
