"""The birth chain, corrected by its own errors on simulations of the fitted model.

Under a falling kernel, or in a dense graph, the chain orders edges well but misjudges its spread.
So it does where a directed model has many pairs of new nodes. Simulated twins have known ranks, so
they show how far to trust it.
"""

from functools import partial

import numpy as np

from graphage import parallel
from graphage.arrays import Flags, Floats
from graphage.models.attachment import Attachment
from graphage.models.directed import DirectedAttachment
from graphage.posterior.base import Marginals, oldest_node_chances, ranks_of
from graphage.posterior.beta import widening_to_cover
from graphage.posterior.births.posterior import BirthPosterior, Schedule, is_dense
from graphage.posterior.steps import UNDIRECTED, Steps
from graphage.ridge import Ridge
from graphage.structure.graph import Graph

_TWIN_EDGES = 40_000
_LARGEST_TWIN = 200_000
_MOST_TWINS = 20
_MOST_CALIBRATED = 20_000
_FROZEN = -3.5  # gamma
_ROOT_TWIN_EDGES = 3000


class CalibratedPosterior(BirthPosterior):
    """Mean ranks blended with the onion's, and intervals widened to cover 90% on the twins."""

    def __init__(
        self,
        graph: Graph,
        model: Attachment | DirectedAttachment,
        rng: np.random.Generator,
        start: Flags | None = None,
    ) -> None:
        gamma, steps = _engine_terms(model, graph.n_edges)
        # The errors do not depend on size, unless there are few nodes.
        has_few_nodes = graph.n_nodes < 0.2 * graph.n_edges
        size = min(graph.n_edges, _LARGEST_TWIN if has_few_nodes else _TWIN_EDGES)
        n_twins = int(np.clip(_TWIN_EDGES // size, 2, _MOST_TWINS))
        work = max(graph.n_edges, n_twins * size)
        schedule = Schedule.affordable(work, gamma, is_dense=is_dense(graph))
        super().__init__(graph, gamma, rng, schedule=schedule, steps=steps, start=start)
        self._fitted = model
        twins = np.concatenate(self._twins(size, n_twins, rng), axis=1)
        (truth, mean, variance), leads = twins[:3], twins[3:]
        # The penalty keeps the correction at 0 where the twins have nothing to order.
        self._blend = Ridge(leads).fit(truth - mean, 1.0)
        mean = self._blended(mean, leads)
        unexplained = max(float(np.mean((truth - mean) ** 2 - variance)), 0.0)
        self._floor, self._widening = unexplained / float(np.mean(mean * (1 - mean))), 1.0
        some = slice(None, None, 1 + len(truth) // _MOST_CALIBRATED)
        mean, variance = mean[some], self._widened(mean, variance)[some]
        self._widening = widening_to_cover(
            truth[some],
            lambda by: (mean, np.minimum(by * variance, mean * (1 - mean) / 2)),
            0.01,
            100,
        )

        mean, variance = self.edges.as_shares()
        # The onion knows nothing of a start, or of a root, which says little where pieces merge.
        if start is None and (model.directed or not len(graph.roots)):
            mean = self._blended(mean, _leads(self))
        self.edges = Marginals.from_shares(mean, self._widened(mean, variance), graph.n_edges)
        self.diagnostics["calibration_edges"] = n_twins * size
        self.diagnostics["calibration_widening"] = self._widening**0.5

    def _twins(self, size: int, count: int, rng: np.random.Generator) -> list[Floats]:
        return parallel.run_each(
            partial(_date_twin, self._fitted, size, self.schedule),
            rng.spawn(count),
            description="Calibrating on simulations",
        )

    def root_probability(self, rng: np.random.Generator) -> Floats:
        if self._gamma > _FROZEN or len(self.graph.roots):
            return super().root_probability(rng)
        # No chain can move the root here. The twins show how far down the estimated order the
        # first edge tends to lie, which is taken to be log-normal.
        from scipy.special import stdtr

        twins = self._twins(min(self.graph.n_edges, _ROOT_TWIN_EDGES), _MOST_TWINS, rng)
        estimates = [self._blended(twin[1], twin[3:]) for twin in twins]
        place = np.log([np.sum(mean < mean[0]) + 0.5 for mean in estimates])
        limits = np.log(np.arange(1, self.graph.n_edges + 1)) - place.mean()
        weight = np.diff(stdtr(len(twins) / 2, limits / max(place.std(ddof=1), 0.5)), prepend=0)
        return oldest_node_chances(self.graph, self.graph.pooled(weight[ranks_of(self.edges.mean)]))

    def _blended(self, mean: Floats, leads: Floats) -> Floats:
        return np.clip(mean + self._blend @ leads, mean / 2, (1 + mean) / 2)

    def _widened(self, mean: Floats, variance: Floats) -> Floats:
        widest = mean * (1 - mean)
        return np.minimum(self._widening * (variance + self._floor * widest), widest / 2)

    @property
    def expected_correlation(self) -> float:
        return self.edges.self_correlation

    def _inner_nodes(self) -> Marginals:
        mean, variance = super()._inner_nodes().as_shares()
        return Marginals.from_shares(mean, self._widened(mean, variance), self.graph.n_edges)


def _engine_terms(model: Attachment | DirectedAttachment, n_edges: int) -> tuple[float, Steps]:
    if isinstance(model, Attachment):
        return model.gamma, UNDIRECTED
    return 1.0, Steps.of(model, n_edges)


def _leads(found: BirthPosterior) -> Floats:
    """The directions of correction: the onion, the ends' degrees, and the edges beside each one.

    None of them moves the average rank.
    """
    graph, mean, onion = found.graph, found.edges.as_shares().mean, found.onion_shares()
    ends = graph.degree[graph.edges].T
    low, high = 1 / np.minimum(*ends), 1 / np.maximum(*ends)
    leads = [mean, onion - mean, low, high, low**2, high**2, low * high, (low * high) ** 2]
    leads += [low * mean, high * mean]
    for guess in (mean, onion):
        one, other = (np.bincount(graph.edges.ravel(), guess.repeat(2))[graph.edges].T) / ends
        leads += [(one + other) / 2 - guess, np.abs(one - other)]
    table = np.array(leads, np.float32)
    return table - table.mean(axis=1, keepdims=True, dtype=float).astype(np.float32)


def _date_twin(
    model: Attachment | DirectedAttachment, size: int, schedule: Schedule, rng: np.random.Generator
) -> Floats:
    """Rows of true time and of the chain's mean and variance, from 0 to 1, and then the leads."""
    gamma, steps = _engine_terms(model, size)
    twin = Graph.of(model.grow(size, rng))
    found = BirthPosterior(twin, gamma, rng, schedule=schedule, steps=steps)
    truth, leads = (np.arange(size) + 0.5) / size, _leads(found)
    return np.array([truth, *found.edges.as_shares(), *leads])
