"""Arrays, frames, graph objects, labels and lists of values."""

import subprocess
import sys
from datetime import date, datetime

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labelled import listed, pairs, roots
from scipy import sparse

import graphage
from graphage import InputError, Network
from graphage.io import labels
from graphage.io.convert import as_network, load, with_times
from graphage.io.values import read_values_or_network


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64, np.uint64])
@given(data=st.data())
def test_integer_ids_of_any_size_keep_their_values(dtype, data):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    ids = data.draw(st.sampled_from([(low, high), (low, low + 5), (high - 5, high)]))
    rows = data.draw(st.lists(st.tuples(st.integers(*ids), st.integers(*ids)), min_size=1))
    for given_as in (np.array(rows, dtype), np.asfortranarray(np.array(rows, dtype)), rows):
        network = as_network(given_as)
        assert pairs(network) == rows
        assert network.n_nodes == len({end for row in rows for end in row})


def test_an_array_is_copied_and_needs_no_parser():
    edges = np.array([[0, 1]])
    assert not np.shares_memory(as_network(edges).edges, edges)
    script = (
        "import sys, numpy; from graphage.io.convert import *;"
        "with_times(as_network(numpy.array([[0, 1]])), numpy.ones(1));"
        "sys.exit(bool({'polars', 'scipy', 'numba', 'xopen'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@given(st.lists(st.tuples(st.text("abc", max_size=2), st.text("abc", max_size=2)), min_size=1))
def test_text_is_numbered_as_a_dict_would_even_when_hashes_collide(rows):
    expected = list(dict.fromkeys(end for row in rows for end in row))
    columns = [pl.Series(column) for column in zip(*rows, strict=True)]
    with pytest.MonkeyPatch.context() as patch:
        for _ in range(2):
            edges, names = labels.number_text(*columns)
            assert names.to_list() == expected
            assert edges.tolist() == [[expected.index(end) for end in row] for row in rows]
            patch.setattr(pl.Series, "hash", lambda text: text.str.len_bytes().cast(pl.UInt64))


def test_labels_keep_their_types():
    assert pairs(as_network([((0, 1), "a"), ("7", 7)])) == [((0, 1), "a"), ("7", 7)]
    assert pairs(as_network(np.array([["a", "b"]]))) == [("a", "b")]
    assert as_network(np.array([[1.0, 5.0]])).labels.dtype == np.int64
    assert pairs(as_network(nx.path_graph(3).edges)) == [(0, 1), (1, 2)]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame])
def test_frames(make):
    days = [date(1970, 1, 2), None, datetime(1970, 1, 3).date()]
    network = as_network(make({"case": [1, 2, 3], "infector": [None, 1, 2], "onset": days}))
    assert (pairs(network), roots(network)) == ([(1, 2), (2, 3)], [1])
    assert listed(network.times) == [None, 172800]
    assert pairs(as_network(make({"to": ["7"], "from": ["007"], "w": [[1]]}))) == [("007", "7")]
    with pytest.raises(InputError, match="row 1: column 'b' is empty"):
        as_network(make({"a": ["x", "y"], "b": ["y", None]}))


def test_frames_and_graphs_take_the_options_of_files():
    rows = {"p": [1, 2], "q": [2, 3], "year": [7, 8], "day": [4, 5], "met": [0.5, 2]}
    graph = nx.from_pandas_edgelist(pd.DataFrame(rows), "p", "q", True)
    for data, ends in (pl.DataFrame(rows), {"source": "p", "target": "q"}), (graph, {}):
        network = graphage.read(data, time="day", weight="met", directed=True, **ends)
        assert (pairs(network), network.directed) == ([(1, 2), (2, 3)], True)
        assert (listed(network.times), listed(network.weights)) == ([4, 5], [0.5, 2])


@pytest.mark.parametrize("name", ["time", "age"])
def test_ages_apply_to_the_times_that_the_data_holds(saved, name):
    frame = pl.DataFrame({"source": [1, 2], "target": [2, 3], name: [30, 10]})
    graph = nx.Graph([(1, 2, {name: 30}), (2, 3, {name: 10})])
    for data in frame, saved(frame.write_csv()), graph, graphage.read(frame, ages=False):
        network = load(data, ages=True)
        assert (listed(network.times), network.time_unit) == ([-30, -10], "age")


def test_pandas_types():
    frame = pd.DataFrame(
        {
            "source": pd.Categorical(["a", "b"]),
            "target": pd.array([2**60 + 1, 3], "Int64"),
            "time": pd.to_datetime(["1970-01-01 02:00", None]).tz_localize("Etc/GMT-1"),
        }
    )
    network = as_network(frame)
    assert pairs(network) == [("a", str(2**60 + 1)), ("b", "3")]
    assert listed(network.times) == [3600, None]
    assert pairs(as_network(pd.DataFrame([[1, 2, 9]]))) == [(1, 2)]


def test_graph_objects():
    graph = nx.MultiDiGraph([((0, 0), "a", {"time": 2}), ((0, 0), "a", {})])
    graph.add_node("lonely")
    network = as_network(graph)
    assert (pairs(network), listed(network.times)) == ([((0, 0), "a")] * 2, [2, None])
    assert (network.n_nodes, network.directed) == (3, True)
    assert not as_network(graph, directed=False).directed
    named = igraph.Graph([(0, 1)], vertex_attrs={"name": ["a", "b"]}, edge_attrs={"year": [3]})
    assert (pairs(as_network(named)), listed(as_network(named).times)) == ([("a", "b")], [3])
    assert pairs(as_network(igraph.Graph([(2, 1)], directed=True))) == [(2, 1)]


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array, sparse.dok_array])
def test_sparse_matrices(kind):
    symmetric = kind(np.array([[1, 1, 0], [1, 0, 0], [0, 0, 0]]))
    assert (pairs(as_network(symmetric)), as_network(symmetric).n_nodes) == ([(0, 0), (0, 1)], 3)
    assert as_network(symmetric, directed=True).n_edges == 3
    one_way = as_network(kind(np.array([[0, 0, 1], [2, 0, 0], [0, 0, 0]])))
    assert (pairs(one_way), one_way.directed) == ([(0, 2), (1, 0)], True)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "no edges"),
        (np.empty((0, 2), int), "no edges"),
        (nx.empty_graph(3), "no edges"),
        (None, "not a network"),
        ({"a": ["b"]}, "not a network"),
        (["ab", "bc"], "Edge 0 is 'ab', not a pair"),
        ([(1, 2), (2, 3, 4)], "Edge 1"),
        ([(1, 2), (2, None)], "Edge 1 has None"),
        ([([1], 2)], "cannot be a list"),
        (np.array([[1, np.nan]]), "Edge 0 has nan"),
        (np.array([[1, 2.0**60]]), "too large"),
        (np.ones((2, 5), int), "transpose"),
        (np.ones((4, 4), int), "adjacency"),
        (sparse.csr_array(np.ones((2, 3))), "square"),
        (pl.DataFrame(), "no rows"),
        (pl.DataFrame({"p": [1], "q": [2], "r": [3]}), "--source .* keywords of graphage.read"),
        (nx.Graph([(0, 1, {"year": 1, "day": 2})]), "--time .* keywords of graphage.read"),
    ],
    ids=range(17),
)
def test_bad_data_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        as_network(data)


def test_times_are_replaced_or_dropped():
    network = Network([[0, 1], [1, 2]], list("abc"), [1, 2], node_times=[0, 1, 2], roots=[0])
    assert with_times(network) is network
    bare = with_times(network, ignore_times=True)
    assert (bare.times, bare.node_times, roots(bare)) == (None, None, ["a"])
    for dates in (["1970-01-02", None], np.array(["1970-01-02", "NaT"], "datetime64[D]")):
        dated = with_times(network, dates)
        assert (listed(dated.times), dated.time_unit) == ([86400, None], "date")
    for wrong, message in [
        ([1], "1 value for 2 edges"),
        (np.array([1, np.inf]), "infinite"),
        (["1", "soon"], r"times\[1\]: 'soon'"),
        ("onset", "time="),
        (np.ones((2, 1)), "flat list"),
    ]:
        with pytest.raises(InputError, match=message):
            with_times(network, wrong)


def test_a_node_is_found_by_label_or_by_spelling():
    network = as_network([("7", 7), ("Hagelloch", (0, 1)), (8, "007")])
    assert [labels.find_node(network, name) for name in ("7", 7, (0, 1), "8")] == [0, 1, 3, 4]
    with pytest.raises(InputError, match="Did you mean 'Hagelloch'"):
        labels.find_node(network, "hageloch")


@pytest.mark.parametrize(
    "text", ["0\n2.5\n7", "# sizes\nnode degree\r\n0\r\n\r\n2.5\r\nNA\r\n7\r\n", "x\n0\n2,5\n7\n"]
)
def test_values_one_a_line(saved, text):
    assert read_values_or_network(saved(text)).values.tolist() == [0, 2.5, 7]


def test_values_are_told_from_edges(saved):
    assert pairs(read_values_or_network(saved("1,2\n2,3\n"))) == [("1", "2"), ("2", "3")]
    assert read_values_or_network(saved("(a,b);")).n_edges == 2
    with pytest.raises(InputError, match="line 3: 'many' is not a number"):
        read_values_or_network(saved("1\n2\nmany\n"))
