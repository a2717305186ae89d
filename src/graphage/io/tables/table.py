"""Columns that have been read but not yet given a meaning."""

from contextlib import suppress
from dataclasses import dataclass, replace

import polars as pl

from graphage.errors import InputError
from graphage.io.documents import shown
from graphage.io.tables.headers import names_ages, words
from graphage.io.time_parsing import (
    MISSING,
    ParsedTimes,
    from_day_numbers,
    parse_ranges,
    parse_times,
)
from graphage.io.times.dates import COMPACT, MONTH_DOT_YEAR, SHEET_DAY_0

_DATE_WORDS = {"date", "onset", "month", "datum", "fecha"}
_DATES_LIKE_NUMBERS = {"%Y%m%d": COMPACT, "%m.%Y": MONTH_DOT_YEAR}


@dataclass(frozen=True)
class Table:
    """Columns, with their names if there was a header, and the line that each row was on.

    Empty cells are null. A frame has no ``lines``: its rows go by their position from 0.
    """

    origin: str
    names: list[str] | None
    columns: list[pl.Series]
    lines: pl.Series | None = None
    line_word: str = "line"
    decimal_comma: bool = False
    first_day: int = SHEET_DAY_0

    @property
    def header(self) -> list[str]:
        """The names, which are empty without a header."""
        return self.names or [""] * len(self.columns)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def locate(self, row: int) -> str:
        place = f"row {row}" if self.lines is None else f"{self.line_word} {self.lines[row]}"
        return f"{self.origin}, {place}"

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.locate(row)}: {problem}.")

    def title(self, column: int) -> str:
        """How messages refer to a column."""
        return f"column {shown(self.header[column]) if self.header[column] else column + 1}"

    def filter(self, keep: pl.Series) -> "Table":
        return self.gather(keep.arg_true())

    def gather(self, rows: pl.Series) -> "Table":
        lines, word = self.lines, self.line_word
        if lines is None:
            lines, word = pl.int_range(len(self), eager=True), "row"
        columns = [column.gather(rows) for column in self.columns]
        return replace(self, columns=columns, lines=lines.gather(rows), line_word=word)

    def times(
        self,
        column: int,
        date_format: str | None,
        ages: bool | None = None,
        latest: int | None = None,
    ) -> ParsedTimes:
        """Read a column as times or, with the column ``latest``, as the starts of ranges.

        Unless ``ages`` says, the column's name tells whether its numbers run backwards.
        """
        values, name = self.columns[column], self.header[column]
        expects_dates = date_format is None and not _DATE_WORDS.isdisjoint(words(name))
        ends = [values] if latest is None else [values, self.columns[latest]]
        for form, pattern in _DATES_LIKE_NUMBERS.items():
            if expects_dates and all(_all_match(end, pattern) for end in ends):
                date_format = form
        ages = names_ages(name) if ages is None else ages
        how = (
            lambda row: f"{self.locate(row)}, {self.title(column)}",
            date_format,
            self.decimal_comma,
        )
        if latest is None:
            times = parse_times(values, *how, ages=ages)
        else:
            times = parse_ranges(values, self.columns[latest], *how, ages=ages)
        if ages:
            note = f"Took {self.title(column)} for ages: the largest is the earliest."
            return replace(times, notes=(note, *times.notes))
        return from_day_numbers(times, self.first_day) if expects_dates else times


def _all_match(values: pl.Series, pattern: str) -> bool:
    """Whether a column has cells of this form, and no others but missing ones."""
    if values.dtype != pl.String and not values.dtype.is_integer():
        return False
    for part in (values[:9], values):  # most columns fail in their first cells
        text = part.cast(pl.String)
        matches = text.str.contains(pattern)
        if not text.filter(~matches).str.to_lowercase().is_in(MISSING).all():
            return False
    return matches.any()


def as_labels(column: pl.Series) -> pl.Series:
    """Make a column integers or text. Ids that a missing value turned into floats are integers."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
        if ((column == column.round()) & (column.abs() <= 2**53)).all():
            return column.cast(pl.Int64)
    if column.dtype.is_integer():
        narrow = column.cast(pl.Int64, strict=False)
        if narrow.null_count() == column.null_count():
            return narrow
    if column.dtype == pl.Binary:
        with suppress(pl.exceptions.PolarsError):  # older writers store text as bytes
            column = column.cast(pl.String)
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        spelled = [None if label is None else str(label) for label in column.to_list()]
        return pl.Series(column.name, spelled, pl.String)
    text = column.cast(pl.String)
    return text.set(is_empty.fill_null(False), None) if (is_empty := text == "").any() else text
