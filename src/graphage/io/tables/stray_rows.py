"""Rows that have a table's fields and yet are no edges: headers, totals, units, counts."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from graphage.arrays import Ints
from graphage.errors import InputError
from graphage.io.documents import shown
from graphage.io.tables.headers import is_value
from graphage.io.tables.table import Table
from graphage.network import Network, counted

BOTH_WAYS = "Every pair is listed once each way, so each is one edge; --directed keeps both."
_WORDS = re.compile(r"[^\W\d]{3,}( [^\W\d]+)*")
_UNIT = re.compile(r"[-\u2013\u2014]+|\([a-z]+\)|\[[a-z]+\]")


def without_repeated_headers(table: Table, notes: list[str]) -> Table:
    """Drop the headers that joining files leaves among the rows."""
    if table.names is None or table.lines is None:
        return table
    named = [
        (name, column) for name, column in zip(table.names, table.columns, strict=True) if name
    ]
    if len(named) < 2 or not (repeated := named[0][1] == named[0][0]).any():
        return table
    for name, column in named[1:]:
        repeated &= column == name
    repeated = repeated.fill_null(False)
    mentions = sum(column.is_in(table.names).sum() for _, column in named)
    # In a flow network, "source" and "target" are nodes.
    if not repeated.any() or repeated.all() or (len(named) == 2 and mentions > 2 * repeated.sum()):
        return table
    notes.append(f"Skipped {counted(int(repeated.sum()), 'repeat')} of the header.")
    return table.filter(~repeated)


def without_mirrored_rows(network: Network) -> Network:
    """Make one edge of each pair if all are listed once each way, with no direction or time."""
    source, target = network.edges.T
    if network.directed or network.times is not None or source.sum() != target.sum():
        return network
    forward, backward = source * network.n_nodes + target, target * network.n_nodes + source
    order, mirrored = np.argsort(forward), np.argsort(backward)
    if (forward[order] != backward[mirrored]).any() or not np.diff(forward[order]).all():
        return network
    if network.weights is not None and (network.weights[order] != network.weights[mirrored]).any():
        return network
    if len(firsts := np.sort(order[order <= mirrored])) == network.n_edges:
        return network
    return replace(network.reordered(firsts), notes=(*network.notes, BOTH_WAYS))


def refuse_stray_rows(table: Table, source: pl.Series, target: pl.Series) -> None:
    """Refuse a first or last row that describes the table, and would be read as an edge."""
    _refuse_totals(table, source, target)
    _refuse_units(table, source, target)
    _refuse_size_line(table, source, target)
    _refuse_rounded_ids(table, source, target)


def refuse_unknown_header(place: str, edges: Ints, labels: pl.Series) -> None:
    """Refuse a first row of two words that is the only edge to touch no other."""
    one, other = (str(labels[int(node)]) for node in edges[0])
    if len(edges) < 6 or not all(map(_WORDS.fullmatch, (one, other))):
        return
    is_alone = (np.bincount(edges.ravel()) == 1)[edges].all(axis=1)
    if is_alone[0] and is_alone.sum() == 1:
        raise InputError(
            f"{place}: {shown(one)} and {shown(other)} are in no other row. If they are a header, "
            f"give --source {shown(one)} --target {shown(other)}; if an edge, --source 1 "
            "--target 2."
        )


def starts_with_column_numbers(table: Table) -> bool:
    """Whether a CSV file opens with 0,1 and so on, as pandas heads columns that have no names."""
    is_csv = ".csv" in table.origin.lower()
    return is_csv and all(str(cells[0]) == str(at) for at, cells in enumerate(table.columns))


def check_numbered_header(place: str, edges: Ints, notes: list[str]) -> None:
    """Point out a first row of 0,1. Refuse it if it would be the only repeat, or touch nothing."""
    remedy = "if it is pandas' header, give --source 0 --target 1"
    at_first = np.isin(edges[1:], edges[0])
    is_odd = not at_first.any()
    if at_first.all(axis=1).any():
        is_odd = len(np.unique(np.sort(edges) @ [edges.max() + 1, 1])) == len(edges) - 1
    if is_odd and len(edges) > 5:
        raise InputError(
            f"{place}: the first row is unlike the others; {remedy}, and if it is an edge, "
            "--source 1 --target 2."
        )
    notes.append(f"The first row, 0,1, is read as an edge; {remedy}.")


def _refuse_rounded_ids(table: Table, source: pl.Series, target: pl.Series) -> None:
    """Excel saves a long number as 1.23457E+18, which makes many nodes one."""
    for end in (source, target):
        if end.dtype == pl.String:
            is_rounded = end.head(1000).str.contains(r"^[1-9][.,][0-9]{1,5}E\+1[1-9]$")
            if is_rounded.sum() > max(2, len(is_rounded) / 2):
                row = is_rounded.arg_true()[0]
                raise table.error(
                    row,
                    f"{shown(end[row])} is an id that a spreadsheet has rounded; use the original "
                    "file, or import its ids as text and save it again",
                )


def _refuse_totals(table: Table, source: pl.Series, target: pl.Series) -> None:
    if table.lines is None or len(table) < 2:
        return
    first, *rest = (str(column[-1] or "") for column in table.columns)
    is_sum = re.fullmatch(r"(grand )?totals?:?|sum", first, re.IGNORECASE)
    is_numbers = not re.search(r"[^\W\d]", "".join(rest))
    if is_sum and is_numbers and not _recurs(first, source[:-1], target[:-1]):
        raise table.error(len(table) - 1, f"{shown(first)} is a totals row; delete it")


def _refuse_units(table: Table, source: pl.Series, target: pl.Series) -> None:
    if table.names is not None and table.lines is not None and len(table) > 1:
        first, second = (
            [_UNIT.fullmatch(str(end[row])) for end in (source, target)] for row in (0, 1)
        )
        if not all(first) or any(second) or any(is_value(str(cells[0])) for cells in table.columns):
            return
        if not _recurs(source[0], source[1:], target[1:]):
            raise table.error(0, "this row holds units or a rule, not an edge; delete it")


def _recurs(label: str, source: pl.Series, target: pl.Series) -> bool:
    return any((end.cast(pl.String) == label).any() for end in (source, target))


def _refuse_size_line(table: Table, source: pl.Series, target: pl.Series) -> None:
    if table.names is None and len(table) > 20 and target[0] == str(len(table) - 1):
        n_nodes = pl.concat([source[1:], target[1:]]).n_unique()
        if source[0] == str(n_nodes):
            raise table.error(
                0, "these are the counts of nodes and edges; delete the line, or else add a header"
            )
