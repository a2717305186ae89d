"""The columns that hold times: one, or a pair for the earliest and the latest."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import polars as pl

from graphage.errors import InputError
from graphage.io.documents import ReadOptions, find_name
from graphage.io.tables.headers import (
    are_automatic,
    choose_time,
    is_value,
    names_ages,
    names_infector,
    names_time,
    twins_by,
    words,
)
from graphage.io.tables.table import Table, as_labels
from graphage.io.time_parsing import MISSING, ParsedTimes
from graphage.io.times.dates import CLOCK, DATE
from graphage.moments import ticks_per_second

_GROUPED = r"^([0-9])[.,\s]([0-9]{3})[.,\s]([0-9]{3})[.,\s]([0-9]{3})"
_IN_TIME = [("earliest", "latest"), ("early", "late"), ("oldest", "youngest")]
_IN_SIZE = [("min", "max"), ("minimum", "maximum"), ("lower", "upper"), ("low", "high")]
_IN_SIZE += [("lo", "hi"), ("left", "right"), ("l", "r")]
_SPELLS = [("start", "end"), ("begin", "end"), ("start", "stop"), ("first", "last")]


@dataclass(frozen=True)
class TimeColumns:
    """Where times stand. The earliest and the latest serve the rows that have no exact time.

    A table of pairs may also have the time ``of_source``, the infector.
    """

    exact: int | None = None
    earliest: int | None = None
    latest: int | None = None
    of_source: int | None = None

    @property
    def columns(self) -> list[int]:
        own = self.exact, self.earliest, self.latest
        return list(dict.fromkeys(at for at in own if at is not None))

    def describe(self, table: Table) -> str:
        """The end of a sentence on how the table was read."""
        if self.exact is not None:
            rest = " or ".join(map(table.title, self.columns[1:]))
            return f", with times in {table.title(self.exact)}{rest and f', or bounded by {rest}'}."
        if self.columns:
            return f", with times between {' and '.join(map(table.title, self.columns))}."
        return "; no times were read."

    def describe_estimates(self, table: Table) -> list[str]:
        """A note if the table is graphage's own output, in which some times were not known."""
        if self.exact is None or not {"rank", "dated"} <= set(table.header):
            return []
        is_known = table.columns[table.header.index("dated")].cast(pl.String).str.to_lowercase()
        if not (count := int((is_known == "false").sum())):
            return []
        return [
            f"Read as known, though column 'dated' marks them as estimates: {count:,} of the "
            "times. To date the network again, add new dates to the original file."
        ]

    def read(self, table: Table, options: ReadOptions) -> ParsedTimes | None:
        """Parse the times, if there are any."""
        if not self.columns:
            return None
        name = table.header[first := self.columns[0]]
        require_clear_sense(name, options.ages, f"{table.origin}: {table.title(first)}")
        if self.earliest is None or self.latest is None:
            return table.times(first, options.date_format, options.ages)
        ends = [table.columns[self.earliest], table.columns[self.latest]]
        if self.exact is not None:
            exact = table.columns[self.exact]
            ends = [
                exact.cast(pl.String).zip_with(_is_filled(exact), end.cast(pl.String))
                for end in ends
            ]
        pair = replace(table, names=[name, name], columns=ends)
        return pair.times(0, options.date_format, options.ages, latest=1)


def require_clear_sense(name: str, ages: bool | None, place: str) -> None:
    """Refuse times under a name such as age, which does not say which way they run."""
    if ages is None and "age" in words(name) and not names_ages(name):
        raise InputError(
            f"{place} may count back from the present; if so give --ages (ages=True) or name it "
            "like age_mya, and if larger means later give --no-ages (ages=False)."
        )


def find_onsets(table: Table, taken: Collection[int], options: ReadOptions) -> TimeColumns:
    """``find_times`` for a line list, where onsets come before other dates, such as of reports."""
    timed = [at for at, name in enumerate(table.header) if at not in taken and names_time(name)]
    onsets = [at for at in timed if "onset" in words(table.header[at])] or timed
    of_source = [at for at in onsets if names_infector(table.header[at])]
    if len(of_source) == len(onsets):
        return find_times(table, taken, options)
    if options.time is None:
        taken = {*taken, *timed}.difference(onsets).union(of_source)
    found = find_times(table, taken, options)
    # Another date of the cases, if asked for, does not compare with their infectors' onsets.
    if len(of_source) == 1 and found.columns and {*found.columns} <= {*onsets} - {*of_source}:
        return replace(found, of_source=of_source[0])
    return found


def find_times(table: Table, taken: Collection[int], options: ReadOptions) -> TimeColumns:
    """Choose the columns of times by option, name or contents. Those ``taken`` hold nodes."""
    if not options.wants_times:
        return TimeColumns()
    if options.time is not None:
        found = _asked_for(table, options)
        for at in set(found.columns).intersection(taken):
            raise InputError(f"{table.origin}: {table.title(at)} cannot hold both nodes and times.")
        return found
    if table.names is None or are_automatic(table.names):
        filled = [at for at, column in enumerate(table.columns) if column.count()]
        is_free = bool(filled) and filled[-1] not in taken
        if is_free and (options.date_format is not None or holds_times(table.columns[filled[-1]])):
            return TimeColumns(filled[-1])
        return TimeColumns()
    names = ["" if at in taken else name for at, name in enumerate(table.header)]
    for at, name in enumerate(names):
        if name and str(table.columns[at].drop_nulls().first()).startswith(("<[", "<(")):
            return TimeColumns(at)  # Gephi's timeset
    if (pair := _named_pair(table, names, options)) is not None:
        return pair
    named, start = choose_time(table.origin, names, options), find_name("start", names)
    if named is None and start is not None and _bound_times(table, start, ("start", "end")):
        return TimeColumns(start)
    return TimeColumns(named)


def _asked_for(table: Table, options: ReadOptions) -> TimeColumns:
    asked = str(options.time)
    if find_name(asked, table.header) is None:
        for comma in (at for at, character in enumerate(asked) if character == ","):
            parts = asked[:comma].strip(), asked[comma + 1 :].strip()
            earliest, latest = (find_name(part, table.header) for part in parts)
            if earliest is not None and latest is not None:
                return TimeColumns(None, earliest, latest)
    return TimeColumns(choose_time(table.origin, table.header, options))


def _named_pair(table: Table, names: Sequence[str], options: ReadOptions) -> TimeColumns | None:
    """Find two names such as date_min and date_max, if no unrelated column could be the time."""
    for marks in (*_IN_TIME, *_IN_SIZE, *_SPELLS):
        for first, last in twins_by(names, *marks):
            stem = [word for word in words(names[first]) if word != marks[0]]
            are_ages = names_ages(names[first]) or bool(options.ages and stem == ["age"])
            others = [at for at, name in enumerate(names) if names_time(name)]
            others = [at for at in others if at not in (first, last)]
            if stem and not (are_ages or names_time(" ".join(stem))):
                continue
            if not stem and (others or not _bound_times(table, first, marks)):
                continue
            if others and [words(names[at]) for at in others] != [stem]:
                return None
            if marks in _SPELLS and "onset" not in stem and not others:
                # An edge appears as its spell starts, and without a start is there by the end.
                has_gaps = (
                    ~_is_filled(table.columns[first]) & _is_filled(table.columns[last])
                ).any()
                return TimeColumns(first, first, last) if has_gaps else TimeColumns(first)
            if others and _is_filled(table.columns[others[0]]).all():
                return TimeColumns(others[0])
            if are_ages and marks in _IN_SIZE:
                first, last = last, first
            return TimeColumns(others[0] if others else None, first, last)
    return None


def _bound_times(table: Table, first: int, marks: tuple[str, str]) -> bool:
    """Whether bare names such as start and end are of times, and not of genes, say."""
    head = table.columns[first].head(1000)
    if not all(is_value(str(cell)) for cell in head.filter(_is_filled(head))):
        return marks[0] == "earliest" or holds_times(head)
    header = {name.lower() for name in table.header}
    is_gephi = marks[0] == "start" and ({"source", "target"} <= header or {"id", "label"} <= header)
    return marks == ("earliest", "latest") or is_gephi or holds_times(table.columns[first])


def _is_filled(column: pl.Series) -> pl.Series:
    return ~column.cast(pl.String).str.to_lowercase().is_in(MISSING).fill_null(True)


def holds_times(column: pl.Series) -> bool:
    """Whether a column with no name plainly holds dates, or Unix times."""
    if column.dtype != pl.String and not column.dtype.is_numeric():
        return column.dtype in (pl.Date, pl.Datetime)
    sample = column.drop_nulls().head(1000).cast(pl.String).str.to_lowercase()
    sample = sample.filter(~sample.is_in(MISSING))
    plain = sample.str.replace(_GROUPED, "$1$2$3$4").str.replace(",", ".")
    numbers = plain.cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    if 2 * len(numbers) > len(sample):
        return ticks_per_second(numbers) is not None
    return 2 * sample.str.contains(
        f"^[<>]?{DATE}([t, /]|$)|^[0-9]{{4}}-[0-9x]{{2}}(-xx)?$"
    ).sum() > len(sample)


def join_parts_of_dates(table: Table, options: ReadOptions) -> Table:
    """Make one column of a date that is spread over several."""
    if options.time is not None or options.date_format is not None:
        return table
    return _join_date_and_clock(_join_year_month_and_day(table))


def _join_year_month_and_day(table: Table) -> Table:
    """A row that lacks its day, or its month, gets a range."""
    if len(months := twins_by(table.header, "year", "month")) != 1:
        return table
    first = months[0][0]
    parts = [*months[0], *(at for of, at in twins_by(table.header, "year", "day") if of == first)]
    cells = (as_labels(table.columns[at]).cast(pl.String).str.strip_suffix(".0") for at in parts)
    year, month, *day = (pl.when(_is_filled(part)).then(part) for part in cells)
    whole = [pl.concat_str(year, month, *day, separator="-")] if day else []
    dates = pl.coalesce(*whole, pl.concat_str(month, year, separator="/"), year + "-XX")
    names, columns = list(table.header), list(table.columns)
    names[first], columns[first] = "-".join(names[at] for at in parts), pl.select(dates).to_series()
    kept = [at for at in range(len(names)) if at not in parts[1:]]
    return replace(table, names=[names[at] for at in kept], columns=[columns[at] for at in kept])


def _join_date_and_clock(table: Table) -> Table:
    for at in range(len(table.columns) - 1):
        day, clock = table.columns[at : at + 2]
        names = table.header[at : at + 2]
        if not (all(map(names_time, names)) if table.names else at >= 2):
            continue
        if clock.dtype not in (pl.String, pl.Time) or not clock.count() or not holds_times(day):
            continue
        # A workbook gives a date a time of midnight, and a time the day before its calendar.
        no_day = "^(1899-12-3[01]|1904-01-01) "
        clock = clock.cast(pl.String)
        head = clock.head(1000).str.replace(no_day, "")
        if head.str.contains(f"(?i)^{CLOCK}( ?[ap]m)?$").all():
            day = day.cast(pl.String).str.replace(r" 00:00:00(\.0+)?$", "")
            joined = day + (" " + clock.str.replace(no_day, "")).fill_null("")
            columns = [*table.columns[:at], joined, *table.columns[at + 2 :]]
            header = [*table.header[:at], " and ".join(names), *table.header[at + 2 :]]
            return replace(table, columns=columns, names=table.names and header)
    return table
