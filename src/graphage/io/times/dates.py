"""Dates in all their spellings, as seconds since 1970."""

import re
from datetime import date

import numpy as np
import polars as pl

from graphage.arrays import Flags, Floats
from graphage.errors import InputError
from graphage.io.documents import refuse_cells, shown
from graphage.moments import SECONDS_PER_DAY, Locate, TimeUnit, as_floats

SHEET_DAY_0 = -25_569
"""The day, counted from 1970, that spreadsheets call 0."""

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
CLOCK = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?"
DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
    rf"(?P<first>[0-9]{{1,4}}|{_MONTH})(?:st|nd|rd|th)?[-/., ]+"
    rf"(?P<second>[0-9]{{1,2}}|{_MONTH})(?:st|nd|rd|th)?[-/., ]+(?P<third>[0-9]{{1,4}})"
)
COMPACT = "^((?:1[89]|20)[0-9]{2})(0[1-9]|1[0-2])([0-3][0-9])$"
MONTH_DOT_YEAR = r"^(0?[1-9]|1[0-2])\.(1[89]|20)[0-9]{2}$"
# Forms that become one of the usual ones.
_RESPELT = {
    COMPACT: "$1-$2-$3",
    rf"^([0-9]{{1,2}})({_MONTH})([0-9]{{2,4}})$": "$1 $2 $3",  # Stata and SAS
    rf"^([0-9]{{1,2}})({_MONTH})([0-9]{{2,4}})[: ]": "$1 $2 $3 ",
    r"^([0-9]{4})m([0-9]{1,2})$": "$1-$2",
    r"^([0-9]{4}) ([qw][0-9]{1,2})$": "$1$2",
    r"^(q[1-4])[ /-]([0-9]{4})$": "$2$1",
    r"^([0-9]{4})\u{5e74}([0-9]{1,2})\u{6708}([0-9]{1,2})\u{65e5}": "$1-$2-$3",
    r"([+-][0-9]{4}) \([a-z]+\)$": "$1",  # an email names its zone after the offset
}
_MOMENT = (
    rf"^{DATE}(?:[t, ]+(?P<hour>[0-9]{{1,2}}):(?P<minute>[0-9]{{2}})"
    r"(?::(?P<seconds>[0-9]{2}(?:[.,][0-9]+)?))? *(?P<half>am|pm)? *(?:z|utc|gmt)?"
    r"(?:(?P<sign>[+-])(?P<zone_hour>[0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?)?$"
)
_ISO_FORMATS = ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.fZ"]
# Where the year, month and day stand.
_ORDERS = {
    "%Y/%m/%d": ("first", "second", "third"),
    "%d/%m/%Y": ("third", "second", "first"),
    "%m/%d/%Y": ("third", "first", "second"),
}
# A year, quarter, month or week, which stands for all of its days.
_PERIOD = (
    r"^(?:(?P<year>[0-9]{4})(?:(?:-[x?]{2}){1,2}|\.0)?"
    r"|(?P<decade>[0-9]{3})(?:x(?:-xx){0,2}|0s)"
    r"|(?P<year_1>[0-9]{4})(?:[-/](?P<month_1>0?[1-9]|1[0-2])(?:[-/](?:[0-3x?][x?]|00))?"
    r"|-?q(?P<quarter>[1-4])|-?w(?P<week>[0-9]{1,2}))"
    rf"|(?:(?P<month_2>0?[1-9]|1[0-2])[-/]|(?P<month_3>{_MONTH})[-.,/ ]+)(?P<year_2>[0-9]{{4}}))$"
)
_YEARS_AHEAD = 10


def seconds(moments: pl.Series) -> Floats:
    """Return a column of dates or datetimes as seconds, in which no two become equal."""
    if moments.dtype == pl.Date:
        return (moments.to_physical().cast(pl.Float64) * SECONDS_PER_DAY).to_numpy(writable=True)
    # In two parts, so that whole seconds stay whole.
    micro = moments.dt.epoch("us")
    found = ((micro // 10**6).cast(pl.Float64) + (micro % 10**6) / 1e6).to_numpy(writable=True)
    if moments.dtype == pl.Datetime("ns") and ((nano := moments.to_physical()) % 1000).max():
        found[~np.isnan(found)] = as_floats(nano.drop_nulls().to_numpy(), per_unit=10**9)
    return found


def unit_of(times: Floats) -> TimeUnit:
    """Say whether any of these seconds has a time of day."""
    days = times / SECONDS_PER_DAY
    return "datetime" if (days > np.floor(days)).any() else "date"


def are_day_numbers(numbers: Floats) -> Flags:
    """Whether each, as a spreadsheet's day number, falls between 1982 and 2064."""
    return (numbers >= 30_000) & (numbers < 60_000)


def from_day_numbers(numbers: Floats, first_day: int = SHEET_DAY_0) -> Floats:
    """Return a spreadsheet's day numbers as seconds."""
    return np.round((numbers + first_day) * SECONDS_PER_DAY, 3)


def to_decimal_years(times: Floats) -> Floats:
    """Return seconds as years with a fraction. Unknown times and open ends stay so."""
    is_finite = np.isfinite(times)
    years = np.where(is_finite, times, 0).astype("datetime64[s]").astype("datetime64[Y]")
    start, end = _seconds_at(years), _seconds_at(years + 1)
    return 1970 + years.astype(float) + (times - start) / (end - start)


def _seconds_at(moments: np.ndarray) -> Floats:
    return moments.astype("datetime64[s]").astype(float)


def has_dates(text: pl.Series) -> bool:
    """Whether any cell is a date or a period, rather than a number."""
    text = text.filter(~text.str.contains(r"^[0-9]{1,3}([., ][0-9]{3})*([.,][0-9]+)?$"))
    text = _respelt(text.filter(text.cast(pl.Float64, strict=False).is_null()))
    return text.str.contains(rf"^{DATE}|^[0-9]{{4}}[-/][0-9x]{{2}}\b|^{_MONTH}|{_PERIOD}").any()


def _respelt(text: pl.Series) -> pl.Series:
    text = text.str.to_lowercase()
    if text.str.contains("|".join(_RESPELT)).any():
        for form, usual in _RESPELT.items():
            text = text.str.replace(form, usual)
    return text


def parse_uniform(text: pl.Series, date_format: str | None) -> Floats | None:
    """Read dates that all have the given form, or else one of ISO's; None if they do not."""
    if date_format is not None:
        moments = with_format(text, date_format)
        is_read = moments.null_count() == text.null_count() and "%y" not in date_format
        return seconds(moments) if is_read and not _is_of_months(date_format) else None
    if not text.str.contains("^[0-9]{4}-").all():
        return None
    for pattern in _ISO_FORMATS:
        if text.drop_nulls().head(1).str.to_datetime(pattern, strict=False).has_nulls():
            continue
        has_nanoseconds = (text.str.len_bytes() > len("2020-01-01T00:00:00.000000Z")).any()
        moments = text.str.to_datetime(
            pattern, time_unit="ns" if has_nanoseconds else "us", strict=False
        )
        if moments.null_count() == text.null_count():
            return seconds(moments)
    return None


def _is_of_months(date_format: str) -> bool:
    return bool(re.search("%[mbB]", date_format)) and not re.search("%-?[de]", date_format)


def with_format(text: pl.Series, date_format: str) -> pl.Series:
    """Read the cells that have the given form, and leave the others null."""
    if "%Y" in date_format:
        text = text.set(~text.str.contains("[0-9]{4}").fill_null(True), None)
    pattern = date_format.replace(".%f", "%.f")
    if _is_of_months(date_format):
        text, pattern = "1 " + text, f"%d {pattern}"
    try:
        return text.str.to_datetime(pattern, time_unit="us", strict=False)
    except pl.exceptions.PolarsError:
        raise InputError(f"{date_format!r} is no date format; give one like %d/%m/%Y.") from None


def parse_mixed(
    text: pl.Series, written: pl.Series, locate: Locate, date_format: str | None
) -> tuple[Floats, tuple[str, ...]]:
    """Return the first and last day of each date, period, decimal year or day number, and notes."""
    notes: list[str] = []
    if date_format is None:
        _refuse_seasons(text, written, locate)
        moments, is_short = _parse_spelled(_respelt(text), written, locate)
        problem = "is not a date like the others; correct it, or describe them with --date-format"
    else:
        moments = with_format(text, date_format)
        is_short = moments.is_not_null() & ("%y" in date_format)
        problem = f"does not match --date-format {date_format}; correct either"
    if is_short.any():
        moments = _in_one_span(moments, is_short, locate, notes)
    spans = np.column_stack([seconds(moments)] * 2)
    if date_format is not None and _is_of_months(date_format):
        spans[:, 1] = seconds(moments.dt.month_end())
    rest = (moments.is_null() & text.is_not_null()).arg_true().to_numpy()
    others = _respelt(text.gather(rest))
    spans[rest] = _periods(others)
    numbers = others.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
    is_year = (numbers >= 1000) & (numbers < 2200) & np.isnan(spans[rest, 0])
    spans[rest[is_year]] = _from_decimal_years(numbers[is_year])[:, None]
    if (is_day := are_day_numbers(numbers)).any():
        spans[rest[is_day]] = from_day_numbers(numbers[is_day])[:, None]
        _refuse_swapped_days(moments, spans[rest[is_day], 0], locate(int(rest[is_day][0])))
        notes.append(f"Took dates such as {numbers[is_day][0]:g} for a spreadsheet's day numbers.")
    refuse_cells(text.is_not_null() & pl.Series(np.isnan(spans[:, 0])), written, locate, problem)
    return spans, tuple(notes)


def _refuse_seasons(text: pl.Series, written: pl.Series, locate: Locate) -> None:
    """Among plain years, 2003-04 may be two of them."""
    is_year = text.str.contains("^[0-9]{4}$")
    next_year = (text.str.head(4).cast(pl.Int32, strict=False) + 1).cast(pl.String).str.tail(2)
    is_season = text.str.contains("^[0-9]{4}[-/](0[1-9]|1[0-2])$") & (text.str.tail(2) == next_year)
    if is_year.any() and (is_year | is_season).all():
        problem = "may be a month or two years; write it like 2003-04-XX or like 2003/2004"
        refuse_cells(is_season, written, locate, problem)


def _periods(text: pl.Series) -> Floats:
    spans = np.full((len(text), 2), np.nan)
    for row in text.str.contains(_PERIOD).arg_true():
        part = re.fullmatch(_PERIOD, text[row]).groupdict()  # type: ignore[union-attr]
        year = int(part["year"] or part["year_1"] or part["year_2"] or part["decade"] + "0")
        if part["week"]:
            if year and 1 <= int(part["week"]) <= date(year, 12, 28).isocalendar().week:
                monday = np.datetime64(date.fromisocalendar(year, int(part["week"]), 1))
                spans[row] = _seconds_at(monday + np.array([0, 6]))
            continue
        month, length = 1, 120 if part["decade"] else 12
        if part["quarter"]:
            month, length = 3 * int(part["quarter"]) - 2, 3
        elif part["month_3"]:
            month, length = _MONTHS.index(part["month_3"][:3]) + 1, 1
        elif part["month_1"] or part["month_2"]:
            month, length = int(part["month_1"] or part["month_2"]), 1
        months = (year - 1970) * 12 + month - 1 + np.array([0, length])
        spans[row] = _seconds_at(months.astype("datetime64[M]")) - [0, SECONDS_PER_DAY]
    return spans


def from_years(bounds: Floats) -> Floats:
    """Turn ranges of years into days. A whole year runs to its last day."""
    is_finite = np.isfinite(bounds)
    years = np.where(is_finite, bounds, 1970)
    is_whole_end = (years % 1 == 0) & [False, True]
    days = _from_decimal_years(years + is_whole_end) - is_whole_end * SECONDS_PER_DAY
    return np.where(is_finite, days, bounds)


def _from_decimal_years(numbers: Floats) -> Floats:
    """Return the day on which each falls."""
    years = (np.floor(numbers) - 1970).astype(np.int64).astype("datetime64[Y]")
    start, end = _seconds_at(years), _seconds_at(years + 1)
    return start + (numbers % 1 * (end - start) + 1) // SECONDS_PER_DAY * SECONDS_PER_DAY


def _refuse_swapped_days(moments: pl.Series, converted: Floats, place: str) -> None:
    """A spreadsheet that expects the month first turns 03/04 into a number, and not 13/04."""
    left = moments.drop_nulls().dt.day()
    days = pl.Series(converted * 1000).cast(pl.Int64).cast(pl.Datetime("ms")).dt.day()
    if min(len(left), len(days)) >= 4 and (left > 12).all() and (days <= 12).all():
        raise InputError(
            f"{place}: a spreadsheet has made numbers of just the dates whose day could be a "
            "month, and has probably swapped the two; import the original dates as text."
        )


def _in_one_span(
    moments: pl.Series, is_short: pl.Series, locate: Locate, notes: list[str]
) -> pl.Series:
    """Give two-digit years the centuries that keep them closest together, and out of the future."""
    years = moments.filter(is_short).dt.year().to_numpy()
    digits, now = np.unique(years % 100), date.today().year
    last = digits[np.diff(digits, append=digits[0] + 100).argmax()]
    latest = now + _YEARS_AHEAD - (now + _YEARS_AHEAD - last) % 100
    meant = latest - (latest - years) % 100
    if np.ptp(meant) > 50 and (meant != now - (now - years) % 100).any():
        raise InputError(
            f"{locate(is_short.arg_true()[0])}: these two-digit years are too far apart to tell "
            "their centuries; write them with four digits."
        )
    notes.append(f"Two-digit years were read as {meant.min()} to {meant.max()}.")
    shift = np.zeros(len(moments), np.int64)
    shift[is_short.to_numpy()] = meant - years
    return moments.dt.offset_by(pl.Series(shift).cast(pl.String) + "y")


def _parse_spelled(
    text: pl.Series, written: pl.Series, locate: Locate
) -> tuple[pl.Series, pl.Series]:
    """Read dates in the one order of day, month and year that fits most. Flag two-digit years."""
    parts = text.str.extract_groups(_MOMENT).struct.unnest()
    readings = {
        name: parts.select(_midnight(*places) + _time_of_day()).to_series()
        for name, places in _ORDERS.items()
    }
    is_iso = (parts["first"].str.contains("^[0-9]{4}$")).fill_null(False)
    month_is_first, month_is_second = (
        parts[place].str.contains("[a-z]").fill_null(False) for place in ("first", "second")
    )
    # A year of four digits, or a month in words, shows the order of its own cell.
    own = readings["%m/%d/%Y"].zip_with(month_is_first, readings["%d/%m/%Y"])
    own, is_plain = (
        readings["%Y/%m/%d"].zip_with(is_iso, own),
        is_iso | month_is_first | month_is_second,
    )
    readings = {name: own.zip_with(is_plain, times) for name, times in readings.items()}
    if month_is_second.any():  # nobody writes 24-Jan-31 year first
        del readings["%Y/%m/%d"]
    fewest = min(times.null_count() for times in readings.values())
    best, *others = (times for times in readings.values() if times.null_count() == fewest)
    for other in others:
        if (other.is_null() == best.is_null()).all() and (differs := other != best).any():
            row = differs.arg_true()[0]
            mark = next(character for character in text[row] if not character.isalnum())
            year = "%Y" if len(parts["third"][row]) == 4 else "%y"
            clock = "" if parts["hour"][row] is None else " %H:%M"
            clock += "" if parts["seconds"][row] is None else ":%S"
            raise InputError(
                f"{locate(row)}: the day and month of {shown(written[row])} could be either way "
                f"round; say which with --date-format '%d{mark}%m{mark}{year}{clock}' "
                f"or '%m{mark}%d{mark}{year}{clock}'."
            )
    is_short = best.is_not_null() & ~is_iso & (parts["third"].str.len_bytes() < 4)
    moments = (best * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))
    return moments, is_short.fill_null(False)


def _number(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int32, strict=False)


def _midnight(year_at: str, month_at: str, day_at: str) -> pl.Expr:
    digits, year = pl.col(year_at).str.len_bytes(), _number(year_at)
    century = pl.when(digits == 4).then(0).when(digits == 2).then(2000)
    named = pl.col(month_at).str.head(3).replace_strict(_MONTHS, range(1, 13), default=None)
    iso = pl.format("{}-{}-{}", year + century, named.fill_null(_number(month_at)), _number(day_at))
    return iso.str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64) * SECONDS_PER_DAY


def _time_of_day() -> pl.Expr:
    hour, minute, half = (
        _number("hour").fill_null(0),
        _number("minute").fill_null(0),
        pl.col("half"),
    )
    seconds = pl.col("seconds").str.replace(",", ".").cast(pl.Float64).fill_null(0)
    is_valid = (hour <= pl.when(half.is_null()).then(24).otherwise(12)) & (minute < 60)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    zone = _number("zone_hour").fill_null(0) * 60 + _number("zone_minute").fill_null(0)
    zone = pl.when(pl.col("sign") == "-").then(-zone).otherwise(zone)
    return pl.when(is_valid & (seconds < 61)).then((hour * 60 + minute - zone) * 60 + seconds)
