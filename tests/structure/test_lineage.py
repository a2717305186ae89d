import networkx as nx
import numpy as np
import pytest

from graphage.structure.graph import Graph
from graphage.structure.lineage import Lineage
from graphage.structure.rooting import (
    root_by_clock,
    root_by_dates,
    root_by_lengths,
    roots_by_direction,
)


def random_tree(n_edges, rng):
    """Edges from parent to child, in random order, with the root at 0."""
    child = np.arange(1, n_edges + 1)
    return rng.permutation(np.c_[rng.integers(0, child), child])


@pytest.mark.parametrize("seed", range(5))
def test_sums_and_bounds_equal_those_over_listed_relatives(seed):
    rng = np.random.default_rng(seed)
    edges = random_tree(40, rng)
    tree, lineage = nx.DiGraph(edges.tolist()), Lineage(Graph.of(edges, np.array([0])))
    values, child = rng.random(40), edges[:, 1]
    for edge, node in enumerate(child):
        above = np.isin(child, [node, *nx.ancestors(tree, node)])
        below = np.isin(child, [node, *nx.descendants(tree, node)])
        assert lineage.sum_from_top(values)[edge] == pytest.approx(values[above].sum())
        assert lineage.sum_below(values)[edge] == pytest.approx(values[below].sum())
        assert lineage.latest_above(values)[edge] == values[above].max()
        assert lineage.earliest_below(values)[edge] == values[below].min()


@pytest.mark.parametrize("with_dates", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_the_root_by_lengths_is_the_best_of_all_roots_tried(seed, with_dates):
    rng = np.random.default_rng(seed)
    edges, lengths = random_tree(30, rng), rng.exponential(size=30)
    tree = nx.Graph(
        (*edge, {"weight": length}) for edge, length in zip(edges, lengths, strict=True)
    )
    tips = [node for node in tree if tree.degree[node] == 1]
    dates = np.full(31, np.nan)
    dates[tips] = 2000 + rng.random(len(tips))

    def misfit(root):
        reach = nx.single_source_dijkstra_path_length(tree, root)
        distance = np.array([reach[tip] for tip in tips])
        slope = max(np.polyfit(dates[tips], distance, 1)[0], 0) * with_dates
        return np.var(distance - slope * dates[tips])

    best = min((node for node in tree if node not in tips), key=misfit)
    graph = Graph.of(edges)
    found = (
        root_by_clock(graph, lengths, dates)[0] if with_dates else root_by_lengths(graph, lengths)
    )
    assert found.roots.tolist() == [best]


def test_a_known_root_stays_and_other_trees_get_one():
    graph = Graph.of(np.array([[0, 1], [1, 2], [3, 4], [4, 5], [5, 6], [6, 7]]), np.array([0]))
    dates = np.array([np.nan, 5, 1, np.nan, np.nan, np.nan, 3, 2])
    assert root_by_dates(graph, dates).roots.tolist() == [0, 7]
    dates[6] = np.nan
    assert root_by_dates(graph, dates).roots.tolist() == [0, 6]


@pytest.mark.parametrize(
    ("edges", "roots"),
    [
        ([[0, 1], [0, 2], [3, 4]], [0, 3]),
        ([[1, 0], [2, 0], [3, 1]], [0]),
        ([[0, 1], [2, 1], [2, 3]], []),
        ([[0, 1], [1, 2], [2, 0]], []),
    ],
)
def test_direction_gives_roots_only_if_all_edges_agree(edges, roots):
    assert roots_by_direction(Graph.of(np.array(edges))).tolist() == roots
