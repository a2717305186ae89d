"""Any network, by a model that was trained beforehand on simulated and real ones."""

from dataclasses import replace

import numpy as np

from graphage.dating.certainty import Certainty
from graphage.dating.evidence import Evidence
from graphage.dating.learning.refiner import FEWEST_DATES, refined
from graphage.dating.methods.placed import Placement
from graphage.dating.pretrained.forecast import Forecast
from graphage.dating.result import Dating
from graphage.posterior.beta import Shares
from graphage.posterior.placed import NO_DATES, PlacedPosterior


def run(evidence: Evidence, rng: np.random.Generator) -> Dating:
    """Date from the shape, the roots, the direction and the counts."""
    forecast = evidence.pretrained.forecast
    return Dating(
        "pretrained", posterior_of(evidence, forecast), _certainty(forecast), forecast=forecast
    )


def posterior_of(evidence: Evidence, forecast: Forecast) -> PlacedPosterior:
    """A forecast as ranks and histories, in which a rooted tree keeps its order."""
    graph = replace(evidence.graph, marks=evidence.marks)
    return PlacedPosterior(graph, *_shares(forecast), NO_DATES, factors=forecast.factors)


def given_dates(placement: Placement) -> Dating:
    """Refine the forecast by dates that are too few, or too partial, to learn from alone."""
    forecast, dates, window = placement.forecast, placement.dates, placement.window
    if dates.n_undated and (not window.is_whole or dates.count >= FEWEST_DATES):
        forecast = refined(placement.features, dates, window)
    elif not dates.are_all_equal:
        forecast = forecast.given_ranks(dates.rows, dates.shares)
    posterior = placement.place(_shares(forecast), factors=forecast.factors)
    # Dates that lie close together on an open axis leave it open.
    is_still_open = placement.forecast.has_unoriented_axis and not forecast.is_surely_positive
    certainty = _certainty(placement.forecast if is_still_open else forecast)
    prior = placement.prior
    is_same = prior.forecast is not None
    return Dating(
        prior.method if is_same else "pretrained",
        posterior,
        placement.allow_for_bias(certainty),
        check=prior.check,
        notes=prior.notes if is_same else (),
        timeline=placement.timeline(posterior),
    )


def _shares(forecast: Forecast) -> Shares:
    return Shares(forecast.mean, forecast.sd**2)


def _certainty(forecast: Forecast) -> Certainty:
    return Certainty.of_other_networks(forecast.correlation_range, forecast.has_unoriented_axis)
