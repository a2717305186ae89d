"""The locator: a trained perceptron that says which part of the history the dates come from."""

import numpy as np

from graphage import parallel
from graphage.arrays import Floats
from graphage.dating.dates import signs
from graphage.dating.dates.known import KnownDates
from graphage.dating.dates.window import Candidates, Window
from graphage.dating.learning.features import overall_features
from graphage.dating.pretrained import model
from graphage.dating.pretrained.features import N_AXES
from graphage.dating.pretrained.forecast import Forecast
from graphage.dating.pretrained.perceptron import perceptron

N_STARTS = 5


def describe_dates(dates: KnownDates, forecast: Forecast) -> tuple[Floats, Floats]:
    """The perceptron's inputs and context. Changing them means training it again."""
    graph, count = dates.graph, dates.count
    inputs = signs.by_company(dates)
    inputs += signs.by_forecast(dates, forecast.mean, forecast.factors, N_AXES)
    tie = np.mean(dates.scale.end - dates.scale.start - 1) / count
    context = [
        np.log(count) / 2 - 2,
        np.log(count / graph.n_edges) / 2 + 2,
        2 * np.sqrt(max(tie, 0)),
    ]
    context += [4 * count / graph.n_edges, *overall_features(graph, forecast)]
    one, other = (np.array([each], np.float32).clip(-5, 5) for each in (inputs, context))
    return one, other


def locate(dates: KnownDates, forecast: Forecast, candidates: Candidates) -> Window:
    """Weigh the ``candidates``, which have ``N_STARTS`` starts, where no model of growth holds."""
    with parallel.one_blas_thread():
        parameters = model.current().perceptrons["locator"]
        (log_ratio,) = perceptron(parameters, *describe_dates(dates, forecast)).outputs
    return candidates.weighed(log_ratio)
