"""The exact posterior of a tree under an affine kernel, in linear time.

When the kernel is 1 + c(k - 1), which includes gamma = 0 and 1, all histories of a tree are
equally likely. Give the oldest node an *age* of 1, and each child its parent's age times
U ** (1 / subtree size): ordering edges by falling age then draws a history uniformly. The first
two moments of each edge's age, averaged over the root, pass along the tree in two sweeps.

In a forest this stays exact within each tree. The trees are interleaved by the limit for large
networks, in which a root's own age is U ** (1 / tree size).
"""

from collections.abc import Iterator

import numba
import numpy as np

from graphage import parallel
from graphage.arrays import Flags, Floats, Ints
from graphage.memory import AHEAD, prefetch
from graphage.posterior.base import Marginals, Posterior, ranks_of
from graphage.posterior.warp import Warp
from graphage.structure.forest import Forest
from graphage.structure.graph import Graph


class TreePosterior(Posterior):
    """Every history of a tree, equally weighted."""

    def __init__(self, graph: Graph, forest: Forest) -> None:
        self.graph, self._forest = graph, forest
        self._tops = np.flatnonzero(forest.parent < 0)
        self._tree_size = forest.size[self._tops]
        self._tree, self._root_chance = np.empty_like(forest.size), np.zeros(graph.n_nodes)
        trees = forest.parent, forest.size, self._tree, self._tree_size, self._root_chance
        is_known = graph.is_root[forest.node[self._tops]]
        _root_chances(*trees, is_known, np.zeros((len(self._tops), 2)))
        self._inflow, edge_ages = np.zeros((graph.n_nodes, 2)), np.empty((graph.n_edges, 2))
        _age_moments(*trees, forest.edge, self._inflow, edge_ages)
        self._warp: Warp | None = None
        if len(self._tops) > 1:
            self._warp, self.edges = Warp.evening(*_as_times(edge_ages))
        else:
            self.edges = self._marginals(edge_ages)
        self.diagnostics = {"converged": True, "noise_loss": 0.0}

    def _marginals(self, ages: Floats) -> Marginals:
        if self._warp is not None:
            return self._warp.ranks(*_as_times(ages))
        n_edges = self.graph.n_edges
        ranks = Marginals(np.empty(len(ages)), np.empty(len(ages)), n_edges)

        def convert(part: slice) -> None:
            mean, square = ages[part].T
            from_end = (n_edges + 1) * mean
            variance = (n_edges + 1) * (n_edges + 2) * square - from_end * (1 + from_end)
            # Rounding can leave either just outside its range.
            ranks.mean[part] = np.clip(n_edges - from_end, 0, n_edges - 1)
            ranks.variance[part] = np.maximum(variance, 0)

        parallel.over_slices(convert, len(ages))
        return ranks

    def _by_node(self, by_position: Floats) -> Floats:
        values = np.empty_like(by_position)
        values[self._forest.node] = by_position
        return values

    def nodes(self, rng: np.random.Generator) -> Marginals:
        whole, power = self._tree_size[:, None], np.array([1, 2])
        root_age = whole / (whole + power) if len(self._tops) > 1 else 1.0
        # A root is as old as its tree's first edge, which is younger than the root's own age.
        excess = (root_age * power / (whole + power - 1))[self._tree] * self._root_chance[:, None]
        return self._marginals(self._by_node(self._inflow - excess))

    def root_probability(self, rng: np.random.Generator) -> Floats:
        n_trees = len(self._tops)
        count = int(np.clip(5e6 // n_trees, 1, 20_000)) if n_trees > 1 else 1
        first_edge_age = rng.beta(self._tree_size - 1, 2, (count, n_trees))
        wins = np.bincount(first_edge_age.argmax(axis=1), minlength=n_trees) / count
        return self._by_node(self._root_chance * wins[self._tree])

    def draws(self, count: int, rng: np.random.Generator) -> Iterator[Ints]:
        _, parent, edge, size = self._forest
        for _ in range(count):
            yield ranks_of(
                _draw_times(parent, edge, size, self._tree, self._tree_size, self._root_chance, rng)
            )


def _as_times(ages: Floats) -> tuple[Floats, Floats]:
    """The mean and mean square of one minus the age."""
    return 1 - ages[:, 0], 1 - 2 * ages[:, 0] + ages[:, 1]


@numba.njit(cache=True, nogil=True)
def _root_chances(
    parent: Ints,
    size: Ints,
    tree: Ints,
    tree_size: Ints,
    chance: Floats,
    top_is_root: Flags,
    by_tree: Floats,
) -> None:
    """Number each position's ``tree``, and give its ``chance`` of being that tree's oldest node."""
    n_trees, peak, total = len(tree_size), by_tree[:, 0], by_tree[:, 1]
    for position in range(len(parent) - 1, -1, -1):
        prefetch(tree, parent[max(position - AHEAD, 0)])
        prefetch(chance, parent[max(position - AHEAD, 0)])
        above = parent[position]
        if above < 0:
            n_trees -= 1
            tree[position] = n_trees
            continue
        own = tree[position] = tree[above]
        odds = 0.0 if top_is_root[own] else size[position] / (tree_size[own] - size[position])
        chance[position] = chance[above] + np.log(odds)
        peak[own] = max(peak[own], chance[position])
    for position in range(len(parent)):
        chance[position] = np.exp(chance[position] - peak[tree[position]])
        total[tree[position]] += chance[position]
    for position in range(len(parent)):
        chance[position] /= total[tree[position]]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _age_moments(
    parent: Ints,
    size: Ints,
    tree: Ints,
    tree_size: Ints,
    root_chance: Floats,
    edge: Ints,
    inflow: Floats,
    edge_ages: Floats,
) -> None:
    """Find the mean age and mean squared age of each position, as ``inflow``, and of each edge."""
    for position in range(len(parent)):
        prefetch(inflow, parent[min(position + 2 * AHEAD, len(parent) - 1)])
        whole = tree_size[tree[position]]
        beyond = whole - size[position]
        for moment in range(2):
            root_age = whole / (whole + moment + 1) if len(tree_size) > 1 else 1.0
            inflow[position, moment] += root_chance[position] * root_age
            if parent[position] >= 0:
                upward = inflow[position, moment] * beyond / (beyond + moment + 1)
                inflow[parent[position], moment] += upward
    for position in range(len(parent) - 1, -1, -1):
        prefetch(inflow, parent[max(position - 2 * AHEAD, 0)])
        prefetch(edge_ages, edge[max(position - 2 * AHEAD, 0)])
        if parent[position] < 0:
            continue
        within = size[position]
        beyond = tree_size[tree[position]] - within
        for moment in range(2):
            upward = inflow[position, moment] * beyond / (beyond + moment + 1)
            from_above = inflow[parent[position], moment] - upward
            downward = from_above * within / (within + moment + 1)
            inflow[position, moment] += downward
            edge_ages[edge[position], moment] = upward + downward


@numba.njit(cache=True, nogil=True)
def _draw_times(
    parent: Ints,
    edge: Ints,
    size: Ints,
    tree: Ints,
    tree_size: Ints,
    root_chance: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Draw each edge's time, as minus the logarithm of its age."""
    root = np.zeros(len(tree_size), np.int32)
    mass_left = np.empty(len(tree_size))
    for own in range(len(tree_size)):
        mass_left[own] = rng.random()
    for position in range(len(parent)):
        if mass_left[tree[position]] >= 0:
            root[tree[position]] = position
            mass_left[tree[position]] -= root_chance[position]
    birth = np.full(len(parent), -1.0)
    times = np.empty(len(parent) - len(tree_size))
    for own in range(len(tree_size)):
        position = root[own]
        birth[position] = rng.standard_exponential() / tree_size[own]
        while parent[position] >= 0:  # the path from the root to the top runs the other way
            wait = rng.standard_exponential() / (tree_size[own] - size[position])
            times[edge[position]] = birth[parent[position]] = birth[position] + wait
            position = parent[position]
    for position in range(len(parent) - 1, -1, -1):
        if birth[position] < 0:
            wait = rng.standard_exponential() / size[position]
            times[edge[position]] = birth[position] = birth[parent[position]] + wait
    return times
