import re

import grown
import numpy as np

import graphage
from graphage.structure.ranks import correlation

NAN = np.nan
PAPERS = grown.coauthors(100, np.random.default_rng(0))
LOOP = [("a", "b"), ("b", "c"), ("c", "a"), ("c", "d"), ("d", "e"), ("e", "f")]


def test_a_promise_from_few_dates_comes_with_a_range_that_holds_the_score():
    rng, held = np.random.default_rng(0), []
    for _ in range(6):
        times = grown.keep(PAPERS.times, 40 / PAPERS.n_edges, rng)
        history, undated = graphage.date(PAPERS.edges, times=times), np.isnan(times)
        low, high = map(float, re.search(r"from (\S+) to (\d\.\d\d)\.", history.summary()).groups())
        assert history.correlation_range is None
        assert low <= round(history.expected_correlation, 2) <= high
        held.append(low <= correlation(history.rank[undated], PAPERS.times[undated]) <= high)
    assert sum(held) >= 5


def test_a_root_that_the_dates_contradict_is_named():
    times = [2001, NAN, 2005, NAN, 2010, NAN]
    assert "contradict the root, 'f'" in graphage.date(LOOP, times=times, root="f").summary()
    assert "contradict" not in graphage.date(LOOP, times=times, root="a").summary()
    by_nodes = graphage.date(LOOP, node_times={"a": 1, "c": 5}, root="c")
    assert "contradict the root, 'c'" in by_nodes.summary()


def test_what_had_no_effect_is_not_said_to_have_had_any():
    tiny = graphage.Network(np.array([(0, 1), (1, 2), (2, 3)]), np.arange(4), np.arange(3.0))
    summary = graphage.date(PAPERS.edges, like=tiny, dated_part="first").summary()
    assert "(like) changed nothing" in summary
    assert "(--dated-part) had no effect" in summary


def test_attributes_are_mentioned_once_there_are_dates_to_weigh_them_by():
    cohort = {node: {"cohort": node // 50} for node in range(PAPERS.n_nodes)}
    for count in 2, 20, 60:
        times = grown.keep(PAPERS.times, count / PAPERS.n_edges, np.random.default_rng(count))
        plain, told = (
            graphage.date(PAPERS.edges, times=times, node_data=d) for d in (None, cohort)
        )
        assert ("attributes were" in told.summary()) == (count > 2)
        assert np.allclose(plain.rank, told.rank) == (count == 2)


def test_an_outbreak_with_an_undated_index_case_is_not_called_fully_dated():
    links, onsets = [(0, 1), (0, 2), (1, 3), (1, 4)], {1: 5, 2: 6, 3: 10, 4: 12}
    summary = graphage.date(links, root=0, node_times=onsets, serial_interval=(5, 2)).summary()
    assert "4 nodes, from 5 to 12" in summary
    assert "Every edge" not in summary
