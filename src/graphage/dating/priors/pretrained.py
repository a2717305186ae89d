"""The pretrained model, as applied to one graph."""

from dataclasses import dataclass, replace

import numpy as np

from graphage.arrays import Floats
from graphage.dating.dates.known import KnownDates
from graphage.dating.learning.attributes import Attributes
from graphage.dating.learning.features import GraphFeatures
from graphage.dating.pretrained.forecast import Forecast
from graphage.dating.pretrained.reading import forecast
from graphage.fitting.attachment.degree_likelihood import gamma_from_degrees
from graphage.lazy import cached_property
from graphage.posterior.ageing import Ageing, AgeingPosterior, weigh_ageing
from graphage.structure.graph import Graph
from graphage.structure.lineage import Lineage

_WEIGHT_OF_AGEING = 0.25
_SLIGHT = 0.001  # of the history


@dataclass(frozen=True, eq=False, repr=False)
class PretrainedModel:
    """The forecast is computed on first use, since a model that fits makes it needless.

    ``like`` holds the dates and the weights of a network of the same kind.
    """

    graph: Graph
    directed: bool
    weights: Floats | None
    rng: np.random.Generator
    like: tuple[KnownDates, Floats | None] | None = None

    @cached_property
    def _own_forecast(self) -> Forecast:
        own = forecast(self.graph, directed=self.directed, weights=self.weights, rng=self.rng)
        return own if self.ageing is None else self._with_ageing(own, self.ageing)

    @property
    def is_moved_by_like(self) -> bool:
        """Whether the similar network made a difference that could show in a score."""
        return float(np.std(self.forecast.centre - self._own_forecast.centre)) > _SLIGHT

    @cached_property
    def forecast(self) -> Forecast:
        """What the shape, the roots, the direction and the counts say, without any dates."""
        own = self._own_forecast
        if self.like is None:
            return own
        from graphage.dating.learning.like import learn_like

        dates, weights = self.like
        sibling = PretrainedModel(
            dates.graph, self.directed, None if self.weights is None else weights, self.rng
        )
        return learn_like(
            self.features(own), sibling.features(sibling.forecast), dates.rows, dates.shares
        )

    @cached_property
    def ageing(self) -> Ageing | None:
        """How much time each generation takes, if the graph is a rooted forest."""
        graph = self.graph
        if graph.n_closures or graph.in_rooted_component.mean() < 0.5:
            return None
        gamma = gamma_from_degrees(graph.degree).gamma
        return weigh_ageing(graph, Lineage(graph), gamma, self.rng)

    def _with_ageing(self, own: Forecast, ageing: Ageing) -> Forecast:
        """Mix in the order under ageing, which errs in other ways. The spread is kept."""
        lineage = Lineage(self.graph)
        aged = AgeingPosterior(self.graph, lineage, 1 / lineage.size + ageing.wait, 1.0, self.rng)
        both = own.centre + _WEIGHT_OF_AGEING * (aged.edges.as_shares().mean - own.centre)
        return replace(
            own, centre=0.5 + (both - both.mean()) * own.centre.std() / (both.std() + 1e-9)
        )

    def features(
        self, prior: Forecast, attributes: Attributes | None = None, *estimates: Floats
    ) -> GraphFeatures:
        """What a learner may know of each edge, besides dates."""
        return GraphFeatures(
            self.graph,
            prior,
            self.rng,
            directed=self.directed,
            weights=self.weights,
            attributes=attributes,
            estimates=estimates,
        )
