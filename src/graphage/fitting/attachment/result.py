"""The fit of the attachment model."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from graphage import parallel
from graphage.arrays import Flags, Ints
from graphage.errors import InputError
from graphage.fitting.attachment import bootstrap
from graphage.fitting.attachment.arrival_likelihood import Steps
from graphage.fitting.attachment.extensions import fit_windows
from graphage.fitting.attachment.ks import DegreeMatcher
from graphage.fitting.attachment.order_likelihood import GAMMA_BOUND, OrderLikelihood, maximise
from graphage.fitting.attachment.profile import Profile
from graphage.fitting.attachment.snapshot_gamma import estimate_gamma
from graphage.fitting.checks.attachment import ModelCheck, check_model
from graphage.fitting.checks.goodness import Envelope, GoodnessOfFit
from graphage.fitting.checks.screen import plain_misfit
from graphage.fitting.checks.timing_statistics import in_time_order, ordering_times
from graphage.fitting.result import Fit, Fitted, Spread, Uncertainty, share_and_spread
from graphage.models.attachment import Attachment
from graphage.network import Network
from graphage.structure.graph import Graph

_N_IN_ENVELOPE = 19


class _FitCheck(ModelCheck):
    """The same verdict, worded for a reader of estimates."""

    summary = GoodnessOfFit.summary


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AttachmentFit(Fit):
    """A ``Fit`` of ``Attachment``: ``gamma`` and ``b``, and perhaps ``m`` and ``departure``.

    Where ``spreads`` lacks gamma, its error is simulated; ``response`` is then how far the raw
    estimate moves per unit of the true gamma. ``steps`` is None without ``m`` or ``departure``.
    """

    spreads: Mapping[str, Spread]
    design: bootstrap.Design
    start: Flags | None = None
    steps: Steps | None = None
    response: float = 1.0

    model_name: ClassVar[str] = "attachment"
    meanings: ClassVar[Mapping[str, str]] = {
        "gamma": "a node's pull is its degree to this power",
        "b": "share of steps that bring a new node",
        "m": "edges that a new node brings",
        "departure": "share of nodes that have left, in the long run",
        "ks_distance": "mean distance from the mean field's degrees",
    }

    @property
    def model(self) -> Attachment:
        """The fitted model, ready for ``simulate``; an InputError if an estimate is missing."""
        if math.isnan(self.parameters["b"]):
            raise InputError("No edge joins an earlier one, so there is no growth to model.")
        if missing := [name for name, value in self.parameters.items() if math.isnan(value)]:
            raise InputError(f"No model can be made without an estimate of {missing[0]}.")
        return Attachment(**self.parameters)

    @cached_property
    def _matcher(self) -> DegreeMatcher:
        return self.design.matcher(stream(self.seed, "matcher"))

    @cached_property
    def _unbiased(self) -> tuple[float, float]:
        """The gamma to simulate with, and how far the estimate moves for each unit of that.

        Above 1 the mean field is poor, and KS runs high.
        """
        gamma, rng = self.model.gamma, stream(self.seed, "estimate")
        if self.method != "ks" or not 1 < gamma < GAMMA_BOUND:
            return gamma, self.response
        return bootstrap.remove_bias(gamma, self.design, self._matcher, rng)

    @cached_property
    def _twins(self) -> list[bootstrap.Refit]:
        rng = stream(self.seed, "twins")
        return bootstrap.refit_twins(self.design, self._matcher, self._unbiased[0], rng)

    def _measure_uncertainty(self) -> Uncertainty:
        if "gamma" in self.spreads:
            return Uncertainty(self.spreads)
        from scipy.special import stdtr, stdtrit

        gamma, refitted = self.parameters["gamma"], np.array([twin.gamma for twin in self._twins])
        (centre, response), count = self._unbiased, len(refitted)
        bias = (self.method == "ks" and centre == gamma) * (refitted.mean() - gamma)
        spread = math.hypot(refitted.std(), bias) / response + 1e-12
        # The KS estimate keeps its bias, so the interval reaches up to it, and less far down.
        above = min(float(stdtr(count, (centre - gamma) / spread)), 0.025)
        low = max(centre + spread * float(stdtrit(count, 0.05 - above)), -GAMMA_BOUND)
        high = min(max(centre - spread * float(stdtrit(count, 0.025)), gamma), GAMMA_BOUND)
        error = math.hypot(spread, gamma - centre)
        note = f"The error of gamma comes from refitting {len(refitted)} simulations."
        return Uncertainty({"gamma": Spread(error, low, high), **self.spreads}, (note,))

    def _test_model(self) -> GoodnessOfFit:
        """The check that ``date`` runs, whatever the method; for KS, the paper's test beside it."""
        edges, gamma, beside = self.network.edges, self.model.gamma, []
        if self.method == "ks":
            observed = bootstrap.refit(edges, self.design, self._matcher, gamma)
            beside.append(bootstrap.compare_with_twins(observed, self._twins))
            gamma = self._unbiased[0]
            if self.start is None:
                gamma = estimate_gamma(Graph.of(edges), stream(self.seed, "estimate")).gamma
        is_plain = self.steps is None and self.start is None
        check = check_estimates(
            self.network, gamma, self.seed, self._grow, start=self.start, is_plain=is_plain
        )
        return replace(check, comparisons=(*check.comparisons, *beside))

    def _grow(self, gamma: float, n_edges: int, rng: np.random.Generator) -> Ints:
        """Grow a twin. Only with ``m`` or ``departure`` may its size differ from the network's."""
        if self.steps is None:
            return self.design.grow(gamma, rng)
        return replace(self.model, gamma=gamma).grow(n_edges, rng, self.design.start)

    @cached_property
    def order_likelihood(self) -> OrderLikelihood:
        """The plain model's likelihood of all the edges, which must have times."""
        edges, tie_ends = in_time_order(self.network.edges, self.network.times, None)
        return OrderLikelihood.of(edges, self.network.n_nodes, tie_ends)

    def profile(self, bounds: Ints) -> Profile:
        """Return the likelihood of gamma between ranks in time that part no tie."""
        steps, model = self.steps, self.model
        if steps is None:
            return Profile(self.order_likelihood.log_chances, model.gamma, bounds)
        return Profile(lambda x: steps.log_chances(x, model.departure)[0], model.gamma, bounds)

    def _fit_windows(self, bounds: Ints) -> list[Fitted]:
        if self.steps is not None:
            if self.method != "history":
                raise InputError("Estimates along the history need method='history'.")
            return fit_windows(
                self.steps, self.model, self.profile(bounds), bounds, with_m="m" in self.parameters
            )
        whole = self.order_likelihood
        # Edges of one date have no order, so a window takes in the whole of any tie that it cuts.
        cuts = np.append(0, np.flatnonzero(whole.closes) + 1)
        firsts = cuts[np.searchsorted(cuts, bounds[:-1], side="right") - 1].tolist()
        lasts = cuts[np.searchsorted(cuts, bounds[1:])].tolist()
        spans = list(dict.fromkeys(zip(firsts, lasts, strict=True)))
        fitted = {
            span: _fit_window(stretch, self.parameters["gamma"])
            for span, stretch in zip(spans, whole.stretches(spans), strict=True)
        }
        return [fitted[span] for span in zip(firsts, lasts, strict=True)]


def check_estimates(
    network: Network,
    gamma: float,
    seed: int,
    grow: Callable[[float, int, np.random.Generator], Ints],
    *,
    gamma_known: bool = False,
    start: Flags | None = None,
    is_plain: bool = False,
) -> GoodnessOfFit:
    """Run ``check_model`` with any times, and add the degrees of a few twins to draw.

    The plain model is checked as ``date`` checks it, so ``grow`` then makes only those twins.
    """
    graph, times, rng = Graph.of(network.edges), ordering_times(network), stream(seed, "check")
    grower = None if is_plain else grow
    check = check_model(
        graph, gamma, rng, gamma_known=gamma_known, times=times, start=start, grow=grower
    )
    if is_plain and not gamma_known and check.model_fits:
        check = plain_misfit(graph, rng) or check
    twins = (grow(gamma, graph.n_edges, rng).ravel() for _ in range(_N_IN_ENVELOPE))
    tallies = [np.bincount(graph.degree), *(np.bincount(np.bincount(ends)) for ends in twins)]
    return _FitCheck(check.p_value, check.comparisons, (Envelope.of("degree", tallies),))


def _fit_window(steps: OrderLikelihood, guess: float) -> Fitted:
    estimate = maximise([steps], guess)
    b, spread = share_and_spread(*steps.kinds()[:2])
    gamma = estimate.gamma if estimate.information else math.nan
    error = estimate.information**-0.5 if estimate.information and not estimate.at_bound else None
    return {"gamma": gamma, "b": b}, {"gamma": error or math.nan, "b": spread.standard_error}


def stream(seed: int, purpose: str) -> np.random.Generator:
    """A generator for each purpose, so that the order in which results are asked for is moot."""
    purposes = ("estimate", "matcher", "twins", "check")
    return parallel.generator(seed).spawn(len(purposes))[purposes.index(purpose)]
