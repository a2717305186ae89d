"""Dates of nodes, from a file, a frame or a mapping, matched to a network's labels."""

from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from graphage.arrays import Floats
from graphage.errors import InputError
from graphage.io.documents import ReadOptions, listed, shown
from graphage.io.formats.tip_names import FROM_NAMES, NOT_FROM_NAMES
from graphage.io.node_data import match_rows, node_table
from graphage.io.tables.columns.times import TimeColumns, find_times, join_parts_of_dates
from graphage.io.tables.frames import as_column, as_time_columns, series_name
from graphage.io.tables.headers import words
from graphage.io.tables.table import Table
from graphage.io.time_parsing import ParsedTimes
from graphage.io.times.dates import from_years, to_decimal_years
from graphage.moments import SECONDS_PER_DAY, is_calendar, ticks_per_second
from graphage.network import Network, counted

_KINDS = {"number": "plain numbers", "age": "ages"}


def read_node_times(
    source: Any,
    network: Network,
    *,
    date_format: str | None = None,
    column: str | int | None = None,
    ages: bool | None = None,
    encoding: str | None = None,
) -> Network:
    """Return the network with the nodes' dates in ``source`` added to any that it had.

    ``source`` is a path or frame with a column of names and one of dates, or a mapping from
    label to a date or a pair (earliest, latest). ``column`` names the column of dates, or two as
    ``"earliest,latest"``. Names that match no node are counted and shown in the network's notes.

    >>> network = Network([[0, 1]], ["ash", "elm"])
    >>> read_node_times({"elm": 1990}, network).node_times.tolist()
    [nan, 1990.0]
    """
    options = ReadOptions(time=column, encoding=encoding, date_format=date_format, ages=ages)
    table = join_parts_of_dates(_as_table(source, options), options)
    time = _time_columns(table, options) if len(table.columns) > 1 else TimeColumns()
    if not len(table):
        raise InputError(f"{table.origin} is empty; give a date for some node, or leave it out.")
    if len(table.columns) <= max(len(time.columns), 1):
        raise InputError(f"{table.origin} needs a column of node names and one of dates.")
    table, nodes, _, strangers = match_rows(table, network, but=time.columns)
    times = time.read(table, options)
    if times is None or not (is_dated := ~np.isnan(times.bounds[:, 0])).any():
        raise InputError(f"{table.origin} gives no usable date for any node; fill them in.")
    if FROM_NAMES in network.notes:  # those were a guess, and may be coarser or in another unit
        network = replace(network, times=None, node_times=None)
    notes = (note for note in network.notes if not note.startswith((FROM_NAMES, NOT_FROM_NAMES)))
    network = replace(network, notes=tuple(notes))
    times = _in_unit_of(network, times, table.origin)
    given = np.full((network.n_nodes, 2), np.nan)
    given[nodes[is_dated][::-1]] = times.bounds[is_dated][::-1]
    if (clash := is_dated & (times.bounds != given[nodes]).any(axis=1)).any():
        row = int(clash.argmax())
        raise table.error(row, f"{shown(network.labels[nodes[row]])} has two dates; keep one")
    n_dated = int((~np.isnan(given[:, 0])).sum())
    note = f"{PurePath(table.origin).name} dates {counted(n_dated, 'node')}.{strangers}"
    return _with_node_times(network, given, replace(times, notes=(note, *times.notes)))


def _as_table(source: Any, options: ReadOptions) -> Table:
    if (table := node_table(source, "node_times", options)) is not None:
        return table
    if not hasattr(source, "items"):
        raise InputError(
            f"node_times must be a path, a mapping or a frame, not a {type(source).__name__}."
        )
    pairs = list(source.items())
    times = as_time_columns([time for _, time in pairs])
    names = [series_name(source, "time")] if len(times) == 1 else ["earliest", "latest"]
    return Table("node_times", ["node", *names], [as_column([key for key, _ in pairs]), *times])


def _time_columns(table: Table, options: ReadOptions) -> TimeColumns:
    names = table.header
    try:
        found = find_times(table, (), options) if table.names or options.time else TimeColumns()
    except InputError as error:
        if options.time is not None:
            raise InputError(str(error).replace("--time", "--node-time-column")) from None
        # Nextstrain's metadata has date beside date_submitted and the like.
        plain = [at for at, name in enumerate(names) if words(name) in (["date"], ["time"])]
        found = TimeColumns(plain[0] if len(plain) == 1 else None)
    if found.columns:
        return found
    if len(names) == 2:
        return TimeColumns(1 if names[1] or not names[0] else 0)
    if len(named := [at for at, name in enumerate(names) if name]) == 2:  # beside row numbers
        return TimeColumns(named[1])
    among = f" among {listed(names)}" if any(names) else ""
    raise InputError(
        f"{table.origin}: cannot tell which column holds the dates{among}; name it with "
        "--node-time-column, or give that one alone the header date."
    )


def _in_unit_of(network: Network, times: ParsedTimes, origin: str) -> ParsedTimes:
    """Bring new dates to the unit of those that the network already has."""
    held = [each for each in (network.edge_bounds(), network.node_bounds()) if each is not None]
    known = np.concatenate([np.empty(0), *(bounds[np.isfinite(bounds)] for bounds in held)])
    if not len(known):
        return times
    ours, theirs = (_KINDS.get(unit, "dates") for unit in (network.time_unit, times.unit))
    if ours == theirs:
        is_finer = (network.time_unit, times.unit) == ("date", "datetime")
        return replace(times, unit=times.unit if is_finer else network.time_unit)
    if is_calendar(network.time_unit) and times.unit == "number" and _are_years(times.bounds):
        bounds = from_years(times.bounds)
        if network.time_unit != "date":  # a year includes all of its last day
            bounds[bounds[:, 0] < bounds[:, 1], 1] += SECONDS_PER_DAY - 1
        note = "Its numbers were taken for years; a whole one stands for all of that year."
        return ParsedTimes.of(bounds, network.time_unit, (note, *times.notes))
    if network.time_unit == "number" and is_calendar(times.unit):
        if _are_years(known):
            return ParsedTimes.of(to_decimal_years(times.bounds), "number", times.notes)
        if ticks := ticks_per_second(known):
            return ParsedTimes.of(times.bounds * ticks, "number", times.notes)
    raise InputError(
        f"{origin} holds {theirs} and the network's times are {ours}; write both alike, "
        "or give --ignore-times."
    )


def _are_years(times: Floats) -> bool:
    known = times[np.isfinite(times)]
    return bool(((known > 1000) & (known < 2200)).all())


def _with_node_times(network: Network, given: Floats, times: ParsedTimes) -> Network:
    of_edges, old = network.edge_bounds(), network.node_bounds()
    if old is not None:
        given = np.where(np.isnan(given), old, given)
        if of_edges is not None:  # an edge that took its child's date keeps following it
            child = network.edges[:, 1]
            follows = (of_edges == old[child]).all(axis=1, keepdims=True)
            of_edges = np.where(follows, given[child], of_edges)
    return replace(
        network,
        times=of_edges,
        node_times=given,
        time_unit=times.unit,
        notes=(*network.notes, *times.notes),
    )
