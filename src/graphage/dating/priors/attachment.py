"""The attachment model, as fitted to one graph and tested on it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphage.arrays import Flags, Floats
from graphage.dating.certainty import Basis, Certainty
from graphage.dating.result import Dating
from graphage.fitting.attachment.snapshot_gamma import SnapshotGamma, estimate_b, estimate_gamma
from graphage.fitting.checks.attachment import check_model
from graphage.fitting.checks.branching import Branching, weigh_branching
from graphage.fitting.checks.goodness import GoodnessOfFit
from graphage.fitting.checks.screen import plain_misfit
from graphage.lazy import cached_property
from graphage.posterior.after_start import AfterStart
from graphage.posterior.base import Posterior
from graphage.structure.graph import Graph

THIN, FALLING, CONDENSING = -2.5, -0.5, 1.05  # gamma
DENSE = 0.4  # b
_ONE_HISTORY = "A chain that grew from its root at one end can have no other order."


@dataclass(frozen=True, eq=False, repr=False)
class AttachmentModel:
    """Each part is computed on first use, since the evidence can make it needless.

    If every edge has one of the ``times``, the check tests their order too.
    """

    graph: Graph
    given_gamma: float | None
    is_checked: bool
    gamma_rng: np.random.Generator
    check_rng: np.random.Generator
    times: Floats | None
    start: Flags | None
    is_start_directed: bool = False

    @property
    def b(self) -> float:
        return estimate_b(self.graph)

    @cached_property
    def kernel(self) -> SnapshotGamma:
        if self.given_gamma is None:
            return estimate_gamma(self.graph, self.gamma_rng)
        return SnapshotGamma(float(self.given_gamma), 0.0, "given")

    @cached_property
    def check(self) -> GoodnessOfFit | None:
        if not self.is_checked or self.has_one_history:
            return None
        given = self.given_gamma is not None
        if not given and (misfit := plain_misfit(self.graph, *self.check_rng.spawn(1))):
            return misfit
        return check_model(
            self.graph, self.kernel.gamma, self.check_rng, gamma_known=given, times=self.times
        )

    @property
    def is_rejected(self) -> bool:
        return self.check is not None and not self.check.model_fits

    @cached_property
    def branching(self) -> Branching:
        """How well a branching process explains an unrooted forest that passed the check."""
        if not self.is_checked or len(self.graph.roots):
            return Branching()
        return weigh_branching(self.graph, self.kernel.gamma, self.check_rng)

    @cached_property
    def has_one_history(self) -> bool:
        """Whether the graph is a chain that grew from one end, whatever the rule."""
        graph = self.graph
        return bool(graph.is_tree and graph.degree.max() <= 2 and 1 in graph.degree[graph.roots])

    @property
    def is_nearly_affine(self) -> bool:
        return FALLING <= self.kernel.gamma <= CONDENSING

    @property
    def freezes_swaps(self) -> bool:
        """Whether so many edges tie each node to its birth that chains agree without mixing."""
        return self.b < DENSE and self.kernel.gamma < 0.25 - 2 * self.b  # on simulations

    @property
    def weighs_trees_equally(self) -> bool:
        """Whether all of a tree's histories are equally likely, as on any path or star."""
        is_affine = self.kernel.gamma in (0, 1) and not self.kernel.spread
        return is_affine or int(self.graph.degree.max()) in (1, 2, self.graph.n_edges)

    @property
    def diagnostics(self) -> dict[str, Any]:
        """Where gamma came from."""
        _, error, source = self.kernel
        at_bound = self.kernel.at_bound
        return {"gamma_method": source, "gamma_standard_error": error, "gamma_at_bound": at_bound}

    def dating(
        self, method: str, posterior: Posterior, *notes: str, certainty: Certainty | None = None
    ) -> Dating:
        """The answer of one of the model's engines."""
        (gamma, error, source), b = self.kernel, self.b
        if self.start is not None:
            posterior = AfterStart(posterior, self.start, self.is_start_directed)
        if source != "given" and self.kernel.at_bound:
            source += ", at the end of the range searched"
        elif source != "given" and math.isnan(error):
            source = "the network says nothing about it"
        value = f"{gamma:.3g}" + (f" +/- {error:.2g}" if error > 0 and not self.is_rejected else "")
        described = (
            f"Attachment goes as degree to the power gamma = {value} ({source}); "
            f"a share b = {b:.3g} of edges brought a new node."
        )
        if self.has_one_history:
            certainty = Certainty(Basis.ASSUMPTION, _ONE_HISTORY, posterior.expected_correlation)
        return Dating(
            method,
            posterior,
            certainty or Certainty.of_model(self.check, posterior),
            parameters={"gamma": gamma, "b": b},
            check=self.check,
            notes=(described, *notes),
            diagnostics=self.diagnostics,
        )
