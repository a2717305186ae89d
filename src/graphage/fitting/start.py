"""Finding, or placing, the network that growth started from within the data."""

from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.errors import InputError
from graphage.moments import middles
from graphage.network import Network, counted, label_array


def append_start(network: Network, start: Network) -> tuple[Network, Flags]:
    """Return the whole network, with any added edges last, and a flag on each row of ``start``.

    Raises InputError if there is no growth.
    """
    whole, in_start = _joined(network, start, network.directed)
    if in_start.all():
        raise InputError("The starting network is the whole network; there is no growth to date.")
    return whole, in_start


def include_start(network: Network, start: Network, *, directed: bool) -> tuple[Network, Flags]:
    """As ``append_start``, for a fit: added edges come first, and have the earliest time."""
    whole, in_start = _joined(network, start, directed)
    if (bounds := whole.edge_bounds()) is not None:
        first = np.fmin.reduce(middles(bounds), initial=np.nan)
        bounds = np.where(in_start[:, None] & np.isnan(bounds), first, bounds)
    rows = np.roll(np.arange(whole.n_edges), whole.n_edges - network.n_edges)
    return replace(whole, times=bounds, node_times=None).reordered(rows), in_start[rows]


def _joined(network: Network, start: Network, directed: bool) -> tuple[Network, Flags]:
    """Data that begins with the start is whole already. Other data holds only what came later.

    Data in which no pair repeats, and which has most of the start, has lost the rest of it.
    """
    if not start.n_edges:
        raise InputError("The starting network has no edges; give one that has, or leave it out.")
    labels, start_edges = _in_common(network, start)

    def pairs(edges: Ints) -> Ints:
        ends = edges if directed else np.sort(edges, axis=1)
        return ends[:, 0] * len(labels) + ends[:, 1]

    present, bounds = pairs(network.edges), network.edge_bounds()
    earliest, latest = np.full((2, network.n_edges), np.nan) if bounds is None else bounds.T
    in_start, is_lacking = _find_rows(present, pairs(start_edges), earliest, latest, -np.inf)
    # The start lasts until its last date, so a copy that is dated before then belongs to it.
    if (end := np.fmax.reduce(earliest[in_start], initial=-np.inf)) > -np.inf:
        in_start, _ = _find_rows(present, pairs(start_edges), earliest, latest, end)
    is_late = in_start & (earliest > np.fmin.reduce(latest[~in_start], initial=np.nan))
    n_found, size = int(in_start.sum()), counted(start.n_edges, "starting edge")
    has_most = 2 * n_found > start.n_edges and len(np.unique(present)) == len(present)
    if is_late.any() and has_most and n_found > 2:
        one, other = (str(labels[end]) for end in network.edges[is_late.argmax()])
        raise InputError(
            f"The starting edge from {one!r} to {other!r} is dated after an edge that is not in "
            "the start; correct the date, or the starting network."
        )
    if is_late.any() or (is_lacking.any() and not has_most):
        in_start[:], is_lacking[:] = False, True
        note = f"The data does not begin with the {size}: they were added."
        note += f" It joins {n_found:,} of those pairs again." * bool(n_found)
    elif is_lacking.any():
        note = f"The data includes {n_found:,} of the {size}, and the rest were added."
    else:
        note = f"The data includes the {size}."
    if is_lacking.any():
        network = _extended(network, labels, start_edges[is_lacking])
    in_start = np.append(in_start, np.ones(is_lacking.sum(), bool))
    return replace(network, notes=(*network.notes, note)), in_start


def _in_common(network: Network, start: Network) -> tuple[list[Any], Ints]:
    """Return the labels of both, those of the data first, and the start's edges among them."""
    known = network.labels.tolist()
    # A file's "7" names an array's 7, unless the network has both.
    index = dict(zip(map(str, known), count())) | dict(zip(known, count()))
    found = [index.get(label, index.get(str(label), -1)) for label in start.labels.tolist()]
    absent = np.equal(found, -1)
    renumbered = np.where(absent, network.n_nodes + np.cumsum(absent) - 1, found)
    return [*known, *start.labels[absent].tolist()], renumbered[start.edges]


def _find_rows(
    present: Ints, sought: Ints, earliest: Floats, latest: Floats, end: float
) -> tuple[Flags, Flags]:
    """Flag the earliest copy of each sought pair, and the sought pairs that have none left.

    Each copy counts as being as near to the time ``end`` as its date, if it has one, allows.
    """
    times = np.fmin(np.fmax(end, earliest), latest)
    order, by_pair = np.lexsort((latest, times, present)), sought.argsort()
    ascending = sought[by_pair]
    copy_number = np.arange(len(sought)) - np.searchsorted(ascending, ascending)
    place = np.searchsorted(present[order], ascending) + copy_number
    is_there = place < np.searchsorted(present[order], ascending, "right")
    found, is_lacking = np.zeros(len(present), bool), np.zeros(len(sought), bool)
    found[order[place[is_there]]], is_lacking[by_pair] = True, ~is_there
    return found, is_lacking


def _extended(network: Network, labels: list[Any], edges: Ints) -> Network:
    """Add nodes and edges of which nothing else is known."""
    n_nodes, data = len(labels) - network.n_nodes, network.node_data

    def padded(values: Any, n_more: int, blank: float) -> Any:
        if values is None:
            return None
        return np.concatenate([values, np.full((n_more, *values.shape[1:]), blank)])

    return replace(
        network,
        edges=np.concatenate([network.edges, edges]),
        labels=label_array(labels),
        times=padded(network.edge_bounds(), len(edges), np.nan),
        lengths=padded(network.lengths, len(edges), np.nan),
        weights=padded(network.weights, len(edges), 1),
        alternatives=padded(network.alternatives, len(edges), False),
        node_times=padded(network.node_bounds(), n_nodes, np.nan),
        node_data=None if data is None else data.vstack(data.clear(n_nodes)),
    )
