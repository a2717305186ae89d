"""Are m and departure of the undirected model recovered, and what does ignoring them cost?

On timed histories of 100,000 edges (5,000 under a steeply falling kernel), 400 in each setting:

- every estimate's bias is within three Monte Carlo errors plus a quarter of its spread;
- 95% intervals cover 92 to 98%;
- an absent extension has an interval that reaches m = 1 or departure = 0 at least 92% of the time.

From snapshots of 100,000 edges with a whole m, m must be exact and gamma within 0.05. The last
table is for reading: the gamma that each method reports by default when there is an extension.
"""

from dataclasses import asdict

import numpy as np
from checks import Run

import graphage
from graphage import Attachment

ABSENT = {"m": 1, "departure": 0}
SETTINGS = [
    (Attachment(0.5, 0.7, m=2.5), ["m"]),
    (Attachment(1, 0.7, departure=0.3), ["departure"]),
    (Attachment(0, 0.8, m=1.4, departure=0.1), ["m", "departure"]),
    (Attachment(0.8, 0.7), ["m", "departure"]),
]


def recovery(run, model, extensions, n_edges):
    print(model, flush=True)
    networks = run.networks(model, n_edges, run.count(400, 12))
    # With one seed, every fit would share the noise of the same twins, which would pass for bias.
    fits = (graphage.fit(each, extensions=extensions, seed=k) for k, each in enumerate(networks))
    found = [(fit.parameters, fit.intervals) for fit in fits]
    for name in ["gamma", "b", *extensions]:
        truth = asdict(model)[name]
        error = np.array([values[name] - truth for values, _ in found])
        covered = [spans[name][0] <= truth <= spans[name][1] for _, spans in found]
        is_absent = ABSENT.get(name) == truth  # an estimate at its boundary can err only one way
        run.check_share(f"  {name}: covered", covered, 0.92, 1 if is_absent else 0.98)
        if not is_absent:
            most = error.std() * (3 / np.sqrt(len(error)) + 0.25)
            run.check(f"  {name} (sd {error.std():.2g}): bias", error.mean(), -most, most)


def snapshots(run, n_edges):
    for gamma, m in (-2, 2), (0, 5), (0.5, 2), (1, 3), (1.3, 3):
        (network,) = run.networks(Attachment(gamma, 1, m), n_edges, 1)
        fit, name = graphage.fit(network, ignore_times=True), f"snapshot of ({gamma}, 1, {m})"
        run.check(f"{name}: m", fit.parameters.get("m", 1), m, m)
        error = fit.standard_errors["gamma"]
        run.check(f"{name}: gamma", fit.parameters["gamma"], gamma - 0.05, gamma + 0.05, error)


def cost_of_ignoring(run, n_edges):
    print("gamma = 0.8 and b = 0.8, as fitted by default: history, likelihood, ks")
    for extension in {}, {"m": 2}, {"m": 4}, {"departure": 0.1}, {"departure": 0.4}:
        (network,) = run.networks(Attachment(0.8, 0.8, **extension), n_edges, 1)
        fits = [graphage.fit(network, method=name) for name in ("history", "likelihood", "ks")]
        gammas = "  ".join(f"{fit.parameters['gamma']:5.2f}" for fit in fits)
        print(f"  {extension!s:20} gamma {gammas}   b {fits[0].parameters['b']:.2f}")


if __name__ == "__main__":
    run = Run(__doc__)
    for model, extensions in SETTINGS:
        recovery(run, model, extensions, run.count(100_000, 10_000))
    recovery(run, Attachment(-6, 0.4, m=1.5), ["m"], run.count(5000, 1000))
    snapshots(run, run.count(100_000, 3000))
    if not run.quick:
        cost_of_ignoring(run, 100_000)
    run.finish()
