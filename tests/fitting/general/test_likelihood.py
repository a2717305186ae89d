import numpy as np
import polars as pl
import pytest
from general_reference import all_candidates
from scipy import optimize, special, stats

import graphage
from graphage.fitting.general import logit
from graphage.fitting.general.choices import Block, Choices, sample_choices
from graphage.fitting.general.estimates import estimate
from graphage.fitting.general.history import choice_history
from graphage.fitting.general.likelihood import VARIANCE, WHOM, Likelihood
from graphage.fitting.general.sample import draw_sample
from graphage.fitting.general.smoothing import first_fitnesses, smoothed_at
from graphage.models.general.terms import TERMS


def small_history(*, directed, repeats, tie, n_edges=150):
    model = graphage.General(
        {"degree": 0.7, "closure": 1},
        new_chooser=0.3,
        new_target=0.05,
        new_pair=0.05,
        loop=0.05,
        m=3,
        directed=directed,
        repeats=repeats,
    )
    grown = graphage.simulate(model, edges=n_edges, seed=1)
    groups = pl.DataFrame({"class": [[None, "a", "b"][node % 3] for node in grown.labels]})
    network = graphage.Network(
        grown.edges, grown.labels, grown.times // tie, directed, node_data=groups
    )
    return choice_history(network, None, np.random.default_rng(0))


def sampled(history, n_candidates, **options):
    rng = np.random.default_rng(0)
    blocks = sample_choices(history, history.whom_ranks, n_candidates, rng, **options)
    return Likelihood(list(blocks), history.n_nodes)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("repeats", "tie"), [(False, 1), (False, 9), (True, 9)])
def test_rows_and_offsets_agree_with_a_plain_recount(directed, repeats, tie):
    history = small_history(directed=directed, repeats=repeats, tie=tie)
    ratios = []
    for block in sampled(history, 30).blocks:
        for choice, edge in enumerate(block.edge):
            rank, size = history.whom_ranks[edge], block.whom.sizes[choice]
            nodes = block.whom.nodes[choice, :size]
            chooser = history.sequence.edges[rank].sum() - nodes[0]
            plain = all_candidates(history, rank, chooser)
            expected = [plain[node] for node in nodes]
            np.testing.assert_allclose(block.whom.rows[choice, :size], expected, atol=1e-4)
            ratios.append(np.exp(block.whom.offsets[choice, :size]).sum() / len(plain))
    assert np.mean(ratios) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("directed", [False, True])
def test_the_sampled_likelihood_agrees_with_the_full_one(directed):
    history = small_history(directed=directed, repeats=True, tie=1, n_edges=260)
    columns = [list(TERMS).index(name) for name in ("degree", "ageing", "closure")]
    ways = []
    for rank in history.whom_ranks:
        ends = history.sequence.edges[rank]
        for chooser, target in [ends, ends[::-1]][: 1 + history.sequence.mutual[rank]]:
            rows = all_candidates(history, rank, chooser)
            # An old end of a mutual edge is one of all the nodes present to act, with even chances.
            log_prior = -np.log(len(rows) + 1) * history.sequence.mutual[rank]
            ways.append(
                (rank, log_prior, rows[target][columns], np.array([*rows.values()])[:, columns])
            )
    firsts = np.unique([way[0] for way in ways], return_index=True)[1]

    def full(values):
        each = [
            log_prior + picked @ values - np.log(np.exp(rows @ values).sum())
            for _, log_prior, picked, rows in ways
        ]
        return np.logaddexp.reduceat(each, firsts).sum() - values @ values / 18

    best = optimize.minimize(lambda values: -full(values), np.zeros(3))
    likelihood = draw_sample(history, np.random.default_rng(0)).likelihood()
    free = np.isin(np.arange(likelihood.n_values), WHOM + np.array(columns))
    point = likelihood.maximise(0.0 * free, free, range(likelihood.n_edges), tolerance=1e-3)
    errors = np.sqrt(np.diag(np.linalg.inv(point.information)))
    assert (
        np.abs(estimate(likelihood, point.values, free).values[free] - best.x) < 0.4 * errors
    ).all()
    assert point.height == pytest.approx(-best.fun, rel=0.01)
    steps = np.diag(errors)
    falls = [2 * full(best.x) - full(best.x + step) - full(best.x - step) for step in steps / 10]
    assert 100 * np.array(falls) == pytest.approx(np.diag(point.information) * errors**2, rel=0.1)


@pytest.mark.parametrize("variance", [0.1, 1.0])
def test_mean_fitness_agrees_with_quadrature(variance):
    won, exposure = np.array([[0, 0], [0, 0.5], [1, 0.2], [3, 5], [0, 30], [400, 50]]).T
    tally = logit.empty_tally(len(won), 0)
    tally[:, logit.WON], tally[:, logit.EXPOSURE] = won, exposure
    centre, spread = logit.log_fitness(tally, variance)
    grid = np.linspace(-9, 9, 9001)[:, None]
    weights = special.softmax(won * grid - exposure * np.exp(grid) - grid**2 / 2 / variance, axis=0)
    mean = (weights * np.exp(grid)).sum(axis=0)
    assert np.exp(centre + spread**2 / 2) == pytest.approx(mean, rel=0.06)
    exact_spread = np.sqrt((weights * grid**2).sum(axis=0) - (weights * grid).sum(axis=0) ** 2)
    assert spread == pytest.approx(exact_spread, rel=0.08)


def test_the_gradient_with_fitness_is_the_slope_of_the_height():
    likelihood = sampled(small_history(directed=True, repeats=True, tie=4), 20)
    values = np.zeros(likelihood.n_values)
    values[[VARIANCE, WHOM, WHOM + 3]] = 0.6, 0.5, -0.3
    free, fitted = values != 0, range(likelihood.n_edges)
    slopes = [
        likelihood.at(values + step, free, fitted).height
        - likelihood.at(values - step, free, fitted).height
        for step in 0.005 * np.eye(len(values))[free]
    ]
    gradient = likelihood.at(values, free, fitted).gradient
    assert gradient == pytest.approx(100 * np.array(slopes), rel=0.01, abs=0.01)


def test_smoothed_fitness_agrees_with_the_exact_marginal_likelihood():
    """Among a fixed set of nodes, the fitnesses can be integrated out by brute force."""
    rng, n_nodes, n_choices = np.random.default_rng(0), 12, 400
    terms = rng.normal(size=n_nodes) + 0.3 * rng.normal(size=(4, n_nodes))
    kind = np.arange(n_choices) % 4
    scores = 0.5 * terms[kind] + 0.6 * rng.normal(size=n_nodes)
    winners = np.argmax(scores + rng.gumbel(size=scores.shape), axis=1)
    nodes = ((winners[:, None] + np.arange(n_nodes)) % n_nodes).astype(np.int32)
    rows = terms[kind[:, None], nodes][..., None].astype(np.float32)
    edge, sizes = np.arange(n_choices), np.full(n_choices, n_nodes)
    whom = Choices(rows, np.zeros(nodes.shape, np.float32), nodes, sizes, edge)
    who = Choices._make(array[:0] for array in whom)
    block = Block(whom, who, edge, edge < 0, np.zeros(n_choices), np.full(n_choices, -np.inf))
    likelihood, values = Likelihood([block], n_nodes), np.zeros(WHOM + 1)
    values[VARIANCE:] = 0.36, 0.5
    fitnesses = first_fitnesses(likelihood, values)
    for _ in range(4):
        point, fitnesses = smoothed_at(likelihood, values, values != 0, fitnesses)
        fitnesses = fitnesses.following(np.zeros(2))

    wins = np.bincount(kind * n_nodes + winners).reshape(4, n_nodes)
    precision = np.diag(wins.sum(axis=0) + 1 / 0.36) - np.outer(*[wins.sum(axis=0)] * 2) / n_choices
    proposal = stats.multivariate_normal(fitnesses.log_mean, 1.3 * np.linalg.inv(precision), seed=0)
    drawn = proposal.rvs(40_000)
    logs = special.log_softmax(0.5 * terms + drawn[:, None], axis=2)
    weights = (
        (logs * wins).sum(axis=(1, 2)) - (drawn**2).sum(axis=1) / 0.72 - proposal.logpdf(drawn)
    )
    weights, means = special.softmax(weights), (np.exp(logs) * terms).sum(axis=2)
    score = (wins * terms).sum() - 100 * means.sum(axis=1)
    known = 100 * ((np.exp(logs) * terms**2).sum(axis=2) - means**2).sum(axis=1)
    exact = weights @ known - weights @ (score - weights @ score) ** 2
    assert point.information[1, 1] == pytest.approx(exact, rel=0.2)
    assert exact < weights @ known / 3
    assert point.gradient[1] == pytest.approx(weights @ score, abs=0.2 * np.sqrt(exact))
