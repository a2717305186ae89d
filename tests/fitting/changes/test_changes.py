import json
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from directed_reference import P0

import graphage
from graphage import InputError, Network, Piecewise
from graphage.fitting.changes.directed import DirectedRegimes
from graphage.fitting.changes.scan import scan, tail_probability
from graphage.fitting.replay import Replay

FLATTER = replace(P0, delta_in=3)
DENSER = replace(FLATTER, alpha=0.15, beta=0.7, gamma=0.15)


@pytest.fixture(scope="module")
def twice_changed():
    return graphage.simulate(Piecewise([P0, FLATTER, DENSER], [10_000, 20_000]), edges=30_000)


def test_critical_values():
    for freedom, critical in enumerate([9.85, 13.01, 15.56, 17.83, 19.93, 21.92], start=1):
        assert tail_probability(critical, freedom, 0.05) == pytest.approx(0.05, abs=2e-4)


def test_the_published_example_has_no_change(shared):
    network = graphage.read(shared / "data/directed/netest_example.csv.gz")
    assert scan(DirectedRegimes(Replay(network)), 1, 50_000, 500).p_value == pytest.approx(
        0.449, abs=0.001
    )


def test_two_changes_are_found_and_described(twice_changed):
    found = graphage.change_points(twice_changed)
    assert found.positions == pytest.approx([10_000, 20_000], abs=300)
    assert found.times.tolist() == found.positions.tolist()
    assert found.changes[0].changed[0] == "delta_in"
    assert set(found.changes[1].changed) == {"alpha", "beta", "gamma"}
    assert found.table["delta_in_after"].to_list() == pytest.approx([3, 3], rel=0.15)
    summary = found.summary()
    assert summary.index(f"{found.positions[1]:,}") < summary.index(f"{found.positions[0]:,}")
    assert found.model_fits
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["positions"] == [
        *found.positions
    ]


def test_a_regime_is_fitted_given_its_past(twice_changed):
    found = graphage.change_points(twice_changed)
    last = found.segments[-1]
    alone = graphage.fit(twice_changed, start=twice_changed.edges[: found.positions[-1]])
    assert last.parameters == alone.parameters
    assert last.log_likelihood == alone.log_likelihood
    assert last.local(30_000)["beta"][0] == alone.parameters["beta"]
    assert last.model_fits
    assert sum(segment.network.n_edges for segment in found.segments) == 30_000


def test_max_changes_keeps_the_strongest(twice_changed):
    found = graphage.change_points(twice_changed, max_changes=1)
    assert found.positions == pytest.approx([20_000], abs=300)


def test_false_alarms_are_rare():
    results = [
        graphage.change_points(graphage.simulate(P0, edges=3000, seed=s)) for s in range(200)
    ]
    assert 2 <= sum(len(result.positions) > 0 for result in results) <= 18
    quiet = next(result for result in results if not result.changes)
    assert (quiet.table.height, len(quiet.segments)) == (0, 1)
    assert quiet.summary(check=False).startswith("No change")


def test_a_bot_is_named_with_its_dates():
    edges = graphage.simulate(P0, edges=9000).edges
    bot = edges.max() + 1
    spam = np.column_stack([np.full(1000, bot), np.random.default_rng(0).integers(0, 3000, 1000)])
    labels = [*map(str, range(bot)), "[bot]"]
    times = 1.6e9 + 60 * np.arange(10_000)
    network = Network(np.insert(edges, 6000, spam, axis=0), labels, times, True, time_unit="unix")
    found = graphage.change_points(network, level=0.001)
    assert found.positions == pytest.approx([6000, 7000], abs=10)
    assert found.changes[0].senders[0] == pytest.approx(("[bot]", 0, 1), abs=0.02)
    assert found.table["time"][0].date() == datetime(2020, 9, 17).date()
    assert "2020-09-17" in found.summary(check=False)


def test_edges_with_one_time_are_never_parted(twice_changed):
    found = graphage.change_points(twice_changed, times=twice_changed.times // 250)
    assert found.times.tolist() == [40, 80]
    assert found.positions.tolist() == [10_000, 20_000]


def test_large_opening_ties_raise_no_alarm():
    network = graphage.simulate(P0, edges=20_000)
    found = graphage.change_points(network, times=network.times // 2000, level=0.01)
    assert not found.changes
    assert "No change was sought in the first 10,000 edges" in found.summary(check=False)


def test_drifting_real_data_is_said_to_be_rejected(shared):
    found = graphage.change_points(shared / "data/dated/collegemsg.tsv.gz", directed=True)
    assert 15 <= len(found.positions) <= 35
    assert "drift and bursts also cause splits" in found.summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"times": [None] * 900}, "have no times"),
        ({}, "lower min_segment"),
        ({"level": 5}, "between 0 and 1"),
        ({"min_segment": 3}, "at least 50"),
        ({"max_changes": 0}, "at least 1"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        graphage.change_points(graphage.simulate(P0, edges=900), **options)
