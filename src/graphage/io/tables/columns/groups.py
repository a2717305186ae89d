"""A column in which each cell lists a group, such as the authors of a paper."""

from dataclasses import replace

import numpy as np
import polars as pl

from graphage.arrays import Ints
from graphage.errors import InputError
from graphage.io import limits
from graphage.io.documents import ReadOptions, shown
from graphage.io.labels import number_text
from graphage.io.tables.columns.times import find_times
from graphage.io.tables.headers import Ends, find_column, names_ends_by_role, names_group, words
from graphage.io.tables.table import Table, as_labels
from graphage.network import Network, counted

_BETWEEN = r"[;|,]| and | & "
_MAY_BE_SEVERAL = {"to", "recipient", "recipients", "receiver", "receivers", "cited", "references"}


def find_groups(table: Table, options: ReadOptions) -> int | None:
    """Return the column of groups: the one asked for, or else one whose name and cells say so."""
    if options.groups is not None:
        return find_column(table.origin, "groups", options.groups, table.header)
    found = [at for at, name in enumerate(table.header) if names_group(name)]
    if not found or (options.source, options.target) != (None, None):
        return None
    found = [at for at in found if _holds_lists(table.columns[at])]
    if not found or names_ends_by_role(table.header):
        return None
    if len(found) > 1:
        raise InputError(
            f"{table.origin}: each of {' and '.join(map(table.title, found))} lists groups; "
            "choose one with --groups."
        )
    return found[0]


def with_a_row_per_target(
    table: Table, ends: Ends, options: ReadOptions, notes: list[str]
) -> Table:
    """Repeat the row of a message to several recipients, or of a paper with several references."""
    target = table.columns[ends.target]
    may_list = not _MAY_BE_SEVERAL.isdisjoint(words(table.header[ends.target]))
    if not may_list or ends.is_line_list or options.target is not None or target.dtype != pl.String:
        return table
    source = as_labels(table.columns[ends.source]).cast(pl.String)
    for mark in ";|,":
        is_list = target.str.contains(mark, literal=True)
        # A mark that stands in the sources too is part of the names.
        if not is_list.any() or source.str.contains(mark, literal=True).any():
            continue
        name = pl.element().str.strip_chars()
        parts = target.str.split(mark).list.eval(name.filter(name != ""))
        is_node = pl.element().is_in(pl.concat([source, target]).implode())
        if 2 * parts.filter(is_list).list.eval(is_node).list.any().sum() < is_list.sum():
            continue
        lists = pl.DataFrame({"target": parts}).with_row_index()
        rows = lists.explode("target", empty_as_null=True)
        notes.append(
            f"In {counted(int(is_list.sum()), 'row')}, {table.title(ends.target)} lists several "
            "nodes, and each has an edge; naming it with --target keeps its cells whole."
        )
        table = table.gather(rows["index"])
        table.columns[ends.target] = rows["target"]
        break
    return table


def network_from_groups(table: Table, at: int, options: ReadOptions, notes: list[str]) -> Network:
    """Join the members of each row's group, at the row's time."""
    time = find_times(table, [at], options)
    times = time.read(table, options)
    network, row_of_edge = join_members(table.origin, _members(table, at), options)
    note = f"Each cell of {table.title(at)} is a group{time.describe(table)}"
    network = replace(network, notes=(note, *network.notes, *notes))
    if times is None:
        return network
    return replace(
        network,
        times=times.values_or_ranges[row_of_edge],
        time_unit=times.unit,
        notes=(*network.notes, *times.notes),
    )


def join_members(origin: str, groups: pl.Series, options: ReadOptions) -> tuple[Network, Ints]:
    """Make an edge for each pair in each list of names. Return each edge's list as well."""
    names = pl.element().str.strip_chars().str.normalize("NFC").str.replace_all("\xa0", " ")
    groups = groups.list.eval(names.filter(names != "")).list.unique(maintain_order=True)
    sizes = groups.list.len().fill_null(0).to_numpy().astype(np.int64)
    if not sizes.any():
        raise InputError(f"{origin} names no member of any group; check --groups.")
    members = groups.filter(sizes > 0).explode(empty_as_null=True)
    numbered, labels = number_text(members, members)
    node, group = numbered[:, 0], np.repeat(np.arange(len(sizes)), sizes)
    if options.bipartite:
        rows = "group " + pl.int_range(1, len(sizes) + 1, eager=True).cast(pl.String)
        edges = np.column_stack([node, len(labels) + group])
        note = "Each member has an edge to its group, which is numbered by its row."
        return Network(edges, pl.concat([labels, rows]).to_numpy(), notes=(note,)), group
    n_later = np.cumsum(sizes)[group] - np.arange(len(node)) - 1
    limits.require_edges(origin, int(n_later.sum()))
    first = np.repeat(np.arange(len(node)), n_later)
    second = first + 1 + np.arange(len(first)) - (np.cumsum(n_later) - n_later)[first]
    note = (
        f"Each two members of a group have an edge: {counted(len(sizes), 'group')}, of up to "
        f"{sizes.max():,}. With --bipartite, each has an edge to the group instead."
    )
    edges = np.column_stack([node[first], node[second]])
    return Network(edges, labels.to_numpy(), notes=(note,)), group[first]


def _holds_lists(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype == pl.List
    return column.head(1000).str.contains(_BETWEEN).any()


def _members(table: Table, at: int) -> pl.Series:
    """Cut the cells at the one mark that parts names in this column."""
    column = table.columns[at]
    if column.dtype == pl.List:
        return column.cast(pl.List(pl.String))
    text = as_labels(column).cast(pl.String)
    if text.str.contains(r"^\[.*\]$").all():  # a list as Python or JSON writes it
        quoted = text.str.extract_all(r"""'[^']*'|"[^"]*"|[^\[\],'" ][^\[\],]*""")
        return quoted.list.eval(pl.element().str.strip_chars("'\""))
    for mark in ";|":
        if text.str.contains(mark, literal=True).any():
            return text.str.split(mark)
    by_and = text.str.replace_all(" & ", " and ").str.split(" and ")
    has_one_comma = by_and.explode(empty_as_null=True).str.count_matches(",") == 1
    if (by_and.list.len() > 1).any() and has_one_comma.all():  # as in BibTeX: Lee, A and Kim, B
        return by_and
    parts = text.str.replace_all(",? (and|&) ", ",").str.split(",")
    if (are_initials := text.str.contains(r", *(\p{Lu}\.[ -]?)+(,|$| and | & )")).any():
        row = are_initials.arg_true()[0]
        raise table.error(
            row,
            f"commas stand both within and between the names in {shown(text[row])}; part the "
            "members with semicolons",
        )
    return parts
