"""Any network, by a model that was trained beforehand on simulated and real ones."""

from dataclasses import replace

import numpy as np

from graphage.arrays import Floats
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
    return dating_of(evidence, evidence.pretrained.forecast)


def dating_of(evidence: Evidence, forecast: Forecast) -> Dating:
    """A forecast as the whole answer."""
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
    notes: tuple[str, ...] = ()
    if dates.n_undated and (not window.is_whole or dates.count >= FEWEST_DATES):
        forecast, notes = refined(placement.features, dates, window), placement.note_on_attributes
    elif not dates.are_all_equal:
        forecast = forecast.given_ranks(dates.rows, dates.shares)
    forecast = moved(forecast, placement.forecast.centre, placement.kept)
    posterior = placement.place(_shares(forecast), factors=forecast.factors)
    prior = placement.prior
    is_same = prior.forecast is not None
    return Dating(
        prior.method if is_same else "pretrained",
        posterior,
        placement.allow_for_bias(_certainty(forecast)),
        check=prior.check,
        notes=prior.notes * is_same + notes,
        timeline=placement.timeline(posterior),
    )


def moved(forecast: Forecast, towards: Floats, weight: float) -> Forecast:
    """The forecast with its centre this share of the way to other shares."""
    return replace(forecast, centre=forecast.centre + weight * (towards - forecast.centre))


def _shares(forecast: Forecast) -> Shares:
    return Shares(forecast.mean, forecast.sd**2)


def _certainty(forecast: Forecast) -> Certainty:
    return Certainty.of_other_networks(forecast.correlation_range, forecast.has_unoriented_axis)
