"""Simulated trees and forests, with rows from parent to child and the child's time."""

import numpy as np
from simulators import log_uniform


def _branch(rng, count, roots, offspring, wait):
    """A branching process from roots at these times, watched until about ``count`` cases."""
    times, parents, newest = roots, np.full(len(roots), -1), np.arange(len(roots))
    horizon = np.inf
    for generation in range(200):
        parent = np.repeat(newest, rng.poisson(offspring(times[newest], generation).clip(0, count)))
        born = times[parent] + wait(len(parent))
        parent, born = parent[born < horizon], born[born < horizon]
        newest = len(times) + np.arange(len(born))
        times, parents = np.r_[times, born], np.r_[parents, parent]
        if len(times) > count:
            horizon = np.partition(times, count)[count]
        if not len(born):
            break
    child = np.flatnonzero((parents >= 0) & (times < horizon))
    return np.column_stack([parents[child], child]), times[child]


def outbreak(rng, count):
    """Overdispersed transmission that control may slow, with imports and untraced links."""
    dispersion, shape = log_uniform(rng, 0.15, 5), log_uniform(rng, 1, 10)
    start, end = log_uniform(rng, 1.05, 5), log_uniform(rng, 0.4, 1.5)
    turn, n_roots = log_uniform(rng, 1.5, 15), int(log_uniform(rng, 1, count / 4 + 2))
    roots = rng.random(n_roots) * log_uniform(rng, 0.5, 30)

    def offspring(times, generation):
        mean = end + (start - end) / (1 + np.exp((2 * (times - turn)).clip(max=30)))
        rate = mean * rng.gamma(dispersion, 1 / dispersion, len(times))
        return rate + (generation == 0) * (n_roots < 4) * 2

    ends, times = _branch(rng, count, roots, offspring, lambda n: rng.gamma(shape, 1 / shape, n))
    is_traced = rng.random(len(ends)) < rng.uniform(0.6, 1.6)
    return ends[is_traced], times[is_traced]


def cascade(rng, count):
    """Reposts and replies: a large first wave, a few influencers, and waits of any length."""
    tail, spread = rng.uniform(1.05, 2.2), rng.uniform(0.7, 2.2)
    mean, fading = rng.uniform(0.3, 1.1), log_uniform(rng, 0.01, 1)
    first_wave, chat = count * log_uniform(rng, 0.03, 0.7), rng.uniform(0, 0.6)

    def offspring(times, generation):
        if not generation:
            return np.full(len(times), first_wave)
        reach = rng.pareto(tail, len(times)) * max(tail - 1, 0.25) * mean
        return (reach + chat * (generation > 1)) * (1 + times) ** -fading

    return _branch(rng, count, np.zeros(1), offspring, lambda n: rng.lognormal(0, spread, n))


def _ancestry(rng, n_generations, largest):
    """Each generation's parents, in a population with heritable fitness and a changing size."""
    age = np.linspace(1, 0, n_generations)
    seasons = rng.uniform(-1, 1.5) * np.sin(age * rng.uniform(5, 40))
    growth = log_uniform(rng, 0.3, 12) * age ** rng.uniform(1, 3)
    sizes = (largest * np.exp(seasons.clip(max=0) - growth)).astype(int) + 2
    selection, fitness, parents = log_uniform(rng, 0.003, 0.2), np.zeros(2), []
    for size in sizes:
        chance = np.exp(fitness - fitness.max()).cumsum()
        parents.append(np.searchsorted(chance, rng.random(size) * chance[-1]))
        fitness = 0.97 * fitness[parents[-1]] + rng.normal(0, selection, size)
    return parents


def phylogeny(rng, count):
    """The genealogy of tips sampled over time or at the end, perhaps with short branches merged."""
    n_tips, n_generations = count // 2 + 3, int(log_uniform(rng, 25, 150))
    parents = _ancestry(rng, n_generations, min(n_tips * log_uniform(rng, 0.15, 6), 3000))
    is_ultrametric = rng.random() < 0.2
    window = 0 if is_ultrametric else rng.uniform(0.25, 1)
    before = window * rng.beta(log_uniform(rng, 0.8, 3), log_uniform(rng, 1, 4), n_tips)
    times = list(n_generations * (1 - before) - 1e-6)
    tips = np.array(times).astype(int)
    above, lineages = {}, []
    for generation in range(n_generations - 1, -1, -1):
        new = np.flatnonzero(tips == generation)
        hosts = rng.integers(len(parents[generation]), size=len(new))
        lineages += zip(new.tolist(), hosts.tolist(), strict=True)
        merged = {}
        for index in rng.permutation(len(lineages)):
            node, host = lineages[index]
            host = parents[generation][host] if generation else 0
            if host in merged:
                above[node] = above[merged[host]] = len(times)
                times.append(min(times[node], times[merged[host]], generation) - rng.random() / 3)
                node = len(times) - 1
            merged[host] = node
        lineages = [(node, host) for host, node in merged.items()]
    if not is_ultrametric and rng.random() < 0.35:  # a sampled lineage may have run on for long
        delay = n_generations * log_uniform(rng, 0.05, 1.5) * rng.beta(3, 2, n_tips)
        kept = rng.uniform(0, 1)
        times[:n_tips] = kept * np.array(times[:n_tips]) + (1 - kept) * n_generations + delay
    resolution = log_uniform(rng, 0.3, 8) if rng.random() < 0.4 else 0
    stand_in = {}
    for node in range(len(times) - 2, n_tips - 1, -1):
        if times[node] - times[above[node]] < resolution * rng.exponential():
            stand_in[node] = stand_in.get(above[node], above[node])
    first = n_tips if is_ultrametric and rng.random() < 0.7 else 0
    children = [node for node in above if node >= first and node not in stand_in]
    ends = np.array([(stand_in.get(above[node], above[node]), node) for node in children], int)
    return ends.reshape(-1, 2), np.array(times)[children]
