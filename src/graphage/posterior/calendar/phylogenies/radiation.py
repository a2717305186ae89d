"""Trees in which nearly all branchings precede the first sample, as after a rapid spread.

Such a radiation moves as one when the rate changes, and the lengths of all its tips say how far.
"""

from typing import NamedTuple

import numpy as np

from graphage.arrays import Floats
from graphage.posterior.calendar.tree import DatedTree

_MOST_EARLY = 0.8  # of the branchings, in any other tree
_LEAST_Z_SCORE = 3.0  # with a fainter clock, the prior holds the rate
_MOST_CELLS = 200


class Radiation(NamedTuple):
    """It stretches about the ``pivot``, the mean date. ``doubt`` is the sd of the log rate."""

    pivot: float
    doubt: float
    branchings: Floats

    @classmethod
    def of(
        cls, tree: DatedTree, time: Floats, sampled: Floats, z_score: float
    ) -> "Radiation | None":
        """From a first guess of the times, and the dates of the tips."""
        branchings = np.repeat(time, (tree.n_children - 1).clip(0))
        if not len(sampled) or np.sum(branchings < sampled.min()) <= _MOST_EARLY * len(branchings):
            return None
        return cls(float(sampled.mean()), 1 / max(z_score, _LEAST_Z_SCORE), branchings)

    @property
    def cell_edges(self) -> Floats:
        """Narrow cells wherever it may move to, for a wide one would bar its way."""
        early, late = np.quantile(self.pivot - self.branchings, [0.75, 0.25]).clip(1e-9)
        count = min(4 + 24 * self.doubt * early / (early - late + 1e-9), _MOST_CELLS)
        reach = np.exp(3 * self.doubt)
        return self.pivot - np.geomspace(late / reach, early * reach, int(count))

    def loosen(self, tree: DatedTree, times: Floats, rng: np.random.Generator) -> Floats:
        """Stretch each draw at random, and return the logs of the factors.

        The knots lie where the first guess put it. The briefer it was, the more they hold it there.
        """
        before = before_first_tip(tree, times)
        lever = max(self.pivot - float(times[0, tree.n_children == 0].min()), 0)
        early, late = 1e-9 - np.quantile(before[:, tree.n_children > 0].mean(axis=0), [0, 0.75])
        growth = rng.normal(0, self.doubt * ((late + lever) / (early + lever)) ** 2, len(times))
        times += before * np.expm1(growth * min(1 + lever / early, 3))[:, None]
        return growth


def before_first_tip(tree: DatedTree, times: Floats) -> Floats:
    """Each draw's times less that of its first tip, or 0 if they are later."""
    return np.minimum(times - times[:, tree.n_children == 0].min(axis=1, keepdims=True), 0)
