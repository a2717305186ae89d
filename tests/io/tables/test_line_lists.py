"""Line lists as outbreak teams keep them."""

import pandas as pd
import pytest
from labelled import node_times, pairs, roots, said

import graphage
from graphage.io.convert import as_network

HEAD = "case,infector,onset\np1,,1\np2,p1,5\np3,p1,6\n"
FIRST = [("p1", "p2"), ("p1", "p3")]
BOTH = ["p2;p3", "p2 or p3", "p2, p3", "p2/p3", "p2? | p3?", "['p2', 'p3']"]


@pytest.mark.parametrize(
    "rows",
    [f'p4,"{cell}",9\n' for cell in BOTH] + ["p4,p2,9\np4,p3,9\n", "p4,p2,9\np4,p3,\np4,p2,9\n"],
)
def test_several_possible_infectors(read, rows):
    network = read(HEAD + rows)
    assert pairs(network) == [*FIRST, ("p2", "p4"), ("p3", "p4")]
    assert network.alternatives.tolist() == [False, False, True, True]
    assert (network.n_nodes, roots(network), network.times.tolist()) == (4, ["p1"], [5, 6, 9, 9])
    assert "several possible infectors: 'p4'" in said(network)


def test_a_possible_infector_may_have_no_row(read):
    assert pairs(read(HEAD + "p4,p2;p77,9\n"))[2:] == [("p2", "p4"), ("p77", "p4")]


def test_cases_that_name_each_other_are_named(tmp_path):
    (tmp_path / "cases.csv").write_text("case,infector\nA,B\nB,A\nC,A\nD,\nE,D\n")
    (note,) = (note for note in graphage.read(tmp_path / "cases.csv").notes if "circle" in note)
    assert {name for name in "ABCDE" if f"'{name}'" in note} == {"A", "B"}


def test_a_name_with_a_comma_is_one_person(read):
    network = read('case,infector\n"Lee, A",\n"Kim, B","Lee, A"\nRao,"Lee, A; Kim, B"\n')
    assert pairs(network) == [("Lee, A", "Kim, B"), ("Lee, A", "Rao"), ("Kim, B", "Rao")]


@pytest.mark.parametrize(
    "source", ["imported", "Community", "wedding", "Ward 5", "under investigation"]
)
def test_a_source_that_is_no_case_is_an_introduction(read, source):
    network = read(f"{HEAD}p4,{source},8\np5,{source},9\n")
    assert (pairs(network), roots(network)) == (FIRST, ["p1", "p4", "p5"])
    assert node_times(network)["p5"] == 9
    assert repr(source) in said(network)


def test_first_cases_need_no_row_in_a_table_of_pairs(read):
    assert roots(read("infector,infectee\nAnn,Bob\nAnn,Cyd\ntravel,Dee\n")) == ["Ann", "Dee"]
    assert roots(read("parent,child\nlife,1\nlife,2\n")) == ["life"]
    assert roots(read("case,infector\nAnn,\nBob,Ann\nCyd,choir\n")) == ["Ann", "Cyd"]


def test_a_case_listed_twice_is_one_case_and_is_named(read):
    network = read(HEAD + "p3,p1,8\n")
    assert (pairs(network), network.alternatives) == (FIRST, None)
    assert network.node_time_ranges[2].tolist() == [6, 8]
    assert "more than once: 'p3'" in said(network)


def test_two_parents_are_both_real(read):
    assert read("parent,child\na,c\nb,c\n").alternatives is None


def test_the_cases_are_in_the_column_that_holds_the_infectors_names(read):
    network = read("ref,case,infector\nk1,probable,\nk2,confirmed,k1\nk3,confirmed,k2\n")
    assert pairs(network) == [("k1", "k2"), ("k2", "k3")]


@pytest.mark.parametrize("mark", ["NA", "", "unknown"])
def test_an_edge_list_with_unknown_sources_is_a_line_list(read, mark):
    network = read(f"from,to\n{mark},a\na,b\n{mark},c\nc,d\n")
    assert (pairs(network), roots(network)) == ([("a", "b"), ("c", "d")], ["a", "c"])


def test_a_frame_keeps_its_numbers():
    network = as_network(pd.DataFrame({"case": [1, 2, 3, 3], "infector": [-1, 1, 1, 2]}))
    assert (pairs(network), roots(network)) == ([(1, 2), (1, 3), (2, 3)], [1])


def test_onsets_come_before_a_line_list_s_other_dates(read):
    network = read("case,infector,date_report,date_onset\np1,,4,1\np2,p1,9,5\n")
    assert node_times(network) == {"p1": 1, "p2": 5}
    assert "Not used: column 'date_report'" in said(network)


def test_a_table_of_pairs_dates_its_infectors_too(read):
    text = "infector,infectee,infector_onset,infectee_onset,day_seen\n"
    text += "p1,p2,1,5,6\np1,p3,,7,9\np3,p4,8,12,13\np4,p5,12,,20\np5,p6,17,21,25\n"
    assert node_times(read(text)) == {"p1": 1, "p2": 5, "p3": 7, "p4": 12, "p5": 17, "p6": 21}
    assert 1 not in node_times(read(text, time="day_seen")).values()


def test_a_source_of_0_is_no_case_where_first_cases_have_rows(read):
    assert roots(read("id,infected_by\n1,\n2,1\n3,0\n4,0\n5,3\n")) == ["1", "3", "4"]
    network = read("infector,infectee\n0,1\n0,2\n")
    assert (roots(network), "source 0 is read as a case" in said(network)) == (["0"], True)
