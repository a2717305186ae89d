"""Lists and tables of values, such as degrees or sizes, told apart from lists of edges."""

import re
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphage.arrays import Floats
from graphage.errors import InputError
from graphage.io.destinations import PathLike
from graphage.io.documents import Document, ReadOptions
from graphage.io.reading import detect_format, read_columns, read_document
from graphage.io.tables.cells import numbered_lines
from graphage.io.tables.frames import table_from_frame
from graphage.io.tables.headers import FILLER, find_column, is_value, names_ends_by_role, words
from graphage.io.tables.table import Table
from graphage.io.time_parsing import MISSING, parse_numbers
from graphage.network import Network, counted
from graphage.structure.ranks import correlation, mean_ranks

_VALUE_WORDS = {"degree", "degrees", "deg", "indegree", "outdegree", "k", "size", "value", "values"}
_FREQUENCY_WORDS = {"frequency", "frequencies", "freq", "count", "counts", "n", "occurrences"}
_Column = str | int | None


class Values(NamedTuple):
    """Numbers, how often each occurs if the table says so, and notes on how it was read."""

    values: Floats
    frequencies: Floats | None = None
    notes: tuple[str, ...] = ()


def read_values_or_network(
    path: PathLike,
    *,
    column: _Column = None,
    frequencies: _Column = None,
    format: str | None = None,
    **options: Any,
) -> Values | Network:
    """Read a list or table of values, or else a network, with ``read``'s options.

    Raises InputError for a table that could be either, naming the options that settle it.

    >>> from io import StringIO
    >>> read_values_or_network(StringIO("degree\\n3\\n\\n1.5")).values.tolist()
    [3.0, 1.5]
    """
    document = Document(path, asked := ReadOptions(**options))
    is_named = column is not None or frequencies is not None
    is_network = asked.directed is not None or bool(asked.source or asked.target)
    table = _single_column(document)
    if table is None and (is_named or (not is_network and _may_hold_values(document))):
        table = read_columns(document)
    if table is not None and (found := _find_values(table, column, frequencies)):
        return found
    document.notes.clear()
    return read_document(document, format)


def values_in_frame(frame: Any, column: _Column, frequencies: _Column) -> Values | None:
    """Return the values in a pandas or polars frame, or None if it lists edges."""
    return _find_values(table_from_frame(frame), column, frequencies)


def _may_hold_values(document: Document) -> bool:
    """Glance at the first lines, so that a long list of edges is parsed only once."""
    if (format := detect_format(document)) != "table":
        return format in ("xlsx", "parquet")
    head = _first_lines(document)
    if head and (_VALUE_WORDS | _FREQUENCY_WORDS) & set(words(head[0])):
        return True
    rows = [re.split(r"[\s,;|]+", line.replace('"', "")) for line in head[1:-1]]
    return all(len(row) == 2 for row in rows) and len({row[0] for row in rows}) == len(rows) > 2


def _find_values(table: Table, column: Any, frequencies: Any) -> Values | None:
    n_columns = len(table.columns)
    if column is None and frequencies is None:
        chosen = (0,) if n_columns == 1 else _by_names(table) or _by_shape(table)
        return _values(table, *chosen) if chosen else None
    if not all(isinstance(name, str | int | None) for name in (column, frequencies)):
        raise InputError("With a table, column and frequencies each name one of its columns.")
    counts = None
    if frequencies is not None:
        counts = find_column(table.origin, "frequencies", frequencies, table.header)
    if column is not None:
        return _values(table, find_column(table.origin, "column", column, table.header), counts)
    if n_columns != 2:
        raise InputError(f"{table.origin} has {n_columns} columns; name the values' with --column.")
    return _values(table, int(counts == 0), counts)


def _by_names(table: Table) -> tuple[int, ...]:
    """The column of values, then that of frequencies, if the header names them."""
    if table.names is None or names_ends_by_role(table.names, by_twins=False):
        return ()
    parts = [set(words(name)) for name in table.names]
    counts = [place for place, part in enumerate(parts) if part & _FREQUENCY_WORDS]
    named = [
        place for place, part in enumerate(parts) if part & _VALUE_WORDS and place not in counts
    ]
    if len(parts) > 2:  # a third column called value or count may belong to an edge
        named = [place for place in named if "degree" in table.names[place].lower()]
        counts = counts if named else []
    if len(named) > 1:
        titles = " and ".join(map(table.title, named))
        raise InputError(f"{table.origin} has values in {titles}; choose one with --column.")
    if named and counts and len(parts) == 2:
        return named[0], counts[0]
    if named and counts:
        raise InputError(
            f"{table.origin} has values in {table.title(named[0])}; name it with --column, and "
            f"add --frequencies if {table.title(counts[0])} says how often each occurs."
        )
    if named or len(counts) != 1:
        return tuple(named)
    # Beside words or ids, counts are themselves the values.
    other = 1 - counts[0]
    is_label = any(re.fullmatch(f"{FILLER}|rank", word) for word in parts[other])
    n_words = table.columns[other].cast(pl.Float64, strict=False).null_count()
    if is_label or n_words > len(table) / 2:
        return (counts[0],)
    return other, counts[0]


def _by_shape(table: Table) -> tuple[int, ...]:
    """Recognise a histogram without a telling header: values that rise, and counts that fall."""
    if len(table.columns) != 2 or len(table) < 5 or names_ends_by_role(table.header):
        return ()
    first, second = (column.cast(pl.Float64, strict=False).to_numpy() for column in table.columns)
    if not ((np.diff(first) > 0).all() and (second % 1 == 0).all() and np.ptp(second) > 0):
        return ()
    falls = correlation(mean_ranks(first), mean_ranks(second)) < -0.3
    # Numbered nodes come in an unbroken run, whereas large values leave gaps.
    if falls and np.mean(np.diff(first) != 1) > 0.1 and np.median(second[len(second) // 2 :]) < 3:
        return 0, 1
    # The counts of a short histogram with a hump are mostly different, and name no node.
    has_hump = len(table) < 100 and len(np.unique(second[second > first[-1]])) > len(table) / 2
    if falls or has_hump:
        raise InputError(
            f"{table.origin} could hold values and their frequencies (--frequencies 2), one value "
            "for each node (--column 2), or edges (--source 1 --target 2); say which."
        )
    return ()


def _values(table: Table, place: int, counts: int | None = None) -> Values:
    """Read a column, and perhaps one of frequencies. Rows that miss a number are left out."""
    columns = [table.columns[each] for each in (place, counts) if each is not None]
    columns = [each if each.dtype.is_numeric() else each.cast(pl.String) for each in columns]
    numbers = np.array(
        [parse_numbers(each, table.locate, table.decimal_comma, "a number") for each in columns]
    )
    numbers, notes = numbers[:, ~np.isnan(numbers).any(axis=0)], []
    if len(table.columns) > 1:
        how_often = "" if counts is None else f", and their frequencies from {table.title(counts)}"
        notes.append(f"The values were read from {table.title(place)}{how_often}.")
    if n_missing := len(table) - numbers.shape[1]:
        notes.append(f"Left out: {counted(n_missing, 'row')} with a missing number.")
    return Values(numbers[0], None if counts is None else numbers[1], tuple(notes))


def _first_lines(document: Document) -> list[str]:
    lines = (line.strip() for line in document.utf8[:65536].decode(errors="ignore").split("\n"))
    return [line for line in lines if line and line[0] not in "#%"][:100]


def _single_column(document: Document) -> Table | None:
    format = detect_format(document)
    if format in ("xlsx", "parquet"):
        table = read_columns(document)
        return table if len(table.columns) == 1 else None
    if format != "table":
        return None
    head = _first_lines(document)
    # A comma may part two nodes, so only --separator or a one-word header makes it a decimal one.
    separator = document.options.separator
    has_lone_header = bool(head) and not is_value(head[0]) and not re.search(r"[\s,;|]", head[0])
    parts = r"[\s;|]" if has_lone_header or separator not in (None, ",", "comma") else r"[\s,;|]"
    if not head or any(re.search(parts, line.rstrip(",;")) for line in head[1:] or head):
        return None
    cell = pl.col("text").str.strip_chars(' \t",;')
    lines = numbered_lines(document.utf8).with_columns(cell)
    lines = lines.filter(pl.col("text").str.contains("^[^#%]"))
    first = lines["text"].first() or ""
    if not is_value(str(first)) and str(first).lower() not in MISSING and len(head) > 1:
        lines = lines.slice(1)
    return Table(document.name, None, [lines["text"]], lines["line"])
