"""Columns of times as people write them: numbers, Unix stamps, dates and ranges."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from graphage.arrays import Floats
from graphage.errors import InputError
from graphage.io.documents import listed, refuse_cells
from graphage.io.times import dates, ranges
from graphage.moments import (
    SECONDS_PER_DAY,
    Locate,
    TimeUnit,
    are_unix_stamps,
    as_floats,
    is_calendar,
    middles,
    tidy_bounds,
)
from graphage.network import counted

MISSING = ["", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "unknown", "?", "-", "."]
MISSING += ["missing", "unk", "not known", "not available", "\\n", "--", "\u2013", "\u2014"]

# What records and sequence databases write for a date that they lack.
_NO_DATE = (
    r"^(missing\b.*|not [a-z ]+|no (date|data)|n\.?d\.?|n\.a\.?|nk|tbd|pending|undated|asymptomatic"
    r"|unspecified|restricted access|[0x?]{4}(-[0x?]{2}){2}( 00:00:00)?|[x?]{2,4}"
    r"|1900-01-00|(0?0[./]0?1|0?1/0?0)[./]1900)$"  # how Excel shows a date of 0
)
_NUMBER = r"^[+-]?(?:[0-9]*|[0-9]{1,3}(?:[., '][0-9]{3})+)(?:[.,][0-9]*)?(?:[eE][+-]?[0-9]+)?$"


@dataclass(frozen=True)
class ParsedTimes:
    """Parsed times, NaN where unknown, with anything that the summary should say of them.

    Unless all are exact, ``ranges`` has each one's earliest and latest, and ``values`` the middle.
    """

    values: Floats
    unit: TimeUnit
    notes: tuple[str, ...] = ()
    ranges: Floats | None = None

    @classmethod
    def of(cls, bounds: Floats, unit: TimeUnit, notes: tuple[str, ...] = ()) -> "ParsedTimes":
        """Hold times that are given as their earliest and latest."""
        is_exact = not (bounds[:, 0] < bounds[:, 1]).any()
        return cls(middles(bounds), unit, notes, None if is_exact else bounds)

    @property
    def bounds(self) -> Floats:
        """The earliest and latest of each, equal if it is exact."""
        return np.column_stack([self.values] * 2) if self.ranges is None else self.ranges

    @property
    def values_or_ranges(self) -> Floats:
        """What a Network takes as its times."""
        return self.values if self.ranges is None else self.ranges


def parse_times(
    column: pl.Series,
    locate: Locate,
    date_format: str | None = None,
    decimal_comma: bool = False,
    *,
    ages: bool = False,
) -> ParsedTimes:
    """Read a column of any type as times. ``decimal_comma`` settles what 1,234 means.

    With ``ages`` the numbers run backwards, and are negated.

    >>> parse_times(pl.Series(["2 Jan 1970", None]), str).values.tolist()
    [86400.0, nan]
    >>> parse_times(pl.Series(["[3:5]", ">4"]), str).ranges.tolist()
    [[3.0, 5.0], [4.0, inf]]
    """
    times = _with_note(_parse(column, locate, date_format, decimal_comma, ages))
    return as_ages(times, locate) if ages else times


def parse_ranges(
    earliest: pl.Series,
    latest: pl.Series,
    locate: Locate,
    date_format: str | None = None,
    decimal_comma: bool = False,
    *,
    ages: bool = False,
) -> ParsedTimes:
    """Read two columns as the ends of ranges. Where one is empty, that end is open."""
    if earliest.dtype != latest.dtype:
        earliest, latest = earliest.cast(pl.String), latest.cast(pl.String)
    ends, count = pl.concat([earliest, latest.alias(earliest.name)]), len(earliest)
    if ends.dtype == pl.String or ends.dtype.is_float():
        ends = ends.set(ends.cast(pl.Float64, strict=False).is_infinite().fill_null(False), None)
    times = _parse(ends, lambda row: locate(row % count), date_format, decimal_comma, ages)
    bounds = np.column_stack([times.bounds[:count, 0], times.bounds[count:, 1]])
    if ages:
        times = as_ages(times, locate)
        bounds = _in_order(0 - bounds)
    return _with_note(_ranged(bounds, times.unit, times.notes, locate))


def as_ages(times: ParsedTimes, locate: Locate) -> ParsedTimes:
    """Take numbers to run backwards."""
    if times.unit in ("date", "datetime"):
        raise InputError(f"{locate(0)}: these are dates, not ages; give --no-ages.")
    spans = None if times.ranges is None else 0 - times.ranges[:, ::-1]
    return replace(times, values=0 - times.values, unit="age", ranges=spans)


def from_day_numbers(times: ParsedTimes, first_day: int = dates.SHEET_DAY_0) -> ParsedTimes:
    """Take numbers for a spreadsheet's dates if all would then fall between 1982 and 2064."""
    known = times.values[~np.isnan(times.values)]
    if times.unit != "number" or not len(known) or not dates.are_day_numbers(known).all():
        return times
    seconds = dates.from_day_numbers(times.bounds, first_day)
    note = f"Took dates such as {known[0]:g} for a spreadsheet's day numbers."
    return ParsedTimes.of(seconds, dates.unit_of(seconds), (*times.notes, note))


def _parse(
    column: pl.Series, locate: Locate, date_format: str | None, decimal_comma: bool, ages: bool
) -> ParsedTimes:
    if isinstance(column.dtype, pl.List | pl.Array) and not column.dtype.inner.is_nested():
        pairs = column.cast(pl.List(pl.String)).list.eval(pl.element().fill_null(""))
        column = "[" + pairs.list.join(";") + "]"
    if column.dtype == pl.Duration:
        column = column.dt.total_microseconds() / 1e6
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
        raise InputError(f"{locate(0)}: times must be numbers or dates, not {column.dtype}.")
    times = _parse_plain(column, locate, date_format, decimal_comma)
    if times is None:
        times = _parse_spelled(column.cast(pl.String), locate, date_format, decimal_comma, ages)
    return times


def _parse_plain(
    column: pl.Series, locate: Locate, date_format: str | None, decimal_comma: bool
) -> ParsedTimes | None:
    """The fast ways, for a column that is all numbers or all dates of one form."""
    if column.dtype in (pl.Date, pl.Datetime):
        seconds = dates.seconds(column)
        return ParsedTimes(seconds, dates.unit_of(seconds))
    if not column.dtype.is_numeric():
        column = column.cast(pl.String)
    if date_format is None and (values := _as_numbers(column, locate, decimal_comma)) is not None:
        if (values > 2**53).any() and not column.dtype.is_float():
            whole = column.cast(pl.Int64, strict=False)
            is_known = ~np.isnan(values)
            if whole.count() == is_known.sum():
                values[is_known] = as_floats(whole.drop_nulls().to_numpy())
        return ParsedTimes(values, "unix" if are_unix_stamps(values) else "number")
    found = dates.parse_uniform(column.cast(pl.String), date_format)
    return None if found is None else ParsedTimes(found, dates.unit_of(found))


def _as_numbers(column: pl.Series, locate: Locate, decimal_comma: bool) -> Floats | None:
    """Read numbers, unless some cells are of another kind, such as dates or ranges."""

    def spell_numbers(cells: pl.Series) -> bool:
        odd = cells.filter(cells.cast(pl.Float64, strict=False).is_null())
        return not odd.count() or _tidy(odd).str.contains(_NUMBER).all()

    if not spell_numbers(column.head(100)):
        return None
    try:
        return parse_numbers(column, locate, decimal_comma, "a time")
    except InputError:
        if spell_numbers(column):
            raise
        return None


def _parse_spelled(
    column: pl.Series, locate: Locate, date_format: str | None, decimal_comma: bool, ages: bool
) -> ParsedTimes:
    """Read each distinct cell once, and the two ends of a range as two cells."""
    written = column.unique(maintain_order=True).drop_nulls()
    text = _tidy(written)
    is_remark = text.str.contains(f"(?i){_NO_DATE}").fill_null(False)
    remarks, text = text.filter(is_remark).to_list(), text.set(is_remark, None)
    earliest, latest, is_range = ranges.split(text, date_format, ages=ages)
    ends = _tidy(pl.concat([earliest, latest.filter(is_range)]))
    owner = np.concatenate([np.arange(len(text)), is_range.arg_true().to_numpy()])

    def locate_end(end: int) -> str:
        return locate((column == written[int(owner[end])]).arg_true()[0])

    unit: TimeUnit
    if date_format is not None or dates.has_dates(ends):
        spans, notes = dates.parse_mixed(ends, written.gather(owner), locate_end, date_format)
        unit = dates.unit_of(spans)
    else:
        problem = "may be a range or a day; write a range like 3..4, and a date with its year"
        refuse_cells(ends.str.contains("^[0-9]{1,3}-[0-9]{1,3}$"), ends, locate_end, problem)
        what = "an age" if ages else "a time, unless --date-format describes it"
        numbers = parse_numbers(ends, locate_end, decimal_comma, what)
        spans, notes = np.column_stack([numbers, numbers]), ()
        unit = "unix" if are_unix_stamps(numbers) else "number"
    if remarks:
        notes = *notes, f"Took {listed(remarks, 5)} to mean that a time is unknown."
    bounds = spans[: len(text)]
    bounds[is_range.to_numpy(), 1] = spans[len(text) :, 1]
    bounds = _in_order(bounds) if ages else bounds
    times = _ranged(bounds, unit, notes, locate_end)

    def spread(values: Floats) -> Floats:
        return column.replace_strict(written, values, default=None).to_numpy(writable=True)

    wide = None if times.ranges is None else np.column_stack(list(map(spread, times.ranges.T)))
    return replace(times, values=spread(times.values), ranges=wide)


def _in_order(bounds: Floats) -> Floats:
    """Ranges of ages are written with either end first."""
    return np.where(bounds[:, :1] > bounds[:, 1:], bounds[:, ::-1], bounds)


def _ranged(bounds: Floats, unit: TimeUnit, notes: tuple[str, ...], locate: Locate) -> ParsedTimes:
    bounds = tidy_bounds(bounds, locate)
    is_wide = bounds[:, 0] < bounds[:, 1]
    if unit == "datetime":  # a range that ends on a day includes that day
        ends = np.where(is_wide & np.isfinite(bounds[:, 1]), bounds[:, 1], 1)
        bounds[ends % SECONDS_PER_DAY == 0, 1] += SECONDS_PER_DAY - 1
    return ParsedTimes.of(bounds, unit, notes)


def _with_note(times: ParsedTimes) -> ParsedTimes:
    if times.ranges is None:
        return times
    count = int((times.ranges[:, 0] < times.ranges[:, 1]).sum())
    noun = "date" if is_calendar(times.unit) else "time"
    note = f"For {counted(count, noun)}, only a range is known."
    return replace(times, notes=(*times.notes, note))


def parse_numbers(column: pl.Series, locate: Locate, decimal_comma: bool, what: str) -> Floats:
    """Read numbers, with decimal commas and thousands marks, and NaN for missing values."""
    numbers = column.cast(pl.Float64, strict=False)
    if numbers.null_count() > column.null_count():
        text = _plain_numbers(_tidy(column), locate, decimal_comma)
        numbers = text.cast(pl.Float64, strict=False)
        remedy = f"is not {what}; correct it, or leave it empty if unknown"
        refuse_cells(numbers.is_null() & text.is_not_null(), column, locate, remedy)
    refuse_cells(numbers.is_infinite(), column, locate, "is not finite; leave it empty if unknown")
    return numbers.to_numpy(writable=True)


def _tidy(text: pl.Series) -> pl.Series:
    if (text.str.len_bytes() != text.str.len_chars()).any():
        text = text.str.normalize("NFKC").str.replace_all("\u2212", "-", literal=True)
    text = text.str.strip_chars()
    return text.set(text.str.to_lowercase().is_in(MISSING).fill_null(False), None)


def _plain_numbers(text: pl.Series, locate: Locate, decimal_comma: bool) -> pl.Series:
    def fits(thousands: str, point: str) -> pl.Series:
        whole = rf"([1-9][0-9]{{0,2}}([{thousands} '][0-9]{{3}})+|[0-9]*)"
        return text.str.contains(rf"^[+-]?{whole}([{point}][0-9]*)?([eE][+-]?[0-9]+)?$")

    with_point, with_comma = fits(",", "."), fits(".", ",")
    has_comma = text.str.contains(",", literal=True)
    if has_comma.any() and with_point.all() and with_comma.all() and not decimal_comma:
        problem = "has a comma that could mark decimals or thousands; save numbers without commas"
        refuse_cells(has_comma, text, locate, problem)
    if with_comma.sum() + has_comma.any() > with_point.sum():
        plain = text.str.replace_all("[. ']", "").str.replace(",", ".", literal=True)
        return plain.zip_with(with_comma, text + "?")
    return text.str.replace_all("[, ']", "").zip_with(with_point, text)
