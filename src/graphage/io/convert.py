"""Whatever a user passes as data, turned into a Network.

Arrays are a hot path, so everything that needs polars or a parser is imported where it is used.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from graphage.arrays import is_frame
from graphage.errors import InputError
from graphage.io.ages import with_ages
from graphage.io.labels import is_missing, number_integers, number_objects
from graphage.moments import as_floats
from graphage.network import Network

_ACCEPTED = (
    "give a path, a Network, an (m, 2) array or list of pairs, a pandas or polars frame, "
    "a networkx or igraph graph, or a SciPy sparse matrix"
)
_OPTIONS_IN_PYTHON = "In Python, such options are keywords of graphage.read(data, ...)."


def load(
    data: Any,
    *,
    directed: bool | None = None,
    times: Any = None,
    node_times: Any = None,
    weights: Any = None,
    node_data: Any = None,
    ignore_times: bool = False,
    node_time_column: str | int | None = None,
    ages: bool | None = None,
) -> Network:
    """Return the data as a network that holds just the evidence to be used.

    ``times`` and ``weights`` have an entry for each edge, and replace the data's own.
    ``node_times`` and ``node_data`` are a path, a frame or a mapping, matched by label.
    ``node_time_column`` says where the former has its dates, and ``ages`` whether all the times,
    the data's own too, count back from the present.

    >>> load([("a", "b")], times=[(1, 3)], weights=[4]).time_ranges.tolist()
    [[1.0, 3.0]]
    """
    if node_times is None and node_time_column is not None:
        raise InputError("node_time_column is a column of node_times; give that table too.")
    by_row = times is not None or weights is not None
    own_ages = ages if times is None and not ignore_times else None
    network = as_network(data, directed=directed, ages=own_ages, keep_rows=by_row)
    network = with_times(network, times, ignore_times=ignore_times, ages=ages)
    if isinstance(weights, str):
        raise InputError(
            "weights must list a number per edge; to choose a column, use "
            "graphage.read(data, weight=...)."
        )
    if weights is not None:
        network = replace(network, weights=weights)
    if node_times is not None:
        from graphage.io.node_times import read_node_times

        network = read_node_times(node_times, network, column=node_time_column, ages=ages)
    if node_data is not None:
        from graphage.io.node_data import read_node_data

        network = read_node_data(node_data, network)
    return network


def as_network(
    data: Any,
    *,
    directed: bool | None = None,
    ages: bool | None = None,
    keep_rows: bool = False,
    names_kinds: bool = False,
) -> Network:
    """Take a path, Network, (m, 2) array, list of pairs, frame, graph or sparse matrix.

    ``directed`` and ``ages`` overrule what the data says. With ``keep_rows``, a table that lists
    every pair once each way keeps both rows. ``names_kinds`` is as in ``ReadOptions``.

    >>> as_network([("ash", "elm"), ("elm", "oak")])
    <Network: 3 nodes, 2 undirected edges, 0 dated>
    """
    if directed is not None and not isinstance(directed, bool | np.bool_):
        raise InputError(f"directed must be True, False or None, not {directed!r}.")
    network = _convert(data, directed, ages, keep_rows, names_kinds)
    if network.n_edges == 0:
        raise InputError("The network has no edges; give at least one.")
    if directed is None or directed == network.directed:
        return network
    return replace(network, directed=directed)


def as_sibling(data: Any, directed: bool | None, ages: bool | None) -> Network:
    """Read a second network as the first was. A Network has been read already."""
    return data if isinstance(data, Network) else as_network(data, directed=directed, ages=ages)


def with_times(
    network: Network, times: Any = None, *, ignore_times: bool = False, ages: bool | None = None
) -> Network:
    """Replace the times that a network holds, its nodes' too, or drop them.

    ``times`` has a number, a date or a pair (earliest, latest) for each edge, and NaN or None
    where unknown.

    >>> with_times(as_network([(0, 1), (1, 2)]), [3, None]).times.tolist()
    [3.0, nan]
    """
    if times is None:
        if not ignore_times or (network.times is None and network.node_times is None):
            return network
        notes = *network.notes, "The data's times were left out, as asked."
        return replace(network, times=None, node_times=None, time_unit="number", notes=notes)
    if isinstance(times, str | Mapping | set) or not isinstance(times, Iterable):
        raise InputError(
            f"times must list one number or date per edge, and a {type(times).__name__} does "
            "not; to choose a column, use graphage.read(data, time=...)."
        )
    if (shape := getattr(times, "shape", (0,)))[1:] not in ((), (2,)) or not shape:
        raise InputError(f"times has shape {shape}; give a flat list, or a pair per edge.")
    network = replace(network, times=None, node_times=None)
    if type(times) is np.ndarray and times.dtype.kind in "iuf" and not ages:
        numbers = times.astype(float) if times.dtype.kind == "f" else as_floats(times)
        return replace(network, times=numbers, time_unit="number")
    from graphage.io.tables.columns.times import require_clear_sense
    from graphage.io.tables.frames import as_time_columns, series_name
    from graphage.io.tables.headers import names_ages
    from graphage.io.time_parsing import parse_ranges, parse_times

    columns, locate = as_time_columns(times), "times[{}]".format
    name, notes = str(getattr(times, "columns", [series_name(times, "")])[0]), network.notes
    require_clear_sense(name, ages, f"The column {name!r} in times")
    if ages is None and names_ages(name):
        ages, notes = True, (*notes, f"Took {name!r} for ages: the largest is the earliest.")
    if len(columns) == 1:
        parsed = parse_times(columns[0], locate, ages=bool(ages))
    else:
        parsed = parse_ranges(columns[0], columns[1], locate, ages=bool(ages))
    return replace(
        network,
        times=parsed.values_or_ranges,
        time_unit="number" if parsed.unit == "unix" else parsed.unit,
        notes=(*notes, *parsed.notes),
    )


def _convert(
    data: Any, directed: bool | None, ages: bool | None, keep_rows: bool, names_kinds: bool
) -> Network:
    if isinstance(data, Network):
        return data if ages is None else with_ages(data, ages, "The network")
    if isinstance(data, np.ndarray) and data.dtype.names is None:
        return _from_array(np.asarray(data))
    is_file = isinstance(data, str | os.PathLike) or hasattr(type(data), "read")
    if is_file or is_frame(data) or hasattr(data, "is_directed"):
        from graphage.io.documents import ReadOptions
        from graphage.io.reading import read_source

        options = ReadOptions(directed=directed, ages=ages, names_kinds=names_kinds)
        try:
            return read_source(data, options, keep_rows=keep_rows)
        except InputError as error:
            if " --" not in str(error):
                raise
            raise InputError(f"{error} {_OPTIONS_IN_PYTHON}") from None
    if hasattr(data, "tocsr"):
        from graphage.io.formats.objects import from_sparse

        return from_sparse(data, directed)
    # A networkx view of edges is a mapping too, but yields pairs.
    if isinstance(data, dict | bytes) or not isinstance(data, Iterable):
        raise InputError(f"A {type(data).__name__} is not a network; {_ACCEPTED}.")
    return _from_pairs(list(data))


def _from_array(array: np.ndarray[Any, Any]) -> Network:
    if array.size == 0:
        return _from_pairs([])
    if array.ndim != 2 or array.shape[1] != 2:
        remedy = "give one row per edge, with its two nodes"
        if array.ndim == 2 and array.shape[0] == array.shape[1]:
            remedy += ", or pass an adjacency matrix as scipy.sparse.csr_array(matrix)"
        elif array.ndim == 2:
            remedy = "transpose it" if len(array) == 2 else "pass data[:, :2], and times as times="
        raise InputError(f"An array of edges has shape (m, 2), not {array.shape}; {remedy}.")
    if array.dtype.kind == "f" and (array == np.round(array)).all():
        if np.abs(array).max() > 2 ** (np.finfo(array.dtype).nmant + 1):
            raise InputError(
                f"These ids are too large for {array.dtype}, so some may have merged; "
                "load them as integers or text."
            )
        array = array.astype(np.int64)
    if array.dtype.kind in "iu":
        return Network(*number_integers(array))
    return _from_pairs(array.tolist())


def _from_pairs(pairs: list[Any]) -> Network:
    ends: list[Any] = []
    for row, pair in enumerate(pairs):
        if (
            isinstance(pair, str | bytes | Mapping)
            or not hasattr(pair, "__len__")
            or len(pair) != 2
        ):
            raise InputError(
                f"Edge {row} is {pair!r:.60}, not a pair of nodes; give two labels per edge, "
                "and any times as times=."
            )
        ends.extend(pair)
    try:
        indices, labels = number_objects(ends)
    except TypeError:
        raise InputError(
            "A label cannot be a list or the like; use numbers, text or tuples."
        ) from None
    if labels.dtype != object and len(labels):
        ascending, labels = number_integers(labels)  # as the same pairs in an array would be
        return Network(ascending[indices].reshape(-1, 2), labels)
    for node, label in enumerate(labels.tolist()):
        if is_missing(label):
            row = int(np.argmax(indices == node)) // 2
            raise InputError(f"Edge {row} has {label!r} for a node; fill it in or drop the edge.")
    return Network(indices.reshape(-1, 2), labels)
