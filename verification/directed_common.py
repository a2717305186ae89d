"""What the checks of the directed model share: a model, tables of estimates, and drawing."""

import numpy as np
from matplotlib.figure import Figure

import graphage

P0 = graphage.DirectedAttachment(0.3, 0.4, 0.3, delta_in=1, delta_out=1)
METHODS = {"history": "#222222", "joint": "#009e73", "snapshot": "#d55e00", "extremes": "#0072b2"}


def estimates(networks, methods=METHODS):
    """Return {method: {name: one estimate per network}}, with NaN where there is none."""
    rows = {method: [] for method in methods}
    for network in networks:
        for method in methods:
            try:
                found = graphage.fit(network, method=method)
                rows[method].append(found.parameters | found.derived)
            except graphage.InputError:
                rows[method].append({})
    names = "alpha", "gamma", "delta_in", "delta_out", "iota_in", "iota_out"
    return {
        method: {name: np.array([row.get(name, np.nan) for row in rows[method]]) for name in names}
        for method in methods
    }


def covers(found, name, model):
    """Say whether a fit's interval holds the model's true value."""
    low, high = found.intervals[name]
    return low <= getattr(model, name) <= high


def panels(rows, columns, **options):
    """Return a figure and its axes."""
    figure = Figure(figsize=(3.7 * columns, 2.9 * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def draw_degrees(axes, observed, simulated, colour):
    """Plot a network's degree counts over those of simulations; each is an array of degrees."""
    for degrees, style in (
        (np.concatenate([_counts(d) for d in simulated], axis=1), colour),
        (_counts(observed), "k"),
    ):
        axes.loglog(*degrees, ".", color=style, markersize=3, alpha=1 if style == "k" else 0.25)
    axes.set_ylabel("nodes")


def _counts(degrees):
    return np.array(np.unique(degrees[degrees > 0], return_counts=True))
