"""On simulated networks, do a root and known dates help, and are the intervals right?

On the attachment model's graphs, a known root may lower the mean score by 0.005 at most, and known
dates by no more than two standard errors of the difference; their intervals must cover 87 to 95%
on average. On outbreaks and phylogenies, ageing must beat attachment on average, and inner nodes
dated from tips must beat their earliest descendant tip.
"""

import sys
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from checks import PROJECT, Run

import graphage
from graphage.structure.graph import Graph
from graphage.structure.lineage import Lineage
from graphage.structure.ranks import correlation, mean_ranks

sys.path.insert(0, str(PROJECT / "tests"))
import grown

run = Run(__doc__)
FIRST_SEED = 7000 * run.options.seed
TREES = {
    "outbreak, R = 1.1": partial(grown.outbreak, 1000, reproduction=1.1),
    "outbreak, R = 2": partial(grown.outbreak, 1000, reproduction=2),
    "phylogeny, R = 1.1": partial(grown.phylogeny, 400, reproduction=1.1, mutations=3),
    "phylogeny, R = 2": partial(grown.phylogeny, 400, reproduction=2, sampled=0.1, mutations=3),
}


def coverage(history, network, rows):
    if history.time_low is None:
        return np.nan
    return np.mean(
        ((history.time_low <= network.times) & (network.times <= history.time_high))[rows]
    )


def root_does_no_harm(sizes, n_seeds):
    gains, n_aged = [], 0
    for seed, (gamma, size, _) in enumerate(
        product((-3, -1, 0, 1), sizes, range(n_seeds)), FIRST_SEED
    ):
        tree = graphage.simulate(graphage.Attachment(gamma), edges=size, seed=seed)
        rooted, free = (
            graphage.date(tree, ignore_times=True, check=False, root=root) for root in (0, None)
        )
        gains.append(correlation(rooted.rank, tree.times) - correlation(free.rank, tree.times))
        n_aged += rooted.method == "pretrained"
    run.check(f"gain from a root ({n_aged} of {len(gains)} trees aged)", np.mean(gains), -0.005, 1)


def dates_do_no_harm(sizes, n_seeds):
    for size in sizes:
        found = {"ten dates": [], "10%": [], "50%": []}
        models = product(((1, 1), (-1, 1), (0.5, 0.6)), range(n_seeds))
        for seed, (parameters, _) in enumerate(models, FIRST_SEED):
            network = graphage.simulate(graphage.Attachment(*parameters), edges=size, seed=seed)
            without = graphage.date(network, ignore_times=True, check=False).rank
            for results, share in zip(found.values(), (10 / size, 0.1, 0.5), strict=True):
                times = grown.keep(network.times, share, np.random.default_rng(seed))
                history, rows = graphage.date(network, times=times), np.isnan(times)
                scores = [
                    correlation(r[rows], network.times[rows]) for r in (history.rank, without)
                ]
                results.append((scores[0] - scores[1], coverage(history, network, rows)))
        for known, results in found.items():
            gain, covered = np.transpose(results)
            noise = 2 * gain.std(ddof=1) / len(gain) ** 0.5 + 1e-9
            run.check(f"{size:,} edges, {known}: gain", gain.mean(), -noise, 1)
            if known != "ten dates":
                run.check(f"{size:,} edges, {known}: coverage", np.nanmean(covered), 0.87, 0.95)


def tree_scores(network):
    truth, inner = mean_ranks(network.times), np.isin(network.edges[:, 1], network.edges[:, 0])
    bare, tips = replace(network, lengths=None), np.where(inner, np.nan, network.times)
    found = [
        correlation(graphage.date(bare, ignore_times=True, method=method).rank, truth)
        for method in ("exact", "auto")
    ]
    bound = Lineage(Graph.of(network.edges, network.roots)).earliest_below(tips)
    found.append(correlation(mean_ranks(bound)[inner], truth[inner]))
    for history in graphage.date(bare, times=tips), graphage.date(network, times=tips):
        found += [correlation(history.rank[inner], truth[inner]), coverage(history, network, inner)]
    return found


def descent_helps(names, n_seeds):
    print("\n| tree | attachment | default | earliest tip | tips | coverage | lengths | coverage |")
    print("|---|" + "--:|" * 7)
    table = []
    for name in names:
        rngs = np.random.default_rng(FIRST_SEED).spawn(n_seeds)
        table.append(np.mean([tree_scores(TREES[name](rng)) for rng in rngs], axis=0))
        print(f"| {name} | {' | '.join(f'{value:.2f}' for value in table[-1])} |")
    attachment, ageing, bound, tips, covered, *_ = np.transpose(table)
    run.check("mean gain from ageing", np.mean(ageing - attachment), 0, 1)
    run.check("least gain over the earliest tip", np.min(tips - bound), 0, 1)
    run.check("least coverage with dated tips", np.min(covered), 0.8, 1, 0.05)


if __name__ == "__main__":
    root_does_no_harm(run.count([60, 500, 5000], [2000]), run.count(4, 1))
    dates_do_no_harm(run.count([200, 1500, 30_000], [6000]), run.count(2, 1))
    descent_helps(run.count(list(TREES), list(TREES)[2:3]), run.count(3, 1))
    run.finish()
