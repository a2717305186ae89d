"""Known roots: from the user's labels or the file, to one node per component."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from graphage.arrays import Flags, Ints
from graphage.errors import InputError
from graphage.io.labels import find_node
from graphage.network import Network
from graphage.structure.graph import Graph
from graphage.structure.rooting import roots_by_direction


def rooted_graph(network: Network, root: Any, *, by_direction: bool = True) -> Graph:
    """The network's graph with the roots named by ``root``, or else those that its file gave.

    With neither, and ``by_direction``, a directed forest's edges point to its roots.
    """
    if root is None and network.alternatives is not None:  # chains may share a possible link
        return Graph.of(network.edges, np.setdiff1d(*network.edges.T))
    if root is None:
        graph = _one_root_each(network, Graph.of(network.edges, network.roots))
        if by_direction and network.directed and network.roots is None:
            return replace(graph, roots=roots_by_direction(graph))
        return graph
    if isinstance(root, str) and root == "infer":
        return Graph.of(network.edges)
    nodes = _find_all(network, root)
    graph = Graph.of(network.edges, nodes)
    for node in np.setdiff1d(nodes, graph.node_ids[graph.roots])[:1]:
        raise InputError(f"The root {str(network.labels[node])!r} has no edges; name another.")
    return _one_root_each(network, graph)


def rooted_in_start(network: Network, graph: Graph, start: Flags) -> Graph:
    """Root each component that has no root at its busiest node in the starting network, if any.

    Raises InputError for a known root that came after the start.
    """
    degree = np.bincount(graph.edges[start].ravel(), minlength=graph.n_nodes)
    given = np.flatnonzero(degree)
    is_late = (degree[graph.roots] == 0) & np.isin(
        graph.component[graph.roots], graph.component[given]
    )
    for node in graph.node_ids[graph.roots[is_late][:1]]:
        raise InputError(
            f"The root {str(network.labels[node])!r} is not in the starting network; name one that "
            "is, or give root='infer' (--root infer)."
        )
    given = given[np.lexsort((-graph.degree[given], ~graph.is_root[given]))]
    busiest = given[np.unique(graph.component[given], return_index=True)[1]]
    return replace(graph, roots=np.union1d(graph.roots, busiest))


def describe_roots(network: Network, graph: Graph, reason: str) -> str:
    """Name the roots that graphage chose, and say why."""
    first = repr(str(network.labels[graph.node_ids[graph.roots[0]]]))
    if len(graph.roots) == 1:
        return f"The root was inferred {reason}: {first}."
    return f"The {len(graph.roots):,} roots, such as {first}, were inferred {reason}."


def _find_all(network: Network, root: Any) -> Ints:
    if hasattr(root, "__array__"):  # such as a column of a frame
        root = np.asarray(root).tolist()
    # A tuple can be one label, as in networkx's grids.
    if not isinstance(root, list | set | range | tuple) or (
        isinstance(root, tuple) and root in network.labels.tolist()
    ):
        return np.array([find_node(network, root)])
    index = {str(label): node for node, label in enumerate(network.labels.tolist())}
    index |= {label: node for node, label in enumerate(network.labels.tolist())}
    return np.array(
        [
            index[r] if isinstance(r, Hashable) and r in index else find_node(network, r)
            for r in root
        ],
        np.int64,
    )


def _one_root_each(network: Network, graph: Graph) -> Graph:
    if len(graph.roots) > 1:
        component = graph.component[graph.roots]
        crowded = graph.roots[component == np.bincount(component).argmax()]
        if len(crowded) > 1:
            one, other = map(str, network.labels[graph.node_ids[crowded[:2]]])
            raise InputError(
                f"The roots {one!r} and {other!r} are in the same component, which can have only "
                "one; name one root per component, or give root='infer' (--root infer)."
            )
    return graph
