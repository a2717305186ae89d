"""The posterior of a large graph, from birth chains: one time per inner node, edges integrated."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from graphage import parallel, progress
from graphage.arrays import Flags, Floats, Ints
from graphage.posterior import oldest
from graphage.posterior.base import Marginals, Posterior, first_ranks, ranks_in
from graphage.posterior.births.chain import BirthChains
from graphage.posterior.births.model import BirthModel
from graphage.posterior.births.starts import starter
from graphage.posterior.lanes import WIDTH
from graphage.posterior.noise import FEWEST_EFFECTIVE_DRAWS, Noise
from graphage.posterior.starts import date_levels, nearest_history
from graphage.posterior.steps import UNDIRECTED, Steps
from graphage.posterior.warp import Warp
from graphage.structure.baselines import ranks_by_layer
from graphage.structure.graph import Graph
from graphage.structure.lineage import Lineage

_N_GROUPS = 2
_NEGLIGIBLE_LOSS = 0.009
_CHEAP_WORK = 2_000_000  # sweeps times edges that take about a tenth of a second
_ROUND_WORK = 20_000_000  # between returns to Python, which lets Ctrl-C through


class Schedule(NamedTuple):
    """Sweeps to discard, sweeps between measurements, and the fewest and most measurements."""

    burn_in: int
    spacing: int
    fewest: int
    most: int

    @classmethod
    def affordable(cls, n_edges: int, gamma: float, *, is_dense: bool = False) -> "Schedule":
        """What a large graph needs, or more where that costs next to nothing."""
        # Thin graphs have long chains of nodes, which move slowly. Dense ones start further off.
        slowness = 1 + 1.5 * is_dense + 4 * min(max(-gamma, 0), 4)
        spacing, cheap = round(1.2 * slowness + 0.8), min(_CHEAP_WORK // n_edges, 400)
        fewest = max(cheap // 2 // spacing, 2)
        return cls(max(round(4 * slowness), cheap // 2), spacing, fewest, max(fewest, 12))

    @property
    def n_sweeps(self) -> int:
        """The sweeps per chain, at most."""
        return self.burn_in + self.spacing * self.most


class BirthPosterior(Posterior):
    """The large-network limit of the posterior. ``schedule`` ends up as the run that was made.

    With directed ``steps``, whose kernels are linear, gamma is 1. The edges that ``start`` flags
    come first.
    """

    def __init__(
        self,
        graph: Graph,
        gamma: float,
        rng: np.random.Generator,
        *,
        schedule: Schedule | None = None,
        steps: Steps = UNDIRECTED,
        start: Flags | None = None,
    ) -> None:
        self.graph, self._gamma, self._steps = steps.marked(graph), gamma, steps
        self._model = BirthModel.of(graph, gamma, rng, steps, start)
        self._groups = parallel.on_threads(starter(graph, self._model, gamma), rng.spawn(_N_GROUPS))
        self.schedule = self._run(
            schedule or Schedule.affordable(graph.n_edges, gamma, is_dense=is_dense(graph))
        )
        moments = self._moments("link_sums", self._model.link_of)
        if start is not None:
            moments[:, start] = [[start.mean() / 2], [start.mean() ** 2 / 3]]
        self._warp, self.edges = Warp.evening(*moments)
        self.edges = self._in_line(self.edges)
        effective_draws = self._noise.effective_draws(self.edges.variance / graph.n_edges**2)
        self.diagnostics = {
            "converged": effective_draws >= FEWEST_EFFECTIVE_DRAWS,
            "noise_loss": self._noise.loss,
            "effective_draws": effective_draws,
            "chains": _N_GROUPS * WIDTH,
            "sweeps": self.schedule.n_sweeps * _N_GROUPS * WIDTH,
            "acceptance": float(np.mean([group.acceptance for group in self._groups])),
        }

    def _run(self, plan: Schedule) -> Schedule:
        """Burn in, then measure until the noise is negligible."""
        per_round = max(_ROUND_WORK // self.graph.n_edges, 1)
        # A spread of 100,000 edges measures the noise as well as all of them do.
        some = self._model.link_of[:: max(self.graph.n_edges // 100_000, 1)]
        with progress.job("Sampling birth times") as update:
            for done in range(0, plan.burn_in, per_round):
                update(done / plan.n_sweeps)
                n_sweeps = min(per_round, plan.burn_in - done)
                self._groups = parallel.on_threads(partial(_burn, n_sweeps), self._groups)
            taken = 0
            while True:
                update(plan._replace(most=taken).n_sweeps / plan.n_sweeps)
                count = max(min(plan.fewest - taken, per_round // plan.spacing), 1)
                self._groups = parallel.on_threads(
                    partial(_sample, count, plan.spacing), self._groups
                )
                taken += count
                one, other = (group.link_sums[some, 0] / group.n_measured for group in self._groups)
                self._noise = Noise.between(one, other)
                is_quiet = self._noise.loss <= _NEGLIGIBLE_LOSS
                if taken >= plan.most or (is_quiet and taken >= plan.fewest):
                    return plan._replace(fewest=taken, most=taken)

    def onion_shares(self) -> Floats:
        """The onion's guess at each edge's time, from 0 to 1."""
        return (ranks_by_layer(self.graph, self._model.layer) + 0.5) / self.graph.n_edges

    def _in_line(self, ranks: Marginals) -> Marginals:
        """Keep a rooted tree's parents before their children, which corrections can upset."""
        lineage = Lineage.of_rooted(self.graph)
        if lineage is None or self._model.start is not None:
            return ranks
        depth = lineage.sum_from_top(np.ones(ranks.n_edges)) - 1
        # Each generation takes a slot of its own, so the depth is set aside while ordering.
        room = np.clip(ranks.mean - depth, 0, ranks.n_edges - lineage.size - depth)
        return replace(
            ranks, mean=depth + lineage.in_order(room).clip(0, ranks.n_edges - 1 - depth)
        )

    def _moments(self, field: str, rows: Ints) -> Floats:
        """Two rows: the mean times, and the mean squares."""
        one, other = (getattr(group, field) for group in self._groups)
        sums, count = np.empty((2, len(rows))), _N_GROUPS * self._groups[0].n_measured

        def average(part: slice) -> None:
            sums[:, part] = (one.take(rows[part], 0) + other.take(rows[part], 0)).T
            sums[:, part] /= count

        parallel.over_slices(average, len(rows))
        if self._model.start is not None:
            offset, scale = self._model.clock
            sums[1] = scale**2 * sums[1] + offset * (2 * scale * sums[0] + offset)
            sums[0] = scale * sums[0] + offset
        return sums

    @property
    def expected_correlation(self) -> float:
        return self._noise.deflate(self.edges.self_correlation)

    def _inner_nodes(self) -> Marginals:
        return self._warp.ranks(*self._moments("node_sums", np.arange(len(self._model.nodes))))

    def nodes(self, rng: np.random.Generator) -> Marginals:
        offset, _, edge = self.graph.adjacency
        mean, variance = self.edges.mean[edge[offset[:-1]]], self.edges.variance[edge[offset[:-1]]]
        inner = self._inner_nodes()
        has_choice = self.graph.degree[self._model.nodes] > 1
        mean[self._model.nodes[has_choice]] = inner.mean[has_choice]
        variance[self._model.nodes[has_choice]] = inner.variance[has_choice]
        mean[self.graph.roots] = first_ranks(self.graph, self.edges.mean)[self.graph.roots]
        if self.graph.n_components == 1:
            mean[self.graph.roots] = variance[self.graph.roots] = 0
        return Marginals(mean, variance, self.graph.n_edges)

    def draws(self, count: int, rng: np.random.Generator) -> Iterator[Ints]:
        groups, may_merge = self._groups, self._steps.are_directed
        levels = date_levels(None, self.graph.n_edges, self._model.start)
        for index in range(count):
            lap, chain = divmod(index, _N_GROUPS * WIDTH)
            if lap and not chain:
                groups = [group.fork(rng).run(4 * self.schedule.spacing) for group in groups]
            group = groups[chain % _N_GROUPS]
            times = group.edge_times(chain // _N_GROUPS, self._model.link_of, rng)
            yield ranks_in(nearest_history(self.graph, times, levels, may_merge=may_merge))

    def root_probability(self, rng: np.random.Generator) -> Floats:
        beginnings = [
            self._beginning(group, chain, rng) for group in self._groups for chain in range(WIDTH)
        ]
        return oldest.root_probability(self.graph, beginnings, self._gamma, rng, steps=self._steps)

    def _beginning(self, group: BirthChains, chain: int, rng: np.random.Generator) -> Ints:
        """The first edges of one chain's history, without drawing the rest."""
        age = group.ages[:-1, chain].copy()
        count = min(oldest.BEGINNING, len(age))
        is_late = np.zeros(self.graph.n_nodes, np.bool_)
        is_late[self._model.nodes] = age < np.partition(age, -count)[-count]
        early = np.flatnonzero(~(is_late[self.graph.edges[:, 0]] | is_late[self.graph.edges[:, 1]]))
        times = group.edge_times(chain, self._model.link_of[early], rng)
        part = Graph.of(self.graph.edges[early], self.graph.roots)
        order = nearest_history(part, times, may_merge=self._steps.are_directed)
        return early[order[: oldest.BEGINNING]]


def is_dense(graph: Graph) -> bool:
    """Whether there are over two edges to a node."""
    return graph.n_edges > 2 * graph.n_nodes


def _burn(n_sweeps: int, group: BirthChains) -> BirthChains:
    return group.run(n_sweeps, tuning=True)


def _sample(count: int, spacing: int, group: BirthChains) -> BirthChains:
    for _ in range(count):
        group.run(spacing).measure()
    return group
