"""Does the general model name the mechanisms of histories from plain, independent simulators?

Each history has 15,000 edges, grown by one mechanism or two, and its rows are shuffled. In the
first group the simulator's rule has the model's own form for degree, so the exponent and its
interval are checked too. In the second only the names are.
"""

import argparse
import itertools

import numpy as np
import polars as pl
from checks import Run
from plain_growth import grow

import graphage

MIXED = {"old_choosers": 0.7, "m": 1}
DIRECTED = {"directed": True, **MIXED}
OF_THE_FORM = [
    {"degree": 0.0},
    {"degree": 1.0, "m": 1},
    {"degree": 0.6, **MIXED},
    {"ageing": -1.0},
    {"recency": 3.0},
    {"fitness": 1.0},
    {"closure": 4.0, **MIXED},
    {"reciprocity": 5.0, **DIRECTED},
    {"repeat": 5.0, "repeats": True, **DIRECTED},
    {"homophily": 1.5},
    {"degree": 1.0, "ageing": -1.0, "m": 1},
    {"degree": 0.8, "ageing": -0.5, "directed": True},
    {"degree": 0.7, "recency": 2.0, "memory": 50.0, **DIRECTED},
    {"degree": 1.0, "fitness": 0.7, "directed": True},
    {"degree": 0.5, "fitness": 1.0, **MIXED},
    {"degree": 0.8, "closure": 3.0, **DIRECTED},
    {"degree": 1.0, "reciprocity": 5.0, **DIRECTED},
    {"degree": 0.7, "repeat": 4.0, "repeats": True, **MIXED},
    {"degree": 1.0, "homophily": 1.0, "directed": True},
    {"fitness": 1.0, "ageing": -0.7, "directed": True},
]
OF_ANOTHER_FORM = [
    {"degree": 1.0, "offset": 5.0},
    {"lifetime": 300.0},
    {"triads": 0.5},
    {"degree": 1.0, "triads": 0.5},
    {"degree": 1.0, "triads": 0.4, **MIXED},
    {"degree": 1.0, "replies": 0.5, **DIRECTED},
]
MECHANISM_OF = {name: name for name in ("degree", "ageing", "recency", "fitness", "closure")}
MECHANISM_OF |= {name: name for name in ("reciprocity", "repeat", "homophily")}
MECHANISM_OF |= {"lifetime": "ageing", "triads": "closure", "replies": "reciprocity"}


def fitted(rule, n_edges, seed):
    """Grow a history, hide what its rows and ends give away, fit it, and say if it is named."""
    edges, times, groups, _ = grow(n_edges, seed, **rule)
    rng, directed = np.random.default_rng(seed), rule.get("directed", False)
    order, edges = rng.permutation(n_edges), edges if directed else rng.permuted(edges, axis=1)
    labels, table = np.arange(len(groups)), pl.DataFrame({"group": groups})
    network = graphage.Network(edges[order], labels, times[order], directed, node_data=table)
    found = graphage.fit(network, "general", seed=seed)
    truth = {MECHANISM_OF[name] for name in MECHANISM_OF if rule.get(name)}
    is_named = set(found.mechanisms) == truth
    if not is_named:
        print(f"  {rule}, seed {seed}: named {', '.join(found.mechanisms) or 'nothing'}")
    return found, is_named


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--repeats", type=int, default=5, help="histories for each rule")
    parser.add_argument("--edges", type=int, default=15_000)
    run = Run(__doc__, parser)
    n_edges, repeats = run.count(run.options.edges, 4000), run.count(run.options.repeats, 1)
    # Rules that shared a seed would share its luck, and miss together.
    seeds = itertools.count(10**6 * run.options.seed)
    named, near, covered, others_covered, passed = [], [], [], [], []
    for rule in OF_THE_FORM[:: run.count(1, 4)]:
        errors = []
        for seed in itertools.islice(seeds, repeats):
            found, is_named = fitted(rule, n_edges, seed)
            truth, (low, high) = rule.get("degree", 0.0), found.intervals["degree"]
            named.append(is_named)
            near.append(abs(found.parameters["degree"] - truth) <= 0.1 + 0.05 * ("fitness" in rule))
            covered.append(low <= truth <= high)
            passed.append(found.model_fits)
            errors.append((found.parameters["degree"] - truth) / found.standard_errors["degree"])
            for name in rule.keys() & found.parameters.keys() - {"degree"}:
                others_covered.append(
                    found.intervals[name][0] <= rule[name] <= found.intervals[name][1]
                )
        run.report(
            f"{rule}: degree is off by {np.round(errors, 1)} standard errors; "
            f"{sum(passed[-repeats:])} of {repeats} pass"
        )
    run.check_share("mechanisms named exactly", named, 0.9, 1)
    run.check_share("exponent within 0.1, or 0.15 with fitness", near, 0.9, 1)
    run.check_share("95% intervals that cover the exponent", covered, 0.9, 0.98)
    run.check_share("95% intervals that cover the other terms", others_covered, 0.9, 1)
    run.check_share("fits that pass their test", passed, 0.9, 1)
    rules = OF_ANOTHER_FORM[:: run.count(1, 5)]
    named = [fitted(rule, n_edges, next(seeds))[1] for rule in rules * repeats]
    run.check_share("named exactly, for rules of another form", named, 0.9, 1)
    run.finish()


if __name__ == "__main__":
    main()
