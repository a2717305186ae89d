"""What the two laws' Metropolis chains share: blocks of nodes, proposals, and when to stop."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar

import numba
import numpy as np

from graphage import parallel, progress
from graphage.arrays import Flags, Floats, Ints
from graphage.posterior.calendar.tree import DatedTree

N_LEVELS = 4
"""A sweep moves every free node, and one in this many of the larger blocks."""
GROW, SHRINK = 1.2, 0.87
"""While tuning, a step changes by these on acceptance and rejection, which accepts about 43%."""

WRONG_DATE, WRONG_LENGTH, WRONG_WAIT = "date", "branch length", "wait"
"""What may be set aside at a node."""

_ENOUGH_DRAWS, FEWEST_DRAWS = 80, 15  # effective ones, to stop and to call the run converged
_NODE_SWEEPS, _MOST_NODE_SWEEPS = 400_000, 2_500_000
_N_FORKS, _FEWEST_TO_FORK = 5, 4000  # chains, and nodes


class Blocks(NamedTuple):
    """Sets of free nodes that move together. Block b is ``member[offset[b]:offset[b + 1]]``.

    The first ``n_single`` are the nodes alone. ``step`` is tuned in place.
    """

    offset: Ints
    member: Ints
    step: Floats
    n_single: int


def make_blocks(tree: DatedTree, is_free: Flags, level: Floats, step: float) -> Blocks:
    """Each free node, and for each level the groups joined by branches of no higher ``level``.

    Moving a group changes no wait inside it, so tight branches and long undated paths do not
    hold the chain up.
    """
    nodes = np.arange(tree.n_nodes)
    can_join = is_free & (tree.parent >= 0) & is_free[tree.parent] & tree.is_sure[tree.link]
    members, sizes = [nodes[is_free]], [np.ones(is_free.sum(), np.int64)]
    for highest in np.unique(level[can_join & np.isfinite(level)]):
        is_joined = can_join & (level <= highest)
        top = tree.top_along(is_joined)
        is_new = np.bincount(top, is_joined & (level == highest), tree.n_nodes) > 0
        chosen = nodes[is_new[top]]
        members.append(chosen[np.argsort(top[chosen], kind="stable")])
        sizes.append(np.bincount(top, minlength=tree.n_nodes)[is_new])
    offset = np.r_[0, np.cumsum(np.concatenate(sizes))]
    return Blocks(offset, np.concatenate(members), np.full(len(offset) - 1, step), len(sizes[0]))


class Links(NamedTuple):
    """Node v's edges are ``edges[offset[v]:offset[v + 1]]``, and those that ``hold`` count.

    ``moving``, ``border`` and ``side`` are filled by ``propose_shift``.
    """

    source: Ints
    target: Ints
    holds: Flags
    offset: Ints
    edges: Ints
    moving: Flags
    border: Ints
    side: Floats


def make_links(n_nodes: int, source: Ints, target: Ints, holds: Flags) -> Links:
    """An edge whose source is -1 is at no node."""
    rows = np.flatnonzero(source >= 0)
    ends = np.r_[source[rows], target[rows]]
    offset = np.r_[0, np.cumsum(np.bincount(ends, minlength=n_nodes))]
    edges = np.tile(rows, 2)[np.argsort(ends, kind="stable")]
    scratch = np.zeros(n_nodes, np.bool_), np.empty(len(source), np.int64), np.empty(len(source))
    return Links(source.copy(), target, holds, offset, edges, *scratch)


@numba.njit(cache=True, nogil=True, error_model="numpy", forceinline=True)
def propose_shift(
    links: Links,
    members: Ints,
    time: Floats,
    floor: Floats,
    ceiling: Floats,
    latest: float,
    keeps_order: bool,
    shift: float,
) -> tuple[float, int]:
    """Fold a block's shift back between its limits, which keeps it symmetric and wastes none.

    Also returns the number of edges that leave the block. They start ``links.border``, and each
    one's wait grows by its ``side`` times the shift.
    """
    source, target, holds, offset, edges, moving, border, side = links
    least, most, count = -math.inf, math.inf, 0
    for index in range(len(members)):
        moving[members[index]] = True
    for index in range(len(members)):
        node = members[index]
        least = max(least, floor[node] - time[node])
        most = min(most, min(ceiling[node], latest) - time[node])
        for end in range(offset[node], offset[node + 1]):
            edge = edges[end]
            above, below = source[edge], target[edge]
            if holds[edge] and moving[above] != moving[below]:
                border[count], side[count] = edge, 1.0 if below == node else -1.0
                count += 1
                if keeps_order and below == node:
                    least = max(least, time[above] - time[below])
                elif keeps_order:
                    most = min(most, time[below] - time[above])
    for index in range(len(members)):
        moving[members[index]] = False
    width = most - least
    if not width > 0:
        shift = 0.0
    elif shift < least - width or shift > most + width:
        shift -= 2 * width * np.floor((shift - least) / (2 * width))
    return 2 * min(max(shift, least), most) - shift, count


@dataclass(frozen=True, eq=False)
class Draws:
    """A chain's answer, in the data's unit. A node's time in a draw is ``origin + unit * times``.

    ``parameters`` holds draws too. ``outliers`` says what was set aside at each node that is at
    odds with the rest, and ``chance`` is each edge's probability of being the real link. Where the
    root was drawn too, ``root_chance`` is how often it lay at or beside the tree's top node.
    ``lengths`` run from the root. The clock's rate rests on the dates of the ``unchecked`` nodes.
    """

    tree: DatedTree
    times: Floats
    origin: float
    unit: float
    diagnostics: dict[str, Any]
    parameters: dict[str, Floats]
    outliers: dict[int, str] = field(default_factory=dict)
    chance: Floats | None = None
    resolution: float = 0.0
    has_scale: bool = True
    lengths: Floats | None = None
    root_chance: float = 1.0
    unchecked: tuple[int, ...] = ()


class Chain(Protocol):
    """A chain's whole state, which it changes in place."""

    @property
    def time(self) -> Floats: ...

    @property
    def values(self) -> Floats: ...

    def advance(
        self, rng: np.random.Generator, thin: int, tune: bool, times: Floats, drawn: Floats
    ) -> None:
        """Fill each row of ``times`` and of the parameters ``drawn`` after ``thin`` more sweeps."""


_Chain = TypeVar("_Chain", bound=Chain)


def run_chain(
    chain: _Chain,
    rng: np.random.Generator,
    watch: Callable[[Floats, Floats], Floats],
    tolerance: float = math.inf,
) -> tuple[Floats, Floats, dict[str, Any], list[_Chain]]:
    """Tune, draw, and double the run until the columns that ``watch`` picks have mixed.

    The run also goes on while the first column's Monte Carlo error is above ``tolerance``. A large
    tree's chain forks once it is tuned, and the forks draw side by side. Returns draws of the times
    and the parameters, diagnostics, and the chains as they ended.
    """
    n_nodes = len(chain.time)
    n_forks = _N_FORKS if n_nodes >= _FEWEST_TO_FORK else 1
    n_draws = 20 * int(np.clip(5e5 // n_nodes, 5, 20))
    thin = int(np.clip(_NODE_SWEEPS / n_nodes, 300, 1600)) // n_draws or 1
    _draw((chain, rng, thin, True, n_draws // 3))
    chains, rngs = [chain, *(deepcopy(chain) for _ in range(n_forks - 1))], rng.spawn(n_forks)
    times = np.empty((n_forks, n_draws // n_forks, n_nodes), np.float32)
    drawn, kept = np.empty((*times.shape[:2], len(chain.values))), 0
    while True:
        count = times.shape[1] - kept
        tasks = [(each, own, thin, False, count) for each, own in zip(chains, rngs, strict=True)]
        for fork, ended in enumerate(parallel.run_each(_draw, tasks, description="Dating nodes")):
            chains[fork], rngs[fork], times[fork, kept:], drawn[fork, kept:] = ended
        rows = times.reshape(n_draws, -1), drawn.reshape(n_draws, -1)
        effective = effective_draws(watched := watch(*rows))
        enough = max(_ENOUGH_DRAWS, min(np.var(watched[:, 0]) / tolerance**2, 0.7 * n_draws))
        cap = _MOST_NODE_SWEEPS * (4 if effective < 1.5 * FEWEST_DRAWS else 1)
        if effective >= enough or 2 * thin * n_draws * max(n_nodes, 100) > cap:
            break
        kept, thin = times.shape[1] // 2, 2 * thin
        times[:, :kept], drawn[:, :kept] = times[:, 1::2], drawn[:, 1::2]
    diagnostics = {"draws": n_draws, "sweeps": thin * n_draws, "effective_draws": effective}
    return *rows, {"converged": bool(effective >= FEWEST_DRAWS), **diagnostics}, chains


def _draw(
    task: tuple[_Chain, np.random.Generator, int, bool, int],
) -> tuple[_Chain, np.random.Generator, Floats, Floats]:
    chain, rng, thin, tune, count = task
    times = np.empty((count, len(chain.time)), np.float32)
    drawn = np.empty((count, len(chain.values)))
    batch = int(
        np.clip(1_000_000 // (len(chain.time) * thin), 1, count // 3 + 1 if tune else count)
    )
    with progress.job("Tuning the sampler" if tune else "Dating nodes") as update:
        for row in range(0, count, batch):
            chain.advance(rng, thin, tune, times[row : row + batch], drawn[row : row + batch])
            update(min((row + batch) / count, 1))
    return chain, rng, times, drawn


def effective_draws(series: Floats) -> float:
    """The least effective sample size among the columns, from their autocorrelations."""
    count = len(series)
    series = series[:, np.ptp(series, axis=0) > 0]
    power = np.abs(np.fft.rfft(series - series.mean(axis=0), 2 * count, axis=0)) ** 2
    covariance = np.fft.irfft(power, axis=0)[:count]
    correlation = covariance / covariance[0]
    time = 2 * np.sum(correlation * np.minimum.accumulate(correlation > 0.05), axis=0) - 1
    return float(count / time.max(initial=1.0))
