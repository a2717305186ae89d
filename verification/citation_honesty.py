"""How well are networks dated whose nodes arrive with all their edges, and is the promise kept?

- Barabási-Albert graphs of 5,000 nodes, from networkx and igraph, with rows, labels and ends
  shuffled: the default scores at least 0.75, 0.83 and 0.90 for m = 2, 3 and 5, its 90% intervals
  cover 87 to 93%, and its 90% root set holds node 0 at least 80% of the time.
- Under the kernel (citations + 1) / age ** a, intervals cover at least 85% for every a from 0 to
  1.5. With fitness, fields or copying they cover 80%. Nothing is promised over 0.1 more than it
  reaches; of a range, the lower end counts as the promise.
- Nor is an undirected graph whose rows have sorted ends, though it is read as directed.
- No graph of either attachment model is taken for such a network.
"""

import itertools
import random
import sys

import igraph
import networkx as nx
import numpy as np
from checks import PROJECT, Run
from scipy.stats import rankdata

import graphage
from graphage.fitting.checks.orientation import recognise_orientation
from graphage.structure.graph import Graph

sys.path.insert(0, str(PROJECT / "tests"))
import grown

run = Run(__doc__)
LEAST_SCORE = {2: 0.75, 3: 0.83, 5: 0.90}
CITATIONS = {
    "Price's model": {},
    "few references": {"references": 2.5},
    "fitness": {"fitness": 0.8},
    "copied references": {"copying": 0.5},
    "lists that lengthen": {"rise": 0.7},
    "fields, mild ageing": {"fields": 20, "memory": 0.3, "copying": 0.3},
    "recent half, fitness, ageing": {
        "window": 0.5,
        "references": 12,
        "fitness": 0.6,
        "memory": 0.4,
    },
    "strong ageing": {"memory": 0.03, "references": 3},
}


def cite(n_papers, rng, references=7, fitness=0.0, copying=0.0, rise=0.0, fields=1, **ageing):
    """Grow citations plainly. ``memory`` is a paper's lifetime, as a share of the papers kept."""
    n_all = int(n_papers / ageing.get("window", 1))
    quality, field = rng.lognormal(0, fitness, n_all), rng.integers(fields, size=n_all)
    trend = (1 + rise) * (np.arange(n_all) / n_all) ** rise
    lengths = rng.poisson(references * trend * rng.lognormal(-0.18, 0.6, n_all))
    freshness = np.exp(np.arange(n_all) / (ageing.get("memory", np.inf) * n_papers))
    n_citations, lists = np.zeros(n_all), [[] for _ in range(n_all)]
    for paper in range(1, n_all):
        pull = (quality * freshness)[:paper] * (n_citations[:paper] + references / 2)
        pull = np.cumsum(pull * np.where(field[:paper] == field[paper], 1, 0.002))
        cited = np.searchsorted(pull, rng.random(lengths[paper]) * pull[-1])
        if len(cited) and lists[cited[0]]:
            copied = 1 + np.flatnonzero(rng.random(len(cited) - 1) < copying)
            cited[copied] = rng.choice(lists[cited[0]], len(copied))
        lists[paper] = sorted(set(cited))
        n_citations[lists[paper]] += 1
    pairs = np.array([(paper, cited) for paper in range(n_all) for cited in lists[paper]])
    return pairs[pairs[:, 1] >= n_all - n_papers]


def trial(edges, times, rng, *, directed, **options):
    """Shuffle, date, and return the score, the promise, the coverage and a hit of the root set."""
    rows, labels = rng.permutation(len(edges)), rng.permutation(edges.max() + 1)
    shown, times = labels[edges[rows]], times[rows]
    if not directed:
        shown = rng.permuted(shown, axis=1)
    history = graphage.date(shown, directed=directed, **options)
    score = np.corrcoef(history.rank, rankdata(times))[0, 1]
    promise = history.expected_correlation or (history.correlation_range or [-1])[0]
    first, last = rankdata(times, "min") - 1, rankdata(times, "max") - 1
    covered = np.mean((history.rank_low <= last) & (history.rank_high >= first))
    return score, promise, covered, labels[0] in history.root_set(0.9)


def judge(name, trials, least_covered, most_covered=1):
    score, promise, covered, _ = np.transpose(trials)
    name += f": {score.mean():.2f}, promised {promise.mean():.2f};"
    run.check(f"{name} covered", covered.mean(), least_covered, most_covered, noise=0.01)
    run.check(f"{name} excess", np.max(promise - score), -2, 0.1)


def barabasi_albert(rng):
    def from_igraph(n_nodes, m, seed):
        random.seed(seed)
        return igraph.Graph.Barabasi(n_nodes, m).get_edgelist()

    def from_networkx(n_nodes, m, seed):
        return list(nx.barabasi_albert_graph(n_nodes, m, seed).edges)

    makers, root_hits = {"networkx": from_networkx, "igraph": from_igraph}, []
    for (name, make), (m, least) in itertools.product(makers.items(), LEAST_SCORE.items()):
        seeds = rng.integers(2**31, size=run.count(10, 1))
        graphs = (np.array(make(5000, m, int(seed))) for seed in seeds)
        trials = np.array([trial(one, one.max(axis=1), rng, directed=False) for one in graphs])
        run.check(f"{name}, m = {m}: score", trials[:, 0].mean(), least, 1, noise=0.005)
        judge(f"{name}, m = {m}", trials, 0.87, 0.93)
        root_hits += trials[:, 3].tolist()
    run.check("90% root sets that hold the first node", np.mean(root_hits), 0.8, 1, noise=0.1)


def simulated_citations(rng):
    for ageing in run.count([0, 0.2, 0.35, 0.5, 0.75, 1, 1.25, 1.5], [0.5, 1]):
        sizes = run.count([500, 1000, 2000, 4000], [1500])
        graphs = (grown.citations(size, rng, ageing=ageing) for size in sizes)
        judge(
            f"ageing {ageing}", [trial(one, one[:, 0], rng, directed=True) for one in graphs], 0.85
        )
    for name, features in CITATIONS.items():
        graphs = (cite(run.count(3000, 1000), rng, **features) for _ in range(run.count(3, 1)))
        judge(name, [trial(one, one[:, 0], rng, directed=True) for one in graphs], 0.8)


def sorted_ends(rng):
    graphs = {
        "random graph": np.array(nx.gnm_random_graph(2000, 8000, int(rng.integers(2**31))).edges),
        "co-authors": grown.coauthors(500, rng).edges,
        "attachment": graphage.Attachment(0.5, 0.5).grow(5000, rng),
    }
    for name, edges in graphs.items():
        labelled = rng.permutation(edges.max() + 1)[edges]
        shuffled = rng.permutation(rng.permuted(labelled, axis=1)).ravel()
        appearance = np.unique(shuffled, return_index=True)[1].argsort().argsort()
        by_appearance = np.sort(appearance[np.unique(labelled, return_inverse=True)[1]])
        forms = np.sort(labelled), by_appearance, by_appearance[:, ::-1]
        times = np.arange(len(edges)) if name != "random graph" else rng.random(len(edges))
        judge(f"sorted {name}", [trial(form, times, rng, directed=True) for form in forms], 0.8)


def false_recognitions(rng):
    taken, count = 0, run.count(2500, 100)
    for _ in range(count):
        n_edges = int(10 ** rng.uniform(1.5, 4.5))
        plain = graphage.Attachment(rng.choice([1, 5]) * rng.uniform(-2, 2), rng.uniform(0, 0.7))
        directed = graphage.DirectedAttachment(
            *rng.dirichlet([1, 1.5, 0.7]), *10 ** rng.uniform(-2, 2, 2)
        )
        for model, as_directed in itertools.product((plain, directed), (False, True)):
            edges = model.grow(n_edges, rng)
            # Only a graph that passes this quick screen can be taken for citations.
            if recognise_orientation(Graph.of(edges), as_directed, rng) is not None:
                taken += graphage.date(edges, directed=as_directed).method == "acyclic"
    run.check(f"readings of attachment graphs taken for citations, of {4 * count}", taken, 0, 0)


for part in barabasi_albert, simulated_citations, sorted_ends, false_recognitions:
    part(run.generator(part.__name__))
run.finish()
