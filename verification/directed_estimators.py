"""Are the directed estimators as accurate as claimed, and are their errors honest?

At (alpha, beta, gamma, delta_in, delta_out) = (0.3, 0.4, 0.3, 1, 1):

- over 500 networks of 100,000 edges, the offsets' RMSE by joint is at most 0.9 of snapshot's;
- on those networks, errors from simulation are 0.8 to 1.25 times the measured spread;
- 95% intervals cover 92 to 98% for history, and 90 to 98% for joint and snapshot. Those two
  refit 100 simulations for each network, so their coverage is measured at 10,000 edges.
"""

import numpy as np
from checks import Run
from directed_common import METHODS, P0, covers, estimates

import graphage

NAMES = "alpha", "delta_in", "delta_out"
FIVE_SCENARIOS = graphage.DirectedAttachment(0.2, 0.45, 0.2, 1.5, 0.7, xi=0.1, rho=0.05)


def check_accuracy(run):
    n_edges, count = run.count(100_000, 20_000), run.count(500, 40)
    found = estimates(run.networks(P0, n_edges, count))
    rmse = {
        method: {
            name: np.sqrt(np.nanmean((found[method][name] - getattr(P0, name)) ** 2))
            for name in NAMES
        }
        for method in METHODS
    }
    for method in METHODS:
        print(f"RMSE by {method:9}", *(f"{name} {rmse[method][name]:.4f}" for name in NAMES))
    for name in NAMES[1:]:
        ratio = rmse["joint"][name] / rmse["snapshot"][name]
        run.check(f"RMSE of {name}, joint over snapshot", ratio, 0, 0.9, 0.6 / np.sqrt(count))
    for method in ("joint", "snapshot", "extremes"):
        networks = run.networks(P0, n_edges, run.count(25, 1))
        fits = [graphage.fit(network, method=method) for network in networks]
        for name in (*NAMES, "iota_in"):
            reported = np.nanmean([fit.spread(name).standard_error for fit in fits])
            ratio = reported / np.nanstd(found[method][name], ddof=1)
            run.check(f"{method}: error of {name} over its spread", ratio, 0.8, 1.25, noise=0.15)


def check_coverage(run, method, model, n_edges, count, least, names=NAMES):
    hits = []
    for seed, network in enumerate(run.networks(model, n_edges, count)):
        found = graphage.fit(network, method=method, seed=seed)
        hits.append([covers(found, name, model) for name in names])
    for name, column in zip(names, np.transpose(hits), strict=True):
        run.check_share(f"{method}, {n_edges:,} edges: {name} covered", column, least, 0.98)


def main():
    run = Run(__doc__)
    check_accuracy(run)
    check_coverage(run, "history", P0, 100_000, run.count(1000, 30), 0.92)
    everything = (*NAMES, "xi", "rho")
    check_coverage(run, "history", FIVE_SCENARIOS, 2000, run.count(1000, 50), 0.92, everything)
    for method in ("joint", "snapshot"):
        check_coverage(run, method, P0, 10_000, run.count(500, 8), 0.90)
    run.finish()


if __name__ == "__main__":
    main()
