"""A rival to attachment for small forests, which the model check can seldom reject.

In an outbreak or a cascade every node has its chance of children, whenever it came. Given the
degrees, that makes all trees equally likely, and says little about their order. Attachment makes a
tree likely in proportion to its number of histories, so that number, against its mean over all
trees with the same degrees, gives the odds. They are exact only at gamma = 0 and 1, so the number
must also be low among trees grown with the fitted gamma.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.models.attachment import Attachment
from graphage.structure.forest import Forest, as_forest
from graphage.structure.graph import Graph

_LARGEST = 300  # edges; beyond, the check itself tells the two apart
_SMALLEST_TREE = 6  # nodes; below, the degrees leave one shape
_N_TREES = 300
_CLEAR_ODDS, _LOW_SHARE = 3.0, 0.1


class Branching(NamedTuple):
    """The ``chance`` of a branching process at even odds, and whether it is clearly better."""

    chance: float = 0.0
    fits_better: bool = False


def weigh_branching(graph: Graph, gamma: float, rng: np.random.Generator) -> Branching:
    """Weigh it against attachment, if the graph is a small forest.

    >>> lopsided = Graph.of(np.array([*((n, n + 1) for n in range(30)), (1, 31), (29, 32)]))
    >>> weigh_branching(lopsided, -3.0, np.random.default_rng(0)).fits_better
    True
    """
    forest = as_forest(graph) if graph.n_edges <= _LARGEST else None
    trees = [] if forest is None else list(_trees(graph, forest))
    if not trees:
        return Branching()
    odds = float(np.exp(sum(log_odds_of_branching(parents, rng) for parents in trees)))
    chance = odds / (1 + odds)
    if odds < _CLEAR_ODDS:
        return Branching(chance)
    own, *grown = np.sum([_among_grown(parents, gamma, rng) for parents in trees], axis=0)
    return Branching(chance, bool(own < np.quantile(grown, _LOW_SHARE)))


def log_odds_of_branching(parents: Ints, rng: np.random.Generator) -> float:
    """The log Bayes factor over attachment, for a tree in which parents precede their children."""
    rewired = _rewired(np.sort(_degrees(parents)), rng)
    own, *others = _log_histories(np.vstack([parents, rewired]))
    return float(np.logaddexp.reduce(others) - np.log(len(others)) - own)


def _trees(graph: Graph, forest: Forest) -> Iterator[Ints]:
    """Each tree as the parents of its nodes, numbered from the top. The top's entry is unused."""
    component, place = graph.component[forest.node], np.zeros(graph.n_nodes, np.int64)
    for tree in np.flatnonzero(np.bincount(component) >= _SMALLEST_TREE):
        top_down = np.flatnonzero(component == tree)[::-1]
        place[top_down] = np.arange(len(top_down))
        yield place[forest.parent[top_down]]


def _degrees(parents: Ints) -> Ints:
    return np.bincount(np.r_[parents[1:], 1 : len(parents)])


def _among_grown(parents: Ints, gamma: float, rng: np.random.Generator) -> Floats:
    """The tree's log count of histories, then grown trees', less what their degrees explain."""
    model, n_edges = Attachment(gamma), len(parents) - 1
    grown = (np.append(0, model.grow(n_edges, rng)[:, 0]) for _ in range(_N_TREES))
    trees = np.vstack([parents, *grown])
    design = np.array([(1, degree @ np.log(degree)) for degree in map(_degrees, trees)])
    counts = _log_histories(trees)
    return counts - design @ np.linalg.lstsq(design, counts)[0]


def _rewired(degree: Ints, rng: np.random.Generator) -> Ints:
    """Uniform trees with these rising degrees, as rows of parents, each hung from a leaf."""
    size = len(degree) - 1
    children = rng.permuted(np.tile(degree[1:] - 1, (_N_TREES, 1)), axis=1)
    # Just one rotation of the numbers of children is a tree read level by level (the cycle lemma).
    first = np.cumsum(children - 1, axis=1).argmin(axis=1) + 1
    children = np.take_along_axis(children, (first[:, None] + np.arange(size)) % size, axis=1)
    parents = np.repeat(np.tile(np.arange(1, size + 1), _N_TREES), children.ravel())
    return np.pad(parents.reshape(_N_TREES, -1), ((0, 0), (2, 0)))


def _log_histories(parents: Ints) -> Floats:
    """For each row's tree, whose parents precede their children, the log count less a constant."""
    trees, n_nodes = np.arange(len(parents)), parents.shape[1]
    size, from_node = np.ones(parents.shape), np.zeros(parents.shape)
    for node in range(n_nodes - 1, 0, -1):
        size[trees, parents[:, node]] += size[:, node]
    # From one root there are n! over the product of the subtrees' sizes; moving it changes two.
    from_node[:, 0] = -np.log(size).sum(axis=1)
    change = np.log(size[:, 1:] / (n_nodes - size[:, 1:]))
    for node in range(1, n_nodes):
        from_node[:, node] = from_node[trees, parents[:, node]] + change[:, node - 1]
    return np.logaddexp.reduce(from_node, axis=1)
