"""The column that says how often each pair met."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl

from graphage.arrays import Floats
from graphage.errors import InputError
from graphage.io.documents import ReadOptions, find_name, shown
from graphage.io.tables.headers import Ends, find_column, words
from graphage.io.tables.table import Table, as_labels
from graphage.io.time_parsing import parse_numbers
from graphage.network import counted

_MEETINGS = (
    "(contact|message|call|email|mail|interaction|meeting|paper|visit|edge|link|event|mention"
    "|transaction|trip|flight|co ?occurrence|occurrence|retweet|citation|collaboration|play)s?"
)
# Best first.
_NAMES = [
    rf"({_MEETINGS} )?(counts?|freq|frequency|multiplicity)|(n|num|number|no)( of)? {_MEETINGS}|n",
    r"(edge )?weights?|w|wt",
]
_ZEROS = ["0", "0.0", "0,0", "0.00", "0,00"]


def without_unmet_pairs(table: Table, ends: Ends, options: ReadOptions, notes: list[str]) -> Table:
    """Leave out the rows whose weight is 0, as in R's table() or a matrix in its long form.

    Raises InputError if the column was not named, since such rows may be edges all the same.
    """
    if not options.wants_weights or ends.is_line_list:
        return table
    asked, time = (
        find_name(each, table.header) if each else None for each in (options.weight, options.time)
    )
    for at, column in enumerate(table.columns):
        name = " ".join(words(table.header[at]))
        is_count = re.fullmatch(_NAMES[0], name) is not None
        may_weigh = is_count or re.fullmatch(f"{_NAMES[1]}|value", name) is not None
        is_chosen = may_weigh if options.weight is None else at == asked
        if not is_chosen or at in (ends.source, ends.target, time):
            continue
        is_zero = as_labels(column).cast(pl.String).is_in(_ZEROS).fill_null(False)
        if not (n_zeros := int(is_zero.sum())) or n_zeros == len(table):
            continue
        if at == asked:
            notes.append(f"Left out {counted(n_zeros, 'row')} with a weight of 0.")
            return table.filter(~is_zero)
        if is_count or 2 * n_zeros > len(table):
            raise table.error(
                is_zero.arg_true()[0],
                f"{table.title(at)} is 0. If such pairs never met, give --weight "
                f"{shown(table.header[at])}, which leaves them out; if every row is an edge, "
                "--weight none",
            )
    return table


def find_weights(
    table: Table, ends: Ends, times: Collection[int], options: ReadOptions, notes: list[str]
) -> tuple[int | None, Floats | None]:
    """Return the column that was asked for, or else one of counts, and its values."""
    if not options.wants_weights:
        return None, None
    taken = {ends.source, ends.target, *times}
    if options.weight is not None:
        at = find_column(table.origin, "weight", options.weight, table.header)
        if at in taken:
            raise InputError(f"{table.origin}: {table.title(at)} cannot hold weights as well.")
        notes.append(f"Weights are from {table.title(at)}.")
        return at, read_weights(table, at)
    if ends.is_line_list:  # a case's weight is in kilograms
        return None, None
    for pattern in _NAMES:
        for at, name in enumerate(table.header):
            is_named = at not in taken and re.fullmatch(pattern, " ".join(words(name)))
            if is_named and (counts := read_counts(table, at, notes)) is not None:
                if words(name) == ["n"] and _number_the_rows(counts):
                    notes.append(
                        f"Took {table.title(at)} for the rows' numbers; if it is how often each "
                        f"pair met, give --weight {shown(name)}."
                    )
                    continue
                notes.append(
                    f"Took {table.title(at)} for how often each pair met; if it is not, give "
                    "--weight none."
                )
                return at, counts
    return None, None


def _number_the_rows(values: Floats) -> bool:
    """Counts that lay so close together would tie. Rows may have been sorted or dropped."""
    count = len(values)
    return bool(len(np.unique(values)) == count and np.ptp(values) < count**2 / 6)


def read_weights(table: Table, at: int) -> Floats:
    """Read a column of positive numbers. Raises InputError for a cell that is not one."""

    def locate(row: int) -> str:
        return f"{table.locate(row)}, {table.title(at)}"

    column = table.columns[at]
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        raise InputError(f"{locate(0)}: weights must be numbers, not {column.dtype}.")
    column = column if column.dtype.is_numeric() else column.cast(pl.String)
    if column.dtype == pl.String:  # beside a plain 3, the count 1,200 has no decimals
        mark = r"\." if table.decimal_comma else ","
        is_plain = column.str.contains("^[0-9]+$")
        is_grouped = column.filter(~is_plain).str.contains(
            f"^[1-9][0-9]{{0,2}}({mark}[0-9]{{3}})+$"
        )
        if is_plain.any() and len(is_grouped) and is_grouped.all():
            column = column.str.replace_all(mark, "")
    weights = parse_numbers(column, locate, table.decimal_comma, "a weight")
    if not (is_positive := weights > 0).all():
        row = int(is_positive.argmin())
        cell = "an empty cell" if column[row] is None else shown(column[row])
        raise InputError(
            f"{locate(row)}: {cell} is no positive weight; correct it or drop the row."
        )
    return weights


def read_counts(table: Table, at: int, notes: list[str] | None = None) -> Floats | None:
    """Read a column if it holds whole positive numbers that are not all 1.

    If a cell is no such number, ``notes`` gets to know which.
    """
    try:
        counts = read_weights(table, at)
    except InputError as error:
        if notes is not None:
            notes.append(f"No weights were read. {error}")
        return None
    return counts if (counts == np.round(counts)).all() and counts.max() > 1 else None
