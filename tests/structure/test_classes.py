import igraph
import networkx as nx
import numpy as np
import pytest

from graphage import Attachment
from graphage.structure.classes import edge_classes
from graphage.structure.graph import Graph


def symmetry_classes(edges, roots):
    """Join each edge to its images under the generators of the automorphism group."""
    colour = [node in roots for node in range(edges.max() + 1)]
    row = {frozenset(pair): index for index, pair in enumerate(edges.tolist())}
    joined = nx.empty_graph(len(edges))
    for image in igraph.Graph(edges.tolist()).automorphism_group(color=colour):
        joined.add_edges_from((row[pair], row[frozenset(image[v] for v in pair)]) for pair in row)
    return {frozenset(group) for group in nx.connected_components(joined)}


def as_sets(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels)}


@pytest.mark.parametrize("gamma", [-10, -1, 0, 1.5])
def test_forests_match_the_automorphism_group(gamma):
    rng = np.random.default_rng(3)
    for _ in range(100):
        sizes = rng.integers(1, rng.choice([5, 10, 80]), rng.choice([1, 1, 4]))
        firsts = np.cumsum(sizes + 1) - sizes - 1
        trees = [Attachment(gamma).grow(n, rng) + at for n, at in zip(sizes, firsts, strict=True)]
        relabel = rng.permutation(sum(sizes + 1))
        edges = relabel[rng.permutation(np.concatenate(trees))]
        roots = relabel[firsts[rng.random(len(firsts)) < 0.3]]
        assert as_sets(edge_classes(Graph.of(edges, roots))) == symmetry_classes(edges, roots)


def test_with_cycles_repeats_and_leaves_share_a_class():
    edges = np.array([[0, 1], [1, 2], [1, 0], [2, 0], [2, 3], [4, 2], [1, 1], [1, 1], [0, 5]])
    assert edge_classes(Graph.of(edges)).tolist() == [0, 1, 0, 2, 3, 3, 4, 4, 5]
