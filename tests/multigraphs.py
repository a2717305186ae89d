"""Small random graphs for property tests."""

import numpy as np
from hypothesis import strategies as st


def multigraphs(max_edges=6, max_nodes=6):
    """Edge arrays with loops, repeats and any number of components, over the nodes 0, 1, ..."""
    node = st.integers(0, max_nodes - 1)
    pairs = st.lists(st.tuples(node, node), min_size=1, max_size=max_edges)
    return pairs.map(lambda edges: np.unique(edges, return_inverse=True)[1].reshape(-1, 2))


@st.composite
def trees(draw, max_edges=7):
    size = draw(st.integers(1, max_edges))
    label = draw(st.permutations(range(size + 1)))
    edges = [(label[draw(st.integers(0, child - 1))], label[child]) for child in range(1, size + 1)]
    return np.array(draw(st.permutations(edges)))


def parse(text):
    return np.array([pair.split("-") for pair in text.split()], int)


def start_rate(graph, gamma):
    """The rate of new components that the engines read off a graph."""
    share = (graph.n_components - 1) / graph.n_edges
    return share / (1 - share) * np.sum(graph.degree.astype(float) ** gamma) / graph.n_edges


def count_starts(edges, rank):
    """How many edges of a history have no end in common with an earlier edge."""
    seen, starts = set(), 0
    for pair in edges[np.argsort(rank)].tolist():
        starts += seen.isdisjoint(pair)
        seen.update(pair)
    return starts
