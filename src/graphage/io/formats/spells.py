"""The spells in which nodes or edges are present, as GEXF and Pajek give them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import polars as pl

from graphage.arrays import Floats
from graphage.errors import InputError
from graphage.io.documents import shown
from graphage.io.time_parsing import ParsedTimes, parse_times

AGES_NEGATED = "Each start is an age with its sign changed, so that the timeline runs forwards."
_OPEN_ENDS = ["", "*", "inf", "infinity"]
_OFFSET = re.compile(r"(?:UTC|GMT|UT|Z)?(?:([+-])([0-9]{1,2}):?([0-9]{2})?)?")
_WITHOUT_OFFSET = r":[0-9]{2}(\.[0-9]+)?$"


@dataclass
class Spells:
    """For each spell: its node or edge, its line, and its start and end as they are written."""

    owners: list[int] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    starts: list[str] = field(default_factory=list)
    ends: list[str] = field(default_factory=list)
    zone: str | None = None
    are_ages: bool = False  # negated, as graphage writes them

    def __bool__(self) -> bool:
        return any(
            text.strip(" +-").lower() not in _OPEN_ENDS for text in chain(self.starts, self.ends)
        )

    def add(self, owner: int, line: int, start: str, end: str = "") -> None:
        """Record a spell. An end that is empty, infinite or ``*`` is open."""
        self.owners.append(owner)
        self.lines.append(line)
        self.starts.append(start)
        self.ends.append(end)

    def arrivals(
        self, origin: str, count: int, date_format: str | None
    ) -> tuple[Floats, ParsedTimes]:
        """Return the earliest and latest time at which each first appeared, and the moments."""

        def locate(spell: int) -> str:
            return f"{origin}, line {self.lines[spell]}"

        starts, owners = _moments(self.starts), np.array(self.owners, np.int64)
        written = starts.fill_null(_moments(self.ends))
        parsed = parse_times(written, locate, date_format)
        moments = parsed.bounds
        if self.zone is not None:
            has_offset = written.str.contains(r":.*[+-]").fill_null(False)
            is_local = written.str.contains(_WITHOUT_OFFSET).fill_null(False) & ~has_offset
            if is_local.any():
                in_utc = _in_utc(moments[:, 0], self.zone, locate)
                moments = np.where(is_local.to_numpy()[:, None], in_utc[:, None], moments)
        bounds = np.full((count, 2), np.nan)
        np.fmin.at(bounds[:, 0], owners, np.where(starts.is_null(), -np.inf, moments[:, 0]))
        np.fmin.at(bounds[:, 1], owners, moments[:, 1])
        if self.are_ages and parsed.unit == "number":
            note = "The file says that its starts are ages, negated; results give the ages."
            parsed = replace(parsed, unit="age", notes=(*parsed.notes, note))
        return bounds, parsed


def _moments(texts: list[str]) -> pl.Series:
    """Trimmed, and null where open."""
    written = pl.Series(texts, dtype=pl.String).str.strip_chars()
    is_open = written.str.strip_chars(" +-").str.to_lowercase().is_in(_OPEN_ENDS)
    return written.set(is_open, None)


def _in_utc(local: Floats, zone: str, locate: Callable[[int], str]) -> Floats:
    """Take seconds on the clocks of a zone, named or given as an offset, to seconds in UTC."""
    if fixed := _OFFSET.fullmatch(zone):
        offset = 3600 * int(fixed[2] or 0) + 60 * int(fixed[3] or 0)
        return local + offset if fixed[1] == "-" else local - offset
    whole = pl.Series(np.floor(local), nan_to_null=True).cast(pl.Int64)

    def offsets(seconds: pl.Series) -> pl.Series:
        clock = (seconds * 1000).cast(pl.Datetime("ms"))
        zoned = clock.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        return seconds - zoned.dt.epoch("s")

    try:
        # The hour that clocks skip in spring keeps the offset of the day before.
        return local - offsets(whole).fill_null(offsets(whole - 86_400)).to_numpy()
    except pl.exceptions.PolarsError:
        raise InputError(
            f"{locate(0)}: the time zone {shown(zone)} is unknown; name one such as Europe/Paris."
        ) from None
