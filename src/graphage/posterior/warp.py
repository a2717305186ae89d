"""From an engine's own clock, which runs from 0 to 1, to ranks.

Ranks are spread evenly, and an approximate clock's times only nearly so. Smooth rising maps of
the clock restore the mean of one half and the variance of one twelfth.
"""

from dataclasses import dataclass

import numba
import numpy as np

from graphage import parallel
from graphage.arrays import Floats
from graphage.posterior.base import Marginals

_STRONGEST = 0.45  # a bend and a stretch that add up to more than 1 would run backwards
_MOST_STRETCHES, _MOST_STEPS = 8, 64
_AT_ONCE = 131_072


@dataclass(frozen=True)
class Warp:
    """Steps (bend, stretch), each mapping x to x + x * (1 - x) * (bend + stretch * (2x - 1))."""

    steps: tuple[tuple[float, float], ...]
    n_edges: int

    @classmethod
    def evening(cls, mean: Floats, square: Floats) -> tuple["Warp", Marginals]:
        """Find the warp from each edge's mean time and mean square, which it uses up."""
        variance = _as_variance(mean, square)
        steps = [(0.0, 0.0)]
        while True:
            centre, spread = _apply(mean, variance, *steps[-1])
            room = max(centre * (1 - centre) - spread, 1e-9)
            is_even = abs(12 * spread - 1) < 0.002 or len(steps) > _MOST_STRETCHES
            if (is_even and abs(centre - 0.5) < 1e-12) or len(steps) > _MOST_STEPS:
                return cls(tuple(steps), len(mean)), Marginals.from_shares(
                    mean, variance, len(mean)
                )
            # For evenly spread times, a stretch of 1 adds 1/30 to the variance.
            wanted = (0.5 - centre) / room, 0.0 if is_even else 30 * (1 / 12 - spread)
            steps.append(tuple(np.clip(wanted, -_STRONGEST, _STRONGEST).tolist()))

    def ranks(self, mean: Floats, square: Floats) -> Marginals:
        """Convert the moments of other times on the same clock, using them up."""
        variance = _as_variance(mean, square)
        for step in self.steps:
            _apply(mean, variance, *step)
        return Marginals.from_shares(mean, variance, self.n_edges)


def _as_variance(mean: Floats, square: Floats) -> Floats:
    parallel.over_slices(
        lambda part: np.subtract(square[part], mean[part] ** 2, out=square[part]), len(mean)
    )
    return square


def _apply(mean: Floats, variance: Floats, bend: float, stretch: float) -> tuple[float, float]:
    """Take one step, and return the pooled mean and variance."""
    sums = parallel.over_slices(
        lambda part: _map_moments(mean[part], variance[part], bend, stretch), len(mean), _AT_ONCE
    )
    centre, squares = (np.sum(sums, axis=0) / len(mean)).tolist()
    return centre, squares - (centre - 0.5) ** 2


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"})
def _map_moments(
    mean: Floats, variance: Floats, bend: float, stretch: float
) -> tuple[float, float]:
    """Map each time's moments, as those of a beta law. Sum the times, and squares about 1/2."""
    total = squares = 0.0
    for index in range(len(mean)):
        offset = mean[index] - 0.5
        widest = max(0.25 - offset**2, 0.0)
        spread = min(max(variance[index], 0.0), widest)
        skew = -4 * offset * spread**2 / (widest + spread + 1e-300)
        cube = offset**3 + 3 * offset * spread + skew
        mean[index] += bend * (widest - spread) + stretch * (offset / 2 - 2 * cube)
        # The slope of the map's regression on x, with a beta law's flat tails taken as uniform.
        lean = 2 * offset + skew / (spread + 1e-300)
        curve = 3 * offset * (lean - offset) + 1.8 * spread
        variance[index] = spread * (1 - bend * lean + stretch * (0.5 - 2 * curve)) ** 2
        total += mean[index]
        squares += (mean[index] - 0.5) ** 2 + variance[index]
    return total, squares
