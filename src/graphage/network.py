"""A network as graphage holds it: edge arrays, labels and times."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from graphage.arrays import Floats, Ints

TimeUnit = Literal["number", "unix", "date", "datetime"]


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """A multigraph: loops and repeated edges are kept, and so are nodes without edges.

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
