"""Node labels: numbering them, finding one, and putting them in tables."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from graphage.arrays import Ints
from graphage.errors import InputError
from graphage.network import Network, label_array

if TYPE_CHECKING:
    import polars as pl


def number_integers(ids: NDArray[Any]) -> tuple[Ints, NDArray[Any]]:
    """Return each integer id's index among the distinct ids, and those in ascending order.

    >>> number_integers(np.array([[70, 5], [5, 9]]))
    (array([[2, 0],
           [0, 1]]), array([ 5,  9, 70]))
    """
    low, high = int(ids.min()), int(ids.max())
    if high - low > 4 * ids.size or high > np.iinfo(np.int64).max:
        labels, indices = np.unique(ids, return_inverse=True)
        return indices.reshape(ids.shape), labels
    offsets = np.subtract(ids, low, dtype=np.int64, order="C", casting="unsafe")
    used = np.zeros(high - low + 1, bool)
    used[offsets.ravel()] = True
    labels = (np.flatnonzero(used) + low).astype(ids.dtype, copy=False)
    return (offsets if len(labels) == len(used) else (np.cumsum(used) - 1).take(offsets)), labels


def number_objects(names: list[Any]) -> tuple[Ints, NDArray[Any]]:
    """Number labels of any hashable type in order of first appearance."""
    index: dict[Any, int] = {}
    indices = np.fromiter((index.setdefault(n, len(index)) for n in names), np.int64, len(names))
    return indices, label_array(index)


def number_text(source: "pl.Series", target: "pl.Series") -> tuple[Ints, NDArray[Any]]:
    """Number two columns of text labels, giving edges and labels."""
    indices, labels = number_objects([x for pair in zip(source, target, strict=True) for x in pair])
    return indices.reshape(-1, 2), labels


def find_node(network: Network, label: Any) -> int:
    """Return the index of the node with this label, or else with a label spelled like it.

    >>> find_node(Network([[0, 1]], [3, 7]), "7")
    1
    """
    labels = network.labels.tolist()
    try:
        return labels.index(label)
    except ValueError:
        spellings = list(map(str, labels))
    if str(label) in spellings:
        return spellings.index(str(label))
    from difflib import get_close_matches

    wanted = str(label).strip().casefold()
    near = [name for name in spellings if name.casefold() == wanted][:3]
    near = near or get_close_matches(str(label), spellings[:50_000])
    hint = "Did you mean {}?" if near else "Labels here look like {}."
    shown = " or ".join(map(repr, near or spellings[:3]))
    raise InputError(f"No node is labelled {str(label)!r}. {hint.format(shown)}")


def label_series(labels: NDArray[Any], indices: Ints | None = None, name: str = "") -> "pl.Series":
    """Return the labels, or those at ``indices``, as a column. Tuples and the like become text.

    >>> label_series(label_array([(0, 1), "b"]), np.array([1, 0])).to_list()
    ['b', '(0, 1)']
    """
    import polars as pl

    if indices is not None and (labels.dtype != object or len(indices) < len(labels)):
        labels, indices = labels[indices], None
    if labels.dtype.kind in "iufb":
        series = pl.Series(name, labels)
    else:
        items = labels.tolist()
        if set(map(type, items)) != {str}:
            items = list(map(str, items))
        series = pl.Series(name, items, pl.String)
    return series if indices is None else series.gather(indices)
