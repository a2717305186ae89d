"""Are phylogenies' roots and inner nodes dated well, with honest intervals, whatever grew them?

Over six kinds of tree, the 90% intervals of roots and of inner nodes must cover 85 to 95%, and 80%
or more in each kind. The median root error must be at most half that of root-to-tip regression.
A mistyped date or an overlong branch must be named, and move the root by under a tenth of the
tree's height. Errors are in heights of the tree. With --treetime, neither error may be above
TreeTime's on the same trees. Trees that are unrooted, unresolved, thinly dated or without a usable
clock must have 80% of their roots covered, as must rapid radiations. Where tree builders write
token lengths, inner nodes must be covered 85 to 95% too, and without any lengths 80% or more.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from checks import PROJECT, Run

import graphage

sys.path.insert(0, str(PROJECT / "tests"))
from dated_trees import PHYLOGENIES, phylogenies, radiation, sampled_by_clade, with_clock
from treetime_peer import by_treetime

parser = argparse.ArgumentParser()
PARTS = ("coverage", "outliers", "untidy", "tokens", "bare")
parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
parser.add_argument("--tips", type=int, default=60, help="in all parts but untidy")
parser.add_argument("--treetime", type=Path, metavar="CACHE", help="a folder for its answers")
run = Run(__doc__, parser)


def trees(kind, count, n_tips=run.options.tips):
    return phylogenies(kind, count, n_tips, run.options.seed + 1000 * run.quick)


def by_regression(truth):
    """Where the line through the tips' dates and distances from the root reaches no distance."""
    distance = np.zeros(len(truth.time))
    for node in range(1, len(distance)):
        distance[node] = distance[truth.parent[node]] + truth.lengths[node - 1]
    slope, intercept = np.polyfit(truth.time[truth.is_tip], distance[truth.is_tip], 1)
    return -intercept / slope


def errors(truth, times):
    """The root's error, and the mean over the inner nodes."""
    miss = np.abs(times - truth.time) / np.ptp(truth.time)
    return miss[0], miss[~truth.is_tip].mean()


def covered(truth, history):
    _, low, high = history.node_times
    return (low <= truth.time) & (truth.time <= high)


def coverage():
    roots, inner, rates, ours, regression, n_named = [], [], [], [], [], []
    for kind in PHYLOGENIES:
        count = run.count(200, 4)
        for truth in trees(kind, count):
            history = graphage.date(truth.network(truth.tip_dates))
            is_in, found = covered(truth, history), history.parameters
            roots.append(is_in[0])
            inner.append(is_in[~truth.is_tip].mean())
            low, high = (found.get(f"clock_rate_{end}", np.nan) for end in ("low", "high"))
            rates.append(low <= truth.rate <= high)  # no rate counts as a miss
            ours.append(errors(truth, history.node_times.time)[0])
            regression.append(abs(by_regression(truth) - truth.time[0]) / np.ptp(truth.time))
            n_named.append(len(history.outliers))
        ratio = np.median(ours[-count:]) / np.median(regression[-count:])
        run.report(f"{kind}: median root error is {ratio:.2f} of regression's")
        run.check_share(f"{kind}: roots covered", roots[-count:], 0.8, 1)
        run.check(f"{kind}: inner nodes covered", np.mean(inner[-count:]), 0.8, 1, 0.04)
    run.check_share("all roots covered", roots, 0.85, 0.95)
    run.check("all inner nodes covered", np.mean(inner), 0.85, 0.95, 0.02)
    run.check_share("rates inside their 95% interval", rates, 0.9, 1)
    ratio = np.median(ours) / np.median(regression)
    run.check("median root error over root-to-tip regression's", ratio, 0, 0.5, 0.2)
    run.check("sound tips and branches named, per tree", np.mean(n_named), 0, 0.05, 0.05)


def outliers():
    rng = run.generator("outliers")
    sound = [truth for kind in PHYLOGENIES for truth in trees(kind, run.count(17, 1))]
    before = [graphage.date(truth.network(truth.tip_dates)) for truth in sound]
    # Where the sound tree's clock is faint, a wrong date is as likely as a slow rate.
    is_clear = np.array([each.diagnostics["clock_z_score"] > 4 for each in before])
    for fault in "date ten years early", "date ten years late", "overlong branch":
        named, mentioned, moves = [], [], []
        for truth, clean in zip(sound, before, strict=True):
            tip, height = rng.choice(np.flatnonzero(truth.is_tip)), np.ptp(truth.time)
            dates, lengths = truth.tip_dates, truth.lengths.copy()
            if fault == "overlong branch":
                lengths[tip - 1] += 5 * truth.rate * height
            else:
                dates[tip] += 10 if "late" in fault else -10
            history = graphage.date(truth._replace(lengths=lengths).network(dates))
            named.append(tip in history.outliers)
            mentioned.append(f"'{tip}'" in history.summary())
            moves.append(abs(history.node_times.time[0] - clean.node_times.time[0]) / height)
        stays = np.less(moves, 0.1)
        run.check_share(f"{fault}: set aside", named, 0.9, 1)
        run.check_share(f"{fault}: named in the summary", mentioned, 0.98, 1)
        run.check_share(f"{fault}: root moved under a tenth", stays, 0.9, 1)
        run.report(
            f"{fault}: of {is_clear.sum()} with a clear clock, {np.sum(named & is_clear)} set "
            f"aside, and {np.sum(stays & is_clear)} roots moved under a tenth"
        )


def untidy():
    """Trees as they come: unrooted, unresolved, with few or rough dates, or with no clock."""
    rng, found = run.generator("untidy"), {}
    for kind in PHYLOGENIES:
        for truth in trees(kind, run.count(17, 1), 40):
            unrooted, collapsed = truth.unrooted(), truth.collapsed()
            network, years = truth.network(truth.tip_dates), np.floor(truth.tip_dates)
            is_dated = rng.random(len(years)) < 0.25
            is_late = truth.tip_dates > np.nanmedian(truth.tip_dates)
            for name, changed in {
                "unrooted": unrooted,
                "polytomies": collapsed.network(collapsed.tip_dates),
                "unrooted, resolved at random": truth.as_built(rng).unrooted(),
                "a quarter dated": truth.network(np.where(is_dated, truth.tip_dates, np.nan)),
                "the later half undated": truth.network(np.where(is_late, np.nan, truth.tip_dates)),
                "no lengths": replace(network, lengths=None),
                "unrooted, no lengths": replace(unrooted, lengths=None),
                "years alone": truth.network(np.c_[years, years + 1]),
                "shuffled lengths": replace(network, lengths=rng.permutation(truth.lengths)),
                "unrooted, shuffled": replace(unrooted, lengths=rng.permutation(unrooted.lengths)),
            }.items():
                history = graphage.date(changed)
                root = history.oldest(1).row(0, named=True)
                if root["time"] is None:  # all of one year
                    continue
                is_in = root["time_low"] <= truth.time[0] <= root["time_high"]
                found.setdefault(name, []).append((is_in, "no clock" in history.summary()))
    for _ in range(run.count(50, 3)):
        grown = radiation(40, rng, lasting=rng.uniform(0.02, 0.8))
        truth = with_clock(grown, rng, substitutions=rng.uniform(2, 12))
        for each in truth, truth.collapsed():
            history = graphage.date(each.network(each.tip_dates))
            outcome = covered(each, history)[0], "no clock" in history.summary()
            found.setdefault("rapid radiations", []).append(outcome)
    for name, outcomes in found.items():
        is_in, has_no_clock = np.transpose(outcomes)
        run.check_share(f"{name}: roots covered", is_in, 0.8, 1)
        run.report(f"{name}: said to show no clock in {has_no_clock.mean():.0%}")


def tokens():
    """Token lengths in place of 0, with the branchings that they join in any order."""
    rng = run.generator("tokens")
    for substitutions in 3, 1, 0.3:
        found = {"at random": [], "truly": []}
        for kind in PHYLOGENIES:
            for grown in trees(kind, run.count(17, 1)):
                truth = with_clock(grown, rng, substitutions=substitutions)
                for order, each in (
                    ("at random", truth.as_built(rng)),
                    ("truly", truth.with_tokens()),
                ):
                    is_in = covered(each, graphage.date(each.network(each.tip_dates)))
                    found[order].append((is_in[0], is_in[~each.is_tip].mean()))
        for order, outcomes in found.items():
            roots, inner = np.transpose(outcomes)
            name = f"{substitutions} a branch, tokens ordered {order}"
            run.check_share(f"{name}: roots covered", roots, 0.8, 1)
            run.check(f"{name}: inner nodes covered", inner.mean(), 0.85, 0.95, 0.04)


def bare():
    """No lengths, where the tips' dates mislead a coalescent about the lag before them."""
    rng, n_tips = run.generator("bare"), run.options.tips
    for name, grow in {
        "sampled by clade": lambda: sampled_by_clade(n_tips, rng, delay=rng.uniform(0.3, 3)),
        "rapid radiations": lambda: radiation(n_tips, rng, lasting=rng.uniform(0.02, 0.8)),
    }.items():
        found = []
        for truth in (grow() for _ in range(run.count(100, 3))):
            is_in = covered(truth, graphage.date(truth.network(truth.tip_dates)))
            found.append((is_in[0], is_in[~truth.is_tip].mean()))
        roots, inner = np.transpose(found)
        run.check_share(f"no lengths, {name}: roots covered", roots, 0.8, 1)
        run.check_share(f"no lengths, {name}: inner nodes covered", inner, 0.8, 1)


def treetime(cache):
    cache.mkdir(exist_ok=True)
    ours, theirs = [], []
    for kind in PHYLOGENIES:
        for truth in trees(kind, run.count(17, 1), 25):
            if not np.isnan(times := by_treetime(truth, cache)[0]).any():
                theirs.append(errors(truth, times))
                history = graphage.date(truth.network(truth.tip_dates))
                ours.append(errors(truth, history.node_times.time))
    for average in np.median, np.mean:
        ratios = average(ours, axis=0) / average(theirs, axis=0)
        for name, ratio in zip(("root", "inner-node"), ratios, strict=True):
            title = f"{average.__name__} {name} error over TreeTime's ({len(ours)} trees)"
            run.check(title, ratio, 0, 1, 0.3)


for part in run.options.parts:
    dict(zip(PARTS, (coverage, outliers, untidy, tokens, bare), strict=True))[part]()
if run.options.treetime:
    treetime(run.options.treetime)
run.finish()
