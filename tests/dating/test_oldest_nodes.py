import numpy as np
import pandas as pd
import polars as pl
import pytest

import graphage
from graphage import InputError

PATH = [("b", "c"), ("a", "b"), ("c", "d"), ("d", "e")]


@pytest.mark.parametrize("method", ["auto", "mcmc", "acyclic"])
def test_a_known_root_heads_the_nodes(method):
    for seed in range(4):
        history = graphage.date(PATH, root="a", method=method, seed=seed)
        assert history.nodes["node"].to_list() == list("abcde")
        assert history.network.labels[history.first_nodes(2)].tolist() == ["a", "b"]


def test_tied_nodes_are_not_listed_in_row_order():
    history = graphage.date([(0, leaf) for leaf in range(1, 40)])
    hub, *leaves = history.nodes["node"]
    assert hub == 0
    assert sorted(leaves) == list(range(1, 40)) != leaves
    assert history.first_nodes(3).tolist() == [hub, *leaves[:2]]


@pytest.mark.parametrize("edges", [PATH, [*PATH, ("a", "e"), ("b", "d")]])
def test_a_node_dated_after_another_is_not_the_oldest(edges):
    dates = {"a": 3, "b": 1, "c": 0, "d": 2, "e": 4}
    assert graphage.date(edges, node_times=dates, check=False).root_set(1) == ["c"]


@pytest.mark.parametrize("kind", [pl.Series, pd.Series, np.array])
def test_roots_may_be_a_column(kind):
    assert graphage.date(PATH, root=kind(["e"])).root_set(1) == ["e"]


def test_mistakes_are_named():
    with pytest.raises(InputError, match="No node is labelled"):
        graphage.date(PATH, root=[["a"]])
    with pytest.raises(InputError, match="particle is not an option"):
        graphage.date(PATH, method="smc", particle=10)


def test_a_baseline_says_that_it_ignores_the_root():
    assert "shape alone" in graphage.date(PATH, root="a", method="onion").summary()


def test_dated_nodes_give_a_table_that_agrees_with_itself():
    network = graphage.simulate(graphage.Attachment(0.5, 0.7), edges=600, seed=1)
    born = np.unique(network.edges, return_index=True)[1] // 2
    known = {node: born[node] for node in range(1, network.n_nodes, 3)}
    nodes = graphage.date(network.edges, node_times=known, method="pretrained").nodes
    assert (nodes["rank"].head(10) - np.sort(nodes["rank"])[:10]).abs().max() < 5
    # A third of the nodes have dates, so about that often the oldest is the first of them.
    assert 0.15 < nodes.filter(node=1)["root_probability"].item() < 0.6


def test_ranges_of_ages_hold_their_estimates_inside_and_stop_at_the_present():
    edges = [*PATH, ("a", "c"), ("b", "d")]
    ages = {"a": "900", "b": "500-600", "e": "<10"}
    nodes = graphage.date(edges, node_times=ages, ages=True).nodes
    (first, ranged, last) = (nodes.row(named=True, by_predicate=pl.col("node") == n) for n in ages)
    assert first["rank_sd"] > 0
    assert 510 < ranged["time_ago"] < 590
    assert 0 <= last["time_ago_low"] < 1 < last["time_ago"] < 9
