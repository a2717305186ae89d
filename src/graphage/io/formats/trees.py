"""What tree files share: a parent for each node, and perhaps names, lengths and dates."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.io.time_parsing import ParsedTimes
from graphage.network import Network, counted


def tree_network(
    parents: Sequence[int] | Ints,
    names: Sequence[str | None],
    lengths: Floats,
    dates: ParsedTimes | None,
    notes: list[str],
    *,
    rooted: bool = True,
    same_as: Mapping[int, int] | None = None,
) -> Network:
    """Make an edge from each node's parent to it. Parents come first, and a root's is -1.

    ``same_as`` takes each further mention of a node with several parents to the node itself.
    """
    parent, node = np.array(parents), np.arange(len(parents))
    children = np.flatnonzero(parent >= 0)
    if same_as:
        node[list(same_as)] = list(same_as.values())
    is_kept = node == np.arange(len(node))
    number = (np.cumsum(is_kept) - 1)[node]
    return Network(
        number[np.column_stack([parent[children], children])],
        np.array(_distinct_names(list(compress(names, is_kept.tolist())), notes), object),
        times=None if dates is None else dates.values_or_ranges[node[children]],
        directed=rooted,
        roots=number[parent < 0] if rooted else None,
        node_times=None if dates is None else dates.values_or_ranges[is_kept],
        lengths=None if np.isnan(lengths[children]).all() else lengths[children],
        time_unit="number" if dates is None else dates.unit,
        notes=() if dates is None else dates.notes,
    )


def _distinct_names(names: Sequence[str | None], notes: list[str]) -> list[str]:
    """Name an unnamed node for its place in the file, and keep namesakes apart."""
    taken = set(names)
    if len(taken) == len(names) and all(names):
        return list(filter(None, names))
    labels: dict[str, None] = {}
    n_renamed = 0
    for node, name in enumerate(names):
        if not name or name in labels:
            n_renamed += bool(name)
            name = f"{name or 'node'}_{node}"
            while name in taken:
                name += "_"
            taken.add(name)
        labels[name] = None
    if n_renamed:
        notes.append(f"Added a number to {counted(n_renamed, 'name')} that another node also has.")
    return list(labels)
