"""A quick correction of a model that holds, from the dated edges that share a node with each edge.

Under the model, little else about the dates matters, so this gets most of what conditioning on
them would, at a fraction of the full learner's cost. An edge's own date is left out of its
features, so every dated edge can both teach and test.
"""

import numba
import numpy as np

from graphage import parallel
from graphage.arrays import Floats, Ints
from graphage.dating.learning.learner import Learned, Prediction
from graphage.ridge import Ridge
from graphage.structure.graph import Graph

_PER_END = 7
_MOST_TAUGHT = 30_000
_PENALTY = 1.0
_SIZE, _COUNT, _MISS, _EARLIEST, _SECOND, _BY_MODEL = range(6)


def learn_nearby(
    graph: Graph, model: Prediction, rows: Ints, share: Floats, rng: np.random.Generator
) -> Learned:
    """Regress the model's misses on the dated edges ``rows`` on what lies beside them."""
    own = np.full(graph.n_edges, np.nan)
    own[rows] = share
    features = _describe(graph.edges, graph.n_nodes, model.mean, own)
    tested = rng.permutation(rows)[:_MOST_TAUGHT]
    known, miss = features[tested].astype(float), own[tested] - model.mean[tested]
    with parallel.one_blas_thread():
        slopes, left_out = Ridge(known.T).leave_one_out(miss, _PENALTY)
        mean = model.mean + features @ slopes.astype(np.float32)
    held_out = Prediction(model.mean[tested] + left_out, model.error[tested])
    return Learned(Prediction(mean, model.error), tested, held_out)


@numba.njit(cache=True, nogil=True)
def _describe(edges: Ints, n_nodes: int, by_model: Floats, own: Floats) -> Floats:
    node = np.zeros((n_nodes, 6), np.float32)
    node[:, _EARLIEST:] = 2
    for edge in range(len(edges)):
        for end in edges[edge]:
            node[end, _SIZE] += 1
            node[end, _BY_MODEL] = min(node[end, _BY_MODEL], by_model[edge])
            if not np.isnan(own[edge]):
                node[end, _COUNT] += 1
                node[end, _MISS] += own[edge] - by_model[edge]
                node[end, _SECOND] = min(node[end, _SECOND], max(node[end, _EARLIEST], own[edge]))
                node[end, _EARLIEST] = min(node[end, _EARLIEST], own[edge])
    features = np.zeros((len(edges), 2 * _PER_END), np.float32)
    for edge in range(len(edges)):
        one, other = node[edges[edge, 0]], node[edges[edge, 1]]
        if edges[edge, 0] == edges[edge, 1]:
            continue
        is_dated, expected = not np.isnan(own[edge]), by_model[edge]
        age_gap = (one[_BY_MODEL] - other[_BY_MODEL]) * 1e6 + other[_SIZE] - one[_SIZE]
        for side in range(2):
            at = other if side else one
            count, miss, earliest = at[_COUNT], at[_MISS], at[_EARLIEST]
            if is_dated:
                count, miss = count - 1, miss - (own[edge] - expected)
                earliest = at[_SECOND] if np.float32(own[edge]) == earliest else earliest
            if count == 0:
                continue
            # The end that the model finds younger fills the first half, and equal ends share.
            younger = 0.5 + 0.5 * np.sign(-age_gap if side else age_gap)
            seen, gap = count / (at[_SIZE] - 1), earliest - at[_BY_MODEL]
            for half in range(2):
                weight, row = 1 - younger if half else younger, features[edge, half * _PER_END :]
                row[0] += weight * miss / at[_SIZE]
                row[1] += weight * seen
                row[2] += weight * seen * gap
                row[3] += weight * seen * expected
                row[4] += weight * min(gap, 0)
                row[5] += weight * min(earliest - expected, 0) * seen
                row[6] += weight * miss * expected / at[_SIZE]
    return features
