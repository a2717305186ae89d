"""Tables of nodes' dates and attributes."""

import json

import networkx as nx
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from labelled import days, node_times, said

import graphage
from graphage import InputError
from graphage.io.convert import load

PATH = [("a", "b"), ("b", "c")]


def test_attributes_from_every_kind_of_source(saved):
    columns = {"size": [2, 1], "kind": ["y", "x"]}
    for source in (
        saved("size,name,kind\n2,c,y\n1,a,x\n2,c,y\n9,zed,z\n"),
        pl.DataFrame({"id": ["c", "a"], **columns}),
        pd.DataFrame(columns, index=["c", "a"]),
        {"c": {"size": 2, "kind": "y"}, "a": {"size": 1, "kind": "x"}},
        {"size": {"c": 2, "a": 1}, "kind": {"c": "y", "a": "x"}},
    ):
        found = load(PATH, node_data=source).node_data.to_dict(as_series=False)
        assert found == {"size": [1, None, 2], "kind": ["x", None, "y"]}


def test_a_header_of_any_words_and_codes_that_look_like_numbers(saved):
    assert load(PATH, node_data=saved("who,hue\na,red\n")).node_data.columns == ["hue"]
    assert load(PATH, node_data=saved("id,zip\na,007\n")).node_data["zip"][0] == "007"


def test_numbered_nodes_are_not_matched_to_row_numbers_or_attributes():
    path = [(0, 1), (1, 2), (2, 3)]
    by_index = pd.DataFrame({"group": [1, 1, 1, 9], "hue": list("wxyz")})
    assert load(path, node_data=by_index).node_data["hue"].to_list() == list("wxyz")
    by_id = pd.DataFrame({"rank": [0, 1, 2], "id": [3, 2, 99]})
    assert load(path, node_data=by_id).node_data["rank"].to_list() == [None, None, 1, 0]
    for dates in (pd.DataFrame({"who": [3], "seen": [7]}), pd.DataFrame({"seen": [7]}, index=[3])):
        assert node_times(load(path, node_times=dates)) == {3: 7}


def test_attributes_that_disagree_or_match_nothing_are_refused(saved):
    with pytest.raises(InputError, match="line 3: 'a' has two rows"):
        load(PATH, node_data=saved("id,size\na,1\na,2\n"))
    with pytest.raises(InputError, match="No name"):
        load(PATH, node_data={"zed": 1})


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("#name,date,place\na,1,x\nc,3,y\n", {}),
        ("2\na\t1\nc\t3\n", {}),
        ("id,onset,date_reported\na,1,7\nc,3,8\n", {"node_time_column": "onset"}),
        ("id,onset,onset_delay\na,1,7\nc,3,8\n", {}),
        ("id,age\na,1\nc,3\n", {"ages": False}),
    ],
)
def test_the_column_of_dates(saved, text, options):
    network = load(PATH, node_times=saved(text), **options)
    assert node_times(network) == {"a": 1, "c": 3}
    assert "No node matches" not in said(network)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,onset,date_reported\na,1,7\n", "--node-time-column"),
        ("id,age\na,1\n", "--ages"),
        ("id,date\na,1\na,<1\n", "two dates"),
        ("3\na\t1\nc\t3\n", "line 1"),
    ],
)
def test_doubtful_dates_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        load(PATH, node_times=saved(text))


def test_new_dates_take_the_unit_of_the_edges(saved):
    network = load(PATH, times=[2014.5, None], node_times={"c": "2015-XX-XX"})
    assert network.node_time_ranges[2] == pytest.approx([2015, 2016], abs=0.003)
    with pytest.raises(InputError, match="holds ages"):
        load(PATH, times=[1, 2], node_times=saved("id,age_mya\na,1\n"))


def test_a_workbook_holds_both_the_edges_and_the_nodes(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "study.xlsx") as book:
        book.add_worksheet("about").write_column(0, 0, ["Table S1", "Collected in 2020"])
        pl.DataFrame(PATH, ["from", "to"], orient="row").write_excel(book, "contacts")
        pl.DataFrame({"id": ["c", "a"], "day": [3, 1]}).write_excel(book, "people")
    network = load(path, node_times=path, node_data=path)
    assert (network.n_edges, node_times(network)) == (2, {"a": 1, "c": 3})
    assert network.node_data["day"].to_list() == [1, None, 3]


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml", "json", None])
def test_a_graph_is_a_table_of_its_nodes(tmp_path, suffix):
    source = graph = nx.Graph(PATH)
    nx.set_node_attributes(graph, {"a": {"club": "x", "size": 4}, "c": {"club": "y", "size": 5}})
    if suffix == "json":
        (source := tmp_path / "graph.json").write_text(json.dumps(nx.node_link_data(graph)))
    elif suffix:
        getattr(nx, f"write_{suffix}")(graph, source := tmp_path / f"graph.{suffix}")
    assert "Not used: the nodes' 'club', 'size'" in said(load(source))
    network = load(PATH, node_data=source, node_times=source, node_time_column="size")
    assert network.node_data.select("club", "size").rows() == [("x", 4), (None, None), ("y", 5)]
    assert node_times(network) == {"a": 4, "c": 5}


def test_no_attribute_passes_for_a_result_or_is_lost_to_one(tmp_path):
    given = {"b": {"parent": "Jo", "root_probability": "high", "time": "noon", "time_given": 1}}
    history = graphage.date(PATH, root="a", method="degree", node_data=given, weights=[2, 7])
    row = history.nodes.filter(node="b").row(0, named=True)
    assert (row["parent"], row["parent_given"], row["time_given_given"]) == ("a", "Jo", "noon")
    assert set(history.to_networkx().nodes["b"]) == set(row) - {"node"}
    assert history.edges["weight"].to_list() == [2, 7]
    history.write(tmp_path / "tree.nwk")
    assert graphage.read(tmp_path / "tree.nwk").node_times is None


def test_a_series_name_is_its_header():
    assert node_times(load(PATH, node_times=pd.Series({"a": 9}, name="age_mya"))) == {"a": -9}
    assert load(PATH, node_data=pd.Series({"a": "x"}, name="dept")).node_data.columns == ["dept"]


def test_a_long_id_is_not_rounded(saved):
    network = load(PATH, node_data=saved("id,account\na,12345678901234567891\nb,7\n"))
    assert network.node_data["account"][0] == "12345678901234567891"


def test_years_beside_the_edges_dates_are_ranges():
    network = load(PATH, times=["2014-05-01", None], node_times={"b": 2013.5, "c": 2015})
    assert days(network.node_time_ranges)[1:] == [("2013-07-02",) * 2, ("2015-01-01", "2015-12-31")]


def test_a_header_says_which_kind_of_node_an_id_is(saved):
    edges = saved("user,item\n1,1\n1,2\n2,1\n", "edges.csv")
    network = load(edges, node_data=saved("user_id,age\n1,2\n2,1\n"))
    assert dict(zip(network.labels, network.node_data["age"], strict=True)) == {
        "user 1": 2,
        "user 2": 1,
        "item 1": None,
        "item 2": None,
    }
