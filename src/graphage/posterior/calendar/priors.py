"""What a phylogeny's population and clock are taken to be like, before its tree is seen.

Each is a mixture, so that a plain tree gets the precision of a plain model, and others a loose one.
The tables that are returned hold the terms of each part's log density, for the chain.
"""

import numpy as np

from graphage.arrays import Floats

# A weight, the mean and standard deviation of the growth, and the roughness. Growth is 0 at a
# constant size, and 1 where lineages branch at a steady rate.
_POPULATIONS = (
    (0.3, 0.0, 0.1, 0.12),
    (0.3, 1.0, 0.25, 0.12),
    (0.2, 0.5, 0.7, 0.35),
    (0.2, 0.3, 0.5, 1.0),
)
_UNCHECKED = ((1.0, 0.0, 0.3, 1.3),)  # without a clock, nothing would show a plain model wrong
# A weight, and the mean of the exponential law of the rate's variation between branches.
_CLOCKS = ((0.4, 0.04), (0.6, 0.4))


def populations(trend: Floats, noise: Floats, has_clock: bool = True) -> Floats:
    """The log size gains ``growth * trend``, give or take ``roughness * noise``, at each knot.

    With the growth integrated out, the density of gains g depends only on the sums of
    (g / noise) ** 2 and of g * trend / noise ** 2.
    """
    weight, mean, doubt, roughness = np.transpose(_POPULATIONS if has_clock else _UNCHECKED)
    information = np.sum((trend / noise) ** 2) / roughness**2 + doubt**-2
    constant = np.log(weight / (doubt * np.sqrt(information))) - len(trend) * np.log(roughness)
    constant += (mean / doubt) ** 2 * (1 / (doubt**2 * information) - 1) / 2
    linear = mean / (doubt * roughness) ** 2 / information
    return np.c_[constant, -0.5 / roughness**2, linear, 0.5 / roughness**4 / information]


def clocks() -> Floats:
    weight, mean = np.transpose(_CLOCKS)
    return np.c_[np.log(weight / mean), -1 / mean, np.zeros((len(mean), 2))]
