"""The directed model: simulation, dating, the four estimators, tails and change points."""

import tempfile
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import powerlaw
from graphs import correlation, onion_layers, shuffled
from harness import Case, command

import graphage

MODEL = graphage.DirectedAttachment(0.3, 0.4, 0.3, delta_in=1, delta_out=1)
UNDIRECTED = graphage.Attachment(0.5, 0.6)  # with as many nodes per edge
EXTENDED = replace(MODEL, m=2, reciprocity=0.2, departure=0.2)


def fit_with_errors(network, **options):
    found = graphage.fit(network, **options)
    return found.parameters, found.standard_errors


def offset_found(result):
    parameters, errors = result
    return f"delta_in {parameters['delta_in']:.3f} ± {errors['delta_in']:.3f} (true 1)"


def exponent_by_powerlaw(degrees):
    with warnings.catch_warnings(action="ignore"):
        return powerlaw.Fit(degrees[degrees > 0], discrete=True, verbose=False).power_law.alpha


def compared_by_powerlaw(degrees):
    with warnings.catch_warnings(action="ignore"):
        found = powerlaw.Fit(degrees[degrees > 0], discrete=True, verbose=False)
        laws = "lognormal", "exponential", "truncated_power_law"
        return [found.distribution_compare("power_law", law) for law in laws]


def cases(n_edges, seed):
    network = graphage.simulate(MODEL, edges=n_edges, seed=seed)
    edges, rows = shuffled(network.edges, seed)
    as_saved = replace(network, edges=edges, times=rows)
    yield Case(
        "directed: simulate",
        partial(graphage.simulate, MODEL, edges=n_edges, seed=seed),
        "networkx.scale_free_graph",
        partial(nx.scale_free_graph, network.n_nodes, 0.3, 0.4, 0.3, 1, 1, seed=seed),
    )
    dating, score = partial(graphage.date, edges, directed=True), partial(correlation, rows)
    yield Case(
        "directed: date", dating, "networkx onion_layers", partial(onion_layers, edges), score
    )
    alike = shuffled(graphage.simulate(UNDIRECTED, edges=n_edges, seed=seed).edges, seed)[0]
    yield Case("directed: date, again", dating, "undirected date", partial(graphage.date, alike))
    for name, data in ("rows in order", network), ("rows shuffled", as_saved):
        yield Case(
            f"directed: fit by history, {name}",
            partial(fit_with_errors, data, method="history"),
            "stable argsort of the edge ends",
            partial(np.argsort, data.edges.ravel(), kind="stable"),
            offset_found,
        )
    for method in ("joint", "snapshot", "extremes"):
        ours = partial(fit_with_errors, as_saved, method=method, ignore_times=True)
        yield Case(f"directed: fit by {method}, with errors", ours, accuracy=offset_found)
    extended = graphage.simulate(EXTENDED, edges=n_edges, seed=seed)
    ours = partial(fit_with_errors, extended, extensions="all")
    yield Case("directed: fit with all extensions", ours, accuracy=offset_found)
    yield Case("directed: test of the model", lambda: graphage.fit(network).goodness_of_fit())

    in_degrees = np.bincount(network.edges[:, 1])
    for method in ("hill", "discrete"):
        yield Case(
            f"tail by {method}",
            partial(graphage.tail, in_degrees, method=method),
            "powerlaw.Fit",
            partial(exponent_by_powerlaw, in_degrees),
            lambda found: f"exponent {found.exponent:.2f} (limit {MODEL.limit_law.iota_in:.2f})",
        )
    yield Case(
        "tail with its error, test and comparisons",
        lambda: graphage.tail(in_degrees).to_dict(),
        "powerlaw.Fit and three comparisons",
        partial(compared_by_powerlaw, in_degrees),
    )
    if n_edges < 2000:  # too few for two regimes
        return
    regimes = graphage.Piecewise([MODEL, replace(MODEL, delta_in=2)], [n_edges // 2])
    yield Case(
        "change points",
        partial(graphage.change_points, graphage.simulate(regimes, edges=n_edges, seed=seed)),
        accuracy=lambda found: f"found {found.positions.tolist()} (true {n_edges // 2})",
    )
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "directed.csv"
        write = command("simulate", "--model", "directed", "--edges", n_edges, "-o", file)
        write()
        yield Case("command: simulate directed", write)
        for name in ("fit", "changes", "tail"):
            yield Case(f"command: {name} directed", command(name, file, "--directed"))
