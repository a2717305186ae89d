"""A table's cells as text, and what its columns mean."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import polars as pl

from graphage.report.text import figure, shorten_apart, time_writer

TIMES = [stem + end for end in ("", "_low", "_high") for stem in ("time", "time_ago")]

_MEANINGS = {
    "time": "the date or time, as given or else as estimated",
    "time_low, time_high": "the earliest and latest that it could be, with 90% probability",
    "time_ago": "the age, as given or else as estimated",
    "time_ago_low, time_ago_high": "the least and most that it could be, with 90% probability",
    "dated": "whether the data gave a date",
    "rank": "the estimated place among the edges, from 0 for the oldest; a node has that of its "
    "first edge",
    "rank_low, rank_high": "the ends of the rank's 90% interval",
    "rank_sd": "the rank's standard deviation",
    "root_probability": "the chance of being the oldest node of all",
    "degree": "the number of edges at the node",
    "parent": "the node above it in the tree",
    "weight": "how often the pair met",
    "correlation": "between the estimated and the true order: 1 is perfect, and 0 is chance",
    "pairwise_accuracy": "the share of pairs put in the right order; guessing gets 0.5",
    "coverage": "the share of true ranks inside their 90% intervals",
    "expected_correlation": "what the method promised before it saw the truth",
    "ran": "the method that did the work",
    "position": "how many edges came before the change",
    "strength": "how sharply the edges before and after differ: the statistic of the test, for "
    "comparing one change with another",
    "p_value": "the chance of so large a departure by luck alone; a small one is evidence",
    "changed": "the parameters that clearly moved",
    "senders": "the nodes whose share of the edges sent moved most",
    "standard_error": "the typical error of the estimate, if the model holds",
    "95% from, to": "the ends of the estimate's 95% interval",
    "index": "the power with which the share of larger values falls",
    "exponent": "the power with which the probability of a value falls: the index plus 1",
    "distance": "the widest gap between the shares that the data and the law give",
    "minimum, count": "the smallest value in the tail, and how many values the tail holds",
}
_FORMATS: dict[str, Callable[[float], str]] = {
    **dict.fromkeys(("rank", "rank_sd"), "{:,.1f}".format),
    **dict.fromkeys(("rank_low", "rank_high"), "{:,.0f}".format),
    **dict.fromkeys(("standard_error", "p_value", "root_probability"), "{:.2g}".format),
}


def meanings(names: Iterable[str]) -> list[tuple[str, str]]:
    """Explain those of these columns that need it.

    >>> meanings(["node", "rank_sd"])
    [('rank sd', "the rank's standard deviation")]
    """
    present = set(names)
    return [
        (key.replace("_", " "), meaning)
        for key, meaning in _MEANINGS.items()
        if present.issuperset(key.split(", "))
    ]


def cells(column: pl.Series, most: int) -> list[str]:
    """Write each value of a table's column, in about ``most`` characters at the most."""
    if column.dtype.is_float():
        write = _FORMATS.get(column.name, partial(figure, digits=4))
        if column.name in TIMES:
            write = time_writer(column.to_numpy(), "number")
        return ["" if value is None or math.isnan(value) else write(value) for value in column]
    # Python's own dates end at the years 1 and 9999, so polars writes them.
    if column.dtype == pl.Datetime:
        column = column.dt.to_string("%Y-%m-%d %H:%M:%S")
    elif column.dtype == pl.Date:
        column = column.cast(pl.String)
    elif column.dtype == pl.Boolean:
        column = column.replace_strict({True: "yes", False: "no"}, return_dtype=pl.String)
    return shorten_apart(["" if value is None else value for value in column.to_list()], most)
