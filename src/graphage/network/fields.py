"""Checks of what a Network is given, which return each field in the form that it is held."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from graphage.arrays import Flags, Floats, Ints
from graphage.errors import InputError
from graphage.moments import middles, tidy_bounds

if TYPE_CHECKING:
    import polars as pl

# Times that are left out follow from their ranges, whereas None drops both.
OF_RANGES: Any = object()


def counted(count: int, noun: str) -> str:
    """Write a count with its noun.

    >>> counted(1, "edge"), counted(1200, "edge")
    ('1 edge', '1,200 edges')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def label_array(labels: Iterable[Any]) -> NDArray[Any]:
    """Hold labels of any type in a flat array: int64 if all are integers that fit, else objects.

    >>> label_array([(0, 1), (1, 1)]).shape
    (2,)
    """
    items = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
    if all(kind is int or issubclass(kind, np.integer) for kind in set(map(type, items))):
        with suppress(OverflowError):
            return np.array(items, np.int64)
    return np.fromiter(items, object, len(items))


def node_indices(name: str, values: Any, n_nodes: int) -> Ints:
    """Check indices into the labels."""
    remedy = "To build a network from pairs of labels, pass the pairs themselves as the data."
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length. {remedy}") from None
    if array.size and array.dtype.kind not in "iu":
        raise InputError(f"{name} must hold whole numbers, indices into labels. {remedy}")
    # Compiled code checks no bounds, and compiles again for read-only or strided arrays.
    array = np.require(array, np.int64, ["C", "A", "W", "E"])
    if array.size and array.view(np.uint64).max() >= n_nodes:
        raise InputError(f"{name} must hold indices from 0 to {n_nodes - 1}. {remedy}")
    return array


def _floats(name: str, values: Any, unknown: str = "NaN") -> Floats:
    try:
        if np.asarray(values).dtype.kind in "mMc":
            raise TypeError
        return np.require(values, np.float64, ["C", "A", "W", "E"])
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers, with {unknown} where unknown.") from None


def numbers(name: str, values: Any, count: int, owner: str, unknown: str = "NaN") -> Floats | None:
    """Check one number for each edge or node. Messages advise ``unknown`` for a gap."""
    if values is None:
        return None
    array = _floats(name, values, unknown)
    if array.shape != (count,):
        found = counted(array.size, "value") if array.ndim == 1 else f"shape {array.shape}"
        raise InputError(
            f"{name} has {found} for {counted(count, owner)}; give one per {owner}, "
            f"{unknown} if unknown."
        )
    if np.isinf(array).any():
        row = np.isinf(array).argmax()
        raise InputError(f"{name}[{row}] is infinite; use {unknown} if unknown.")
    return array


def dates(stem: str, times: Any, ranges: Any, count: int, owner: str) -> dict[str, Floats | None]:
    """Check the times of edges or of nodes and their ranges, and make the two agree."""
    name, ranges_name = f"{stem}s", f"{stem}_ranges"
    if times is None:
        ranges = None
    elif times is OF_RANGES:
        times = None
    elif (times := _floats(name, times)).shape == (count, 2):
        times, ranges = None, times
    times = numbers(name, times, count, owner)
    if ranges is None:
        return {name: times, ranges_name: None}
    if (ranges := _floats(ranges_name, ranges)).shape != (count, 2):
        raise InputError(f"{ranges_name} has shape {ranges.shape}; give two times per {owner}.")
    ranges = tidy_bounds(ranges, lambda row: f"{name}[{row}]")
    if times is not None and not np.array_equal(times, middles(ranges), equal_nan=True):
        raise InputError(
            f"{name} do not agree with {ranges_name}; give new ranges as {name}, in two columns, "
            f"or {ranges_name}=None with new exact times."
        )
    is_exact = not (ranges[:, 0] < ranges[:, 1]).any()
    return {name: middles(ranges), ranges_name: None if is_exact else ranges}


def weights(values: Any, count: int) -> Floats | None:
    """Check one positive number for each edge."""
    given = numbers("weights", values, count, "edge", unknown="1")
    if given is not None and not (given > 0).all():
        row = int((given > 0).argmin())
        raise InputError(f"weights[{row}] is {given[row]:g}; give each edge a positive number.")
    return given


def flags(name: str, values: Any, count: int) -> Flags | None:
    """Check one flag for each edge. None stands for all false."""
    given = numbers(name, values, count, "edge")
    return None if given is None or not given.any() else given != 0


def frame(table: Any, n_nodes: int) -> "pl.DataFrame | None":
    """Check a table with one row for each node."""
    if table is None:
        return None
    import polars as pl

    if not isinstance(table, pl.DataFrame) or (table.width and table.height != n_nodes):
        raise InputError(
            "node_data must be a polars frame with one row per label; to match a table to the "
            "nodes by name, pass it to the analysis as node_data=."
        )
    return table if table.width else None
