"""Where birth chains begin, and the short runs that give other engines their starts."""

from collections.abc import Callable
from functools import partial

import numba
import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.memory import AHEAD, prefetch
from graphage.posterior.base import first_ranks, ranks_in
from graphage.posterior.births.chain import BirthChains, SpanningTree
from graphage.posterior.births.model import BirthModel
from graphage.posterior.births.moves import Links
from graphage.posterior.starts import date_levels, layered_times, nearest_history
from graphage.posterior.steps import UNDIRECTED, Steps
from graphage.structure.graph import Graph


def rough_times(
    graph: Graph,
    gamma: float,
    count: int,
    rng: np.random.Generator,
    n_sweeps: int,
    steps: Steps = UNDIRECTED,
    start: Flags | None = None,
) -> list[Floats]:
    """Edge times from ``count`` short runs that start independently."""
    model = BirthModel.of(graph, gamma, rng, steps, start)
    begin = starter(graph, model, gamma)
    runs = (begin(rng).run(n_sweeps, tuning=True) for _ in range(count))
    return [chains.edge_times(0, model.link_of, rng) for chains in runs]


def starter(
    graph: Graph, model: BirthModel, gamma: float
) -> Callable[[np.random.Generator], BirthChains]:
    """A function that starts chains from a history that follows the onion layers."""
    # Under a falling kernel, closures and long chains make the onion order the closer start.
    if model.start is None and gamma > -4 and gamma * graph.n_closures > -0.25 * graph.n_edges:
        return partial(BirthChains, model, tree=_spanning_tree(graph, model))
    return partial(_start_by_layers, graph, model)


def _start_by_layers(graph: Graph, model: BirthModel, rng: np.random.Generator) -> BirthChains:
    levels = date_levels(None, graph.n_edges, model.start)
    rank = ranks_in(nearest_history(graph, layered_times(graph, model.layer, rng), levels))
    # A first edge has two new ends, of which a known root, or else either, has to be the older.
    first = first_ranks(graph, rank)
    one, other = graph.edges[first[graph.edges[:, 0]] == first[graph.edges[:, 1]]].T
    keeps_order = graph.is_root[one] | ~graph.is_root[other] & (rng.random(len(one)) < 0.5)
    first[np.where(keeps_order, one, other)] -= 0.5
    birth = (first[model.nodes] + 1) / (graph.n_edges + 1)
    if model.start is not None:
        offset, scale = model.clock
        age = -np.log((birth.clip(model.start.mean()) - offset) / scale)
        age = age.clip(0, 0.9999 * model.links.oldest_age)
        age[model.pinned] = model.links.oldest_age
        chains = BirthChains(model, rng, age=age)
        chains.step[model.pinned] = 0
        return chains
    return BirthChains(model, rng, age=-np.log(birth))


def _spanning_tree(graph: Graph, model: BirthModel) -> SpanningTree:
    """Hang each node from its deepest neighbour. Known roots count as the deepest of all."""
    links, count = model.links, len(model.nodes)
    wanted = ranks_in(model.depth_rank)
    if len(graph.roots):
        wanted = wanted[np.argsort(~graph.is_root[model.nodes[wanted]], kind="stable")]
    tree = SpanningTree(np.empty_like(wanted), np.empty_like(wanted), np.zeros(count, np.float32))
    position, is_open = np.full(count + 1, count, np.int32), np.zeros(graph.n_components, np.bool_)
    component, is_waiting = graph.component[model.nodes[wanted]], np.zeros(count + 1, np.bool_)
    _connect(links, wanted, component, is_open, is_waiting, position, tree)
    return tree


@numba.njit(cache=True, nogil=True)
def _connect(
    links: Links,
    wanted: Ints,
    component: Ints,
    is_open: Flags,
    is_waiting: Flags,
    position: Ints,
    tree: SpanningTree,
) -> None:
    """List the nodes in the ``wanted`` order, putting off each until a neighbour is listed.

    A node's parent is its first neighbour in the list, and an edge counts at its later end.
    """
    offset, other, copies = links.offset, links.other, links.copies
    (order, parent, edges_below), outside, n_listed = tree, len(wanted), 0
    for index in range(len(wanted)):
        if index + 3 * AHEAD < len(wanted):
            prefetch(offset, wanted[index + 3 * AHEAD])
            prefetch(other, offset[wanted[index + 2 * AHEAD]])
            prefetch(copies, offset[wanted[index + 2 * AHEAD]])
            for link in range(offset[wanted[index + AHEAD]], offset[wanted[index + AHEAD] + 1]):
                prefetch(position, other[link])
        node, waits = wanted[index], is_open[component[index]]
        for link in range(offset[node], offset[node + 1]):
            waits &= position[other[link]] >= n_listed
        is_waiting[node] = waits
        if waits:
            continue
        order[n_listed], position[node], is_open[component[index]] = node, n_listed, True
        n_followed, n_listed = n_listed, n_listed + 1
        while n_followed < n_listed:
            node, first = order[n_followed], n_followed
            for link in range(offset[node], offset[node + 1]):
                beside = other[link]
                first = min(first, position[beside])
                is_later_end = (position[beside] < n_followed) | (beside == outside)
                edges_below[node] += copies[link] * is_later_end
                if is_waiting[beside]:
                    order[n_listed], position[beside], is_waiting[beside] = beside, n_listed, False
                    n_listed += 1
            parent[node], n_followed = order[first], n_followed + 1
    for index in range(len(order) - 1, -1, -1):
        prefetch(edges_below, parent[order[max(index - AHEAD, 0)]])
        node = order[index]
        edges_below[parent[node]] += edges_below[node] * (parent[node] != node)
