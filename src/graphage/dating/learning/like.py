"""Learning from a dated network of the same kind how the pretrained forecast errs on that kind."""

from dataclasses import replace

import numpy as np

from graphage import parallel
from graphage.arrays import Floats, Ints
from graphage.dating.learning.features import GraphFeatures, outline
from graphage.dating.pretrained.features import N_AXES
from graphage.dating.pretrained.forecast import Forecast
from graphage.ridge import Ridge

_PENALTY, _PENALTY_PER_DATE, _PENALTY_OF_OWN = 100.0, 0.03, 0.05
# Real siblings disagree on corrections of this size, so only larger ones are believed in full.
_SIBLINGS_DIFFER = 0.05
_KINDRED = 0.4  # the sd of the distance between kinds over which lessons carry
_AS_FACTOR = 0.5  # of the correction
_BACKWARDS = 0.5  # minus the slope of the truth on a forecast that plainly runs so


def learn_like(
    target: GraphFeatures, sibling: GraphFeatures, rows: Ints, share: Floats
) -> Forecast:
    """Correct the target's forecast by how the sibling's missed the shares of its edges ``rows``.

    Both must be described as directed, or neither. The result is a forecast like any other, which
    the target's own dates may then condition.
    """
    local, factors = sibling.local_rows, sibling.prior.factors[rows, :N_AXES].T
    count = len(local)
    penalty = np.full(count + len(factors), _PENALTY_OF_OWN)
    penalty[1:count] = _PENALTY + _PENALTY_PER_DATE * len(rows)
    with parallel.one_blas_thread():
        # Which of its regions are old, and how far its forecast (the first row) overshot, are the
        # sibling's own affair. Left in, they would leak into the other slopes.
        table = np.vstack([sibling.table[np.ix_(local, rows)], factors])
        ridge = Ridge(table - table.mean(axis=1, keepdims=True))
        slopes = ridge.fit(share - sibling.prior.centre[rows], penalty)[:count]
        # But a forecast that ran backwards is a lesson.
        slopes[0] *= np.clip(
            (-slopes[0] / (sibling.prior.mean.std() + 1e-9) - 1) / _BACKWARDS, 0, 1
        )
        correction = slopes.astype(np.float32) @ target.table[local]
    correction -= correction.mean()
    correction *= correction.var() / (correction.var() + _SIBLINGS_DIFFER**2)
    correction *= np.exp(-np.sum(np.square(_kind(target) - _kind(sibling))) / _KINDRED**2 / 2)
    # The lesson may not hold here, so it widens the error bars, and dates can undo it.
    factors = np.column_stack([target.prior.factors, _AS_FACTOR * correction])
    return replace(target.prior, centre=target.prior.centre + correction, factors=factors)


def _kind(features: GraphFeatures) -> Floats:
    """The outline and the clustering, each on a scale where 1 is a large difference."""
    _, clustering = features.of_nodes
    return np.r_[outline(features.graph), clustering.mean()] * [1, 1, 1, 3, 3, 3]
