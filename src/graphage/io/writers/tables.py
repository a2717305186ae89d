"""Tables written as CSV, TSV, Parquet, xlsx or JSON."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from io import BytesIO
from typing import IO, Any

import polars as pl
import polars.selectors as cs

from graphage import progress
from graphage.errors import InputError
from graphage.io.destinations import (
    TABLE_SUFFIXES,
    PathLike,
    check_destination,
    replacing,
    scratch_folder,
)
from graphage.io.labels import label_series
from graphage.io.times import time_columns
from graphage.network import Network, counted

_SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767
_BLOCK_ROWS = 500_000
_RESULTS = re.compile(
    "(rank|time|time_ago)(_low|_high)?|rank_sd|(root_)?probability|node|dated|degree|parent"
)


def edge_table(network: Network) -> pl.DataFrame:
    """Return a network's edges: source, target and any time, time_low, time_high and weight.

    >>> edge_table(Network([[0, 1]], ["a", "b"], [3])).rows()
    [('a', 'b', 3)]
    """
    labels = label_series(network.labels)
    source, target = (labels.gather(ends) for ends in network.edges.T)
    ranges = () if network.time_ranges is None else network.time_ranges.T
    columns = (
        [] if network.times is None else time_columns(network.time_unit, network.times, ranges)
    )
    if network.weights is not None:
        columns.append(pl.Series("weight", network.weights))
    return pl.DataFrame({"source": source, "target": target}).with_columns(map(as_whole, columns))


def node_attributes(network: Network) -> list[pl.Series]:
    """Return the user's attributes of nodes, under names that no result could have.

    >>> tree = Network([[0, 1]], ["a", "b"], node_data=pl.DataFrame({"parent": ["Jo", "Al"]}))
    >>> node_attributes(tree)[0].name
    'parent_given'
    """
    given = [] if network.node_data is None else network.node_data.get_columns()
    names = {column.name for column in given}
    for at, column in enumerate(given):
        if _RESULTS.fullmatch(name := column.name):
            while name in names:
                name += "_given"
            given[at] = column.alias(name)
    return given


def as_whole(column: pl.Series) -> pl.Series:
    """Make integers of a column of floats, if all are whole."""
    if column.dtype.is_float() and ((column == column.round()) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    return column


def plain_columns(frame: pl.DataFrame) -> pl.DataFrame:
    """Turn a user's columns into what every format holds: numbers, flags, dates and text."""
    columns = []
    for column in frame:
        kind = column.dtype
        if kind == pl.Decimal:
            column = column.cast(pl.Float64)
        elif kind == pl.Datetime and getattr(kind, "time_zone", None):
            column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        elif not (kind.is_numeric() or kind in (pl.Boolean, pl.String, pl.Date, pl.Datetime)):
            texts = [None if cell is None else str(cell) for cell in column.to_list()]
            column = pl.Series(column.name, texts, pl.String)
        columns.append(column)
    return pl.DataFrame(columns)


def write_table(frame: pl.DataFrame, path: PathLike) -> list[str]:
    """Write a table in the format that the path's suffix names, whole or not at all.

    Returns sentences for the summary, on anything that had to be changed.
    """
    suffix = check_destination(path, TABLE_SUFFIXES)
    notes: list[str] = []
    frame = frame if suffix == ".parquet" else plain_columns(frame)
    if suffix.startswith(".csv"):
        frame, notes = _guard_formulas(frame, path)
    with replacing(path) as temporary:
        # Both are packed in memory, since their writers do not report a full disk as an OSError.
        if suffix == ".xlsx":
            temporary.write_bytes(_workbook(frame).getbuffer())
        elif suffix == ".parquet":
            frame.write_parquet(packed := BytesIO())
            temporary.write_bytes(packed.getbuffer())
        elif suffix == ".json":
            frame.write_json(temporary)
        else:
            from xopen import xopen

            packing = "gz" if suffix.endswith(".gz") else None
            with xopen(temporary, "wb", threads=0, format=packing) as stream:
                write_delimited(frame, stream, "," if suffix.startswith(".csv") else "\t")
    return notes


def write_delimited(frame: pl.DataFrame, stream: IO[bytes], separator: str) -> None:
    """Write text in blocks, so that memory stays small and Ctrl-C gets through."""
    # Unquoted, the spaces around a label would be trimmed when it is read again.
    padded = frame.select(cs.string().str.contains(r"^\s|\s$").any())
    quote_all = padded.width > 0 and any(padded.row(0))
    for start in range(0, max(len(frame), 1), _BLOCK_ROWS):
        block = BytesIO()
        frame.slice(start, _BLOCK_ROWS).write_csv(
            block,
            separator=separator,
            include_header=start == 0,
            quote_style="non_numeric" if quote_all else "necessary",
            datetime_format="%Y-%m-%dT%H:%M:%S%.f",
        )
        stream.write(block.getbuffer())


def _guard_formulas(frame: pl.DataFrame, path: PathLike) -> tuple[pl.DataFrame, list[str]]:
    """Put an apostrophe before text that a spreadsheet would run."""
    names, count = _guarded(pl.Series(frame.columns))
    frame = frame.rename(dict(zip(frame.columns, names, strict=True)))
    for column in frame.select(cs.string()):
        guarded, n_guarded = _guarded(column)
        frame, count = frame.with_columns(guarded), count + n_guarded
    note = (
        f"In {path}, an apostrophe guards {counted(count, 'cell')} that a spreadsheet would run "
        "as a formula; .tsv, .xlsx and .parquet keep labels unchanged."
    )
    return frame, [note] if count else []


def _guarded(text: pl.Series) -> tuple[pl.Series, int]:
    # Text that already looks guarded is guarded again, so that no two labels merge.
    risky = text.str.contains(r"^'*(\s*[=+\-@]|[\t\r])")
    if not risky.any():
        return text, 0
    risky &= ~text.str.contains(r"^'*[+-]?[0-9]+(\.[0-9]+)?$")
    return ("'" + text).zip_with(risky, text).alias(text.name), int(risky.sum())


def _workbook(frame: pl.DataFrame) -> BytesIO:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if len(frame) >= _SHEET_ROWS:
        raise InputError(
            f"A sheet holds {_SHEET_ROWS - 1:,} rows and this table has {len(frame):,}; "
            "write .csv or .parquet instead."
        )
    frame, packed = frame.with_columns(_fit_for_sheet(column) for column in frame), BytesIO()
    with scratch_folder() as folder, progress.job("Writing the sheet") as update:
        workbook = Workbook(packed, {"constant_memory": True, "tmpdir": folder})
        sheet = workbook.add_worksheet()
        try:
            _fill_sheet(workbook, sheet, frame, update)
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            with suppress(OSError):  # left open, it would complain again when it is collected
                sheet.row_data_fh.close()
    return packed


def _fill_sheet(
    workbook: Any, sheet: Any, frame: pl.DataFrame, update: Callable[[float], None]
) -> None:
    sheet.freeze_panes(1, 0)
    writers = []
    for index, column in enumerate(frame):
        sheet.write_string(0, index, column.name)
        if column.dtype in (pl.Date, pl.Datetime):
            pattern = "yyyy-mm-dd" if column.dtype == pl.Date else "yyyy-mm-dd hh:mm:ss"
            style = workbook.add_format({"num_format": pattern})
            sheet.set_column(index, index, len(pattern) + 2, style)
            writers.append((sheet.write_datetime, style))
        elif column.dtype == pl.String:
            writers.append((sheet.write_string, None))
        else:
            writers.append((sheet.write, None))
    for row, cells in enumerate(frame.iter_rows(), start=1):
        for index, (cell, (write, style)) in enumerate(zip(cells, writers, strict=True)):
            if cell is not None:
                write(row, index, cell, style)
        if row % 5000 == 0:
            update(row / len(frame))


def _fit_for_sheet(column: pl.Series) -> pl.Series:
    """Turn into text what a sheet would round or cannot hold: long ids and dates far off."""
    if column.dtype.is_float():
        return column.set(~column.is_finite().fill_null(False), None)
    if column.dtype.is_integer():
        fits = (column.cast(pl.Float64).abs() < 1e15).all()
    elif column.dtype in (pl.Date, pl.Datetime):
        fits = column.cast(pl.Date).is_between(date(1900, 3, 1), date.max).all()
    else:
        fits = column.dtype == pl.Boolean
    if fits:
        return column
    text = column.cast(pl.String)
    if (text.str.len_chars() > _CELL_CHARACTERS).any():
        raise InputError(
            f"A cell holds {_CELL_CHARACTERS:,} characters and column {column.name!r} has a "
            "longer label; write .csv or .parquet instead."
        )
    return text
