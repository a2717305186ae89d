"""The directed model's parameters, drawn given one history.

A small graph says little about them, so a chain that redraws them as it goes ranks better than one
that trusts an estimate.
"""

import numpy as np

from graphage.arrays import Ints
from graphage.posterior.steps import NEW_LOOP, NEW_SOURCE, NEW_TARGET, PAIR, Steps

# The Dirichlet prior's counts, by kind of step. Most networks have no new pairs or loops.
_PRIOR_COUNTS = np.array([1.0, 0.5, 0.5, 0.25, 0.25])
# An offset is drawn as the share of picks that ignore degree, which is any of these alike.
_BLIND_SHARES = (np.arange(20) + 0.5) / 20


class StepSampler:
    """Draws ``Steps`` for histories of these edges, the first ``n_given`` of which did not grow."""

    def __init__(self, edges: Ints, n_given: int) -> None:
        self._edges, self._first_step = edges, max(n_given, 1)
        n_nodes = int(edges.max()) + 1
        self._per_offset = (1 / _BLIND_SHARES - 1) * n_nodes / len(edges)
        # By degree, the log weight of all the picks that lead up to it from 0.
        degrees = [np.bincount(ends, minlength=n_nodes) for ends in edges.T]
        gained = np.arange(np.max(degrees))
        picks = np.log1p(np.outer(gained, self._per_offset))
        self._log_picks = np.vstack([np.zeros(len(self._per_offset)), picks.cumsum(axis=0)])
        self._of_all_picks = [self._log_picks[degree].sum(axis=0) for degree in degrees]

    def __call__(self, order: Ints, rng: np.random.Generator) -> Steps:
        edges, later = self._edges[order], slice(self._first_step, None)
        is_new = np.zeros(edges.shape, np.bool_)
        is_new.flat[np.unique(edges, return_index=True)[1]] = True
        n_born = is_new.sum(axis=1)
        is_new[:, 1] |= is_new[:, 0] & (edges[:, 0] == edges[:, 1])
        kind = is_new @ [NEW_SOURCE, NEW_TARGET]
        kind[(kind == PAIR) & (n_born == 1)] = NEW_LOOP
        share = rng.dirichlet(np.bincount(kind[later], minlength=5) + _PRIOR_COUNTS)
        n_before, per_offset = n_born.cumsum() - n_born, np.empty(2)
        for side in range(2):
            slots = self._first_step + np.flatnonzero(~is_new[later, side])
            normalisers = n_before[slots] + np.outer(self._per_offset, slots)
            given = self._log_picks[np.bincount(edges[: self._first_step, side])].sum(axis=0)
            height = self._of_all_picks[side] - given - np.log(normalisers).sum(axis=1)
            per_offset[side] = self._per_offset[np.argmax(height + rng.gumbel(size=len(height)))]
        return Steps(share, per_offset).floored(len(edges))
