"""How alike the waits of one infector's cases are, as after one gathering or one day of tracing.

Each wait has a normal score among those that end before the horizon, and a family's scores share
one correlation. That is a Gaussian copula, so a single wait keeps the serial interval's law.
"""

import math
from typing import NamedTuple

import numba
import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.posterior.calendar.outbreaks.serial_interval import Law, share_within
from graphage.posterior.calendar.tree import DatedTree

_MOST_ALIKE = 0.97  # tied dates would take the correlation to 1


class Families(NamedTuple):
    """The ``heads`` are the sure infectors of several cases: ``cases[offset[v]:offset[v + 1]]``.

    ``head_of`` is -1 for a case in no family. The arrays after it are scratch space.
    """

    heads: Ints
    offset: Ints
    cases: Ints
    head_of: Ints
    moving: Flags
    sums: Floats
    new_sums: Floats

    @classmethod
    def of(cls, tree: DatedTree) -> "Families":
        is_sure = (tree.parent >= 0) & tree.is_sure[tree.link]
        size = np.bincount(tree.parent[is_sure], minlength=tree.n_nodes)
        size[size < 2] = 0
        head_of = np.where(is_sure & (size[tree.parent] > 0), tree.parent, -1)
        cases = np.argsort(head_of, kind="stable")[np.count_nonzero(head_of < 0) :]
        moving, sums = np.zeros(tree.n_nodes, np.bool_), np.zeros((tree.n_nodes, 2))
        scratch = moving, sums, sums.copy()
        return cls(np.flatnonzero(size), np.r_[0, np.cumsum(size)], cases, head_of, *scratch)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def correlation_of(value: float) -> float:
    return _MOST_ALIKE * math.tanh(max(value, 0.0))


@numba.njit(cache=True, nogil=True, error_model="numpy")
def score(wait: float, seen: float, law: Law, resolution: float) -> float:
    """``seen`` is the share of waits that end before the horizon.

    Tukey's stand-in for the normal quantile is quick, and bounded, so no odd wait rules a family.
    """
    share = min(max(share_within(wait or resolution / 4, law) / max(seen, 1e-12), 0.0), 1.0)
    return 4.91 * (share**0.14 - (1 - share) ** 0.14)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def sum_scores(
    families: Families,
    head: int,
    time: Floats,
    shift: float,
    horizon: float,
    law: Law,
    resolution: float,
) -> tuple[float, float]:
    """The sum of a family's scores and of their squares, if its head and those moving shift."""
    _, offset, cases, _, moving, _, _ = families
    seen, total, squares = share_within(horizon - time[head] - shift, law), 0.0, 0.0
    for place in range(offset[head], offset[head + 1]):
        wait = time[cases[place]] - time[head] - shift * (not moving[cases[place]])
        own = score(wait, seen, law, resolution)
        total, squares = total + own, squares + own**2
    return total, squares


@numba.njit(cache=True, nogil=True, error_model="numpy")
def log_copula(size: int, total: float, squares: float, correlation: float) -> float:
    common = 1 + (size - 1) * correlation
    spread = correlation / (1 - correlation) * (squares - total**2 / common)
    return -((size - 1) * math.log(1 - correlation) + math.log(common) + spread) / 2


@numba.njit(cache=True, nogil=True, error_model="numpy")
def log_alike(
    families: Families,
    time: Floats,
    horizon: float,
    law: Law,
    resolution: float,
    correlation: float,
) -> float:
    """The log density of all families' waits, over that of independent ones. Fills ``sums``."""
    offset, sums, result = families.offset, families.sums, 0.0
    for head in families.heads:
        total, squares = sum_scores(families, head, time, 0.0, horizon, law, resolution)
        sums[head, 0], sums[head, 1] = total, squares
        result += log_copula(offset[head + 1] - offset[head], total, squares, correlation)
    return result


@numba.njit(cache=True, nogil=True, error_model="numpy")
def log_change(
    families: Families,
    members: Ints,
    time: Floats,
    shift: float,
    top: int,
    horizon: float,
    law: Law,
    resolution: float,
    correlation: float,
) -> float:
    """What ``log_alike`` gains if a block shifts. Only ``top``, or -1, has its infector outside.

    Fills ``new_sums`` for the members and that infector, which ``keep_change`` takes over.
    """
    _, offset, _, head_of, moving, sums, new_sums = families
    outside, change = head_of[top] if top >= 0 else -1, 0.0
    if outside >= 0:
        seen, wait = share_within(horizon - time[outside], law), time[top] - time[outside]
        old, new = score(wait, seen, law, resolution), score(wait + shift, seen, law, resolution)
        new_sums[outside, 0] = sums[outside, 0] + new - old
        new_sums[outside, 1] = sums[outside, 1] + new**2 - old**2
    for index in range(len(members)):
        moving[members[index]] = True
    for index in range(len(members) + (outside >= 0)):
        head = members[index] if index < len(members) else outside
        size = offset[head + 1] - offset[head]
        if size > 0:
            if head != outside:
                total, squares = sum_scores(families, head, time, shift, horizon, law, resolution)
                new_sums[head, 0], new_sums[head, 1] = total, squares
            change += log_copula(size, new_sums[head, 0], new_sums[head, 1], correlation)
            change -= log_copula(size, sums[head, 0], sums[head, 1], correlation)
    for index in range(len(members)):
        moving[members[index]] = False
    return change


@numba.njit(cache=True, nogil=True, error_model="numpy")
def keep_change(families: Families, members: Ints, top: int) -> None:
    _, _, _, head_of, _, sums, new_sums = families
    outside = head_of[top] if top >= 0 else -1
    for index in range(len(members) + (outside >= 0)):
        head = members[index] if index < len(members) else outside
        sums[head, 0], sums[head, 1] = new_sums[head, 0], new_sums[head, 1]
