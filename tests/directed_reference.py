"""The directed model written out slowly and plainly, sharing no code with the package."""

import math
from collections import Counter

from graphage import DirectedAttachment

P0 = DirectedAttachment(0.3, 0.4, 0.3, 1, 1)
P1 = DirectedAttachment(0.2, 0.5, 0.3, 1, 2)
P5 = DirectedAttachment(0.2, 0.45, 0.2, 1.5, 0.7, xi=0.1, rho=0.05)


def next_edges(model, past, n_given=1):
    """Return the chance of every possible next edge. Nodes are numbered by arrival."""
    new = 1 + max(map(max, past))
    sent, received = Counter(s for s, _ in past), Counter(t for _, t in past)
    sends, receives = (
        [(degree[node] + offset) / (len(past) + offset * new) for node in range(new)]
        for degree, offset in [(sent, model.delta_out), (received, model.delta_in)]
    )
    newcomer, unanswered = _open_follow_ups(past, n_given)
    answer = model.reciprocity if unanswered else 0
    further = 1 - 1 / model.m if newcomer is not None else 0
    usual = (1 - answer) * (1 - further)
    chances = Counter({(new, new + 1): usual * model.xi, (new, new): usual * model.rho})
    chances[past[-1][::-1]] += answer
    for node in range(new):
        chances[new, node] += usual * model.alpha * receives[node]
        chances[node, new] += usual * model.gamma * sends[node]
        chances[newcomer, node] += (1 - answer) * further * receives[node]
        for other in range(new):
            chances[node, other] += usual * model.beta * sends[node] * receives[other]
    return +chances


def _open_follow_ups(past, n_given):
    newcomer, unanswered = None, False
    seen = {node for edge in past[:n_given] for node in edge}
    for previous, (source, target) in zip(past[n_given - 1 :], past[n_given:], strict=False):
        if unanswered and (target, source) == previous:
            unanswered = False
        else:
            newcomer = source if source not in seen or source == newcomer else None
            unanswered = source != target
        seen |= {source, target}
    return newcomer, unanswered


def log_likelihood(model, edges, n_given=1):
    """Return the log-probability of the edges after the first ``n_given``."""
    edges = [tuple(edge) for edge in edges]
    return sum(
        math.log(next_edges(model, edges[:rank], n_given)[edges[rank]])
        for rank in range(n_given, len(edges))
    )


def all_histories(model, n_edges):
    """Return the probability of every history that starts from one loop."""
    histories = {((0, 0),): 1.0}
    for _ in range(n_edges - 1):
        histories = {
            (*past, edge): probability * chance
            for past, probability in histories.items()
            for edge, chance in next_edges(model, past).items()
        }
    return histories
