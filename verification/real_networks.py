"""How well does the default date real networks, and is what it promises true?

Every file in the data folder's dated/ is cut to its largest component, with each pair at its first
time. Edges count as undirected, and roots as unknown, unless a table says otherwise. Scores are on
the undated edges. Prints the tables of docs/real-networks.md. It must hold that:

- with 10% known, the mean over the nine networks in NINE is at least 0.71, and on each of them
  intervals cover at least 85% and the promised correlation is within 0.07 of the achieved one;
- with 1% known, or ten dates, the mean over the nine is no lower than with none;
- with the root known, Ebola scores at least 0.60 and the four outbreak trees 0.65 on average;
- with tips dated, a phylogeny's inner nodes score no lower than by their earliest descendant tip,
  and none is dated after it;
- on no network is the mean promise more than 0.1 above the mean score.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from checks import PROJECT, Run

import graphage
from graphage.structure.graph import Graph
from graphage.structure.lineage import Lineage
from graphage.structure.ranks import correlation, mean_ranks

PHYLOGENIES = ["ebola_2017", "zika_auspice", "zika_treetime"]
OUTBREAKS = [*PHYLOGENIES, "measles_hagelloch"]
TREES = [*OUTBREAKS, "twitter_cascade"]
NINE = ["ebola_2017", "zika_treetime", "bitcoin_otc", "collegemsg", "cit_hepth"]
NINE += ["chaos", "interfaces", "fungi", "wtw"]
DIRECTED = ["bitcoin_otc", "cit_hepth", "collegemsg", "wiki_talk_ht"]
FIRST_SEED = 1000

parser = argparse.ArgumentParser()
parser.add_argument("data", nargs="?", type=Path, default=PROJECT.parent / "shared" / "data")
run = Run(__doc__, parser)
overpromises = [0.0]


def load(path, directed=False):
    return graphage.read(path, directed=directed).first_contacts().largest_component()


def measure(name, network, known, n_draws, methods=("auto",)):
    """Each method's mean correlation, pairwise accuracy, coverage and promise; NaN if ever none."""
    runs = [
        graphage.evaluate(network, known=known, seed=FIRST_SEED + draw, methods=list(methods))
        .scores.drop("method", "ran")
        .to_numpy()
        for draw in range(n_draws)
    ]
    means = np.mean(runs, axis=0)
    overpromises.append(means[0, 3] - means[0, 0])
    return means


def header(title, *columns):
    print(f"\n{title}\n\n| network | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")


def row(name, *values):
    cells = [
        value if isinstance(value, str) else "" if np.isnan(value) else f"{value:.2f}"
        for value in values
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def few_dates(networks, n_draws):
    header("Few dates", "edges", "degree", "onion", "no dates", "promised", "ten dates", "1%")
    found = {}
    for name, network in networks.items():
        count = n_draws if name in NINE or network.n_edges <= 10_000 else 1
        auto, onion, degree = measure(name, network, 0, 1, ["auto", "onion", "degree"])
        few = [measure(name, network, k, count)[0, 0] for k in (10 / network.n_edges, 0.01)]
        found[name] = [auto[0], *few]
        row(name, f"{network.n_edges:,}", degree[0], onion[0], auto[0], auto[3], *few)
    none, ten, few = np.mean([found[name] for name in NINE if name in found], axis=0)
    run.check("mean of the nine with ten dates, against none", ten, none, 1)
    run.check("mean of the nine with 1% known, against none", few, none, 1)


def a_tenth(networks, n_draws):
    header("10% known", "correlation", "promised", "pairwise accuracy", "coverage")
    found = {}
    for name, network in networks.items():
        count = n_draws if name in NINE else 5 if network.n_edges < 10_000 else 1
        found[name] = achieved, pairs, coverage, promised = measure(name, network, 0.1, count)[0]
        row(name, achieved, promised, pairs, coverage)
    achieved, _, coverage, promised = np.array([found[name] for name in NINE if name in found]).T
    run.check("mean of the nine with 10% known", achieved.mean(), 0.71, 1)
    run.check("least coverage", coverage.min(), 0.85, 1)
    run.check("largest gap between promise and score", np.abs(promised - achieved).max(), 0, 0.07)


def with_direction(paths):
    header("Direction known", "no dates", "promised", "10% known", "promised", "coverage")
    for name in DIRECTED:
        network = load(paths[name], directed=True)
        none, tenth = measure(name, network, 0, 1)[0], measure(name, network, 0.1, 2)[0]
        row(name, none[0], none[3], tenth[0], tenth[3], tenth[2])


def trees(paths):
    header("Root known", "root alone", "promised", "tips dated", "by earliest tip", "coverage")
    rooted, gains, n_late = {}, [], 0
    for name in TREES:
        network = load(paths[name])
        network = replace(network, roots=np.setdiff1d(*network.edges.T))
        rooted[name], _, _, promised = measure(name, network, 0, 1)[0]
        result = graphage.evaluate(network, known="tips", seed=FIRST_SEED, methods="auto")
        blind, inner = result.history.network, result.hidden
        bound = Lineage(Graph.of(blind.edges, blind.roots)).earliest_below(blind.times)
        by_bound = correlation(mean_ranks(bound)[inner], result.true_rank[inner])
        _, by_tips, _, coverage, *_ = result.scores.row(0)
        row(name, rooted[name], promised, f"{by_tips:.5f}", f"{by_bound:.5f}", coverage or np.nan)
        n_late += np.count_nonzero(result.history.time > bound)
        gains += [by_tips - by_bound] * (name in PHYLOGENIES)
    run.check("Ebola from its root", rooted["ebola_2017"], 0.6, 1)
    run.check("mean of the four outbreaks", np.mean([rooted[name] for name in OUTBREAKS]), 0.65, 1)
    run.check("least gain over the earliest tip", min(gains), 0, 1)
    run.check("nodes dated after a descendant", n_late, 0, 0)


def main():
    folder = run.options.data / "dated"
    paths = {path.name.split(".")[0]: path for path in sorted(folder.glob("*.tsv*"))}
    if not paths:
        print(f"Skipped: there are no networks in {folder}.")
        return
    trees(paths)
    if run.quick:
        a_tenth({"interfaces": load(paths["interfaces"])}, 2)
    else:
        networks = {name: load(path) for name, path in paths.items()}
        a_tenth(networks, 20)
        few_dates(networks, 20)
        with_direction(paths)
    run.check("largest promise above the score", np.nanmax(overpromises), 0, 0.1)
    run.finish()


if __name__ == "__main__":
    main()
