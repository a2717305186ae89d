"""The waiting times that stand in for the normalisers, and what they make each slot weigh.

``age`` is the sum of the waits after a slot, and ``log_kind`` a slot's weight by its kind of step.
"""

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.posterior.steps import CLOSURE, NEW_LOOP, NEW_SOURCE, PAIR, PAIR_FIRST, Steps


@numba.njit(cache=True, nogil=True)
def redraw_waits(
    order: Ints,
    edges: Ints,
    kind: Ints,
    kernel: Floats,
    start_share: float,
    degree: Ints,
    age: Floats,
    log_kind: Floats,
    rng: np.random.Generator,
) -> None:
    """Draw one wait per slot, for a model without direction.

    New components start at a rate that grows with the slot: ``start_share`` per other step.
    """
    n_edges = len(order)
    degree[:] = 0
    normaliser = 0.0
    for slot in range(n_edges):
        age[slot] = normaliser
        for side in range(2):
            node = edges[order[slot], side]
            degree[node] += 1
            gained = kernel[degree[node]]
            # A steeply falling kernel can cancel the sum away, but never below one of its terms.
            normaliser = max(normaliser + gained - kernel[degree[node] - 1], gained)
    start_rate = start_share * normaliser / n_edges
    elapsed = 0.0
    for slot in range(n_edges - 1, 0, -1):
        normaliser, arrivals = age[slot], start_rate * slot
        wait = rng.standard_exponential() / (normaliser + arrivals)
        if kind[slot] == CLOSURE:
            wait += rng.standard_exponential() / normaliser
        age[slot] = elapsed
        elapsed += wait
        if arrivals > 0:
            log_kind[slot, PAIR] = log_kind[slot, NEW_LOOP] = np.log(arrivals)
            closing = -np.expm1(-arrivals * wait) / arrivals
            log_kind[slot, CLOSURE] = arrivals * wait + np.log(closing)
        else:
            log_kind[slot, CLOSURE] = np.log(wait)
    age[0] = elapsed


@numba.njit(cache=True, nogil=True)
def redraw_directed_waits(
    kind: Ints,
    steps: Steps,
    n_nodes: int,
    age: Floats,
    log_kind: Floats,
    waits: Floats,
    sums: Floats,
    rng: np.random.Generator,
) -> None:
    """Draw two ``waits`` per slot, for its source and its target.

    Each normaliser is, but for a factor, the number of nodes plus the slot over the offset. A new
    end has none, so its wait is *idle*: it is drawn as if the nodes had arrived evenly, and
    ``count_birth`` takes it out of the ages again.
    """
    n_edges, log_share = len(kind), np.log(steps.share)
    sums[:] = 0
    n_before, elapsed = n_nodes, 0.0
    for slot in range(n_edges - 1, -1, -1):
        n_born = (kind[slot] != CLOSURE) + (kind[slot] == PAIR)
        n_before -= n_born
        usual = 1 + (slot - 1) * (n_nodes - 1) / n_edges
        age[slot], sums[slot + 1, 0] = elapsed, n_born
        for each in range(len(log_share)):
            log_kind[slot, each] = log_share[each] * (slot > 0)
        for side in range(2 if slot else 0):
            is_new = kind[slot] == NEW_SOURCE + side or kind[slot] >= PAIR
            rate = (usual if is_new else n_before) + slot * steps.per_offset[side]
            wait = waits[slot, side] = rng.standard_exponential() / rate
            elapsed += wait
            sums[slot + 1, 1] += wait * is_new
            idle = np.log(usual + slot * steps.per_offset[side]) - wait * usual
            for each in (NEW_SOURCE + side, PAIR, NEW_LOOP):
                log_kind[slot, each] += idle
        sums[0, 1] += sums[slot + 1, 1]
    log_kind[0, PAIR] = np.log(PAIR_FIRST)
    for row in range(1, n_edges + 1):
        above = row + (row & -row)
        if above <= n_edges:
            sums[above, 0] += sums[row, 0]
            sums[above, 1] += sums[row, 1]


@numba.njit(cache=True, nogil=True, forceinline=True)
def count_birth(sums: Floats, waits: Floats, slot: int, birth: int, sign: int) -> float:
    """Add or remove a node that is born in ``slot``; return the change in the log weight.

    That gives back each idle wait times the nodes before it. ``sums`` is a Fenwick tree of the
    births and the idle waits by slot, and its row 0 holds the total wait.
    """
    idle = waits[slot, 0] + waits[slot, 1] if birth == NEW_LOOP else waits[slot, birth - 1]
    n_before, idle_after, row = 0.0, sums[0, 1], slot
    while row:
        n_before += sums[row, 0]
        row &= row - 1
    row = slot + 1
    while row:
        idle_after -= sums[row, 1]
        row &= row - 1
    row = slot + 1
    while row < len(sums):
        sums[row, 0] += sign
        sums[row, 1] += sign * idle
        row += row & -row
    sums[0, 1] += sign * idle
    return sign * (idle * n_before + idle_after)
