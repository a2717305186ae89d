"""The model is surer of itself than networks that it never saw bear out. This allows for that.

What it gets wrong most is which regions of a graph are old, and it reads too much of that from a
root or from counts. So part of its mean becomes factors, which dates can confirm or reverse, and
no leading axis is ruled out as the axis of time. All of it fades as the model's doubt does, so that
a citation network keeps its sharp forecast.
"""

import numpy as np

from graphage.arrays import Floats
from graphage.dating.pretrained.features import N_AXES
from graphage.dating.pretrained.layers import Outputs
from graphage.ridge import Ridge

# At full doubt: the shares of the mean's parts that are given up, and the share made a factor.
_LOST_OF_EVIDENCE, _LOST_LOCAL, _LOST_REGIONAL, _AS_FACTOR = 0.6, 0.1, 0.5, 0.5
_LEAST_ALONG_AXES = 0.065 * np.arange(1, N_AXES + 1) ** -0.6
_SLOPE_OF_COUNTS, _DOUBT_OF_COUNTS = 0.17, 0.045  # for each unit of their logarithm
_MOST_TELLING = 1.4  # a wider spread of that logarithm says no more


def pooled(members: list[Outputs]) -> Outputs:
    """The mean of several networks' forecasts, with their disagreement as further factors."""
    if len(members) == 1:
        return members[0]
    means, sds, factors = (np.array(each) for each in zip(*members, strict=True))
    mean, axes = means.mean(axis=0), factors[:, :, :N_AXES]
    # The axes are the same in all, but each member scales them in its own way.
    axes = axes * np.sign(np.einsum("kij,ij->kj", axes, axes[0]))[:, None]
    own = np.hstack([*factors[:, :, N_AXES:], *(means - mean)]) / np.float32(len(members) ** 0.5)
    return Outputs(mean, np.sqrt(np.mean(sds**2, axis=0)), np.hstack([axes.mean(axis=0), own]))


def temper(
    outputs: Outputs, bare_mean: Floats, weights: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """Give each edge's expected share, its private variance and its factors.

    ``bare_mean`` is the mean that the model gives without the root and the counts.
    """
    away, bare = (
        (mean - mean.mean(dtype=float))[:, 0].astype(np.float32)
        for mean in (outputs.mean, bare_mean)
    )
    private, factors = np.square(outputs.sd[:, 0], dtype=float) + 1e-4, outputs.factors
    factors -= factors.mean(axis=0, dtype=float).astype(np.float32)
    power = np.einsum("ij,ij->j", factors, factors) / len(away)
    unexplained = private.mean() + power.sum()
    doubt = float(unexplained / (unexplained + away.var()))

    unbelieved = _LOST_OF_EVIDENCE * doubt**0.5 * (away - bare)
    away, axes = away - unbelieved, factors[:, :N_AXES]
    regional = axes @ Ridge(axes.T).fit(away, 2e-4 * len(away)).astype(np.float32)
    local = away - regional
    axes *= np.sqrt(1 + doubt * _LEAST_ALONG_AXES**2 / (power[:N_AXES] + 1e-8)).astype(np.float32)
    added = [_AS_FACTOR * part for part in (unbelieved, doubt * local, doubt * regional)]
    if weights is None or np.ptp(weights) == 0:
        away -= doubt * (_LOST_LOCAL * local + _LOST_REGIONAL * regional)
    else:
        # That pairs which met more often met earlier carries over better than the local part.
        rule = -np.log(weights, dtype=np.float32)
        rule = (rule - rule.mean()) / max(rule.std() / _MOST_TELLING, 1)
        away += _SLOPE_OF_COUNTS * doubt**0.5 * rule - doubt * local
        added.append(_DOUBT_OF_COUNTS * doubt * rule)
    return (
        0.5 + away.astype(float),
        private,
        np.column_stack([factors, *added]).astype(np.float32, copy=False),
    )
