"""What the model sees of a graph: one block of features for each kind of evidence.

Features are computed on the distinct pairs, scaled to about -2 to 2, and depend on no label,
row order or order of undirected ends. Changing any of them means training the model again.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numba
import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.structure.graph import Graph
from graphage.structure.onion import onion_layers
from graphage.structure.ranks import correlation, mean_ranks
from graphage.structure.spectrum import Spectrum, neighbour_means, spectrum
from graphage.structure.triangles import shared_neighbours

N_AXES = 20
EVIDENCE = ("shape", "root", "direction", "counts")

_LARGEST_SEEN = 30_000  # edges; the model is not told of sizes beyond those it was trained on


class Block(NamedTuple):
    """Features of the nodes and of the edges, a row for each feature, and of the graph overall.

    ``links`` weighs each neighbour in the adjacency lists. ``sign`` is 1 or -1 for an edge that
    this evidence sees as running from its first end or from its second, and otherwise 0.
    """

    nodes: Floats
    edges: Floats
    overall: Floats
    links: Floats
    sign: Floats


class Description(NamedTuple):
    """The model's input. ``basis`` is a column of ones followed by the spectrum's axes."""

    ends: Ints
    offset: Ints
    neighbour: Ints
    basis: Floats
    node_weight: Floats
    axis_features: Floats
    blocks: dict[str, Block]

    @property
    def has_repeats(self) -> bool:
        """Whether some pair has several edges, which only the block of counts tells of."""
        return len(self.neighbour) < 2 * len(self.ends)

    def bare(self) -> "Description":
        """The same edges, with no root, direction or counts beside them."""
        kept = ["shape", *["counts"] * self.has_repeats]
        return self._replace(blocks={name: b for name, b in self.blocks.items() if name in kept})


class Pairs:
    """A graph with its repeated edges merged. ``of_edge`` is the pair that each edge joins.

    ``simple`` is the given graph if it has no repeats, so that what is known of it is used again.
    ``in_simple`` finds each pair among its edges.
    """

    def __init__(self, graph: Graph) -> None:
        one, other = graph.edges.T.astype(np.int64)
        keys = np.minimum(one, other) << 32 | np.maximum(one, other)
        keys, self.of_edge = np.unique(keys, return_inverse=True)
        self.ends = graph.edges
        self.way = np.sign(other - one).astype(np.float32)
        self.graph = Graph.of(np.column_stack([keys >> 32, keys & 0xFFFFFFFF]))
        self.simple, self.in_simple = self.graph, np.arange(len(keys))
        if len(keys) == graph.n_edges:
            self.simple, self.in_simple[self.of_edge] = graph, np.arange(len(keys))
        self.degree = self.graph.degree.astype(np.float32)
        self.around = neighbour_means(self.graph)

    def sum_at_nodes(self, by_link: Floats | Ints | Flags) -> Floats:
        """Add up values that are listed as the adjacency is."""
        return np.add.reduceat(by_link, self.graph.adjacency.offset[:-1], dtype=np.float32)

    def at_links(self, by_node: Floats) -> Floats:
        """Repeat each node's value for each of its neighbours."""
        return np.repeat(by_node, self.graph.degree)


def describe(
    graph: Graph, *, directed: bool, weights: Floats | None, rng: np.random.Generator
) -> Description:
    """Compute the blocks for which there is evidence, in time linear in the edges."""
    pairs = Pairs(graph)
    smooth = spectrum(pairs.graph, N_AXES, rng)
    blocks = {"shape": _shape_block(pairs, smooth)}
    if len(graph.roots):
        blocks["root"] = _root_block(pairs, smooth, graph.roots)
    if directed:
        blocks["direction"] = _direction_block(pairs)
    if weights is not None and np.ptp(weights) == 0:
        weights = None
    if weights is not None or pairs.graph.n_edges < graph.n_edges:
        blocks["counts"] = _counts_block(pairs, weights)
    basis = np.column_stack([np.ones(graph.n_nodes, np.float32), smooth.axes])
    offset, neighbour, _ = pairs.graph.adjacency
    axis_features = _axis_features(pairs, smooth)
    return Description(graph.edges, offset, neighbour, basis, smooth.weight, axis_features, blocks)


def _table(features: Sequence[Any]) -> Floats:
    table = np.array(features, np.float32)
    return table.clip(-6, 6, out=table)


def _ranked(values: Floats | Ints) -> Floats:
    return ((mean_ranks(values) + 0.5) * (3.4 / len(values)) - 1.7).astype(np.float32)


def _axis_features(pairs: Pairs, smooth: Spectrum) -> Floats:
    axes, values = smooth.axes, smooth.eigenvalues
    weighted = axes * smooth.weight[:, None]
    smoothness = np.einsum("ij,ij->j", weighted, pairs.around @ axes)
    # Along a true axis, later eigenvectors are harmonics: the second is the square of the first.
    harmonics = np.square((axes * axes).T @ weighted) * (1 - np.eye(N_AXES))
    place = np.arange(1, N_AXES + 1)
    features = [
        np.ones(N_AXES),
        2 * values - 1,
        4 * (values / max(values[0], 0.01) - 0.8),
        -10 * np.diff(values, append=values[-1]),
        2 / place,
        np.log(place) - 2,
        np.log(smooth.concentration) / 2 - 1,
        3 * smoothness - 1.5,
        np.log(1.01 - smoothness.clip(max=1)) + 1,
        3 * np.sqrt(np.triu(harmonics).sum(axis=1)) - 1,
        3 * np.sqrt(np.triu(harmonics).sum(axis=0)) - 1,
    ]
    return _table(features).T.copy()


def _oriented(
    pairs: Pairs, sign: Floats, nodes: list[Any], edges: list[Any], overall: list[Any]
) -> Block:
    """Add to some features those of an orientation, which gives each pair a ``sign``."""
    offset, neighbour, pair = pairs.graph.adjacency
    owner = pairs.at_links(np.arange(pairs.graph.n_nodes, dtype=np.int32))
    outwards = (sign[pair] * np.sign(neighbour - owner)).astype(np.float32)
    links = np.zeros(len(pair), np.float32)
    for way in (1, -1):
        follows = way * outwards > 0
        count = pairs.sum_at_nodes(follows)
        links += follows * pairs.at_links(way / np.maximum(count, 1))
        level, mass = _flow(offset, neighbour, follows, count)
        nodes += [count / pairs.degree, count == 0, np.log1p(count) - 0.7, np.log(mass) / 2]
        nodes += [_ranked(level), 2 * level / max(level.max(), 1)]
        overall += [np.log1p(level.mean()), np.log1p(count).std(), 2 * np.mean(count == 0)]
    edge_sign = sign[pairs.of_edge].astype(np.float32) * pairs.way
    return Block(_table(nodes), _table([*edges, edge_sign == 0]), _table(overall), links, edge_sign)


@numba.njit(cache=True, nogil=True)
def _flow(offset: Ints, neighbour: Ints, follows: Flags, count: Floats) -> tuple[Ints, Floats]:
    """Each node's longest path from a source, and the mass that reaches it if all send out one.

    Nodes on or behind a cycle are never reached, and share the last level.
    """
    n_nodes = len(count)
    waiting, level = np.zeros(n_nodes, np.int32), np.zeros(n_nodes, np.int32)
    queue, mass = np.zeros(n_nodes, np.int32), np.ones(n_nodes, np.float32)
    for link in range(len(neighbour)):
        waiting[neighbour[link]] += follows[link]
    n_queued = n_done = last = 0
    for node in range(n_nodes):
        if waiting[node] == 0:
            queue[n_queued] = node
            n_queued += 1
    while n_done < n_queued:
        node = queue[n_done]
        n_done, last = n_done + 1, level[node] + 1
        for link in range(offset[node], offset[node + 1]):
            if follows[link]:
                other = neighbour[link]
                mass[other] += mass[node] / count[node]
                waiting[other] -= 1
                if waiting[other] == 0:
                    level[other], queue[n_queued] = last, other
                    n_queued += 1
    for node in range(n_nodes):
        if waiting[node]:
            level[node] = last
    return level, mass


def _shape_block(pairs: Pairs, smooth: Spectrum) -> Block:
    graph, degree, around = pairs.graph, pairs.degree, pairs.around
    one, other = graph.edges.T
    layer, log_degree = onion_layers(pairs.simple), np.log(degree)
    triangles = shared_neighbours(pairs.simple).triangles[pairs.in_simple].astype(np.float32)
    at_node = pairs.sum_at_nodes(triangles[graph.adjacency.edge])
    clustering = at_node / np.maximum(degree * (degree - 1), 1)
    near_degree, is_leaf = around @ log_degree, degree == 1
    size = np.bincount(graph.component)[graph.component]
    nodes = [
        log_degree - 1,
        _ranked(graph.degree),
        (log_degree - log_degree.mean()) / (log_degree.std() + 0.2) / 2,
        2 * degree / degree.max(),
        _ranked(layer),
        2 * layer / layer.max(),
        is_leaf,
        2 * clustering,
        clustering > 0.999,
        near_degree - 2,
        _ranked(near_degree),
        _ranked(around @ near_degree),
        2 * (around @ (1 / degree)),
        _ranked(smooth.centrality),
        np.log(size / size.max()) / 3,
    ]
    lesser, greater = np.minimum(degree[one], degree[other]), np.maximum(degree[one], degree[other])
    by_pair = [
        np.log1p(triangles) / 2,
        2 * triangles / np.maximum(lesser - 1, 1),
        3 * triangles / np.maximum(lesser + greater - triangles - 2, 1),
        _ranked(lesser * greater),
        _ranked(np.minimum(layer[one], layer[other])),
        one == other,
    ]
    overall = [
        1,
        np.log(min(graph.n_edges, _LARGEST_SEEN)) / 2 - 3.5,
        np.log(degree.mean()) - 1.5,
        3 * clustering.mean(),
        2 * is_leaf.mean(),
        np.log(degree.max() / graph.n_nodes) / 2 + 1,
        3 * correlation(pairs.at_links(log_degree), log_degree[graph.adjacency.neighbour]),
        graph.n_closures == 0,
        np.log(graph.n_closures / graph.n_edges + 0.01) / 2,
        2 * log_degree.std() - 1,
        not triangles.any(),
        2 - 2 * size.max() / graph.n_nodes,
        4 * smooth.eigenvalues[0] - 2.5,
        4 * smooth.eigenvalues[-1] - 2,
        2 * np.mean(degree == 2),
        2 * np.mean(degree == 3),
    ]
    depth = layer + degree.astype(float) / (degree.max() + 1)
    edges = [feature[pairs.of_edge] for feature in by_pair]
    return _oriented(pairs, np.sign(depth[other] - depth[one]), nodes, edges, overall)


def _root_block(pairs: Pairs, smooth: Spectrum, roots: Ints) -> Block:
    from scipy.sparse.csgraph import dijkstra

    distance = dijkstra(pairs.around, indices=roots, unweighted=True, min_only=True)
    is_reached = np.isfinite(distance)
    distance[~is_reached] = distance[is_reached].mean()
    is_root = np.zeros(len(distance), np.float32)
    is_root[roots] = 1
    nodes = [is_reached, 2 * is_root, distance == 1, _ranked(distance)]
    nodes.append((distance - distance.mean()) / (distance.std() + 0.3))
    heat = is_root
    for step in range(1, 17):
        heat = (heat + 2 * (pairs.around @ heat)) / 3
        if step in (4, 16):
            nodes.append(_ranked(heat))
    # A root is often an outlier, so its neighbours say more of where the history starts.
    at_root = (pairs.around[roots] @ smooth.axes + smooth.axes[roots]).mean(axis=0) / 2
    place = np.arange(1, N_AXES + 1, dtype=np.float32)
    nodes += [smooth.axes @ (at_root * place**-decay) / (4 - 1.5 * decay) for decay in (0.5, 1, 2)]
    root_degree = np.log(pairs.degree[roots]).mean()
    overall = [
        1,
        np.log(len(roots)) / 2,
        root_degree - 1.5,
        2 * root_degree / np.log1p(pairs.degree.max()) - 1,
        np.log1p(distance.mean()) - 1.5,
        2 * is_reached.mean() - 2,
    ]
    one, other = pairs.graph.edges.T
    at_ends = distance[pairs.ends]
    edges = [_ranked(at_ends[:, 0] + at_ends[:, 1]), is_root[pairs.ends].any(axis=1)]
    return _oriented(pairs, np.sign(distance[other] - distance[one]), nodes, edges, overall)


def _direction_block(pairs: Pairs) -> Block:
    graph = pairs.graph
    forwards, backwards = (np.bincount(pairs.of_edge, pairs.way == way) > 0 for way in (1, -1))
    sign = forwards.astype(np.float32) - backwards
    one, other = graph.edges.T
    excess = np.bincount(one, sign, graph.n_nodes) - np.bincount(other, sign, graph.n_nodes)
    height = _heights(pairs, excess.astype(np.float32))
    drop = height[pairs.ends[:, 0]] - height[pairs.ends[:, 1]]
    near_height = pairs.around @ height
    nodes = [_ranked(height), _ranked(near_height), height / (height.std() + 0.1)]
    edges = [_ranked(height[pairs.ends[:, end]]) for end in (0, 1)] + [np.tanh(drop)]
    n_in, n_out = (np.bincount(end, minlength=graph.n_nodes) for end in pairs.ends.T[::-1])
    overall = [
        1,
        np.log(height.std() + 0.1),
        4 * np.mean(drop > 0) - 3,
        3 * np.mean(sign == 0),
        2 * correlation(height, near_height),
        2 * correlation(np.log1p(n_in), np.log1p(n_out)),
        2 * np.mean(n_in * n_out == 0) - 1,
        np.log(n_in.max() / n_out.max()) / 2,
        2 * np.mean(n_in == 1),
        2 * np.mean(n_out == 1),
    ]
    block = _oriented(pairs, sign, nodes, edges, overall)
    return block._replace(sign=np.abs(pairs.way))


def _heights(pairs: Pairs, excess: Floats) -> Floats:
    """Heights at which each edge drops by about one, in the sense of least squares."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import cg

    laplacian = diags_array(pairs.degree * 1.001) - diags_array(pairs.degree) @ pairs.around
    return cg(laplacian, excess, rtol=1e-3, maxiter=60, M=diags_array(1 / pairs.degree))[0]


def _counts_block(pairs: Pairs, weights: Floats | None) -> Block:
    graph, of_edge = pairs.graph, pairs.of_edge
    repeats = np.bincount(of_edge)
    count = repeats if weights is None else np.bincount(of_edge, weights / weights.min())
    log_count, rank = np.log(count), _ranked(count)
    standard = (log_count - log_count.mean()) / (log_count.std() + 0.1)
    offset, _, pair = graph.adjacency
    strength = pairs.sum_at_nodes(count[pair])
    mean_log = pairs.sum_at_nodes(log_count[pair]) / pairs.degree
    nodes = [
        pairs.sum_at_nodes(rank[pair]) / pairs.degree,
        pairs.sum_at_nodes(standard[pair]) / pairs.degree,
        np.maximum.reduceat(standard[pair], offset[:-1]) / 2,
        np.log(strength / pairs.degree) - log_count.mean(),
        _ranked(strength),
    ]
    one, other = graph.edges.T
    relative = log_count - (mean_log[one] + mean_log[other]) / 2
    by_pair = [rank, standard / 2, log_count / 2, count > 1, relative, np.log(repeats) / 2]
    edges = [feature[of_edge] for feature in by_pair]
    edges.append(np.zeros(len(of_edge)) if weights is None else _ranked(weights))
    overall = [
        1,
        weights is not None,
        log_count.mean(),
        log_count.std(),
        2 * np.mean(count > 1),
        np.log(repeats.mean()),
    ]
    links = (count[pair] / pairs.at_links(strength)).astype(np.float32)
    no_sign = np.zeros(len(of_edge), np.float32)
    return Block(_table(nodes), _table(edges), _table(overall), links, no_sign)
