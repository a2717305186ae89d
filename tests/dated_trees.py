"""Phylogenies and outbreaks whose true times are known, for tests, verification and benchmarks."""

import heapq
from typing import NamedTuple

import numpy as np

from graphage import Network
from graphage.posterior.calendar.tree import DatedTree
from graphage.structure.graph import Graph

SITES = 20_000


class Truth(NamedTuple):
    """Node 0 is the root, and edge i leads to node i + 1. ``lengths`` are per site."""

    parent: np.ndarray
    time: np.ndarray
    lengths: np.ndarray | None = None
    rate: float | None = None

    @property
    def edges(self):
        return np.c_[self.parent[1:], np.arange(1, len(self.parent))]

    @property
    def is_tip(self):
        return ~np.isin(np.arange(len(self.parent)), self.parent)

    @property
    def tip_dates(self):
        return np.where(self.is_tip, self.time, np.nan)

    def tree(self, earliest, latest=None):
        graph = Graph.of(self.edges, np.array([0]))
        return DatedTree.of(graph, earliest, earliest if latest is None else latest)

    def network(self, dates):
        """Rooted, with these dates or ranges for the nodes."""
        labels = np.arange(len(self.parent))
        return Network(
            self.edges, labels, directed=True, roots=[0], node_times=dates, lengths=self.lengths
        )

    def unrooted(self):
        """With dated tips, and the root's two branches joined, as tree builders leave it."""
        at_root = self.parent[1:] == 0
        edges = np.vstack([self.edges[~at_root], self.edges[at_root, 1]]) - 1
        lengths = np.r_[self.lengths[~at_root], self.lengths[at_root].sum()]
        labels = np.arange(1, len(self.parent))
        return Network(edges, labels, node_times=self.tip_dates[1:], lengths=lengths)

    def collapsed(self):
        """Without the inner branches that have no substitution, which leaves polytomies."""
        is_kept, parent = self.is_tip | np.r_[True, self.lengths > 0], self.parent.copy()
        for node in range(1, len(parent)):
            parent[node] = parent[node] if is_kept[parent[node]] else parent[parent[node]]
        parent = np.r_[-1, (np.cumsum(is_kept) - 1)[parent[is_kept][1:]]]
        return Truth(parent, self.time[is_kept], self.lengths[is_kept[1:]], self.rate)

    def as_built(self, rng):
        """With polytomies resolved at random by token lengths, as tree builders resolve them.

        Each node that this makes has the time of the true common ancestor of the tips below it.
        """
        plain = self.collapsed()
        parent, time = plain.parent.tolist(), plain.time.tolist()
        for node in range(len(parent)):
            children = np.flatnonzero(plain.parent == node).tolist()
            while len(children) > 2:
                rng.shuffle(children)
                parent[children.pop()] = parent[children.pop()] = len(parent)
                children.append(len(parent))
                parent.append(node)
                time.append(time[node] + 1e-9 * len(children))
        lengths = np.r_[0, plain.lengths, np.zeros(len(time) - len(plain.time))]
        lengths = lengths[np.argsort(time, kind="stable")][1:].clip(1e-6)
        built = _oldest_first(parent, np.array(time))
        ancestor = np.where(built.is_tip, np.searchsorted(self.time, built.time), -1)
        for node in range(len(parent) - 1, 0, -1):
            one, other = ancestor[node], ancestor[built.parent[node]]
            while 0 <= other != one:
                one, other = min(one, other), self.parent[max(one, other)]
            ancestor[built.parent[node]] = one
        return Truth(built.parent, self.time[ancestor], lengths, self.rate)

    def with_tokens(self):
        """With a token length in place of each 0, and the branchings in their true order."""
        return self._replace(lengths=self.lengths.clip(1e-6))

    def newick(self):
        text = [f"n{node}" for node in range(len(self.parent))]
        below = [[] for _ in text]
        for node in range(len(text) - 1, -1, -1):
            text[node] = f"({','.join(below[node])})" * bool(below[node]) + text[node]
            if node:
                below[self.parent[node]].append(f"{text[node]}:{self.lengths[node - 1]:.10f}")
        return text[0] + ";"


def _oldest_first(parent, time):
    order = np.argsort(time, kind="stable")
    return Truth(np.r_[-1, np.argsort(order)[np.asarray(parent)[order[1:]]]], np.sort(time))


def coalescent(n_tips, rng, *, window=1.0, size=1.0, growth=0.0, stem=1.0):
    """Tips sampled evenly over ``window`` years up to 2020. ``stem`` stretches the last wait."""
    age = sorted(rng.uniform(0, window, n_tips))
    parent, alive, now, sampled = [-1] * (2 * n_tips - 1), [], 0.0, 0
    while len(age) < len(parent):
        pairs = len(alive) * (len(alive) - 1) / 2
        wait = rng.exponential() * size * np.exp(-growth * now) / pairs if pairs else np.inf
        wait = np.log1p(growth * wait) / growth if growth else wait
        if sampled < n_tips and now + wait > age[sampled]:
            now, sampled = age[sampled], sampled + 1
            alive.append(sampled - 1)
            continue
        now += wait * (stem if len(age) == len(parent) - 1 else 1)
        for _ in range(2):
            chosen = rng.integers(len(alive))
            alive[chosen], alive[-1] = alive[-1], alive[chosen]
            parent[alive.pop()] = len(age)
        alive.append(len(age))
        age.append(now)
    return _oldest_first(parent, 2020 - np.array(age))


def pure_birth(n_tips, rng, *, late=0.3):
    """A Yule tree, each of whose tips is sampled in the last share ``late`` of its history."""
    parent, time, alive, now = [-1], [0.0], [0, 0], 0.0
    while True:
        now += rng.exponential() / len(alive)
        if len(alive) == n_tips:
            break
        parent.append(alive.pop(rng.integers(len(alive))))
        time.append(now)
        alive += [len(time) - 1] * 2
    tips = now * (1 + rng.uniform(0, late / (1 - late), n_tips))
    return _oldest_first(parent + alive, 2010 + np.r_[time, tips])


def radiation(n_tips, rng, *, lasting=0.3):
    """All branchings fall in the first ``lasting`` years, and the tips in the second to fourth."""
    parent, time, *_ = tree = pure_birth(n_tips, rng)
    inner = (time - time[0]) * lasting / np.ptp(time[~tree.is_tip])
    return _oldest_first(parent, 2016 + np.where(tree.is_tip, rng.uniform(1, 4, len(time)), inner))


def sampled_by_clade(n_tips, rng, *, delay=3.0):
    """A Yule tree, each of whose clades one study sampled, up to ``delay`` heights afterwards."""
    parent, time, *_ = tree = pure_birth(n_tips, rng, late=0.05)
    height, is_founder = np.ptp(time), np.r_[True, rng.random(len(time) - 1) < 0.15]
    wait = height * delay * rng.uniform(0.4, 1, len(time))
    for node in np.flatnonzero(~is_founder):
        wait[node] = wait[parent[node]]
    return _oldest_first(parent, time + tree.is_tip * wait)


def birth_death(n_tips, rng):
    """Lineages that are sampled as they die."""
    import grown

    network = grown.phylogeny(n_tips, rng, reproduction=rng.uniform(1.3, 2.5))
    parent, time = np.full(network.n_nodes, -1), np.zeros(network.n_nodes)
    parent[network.edges[:, 1]], time[network.edges[:, 1]] = network.edges[:, 0], network.times
    # The root's own time is not kept, but the wait for the first of two lineages is exponential.
    time[0] = network.times.min() - rng.exponential(0.4)
    return _oldest_first(parent, 2010 + time)


def with_clock(truth, rng, *, substitutions=3.0, variation=0.0):
    """Add Poisson lengths of this mean count, at rates that are log-normal between branches."""
    wait = (truth.time - truth.time[truth.parent])[1:]
    sigma = np.sqrt(np.log1p(variation**2))
    rate = substitutions / wait.mean()
    counts = rng.poisson(rate * wait * rng.lognormal(-(sigma**2) / 2, sigma, len(wait)))
    return truth._replace(lengths=counts / SITES, rate=rate / SITES)


def outbreak(
    n_cases, rng, *, reproduction=1.5, mean=10.0, sd=4.0, dispersion=1.0, ends=False, shared=0.0
):
    """Gamma serial intervals and whole days. Seen as it grows, or, if it ``ends``, when over.

    ``shared`` is the part of the wait, and of its variance, that siblings have in common.
    """
    shape, scale = (mean / sd) ** 2, sd**2 / mean
    while True:
        waiting, cases = [(0.0, -1)], []
        while waiting and (ends or len(cases) < n_cases):
            cases.append(heapq.heappop(waiting))
            expected = 0.4 if ends and len(cases) > n_cases / 3 else reproduction
            n_children = rng.poisson(rng.gamma(dispersion, expected / dispersion))
            common = rng.gamma(shared * shape, scale) if shared else 0.0
            for wait in common + rng.gamma((1 - shared) * shape, scale, n_children):
                heapq.heappush(waiting, (cases[-1][0] + wait, len(cases) - 1))
        if len(cases) >= (n_cases / 2 if ends else n_cases):
            time, parent = map(np.array, zip(*cases, strict=True))
            return Truth(parent, np.floor(time + rng.random()))


def _clock(shape, variation=0.0, **options):
    def grow(n_tips, rng):
        substitutions = np.exp(rng.uniform(np.log(1), np.log(10)))
        truth = shape(n_tips, rng, **options)
        return with_clock(truth, rng, substitutions=substitutions, variation=variation)

    return grow


PHYLOGENIES = {
    "coalescent, long sampling": _clock(coalescent, window=5.0),
    "coalescent, short sampling": _clock(coalescent, window=0.4),
    "coalescent, deep root": _clock(coalescent, window=1.0, stem=4.0),
    "pure birth, sampled late": _clock(pure_birth),
    "birth-death": _clock(birth_death),
    "relaxed clock": _clock(coalescent, 0.5, window=2.0, size=3.0, growth=0.5),
}


def phylogenies(kind, count, n_tips, seed):
    """Yield trees of one kind. A longer run starts with the trees of a shorter one."""
    for index in range(count):
        rng = np.random.default_rng([seed, list(PHYLOGENIES).index(kind), index])
        yield PHYLOGENIES[kind](n_tips, rng)
