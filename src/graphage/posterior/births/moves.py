"""The birth chain's compiled moves, on 16 chains at once.

An *age* is minus the logarithm of the share of edges that had arrived. In a large network the
edges' ages integrate out, leaving one age per node that is not a leaf. An edge whose younger end
has age a weighs C(a) = (exp(r a) - 1) / r, where the rate r depends on its ends' degrees. A node
weighs exp(-decay * age) times its *claim*: the sum of C'(a) / C(a) over its edges to older nodes,
any of which may have been its first. Under the directed model each term has a weight, for a birth
as a source or as a target.

A node may also be there before its first edge, as a root is, which adds ``unborn`` to its claim.
Where each component starts just once, that is so small that no other node goes without a claim.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from graphage.arrays import Floats, Ints
from graphage.memory import AHEAD, prefetch
from graphage.posterior.lanes import (
    WIDTH,
    Lanes,
    expm1,
    fill,
    load,
    log,
    store,
    total,
    where,
)

STRIDE = 2 * WIDTH  # the state holds each node's ages, then its claims
_SLOWEST_RATE = 1e-4
_TARGET_ACCEPTANCE = 0.35
_NEVER, _SMALLEST = -1e30, 1e-37


class Links(NamedTuple):
    """Node v's links are at ``offset[v]:offset[v + 1]``, one for each distinct neighbour.

    ``copies`` is the number of edges in a link. A node's leaves, and its loops, are a link to
    the last node, which is older than all. ``weight`` has the link's weight in v's claim, and in
    its neighbour's.
    """

    offset: Ints
    other: Ints
    copies: Floats
    rate: Floats
    weight: Floats
    decay: Floats
    unborn: float
    oldest_age: float


@numba.njit(cache=True, nogil=True, forceinline=True)
def _saturation(rate: float, age: Lanes) -> Lanes:
    """1 / (exp(|r| a) - 1), from which C and its slope follow without overflow."""
    return 1.0 / expm1(age * max(abs(rate), _SLOWEST_RATE))


@numba.njit(cache=True, nogil=True, forceinline=True)
def _claim(rate: float, saturation: Lanes) -> Lanes:
    """C'(a) / C(a)."""
    return saturation * max(abs(rate), _SLOWEST_RATE) + max(rate, 0.0)


@numba.njit(cache=True, nogil=True)
def sweep(
    state: Floats,
    links: Links,
    first: int,
    stop: int,
    step: Floats,
    adaptation: float,
    jumps: Floats,
    thresholds: Floats,
    places: NDArray[np.uint16],
    scratch: Floats,
) -> float:
    """Offer a run of nodes one Metropolis move in every chain, and sum the shares accepted.

    Node v takes its ``jumps`` (symmetric) and ``thresholds`` (exponential) from ``places[v]``
    on. With ``adaptation`` above 0, each node's ``step`` is tuned.
    """
    offset, other, copies, rate, weight, decay, unborn, oldest_age = links
    outside = len(decay)
    n_accepted = 0.0
    for node in range(first, stop):
        old = load(state, node * STRIDE)
        new = old + load(jumps, places[2 * node]) * step[node]
        new = where(new < 0.0, 0.0 - new, new) + 1e-9
        log_ratio = (old - new) * decay[node]
        ratio = fill(1.0)
        old_claim = new_claim = fill(0.0)
        log_ratio = where(new < oldest_age, log_ratio, _NEVER)
        begin, end = offset[node], offset[node + 1]
        for link in range(begin, end):
            ahead = other[min(link + AHEAD, len(other) - 1)] * STRIDE
            prefetch(state, ahead)
            prefetch(state, ahead + WIDTH)
            beside = load(state, other[link] * STRIDE)
            was_younger, is_younger = old < beside, new < beside
            old_age, new_age = where(was_younger, old, beside), where(is_younger, new, beside)
            old_saturation = _saturation(rate[link], old_age)
            new_saturation = _saturation(rate[link], new_age)
            factor = (1.0 + old_saturation) / (1.0 + new_saturation)
            log_ratio += (new_age - old_age) * (max(rate[link], 0.0) * copies[link])
            if copies[link] > 1:
                log_ratio += log(factor) * copies[link]
            else:
                ratio *= factor
            old_share = _claim(rate[link], old_saturation)
            new_share = _claim(rate[link], new_saturation)
            old_claim += where(was_younger, old_share, 0.0) * weight[link, 0]
            new_claim += where(is_younger, new_share, 0.0) * weight[link, 0]
            if other[link] == outside:
                continue
            # Passing a neighbour gives it a possible parent, or takes one away.
            had = load(state, other[link] * STRIDE + WIDTH)
            given = where(is_younger, 0.0, new_share) - where(was_younger, 0.0, old_share)
            has = had + given * weight[link, 1]
            has = where(has < had * 1e-4, 0.0, has)
            store(scratch, (link - begin) * WIDTH, has)
            ratio *= (has + unborn) / (had + unborn)
            log_ratio = where(new == beside, _NEVER, log_ratio)  # a tie has no older end
        ratio *= (new_claim + unborn) / (old_claim + unborn)
        margin = log_ratio + log(ratio) + load(thresholds, places[2 * node + 1])
        # A ratio that has run out of digits, or is no number, must not be outweighed.
        margin = where(ratio < _SMALLEST, _NEVER, margin)
        accepted = 0.0 < where(ratio == ratio, margin, _NEVER)  # noqa: SIM300
        store(state, node * STRIDE, where(accepted, new, old))
        store(state, node * STRIDE + WIDTH, where(accepted, new_claim, old_claim))
        for link in range(begin, end):
            if other[link] != outside:
                place = other[link] * STRIDE + WIDTH
                has = load(scratch, (link - begin) * WIDTH)
                store(state, place, where(accepted, has, load(state, place)))
        share = total(where(accepted, 1 / WIDTH, 0.0))
        step[node] *= 1 + adaptation * (share - _TARGET_ACCEPTANCE)
        n_accepted += share
    return n_accepted


@numba.njit(cache=True, nogil=True)
def scatter(
    state: Floats,
    order: Ints,
    parent: Ints,
    edges_below: Floats,
    oldest_age: float,
    waits: Floats,
    places: NDArray[np.uint16],
) -> None:
    """Give each chain its own start, drawn as if the graph were a tree with uniform histories.

    ``order`` lists the nodes so that each follows its ``parent``. A root is its own.
    """
    for index in range(len(order)):
        node, ahead = order[index], order[min(index + AHEAD, len(order) - 1)]
        prefetch(parent, order[min(index + 2 * AHEAD, len(order) - 1)])
        prefetch(edges_below, ahead)
        for row in (ahead, parent[ahead]):
            prefetch(state, row * STRIDE)
            prefetch(state, row * STRIDE + WIDTH)
        # The claims' room holds minus the log of the share of time that is left.
        spent = (load(waits, places[index]) + 1e-3) / (edges_below[node] + (parent[node] == node))
        limit = fill(oldest_age)
        if parent[node] != node:
            spent += load(state, parent[node] * STRIDE + WIDTH)
            limit = load(state, parent[node] * STRIDE)
        limit *= 1 - 2.0**-21
        age = log(1.0 + 1.0 / expm1(spent)) + 1e-6
        store(state, node * STRIDE, where(age < limit, age, limit))
        store(state, node * STRIDE + WIDTH, spent)


@numba.njit(cache=True, nogil=True)
def fill_claims(state: Floats, links: Links, first: int, stop: int) -> None:
    """Work out the claims of a run of nodes from the ages."""
    offset, other, _, rate, weight, _, _, _ = links
    for node in range(first, stop):
        age, claim = load(state, node * STRIDE), fill(0.0)
        for link in range(offset[node], offset[node + 1]):
            prefetch(state, other[min(link + 2 * AHEAD, len(other) - 1)] * STRIDE)
            if weight[link, 0]:
                share = _claim(rate[link], _saturation(rate[link], age)) * weight[link, 0]
                claim += where(age < load(state, other[link] * STRIDE), share, 0.0)
        store(state, node * STRIDE + WIDTH, claim)


@numba.njit(cache=True, nogil=True, forceinline=True)
def _later_moment(rate: float, age: Lanes, saturation: Lanes, power: float) -> Lanes:
    """The mean of exp(-power * s), for s below ``age`` with a density that grows at ``rate``."""
    scale = max(abs(rate), _SLOWEST_RATE) / max(abs(rate - power), _SLOWEST_RATE)
    lost_growth = 1.0 + expm1(age * (max(rate, 0.0) - max(rate - power, 0.0)))
    return (1.0 + saturation) * scale / ((1.0 + _saturation(rate - power, age)) * lost_growth)


@numba.njit(cache=True, nogil=True)
def measure(
    state: Floats, links: Links, first: int, stop: int, link_sums: Floats, node_sums: Floats
) -> None:
    """Add the mean and mean square of each time, given the births, summed over the chains.

    A link is measured from the end that has the larger number.
    """
    offset, other, copies, rate, weight, decay, unborn, _ = links
    outside = len(decay)
    for node in range(first, stop):
        own = load(state, node * STRIDE)
        birth = 1.0 / (1.0 + expm1(own))
        own_claim = load(state, node * STRIDE + WIDTH) + unborn
        # An unborn node is older than its first edge by an exponential age, at the rate of decay.
        lead = unborn / max(decay[node], 1.0) / own_claim
        node_sums[node, 0] += total(birth * (1.0 + lead))
        node_sums[node, 1] += total(birth * birth * (1.0 + 2.0 * lead))
        for link in range(offset[node], offset[node + 1]):
            ahead = min(other[min(link + 2 * AHEAD, len(other) - 1)], node) * STRIDE
            prefetch(state, ahead)
            prefetch(state, ahead + WIDTH)
            if node < other[link] < outside:
                continue
            beside = load(state, other[link] * STRIDE)
            age = where(own < beside, own, beside)
            saturation = _saturation(rate[link], age)
            mean = _later_moment(rate[link], age, saturation, 1.0)
            square = _later_moment(rate[link], age, saturation, 2.0)
            if weight[link, 0] + weight[link, 1]:
                other_claim = load(state, other[link] * STRIDE + WIDTH) + unborn
                claim = where(own < beside, own_claim, other_claim) * copies[link]
                share = where(own < beside, weight[link, 0], weight[link, 1])
                share *= _claim(rate[link], saturation)
                is_first = where(share < claim, share / claim, 1.0)
                time = 1.0 / (1.0 + expm1(age))
                mean += is_first * (time - mean)
                square += is_first * (time * time - square)
            link_sums[link, 0] += total(mean)
            link_sums[link, 1] += total(square)
