"""Are missing onsets, the serial interval and uncertain infectors estimated well and honestly?

Imputed onsets must be at least as accurate as least squares with a normal serial interval, and
their 90% intervals must cover 85 to 95%, or 80% when the latest quarter is missing. The mean serial
interval's 95% interval must cover 90%. Infectors' probabilities, in five bins, must be within 0.05
of how often they are right. --trees adds real outbreaks, as tables of source, target and time.
"""

import argparse
import re
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from checks import PROJECT, Run
from scipy import sparse
from scipy.sparse.linalg import lsqr

import graphage

sys.path.insert(0, str(PROJECT / "tests"))
from dated_trees import outbreak

parser = argparse.ArgumentParser()
parser.add_argument("--trees", nargs="*", type=Path, default=[])
parser.add_argument("--only", default="", help="a pattern that the names of checks must match")
run = Run(__doc__, parser)


def by_least_squares(edges, dates):
    """The undated times and the one mean wait that leave the least squared error in the waits."""
    rows, is_open = np.arange(len(edges)).repeat(2), np.isnan(dates)
    waits = sparse.csc_array((np.tile([-1.0, 1], len(edges)), (rows, edges.ravel())))
    design = sparse.hstack([waits[:, is_open], -np.ones((len(edges), 1))])
    middle, times = np.nanmean(dates), dates.copy()
    found = lsqr(design, -waits @ np.nan_to_num(dates - middle), atol=1e-10, btol=1e-10)[0]
    times[is_open] = middle + found[:-1]
    return times


def impute(network, truth, is_hidden):
    """The history, and each hidden onset's error, the baseline's, and whether it is covered."""
    dates = np.where(is_hidden, np.nan, truth)
    history = graphage.date(replace(network, node_times=dates), method="calendar")
    time, low, high = history.node_times
    errors = np.abs([time - truth, by_least_squares(network.edges, dates) - truth])
    return history, np.c_[errors.T, (low <= truth) & (truth <= high)][is_hidden]


def check_onsets(name, outcomes, least, most):
    ours, baseline, covered = np.vstack(outcomes).mean(axis=0)
    run.check(f"{name}: error over the baseline's ({baseline:.3g})", ours / baseline, 0, 1, 0.1)
    run.check(f"{name}: covered", covered, least, most, 0.05)


def simulated(name, n_cases, *, is_late=False, **options):
    rng, outcomes, holds = run.generator(name), [], []
    for _ in range(run.count(100, 12)):
        truth = outbreak(n_cases, rng, **options)
        count = len(truth.time)
        is_hidden = (np.arange(count) if is_late else rng.permutation(count)) >= 0.75 * count
        history, outcome = impute(truth.network(None), truth.time, is_hidden)
        low, high = (history.parameters[f"serial_interval_mean_{end}"] for end in ("low", "high"))
        outcomes.append(outcome)
        holds.append(low <= 10 <= high)
    check_onsets(name, outcomes, *((0.8, 1) if is_late else (0.85, 0.95)))
    run.check_share(f"{name}: serial interval covered", holds, 0.9, 1)


def infectors():
    """Half the cases get one or two false infectors, drawn from the cases before them."""
    rng, chances, is_right = run.generator("infectors"), [], []
    for _ in range(run.count(100, 6)):
        truth = outbreak(80, rng, reproduction=1.3)
        false = [
            (decoy, case)
            for case in np.flatnonzero(rng.random(80) < 0.5)
            if case > 3
            for decoy in rng.choice(case, rng.integers(1, 3), replace=False)
            if decoy != truth.parent[case]
        ]
        edges = np.vstack([truth.edges, false])
        is_unsure = np.bincount(edges[:, 1])[edges[:, 1]] > 1
        network = truth.network(np.where(rng.random(80) < 0.1, np.nan, truth.time))
        history = graphage.date(replace(network, edges=edges, alternatives=is_unsure))
        chances.append(history.edges["probability"].to_numpy()[is_unsure])
        is_right.append((edges[:, 0] == truth.parent[edges[:, 1]])[is_unsure])
    chances, is_right = np.concatenate(chances), np.concatenate(is_right)
    for fifth in range(5):
        chosen = np.minimum(chances * 5 // 1, 4) == fifth
        gap, count = np.mean(is_right[chosen] - chances[chosen]), chosen.sum()
        name = f"infectors from {fifth / 5:.1f} (of {count}): share right less probability"
        run.check(name, gap, -0.05, 0.05, 0.5 / np.sqrt(count))


def real(path, share=0.25):
    table, rng = pl.read_csv(path, separator="\t"), run.generator(path.name)
    labels, edges = np.unique(table.select("source", "target").to_numpy(), return_inverse=True)
    network = graphage.Network(edges.reshape(-1, 2), labels, directed=True)
    if (is_unsure := table["target"].is_duplicated().to_numpy()).any():
        network = replace(network, alternatives=is_unsure)
    truth = np.full(len(labels), np.nan)
    truth[network.edges[:, 1]] = table["time"]
    # A small outbreak is hidden more often, or chance would decide between close errors.
    count = int(np.clip(2000 // (share * len(truth)), 8, 50)) if share < 0.5 else 8
    hidden = ((rng.random(len(truth)) < share) & ~np.isnan(truth) for _ in range(count))
    outcomes = [impute(network, truth, each)[1] for each in hidden]
    if share < 0.5:
        check_onsets(path.name, outcomes, 0.85, 0.95)
    else:
        run.check(f"{path.name}, a tenth dated: covered", np.vstack(outcomes)[:, 2].mean(), 0.8, 1)


checks = {
    "20 cases": partial(simulated, n_cases=20),
    "ended": partial(simulated, n_cases=60, ends=True),
    "growing fast": partial(simulated, n_cases=60, reproduction=2.5, sd=6),
    "siblings alike": partial(simulated, n_cases=60, shared=0.6),
    "latest quarter missing": partial(simulated, n_cases=60, is_late=True),
    "infectors": lambda _: infectors(),
    **dict.fromkeys(map(str, run.options.trees), lambda name: real(Path(name))),
    **{f"tenth of {path}": lambda _, path=path: real(path, 0.9) for path in run.options.trees},
}
for name, check in checks.items():
    if re.search(run.options.only, name):
        check(name)
run.finish()
