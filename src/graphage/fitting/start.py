"""Finding, or placing, the network that growth started from within the data."""

from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.errors import InputError
from graphage.moments import middles
from graphage.network import Network, label_array


def append_start(network: Network, start: Network) -> tuple[Network, Flags]:
    """As ``include_start``, but the data's rows keep their numbers, and all that they carry.

    Raises InputError if there is no growth, or if added edges would lack what the rest have.
    """
    whole, in_start = include_start(network, start, directed=network.directed)
    if in_start.all():
        raise InputError("The starting network is the whole network; there is no growth to date.")
    if not (n_added := whole.n_edges - network.n_edges):
        return replace(network, notes=whole.notes), in_start
    carried = ("node_times", "lengths", "weights", "alternatives", "node_data")
    if lacking := [name for name in carried if getattr(network, name) is not None]:
        raise InputError(
            f"The data does not begin with the starting edges, and has {lacking[0]} that they "
            "would lack; add those edges to the data."
        )
    if (bounds := network.edge_bounds()) is not None:
        bounds = np.concatenate([bounds, np.full((n_added, 2), np.nan)])
    edges = np.roll(whole.edges, -n_added, axis=0)
    return replace(
        network, edges=edges, labels=whole.labels, times=bounds, notes=whole.notes
    ), np.roll(in_start, -n_added)


def include_start(network: Network, start: Network, *, directed: bool) -> tuple[Network, Flags]:
    """Return the whole network, and a flag on each row that belongs to ``start``.

    Data whose earliest edges are those of ``start`` is whole already. Any other data holds only
    what came later, so the edges of ``start`` are put before it. Nodes match by label.
    """
    if not start.n_edges:
        raise InputError("The starting network has no edges; give one that has, or leave it out.")
    known = network.labels.tolist()
    # A file's "7" names an array's 7, unless the network has both.
    index = dict(zip(map(str, known), count())) | dict(zip(known, count()))
    found = [index.get(label, index.get(str(label), -1)) for label in start.labels.tolist()]
    absent = np.equal(found, -1)
    renumbered = np.where(absent, network.n_nodes + np.cumsum(absent) - 1, found)
    start_edges = renumbered[start.edges]
    in_start = _find_rows(network, start_edges, network.n_nodes + start.n_nodes, directed)
    bounds = network.edge_bounds()
    added: dict[str, Any] = {}
    note = f"The data includes the {start.n_edges:,} starting edges."
    if in_start is None:
        note = (
            f"The data does not begin with the {start.n_edges:,} starting edges: they were added."
        )
        in_start = np.arange(start.n_edges + network.n_edges) < start.n_edges
        added = dict.fromkeys(("lengths", "weights", "alternatives", "node_data")) | {
            "edges": np.concatenate([start_edges, network.edges]),
            "labels": label_array([*known, *start.labels[absent].tolist()]),
        }
        if bounds is not None:
            bounds = np.concatenate([np.full((start.n_edges, 2), np.nan), bounds])
    if bounds is not None:
        bounds = np.where(in_start[:, None] & np.isnan(bounds), _earliest(middles(bounds)), bounds)
    notes = (*network.notes, note)
    return replace(network, times=bounds, node_times=None, notes=notes, **added), in_start


def _earliest(times: Floats) -> float:
    return float(np.fmin.reduce(times, initial=np.nan))


def _find_rows(network: Network, wanted: Ints, n_nodes: int, directed: bool) -> Flags | None:
    """Flag the earliest copy of each wanted edge; None unless they precede all other edges."""

    def keys(edges: Ints) -> Ints:
        ends = edges if directed else np.sort(edges, axis=1)
        return ends[:, 0].astype(np.int64) * n_nodes + ends[:, 1]

    times = np.full(network.n_edges, np.nan) if network.times is None else network.times
    present, sought = keys(network.edges), np.sort(keys(wanted))
    order = np.lexsort((np.nan_to_num(times, nan=-np.inf), present))
    copy_number = np.arange(len(sought)) - np.searchsorted(sought, sought)
    place = np.searchsorted(present[order], sought) + copy_number
    if place.max() >= len(order) or (present[order[place]] != sought).any():
        return None
    found = np.zeros(network.n_edges, bool)
    found[order[place]] = True
    return None if (times[found] > _earliest(times[~found])).any() else found
