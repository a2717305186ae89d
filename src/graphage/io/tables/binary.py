"""Workbooks and Parquet files."""

import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import polars as pl

from graphage.errors import InputError
from graphage.io import limits
from graphage.io.documents import Document, shown
from graphage.io.tables.edge_lists import network_from_table
from graphage.io.tables.frames import table_from_frame
from graphage.io.tables.headers import Row
from graphage.io.tables.layout import COMMENT_MARKS, HEAD_ROWS, find_layout, find_named_header
from graphage.io.tables.table import Table
from graphage.io.times.dates import SHEET_DAY_0
from graphage.network import Network, counted

_DAY_0_OF_1904 = SHEET_DAY_0 + 1462
_MOST_CELLS = 100_000_000
_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+[0-9]+:([A-Z]{1,3})([0-9]{1,7})"')


def read_workbook(document: Document) -> Network:
    """Read the edge list on a workbook's sheet."""
    return network_from_table(workbook_table(document), document.options)


def read_parquet(document: Document) -> Network:
    """Read the edge list in a Parquet file."""
    return network_from_table(parquet_table(document), document.options)


@contextmanager
def _parsing(document: Document, kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a parser written in Rust panics with a BaseException
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{document.name} is not a readable {kind} ({cause}); "
            "it may be cut off, so save it again."
        ) from None


def parquet_table(document: Document) -> Table:
    """Return the columns of a Parquet file."""
    # Before version 2, polars would load pandas' periods as plain numbers.
    if pl.get_extension_type("pandas.period") is None:
        pl.register_extension_type("pandas.period", pl.Extension)
    with _parsing(document, "Parquet file"), _any_time_zone():
        rows = pl.scan_parquet(document.content)
        limits.require_edges(document.name, rows.select(pl.len()).collect().item())
        table = table_from_frame(rows, document.name)
    # A table that came from a spreadsheet keeps its empty rows.
    if not table.columns or not all(column.has_nulls() for column in table.columns):
        return table
    return table.filter(
        pl.select(pl.any_horizontal(map(pl.Series.is_not_null, table.columns))).to_series()
    )


@contextmanager
def _any_time_zone() -> Iterator[None]:
    """polars panics at a zone such as +05:30, unless this variable is set."""
    name = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
    was_set = name in os.environ
    os.environ.setdefault(name, "1")
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop(name, None)


def workbook_table(document: Document) -> Table:
    """Return the table on the sheet that was asked for, or on the only one that can be meant."""
    import fastexcel

    with _parsing(document, "workbook"):
        _require_modest_sheets(document)
        workbook = fastexcel.read_excel(document.content)
        names = workbook.sheet_names
        if document.options.sheet is not None:
            names = [names[document.choose("sheet", names)]]
        sheets = {name: grid for name in names if len(grid := _cells(workbook, name))}
    if not sheets:
        raise InputError(f"{document.name} is empty; check the step that wrote it, and --sheet.")
    suited = [name for name, grid in sheets.items() if _suits(document, grid)]
    choices = suited or list(sheets)
    name = choices[0] if len(choices) == 1 else names[document.choose("sheet", names)]
    if len(workbook.sheet_names) > 1:
        document.notes.append(f"Read the sheet {shown(name)}.")
    layout = find_layout(document, _head(sheets[name]))
    rows = sheets[name].filter(pl.col("row") >= layout.first_line)
    is_remark = pl.nth(1).str.head(1).is_in(COMMENT_MARKS).fill_null(False)
    kept = rows.filter(~is_remark | (pl.sum_horizontal(pl.all().is_not_null()) > 2))
    if skipped := len(rows) - len(kept):
        document.notes.append(f"Skipped {counted(skipped, 'comment')} among the rows.")
    lines, *columns = kept.get_columns()
    first_day = _DAY_0_OF_1904 if _counts_from_1904(document) else SHEET_DAY_0
    return Table(document.name, layout.names, columns, lines, "row", first_day=first_day)


def _suits(document: Document, grid: pl.DataFrame) -> bool:
    """Whether a sheet's header names edges or, if nodes are wanted, it is some other table."""
    names_edges = find_named_header(document, list(_head(grid).values())) is not None
    if document.options.of_nodes:
        return not names_edges and len(grid) > 1 and grid.drop("row").width > 1
    return names_edges


def _counts_from_1904(document: Document) -> bool:
    """Older workbooks from a Mac number their days from 1904."""
    if not document.content.startswith(b"PK"):
        return False
    with zipfile.ZipFile(BytesIO(document.content)) as archive:
        settings = (
            archive.read("xl/workbook.xml") if "xl/workbook.xml" in archive.namelist() else b""
        )
    return re.search(rb"""date1904=["'](1|true)""", settings) is not None


def _require_modest_sheets(document: Document) -> None:
    """The parser reserves memory for every cell between a sheet's first and last."""
    if not document.content.startswith(b"PK"):
        return
    with zipfile.ZipFile(BytesIO(document.content)) as archive:
        for name in archive.namelist():
            with archive.open(name) as part:
                last = _LAST_CELL.search(part.read(4096))
            if last is not None:
                width = sum((code - 64) * 26**place for place, code in enumerate(last[1][::-1]))
                if width * int(last[2]) > _MOST_CELLS:
                    raise InputError(
                        f"{document.name} has a sheet that reaches {(last[1] + last[2]).decode()}, "
                        f"over the limit of {_MOST_CELLS:,} cells; copy the table to a new one."
                    )


def _cells(workbook: Any, name: str) -> pl.DataFrame:
    """A sheet's rows that are not empty, as trimmed text, after a column of row numbers."""

    def load(kind: str) -> pl.DataFrame:
        return pl.DataFrame(workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind))

    text = load("string")
    if text.is_empty():
        return text
    if text.select(pl.any_horizontal(pl.all().str.contains(r"^-?[0-9]+\.[0-9]+$").any())).item():
        # As text, the parser rounds numbers to nine decimals.
        text = text.with_columns(
            numbers.cast(pl.String)
            .zip_with((numbers != cells.cast(pl.Float64, strict=False)).fill_null(False), cells)
            .alias(cells.name)
            for cells, numbers in zip(text, load("float"), strict=True)
        )
    text = text.select(pl.all().str.strip_chars().replace("", None))
    return text.with_row_index("row", 1).filter(pl.any_horizontal(pl.exclude("row").is_not_null()))


def _head(grid: pl.DataFrame) -> dict[int, Row]:
    return {row: [cell or "" for cell in cells] for row, *cells in grid.head(HEAD_ROWS).iter_rows()}
