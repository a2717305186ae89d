"""Section 1: what the model's graphs look like."""

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from study import (
    BLUE,
    GREEN,
    ORANGE,
    SMALL,
    WIDER_SETTINGS,
    Study,
    legend_above,
    listed,
    panels,
    tail_shares,
    title,
)

import graphage
from graphage.structure.baselines import degree_ranks, onion_ranks
from graphage.structure.graph import Graph


def zoo(study: Study):
    """Figure 1."""
    figure, axes = panels(2, 5, height=1.6)
    settings = [(gamma, b) for b in (1, 0.75) for gamma in (-10, -1, 0, 1, 10)]
    for axis, (gamma, b) in zip(axes, settings, strict=True):
        edges = study.grow(gamma, b, SMALL)
        layout = nx.kamada_kawai_layout(nx.Graph(edges.tolist()))
        place = np.array([layout[node] for node in range(len(layout))])
        age = np.linspace(1, 0, SMALL)
        colours = colormaps["Blues"](0.35 + 0.65 * age)
        axis.add_collection(LineCollection(place[edges], colors=colours, linewidths=0.5 + 2 * age))
        axis.scatter(*place.T, s=np.linspace(3, 1, len(place)) ** 2, color="black", zorder=3)
        axis.set(title=title(gamma, b), aspect="equal", xlim=(-1.1, 1.1), ylim=(-1.1, 1.1))
        axis.set_axis_off()
    study.save(figure, "zoo")


def degree_distributions(study: Study):
    """Figure 2. The mean field must be within 0.01 of the simulations' distribution function."""
    figure, axes = panels(3, 3, "degree", "share of nodes with that degree or more", 1.6)
    gaps = []
    for axis, (gamma, b) in zip(axes, WIDER_SETTINGS, strict=True):
        graphs = (study.grow(gamma, b, 1000) for _ in range(study.size(1000, 150)))
        degree = np.concatenate([np.bincount(edges.ravel()) for edges in graphs])
        observed = tail_shares(np.bincount(degree))[1:]
        shares = graphage.mean_field_degrees(graphage.Attachment(gamma, b), edges=1000)
        predicted = tail_shares(shares)[1:]
        axis.plot(np.arange(1, len(observed) + 1), observed, "o", color=BLUE, label="simulated")
        axis.plot(np.arange(1, len(predicted) + 1), predicted, color=ORANGE, label="mean field")
        axis.set(title=title(gamma, b), yscale="log", xscale="log" if gamma == 1 else "linear")
        axis.set(xlim=(0.8, 1.3 * len(observed)), ylim=(observed[-1] / 3, 2))
        gaps.append(np.abs(observed - predicted[: len(observed)]).max())
    legend_above(figure, axes[0])
    study.save(figure, "degrees")
    study.report("largest gap to the mean field", f"{max(gaps):.4f}", max(gaps) < 0.01)


def nearly_simple(study: Study):
    """Figure 3. Loops and repeats must thin out with size at gamma <= 1, and not at gamma >= 2."""
    figure, axes = panels(1, 2, r"$\gamma$", "share of edges", 2.4)
    gammas = np.arange(-1, 3.1, study.size(0.25, 1))
    total = {}
    for b, colour in (0.25, GREEN), (0.5, ORANGE), (0.75, BLUE):
        for n_edges, count, style in (100, 1000, "o:"), (10_000, 100, "s-"):
            runs = range(study.size(count, count // 50))
            shares = np.array(
                [
                    np.mean([_repeats_and_loops(study.grow(gamma, b, n_edges)) for _ in runs], 0)
                    for gamma in gammas
                ]
            )
            for axis, share in zip(axes, shares.T, strict=True):
                axis.plot(gammas, share, style, color=colour, label=f"b = {b}, T = {n_edges:,}")
            total[b, n_edges] = shares.sum(axis=1)
    axes[0].set_title("repeats of a pair")
    axes[1].set_title("loops")
    legend_above(figure, axes[1], columns=3)
    study.save(figure, "nearly-simple")
    kept = np.array([total[b, 10_000] / total[b, 100] for b in (0.25, 0.5, 0.75)])
    holds = (kept[:, gammas <= 1] < 1).all() and (kept[:, gammas >= 2] >= 1).all()
    crossings = [gammas[np.argmax(row > 1)] for row in kept]
    study.judge("first gamma at which they grow with T, b = .25, .5, .75", listed(crossings), holds)


def _repeats_and_loops(edges):
    low, high = edges.min(axis=1), edges.max(axis=1)
    pairs = np.sort((low * 2 * len(edges) + high)[low != high])
    return np.count_nonzero(np.diff(pairs) == 0) / len(edges), np.mean(low == high)


def age_and_class(study: Study):
    """Figures 4 and 5. Onion must follow age better than degree does for gamma <= 1."""
    gammas, n_edges = range(-3, 4), 200
    figure, axes = panels(
        3, 7, "true rank", "mean rank of the edge's class", 1.15, sharex=True, sharey=True
    )
    settings = [(gamma, b) for b in (1, 0.75, 0.5) for gamma in gammas]
    leads = []
    for axis, (gamma, b) in zip(axes, settings, strict=True):
        graphs = [Graph.of(study.grow(gamma, b, n_edges)) for _ in range(study.size(200, 10))]
        slopes = []
        for name, rank, colour in ("degree", degree_ranks, ORANGE), ("onion", onion_ranks, BLUE):
            mean = np.mean([rank(graph) for graph in graphs], axis=0)
            axis.plot(mean, color=colour, linewidth=1, label=name)
            slopes.append(np.polyfit(np.arange(n_edges), mean, 1)[0])
        axis.set(title=title(gamma, b), xticks=[0, n_edges], yticks=[0, n_edges])
        if gamma <= 1:
            leads.append(slopes[1] - slopes[0])
    legend_above(figure, axes[0])
    study.save(figure, "classes")
    lead = f"{min(leads):.2f} to {max(leads):.2f}"
    study.judge("onion's lead in slope on true rank, gamma <= 1", lead, min(leads) > 0)
