"""The pull of degree as a free curve, with the fit's other terms beside it."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from graphage.arrays import Flags, Floats
from graphage.fitting.general.estimates import estimate
from graphage.fitting.general.likelihood import PRIOR_SPREAD, WHOM, Likelihood

if TYPE_CHECKING:
    import polars as pl

_PIECE = 0.5  # the least length of a straight piece, in log degree
_MOST_PIECES, _POINTS = 12, 40
_BEND = 0.4  # the prior spread of the change in slope from one piece to the next


def free_kernel(
    likelihood: Likelihood, values: Floats, free: Flags, *, directed: bool
) -> "pl.DataFrame":
    """Refit with a broken line in place of the power, and tabulate both against degree."""
    import polars as pl
    from scipy.special import ndtri

    top = max(float(block.whom.rows[..., 0].max()) for block in likelihood.blocks)
    knots = np.arange(0, top, max(_PIECE, top / _MOST_PIECES))[1:]

    def bends(log_degree: Floats) -> Floats:
        return np.maximum(log_degree - knots.astype(np.float32), 0)

    broken = likelihood.with_rows(lambda rows: np.concatenate([rows, bends(rows[..., :1])], axis=2))
    spreads = np.append(np.full(len(values), PRIOR_SPREAD), np.full(len(knots), _BEND))
    start, varied = np.append(values, 0 * knots), np.append(free, knots > 0)
    start[WHOM + 1], varied[WHOM + 1] = 0, False  # the bends replace low_degree
    broken = replace(broken, spreads=spreads)
    found = estimate(broken, start, varied)

    degree = np.unique(np.exp(np.linspace(0, top, _POINTS)).round())
    design = np.zeros((len(degree), len(start)))
    design[:, WHOM], design[:, len(values) :] = np.log(degree), bends(np.log(degree)[:, None])
    log_pull, design = design @ found.values, design[:, varied]
    reach = ndtri(0.975) * np.sqrt(((design @ found.covariance) * design).sum(axis=1))
    return pl.DataFrame(
        {
            "degree": degree.astype(np.int64) - directed,
            "pull": np.exp(log_pull),
            "pull_low": np.exp(log_pull - reach),
            "pull_high": np.exp(log_pull + reach),
            "power": degree ** values[WHOM] * ((1 + 1 / degree) / 2) ** values[WHOM + 1],
        }
    )
