"""Cells that give a time as a range, cut into their two ends."""

import polars as pl

from graphage.io.times.dates import with_format

_ISO = r"[0-9]{4}(?:-[0-9x]{2}){0,2}(?:\.[0-9]+)?"
_BRACKETED = [
    r"^(?:b\(|[\[(\]])([^,;]*)[,;]([^,;]*)[\])\[]$",
    r"^[\[(]([^:]*):([^:]*)[\])]$",
    r"^l\((.+)\)()$",  # l, u and b are how LSD writes a lower and an upper bound, and both
    r"^u()\((.+)\)$",
]
_BARE = [
    r"^(?:<=?|\u{2264})()(.+)$",
    r"^(?:>=?|\u{2265})(.+)()$",
    r"^([^/]*)/([^/]*)$",
    r"^(.*)\.\.(.*)$",
    r"^(.+?)(?: to | - |\u{2013}|--)(.+)$",
    rf"^({_ISO}|na):({_ISO}|na)$",
    r"^([0-9]{4})-([0-9]{4})$",
]
_IN_WORDS = [r"^(?:before|by|until) ()(.+)$", r"^(?:after|since) (.+)()$"]
_OF_AGES = [r"^([0-9][0-9.,]*)-([0-9][0-9.,]*)$"]  # in other columns, this is a month or a day
# With one slash, these are a month, or a day and a month.
_NO_RANGE = r"^([0-9]{4}/[0-9]{1,2}|(0?[1-9]|1[0-2]|[a-z]+)/[0-9]{4}|[0-9]+/[a-z]+)$"
_DAY_AND_MONTH = r"^(0?[1-9]|[12][0-9]|3[01])/(0?[1-9]|[12][0-9]|3[01])$"
_OPEN = r"(?i)^(\.\.|\*|[+-]?inf(inity)?)$"


def split(
    text: pl.Series, date_format: str | None, *, ages: bool = False
) -> tuple[pl.Series, pl.Series, pl.Series]:
    """Return each cell's two ends, null where open, and whether it is a range at all.

    A cell that is no range is its own first end.

    >>> [part.to_list() for part in split(pl.Series(["[1:2]", "<5", "7"]), None)]
    [['1', None, '7'], ['2', '5', None], [True, True, False]]
    """
    text = _first_appearance(text)
    is_whole = text.str.contains(f"(?i){_NO_RANGE}") | text.str.contains(_DAY_AND_MONTH).all()
    if date_format is not None:
        is_whole |= with_format(text, date_format).is_not_null()
    patterns = [
        f"(?i){pattern}" for pattern in _BRACKETED + _BARE + (_OF_AGES if ages else _IN_WORDS)
    ]
    is_range = text.str.contains("|".join(patterns)).fill_null(False) & ~is_whole.fill_null(False)
    rows = is_range.arg_true()
    cells, ends = text.gather(rows), [text.clone(), text.clear(len(text))]
    for side, end in enumerate(ends, 1):
        found = pl.select(pl.coalesce(cells.str.extract(form, side) for form in patterns))
        part = found.to_series().str.strip_chars()
        end.scatter(rows, part.set(part.str.contains(_OPEN) | (part == ""), None))
    return ends[0], ends[1], is_range


def _first_appearance(text: pl.Series) -> pl.Series:
    """Gephi lists all the times or spells of an edge, earliest first: <[2, 5]; [7, 9]>."""
    first = text.str.extract_groups(r"^<[\[(\]] *([^,;\])]*),? *([^,;\])\[]*).*>$").struct.unnest()
    start, end = (part.str.strip_chars(' "') for part in first)
    start = ("<" + end).zip_with(start.str.contains(_OPEN).fill_null(False), start)
    return start.zip_with(start.is_not_null(), text.replace("<empty>", None))
