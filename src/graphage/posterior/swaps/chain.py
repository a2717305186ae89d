"""One swap chain: its rules, its state and its running sums."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.models.kernel import kernel_table
from graphage.posterior.base import first_ranks, ranks_in
from graphage.posterior.births.starts import rough_times
from graphage.posterior.starts import (
    GIVEN,
    UNDATED,
    date_levels,
    layered_times,
    loop_only,
    nearest_history,
)
from graphage.posterior.steps import UNDIRECTED, Steps
from graphage.posterior.swaps.moves import Rules, Tally, sweep
from graphage.posterior.swaps.parameters import StepSampler
from graphage.posterior.trees import TreePosterior
from graphage.structure.forest import as_forest
from graphage.structure.graph import Graph
from graphage.structure.onion import onion_layers

_REACH = 2.0
_THIN = -1.5
_SOON_FORGOTTEN = 50  # edges; so short a history can start anywhere
_MOVES_PER_DRAW = 6000  # of the parameters
_MOVES_PER_CALL = 500_000  # between returns to Python, which lets Ctrl-C through


def independent_starts(
    graph: Graph,
    gamma: float,
    count: int,
    rng: np.random.Generator,
    levels: Ints | None = None,
    steps: Steps = UNDIRECTED,
) -> list[Ints]:
    """Histories that owe nothing to each other, to row order or to labels."""
    # A tree's exact draws are close to the posterior, except where the kernel falls steeply.
    start = None if levels is None or levels.min() > GIVEN else levels[:, 0] == GIVEN
    is_plain = not steps.are_directed and start is None
    forest = as_forest(graph) if gamma >= _THIN and is_plain else None
    if forest is not None:
        wishes = [rank * 1.0 for rank in TreePosterior(graph, forest).draws(count, rng)]
    elif graph.n_edges > _SOON_FORGOTTEN:
        wishes = rough_times(graph, gamma, count, rng, n_sweeps=40, steps=steps, start=start)
    else:
        wishes = [layered_times(graph, onion_layers(graph), rng) for _ in range(count)]
    return [nearest_history(graph, wish, levels, may_merge=steps.are_directed) for wish in wishes]


def rules_for(
    graph: Graph, order: Ints, levels: Ints | None = None, *, may_merge: bool = False
) -> Rules:
    """The strictest rules that ``order`` obeys: pieces merge only if they do in it, or ``may``."""
    levels = date_levels(None, graph.n_edges) if levels is None else levels
    one, other = graph.edges.T
    has_loops = np.zeros(graph.n_nodes, np.bool_)
    has_loops[one[one == other]] = True
    may_start = (one != other) | loop_only(graph)[one]
    may_start &= graph.is_root[one] | graph.is_root[other] | ~graph.in_rooted_component[one]
    rank = ranks_in(order)
    first = first_ranks(graph, rank)
    is_given, is_begun = levels[:, 0] == GIVEN, np.zeros(graph.n_components, np.bool_)
    is_begun[graph.component[one[is_given]]] = True
    may_start &= ~is_begun[graph.component[one]]
    starts = (first[one] == rank) & (first[other] == rank) & ~is_given
    may_merge |= bool(starts.sum() > np.count_nonzero(~is_begun) or not may_start[starts].all())
    return Rules(
        graph.edges,
        graph.adjacency.offset,
        has_loops,
        may_start | may_merge,
        may_merge,
        _roots_obeyed(graph, first) if may_merge and len(graph.roots) else np.zeros(0, np.int32),
        int(starts.sum() + is_given.any()),
        levels,
        len(np.unique(levels[levels[:, 0] > UNDATED, 1])),
        int(is_given.sum()),
    )


def _roots_obeyed(graph: Graph, first: Floats) -> Ints:
    """The root of each edge's component; -1 if it has none, or dates put other nodes ``first``."""
    opening = np.full(graph.n_components, np.inf)
    np.minimum.at(opening, graph.component, first)
    roots = graph.roots[first[graph.roots] == opening[graph.component[graph.roots]]]
    root = np.full(graph.n_components, -1, np.int32)
    root[graph.component[roots]] = roots
    return root[graph.component[graph.edges[:, 0]]]


@dataclass(eq=False, repr=False)
class SwapChain:
    """A chain over ``order``, the edge in each slot. Set ``gamma`` between runs as needed.

    Directed ``steps`` take the place of the kernel, and need rules under which pieces may merge.
    A ``sampler`` redraws them as the chain goes.
    """

    rules: Rules
    order: Ints
    gamma: float
    rng: np.random.Generator
    toward_start: bool = False
    steps: Steps = UNDIRECTED
    sampler: StepSampler | None = None
    work: int = 0
    n_sweeps: int = field(init=False)
    n_accepted: int = field(init=False)
    tally: Tally = field(init=False)

    def __post_init__(self) -> None:
        self._degrees = np.arange(np.diff(self.rules.offset).max() + 1)
        self.forget()

    def forget(self) -> Self:
        """Empty the running sums, as after burn-in."""
        n_edges, n_nodes = len(self.order), len(self.rules.offset) - 1
        self.tally = Tally(np.zeros((n_edges, 2)), np.zeros((n_nodes, 2)), np.zeros(n_edges))
        self.n_sweeps = self.n_accepted = 0
        return self

    def run(self, n_sweeps: int) -> Self:
        """Try ``n_sweeps`` swaps per edge."""
        kernel = kernel_table(self._degrees, 0.0 if self.steps.are_directed else self.gamma)
        reaches = self._reaches(n_sweeps)
        n_moves = _MOVES_PER_DRAW if self.sampler else _MOVES_PER_CALL
        per_call = max(n_moves // len(self.order), 1)
        for first in range(0, n_sweeps, per_call):
            batch = reaches[first : first + per_call]
            accepted, work = sweep(
                self.order,
                self.rules,
                kernel,
                self.steps,
                batch,
                self.toward_start,
                self.tally,
                self.rng,
            )
            self.n_accepted += accepted
            self.work += work
            if self.sampler:
                self.steps = self.sampler(self.order, self.rng)
        self.n_sweeps += n_sweeps
        return self

    def _reaches(self, n_sweeps: int) -> Floats:
        """Dates and thin graphs leave an edge little room, so they need short swaps as well."""
        reaches = np.full(n_sweeps, _REACH)
        if self.rules.n_dates or self.gamma < _THIN:
            shortest = min(1 / max(self.rules.n_dates, 30), _REACH)
            shrink = np.maximum(1.5 * self.rng.random(n_sweeps) - 0.5, 0)
            reaches *= shortest**shrink
        return reaches
