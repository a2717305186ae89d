import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from multigraphs import multigraphs

from graphage.models.directed import DirectedAttachment
from graphage.posterior.births.posterior import BirthPosterior
from graphage.posterior.starts import date_levels
from graphage.posterior.steps import PAIR_FIRST, Steps
from graphage.posterior.swaps.chain import SwapChain, independent_starts, rules_for
from graphage.posterior.swaps.parameters import StepSampler
from graphage.posterior.swaps.posterior import SwapPosterior
from graphage.structure.graph import Graph


@st.composite
def models(draw):
    shares = np.array(draw(st.lists(st.integers(1, 8), min_size=5, max_size=5)))
    alpha, beta, gamma, xi, rho = shares / shares.sum()
    offsets = draw(st.lists(st.sampled_from([0.1, 0.5, 2, 50]), min_size=2, max_size=2))
    return DirectedAttachment(alpha, beta, gamma, *offsets, xi, rho)


def chance_of(edges, model):
    """The probability of growing these edges in this order, straight from the definition."""
    chance = 1.0 if edges[0][0] == edges[0][1] else PAIR_FIRST
    for step, (source, target) in enumerate(edges[1:], 1):
        sources, targets = zip(*edges[:step], strict=True)
        nodes = {*sources, *targets}
        sends = (sources.count(source) + model.delta_out) / (step + model.delta_out * len(nodes))
        gets = (targets.count(target) + model.delta_in) / (step + model.delta_in * len(nodes))
        if source in nodes:
            chance *= sends * (model.beta * gets if target in nodes else model.gamma)
        elif target in nodes:
            chance *= model.alpha * gets
        else:
            chance *= model.rho if source == target else model.xi
    return chance


def enumerated_means(edges, model, roots, dates):
    pairs, ranks, chances = [tuple(pair) for pair in edges.tolist()], [], []
    groups = [nx.node_connected_component(nx.Graph(pairs), root) for root in roots]
    for order in itertools.permutations(range(len(pairs))):
        history, known = [pairs[edge] for edge in order], dates[list(order)]
        openings = [next(pair for pair in history if pair[0] in group) for group in groups]
        is_rooted = all(root in pair for root, pair in zip(roots, openings, strict=True))
        if is_rooted and (np.diff(known[~np.isnan(known)]) >= 0).all():
            ranks.append(np.argsort(order))
            chances.append(chance_of(history, model))
    return np.average(ranks, axis=0, weights=chances)


@settings(max_examples=40)
@given(multigraphs(), models(), st.sampled_from(["nothing", "root", "dates"]))
def test_the_chain_agrees_with_enumeration(edges, model, known):
    roots, dates = [0] * (known == "root"), np.full(len(edges), np.nan)
    if known == "dates":
        dates[::2] = np.arange(len(dates[::2]))
    graph, steps = Graph.of(edges, np.array(roots, int)), Steps.of(model, len(edges))
    rng, levels = np.random.default_rng(0), date_levels(dates, len(edges))
    (order,) = independent_starts(graph, 1.0, 1, rng, levels, steps)
    rules = rules_for(graph, order, levels, may_merge=True)
    chain = SwapChain(rules, order, 1.0, rng, steps=steps).run(20_000)
    exact = enumerated_means(edges, model, roots, dates)
    assert chain.tally.edges[:, 0] / chain.n_sweeps == pytest.approx(exact, abs=0.08)


@pytest.mark.parametrize("n_given", [0, 15])
def test_parameters_are_drawn_by_the_chance_of_the_history(n_given):
    rng, model = np.random.default_rng(2), DirectedAttachment(0.2, 0.4, 0.2, 0.3, 3, 0.1, 0.1)
    edges, first = model.grow(50, rng), max(n_given, 1)
    history, rows = edges.tolist(), rng.permutation(50)
    sampler = StepSampler(edges[rows], n_given)
    shares, per_offset = zip(*(sampler(np.argsort(rows), rng) for _ in range(1500)), strict=True)

    def chance(**changes):
        changed = replace(model, **changes)
        return chance_of(history, changed) / chance_of(history[:first], changed)

    blind = np.linspace(0.005, 0.995, 100)
    nodes_per_edge = (edges.max() + 1) / 50
    for name, drawn in zip(["delta_out", "delta_in"], np.transpose(per_offset), strict=True):
        weights = [chance(**{name: share / (1 - share) / nodes_per_edge}) for share in blind]
        found = np.mean(nodes_per_edge / (nodes_per_edge + drawn))
        assert found == pytest.approx(np.average(blind, weights=weights), abs=0.02)
    source, target = edges[first:].T
    newest = np.maximum.accumulate(edges.max(axis=1))[first - 1 : -1]
    kinds = (source > newest) + 2 * (target > newest) + ((source > newest) & (source == target))
    assert np.mean(shares, axis=0) == pytest.approx(np.bincount(kinds) / len(kinds), abs=0.02)


@pytest.mark.parametrize(
    "model",
    [DirectedAttachment(0.5, 0.4, 0.1, 0.3, 4), DirectedAttachment(0.3, 0.3, 0.2, 2, 1, 0.1, 0.1)],
)
def test_the_birth_chain_matches_the_swap_chain(model):
    rng = np.random.default_rng(1)
    graph, steps = Graph.of(model.grow(1000, rng)), Steps.of(model, 1000)
    found = BirthPosterior(graph, 1.0, rng, steps=steps)
    exact = SwapPosterior(graph, 1.0, rng, steps=steps, effort=0)
    assert np.corrcoef(found.edges.mean, exact.edges.mean)[0, 1] > 0.98
    assert np.corrcoef(found.nodes(rng).mean, exact.nodes(rng).mean)[0, 1] > 0.98
    assert found.expected_correlation == pytest.approx(exact.expected_correlation, abs=0.02)
    assert np.corrcoef(np.mean(list(found.draws(100, rng)), 0), found.edges.mean)[0, 1] > 0.96
