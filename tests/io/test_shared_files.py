"""Real files, as their authors published them."""

import json

import numpy as np
import pytest
from labelled import listed

import graphage
from graphage.io.node_times import read_node_times
from graphage.io.values import read_values


def test_awkward_inputs(shared):
    for name, expected in json.loads((shared / "inputs/expected.json").read_text()).items():
        path = shared / "inputs" / name
        if name.startswith("tail_"):
            assert read_values(path).tolist() == list(map(float, path.read_text().split()))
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
