from collections import Counter
from math import inf

import numpy as np
import pytest
from labelled import days, pairs, said

from graphage import InputError, Network, from_snapshots
from graphage.cli import main
from graphage.cli.options import Input


def test_each_edge_lies_between_the_snapshots_around_its_true_time():
    rng = np.random.default_rng(0)
    edges = rng.integers(0, 12, (90, 2))
    shuffled = {n: rng.permuted(rng.permutation(edges[:n]), axis=1) for n in (90, 20, 50)}
    network = from_snapshots(shuffled)
    periods = [(-inf, 20)] * 20 + [(20, 50)] * 30 + [(50, 90)] * 40
    found = zip(map(frozenset, pairs(network)), map(tuple, network.time_ranges), strict=True)
    assert Counter(found) == Counter(zip(map(frozenset, edges.tolist()), periods, strict=True))
    assert "vanished" not in said(network)


def test_edges_that_vanish_are_kept_and_counted(saved):
    network = from_snapshots({"2020-03": [(1, 2), (2, 3)], "2021-01-05": saved("2 1\n3 4\n")})
    assert pairs(network) == [("1", "2"), ("2", "3"), ("3", "4")]
    assert days(network.time_ranges)[1:] == [("-inf", "2020-03-31"), ("2020-03-01", "2021-01-05")]
    assert "1 edge of 3 vanished" in said(network)


@pytest.mark.parametrize(
    ("snapshots", "message"),
    [
        ({1: [(1, 2)]}, "two or more"),
        ({"2020-03": [(1, 2)], "2020-03-05": [(1, 2)]}, "do not put them in order"),
        ({1: [(1, 2)], "later": [(1, 2)]}, "'later' is not a time"),
        ({1: [(1, 2)], 2: Network([[0, 1]], [1, 2], directed=True)}, "--directed"),
        ({1: [("ann", "bob")], 2: [("ANN", "BOB")]}, "no node in common"),
    ],
)
def test_bad_snapshots(snapshots, message):
    with pytest.raises(InputError, match=message):
        from_snapshots(snapshots)


def test_the_command_line_takes_snapshots(saved, capsys):
    old, new = saved("a b\n", "old.txt"), saved("a b\nb c\n", "new.txt")
    assert Input(new, snapshot=[("5", old)]).load().time_ranges.tolist() == [[-inf, 5], [5, inf]]
    flags = ["--snapshot", "5", str(old), "--snapshot", "9", str(new)]
    assert main(["date", *flags, "--method", "degree", "--ignore-times"]) == 0
    assert "Joined 2 snapshots" in capsys.readouterr().err
    assert main(["fit", *flags, "--no-check"]) == 0
    assert main(["date"]) == main(["tail"]) == 2


@pytest.fixture(params=["library", "command line"])
def join(request, saved):
    def join(*texts):
        files = {str(at): saved(text, f"{at}.csv") for at, text in enumerate(texts)}
        if request.param == "library":
            return from_snapshots(files)
        return Input(snapshot=list(files.items())).load()

    return join


def test_pairs_listed_both_ways_in_one_snapshot_are_one_edge_in_all(join):
    old = "from,to\na,b\nb,a\nb,c\nc,b\n"
    assert pairs(join(old, old + "d,c\n")) == [("a", "b"), ("b", "c"), ("d", "c")]
    assert join(old + "d,c\n", old + "d,c\nc,d\n").n_edges == 3


def test_ids_that_overlap_in_one_snapshot_are_two_kinds_in_all(join):
    network = join("item,user\n7,1\n", "user,item\n1,7\n7,1\n")
    assert pairs(network) == [("item 7", "user 1"), ("user 7", "item 1")]


def test_ids_that_overlap_only_across_snapshots_are_two_kinds_too(join):
    assert join("user,item\n1,3\n2,4\n", "user,item\n2,4\n3,5\n").n_nodes == 6
    assert join("from,to\n1,3\n2,4\n", "from,to\n2,4\n3,5\n").n_nodes == 5


def test_an_edge_has_the_last_weight_that_a_snapshot_gives(join):
    network = join("from,to,count\na,b,2\nb,c,3\n", "from,to,count\na,b,5\n", "from,to\na,b\nc,d\n")
    assert network.weights.tolist() == [5, 3, 1]
    assert "Only some have weights" in said(network)
