"""The refiner: a trained perceptron that places an edge by the forecast and the dates around it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from graphage import parallel
from graphage.arrays import Floats, Ints
from graphage.dating.dates.known import KnownDates
from graphage.dating.dates.window import Part, Window
from graphage.dating.learning.features import GraphFeatures
from graphage.dating.learning.view import DatedView, Described
from graphage.dating.pretrained import model
from graphage.dating.pretrained.forecast import Forecast
from graphage.dating.pretrained.perceptron import Activations, perceptron

FEWEST_DATES = 3  # in its training

_BLOCK = 4096  # edges described at once, so that their features stay in the processor's cache
_MOST_IN_COMMON = 0.8  # of an edge's variance


def mean_and_sd(guess: Floats, outputs: Floats) -> tuple[Floats, Floats]:
    """What the perceptron's outputs say of each share, less one half."""
    return guess + 0.1 * outputs[:, 0], 0.2 * np.exp(0.5 * outputs[:, 1])


def activate(view: DatedView, described: Described) -> Activations:
    """Run the perceptron on some edges of the view."""
    parameters = model.current().perceptrons["whole" if view.part.width == 1 else "part"]
    return perceptron(parameters, described.inputs, view.context)


def over_all_edges(n_edges: int, estimate: Callable[[Ints], Floats]) -> Floats:
    """Join the columns that ``estimate`` gives for one block of edges after another."""
    rows = np.arange(n_edges)
    blocks = parallel.over_slices(lambda part: estimate(rows[part]), n_edges, _BLOCK)
    return np.hstack(blocks, dtype=float)


def refined(shape: GraphFeatures, dates: KnownDates, window: Window) -> Forecast:
    """The forecast given the dates, averaged over the parts of the history that they may be of."""
    prior, (chance, parts) = shape.prior, window.likely_parts()
    with parallel.one_blas_thread():
        means, sds = np.stack([given_part(shape, dates, part) for part in parts], axis=1)
        mean = chance @ means
        variance = chance @ (sds**2 + (means - mean) ** 2)
    start, width = window.expected
    mean[dates.rows] = start + width * dates.shares - 0.5
    factors = (
        prior.given_ranks(dates.rows, dates.shares).factors if window.is_whole else prior.factors
    )
    common = np.einsum("ij,ij->i", factors, factors) + 1e-9
    kept = np.minimum(common, _MOST_IN_COMMON * variance)
    return replace(
        prior,
        centre=0.5 + mean,
        private=variance - kept,
        factors=factors * np.sqrt(kept / common, dtype=np.float32)[:, None],
        calibration=model.current().calibration,
        known=model.Known.DATES,
    )


def given_part(shape: GraphFeatures, dates: KnownDates, part: Part) -> Floats:
    """Rows of each edge's share, less one half, and its sd, if the dates are of this ``part``."""
    view = DatedView(shape, *dates.firm, part)
    return over_all_edges(shape.graph.n_edges, partial(_estimate, view))


def _estimate(view: DatedView, rows: Ints) -> Floats:
    described = view.describe(rows)
    return np.array(mean_and_sd(described.guess, activate(view, described).outputs))
