"""Labels and numbers as people read them."""

import math
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from graphage.io.times import describe_time
from graphage.network import TimeUnit

if TYPE_CHECKING:
    import polars as pl

_FORMATS: dict[str, Callable[[float], str]] = {
    **dict.fromkeys(("rank", "rank_sd"), "{:,.1f}".format),
    **dict.fromkeys(("rank_low", "rank_high"), "{:,.0f}".format),
    # A time such as 2014.25 needs its decimals, and a year no comma.
    **dict.fromkeys(("time", "time_low", "time_high"), lambda time: rough_time(time, "number")),
    **dict.fromkeys(("standard_error", "p_value", "root_probability"), "{:.2g}".format),
}


def shorten(label: object, most: int = 40) -> str:
    """Write a label on one line: control characters spelt out, a long one cut in the middle.

    >>> shorten("A/Puerto Rico/8/1934", 9), shorten("bell" + chr(7))
    ('A/Pu…1934', 'bell\\\\x07')
    """
    text = str(label)
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"
    if text.isprintable():
        return text
    return "".join(repr(letter)[1:-1] if _is_control(letter) else letter for letter in text)


def quoted(label: object) -> str:
    """Write a label for a sentence, where a bare number would read as a count."""
    return f"“{shorten(label)}”"


def _is_control(letter: str) -> bool:
    # These are invalid in XML or UTF-8, or break the line. Joiners and wide spaces are harmless.
    return (
        letter < " "
        or "\x7f" <= letter <= "\x9f"
        or "\ud800" <= letter <= "\udfff"
        or (letter in "\ufffe\uffff")
    )


def figure(value: float, digits: int = 3) -> str:
    """Write a number to three digits, or as a whole number if it has more before the point.

    >>> figure(12345.6), figure(0.123456), figure(math.inf), figure(math.nan)
    ('12,346', '0.123', 'infinite', '')
    """
    if math.isnan(value):
        return ""
    if math.isinf(value):
        return "infinite"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def percent(share: float) -> str:
    """Write a probability, never rounding a doubt away.

    >>> percent(0.4), percent(0.998), percent(0.0032), percent(1.0)
    ('40%', '>99%', '0.32%', '100%')
    """
    if 0.99 < share < 1 - 1e-9:
        return ">99%"
    return f"{share:.0%}" if share >= 0.01 else f"{100 * share:.2g}%"


def rough_time(time: float, unit: TimeUnit) -> str:
    """Write a time to the day, or a plain number to six digits.

    >>> rough_time(1300000000, "unix"), rough_time(2014.25789, "number")
    ('2011-03-13', '2014.26')
    """
    if unit == "number":
        return f"{time:.6g}" if abs(time) < 1e5 else f"{time:.0f}"
    return describe_time(time, unit).split()[0]


def listed(items: Iterable[str]) -> str:
    """Join words as a sentence does.

    >>> listed("abc"), listed("a")
    ('a, b and c', 'a')
    """
    *rest, last = items
    return f"{', '.join(rest)} and {last}" if rest else last


def cells(column: "pl.Series", most: int) -> list[str]:
    """Write each value of a table's column, in at most ``most`` characters."""
    values = column.to_list()
    if column.dtype.is_float():
        write = _FORMATS.get(column.name, partial(figure, digits=4))
        return ["" if value is None else write(value) for value in values]
    return [_cell(value, most) for value in values]


def _cell(value: object, most: int) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    return "" if value is None else shorten(value, most)
