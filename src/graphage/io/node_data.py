"""Tables about nodes, from a file, a frame or a mapping, matched to a network's labels."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphage.arrays import Ints, is_frame
from graphage.errors import InputError
from graphage.io.documents import Document, ReadOptions, listed, shown
from graphage.io.labels import label_series
from graphage.io.reading import detect_format, read_columns, read_document, read_source
from graphage.io.tables.columns.two_mode import kind_named
from graphage.io.tables.frames import as_column, series_name, table_from_frame
from graphage.io.tables.headers import words
from graphage.io.tables.table import Table, as_labels
from graphage.io.time_parsing import parse_numbers
from graphage.network import Network, counted

_NAMES_NODES = re.compile("((node|vertex|case) ?)?(id|name|label)?(?<=.)|strain|taxon|tip")
_JSON_NODES = re.compile(rb'"(nodes|elements)"\s*:\s*[\[{]')


class Matched(NamedTuple):
    """The rows that name a node, each one's node, the column of names, and a word on the rest."""

    table: Table
    nodes: Ints
    key: int
    strangers: str


def read_node_data(source: Any, network: Network, *, encoding: str | None = None) -> Network:
    """Return the network with the attributes in ``source``, null for a node that has no row.

    ``source`` is whatever ``node_table`` takes, or a mapping from each label to a value or to a
    mapping of values. Raises InputError if no name matches, or a node's rows disagree.

    >>> read_node_data({"elm": {"height": 30}}, Network([[0, 1]], ["ash", "elm"])).node_data.rows()
    [(None,), (30,)]
    """
    table = _as_table(source, network, ReadOptions(encoding=encoding))
    if len(table.columns) < 2 or not len(table):
        raise InputError(f"{table.origin} needs a column of node names and some of attributes.")
    table, nodes, key, strangers = match_rows(table, network)
    columns: dict[str, pl.Series] = {}
    for at, (name, column) in enumerate(zip(table.header, table.columns, strict=True)):
        if at != key and (name or (table.names is None and column.count())):
            name = name if name and name not in columns else f"{name or 'column'}_{at + 1}"
            columns[name] = column if table.lines is None else _typed(column, table.decimal_comma)
    frame = pl.DataFrame(columns)
    _, firsts = np.unique(nodes, return_index=True)
    if len(firsts) < len(nodes):
        is_new = frame.select(pl.struct(pl.all(), pl.Series("", nodes)).is_first_distinct())
        if len(clashes := np.setdiff1d(is_new.to_series().arg_true(), firsts)):
            label = shown(network.labels[nodes[clashes[0]]])
            raise table.error(int(clashes[0]), f"{label} has two rows that differ; keep one")
    rows = pl.Series(dtype=pl.Int64).clear(network.n_nodes).scatter(nodes[firsts], firsts)
    note = (
        f"{PurePath(table.origin).name} describes {counted(len(firsts), 'node')} by "
        f"{listed(frame.columns)}.{strangers}"
    )
    return replace(
        network, node_data=frame.select(pl.all().gather(rows)), notes=(*network.notes, note)
    )


def node_table(source: Any, origin: str, options: ReadOptions) -> Table | None:
    """Take a table or frame about nodes, or the nodes' attributes in a graph file or object.

    Returns None for anything else.
    """
    options = replace(options, of_nodes=True)
    if is_frame(source):
        table = table_from_frame(source, origin)
        if (index := getattr(source, "index", None)) is None:
            return table
        # pandas may hold the names in its index.
        return replace(table, names=[*table.header, ""], columns=[*table.columns, as_column(index)])
    if hasattr(source, "is_directed"):
        return _attributes(read_source(source, options), origin)
    if not isinstance(source, str | os.PathLike):
        return None
    format = detect_format(document := Document(source, options))
    if format in ("graphml", "gexf", "gml") or (
        format == "json" and _JSON_NODES.search(document.utf8)
    ):
        table = _attributes(read_document(document, format), document.name)
        return replace(table, lines=table.columns[0], line_word="node")
    if format in ("newick", "nexus", "pajek", "mtx"):
        raise InputError(f"{document.name} is a network; give a table with a row for each node.")
    return read_columns(document)


def _attributes(graph: Network, origin: str) -> Table:
    labels = label_series(graph.labels)
    given = [] if graph.node_data is None else graph.node_data.get_columns()
    columns = [cells for cells in given if cells.to_list() != labels.to_list()]
    return Table(origin, ["node", *(cells.name for cells in columns)], [labels, *columns])


def _as_table(source: Any, network: Network, options: ReadOptions) -> Table:
    labels = label_series(network.labels).cast(pl.String)
    if (table := node_table(source, "node_data", options)) is not None:
        if table.names is not None or len(table) < 2:
            return table
        first = pl.Series([str(column[0] or "") for column in table.columns])
        if (_match(first, labels)[1] >= 0).any():
            return table
        # Words above words: only the nodes show that the first row is a header.
        return replace(
            table.filter(pl.int_range(len(table), eager=True) > 0), names=first.to_list()
        )
    if not hasattr(source, "items"):
        raise InputError(
            f"node_data must be a path, a mapping or a frame, not a {type(source).__name__}."
        )
    rows: Mapping[Any, Mapping[Any, Any]]
    title = series_name(source, "value")
    rows = {key: row if isinstance(row, Mapping) else {title: row} for key, row in source.items()}
    names = list(dict.fromkeys(name for row in rows.values() for name in row))
    by_node, by_name = ((_match(as_column(keys), labels)[1] >= 0).sum() for keys in (rows, names))
    if by_name > by_node:  # a mapping from each attribute to its values
        by_label = {key: {name: row.get(key) for name, row in rows.items()} for key in names}
        rows, names = by_label, list(rows)
    columns = [as_column([row.get(name) for row in rows.values()]) for name in names]
    return Table("node_data", ["node", *map(str, names)], [as_column(list(rows)), *columns])


def _typed(column: pl.Series, decimal_comma: bool) -> pl.Series:
    """Make numbers of a column of text if it holds nothing else. Codes such as 007 stay text."""
    if column.dtype != pl.String or column.str.contains("^0[0-9]").any():
        return column
    if (whole := column.cast(pl.Int64, strict=False)).null_count() == column.null_count():
        return whole if whole.count() else column
    if column.str.contains("^[0-9]{16,}$").any():  # a float would round such an id
        return column
    try:
        return pl.Series(parse_numbers(column, str, decimal_comma, "a number"), nan_to_null=True)
    except InputError:
        return column


def match_rows(table: Table, network: Network, but: Collection[int] = ()) -> Matched:
    """Match rows to nodes by the column, other than those in ``but``, that names most nodes."""
    labels = label_series(network.labels).cast(pl.String)
    matches = {
        at: _match(column, labels, kind_named(table.header[at]))
        for at, column in enumerate(table.columns)
        if at not in but
    }

    def merit(at: int) -> float:
        """Row numbers, ages and the like can match numbered nodes by chance."""
        nodes, name = matches[at][1], table.header[at]
        trust = 2 if _NAMES_NODES.fullmatch(" ".join(words(name))) else 1 if name else 0.5
        return trust * len(np.unique(nodes[nodes >= 0]))

    key = max(matches, key=merit)
    names, nodes = matches[key]
    found = nodes >= 0
    if not found.any():
        raise InputError(
            f"No name in {table.origin} matches a node: it has {listed(names.head(3).to_list())}, "
            f"and the network has {listed(labels.tail(3).to_list())}. Spell them alike."
        )
    note = ""
    if strangers := names.filter(~found).fill_null("").to_list():
        note = f" No node matches {counted(len(strangers), 'name')} in it: {listed(strangers, 5)}."
    return Matched(table.filter(pl.Series(found)), nodes[found], key, note)


def _match(column: pl.Series, labels: pl.Series, kind: str = "") -> tuple[pl.Series, Ints]:
    """Return a column's names, and the node that each is, or -1. A user 1 may be 'user 1'."""
    names = as_labels(column).cast(pl.String)
    nodes = _look_up(names, labels)
    if kind and (nodes < 0).all():
        nodes = _look_up(f"{kind} " + names, labels)
    if (nodes < 0).any():
        # Newick writes spaces as underscores, and an accent can be stored in two ways.
        loose = (text.str.normalize("NFC").str.replace_all(r"\s", "_") for text in (names, labels))
        second = _look_up(*loose)
        nodes = np.where((nodes < 0) & ~np.isin(second, nodes), second, nodes)
    return names, nodes


def _look_up(names: pl.Series, labels: pl.Series) -> Ints:
    index = pl.DataFrame({"name": labels}).with_row_index("node").unique("name", keep="none")
    joined = pl.DataFrame({"name": names}).join(index, "name", "left", maintain_order="left")
    return joined["node"].cast(pl.Int64).fill_null(-1).to_numpy()
