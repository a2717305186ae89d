import json
import pickle
import shlex
from dataclasses import replace

import joblib
import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

import graphage
from graphage import General, InputError
from graphage.cli import main
from graphage.fitting import forecast
from graphage.fitting.general import estimates, sample

AGEING = General({"degree": 1, "ageing": -1})


@pytest.fixture(autouse=True)
def few_futures(monkeypatch):
    monkeypatch.setattr(forecast, "_EDGES_IN_ALL", 20_000)


@pytest.fixture(scope="module")
def aged():
    return graphage.fit(graphage.simulate(AGEING, edges=3000), "general")


@pytest.fixture(scope="module")
def fit_nodes():
    model = General({"fitness": 1}, new_chooser=0.1, directed=True)
    grown = graphage.simulate(model, edges=3000)
    return graphage.fit(replace(grown, labels=[f"<{label}>" for label in grown.labels]), "general")


def assert_near(found, **truth):
    for name, value in truth.items():
        assert abs(found.parameters[name] - value) < 3 * found.standard_errors[name] < 0.5


def test_degree_over_age_is_named_and_beats_degree_alone(aged):
    assert aged.mechanisms == ("ageing", "degree")
    assert_near(aged, degree=1, ageing=-1)
    assert aged.comparison["model"][0] == "general"
    assert aged.comparison["behind_general"][1] > 0.5
    assert aged.goodness_of_fit().p_value > 0.01
    assert aged.summary().startswith("Whom an edge reaches depends on ageing and degree.")


def test_fitnesses_that_do_not_settle_get_a_note_and_no_narrower_errors(fit_nodes, monkeypatch):
    monkeypatch.setattr(estimates, "_SETTLED", 0)
    monkeypatch.setattr(estimates, "_MOST_STEPS", 2)
    rough = graphage.fit(fit_nodes.network, "general")
    assert "errors were widened" in rough.summary(check=False)
    assert "errors were widened" not in fit_nodes.summary(check=False)
    for name, truth in ("degree", 0), ("fitness", 1):
        assert rough.standard_errors[name] >= fit_nodes.standard_errors[name]
        assert abs(rough.parameters[name] - truth) < 3 * rough.standard_errors[name]


def test_fitness_does_not_pass_for_degree(fit_nodes):
    assert fit_nodes.mechanisms == ("fitness",)
    assert_near(fit_nodes, degree=0, fitness=1)
    network, fittest = fit_nodes.network, fit_nodes.fitness.row(0, named=True)
    assert 3 < fittest["fitness_low"] < fittest["fitness"] < fittest["fitness_high"]
    assert (network.labels[network.edges[:, 1]] == fittest["node"]).sum() > 30


def test_the_released_models_show_degree_alone():
    found = graphage.fit(graphage.simulate(graphage.Attachment(0.8, 0.6), edges=2500), "general")
    assert found.mechanisms == ("degree",)
    assert_near(found, degree=0.8)
    assert found.model.new_chooser == pytest.approx(0.6, abs=0.03)
    assert (found.fitness["fitness"] == 1).all()


def test_uniform_choice_shows_nothing_but_keeps_its_exponent():
    found = graphage.fit(graphage.simulate(graphage.Attachment(0), edges=1500), "general")
    assert found.mechanisms == ()
    assert_near(found, degree=0)


def test_pair_mechanisms_and_attributes():
    model = General(
        {"reciprocity": 3, "homophily": 1.5},
        new_chooser=0.2,
        directed=True,
        groups={"homophily": (0.3, 0.3, 0.4)},
    )
    grown = graphage.simulate(model, edges=2500)
    table = pl.DataFrame({"node": grown.labels}).hstack(grown.node_data.with_row_index("serial"))
    found = graphage.fit(replace(grown, node_data=None), "general", node_data=table.reverse())
    assert set(found.mechanisms) == {"reciprocity", "homophily"}
    assert_near(found, reciprocity=3, homophily=1.5)
    assert "not tried for 'serial'" in found.summary()


def test_the_kernel_follows_a_curve_that_is_no_power():
    model = graphage.DirectedAttachment(0.4, 0.6, 0, delta_in=4, delta_out=1)
    kernel = graphage.fit(graphage.simulate(model, edges=4000), "general").kernel
    truth = (kernel["degree"] + 4) / 4
    assert ((kernel["pull_low"] <= truth) & (truth <= kernel["pull_high"])).mean() > 0.8
    assert kernel["pull_low"][-1] > 3


@pytest.mark.parametrize("directed", [False, True])
def test_a_panel_keeps_fitness_apart_from_degree(monkeypatch, directed):
    for name, size in {"MOST_EDGES": 2500, "_LEAST_PANEL": 50, "_PILOT_EDGES": 1500}.items():
        monkeypatch.setattr(sample, name, size)
    model = General({"fitness": 1}, new_chooser=0.15, directed=directed)
    found = graphage.fit(graphage.simulate(model, edges=10_000), "general")
    assert "random panel" in found.summary()
    assert found.mechanisms == ("fitness",)
    assert abs(found.parameters["degree"]) < 0.2


def test_rows_and_ends_may_come_in_any_order_and_times_as_ranges():
    grown, rng = graphage.simulate(General(m=3), edges=2400), np.random.default_rng(0)
    period, order = (grown.times + 2) // 30, rng.permutation(2400)
    ranges = np.column_stack([np.where(period > 0, period, -np.inf), period + 1])
    found = graphage.fit(rng.permuted(grown.edges, axis=1)[order], "general", times=ranges[order])
    assert found.mechanisms == ("degree",)
    assert_near(found, degree=1)
    assert "share their time" in found.summary()


def test_a_tree_from_parent_to_child_is_read_as_the_children_choosing():
    grown = graphage.simulate(replace(AGEING, directed=True, targets_choose=True), edges=1500)
    found = graphage.fit(grown, "general")
    assert_near(found, degree=1, ageing=-1)
    assert found.model.targets_choose


def test_a_change_of_rule_is_rejected_and_seen_in_windows():
    first = graphage.simulate(graphage.Attachment(0), edges=2000)
    both = graphage.simulate(graphage.Attachment(1.2), edges=3000, start=first)
    found = graphage.fit(both, "general")
    assert found.model_fits is False
    assert "rule changed" in found.summary()
    degree, error = found.local(1000)["degree", "degree_error"].to_numpy().T
    assert (np.abs(degree - [0, 0, 1.2]) < 3 * error).all()
    assert degree[2] - degree[1] > 0.7
    assert found.forecast(300)["gain"].sum() == pytest.approx(300, rel=0.25)


def test_a_rejected_fit_goes_on_to_say_what_does_fit():
    grown = graphage.simulate(General({"degree": 1, "closure": 5}, new_chooser=0.5), edges=1200)
    found = graphage.fit(grown)
    assert found.model_fits is False
    assert "depends on degree and closure" in found.summary()
    assert "depends on" not in found.summary(check=False)
    assert found.forecast(50).equals(graphage.fit(grown, "general").forecast(50))
    with pytest.raises(InputError, match="no times"):
        _ = graphage.fit(grown, ignore_times=True).mechanisms


@pytest.mark.parametrize("model", ["general", "attachment"])
def test_the_forecast_of_linear_attachment_has_its_closed_form(model):
    grown = graphage.simulate(graphage.Attachment(), edges=1500, seed=1)
    table, degree = graphage.fit(grown, model).forecast(edges=300), np.bincount(grown.edges.ravel())
    expected = degree * (np.sqrt(1800 / 1500) - 1)
    assert table["node"].to_list() == grown.labels.tolist()
    assert table["gain"].sum() == pytest.approx(expected.sum(), rel=0.02)
    assert np.corrcoef(table["gain"], expected)[0, 1] > 0.98
    later = graphage.simulate(graphage.Attachment(), edges=1800, start=grown, seed=2).edges[1500:]
    gained = pl.Series(np.bincount(later.ravel())[: grown.n_nodes])
    assert gained.is_between(table["gain_low"], table["gain_high"]).mean() > 0.95


def test_a_rehearsal_learns_of_persistence_and_bunches_only_where_they_are():
    rng, nothing = np.random.default_rng(0), np.zeros(2000)
    said = forecast.Counts(nothing + 10, nothing + 1.1)
    assert forecast._lessons(said, *rng.poisson(10, (2, 2000))) == (0, 0)
    assert forecast._lessons(said, *rng.poisson(rng.gamma(1, 10, 2000), (2, 2000)))[0] > 0.6
    latest, happened, afterwards = 5 * rng.poisson(2, (3, 2000))
    low, high = said.widened(forecast._lessons(said, latest, happened)[1]).likely_range()
    assert ((low <= afterwards) & (afterwards <= high)).mean() > 0.93


def test_one_seed_gives_one_answer_on_any_number_of_threads(fit_nodes):
    with joblib.parallel_config(n_jobs=1):
        again = pickle.loads(pickle.dumps(graphage.fit(fit_nodes.network, "general")))
        alone = again.forecast(40)
    assert again.parameters == fit_nodes.parameters
    assert alone.equals(fit_nodes.forecast(40))


def test_what_cannot_be_fitted_is_refused(aged):
    edges = aged.network.edges
    for options, message in [
        ({"ignore_times": True}, "no times"),
        ({"times": np.zeros(3000)}, "same time"),
        ({"times": np.where(np.arange(3000) % 2, np.nan, np.arange(3000))}, "have no time"),
        ({"method": "ks"}, "only the method"),
        ({"extensions": "m"}, "leave out"),
    ]:
        with pytest.raises(InputError, match=message):
            graphage.fit(aged.network, "general", **options)
    with pytest.raises(InputError, match="at least 20"):
        graphage.fit(edges[:10], "general", times=np.arange(10))
    for edges in 0, 2.5, 10**12:
        with pytest.raises(InputError, match="edges"):
            aged.forecast(edges)


def test_pictures_show_the_tables(aged, fit_nodes, tmp_path):
    bars = aged.plot(ax=Figure().add_subplot()).patches
    assert [bar.get_width() for bar in bars] == aged.gains["gain"].to_list()
    curve = aged.plot("kernel", ax=Figure().add_subplot()).lines[0]
    assert np.array_equal(curve.get_ydata(), aged.kernel["pull"])
    names = fit_nodes.plot("fitness", ax=Figure().add_subplot(), labels=3).get_yticklabels()
    assert [name.get_text() for name in names] == fit_nodes.fitness["node"][:3].to_list()
    fit_nodes.report(tmp_path / "fit.html")
    assert "depends on fitness" in (tmp_path / "fit.html").read_text()


def test_the_command_line_fits_forecasts_and_simulates(capfd, tmp_path, monkeypatch):
    def run(command, code=0):
        assert main(shlex.split(command)) == code
        return capfd.readouterr()

    monkeypatch.chdir(tmp_path)
    run("simulate --whom degree=1,ageing=-1 --edges 1500 -o grown.csv")
    assert np.array_equal(
        pl.read_csv("grown.csv")[:, :2], graphage.simulate(AGEING, edges=1500).edges
    )
    printed = run("fit grown.csv --model general --forecast 20 --json")
    saved = json.loads(printed.out)
    assert saved["mechanisms"][0] == "ageing"
    assert len(saved["forecast"]) == 1501
    (tmp_path / "fit.json").write_text(printed.out)
    run("simulate --from fit.json --edges 1500 -o again.csv")
    assert_near(graphage.fit("again.csv", "general"), ageing=saved["parameters"]["ageing"])
    assert "one at a time" in run("fit grown.csv --forecast 5 --window 100", 1).err
    assert "Cannot read --whom" in run("simulate --whom degree --edges 9", 1).err
