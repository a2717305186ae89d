"""The swap chain's compiled moves: exact MCMC over the histories of any multigraph.

The normaliser Z of each step couples all the edges. A waiting time per slot, drawn at rate Z,
removes it: given the waits, a history's weight is a product over slots and nodes, and exchanging
two edges changes four nodes at most. A sweep redraws the waits, then tries one swap per edge: the
edge in an *early* slot is *delayed*, and that in a *late* one *advanced*. Their *siblings*
are the other edges of their ends.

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
_SIBLINGS_PER_WORK = 32  # passing so many counts as one move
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
    log_loop_factor = np.zeros(len(kernel))  # by the degree before the loop
    for before in range(1, len(kernel) - 1):
        log_loop_factor[before] = np.log(kernel[before] / kernel[before + 1])
    age = np.empty(n_edges)
    log_kind = np.zeros((n_edges, NEW_LOOP + 1))
    waits, sums = np.zeros((n_edges * is_directed, 2)), np.zeros((n_edges * is_directed + 1, 2))
    # The highest first level up to each slot, and the lowest last level from it on.
    limits = np.full((n_edges if n_dates else 0, 2), -2, np.int32)
    if n_dates:
        _update_limits(limits, order, levels, 0, n_edges - 1)
    # Of the nodes that a swap touches: the slot and kind of each birth, before it and after, and
    # the rows that ``_shift`` takes.
    old_births, new_births = np.empty((4, 2), np.int64), np.empty((4, 2), np.int64)
    stretches = np.empty((4, 4), np.int64)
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

            ends = edges[delayed, 0], edges[delayed, 1], one, other
            gain, n_moved, n_reborn = 0.0, 0, 0
            for index in range(4):
                node = ends[index]
                if _is_repeated(ends, index):
                    continue
                n_delayed = (ends[0] == node) + (ends[1] == node)
                n_advanced = (one == node) + (other == node)
                begin, end = offset[node], offset[node + 1]
                first = slots[begin]
                if first >= early:  # the swap moves this node's birth, or gives it another edge
                    slot, edge = (early, advanced) if n_advanced else (late, delayed)
                    if not n_advanced and begin + n_delayed < end:
                        sibling = slots[begin + n_delayed]
                        if sibling < late:
                            slot, edge = sibling, order[sibling]
                    old_births[n_reborn, 0], new_births[n_reborn, 0] = first, slot
                    old_births[n_reborn, 1] = _birth(edges, order[first], node)
                    new_births[n_reborn, 1] = _birth(edges, edge, node)
                    n_reborn += 1
                lag = n_delayed - n_advanced
                if not lag:  # an end that the two edges share keeps its slots
                    continue
                low = _position(slots, begin, end, early + 1)
                change, high = _weigh_lag(slots, begin, low, end, early, late, lag, kernel, age)
                gain += change
                if has_loops[node]:
                    gain += _weigh_loops(
                        slots, begin, low, high, n_delayed, n_advanced, log_loop_factor
                    )
                stretches[n_moved, 0], stretches[n_moved, 1] = low, high
                stretches[n_moved, 2], stretches[n_moved, 3] = n_delayed, n_advanced
                n_moved += 1
                work += (high - low) // _SIBLINGS_PER_WORK

            lost, ended = _count_births(old_births, n_reborn, -1, kind, log_kind, sums, waits)
            won, begun = _count_births(new_births, n_reborn, 1, kind, log_kind, sums, waits)
            gain, is_allowed = gain + lost + won, may_merge or ended + begun == 0
            for index in range(n_reborn):
                slot = new_births[index, 0]
                edge = advanced if slot == early else delayed if slot == late else order[slot]
                is_allowed &= kind[slot] < PAIR or may_start[edge]
            if is_allowed and (gain >= 0 or rng.standard_exponential() > -gain):
                n_accepted += 1
                order[early], order[late] = advanced, delayed
                for index in range(n_moved):
                    _shift(slots, stretches, index, early, late)
                if n_dates:
                    _update_limits(limits, order, levels, early, late)
            else:
                _count_births(new_births, n_reborn, -1, kind, log_kind, sums, waits)
                _count_births(old_births, n_reborn, 1, kind, log_kind, sums, waits)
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
def _is_repeated(ends: tuple[int, int, int, int], index: int) -> bool:
    """Whether this end's node is at an earlier one of the four too."""
    node = ends[index]
    return (
        (index > 0 and ends[0] == node)
        or (index > 1 and ends[1] == node)
        or (index > 2 and ends[2] == node)
    )


@numba.njit(cache=True, nogil=True, forceinline=True)
def _count_births(
    births: Ints, count: int, sign: int, kind: Ints, log_kind: Floats, sums: Floats, waits: Floats
) -> tuple[float, int]:
    """Add or remove some births; return the change in log weight, and in the number of starts."""
    gain, n_starts = 0.0, 0
    for index in range(count):
        slot, birth = births[index, 0], births[index, 1]
        before = kind[slot]
        after = kind[slot] = before + sign * birth
        gain += log_kind[slot, after] - log_kind[slot, before]
        n_starts += int(after >= PAIR) - int(before >= PAIR)
        if len(waits):  # the model is directed
            gain += count_birth(sums, waits, slot, birth, sign)
    return gain, n_starts


@numba.njit(cache=True, nogil=True, forceinline=True)
def _weigh_lag(
    slots: Ints,
    begin: int,
    low: int,
    end: int,
    early: int,
    late: int,
    lag: int,
    kernel: Floats,
    age: Floats,
) -> tuple[float, int]:
    """The gain in log weight if a node's degree is less by ``lag`` between two slots.

    A node weighs exp(-exposure), where its exposure is the sum of its kernel times the waits. Its
    siblings between the two slots begin at position ``low``; where they end is returned too.
    """
    gain, since, at = 0.0, age[early], low
    while at < end and slots[at] < late:
        gain += (kernel[at - begin] - kernel[at - begin - lag]) * (since - age[slots[at]])
        since = age[slots[at]]
        at += 1
    return gain + (kernel[at - begin] - kernel[at - begin - lag]) * (since - age[late]), at


@numba.njit(cache=True, nogil=True, forceinline=True)
def _weigh_loops(
    slots: Ints,
    begin: int,
    low: int,
    high: int,
    n_delayed: int,
    n_advanced: int,
    log_factor: Floats,
) -> float:
    """The same for its loops, which pick their node twice at the degree before them."""
    gain, lag = 0.0, n_delayed - n_advanced
    for at in range(low, high - 1):
        is_loop = slots[at] == slots[at + 1]
        gain += is_loop * (log_factor[at - begin - lag] - log_factor[at - begin])
    if n_delayed == 2:
        gain += log_factor[high - lag - begin] - log_factor[low - n_delayed - begin]
    if n_advanced == 2:
        gain += log_factor[low - n_delayed - begin] - log_factor[high - begin]
    return gain


@numba.njit(cache=True, nogil=True, forceinline=True)
def _shift(slots: Ints, stretches: Ints, row: int, early: int, late: int) -> None:
    """Exchange a node's ends at two slots, and move the siblings between them to make room."""
    low, high = stretches[row, 0], stretches[row, 1]
    n_delayed, n_advanced = stretches[row, 2], stretches[row, 3]
    lag = n_delayed - n_advanced
    if lag > 0:
        for at in range(low, high):
            slots[at - lag] = slots[at]
    else:
        for at in range(high - 1, low - 1, -1):
            slots[at - lag] = slots[at]
    for at in range(n_advanced):
        slots[low - n_delayed + at] = early
    for at in range(n_delayed):
        slots[high - lag + at] = late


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
