"""What is written reads back the same, in graphage and in other programs."""

import csv
import json
import re
import subprocess
import sys
import zipfile
from dataclasses import replace
from datetime import date, timedelta

import networkx as nx
import numpy as np
import polars as pl
import pytest
from Bio import Phylo
from hypothesis import given, settings
from hypothesis import strategies as st
from labelled import node_times, pairs, roots

import graphage
from graphage import InputError, Network, progress
from graphage.io.destinations import (
    GRAPH_SUFFIXES,
    NETWORK_SUFFIXES,
    TABLE_SUFFIXES,
    TREE_SUFFIXES,
    discard_unfinished,
    replacing,
)
from graphage.io.documents import Document, ReadOptions
from graphage.io.reading import read_columns
from graphage.io.writers.export import to_networkx, write_network
from graphage.io.writers.tables import write_table

AWKWARD = ["007", "7", "7.0", "NA", "null", "#tag", "%", "a,b", "a;b", 'say "hi"', "it's", "a\tb"]
AWKWARD += ["two\nlines", " padded ", "(x:1)", "[y]", "<&>", "é", "名前", "=1+1", "'=1+1", "-5"]
AWKWARD += ["source", "target", str(2**64), "\\", '"', "1e3", "True", "_x0041_"]
LABELS = st.lists(
    st.sampled_from(AWKWARD) | st.text("ab1 ,;|\t\"'#()[]:\\", min_size=1, max_size=4),
    min_size=2,
    max_size=8,
    unique=True,
)
TIMES = st.none() | st.integers(-(10**6), 10**6).map(lambda number: number / 64)


@st.composite
def networks(draw, tree=False):
    names = draw(LABELS)
    nodes = st.integers(0, len(names) - 1)
    if tree:
        edges = [(draw(st.integers(0, child - 1)), child) for child in range(1, len(names))]
    else:
        edges = draw(st.lists(st.tuples(nodes, nodes), min_size=1, max_size=8))
    times = np.array([draw(TIMES) for _ in edges], float)
    unit = draw(st.sampled_from(["number", "date", "datetime"]))
    times = {"number": times / 3, "date": np.round(times) * 86400, "datetime": times * 6400}[unit]
    return Network(edges, names, times, directed=True, roots=[0] if tree else None, time_unit=unit)


def guarded(label):
    return "'" + label if label.lstrip("'").startswith(("=", "\t")) else label


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES + GRAPH_SUFFIXES + TREE_SUFFIXES[:4:2])
@settings(max_examples=15)
@given(data=st.data())
def test_round_trip(tmp_path_factory, suffix, data):
    network = data.draw(networks(tree=suffix in TREE_SUFFIXES))
    if suffix == ".xlsx":  # a sheet has no quotes, so the spaces around a label are always trimmed
        names = [name if name == name.strip() else f".{name}." for name in network.labels]
        network = replace(network, labels=names)
    path = tmp_path_factory.getbasetemp() / f"round_trip{suffix}"
    write_network(network, path)
    back = graphage.read(path)
    spelled = pairs(network)
    if suffix.startswith(".csv"):
        spelled = [tuple(map(guarded, pair)) for pair in spelled]
    order = np.arange(network.n_edges)
    if suffix in TREE_SUFFIXES:
        assert roots(back) == roots(network)
        order = [pairs(back).index(pair) for pair in spelled]
    assert [pairs(back)[row] for row in order] == spelled
    assert back.n_edges == network.n_edges
    times = np.full(back.n_edges, np.nan) if back.times is None else back.times
    # A sheet keeps 16 digits; the other formats are exact.
    np.testing.assert_allclose(times[order], network.times, rtol=1e-15 * (suffix == ".xlsx"))


TREE = Network([[0, 1], [1, 2], [1, 3]], ["r", "95", "old elm", "it's"], directed=True)
RANKS = pl.DataFrame({"source": ["r", "95", "95"], "rank": [0.0, 1.5, 2.0], "sd": [0.1, None, 1]})
CHANCES = pl.DataFrame({"node": TREE.labels.tolist(), "root_probability": [0.7, 0.3, 0, 0]})


@pytest.mark.parametrize("reader", [nx.read_graphml, nx.read_gexf, None])
def test_networkx_sees_the_results_as_attributes(tmp_path, reader):
    graph = to_networkx(TREE, RANKS, CHANCES)
    if reader is not None:
        path = tmp_path / reader.__name__.replace("_", ".")
        write_network(TREE, path, RANKS, CHANCES)
        graph = reader(path)
    assert type(graph) is nx.DiGraph
    assert list(graph.edges(data="rank")) == [
        ("r", "95", 0),
        ("95", "old elm", 1.5),
        ("95", "it's", 2),
    ]
    assert "sd" not in graph.edges["95", "old elm"]
    assert graph.nodes["r"]["root_probability"] == 0.7


def test_repeats_make_a_multigraph():
    graph = to_networkx(Network([[0, 1], [1, 0]], [(0, 0), 5], [1, 2]))
    assert list(graph.edges(data="time")) == [((0, 0), 5, 1), ((0, 0), 5, 2)]


@pytest.mark.parametrize(("name", "format"), [("t.nwk", "newick"), ("t.nex", "nexus")])
def test_biopython_sees_ranks_as_depths(tmp_path, name, format):
    network = Network([[1, 0], [1, 2], [3, 1]], ["r", "x", "elm", "oak"])
    write_network(network, tmp_path / name, RANKS, CHANCES)
    tree = Phylo.read(tmp_path / name, format)
    assert {tip.name: tree.distance(tip) for tip in tree.get_terminals()} == {"elm": 1.5, "oak": 2}


@pytest.mark.parametrize("name", ["t.nwk", "t.nex"])
def test_underscores_are_quoted_or_they_would_stand_for_spaces(tmp_path, name):
    write_network(
        Network([[0, 1], [0, 2]], ["r", "old_elm", "oak"], directed=True), tmp_path / name
    )
    text = (tmp_path / name).read_text()
    assert "('old_elm',oak)r;" in text
    assert text.count("old_elm") == text.count("'old_elm'")


def test_a_dated_forest_gives_a_tree_for_each_root(tmp_path):
    days = np.array([0, 2, 5, 6, 9]) * 86400.0
    forest = Network(
        [[0, 1], [2, 3]], list("abcde"), days[[1, 3]], True, [0, 2, 4], days, None, "date"
    )
    write_network(forest, tmp_path / "t.nwk")
    assert (tmp_path / "t.nwk").read_text().splitlines()[0] == (
        "(b[&date=1970-01-03]:2.0)a[&date=1970-01-01];"
    )
    assert node_times(graphage.read(tmp_path / "t.nwk", sheet=2)) == {"c": days[2], "d": days[3]}


def test_only_csv_guards_formulas_and_says_so(tmp_path):
    frame = pl.DataFrame({"label": ["=A1", "@x", "+a", "-a", "-5", "a=b"], "rank": [-1] * 6})
    assert "guards 4 cells" in write_table(frame, tmp_path / "t.csv")[0]
    with open(tmp_path / "t.csv") as stream:
        assert [row[0] for row in csv.reader(stream)][1:] == [
            "'=A1",
            "'@x",
            "'+a",
            "'-a",
            "-5",
            "a=b",
        ]
    assert write_table(frame, tmp_path / "t.tsv") == write_table(frame, tmp_path / "t.xlsx") == []
    assert "'" not in (tmp_path / "t.tsv").read_text()
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")


def test_a_sheet_keeps_long_ids_and_early_dates(tmp_path):
    frame = pl.DataFrame({"source": [2**60 + 1], "target": [1], "date": [date(1861, 11, 21)]})
    write_table(frame, tmp_path / "t.xlsx")
    network = graphage.read(tmp_path / "t.xlsx")
    assert pairs(network) == [(str(2**60 + 1), "1")]
    assert network.times[0] == (date(1861, 11, 21) - date(1970, 1, 1)).total_seconds()


@pytest.mark.parametrize(
    ("network", "name", "message"),
    [
        (TREE, "t.doc", "end it in .csv"),
        (TREE, "absent/t.csv", "folder does not exist"),
        (Network([[0, 1], [1, 0]], ["a", "b"]), "t.nwk", "only trees"),
        (Network([[0, 1]], ["a", "\x01"]), "t.gexf", "control character"),
        (Network([[0, 1]], ["7", 7]), "t.graphml", "both spelled '7'"),
        (Network(np.zeros((2**20, 2), int), [0]), "t.xlsx", "A sheet holds 1,048,575 rows"),
    ],
)
def test_what_cannot_be_written_leaves_nothing(tmp_path, network, name, message):
    with pytest.raises(InputError, match=message):
        write_network(network, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_failed_write_keeps_the_old_file_and_a_good_one_its_permissions(saved):
    path = saved("old", "t.csv")
    path.chmod(0o600)

    def write_half():
        with replacing(path) as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])
    write_table(RANKS, path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("unit", ["number", "date", "datetime"])
@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gexf, nx.write_gml])
def test_networkx_can_save_what_it_is_given(tmp_path, write, unit):
    graph = to_networkx(replace(TREE, times=[[0, 0], [0, np.inf], [0, 0]], time_unit=unit))
    write(graph, tmp_path / "graph")
    first = {"number": 0, "date": "1970-01-01", "datetime": "1970-01-01T00:00:00.000000"}[unit]
    assert graph.edges["95", "old elm"] == {"time_low": first}


TRAITS = pl.DataFrame(
    {
        "source": pl.Series(["<farm>", "=lab", None, "=lab"], dtype=pl.Categorical),
        "=tags": [["a"], [], None, ["b", "c"]],
        "stay": [timedelta(days=2)] * 4,
        "latest": [1.0, np.inf, np.nan, -np.inf],
    }
)


@pytest.mark.parametrize("reader", [nx.read_graphml, nx.read_gexf])
def test_graph_files_carry_attributes_and_weights_and_no_infinity(tmp_path, reader):
    path = tmp_path / reader.__name__.replace("_", ".")
    write_network(replace(TREE, node_data=TRAITS, weights=[1, 2, 3]), path, RANKS, CHANCES)
    graph = reader(path)
    assert dict(graph.nodes(data="source")) == dict(zip(TREE.labels, TRAITS["source"], strict=True))
    assert [latest for _, latest in graph.nodes(data="latest")] == [1, None, None, None]
    assert graphage.read(path).weights.tolist() == [1, 2, 3]


def test_no_attribute_breaks_a_tree_or_passes_for_its_dates(tmp_path):
    traits = pl.DataFrame({"age [y], est.": [1, 2, 3, 4], "height": [170, 180, 160, 175]})
    write_network(replace(TREE, node_data=traits), tmp_path / "t.nwk")
    back = graphage.read(tmp_path / "t.nwk")
    assert (pairs(back), back.times) == (pairs(TREE), None)
    assert "r[&age_y_est_=1,height_=170]" in (tmp_path / "t.nwk").read_text()


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_tables_hold_columns_of_any_type(tmp_path, suffix):
    notes = write_table(TRAITS, tmp_path / f"t{suffix}")
    assert len(read_columns(Document(tmp_path / f"t{suffix}", ReadOptions()))) == 4
    assert ("guards 3 cells" in "".join(notes)) == suffix.startswith(".csv")


def test_half_a_character_in_a_label_is_spelled_out(tmp_path):
    write_network(Network([[0, 1]], ["caf\udce9", "tea"]), tmp_path / "t.graphml")
    assert pairs(graphage.read(tmp_path / "t.graphml")) == [(r"caf\udce9", "tea")]


def test_no_output_replaces_an_input(saved, tmp_path):
    text = "source,target\na,b\nb,c\n"
    history = graphage.date(path := saved(text, "in.csv"), method="degree")
    (tmp_path / "link.csv").symlink_to(path)
    with open(page := saved(text, "in.html")) as stream:
        graphage.read(stream)
    for save, name in [(history.write, path), (history.write, "link.csv"), (history.report, page)]:
        with pytest.raises(InputError, match="would replace the input"):
            save(tmp_path / name)
    assert path.read_text() == page.read_text() == text
    for _ in range(2):  # looking at a result does not stop it being written again
        history.write(tmp_path / "out.csv")
        assert graphage.read(tmp_path / "out.csv").n_edges == 2


FULL_DISK = """
import resource, sys, numpy as np, polars as pl, xlsxwriter, xopen
from graphage.io.writers.tables import write_table
frame = pl.DataFrame({"x": np.random.default_rng(0).random(3000)})
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
for suffix in sys.argv[1:]:
    try:
        write_table(frame, "t" + suffix)
    except OSError as error:
        print(error.filename)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_is_an_os_error_that_names_the_file_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-c", FULL_DISK, *TABLE_SUFFIXES]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.stdout.split(), done.stderr) == ([f"t{end}" for end in TABLE_SUFFIXES], "")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_signal_while_a_sheet_is_written_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    counts = []

    def stop(description, share):
        if description == "Writing the sheet" and 0 < share < 1:
            counts.append(len(list(tmp_path.rglob("*"))))
            discard_unfinished()
            counts.append(len(list(tmp_path.rglob("*"))))
            raise KeyboardInterrupt

    with progress.reporting(stop), pytest.raises(KeyboardInterrupt):
        write_table(pl.DataFrame({"x": range(6000)}), tmp_path / "t.xlsx")
    assert counts == [3, 0]


def fossil_tree():
    tree = [("r", "a"), ("r", "b"), ("a", "c"), ("a", "d"), ("b", "e"), ("b", "f"), ("d", "g")]
    ages = {"r": 90, "a": 61, "c": 20, "d": 35, "e": 8, "f": 0, "g": 11}
    return graphage.date(tree, directed=True, node_times=ages, ages=True)


def ages_by_target(history):
    return dict(history.edges.select("target", "time_ago").iter_rows())


@pytest.mark.parametrize("suffix", NETWORK_SUFFIXES)
def test_ages_come_back_as_ages(tmp_path, suffix):
    history = fossil_tree()
    history.write(path := tmp_path / f"ages{suffix}")
    for options in {}, {"ages": True}:
        again = graphage.date(graphage.read(path, **options))
        assert ages_by_target(again) == pytest.approx(ages_by_target(history))


def test_ages_come_back_from_frames_and_graphs():
    history = fossil_tree()
    for data in history.edges, history.to_networkx():
        assert ages_by_target(graphage.date(data)) == pytest.approx(ages_by_target(history))
    again = graphage.date(history.edges[:, :2], directed=True, node_times=history.nodes)
    assert ages_by_target(again) == pytest.approx(ages_by_target(history))


def test_an_age_keeps_its_interval_in_trees(tmp_path):
    history = fossil_tree()
    low, high = history.nodes.filter(node="b").select("time_ago_low", "time_ago_high").row(0)
    history.write(tmp_path / "ages.nwk")
    heights = re.search(r"b\[[^]]*CI=\{(.*?),(.*?)}", (tmp_path / "ages.nwk").read_text())
    assert [float(each) for each in heights.groups()] == pytest.approx([low, high])
    history.write(tmp_path / "ages.auspice.json")
    children = json.loads((tmp_path / "ages.auspice.json").read_text())["tree"]["children"]
    (node,) = (each for each in children if each["name"] == "b")
    assert node["node_attrs"]["num_date"]["confidence"] == pytest.approx([-high, -low])


@pytest.mark.parametrize("suffix", [".nwk", ".auspice.json", ".gexf", ".graphml"])
def test_an_outbreak_reads_back_with_every_case_and_date(read, tmp_path, suffix):
    rows = ["1,,01", "2,,02", "3,2,09", "4,2,11", "5,2,12", "6,,20", "7,6,28", "a b,,25"]
    network = read(
        "case,infector,onset\n" + "\n".join(re.sub(r"(..)$", r"2020-03-\1", row) for row in rows)
    )
    graphage.date(network).write(tmp_path / f"out{suffix}")
    back = graphage.read(tmp_path / f"out{suffix}")
    assert (sorted(pairs(back)), back.directed) == (sorted(pairs(network)), True)
    assert (node_times(back), back.time_unit) == (node_times(network), "date")
    assert graphage.date(back).nodes["time"].count() == 8


@pytest.mark.parametrize("suffix", [".nwk", ".nex", ".auspice.json"])
@pytest.mark.parametrize("times", [[5], None])
def test_a_node_without_edges_is_read_back(tmp_path, suffix, times):
    network = Network([[0, 1]], ["a", "b", "c"], times, directed=True, lengths=[2.0])
    write_network(network, tmp_path / f"t{suffix}")
    back = graphage.read(tmp_path / f"t{suffix}")
    assert (back.labels.tolist(), pairs(back)) == (["a", "b", "c"], pairs(network))


@pytest.mark.parametrize(("name", "format"), [("t.nwk", "newick"), ("t.nex", "nexus")])
def test_a_tree_keeps_text_and_both_kinds_of_weight(tmp_path, name, format):
    traits = pl.DataFrame(
        {"ward": ["St Mary's, 2; (b)", 'x",date=5]', None], "weight": [70, 80, 90]}
    )
    network = Network(
        [[0, 1], [0, 2]], list("rab"), directed=True, node_data=traits, weights=[2, 3]
    )
    assert "In ward" in write_network(network, tmp_path / name)[-1]
    text, back = (tmp_path / name).read_text(), graphage.read(tmp_path / name)
    assert 'ward="St Mary\'s, 2_ _b_"' in text
    assert "b[&weight=3,weight_=90]" in text
    assert (pairs(back), back.times) == (pairs(network), None)
    assert Phylo.read(tmp_path / name, format).count_terminals() == 2


@pytest.mark.parametrize("date", [7, "2020-01-01"])
def test_nodes_dates_at_odds_with_the_edges_are_set_aside(date):
    graph = nx.Graph([("a", "b", {"time": 5})])
    graph.nodes["a"]["date"] = date
    network = graphage.read(graph)
    assert (network.node_times, network.times.tolist()) == (None, [5])
    assert "dates were not used" in network.notes[0]


@pytest.mark.parametrize("name", ["t.nwk", "t.nex", "t.auspice.json"])
def test_lone_introductions_are_read_back_here_and_by_others(tmp_path, name):
    (tmp_path / "cases.csv").write_text(
        "case,infector,onset\nAl,imported,2021-03-05\nBo,,2021-03-01\nCy,Bo,2021-03-07\n"
        "Di,imported,\nEd,,2021-03-02\nFlo,Ed,2021-03-09\n"
    )
    cases = graphage.read(tmp_path / "cases.csv")
    notes = write_network(cases, tmp_path / name)
    back = graphage.read(tmp_path / name)
    assert (pairs(back), roots(back)) == (pairs(cases), roots(cases))
    assert node_times(back) == node_times(cases)
    if name.endswith("json"):
        *_, dated, undated = json.loads((tmp_path / name).read_text())["tree"]
        assert (dated["name"], dated["node_attrs"]["time"]["value"]) == ("Al", "2021-03-05")
        assert undated == {"name": "Di", "node_attrs": {"hidden": "timetree"}}
        assert "'Di'" in notes[0]
    else:
        trees = Phylo.parse(tmp_path / name, "nexus" if name == "t.nex" else "newick")
        tips = [(tip.name, tree.distance(tip)) for tree in trees for tip in tree.get_terminals()]
        assert tips == [("Cy", 6), ("Flo", 7), ("Al", 0), ("Di", 0)]


@pytest.mark.parametrize(
    ("tree", "n_edges"), [("c", 2), ("(c)", 2), ("(c:1)", 3), ("(c)d", 3), ("(c:0)[&date=1]", 3)]
)
def test_only_bare_brackets_about_a_lone_node_are_no_edge(tmp_path, tree, n_edges):
    (tmp_path / "t.nwk").write_text(f"(a,b);\n{tree};")
    assert graphage.read(tmp_path / "t.nwk").n_edges == n_edges
