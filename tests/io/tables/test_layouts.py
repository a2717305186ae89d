"""Tables that are not plain edge lists: weights, two modes, matrices, groups and the like."""

import itertools
from datetime import date, time

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from labelled import days, listed, pairs, said

import graphage
from graphage import InputError
from graphage.io.convert import as_network, load


@pytest.mark.parametrize(
    ("text", "options", "weights"),
    [
        ("from,to,count\na,b,3\nb,c,1\n", {}, [3, 1]),
        ("from,to,Weight,n_messages\na,b,2,3.0\nb,c,2,1.0\n", {}, [3, 1]),
        ("from,to,weight\na,b,0.5\nb,c,2\n", {}, None),
        ("from,to,weight\na,b,0.5\nb,c,2\n", {"weight": "weight"}, [0.5, 2]),
        ("from,to,weight\na,b,3\nb,c,0\n", {}, None),
        ("from,to,count\na,b,3\n", {"weight": "none"}, None),
        ("case,infector,weight\na,,70\nb,a,80\n", {}, None),
        ('from,to,count\na,b,3\nb,c,"1,200"\n', {}, [3, 1200]),
        ("1 2 3\n", {"weight": 3}, [3]),
        ("% sym positive\n1 2 3\n", {}, [3]),
        ("a b {'weight': 3}\nb c {'weight': 1}\n", {}, [3, 1]),
    ],
)
def test_weights(read, text, options, weights):
    assert listed(read(text, **options).weights) == weights


def test_weights_that_were_asked_for_must_be_positive(read):
    with pytest.raises(InputError, match="line 3, column 'w': '-1'"):
        read("from,to,w\na,b,3\nb,c,-1\n", weight="w")


@pytest.mark.parametrize("name", ["Freq", "value"])
def test_pairs_that_never_met_do_not_become_edges(read, name):
    counts = nx.to_pandas_adjacency(nx.path_graph("abcd"), dtype=int) * 3
    text = counts.stack().rename_axis(["Var1", "Var2"]).rename(name).to_csv()
    with pytest.raises(InputError, match=f"line 2: column '{name}' is 0"):
        read(text)
    assert pairs(read(text, weight=name)) == [("a", "b"), ("b", "c"), ("c", "d")]
    assert read(text, weight="none", directed=True).n_edges == 16


def test_a_message_to_several_recipients_is_an_edge_to_each(read):
    text = 'from,to,day\na,"b, c",1\nb,a,2\nc,"d,a",3\n'
    assert pairs(read(text)) == [("a", "b"), ("a", "c"), ("b", "a"), ("c", "d"), ("c", "a")]
    assert read(text).times.tolist() == [1, 1, 2, 3, 3]
    assert read(text, target="to").n_edges == 3
    with pytest.raises(InputError, match="line 5: column 'to' is empty"):
        read(text + 'd,",",4\n')
    assert read('from,to\n"Lee, A","Kim, B"\nLee,"Lee, A"\n').n_edges == 2
    assert read('from,to\nAnn,"Leeds, UK"\nBob,"York, UK"\n').n_edges == 2


@pytest.mark.parametrize("period", ["2020-01-31,2020-03-01", "1990,1995", "1990,"])
def test_from_and_to_may_be_a_period(read, period):
    text = f"person,board,from,to\nAnn,Acme,{period}\n"
    with pytest.raises(InputError, match="seems to hold times"):
        read(text)
    assert pairs(read(text, source="person", target="board", time="from")) == [("Ann", "Acme")]


def test_merged_cells_above_a_header_of_twins(read):
    network = read("Pair,,Evidence\ngene1,gene2,year\nTP53,MDM2,1992\n")
    assert (pairs(network), network.times.tolist()) == ([("TP53", "MDM2")], [1992])


def test_cytoscapes_table_of_edges(read):
    text = '"SUID","interaction","name"\n"7","pp","p53 (human) 2 (pp) b"\n'
    text += '"8","interacts with","b (interacts with) c d"\n'
    assert pairs(read(text)) == [("p53 (human) 2", "b"), ("b", "c d")]


def test_two_kinds_of_node_stay_apart(read):
    text = "user_id,item_id\n1,1\n2,1\n"
    assert pairs(read(text)) == [("user 1", "item 1"), ("user 2", "item 1")]
    assert read(text, bipartite=False).n_nodes == 2
    assert pairs(read("1,1\n", bipartite=True)) == [("left 1", "right 1")]
    assert pairs(read("user,item\nann,1\n")) == [("ann", "1")]
    for header in ("user_id,friend_id", "employee,manager", "user1,user2", "paper,reference"):
        assert read(f"{header}\n1,2\n2,3\n").n_nodes == 3


def test_columns_numbered_on_their_own_are_asked_about(read):
    text = "".join(f"{1 + k % 31} {1 + k % 12}\n" for k in range(90))
    with pytest.raises(InputError, match="--bipartite"):
        read(text)
    assert (read(text, bipartite=True).n_nodes, read(text, bipartite=False).n_nodes) == (43, 31)


def test_pairs_listed_once_each_way_are_one_edge(read, saved):
    text = "gene1 gene2 count\na b 2\na c 3\nb a 2\nc c 1\nc a 3\n"
    assert pairs(read(text)) == [("a", "b"), ("a", "c"), ("c", "c")]
    assert read(text).weights.tolist() == [2, 3, 1]
    assert as_network(pl.read_csv(text.encode(), separator=" ")).n_edges == 3
    assert read(text, directed=True).n_edges == 5
    assert load(saved(text), times=range(5)).n_edges == 5
    for other in (text.replace("count", "time"), text.replace("c a 3", "c a 4")):
        assert read(other).n_edges == 5
    assert read(text + "a b 2\nb a 2\n").n_edges == 7


@pytest.mark.parametrize("size", [3, 7])
@pytest.mark.parametrize("directed", [False, True])
def test_adjacency_matrices(read, tmp_path, size, directed):
    graph = nx.cycle_graph(size, nx.DiGraph if directed else nx.Graph)
    graph.add_edge(0, 2)
    numbered = nx.to_pandas_adjacency(graph, dtype=int)
    named = numbered.rename(index="n{}".format, columns="n{}".format)
    np.savetxt(tmp_path / "saved.txt", numbered)
    networks = [
        graphage.read(tmp_path / "saved.txt"),
        read(numbered.to_csv()),
        read(numbered.to_csv(index=False)),
        read(named.to_csv()),
        read(named.to_csv(index=False)),
        read(named.to_csv(index_label="name")),
        read(named.iloc[::-1].to_csv(sep="\t")),
        read(named.to_csv(sep=" ", index_label=False)),
        as_network(named),
    ]
    for network in networks:
        found = type(graph)([(int(a.strip("n")), int(b.strip("n"))) for a, b in pairs(network)])
        assert (network.directed, network.n_edges) == (directed, len(graph.edges))
        assert len(found.edges) == len(graph.edges)
        assert all(graph.has_edge(*edge) for edge in found.edges)


def test_other_matrices(read):
    triangle = read(",a,b,c\na,,2,\nb,,,1\nc,,,\n")
    assert (pairs(triangle), triangle.directed) == ([("a", "b"), ("b", "c")], False)
    assert triangle.weights.tolist() == [2, 1]
    visits = read(",bee,fly,moth,wasp\nash,4,0,0,0\nelm,0,1,0,0\noak,0,0,0,2\n")
    assert pairs(visits) == [("ash", "bee"), ("elm", "fly"), ("oak", "wasp")]
    with pytest.raises(InputError, match="distances"):
        read(",a,b,c\na,0,2,3\nb,2,0,4\nc,3,4,0\n")
    pair = ",a,b,c\na,0,1,0\nb,1,0,0\nc,0,0,0\n"
    for saved_so in (pair.replace("\n", ",\n"), pair.replace(",a,b,c", ",A,B,C")):
        assert pairs(read(saved_so)) == [("a", "b")]
    with pytest.raises(InputError, match="only a column for 'total'"):
        read(pair + "Total,1,1,0\n")
    with pytest.raises(InputError, match="line 3: in this matrix, column 'a'"):
        read(pair.replace("b,1", "b,yes?"))
    unclear = "0 1 5\n2 0 7\n1 2 0\n"
    with pytest.raises(InputError, match="--format matrix"):
        read(unclear)
    assert read(unclear, format="matrix").n_edges == 6
    assert read(unclear, source=1, target=2).n_edges == 3
    assert read("1 2 1\n2 3 1\n3 1 1\n").n_edges == 3


@pytest.mark.parametrize("between", ["; ", "|", ", ", " and "])
def test_a_column_of_groups(read, between):
    papers = {2001: ["Ann", "Bob", "Cyd", "Dee"], 2003: ["Eve"], 2002: ["Bob", "Ann"]}
    rows = "".join(f'T{year},"{between.join(names)}",{year}\n' for year, names in papers.items())
    network = read("title,authors,year\n" + rows)
    expected = [
        (pair, year) for year, names in papers.items() for pair in itertools.combinations(names, 2)
    ]
    assert list(zip(pairs(network), network.times, strict=True)) == expected
    assert network.n_nodes == 5
    assert read("title,crew,year\n" + rows, groups="crew", bipartite=True).n_edges == 7


def test_other_lists_of_groups(read):
    triangle = [("a", "b"), ("a", "c"), ("b", "c")]
    assert pairs(read("a b c\nd\n", format="groups")) == triangle
    assert pairs(read("authors\na;b;c\nd\n")) == triangle
    for frame in (pl.DataFrame, pd.DataFrame):
        assert pairs(as_network(frame({"members": [["a", "b", "c"], []]}))) == triangle
    assert pairs(read('authors,year\n"Lee, A and Kim, B",1\n')) == [("Lee, A", "Kim, B")]
    with pytest.raises(InputError, match="semicolons"):
        read('authors,year\n"Lee, A., Kim, B.",1\n')
    with pytest.raises(InputError, match="--format groups"):
        read("a b c\na d\nb d\n")


def test_biogrid_goes_by_the_first_ids_without_gaps(read):
    names = [f"{kind} Interactor {side}" for kind in ("Entrez Gene", "BioGRID ID") for side in "AB"]
    header = "\t".join(["#BioGRID Interaction ID", *names, "Source Database\n"])
    assert pairs(read(header + "103\t64\t23\t112\t108\tBIOGRID\n")) == [("64", "23")]
    assert pairs(read(header + "103\t64\t-\t112\t108\tBIOGRID\n")) == [("112", "108")]


def test_pandas_header_of_numbers(read):
    assert pairs(read("0,1\nash,elm\n")) == [("ash", "elm")]
    assert read("0,1,2\n5,6,1400000000\n").times.tolist() == [1400000000]
    assert read("0,1,2\n5,6,2001\n6,7,2002\n7,8,2002\n").n_edges == 3
    assert read(",0,1,2\n0,0,1,5\n1,1,2,6\n2,0,3,7\n").n_edges == 3
    chain = "".join(f"{k},{k + 1}\n" for k in range(2, 9))
    with pytest.raises(InputError, match="--source 0 --target 1"):
        read("0,1\n" + chain, "e.csv")
    assert read("0,1\n" + chain, "e.csv", source="0", target="1").n_edges == 7
    assert read("0,1\n" + chain, "e.csv", source=1, target=2).n_edges == 8
    assert "read as an edge" in said(read("0,1\n1,2\n" + chain, "e.csv"))


def test_rows_that_give_no_edge(read):
    network = read("from,to,time\n1,0,1\n2,-1,2\n")
    assert (pairs(network), network.labels.tolist()) == ([("1", "0")], ["1", "0", "2"])
    assert read("1 -1\n-2 1\n").n_edges == 2
    assert read("% sym dynamic\n1 2 +1 5\n1 2 -1 6\n1 2 +1 7\n").times.tolist() == [5, 7]


@pytest.mark.parametrize("write", [nx.write_adjlist, nx.write_multiline_adjlist])
def test_both_of_networkxs_adjacency_lists(tmp_path, write):
    graph = nx.barabasi_albert_graph(12, 2, seed=1)
    write(graph, tmp_path / "g.adjlist")
    assert pairs(graphage.read(tmp_path / "g.adjlist")) == [
        (str(a), str(b)) for a, b in graph.edges
    ]


def test_workbooks_with_a_clock_or_another_calendar(tmp_path):
    with xlsxwriter.Workbook(
        tmp_path / "clock.xlsx", {"default_date_format": "yyyy-mm-dd"}
    ) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["from", "to", "date", "time"])
        sheet.write_row(1, 0, ["a", "b", date(1970, 1, 2), time(0, 1)])
    assert graphage.read(tmp_path / "clock.xlsx").times.tolist() == [86460]
    with xlsxwriter.Workbook(tmp_path / "mac.xlsx", {"date_1904": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["from", "to", "date"])
        sheet.write_row(1, 0, ["a", "b", (date(2021, 5, 6) - date(1904, 1, 1)).days])
    assert days(graphage.read(tmp_path / "mac.xlsx").edge_bounds()) == [("2021-05-06",) * 2]


def test_parquet_with_text_stored_as_bytes(tmp_path):
    pl.DataFrame({"from": ["é".encode()], "to": [b"b"]}).write_parquet(tmp_path / "e.parquet")
    assert pairs(graphage.read(tmp_path / "e.parquet")) == [("é", "b")]


def test_a_column_n_that_numbers_the_rows_is_no_count(read):
    rows = [f"{number},a,b{number}" for number in (5, 1, 2, 9, 4, 7, 8, 10)]
    assert read("\n".join(["N,from,to", *rows])).weights is None
    assert read("\n".join(["N,from,to", *rows, "1,a,c"])).weights is not None


def test_estimates_that_are_read_back_are_named(read):
    network = read("source,target,rank,time,dated\na,b,0,1,true\nb,c,1,2.5,false\n")
    assert "marks them as estimates: 1 of the times" in " ".join(network.notes)
