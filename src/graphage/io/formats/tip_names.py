"""Dates at the ends of tips' names, as in ``EBOV|G3676|2014-05-27`` or ``A/Texas/50/2012``."""

from dataclasses import replace

import polars as pl

from graphage.arrays import Flags
from graphage.errors import InputError
from graphage.io.time_parsing import ParsedTimes, parse_times

FROM_NAMES = "Dates are from the ends of the tips' names."

_DATE = (
    r"(?i)[|_/@ ]((?:1[89]|20)[0-9]{2}"
    r"(?:\.[0-9]+|-(?:0[0-9]|1[0-2]|XX)(?:-(?:[0-3][0-9]|XX))?)?)$"
)
_LEAST_SHARE = 0.8


def dates_in_names(names: pl.Series, is_tip: Flags) -> ParsedTimes | None:
    """Each node's date, if most tips' names end in one and those are not serial numbers."""
    # A few names settle it for most large trees.
    for count in 200, len(names):
        found = names.head(count).str.extract(_DATE).set(pl.Series(~is_tip[:count]), None)
        if found.count() < _LEAST_SHARE * is_tip[:count].sum():
            return None
    dates = found.drop_nulls()
    are_years = (dates.str.len_chars() == 4).all()
    if dates.n_unique() < 2 or (are_years and dates.n_unique() > _LEAST_SHARE * len(dates)):
        return None
    try:
        return replace(parse_times(found + "-XX-XX" if are_years else found, str), notes=())
    except InputError:  # then they were no dates
        return None
