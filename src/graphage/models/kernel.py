"""The attachment kernel, ``degree ** gamma``, as a table."""

import math

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.errors import InputError

_LARGEST_LOG = 300.0  # leaves room for the product of two weights


def kernel_table(degrees: Ints | Floats, gamma: float) -> Floats:
    """Return the weight of each of the rising ``degrees``; degree 0 weighs nothing.

    >>> kernel_table(np.arange(4), 2.0).tolist()
    [0.0, 1.0, 4.0, 9.0]
    """
    limit = _LARGEST_LOG / math.log(max(float(degrees[-1]), 2.0))
    if not abs(gamma) <= limit:
        raise InputError(
            f"gamma = {gamma:g} is too extreme to compute with here; keep it between "
            f"-{int(limit)} and {int(limit)}."
        )
    return np.where(degrees > 0, np.maximum(degrees, 1.0) ** gamma, 0.0)
