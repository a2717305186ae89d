"""Every history of a small multigraph with its probability: slow, plain, and sharing no code
with the engines."""

from collections import Counter

import networkx as nx
import numpy as np


def histories(edges, gamma, *, roots=(), start_rate=0.0):
    """Return each history as a row of edge ranks, and the histories' posterior probabilities.

    Repeats of a pair count as different edges. With several components, a new one starts at
    step t with probability i / (Z + i), where i = start_rate * t.
    """
    edges = [tuple(int(node) for node in edge) for edge in edges]
    graph = nx.MultiGraph(edges)
    group_of = {
        node: frozenset(group) for group in nx.connected_components(graph) for node in group
    }
    ranks, weights = [], []

    def extend(order, degree, weight):
        step = len(order)
        if step == len(edges):
            ranks.append(np.argsort(order))
            weights.append(weight)
            return
        total = sum(k**gamma for k in degree.values())
        immigration = start_rate * step
        for index, (u, v) in enumerate(edges):
            if index in order:
                continue
            old_ends = [node for node in (u, v) if node in degree]
            if old_ends:
                chance = np.prod([degree[node] ** gamma / total for node in old_ends])
                chance *= total / (total + immigration)
            else:
                group = group_of[u]
                if any(node in degree for node in group) or (u == v and len(group) > 1):
                    continue
                if any(root in group and root not in (u, v) for root in roots):
                    continue
                chance = immigration / (total + immigration) if step else 1.0
            extend([*order, index], degree + Counter((u, v)), weight * chance)

    extend([], Counter(), 1.0)
    return np.array(ranks), np.array(weights) / np.sum(weights)


def mean_ranks(edges, gamma, **options):
    ranks, probability = histories(edges, gamma, **options)
    return probability @ ranks
