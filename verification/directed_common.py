"""What the checks of the directed model share: options, seeds, verdicts and figures."""

import argparse
import itertools
import math
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import graphage

PROJECT = Path(__file__).parent.parent
P0 = graphage.DirectedAttachment(0.3, 0.4, 0.3, delta_in=1, delta_out=1)
METHODS = {"history": "#222222", "joint": "#009e73", "snapshot": "#d55e00", "extremes": "#0072b2"}


class Run:
    """One run of a script. It hands out fresh networks and keeps count of failed checks."""

    def __init__(self, description, parser=None):
        parser = parser or argparse.ArgumentParser()
        parser.description, parser.formatter_class = description, argparse.RawTextHelpFormatter
        parser.add_argument("--quick", action="store_true", help="few networks, wider limits")
        parser.add_argument("--seed", type=int, default=1)
        self.options = parser.parse_args()
        self.quick = self.options.quick
        self._seeds = itertools.count(self.options.seed * 10**6 + self.quick * 500_000)
        self._failures = 0

    def count(self, full, quick):
        """Choose a size for this run."""
        return quick if self.quick else full

    def networks(self, model, edges, count):
        """Yield networks from seeds that no other check in the run uses."""
        for seed in itertools.islice(self._seeds, count):
            yield graphage.simulate(model, edges=edges, seed=seed)

    def check(self, name, value, low, high, noise=0.0):
        """Require a value in a range, which a quick run widens by three times its ``noise``."""
        slack = 3 * noise * self.quick
        passed = low - slack <= value <= high + slack
        self._failures += not passed
        verdict = "ok" if passed else "FAILED"
        print(f"{name:66}{value:9.4g}   [{low:.4g}, {high:.4g}]  {verdict}", flush=True)

    def check_share(self, name, outcomes, low, high):
        """Require the share of true outcomes to lie in a range."""
        middle = (low + high) / 2
        noise = math.sqrt(middle * (1 - middle) / len(outcomes))
        self.check(f"{name} (of {len(outcomes)})", np.mean(outcomes), low, high, noise)

    def check_mean(self, name, values, target, allowed=0.0):
        """Require a mean within ``allowed`` plus four Monte Carlo errors of its target."""
        reach = allowed + 4 * np.std(values, ddof=1) / math.sqrt(len(values))
        self.check(name, np.mean(values), target - reach, target + reach)

    def save(self, figure, name):
        """Write a figure for the manual, or in a quick run to the scratch folder."""
        folder = PROJECT / ("verification/output" if self.quick else "docs/figures")
        folder.mkdir(exist_ok=True)
        figure.savefig(folder / f"directed_{name}.png", dpi=80, metadata={"Software": None})

    def finish(self):
        """Exit, with a non-zero code if a check failed."""
        sys.exit(1 if self._failures else 0)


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
