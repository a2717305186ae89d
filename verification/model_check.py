"""Does the check that ``date`` runs accept the model's own graphs, and reject others?

Level: with gamma estimated from each graph, as by default, and again with gamma given, at most 5%
are rejected at each size, and at most 2% in all. No one setting may be rejected so often that a
rate of 5% would do so in fewer than 1 run in 1,000. Power: each other kind of graph is rejected
at least 90% of the time. The screen for plain misfits rejects at most 0.2% of the model's graphs.

Small trees: where a branching process is preferred, the model's own trees lose under 0.01 of
correlation on average. For those trees and for outbreaks alike, the promise holds 85% of the time
(a range, or a number to within 0.1), and intervals cover 80%. On average neither is promised over
0.1 more than it reaches. A number without a range is not over 0.03 less.
"""

import heapq
import itertools
from collections import defaultdict

import networkx as nx
import numpy as np
from checks import Run
from scipy.stats import binom

import graphage
from graphage.dating.priors.attachment import AttachmentModel
from graphage.fitting.checks.screen import plain_misfit
from graphage.models.attachment import Attachment, grow_to_plan
from graphage.structure.graph import Graph
from graphage.structure.ranks import correlation

GAMMAS = (-10, -3, -1, 0, 0.5, 1, 1.2, 1.5, 2, 3, 10)
# b, and the share of edges that start a component
MIXES = ((1, 0), (0.75, 0), (0.3, 0), (0.02, 0), (0.8, 0.05))
GRAPHS_PER_SETTING = {20: 2, 100: 6, 1000: 3, 10_000: 2, 100_000: 2, 1_000_000: 1}
OTHERS = {
    "Barabási-Albert, m = 2": lambda n, seed: nx.barabasi_albert_graph(n // 2, 2, seed),
    "Barabási-Albert, m = 5": lambda n, seed: nx.barabasi_albert_graph(n // 5, 5, seed),
    "Erdős-Rényi, degree 4": lambda n, seed: nx.gnm_random_graph(n // 2, n, seed),
    "Erdős-Rényi, degree 10": lambda n, seed: nx.gnm_random_graph(n // 5, n, seed),
    "square lattice": lambda n, seed: nx.grid_2d_graph(*[round((n / 2) ** 0.5)] * 2),
    "small world": lambda n, seed: nx.watts_strogatz_graph(n // 2, 4, 0.1, seed),
    "uniform random tree": lambda n, seed: nx.random_labeled_tree(n + 1, seed=seed),
    "binary tree": lambda n, seed: nx.full_rary_tree(2, n + 1),
    "random edges on five nodes": lambda n, seed: nx.MultiGraph(
        np.random.default_rng(seed).integers(5, size=(n, 2)).tolist()
    ),
    "chain": lambda n, seed: nx.path_graph(n + 1),
}


def is_rejected(graph, rng, gamma=None):
    return AttachmentModel(graph, gamma, True, rng, rng, None, None).is_rejected


def own_graph(gamma, b, start_share, n_edges, rng):
    if not start_share:
        return Graph.of(Attachment(gamma, b).grow(n_edges, rng))
    chances = [start_share, (1 - start_share) * b, (1 - start_share) * (1 - b)]
    return Graph.of(grow_to_plan(gamma, rng.choice(3, n_edges - 1, p=chances), rng))


def level(run, counts, gammas):
    rng, by_setting, overall = run.generator("level"), defaultdict(list), []

    def check(name, found, most):
        for kind, rejected in zip(("estimated", "given"), np.transpose(found), strict=True):
            run.check_share(f"{name}: rejected with gamma {kind}", rejected, 0, most)

    for n_edges, count in counts.items():
        found = []
        for gamma, mix in itertools.product(gammas, MIXES):
            for _ in range(count):
                graph = own_graph(gamma, *mix, n_edges, rng)
                found.append((is_rejected(graph, rng), is_rejected(graph, rng, gamma)))
                by_setting[gamma, *mix].append(found[-1][0])
        check(f"{n_edges:,} edges", found, 0.05)
        overall += found
    check("all sizes", overall, 0.02)
    chance = {key: binom.sf(sum(each) - 1, len(each), 0.05) for key, each in by_setting.items()}
    worst = min(chance, key=chance.get)
    run.check(f"chance of the rejections at (gamma, b, starts) = {worst}", chance[worst], 0.001, 1)


def power(run, sizes, count):
    rng = run.generator("power")
    for (name, make), n_edges in itertools.product(OTHERS.items(), sizes):
        peers = (make(n_edges, int(seed)) for seed in rng.integers(2**31, size=count))
        lists = (list(nx.convert_node_labels_to_integers(peer).edges()) for peer in peers)
        rejected = [is_rejected(Graph.of(np.array(one)), rng) for one in lists]
        run.check_share(f"{name}, {n_edges:,} edges: rejected", rejected, 0.9, 1)


def screen(run, counts):
    rng = run.generator("screen")
    rejected = [
        plain_misfit(own_graph(gamma, *mix, n_edges, rng), rng) is not None
        for n_edges, count in counts.items()
        for gamma, mix in itertools.product(GAMMAS * count, MIXES)
    ]
    run.check_share(f"{len(rejected):,} own graphs: rejected by the screen", rejected, 0, 0.002)


def outbreak(n_edges, rng):
    """The first cases of an outbreak with 1.2 children to a case, and regular waits."""
    while True:
        waiting, edges = [(0.0, -1)], []
        while waiting and len(edges) <= n_edges:
            time, parent = heapq.heappop(waiting)
            for wait in rng.gamma(2, size=rng.negative_binomial(2, 2 / 3.2)):
                heapq.heappush(waiting, (time + wait, len(edges)))
            edges.append((parent, len(edges)))
        if len(edges) > n_edges:
            return np.array(edges[1:])


def judge_promises(run, name, histories):
    order, found = np.arange(len(histories[0].rank)), []
    for history in histories:
        reached, number = correlation(history.rank, order), history.expected_correlation
        low, high = history.correlation_range or (number - 0.1, number + 0.1)
        covered = np.mean((history.rank_low <= order) & (order <= history.rank_high))
        excess, is_alone = (number or reached) - reached, history.correlation_range is None
        found.append((low <= reached <= high, covered, excess, excess * is_alone))
    holds, covered, excess, alone = np.transpose(found)
    run.check_share(f"{name}: the promise holds", holds, 0.85, 1)
    run.check(f"{name}: coverage", covered.mean(), 0.8, 1, covered.std() / len(covered) ** 0.5)
    error = excess.std() / len(excess) ** 0.5
    run.check(f"{name}: promised in excess", excess.mean(), -1, 0.1, error)
    run.check(f"{name}: the same, by a number alone", alone.mean(), -0.03, 0.1, error)
    if excess.any():
        numbers = excess[excess != 0]
        run.report(f"  the {len(numbers)} that were promised a number: {numbers.mean():.2f}")


def small_trees(run, sizes, count):
    rng = run.generator("small trees")
    for n_edges in sizes:
        order, histories, losses = np.arange(n_edges), [], []
        for gamma in (-3, -1, 0, 1, 1.5) * count:
            tree = Attachment(gamma).grow(n_edges, rng)
            histories.append(history := graphage.date(tree))
            by_model = (
                graphage.date(tree, check=False) if history.method == "pretrained" else history
            )
            losses.append(correlation(by_model.rank, order) - correlation(history.rank, order))
        error = np.std(losses) / np.sqrt(len(losses))
        run.check(f"own trees of {n_edges} edges: loss", np.mean(losses), -1, 0.01, error)
        judge_promises(run, f"own trees of {n_edges}", histories)
        outbreaks = [graphage.date(outbreak(n_edges, rng)) for _ in range(run.count(10, 2) * count)]
        judge_promises(run, f"outbreaks of {n_edges}", outbreaks)


if __name__ == "__main__":
    run = Run(__doc__)
    level(
        run, run.count(GRAPHS_PER_SETTING, {100: 1, 20_000: 1}), run.count(GAMMAS, (-3, 0.5, 1.5))
    )
    power(run, run.count([1000, 20_000], [1000]), run.count(10, 1))
    screen(run, run.count({100: 8, 500: 8, 3000: 4, 15_000: 3, 60_000: 1}, {500: 1}))
    small_trees(run, run.count([20, 50, 120], [50]), run.count(20, 1))
    run.finish()
