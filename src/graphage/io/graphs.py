"""What graph files and graph objects share: named nodes, and edges with attributes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from graphage.io.documents import ReadOptions, shown
from graphage.io.frames import as_column
from graphage.io.headers import choose_time
from graphage.io.table import Table
from graphage.network import Network, label_array


def graph_network(
    origin: str,
    ends: Sequence[int],
    labels: Sequence[Any],
    attributes: Sequence[str],
    values_of: Callable[[str], Any],
    options: ReadOptions,
    *,
    directed: bool,
    lines: Sequence[int] | None = None,
) -> Network:
    """Build a network from a flat list of edge ends, reading times from an edge attribute.

    ``values_of`` gives an attribute's value on each edge, and ``lines`` each edge's line.
    """
    edges = np.array(ends, np.int64).reshape(-1, 2)
    network = Network(edges, label_array(labels), directed=directed)
    chosen = choose_time(origin, attributes, options, "edge attribute")
    if chosen is None or not len(edges):
        return network
    name = attributes[chosen]
    places = None if lines is None else pl.Series(lines)
    table = Table(origin, [name], [as_column(values_of(name))], places)
    times = table.times(0, options.date_format)
    notes = (f"Times are from the edge attribute {shown(name)}.", *times.notes)
    return replace(network, times=times.values, time_unit=times.unit, notes=notes)


def by_edge(attributes: Mapping[str, Mapping[int, Any]], n_edges: int) -> Callable[[str], Any]:
    """Serve attributes that are stored only for the edges that have them."""
    return lambda name: list(map(attributes[name].get, range(n_edges)))


def prefer_names(ids: Sequence[Any], names: Sequence[Any], notes: list[str]) -> Sequence[Any]:
    """Label nodes by name, or by id if they have none, unless two would then be alike."""
    labels = [own if name is None else name for own, name in zip(ids, names, strict=True)]
    if len(set(labels)) == len(labels):
        return labels
    notes.append("Some nodes share a label, so all go by their ids.")
    return ids


def note_mixed_directions(n_directed: int, n_edges: int, notes: list[str]) -> None:
    """Say what became of a file that has edges both with and without a direction."""
    if 0 < n_directed < n_edges:
        notes.append(
            f"The file gives no direction for {n_edges - n_directed:,} of its {n_edges:,} edges; "
            "each runs the way it is written, unless you give --undirected."
        )
