"""The doubt about how long before its tips a tree without lengths branched.

The coalescent takes relatives with like dates to have parted just before them, but one study may
have sampled them long after. It takes well-mixed dates for a deep tree, but a rapid spread gives
those too. Only a ladder, whose later tips lie deeper, shows that a tree grew as it was sampled.
"""

import numpy as np

from graphage.arrays import Floats
from graphage.posterior.calendar.phylogenies.clock_screen import lie_far_out
from graphage.posterior.calendar.phylogenies.radiation import before_first_tip
from graphage.posterior.calendar.tree import DatedTree
from graphage.structure.ranks import correlation, mean_ranks

_CHANCE_OF_EACH = 0.2  # of the two other readings
_LONGEST_LAG = 20.0  # in sds of the tips' dates; a real tree of HIV lags by 8 to 12
_BRIEFEST = 0.001  # of the time before the first tip
_CLEAR_LADDER = 0.8  # the correlation of the tips' depths and dates


def doubt_the_lag(tree: DatedTree, times: Floats, rng: np.random.Generator) -> None:
    """Move some of the draws towards each other reading. No inner node may have a date."""
    tips = np.flatnonzero(np.isfinite(tree.middle) & ~lie_far_out(tree.middle))
    dates, count = tree.middle[tips], int(_CHANCE_OF_EACH * len(times))
    ladder = correlation(tree.depth[tips], mean_ranks(dates))
    doubt = np.clip(1 - ladder / _CLEAR_LADDER, 0, 1)
    sampled_late, spread_fast = rng.permutation(len(times))[: 2 * count].reshape(2, -1)
    for row, lag in zip(sampled_late, np.linspace(0, _LONGEST_LAG, count), strict=True):
        earlier = _by_shape_alone(tree, times[row], lag * dates.std(), rng)
        times[row] += doubt**2 * (earlier - times[row])
    shrinking = np.geomspace(1, _BRIEFEST, count)[:, None] ** doubt
    times[spread_fast] += (shrinking - 1) * before_first_tip(tree, times[spread_fast])


def _by_shape_alone(tree: DatedTree, time: Floats, lag: float, rng: np.random.Generator) -> Floats:
    """The inner nodes' times less the lag, dealt out in any order that the tree allows."""
    inner, lineage = np.flatnonzero(tree.n_children), tree.lineage
    # Waits at these rates make all such orders equally likely in a tree that always splits in two.
    lots = lineage.sum_from_top(rng.exponential(size=tree.n_nodes) / (lineage.size - 0.999))
    dealt = time.astype(float)
    dealt[inner[np.argsort(lots[inner])]] = np.sort(time[inner]) - lag
    return lineage.earliest_below(dealt)
