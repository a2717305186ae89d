"""Tables that are matrices: adjacency, or incidence between two kinds of node."""

from dataclasses import replace

import numpy as np
import polars as pl

from graphage.arrays import Floats
from graphage.errors import InputError
from graphage.io import limits
from graphage.io.documents import ReadOptions, listed
from graphage.io.formats.graphs import with_counts
from graphage.io.formats.matrices import matrix_network
from graphage.io.tables.headers import are_automatic, is_value, names_ends_by_role, names_time
from graphage.io.tables.table import Table, as_labels
from graphage.io.time_parsing import MISSING
from graphage.network import Network

Names = list[str] | None

_NO_EDGE = [*MISSING, "false", "inf"]
_WIDEST_EDGE_LIST = 4


def network_from_matrix(
    table: Table, options: ReadOptions, *, is_declared: bool = False
) -> Network | None:
    """Read a table that is plainly a matrix, or is declared one; return None for any other."""
    names_columns = (options.source, options.target, options.groups) != (None, None, None)
    if names_columns and not is_declared:
        return None
    table = _without_trailing_separator(table)
    _refuse_stray_cells(table)
    if not is_declared and not _may_be_matrix(table):
        return None
    rows, columns, cells = _margins(table)
    if cells is None or not cells.size:
        if is_declared:
            raise InputError(f"{table.origin} is no matrix: not all its cells are numbers.")
        return None
    place = None if options.bipartite else _match_margins(table.origin, rows, columns)
    is_labelled = place is not None or (rows is not None and rows == columns)
    is_square = cells.shape[0] == cells.shape[1] and (
        is_labelled or rows is None or columns is None or are_automatic(columns)
    )
    if place is not None:
        cells = cells[:, place]
    if not is_declared:
        # pandas numbers the rows and columns of a short edge list alike, too.
        is_named = is_labelled and (
            len(cells) > _WIDEST_EDGE_LIST or not all(map(is_value, rows or []))
        )
        if not is_named and not _is_plain(table, cells, is_square, rows, columns):
            return None
        if (cells < 0).any() or (not _is_binary(cells) and (cells + np.eye(*cells.shape)).all()):
            raise InputError(
                f"{table.origin} is a matrix of distances or correlations, which would join every "
                "pair; set the cells that are no edge to 0, or give --format matrix to take it so."
            )
    if np.isinf(cells).any():
        raise InputError(f"{table.origin} has an infinite cell; set those that are no edge to 0.")
    for names in (rows, columns):
        if names is not None and len(set(names)) < len(names):
            raise InputError(f"{table.origin}: two rows or columns of the matrix share a name.")
    return _network(cells, rows, columns, is_square and not options.bipartite, options)


def _without_trailing_separator(table: Table) -> Table:
    if len(table.columns) < 2 or table.header[-1] or table.columns[-1].count():
        return table
    return replace(table, names=table.names and table.names[:-1], columns=table.columns[:-1])


def _refuse_stray_cells(table: Table) -> None:
    """Name the cell that keeps a table whose rows and columns are named alike from being read."""
    if (
        len(table) < 3
        or len(table) != len(table.columns) - 1
        or table.columns[0].dtype != pl.String
    ):
        return
    if table.columns[0].to_list() == table.header[1:]:
        for at, column in enumerate(table.columns[1:], 1):
            if _numbers([column]) is None:
                row = next(
                    row for row in range(len(table)) if _numbers([column[row : row + 1]]) is None
                )
                raise table.error(row, f"in this matrix, {table.title(at)} must hold a number")


def _match_margins(origin: str, rows: Names, columns: Names) -> list[int] | None:
    """Find the column of each row's node, if rows and columns are named alike."""
    if rows is None or columns is None:
        return None
    if set(rows) != set(columns):
        rows, columns = ([name.casefold() for name in names] for names in (rows, columns))
    place = {name: at for at, name in enumerate(columns)}
    odd = sorted(place.keys() ^ set(rows))
    if not odd and len(rows) == len(columns):
        return [place[name] for name in rows]
    if 0 < len(odd) < len(place.keys() & set(rows)) and not all(map(is_value, odd)):
        raise InputError(
            f"{origin} is an adjacency matrix, but has only a row or only a column for "
            f"{listed(odd)}; spell the names alike, and delete any totals."
        )
    return None


def _may_be_matrix(table: Table) -> bool:
    """A quick look, before every cell is converted."""
    width = len(table.columns)
    if min(width, len(table) + 1) < 3 or (width < 4 and len(table) > width + 1):
        return False
    if any(column.dtype.is_nested() or column.dtype == pl.Object for column in table.columns):
        return False
    if abs(len(table) - width) <= 2 and len(table) <= limits.MAX_COLUMNS + 1:
        return _numbers([column.slice(1, 3) for column in table.columns[1:]]) is not None
    corner = _numbers([column.slice(1, 50) for column in table.columns[1:]])
    return corner is not None and bool(np.mean(corner <= 1) > 0.25)


def _numbers(columns: list[pl.Series]) -> Floats | None:
    found = []
    for column in columns:
        numbers = column
        if not column.dtype.is_numeric():
            text = column.cast(pl.String, strict=False).str.to_lowercase().fill_null("")
            text = text.replace(dict.fromkeys(_NO_EDGE, "0") | {"true": "1"})
            numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False)
            if numbers.has_nulls():
                return None
        found.append(numbers.cast(pl.Float64).fill_null(0).fill_nan(0).to_numpy())
    return np.column_stack(found) if found else None


def _margins(table: Table) -> tuple[Names, Names, Floats | None]:
    """Return the names of the rows and of the columns, where there are any, and the cells."""

    def spelled(column: pl.Series) -> list[str]:
        return as_labels(column).cast(pl.String).fill_null("").to_list()

    top, body = table.names, table.columns
    if top is None:
        first = [spelled(column.head(1))[0] for column in body]
        is_counting = first == list(map(str, range(len(first)))) and len(table) == len(first) + 1
        has_corner = not first[0] and all(first[1:]) and len(set(first)) == len(first)
        if (
            is_counting
            or has_corner
            or _numbers([pl.Series(first[1:])]) is None
            or (not is_value(first[0]) and first[1:] == spelled(body[0])[1:])
        ):
            top, body = first, [column.slice(1) for column in body]
    left = spelled(body[0])
    is_margin = top is not None and (not top[0] or sorted(top[1:]) == sorted(left))
    if is_margin or _numbers(body[:1]) is None:
        return left, top and top[1:], _numbers(body[1:])
    return None, top, _numbers(body)


def _is_binary(cells: Floats) -> bool:
    return bool(np.isin(cells, (0, 1)).all())


def _is_plain(table: Table, cells: Floats, is_square: bool, rows: Names, columns: Names) -> bool:
    """Whether numbers whose rows and columns are not named alike can only be a matrix."""
    if min(cells.shape) < 3 or (rows is not None and len(set(rows)) < len(rows)):
        return False
    is_small = cells.shape[1] <= _WIDEST_EDGE_LIST
    if columns and (any(map(names_time, columns)) or names_ends_by_role(columns, by_twins=False)):
        return False
    if not is_square:
        has_corner = rows is not None and table.names is not None and not table.names[0]
        are_counts = (
            has_corner and not all(map(is_value, rows or [])) and np.mean(cells == 0) > 0.25
        )
        return bool(are_counts) or (_is_binary(cells) and (rows is not None or cells.shape[1] > 3))
    has_pattern = _is_binary(cells) or np.array_equal(cells, cells.T)
    has_no_loops = not cells.diagonal().any()
    if not is_small:
        return has_pattern or has_no_loops
    if has_no_loops and not has_pattern and columns is None:
        raise InputError(
            f"{table.origin} may be an adjacency matrix; if so give --format matrix, and if it "
            "lists edges, --source 1 --target 2."
        )
    return has_pattern and has_no_loops


def _network(
    cells: Floats, rows: Names, columns: Names, is_square: bool, options: ReadOptions
) -> Network:
    edges, values = np.argwhere(cells), cells[cells != 0]
    note = (
        f"Read as an {'adjacency' if is_square else 'incidence'} matrix: each cell that is not 0 "
        "is an edge from its row to its column."
    )
    if is_square:
        labels = pl.Series(rows or columns or list(map(str, range(len(cells)))))
        network = matrix_network(edges, values, labels.to_numpy(), options)
    else:
        left, right = (
            pl.Series(names or list(map(str, range(count))))
            for names, count in zip((rows, columns), cells.shape, strict=True)
        )
        if left.is_in(right.implode()).any():
            left, right = "row " + left, "column " + right
        two_mode = Network(edges + np.array([0, len(left)]), pl.concat([left, right]).to_numpy())
        network = with_counts(two_mode, values, "entries", options)
    return replace(network, notes=(note, *network.notes))
