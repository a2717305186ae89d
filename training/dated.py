"""Training cases for the refiner and the locator: forecast histories with some dates revealed."""

from typing import NamedTuple

import numpy as np
from simulators import log_uniform

from examples import true_shares
from graphage.dating.dates.known import KnownDates
from graphage.dating.dates.window import WHOLE, Candidates, Part
from graphage.dating.learning.locator import N_STARTS, describe_dates
from graphage.dating.learning.refiner import FEWEST_DATES
from graphage.dating.learning.view import DatedView
from graphage.dating.priors.pretrained import PretrainedModel

_MOST_HIDDEN = 150  # edges of one case
_SAMPLE_FOR_REFINER, _SAMPLE_FOR_LOCATOR = 0.6, 0.3  # the chance that dates are a random sample


class ToRefine(NamedTuple):
    """A row for each of some undated edges, and one of context."""

    inputs: np.ndarray
    context: np.ndarray
    guess: np.ndarray
    share: np.ndarray


class ToLocate(NamedTuple):
    """One row each. ``offset`` is the log of each window's chance of having been drawn."""

    inputs: np.ndarray
    context: np.ndarray
    offset: np.ndarray
    window: np.ndarray


class Subject:
    """A history, and what the graph networks make of its snapshot."""

    def __init__(self, snapshot, rng):
        self.graph, self.times, self.rng = snapshot.graph, snapshot.times, rng
        prior = PretrainedModel(self.graph, snapshot.directed, snapshot.counts, rng)
        self.forecast, self.features = prior.forecast, prior.features(prior.forecast)
        self.share, self.tie = true_shares(self.times)

    def dates(self, rows, times=None):
        bounds = np.full((self.graph.n_edges, 2), np.nan)
        bounds[rows] = (self.times[rows] if times is None else times)[:, None]
        return KnownDates(self.graph, bounds, np.full((self.graph.n_nodes, 2), np.nan))

    def suggested(self, count):
        return self.forecast.suggest(count, np.ones(len(self.share), bool))

    def to_refine(self):
        """The name of the refiner that it is for, and a case."""
        rng = self.rng
        dates, part, *_ = self._reveal(_SAMPLE_FOR_REFINER)
        if part.width < 1:  # the locator is never quite right
            width = np.clip(part.width * rng.lognormal(0, 0.2), dates.count / len(self.share), 0.95)
            place = part.start / (1 - part.width)
            place = (
                place
                if place < 1e-6 or place > 1 - 1e-6
                else rng.beta(2 + 4 * place, 6 - 4 * place)
            )
            part = Part(place * (1 - width), width)
        view = DatedView(self.features, dates.rows, dates.shares, part)
        hidden = rng.permutation(np.flatnonzero(~dates.is_dated))[:_MOST_HIDDEN]
        guess, inputs = view.describe(hidden)
        case = ToRefine(inputs.astype(np.float16), view.context, guess, self.share[hidden] - 0.5)
        return "whole" if part.width == 1 else "part", case

    def to_locate(self):
        dates, _, chance, window = self._reveal(_SAMPLE_FOR_LOCATOR)
        described = describe_dates(dates, self.forecast)
        return ToLocate(*described, np.log(chance, dtype=np.float32)[None], np.array([window]))

    def _reveal(self, chance_of_sample):
        """Some dates, the part that they are of, each window's chance, and the window drawn."""
        rng, n_edges = self.rng, self.graph.n_edges
        most = [40, 0.5 * n_edges, 0.8 * n_edges][rng.choice(3, p=[0.3, 0.3, 0.4])]
        least = FEWEST_DATES if most < 0.6 * n_edges else 0.01 * n_edges
        count = int(np.clip(log_uniform(rng, least, most), FEWEST_DATES, n_edges - 4))
        candidates = Candidates.of(count / n_edges, N_STARTS)
        chance = np.r_[chance_of_sample, (1 - chance_of_sample) * candidates.of_biased]
        window = rng.choice(len(chance), p=chance)
        start, width = candidates.start[window], (candidates.end - candidates.start)[window]
        if window == 0:
            is_suggested = count <= 20 and rng.random() < 0.2
            rows, part = self.suggested(count) if is_suggested else rng.permutation(n_edges), WHOLE
        elif window == 1:
            rows, part = self._favourites(), Part(is_sample=False)
        else:
            size, order = (
                max(round(width * n_edges), count),
                np.lexsort((rng.random(n_edges), self.times)),
            )
            first = min(round(start * n_edges), n_edges - size)
            rows, part = rng.permutation(order[first : first + size]), Part(start, width)
        rows, times = rows[:count], None
        if rng.random() < 0.12:  # only the year, say
            n_periods = rng.integers(1 if window > 1 else 3, 7)
            times = np.floor(true_shares(self.times[rows])[0] * n_periods)
        return self.dates(rows, times), part, chance, window

    def _favourites(self):
        """All edges, in an order in which someone might look their dates up."""
        rng, graph = self.rng, self.graph
        log_degree, luck = np.log(graph.degree), rng.gumbel(size=graph.n_edges)
        way, lean = rng.integers(4), rng.choice([-1, 1]) * rng.uniform(0.7, 2)
        if way == 0:  # node by node
            keen = (rng.gumbel(size=graph.n_nodes) + rng.random() * log_degree)[graph.edges]
            return np.lexsort((luck, -keen.max(axis=1)))
        if way == 1:
            return np.argsort(-luck - 2 * lean * log_degree[graph.edges].min(axis=1))
        if way == 2:  # one region
            axis = self.forecast.factors[:, rng.integers(8)]
            return np.argsort(-luck - lean * axis / (axis.std() + 1e-9))
        return np.argsort(-luck - 1.2 * lean * self.share)
