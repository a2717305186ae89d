"""Line lists: a row for each case, with its source or its several possible sources."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from graphage.arrays import Flags, Floats, Ints
from graphage.errors import InputError
from graphage.io.documents import listed
from graphage.io.tables.headers import words
from graphage.io.time_parsing import MISSING, ParsedTimes
from graphage.moments import is_calendar
from graphage.network import Network, counted, label_array

_NO_SOURCE = {*MISSING, "-1", "imported"}
_OUTSIDE = re.compile(
    r"\b(import(ed|ation)?|community|travel(ler)?|abroad|overseas|external|outside|local|other"
    r"|hospital|nosocomial|household|school|work|funeral|market|animal|zoonotic|spillover"
    r"|environment(al)?|sporadic|unknown|unlinked|unclear|undetermined|investigation|pending"
    r"|index|primary|seed|no|not)\b"
)
_KINSHIP = {"parent", "ancestor", "child", "descendant", "offspring"}
# Ways to cut a cell, and how many of the parts must then be cases: names may hold these marks too.
_CUTS = [(r"[;|]|,? (?i:or|and) ", all), (r"[\s;|,/&+]", all), (r"[;|,]| (?i:or|and) ", any)]


def lists_cases(edges: Ints, labels: pl.Series, is_blank: pl.Series) -> bool:
    """Whether an edge list has a row for each target, and NA or the like for some sources."""
    if 0.9 * len(edges) > len(labels):
        return False
    has_row, is_source = np.zeros((2, len(labels)), bool)
    has_row[edges[:, 1]], is_source[edges[~is_blank.to_numpy(), 0]] = True, True
    n_listed = int((has_row & is_source).sum())
    if has_row.sum() < 0.9 * len(edges) or not n_listed:
        return False
    others = labels.filter(~has_row).cast(pl.String).str.to_lowercase()
    is_mark = others.is_in(list(_NO_SOURCE))
    n_strangers = int((~is_mark & ~others.str.contains(_OUTSIDE.pattern)).sum())
    return (is_mark.any() or is_blank.any()) and n_strangers <= 0.2 * n_listed


def network_from_cases(
    rows: Network,
    labels: pl.Series,
    is_blank: Flags,
    names: tuple[str, str],
    of_source: ParsedTimes | None,
) -> Network:
    """Turn an edge for each row, a loop where the source is blank, into what the rows describe."""
    is_outbreak = _KINSHIP.isdisjoint(words(" ".join(names)))
    text, notes = labels.cast(pl.String), list(rows.notes)
    source, case = rows.edges.T
    has_row = np.zeros(rows.n_nodes, bool)
    has_row[case] = True
    if is_outbreak:
        is_blank = source == case
    meanings, added = _read_sources(text, has_row, is_outbreak, bool(is_blank.any()), notes)
    row, source = _expand(np.where(is_blank, -1, source), meanings, rows.n_nodes)
    bounds = rows.edge_bounds()
    of_node = (
        None
        if bounds is None
        else _case_bounds(bounds, case, rows.n_nodes + len(added), is_outbreak)
    )
    if of_node is not None and of_source is not None:
        _date_sources(of_node, rows, of_source)
    alternatives = None
    if is_outbreak:
        _note_repeats(text, case, notes)
        row, source, alternatives = _candidates(text, case, row, source, notes)
    row, source = row[source >= 0], source[source >= 0]
    network = Network(
        np.column_stack([source, case[row]]),
        label_array([*rows.labels, *added]) if added else rows.labels,
        None
        if bounds is None or of_node is None
        else of_node[case[row]]
        if is_outbreak
        else bounds[row],
        directed=True,
        node_times=of_node,
        time_unit=rows.time_unit,
        weights=None if rows.weights is None else rows.weights[row],
        alternatives=alternatives,
    )
    if meanings:
        nodes = np.setdiff1d(np.arange(network.n_nodes), list(meanings), assume_unique=True)
        network = network.reordered(np.arange(network.n_edges), nodes)
    return replace(network, roots=_roots(network, notes), notes=tuple(notes))


def _read_sources(
    text: pl.Series, has_row: Flags, is_outbreak: bool, has_blanks: bool, notes: list[str]
) -> tuple[dict[int, list[int]], list[str]]:
    """Find the sources that are no single node. Give the nodes that each means, -1 for none.

    Also return the labels of people who are named only among several possible sources.
    """
    unlisted = dict(zip(np.flatnonzero(~has_row).tolist(), text.filter(~has_row), strict=True))
    marks = [name for name in unlisted.values() if name.lower() in _NO_SOURCE]
    if not is_outbreak or not unlisted:
        if marks:
            notes.append(f"Took {listed(marks)} to mean that a case has no known source.")
        return {node: [-1] for node, name in unlisted.items() if name in marks}, []
    lists_roots = has_blanks or bool(marks)
    shapes = set(map(_shape, text.filter(has_row).gather_every(int(has_row.sum()) // 2000 + 1)))
    may_list = any(re.search(r"\W", name) for name in unlisted.values())
    names = text.to_list() if may_list else []
    number = {name: node for node, name in unlisted.items()} | {n: at for at, n in enumerate(names)}
    cases = {name for name, is_case in zip(names, has_row, strict=False) if is_case}
    meanings, added, places, people = {}, list[str](), dict[str, None](), dict[str, None]()
    for node, name in unlisted.items():
        meant = []
        for part in _parts(name, cases):
            if part not in cases and not _is_person(part, shapes, lists_roots):
                places[part] = None
                meant.append(-1)
                continue
            if part not in cases:
                people[part] = None
            if part not in number:
                number[part] = len(text) + len(added)
                added.append(part)
            meant.append(number[part])
        if meant != [node]:
            meanings[node] = meant
    if places:
        notes.append(f"Took {listed(list(places))} to mean that a case has no known source.")
    if "0" in people:
        notes.append("The source 0 is read as a case; if it means unknown, empty those cells.")
    elif people and lists_roots:
        notes.append(f"Named as a source, but with no row: {listed(list(people), 5)}.")
    return meanings, added


def _parts(cell: str, cases: set[str]) -> list[str]:
    """Cut a cell that lists several sources, of which one at least must be a case."""
    bare = cell.strip("[]() ")
    for between, enough in _CUTS:
        parts = [part.strip("?'\" ") for part in re.split(between, bare) if part.strip("?'\" ")]
        if parts and enough(part in cases for part in parts):
            return parts
    return [cell]


def _shape(name: str) -> str:
    """Reduce a label to its pattern, so that c07 and c112 are alike, and unlike ward 5.

    >>> _shape("c07"), _shape("Ward 5")
    ('a9', 'w 9')
    """
    letters = re.sub(r"[^\W\d_]+", lambda run: "w" if len(run[0]) > 2 else "a", name)
    return re.sub(r"\d+", "9", letters)


def _is_person(name: str, shapes: set[str], lists_roots: bool) -> bool:
    """Whether a source with no row is a case that went unlisted, and not a place or a remark."""
    shape = _shape(name)
    if name.lower() in _NO_SOURCE:
        return False
    if name == "0":  # a table of pairs may number its first case so
        return not lists_roots
    if "9" in shape:
        return shape in shapes or not lists_roots
    if len(name) > 2 and _OUTSIDE.search(name.lower()):
        return False
    # A table of pairs gives its first cases no row, whereas a line list has one for everybody.
    if lists_roots:
        return shape in shapes and "w" not in shape
    return shape in shapes or any("w" in other and "9" not in other for other in shapes)


def _expand(source: Ints, meanings: dict[int, list[int]], n_nodes: int) -> tuple[Ints, Ints]:
    """Repeat each row for every source that it names. Return the rows and those sources."""
    if not meanings:
        return np.arange(len(source)), source
    count, start = np.ones(n_nodes + 1, np.int64), np.arange(n_nodes + 1)
    meant = [*range(n_nodes), -1]
    for node, nodes in meanings.items():
        count[node], start[node] = len(nodes), len(meant)
        meant += nodes
    row = np.repeat(np.arange(len(source)), count[source])
    place = np.arange(len(row)) - np.searchsorted(row, row)
    return row, np.array(meant)[start[source[row]] + place]


def _case_bounds(bounds: Floats, case: Ints, n_nodes: int, is_outbreak: bool) -> Floats:
    """A child is there from its first row on. A case's rows that disagree give it a range."""
    earliest, latest = np.full((2, n_nodes), np.nan)
    np.fmin.at(earliest, case, bounds[:, 0])
    (np.fmax if is_outbreak else np.fmin).at(latest, case, bounds[:, 1])
    return np.column_stack([earliest, latest])


def _date_sources(of_node: Floats, rows: Network, times: ParsedTimes) -> None:
    """Give the sources that have no date of their own the one that their cases' rows tell."""
    if is_calendar(times.unit) != is_calendar(rows.time_unit) and not np.isnan(times.bounds).all():
        raise InputError(
            "Of the cases' and the infectors' times, one column has dates and the other plain "
            "numbers; write both alike."
        )
    source, case = rows.edges.T
    told = _case_bounds(times.bounds[source != case], source[source != case], len(of_node), True)
    is_undated = np.isnan(of_node).all(axis=1)
    of_node[is_undated] = told[is_undated]


def _note_repeats(text: pl.Series, case: Ints, notes: list[str]) -> None:
    if len(repeated := np.flatnonzero(np.bincount(case) > 1)):
        notes.append(
            f"Listed more than once: {listed(text.gather(repeated).to_list(), 5)}. Each is one "
            "case, dated from its earliest row to its latest."
        )


def _candidates(
    text: pl.Series, case: Ints, row: Ints, source: Ints, notes: list[str]
) -> tuple[Ints, Ints, Flags | None]:
    """Keep each of a case's sources once, and flag those of the cases that have several."""
    if np.bincount(case[row]).max() == 1:
        return row, source, None
    if len(unsure := np.intersect1d(case[row[source < 0]], case[row[source >= 0]])):
        named = listed(text.gather(unsure).to_list(), 5)
        notes.append(
            f"With both a named and an unknown source, of which the named is used: {named}."
        )
    row, source = row[source >= 0], source[source >= 0]
    _, firsts = np.unique(source * len(text) + case[row], return_index=True)
    row, source = row[np.sort(firsts)], source[np.sort(firsts)]
    has_several = np.bincount(case[row], minlength=len(text)) > 1
    if has_several.any():
        named = listed(text.filter(has_several).to_list(), 5)
        notes.append(f"With several possible infectors: {named}.")
    return row, source, has_several[case[row]]


def _roots(network: Network, notes: list[str]) -> Ints:
    from graphage.components import components

    edges = network.edges
    is_first = np.ones(network.n_nodes, bool)
    is_first[edges[edges[:, 0] != edges[:, 1], 1]] = False
    component, count = components(edges, network.n_nodes)
    firsts = np.bincount(component[is_first], minlength=count)
    roots = np.flatnonzero(is_first & (firsts[component] == 1))
    note = f"Each row is a node and its source, which gives {counted(len(roots), 'root')}."
    if unrooted := count - len(roots):
        note += f" No single root was found for {counted(unrooted, 'component')}."
    if len(names := _in_circles(network) if firsts.min() == 0 else []):
        note += f" These descend from each other in a circle, so check them: {listed(names, 5)}."
    notes.append(note)
    return roots


def _in_circles(network: Network) -> list[str]:
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(network.n_edges), network.edges.T), (network.n_nodes,) * 2)
    circle = csgraph.connected_components(links, connection="strong")[1]
    return network.labels[np.bincount(circle)[circle] > 1].tolist()
