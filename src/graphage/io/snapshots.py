"""Several snapshots of one network, joined into a network whose edges have ranges of time."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.errors import InputError
from graphage.io.convert import as_network
from graphage.io.documents import listed
from graphage.io.labels import number_objects
from graphage.io.tables.columns.two_mode import TWO_KINDS
from graphage.io.tables.frames import as_column
from graphage.io.tables.stray_rows import BOTH_WAYS
from graphage.io.time_parsing import parse_times
from graphage.moments import TimeUnit
from graphage.network import Network, counted

NOW = "now"


def from_snapshots(
    snapshots: Mapping[Any, Any],
    *,
    directed: bool | None = None,
    date_format: str | None = None,
    ages: bool = False,
) -> Network:
    """Join two or more dated snapshots of a network. Nodes are matched by their labels.

    An edge appeared between the last snapshot without it and the first with it. Edges that later
    vanish are kept, and counted in the notes. Times within a snapshot are not used.

    Parameters
    ----------
    snapshots
        For each number or date, anything that ``date`` takes as data. The key ``"now"`` is a
        snapshot taken at an unknown time after the others.
    directed
        Whether edges have a direction. By default, as the snapshots say.
    date_format
        How the dates are written, such as ``"%d/%m/%Y"``.
    ages
        The numbers count back from the present.

    Raises
    ------
    InputError
        If there are under two snapshots, their dates overlap, one shares no node with the next,
        or only some have a direction.

    Examples
    --------
    >>> grown = from_snapshots({2010: [("a", "b")], 2015: [("a", "b"), ("b", "c")]})
    >>> grown.time_ranges.tolist()
    [[-inf, 2010.0], [2010.0, 2015.0]]
    """
    if not isinstance(snapshots, Mapping) or len(snapshots) < 2:
        raise InputError("Give two or more snapshots, each under its date: {2010: old, 2015: new}.")
    return join_snapshots(snapshots, partial(as_network, directed=directed), date_format, ages)


def join_snapshots(
    snapshots: Mapping[Any, Any], read: Callable[..., Network], date_format: str | None, ages: bool
) -> Network:
    """``from_snapshots``, given a way to ``read(data, names_kinds=)``.

    What one snapshot shows of how the network is written holds for all of them.
    """
    keys, taken, unit = _in_order(snapshots, date_format, ages)
    networks = [read(snapshots[key], names_kinds=False) for key in keys]
    if any(map(_names_kinds, networks)) or _sides_meet_only_across(networks):
        networks = [
            network if _names_kinds(network) else read(snapshots[key], names_kinds=True)
            for key, network in zip(keys, networks, strict=True)
        ]
    if len({network.directed for network in networks}) > 1:
        raise InputError(
            "Some of the snapshots are directed and some are not; give --directed or --undirected."
        )
    is_both_ways = not networks[0].directed and any(BOTH_WAYS in each.notes for each in networks)
    if is_both_ways:
        networks = list(map(_one_way, networks))
    edges, labels = _all_edges(networks)
    snapshot = np.repeat(np.arange(len(keys)), [network.n_edges for network in networks])
    for later in range(1, len(keys)):
        old, new = edges[snapshot == later - 1], edges[snapshot == later]
        if not np.isin(new, old).any():
            raise InputError(
                f"The snapshots of {keys[later - 1]} and {keys[later]} have no node in common: one "
                f"has {listed(labels[old[0]].tolist())}, and the other "
                f"{listed(labels[new[0]].tolist())}. Spell the labels alike."
            )
    ends = edges if networks[0].directed else np.sort(edges, axis=1)
    edge, first = _identify(ends[:, 0] * len(labels) + ends[:, 1], snapshot)
    period = snapshot[first]
    since = np.concatenate([[-np.inf], taken[:-1, 0]])
    new = ", ".join(
        f"{n:,} in {key}"
        for n, key in zip(np.bincount(period, minlength=len(keys)), keys, strict=True)
    )
    notes = [f"Joined {len(keys)} snapshots. Edges first seen: {new}."]
    if n_gone := int((np.bincount(edge)[edge[first]] < len(keys) - period).sum()):
        notes.append(
            f"{counted(n_gone, 'edge')} of {len(first):,} vanished from a later snapshot; each is "
            "kept, with the date at which it was first seen."
        )
    if any(network.times is not None for network in networks):
        notes.append("Times within the snapshots were not used.")
    if is_both_ways:
        notes.append("In all of them, a row and its reverse are one edge.")
    if len({network.weights is None for network in networks}) > 1:
        notes.append("Only some have weights; an edge that is in none of those counts once.")
    weights = _latest_weights(networks, edge)
    return Network(
        edges[first],
        labels,
        np.column_stack([since[period], taken[period, 1]]),
        directed=networks[0].directed,
        time_unit=unit,
        notes=(*notes, *dict.fromkeys(note for network in networks for note in network.notes)),
        weights=None if weights is None else weights[edge[first]],
    )


def _names_kinds(network: Network) -> bool:
    return any(note.startswith(TWO_KINDS) for note in network.notes)


def _sides_meet_only_across(networks: list[Network]) -> bool:
    """Whether some label is a source in one and a target in another, but never both in one."""
    if any(np.isin(*network.edges.T).any() for network in networks):
        return False
    return bool(np.isin(*_all_edges(networks)[0].T).any())


def _one_way(network: Network) -> Network:
    """Keep one of a row and its reverse."""
    source, target = network.edges.T
    pair = np.minimum(source, target) * network.n_nodes + np.maximum(source, target)
    by_way = np.argsort(source > target, kind="stable")
    _, first = _identify(pair[by_way], (source > target)[by_way] * 1)
    return network.reordered(np.sort(by_way[first]))


def _latest_weights(networks: list[Network], edge: Ints) -> Floats | None:
    """Each edge's weight in the last snapshot that gives it one, or else 1."""
    weights, stops = np.ones(len(edge)), np.cumsum([network.n_edges for network in networks])
    for network, edges in zip(networks, np.split(edge, stops[:-1]), strict=True):
        if network.weights is not None:
            weights[edges] = network.weights
    return None if all(network.weights is None for network in networks) else weights


def _in_order(
    keys: Iterable[Any], date_format: str | None, ages: bool
) -> tuple[list[Any], Floats, TimeUnit]:
    """Sort the snapshots' keys. Return the earliest and latest time at which each was taken."""
    keys = list(keys)
    dated = [key for key in keys if not (isinstance(key, str) and key == NOW)]
    times = parse_times(as_column(dated), lambda _: "A snapshot's date", date_format, ages=ages)
    order = np.argsort(times.values)
    taken = times.bounds[order]
    if not np.isfinite(taken).all() or (taken[1:, 0] <= taken[:-1, 1]).any():
        raise InputError(
            f"The snapshots' dates ({', '.join(map(str, dated))}) do not put them in order; give "
            "each a date of its own."
        )
    if len(dated) == len(keys):
        return [dated[at] for at in order], taken, times.unit
    return [*(dated[at] for at in order), NOW], np.vstack([taken, [np.inf] * 2]), times.unit


def _all_edges(networks: list[Network]) -> tuple[Ints, np.ndarray[Any, Any]]:
    """Number the nodes of all the snapshots together."""
    names = [label for network in networks for label in network.labels.tolist()]
    if len({network.labels.dtype == object for network in networks}) > 1:
        names = list(map(str, names))  # a file spells the numbers that an array holds
    node, labels = number_objects(names)
    starts = np.cumsum([0, *(network.n_nodes for network in networks)])
    edges = [network.edges + start for network, start in zip(networks, starts, strict=False)]
    return node[np.concatenate(edges)], labels


def _identify(pair: Ints, snapshot: Ints) -> tuple[Ints, Ints]:
    """Number the edges, a pair's second copy being the same edge in every snapshot.

    Return each row's edge, and the first row of each edge, in order of appearance.
    """
    order = np.argsort(pair, kind="stable")
    starts_pair = np.diff(pair[order], prepend=-1) != 0
    starts_run = starts_pair | (np.diff(snapshot[order], prepend=-1) != 0)
    position = np.arange(len(pair))
    copy = position - np.maximum.accumulate(position * starts_run)
    edge = np.empty_like(order)
    edge[order] = np.maximum.accumulate(position * starts_pair) + copy
    return edge, np.sort(np.unique(edge, return_index=True)[1])
