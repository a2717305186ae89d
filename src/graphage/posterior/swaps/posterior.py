"""The exact posterior of any graph under any kernel, from swap chains run until quiet."""

from collections.abc import Iterator
from dataclasses import replace
from operator import methodcaller

import numpy as np

from graphage import parallel, progress
from graphage.arrays import Flags, Floats, Ints
from graphage.posterior import oldest
from graphage.posterior.base import Marginals, Posterior, marked, ranks_in
from graphage.posterior.noise import FEWEST_EFFECTIVE_DRAWS, Noise
from graphage.posterior.starts import date_levels, date_marks
from graphage.posterior.steps import UNDIRECTED, Steps
from graphage.posterior.swaps.chain import SwapChain, independent_starts, rules_for
from graphage.posterior.swaps.parameters import StepSampler
from graphage.structure.graph import Graph

_NEGLIGIBLE_LOSS = 0.002
_BASE_WORK = 2_000_000
_ROUND_WORK = 600_000
_BURN_IN = 100
# Each half of the chains sees gamma this many standard errors to either side of its estimate.
_GAMMA_OFFSETS = (-1.0, 1.0, -1.0, 1.0)
_WIDEST_GAMMA_ERROR = 1.0


class SwapPosterior(Posterior):
    """Histories weighted by the model, in the order that ``dates``, times or ranges, impose.

    The chains stop when noise costs under 0.2% of the correlation, or after ``effort`` moves per
    edge. ``gamma_error`` is carried into the spread of the ranks. With directed ``steps``, whose
    kernels are linear, gamma is 1; if the chain ``redraws_steps``, they are only its first guess.
    The edges that ``start`` flags come first, in a fixed order.
    """

    def __init__(
        self,
        graph: Graph,
        gamma: float,
        rng: np.random.Generator,
        *,
        gamma_error: float = 0.0,
        dates: Floats | None = None,
        effort: int = 3000,
        steps: Steps = UNDIRECTED,
        redraws_steps: bool = False,
        start: Flags | None = None,
    ) -> None:
        self._gamma, self._steps = gamma, steps
        self._levels = date_levels(dates, graph.n_edges, start)
        marks = None if dates is None else date_marks(date_levels(dates, graph.n_edges))
        self.graph = steps.marked(graph if marks is None else replace(graph, marks=marks))
        self._pooled = (self.graph if start is None else marked(self.graph, start)).pooled
        starts = independent_starts(graph, gamma, len(_GAMMA_OFFSETS), rng, self._levels, steps)
        rules = rules_for(graph, starts[0], self._levels, may_merge=steps.are_directed)
        error = min(gamma_error, _WIDEST_GAMMA_ERROR)
        sampler = StepSampler(graph.edges, rules.n_given) if redraws_steps else None
        self._chains = [
            SwapChain(rules, order, gamma + offset * error, stream, steps=steps, sampler=sampler)
            for order, offset, stream in zip(starts, _GAMMA_OFFSETS, rng.spawn(4), strict=True)
        ]
        self._has_one_history = graph.n_edges - rules.n_given == 1
        work_cap = _BASE_WORK + effort * graph.n_edges
        self._run(work_cap)
        self.edges = self._marginals(self._pooled(self._sum("edges")))
        n_sweeps = sum(chain.n_sweeps for chain in self._chains)
        effective_draws = min(self._noise.effective_draws(self.edges.variance), n_sweeps)
        self._thinning = int(np.clip(n_sweeps / max(effective_draws, 1), 10, 50))
        self.diagnostics = {
            "converged": effective_draws >= FEWEST_EFFECTIVE_DRAWS,
            "noise_loss": self._noise.loss,
            "effective_draws": effective_draws,
            "chains": len(self._chains),
            "sweeps": n_sweeps,
            "acceptance": sum(c.n_accepted for c in self._chains) / (n_sweeps * graph.n_edges),
            "work": self._work,
            "work_cap": work_cap,
            "extra_starts": 0
            if steps.are_directed
            else max(rules.n_starts - graph.n_components, 0),
        }

    @property
    def _work(self) -> int:
        return sum(chain.work for chain in self._chains)

    def _run(self, work_cap: int) -> None:
        n_chains, n_sweeps, swept, burning = len(self._chains), 1, 0, True
        with progress.job("Sampling histories") as update:
            while True:
                self._chains = parallel.run_each(
                    methodcaller("run", n_sweeps),
                    self._chains,
                    quick=swept == 0 and self.graph.n_edges < 10_000,
                )
                swept += n_sweeps
                # At a hub a move costs more, so rounds are sized by the work done so far.
                n_sweeps = int(np.clip(_ROUND_WORK * swept / max(self._work, 1), 1, 25_000))
                update(self._work / work_cap)
                if burning:
                    burning = swept < _BURN_IN and self._work < work_cap / 4
                    n_sweeps = max(n_sweeps // 2, 1) if burning else n_sweeps
                    self._chains = [chain.forget() for chain in self._chains]
                    continue
                one, other = (
                    self._pooled(self._sum("edges", half)[:, 0])
                    for half in (slice(n_chains // 2), slice(n_chains // 2, None))
                )
                self._noise = Noise.between(one, other)
                quiet = self._noise.loss <= _NEGLIGIBLE_LOSS and self._is_long_enough(swept)
                if quiet or self._work >= work_cap or self._has_one_history:
                    return

    def _is_long_enough(self, swept: int) -> bool:
        # A few edges say little about the noise, so small graphs must also pass on length.
        return swept >= 2 * _BURN_IN and (self.graph.n_edges > 100 or self._work > _BASE_WORK / 2)

    def _sum(self, field: str, chains: slice = slice(None)) -> Floats:
        """The mean and mean square that these chains have tallied."""
        means = [getattr(chain.tally, field) / chain.n_sweeps for chain in self._chains[chains]]
        return sum(means[1:], means[0]) / len(means)

    def _marginals(self, moments: Floats) -> Marginals:
        mean, square = moments.T
        return Marginals(mean.copy(), np.maximum(square - mean**2, 0), self.graph.n_edges)

    @property
    def expected_correlation(self) -> float:
        return self._noise.deflate(self.edges.self_correlation)

    def nodes(self, rng: np.random.Generator) -> Marginals:
        moments = self._sum("nodes")
        # Leaves share their edges' pooled figures.
        offset, _, edge = self.graph.adjacency
        is_leaf = self.graph.degree == 1
        moments[is_leaf] = self._pooled(self._sum("edges"))[edge[offset[:-1][is_leaf]]]
        return self._marginals(moments)

    def affordable_draws(self) -> int:
        return int(np.clip(4e6 // (self.graph.n_edges * self._thinning), 64, 4000))

    def _orders(self, count: int, rng: np.random.Generator) -> Iterator[Ints]:
        chains = [
            replace(chain, order=chain.order.copy(), rng=stream)
            for chain, stream in zip(self._chains, rng.spawn(len(self._chains)), strict=True)
        ]
        for index in range(count):
            yield chains[index % len(chains)].run(self._thinning).order

    def draws(self, count: int, rng: np.random.Generator) -> Iterator[Ints]:
        return map(ranks_in, self._orders(count, rng))

    def root_probability(self, rng: np.random.Generator) -> Floats:
        orders = self._orders(oldest.N_BEGINNINGS, rng)
        beginnings = [order[: oldest.BEGINNING].copy() for order in orders]
        return oldest.root_probability(
            self.graph, beginnings, self._gamma, rng, self._levels, self._steps
        )
