"""The two columns that hold each edge's nodes, told by their names and their contents."""

from dataclasses import replace

import polars as pl

from graphage.errors import InputError
from graphage.io.documents import ReadOptions, find_name
from graphage.io.tables.columns.times import holds_times
from graphage.io.tables.headers import (
    Ends,
    are_automatic,
    choose_ends,
    is_value,
    names_ends_by_role,
    twins,
)
from graphage.io.tables.table import Table, as_labels
from graphage.io.time_parsing import MISSING

_ARROWS = ["->", "-->", "--", "=>", "<->", "pp", "pd"]


def with_ends_apart(table: Table) -> Table:
    """Cytoscape's table of edges has the nodes only in each edge's name: ``a (pp) b``."""
    at, kind_at = (find_name(name, table.header) for name in ("name", "interaction"))
    if at is None or kind_at is None or names_ends_by_role(table.header):
        return table
    name, kind = (as_labels(table.columns[each]).cast(pl.String) for each in (at, kind_at))
    parts = name.str.split(" (" + kind + ") ")
    source, target = parts.list.first(), parts.list.last()
    if not (parts.list.len() == 2).all(ignore_nulls=False):
        return table
    return replace(
        table,
        names=[*table.header[:at], "source", "target", *table.header[at + 1 :]],
        columns=[*table.columns[:at], source, target, *table.columns[at + 1 :]],
    )


def find_ends(table: Table, options: ReadOptions) -> Ends:
    """Choose the columns of sources and targets."""
    names = table.header
    if are_automatic(names) and options.source not in names and options.target not in names:
        names = [""] * len(names)
    ends = choose_ends(table.origin, names, options)
    if options.source is None and _are_a_period(table, ends):
        raise InputError(
            f"{table.origin}: {table.title(ends.source)} seems to hold times; name the nodes with "
            f"--source and --target, and give --time {names[ends.source]}."
        )
    if ends.is_line_list and options.target is None:
        return replace(ends, target=_column_of_cases(table, ends))
    pairs = [Ends(*pair) for pair in twins(names)]
    if len(pairs) > 1 and ends == pairs[0] and (options.source, options.target) == (None, None):
        # BioGRID names each interactor in several ways, of which some have gaps.
        return next((pair for pair in pairs if _is_complete(table, pair)), ends)
    if any(names) or len(names) < 3 or (options.source, options.target) != (None, None):
        return ends
    first, second = (table.columns[end].head(1000) for end in (ends.source, ends.target))
    if second.dtype == pl.String and second.is_in(_ARROWS).all():
        return Ends(0, 2)
    if holds_times(first) and not holds_times(second):
        raise table.error(
            0, "the first column holds times; say so with --time 1, or give --source and --target"
        )
    return ends if ends != Ends(0, 1) else _ends_without_header(table)


def _are_a_period(table: Table, ends: Ends) -> bool:
    """Beside two other columns, from and to may say how long a tie lasted."""
    if len(table.columns) < 4 or table.header[ends.source].lower() not in ("from", "start"):
        return False
    cells = [as_labels(table.columns[end].head(1000)) for end in (ends.source, ends.target)]
    starts, stops = (each.cast(pl.Float64, strict=False) for each in cells)
    if not starts.count():
        return holds_times(cells[0])
    return pl.concat([starts, stops]).is_between(1800, 2100).all() and (starts <= stops).all()


def _ends_without_header(table: Table) -> Ends:
    """The first two columns, unless it is the third that shares its nodes with one of them."""
    heads = [as_labels(column.head(1000)).cast(pl.String) for column in table.columns[:3]]
    first, second, third = (set(head.drop_nulls()) for head in heads)
    names = {name for name in third if not is_value(name) and name.lower() not in MISSING}
    shares_names = first.isdisjoint(second) and not names.isdisjoint(first | second)
    # Contact data is often "second, node, node", all whole numbers.
    shares_numbers = (
        min(len(first), len(third)) >= 10
        and len(third) < 0.8 * len(heads[2])
        and len(second & third) > 0.4 * len(second | third)
        and len(first & (second | third)) < 0.2 * len(first)
    )
    if not shares_names and not shares_numbers:
        return Ends(0, 1)
    numbers = heads[0].cast(pl.Int64, strict=False)
    if not numbers.has_nulls() and numbers[0] in (0, 1) and (numbers.diff() == 1).all():
        return Ends(1, 2)
    source = 2 if names.isdisjoint(first) else 1
    raise table.error(
        0,
        f"columns {source} and 3 seem to hold the nodes, and there is no header; say which do, "
        f"as in --source {source} --target 3, and give --time if a column holds times",
    )


def _is_complete(table: Table, ends: Ends) -> bool:
    cells = (as_labels(table.columns[end]).cast(pl.String) for end in (ends.source, ends.target))
    return not any(column.has_nulls() or (column == "-").any() for column in cells)


def _column_of_cases(table: Table, ends: Ends) -> int:
    """The column named for cases may be their status, and another hold the infectors' names."""

    def labels(at: int) -> pl.Series:
        return as_labels(table.columns[at].head(10_000)).cast(pl.String).drop_nulls()

    infectors, named = labels(ends.source).unique(), labels(ends.target)
    if len(table.columns) < 3 or infectors.is_in(named.implode()).any():
        return ends.target
    for at in range(len(table.columns)):
        cases = labels(at)
        is_id = at != ends.source and cases.n_unique() > max(named.n_unique(), 0.9 * len(named))
        if is_id and 2 * infectors.is_in(cases.implode()).sum() > len(infectors):
            return at
    return ends.target
