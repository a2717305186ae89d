"""What the dates around an edge say of it. Changing a feature means training the refiner again.

Dates are *shares* here: how far through the history an edge came, less one half.
"""

from typing import NamedTuple

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.dating.dates.window import Part
from graphage.dating.learning.features import GraphFeatures
from graphage.dating.learning.smoothing import FOLLOWS_YOUNGER, NodeEffects
from graphage.structure.ranks import correlation

_OF_SMOOTHERS = np.array([0.28, 0.25, 0.33, 0.08], np.float32)
_SPREAD_FOR = (1, 3, 8)  # steps along the edges
_HUB = 20  # edges


class Described(NamedTuple):
    """A first ``guess`` at each edge's share, and a row of ``inputs`` for each."""

    guess: Floats
    inputs: Floats


class DatedView:
    """The graph as it looks when only the edges ``rows``, each ``within`` a part, have dates."""

    def __init__(self, shape: GraphFeatures, rows: Ints, within: Floats, part: Part) -> None:
        self._shape, self.part, graph = shape, part, shape.graph
        share = (part.start + part.width * within - 0.5).astype(np.float32)
        self._trend = shape.trend(rows, share, part.width)
        miss = share - self._trend.at(rows)
        work = graph.n_edges + int(shape.shared.listed[rows].sum())
        self._effects = NodeEffects(
            graph,
            shape.ends,
            shape.shared,
            rows,
            np.where(FOLLOWS_YOUNGER, share[:, None], miss[:, None]),
            sweeps=int(np.clip(1e6 // work, 8, 24)),
        )
        at = _AtNodes.of(graph.n_nodes, shape.ends[rows], share, miss)
        self._plain, self._dated, self._weight = self._summarise_nodes(at, len(rows))
        pair = shape.pair[rows]
        self._pair_count = np.bincount(pair, minlength=graph.n_edges).astype(np.float32)
        self._pair_total = np.bincount(pair, share, graph.n_edges).astype(np.float32)
        self._bounds = None
        if shape.lineage is not None:
            known = np.full(graph.n_edges, np.nan)
            known[rows] = share
            self._bounds = np.column_stack(shape.lineage.bounds(known)).astype(np.float32)
        self.context = self._overall(rows, share, miss, at, part)

    def _summarise_nodes(self, at: "_AtNodes", n_dated: int) -> tuple[Floats, Floats, Floats]:
        """Plain features; then dates, each times a weight from 0 to 1; then those weights."""
        shape, count = self._shape, at.number
        degree, density = shape.graph.degree.astype(np.float32), n_dated / shape.graph.n_edges
        has, mean = count > 0, at.total / np.maximum(count, 1)
        spread = np.sqrt(np.maximum(at.squares / np.maximum(count, 1) - mean**2, 0))
        plain = [*shape.of_nodes, has, np.log1p(count) / 2, count / degree, 5 * spread]
        plain += [5 * at.miss / (count + 1), (count > 1) & (at.earliest == at.latest)]
        plain += [*4 * self._effects.by_node.T[2:]]
        dated, weight = [mean, has * at.earliest, has * at.latest], [has] * 3

        # A node with few edges says more of its neighbours than a hub does.
        say = count / (count + 0.5) / np.sqrt(degree)
        near = (shape.mean_around @ np.column_stack([say, say * mean, say * at.earliest])).T
        plain.append(3 * near[0])
        dated += [*near[1:] / (near[0] + 0.02)]
        weight += [near[0] / (near[0] + 0.02)] * 2
        spreading = np.column_stack([count, at.total, at.miss]) / degree[:, None]
        for step in range(1, _SPREAD_FOR[-1] + 1):
            around = shape.mean_around @ spreading
            spreading = around if step == 1 else 0.3 * spreading + 0.7 * around
            if step in _SPREAD_FOR:
                mass, total, miss = spreading.T
                room = mass + 0.15 * density
                plain += [np.log(room / density) / 2, 6 * miss / room]
                dated.append(total / room)
                weight.append(mass / room)
        one, two, three = (np.array(each, np.float32).T.copy() for each in (plain, dated, weight))
        return one, two, three

    def _overall(
        self, rows: Ints, share: Floats, miss: Floats, at: "_AtNodes", part: Part
    ) -> Floats:
        """How many the dates are, and how well they agree with the forecast and with each other."""
        shape, count = self._shape, len(rows)
        degree, trust = shape.graph.degree.astype(float), count / (count + 10)
        ties = np.unique(share, return_counts=True)[1]
        features = [
            *shape.overall,
            np.log(count) / 2 - 2,
            np.log(count / shape.graph.n_edges) / 2 + 2,
            np.log(count / shape.graph.n_nodes) / 2 + 1,
            2 * trust * correlation(shape.prior.centre[rows], share),
            2 * trust * correlation(share - miss / (1 - self._trend.leverage), share),
            7 * np.sqrt(np.mean(miss**2)),
            8 * (share - miss).std(),
            2 * np.sqrt(np.sum(ties * (ties - 1.0))) / count,
            np.log(self._trend.leverage.sum() + 0.1) - 1,
            np.log(np.mean(np.square(shape.prior.factors[rows])) / shape.power + 0.1),
            4 * part.start,
            4 * (1 - part.start - part.width),
            np.log(part.width) / 2,
            2 * count / (part.width * shape.graph.n_edges),
            not part.is_sample,
        ]
        n_pairs = at.number * (at.number - 1.0)
        for say in (degree**-2, (degree > _HUB) / np.maximum(degree * at.number, 1)):
            total = say @ n_pairs + 1e-12
            enough = total**2 / (total**2 + 10 * (say**2 @ n_pairs) + 1e-12)
            features.append(enough)
            for each, sums, squares in (miss, at.miss, at.missed), (share, at.total, at.squares):
                alike = say @ (sums**2 - squares) / total / (np.mean(each**2) + 1e-4)
                features.append(2 * enough * alike)
        return np.array([features], np.float32).clip(-5, 5)

    def describe(self, rows: Ints) -> Described:
        """Describe edges that have no date in this view."""
        shape, linear = self._shape, self._trend.at(rows)
        smoothed = self._effects.of_edges(rows) - linear[:, None] * FOLLOWS_YOUNGER
        guess = linear + smoothed @ _OF_SMOOTHERS
        ends, pair, base = shape.ends[rows], shape.pair[rows], guess[:, None]
        gaps = [4 * (self._dated.take(end, 0) - self._weight.take(end, 0) * base) for end in ends.T]
        repeats = self._pair_count[pair]
        same = [repeats, 4 * (self._pair_total[pair] - repeats * guess)] / (repeats + 0.2)
        bounds = np.zeros((len(rows), 4), np.float32)
        if self._bounds is not None:
            bounds[:, :2] = is_bound = np.isfinite(self._bounds[rows])
            bounds[:, 2:] = np.where(is_bound, 4 * (self._bounds[rows] - base), 0)
        columns = [4 * guess, 4 * linear, 6 * self._trend.error_at(rows), 5 * smoothed, *same]
        columns += [shape.of_edges.take(rows, 0), *(self._plain.take(end, 0) for end in ends.T)]
        inputs = np.column_stack([*columns, *gaps, np.maximum(*gaps)[:, :4], bounds])
        return Described(guess, inputs.clip(-5, 5, out=inputs))


class _AtNodes(NamedTuple):
    """Each node's dated edges: their number, and sums of their shares and of the trend's misses."""

    number: Floats
    total: Floats
    squares: Floats
    miss: Floats
    missed: Floats
    earliest: Floats
    latest: Floats

    @classmethod
    def of(cls, n_nodes: int, ends: Ints, share: Floats, miss: Floats) -> "_AtNodes":
        nodes, share, miss = ends.ravel(), np.repeat(share, 2), np.repeat(miss, 2)
        sums = (
            np.bincount(nodes, each, n_nodes).astype(np.float32)
            for each in (None, share, share**2, miss, miss**2)
        )
        earliest, latest = np.full(n_nodes, 0.6, np.float32), np.full(n_nodes, -0.6, np.float32)
        np.minimum.at(earliest, nodes, share)
        np.maximum.at(latest, nodes, share)
        return cls._make([*sums, earliest, latest])
