"""What graph files and graph objects share: named nodes, and edges with attributes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from graphage.arrays import Floats
from graphage.errors import InputError
from graphage.io.documents import ReadOptions, find_name, listed, shown
from graphage.io.formats.spells import Spells
from graphage.io.labels import label_series
from graphage.io.tables.frames import as_column
from graphage.io.tables.headers import choose_time, find_column, names_time, words
from graphage.io.tables.table import Table
from graphage.io.time_parsing import ParsedTimes
from graphage.network import Network, label_array

# A person's birth_date or school year is not when the node joined, so those must be asked for.
_ARRIVAL_WORDS = {"date", "time", "timestamp", "onset", "of", "ago", "num", "start", "created"}
_NAMES = ("id", "key", "label", "name")
_SPELL_NAMES = ("start", "start time", "time", "timestamp")
_FROM_SPELLS = "Each {} is dated by the start of its earliest spell."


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
    node_attributes: Mapping[str, Mapping[int, Any]] | None = None,
    edge_spells: Spells | None = None,
    node_spells: Spells | None = None,
) -> Network:
    """Build a network from a flat list of edge ends, with its times and weights.

    ``values_of`` gives an attribute's value on each edge, and ``lines`` each edge's line. Times
    of edges and of nodes each come from their spells, or else from an attribute. Those of nodes
    are given by node number.
    """
    edges = np.array(ends, np.int64).reshape(-1, 2)
    network = Network(edges, label_array(labels), directed=directed)
    on_nodes = node_attributes or {}
    if options.of_nodes:
        nodes = range(network.n_nodes)
        columns = {name: as_column(list(map(on_nodes[name].get, nodes))) for name in on_nodes}
        return replace(network, node_data=pl.DataFrame(columns))
    if not len(edges):
        return network
    places = None if lines is None else pl.Series(lines)

    def table_of(*names: str) -> Table:
        return Table(origin, list(names), [as_column(values_of(name)) for name in names], places)

    if unused := [name for name in on_nodes if name not in _NAMES and not names_time(name)]:
        note = f"Not used: the nodes' {listed(unused, 5)}. To keep them, give the same graph as"
        network = replace(network, notes=(f"{note} --node-data (node_data=).",))
    network = _weigh(origin, network, attributes, table_of, options)
    if not options.wants_times:
        return network
    asked = options.time
    if isinstance(asked, str) and find_name(asked, attributes) is None:
        if asked in on_nodes:
            return _date_nodes(origin, network, asked, on_nodes[asked], options)
        if asked in _SPELL_NAMES and (edge_spells or node_spells):
            asked, attributes = None, []
    if asked is None and edge_spells:
        bounds, moments = edge_spells.arrivals(origin, network.n_edges, options.date_format)
        network = _noted(replace(network, times=bounds), moments, _FROM_SPELLS.format("edge"))
    elif names := _time_attributes(origin, attributes, replace(options, time=asked)):
        latest = 1 if len(names) == 2 else None
        times = table_of(*names).times(0, options.date_format, options.ages, latest)
        note = f"Times are from the edge attribute{'s' * (len(names) - 1)} {listed(names)}."
        network = _noted(replace(network, times=times.values_or_ranges), times, note)
        if asked is not None:
            return network
    return _find_node_dates(origin, network, on_nodes, node_spells, options)


def _time_attributes(origin: str, names: Sequence[str], options: ReadOptions) -> list[str]:
    """The attribute that holds times, or the two that the user names as the ends of ranges."""
    asked, kind = options.time, "edge attribute"
    if isinstance(asked, str) and asked.count(",") == 1 and find_name(asked, names) is None:
        return [names[find_column(origin, "time", end, names, kind)] for end in asked.split(",")]
    chosen = choose_time(origin, names, options, kind)
    return [] if chosen is None else [names[chosen]]


def _noted(network: Network, times: ParsedTimes, note: str) -> Network:
    return replace(
        network,
        time_unit=times.unit,
        notes=tuple(dict.fromkeys((note, *times.notes, *network.notes))),
    )


def _weigh(
    origin: str,
    network: Network,
    attributes: Sequence[str],
    table_of: Callable[[str], Table],
    options: ReadOptions,
) -> Network:
    """Take weights from the attribute that the user names, or from one of the usual names."""
    if options.weight is None:
        found = (find_name(name, attributes) for name in ("weight", "count", "value"))
        chosen = next((column for column in found if column is not None), None)
    elif options.wants_weights:
        chosen = find_column(origin, "weight", options.weight, attributes, "edge attribute")
    else:
        chosen = None
    if chosen is None or attributes[chosen] == options.time:
        return network
    (column,) = table_of(attributes[chosen]).columns
    column = column if column.dtype.is_numeric() else column.cast(pl.String).str.strip_chars()
    numbers = column.cast(pl.Float64, strict=False).zip_with(column.is_not_null(), pl.Series([1.0]))
    return with_counts(network, numbers.to_numpy(), f"values of {attributes[chosen]!r}", options)


def with_counts(network: Network, values: Floats, what: str, options: ReadOptions) -> Network:
    """Make values the weights if they can be counts of meetings, or if the user asked for them."""
    if not options.wants_weights or (values == 1).all():
        return network
    is_positive = bool((np.isfinite(values) & (values > 0)).all())
    if options.weight is not None and not is_positive:
        raise InputError(f"The {what} are not all positive numbers; give --weight none.")
    if options.weight is None and not (is_positive and (values == values.round()).all()):
        note = f"The {what} are not all whole and positive, so they were not used as weights."
        return replace(network, notes=(*network.notes, note))
    note = f"Took the {what} for how often each pair met."
    return replace(network, weights=values, notes=(*network.notes, note))


def _find_node_dates(
    origin: str,
    network: Network,
    on_nodes: Mapping[str, Mapping[int, Any]],
    spells: Spells | None,
    options: ReadOptions,
) -> Network:
    names = list(filter(names_time, on_nodes))
    plain = [name for name in names if _ARRIVAL_WORDS.issuperset(words(name))]
    try:
        if spells:
            bounds, times = spells.arrivals(origin, network.n_nodes, options.date_format)
            return _with_node_times(network, bounds, times, _FROM_SPELLS.format("node"))
        if len(plain) == 1:
            return _date_nodes(origin, network, plain[0], on_nodes[plain[0]], options)
    except InputError as error:
        if spells and network.times is None:
            raise
        # Nobody asked for them, so the edges are still of use.
        return replace(network, notes=(f"The nodes' dates were not used. {error}", *network.notes))
    if not names:
        return network
    note = (
        f"Not used: the nodes' {listed(names)}. If that is when they appeared, name it with "
        "--time or, for a graph object, pass it as node_times."
    )
    return replace(network, notes=(note, *network.notes))


def _date_nodes(
    origin: str, network: Network, name: str, values: Mapping[int, Any], options: ReadOptions
) -> Network:
    column = as_column(list(map(values.get, range(network.n_nodes))))
    table = Table(origin, [name], [column], label_series(network.labels), "node")
    times = table.times(0, options.date_format, options.ages)
    note = f"Dates are from the node attribute {shown(name)}."
    return _with_node_times(network, times.bounds, times, note)


def _with_node_times(network: Network, bounds: Floats, times: ParsedTimes, note: str) -> Network:
    """Raises InputError unless they agree with any times that the edges have."""
    if (of_edges := network.edge_bounds()) is not None:
        if {times.unit, network.time_unit} == {"date", "datetime"}:
            times = replace(times, unit="datetime")
        elif times.unit != network.time_unit:
            raise InputError("They are not in the unit of the edges' times.")
        if (bounds[network.edges, 0] > of_edges[:, 1:]).any():
            raise InputError("Some are later than one of the node's edges.")
    return _noted(replace(network, node_times=bounds), times, note)


def by_node(records: Iterable[Mapping[Any, Any]]) -> dict[str, dict[int, Any]]:
    """Turn each node's attributes into each attribute's values."""
    attributes: dict[str, dict[int, Any]] = defaultdict(dict)
    for node, record in enumerate(records):
        for name, value in record.items():
            attributes[str(name)][node] = value
    return attributes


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
