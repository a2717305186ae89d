"""What may be known of an edge besides dates: its place in the graph, and the forecast."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.dating.learning.attributes import Attributes
from graphage.dating.pretrained.forecast import Forecast, rank_errors
from graphage.structure.graph import Graph
from graphage.structure.lineage import Lineage
from graphage.structure.onion import onion_layers
from graphage.structure.spectrum import neighbour_means
from graphage.structure.triangles import shared_neighbours

# How far one standard deviation of a feature may be expected to move the pretrained forecast.
_SLOPE_OF_SHAPE, _SLOPE_OF_HINT = 0.014, 0.04


class GraphFeatures:
    """The evidence other than dates. ``table`` has a standardised row for each feature.

    ``prior`` is the pretrained forecast, and ``estimates`` are any other models' ranks or shares.
    ``of_nodes``, ``of_edges`` and ``overall`` have one scale in all graphs, for the refiner.
    """

    def __init__(
        self,
        graph: Graph,
        prior: Forecast,
        rng: np.random.Generator,
        *,
        directed: bool = False,
        weights: Floats | None = None,
        attributes: Attributes | None = None,
        estimates: Sequence[Floats] = (),
    ) -> None:
        self.prior, self.attributes = prior, attributes or Attributes.none(graph.n_nodes)
        self.graph, self.shared = graph, shared_neighbours(graph)
        self.lineage = None if graph.n_closures else Lineage(graph)
        degree, layer = graph.degree.astype(np.float32), onion_layers(graph)
        self.ends = graph.edges
        if not directed:
            # The outer end goes first. Chance settles ties, so the file's order is no evidence.
            depth = layer + (graph.degree + rng.random(graph.n_nodes)) / (degree.max() + 1)
            swap = np.greater(*depth[graph.edges].T)
            self.ends = np.where(swap[:, None], graph.edges[:, ::-1], graph.edges)
        one, other = self.ends.T
        self.pair = graph.representative
        self.mean_around = neighbour_means(graph)
        triangles = self.shared.triangles.astype(np.float32)
        at_node = np.bincount(self.ends.ravel(), np.repeat(triangles, 2))
        by_node = [
            np.log(degree),
            self.mean_around @ np.log(degree),
            at_node / np.maximum(degree * (degree - 1), 1),
        ]
        if directed:
            by_node.append(np.bincount(one, minlength=graph.n_nodes) / degree)
        tables = np.array(by_node, np.float32)
        overlap = (triangles + 2) / np.maximum(degree[one] + degree[other] - triangles, 2)
        self.overlap = np.where(triangles > 0, overlap.clip(max=1), 0).astype(np.float32)
        self.of_nodes = tables[0] / 2, tables[2].clip(max=1)
        of_edges = [overlap, np.log1p(triangles) / 2, np.minimum(degree[one], degree[other]) == 1]
        of_edges += [4 * (prior.mean - 0.5), np.log(prior.private) / 2 + 1.5]
        self.of_edges = np.array(of_edges, np.float32).T.copy()
        self.overall = [*overall_features(graph, prior), 2 * self.of_nodes[1].mean(), directed]
        self.overall.append(weights is not None)
        self.power = float(np.mean(np.square(prior.factors))) + 1e-12
        columns = [
            prior.mean,
            np.log(prior.private),
            *tables.take(one, 1),
            *tables.take(other, 1),
            np.log1p(triangles),
            overlap,
            np.log(np.minimum(layer[one], layer[other]), dtype=np.float32),
            np.log(np.bincount(self.pair)[self.pair], dtype=np.float32),
            np.zeros(graph.n_edges) if weights is None else np.log(weights),
        ]
        n_of_shape = len(columns)
        # All but the neighbours' degrees, which mark out whole regions.
        self.local_rows = np.delete(np.arange(n_of_shape), [3, 3 + len(tables)])
        for ranks in self.attributes.ranked():
            columns += [np.minimum(ranks[one], ranks[other]), np.maximum(ranks[one], ranks[other])]
        columns += estimates
        slopes = np.where(np.arange(len(columns)) < n_of_shape, _SLOPE_OF_SHAPE, _SLOPE_OF_HINT)
        self.table = np.empty((len(columns), graph.n_edges), np.float32)
        for row, column in zip(self.table, columns, strict=True):
            row[:] = column
            row -= row.mean()
            row /= max(row.std(), 1e-4)
        self.table.clip(-4, 4, out=self.table)
        self._penalty = np.power(slopes, -2)

    def trend(self, rows: Ints, share: Floats, width: float) -> "Trend":
        """Condition the forecast on shares, less one half, that were ranked in a part this wide.

        It is free to lean on the table too, and on the nodes' categories.
        """
        prior, (blur, shift) = self.prior, rank_errors(len(rows))
        trust = (prior.private[rows] + blur * width**2) ** -0.5
        known = np.vstack([np.full(len(rows), shift * width), self.regressors(rows)]) * trust
        # With more dates, the smoothers place a region better than the factors do.
        on_factors = np.full(prior.factors.shape[1], min(1.2 + len(rows) / 40, 12))
        root = np.linalg.cholesky(known @ known.T + np.diag(np.r_[1, on_factors, self._penalty]))
        whitening = np.linalg.inv(root)
        white, whitening = whitening @ known, whitening[:, 1:]  # the shift is the ranks' alone
        slopes = white @ ((share + 0.5 - prior.centre[rows]) * trust) @ whitening
        leverage, by_node = np.einsum("ij,ij->j", white, white), np.zeros(0, np.float32)
        trend = Trend(
            self, slopes.astype(np.float32), whitening.astype(np.float32), leverage, by_node
        )
        if not self.attributes.categories.shape[1]:
            return trend
        miss = np.repeat(share - trend.at(rows), 2)
        effects = self.attributes.category_effects(self.ends[rows].ravel(), miss)
        return trend._replace(by_node=0.7 * effects)

    def regressors(self, rows: Ints) -> Floats:
        """A column for each of these edges: its factors, and then its part of the table."""
        return np.vstack([self.prior.factors.take(rows, 0).T, self.table.take(rows, 1)])


class Trend(NamedTuple):
    """A linear fit to the dates. ``leverage`` is each dated edge's pull on its own fit."""

    shape: GraphFeatures
    slopes: Floats
    whitening: Floats
    leverage: Floats
    by_node: Floats

    def at(self, rows: Ints) -> Floats:
        """These edges' shares, less one half."""
        share = self.slopes @ self.shape.regressors(rows) + (self.shape.prior.centre[rows] - 0.5)
        if len(self.by_node):
            share += self.by_node[self.shape.ends[rows]].sum(axis=1)
        return share.astype(np.float32).clip(-0.55, 0.55)

    def error_at(self, rows: Ints) -> Floats:
        """The standard errors of those, from the doubt about the slopes."""
        white = self.whitening @ self.shape.regressors(rows)
        return np.sqrt(np.einsum("ij,ij->j", white, white))


def outline(graph: Graph) -> list[float]:
    """Its size and mean degree, whether it is a forest, its share of leaves and degrees' spread."""
    return [
        np.log(min(graph.n_edges, 100_000)) / 3 - 2.5,
        np.log(graph.degree.mean()) - 1.5,
        graph.n_closures == 0,
        np.mean(graph.degree == 1),
        np.log(graph.degree).std(),
    ]


def overall_features(graph: Graph, prior: Forecast) -> list[float]:
    """A constant, what kind of graph this is, and how much the forecast expects of itself."""
    return [
        1,
        *outline(graph),
        np.log(graph.degree.max() / graph.n_nodes) / 3 + 1,
        len(graph.roots) > 0,
        3 * prior.promise.score,
        np.log(prior.private.mean()) / 2 + 1.5,
    ]
