"""The undirected growth model: attachment in proportion to degree to the power gamma."""

import math
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import ClassVar

import numba
import numpy as np

from graphage.arrays import Floats, Ints
from graphage.errors import InputError

_BATCH = 4_000_000  # edges between returns to Python, which lets Ctrl-C through
_NO_PLAN: Ints = np.zeros(0, np.int8)


@dataclass(frozen=True)
class Attachment:
    """Growth from one edge, an edge at a time (Young et al. 2019).

    Each step picks a node with probability proportional to ``degree ** gamma``. With
    probability ``b`` it is joined to a new node, otherwise to a second node picked likewise.

    Parameters
    ----------
    m
        The mean number of edges that a new node brings, each to a different old node: the whole
        number below or above ``m``. With ``gamma = b = 1`` this is the Barabási-Albert model.
    departure
        The share of nodes that have left, in the long run. When the nodes grow to n, each active
        one leaves with chance ``departure / (1 - departure) / n``, and is never picked again.

    Raises
    ------
    InputError
        If a parameter is outside its range.

    Examples
    --------
    >>> Attachment(gamma=1, b=0.75)
    Attachment(gamma=1, b=0.75, m=1.0, departure=0.0)
    """

    gamma: float = 1.0
    b: float = 1.0
    m: float = 1.0
    departure: float = 0.0

    directed: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not (isinstance(self.gamma, Real) and math.isfinite(self.gamma)):
            raise InputError(f"gamma must be a finite number, not {self.gamma!r}.")
        if not (isinstance(self.b, Real) and 0 <= self.b <= 1):
            raise InputError(f"b is a probability, so it must be from 0 to 1, not {self.b!r}.")
        if not (isinstance(self.m, Real) and 1 <= self.m < math.inf):
            raise InputError(f"m must be finite and at least 1, not {self.m!r}.")
        if not (isinstance(self.departure, Real) and 0 <= self.departure < 1):
            raise InputError(
                f"departure is a share, so it must be from 0 to below 1, not {self.departure!r}."
            )

    def grow(self, n_edges: int, rng: np.random.Generator, start: Ints | None = None) -> Ints:
        """Return ``n_edges`` edges in order of arrival, beginning with those of ``start``.

        The nodes of ``start`` are 0, 1, 2, ..., each with an edge; new nodes continue the count.
        """
        if self.m != 1 or self.departure:
            from graphage.models.attachment_extensions import grow_extended

            rules = map(float, (self.gamma, self.b, self.m, self.departure))
            return grow_extended(tuple(rules), n_edges, rng, start)
        return _grow_edges(float(self.gamma), float(self.b), _NO_PLAN, n_edges, rng, start)


def grow_to_plan(
    gamma: float, plan: Ints, rng: np.random.Generator, start: Ints | None = None
) -> Ints:
    """Grow from ``start`` or one edge, with ``plan`` giving each further edge's number of old ends.

    One old end makes a tendril, two a closure, and none the first edge of a new component.

    >>> grow_to_plan(1.0, np.array([0, 0]), np.random.default_rng(0)).tolist()
    [[0, 1], [2, 3], [4, 5]]
    """
    n_edges = len(plan) + (1 if start is None else len(start))
    return _grow_edges(float(gamma), 1.0, plan.astype(np.int8), n_edges, rng, start)


def _grow_edges(
    gamma: float, b: float, plan: Ints, n_edges: int, rng: np.random.Generator, start: Ints | None
) -> Ints:
    start = np.array([[0, 1]]) if start is None else start
    edges = np.empty((n_edges, 2), np.int64)
    edges[: len(start)] = start
    degree = np.bincount(start.ravel())
    bands = _bands(gamma, 2 * n_edges)
    by_degree = np.argsort(-degree, kind="stable")
    seats = np.empty((len(degree) + 2 * (n_edges - len(start)), 2), np.int32)
    seats[: len(degree), 0] = by_degree
    seats[: len(degree), 1] = degree[by_degree]
    band_end = np.searchsorted(-degree[by_degree], -bands[0], side="right")
    for first in range(0, n_edges - len(start), _BATCH):
        batch = slice(first, first + _BATCH)
        _grow(edges[len(start) :][batch], plan[batch], seats, band_end, *bands, gamma, b, rng)
    return edges


@lru_cache(maxsize=8)
def _bands(gamma: float, largest_degree: int) -> tuple[Ints, Floats, Floats]:
    """Cut the degrees into bands within which the kernel changes by a factor of 2 at most.

    Returns each band's lowest degree and its heaviest, and each small degree's weight over that.
    """
    ratio = 2.0 ** min(1 / abs(gamma), 40) if gamma else math.inf
    lowest = [1]
    while lowest[-1] <= largest_degree:
        lowest.append(int(min(max(lowest[-1] * ratio, lowest[-1] + 1), largest_degree + 1)))
    peak_degree = np.array(lowest[1:]) - 1.0 if gamma > 0 else np.array(lowest[:-1], float)
    small = np.arange(1, min(largest_degree, 256) + 1)
    peak_of_small = peak_degree[np.searchsorted(lowest, small, side="right") - 1]
    return np.array(lowest), peak_degree, (small / peak_of_small) ** gamma


@numba.njit(cache=True, nogil=True, inline="always")
def _promote(seats: Ints, band_end: Ints, lowest: Ints, seat: int, band: int) -> tuple[int, int]:
    """Add one to a seated node's degree, and return its new seat and band."""
    seats[seat, 1] += 1
    if seats[seat, 1] < lowest[band + 1]:
        return seat, band
    front = band_end[band + 1]
    band_end[band + 1] += 1
    seats[seat, 0], seats[front, 0] = seats[front, 0], seats[seat, 0]
    seats[seat, 1], seats[front, 1] = seats[front, 1], seats[seat, 1]
    return front, band + 1


@numba.njit(cache=True, nogil=True)
def _grow(
    edges: Ints,
    plan: Ints,
    seats: Ints,
    band_end: Ints,
    lowest: Ints,
    peak_degree: Floats,
    small_weight: Floats,
    gamma: float,
    b: float,
    rng: np.random.Generator,
) -> None:
    """Fill ``edges`` by rejection sampling: pick a band, a seat in it, and accept half or more.

    ``seats`` holds (node, degree), highest band first; band j ends at ``band_end[j]``.
    """
    peak_weight = np.zeros(len(peak_degree))
    top, bottom, lightest, scaled_to = 0, 0, 0, -1
    total = -1.0  # negative when it has to be summed afresh
    picked_seat = np.zeros(2, np.int64)
    picked_band = np.zeros(2, np.int64)
    for edge in range(len(edges)):
        while band_end[top + 1] > 0:
            top += 1
            scaled_to = -1
        while band_end[bottom] == band_end[bottom + 1]:
            bottom += 1
        # Weights are relative to the heaviest band in use, so no gamma overflows.
        heaviest = top if gamma > 0 else bottom
        if heaviest != scaled_to:
            scaled_to, total = heaviest, -1.0
            for band in range(top, -1, -1):
                peak_weight[band] = min((peak_degree[band] / peak_degree[heaviest]) ** gamma, 1.0)
                lightest = band
                if gamma > 0 and peak_weight[band] < 1e-30:  # the rest is below rounding error
                    break
        if total < 0:
            total = 0.0
            for band in range(max(bottom, lightest), top + 1):
                total += peak_weight[band] * (band_end[band] - band_end[band + 1])
        n_old_ends = plan[edge] if len(plan) else 1 if b == 1.0 or rng.random() < b else 2
        n_picked = 0
        while n_picked < n_old_ends:
            mass = rng.random() * total
            is_hub = mass >= total - peak_weight[top] * band_end[top]
            band = top if is_hub else max(bottom, lightest)
            while band < top:
                band_mass = peak_weight[band] * (band_end[band] - band_end[band + 1])
                if mass < band_mass:
                    break
                mass -= band_mass
                band += 1
            seat = band_end[band + 1] + int(rng.random() * (band_end[band] - band_end[band + 1]))
            degree, peak = seats[seat, 1], peak_degree[band]
            if degree != peak and gamma != 0:
                chance = rng.random()
                if degree <= len(small_weight):
                    if chance > small_weight[degree - 1]:
                        continue
                else:
                    # Bernoulli's inequality spares most draws the power.
                    surely = max(0.5, 1 - gamma * (1 - degree / peak)) if gamma >= 1 else 0.5
                    if chance > surely and chance > (degree / peak) ** gamma:
                        continue
            picked_seat[n_picked], picked_band[n_picked] = seat, band
            edges[edge, n_picked] = seats[seat, 0]
            n_picked += 1
        for side in range(n_old_ends, 2):
            newcomer = band_end[0]
            seats[newcomer, 0], seats[newcomer, 1] = newcomer, 1
            edges[edge, side] = newcomer
            band_end[0] += 1
            bottom = 0
            total += peak_weight[0] * (lightest == 0)
        if n_old_ends == 0:
            continue
        seat, band = _promote(seats, band_end, lowest, picked_seat[0], picked_band[0])
        if band != picked_band[0] or n_old_ends == 2:
            total = -1.0
        if n_old_ends == 1:
            continue
        if picked_seat[1] == picked_seat[0]:
            _promote(seats, band_end, lowest, seat, band)
        else:
            # The first promotion may have swapped the second node into the seat it left.
            second = picked_seat[0] if picked_seat[1] == seat else picked_seat[1]
            _promote(seats, band_end, lowest, second, picked_band[1])
