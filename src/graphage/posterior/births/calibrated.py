"""The birth chain, corrected by its own errors on simulations of the fitted model.

Under a falling kernel, or in a dense graph, the chain orders edges well but misjudges its spread.
So it does where a directed model has many pairs of new nodes. Simulated twins have known ranks, so
they show how far to trust it.
"""

import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from graphage import parallel
from graphage.arrays import Flags, Floats, Ints
from graphage.models.attachment import Attachment, grow_to_plan
from graphage.models.directed import DirectedAttachment
from graphage.posterior.base import Marginals, first_ranks, oldest_node_chances, ranks_of
from graphage.posterior.births.correction import Cases, Correction, Guesses
from graphage.posterior.births.posterior import BirthPosterior, Schedule, is_dense
from graphage.posterior.steps import UNDIRECTED, Steps
from graphage.posterior.warp import Warp
from graphage.structure.graph import Graph

_Grower = Callable[[int, np.random.Generator, Ints | None], Ints]

_TWIN_EDGES = 40_000
_LARGEST_TWIN = 200_000
_MOST_TWINS = 20
_TWIN_NODES, _MOST_TWIN_EDGES = 400, 800_000
_FEW_BIRTHS = 100
_FROZEN = -3.5  # gamma
_ROOT_TWIN_EDGES = 3000


class _Twin(NamedTuple):
    edges: Cases
    nodes: Cases


class CalibratedPosterior(BirthPosterior):
    """Mean ranks blended with the onion's, and intervals as wide as the misses on the twins."""

    def __init__(
        self,
        graph: Graph,
        model: Attachment | DirectedAttachment,
        rng: np.random.Generator,
        start: Flags | None = None,
    ) -> None:
        gamma, steps = _engine_terms(model, graph.n_edges)
        # The errors do not depend on size, unless there are few nodes or a start to grow from.
        has_few_nodes = graph.n_nodes < 0.2 * graph.n_edges
        largest = _LARGEST_TWIN if has_few_nodes else _TWIN_EDGES
        size = min(graph.n_edges, largest) if start is None else graph.n_edges
        # A node's edges err together, so the regressions need enough nodes as well as edges.
        for_nodes = min(_TWIN_NODES * graph.n_edges // graph.n_nodes, _MOST_TWIN_EDGES)
        n_twins = int(np.clip(max(_TWIN_EDGES, for_nodes) // size, 2, _MOST_TWINS))
        # Repeats share one link in the chain, so few nodes are cheap however many edges they have.
        by_links = max(n_twins * graph.n_nodes**2, _TWIN_EDGES // 2)
        work = min(max(graph.n_edges, n_twins * size), by_links)
        schedule = Schedule.affordable(work, gamma, is_dense=is_dense(graph))
        super().__init__(graph, gamma, rng, schedule=schedule, steps=steps, start=start)
        self._fitted, self._uncorrected = model, self.edges
        self._grow: _Grower = model.grow
        if has_few_nodes and isinstance(model, Attachment):
            self._grow = partial(_grow_with_fixed_nodes, model)
        self._seed = None if start is None else Graph.of(graph.edges[start]).edges.astype(np.int64)
        # Where pieces merge, a root says little. Twins have only one root.
        self._has_root = len(graph.roots) > 0 and not model.directed
        is_like_twins = not (self._has_root and graph.n_components > 1)
        # A rooted tree's parents must stay before their children.
        is_rooted_tree = graph.is_tree and (self._has_root or start is not None)
        self._correction_from = partial(
            Correction,
            given=0.0 if start is None else float(start.mean()),
            moves_means=is_like_twins and not is_rooted_tree,
        )
        twins = self._twins(size, n_twins, rng)
        self._twin_nodes = [twin.nodes for twin in twins]
        self._correction = self._correction_from([twin.edges for twin in twins])
        mean, variance = self._correction(_edge_guesses(self))
        if has_few_nodes and graph.n_nodes <= _FEW_BIRTHS and start is None:
            # Errors that do not average out can spread the means more widely than ranks can lie.
            _, self.edges = Warp.evening(mean, variance + mean**2)
        else:
            self.edges = Marginals.from_shares(mean, variance, graph.n_edges)
        self.diagnostics["calibration_edges"] = n_twins * size
        widening = self.edges.variance.mean() / self._uncorrected.as_shares().variance.mean()
        self.diagnostics["calibration_widening"] = float(widening**0.5 / graph.n_edges)

    def _twins(self, size: int, count: int, rng: np.random.Generator) -> list[_Twin]:
        # On one stream, twins of like graphs share their luck, and all those graphs its error.
        degrees = zlib.crc32(np.bincount(self.graph.degree).astype("<i8").tobytes())
        rng = np.random.default_rng([int(rng.integers(2**63)), degrees])
        return parallel.run_each(
            partial(
                _date_twin,
                self._fitted,
                self._grow,
                size,
                self.schedule,
                self._has_root,
                self._seed,
            ),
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
        estimates = [self._correction(twin.edges.guesses).mean for twin in twins]
        place = np.log([np.sum(mean < mean[0]) + 0.5 for mean in estimates])
        limits = np.log(np.arange(1, self.graph.n_edges + 1)) - place.mean()
        weight = np.diff(stdtr(len(twins) / 2, limits / max(place.std(ddof=1), 0.5)), prepend=0)
        return oldest_node_chances(self.graph, self.graph.pooled(weight[ranks_of(self.edges.mean)]))

    @property
    def expected_correlation(self) -> float:
        return self.edges.self_correlation

    def _inner_nodes(self) -> Marginals:
        guesses = _node_guesses(self, self._uncorrected, super()._inner_nodes())
        corrected = self._correction_from(self._twin_nodes)(guesses)
        return Marginals.from_shares(*corrected, self.graph.n_edges)


def _engine_terms(model: Attachment | DirectedAttachment, n_edges: int) -> tuple[float, Steps]:
    if isinstance(model, Attachment):
        return model.gamma, UNDIRECTED
    return 1.0, Steps.of(model, n_edges)


def _edge_guesses(found: BirthPosterior) -> Guesses:
    """The directions of correction: the onion, the ends' degrees, and the edges beside each one.

    None of them moves the average rank.
    """
    graph, (mean, variance), onion = found.graph, found.edges.as_shares(), found.onion_shares()
    ends = graph.degree[graph.edges].T
    low, high = 1 / np.minimum(*ends), 1 / np.maximum(*ends)
    leads = [mean, onion - mean, low, high, low**2, high**2, low * high, (low * high) ** 2]
    leads += [low * mean, high * mean]
    for own in (mean, onion, low + high):
        one, other = (np.bincount(graph.edges.ravel(), own.repeat(2))[graph.edges].T) / ends
        leads += [(one + other) / 2 - own, np.abs(one - other)]
    table = np.array(leads, np.float32)
    grown = table if found._model.start is None else table[:, ~found._model.start]
    table -= grown.mean(axis=1, keepdims=True, dtype=float).astype(np.float32)
    return Guesses(mean, variance, onion, table)


def _node_guesses(found: BirthPosterior, edges: Marginals, nodes: Marginals) -> Guesses:
    """The same for the inner nodes, from their degrees and their first and average edges."""
    graph, inner, (mean, variance) = found.graph, found._model.nodes, nodes.as_shares()
    onion, thinness = found.onion_shares(), 1 / graph.degree[inner]
    leads = [np.ones(len(inner)), mean, thinness, thinness**2, thinness * mean]
    for guess in (edges.as_shares().mean, onion):
        first = first_ranks(graph, guess)[inner]
        leads += [first, np.bincount(graph.edges.ravel(), guess.repeat(2))[inner] * thinness]
    return Guesses(mean, variance, first, np.array(leads, np.float32))


def _grow_with_fixed_nodes(
    model: Attachment, size: int, rng: np.random.Generator, seed: Ints | None
) -> Ints:
    """A few births left to chance would give twins that are unlike the graph."""
    n_steps = size - (1 if seed is None else len(seed))
    is_closure = rng.permutation(n_steps) >= round(model.b * n_steps)
    return grow_to_plan(model.gamma, 1 + is_closure, rng, seed)


def _date_twin(
    model: Attachment | DirectedAttachment,
    grow: _Grower,
    size: int,
    schedule: Schedule,
    has_root: bool,
    seed: Ints | None,
    rng: np.random.Generator,
) -> _Twin:
    gamma, steps = _engine_terms(model, size)
    twin = Graph.of(grow(size, rng, seed), np.arange(int(has_root)))
    n_given = 0 if seed is None else len(seed)
    start = np.arange(size) < n_given
    found = BirthPosterior(
        twin, gamma, rng, schedule=schedule, steps=steps, start=start if n_given else None
    )
    truth = (np.arange(size) + 0.5) / size
    nodes = _node_guesses(found, found.edges, found._inner_nodes())
    births = first_ranks(twin, truth)[found._model.nodes]
    return _Twin(
        Cases(truth, _edge_guesses(found)).only(~start),
        Cases(births, nodes).only(births > n_given / size),
    )
