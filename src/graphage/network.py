"""A network as graphage holds it: edge arrays, labels and times."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from graphage.arrays import Flags, Floats, Ints
from graphage.errors import InputError, require_choice, require_count

TimeUnit = Literal["number", "unix", "date", "datetime"]
Moment = float | str | date | np.datetime64

SECONDS_PER_DAY = 86_400


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """A multigraph: loops and repeated edges are kept, and so are nodes without edges.

    Lists and arrays of any number type are accepted. graphage never writes into them. Each
    selection returns a new network, with a note of what went.

    Attributes
    ----------
    edges
        An (m, 2) int64 array of indices into ``labels``: source, target.
    labels
        One label per node: an object array for text, else the labels' own type.
    times
        One float per edge, NaN where unknown; None when the data has no times.
    directed
        Whether the data or the user says that edges have a direction.
    roots
        Indices of the nodes known to be the first of their components, or None.
    node_times
        One float per node, NaN where unknown, or None.
    lengths
        One branch length per edge, NaN where unknown, or None.
    time_unit
        How times were written. Dates are held as seconds since 1970-01-01 UTC.
    notes
        Sentences for the summary, on how the data was read and selected.

    Examples
    --------
    >>> Network([[0, 1], [1, 2]], ["ash", "elm", "oak"], times=[1990, None])
    <Network: 3 nodes, 2 undirected edges, 1 dated>
    """

    edges: Ints
    labels: NDArray[Any]
    times: Floats | None = None
    directed: bool = False
    roots: Ints | None = None
    node_times: Floats | None = None
    lengths: Floats | None = None
    time_unit: TimeUnit = "number"
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_choice("time_unit", self.time_unit, get_args(TimeUnit))
        labels = self.labels
        if not isinstance(labels, np.ndarray) or labels.dtype.kind in "UT":
            labels = label_array(labels)
            if len(set(labels.tolist())) < len(labels):
                raise InputError("Two nodes have the same label; give each a label of its own.")
        if labels.ndim != 1:
            raise InputError("labels must be a flat list, with one label per node.")
        edges = _node_indices("edges", self.edges, len(labels))
        if edges.size and (edges.ndim != 2 or edges.shape[1] != 2):
            raise InputError(f"edges has shape {edges.shape}; give one pair of nodes per edge.")
        edges = edges.reshape(-1, 2)
        checked = {
            "labels": labels,
            "edges": edges,
            "times": _numbers("times", self.times, len(edges), "edge"),
            "node_times": _numbers("node_times", self.node_times, len(labels), "node"),
            "lengths": _numbers("lengths", self.lengths, len(edges), "edge"),
            "directed": bool(self.directed),
            "notes": tuple(self.notes),
        }
        if self.roots is not None:
            roots = _node_indices("roots", self.roots, len(labels)).ravel()
            checked["roots"] = roots if len(roots) else None
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def n_edges(self) -> int:
        """The number of edges, with loops and repeats."""
        return len(self.edges)

    @property
    def n_nodes(self) -> int:
        """The number of nodes, with those that have no edge."""
        return len(self.labels)

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        dated = 0 if self.times is None else int(np.isfinite(self.times).sum())
        return f"<Network: {self.n_nodes:,} nodes, {self.n_edges:,} {kind} edges, {dated:,} dated>"

    def first_contacts(self) -> "Network":
        """Keep one edge for each pair of nodes: the earliest, where times are known.

        In a directed network, a to b and b to a are different pairs.

        >>> Network([[0, 1], [1, 0]], ["a", "b"], times=[5, 3]).first_contacts().times.tolist()
        [3.0]
        """
        source, target = self.edges.T
        if not self.directed:
            source, target = np.minimum(source, target), np.maximum(source, target)
        order = np.arange(self.n_edges)
        if self.times is not None:
            order = np.argsort(self.times, kind="stable")
        _, first = np.unique((source * self.n_nodes + target)[order], return_index=True)
        keep = np.zeros(self.n_edges, bool)
        keep[order[first]] = True
        return self._select(keep, "Keeping first contacts")

    def largest_component(self) -> "Network":
        """Keep the connected part with the most nodes (then the most edges), ignoring direction.

        >>> Network([[0, 1], [2, 3], [3, 4]], list("abcde")).largest_component().labels.tolist()
        ['c', 'd', 'e']
        """
        count, of_node = weak_components(self.edges, self.n_nodes)
        of_edge = of_node[self.edges[:, 0]]
        sizes = np.bincount(of_edge, minlength=count), np.bincount(of_node, minlength=count)
        keep = np.isin(of_edge, np.lexsort(sizes)[-1:])
        return self._select(keep, "Keeping the largest component", keep_isolated=False)

    def period(self, since: Moment | None = None, until: Moment | None = None) -> "Network":
        """Keep the edges dated from ``since`` to ``until``, both included.

        Each is a number in the data's unit or, where the data holds dates or Unix times, a date
        such as ``"2020-03-31"``, which includes that whole day. Undated edges go.

        >>> Network([[0, 1], [1, 2]], list("abc"), times=[1990, 2005]).period(until=2000).n_edges
        1
        """
        times = self._require_times("A period")
        start = -math.inf if since is None else _span("since", since, self.time_unit)[0]
        end = math.inf if until is None else _span("until", until, self.time_unit)[1]
        step = "Keeping the period" + (f" from {since}" if since is not None else "")
        step += f" up to {until}" if until is not None else ""
        if undated := int(np.isnan(times).sum()):
            step += f" (which leaves out {counted(undated, 'undated edge')})"
        return self._select((times >= start) & (times <= end), step)

    def without_broadcasters(self, longest_run: int = 40) -> "Network":
        """Remove all edges sent by any node that sent more than ``longest_run`` edges in a row.

        A run is edges with one time, or with successive times at which nobody else sent.

        >>> calls = Network([[0, 1], [0, 2], [1, 2]], list("abc"), [1, 2, 3], directed=True)
        >>> calls.without_broadcasters(longest_run=1).labels.tolist()
        ['b', 'c']
        """
        longest_run = require_count("longest_run", longest_run)
        self._require_direction("Finding broadcasters")
        times = self._require_times("Finding broadcasters")
        order = np.lexsort((self.edges[:, 0], times))[: np.isfinite(times).sum()]
        sender, time = self.edges[order, 0], times[order]
        new_sender, new_time = np.diff(sender, prepend=-1) != 0, np.diff(time, prepend=-np.inf) > 0
        # The order within a shared time is unknown, so no run continues into or out of one.
        shared = np.isin(time, time[new_sender & ~new_time])
        starts = np.flatnonzero(new_sender | (new_time & (shared | np.roll(shared, 1))))
        too_long = np.diff(starts, append=len(sender)) > longest_run
        broadcasters = np.unique(sender[starts[too_long]])
        step = f"Leaving out what {counted(len(broadcasters), 'broadcaster')} sent"
        return self._select(~np.isin(self.edges[:, 0], broadcasters), step)

    def without_dead_nodes(self) -> "Network":
        """Remove the nodes that receive no edge, with the edges that they sent, in one pass.

        This changes the population, and with it the parameters that a fit finds.

        >>> Network([[0, 1], [1, 2]], list("abc"), directed=True).without_dead_nodes().n_edges
        1
        """
        self._require_direction("Finding dead nodes")
        receives = np.zeros(self.n_nodes, bool)
        receives[self.edges[:, 1]] = True
        step = "Leaving out nodes that receive no edge, which biases fitted parameters,"
        return self._select(receives[self.edges[:, 0]], step, keep_isolated=False)

    def _require_times(self, purpose: str) -> Floats:
        if self.times is None or np.isnan(self.times).all():
            raise InputError(
                f"{purpose} needs times, and this network has none; name their column with --time."
            )
        return self.times

    def _require_direction(self, purpose: str) -> None:
        if not self.directed:
            raise InputError(
                f"{purpose} needs a directed network; if each edge runs from its first node to "
                "its second, say so with --directed (directed=True)."
            )

    def _select(self, keep: Flags, step: str, *, keep_isolated: bool = True) -> "Network":
        """Keep some edges. Nodes that lose their last edge go with it."""
        if not keep.any():
            raise InputError(f"{step} leaves no edges; widen or drop that selection.")
        edges = self.edges[keep]
        stays = np.full(self.n_nodes, keep_isolated)
        stays[self.edges] = False
        stays[edges] = True
        new_index = np.cumsum(stays) - 1
        note = (
            f"{step} removed {self.n_edges - len(edges):,} of {counted(self.n_edges, 'edge')} "
            f"and {self.n_nodes - stays.sum():,} of {counted(self.n_nodes, 'node')}."
        )
        return replace(
            self,
            edges=new_index[edges],
            labels=self.labels[stays],
            times=None if self.times is None else self.times[keep],
            roots=None if self.roots is None else new_index[self.roots[stays[self.roots]]],
            node_times=None if self.node_times is None else self.node_times[stays],
            lengths=None if self.lengths is None else self.lengths[keep],
            notes=(*self.notes, note),
        )


def weak_components(edges: Ints, n_nodes: int) -> tuple[int, Ints]:
    """Count the components, ignoring direction, and number each node's."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(edges), bool), edges.T), (n_nodes, n_nodes))
    return csgraph.connected_components(links, directed=False)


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


def _node_indices(name: str, values: Any, n_nodes: int) -> Ints:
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


def _numbers(name: str, values: Any, count: int, owner: str) -> Floats | None:
    if values is None:
        return None
    try:
        if np.asarray(values).dtype.kind in "mMc":
            raise TypeError
        array = np.require(values, np.float64, ["C", "A", "W", "E"])
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers, with NaN where unknown.") from None
    if array.shape != (count,):
        found = counted(array.size, "value") if array.ndim == 1 else f"shape {array.shape}"
        raise InputError(
            f"{name} has {found} for {counted(count, owner)}; give one per {owner}, NaN if unknown."
        )
    if np.isinf(array).any():
        raise InputError(f"{name}[{np.isinf(array).argmax()}] is infinite; use NaN if unknown.")
    return array


def _span(name: str, moment: Moment, unit: TimeUnit) -> tuple[float, float]:
    """Return the first and last instant that one end of a period stands for."""
    text = str(moment).strip()
    if unit in ("number", "unix") and isinstance(moment, Real | str):
        with suppress(ValueError):
            if not math.isnan(number := float(text)):
                return number, number
    if unit == "number":
        raise InputError(f"The times here are plain numbers, so {name} must be one, not {text!r}.")
    if len(text) == 4 or (len(text) == 7 and text[4] == "-"):
        with suppress(ValueError):
            year_or_month = np.datetime64(text)
            bounds = np.array([year_or_month, year_or_month + 1], "datetime64[s]").astype(float)
            return bounds[0], math.nextafter(bounds[1], -math.inf)
    try:
        parsed = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"{name} is not a date: {text!r}. Write it like 2020-03-31.") from None
    first = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    is_day = len(text) <= len("2020-03-31")
    return first, math.nextafter(first + SECONDS_PER_DAY, -math.inf) if is_day else first
