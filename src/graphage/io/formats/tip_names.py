"""Dates in tips' names, as in ``EBOV|G3676|2014-05-27`` or ``A/Texas/50/2012``.

Strain, patient and accession numbers can look like years, so only an unmistakable spelling is
read unasked.
"""

from dataclasses import replace

import polars as pl

from graphage.arrays import Flags
from graphage.errors import InputError
from graphage.io.documents import Document, shown
from graphage.io.time_parsing import ParsedTimes, parse_times

BY_NAMES = "names"
"""The ``time`` option that asks for these dates."""
FROM_NAMES = "Dates are from the tips' names; --time none leaves them out."
NOT_FROM_NAMES = "The tips' names may end in dates, which were not used"

_YEAR, _MONTH, _DAY = "(?:1[89]|20)[0-9]{2}", "(?:0[0-9]|1[0-2]|XX)", "(?:[0-3][0-9]|XX)"
_YEAR_FIRST = rf"[|_/@ ]({_YEAR})[-/._]({_MONTH})[-/._]({_DAY})$"
_YEAR_LAST = rf"[|_@ ]([0-3]?[0-9][-/.](?:[0-3]?[0-9][-/.]|[A-Z]{{3}}-){_YEAR})$"
_PART = rf"([|_/@ ])({_YEAR}(?:\.[0-9]+|-{_MONTH})?)$"
# A name up to a date that other fields follow, such as the place in s1|2019-03-02|UK.
_UP_TO_DAY = rf"^(.*?[|_/@ ]{_YEAR}-{_MONTH}-{_DAY})[|_/@ ]"
_UP_TO_PART = rf"^(.*\|{_YEAR}(?:\.[0-9]+|-{_MONTH})?)\|"
_LEAST_SHARE = 0.8


def dates_in_names(document: Document, names: pl.Series, is_tip: Flags) -> ParsedTimes | None:
    """Each node's date, if asked for or if most tips' names clearly end in one."""
    is_asked = document.options.time == BY_NAMES
    tips = names.set(pl.Series(~is_tip), None)
    # A few names settle it for most large trees.
    for count in 200, len(tips):
        found, n_whole = _endings(tips.head(count))
        if not is_asked and found.count() < _LEAST_SHARE * is_tip[:count].sum():
            return None
    dates = found.drop_nulls()
    if is_asked and dates.is_empty():
        raise InputError(f"No tip's name in {document.name} ends in a date; use --node-times.")
    if not is_asked and dates.n_unique() < 2:
        return None
    if not (is_asked or 2 * n_whole >= len(dates) or _are_years(tips, dates)):
        example = shown(tips.filter(found.is_not_null())[0])
        how = " as decimal years" * dates.str.contains(".", literal=True).any()
        advice = f"--time {BY_NAMES} reads them{how}"
        document.notes.append(f"{NOT_FROM_NAMES}, as in {example}; {advice}.")
        return None
    if (dates.str.len_chars() == 4).all():
        found += "-XX-XX"
    try:
        times = parse_times(
            found, lambda at: f"tip {shown(tips[at])}", document.options.date_format
        )
    except InputError as error:
        if is_asked:
            raise
        document.notes.append(f"{NOT_FROM_NAMES}: {error}")
        return None
    document.notes.append(FROM_NAMES)
    return replace(times, notes=())


def _endings(tips: pl.Series) -> tuple[pl.Series, int]:
    """What could be each tip's date, and how many of those have a year, a month and a day."""
    name = pl.first().str.to_uppercase()
    tips = (
        tips.to_frame()
        .select(
            pl.coalesce(
                pl.when(name.str.contains(f"{_YEAR_FIRST}|{_YEAR_LAST}")).then(name),
                name.str.extract(_UP_TO_DAY),
                pl.when(name.str.contains(_PART)).then(name),
                name.str.extract(_UP_TO_PART),
            )
        )
        .to_series()
    )
    name = pl.first()
    ordered = name.str.extract_groups(_YEAR_FIRST).struct.unnest()
    whole = pl.coalesce(pl.concat_str(ordered, separator="-"), name.str.extract(_YEAR_LAST))
    part, mark = name.str.extract(_PART, 2), name.str.extract(_PART, 1)
    # A number that is set off unlike the other tips' dates is something else, such as a strain's.
    marks = pl.coalesce(name.str.head(-whole.str.len_chars().cast(int)).str.tail(1), mark)
    is_alike = mark == marks.drop_nulls().mode().max()
    found = tips.to_frame().select(
        whole=whole, date=pl.coalesce(whole, pl.when(is_alike).then(part))
    )
    return found["date"], found["whole"].count()


def _are_years(tips: pl.Series, dates: pl.Series) -> bool:
    """Whether they end viruses' standard names and repeat, or have fractions all through the year.

    No version or serial number starts with 0, and no month or week reaches 0.6.
    """
    if (dates.str.len_chars() == 4).all():
        are_standard = 2 * tips.str.contains(rf"/.+/{_YEAR}$").sum() >= len(dates)
        return are_standard and dates.n_unique() <= _LEAST_SHARE * len(dates)
    return dates.str.contains(r"\.0[0-9]").any() and dates.str.contains(r"\.[6-9]").any()
