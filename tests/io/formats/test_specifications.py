"""What each format's specification says that a file means, beyond its plainest form."""

import json
from collections import Counter
from datetime import UTC, datetime
from math import inf

import igraph
import networkx as nx
import numpy as np
import pytest
import scipy.io
from labelled import listed, node_times, pairs
from scipy import sparse

import graphage
from graphage import InputError
from graphage.io.convert import as_network


def gexf(edges, graph="", nodes="", attributes=""):
    return (
        f'<gexf><graph defaultedgetype="directed" {graph}>{attributes}<nodes>{nodes}</nodes>'
        f"<edges>{edges}</edges></graph></gexf>"
    )


@pytest.mark.parametrize(
    ("timing", "bounds"),
    [
        ('><spells><spell start="30" end="31"/><spell start="4"/></spells>', [4, 4]),
        ('><spells><spell start="8"/><spell endopen="6"/></spells>', [-inf, 6]),
        ('><slices><slice start="8"/></slices>', [8, 8]),
        ('end="3">', [-inf, 3]),
        ('start="-Infinity" end="3">', [-inf, 3]),
        ('timestamps="&lt;[12.5, -2.0]&gt;">', [-2, -2]),
        ('intervals="&lt;[10.0, Infinity]; (3, 4]&gt;">', [3, 3]),
        ('intervals="&lt;[-Infinity, 4]&gt;">', [-inf, 4]),
    ],
)
def test_the_earliest_spell_dates_an_edge_or_a_node(read, timing, bounds):
    others = '<edge source="p" target="r" start="20"/><edge source="q" target="r"/>'
    network = read(gexf(f'<edge source="p" target="q" {timing}</edge>{others}'))
    np.testing.assert_equal(network.edge_bounds(), [bounds, [20, 20], [np.nan] * 2])
    network = read(gexf('<edge source="p" target="q"/>', nodes=f'<node id="p" {timing}</node>'))
    np.testing.assert_equal(network.node_bounds(), [bounds, [np.nan] * 2])


@pytest.mark.parametrize(
    ("zone", "winter", "summer"), [("Europe/Paris", 11, 10), ("UTC-03:00", 15, 15), ("UTC", 12, 12)]
)
def test_a_graphs_time_zone_applies_to_times_without_their_own(read, zone, winter, summer):
    stamps = ["2020-01-05T12:00:00", "2020-07-05T12:00:00", "2020-07-05T12:00:00+05:00"]
    edges = "".join(f'<edge source="p" target="q" timestamp="{stamp}"/>' for stamp in stamps)
    network = read(gexf(edges, f'timezone="{zone}"'))
    assert [datetime.fromtimestamp(time, UTC).hour for time in network.times] == [winter, summer, 7]
    with pytest.raises(InputError, match="time zone 'Mars/Olympus' is unknown"):
        read(gexf(edges, 'timezone="Mars/Olympus"'))


def test_a_month_is_a_range_wherever_it_is_written(read):
    edge = {"source": "p", "target": "q", "date": "1970-02"}
    texts = [
        gexf('<edge source="p" target="q" start="1970-02"/>'),
        json.dumps({"nodes": ["p", "q"], "links": [edge]}),
        json.dumps({"id": "p", "children": [{"id": "q", "date": "1970-02"}]}),
        "(q[&date=1970-02])p;",
    ]
    for text in texts:
        assert (read(text).time_ranges // 86400).tolist() == [[31, 58]]


def test_two_attributes_can_be_the_ends_of_a_range(read):
    text = "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 after 3 before 8 ] ]"
    assert read(text, time=("after", "before")).time_ranges.tolist() == [[3, 8]]


def test_a_mutual_edge_runs_both_ways_with_all_that_it_carries(read):
    text = gexf(
        '<edge source="p" target="q" start="1"/>'
        '<edge source="q" target="r" type="mutual" start="2" weight="3.0"/>'
    )
    network = read(text)
    assert pairs(network) == [("p", "q"), ("q", "r"), ("r", "q")]
    assert (listed(network.times), listed(network.weights)) == ([1, 2, 2], [1, 3, 3])
    assert read(text, directed=False).n_edges == 2


@pytest.mark.parametrize(
    ("domain", "on_edges", "on_nodes"),
    [("edge", [7], None), ("all", [7], [7, 7]), ("node", None, [7, 7]), ("graph", None, None)],
)
def test_a_default_belongs_to_its_own_kind_of_element(read, domain, on_edges, on_nodes):
    graphml = (
        f'<graphml><key id="k" for="{domain}" attr.name="time"><default>7</default></key>'
        '<graph><node id="p"/><node id="q"/><edge source="p" target="q"/></graph></graphml>'
    )
    declared = (
        f'<attributes class="{domain}"><attribute id="0" title="time"><default>7</default>'
        "</attribute></attributes>"
    )
    texts = [graphml, gexf('<edge source="p" target="q"/>', attributes=declared)]
    for network in map(read, texts[:1] if domain == "all" else texts):
        assert (listed(network.times), listed(network.node_times)) == (on_edges, on_nodes)


@pytest.mark.parametrize(("encoding", "name"), [("EUC-KR", "서울"), ("KOI8-R", "Омск")])
def test_xml_is_decoded_as_it_declares(read, encoding, name):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + gexf(
        f'<edge source="{name}" target="q"/>'
    )
    assert pairs(read(text.encode(encoding))) == [(name, "q")]


def test_pajek_spells_titles_and_relations(read):
    network = read(
        'Two lines\nof title\n*Vertices 3\n*Arcs:1 "likes"\n1 2 4 [9-12,3] c Red\n'
        '2: 2 3 1 l "x [1]" [*-5]\n3 1 l "[2]"\n'
    )
    np.testing.assert_equal(network.edge_bounds(), [[3, 3], [-inf, 5], [np.nan] * 2])
    assert (listed(network.weights), network.directed) == ([4, 1, 1], True)
    network = read('*Vertices 3\n1 "a [1]" 0.1 0.2 [7-*]\n2 [4]\n3 c\n*Edgeslist\n1 2 -3\n')
    assert (node_times(network), network.n_edges) == ({"a [1]": 7, "2": 4}, 2)


def test_pajek_matrices(read):
    two_modes = read("*Vertices 5 3\n*Matrix\n1 0\n1 1\n0 2\n")
    assert pairs(two_modes) == [("1", "4"), ("2", "4"), ("2", "5"), ("3", "5")]
    assert (listed(two_modes.weights), two_modes.directed) == ([1, 1, 1, 2], False)
    symmetric = "*Vertices 3\n*Matrix\n0 1 1\n1 0 0 1\n0 0\n"
    assert (pairs(read(symmetric)), read(symmetric).directed) == ([("1", "2"), ("1", "3")], False)
    assert read(symmetric, directed=True).n_edges == 4


@pytest.mark.parametrize("layout", [np.array, sparse.coo_array])
@pytest.mark.parametrize(
    "kind", ["general", "mirrored", "symmetric", "skew-symmetric", "triangular", "oblong"]
)
def test_matrix_market_as_scipy_writes_it(tmp_path, layout, kind):
    drawn = np.random.default_rng(0).integers(0, 3, (6, 6))
    lower = np.tril(drawn, -1)
    matrix, stored = {
        "general": (drawn, drawn),
        "mirrored": (lower + lower.T, lower.T),
        "symmetric": (np.tril(drawn) + lower.T, np.tril(drawn)),
        "skew-symmetric": (lower - lower.T, lower),
        "triangular": (lower, lower),
        "oblong": (drawn[:2], np.pad(drawn[:2], [(0, 6), (2, 0)])),
    }[kind]
    path = tmp_path / "m.mtx"
    scipy.io.mmwrite(path, layout(matrix), symmetry=kind if "symmetric" in kind else "general")
    network = graphage.read(path)
    found = np.zeros((network.n_nodes,) * 2)
    np.add.at(found, tuple(network.edges.T), network.weights)
    assert (found.tolist(), network.directed) == (stored.tolist(), kind == "general")
    assert graphage.read(path, directed=True).n_edges == np.count_nonzero(matrix)


def test_a_stored_zero_is_no_edge(read):
    network = read("%%MatrixMarket matrix coordinate complex hermitian\n3 3 2\n2 1 0 1\n3 1 0 0\n")
    assert pairs(network) == [("2", "1")]


def test_a_triangular_matrix_has_no_direction_until_it_is_given_one():
    half = sparse.triu(nx.to_scipy_sparse_array(nx.path_graph(4)))
    assert not as_network(half).directed
    assert "directed=True" in as_network(half).notes[0]
    assert (as_network(half, directed=True).directed, as_network(half).n_edges) == (True, 3)


@pytest.mark.parametrize(
    ("values", "weights"),
    [([2, 1.0], [2, 1]), ([5, None], [5, 1]), ([1, 1], None), ([2, 0.5], None), ([2, -1], None)],
)
def test_only_whole_positive_weights_count_meetings(tmp_path, values, weights):
    graph = nx.path_graph(3)
    for edge, value in zip(graph.edges, values, strict=True):
        graph.edges[edge].update({} if value is None else {"weight": value})
    sources = [graph, igraph.Graph([(0, 1), (1, 2)], edge_attrs={"weight": values})]
    for write in (nx.write_graphml, nx.write_gexf, nx.write_gml, nx.write_pajek):
        sources.append(tmp_path / write.__name__)
        write(graph, sources[-1])
    assert [listed(as_network(source).weights) for source in sources] == [weights] * 6


def test_each_nexus_block_has_its_own_names(read):
    blocks = [("p, 2 q, 3 r", "one"), ("r, 2 q, 3 p", "two")]
    text = "#NEXUS\n" + "".join(
        f"begin trees; translate 1 {table}; tree {name} = (1,(2,3)); end;\n"
        for table, name in blocks
    )
    text += "begin taxa; taxlabels x y z; end; begin trees; utree three = (1,(2,3)); end;"
    assert [read(text, sheet=number).labels[1] for number in (1, 2, 3)] == ["p", "r", "x"]
    assert [read(text, sheet=number).directed for number in (1, 2, 3)] == [True, True, False]


@pytest.mark.parametrize(("inner", "name"), [("4", "s"), ("2", "node_1"), ("95", "node_1")])
def test_an_inner_number_is_a_taxon_if_no_tip_has_it(read, inner, name):
    text = f"#NEXUS\nbegin trees; translate 1 p, 2 q, 3 r, 4 s; tree t = ((1,2){inner},3); end;"
    assert read(text).labels[1] == name


@pytest.mark.parametrize(
    ("text", "hybrid"),
    [
        ("((x#LGT2:4,a)p,((b)x#LGT2:3,c)q)r;", "x"),
        ("((#H7:4::0.2,a)p,((b)#H7:3:90:0.8,c)q)r;", "#H7"),
        ("((h#1:4,a)p,((b)h#1:3,c)q)r;", "h"),
    ],
)
def test_extended_newick_has_one_node_for_a_hybrid(read, text, hybrid):
    network = read(text)
    lengths = dict(zip(pairs(network), listed(network.lengths), strict=True))
    assert (network.n_nodes, network.n_edges) == (7, 7)
    assert (lengths["p", hybrid], lengths["q", hybrid], lengths[hybrid, "b"]) == (4, 3, None)


@pytest.mark.parametrize("text", ["((51_1#3,51_2#3),(a,b));", "((a,b)#1,(c,d)#1);"])
def test_other_names_with_a_hash_stay_apart(read, text):
    assert (read(text).n_nodes, read(text).n_edges) == (7, 6)


TREE = nx.DiGraph([("p", "q"), ("p", "r"), ("r", "s")])
ELEMENTS = [{"data": {"id": node}} for node in TREE]
ELEMENTS += [{"data": {"source": source, "target": target}} for source, target in TREE.edges]
BY_PLACE = [{"source": 0, "target": 1}, {"source": 0, "target": 2}, {"source": 2, "target": 3}]
BY_NAME = [{"source": source, "target": target} for source, target in TREE.edges]


@pytest.mark.parametrize(
    ("content", "directed"),
    [
        (nx.tree_data(TREE, "p"), True),
        (nx.adjacency_data(TREE), True),
        (nx.adjacency_data(TREE.to_undirected()), False),
        (nx.cytoscape_data(TREE), True),
        (ELEMENTS, False),
        ({"elements": ELEMENTS[::-1]}, False),
        ({"elements": {"edges": ELEMENTS[4:]}}, False),
        ({"nodes": [{"id": node} for node in TREE], "links": BY_PLACE}, False),
        ({"nodes": [{"name": node} for node in TREE], "links": BY_NAME}, False),
        ({"nodes": list(TREE), "edges": [{"from": a, "to": b} for a, b in TREE.edges]}, False),
        ({"graph": {"nodes": {node: {} for node in TREE}, "edges": BY_NAME}}, True),
        ({"options": {"type": "directed"}, "nodes": [{"key": n} for n in TREE], "edges": BY_NAME},
         True),
        ("\n".join(map(json.dumps, BY_NAME)), False),
    ],
    ids=range(13),
)  # fmt: skip
def test_layouts_of_json(read, content, directed):
    network = read(content if isinstance(content, str) else json.dumps(content))
    assert (Counter(pairs(network)), network.directed) == (Counter(list(TREE.edges)), directed)


def test_numbered_ids_are_not_taken_for_positions(read):
    content = {"nodes": [{"id": number} for number in range(1, 5)], "links": BY_PLACE}
    with pytest.raises(InputError, match="link 0 lacks a source"):
        read(json.dumps(content))
