"""The directed model, as fitted to one graph and tested on it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from graphage.arrays import Flags, Floats
from graphage.fitting.checks.goodness import GoodnessOfFit
from graphage.fitting.checks.orientation import count_backward
from graphage.lazy import cached_property
from graphage.structure.graph import Graph

if TYPE_CHECKING:
    from graphage.models.directed import DirectedAttachment

_FEWEST_EDGES = 100  # below this, a test can hardly tell the model from any other
_LARGEST_DOUBTED, _CLEAR_LOG_ODDS = 5000, 3.5
_FEW_CLOSURES, _FEW_CYCLES = 100, 10
_LARGEST_SAMPLED = 30_000
_LARGEST_SCREENED = 200_000  # edges; beyond, the test itself costs little more


@dataclass(frozen=True, eq=False, repr=False)
class DirectedModel:
    """Each part is computed on first use.

    If every edge has one of the ``times``, the check tests their order too.
    """

    graph: Graph
    rng: np.random.Generator
    times: Floats | None
    start: Flags | None

    @cached_property
    def parameters(self) -> dict[str, float]:
        from graphage.fitting.directed.degrees import Degrees
        from graphage.fitting.directed.joint import estimate_joint
        from graphage.fitting.directed.likelihood import estimate_likelihood

        # Degrees alone take a start to have grown like the rest.
        if self.start is not None and self.graph.n_edges <= _LARGEST_SAMPLED:
            return estimate_likelihood(self.graph, self.start, self.rng).parameters
        return estimate_joint(Degrees.of(self.graph.edges)).parameters

    @property
    def fitted(self) -> "DirectedAttachment":
        from graphage.fitting.directed.estimate import as_model

        return as_model(self.parameters)

    @cached_property
    def check(self) -> GoodnessOfFit:
        from graphage.fitting.directed.shape_check import check_shape

        return check_shape(self.graph, self.fitted, self.rng, self.times, self.start)

    @property
    def is_testable(self) -> bool:
        """Whether a test would mean something. Only from a start does the model grow a forest."""
        may_have_grown = self.graph.n_closures > 0 or self.start is not None
        return may_have_grown and self.graph.n_edges >= _FEWEST_EDGES

    @cached_property
    def fits(self) -> bool:
        if not self.is_testable:
            return False
        from graphage.fitting.directed.shape_check import has_unlikely_pairs

        is_screened = self.graph.n_edges <= _LARGEST_SCREENED and self.start is None
        if is_screened and has_unlikely_pairs(self.graph, *self.rng.spawn(1)):
            return False
        return self.check.model_fits and not self._is_outdone()

    @property
    def vouches_for_direction(self) -> bool:
        """Whether a direction that looks sorted is the model's, which begins with a loop.

        With few closures, or nearly all into one hub, it often leaves no cycle, as sorting does.
        """
        source, target = self.graph.edges.T
        if not np.any(source == target):
            return False
        if self.graph.n_closures >= _FEW_CLOSURES:
            twin = self.fitted.grow(self.graph.n_edges, self.rng.spawn(1)[0])
            if count_backward(twin[twin[:, 0] != twin[:, 1]], int(twin.max()) + 1) > _FEW_CYCLES:
                return False
        return self.fits

    def _is_outdone(self) -> bool:
        from graphage.fitting.directed.degrees import Degrees
        from graphage.fitting.directed.undirected_rival import log_odds_of_direction

        if self.graph.n_edges > _LARGEST_DOUBTED or self.start is not None:
            return False
        return log_odds_of_direction(Degrees.of(self.graph.edges), self.fitted) < -_CLEAR_LOG_ODDS
