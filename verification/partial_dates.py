"""Do dates from one part of a history, and snapshots, give honest answers?

Windows. Only the first few, the first fifth, the middle fifth, the last fifth or the last few
edges are dated, or a random tenth of the first 70%. The undated edges' 90% intervals in time must
cover at least 80% on average, and their order must be no more than 0.02 worse than with no dates:
on every graph of the attachment model, and on average over the real networks. At most 5% may be
open on a side where the history does end. The same is tried with the part named, and with the
first, middle and last fifth of the nodes dated. Further graphs of the model are tried with the
check made to reject them, as it does one in 70.

Snapshots. With three of them, the order inside each period must beat the mean period of an
edge's neighbours by 0.05, and where true times are fine 85 to 95% must be covered.

Ranges. From one edge a range to a thousand, side by side or overlapping, and with all the edges
dated or 30% of them, the intervals must cover 85 to 95% of the dated edges' times.

The real networks need --models, the folder that training/train.py wrote, so that each is dated by
a model that never saw its family.
"""

import argparse
import sys
from collections import defaultdict
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
from checks import PROJECT, Run

import graphage
from graphage.fitting.checks.attachment import ModelCheck
from graphage.structure.ranks import correlation, mean_ranks

sys.path.append(str(PROJECT / "training"))

parser = argparse.ArgumentParser()
parser.add_argument("--data", type=Path, default=PROJECT.parent / "shared" / "data")
parser.add_argument("--models", type=Path, help="the folder of models by fold")
parser.add_argument("--edges", type=int, default=20_000, help="of each real network, at most")
parser.add_argument("--only", choices=["ranges", "simulated", "real"])
run = Run(__doc__, parser)

MODELS = (0.5, 0.8), (0, 1), (1, 0.75), (-1, 0.9)
WINDOWS = {  # by name: the part, and which ranks are dated
    "first 8": ("first", lambda rank, _: rank < 8),
    "first fifth": ("first", lambda rank, _: rank < 0.2 * len(rank)),
    "middle fifth": ("middle", lambda rank, _: abs(rank / len(rank) - 0.5) < 0.1),
    "last fifth": ("last", lambda rank, _: rank >= 0.8 * len(rank)),
    "last 30": ("last", lambda rank, _: rank >= len(rank) - 30),
    "a tenth of the first 70%": (
        "first",
        lambda rank, luck: (rank < 0.7 * len(rank)) & (luck < 0.1),
    ),
}


def covered(history, times, rows):
    if history.time_low is None:
        return 0.0
    return np.mean(((history.time_low <= times) & (times <= history.time_high))[rows])


def try_windows(edges, times, rng, found):
    """Add each window's coverage, gain over no dates, and share of needless open ends."""
    truth, bare = mean_ranks(times), graphage.date(edges).rank
    rank = np.lexsort((rng.random(len(times)), times)).argsort()
    born = np.full(edges.max() + 1, np.inf)
    np.minimum.at(born, edges.ravel(), np.repeat(times, 2))
    node_rank = np.lexsort((rng.random(len(born)), born)).argsort()

    def trial(part, hidden, **known):
        history = graphage.date(edges, **known)
        gain = correlation(history.rank[hidden], truth[hidden])
        gain -= correlation(bare[hidden], truth[hidden])
        needless = {"first": history.time_low, "last": history.time_high}.get(part)
        is_open = 0 if needless is None else np.isinf(needless[hidden]).mean()
        return covered(history, times, hidden), gain, is_open

    for name, (part, choose) in WINDOWS.items():
        hidden = ~choose(rank, rng.random(len(rank)))
        shown = np.where(hidden, np.nan, times)
        found[name].append(trial(part, hidden, times=shown))
        found[f"{name}, named"].append(trial(part, hidden, times=shown, dated_part=part))
        if "fifth" in name and len(edges) >= len(born):
            nodes = np.flatnonzero(choose(node_rank, None))
            node_times = dict(zip(nodes.tolist(), born[nodes], strict=True))
            found[f"{name} of nodes"].append(trial(part, slice(None), node_times=node_times))


def judge_windows(kind, found, worst):
    for name, results in found.items():
        coverage, gain, needless = np.transpose(results)
        run.check(f"{kind}, {name}: coverage", coverage.mean(), 0.8, 1)
        run.check(f"{kind}, {name}: {worst.__name__} gain", worst(gain), -0.02, 2)
        run.check(f"{kind}, {name}: needlessly open", needless.mean(), 0, 0.05)
        run.report(f"  covered under half on {np.sum(coverage < 0.5)} of {len(coverage)}")


def try_snapshots(edges, times):
    """The score inside periods, the neighbours' score, and the coverage if times are fine."""
    cuts = np.unique(np.quantile(times, [1 / 3, 2 / 3, 1], method="lower"))
    period, truth = np.searchsorted(cuts, times), mean_ranks(times)
    ranges = np.c_[np.r_[-np.inf, np.nextafter(cuts, np.inf)][period], cuts[period]]
    history = graphage.date(edges, times=ranges)
    run_inside = (ranges[:, 0] <= history.time) & (history.time <= ranges[:, 1])
    assert len(cuts) < 2 or run_inside.all()
    total, count = (
        np.bincount(edges.ravel(), np.repeat(each, 2)) for each in (period, period * 0 + 1)
    )
    n_around = count[edges].sum(axis=1) - 2
    around = (total[edges].sum(axis=1) - 2 * period) / np.maximum(n_around, 1)
    around = np.where(n_around > 0, around, period)
    periods = [period == each for each in range(len(cuts)) if np.ptp(times[period == each])]
    scores = [
        np.mean([correlation(estimate[rows], truth[rows]) for rows in periods] or np.nan)
        for estimate in (history.rank, around)
    ]
    is_fine = len(np.unique(times)) >= 100
    return *scores, covered(history, times, slice(None)) if is_fine else np.nan


def judge_snapshots(kind, results):
    own, around, coverage = np.nanmean(results, axis=0)
    run.check(f"{kind}, snapshots: gain on the neighbours' {around:.3f}", own - around, 0.05, 1)
    run.check(f"{kind}, snapshots: coverage", coverage, 0.85, 0.95)


def try_ranges(edges, per_range, overlap, share_dated, rng):
    """The coverage, with edges arriving at a steady rate."""
    times = np.sort(rng.uniform(0, len(edges) / per_range, len(edges)))
    earliest = times - rng.random(len(times)) if overlap else np.floor(times)
    is_dated = rng.permutation(len(times)) < share_dated * len(times)
    ranges = np.where(is_dated[:, None], np.c_[earliest, earliest + 1 - 1e-9], np.nan)
    return covered(graphage.date(edges, times=ranges), times, is_dated)


def ranges():
    model, rng = graphage.Attachment(*MODELS[0]), run.generator("ranges")
    sizes = {1: (100, 12), 3: (100, 12), 30: (300, 6), 1000: (8000, 1)}  # edges, and graphs
    for per_range, overlap, share in product(run.count(sizes, [1]), (False, True), (1, 0.3)):
        size, count = sizes[per_range]
        networks = run.networks(model, size, run.count(count, 2))
        found = [try_ranges(each.edges, per_range, overlap, share, rng) for each in networks]
        name = f"{per_range} a range{', overlapping' * overlap}, {share:.0%} dated: coverage"
        run.check(name, np.mean(found), 0.85, 0.95, noise=0.03)


def simulated():
    found, snapshots, rng = defaultdict(list), [], run.generator("simulated")
    rejected = defaultdict(list)
    for parameters in run.count(MODELS, MODELS[:1]):
        for size in run.count((1000, 8000, 8000), (8000,)):
            (network,) = run.networks(graphage.Attachment(*parameters), size, 1)
            try_windows(network.edges, network.times, rng, found)
            snapshots.append(try_snapshots(network.edges, network.times))
    for parameters in run.count(MODELS, MODELS[:1]):
        (network,) = run.networks(graphage.Attachment(*parameters), run.count(2000, 1000), 1)
        with patch.object(ModelCheck, "model_fits", False):
            try_windows(network.edges, network.times, rng, rejected)
    judge_windows("model", found, np.min)
    judge_windows("rejected", rejected, np.min)
    judge_snapshots("model", snapshots)


def real():
    import corpus

    from graphage.dating.pretrained.model import using

    found, snapshots = defaultdict(list), []
    for name, entry in corpus.read_index(run.options.data).items():
        rng, events = run.generator(name), corpus.read_events(entry).first_contacts()
        edges, times, _ = corpus.as_scored(events.take(slice(run.options.edges)), rng)
        if len(edges) >= 100 and np.ptp(times):
            with using(run.options.models / f"fold{entry['fold']}.npz"):
                try_windows(edges, times, rng, found)
                snapshots.append(try_snapshots(edges, times))
    judge_windows(f"{len(snapshots)} real", found, np.mean)
    judge_snapshots("real", snapshots)


if run.options.only in (None, "simulated"):
    simulated()
if run.options.models and run.options.only in (None, "real"):
    real()
if run.options.only in (None, "ranges"):
    ranges()
run.finish()
