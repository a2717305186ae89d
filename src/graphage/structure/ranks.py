"""Ranks of values that may be equal, and correlations."""

import numpy as np

from graphage.arrays import Floats, Ints


def mean_ranks(values: Floats | Ints) -> Floats:
    """Rank from 0, smallest first; equal values share their mean rank.

    >>> mean_ranks(np.array([7, 3, 7])).tolist()
    [1.5, 0.0, 1.5]
    """
    _, level, count = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(count) - (count + 1) / 2)[level]


def correlation(one: Floats, other: Floats) -> float:
    """Pearson's correlation, or 0 if either side is constant."""
    if len(one) < 2 or np.ptp(one) == 0 or np.ptp(other) == 0:
        return 0.0
    one, other = one - one.mean(), other - other.mean()
    return float(np.clip(np.sum(one * other) / np.sqrt(np.sum(one**2) * np.sum(other**2)), -1, 1))
