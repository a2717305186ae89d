"""networkx and igraph graphs, and SciPy sparse matrices."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphage.errors import InputError
from graphage.io import limits
from graphage.io.documents import ReadOptions
from graphage.io.formats.graphs import by_node, graph_network, prefer_names
from graphage.io.formats.matrices import matrix_network
from graphage.network import Network


def from_networkx(graph: Any, options: ReadOptions) -> Network:
    """Take the nodes in the graph's order, and the edges in the order of ``graph.edges``."""
    index = {node: position for position, node in enumerate(graph)}
    ends: list[int] = []
    data = []
    for source, target, attributes in graph.edges(data=True):
        ends += index[source], index[target]
        data.append(attributes)
    names = sorted(name for name in set().union(*data) if isinstance(name, str))
    return graph_network(
        "The graph",
        ends,
        list(index),
        names,
        lambda name: [attributes.get(name) for attributes in data],
        options,
        directed=graph.is_directed(),
        node_attributes=by_node(graph.nodes.values()),
    )


def from_igraph(graph: Any, options: ReadOptions) -> Network:
    """Label the vertices by their ``name`` attribute, or else by their numbers."""
    notes: list[str] = []
    labels: Any = range(graph.vcount())
    if "name" in graph.vs.attributes():
        labels = prefer_names(labels, graph.vs["name"], notes)
    network = graph_network(
        "The graph",
        graph.get_edgelist(),
        labels,
        graph.es.attributes(),
        lambda name: graph.es[name],
        options,
        directed=graph.is_directed(),
        node_attributes={name: dict(enumerate(graph.vs[name])) for name in graph.vs.attributes()},
    )
    return replace(network, notes=(*network.notes, *notes))


def from_sparse(matrix: Any, directed: bool | None) -> Network:
    """Make an edge of each entry that is not zero, from its row to its column."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"An adjacency matrix must be square, and this has shape {matrix.shape}.")
    limits.require_nodes("The matrix", matrix.shape[0], 2 * matrix.nnz)
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    entries = rows.tocoo()
    values = np.abs(entries.data) if entries.dtype.kind == "c" else entries.data.astype(float)
    return matrix_network(
        np.column_stack([entries.row, entries.col]).astype(np.int64),
        values,
        np.arange(matrix.shape[0]),
        ReadOptions(directed=directed),
    )
