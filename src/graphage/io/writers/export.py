"""A network with columns of results, as a networkx graph or a file of any format."""

import re
from typing import TYPE_CHECKING, Any

import polars as pl
import polars.selectors as cs

from graphage.errors import InputError
from graphage.io import destinations
from graphage.io.destinations import PathLike
from graphage.io.writers.auspice import auspice_text
from graphage.io.writers.tables import edge_table, node_attributes, plain_columns, write_table
from graphage.io.writers.trees import tree_text
from graphage.io.writers.xml_graphs import write_gexf, write_graphml
from graphage.network import Network

if TYPE_CHECKING:
    import networkx as nx

_ENDS = ["source", "target"]


def to_networkx(
    network: Network, edges: pl.DataFrame | None = None, nodes: pl.DataFrame | None = None
) -> "nx.Graph[Any]":
    """Return a networkx graph, a multigraph if any edge is repeated, with columns as attributes.

    ``edges`` has a row for each edge, and ``nodes`` one for each label, in the network's order.
    Dates become ISO text.

    >>> to_networkx(Network([[0, 1]], ["a", "b"]), pl.DataFrame({"rank": [0]})).edges["a", "b"]
    {'rank': 0}
    """
    import networkx as nx

    edges, nodes = _attributes(network, edges, nodes)
    has_repeats = network.n_edges > 0 and network.first_contacts().n_edges < network.n_edges
    kinds = [[nx.Graph, nx.MultiGraph], [nx.DiGraph, nx.MultiDiGraph]]
    graph = kinds[network.directed][has_repeats]()
    graph.add_nodes_from(
        zip(network.labels.tolist(), _records(nodes, network.n_nodes), strict=True)
    )
    sources, targets = (network.labels[ends].tolist() for ends in network.edges.T)
    graph.add_edges_from(zip(sources, targets, _records(edges, network.n_edges), strict=True))
    return graph


def write_network(
    network: Network,
    path: PathLike,
    edges: pl.DataFrame | None = None,
    nodes: pl.DataFrame | None = None,
) -> list[str]:
    """Write a table, a graph file or a tree, as the path's suffix says, whole or not at all.

    ``edges`` has a row for each edge, and ``nodes`` one for each label, in the network's order.
    Returns sentences for the summary.
    """
    suffix = destinations.check_destination(path, destinations.NETWORK_SUFFIXES)
    if suffix in destinations.TABLE_SUFFIXES:
        table = edge_table(network)
        if edges is not None:
            table = table.select(_ENDS).hstack(edges.drop(_ENDS, strict=False))
        return write_table(table, path)
    edges, nodes = _attributes(network, edges, nodes)
    with destinations.replacing(path) as temporary, temporary.open("wb") as stream:
        if suffix in destinations.GRAPH_SUFFIXES:
            (write_gexf if suffix == ".gexf" else write_graphml)(stream, network, edges, nodes)
            return []
        if suffix == destinations.AUSPICE_SUFFIX:
            text, notes = auspice_text(network, edges, nodes)
        else:
            nodes = _with_annotation_names(nodes)
            text, notes = tree_text(network, edges, nodes, suffix in destinations.NEXUS_SUFFIXES)
        stream.write(text.encode())
    return notes


def _attributes(
    network: Network, edges: pl.DataFrame | None, nodes: pl.DataFrame | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Gather the results and all that the network carries, less the columns that hold labels.

    An open end of a range is left out, as an unknown value is: graph formats have no infinity.
    """
    if (edges is not None and len(edges) != network.n_edges) or (
        nodes is not None and nodes.width and len(nodes) != network.n_nodes
    ):
        raise InputError(
            "Give one row for each edge, and one for each node, in the network's order."
        )
    edges = edge_table(network) if edges is None else edges
    on_edges = {column.name: column for column in edges if column.name not in _ENDS}
    if network.weights is not None:
        on_edges.setdefault("weight", pl.Series(network.weights))
    on_nodes = {column.name: column for column in ([] if nodes is None else nodes.iter_columns())}
    on_nodes.pop("node", None)
    for column in node_attributes(network):
        on_nodes.setdefault(column.name, column)
    edges, nodes = (
        plain_columns(pl.DataFrame(columns)).with_columns(
            pl.when(cs.float().is_finite()).then(cs.float())
        )
        for columns in (on_edges, on_nodes)
    )
    return edges, nodes


def _with_annotation_names(nodes: pl.DataFrame) -> pl.DataFrame:
    """In a tree, a name is one word, and no attribute may pass for a date or a branch's weight."""
    names: list[str] = []
    for column in nodes.columns:
        name = re.sub(r"\W+", "_", column)
        while name in names or name.lower() in ("", "date", "num_date", "height", "weight"):
            name += "_"
        names.append(name)
    return nodes.rename(dict(zip(nodes.columns, names, strict=True)))


def _records(frame: pl.DataFrame, count: int) -> list[dict[str, Any]]:
    if not frame.width:
        return [{}] * count
    # networkx can save no dates but those in text.
    rows = frame.with_columns(cs.temporal().dt.to_string("iso:strict")).to_dicts()
    if not any(column.has_nulls() for column in frame):
        return rows
    return [{name: value for name, value in row.items() if value is not None} for row in rows]
