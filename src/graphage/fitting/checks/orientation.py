"""Whether a graph's structure shows that its nodes arrived with all their edges."""

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.structure.arcs import greedy_positions
from graphage.structure.graph import Graph
from graphage.structure.orientation import Orientation, orient_by_age
from graphage.structure.ranks import correlation

MOST_BACKWARD = 0.05
MOST_REPEATS = 0.15

_FEWEST_EDGES_PER_NODE = 1.5
_FEWEST_NODES = 20
_MOST_LOOPS = 0.02
_FEWEST_TO_COMPARE = 50  # nodes
_LEAST_DISPERSION = 0.5
_LEAST_SPREAD, _BEYOND_CHANCE = 0.01, 3.5


def recognise_orientation(
    graph: Graph, directed: bool, rng: np.random.Generator
) -> Orientation | None:
    """Read the graph as ``orient_by_age`` does if it grew in that way, and else return None.

    An undirected graph must peel into nodes that each brought the same number of edges. A
    directed one may instead have far fewer cycles than its degrees would give by chance.
    """
    edges_per_node = graph.n_edges / graph.n_nodes
    if graph.n_nodes < _FEWEST_NODES or edges_per_node < _FEWEST_EDGES_PER_NODE:
        return None
    if not directed and np.mean(graph.degree < 0.9 * edges_per_node) > 0.15:
        return None
    if np.mean(graph.edges[:, 0] == graph.edges[:, 1]) > _MOST_LOOPS:
        return None
    orientation = orient_by_age(graph, directed)
    recognised = _is_nearly_acyclic(orientation, rng) if directed else _peels_regularly(orientation)
    return orientation if recognised else None


def _peels_regularly(orientation: Orientation) -> bool:
    # So does a lattice, but only from its corners. Uniform attachment leaves 1 in m + 1 unlinked.
    unlinked = np.mean(orientation.n_received == 0) * (orientation.usual_count + 1)
    return bool(orientation.has_fixed_count and unlinked > 0.2 and _has_generations(orientation))


def _is_nearly_acyclic(orientation: Orientation, rng: np.random.Generator) -> bool:
    graph = orientation.graph
    if orientation.n_repeats > MOST_REPEATS * graph.n_edges or not _has_generations(orientation):
        return False
    pairs = orientation.pairs[~orientation.loose]
    n_backward = count_backward(pairs, graph.n_nodes)
    if n_backward == 0 and orientation.has_fixed_count:
        return True
    if n_backward > 3 * MOST_BACKWARD * graph.n_edges:
        return False
    shuffled = np.column_stack([pairs[:, 0], rng.permutation(pairs[:, 1])])
    by_chance = count_backward(shuffled[shuffled[:, 0] != shuffled[:, 1]], graph.n_nodes)
    if n_backward > 0.7 * by_chance or by_chance**0.5 - n_backward**0.5 < 3:
        return False
    allowed = min(by_chance / 3, MOST_BACKWARD * graph.n_edges)
    if n_backward <= allowed:
        return True
    # One false edge can cost the greedy order several true ones, so a near miss gets a closer look.
    from graphage.posterior.node_orders.arcs import weigh_evidence

    undated = np.full(graph.n_nodes, np.nan)
    return (
        weigh_evidence(graph, orientation.pairs, orientation.loose, undated, rng).n_set_aside
        <= allowed
    )


def _has_generations(orientation: Orientation) -> bool:
    """Whether some nodes both brought and received edges, unlike in a bipartite graph."""
    return bool(np.any((orientation.n_brought > 0) & (orientation.n_received > 0)))


def count_backward(pairs: Ints, n_nodes: int) -> int:
    """About the fewest of these edges, none a loop, that must be cut to leave no directed cycle."""
    younger, older = greedy_positions(pairs, n_nodes)[pairs].T
    return int(np.count_nonzero(younger < older))


def has_arbitrary_direction(graph: Graph, rng: np.random.Generator) -> bool:
    """Whether the directions are such as any undirected graph gets when its rows are sorted.

    Citations numbered by time look the same row by row. But they treat the two ends of an edge
    differently, where an order of the labels, or of their first appearance in a file, does not.

    >>> ring = Graph.of(np.array([[node, (node + 1) % 9] for node in range(9)]))
    >>> has_arbitrary_direction(ring, np.random.default_rng(0))
    True
    """
    pairs = graph.edges[graph.edges[:, 0] != graph.edges[:, 1]]
    sent, received = (np.bincount(end, minlength=graph.n_nodes) for end in pairs.T)
    if graph.n_nodes < 5 or not (sent * received).any():
        return False
    if _is_even(graph):
        return count_backward(pairs, graph.n_nodes) <= MOST_BACKWARD * len(pairs) + 1
    if count_backward(pairs, graph.n_nodes):
        return False
    degree, count = sent + received, int(np.clip(1e6 // len(pairs), 3, 16))
    observed = _asymmetry(sent, degree), _asymmetry(received, degree)
    for draw in (_random_order, _order_of_appearance):
        orders = (draw(pairs, graph.n_nodes, rng) for _ in range(count))
        firsts = (np.where(np.less(*order[pairs].T), *pairs.T) for order in orders)
        null = np.array([_asymmetry(np.bincount(end, None, len(degree)), degree) for end in firsts])
        gaps = np.abs(observed - null.mean(axis=0)) / np.hypot(null.std(axis=0), _LEAST_SPREAD)
        if gaps.max(axis=1).min() < _BEYOND_CHANCE:
            return True
    return False


def is_too_small_to_tell(graph: Graph) -> bool:
    """Whether true citations of this size would often look as arbitrary."""
    return graph.n_nodes < _FEWEST_TO_COMPARE and not _is_even(graph)


def _is_even(graph: Graph) -> bool:
    """Targets that were chosen vary at least as Poisson counts do. A lattice's or ring's do not."""
    pairs = graph.edges[graph.edges[:, 0] != graph.edges[:, 1]]
    sent, received = (np.bincount(end, minlength=graph.n_nodes) for end in pairs.T)
    spread = max(sent.var(), received.var())
    return bool(graph.n_closures and spread < _LEAST_DISPERSION * sent.mean())


def _random_order(pairs: Ints, n_nodes: int, rng: np.random.Generator) -> Floats:
    return rng.random(n_nodes)


def _order_of_appearance(pairs: Ints, n_nodes: int, rng: np.random.Generator) -> Floats:
    """When each node would first be met in a shuffled file."""
    first = np.ones(n_nodes)
    np.minimum.at(first, pairs.ravel(), rng.random(len(pairs)).repeat(2))
    return first + 1e-12 * rng.random(n_nodes)


def _asymmetry(sent: Ints, degree: Ints) -> Floats:
    """How the edges that a node sends go with those that it receives."""
    sent, degree = sent[degree > 0], degree[degree > 0]
    one, other = np.sqrt(sent), np.sqrt(degree - sent)
    mixing = np.sum(2 * sent * (degree - sent) / np.maximum(degree - 1, 1)) / degree.sum()
    spread = (one.std() - other.std()) / (one.std() + other.std() + 1e-9)
    return np.array(
        [spread, mixing, correlation(one, other), correlation(sent / degree, np.log(degree))]
    )
