"""Newick, Nexus and Auspice trees, and dates for their nodes."""

import json
from datetime import date

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labelled import days, listed, node_times, pairs, roots

import graphage
from graphage import InputError, Network
from graphage.io.documents import Document, ReadOptions
from graphage.io.formats import json_files
from graphage.io.node_times import read_node_times
from graphage.io.writers.export import write_network


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("((1,02)in,2)top;", ["top", "in", "1", "02", "2"]),
        ("((9,b)9,(c,d)9/0.5);", ["node_0", "node_1", "9", "b", "node_4", "c", "d"]),
        ("((3,4)2,5)1;", ["1", "2", "3", "4", "5"]),
        ("((a,b)'95',c);", ["node_0", "95", "a", "b", "c"]),
        ("(Homo sapiens:1,'it''s (a):b;':1.)r", ["r", "Homo sapiens", "it's (a):b;"]),
        ("(d'Ivoire:1,\n  N'Zerekore:2\n)r;\n", ["r", "d'Ivoire", "N'Zerekore"]),
        ('[&R](a[&x="],;"][&y={1,2}]:[&z=1]2,b)r;', ["r", "a", "b"]),
        ("(a,a)node_0;", ["node_0", "a", "a_2"]),
        ("(node_0,);", ["node_0_", "node_0", "node_2"]),
    ],
)
def test_every_node_is_kept_under_a_name_of_its_own(read, text, labels):
    network = read(text)
    assert network.labels.tolist() == labels
    assert (network.n_edges, roots(network)) == (len(labels) - 1, [labels[0]])
    assert network.directed


def tree_of(*tips):
    return f"(({tips[0]}:1,{tips[1]}:2)x_1999:1,{':3,'.join(tips[2:])}:3);"


def test_dates_at_the_ends_of_tips_names_are_read(read):
    network = read(tree_of("a|7|2014/05/27", "b|2014-06", "c_2015-XX-XX", "d|2016-01-02", "e|2016"))
    assert days(network.node_bounds()[2:5]) == [
        ("2014-05-27", "2014-05-27"),
        ("2014-06-01", "2014-06-30"),
        ("2015-01-01", "2015-12-31"),
    ]
    assert node_times(network).keys() == set(network.labels[2:])
    years = read(tree_of("A/Ohio/1/2012", "A/Ohio/2/2012", "A/Iowa/1/2013"))
    assert (days(years.node_bounds()[-1:]), years.roots.tolist()) == (
        [("2013-01-01", "2013-12-31")],
        [0],
    )
    decimal = read(tree_of("a_2001.05", "b_2003.75", "c_2004", "d_2002.0"))
    assert (list(node_times(decimal).values()), decimal.roots) == (
        [2001.05, 2003.75, 2004, 2002],
        None,
    )
    year_last = read(tree_of("a|27/05/2014", "b|01/06/2014", "c|09/01/2015"))
    assert days(year_last.node_bounds()[-1:]) == [("2015-01-09", "2015-01-09")]


@pytest.mark.parametrize(
    "tips",
    [
        "s_2001 s_2002 s_2003",
        "lab/x/2001 lab/x/2002 lab/x/2003",
        "clone1_2001 clone2_2001 clone1_2002",
        "AB_1901.1 AB_1902.1 AB_1903.2",
        "a_2014.01 b_2014.12 c_2015.07",
        "lab_2016.7 lab_2016.81 lab_2017.12",
        "lab_2016-01 lab_2016-02 lab_2017-01",
    ],
)
def test_numbers_that_only_may_be_dates_are_read_on_request(read, tips):
    text = tree_of(*tips.split())
    network = read(text)
    assert network.node_times is None
    assert "--time names" in network.notes[-1]
    assert len(node_times(read(text, time="names"))) == 3
    assert "names" not in " ".join(read_node_times({tips.split()[0]: 1}, network).notes)


def test_a_strain_among_dated_names_stays_undated(read):
    dated = [f"s{day}|2014-05-2{day}" for day in range(5)]
    assert list(node_times(read(tree_of(*dated, "strain_2013")))) == dated


def test_names_whose_dates_cannot_be_read_say_why(read):
    text = tree_of("a_2014-02-27", "b_2014-02-31", "c_2014-03-01")
    network = read(text)
    assert network.node_times is None
    assert "b_2014-02-31" in network.notes[-1]
    with pytest.raises(InputError, match="b_2014-02-31"):
        read(text, time="names")
    assert not read(tree_of("a_2001.1", "b", "c")).notes
    with pytest.raises(InputError, match="ends in a date"):
        read(tree_of("a", "b", "c"), time="names")


def test_a_table_of_dates_replaces_those_in_names(read):
    network = read(tree_of("a|2014-05-27", "b|2014-06-01", "c|2015-01-09"))
    network = read_node_times({"a|2014-05-27": 2014.4}, network)
    assert (node_times(network), network.times) == ({"a|2014-05-27": 2014.4}, None)


def test_branches_run_from_parent_to_child_with_their_lengths(read):
    network = read("((a:1e-3,b:[&rate=2]2)c:-0.5,d)r:9;")
    assert pairs(network) == [("r", "c"), ("c", "a"), ("c", "b"), ("r", "d")]
    assert (listed(network.lengths), network.times) == ([-0.5, 0.001, 2, None], None)


@pytest.mark.parametrize(
    ("text", "is_rooted"),
    [("(a,b,c);", False), ("[&U](a,b);", False), ("[&R](a,b,c);", True), ("(a,b,c,d);", True)],
)
def test_rooting(read, text, is_rooted):
    network = read(text)
    assert (network.roots is not None, network.directed) == (is_rooted, is_rooted)


def test_dates_in_comments(read):
    text = "(a:1[&m='x,y',date=2001.5],b[&&NHX:date=2002]:1,c[&update=1])r[&date=2000];"
    network = read(text)
    assert node_times(network) == {"r": 2000, "a": 2001.5, "b": 2002}
    assert (listed(network.times), roots(network)) == ([2001.5, 2002, None], ["r"])
    assert roots(read(text, time="none")) == ["r"]
    assert node_times(read(text, time="update")) == {"c": 1}
    beast = read("(a[&height=0,height_95%_HPD={0,1}],b[&height=1])r[&height=3];")
    assert node_times(beast) == {"r": -3, "a": 0, "b": -1}


NEXUS = """#NEXUS
[a remark; with a semicolon]
Begin Taxa; Dimensions NTax=3; TaxLabels ash 'old elm' oak; End;
BEGIN TREES;
  {}
  TREE * one [&lnP=-3] = [&R] ((1:1,2:1)1:1,3[&note="(;)"]:2);
END;
"""


@pytest.mark.parametrize("table", ["Translate 1 ash, [x] 2 'old elm',\n3 oak;", ""])
def test_nexus_tips_are_translated(read, table):
    assert read(NEXUS.format(table)).labels.tolist() == [
        "node_0",
        "node_1",
        "ash",
        "old elm",
        "oak",
    ]


def test_one_of_several_trees_must_be_chosen(read):
    with pytest.raises(InputError, match="holds 2 trees; choose one with --sheet"):
        read("(a,b);\n(c,a);\n")
    assert read("(a,b);\n(c,d);\n").n_edges == 4
    assert "c" in read("(a,b);\n(c,d);\n", sheet=2).labels
    assert read(NEXUS.format("tree zero = (1,2);"), sheet="zero").n_edges == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("((a,b),(c", "line 1, column 9: the tree ends with 2 brackets open"),
        ("(a,b));", "column 6: this '\\)' is outside"),
        ("(a,\nb:x);", "line 2, column 2: 'x' is not a branch length"),
        ("(a:1:2,b);", "second branch length"),
        ("((a,b)(c,d));", "a comma is missing"),
        ("(a:1 b:1);", "second name"),
        ("(a,b);c,d;", "column 7: a Newick tree opens"),
        ("('a,b);", "has no partner"),
        ("(a[x,b);", "has no partner"),
        ("#NEXUS\nbegin taxa; end;", "has no tree"),
        ('{"tree": {"children": [3]}}', "node 2 of the tree"),
    ],
)
def test_bad_trees_are_refused_with_the_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("version", [1, 2])
def test_auspice(read, version):
    def node(name, year, *children):
        if version == 1:
            return {"strain": name, "attr": {"num_date": year, "div": year}, "children": children}
        attributes = {"num_date": {"value": year}, "div": year}
        return {"name": name, "node_attrs": attributes, "children": children}

    tree = node("r", 2000, node("a", 2001, node("b", 2003)), node("c", 2004))
    network = read(json.dumps(tree if version == 1 else {"version": "v2", "tree": tree}))
    assert pairs(network) == [("r", "a"), ("a", "b"), ("r", "c")]
    assert (listed(network.times), listed(network.lengths)) == ([2001, 2003, 2004], [1, 2, 4])
    assert (roots(network), node_times(network)["r"]) == (["r"], 2000)


def test_no_tree_is_too_deep(read, tmp_path):
    depth = 20_000
    ladder = "(" * depth + "t0" + "".join(f",t{tip})" for tip in range(1, depth + 1)) + ";"
    network = read(ladder)
    assert (network.n_nodes, network.n_edges) == (2 * depth + 1, 2 * depth)
    write_network(network, tmp_path / "deep.nex")
    assert sorted(pairs(graphage.read(tmp_path / "deep.nex"))) == sorted(pairs(network))
    assert read('{"tree":' + '{"children":[' * depth + "{}" + "]}" * depth + "}").n_edges == depth


@given(
    value=st.recursive(
        st.none() | st.integers() | st.text(max_size=3),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner),
    ),
    indent=st.sampled_from([None, 1]),
)
def test_the_parser_for_deep_json_agrees_with_the_standard_one(value, indent):
    from io import StringIO

    document = Document(StringIO(json.dumps(value, indent=indent)), ReadOptions())
    assert json_files._load_deep(document) == value


TREE = Network([[0, 1], [0, 2]], ["r", "old_elm", "7"], directed=True, roots=[0])


@pytest.mark.parametrize(
    "source",
    [
        "name, date\nold elm, 2001.5\n7, 2002\nghost, 2003\n",
        "old_elm\t2001.5\n7\t2002\nghost\t2003\n",
        "id;strain;date_submitted;date\n1;old_elm;2020;2001,5\n2;7;2020;2002\n3;ghost;2020;2003\n",
        {"old_elm": 2001.5, 7: 2002, "ghost": 2003},
        pd.Series({"old_elm": 2001.5, "7": 2002, "ghost": 2003}),
        pd.DataFrame({"year": [2001.5, 2002, 2003]}, index=["old_elm", "7", "ghost"]),
        pl.DataFrame({"year": [2001.5, 2002, 2003], "tip": ["old_elm", "7", "ghost"]}),
    ],
    ids=range(7),
)
def test_node_times_from_any_source(saved, source):
    network = read_node_times(saved(source) if isinstance(source, str) else source, TREE)
    assert node_times(network) == {"old_elm": 2001.5, "7": 2002}
    assert "No node matches 1 name in it: 'ghost'" in network.notes[0]


def test_node_times_join_those_that_a_tree_has(read):
    tree = read("(a[&date=2001],b[&date=2002])r[&date=2000];")
    network = read_node_times({"a": date(2004, 7, 2)}, tree)
    assert node_times(network) == {"r": 2000, "a": 2004.5, "b": 2002}
    assert listed(network.times) == [2004.5, 2002]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"x": 1}, "No name in node_times matches a node: it has 'x'"),
        ({"r": None}, "no usable date"),
        ({}, "node_times is empty"),
        ([1, 2, 3], "a path, a mapping or a frame"),
        (pl.DataFrame({"name": ["r", "r"], "date": [1, 2]}), "'r' has two dates"),
        (pl.DataFrame({"name": ["r"], "onset": [1], "year": [2]}), "which column holds the dates"),
    ],
)
def test_bad_node_times_are_refused(source, message):
    with pytest.raises(InputError, match=message):
        read_node_times(source, TREE)


def test_other_fields_may_follow_the_date_in_a_name(read):
    network = read("((s1|2019-03-02|UK,s2|2019-04|UK),(s3_2019-03-09_x,a/2018|2019-05-01|2020));")
    assert [first for first, _ in days(network.node_time_ranges) if first != "nan"] == [
        "2019-03-02",
        "2019-04-01",
        "2019-03-09",
        "2019-05-01",
    ]
