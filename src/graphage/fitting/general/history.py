"""A replayed history as a sequence of choices: who acted, and whom it joined."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.errors import InputError
from graphage.fitting.replay import Replay, missing_times
from graphage.models.general.state import Sequence, Setting
from graphage.models.general.terms import N_SCALES, TERMS
from graphage.network import Network, counted

_MOST_UNDATED = 0.1
_MOST_ATTRIBUTES = 8
_FEW_OLD_TARGETS = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class ChoiceHistory:
    """The edges as (chooser, target), and what the general model needs to know of them.

    ``is_new`` flags each end whose node arrived at that edge's time. ``groups`` has a column of
    codes for each of the homophily terms in ``attributes``.
    """

    sequence: Sequence
    setting: Setting
    is_new: Flags
    n_given: int
    n_nodes: int
    targets_choose: bool
    attributes: tuple[str, ...]
    groups: Ints
    notes: tuple[str, ...]

    @property
    def n_edges(self) -> int:
        """The number of edges that have a place in the order."""
        return len(self.is_new)

    @property
    def columns(self) -> tuple[str, ...]:
        """The terms in a candidate's row."""
        return (*TERMS, *self.attributes)

    @cached_property
    def is_loop(self) -> Flags:
        """Whether each edge joins a node to itself."""
        return np.equal(*self.sequence.edges.T)

    @cached_property
    def whom_ranks(self) -> Ints:
        """The ranks of the edges whose target was chosen among the nodes then present."""
        return self.n_given + np.flatnonzero(~(self.is_new[:, 1] | self.is_loop)[self.n_given :])

    @cached_property
    def who_ranks(self) -> Ints:
        """The ranks of the edges that an old node is known to have made."""
        acted = ~(self.is_new[:, 0] | self.sequence.mutual)
        return self.n_given + np.flatnonzero(acted[self.n_given :])


def choice_history(
    network: Network, start: Flags | None, rng: np.random.Generator
) -> ChoiceHistory:
    """Order the edges and say which end chose. Raises InputError if the times give no order."""
    replay, notes = _replay(network, start)
    edges, begins = replay.edges.copy(), np.flatnonzero(replay.begins_time)
    sizes = np.diff(begins, append=len(edges))
    clock = np.repeat(begins + sizes // 2, sizes)
    born = np.full(network.n_nodes, len(edges))
    np.minimum.at(born, edges.ravel(), np.repeat(clock, 2))
    is_new = born[edges] == clock[:, None]

    old_sources, old_targets = (~is_new).sum(axis=0)
    targets_choose = bool(network.directed and old_targets < _FEW_OLD_TARGETS * old_sources)
    if targets_choose:
        notes.append(
            "Nearly every edge ends at a new node, so it was read as the target's choice of a "
            "source, and degree means out-degree."
        )
    turned = np.full(len(edges), targets_choose) if network.directed else np.less(*is_new.T)
    edges[turned], is_new[turned] = edges[turned, ::-1], is_new[turned, ::-1]
    mutual = np.equal(*is_new.T) & (not network.directed)

    run_first = np.arange(len(edges))
    if len(begins) < len(edges):
        runs = np.where(mutual, rng.random(len(edges)), rng.random(network.n_nodes)[edges[:, 0]])
        order = np.lexsort((rng.random(len(edges)), runs, clock))
        edges, is_new, mutual, runs = edges[order], is_new[order], mutual[order], runs[order]
        run_first[1:][(runs[1:] == runs[:-1]) & (clock[1:] == clock[:-1])] = 0
        run_first = np.maximum.accumulate(run_first)
        notes.append(
            f"{replay.n_tied:,} edges share their time with another, up to {replay.largest_tie:,} "
            "at once; they see the network as it was before that time."
        )
    attributes, groups = _attributes(network, notes)
    return ChoiceHistory(
        sequence=Sequence(edges, clock, run_first, mutual),
        setting=_setting(network, edges, float(np.median(np.repeat(sizes, sizes)))),
        is_new=is_new,
        n_given=replay.n_given,
        n_nodes=network.n_nodes,
        targets_choose=targets_choose,
        attributes=attributes,
        groups=groups,
        notes=tuple(notes),
    )


def _replay(network: Network, start: Flags | None) -> tuple[Replay, list[str]]:
    """Order the edges, leaving out the odd one that has no time."""
    notes = []
    if network.times is not None and 0 < np.isnan(network.times).mean() <= _MOST_UNDATED:
        dated = np.flatnonzero(~np.isnan(network.times))
        notes.append(f"The fit leaves out {counted(network.n_edges - len(dated), 'undated edge')}.")
        network, start = network.reordered(dated), None if start is None else start[dated]
    if reason := missing_times(network):
        raise InputError(
            f"The general model needs the order of the edges, but {reason}. Name the time column "
            "(--time), pass times=, or fit another model."
        )
    return Replay(network, start), notes


def _setting(network: Network, edges: Ints, tick: float) -> Setting:
    links = edges[edges[:, 0] != edges[:, 1]]
    if not network.directed:
        links = np.sort(links, axis=1)
    pairs = np.sort(links[:, 0] * network.n_nodes + links[:, 1])
    shortest = max(4.0, 0.7 * tick)
    longest = max(len(edges) / 10, 4 * shortest)
    # Degree is the longest memory of all, and would fill any wide gap between the long scales.
    scales: Floats = longest * (shortest / longest) ** np.linspace(1, 0, N_SCALES) ** 1.4
    return Setting(network.directed, bool((pairs[1:] == pairs[:-1]).any()), tick, scales)


def _attributes(network: Network, notes: list[str]) -> tuple[tuple[str, ...], Ints]:
    """Code the attributes that put nodes in groups: 0, 1, 2, ..., and -1 where unknown."""
    codes: dict[str, Ints] = {}
    unused = []
    for column in () if network.node_data is None else network.node_data:
        if column.dtype.is_float():
            column = column.fill_nan(None)
        is_plain = not (column.dtype.is_nested() or column.dtype.is_object())
        n_values = column.drop_nulls().n_unique() if is_plain else 0
        if 2 <= n_values <= column.count() / 2 and len(codes) < _MOST_ATTRIBUTES:
            codes[column.name] = column.rank("dense").fill_null(0).to_numpy().astype(np.int32) - 1
        else:
            unused.append(repr(column.name))
    if unused:
        notes.append(
            f"Homophily was not tried for {', '.join(unused)}: it takes the first "
            f"{_MOST_ATTRIBUTES} attributes that sort the nodes into groups."
        )
    names = ("homophily",) if len(codes) == 1 else tuple(f"homophily_{name}" for name in codes)
    if len(codes) == 1:
        notes.append(f"Homophily was tried for the attribute {next(iter(codes))!r}.")
    groups = np.array(list(codes.values()), np.int32).reshape(len(codes), network.n_nodes)
    return names, groups.T.copy()
