"""Labels and numbers as people read them."""

import math
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl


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


def _is_control(letter: str) -> bool:
    # These are invalid in XML or UTF-8, or break the line. Joiners and wide spaces are harmless.
    return (
        letter < " "
        or "\x7f" <= letter <= "\x9f"
        or "\ud800" <= letter <= "\udfff"
        or (letter in "\ufffe\uffff")
    )


def figure(value: float) -> str:
    """Write a number to three digits, or as a whole number from 100 up.

    >>> figure(12345.6), figure(0.123456), figure(math.inf), figure(math.nan)
    ('12,346', '0.123', 'infinite', '')
    """
    if math.isnan(value):
        return ""
    if math.isinf(value):
        return "infinite"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def percent(share: float) -> str:
    """Write a probability, never rounding a doubt away.

    >>> percent(0.4), percent(0.998), percent(0.0032), percent(1.0)
    ('40%', '>99%', '0.32%', '100%')
    """
    if 0.99 < share < 1 - 1e-9:
        return ">99%"
    return f"{share:.0%}" if share >= 0.01 else f"{100 * share:.2g}%"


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
        # A time such as 2014.25 needs all its digits, and a year no comma.
        write = "{:.10g}".format if column.name.startswith("time") else figure
        return ["" if value is None else write(value) for value in values]
    return [_cell(value, most) for value in values]


def _cell(value: object, most: int) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    return "" if value is None else shorten(value, most)
