"""The posterior of a large graph, from birth chains: one time per inner node, edges integrated."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from graphage import parallel, progress
from graphage.arrays import Floats, Ints
from graphage.posterior import oldest
from graphage.posterior.base import Marginals, Posterior, centre, first_ranks, ranks_in
from graphage.posterior.birth_chain import BirthChains
from graphage.posterior.birth_model import BirthModel
from graphage.posterior.lanes import WIDTH
from graphage.posterior.noise import Noise
from graphage.posterior.starts import layered_times, nearest_history
from graphage.structure.graph import Graph

_N_GROUPS = 2
_BURN_IN = 10
_SPACING = 3  # sweeps between measurements
_MOST_MEASUREMENTS = 16
_NEGLIGIBLE_LOSS = 0.008
_CHEAP_WORK = 5_000_000  # visits to a link that take about a tenth of a second
_ROUND_WORK = 10_000_000  # between returns to Python, which lets Ctrl-C through
_EVEN_SPREAD = 12**-0.5


class BirthPosterior(Posterior):
    """The large-network limit of the posterior, for gamma up to 1. Larger values run as 1."""

    method = "collapsed"

    def __init__(self, graph: Graph, gamma: float, rng: np.random.Generator) -> None:
        self.graph, self._gamma = graph, gamma
        self._model = BirthModel.of(graph, gamma)
        self._groups = parallel.run_each(partial(_start, graph, self._model), rng.spawn(_N_GROUPS))
        n_sweeps = self._run()
        mean, square = self._moments("link_sums").T
        self._centring = centre(mean[self._model.link_of])
        by_link = self._marginals(mean, square)
        link_of = self._model.link_of
        self.edges = Marginals(by_link.mean[link_of], by_link.variance[link_of], graph.n_edges)
        self.diagnostics = {
            "converged": True,
            "noise_loss": self._noise.loss,
            "effective_draws": self._noise.effective_draws((square - mean**2)[link_of]),
            "chains": _N_GROUPS * WIDTH,
            "sweeps": n_sweeps * _N_GROUPS * WIDTH,
            "acceptance": float(np.mean([group.acceptance for group in self._groups])),
        }

    def _run(self) -> int:
        """Burn in, then measure until the noise is negligible. Returns the sweeps per chain."""
        n_links = len(self._model.links.other)
        # Thin graphs have long chains of nodes, which move slowly.
        slowness = 1 + 1.5 * min(max(-self._gamma, 0), 4)
        cheap_sweeps = min(_CHEAP_WORK // n_links, 3000)
        burn_in = max(round(_BURN_IN * slowness), cheap_sweeps // 3)
        spacing = round(_SPACING * slowness)
        batch = max(cheap_sweeps * 2 // 3 // spacing, 1)
        done, cap = 0, burn_in + spacing * max(_MOST_MEASUREMENTS, batch)
        with progress.job("Sampling birth times") as update:
            while done < burn_in:
                n_sweeps = min(max(_ROUND_WORK // n_links, 1), burn_in - done)
                self._groups = parallel.run_each(partial(_burn, n_sweeps), self._groups)
                done += n_sweeps
                update(done / cap)
            while True:
                self._groups = parallel.run_each(partial(_sample, batch, spacing), self._groups)
                done += batch * spacing
                update(done / cap)
                # A spread of 100,000 edges measures the noise as well as all of them do.
                some = self._model.link_of[:: max(self.graph.n_edges // 100_000, 1)]
                one, other = (g.link_sums[some, 0] / g.n_measured for g in self._groups)
                self._noise = Noise.between(one, other)
                if self._noise.loss <= _NEGLIGIBLE_LOSS or done >= cap:
                    return done

    def _moments(self, field: str) -> Floats:
        one, other = (getattr(group, field) for group in self._groups)
        return (one + other).astype(float) / (_N_GROUPS * self._groups[0].n_measured)

    def _marginals(self, mean: Floats, square: Floats) -> Marginals:
        slope, offset = self._centring
        variance = slope**2 * (square - mean**2)
        return Marginals.from_shares(offset + slope * mean, variance, self.graph.n_edges)

    @property
    def expected_correlation(self) -> float:
        return self._noise.correlation(_EVEN_SPREAD / self._centring[0])

    def nodes(self, rng: np.random.Generator) -> Marginals:
        offset, _, edge = self.graph.adjacency
        mean, variance = self.edges.mean[edge[offset[:-1]]], self.edges.variance[edge[offset[:-1]]]
        inner = self._marginals(*self._moments("node_sums").T)
        has_choice = self.graph.degree[self._model.nodes] > 1
        mean[self._model.nodes[has_choice]] = inner.mean[has_choice]
        variance[self._model.nodes[has_choice]] = inner.variance[has_choice]
        mean[self.graph.roots] = first_ranks(self.graph, self.edges.mean)[self.graph.roots]
        return Marginals(mean, variance, self.graph.n_edges)

    def draws(self, count: int, rng: np.random.Generator) -> Iterator[Ints]:
        groups = self._groups
        for index in range(count):
            lap, chain = divmod(index, _N_GROUPS * WIDTH)
            if lap and not chain:
                groups = [group.fork(rng).run(4 * _SPACING) for group in groups]
            group = groups[chain % _N_GROUPS]
            times = group.edge_times(chain // _N_GROUPS, self._model.link_of, rng)
            yield ranks_in(nearest_history(self.graph, times))

    def root_probability(self, rng: np.random.Generator) -> Floats:
        beginnings = [
            self._beginning(group, chain, rng) for group in self._groups for chain in range(WIDTH)
        ]
        return oldest.root_probability(self.graph, beginnings, self._gamma, rng)

    def _beginning(self, group: BirthChains, chain: int, rng: np.random.Generator) -> Ints:
        """The first edges of one chain's history, without drawing the rest."""
        age = group.ages[:-1, chain].copy()
        count = min(oldest.BEGINNING, len(age))
        is_late = np.zeros(self.graph.n_nodes, np.bool_)
        is_late[self._model.nodes] = age < np.partition(age, -count)[-count]
        early = np.flatnonzero(~(is_late[self.graph.edges[:, 0]] | is_late[self.graph.edges[:, 1]]))
        times = group.edge_times(chain, self._model.link_of[early], rng)
        order = nearest_history(Graph.of(self.graph.edges[early], self.graph.roots), times)
        return early[order[: oldest.BEGINNING]]


def _start(graph: Graph, model: BirthModel, rng: np.random.Generator) -> BirthChains:
    """Start from a history that follows the onion layers."""
    rank = ranks_in(nearest_history(graph, layered_times(graph, model.layer, rng)))
    # A first edge has two new ends, of which a known root, or else either, has to be the older.
    first = first_ranks(graph, rank)
    one, other = graph.edges[first[graph.edges[:, 0]] == first[graph.edges[:, 1]]].T
    keeps_order = graph.is_root[one] | ~graph.is_root[other] & (rng.random(len(one)) < 0.5)
    first[np.where(keeps_order, one, other)] -= 0.5
    birth = (first[model.nodes] + 1) / (graph.n_edges + 1)
    return BirthChains(model.links, -np.log(birth), rng)


def _burn(n_sweeps: int, group: BirthChains) -> BirthChains:
    return group.run(n_sweeps, tuning=True)


def _sample(count: int, spacing: int, group: BirthChains) -> BirthChains:
    for _ in range(count):
        group.run(spacing).measure()
    return group
