"""The swap chain's compiled moves: exact MCMC over the histories of any multigraph.

The normaliser Z of each step couples all the edges. A waiting time per slot, drawn at rate Z,
removes it: given the waits, a history's weight is a product over slots and nodes, and exchanging
two edges changes four nodes at most. A sweep redraws the waits, then tries one swap per edge.

The directed model's normalisers depend only on the number of nodes, so for it the kernel is 1 at
every degree, and the rest of its weight is in the kinds of the slots.
"""

from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.posterior.steps import NEW_LOOP, NEW_SOURCE, NEW_TARGET, PAIR, Steps
from graphage.posterior.swaps.waits import count_birth, redraw_directed_waits, redraw_waits

_LEAST_ROOM = 5  # slots that a swap may span wherever it starts
_LONGEST_SWEEP = 20  # work per edge at which a sweep stops short, so no hub makes it quadratic


class Rules(NamedTuple):
    """What makes a history possible.

    ``may_start`` flags the edges that may have two new ends; unless ``may_merge``, each component
    has just one that does. Where pieces may merge, ``root_of`` gives the known root of each edge's
    component, or is empty. Edges keep the order of their date ``levels``, of which ``n_dates`` are
    distinct, and the first ``n_given`` stay where they are.
    """

    edges: Ints
    offset: Ints
    has_loops: Flags
    may_start: Flags
    may_merge: bool
    root_of: Ints
    n_starts: int
    levels: Ints
    n_dates: int
    n_given: int


class Tally(NamedTuple):
    """Running sums: of rank and its square, by edge and by node, and of being first, by edge."""

    edges: Floats
    nodes: Floats
    first: Floats


@numba.njit(cache=True, nogil=True)
def sweep(
    order: Ints,
    rules: Rules,
    kernel: Floats,
    steps: Steps,
    reaches: Floats,
    toward_start: bool,
    tally: Tally,
    rng: np.random.Generator,
) -> tuple[int, int]:
    """Run one sweep for each of the ``reaches``, changing ``order`` and adding to ``tally``.

    ``kernel`` is the attachment weight by degree. A slot t swaps with one up to reach * t later.
    Returns the swaps accepted, and the work done in moves and siblings passed.
    """
    edges, offset, has_loops, may_start, may_merge, root_of, n_starts, levels, n_dates, n_given = (
        rules
    )
    n_edges, n_nodes, is_directed = len(edges), len(offset) - 1, len(steps.share) > 0
    n_free, starts_once = n_edges - n_given, n_starts == 1 and not is_directed
    slots = np.empty(2 * n_edges, np.int32)  # each node's edges, by rising slot
    kind = np.zeros(n_edges, np.int8)
    degree = np.zeros(n_nodes, np.int32)
    for slot in range(n_edges):
        for side in range(2):
            node = edges[order[slot], side]
            if degree[node] == 0:
                kind[slot] += _birth(edges, order[slot], node)
            slots[offset[node] + degree[node]] = slot
            degree[node] += 1
    rise = kernel[1:] - kernel[:-1]
    log_loop_factor = np.zeros(len(rise))
    for rank in range(1, len(rise)):
        log_loop_factor[rank] = np.log(kernel[rank] / kernel[rank + 1])
    age = np.empty(n_edges)
    log_kind = np.zeros((n_edges, NEW_LOOP + 1))
    waits, sums = np.zeros((n_edges * is_directed, 2)), np.zeros((n_edges * is_directed + 1, 2))
    # The highest first level up to each slot, and the lowest last level from it on.
    limits = np.full((n_edges if n_dates else 0, 2), -2, np.int32)
    if n_dates:
        _update_limits(limits, order, levels, 0, n_edges - 1)
    touched = np.empty(4, np.int32)
    shifted = np.empty((4, 3), np.int32)
    n_accepted = work = 0
    for reach in reaches:
        if is_directed:
            redraw_directed_waits(kind, steps, n_nodes, age, log_kind, waits, sums, rng)
        else:
            start_share = (n_starts - 1) / (n_edges - n_starts + 1)
            redraw_waits(order, edges, kind, kernel, start_share, degree, age, log_kind, rng)
        work_limit = work + _LONGEST_SWEEP * (n_edges + 10_000)
        # An even or odd count at random, or accepted swaps would keep the order's parity.
        for _ in range(n_edges + int(2 * rng.random()) if n_free > 1 else 0):
            if work > work_limit:
                break
            place = rng.random()
            early = n_given + int((n_free - 1) * (place**3 if toward_start else place))
            room = min(reach * early + _LEAST_ROOM, n_edges - 1 - early)
            late = early + 1 + int(rng.random() * room)
            tally.first[order[0]] += early == 0
            delayed, advanced = order[early], order[late]
            work += 1
            if n_dates and (
                limits[late, 0] > levels[delayed, 1] or limits[early, 1] < levels[advanced, 0]
            ):
                continue
            one, other = edges[advanced, 0], edges[advanced, 1]
            stranded = slots[offset[one]] > early and slots[offset[other]] > early
            if stranded and (not may_start[advanced] or (starts_once and early > 0)):
                continue
            if len(root_of) and _puts_root_late(order, slots, rules, early, late):
                continue

            # An end that the two edges share keeps its slots. The others are shifted one by one.
            for side in range(2):
                shifted[side, 0], shifted[side, 1], shifted[side, 2] = (
                    edges[delayed, side],
                    early,
                    late,
                )
                shifted[2 + side, 0], shifted[2 + side, 1], shifted[2 + side, 2] = (
                    edges[advanced, side],
                    late,
                    early,
                )
            n_touched = 0
            for end in range(4):
                node = shifted[end, 0]
                for twin in range(max(end + 1, 2), 4):
                    if end < 2 and shifted[end, 0] == shifted[twin, 0]:
                        shifted[end, 0] = shifted[twin, 0] = -1
                for seen in range(n_touched):
                    node = -1 if touched[seen] == node else node
                if node >= 0:
                    touched[n_touched] = node
                    n_touched += 1

            gain, extra_starts, allowed = 0.0, 0, True
            for undoing in range(2):
                for sign in (-1, 1):  # take the touched nodes' terms out, shift, put them back
                    for seen in range(n_touched):
                        begin, end = offset[touched[seen]], offset[touched[seen] + 1]
                        first = slots[begin]
                        if first >= early:
                            birth, before = _birth(edges, order[first], touched[seen]), kind[first]
                            after = kind[first] = before + sign * birth
                            gain += log_kind[first, after] - log_kind[first, before]
                            extra_starts += int(after >= PAIR) - int(before >= PAIR)
                            if sign > 0 and after >= PAIR and not may_start[order[first]]:
                                allowed = False
                            if is_directed:
                                gain += count_birth(sums, waits, first, birth, sign)
                        if has_loops[touched[seen]] and not undoing:
                            at = _position(slots, begin, end, early)
                            while at + 1 < end and slots[at] <= late:
                                if slots[at] == slots[at + 1]:
                                    gain += sign * log_loop_factor[at - begin]
                                at += 1
                                work += at % 64 == 0
                    if sign < 0:
                        order[early], order[late] = order[late], order[early]
                        for move in range(4):
                            node = shifted[move, 0]
                            if node >= 0:
                                source, target = (
                                    shifted[move, 1 + undoing],
                                    shifted[move, 2 - undoing],
                                )
                                change, passed = _shift(
                                    slots, offset[node], offset[node + 1], source, target, rise, age
                                )
                                gain -= change
                                work += passed // 64
                if undoing:
                    break
                if allowed and (may_merge or extra_starts == 0):  # noqa: SIM102
                    if gain >= 0 or rng.standard_exponential() > -gain:
                        n_accepted += 1
                        if n_dates:
                            _update_limits(limits, order, levels, early, late)
                        break
        for slot in range(n_edges):
            tally.edges[order[slot], 0] += slot
            tally.edges[order[slot], 1] += float(slot) ** 2
        for node in range(n_nodes):
            tally.nodes[node, 0] += slots[offset[node]]
            tally.nodes[node, 1] += float(slots[offset[node]]) ** 2
    return n_accepted, work


@numba.njit(cache=True, nogil=True, forceinline=True)
def _position(slots: Ints, begin: int, end: int, slot: int) -> int:
    """The first position from ``begin`` that holds ``slot`` or a later one."""
    while begin < end:
        middle = (begin + end) >> 1
        if slots[middle] < slot:
            begin = middle + 1
        else:
            end = middle
    return begin


@numba.njit(cache=True, nogil=True, forceinline=True)
def _shift(
    slots: Ints, begin: int, end: int, source: int, target: int, rise: Floats, age: Floats
) -> tuple[float, int]:
    """Move one of a node's ends between slots; return the change in exposure, and siblings passed.

    A node's exposure is the sum over its edges of the kernel's rise times the edge's age.
    """
    at = start = _position(slots, begin, end, source)
    step = 1 if target > source else -1
    change, vacated_age = 0.0, age[source]
    while begin <= at + step < end and (slots[at + step] - target) * step < 0:
        slots[at] = slots[at + step]
        change += rise[at - begin] * (age[slots[at]] - vacated_age)
        vacated_age = age[slots[at]]
        at += step
    slots[at] = target
    return change + rise[at - begin] * (age[target] - vacated_age), abs(at - start)


@numba.njit(cache=True, nogil=True, forceinline=True)
def _birth(edges: Ints, edge: int, node: int) -> int:
    """The kind of step in which this edge brings this node, and no other."""
    if edges[edge, 0] != node:
        return NEW_TARGET
    return NEW_LOOP if edges[edge, 1] == node else NEW_SOURCE


@numba.njit(cache=True, nogil=True)
def _puts_root_late(order: Ints, slots: Ints, rules: Rules, early: int, late: int) -> bool:
    """Whether a swap would open a component with an edge that is not its known root's."""
    root = rules.root_of[order[late]]
    is_at_root = rules.edges[order[late], 0] == root or rules.edges[order[late], 1] == root
    if root >= 0 and not is_at_root and slots[rules.offset[root]] >= early:
        return True
    if root == rules.root_of[order[early]]:
        return False
    root = rules.root_of[order[early]]
    if root >= 0 and slots[rules.offset[root]] == early:
        for slot in range(early + 1, late):
            if rules.root_of[order[slot]] == root:
                return rules.edges[order[slot], 0] != root and rules.edges[order[slot], 1] != root
    return False


@numba.njit(cache=True, nogil=True)
def _update_limits(limits: Ints, order: Ints, levels: Ints, early: int, late: int) -> None:
    """Follow a swap of two slots. Once one limit between them stands, the rest of them do."""
    for slot in range(early, late + 1):
        highest = max(levels[order[slot], 0], limits[slot - 1, 0] if slot else -1)
        if highest == limits[slot, 0]:
            break
        limits[slot, 0] = highest
    for slot in range(late, early - 1, -1):
        lowest = levels[order[slot], 1]
        if slot + 1 < len(order):
            lowest = min(lowest, limits[slot + 1, 1])
        if lowest == limits[slot, 1]:
            break
        limits[slot, 1] = lowest
