"""The attachment model, as fitted to a graph that grew from a given network, and tested on it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from graphage.arrays import Flags, Ints
from graphage.dating.priors.attachment import FALLING, AttachmentModel
from graphage.fitting.attachment.degree_likelihood import gamma_from_degrees
from graphage.fitting.attachment.order_likelihood import GammaEstimate, OrderLikelihood, maximise
from graphage.fitting.attachment.simulated_gamma import Grower, gamma_from_twins
from graphage.fitting.attachment.snapshot_gamma import SnapshotGamma, has_frozen_births
from graphage.fitting.checks.attachment import check_model
from graphage.fitting.checks.goodness import GoodnessOfFit
from graphage.lazy import cached_property
from graphage.models.attachment import grow_to_plan
from graphage.posterior.starts import date_levels
from graphage.posterior.swaps.chain import SwapChain, independent_starts, rules_for
from graphage.structure.graph import Graph

_LARGEST_FOR_SWAPS = 3000  # edges
_SHARE_KNOWN = 0.5  # of a history's information, which is about the least that a snapshot holds


@dataclass(frozen=True, eq=False, repr=False)
class AttachmentAfterStart(AttachmentModel):
    """The edges that ``start`` flags did not grow, so they say nothing of gamma or b."""

    start: Flags

    has_one_history = weighs_trees_equally = False

    @cached_property
    def _seed(self) -> Graph:
        return Graph.of(self.graph.edges[self.start])

    @cached_property
    def _n_steps(self) -> Ints:
        """How many later edges had no old end, one, and two."""
        graph = self.graph
        n_starts = graph.n_components - len(np.unique(graph.component[self._seed.node_ids]))
        n_tendrils = max(graph.n_nodes - self._seed.n_nodes - 2 * n_starts, 0)
        n_closures = graph.n_edges - self._seed.n_edges - n_starts - n_tendrils
        return np.array([n_starts, n_tendrils, n_closures])

    @property
    def b(self) -> float:
        return float(self._n_steps[1] / max(self._n_steps[1:].sum(), 1))

    @cached_property
    def kernel(self) -> SnapshotGamma:
        """By simulations from the start where sampled histories would mislead, or else by EM."""
        if self.given_gamma is not None:
            return SnapshotGamma(float(self.given_gamma), 0.0, "given")
        graph, guess = self.graph, gamma_from_degrees(self.graph.degree).gamma
        is_large_and_falling = graph.n_edges > _LARGEST_FOR_SWAPS and guess < FALLING
        if is_large_and_falling or has_frozen_births(graph, guess):
            # The start's own degrees follow no rule, so they can put the guess far off.
            rough = GammaEstimate(guess, self.start.mean() ** -2)
            if found := gamma_from_twins(graph, rough, self._grow, self.gamma_rng, thorough=True):
                return SnapshotGamma.of(found, "matched to simulations")
        return SnapshotGamma.of(self._stochastic_em(float(np.clip(guess, -2, 1))), "stochastic EM")

    @property
    def _grow(self) -> Grower:
        return partial(_grow, self._seed.edges, np.repeat(np.arange(3), self._n_steps))

    def _stochastic_em(self, gamma: float) -> GammaEstimate:
        """EM on the later edges. A large graph's histories come from the birth chain."""
        graph, rng = self.graph, self.gamma_rng
        levels = date_levels(None, graph.n_edges, self.start)
        is_small, chain = graph.n_edges <= _LARGEST_FOR_SWAPS, None
        histories: list[OrderLikelihood] = []
        for _ in range(40 if is_small else 6):
            if chain is None or not is_small:
                (order,) = independent_starts(graph, gamma, 1, rng, levels)
                chain = SwapChain(rules_for(graph, order, levels), order, gamma, rng)
            chain.gamma = gamma
            whole = OrderLikelihood.of(graph.edges[chain.run(3 * is_small).order], graph.n_nodes)
            histories += whole.stretches([(self._seed.n_edges, graph.n_edges)])
            gamma = maximise(histories[-1 - 3 * is_small :], gamma).gamma
        found = maximise(histories[len(histories) // 2 :], gamma)
        return GammaEstimate(found.gamma, _SHARE_KNOWN * found.information)

    @cached_property
    def check(self) -> GoodnessOfFit | None:
        if not self.is_checked:
            return None
        return check_model(
            self.graph,
            self.kernel.gamma,
            self.check_rng,
            gamma_known=self.given_gamma is not None,
            times=self.times,
            start=self.start,
            grow=self._grow,
        )


def _grow(seed: Ints, plan: Ints, gamma: float, _: int, rng: np.random.Generator) -> Ints:
    return grow_to_plan(gamma, rng.permutation(plan), rng, seed.astype(np.int64))
