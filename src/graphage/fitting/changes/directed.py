"""Changes in the directed model: in the chances of the five scenarios, and in the offsets."""

from collections.abc import Sequence
from itertools import pairwise, starmap

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.fitting.changes.scan import FEWEST_EXPECTED
from graphage.fitting.checks.goodness import GoodnessOfFit
from graphage.fitting.directed.check import check_model
from graphage.fitting.directed.estimate import boundary_notes, usable_offset
from graphage.fitting.directed.history import estimate_history, log_chances
from graphage.fitting.directed.result import DirectedFit
from graphage.fitting.replay import NEW, Replay, Trace
from graphage.fitting.result import Fit
from graphage.models.directed import OFFSETS, SCENARIOS
from graphage.models.variants import Piecewise

_OFFSET_RANGE = (1e-4, 1e4)
_FEWEST_PICKS = 20


class DirectedRegimes:
    """The ``Regimes`` of the directed model."""

    def __init__(self, replay: Replay) -> None:
        self.replay, self.first_reliable = replay, replay.first_reliable
        self.splits: Ints = np.flatnonzero(replay.begins_time)

    def score_statistic(
        self, first: int, last: int, splits: Ints, margin: int
    ) -> tuple[Floats, int]:
        trace, sizes = self.replay.trace.part(first, last), splits - first
        parameters = estimate_history(trace).parameters
        shares = np.array([parameters[name] for name in SCENARIOS])
        statistic, freedom = _scenario_statistic(trace.scenario, shares, sizes, margin)
        for name, degree in zip(OFFSETS, (trace.in_degree, trace.out_degree), strict=True):
            picks, offset = np.cumsum(degree != NEW), parameters[name]
            in_margins = min(picks[margin - 1], picks[-1] - picks[-margin - 1])
            if _OFFSET_RANGE[0] < offset < _OFFSET_RANGE[1] and in_margins >= _FEWEST_PICKS:
                scores = _offset_scores(degree, trace.mean_degree, offset)
                # The variance is pooled: a running one raises many false alarms at small offsets.
                before = picks[sizes - 1] / picks[-1]
                variance = float((scores**2).sum()) * before * (1 - before)
                statistic += np.cumsum(scores)[sizes - 1] ** 2 / variance
                freedom += 1
        return statistic, freedom

    def log_ratio(self, first: int, split: int, last: int, splits: Ints) -> Floats:
        part = self.replay.trace.part
        both, left, right = part(first, last), part(first, split), part(split, last)
        return np.cumsum(_log_chance(both, left) - _log_chance(both, right))[splits - first - 1]

    def fit(self, bounds: list[int]) -> list[Fit]:
        return list(starmap(self._fit_regime, pairwise(bounds)))

    def _fit_regime(self, first: int, last: int) -> DirectedFit:
        estimate = estimate_history(self.replay.trace.part(max(first, 1), last))
        return DirectedFit(
            parameters=estimate.parameters,
            derived=estimate.derived,
            spreads=estimate.spreads,
            method="history",
            network=self.replay.stretch(first, last),
            replay=self.replay,
            first_rank=first,
            notes=tuple(boundary_notes(estimate.parameters)),
            seed=self.replay.seed,
        )

    def check(self, model: Piecewise) -> GoodnessOfFit:
        replay = self.replay
        start = replay.first_edges(max(1, replay.whole_ties(len(replay.edges) // 100)))
        return check_model(model, replay.edges, start, replay.seed, replay.tie_ends)

    def notes(self) -> Sequence[str]:
        return self.replay.notes()


def _scenario_statistic(
    scenario: Ints, shares: Floats, splits: Ints, margin: int
) -> tuple[Floats, int]:
    """Return the chi-square statistic at each split; rare scenarios join the commonest."""
    own = [k for k in np.argsort(shares)[:-1] if shares[k] * margin >= FEWEST_EXPECTED]
    statistic, total_excess = np.zeros(len(splits)), np.zeros(len(splits))
    for kind in own:
        excess = np.cumsum(scenario == kind)[splits - 1] - splits * shares[kind]
        statistic += excess**2 / shares[kind]
        total_excess += excess
    statistic += total_excess**2 / (1 - shares[own].sum())
    return statistic / (splits * (1 - splits / len(scenario))), len(own)


def _offset_scores(degree: Ints, mean_degree: Floats, offset: float) -> Floats:
    weight = np.maximum(degree, 0) + offset
    return (degree != NEW) * (mean_degree - degree) / (weight * (mean_degree + offset))


def _log_chance(trace: Trace, fitted_to: Trace) -> Floats:
    """Score every edge under the fit to one part, kept off the boundaries so none is impossible."""
    found = estimate_history(fitted_to).parameters
    floored = {name: max(found[name], 0.5 / len(trace.scenario)) for name in SCENARIOS}
    offsets = {name: float(np.clip(usable_offset(found[name]), *_OFFSET_RANGE)) for name in OFFSETS}
    scenario, target, source = log_chances(trace, floored | offsets)
    return scenario + target + source
