"""A table understood as a network: an edge list, or else a line list, groups or a matrix."""

from dataclasses import replace

import numpy as np
import polars as pl

from graphage.arrays import Ints
from graphage.errors import InputError
from graphage.io.documents import ReadOptions, find_name, listed
from graphage.io.formats.graphs import note_mixed_directions
from graphage.io.labels import number_integers, number_text
from graphage.io.tables import line_lists
from graphage.io.tables.columns.ends import find_ends, with_ends_apart
from graphage.io.tables.columns.groups import (
    find_groups,
    network_from_groups,
    with_a_row_per_target,
)
from graphage.io.tables.columns.times import (
    TimeColumns,
    find_onsets,
    find_times,
    join_parts_of_dates,
)
from graphage.io.tables.columns.two_mode import are_two_kinds, with_sides_apart
from graphage.io.tables.columns.weights import find_weights, without_unmet_pairs
from graphage.io.tables.headers import Ends, is_value
from graphage.io.tables.matrices import network_from_matrix
from graphage.io.tables.stray_rows import (
    check_numbered_header,
    refuse_stray_rows,
    refuse_unknown_header,
    starts_with_column_numbers,
    without_repeated_headers,
)
from graphage.io.tables.table import Table, as_labels
from graphage.network import Network, counted

_NO_VALUE = ["NA", "#N/A", "NULL", "NaN", "nan", "None"]  # as R, Excel, SQL and pandas write it


def network_from_table(table: Table, options: ReadOptions, *, text_labels: bool = True) -> Network:
    """Choose a table's columns and build the network that they hold."""
    if not len(table):
        raise InputError(f"{table.origin} has no rows; give at least one edge.")
    if (matrix := network_from_matrix(table, options)) is not None:
        return matrix
    notes: list[str] = []
    table = join_parts_of_dates(without_repeated_headers(table, notes), options)
    if (groups := find_groups(table, options)) is not None:
        return network_from_groups(table, groups, options, notes)
    if len(table.columns) < 2:
        raise table.error(
            0, "there is one column, and an edge needs two; add the other, or check --separator"
        )
    ends = find_ends(table := with_ends_apart(table), options)
    table = with_a_row_per_target(
        without_unmet_pairs(table, ends, options, notes), ends, options, notes
    )
    find = find_onsets if ends.is_line_list and not options.bipartite else find_times
    time = find(table, (ends.source, ends.target), options)
    weight, weights = find_weights(table, ends, time.columns, options, notes)
    notes.insert(0, _describe_columns(table, ends, time, weight))
    notes += time.describe_estimates(table)
    source, target = _labels(table, ends, text_labels, notes)
    is_blank = source.is_null()
    unfilled = _unfilled(table, ends.source, source)
    if unfilled is not None:
        source = target.zip_with(is_blank, source)
    directed = _declares_direction(table, notes)
    times, of_source = time.read(table, options), TimeColumns(time.of_source).read(table, options)
    names = table.header[ends.source], table.header[ends.target]
    may_hide_header = table.names is None and table.lines is not None and options.source is None
    origin, first_row, is_numbered = (
        table.origin,
        table.locate(0),
        starts_with_column_numbers(table),
    )
    del table  # the columns are as large as all that follows
    edges, labels = _number_nodes(source, target, notes)
    del source, target
    if may_hide_header:
        refuse_unknown_header(first_row, edges, labels)
        if is_numbered:
            check_numbered_header(first_row, edges, notes)
    is_line_list = not options.bipartite and (
        ends.is_line_list
        or ((any(names) or unfilled is None) and line_lists.lists_cases(edges, labels, is_blank))
    )
    if not is_line_list:
        if unfilled is not None:
            raise unfilled
        if labels.dtype == pl.String and len(marks := labels.filter(labels.is_in(_NO_VALUE))):
            notes.append(
                f"{marks[0]!r} is read as a node. If it marks a case with no known source, call "
                "the columns infector and case; if a missing value, delete its rows."
            )
        if are_two_kinds(origin, names, edges, labels, options.bipartite):
            edges, labels = with_sides_apart(
                names, edges, labels, notes, always=options.names_kinds
            )
    rows = Network(
        edges,
        labels.to_numpy(),
        None if times is None else times.values_or_ranges,
        directed=directed,
        time_unit="number" if times is None else times.unit,
        notes=(*notes, *(() if times is None else times.notes)),
        weights=weights,
    )
    if is_line_list:
        return line_lists.network_from_cases(rows, labels, is_blank.to_numpy(), names, of_source)
    return _without_placeholder(rows, labels)


def _labels(
    table: Table, ends: Ends, as_text: bool, notes: list[str]
) -> tuple[pl.Series, pl.Series]:
    source, target = (as_labels(table.columns[end]) for end in (ends.source, ends.target))
    if as_text or source.dtype != target.dtype:
        source, target = source.cast(pl.String), target.cast(pl.String)
    refuse_stray_rows(table, source, target)
    if (unfilled := _unfilled(table, ends.target, target)) is not None:
        raise unfilled
    if ends.is_line_list or source.has_nulls():
        return _as_cases(source, target), target
    return _as_ids(source, target, notes), _as_ids(target, source, notes)


def _number_nodes(source: pl.Series, target: pl.Series, notes: list[str]) -> tuple[Ints, pl.Series]:
    if source.dtype != pl.String:
        edges, ids = number_integers(np.column_stack([source.to_numpy(), target.to_numpy()]))
        return edges, pl.Series(ids)
    edges, labels = number_text(source, target)
    if (labels.str.len_bytes() != labels.str.len_chars()).any():
        # An accent can be stored in two ways, and a space may be a no-break one.
        spelling = labels.str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)
        if (spelling != labels).any() and (merged := len(labels) - spelling.n_unique()):
            notes.append(
                f"Merged {counted(merged, 'label')} with another that differs only in how an "
                "accent or a space is encoded."
            )
            edges = number_text(spelling, spelling)[0][:, 0][edges]
            labels = labels.filter(spelling.is_first_distinct())
    if (labels.str.starts_with(" ") | labels.str.ends_with(" ")).any():
        alike = labels.filter(labels.str.strip_chars(" ").is_duplicated())
        if len(alike):
            notes.append(
                f"{len(alike):,} labels, such as {alike[0]!r}, differ from another only by spaces "
                "at their ends. They are separate nodes; trim them if they are not meant to be."
            )
    return edges, labels


def _declares_direction(table: Table, notes: list[str]) -> bool:
    """Gephi's edge table says of each edge whether it is directed."""
    at = find_name("Type", table.header)
    if at is None or table.columns[at].dtype != pl.String:
        return False
    kinds = table.columns[at].str.to_lowercase()
    if not kinds.is_in(["directed", "undirected"]).all():
        return False
    n_directed = int((kinds == "directed").sum())
    if n_directed:
        notes.append(f"Edges are directed, as {table.title(at)} says.")
    note_mixed_directions(n_directed, len(table), notes)
    return n_directed > 0


def _describe_columns(table: Table, ends: Ends, time: TimeColumns, weight: int | None) -> str:
    note = f"Edges run from {table.title(ends.source)} to {table.title(ends.target)}"
    note += time.describe(table)
    if time.of_source is not None:
        note += f" The infectors' times are in {table.title(time.of_source)}."
    unused = [
        table.title(at)
        for at, column in enumerate(table.columns)
        if at not in (ends.source, ends.target, weight, time.of_source, *time.columns)
        and column.count()
    ]
    if unused:
        rest = f" and {len(unused) - 5} more" if len(unused) > 5 else ""
        note += f" Not used: {', '.join(unused[:5])}{rest}."
    if not time.columns and not ends.is_line_list and find_name("age", table.header) is not None:
        note += " If the ages date the edges, give --ages, or --no-ages if larger means later."
    first = [str(table.columns[end][0]) for end in (ends.source, ends.target)]
    if table.names is None and table.lines is not None and not all(map(is_value, first)):
        note += f" There is no header: the first edge is {listed(first)}."
    return note


def _unfilled(table: Table, column: int, labels: pl.Series) -> InputError | None:
    if not labels.has_nulls():
        return None
    return table.error(
        labels.is_null().arg_true()[0],
        f"{table.title(column)} is empty; fill it in or delete the row (only under a "
        "header such as infector or parent does an empty cell mark a root)",
    )


def _as_cases(infector: pl.Series, case: pl.Series) -> pl.Series:
    """pandas saves a column of whole numbers that has gaps as 1.0, 2.0, unlike the cases' ids."""
    if infector.dtype != pl.String or not infector.str.ends_with(".0").any():
        return infector
    if case.str.contains("^[0-9]+$").all():
        return infector.str.replace(r"^(-?[0-9]{1,15})\.0$", "$1")
    return infector


def _as_ids(column: pl.Series, other: pl.Series, notes: list[str]) -> pl.Series:
    """A column that once had gaps stays 1.0, 2.0 in pandas, while the other end is 1, 2."""
    if column.dtype != pl.String or not column[0].endswith(".0"):
        return column
    are_floats = column.str.contains(r"^[0-9]{1,15}\.0$").all() and column.n_unique() > 2
    if not are_floats or not other.str.contains("^[0-9]+$").all():
        return column
    notes.append(f"One column adds .0 to every id, as in {column[0]}; it was removed.")
    return column.str.strip_suffix(".0")


def _without_placeholder(rows: Network, labels: pl.Series) -> Network:
    """PAFit lists a node that has no edge with a target of -1."""
    is_mark = labels == ("-1" if labels.dtype == pl.String else -1)
    if (
        not is_mark.any()
        or not labels.filter(~is_mark).cast(pl.String).str.contains(r"^\d+$").all()
    ):
        return rows
    is_source, is_target = (rows.edges == is_mark.arg_true()[0]).T
    if is_source.any() or is_target.all():
        return rows
    note = (
        f"In {counted(int(is_target.sum()), 'row')} the target is -1, the only negative id; "
        "such a row gives a node and no edge."
    )
    kept = rows.reordered(np.flatnonzero(~is_target), np.flatnonzero(~is_mark.to_numpy()))
    return replace(kept, notes=(*rows.notes, note))
