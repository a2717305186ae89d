"""Monte Carlo noise, measured between two halves of a run that started independently."""

from typing import NamedTuple

import numpy as np

from graphage.arrays import Floats

FEWEST_EFFECTIVE_DRAWS = 25  # below this, a chain's own spread cannot be trusted


class Noise(NamedTuple):
    """Variances over the edges: of the true posterior means, and of their Monte Carlo error."""

    signal: float
    error: float

    @classmethod
    def between(cls, one: Floats, other: Floats) -> "Noise":
        """Compare two independent estimates whose average is the answer."""
        error = float(np.var(one - other)) / 4
        return cls(max(float(np.var(one + other)) / 4 - error, 0.0), error)

    @property
    def loss(self) -> float:
        """The share of the best possible correlation that the error costs."""
        return 1 - (self.signal / (self.signal + self.error)) ** 0.5 if self.error > 1e-18 else 0.0

    def deflate(self, apparent: float) -> float:
        """The correlation to expect: error widens the estimates' spread, and lowers their score."""
        return apparent * (1 - self.loss) ** 2

    def effective_draws(self, posterior_variance: Floats) -> float:
        """How many independent histories would leave this much error."""
        return float(np.mean(posterior_variance)) / self.error if self.error > 1e-18 else np.inf
