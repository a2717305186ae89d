"""Times as users write them, and back."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from graphage.arrays import Floats
from graphage.moments import SECONDS_PER_DAY, TimeUnit, ticks_per_second


def time_name(unit: TimeUnit) -> str:
    """The name of a column of times. That of ages says so, to people and to the readers."""
    return "time_ago" if unit == "age" else "time"


def time_columns(
    unit: TimeUnit, time: Floats, interval: Sequence[Floats] | Floats = ()
) -> list[pl.Series]:
    """Return columns for times, and for the earliest and latest that they could be, if given.

    >>> columns = time_columns("age", np.array([-5.0]), np.array([[-7.0], [-4.0]]))
    >>> pl.DataFrame(columns).to_dicts()
    [{'time_ago': 5.0, 'time_ago_low': 4.0, 'time_ago_high': 7.0}]
    """
    ends = interval[::-1] if unit == "age" else interval
    named = zip(("", "_low", "_high"), (time, *ends), strict=False)
    return [time_series(times, unit, time_name(unit) + end) for end, times in named]


def time_series(times: Floats, unit: TimeUnit, name: str = "") -> pl.Series:
    """Return times as a column in the user's unit: dates as dates, and null where unknown.

    Ages get their own sign back, so the earlier end of an interval is then the larger number.

    >>> time_series(np.array([86_400.0, np.nan]), "date").to_list()
    [datetime.date(1970, 1, 2), None]
    """
    series = pl.Series(name, 0 - times if unit == "age" else times, pl.Float64).fill_nan(None)
    if unit == "date":
        return (series / SECONDS_PER_DAY).round().cast(pl.Int32, strict=False).cast(pl.Date)
    if unit == "datetime":
        return (series * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Datetime("us"))
    return series


def describe_time(time: float, unit: TimeUnit) -> str:
    """Write one time for a summary. Unix times are shown as dates.

    >>> describe_time(1300000000, "unix"), describe_time(2014.25, "number")
    ('2011-03-13 07:06:40', '2014.25')
    """
    if unit == "age":
        return f"{0 - time:.10g}"
    if unit == "number" and (ticks := ticks_per_second(np.array([time])) or 1) > 1:
        time, unit = time / ticks, "unix"
    if unit == "number" or not np.isfinite(time):
        return f"{time:.10g}"
    if unit == "date":
        return str(np.datetime64(round(time / SECONDS_PER_DAY), "D"))
    return str(np.datetime64(round(time), "s")).replace("T", " ")
