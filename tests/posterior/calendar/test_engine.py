"""The calendar engine against dense algebra, numerical integration and a plain sampler."""

import dated_trees
import networkx as nx
import numpy as np
import pytest
from dated_trees import Truth
from scipy import special, stats

from graphage.posterior.calendar.chain import effective_draws
from graphage.posterior.calendar.least_squares import regress
from graphage.posterior.calendar.outbreaks import moves as outbreak_moves
from graphage.posterior.calendar.outbreaks import sampler as outbreak
from graphage.posterior.calendar.outbreaks import serial_interval as serial
from graphage.posterior.calendar.outbreaks import siblings
from graphage.posterior.calendar.phylogenies import density as phylogeny_density
from graphage.posterior.calendar.phylogenies import made_up, populations
from graphage.posterior.calendar.phylogenies import sampler as phylogeny
from graphage.posterior.calendar.phylogenies.clock_screen import one_substitution
from graphage.posterior.calendar.phylogenies.loose_root import LooseRoot
from graphage.posterior.calendar.phylogenies.polytomies import Resolved, made_up_groups


def test_least_squares_agree_with_dense_algebra():
    rng = np.random.default_rng(0)
    truth = dated_trees.coalescent(12, rng)
    dates, n_nodes = truth.tip_dates - 2020, len(truth.time)
    size, variance = rng.exponential(size=(2, n_nodes))
    waits = (np.eye(n_nodes) - np.eye(n_nodes)[truth.parent])[1:]
    # The unknowns are the rate, and each inner node's time multiplied by it.
    design = np.c_[waits @ np.nan_to_num(dates), waits[:, ~truth.is_tip]]
    weight = variance[1:] ** -0.5
    (rate, *inner), *_ = np.linalg.lstsq(design * weight[:, None], size[1:] * weight)
    fit = regress(truth.tree(dates), size, variance, 1.0)
    assert fit.product / fit.dates_squared == pytest.approx(rate)
    assert fit.times(rate)[~truth.is_tip] == pytest.approx(np.array(inner) / rate, abs=1e-5)
    assert fit.n_contrasts == pytest.approx(11)


def test_the_population_s_prior_is_a_mixture_of_normal_laws():
    trend, noise = np.array([0.3, 0.7, 1.4]), np.array([1.0, 0.5, 2.0])
    table, offsets = populations.tabulate(populations.CHECKED, trend, noise), []
    for sizes in np.random.default_rng(0).normal(0, 0.3, (5, 4)):
        density = 0
        for weight, mean, sd, rough in populations.CHECKED:
            covariance = np.diag((rough * noise) ** 2) + sd**2 * np.outer(trend, trend)
            law = stats.multivariate_normal(mean * trend, covariance)
            density += weight * law.pdf(-np.diff(sizes))
        offsets.append(phylogeny_density._log_sizes(table, trend, noise, sizes) - np.log(density))
    assert np.ptp(offsets) < 1e-9


def run_at_constant_size(chain, count, log_sparsity=-30):
    """Poisson counts, a size of 4 over the rate, and a log rate that is 1 +- 0.5 beforehand."""
    rate, sizes = phylogeny_density.RATE, phylogeny_density.SIZES
    chain.values[rate:sizes], chain.values[sizes:] = [1, 0, -8, 0, 0, log_sparsity], np.log(4)
    chain.model.prior_sd[:] = 0
    chain.model.prior_mean[rate], chain.model.prior_sd[rate], chain.steps[:] = 1, 0.5, 0.7
    times = np.empty((count, len(chain.time)), np.float32)
    drawn = np.empty((count, len(chain.values)))
    chain.advance(np.random.default_rng(0), 1, True, times[:200], drawn[:200])
    chain.advance(np.random.default_rng(1), 2, False, times, drawn)
    return times, drawn


@pytest.mark.parametrize("log_sparsity", [-30, 0])
def test_the_clock_s_chain_agrees_with_integration(log_sparsity):
    # The tree ((a, b), c), with Poisson counts and a population of constant size.
    truth = Truth(np.array([-1, 0, 0, 1, 1]), np.array([-3, -2, -0.5, -1, 0]))
    tree, counts = truth.tree(truth.tip_dates), np.array([np.nan, 3, 8, 2, 7])
    chain = phylogeny._start(Resolved.of(tree), counts, None, False)
    times, drawn = run_at_constant_size(chain, 20_000, log_sparsity)

    gaps = np.linspace(0.04, 7.96, 100)
    gap, stem, log_rate = np.meshgrid(gaps, gaps, np.linspace(-1, 3, 41), sparse=True)
    rate, waits = np.exp(log_rate), [stem, stem + gap + 0.5, gap, gap + 1]
    pairs = 0.5 / (1 + np.exp(log_sparsity)) + 3 * gap + stem
    density = stats.norm.pdf(log_rate, 1, 0.5) * rate**2 * np.exp(-pairs * rate / 4)
    for count, wait in zip(counts[1:], waits, strict=True):
        density = density * stats.poisson.pmf(count, rate * wait)
    expected = [np.sum(x * density) / density.sum() for x in (-1 - gap - stem, -1 - gap, log_rate)]
    found = [*times[:, :2].mean(axis=0), drawn[:, phylogeny_density.RATE].mean()]
    assert found == pytest.approx(expected, abs=0.04)


def test_a_loose_root_is_on_each_branch_as_often_as_integration_says():
    # Three tips about one node. The root is on the branch of one of them.
    truth = Truth(np.array([-1, 0, 0, 0]), np.array([-2, -1, -0.5, 0]))
    tree, counts = truth.tree(truth.tip_dates), np.array([3.0, 6, 5])
    whole, lengths = LooseRoot(0, 1.0, counts).inserted(tree)
    chain = phylogeny._start(
        Resolved.of(whole), np.r_[lengths[whole.link[:-1]], np.nan], None, True
    )
    times, drawn = run_at_constant_size(chain, 20_000)

    ages = np.linspace(0.03, 8.97, 150)
    inner, stem, log_rate = np.meshgrid(ages, ages, np.linspace(-1, 3, 41), sparse=True)
    rate, masses, moments = np.exp(log_rate), [], []
    for tip in 1, 2, 3:
        others = np.delete(truth.time[1:], tip - 1)
        joined = others.min() - inner
        root = np.minimum(joined, truth.time[tip]) - stem
        waits = [time - joined for time in truth.time[1:]]
        waits[tip - 1] = truth.time[tip] + joined - 2 * root
        # The time that each pair of lineages spends side by side.
        first, second = (np.minimum(time, truth.time[tip]) for time in (joined, others[:, None]))
        pairs = inner + first - root + sum(np.maximum(time - joined, 0) for time in second)
        density = stats.norm.pdf(log_rate, 1, 0.5) * rate**2 * np.exp(-pairs * rate / 4)
        for count, wait in zip(counts, waits, strict=True):
            density = density * stats.poisson.pmf(count, rate * wait)
        masses.append(density.sum())
        moments.append(np.sum(density * root))
    on_branch = np.bincount(drawn[:, :2].max(axis=1).astype(int))[1:] / len(drawn)
    assert on_branch == pytest.approx(masses / np.sum(masses), abs=0.03)
    assert times[:, -1].mean() == pytest.approx(np.sum(moments) / np.sum(masses), abs=0.06)


def test_a_polytomy_is_as_old_as_integration_over_its_three_trees_says():
    truth = Truth(np.array([-1, 0, 0, 0]), np.array([-4, -2, -0.5, 0]))
    resolved, counts = Resolved.of(truth.tree(truth.tip_dates)), np.array([1.0, 4, 0])
    chain = phylogeny._start(resolved, np.r_[np.nan, counts], None, False)
    chain.model.length[0] = 0
    times, drawn = run_at_constant_size(chain, 20_000)

    ages = np.linspace(0.02, 5.98, 150)
    inner, stem, log_rate = np.meshgrid(ages, ages, np.linspace(-1.5, 3, 46), sparse=True)
    rate, sums = np.exp(log_rate), 0
    for tip in 1, 2, 3:
        others = np.delete(truth.time[1:], tip - 1)
        joined = others.min() - inner
        root = np.minimum(joined, truth.time[tip]) - stem
        waits = [time - (root if time == truth.time[tip] else joined) for time in truth.time[1:]]
        first, second = (np.minimum(time, truth.time[tip]) for time in (joined, others[:, None]))
        pairs = inner + first - root + sum(np.maximum(time - joined, 0) for time in second)
        density = stats.norm.pdf(log_rate, 1, 0.5) * rate**2 * np.exp(-pairs * rate / 4)
        for count, wait in zip([*counts, 0], [*waits, joined - root], strict=True):
            density = density * stats.poisson.pmf(count, rate * wait)
        sums = sums + np.array([np.sum(density * each) for each in (1, root, log_rate)])
    found = resolved.collapsed(times)[:, 0].mean(), drawn[:, phylogeny_density.RATE].mean()
    assert found == pytest.approx(sums[1:] / sums[0], abs=0.04)


def test_a_made_up_node_is_the_common_ancestor_that_networkx_finds(monkeypatch):
    monkeypatch.setattr(made_up, "_TRUST", 0)
    rng = np.random.default_rng(0)
    truth = dated_trees.with_clock(dated_trees.coalescent(30, rng), rng, substitutions=0.4)
    built = truth.as_built(rng)
    tree = built.tree(built.tip_dates)
    resolved = Resolved.of(tree, made_up_groups(tree, built.lengths < 2e-6))
    chain = phylogeny._start(resolved, np.r_[np.nan, built.lengths], None, False)
    run_at_constant_size(chain, 200)
    parent, given = chain.model.links.source, nx.DiGraph(built.edges.tolist())
    assert (parent != built.parent).any()
    drawn = nx.DiGraph(np.c_[parent, np.arange(len(parent))].tolist())
    found = made_up.MadeUpOrder.of(tree, resolved).date(chain.time, parent, rng)
    for node in np.flatnonzero(~built.is_tip):
        tips = [each for each in nx.descendants(given, node) if built.is_tip[each]]
        common = set.intersection(*(nx.ancestors(drawn, tip) for tip in tips)) - {-1}
        assert found[node] == chain.time[list(common)].max()


def test_draws_in_the_builder_s_order_deal_out_the_same_branchings(monkeypatch):
    monkeypatch.setattr(made_up, "_TRUST", 1)
    # Three pairs meet at node 0. The last has a tip so early that only one branching precedes it.
    truth = Truth(np.array([-1, 0, 0, 0, 1, 1, 2, 2, 3, 3]), np.r_[1, 3, 4, 5, [9] * 5, 2.5])
    tree = truth.tree(truth.tip_dates)
    resolved = Resolved.of(tree, made_up_groups(tree, np.ones(9, bool)))
    order, rng = made_up.MadeUpOrder.of(tree, resolved), np.random.default_rng(0)
    draws = [order.date(np.r_[2, truth.time], resolved.tree.parent, rng)[1:] for _ in range(50)]
    assert {tuple(each[:4]) for each in draws} == {(1, 4, 5, 2), (1, 5, 4, 2)}


@pytest.mark.parametrize(("sd", "is_cut"), [(2, True), (9, True), (12, False)])
def test_a_serial_interval_is_a_density_with_the_moments_asked_for(sd, is_cut):
    law = serial.law_of(serial.with_moments(10, sd, is_cut, 0.0), is_cut, 0.0)
    waits = np.arange(0 if is_cut else -100, 200, 0.02) + 0.01
    log_density = np.array([serial.log_density(wait, law) for wait in waits])
    mass = 0.02 * np.exp(log_density + serial.log_constant(law)) / np.sqrt(2 * np.pi)
    assert mass.sum() == pytest.approx(1, abs=0.005)
    assert [mass @ waits, np.sqrt(mass @ (waits - 10) ** 2)] == pytest.approx([10, sd], rel=0.01)
    assert serial.share_within(8.0, law) == pytest.approx(mass[waits < 8].sum(), abs=0.005)


def test_the_outbreak_s_chain_agrees_with_a_plain_sampler():
    truth = Truth(np.array([-1, 0, 0, 1, 3, 4, 2]), np.array([0, 9.5, 12.3, 21, 33.7, 44, 20.6]))
    is_hidden = np.isin(np.arange(7), [1, 4, 5])
    tree, rng = truth.tree(np.where(is_hidden, np.nan, truth.time)), np.random.default_rng(1)
    found = outbreak.date_outbreak(tree, None, rng)
    model, time, values = outbreak._start(
        tree.rescaled(found.origin, found.unit), np.array([0.5]), None, 0.0
    )
    state, kept = np.r_[time, values], []
    state[7 + outbreak_moves.MISSING :][:2] = np.log([1.5 / 3, 2.5 / 6])
    free = np.r_[1, 4, 5, 7:14]
    reach = np.r_[0.2, 0.3, 0.4, 0.3, 0.7, 0.8, 1, 2, 4, 1]

    def density(state):
        # Summed over how the dates went missing; none can be missing before the dated root.
        n_late = np.array([state[5] > 0, np.count_nonzero(state[[1, 4]] > 0)])
        odds = special.beta([2, 3] - n_late, [2, 4]) / special.beta([2, 3], [2, 4])
        gap = np.log(1 + odds.prod() / 5)
        return outbreak_moves.log_posterior(model, state[:7], state[7:]) + gap

    current = density(state)
    for index in rng.integers(10, size=30_000):
        new = state.copy()
        new[free[index]] += reach[index] * rng.standard_normal()
        if np.log(rng.random()) < (proposed := density(new)) - current:
            state, current = new, proposed
        kept.append(state[:7])
    ours, plain = (np.median(each, axis=0) for each in (found.times, kept))
    assert ours == pytest.approx(plain, abs=0.1)


def test_siblings_waits_have_a_gaussian_copula():
    truth = Truth(np.array([-1, 0, 0, 0, 1]), np.array([0, 7.0, 8, 11, 15]))
    families = siblings.Families.of(truth.tree(truth.time))
    law = serial.law_of(serial.with_moments(10, 3, True, 0.0), True, 0.0)
    waits = stats.gamma(100 / 9, scale=0.9)
    scores = stats.norm.ppf(waits.cdf(truth.time[1:4]) / waits.cdf(16))
    joint = stats.multivariate_normal(cov=0.4 * np.eye(3) + 0.6).logpdf(scores)
    found = siblings.log_alike(families, truth.time, 16.0, law, 0.0, 0.6)
    assert found == pytest.approx(joint - stats.norm.logpdf(scores).sum(), abs=0.05)


def test_shifts_keep_count_of_how_alike_siblings_are():
    rng = np.random.default_rng(4)
    truth = dated_trees.outbreak(40, rng)
    tree, time = truth.tree(truth.time), truth.time.copy()
    law = serial.law_of(serial.with_moments(10, 4, True, 0.0), True, 0.0)
    families, terms = siblings.Families.of(tree), (time.max() + 3, law, 1.0, 0.7)
    total = siblings.log_alike(families, time, *terms)
    for node in range(40):
        block = np.r_[node, np.flatnonzero(truth.parent == node)[:1]]
        shift, top = rng.uniform(-0.3, 0.3), node or -1
        total += siblings.log_change(families, block, time, shift, top, *terms)
        siblings.keep_change(families, block, top)
        time[block] += shift
    assert total == pytest.approx(siblings.log_alike(families, time, *terms))


def test_the_unit_of_lengths_is_one_substitution_or_unknown():
    rng = np.random.default_rng(2)
    lengths = rng.poisson(rng.exponential(2, 300)) * rng.normal(1, 0.01, 300) / 29_903
    assert one_substitution(np.maximum(lengths, 1e-6)) == pytest.approx(1 / 29_903, rel=0.03)
    assert one_substitution(rng.exponential(1e-3, 300)) is None


def test_effective_draws_of_an_autoregression():
    from scipy.signal import lfilter

    series = lfilter([1], [1, -0.8], np.random.default_rng(3).standard_normal(20_000))
    assert effective_draws(series[:, None]) == pytest.approx(20_000 / 9, rel=0.2)
