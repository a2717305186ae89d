"""Are m, reciprocity and departure recovered, and what does ignoring them cost?

At 100,000 edges, for each alone and for all three together:

- the mean estimate is within four Monte Carlo errors of the truth;
- 95% intervals cover 92 to 98%;
- when none is present, at least 95% of the fits say so of each.

The last table has no tolerance: it gives the mean of each estimator that ignores an extension.
"""

from dataclasses import replace

import numpy as np
from checks import Run
from directed_common import METHODS, P0, covers, estimates

import graphage

EDGES = 100_000
PRESENT = [{"m": 3}, {"reciprocity": 0.2}, {"departure": 0.3}]
PRESENT.append({"m": 1.5, "reciprocity": 0.4, "departure": 0.1})
IGNORED = [("m", 1.5), ("m", 3), ("reciprocity", 0.1), ("reciprocity", 0.4)]
IGNORED += [("departure", 0.1), ("departure", 0.4)]


def check_recovery(run):
    for settings in PRESENT:
        model, names = replace(P0, **settings), [*settings, "delta_in", "delta_out"]
        values, hits = [], []
        for network in run.networks(model, EDGES, run.count(500, 6)):
            found = graphage.fit(network, extensions=list(settings))
            values.append([found.parameters[name] for name in names])
            hits.append([covers(found, name, model) for name in names])
        print(settings)
        for name, column, covered in zip(
            names, np.transpose(values), np.transpose(hits), strict=True
        ):
            label = f"  {name} (sd {column.std():.2g})"
            run.check_mean(f"{label}: mean", column, getattr(model, name))
            run.check_share(f"{label}: covered", covered, 0.92, 0.98)


def check_absence(run):
    networks = run.networks(P0, EDGES, run.count(200, 6))
    notes = [graphage.fit(network, extensions="all").notes for network in networks]
    for name in ("m", "reciprocity", "departure"):
        said = [any(n.startswith(f"{name} ") and "shows no" in n for n in each) for each in notes]
        run.check_share(f"{name} absent, and said to be", said, 0.95, 1)


def show_bias(run):
    print("Mean alpha / delta_in / delta_out (truth 0.3 / 1 / 1) by", ", ".join(METHODS))
    for name, value in IGNORED:
        found = estimates(run.networks(replace(P0, **{name: value}), EDGES, run.count(100, 2)))
        cells = []
        for method in METHODS:
            rows = np.array([found[method][key] for key in ("alpha", "delta_in", "delta_out")])
            solved = ~np.isnan(rows[0])
            means = (
                " / ".join(f"{x:.2f}" for x in rows[:, solved].mean(axis=1)) if solved.any() else ""
            )
            cells.append(means + ("" if solved.all() else f" ({np.mean(~solved):.0%} fail)"))
        print(f"| {name} {value} | {' | '.join(cells)} |")


def main():
    run = Run(__doc__)
    check_recovery(run)
    check_absence(run)
    show_bias(run)
    run.finish()


if __name__ == "__main__":
    main()
