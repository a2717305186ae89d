"""pandas and polars frames, and single columns from any source."""

import json
from datetime import UTC, date, datetime
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from graphage.errors import InputError
from graphage.forking import require_polars_threads
from graphage.io.labels import is_missing, text_series
from graphage.io.tables.table import Table

# For each frequency: NumPy's unit, how many of them a period lasts, and where number 0 starts.
_PERIODS = {
    **dict.fromkeys(["Y-DEC", "A-DEC"], ("Y", 1, 0)),
    **{"Q-DEC": ("M", 3, 0), "M": ("M", 1, 0), "W-SUN": ("D", 7, -10), "D": ("D", 1, 0)},
    **{"h": ("m", 60, 0), "min": ("m", 1, 0), "s": ("s", 1, 0)},
}


def table_from_frame(frame: Any, origin: str = "The frame") -> Table:
    """Take the columns of a pandas or polars frame."""
    require_polars_threads()
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        return Table(origin, frame.columns, list(map(_plain, frame.get_columns())))
    names, columns = [], []
    for name, values in frame.items():
        names.append(str(name))
        columns.append(as_column(values))
    return Table(origin, names, columns)


def _plain(column: pl.Series) -> pl.Series:
    """Drop a time zone, as times are held in UTC, and spell out pandas' periods."""
    kind: Any = column.dtype
    if kind == pl.Datetime and kind.time_zone is not None:
        return column.to_physical().cast(pl.Datetime(kind.time_unit))
    if not hasattr(kind, "ext_name"):
        return column
    stored: pl.Series = column.ext.storage()
    if kind.ext_name() != "pandas.period":
        return stored
    return _periods(stored, json.loads(kind.ext_metadata())["freq"]).alias(column.name)


def _periods(ordinals: pl.Series, frequency: str) -> pl.Series:
    """pandas numbers periods from the one that holds the start of 1970."""
    if frequency not in _PERIODS:
        raise InputError(
            f"Periods of frequency {frequency} cannot be read; convert them with to_timestamp()."
        )
    unit, length, first = _PERIODS[frequency]
    starts = (ordinals.fill_null(0).to_numpy() * length + first).astype(f"datetime64[{unit}]")
    text = pl.Series(starts.astype(str))
    if length > 1:
        text += "/" + pl.Series((starts + length - 1).astype(str))
    return (text + "-XX" if unit == "Y" else text).set(ordinals.is_null(), None)


def series_name(values: Any, default: str) -> str:
    """The name of a pandas or polars series, which serves as its header."""
    return name if isinstance(name := getattr(values, "name", None), str) and name else default


def as_column(values: Any) -> pl.Series:
    """Turn a list, array or pandas column into a polars one, with no need of pyarrow.

    >>> as_column([1, None, 2.5]).to_list(), as_column(["a", 7, float("nan")]).to_list()
    ([1.0, None, 2.5], ['a', '7', None])
    """
    require_polars_threads()
    if isinstance(values, pl.Series):
        return values
    dtype = getattr(values, "dtype", None)
    if str(dtype).startswith("period["):
        periods = getattr(values, "array", values)
        ordinals = pl.Series(periods.asi8).set(pl.Series(periods.isna()), None)
        return _periods(ordinals, periods.freqstr)
    if getattr(dtype, "tz", None) is not None:
        return as_column(values.to_numpy(dtype="datetime64[us]"))
    if isinstance(dtype, np.dtype) and dtype.kind in "iufbmM" and not np.ma.isMaskedArray(values):
        array = np.asarray(values)
        if frequency := {"datetime64[Y]": "Y-DEC", "datetime64[M]": "M"}.get(str(dtype)):
            ordinals = pl.Series(array.astype(np.int64)).set(pl.Series(np.isnat(array)), None)
            return _periods(ordinals, frequency)
        is_coarse = dtype.kind in "mM" and dtype != "datetime64[ns]"
        return pl.Series(array.astype(f"{dtype.kind}8[us]") if is_coarse else array)
    if hasattr(values, "isna"):
        values = np.where(values.isna(), None, values.astype(object))
    items = values.tolist() if hasattr(values, "tolist") else list(values)
    if set(map(type, items)) <= {str, type(None)}:
        return text_series(items)
    items = [None if is_missing(item) else item for item in items]
    kinds = set(map(type, items)) - {type(None)}
    if kinds == {list}:
        lists = [item and list(map(str, item)) for item in items]
        return pl.Series(lists, dtype=pl.List(pl.String))
    if all(issubclass(kind, Integral) for kind in kinds):
        if all(item is None or abs(item) < 2**63 for item in items):
            return pl.Series(
                [item if item is None else int(item) for item in items], dtype=pl.Int64
            )
    elif all(issubclass(kind, Real) for kind in kinds):
        if not any(isinstance(item, Integral) and abs(int(item)) > 2**53 for item in items):
            return pl.Series(np.array(items, np.float64), nan_to_null=True)
    elif all(issubclass(kind, date | np.datetime64) for kind in kinds):
        return pl.Series(np.array(list(map(_in_utc, items)), "datetime64[us]"))
    return text_series([item if item is None else str(item) for item in items])


def as_time_columns(values: Any) -> list[pl.Series]:
    """Turn times into one column or, if any is a pair, into one of earliest and one of latest.

    >>> [column.to_list() for column in as_time_columns([3, (None, 5)])]
    [[3, None], [3, 5]]
    """
    if hasattr(values, "columns"):
        return table_from_frame(values).columns
    if getattr(values, "ndim", 1) == 2:
        return [as_column(column) for column in np.asarray(values).T]
    if hasattr(values, "dtype") and str(values.dtype) != "object":
        return [as_column(values)]
    items, sequence = list(values), (tuple, list, np.ndarray)
    if not any(issubclass(kind, sequence) for kind in set(map(type, items))):
        return [as_column(items)]
    pairs = [item if isinstance(item, sequence) else (item, item) for item in items]
    for pair in pairs:
        if len(pair) != 2:
            raise InputError(f"{pair!r:.60} is no range; give two times, the earliest and latest.")
    return [as_column([pair[side] for pair in pairs]) for side in (0, 1)]


def _in_utc(moment: Any) -> Any:
    if isinstance(moment, datetime) and moment.tzinfo is not None:
        return moment.astimezone(UTC).replace(tzinfo=None)
    return moment
