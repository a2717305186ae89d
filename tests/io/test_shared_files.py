"""Real files, as their authors published them."""

import json

import numpy as np
import pytest
from labelled import days, listed, pairs, roots, said

import graphage
from graphage.io.node_times import read_node_times
from graphage.io.values import read_values_or_network


def test_awkward_inputs(shared):
    for name, expected in json.loads((shared / "inputs/expected.json").read_text()).items():
        path = shared / "inputs" / name
        if name.startswith("tail_"):
            values = read_values_or_network(path).values
            assert values.tolist() == list(map(float, path.read_text().split()))
            continue
        network = graphage.read(path)
        found = {
            "nodes": network.n_nodes,
            "edges": network.n_edges,
            "loops": np.equal(*network.edges.T).sum(),
            "labels": sorted(network.labels),
            "times": listed(network.times),
        }
        assert found | expected == expected | found, name


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "directed", "distinct_times"),
    [
        ("ebola_tree_0527.json.gz", 2228, 2227, True, 1209),
        ("zika.json", 60, 59, True, 54),
        ("timetree.nexus", 465, 464, True, 210),
        ("ebola.nwk", 721, 720, False, 0),
        ("measles_hagelloch_linelist.csv", 188, 184, True, 32),
        ("CollegeMsg.txt.gz", 1899, 59835, False, 58911),
        ("soc-sign-bitcoinotc.csv.gz", 5881, 35592, False, 35592),
        ("out.wiki_talk_ht", 536, 1530, True, 1150),
        ("Wiki-Vote.txt.gz", 7115, 103689, True, 0),
        ("polblogs.gml", 1490, 19089, True, 0),
        ("airlines.graphml", 235, 2101, False, 0),
        ("celegans.gexf", 306, 2345, False, 0),
        ("USAir97.net", 332, 2126, False, 0),
        ("soc-dolphins.mtx", 62, 159, False, 0),
    ],
)
def test_published_networks(shared, name, nodes, edges, directed, distinct_times):
    network = graphage.read(shared / "data/originals" / name)
    assert (network.n_nodes, network.n_edges, network.directed) == (nodes, edges, directed)
    assert len(set(listed(network.times) or [])) == distinct_times


def test_every_ebola_tip_is_dated(shared):
    folder = shared / "data/originals"
    network = read_node_times(folder / "ebola.metadata.csv", graphage.read(folder / "ebola.nwk"))
    is_tip = np.bincount(network.edges.ravel()) == 1
    assert is_tip.sum() == 362
    assert (np.isfinite(network.node_times) == is_tip).all()
    assert len(np.unique(network.node_times[is_tip])) == 133


def test_tables_mean_what_their_authors_meant(shared):
    folder = shared / "cases/meaning"
    cases = json.loads((folder / "expected.json").read_text())
    for name, case in cases.items():
        if name == "_about" or " tail " in case["command"]:
            continue
        network = graphage.read(folder / case["command"].split()[2])
        if f"--node-times {name}" in case["command"]:
            network = read_node_times(folder / name, network)
            assert np.isfinite(network.node_times).sum() == 60, name
        bounds = network.node_bounds()
        dated = {} if bounds is None else dict(zip(network.labels, days(bounds), strict=True))
        found = {
            "nodes": network.n_nodes,
            "true_nodes": network.n_nodes,
            "edges": network.n_edges,
            "true_edges": network.n_edges,
            "loops": np.equal(*network.edges.T).sum(),
            "roots": roots(network),
            "components": len(roots(network) or []),
            "node_dates": {label: first for label, (first, _) in dated.items()},
            "times_between": {tip: list(dated[tip]) for tip in case.get("times_between", [])},
            "edges_kept": "edges_kept" in case and network.period("2023-11-16").n_edges,
        }
        assert found | case == case | found, name
        assert set(case.get("absent_labels", [])).isdisjoint(network.labels), name
        assert all(word in said(network) for word in case.get("notes_contain", [])), name


def test_line_lists_and_binary_tables(shared):
    def read(name):
        return graphage.read(shared / "cases" / name)

    assert days(read("outbreaks/month.csv").time_ranges)[4] == ("2014-08-01", "2014-08-31")
    assert days(read("outbreaks/range.csv").time_ranges)[4] == ("2014-09-01", "2014-09-08")
    assert read("outbreaks/two.csv").alternatives.sum() == 6
    assert read("outbreaks/tworows.csv").alternatives.sum() == 2
    assert roots(read("outbreaks/imported.csv")) == list("AFGHIJ")
    for name, n_edges in [("out.dynamic", 2), ("comment.adjlist", 3), ("multiline.adjlist", 2)]:
        assert read(f"formats/{name}").n_edges == n_edges
    assert pairs(read("formats/binary.parquet"))[0] == ("a", "b")
    for name in ("period.parquet", "tzoff2.parquet", "d1904_general.xlsx"):
        assert days(read(f"formats/{name}").edge_bounds())[0][0] == "2020-01-01"
    sheet, text = (read(f"formats/date_and_clock.{suffix}") for suffix in ("xlsx", "csv"))
    assert sheet.times.tolist() == text.times.tolist()
