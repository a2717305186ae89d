"""The times of the nodes that a tree builder made up, where no substitution orders branchings.

The chain draws the order afresh, so such a node is the common ancestor of the nodes given below it.
But the builder may have known more than its lengths show, so some draws keep to its order.
"""

import math
from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.posterior.calendar.phylogenies.polytomies import Resolved
from graphage.posterior.calendar.tree import DatedTree

_TRUST = 0.25  # the share of draws that keep to the builder's order


class MadeUpOrder(NamedTuple):
    """Nodes are numbered as in a ``Resolved`` tree, and ``given`` is each one's given parent.

    Polytomy p has the nodes ``parts[part_offset[p]:part_offset[p + 1]]``, and likewise those given
    as their children are in ``below``, the lowest first. ``top`` is the first of each polytomy.
    """

    given: Ints
    top: Ints
    parts: Ints
    part_offset: Ints
    below: Ints
    below_offset: Ints

    @classmethod
    def of(cls, tree: DatedTree, resolved: Resolved) -> "MadeUpOrder | None":
        """None if no order was made up. ``tree`` is the one that was ``resolved``."""
        if not resolved.is_made_up.any():
            return None
        n_extra, (parts, part_offset) = resolved.n_extra, resolved.parts()
        given = np.r_[np.full(n_extra, -1), np.where(tree.parent < 0, -1, tree.parent + n_extra)]
        top, below = resolved.owner + n_extra, tree.upwards + n_extra
        below = below[(given[below] >= 0) & np.isin(top[given[below]], top[resolved.is_made_up])]
        below = below[np.argsort(top[given[below]], kind="stable")]
        starts = np.searchsorted(top[given[below]], top[parts[part_offset[:-1]]])
        return cls(given, top, parts, part_offset, below, np.r_[starts, len(below)])

    def date(self, time: Floats, parent: Ints, rng: np.random.Generator) -> Floats:
        """One draw of the times, from the chain's ``time`` and ``parent`` of each node."""
        first = time.copy()
        earliest = np.minimum.reduceat(time[self.parts], self.part_offset[:-1])
        first[self.parts] = np.repeat(earliest, np.diff(self.part_offset))
        if rng.random() < _TRUST:
            found = _in_given_order(self, time, first, rng)
        else:
            found = _common_ancestors(self, time, first, parent)
        return np.where(self.top == np.arange(len(time)), first, np.maximum(found, first))


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _common_ancestors(order: MadeUpOrder, time: Floats, first: Floats, parent: Ints) -> Floats:
    """The time at which the lines of each node's given children meet in the drawn tree."""
    found, ancestor = first.copy(), np.arange(len(time))
    for child in order.below:
        ancestor[order.given[child]], found[order.given[child]] = -1, math.inf
    for child in order.below:
        node = order.given[child]
        is_part = order.top[child] == order.top[node]
        one, limit = (ancestor[child], found[child]) if is_part else (child, first[child])
        other = one if ancestor[node] < 0 else ancestor[node]
        while one != other and min(time[one], time[other]) > first[node]:
            one, other = (parent[one], other) if time[one] > time[other] else (one, parent[other])
        ancestor[node] = one if time[one] < time[other] else other
        found[node] = min(found[node], time[ancestor[node]], limit)
    return found


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _in_given_order(
    order: MadeUpOrder, time: Floats, first: Floats, rng: np.random.Generator
) -> Floats:
    """Going back in time, each drawn branching joins two lines that have one given parent.

    A node takes the time of its last joining. With no two to join, a branching waits for more.
    """
    given, top, parts, part_offset, below, below_offset = order
    found, n_missing, n_lines = first.copy(), np.zeros_like(given), np.zeros_like(given)
    ready = np.empty_like(below)  # each node, once for every joining that it could have now
    for child in below:
        n_missing[given[child]] += 1
    for polytomy in range(len(part_offset) - 1):
        children = below[below_offset[polytomy] : below_offset[polytomy + 1]]
        waiting = children[top[children] != top[given[children]]]
        waiting = waiting[np.argsort(first[waiting])]
        branchings = time[parts[part_offset[polytomy] : part_offset[polytomy + 1]]]
        branchings = branchings[np.argsort(branchings)]
        n_waiting, n_branchings, n_ready, now = len(waiting), len(branchings), 0, math.inf
        while n_waiting or n_ready:
            due = branchings[max(n_branchings - 1, 0)]
            is_arrival = n_waiting > 0 and (not n_ready or first[waiting[n_waiting - 1]] >= due)
            if is_arrival:
                n_waiting -= 1
                node, now = given[waiting[n_waiting]], min(now, first[waiting[n_waiting]])
            else:
                chosen, n_ready = int(rng.random() * n_ready), n_ready - 1
                node, ready[chosen] = ready[chosen], ready[n_ready]
                now, n_branchings = min(now, due), n_branchings - 1
                n_lines[node] -= 1
            while True:
                if is_arrival:
                    n_missing[node], n_lines[node] = n_missing[node] - 1, n_lines[node] + 1
                    ready[n_ready] = node
                    n_ready += n_lines[node] > 1
                if n_missing[node] or n_lines[node] > 1:
                    break
                found[node] = now
                if given[node] < 0 or top[given[node]] != top[node]:
                    break
                node, is_arrival = given[node], True
    return found
