"""Changes in the undirected model: in gamma, in b, and in the edges that a newcomer brings."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import ClassVar

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.errors import InputError
from graphage.fitting.attachment.arrival_likelihood import ARRIVAL, CLOSURE
from graphage.fitting.attachment.estimators import fit_attachment
from graphage.fitting.attachment.extensions import RANGES, spreads_of
from graphage.fitting.attachment.result import AttachmentFit, check_estimates
from graphage.fitting.changes.scan import FEWEST_EXPECTED
from graphage.fitting.checks.goodness import GoodnessOfFit
from graphage.fitting.replay import Replay
from graphage.fitting.result import Fit, Fitted, Spread, Uncertainty
from graphage.models.attachment import Attachment
from graphage.models.variants import Piecewise

_MOST_SPLITS = 20_000
_LEAST_INFORMATION, _LEAST_INFORMATION_SHARE = 5.0, 0.02


class AttachmentRegimes:
    """The ``Regimes`` of the attachment model. Running sums are kept at each allowed split."""

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self._whole = fit_attachment(replay.network, method="history", seed=replay.seed)
        n_edges, steps = replay.network.n_edges, self._whole.steps
        # The first nodes find too few others to join.
        self.first_reliable = max(replay.first_reliable, round(2 * self._whole.model.m**2))
        self.first_reliable = min(self.first_reliable, n_edges)
        splits = np.flatnonzero(replay.begins_time)
        splits = splits[np.diff(splits * _MOST_SPLITS // n_edges, prepend=-1) > 0]
        self.splits: Ints = np.union1d(splits, [self.first_reliable, n_edges])
        brought = np.zeros(n_edges)
        if steps is None:
            tendrils, closures = self._whole.order_likelihood.step_kinds()
        else:
            tendrils, closures = 1.0 * (steps.kind == ARRIVAL), 1.0 * (steps.kind == CLOSURE)
            firsts, lengths = steps.runs()
            lengths[-1:] = lengths[-2:][:1]  # the record may end in the middle of a run
            brought[firsts] = lengths
        self._profile = self._whole.profile(self.splits)
        counts = np.column_stack([tendrils + closures, tendrils, brought, brought**2])
        self._counts = np.vstack([np.zeros(4), np.cumsum(counts, axis=0)])[self.splits]

    def score_statistic(
        self, first: int, last: int, splits: Ints, margin: int
    ) -> tuple[Floats, int]:
        begin, end, places = self._places(first, last, splits)
        (steps, arrivals, brought, squares), terms = self._counts[end] - self._counts[begin], []
        before = self._counts[begin + places] - self._counts[begin]
        in_margin = margin / (last - first)
        if min(arrivals, steps - arrivals) * in_margin >= FEWEST_EXPECTED:
            b = arrivals / steps
            excess = before[:, 1] - b * before[:, 0]
            terms.append(_bridge(excess, before[:, 0] / steps, steps * b * (1 - b)))
        if brought and arrivals * in_margin >= FEWEST_EXPECTED:
            m = brought / arrivals
            # Where nearly every run has one length, a stray one must not pass for a change.
            variance = arrivals * max(squares / arrivals - m**2, 0.05 * m)
            terms.append(
                _bridge(before[:, 2] - m * before[:, 1], before[:, 1] / arrivals, variance)
            )
        gamma, information = self._profile.peak(begin, end)
        if information * in_margin >= _LEAST_INFORMATION:
            score, bend = (self._profile.running(begin, end, gamma, order) for order in (1, 2))
            share = bend[places] / bend[-1]
            terms.append(_bridge(score[places] - share * score[-1], share, information))
        return sum(terms, np.zeros(len(splits))), len(terms)

    def log_ratio(self, first: int, split: int, last: int, splits: Ints) -> Floats:
        begin, end, places = self._places(first, last, splits)
        middle = int(np.searchsorted(self.splits, split))
        steps, arrivals, brought, _ = (self._counts[begin + places] - self._counts[begin]).T
        sides = []
        for low, high in (begin, middle), (middle, end):
            own = self._counts[high] - self._counts[low]
            b, m = (own[1] + 0.5) / (own[0] + 1), (own[2] + 1) / (own[1] + 1)
            picks = self._profile.running(begin, end, self._profile.peak(low, high).gamma)[places]
            kinds = arrivals * math.log(b) + (steps - arrivals) * math.log1p(-b)
            # Poisson's likelihood places a shift in the mean whatever the counts' own law.
            sides.append(picks + kinds + (brought * math.log(m) - arrivals * m) * brought.any())
        return sides[0] - sides[1]

    def _places(self, first: int, last: int, splits: Ints) -> tuple[int, int, Ints]:
        begin, end = np.searchsorted(self.splits, [first, last]).tolist()
        return begin, end, np.searchsorted(self.splits, splits) - begin

    def fit(self, bounds: list[int]) -> list[Fit]:
        fitted = self._whole._fit_windows(np.array(bounds))
        return [
            RegimeFit(
                parameters={name: found[0][name] for name in RANGES if name in found[0]},
                spreads=spreads_of(found),
                method="history",
                network=self.replay.stretch(first, last),
                seed=self.replay.seed,
                whole=self._whole,
                first_rank=first,
            )
            for found, (first, last) in zip(fitted, pairwise(bounds), strict=True)
        ]

    def check(self, model: Piecewise) -> GoodnessOfFit:
        if not model.changes:
            return self._whole.goodness_of_fit()
        grow = partial(_grow_in_proportion, model, self.replay.network.n_edges)
        return check_estimates(self.replay.network, 0.0, self.replay.seed, grow, gamma_known=True)

    def notes(self) -> Sequence[str]:
        return self._whole.notes


def _bridge(excess: Floats, share: Floats, variance: float) -> Floats:
    """Square a running score over its variance, where each side holds enough to be normal."""
    usable = np.minimum(share, 1 - share) >= _LEAST_INFORMATION_SHARE
    return np.where(usable, excess**2 / (variance * np.maximum(share * (1 - share), 1e-9)), 0.0)


def _grow_in_proportion(
    model: Piecewise, full_size: int, _gamma: float, n_edges: int, rng: np.random.Generator
) -> Ints:
    ranks = np.array(model.changes) * n_edges // full_size + 1 + np.arange(len(model.changes))
    return (model if n_edges == full_size else Piecewise(model.models, ranks.tolist())).grow(
        n_edges, rng
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegimeFit(Fit):
    """The fit to the edges of one regime, which begins at ``first_rank`` of the ``whole``."""

    spreads: Mapping[str, Spread]
    whole: AttachmentFit
    first_rank: int

    model_name: ClassVar[str] = AttachmentFit.model_name
    meanings: ClassVar[Mapping[str, str]] = AttachmentFit.meanings

    @property
    def model(self) -> Attachment:
        """The regime's model. An estimate that it lacks is taken from the whole history."""
        known = {name: value for name, value in self.parameters.items() if not math.isnan(value)}
        return Attachment(**self.whole.parameters | known)

    def _measure_uncertainty(self) -> Uncertainty:
        return Uncertainty(self.spreads)

    def _test_model(self) -> GoodnessOfFit:
        raise InputError("The regimes are tested together, by ChangePoints.goodness_of_fit().")

    def _fit_windows(self, bounds: Ints) -> list[Fitted]:
        return self.whole._fit_windows(bounds + self.first_rank)

    def _size(self) -> str:
        return f"{self.network.n_edges:,} edges from rank {self.first_rank:,} on, given their past"
